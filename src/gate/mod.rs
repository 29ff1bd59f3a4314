//! Decides whether a report passes. No gate passes for want of evidence.

mod baseline;
mod budget;
mod changes;
mod decision;
mod fleet;
mod harm;
mod intended;
mod levels;
#[cfg(test)]
pub mod samples;
mod security;
mod smoke;
mod stale;
mod thresholds;
mod waivers;
mod wording;

pub use baseline::Baseline;
pub use fleet::{apply_to_fleet, tighten};
pub use stale::staleness;
pub use thresholds::{ACCEPT_LABEL, Acceptance, Drift, Thresholds};
pub use waivers::{Waived, Waiver, waive};

use crate::diff;
use crate::report::{Gate, Report, SeverityGate};
use decision::Decision;
use levels::{rules_of, tripping};

/// Sets `diff`, `gate` and, in a report that has a `config`, `config.gate`.
pub fn apply(report: &mut Report, baseline: &Baseline, thresholds: &Thresholds) {
    let old = match baseline {
        Baseline::Found(old) => Some(&**old),
        _ => None,
    };
    report.diff = old.map(|old| diff::between(old, report));
    let intended = intended::mark(report, old, thresholds);
    let severity_gate = thresholds.fail_on.map(|fail_on| {
        let failed = rules_of(tripping(report, report.all_findings(), fail_on));
        SeverityGate { fail_on, failed }
    });
    if let Some(config) = &mut report.config {
        config.gate = severity_gate;
    }
    let (acceptance, gate) = (thresholds.acceptance, Gate { passed: true, ..Gate::default() });
    let mut gate = decide(Decision { report, baseline, old, acceptance, gate }, thresholds);
    waivers::notes(report).iter().chain(&intended).for_each(|note| gate.note(note));
    if let Some(smoke) = &report.smoke {
        smoke::apply(smoke, &mut gate);
    }
    security::apply(report, &mut gate);
    report.gate = Some(gate);
}

