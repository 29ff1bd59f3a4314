//! What the gates on findings do about harm: the evidence that it takes, and the reasons that it gives.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::decision::{Decision, Reach};
use super::wording::{MOST_NAMED, listed, named, subject_label};
use crate::evidence::Skip;
use crate::report::Finding;
use crate::rules::{HOST_TOOL_RULES, RuleId, RuleSet};
use crate::spec::ListKind;

impl Decision<'_> {
    /// For a gate that asks for `harm`.
    pub(super) fn require_harm_evidence(&mut self) {
        self.require_evidence(Reach::Harm, &ListKind::ALL);
        self.require_coverage(Reach::Harm);
        self.require_host_tools();
        if self.report.unscored.is_none() {
            self.gate.fail(
                "The report is of a release that did not look for harm. Audit the server again.",
            );
        } else if self.report.ruleset == Some(RuleSet::Core) {
            self.gate.note(
                "The core rules leave out many that find harm. The standard rules have them all.",
            );
        }
    }

    /// Said only if nothing above explains it, as a partial audit or lost coverage does.
    fn require_host_tools(&mut self) {
        let mut skips = HOST_TOOL_RULES.iter().map(|rule| self.report.skip_of(&rule.id.into()));
        if skips.any(|skip| skip == Some(Skip::InsufficientData)) && self.gate.reasons.is_empty() {
            self.gate.fail(
                "The answer to tools/list for MCP Apps hosts could not be read in full, so some tools were never judged.",
            );
        }
    }

    /// For a gate that names a severity, and counts harm too. A report or a recording from before
    /// the harm rules passed it then, and still does.
    pub(super) fn require_harm_evidence_beside_scored(&mut self) {
        let report = self.report;
        self.require_no_crash(|rule| report.is_unscored(rule));
        self.require_coverage(Reach::Harm);
        let mut unrecorded = report.unrecorded_rules.clone();
        unrecorded.retain(|rule| report.is_unscored(rule));
        if !unrecorded.is_empty() {
            self.gate.note(&format!(
                "The recording has no evidence for {}, so harm of that kind goes unseen. Record again.",
                named(&unrecorded)
            ));
        }
    }
}

