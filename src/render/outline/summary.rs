//! What is said of the whole audit: its subject and verdict, and what limits their meaning.

use std::collections::{BTreeMap, BTreeSet};

use super::section::{Kind, Outcome, Row, Section, capped};
use super::text::{Span, Text, Tone, joined, name, prose, quoted, sentence, words};
use super::view::{MarkdownOptions, View, grouped, signed};
use crate::report::{Diff, Finding, Gate, Report};
use crate::text::Untrusted;

/// Of each kind, so that they cannot crowd out the findings.
const MOST_SENTENCES: usize = 20;
const MOST_CAUSE_LINES: usize = 30;
const LONGEST_COMMAND: usize = 2000;
const NOT_RUN: &str = "The audit could not run";

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Passed,
    Failed,
    Ungated,
}

impl Verdict {
    pub fn of(gate: Option<&Gate>) -> Self {
        match gate {
            Some(Gate { passed: false, .. }) => Self::Failed,
            Some(gate) if !gate.applied.is_empty() => Self::Passed,
            _ => Self::Ungated,
        }
    }

    /// Its title, tone and icon.
    pub fn look(self) -> (&'static str, Tone, &'static str) {
        match self {
            Self::Passed => ("Gate passed", Tone::Good, "✅"),
            Self::Failed => ("Gate failed", Tone::Bad, "❌"),
            Self::Ungated => ("No gate applied", Tone::Dim, "ℹ️"),
        }
    }

    pub fn heading(self, text: impl Into<Text>) -> Section {
        Section::untitled([Row::new(Kind::Heading, words(self.look().2) + " mcpscore: " + text)])
    }
}

pub fn verdict(view: &View) -> Section {
    let gate = view.report.gate.as_ref();
    let (title, tone, _) = Verdict::of(gate).look();
    let delta = view.report.diff.as_ref().and_then(|diff| diff.score_delta);
    let score = format!(" · {}%", view.report.main_score().percentage());
    let score =
        view.is_brief().then(|| words(score) + delta.map(|it| format!(" ({})", signed(it))));
    // Of many servers, the one verdict at the end has the reasons.
    let own = gate.filter(|_| view.report.name.is_none());
    let own = own.map(|gate| without_repeats(gate, [view.report]));
    Section::untitled([Row::line(tone.on(title) + score).over(reasons(own.as_ref()))])
}

/// A reason ends with who is hurt, for those who read it alone. Beside its finding it need not.
pub fn without_repeats<'r>(gate: &Gate, shown: impl IntoIterator<Item = &'r Report>) -> Gate {
    let harm = shown.into_iter().flat_map(Report::open_harm);
    let told = BTreeSet::from_iter(harm.filter_map(|finding| finding.hurts.as_ref()));
    let told = Vec::from_iter(told.into_iter().map(|hurts| format!(" {}", hurts.visible())));
    let reasons = gate.reasons.iter().map(|reason| {
        let cut = told.iter().find_map(|ending| reason.unescaped().strip_suffix(ending));
        cut.map_or(reason.clone(), Untrusted::of)
    });
    Gate { reasons: reasons.collect(), ..gate.clone() }
}

pub fn headline(View { report, .. }: &View) -> Section {
    let verdict = Verdict::of(report.gate.as_ref());
    let delta = report.diff.as_ref().and_then(|diff| diff.score_delta);
    let (title, harm) = (verdict.look().0, harm_count(report).unwrap_or_default());
    let score = format!("{title} · {harm}{}%", report.main_score().percentage());
    verdict.heading(words(score) + delta.map(|delta| format!(" ({})", signed(delta))))
}

/// Beside a baseline, of the new harm.
fn harm_count(report: &Report) -> Option<String> {
    let (count, new) = match &report.diff {
        Some(diff) => (
            diff.new_findings.iter().filter(|it| it.is_harm() && it.waived.is_none()).count(),
            " new",
        ),
        None => (report.open_harm().count(), ""),
    };
    let noun = if count == 1 { "finding" } else { "findings" };
    (count > 0).then(|| format!("{count}{new} harmful {noun} · "))
}

pub fn gate_case(gate: Option<&Gate>) -> Section {
    let verdict = Verdict::of(gate);
    let outcome = match verdict {
        Verdict::Passed => Outcome::Passed,
        Verdict::Failed => Outcome::Failed("gate", verdict.look().0.into()),
        Verdict::Ungated => Outcome::Skipped(verdict.look().0.into()),
    };
    Section::new("Gate", [Row::case("gate", outcome).over(reasons(gate))])
}

pub fn reasons(gate: Option<&Gate>) -> impl Iterator<Item = Row> {
    let reasons = gate.map(|gate| once_each(&gate.reasons)).unwrap_or_default();
    reasons.into_iter().map(|reason| Row::item(prose(&reason)))
}

