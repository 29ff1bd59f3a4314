//! Writes the manual's coverage table from `docs/coverage.toml`, and holds that file to the rules.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::rules::Registered::*;
use crate::rules::{self, Group};
use crate::spec::{Basis, Era, Revision};

const REVISIONS: [Revision; 2] = [Revision::LAST_LEGACY, Revision::MODERN];

const INTRODUCTION: &str = "\
# Coverage of the specification

<!-- Generated from docs/coverage.toml. Rewrite it with: UPDATE_DOCS=1 cargo test -->

Every MUST, MUST NOT, SHALL and REQUIRED that binds a server, with what judges it or why nothing does. The
requirements are paraphrased and their grouping is model-labelled; the links lead to the text itself.

A rule marked ᵖ is in the `preview` set. `smoke_*` checks run with [`--smoke`](calls.md), and checks marked ˢ with
[`--security`](security.md); only those two call tools. A rule judges what one audit sees: it reads up to ten
resources and three prompts, keeps only the shape of what they hold, and hears only the messages that the server sends
meanwhile. In a row of both revisions, each rule judges those that [it applies to](rules.md).
";

const UPKEEP: &str = "\
## Keeping it true

`cargo test` checks that every id in `docs/coverage.toml` exists and applies to its revision, that every rule which
cites a demand of these revisions has a row, and that the rows add up to each page's count of keywords. This recounts
them section by section in a clone of the specification, and checks every link of the manual into it:

```sh
python3 .ci/recount_requirements.py ../modelcontextprotocol
```
";

/// By revision, then by page or by page and anchor.
type Counts = BTreeMap<String, BTreeMap<String, usize>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    commit: String,
    keywords: Counts,
    row: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    says: String,
    topic: Option<String>,
    #[serde(default)]
    binds: Party,
    at: Counts,
    #[serde(default)]
    by: Vec<String>,
    inside: Option<String>,
    tool: Option<String>,
    unchecked: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Party {
    #[default]
    Server,
    Client,
    AuthorizationServer,
    Other,
}

fn table() -> Table {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/coverage.toml");
    toml::from_str(&std::fs::read_to_string(file).unwrap()).unwrap()
}

/// False for an id that nothing has.
fn applies(id: &str, revision: Revision) -> bool {
    let is_modern = revision == Revision::MODERN;
    let era = if is_modern { Era::Modern } else { Era::Legacy };
    match rules::look_up(id) {
        Some(Rule(rule)) if rule.group == Group::Readiness => is_modern || rule.reads_lists(),
        Some(Rule(rule)) => rule.revisions.admit(Some(revision.as_str()), Some(era)),
        other => matches!(other, Some(Smoke(_) | Security(_))),
    }
}

impl Row {
    fn revisions(&self) -> impl Iterator<Item = Revision> {
        REVISIONS.into_iter().filter(|revision| self.at.contains_key(revision.as_str()))
    }

    fn places(&self, revision: Revision) -> impl Iterator<Item = (&String, &usize)> {
        self.at.get(revision.as_str()).into_iter().flatten()
    }

    fn keywords(&self, revision: Revision) -> usize {
        self.places(revision).map(|(_, count)| count).sum()
    }

    fn gap(&self) -> Option<(&'static str, &String)> {
        let kinds = [
            ("Not visible", &self.inside),
            ("Needs a tool call", &self.tool),
            ("Visible, but unchecked", &self.unchecked),
        ];
        kinds.into_iter().find_map(|(kind, why)| Some((kind, why.as_ref()?)))
    }

    fn is_judged(&self, revision: Revision) -> bool {
        self.by.iter().any(|id| applies(id, revision))
    }

    fn status(&self, revision: Revision) -> &'static str {
        match self.gap() {
            None => "Judged",
            Some(_) if self.is_judged(revision) => "Judged in part",
            Some((kind, _)) => kind,
        }
    }

    fn line(&self) -> String {
        let links = REVISIONS.map(|revision| {
            let link = |(place, _): (&String, _)| {
                let page = place.split('#').next().unwrap().trim_end_matches("/index");
                let url = Basis::spec(revision, "").url() + &place.replace('&', "%26");
                format!("[{}]({url})", page.rsplit('/').next().unwrap())
            };
            Vec::from_iter(self.places(revision).map(link)).join(", ")
        });
        let ids = Vec::from_iter(self.by.iter().map(|id| linked(id))).join(", ");
        let gap = self.gap().map(|(kind, why)| match ids.as_str() {
            "" => format!("**{kind}.** {why}"),
            _ => format!(". The rest: **{}.** {why}", kind.to_lowercase()),
        });
        let party = match self.binds {
            Party::Client => "A client: ",
            Party::AuthorizationServer => "An authorization server: ",
            Party::Server | Party::Other => "",
        };
        format!(
            "| {party}{} | {} | {ids}{} |\n",
            self.says,
            links.join(" | "),
            gap.unwrap_or_default()
        )
    }
}

