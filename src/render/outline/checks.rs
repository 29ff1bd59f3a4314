//! The sections on smoke checks and on the security plan.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::section::{Outcome, Row, Section, capped};
use super::text::{Text, Tone, id, joined, name, prose, quoted, sentence, words};
use super::view::{View, exchange, grouped, label};
use crate::checks::CheckVerdict::{Fail, Pass, Skip};
use crate::checks::{
    PlannedRequest, Security, SecurityCheck, Smoke, SmokeCheck, SmokeCoverage, SmokeSummary,
};
use crate::report::{Finding, Weakness};
use crate::rules::RuleId;
use crate::text::Untrusted;

const MOST_NAMED: usize = 3;
/// The JSON report has all.
const MOST_SMOKE_SKIPS: usize = 10;
const MOST_ROWS: usize = 50;

/// As in "id (a, b, c and 2 more): message".
fn said(check: &RuleId, names: &[&Untrusted], message: &Untrusted) -> Text {
    let shown = joined(names.iter().take(MOST_NAMED).map(|it| name(it)), ", ");
    let more = names.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
    let more = more.map(|more| format!(" and {more} more"));
    id(check) + (!names.is_empty()).then(|| " (" + shown + more + ")") + ": " + sentence(message)
}

/// As in "4 passed, 1 failed, 6 skipped; 3 of 5 tools called".
fn smoke_counts(smoke: &Smoke) -> Text {
    let SmokeSummary { passed, failed, skipped } = smoke.summary;
    let SmokeCoverage { tools_called, tools_total, calls } = smoke.coverage;
    if let Some(planned) = &smoke.planned {
        let listed = format!(" dry run, {} calls listed and none sent", planned.len());
        return Tone::Key.on("Smoke checks:") + listed;
    }
    let counts = format!(
        " {passed} passed, {failed} failed, {skipped} skipped; {tools_called} of {tools_total} tools called, {calls} times in all"
    );
    Tone::Key.on("Smoke checks:") + if smoke.executed { counts } else { " not run".to_owned() }
}

/// With its place in the source, over the next step.
fn smoke_failure(view: &View, check: &SmokeCheck) -> (Text, Option<Row>) {
    let is_it = |it: &&Finding| it.rule_id == check.check_id && it.subject == check.subject();
    let finding = view.report.smoke_findings().find(is_it);
    let fix = finding.and_then(Finding::smoke_check).filter(|_| check.waived.is_none());
    let name = check.name().as_ref().map(|it| " (" + name(it) + ")");
    let place = view.link(finding.and_then(|it| it.location.as_ref()));
    (
        id(&check.check_id) + name + place + ": " + sentence(&check.message),
        fix.map(|it| Row::line(view.fix(prose(&it.fix().into())))),
    )
}

/// A line for each reason.
fn smoke_skips(smoke: &Smoke) -> impl Iterator<Item = Text> {
    let groups = grouped(smoke.with_verdict(Skip), |check| &check.message);
    groups.into_iter().take(MOST_SMOKE_SKIPS).map(|checks| {
        let mut seen = HashSet::new();
        let names = checks.iter().flat_map(|check| check.name()).filter(|it| seen.insert(*it));
        let is_one_check = checks.iter().all(|it| it.check_id == checks[0].check_id);
        let check = if is_one_check { checks[0].check_id.clone() } else { "smoke_*".into() };
        said(&check, &Vec::from_iter(names), &checks[0].message)
    })
}

pub fn smoke(view: &View) -> Section {
    Section::untitled(view.report.smoke.iter().map(|smoke| {
        let failed = smoke.with_verdict(Fail).map(|check| {
            let mark =
                check.waived.as_ref().map_or(Tone::Bad.on("FAIL"), |_| Tone::Dim.on("waived"));
            let (failure, fix) = smoke_failure(view, check);
            Row::line(mark + " " + failure).over(fix)
        });
        let skips = smoke_skips(smoke).map(|skip| Row::aside("skip " + skip));
        let planned = smoke.planned.iter().flatten().map(|it| Row::line(quoted(it, usize::MAX)));
        Row::line(smoke_counts(smoke)).over(planned).over(failed).over(skips)
    }))
}