/// Joins the sentences that differ only in the server that they start with.
fn once_each(sentences: &[Untrusted]) -> Vec<Untrusted> {
    let parts = sentences.iter().map(|it| {
        let named = it.unescaped().split_once("`: ").filter(|(name, _)| name.rfind('`') == Some(0));
        named.map_or((None, it.unescaped()), |(name, text)| (Some(name), text))
    });
    let parts = Vec::from_iter(parts);
    let joined = grouped(&parts, |(name, text)| (name.is_some(), *text)).into_iter().map(|same| {
        let names = Vec::from_iter(same.iter().filter_map(|(name, _)| *name)).join("`, ");
        Untrusted::of(&format!("{names}{}{}", if names.is_empty() { "" } else { "`: " }, same[0].1))
    });
    joined.collect()
}

/// The first few, each behind `icon`.
fn signposted(icon: &'static str, kind: Kind, sentences: &[Untrusted]) -> Vec<Row> {
    let rows = capped(sentences, MOST_SENTENCES, |text| Row::item(prose(text)));
    rows.into_iter().map(|row| Row::new(kind, icon + row.text)).collect()
}

/// They stand above the verdict, since they say how far to trust it.
pub fn notices(options: &MarkdownOptions) -> Section {
    Section::untitled(signposted("⚠️ ", Kind::Notice, &options.notices))
}

/// The gate's reasons, then `caveats`, then the gate's notes.
pub fn remarks(gate: Option<&Gate>, caveats: Vec<Text>) -> Section {
    let reasons =
        gate.into_iter().flat_map(|gate| signposted("❌ ", Kind::Item, &once_each(&gate.reasons)));
    let notes = gate.into_iter().flat_map(|gate| signposted("⚠️ ", Kind::Item, &gate.notes));
    let caveats = caveats.into_iter().map(|caveat| Row::item("⚠️ " + caveat));
    Section::untitled(reasons.chain(caveats).chain(notes))
}

pub fn reasons_and_caveats(view: &View) -> Section {
    remarks(view.report.gate.as_ref(), caveats(view))
}

pub fn base_output(view: &View) -> Section {
    let lines = view.report.gate.iter().flat_map(|gate| &gate.base_output);
    Section::new("The end of the base's output", lines.map(|line| Row::line(sentence(line))))
}

pub fn notes(view: &View) -> Section {
    let notes = view.report.gate.iter().flat_map(|gate| &gate.notes).map(prose);
    let notes = caveats(view).into_iter().chain(notes);
    Section::untitled(notes.map(|note| Row::line(Tone::Doubtful.on("note:") + " " + note)))
}

/// What limits the meaning of the scores: our sentence, and the server's cause if it gave one.
fn caveats(view: &View) -> Vec<Text> {
    let because = |cause: Option<&Untrusted>| words(cause.map(|it| " Cause: " + sentence(it)));
    let (report, mut caveats) = (view.report, Vec::new());
    if report.partial {
        let caveat = "Partial audit: only what shows without a credential was judged.";
        caveats.push(caveat + because(report.partial_reason.as_ref()));
    }
    if report.catalog_only {
        caveats.push(words("Saved catalog: only the listed items were judged."));
    }
    for kind in report.unread_lists() {
        let cause = report.listing_errors.get(&kind).and_then(|error| error.message.as_ref());
        let guess = (cause.is_none() && !report.spec.catalog_versions.contains_key(&kind))
            .then_some(" Its cursor repeats, or remains after the last page that was read.");
        let method = name(&kind.method().into());
        caveats.push("The answer to " + method + " is incomplete." + guess + because(cause));
    }
    let other = joined(view.in_diff(|diff| &diff.mismatches).iter().map(|it| it.title()), " and ");
    if !other.is_empty() {
        let effect = ", so deltas cover only the rules that both sides judged.";
        caveats.push("The baseline has another " + other + effect);
    }
    for gap in view.in_diff(|diff| &diff.surface_gaps) {
        caveats.push("Part of the surface was not compared." + because(Some(&gap.text)));
    }
    caveats.dedup();
    caveats
}

pub fn heading(View { report, .. }: &View) -> Section {
    let identity = report.server_info.iter().flat_map(|info| [&info.name, &info.version]);
    let identity = joined(identity.flatten().map(name), " ");
    let is_named = !identity.plain().is_empty();
    let release = report.parts().find_map(|it| it.package.as_ref()?.text_at("/resolved_version"));
    let [revision, circumstances] = facts(report);
    let server = words(is_named.then(|| "server " + identity));
    let package = words(release.map(|version| "package " + name(&version)));
    let facts = joined([server, revision, package, circumstances], " · ");
    let facts = (!facts.is_empty()).then(|| Row::aside(facts));
    Section::untitled([Row::line(targets(report))].into_iter().chain(facts))
}

pub fn subject(View { report, options, .. }: &View) -> Section {
    let audit = joined([targets(report), joined(facts(report), " · ")], " · ");
    Section::untitled([Row::line(audit + ". " + tally(report) + "." + details_link(" ", options))])
}

