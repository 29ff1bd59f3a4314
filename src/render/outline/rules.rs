//! The sections that have an entry for each rule.

use std::collections::{BTreeMap, BTreeSet};

use super::section::{Kind, Outcome, Row, Section, capped};
use super::text::{Text, Tone, id, joined, prose, sentence, words};
use super::view::{Concern, Failure, Standing, View, failures_in, is_item, item, subject_of};
use crate::evidence::FindingSubject;
use crate::report::{Diff, Finding, ITEM_REMOVED, ITEM_RENAMED, Report};
use crate::rules::{RuleId, Severity};

const MOST_LISTED: usize = 10;

/// Harm goes by its effect, and advice by its severity.
pub fn title(view: &View, failure: &Failure) -> Text {
    let (severity, rule) = (failure.result.severity, Tone::Key.on(id(&failure.result.rule_id)));
    let tone = match severity {
        _ if !failure.counted => Tone::Lapsed,
        _ if failure.concern == Concern::Advice => Tone::Strong,
        Severity::Critical | Severity::High => Tone::Bad,
        Severity::Medium => Tone::Doubtful,
        Severity::Low => Tone::Strong,
    };
    let effect = failure.findings.iter().find(|it| it.is_harm()).and_then(|it| it.effect);
    let lead =
        effect.map_or(tone.on(severity.as_str()), |it| Tone::Bad.on(it.as_str().to_uppercase()));
    let weight = match failure.counted {
        true => effect.map(|_| Tone::Dim.on(format!("({})", severity.as_str()))),
        false => Some(Tone::Dim.on("(not in the score)")),
    };
    let standing = match failure.standing {
        Standing::Regressed => Some(Tone::Bad.on("(regressed)")),
        Standing::New => Some(Tone::Bad.on("(new)")),
        Standing::Known => None,
    };
    // A comment tells the standing by the section, and a line of advice by its count.
    let is_told = view.is_terminal() && (view.is_verbose || failure.concern != Concern::Advice);
    joined([Some(lead), Some(rule), standing.filter(|_| is_told), weight], " ")
}

/// All that is not folded away.
pub fn failures(view: &View) -> Section {
    Section::untitled(in_full(view, |it| it.concern != Concern::Advice))
}

/// Within a concern, what the baseline lacks comes first, among the rules and under each.
fn in_full(view: &View, is_wanted: fn(&Failure) -> bool) -> Vec<Row> {
    let wanted = view.failures.iter().filter(|it| is_wanted(it));
    let mut all = Vec::from_iter(wanted.map(|it| (it, view.new_first(&it.findings))));
    if view.is_brief() {
        all.iter_mut()
            .for_each(|(failure, findings)| findings.retain(|it| is_due(view, failure, it)));
        all.retain(|(failure, findings)| {
            !findings.is_empty()
                || (failure.findings.is_empty() && failure.standing == Standing::Regressed)
        });
    }
    all.sort_by_key(|(failure, findings)| {
        let has_news = findings.first().is_some_and(|it| view.is_new(it));
        (failure.concern, failure.standing == Standing::Known && !has_news)
    });
    let entries = all.into_iter().map(|(failure, findings)| {
        Row::item(title(view, failure))
            .over(findings.is_empty().then(|| Row::item(sentence(&failure.result.message))))
            .over(view.listing(&findings, View::marked))
            .over(view.fixes(failure.result, &findings).into_iter().map(Row::line))
    });
    entries.collect()
}

/// The change has caused it, or the gate fails on it.
fn is_due(view: &View, failure: &Failure, finding: &Finding) -> bool {
    view.is_news(failure, finding) || view.report.blames(finding)
}

/// One line for all that the brief terminal leaves out.
pub fn old_findings(view: &View) -> Section {
    let all = view
        .failures
        .iter()
        .flat_map(|failure| failure.findings.iter().map(move |it| (failure, *it)));
    let old =
        Vec::from_iter(all.filter(|(failure, it)| view.is_brief() && !is_due(view, failure, it)));
    let harm = old.iter().filter(|(_, it)| it.is_harm() && it.waived.is_none()).count();
    let noun = if old.len() == 1 { "finding" } else { "findings" };
    let line =
        format!("{} old {noun}, {harm} harmful. --verbose shows each, with its fix.", old.len());
    Section::untitled((!old.is_empty()).then(|| Row::aside(line)))
}