fn linked(id: &str) -> String {
    match rules::look_up(id) {
        Some(Rule(rule)) if rule.sets == rules::Sets::Preview => {
            format!("[`{id}`](rules.md#{id})ᵖ")
        }
        Some(Rule(_)) => format!("[`{id}`](rules.md#{id})"),
        Some(Security(_)) => format!("[`{id}`](rules.md#{id})ˢ"),
        _ => format!("[`{id}`](calls.md#the-checks)"),
    }
}

fn head(first: &str, rule: &str, last: &str) -> String {
    let revisions = REVISIONS.map(Revision::as_str).join(" | ");
    format!("| {first} | {revisions} |{last}\n|---|{rule}\n")
}

fn totals(table: &Table) -> String {
    let line = |label: &str, is_counted: &dyn Fn(&Row, Revision) -> bool| {
        let sums = REVISIONS.map(|revision| {
            let rows = table.row.iter().filter(|row| is_counted(row, revision));
            rows.map(|row| row.keywords(revision)).sum::<usize>().to_string()
        });
        format!("| {label} | {} |\n", sums.join(" | "))
    };
    let mut text = head(&format!("Keywords, at commit `{}`", &table.commit[..12]), "--:|--:|", "");
    text += &line("**Bind a server**", &|row, _| row.binds == Party::Server);
    for status in
        ["Judged", "Judged in part", "Needs a tool call", "Not visible", "Visible, but unchecked"]
    {
        text += &line(status, &|row, revision| {
            row.binds == Party::Server && row.status(revision) == status
        });
    }
    for (label, party) in [
        ("**Bind only a client**", Party::Client),
        ("**Bind only an authorization server**", Party::AuthorizationServer),
        ("**Bind only an intermediary, or nobody**", Party::Other),
    ] {
        text += &line(label, &|row, _| row.binds == party);
    }
    text + &line("**All**", &|_, _| true)
}

fn page(table: &Table) -> String {
    let mut blocks = vec![INTRODUCTION.to_owned(), totals(table)];
    for rows in table.row.chunk_by(|a, b| a.topic == b.topic) {
        let (title, first) = match &rows[0].topic {
            Some(topic) => (topic.as_str(), "The server"),
            None => ("Rules that rest on other text", "What the text says"),
        };
        let shown = rows.iter().filter(|row| row.topic.is_some() || !row.by.is_empty());
        let lines: String = shown.map(Row::line).collect();
        blocks
            .push(format!("## {title}\n\n{}{lines}", head(first, "---|---|---|", " Judged by |")));
    }
    blocks.push(UPKEEP.to_owned());
    blocks.join("\n")
}

#[test]
fn the_page_matches_the_table() {
    super::generated::assert_current("docs/coverage.md", &page(&table()));
}

#[test]
fn every_id_exists_and_applies_to_a_revision_of_its_row() {
    let table = table();
    let strays = table.row.iter().flat_map(|row| {
        row.by.iter().filter(|id| !row.revisions().any(|revision| applies(id, revision)))
    });
    assert_eq!(Vec::from_iter(strays), Vec::<&String>::new());
}

#[test]
fn in_each_revision_a_demand_on_a_server_is_judged_or_has_one_reason() {
    for row in table().row.iter().filter(|row| row.binds == Party::Server) {
        let is_covered =
            row.gap().is_some() || row.revisions().all(|revision| row.is_judged(revision));
        let reasons = [&row.inside, &row.tool, &row.unchecked].into_iter().flatten().count();
        assert!(is_covered && reasons <= 1, "{}", row.says);
        let has_keywords = row.revisions().any(|revision| row.keywords(revision) > 0);
        assert_eq!(row.topic.is_some(), has_keywords, "{}", row.says);
    }
}

#[test]
fn every_rule_that_cites_a_demand_of_these_revisions_has_a_row() {
    let table = table();
    let named: BTreeSet<&str> =
        table.row.iter().flat_map(|row| &row.by).map(String::as_str).collect();
    let citations = rules::ids().filter_map(|id| match rules::look_up(id)? {
        Rule(rule) => Some((id, rule.basis)),
        Smoke(check) => Some((id, check.basis())),
        Security(check) => Some((id, check.basis)),
        Retired(_) => None,
    });
    let is_demand = |basis: &Basis| {
        let is_in = |revision| basis.url().starts_with(&Basis::spec(revision, "").url());
        !basis.is_advice() && REVISIONS.into_iter().any(is_in)
    };
    let missing = citations.filter(|(id, basis)| is_demand(basis) && !named.contains(id));
    assert_eq!(Vec::from_iter(missing.map(|(id, _)| id)), Vec::<&str>::new());
}

#[test]
fn the_rows_account_for_every_keyword_of_every_page() {
    let table = table();
    let mut accounted = Counts::new();
    for (revision, places) in table.row.iter().flat_map(|row| &row.at) {
        for (place, count) in places.iter().filter(|(_, count)| **count > 0) {
            let page = place.split('#').next().unwrap().to_owned();
            *accounted.entry(revision.clone()).or_default().entry(page).or_default() += count;
        }
    }
    assert_eq!(accounted, table.keywords);
}
