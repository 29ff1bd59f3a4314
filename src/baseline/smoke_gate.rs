//! What smoke checks add to the gate. A run that checked nothing fails it.

use crate::report::{CheckVerdict, Gate, Smoke, SmokeCheck};
use crate::text::Redactor;

const MOST_CHECKS_NAMED: usize = 5;
const LONGEST_NAME: usize = 60;

/// Comes after every other gate, whose failure outranks this one's.
pub(super) fn apply(smoke: &Smoke, gate: &mut Gate) {
    let reasons = reasons(smoke);
    gate.applied.push("smoke".into());
    gate.only_smoke_failed = gate.passed && !reasons.is_empty();
    gate.passed &= reasons.is_empty();
    // The names in them are redacted already.
    gate.reasons.extend(reasons.iter().map(|reason| Redactor::default().text(reason)));
    let mut judged = smoke.checks.iter().filter(|check| check.verdict != CheckVerdict::Skip);
    if reasons.is_empty() && !judged.any(|check| check.tool_name.is_some()) {
        gate.notes.push("No smoke check judged any of the server's own tools. Mark tools as read-only, or give them arguments in the config.".into());
    }
}

fn reasons(smoke: &Smoke) -> Vec<String> {
    let failed: Vec<String> = smoke.with_verdict(CheckVerdict::Fail).map(label).collect();
    let mut reasons = Vec::new();
    if !failed.is_empty() {
        let shown = failed[..failed.len().min(MOST_CHECKS_NAMED)].join(", ");
        reasons.push(match failed.len().saturating_sub(MOST_CHECKS_NAMED) {
            0 => format!("Smoke checks failed: {shown}."),
            more => format!("Smoke checks failed: {shown} and {more} more."),
        });
    }
    if let Some(reason) = &smoke.reason {
        let stage = if smoke.executed { "finish" } else { "run" };
        reasons.push(format!("The smoke checks could not {stage}. {}", reason.visible()));
    } else if failed.is_empty() && smoke.summary.passed == 0 {
        reasons.push("Every smoke check was skipped, so there is nothing to pass.".to_owned());
    }
    reasons
}

fn label(check: &SmokeCheck) -> String {
    match &check.tool_name {
        Some(tool) => format!("{} ({})", check.check_id, tool.shortened(LONGEST_NAME).visible()),
        None => check.check_id.to_string(),
    }
}
