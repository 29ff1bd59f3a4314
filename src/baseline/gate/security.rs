//! What the security plan adds to the gate.

use std::collections::BTreeSet;

use super::add_checks;
use super::wording::{finding_label, listed, sentence};
use crate::report::{CheckVerdict, Finding, FindingSubject, Gate, Report, Security, SecurityCheck};

pub(super) fn apply(report: &Report, gate: &mut Gate) {
    gate.notes.extend(notes(report).iter().map(|note| sentence(note)));
    if let Some(security) = report.security_run() {
        add_checks(gate, "security", &reasons(report, security));
    }
}

fn reasons(report: &Report, security: &Security) -> Vec<String> {
    let mut reasons = Vec::new();
    let open: Vec<_> = report.security_findings().filter(|it| it.waived.is_none()).collect();
    if !open.is_empty() {
        reasons.push(format!("Security checks failed: {}.", named(&open)));
    }
    let failed = &security.controls.failed;
    if !failed.is_empty() {
        reasons.push(format!(
            "The owner's own call did not work for {}, so a refusal there proves nothing. Check the first identity's token, the arguments in [[security.calls]] and the server's rate limit.",
            listed(failed.iter().map(subject_label))
        ));
    }
    let undecided: Vec<_> = undecided_denials(security).filter(|it| !it.lacks_consent()).collect();
    if let Some(first) = undecided.first().filter(|_| security.reason.is_none()) {
        reasons.push(format!(
            "A `deny` was not decided for {}. {}",
            subjects(&undecided),
            first.message.visible()
        ));
    }
    if let Some(reason) = &security.reason {
        reasons.push(format!("The security plan did not finish. {}", reason.visible()));
    } else if reasons.is_empty() && security.checked_nothing() {
        reasons
            .push("No security check could test the server, so there is nothing to pass.".into());
    }
    reasons
}

/// Leaves out those that a breach or a failed control already speaks for.
fn undecided_denials(security: &Security) -> impl Iterator<Item = &SecurityCheck> {
    let denials = move |verdict| {
        security.checks.iter().filter(move |it| it.judges_a_deny() && it.verdict == verdict)
    };
    denials(CheckVerdict::Skip).filter(move |skip| {
        !security.controls.failed.contains(&skip.subject)
            && !denials(CheckVerdict::Fail)
                .any(|it| it.subject == skip.subject && it.pointer == skip.pointer)
    })
}

fn subjects(checks: &[&SecurityCheck]) -> String {
    let subjects: BTreeSet<_> = checks.iter().map(|it| &it.subject).collect();
    listed(subjects.into_iter().map(subject_label))
}

fn subject_label(subject: &FindingSubject) -> String {
    subject.kind.label(subject.name.as_ref())
}

fn notes(report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    let undecided = report.security_run().into_iter().flat_map(undecided_denials);
    let untried: Vec<_> = undecided.filter(|it| it.lacks_consent()).collect();
    if !untried.is_empty() {
        notes.push(format!(
            "A `deny` was left unchecked for {}. {}",
            subjects(&untried),
            SecurityCheck::NEEDS_CONSENT
        ));
    }
    if let Some(dry_run) = report.security.as_ref().filter(|it| it.planned.is_some()) {
        notes.push("Dry run: the security plan sent nothing, and gates nothing.".to_owned());
        notes.extend(
            dry_run.reason.iter().map(|why| format!("Its list is incomplete. {}", why.visible())),
        );
    }
    let waived: Vec<_> = report.security_findings().filter(|it| it.waived.is_some()).collect();
    if !waived.is_empty() {
        notes.push(format!("Waived security findings: {}.", named(&waived)));
    }
    let unchecked: Vec<_> = report.diff.iter().flat_map(|diff| &diff.unchecked_findings).collect();
    if !unchecked.is_empty() {
        notes.push(format!("In the baseline, and not checked again: {}.", named(&unchecked)));
    }
    notes
}

fn named(findings: &[&Finding]) -> String {
    let mut seen = BTreeSet::new();
    let labels = findings.iter().map(|finding| finding_label(finding));
    listed(labels.filter(|label| seen.insert(label.clone())))
}
