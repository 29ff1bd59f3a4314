//! The step's outputs. Each is always set, and is empty where it does not apply.

use crate::error::Exit;
use crate::report::{ChangeClass, Diff, Report};

/// The files that this run wrote, relative to the workspace.
#[derive(Default)]
pub struct Written {
    pub report: Option<String>,
    pub sarif: Option<String>,
}

pub fn of(exit: Exit, report: Option<&Report>, written: Written) -> Vec<(&'static str, String)> {
    let main = report.map(Report::main_score);
    let readiness = report.map(Report::readiness_score);
    let package = report.and_then(Report::package_part).map(Report::main_score);
    let diff = report.and_then(|report| report.diff.as_ref());
    let delta = diff.and_then(|diff| diff.score_delta);
    let spec = report.map(|report| &report.spec);
    let version = spec.and_then(|spec| spec.negotiated_version.as_ref());
    vec![
        ("passed", (exit == Exit::Passed).to_string()),
        ("exit-code", exit.code().to_string()),
        ("score", shown(main.map(|score| score.earned))),
        ("max-score", shown(main.map(|score| score.possible))),
        ("percentage", shown(main.map(|score| score.percentage()))),
        ("score-delta", shown(delta)),
        ("new-findings", shown(diff.map(new_findings))),
        ("breaking-changes", shown(diff.map(breaking_changes))),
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

fn new_findings(diff: &Diff) -> usize {
    diff.new_findings.iter().filter(|finding| finding.waived.is_none()).count()
}

fn breaking_changes(diff: &Diff) -> usize {
    diff.surface_changes.iter().filter(|change| change.class == ChangeClass::Breaking).count()
}

fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The server chooses this text, and workflows paste outputs into scripts.
fn is_date_like(version: &&str) -> bool {
    version.len() <= 10 && version.chars().all(|c| c.is_ascii_digit() || c == '-')
}