/// A line for each rule. Beside a baseline, one line for those with new findings.
pub fn advice_in_brief(view: &View) -> Section {
    if view.is_verbose {
        return Section::new("Advice", in_full(view, |it| it.concern == Concern::Advice));
    }
    let advice = Vec::from_iter(view.failures.iter().filter(|it| it.concern == Concern::Advice));
    let is_compared = view.report.diff.is_some();
    let counts = advice.iter().map(|&failure| {
        let counted =
            failure.findings.iter().filter(|it| !is_compared || view.is_news(failure, it));
        (failure, counted.count())
    });
    let counts = Vec::from_iter(counts.filter(|(_, count)| *count > 0));
    if is_compared {
        let rules = counts
            .iter()
            .take(MOST_LISTED)
            .map(|(failure, count)| id(&failure.result.rule_id) + format!(": {count} new"));
        let line = (!counts.is_empty()).then(|| Row::line(joined(rules, ", ")));
        return Section { total: counts.len(), ..Section::new("New advice", line) };
    }
    let lines = capped(counts, MOST_LISTED, |(failure, count)| {
        let noun = if count == 1 { "finding" } else { "findings" };
        Row::line(title(view, failure) + format!(": {count} {noun}"))
    });
    let hint = (!advice.is_empty()).then(|| Row::aside("--verbose shows each, with its fix."));
    Section { total: advice.len(), ..Section::new("Advice", lines.into_iter().chain(hint)) }
}

/// Without a baseline.
pub fn failed(view: &View, heading: &'static str, concern: Concern) -> Section {
    known(view, heading, |it| view.report.diff.is_none() && it.concern == concern)
}

/// Folded unless it failed the gate.
pub fn already_failing(view: &View) -> Section {
    let is_old = |it: &Failure| {
        view.report.diff.is_some()
            && it.standing == Standing::Known
            && it.concern != Concern::Advice
    };
    let is_blamed = view.failures.iter().filter(|it| is_old(it)).any(|failure| {
        failure.findings.iter().any(|it| view.report.blames(it) && !view.is_news(failure, it))
    });
    known(view, "Already failing in the baseline", is_old).folded_if(!is_blamed)
}

/// As after an upgrade or a change of rule set, which is no fault of the change.
pub fn unasked(view: &View) -> Section {
    known(view, "Failing, and not judged in the baseline", |it| {
        it.standing == Standing::New && it.concern != Concern::Advice
    })
}

pub fn advice(view: &View) -> Section {
    known(view, "Advice", |it| it.concern == Concern::Advice)
}

pub fn new_advice(view: &View) -> Section {
    let advice = view.failures.iter().filter(|it| it.concern == Concern::Advice);
    Section::new("New advice", advice.filter_map(|failure| entry(view, failure, true)))
}

/// The findings that are neither new nor waived.
fn known(view: &View, heading: &'static str, is_wanted: impl Fn(&Failure) -> bool) -> Section {
    let wanted = view.failures.iter().filter(|it| is_wanted(it));
    Section::new(heading, wanted.filter_map(|failure| entry(view, failure, false)))
}

/// Either the new findings of a rule or its others, less those that are waived.
fn entry(view: &View, failure: &Failure, of_news: bool) -> Option<Row> {
    let Failure { result, findings, .. } = failure;
    let mut shown = findings.clone();
    shown.retain(|it| it.waived.is_none() && view.is_news(failure, it) == of_news);
    let mut rows = view.listing(&shown, View::finding);
    rows.extend(findings.is_empty().then(|| Row::item("Finding: " + sentence(&result.message))));
    let fixes = view.fixes(result, findings).into_iter().map(Row::line);
    (!rows.is_empty()).then(|| Row::item(title(view, failure)).over(rows).over(fixes))
}

pub fn waived(view: &View) -> Section {
    let entries = view.failures.iter().map(|failure| {
        let waived = failure.findings.iter().filter(|finding| finding.waived.is_some());
        Row::item(title(view, failure)).over(capped(waived, view.most_lines, |it| view.marked(it)))
    });
    Section::new("Waived", entries.filter(|entry| !entry.rows.is_empty()))
}