pub fn smoke_tally(view: &View) -> Section {
    Section::untitled(view.report.smoke.iter().map(|smoke| Row::line(smoke_counts(smoke) + ".")))
}

pub fn smoke_failed(view: &View) -> Section {
    let failed = view.report.smoke.iter().flat_map(|smoke| smoke.with_verdict(Fail));
    let waiver = |check: &SmokeCheck| check.waived.as_ref().map(|it| " Waived: " + sentence(it));
    let rows = failed.map(|check| {
        let (failure, fix) = smoke_failure(view, check);
        Row::item(failure + waiver(check)).over(fix)
    });
    Section::new("Failed smoke checks", rows)
}

pub fn smoke_skipped(view: &View) -> Section {
    let skips = view.report.smoke.iter().flat_map(smoke_skips);
    Section::new("Why smoke checks were skipped", skips.map(Row::item))
}

pub fn smoke_cases(view: &View) -> Section {
    let Some(smoke) = &view.report.smoke else { return Section::default() };
    let cases = smoke.checks.iter().map(|check| {
        let outcome = match check.verdict {
            Pass => Outcome::Passed,
            Fail if check.waived.is_some() => Outcome::Skipped("waived".into()),
            Fail => Outcome::Failed("smoke", sentence(&check.message)),
            Skip => Outcome::Skipped(sentence(&check.message)),
        };
        let tool = check.subject();
        Row::case(id(&check.check_id) + tool.name.is_some().then(|| " " + label(&tool)), outcome)
    });
    let cut_short = smoke.reason.iter().map(|it| Row::case("smoke", Outcome::Skipped(prose(it))));
    Section::new("Smoke", cases.chain(cut_short))
}

/// Counts checks, not verdicts: one that failed anywhere has failed.
fn security_counts(run: &Security) -> Text {
    let lead = Tone::Key.on("Security checks:");
    if let Some(planned) = &run.planned {
        let count = planned.iter().fold(0usize, |count, it| count.saturating_add(it.times));
        let noun = if count == 1 { "request" } else { "requests" };
        return lead + format!(" dry run, {count} {noun} listed and none sent");
    }
    let ids = |verdict| BTreeSet::from_iter(run.with_verdict(verdict).map(|it| &it.check_id));
    let judged = &ids(Fail) | &ids(Pass);
    let (failed, skipped) = (ids(Fail).len(), ids(Skip).difference(&judged).count());
    lead + format!(" {} passed, {failed} failed, {skipped} skipped", judged.len() - failed)
}

/// For each check and reason, the first skip and a line on them all.
fn security_skips(run: &Security) -> impl Iterator<Item = (&SecurityCheck, Text)> {
    let groups = grouped(run.with_verdict(Skip), |check| (&check.check_id, &check.message));
    groups.into_iter().map(|checks| {
        let mut names = Vec::from_iter(checks.iter().flat_map(|check| &check.subject.name));
        names.dedup();
        (checks[0], said(&checks[0].check_id, &names, &checks[0].message))
    })
}

fn planned(call: &PlannedRequest, request: Text) -> Row {
    let times = (call.times != 1).then(|| format!(" ({} times)", call.times));
    let check = Tone::Dim.on(id(&call.check_id));
    Row::line(check + " as " + name(&call.identity) + ": " + request + times)
}

/// As in "CVSS 9.1, API2:2023, MCP07:2025, CWE-306".
fn rating(weakness: &Weakness, shown: fn(&Untrusted) -> Text) -> Text {
    let score = words(format!("CVSS {:.1}", weakness.cvss_score));
    joined([score, joined(weakness.mappings.iter().map(shown), ", ")], ", ")
}

/// An entry for each check. What the baseline lacks comes first, then the worst.
fn failed_checks(view: &View, is_waived: bool) -> Vec<Row> {
    let findings = view.report.security_findings().filter(|it| it.waived.is_some() == is_waived);
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|finding| (!view.is_new(finding), Reverse(finding.severity)));
    let entries =
        grouped(findings, |finding| &finding.rule_id).into_iter().filter_map(|findings| {
            let (first, weakness) = (findings[0], findings[0].security.as_ref()?);
            let severity =
                if is_waived { Tone::Lapsed } else { Tone::Bad }.on(first.severity.as_str());
            let rating = Tone::Dim.on("(" + rating(weakness, name) + ")");
            let title =
                Row::item(joined([severity, Tone::Key.on(id(&first.rule_id)), rating], " "));
            let rows = capped(findings, view.most_lines, |finding| view.marked(finding));
            Some(title.over(rows).over([Row::line(view.fix(prose(&weakness.fix)))]))
        });
    entries.collect()
}

