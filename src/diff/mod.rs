//! A report against its baseline: by rule id, by finding, and by what the server offers.

pub mod findings;
mod schema;
mod sentences;
pub mod surface;
pub mod version;

#[cfg(any(test, fuzzing))]
pub use schema::change::Direction;
#[cfg(any(test, fuzzing))]
pub use schema::compare_schemas;

use std::collections::{BTreeMap, BTreeSet};

use crate::evidence::{Skip, Transport};
use crate::report::{ChangeClass, Diff, Mismatch, Report, RuleResult, Score};
use crate::rules::RuleId;
use findings::Comparison;

pub fn between(old: &Report, new: &Report) -> Diff {
    let mismatches = mismatches(old, new);
    let common_only = !mismatches.is_empty();
    let (before, after) = Sheet::pair(old, new, common_only);
    let package_delta = old.package_part().zip(new.package_part()).and_then(|(old, new)| {
        let (before, after) = Sheet::pair(old, new, common_only);
        after.main.points_since(before.main)
    });
    let earlier_categories = Score::by_category(&before.results);
    let category_deltas = Score::by_category(&after.results)
        .into_iter()
        .filter_map(|(category, score)| {
            Some((category, score.points_since(*earlier_categories.get(&category)?)?))
        })
        .collect();
    let drift = surface::between(old, new);
    let findings = Comparison { old, new, drift: &drift };
    let breaks = drift.changes.iter().any(|change| change.class == ChangeClass::Breaking);
    Diff {
        next_version: version::of(old).filter(|_| breaks).and_then(version::next_breaking),
        new_findings: findings.added(),
        resolved_findings: findings.resolved(),
        unchecked_findings: findings.unchecked(),
        surface_changes: drift.changes,
        surface_gaps: drift.gaps,
        token_delta: drift.token_delta,
        token_changes: drift.token_changes,
        score_delta: after.main.points_since(before.main),
        readiness_delta: after.readiness.points_since(before.readiness),
        package_delta,
        category_deltas,
        mismatches,
        ..rule_changes(old, new)
    }
}

fn judged(report: &Report) -> BTreeMap<&RuleId, &RuleResult> {
    let results = report.parts().flat_map(Report::all_results);
    results.map(|result| (&result.rule_id, result)).collect()
}

fn rule_changes(old: &Report, new: &Report) -> Diff {
    let (before, after) = (judged(old), judged(new));
    let short_of_evidence: BTreeSet<&RuleId> = new
        .parts()
        .flat_map(Report::all_skipped)
        .filter(|skipped| matches!(skipped.reason, Skip::InsufficientData | Skip::RuleError))
        .map(|skipped| &skipped.rule_id)
        .collect();
    let mut diff = Diff::default();
    for id in before.keys().chain(after.keys()).copied().collect::<BTreeSet<_>>() {
        let [then, now] = [&before, &after].map(|side| side.get(id).map(|result| result.passed));
        // Outside the score a rule passes in spite of its advice.
        let only_in = |one: &Report, other: &Report| one.is_unscored(id) && !other.is_unscored(id);
        let list = match (then, now) {
            (Some(true), Some(false)) if only_in(old, new) => &mut diff.new_rules,
            (Some(false), Some(true)) if only_in(new, old) => &mut diff.dropped_rules,
            (Some(true), Some(false)) => &mut diff.regressed,
            (Some(false), Some(true)) if new.spares_clients_of(old, id) => &mut diff.dropped_rules,
            (Some(false), Some(true)) => &mut diff.fixed,
            (Some(_), Some(_)) => continue,
            (None, _) => &mut diff.new_rules,
            (_, None) if short_of_evidence.contains(id) => &mut diff.lost_rules,
            (_, None) => &mut diff.dropped_rules,
        };
        list.push(id.clone());
    }
    diff
}

fn mismatches(old: &Report, new: &Report) -> Vec<Mismatch> {
    // Only our reports name a rule set, and the two engines' version numbers can coincide.
    let engine = |report: &Report| (report.ruleset.is_some(), report.mcpscore_version.clone());
    // Not the file's digest: a new threshold or comment changes no verdict.
    let overrides = |report: &Report| {
        let config = report.config.clone().unwrap_or_default();
        (BTreeSet::from_iter(config.disabled), config.reranked)
    };
    let clients = old.clients.as_ref().zip(new.clients.as_ref());
    let clients_differ = clients.is_some_and(|(a, b)| a.omits_any_of(b) || b.omits_any_of(a));
    let kind = |report: &Report| {
        let over_stdio = report.transport == Some(Transport::Stdio);
        (report.partial, report.catalog_only, report.package.is_some(), over_stdio)
    };
    [
        (Mismatch::Engine, engine(old) != engine(new)),
        (Mismatch::Ruleset, old.ruleset.zip(new.ruleset).is_some_and(|(old, new)| old != new)),
        (Mismatch::Config, overrides(old) != overrides(new) || clients_differ),
        (Mismatch::AuditKind, kind(old) != kind(new)),
    ]
    .into_iter()
    .filter_map(|(mismatch, holds)| holds.then_some(mismatch))
    .collect()
}