/// The rules that pass now, and those that fail on fewer items.
pub fn fixed(view: &View) -> Section {
    let Some(diff) = &view.report.diff else { return Section::default() };
    let mut by_rule: BTreeMap<&RuleId, BTreeSet<&FindingSubject>> =
        diff.fixed.iter().map(|rule| (rule, BTreeSet::new())).collect();
    for finding in mended(diff) {
        let subject = Some(&finding.subject).filter(|subject| is_item(subject));
        by_rule.entry(&finding.rule_id).or_default().extend(subject);
    }
    let removals = diff.surface_changes.iter().filter(|it| it.code.unescaped() == ITEM_REMOVED);
    let removed: BTreeSet<FindingSubject> = removals.map(subject_of).collect();
    let entries = by_rule.into_iter().map(|(rule, subjects)| {
        let items = capped(subjects, view.most_lines, |subject| {
            Row::item(item(subject) + removed.contains(subject).then_some(" (by its removal)"))
        });
        Row::item(joined([id(rule), joined(items.into_iter().map(|row| row.text), ", ")], ": "))
    });
    Section::new("What it fixed", entries)
}

/// The resolved findings, less those that a renamed item has again under its new name.
fn mended(diff: &Diff) -> impl Iterator<Item = &Finding> {
    let renames = diff.surface_changes.iter().filter(|c| c.code.unescaped() == ITEM_RENAMED);
    let new_names: BTreeMap<_, _> =
        renames.map(|c| ((c.kind, c.name.as_ref()), c.current_name())).collect();
    let new = diff.new_findings.iter();
    let new: BTreeSet<_> =
        new.map(|f| (&f.rule_id, f.subject.kind, f.subject.name.as_ref(), &f.pointer)).collect();
    diff.resolved_findings.iter().filter(move |f| {
        let new_name = new_names.get(&(f.subject.kind, f.subject.name.as_ref()));
        !new_name.is_some_and(|name| new.contains(&(&f.rule_id, f.subject.kind, *name, &f.pointer)))
    })
}

pub fn lost(view: &View) -> Section {
    listed(view, "Lost coverage", |diff| &diff.lost_rules)
}

pub fn passing_now(view: &View) -> Section {
    listed(view, "Fixed", |diff| &diff.fixed)
}

pub fn dropped(view: &View) -> Section {
    listed(view, "No longer judged", |diff| &diff.dropped_rules)
}

fn listed(view: &View, heading: &'static str, list: fn(&Diff) -> &Vec<RuleId>) -> Section {
    let rules = view.in_diff(list);
    let most = if view.is_terminal() { MOST_LISTED } else { usize::MAX };
    let rows = capped(rules, most, |rule| Row::item(id(rule)));
    let lines = rows.into_iter().map(|row| Row { kind: Kind::Line, ..row });
    Section { total: rules.len(), ..Section::new(heading, lines) }
}

/// Every rule of the server or of the package, whatever came of it. Those that found harm come first.
pub fn cases(view: &View, heading: &'static str, part: Option<&Report>) -> Section {
    let Some(part) = part else { return Section::default() };
    let mut failures = failures_in(part, view.report);
    failures.sort_by_key(|failure| failure.concern);
    let failed = failures.iter().map(|failure| failed_case(view, failure));
    let passed = part.all_results().filter(|result| result.passed);
    let passed = passed.map(|result| Row::case(id(&result.rule_id), Outcome::Passed));
    let skipped = (part.all_skipped())
        .map(|it| Row::case(id(&it.rule_id), Outcome::Skipped(it.reason.as_str().into())));
    Section::new(heading, failed.chain(passed).chain(skipped))
}

fn failed_case(view: &View, Failure { result, findings, .. }: &Failure) -> Row {
    let (findings, message) = (view.new_first(findings), sentence(&result.message));
    let outcome = match findings.first() {
        Some(first) if first.waived.is_some() => Outcome::Skipped("waived".into()),
        Some(first) if view.report.folds(first) => Outcome::Skipped("Advice: " + message),
        Some(Finding { effect: Some(effect), hurts, .. }) if effect.is_harm() => Outcome::Failed(
            effect.as_str(),
            words(hurts.as_ref().map(|it| prose(it) + " ")) + message,
        ),
        _ => Outcome::Failed(result.severity.as_str(), message),
    };
    let mut rows = view.listing(&findings, View::marked);
    let fix = result.suggested_fix.as_ref().map(|fix| view.fix(prose(fix)));
    // A failed rule always has a description, if only an empty one.
    rows.extend((fix.is_some() || rows.is_empty()).then(|| Row::line(fix)));
    let source = view.source(findings.iter().find_map(|finding| finding.location.as_ref()));
    Row { rows, source, ..Row::case(id(&result.rule_id), outcome) }
}
