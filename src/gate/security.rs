//! What the security plan adds to the gate.

use std::collections::BTreeSet;

use super::wording::{add_checks, finding_label, listed};
use crate::checks::{CheckVerdict, Security, SecurityCheck};
use crate::evidence::FindingSubject;
use crate::report::{Finding, Gate, Report};
use crate::text::Untrusted;

pub(super) fn apply(report: &Report, gate: &mut Gate) {
    gate.notes.extend(notes(report).iter().map(|note| Untrusted::of(note)));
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
    let undecided = undecided(security);
    if let Some(first) = undecided.first().filter(|_| security.reason.is_none()) {
        let label =
            |it: &&SecurityCheck| format!("{} on {}", it.check_id, subject_label(&it.subject));
        reasons.push(format!(
            "The plan asks for checks that came to no verdict: {}. {} Mend that, take them out of the plan, or turn them off under [rules].",
            listed(undecided.iter().map(label)),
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
fn undecided(security: &Security) -> Vec<&SecurityCheck> {
    let is_breached = |skip: &SecurityCheck| {
        let mut failures = security.with_verdict(CheckVerdict::Fail);
        failures.any(|it| {
            it.judges_a_deny()
                && skip.judges_a_deny()
                && (&it.subject, &it.pointer) == (&skip.subject, &skip.pointer)
        })
    };
    let mut seen = BTreeSet::new();
    let skips = security.checks.iter().filter(|it| it.is_undecided() && !is_breached(it));
    skips
        .filter(|skip| !security.controls.failed.contains(&skip.subject))
        .filter(|skip| seen.insert((&skip.check_id, &skip.subject)))
        .collect()
}

fn subject_label(subject: &FindingSubject) -> String {
    subject.kind.label(subject.name.as_ref())
}

fn notes(report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::gate::baseline::Baseline;
    use crate::gate::{Thresholds, Waiver, apply, waive};
    use crate::render;
    use crate::report::samples::PASS;
    use crate::report::{FailOn, WaiverStatus, fit_to_commit, parse};
    use crate::rules::Severity;
    use crate::text::Redactor;

    const DENIED: &str = "access_tool_denied";
    const OTHER: (&str, &str, &str) = ("result_no_secrets", "get", "pass");

    fn plain() -> Report {
        Report::sample(&[("server_name_present", Severity::High, PASS)])
    }

    fn run(verdict: &str) -> Report {
        plain().and_security(&[(DENIED, "delete", verdict), OTHER])
    }

    fn dry_run() -> Report {
        let mut report = plain().and_security(&[]);
        report.security.as_mut().unwrap().planned = Some(Vec::new());
        report
    }

    fn committed(report: &Report) -> Baseline {
        let text = render::json(&fit_to_commit(report, Path::new("/")));
        assert!(!text.contains("nonce") && !text.contains("exchanges"), "{text}");
        Baseline::Found(Box::new(parse(&text).unwrap()))
    }

    fn gate(mut report: Report, baseline: &Baseline, thresholds: Thresholds) -> Gate {
        apply(&mut report, baseline, &thresholds);
        report.gate.unwrap()
    }

    fn alone(report: Report) -> Gate {
        gate(report, &Baseline::NotAsked, Thresholds::default())
    }

    #[test]
    fn only_a_finished_plan_with_working_controls_passes() {
        assert!(alone(run("pass")).passed);
        let (mut cut_short, mut uncontrolled) = (run("pass"), run("skip"));
        cut_short.security.as_mut().unwrap().reason = Some("Deadline.".into());
        let security = uncontrolled.security.as_mut().unwrap();
        security.controls.failed.push(security.checks[0].subject.clone());
        let idle =
            plain().and_security(&[(DENIED, "a", "skip"), ("access_tools_covered", "a", "pass")]);
        for report in [run("fail"), cut_short, uncontrolled, idle] {
            let gate = alone(report);
            assert!(!gate.passed && gate.only_checks_failed && gate.reasons.len() == 1, "{gate:?}");
        }
    }

    #[test]
    fn a_dry_run_gates_nothing_and_says_so() {
        let gate = alone(dry_run());
        assert!(gate.passed && gate.applied.is_empty());
        assert!(gate.notes[0].unescaped().starts_with("Dry run"));
    }

    #[test]
    fn severity_gates_see_failed_checks_and_outrank_them() {
        let fail_on =
            Thresholds { fail_on: Some(FailOn::AtLeast(Severity::High)), ..Thresholds::default() };
        let on_new = Thresholds {
            fail_on_new: Some(FailOn::AtLeast(Severity::High)),
            ..Thresholds::default()
        };
        for (before, thresholds, is_outranked) in [
            ("fail", fail_on, true),
            ("pass", on_new, true),
            ("skip", on_new, true),
            ("fail", on_new, false),
        ] {
            let gate = gate(run("fail"), &committed(&run(before)), thresholds);
            assert_eq!((gate.passed, gate.only_checks_failed), (false, !is_outranked), "{gate:?}");
        }
    }

    #[test]
    fn only_a_pass_at_its_place_resolves_a_finding() {
        let baseline = committed(&run("fail"));
        let elsewhere = plain().and_security(&[(DENIED, "other", "pass")]);
        for (mut report, expected) in [
            (run("pass"), (1, 0)),
            (run("fail"), (0, 0)),
            (run("skip"), (0, 1)),
            (elsewhere, (0, 1)),
            (dry_run(), (0, 1)),
            (plain(), (0, 1)),
        ] {
            apply(&mut report, &baseline, &Thresholds::default());
            let diff = report.diff.unwrap();
            assert_eq!((diff.resolved_findings.len(), diff.unchecked_findings.len()), expected);
            assert!(diff.new_findings.is_empty());
        }
    }

    #[test]
    fn a_check_is_waived_like_a_rule() {
        for (mut report, subject, status, passes) in [
            (run("fail"), "delete", WaiverStatus::Active, true),
            (run("fail"), "other", WaiverStatus::Stale, false),
            (run("pass"), "delete", WaiverStatus::Stale, true),
            // A waiver excuses a finding, not a `deny` that was never decided.
            (run("skip"), "delete", WaiverStatus::Unchecked, false),
            (plain(), "delete", WaiverStatus::Unchecked, true),
        ] {
            let waiver = Waiver {
                waived: Default::default(),
                server: None,
                rule: DENIED.into(),
                subject: Some(subject.into()),
                reason: "Known".into(),
                expires: None,
            };
            waive(&mut report, &[waiver], jiff::civil::date(2026, 1, 1), &Redactor::default());
            assert_eq!((report.waivers[0].status, alone(report).passed), (status, passes));
        }
    }
}