/// What one side brings to a delta.
struct Sheet {
    main: Score,
    readiness: Score,
    results: Vec<RuleResult>,
}

impl Sheet {
    fn pair(old: &Report, new: &Report, common_only: bool) -> (Self, Self) {
        if common_only {
            (Self::common(old, old, new), Self::common(new, old, new))
        } else {
            (Self::whole(old), Self::whole(new))
        }
    }

    fn whole(report: &Report) -> Self {
        let results = report.results.clone();
        Self { main: report.main_score(), readiness: report.readiness_score(), results }
    }

    /// The verdicts of `side` on the rules that both judged, at the weights of `new`.
    fn common(side: &Report, old: &Report, new: &Report) -> Self {
        let (before, verdicts) = (judged(old), judged(side));
        let shared = |results: &[RuleResult]| -> Vec<RuleResult> {
            results
                .iter()
                .filter(|result| before.contains_key(&result.rule_id))
                .filter(|result| !old.is_unscored(&result.rule_id))
                .filter(|result| !(result.passed && new.spares_clients_of(old, &result.rule_id)))
                .map(|result| RuleResult {
                    passed: verdicts[&result.rule_id].passed,
                    ..result.clone()
                })
                .collect()
        };
        let (results, readiness) = (shared(&new.results), shared(&new.readiness.results));
        // On either side: a server must not hide a fall by leaving the era that counts it.
        let counted = old.readiness.counted_in_main || new.readiness.counted_in_main;
        let main = Score::of(results.iter().chain(readiness.iter().filter(|_| counted)));
        Self { main, readiness: Score::of(&readiness), results }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::report::ConfigFacts;
    use crate::report::samples::{FAIL, PASS, Row};
    use crate::rules::Severity::{self, Critical, High, Low, Medium};
    use crate::rules::{Category, RuleSet};
    use crate::spec::Era;

    fn ids(rules: &[RuleId]) -> Vec<&str> {
        rules.iter().map(RuleId::as_str).collect()
    }

    #[test]
    fn each_change_of_verdict_lands_in_one_list() {
        let changes = [
            ("regressed", PASS, FAIL),
            ("fixed", FAIL, PASS),
            ("still_failing", FAIL, FAIL),
            ("new", Err(Skip::NotApplicable), FAIL),
            ("lost_failure", FAIL, Err(Skip::InsufficientData)),
            ("lost_pass", PASS, Err(Skip::RuleError)),
            ("dropped", FAIL, Err(Skip::NotApplicable)),
            ("never_judged", Err(Skip::NotApplicable), Err(Skip::InsufficientData)),
        ];
        let diff = between(
            &Report::sample(&changes.map(|(id, then, _)| (id, Low, then))),
            &Report::sample(&changes.map(|(id, _, now)| (id, Low, now))),
        );
        assert_eq!(ids(&diff.regressed), ["regressed"]);
        assert_eq!(ids(&diff.fixed), ["fixed"]);
        assert_eq!(ids(&diff.new_rules), ["new"]);
        assert_eq!(ids(&diff.lost_rules), ["lost_failure", "lost_pass"]);
        assert_eq!(ids(&diff.dropped_rules), ["dropped"]);
    }

    #[test]
    fn deltas_are_taken_apart_for_categories_readiness_and_the_package() {
        let report = |[name, tools, readiness, package]: [_; 4]| {
            Report::sample(&[
                ("server_name_present", Critical, name),
                ("tools_description_present_in_all", High, tools),
                ("readiness_a", Low, readiness),
                ("readiness_b", Low, PASS),
            ])
            .and_package(&[("package_a", Low, package), ("package_b", High, PASS)])
        };
        let diff = between(&report([PASS, PASS, FAIL, PASS]), &report([PASS, FAIL, PASS, FAIL]));
        let deltas = [diff.score_delta, diff.readiness_delta, diff.package_delta];
        assert_eq!(deltas, [Some(-37.5), Some(50.0), Some(-25.0)]);
        let by_category = [(Category::Protocol, 0.0), (Category::Primitives, -100.0)];
        assert_eq!(diff.category_deltas, by_category.into());
        assert_eq!(ids(&diff.regressed), ["package_a", "tools_description_present_in_all"]);
    }

    #[test]
    fn unlike_audits_are_compared_on_the_rules_that_both_judged() {
        let old = Report::sample(&[("a", Low, PASS)]);
        let new = Report::sample(&[("a", Low, PASS), ("b", Low, FAIL)]);
        assert_eq!(between(&old, &new).score_delta, Some(-50.0));

        let config = Some(ConfigFacts { disabled: vec!["b".into()], ..ConfigFacts::default() });
        for (old, mismatch) in [
            (Report { ruleset: None, ..old.clone() }, Mismatch::Engine),
            (Report { mcpscore_version: "0.9.0".into(), ..old.clone() }, Mismatch::Engine),
            (Report { ruleset: Some(RuleSet::Standard), ..old.clone() }, Mismatch::Ruleset),
            (Report { config, ..old.clone() }, Mismatch::Config),
            (Report { transport: Some(Transport::Sse), ..old.clone() }, Mismatch::AuditKind),
            (old.clone().and_partial(), Mismatch::AuditKind),
        ] {
            let diff = between(&old, &new);
            assert_eq!((diff.score_delta, diff.mismatches), (Some(0.0), vec![mismatch]));
        }
    }

    #[test]
    fn a_config_that_changes_no_verdict_is_no_mismatch() {
        let old = Report::sample(&[("a", Low, PASS)]);
        let config = Some(ConfigFacts { sha256: "edited".into(), ..ConfigFacts::default() });
        assert_eq!(between(&old, &Report { config, ..old.clone() }).mismatches, []);
    }

    #[test]
    fn a_new_weight_alone_moves_no_delta() {
        let old = Report { ruleset: None, ..Report::sample(&[("a", Low, PASS), ("b", Low, FAIL)]) };
        let new = Report::sample(&[("a", Low, PASS), ("b", Critical, FAIL)]);
        assert_eq!(between(&old, &new).score_delta, Some(0.0));
    }

    #[test]
    fn leaving_the_modern_era_is_a_fall_even_between_unlike_audits() {
        let old =
            Report::sample_in(Era::Dual, &[("a", Medium, PASS), ("readiness_a", Medium, PASS)]);
        let new = Report::sample(&[("a", Medium, PASS), ("readiness_a", Medium, FAIL)]);
        assert_eq!(between(&Report { ruleset: None, ..old }, &new).score_delta, Some(-50.0));
    }

    #[test]
    fn a_package_is_compared_whether_it_nests_or_stands_alone() {
        let alone = Report::sample_package(&[("package_a", Low, FAIL)]);
        let nested = Report::sample(&[("a", Low, PASS)]).and_package(&[("package_a", Low, PASS)]);
        let (up, down) = (between(&alone, &nested), between(&nested, &alone));
        assert_eq!((up.score_delta, up.package_delta), (None, Some(100.0)));
        assert_eq!((down.score_delta, down.package_delta), (Some(-100.0), Some(-100.0)));
    }

    fn any_report() -> impl Strategy<Value = Report> {
        let outcome = prop::sample::select(vec![PASS, FAIL, Err(Skip::InsufficientData)]);
        prop::array::uniform4(outcome).prop_map(|outcomes| {
            let ids = ["a", "b", "c", "readiness_a"];
            let rows: [Row; 4] =
                std::array::from_fn(|i| (ids[i], Severity::WORST_FIRST[i], outcomes[i]));
            Report::sample(&rows)
        })
    }

    proptest! {
        #![proptest_config(crate::support::seeded(64))]

        #[test]
        fn a_diff_read_backwards_is_its_mirror(old in any_report(), new in any_report()) {
            let (forth, back) = (between(&old, &new), between(&new, &old));
            prop_assert_eq!(forth.score_delta, back.score_delta.map(|delta| -delta));
            prop_assert_eq!(forth.regressed, back.fixed);
            prop_assert_eq!(forth.lost_rules, back.new_rules);
        }

        #[test]
        fn a_report_does_not_differ_from_itself(report in any_report()) {
            let diff = between(&report, &report);
            prop_assert_eq!(diff.score_delta.unwrap_or(0.0), 0.0);
            let lists = [diff.regressed, diff.fixed, diff.new_rules, diff.lost_rules, diff.dropped_rules];
            prop_assert!(lists.concat().is_empty() && diff.mismatches.is_empty());
        }
    }
}
