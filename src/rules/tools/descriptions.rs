//! Whether descriptions help a model to choose between tools.

use std::collections::BTreeMap;

use crate::evidence::{Evidence, Field, Skip};
use crate::rules::analysis::items::{judge_those, repeated};
use crate::rules::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::spec::Revision::V2025_11_25;
use crate::spec::{Basis, Revisions};

pub const DESCRIPTIONS_UNIQUE: Rule = Rule {
    id: "tools_descriptions_unique",
    title: "No two tools share a description",
    group: Group::Tools,
    severity: Severity::Low,
    sets: Sets::SinceStandard,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "server/tools#user-interaction-model").advice(),
    fix: "Say in each description what sets the tool apart from the others.",
    check: judge_twins,
};

pub const DESCRIPTIONS_INFORMATIVE: Rule = Rule {
    id: "tools_descriptions_informative",
    title: "No tool description is a stub",
    group: Group::Tools,
    severity: Severity::Low,
    sets: Sets::SinceStandard,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "server/tools#tool").advice(),
    fix: "Replace the placeholder, or the repeat of the tool's name, with what the tool does and when to use it.",
    check: |evidence| {
        let is_described = |tool: &Field| keyed(tool).is_some();
        judge_those(evidence.tools(), is_described, "uninformative_descriptions", stub_fault)
    },
};

const LONGEST_STUB: usize = 512;
const MARKERS: &[&str] = &["todo", "tbd", "fixme"];
const PLACEHOLDERS: &[&str] = &[
    "placeholder",
    "description",
    "description here",
    "tool description",
    "no description",
    "add description",
    "add a description",
    "lorem ipsum",
    "lorem ipsum dolor sit amet",
];

/// The text, less differences of case, spacing and a final full stop.
fn key(text: &str) -> String {
    let spaced = Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
    spaced.strip_suffix('.').unwrap_or(&spaced).trim_end().to_owned()
}

fn keyed<'e>(tool: &Field<'e>) -> Option<(String, Field<'e>)> {
    let description = tool.field("description");
    let key = key(description.text()?);
    (!key.is_empty()).then_some((key, description))
}

fn judge_twins(evidence: &Evidence) -> Result<Verdict, Skip> {
    let tools = evidence.tools().all_items()?;
    let described: Vec<_> = tools.iter().filter_map(|tool| Some((keyed(tool)?, tool))).collect();
    Skip::NotApplicable.when(described.len() < 2)?;
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let mut faults = Vec::new();
    for ((key, description), tool) in repeated(described.iter().map(|entry| (&entry.0.0, entry))) {
        groups.entry(key).or_default().push(tool.field("name").text());
        faults.push(description.fault("duplicate_description", "a description of its own"));
    }
    let groups = Vec::from_iter(groups.into_values());
    Ok(Verdict::from_iter(faults).detail("duplicate_description_groups", groups))
}

fn stub_fault(tool: &Field) -> Option<Fault> {
    let (text, description) = keyed(tool)?;
    let is_short = description.text()?.chars().nth(LONGEST_STUB).is_none();
    let opening = text.split_once(':').map_or(text.as_str(), |(opening, _)| opening.trim_end());
    let mut labels = ["name", "title"].into_iter().filter_map(|member| tool.field(member).text());
    let is_stub = is_short
        && (MARKERS.contains(&opening)
            || PLACEHOLDERS.contains(&text.as_str())
            || labels.any(|label| says_the_same(&text, &key(label))));
    description.require(
        !is_stub,
        "uninformative_description",
        "more than a placeholder or the name",
    )
}

fn says_the_same(one: &str, other: &str) -> bool {
    let [letters, others] = [one, other].map(|text| text.chars().filter(|c| c.is_alphanumeric()));
    one == other || (one.contains(char::is_alphanumeric) && letters.eq(others))
}
