use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::baseline::diff::between;
use crate::evidence::{Skip, Transport};
use crate::report::samples::{FAIL, PASS, Row};
use crate::report::{ConfigFacts, Mismatch, Report, RuleId};
use crate::rules::Severity::{Critical, High, Low, Medium};
use crate::rules::{Category, RuleSet, Severity};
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
    let old = Report::sample_in(Era::Dual, &[("a", Medium, PASS), ("readiness_a", Medium, PASS)]);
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
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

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
