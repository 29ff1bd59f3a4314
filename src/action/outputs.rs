//! What the step gives back to the runner: the summary, annotations and outputs.

use std::cmp::Reverse;

use super::runner::{MOST_SUMMARY_BYTES, Runner};
use crate::app::Outcome;
use crate::config::settings::Format;
use crate::render::{prose, statement, subject_of};
use crate::report::{ChangeClass, Diff, Finding, Location, Report, SurfaceChange};
use crate::rules::Severity;
use crate::support::Exit;

/// The files that this run wrote, relative to the workspace.
#[derive(Default)]
pub struct Written {
    pub report: Option<String>,
    pub sarif: Option<String>,
}

/// Tells the runner how it went. An output that a later step cannot read fails this one.
pub(super) fn conclude(
    exit: Exit,
    outcome: &mut Outcome,
    written: Written,
    runner: &Runner,
) -> Exit {
    let room = std::mem::replace(&mut outcome.markdown.max_bytes, MOST_SUMMARY_BYTES);
    let summary = outcome.render(Format::Markdown, &runner.redactor).unwrap_or_default();
    outcome.markdown.max_bytes = room;
    runner.add_summary(&summary);
    if let Some(gate) = outcome.gate() {
        gate.notes.iter().for_each(|note| runner.notice(note.unescaped()));
        gate.reasons.iter().for_each(|reason| runner.error(reason.unescaped()));
    }
    if let Some(error) = outcome.error() {
        runner.error(error.in_full(&runner.redactor).unescaped());
    }
    mark_lines(outcome.reports(), runner);
    let Err(cause) = runner.set_outputs(&of(exit, outcome, written)) else { return exit };
    runner.error(&cause);
    if exit == Exit::Passed { Exit::Usage } else { exit }
}

/// Each output is always set, and is empty where it does not apply.
/// Of many servers, the scores are the lowest server's, the delta is the worst, and counts are sums.
pub fn of(exit: Exit, outcome: &Outcome, written: Written) -> Vec<(&'static str, String)> {
    let percentage = |report: &Report| report.main_score().exact_percentage();
    let report = outcome.reports().min_by(|a, b| percentage(a).total_cmp(&percentage(b)));
    let main = report.map(Report::main_score);
    let readiness = report.map(Report::readiness_score);
    let package = report.and_then(Report::package_part).map(Report::main_score);
    let diffs = || outcome.reports().filter_map(|report| report.diff.as_ref());
    let sum = |count: fn(&Diff) -> usize| diffs().map(count).reduce(|a, b| a + b);
    let delta = diffs().filter_map(|diff| diff.score_delta).reduce(f64::min);
    let spec = report.map(|report| &report.spec);
    let version = spec.and_then(|spec| spec.negotiated_version.as_ref());
    vec![
        ("passed", (exit == Exit::Passed).to_string()),
        ("exit-code", exit.code().to_string()),
        ("score", shown(main.map(|score| score.earned))),
        ("max-score", shown(main.map(|score| score.possible))),
        ("percentage", shown(main.map(|score| score.percentage()))),
        ("score-delta", shown(delta)),
        ("new-findings", shown(sum(Diff::unwaived_new_findings))),
        ("breaking-changes", shown(sum(|diff| diff.changes_of(ChangeClass::Breaking)))),
        ("readiness-score", shown(readiness.map(|score| score.earned))),
        ("readiness-max", shown(readiness.map(|score| score.possible))),
        ("readiness-percentage", shown(readiness.map(|score| score.percentage()))),
        ("package-percentage", shown(package.map(|score| score.percentage()))),
        ("era", shown(spec.and_then(|spec| spec.era).map(|era| era.as_str()))),
        ("negotiated-version", shown(version.map(|text| text.unescaped()).filter(is_date_like))),
        ("report-path", shown(written.report)),
        ("sarif-path", shown(written.sarif)),
    ]
}

fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The server chooses this text, and workflows paste outputs into scripts.
fn is_date_like(version: &&str) -> bool {
    version.len() <= 10 && version.chars().all(|c| c.is_ascii_digit() || c == '-')
}

/// An annotation on the lines of a pull request: a new finding or a change of surface.
struct Mark<'r> {
    is_harm: bool,
    rank: Severity,
    title: String,
    text: String,
    location: Option<&'r Location>,
}

/// The worst of all servers first, in the room that is left. Only a failed gate has errors.
fn mark_lines<'r>(reports: impl Iterator<Item = &'r Report>, runner: &Runner) {
    let of_report = |report| marks(report).into_iter().map(move |mark| (report, mark));
    let mut marks: Vec<(&Report, Mark)> = reports.flat_map(of_report).collect();
    marks
        .sort_by_key(|(report, mark)| Reverse((mark.is_harm, mark.rank, report.failed_its_gate())));
    for (report, Mark { rank, title, text, location, .. }) in marks {
        let levels: &[&str] = match rank {
            Severity::Critical | Severity::High if report.failed_its_gate() => {
                &["error", "warning"]
            }
            _ => &["warning"],
        };
        let Some(level) = levels.iter().find(|level| runner.has_room(level)) else { continue };
        let server = report.name.as_ref().map(|name| format!("`{}`: ", name.visible()));
        let text = server.unwrap_or_default() + &text;
        let mut properties = vec![("title", title)];
        if let Some(location) = location {
            properties.extend([
                ("file", report.sources.repository_path(location).unescaped().to_owned()),
                ("line", location.line.to_string()),
                ("endLine", location.end_line.to_string()),
            ]);
        }
        runner.annotate_with(level, &properties, &text);
    }
}

/// With no baseline nothing is known to be old, so every finding that has lines is marked.
/// Advice is left to the summary, unless it failed the gate.
fn marks(report: &Report) -> Vec<Mark<'_>> {
    let findings: Vec<&Finding> = match &report.diff {
        Some(diff) => diff.new_findings.iter().chain(report.smoke_findings()).collect(),
        None => {
            let all = report.parts().flat_map(|part| part.findings.iter().flatten());
            all.filter(|finding| finding.location.is_some()).collect()
        }
    };
    let changes = report.diff.iter().flat_map(|diff| &diff.surface_changes).filter_map(of_change);
    let findings = findings.into_iter().filter(|it| it.waived.is_none() && !report.folds(it));
    changes.chain(findings.map(|finding| of_finding(finding, report))).collect()
}

fn of_finding<'r>(finding: &'r Finding, report: &Report) -> Mark<'r> {
    let id = &finding.rule_id;
    let fix = report.result_of(id).and_then(|result| result.suggested_fix.as_ref());
    let fix = fix.or(finding.security.as_ref().map(|weakness| &weakness.fix));
    let fix = fix.map(|fix| "\nFix: " + prose(fix));
    let harm = finding.effect.filter(|effect| effect.is_harm());
    let kind = harm.map_or(finding.severity.as_str(), |effect| effect.as_str());
    let hurts = finding.hurts.as_ref().map(|hurts| prose(hurts) + "\n");
    Mark {
        is_harm: harm.is_some(),
        rank: finding.severity.max(Severity::High),
        title: format!("mcpscore: {id} ({kind})"),
        text: (hurts.unwrap_or_default() + statement(&finding.subject, &finding.message) + fix)
            .plain(),
        location: finding.location.as_ref(),
    }
}

fn of_change(change: &SurfaceChange) -> Option<Mark<'_>> {
    let (rank, title) = match change.class {
        _ if change.waived.is_some() => return None,
        ChangeClass::Breaking => (Severity::High, "mcpscore: breaking change"),
        ChangeClass::Review => (Severity::Medium, "mcpscore: change to review"),
        ChangeClass::Compatible => return None,
    };
    let text = statement(&subject_of(change), &change.message).plain();
    let (title, location) = (title.to_owned(), change.location.as_ref());
    Some(Mark { is_harm: false, rank, title, text, location })
}
