//! What smoke checks add to the gate. A run that checked nothing fails it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::wording::{LONGEST_NAME, MOST_NAMED, add_checks, listed};
use crate::checks::{CheckVerdict, Smoke, SmokeCheck};
use crate::report::Gate;
use crate::rules::smoke_checks::Check;
use crate::text::Untrusted;

pub(super) fn apply(smoke: &Smoke, gate: &mut Gate) {
    if smoke.planned.is_some() && smoke.reason.is_none() {
        return gate.note("This was a dry run, so no smoke check was made.");
    }
    let reasons = reasons(smoke);
    add_checks(gate, "smoke", &reasons);
    let mut notes = unjudged_calls(smoke);
    if reasons.is_empty() && !smoke.only_prepares {
        notes.extend(doubts(smoke));
    }
    gate.notes.extend(notes.iter().map(|note| Untrusted::of(note)));
}

fn reasons(smoke: &Smoke) -> Vec<String> {
    let failed: Vec<&SmokeCheck> = smoke.with_verdict(CheckVerdict::Fail).collect();
    let open = Vec::from_iter(failed.iter().copied().filter(|check| check.waived.is_none()));
    let mut reasons = Vec::new();
    if !open.is_empty() {
        reasons.push(format!("Smoke checks failed: {}.", named(&open)));
    }
    if let Some(reason) = &smoke.reason {
        let stage = if smoke.executed { "finish" } else { "run" };
        reasons.push(format!("The smoke checks could not {stage}. {}", reason.visible()));
    } else if smoke.only_prepares {
        return reasons;
    } else if failed.is_empty() && smoke.summary.passed == 0 {
        reasons.push("Every smoke check was skipped, so there is nothing to pass.".to_owned());
    } else if failed.is_empty() && smoke.summary.passed == empty_refusals(smoke).len() {
        reasons.push(
            "The tools refused valid and invalid arguments alike, so there is nothing to pass."
                .to_owned(),
        );
    }
    reasons
}

/// The calls that were sent and gave no verdict, with the cause of each.
fn unjudged_calls(smoke: &Smoke) -> Vec<String> {
    let mut by_cause: BTreeMap<&Untrusted, Vec<&SmokeCheck>> = BTreeMap::new();
    for check in smoke.with_verdict(CheckVerdict::Skip).filter(|check| was_sent(check)) {
        by_cause.entry(&check.message).or_default().push(check);
    }
    let mut causes = by_cause.iter();
    let shown = causes.by_ref().take(MOST_NAMED);
    let mut notes: Vec<String> = shown
        .map(|(cause, checks)| format!("No verdict for {}. {}", named(checks), cause.visible()))
        .collect();
    let rest: Vec<&SmokeCheck> = causes.flat_map(|(_, checks)| checks).copied().collect();
    if !rest.is_empty() {
        notes.push(format!("No verdict for {} either.", named(&rest)));
    }
    notes
}

/// What a run with no failure has still not shown.
fn doubts(smoke: &Smoke) -> Vec<String> {
    if !smoke.checks.iter().any(was_sent) {
        return vec!["No smoke check judged any of the server's own tools. Mark tools as read-only, or give them arguments in the config.".to_owned()];
    }
    let (mut notes, refusals) = (Vec::new(), empty_refusals(smoke));
    if !refusals.is_empty() {
        let refusals = named(&refusals);
        notes.push(format!("No credit for {refusals}: valid arguments got the same refusal."));
    }
    let is_case = |check: &SmokeCheck| check.check_id.as_str() == Check::Case.id();
    let worked = valid_calls(smoke).chain(smoke.checks.iter().filter(|it| is_case(it)));
    if worked.into_iter().all(|check| check.verdict == CheckVerdict::Skip) {
        notes.push(
            "No call with valid arguments succeeded, so no tool is shown to work.".to_owned(),
        );
    }
    notes
}

/// The passes for a refusal that the tool gives to valid arguments too.
fn empty_refusals(smoke: &Smoke) -> Vec<&SmokeCheck> {
    let controls: BTreeMap<_, _> =
        valid_calls(smoke).filter_map(|check| Some((&check.tool_name, refusal(check)?))).collect();
    let passed = smoke.with_verdict(CheckVerdict::Pass);
    passed
        .filter(|check| {
            refusal(check).is_some_and(|it| controls.get(&check.tool_name) == Some(&it))
        })
        .collect()
}

/// The code of a JSON-RPC error, or the text of a result with `isError`.
fn refusal(check: &SmokeCheck) -> Option<&Value> {
    let details = check.details.unescaped();
    let response = &details["response"];
    details.get("error_code").or((response["is_error"] == true).then(|| &response["first_text"]))
}

fn valid_calls(smoke: &Smoke) -> impl Iterator<Item = &SmokeCheck> {
    let id = Check::ValidArguments.id();
    smoke.checks.iter().filter(move |check| check.check_id.as_str() == id && was_sent(check))
}

fn was_sent(check: &SmokeCheck) -> bool {
    check.details.unescaped()["called"] == true
}

fn named(checks: &[&SmokeCheck]) -> String {
    listed(checks.iter().copied().map(label))
}

fn label(check: &SmokeCheck) -> String {
    match check.name() {
        Some(tool) => format!("{} ({})", check.check_id, tool.shortened(LONGEST_NAME).visible()),
        None => check.check_id.to_string(),
    }
}