/// A sentence for each way in which someone is hurt, as in "Harm: rule on `a`, `b`. VS Code refuses this tool."
pub(super) fn reasons(lead: &str, harm: &[Finding]) -> Vec<String> {
    let mut groups: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for Finding { severity, rule_id, hurts, subject, .. } in harm {
        let subjects = groups.entry((Reverse(*severity), rule_id, hurts)).or_default();
        subjects.extend(subject_label(subject.kind, &subject.name));
    }
    let mut groups = groups.into_iter();
    let shown = groups.by_ref().take(MOST_NAMED).map(|((_, rule, hurts), subjects)| {
        let on = if subjects.is_empty() { "" } else { " on " };
        let hurts = hurts.as_ref().map(|it| format!(" {}", it.visible())).unwrap_or_default();
        format!("{lead}: {rule}{on}{}.{hurts}", listed(subjects))
    });
    let mut reasons = Vec::from_iter(shown);
    let mut rest: Vec<RuleId> = groups.map(|((_, rule, _), _)| rule.clone()).collect();
    rest.dedup();
    reasons.extend((!rest.is_empty()).then(|| format!("{lead}, besides: {}.", named(&rest))));
    reasons
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::evidence::Skip;
    use crate::gate::samples::{assert_fails, found, gate};
    use crate::gate::{Acceptance, Baseline, Thresholds, Waiver, apply, apply_to_fleet, waive};
    use crate::report::FailOn::{self, AtLeast, Harm};
    use crate::report::samples::{FAIL, HURTS, PASS};
    use crate::report::{ConfigFacts, Fleet, Report};
    use crate::rules::RuleSet;
    use crate::rules::Severity::{Critical, Low};
    use crate::text::Redactor;

    const ADVICE: &str = "server_icons_present";

    fn fail_on(level: FailOn) -> Thresholds {
        Thresholds { fail_on: Some(level), ..Thresholds::default() }
    }

    fn on_new(level: FailOn) -> Thresholds {
        Thresholds { fail_on_new: Some(level), ..Thresholds::default() }
    }

    /// The verdicts of a scored rule of advice, and of the unscored harm rule `h`.
    fn audit(advice: Result<bool, Skip>, harm: Result<bool, Skip>) -> Report {
        let scored = Report::sample(&[("a", Low, PASS), (ADVICE, Critical, advice)]);
        Report { ruleset: Some(RuleSet::Standard), ..scored.and_unscored(&[("h", Low, harm)]) }
    }

    fn harming(tools: &[&str]) -> Report {
        audit(PASS, FAIL).and_tool_findings("h", tools, "Wrong.")
    }

    /// The gates that do not ask for harm.
    fn of_scores() -> [Thresholds; 3] {
        let none = Thresholds::default();
        let minimum = Thresholds { min_score: Some(100), ..none };
        [minimum, Thresholds { max_drop: Some(0.0), ..none }, fail_on(AtLeast(Low))]
    }

    #[test]
    fn harm_fails_whatever_its_severity_and_advice_never_does() {
        let clean = found(audit(PASS, PASS));
        for thresholds in [fail_on(Harm), on_new(Harm)] {
            assert!(gate(&audit(FAIL, PASS), &clean, thresholds).passed);
            let failed = gate(&harming(&["b", "a"]), &clean, thresholds);
            assert_eq!(failed.findings.len(), 2);
            assert_fails(failed, &format!("arm: h on `a`, `b`. {HURTS}"));
        }
        assert_fails(gate(&harming(&["a"]), &clean, on_new(AtLeast(Critical))), "New harm: h");
        assert!(of_scores().iter().all(|it| gate(&harming(&["a"]), &clean, *it).passed));
    }

    #[test]
    fn unseen_tools_of_apps_hosts_fail_only_a_gate_on_harm() {
        let unseen = [("apps_host_tools_safe", Low, Err(Skip::InsufficientData))];
        let report = audit(PASS, PASS).and_unscored(&unseen);
        assert_fails(gate(&report, &Baseline::NotAsked, fail_on(Harm)), "for MCP Apps hosts");
        assert!(gate(&report, &Baseline::NotAsked, fail_on(AtLeast(Low))).passed);
    }

    #[test]
    fn harm_that_is_old_waived_or_accepted_passes() {
        let old = found(harming(&["old"]));
        assert!(gate(&harming(&["old"]), &old, on_new(Harm)).passed);
        let mut now = harming(&["old", "new"]);
        assert_fails(gate(&now, &old, on_new(Harm)), "New harm: h on `new`.");
        let accepted =
            gate(&now, &old, Thresholds { acceptance: Acceptance::Given, ..on_new(Harm) });
        assert!(accepted.passed && accepted.findings.is_empty());
        let (subject, reason) = (Some("new".to_owned()), "Known".to_owned());
        let waiver = Waiver {
            waived: Default::default(),
            rule: "h".into(),
            subject,
            server: None,
            reason,
            expires: None,
        };
        waive(&mut now, &[waiver], jiff::civil::date(2026, 1, 1), &Redactor::default());
        assert!(gate(&now, &old, on_new(Harm)).passed);
        assert_fails(gate(&now, &old, fail_on(Harm)), "Harm: h on `old`.");
    }

    #[test]
    fn want_of_evidence_fails_only_the_gates_that_read_the_rule() {
        let (whole, earlier) = (audit(PASS, PASS), Report { unscored: None, ..audit(PASS, PASS) });
        for (skip, old, reason) in [
            (Skip::InsufficientData, found(whole.clone()), "Coverage was lost"),
            (Skip::RuleError, found(earlier), "no verdict for h"),
        ] {
            let blind = audit(PASS, Err(skip));
            for thresholds in [fail_on(Harm), on_new(Harm), on_new(AtLeast(Critical))] {
                assert_fails(gate(&blind, &old, thresholds), reason);
            }
            assert!(of_scores().iter().all(|it| gate(&blind, &old, *it).passed));
            assert!(gate(&audit(Err(skip), PASS), &found(whole.clone()), on_new(Harm)).passed);
        }
    }

    #[test]
    fn what_predates_the_harm_rules_fails_only_a_gate_that_names_harm() {
        let earlier = Report { unscored: None, ..audit(PASS, PASS) };
        let mut replayed = audit(PASS, Err(Skip::InsufficientData));
        replayed.unrecorded_rules.push("h".into());
        let old = found(earlier.clone());
        for (report, reason) in
            [(earlier, "did not look for harm"), (replayed, "no evidence for h")]
        {
            assert_fails(gate(&report, &old, fail_on(Harm)), reason);
            assert_fails(gate(&report, &old, on_new(Harm)), reason);
            let mut others = of_scores().into_iter().chain([on_new(AtLeast(Low))]);
            assert!(others.all(|it| gate(&report, &old, it).passed));
        }
    }

    #[test]
    fn all_harm_of_a_new_server_is_new() {
        let fleet = |report: Report| {
            let reports = vec![Report { name: Some("new".into()), ..report }];
            Fleet { servers: vec!["new".into()], reports, ..Fleet::default() }
        };
        let old = Baseline::OfMany(Box::default());
        let both = Thresholds { fail_on: Some(AtLeast(Critical)), ..on_new(Harm) };
        for (report, thresholds, passes) in [
            (audit(FAIL, PASS), on_new(Harm), true),
            (audit(FAIL, PASS), both, false),
            (audit(PASS, FAIL), both, false),
            (audit(PASS, FAIL), on_new(AtLeast(Critical)), false),
            (audit(PASS, Err(Skip::RuleError)), on_new(Harm), false),
            (audit(PASS, FAIL), Thresholds { acceptance: Acceptance::Given, ..both }, true),
        ] {
            let mut fleet = fleet(report);
            apply_to_fleet(&mut fleet, &old, &thresholds);
            assert_eq!(fleet.gate.unwrap().passed, passes, "{thresholds:?}");
        }
    }

    #[test]
    fn the_config_block_names_harm_and_opens_again() {
        let mut report = Report { config: Some(ConfigFacts::default()), ..audit(FAIL, FAIL) };
        apply(&mut report, &Baseline::NotAsked, &fail_on(Harm));
        assert_eq!(json!(report)["config"]["gate"], json!({"fail_on": "HARM", "failed": ["h"]}));
        for level in [Harm, AtLeast(Low)] {
            assert_eq!(serde_json::from_value::<FailOn>(level.as_str().into()).unwrap(), level);
        }
    }
}