fn decide(mut decision: Decision, thresholds: &Thresholds) -> Gate {
    if let Some(minimum) = thresholds.min_score {
        decision.min_score(minimum);
    }
    if let Some(minimum) = thresholds.min_readiness {
        decision.min_readiness(minimum);
    }
    if let Some(minimum) = thresholds.min_package {
        decision.min_package(minimum);
    }
    if let Some(level) = thresholds.fail_on {
        decision.fail_on(level);
    }
    if let Some(limit) = thresholds.max_drop {
        decision.max_drop(limit);
    }
    if let Some(level) = thresholds.fail_on_new {
        decision.fail_on_new(level);
    }
    if let Some(drift) = thresholds.fail_on_drift {
        decision.fail_on_drift(drift);
    }
    if let Some(budget) = thresholds.budget_tokens {
        decision.budget_tokens(budget);
    }
    if thresholds.writes_release_notes {
        decision.release_notes();
    }
    decision.explain_missing(thresholds.needs_baseline() || thresholds.writes_release_notes);
    decision.gate
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::samples::{assert_fails, found, gate};
    use super::*;
    use crate::evidence::Skip;
    use crate::report::samples::{FAIL, PASS};
    use crate::report::{ConfigFacts, FailOn};
    use crate::rules::Severity::{self, Critical, High, Low, Medium};
    use crate::spec::{Era, ListKind, codes};

    fn min_score(minimum: u32) -> Thresholds {
        Thresholds { min_score: Some(minimum), ..Thresholds::default() }
    }

    fn min_readiness(minimum: u32) -> Thresholds {
        Thresholds { min_readiness: Some(minimum), ..Thresholds::default() }
    }

    fn min_package(minimum: u32) -> Thresholds {
        Thresholds { min_package: Some(minimum), ..Thresholds::default() }
    }

    fn fail_on(severity: Severity) -> Thresholds {
        Thresholds { fail_on: Some(FailOn::AtLeast(severity)), ..Thresholds::default() }
    }

    fn max_drop(points: f64) -> Thresholds {
        Thresholds { max_drop: Some(points), ..Thresholds::default() }
    }

    fn clean() -> Report {
        Report::sample(&[("a", High, PASS), ("readiness_a", Low, PASS)])
    }

    fn alone(report: &Report, thresholds: Thresholds) -> Gate {
        gate(report, &Baseline::NotAsked, thresholds)
    }

    #[test]
    fn a_minimum_is_held_against_the_rounded_percentage() {
        let five_of_eight = Report::sample(&[("a", Critical, PASS), ("b", High, FAIL)]);
        assert!(alone(&five_of_eight, min_score(62)).passed);
        assert_fails(alone(&five_of_eight, min_score(63)), "is 62%, below the minimum of 63%");
        let seven_of_eight =
            Report::sample(&[("a", Critical, PASS), ("b", Medium, PASS), ("c", Low, FAIL)]);
        assert!(alone(&seven_of_eight, min_score(88)).passed);
    }

    #[test]
    fn readiness_has_its_own_minimum_and_trips_fail_on_only_when_it_counts() {
        let rows = [("a", High, PASS), ("readiness_a", Critical, FAIL)];
        assert_fails(alone(&Report::sample(&rows), min_readiness(1)), "Readiness is 0%");
        assert!(alone(&Report::sample(&rows), fail_on(Low)).passed);
        assert_fails(alone(&Report::sample_in(Era::Dual, &rows), fail_on(Low)), "readiness_a");
    }

    #[test]
    fn readiness_that_does_not_apply_passes_and_readiness_that_got_no_answer_fails() {
        let skipped = |why| Report::sample(&[("a", High, PASS), ("readiness_a", Low, Err(why))]);
        let gate = alone(&skipped(Skip::NotApplicable), min_readiness(50));
        assert!(gate.passed && gate.applied.is_empty() && gate.notes.len() == 1, "{gate:?}");
        let unanswered = skipped(Skip::InsufficientData);
        assert_fails(alone(&unanswered, min_readiness(50)), "could not be judged");
    }

    #[test]
    fn the_package_has_its_own_score_and_shares_the_severity_gate() {
        let rows = [("package_a", Medium, FAIL), ("package_b", Medium, PASS)];
        let both = clean().and_package(&rows);
        assert!(alone(&both, min_score(100)).passed && alone(&both, min_package(50)).passed);
        assert_fails(alone(&both, min_package(51)), "package score is 50%");
        assert_fails(
            alone(&Report::sample_package(&rows), min_package(51)),
            "package score is 50%",
        );
        assert_fails(alone(&both, fail_on(Medium)), "package_a");
        assert!(alone(&both, fail_on(High)).passed);
        assert_fails(alone(&clean(), min_package(0)), "no package was audited");
    }

    #[test]
    fn the_config_block_lists_what_tripped_fail_on() {
        let mut report = Report::sample(&[("a", High, FAIL), ("b", Low, FAIL)]);
        report.config = Some(ConfigFacts::default());
        apply(&mut report, &Baseline::NotAsked, &fail_on(High));
        assert_eq!(json!(report)["config"]["gate"], json!({"fail_on": "HIGH", "failed": ["a"]}));
        apply(&mut report, &Baseline::NotAsked, &Thresholds::default());
        assert_eq!(json!(report)["config"].get("gate"), None);
        assert!(report.gate.unwrap().passed);
    }

    #[test]
    fn no_gate_passes_for_want_of_evidence() {
        let endless = Report { incomplete_listings: vec![ListKind::Tools], ..clean() };
        let crashed = Report::sample(&[
            ("a", High, PASS),
            ("b", Low, Err(Skip::RuleError)),
            ("readiness_a", Low, PASS),
        ]);
        for (report, reason) in [
            (clean().and_partial(), "partial"),
            (clean().and_listing_error(ListKind::Tools, 0, codes::METHOD_NOT_FOUND), "tools/list"),
            (endless, "tools/list"),
            (crashed, "no verdict for b"),
        ] {
            let lenient = [min_score(0), min_readiness(0), fail_on(Critical), max_drop(100.0)];
            for thresholds in lenient {
                assert_fails(gate(&report, &found(clean()), thresholds), reason);
            }
            let several = Thresholds { min_score: Some(0), ..fail_on(Low) };
            assert_fails(alone(&report, several), reason);
            assert!(alone(&report, Thresholds::default()).passed);
        }
        assert_fails(alone(&Report::sample(&[]), fail_on(Low)), "No rule was judged");
    }

    #[test]
    fn only_a_list_that_was_never_promised_or_was_recovered_is_excused() {
        let passes = |report: Report| alone(&report, min_score(0)).passed;
        let broken = |kind, page, code| clean().and_listing_error(kind, page, code);
        let unknown = codes::METHOD_NOT_FOUND;
        assert!(passes(broken(ListKind::ResourceTemplates, 0, unknown)));
        assert!(!passes(broken(ListKind::ResourceTemplates, 1, unknown)));
        assert!(!passes(broken(ListKind::ResourceTemplates, 0, codes::INVALID_PARAMS)));

        let surface = json!({"capabilities": {"prompts": {}}});
        assert!(passes(broken(ListKind::Tools, 0, unknown).and_surface(surface.clone())));
        assert!(!passes(broken(ListKind::Prompts, 0, unknown).and_surface(surface)));

        let mut recovered = broken(ListKind::Tools, 0, unknown);
        recovered.spec.catalog_versions.insert(ListKind::Tools, "2026-07-28".into());
        assert!(!passes(recovered.clone()));
        assert!(passes(Report { incomplete_listings: Vec::new(), ..recovered }));
    }

    #[test]
    fn a_drop_may_reach_the_limit_but_not_pass_it() {
        let report = |b| Report::sample(&[("a", Critical, PASS), ("b", High, b)]);
        assert!(gate(&report(FAIL), &found(report(PASS)), max_drop(37.5)).passed);
        assert_fails(
            gate(&report(FAIL), &found(report(PASS)), max_drop(37.0)),
            "fell by 37.5 points",
        );
        assert!(gate(&report(PASS), &found(report(FAIL)), max_drop(0.0)).passed);

        let both = |verdict| clean().and_package(&[("package_a", Low, verdict)]);
        assert_fails(gate(&both(FAIL), &found(both(PASS)), max_drop(5.0)), "package score fell");
        let added = gate(&both(FAIL), &found(clean()), max_drop(0.0));
        assert!(added.passed && added.notes.len() == 1, "{added:?}");
    }

    #[test]
    fn a_failed_score_blames_the_findings_that_cost_it() {
        let report =
            |b| Report::sample(&[("a", Low, FAIL), ("b", Low, b), ("readiness_a", Low, b)]);
        let blamed = |thresholds| gate(&report(FAIL), &found(report(PASS)), thresholds).findings;
        let gates = [min_score(1), min_readiness(1), max_drop(0.0), min_score(0)];
        assert_eq!(gates.map(|it| blamed(it).len()), [2, 1, 1, 0]);
    }

    #[test]
    fn a_drop_that_rounds_away_still_counts() {
        let scoring = |score| Report { score, max_score: 400, ..clean() };
        assert_fails(gate(&scoring(399), &found(scoring(400)), max_drop(0.0)), "fell by 0.25");
    }

    #[test]
    fn lost_coverage_fails_max_drop_although_the_score_rose() {
        let report = |b| Report::sample(&[("a", Low, PASS), ("b", Low, b)]);
        let blind = report(Err(Skip::InsufficientData));
        assert_fails(gate(&blind, &found(report(FAIL)), max_drop(100.0)), "Coverage was lost");
    }

    #[test]
    fn lost_coverage_fails_the_other_gates_where_it_could_have_decided_them() {
        let report = |lost| {
            let rows = |kept, other| [(kept, Medium, PASS), (other, Medium, lost)];
            Report::sample(&[rows("a", "b"), rows("readiness_a", "readiness_b")].concat())
                .and_package(&rows("package_a", "package_b"))
        };
        let (old, blind) = (found(report(PASS)), report(Err(Skip::InsufficientData)));
        for (safe, in_doubt) in [
            (min_score(50), min_score(51)),
            (min_readiness(50), min_readiness(51)),
            (min_package(50), min_package(51)),
            (fail_on(High), fail_on(Medium)),
        ] {
            assert!(gate(&blind, &old, safe).passed, "{safe:?}");
            assert_fails(gate(&blind, &old, in_doubt), "Coverage was lost");
        }
    }

    #[test]
    fn a_baseline_that_shows_nothing_fails_max_drop() {
        let fails =
            |baseline, reason| assert_fails(gate(&clean(), &baseline, max_drop(100.0)), reason);
        fails(Baseline::NotAsked, "Without a baseline");
        fails(
            Baseline::Missing { path: "b.json".into(), first_run: false },
            "no baseline at b.json",
        );
        fails(found(clean().and_partial()), "baseline is a partial audit");
        fails(found(Report::sample_package(&[("package_a", Low, PASS)])), "no rule in common");
    }

    #[test]
    fn a_first_run_says_so_and_keeps_the_other_gates() {
        let first = Baseline::Missing { path: "b.json".into(), first_run: true };
        let unchecked = gate(&clean(), &first, max_drop(0.0));
        assert!(unchecked.passed && unchecked.applied.is_empty());
        assert!(
            unchecked.notes[0].unescaped().starts_with("First run: there is no baseline at b.json")
        );
        let failing = Report::sample(&[("a", Low, FAIL)]);
        let both = Thresholds { min_score: Some(1), ..max_drop(0.0) };
        assert_fails(gate(&failing, &first, both), "below the minimum");
    }
}