/// All but the failures: the list of a dry run, the skips, and what was fixed.
pub fn security(view: &View) -> Section {
    let Some(run) = &view.report.security else { return Section::default() };
    // Whole, since their reader is deciding whether to let them be sent.
    let calls = run.planned.iter().flatten().map(|it| planned(it, quoted(&it.request, usize::MAX)));
    let (unconfigured, skips): (Vec<_>, Vec<_>) =
        security_skips(run).partition(|(first, _)| first.is_unconfigured());
    let ids = joined(unconfigured.iter().map(|(first, _)| id(&first.check_id)), ", ");
    let resolved = view.in_diff(|diff| &diff.resolved_findings).iter();
    let fixed = capped(resolved.filter(|it| it.security.is_some()), MOST_ROWS, |finding| {
        Row::line("fixed " + id(&finding.rule_id) + " on " + label(&finding.subject))
    });
    let summary = Row::line(security_counts(run))
        .over(calls)
        .over(capped(skips, MOST_ROWS, |(_, skip)| Row::aside("skip " + skip)))
        .over((!ids.is_empty()).then(|| Row::aside("skip, not configured: " + ids)));
    Section::untitled([summary.over(fixed)])
}

pub fn security_failures(view: &View) -> Section {
    let both = view.report.security.iter().flat_map(|_| [false, true]);
    Section::untitled(both.flat_map(|is_waived| failed_checks(view, is_waived)))
}

pub fn security_tally(view: &View) -> Section {
    Section::untitled(view.report.security.iter().map(|run| Row::line(security_counts(run) + ".")))
}

pub fn security_failed(view: &View) -> Section {
    Section::new("Failed security checks", failed_checks(view, false))
}

pub fn security_waived(view: &View) -> Section {
    Section::new("Waived security checks", failed_checks(view, true))
}

pub fn security_skipped(view: &View) -> Section {
    let skips = view.report.security.iter().flat_map(security_skips);
    Section::new("Why security checks were skipped", skips.map(|(_, skip)| Row::item(skip)))
}

pub fn security_planned(view: &View) -> Section {
    let calls = view.report.security.iter().flat_map(|run| run.planned.iter().flatten());
    let rows = calls.map(|call| planned(call, sentence(&call.request)));
    Section::new("What the security plan would send", rows)
}

/// A case for each place that the plan gave a verdict on.
pub fn security_cases(view: &View) -> Section {
    let Some(run) = view.report.security_run() else {
        let dry_run =
            |_| Row::case("security", Outcome::Skipped("Dry run: nothing was sent.".into()));
        return Section::new("Security", view.report.security.iter().map(dry_run));
    };
    let findings: HashMap<_, _> =
        view.report.security_findings().map(|it| (&it.fingerprint, it)).collect();
    // Readers tell cases apart by name, so a place gets only its worst verdict.
    let mut seen = HashSet::new();
    let checks = [Fail, Skip, Pass].into_iter().flat_map(|verdict| run.with_verdict(verdict));
    let cases = checks
        .filter(|check| seen.insert(check.fingerprint()))
        .map(|check| security_case(view, check, findings.get(&check.fingerprint()).copied()));
    let cut_short = |why| Row::case("security", Outcome::Failed("security", prose(why)));
    Section::new("Security", cases.chain(run.reason.iter().map(cut_short)))
}