fn targets(report: &Report) -> Text {
    let base = report.diff.as_ref().and_then(|diff| diff.against.as_ref());
    let targets = joined(report.parts().map(|it| name(&it.target)), " and ");
    Tone::Key.on("Audit of") + " " + targets + base.map(|base| " against " + prose(base))
}

/// The revision, and how the audit was made.
fn facts(report: &Report) -> [Text; 2] {
    let transport = report.transport.map(|transport| transport.as_str().to_owned());
    let era = report.spec.era.map(|era| era.as_str().to_owned());
    let ruleset = report.ruleset.map(|ruleset| format!("{} rules", ruleset.as_str()));
    let config = report.config.as_ref().map(|it| (it.disabled.len(), it.reranked.len()));
    let overrides = config
        .filter(|counts| *counts != (0, 0))
        .map(|(off, reranked)| format!("config: {off} off, {reranked} reranked"));
    let revision = report.spec.negotiated_version.as_ref().map(|it| "MCP " + name(it));
    [revision.into(), joined([transport, era, ruleset, overrides], " · ")]
}

/// As in "Rules: 40 passed, 3 failed, 59 skipped (50 not-applicable, 9 insufficient-data)".
pub fn tally(report: &Report) -> Text {
    let results = || report.parts().flat_map(Report::all_results);
    let passed = results().filter(|result| result.passed).count();
    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    for skipped in report.parts().flat_map(Report::all_skipped) {
        *reasons.entry(skipped.reason.as_str()).or_default() += 1;
    }
    let (failed, skipped) = (results().count() - passed, reasons.values().sum::<usize>());
    let reasons = joined(reasons.iter().map(|(why, count)| format!("{count} {why}")), ", ");
    words(format!("Rules: {passed} passed, {failed} failed, {skipped} skipped"))
        + (skipped > 0).then(|| " (" + reasons + ")")
}

pub fn details_link(lead: &'static str, options: &MarkdownOptions) -> Text {
    let link = |url: &url::Url| words(lead) + Span::Link("Full report".into(), url.to_string());
    options.details_url.as_ref().map(link).into()
}

/// How to bring the baseline up to date, when it is behind.
pub fn refresh(view: &View) -> Section {
    let View { report, options, .. } = view;
    // A baseline written from an audit that saw too little would hide what it missed.
    let saw_all = !report.partial && view.in_diff(|diff| &diff.lost_rules).is_empty();
    // New harm that failed the gate is to be mended or waived. A refresh would only make it old.
    let is_blamed =
        |it: &Finding| report.gate.iter().any(|gate| gate.findings.contains(&it.fingerprint));
    let hurts =
        view.in_diff(|diff| &diff.new_findings).iter().any(|it| it.is_harm() && is_blamed(it));
    let is_due = saw_all && !hurts && report.diff.as_ref().is_none_or(is_stale);
    Section::untitled(options.refresh_command.iter().filter(|_| is_due).map(|command| {
        let command = quoted(command, LONGEST_COMMAND);
        let when = options.baseline_is_at_base.then_some(
            " A pull request is compared with its base, so the new file counts once merged.",
        );
        let (lead, advice) = match report.diff {
            None => ("To start a baseline,", " run " + command + " and commit the file."),
            Some(_) => {
                ("If all this is intended,", " refresh the baseline: " + command + "." + when)
            }
        };
        Row::line(Tone::Strong.on(lead) + advice)
    }))
}

fn is_stale(diff: &Diff) -> bool {
    let rules = [&diff.regressed, &diff.fixed, &diff.new_rules, &diff.dropped_rules];
    !(rules.iter().all(|rules| rules.is_empty())
        && diff.new_findings.is_empty()
        && diff.resolved_findings.is_empty()
        && diff.surface_changes.is_empty()
        && diff.mismatches.is_empty())
}

/// In place of a report.
pub fn failure(cause: &Untrusted, options: &MarkdownOptions) -> [Section; 4] {
    let effect = Row::line("Nothing was judged, so no gate passed." + details_link(" ", options));
    let mut lines = capped(cause.lines(), MOST_CAUSE_LINES, |line| Row::item(sentence(&line)));
    if let Some(rest) = lines.get_mut(MOST_CAUSE_LINES) {
        *rest = Row::item(rest.text.clone() + " lines");
    }
    let heading = Verdict::Failed.heading(NOT_RUN);
    [notices(options), heading, Section::untitled([effect]), Section::untitled(lines)]
}

/// An audit that could not run is an error, so that no reader takes it for a pass.
pub fn failure_case(cause: &Untrusted) -> Section {
    let lines = cause.lines().map(|line| Row::line(sentence(&line)));
    Section::new("Gate", [Row::case("audit", Outcome::NotRun(NOT_RUN.into())).over(lines)])
}