fn security_case(view: &View, check: &SecurityCheck, finding: Option<&Finding>) -> Row {
    let message = || sentence(&check.message);
    let outcome = match (check.verdict, finding.and_then(|it| it.waived.as_ref())) {
        (Pass, _) => Outcome::Passed,
        (Skip, _) => Outcome::Skipped(message()),
        (Fail, Some(reason)) => Outcome::Skipped("waived: " + sentence(reason)),
        (Fail, None) => {
            Outcome::Failed(finding.map_or("security", |it| it.severity.as_str()), message())
        }
    };
    let mut below = Vec::new();
    if let Some(weakness) = finding.and_then(|finding| finding.security.as_ref()) {
        below.extend([message(), rating(weakness, sentence), sentence(&weakness.cvss_vector)]);
        below.extend(weakness.exchanges.iter().map(exchange));
        below.push(view.fix(prose(&weakness.fix)));
    }
    let name = joined([id(&check.check_id), label(&check.subject), sentence(&check.pointer)], " ");
    let source = view.source(finding.and_then(|finding| finding.location.as_ref()));
    Row { below, source, ..Row::case(name, outcome) }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};
    use serde_json::{Value, json};

    use crate::render::{MarkdownOptions, SarifOptions, junit, markdown, sarif, terminal};
    use crate::report::Report;
    use crate::rules::security_checks::ALL;

    fn failing(tool: &str) -> Report {
        Report::sample(&[]).and_security(&[("argument_sql_inert", tool, "fail")])
    }

    #[test]
    fn every_check_has_its_own_id_and_a_score() {
        let ids: std::collections::HashSet<_> = ALL.iter().map(|check| check.id).collect();
        assert_eq!((ids.len(), ALL.len()), (32, 32));
        assert!(ALL.iter().all(|check| check.score() > 0.0));
    }

    #[test]
    fn each_format_has_the_rating_the_exchange_and_the_fix() {
        let report = failing("search");
        let (shown, page) = (terminal(&report), markdown(&report, &MarkdownOptions::default()));
        for text in [&shown, &page, &junit(&report)] {
            for part in ["CVSS 8.8", "MCP05:2025", "CWE-89", "tools/call search", "Bind the value"]
            {
                assert!(text.contains(part), "{part} in {text}");
            }
        }
        assert!(shown.contains("allowed (breach)"));
        assert!(page.contains("| tool `search` | allowed | ❌ **allowed (breach)** |"), "{page}");
    }

    #[test]
    fn skips_for_want_of_a_key_share_a_line() {
        let ids = ["access_call_logged", "rate_calls_limited", "argument_sql_inert"];
        let mut report = Report::sample(&[]).and_security(&ids.map(|id| (id, "a", "skip")));
        let checks = &mut report.security.as_mut().unwrap().checks;
        checks[0].message = "The plan has no `audit_log`.".into();
        checks[1].message = "The plan declares no rate_limit.".into();
        let shown = terminal(&report);
        assert!(shown.contains("skip, not configured: access_call_logged, rate_calls_limited"));
        assert!(shown.contains("skip argument_sql_inert (a): "), "{shown}");
    }

    #[test]
    fn sarif_rates_and_tags_a_check() {
        let log: Value =
            serde_json::from_str(&sarif(&failing("a"), &SarifOptions::default())).unwrap();
        let (rule, result) =
            (&log["runs"][0]["tool"]["driver"]["rules"][0], &log["runs"][0]["results"][0]);
        assert_eq!(rule["properties"]["security-severity"], "8.8");
        let tags = json!(["security", "external/owasp/MCP05:2025", "external/cwe/cwe-089"]);
        assert_eq!(rule["properties"]["tags"], tags);
        assert_eq!(result["level"], "error");
        assert_eq!(result["properties"]["counted_in_score"], false);
    }

    #[test]
    fn a_name_stays_text_in_the_matrix() {
        let report = failing("a` \\| @all | [x](https://example.com)\n# <img src=x>");
        let page = markdown(&report, &MarkdownOptions::default());
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { .. }) => panic!("{page}"),
                Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                    assert!(!text.contains("@all") && !text.contains("<img"), "{page}");
                }
                _ => {}
            }
        }
    }

    #[test]
    fn a_comment_of_many_findings_fits_and_keeps_the_fix() {
        let names: Vec<String> = (0..1000).map(|n| format!("tool_{n}")).collect();
        let rows: Vec<_> =
            names.iter().map(|name| ("argument_sql_inert", &**name, "fail")).collect();
        let options = MarkdownOptions { max_bytes: 8000, ..MarkdownOptions::default() };
        let page = markdown(&Report::sample(&[]).and_security(&rows), &options);
        assert!(page.len() <= 8000 && page.contains("Bind the value") && page.contains("left out"));
    }
}
