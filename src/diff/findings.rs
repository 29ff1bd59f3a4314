//! Compares two reports by finding.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::json;

use super::sentences::{is_about_sentence, signs_of_text};
use super::surface::log::Drift;
use crate::evidence::{Skip, SubjectKind};
use crate::report::{Finding, Report, WaiverStatus};
use crate::rules::{self, Identity, RuleId, SERVED, clients};
use crate::spec::ListKind;
use crate::text::Untrusted;

pub struct Comparison<'r> {
    pub old: &'r Report,
    pub new: &'r Report,
    pub drift: &'r Drift,
}

impl Comparison<'_> {
    /// The findings of `new` that `old` lacks or has in a milder form, worst first.
    pub fn added(&self) -> Vec<Finding> {
        let Self { old, new, drift } = *self;
        let rules = new.parts().flat_map(Report::all_results).map(|result| &result.rule_id);
        let unasked: HashSet<_> = rules.filter(|rule| !was_asked(old, rule)).collect();
        let is_dated = |finding: &Finding| match finding.security {
            Some(_) => was_asked(old, &finding.rule_id),
            // Outside the score, a rule keeps no advice.
            None if finding.is_advice() && old.is_unscored(&finding.rule_id) => false,
            // Else the change that names the package could break it unseen.
            None if rules::find(finding.rule_id.as_str())
                .is_some_and(|it| it.group == rules::Group::Shipping) =>
            {
                true
            }
            None => !unasked.contains(&finding.rule_id),
        };
        let edited: HashSet<_> =
            drift.changes.iter().map(|it| (it.kind, &it.name, &it.pointer)).collect();
        let is_in_edited_text = |Finding { rule_id, subject, pointer, .. }: &Finding| {
            edited.contains(&(subject.kind, &subject.name, pointer))
                && rules::find(rule_id.as_str()).is_some_and(|it| it.identity != Identity::Place)
        };
        // The stored text tells which sentences are old, whatever an older release made of them.
        let mut said = HashMap::new();
        for finding in old.findings.iter().flatten().filter(|it| is_about_sentence(it)) {
            said.entry(self.identity(finding)).or_insert_with(|| signs_of_text(old, finding));
        }
        let says_more = |finding: &Finding, known: &BTreeSet<Untrusted>| match (
            said.get(&self.identity(finding)).and_then(Option::as_ref),
            known.is_empty(),
        ) {
            (Some(said), true) => finding.signs.is_disjoint(said) && self.subject_differs(finding),
            (Some(said), false) => finding.signs.difference(known).any(|it| !said.contains(it)),
            (None, true) => self.is_worse(finding, known) || is_in_edited_text(finding),
            (None, false) => self.is_worse(finding, known),
        };
        let advice = old.parts().flat_map(|part| part.findings.iter().flatten());
        let advice: HashSet<_> =
            advice.filter(|it| it.is_advice()).map(|it| (&it.rule_id, self.identity(it))).collect();
        let turned_harmful = |finding: &Finding| {
            finding.is_harm()
                && advice.contains(&(&finding.rule_id, self.identity(finding)))
                && (self.subject_differs(finding) || self.is_of_changed_behaviour(finding))
        };
        self.select(new, old, |finding, known| match known {
            Some(known) if is_about_sentence(finding) => says_more(finding, known),
            Some(known) => {
                self.is_worse(finding, known)
                    || is_in_edited_text(finding)
                    || turned_harmful(finding)
            }
            None => {
                is_dated(finding)
                    || self.subject_differs(finding)
                    || self.is_of_grown_catalog(finding)
            }
        })
    }

    /// The findings of `old` that `new` looked for and did not find, worst first.
    pub fn resolved(&self) -> Vec<Finding> {
        let Self { old, new, .. } = *self;
        let is_gone = |finding: &Finding| {
            if finding.security.is_some() {
                return self.is_cleared(finding);
            }
            let (rule, kind) = (&finding.rule_id, finding.subject.kind);
            let is_unseen = new.unread_lists().any(|list| kind == list.into())
                || (kind == SubjectKind::Skill && new.has_unread_skills());
            // As when the only prompt is removed, which leaves its rules nothing to judge.
            let went_with_subject = !new.catalog_only
                && new.skip_of(rule) == Some(Skip::NotApplicable)
                && self.subject_differs(finding);
            let is_spared = (new.spares_clients_of(old, rule) && !self.subject_differs(finding))
                || (finding.is_advice() && new.is_unscored(rule));
            !is_unseen && !is_spared && (new.result_of(rule).is_some() || went_with_subject)
        };
        let is_unsaid = |finding: &Finding, known: &BTreeSet<Untrusted>| {
            is_about_sentence(finding)
                && !(finding.signs.is_empty() || known.is_empty())
                && finding.signs.is_disjoint(known)
                && self.subject_differs(finding)
        };
        self.select(old, new, |finding, known| {
            known.is_none_or(|known| is_unsaid(finding, known)) && is_gone(finding)
        })
    }

    /// The security findings of `old` that `new` lacks for want of a test, and that no waiver covers.
    pub fn unchecked(&self) -> Vec<Finding> {
        if self.old.security_findings().next().is_none() {
            return Vec::new();
        }
        let in_force = self.new.waivers.iter().filter(|it| it.status != WaiverStatus::Expired);
        self.select(self.old, self.new, |finding, known| {
            known.is_none()
                && finding.security.is_some()
                && !self.is_cleared(finding)
                && !in_force.clone().any(|it| it.covers(&finding.rule_id, &finding.subject.name))
        })
    }

    /// `counts` also gets the signs of the same finding in `other`, if that has it.
    fn select(
        &self,
        side: &Report,
        other: &Report,
        counts: impl Fn(&Finding, Option<&BTreeSet<Untrusted>>) -> bool,
    ) -> Vec<Finding> {
        let by_identity = side.findings.is_some() && other.findings.is_some();
        let key = |it: &Finding| (it.rule_id.clone(), by_identity.then(|| self.identity(it)));
        let mut known: HashMap<_, BTreeSet<Untrusted>> = HashMap::new();
        for finding in other.all_findings() {
            known.entry(key(&finding)).or_default().extend(finding.signs);
        }
        let mut findings = side.all_findings();
        findings.retain(|finding| counts(finding, known.get(&key(finding))));
        findings.sort_by_cached_key(|finding| {
            let Finding { severity, rule_id, subject, pointer, fingerprint, .. } = finding.clone();
            (Reverse((finding.is_harm(), severity)), rule_id, subject, pointer, fingerprint)
        });
        findings
    }

    /// A fingerprint can rest on a path or an id that differs from one run to the next.
    fn identity(&self, finding: &Finding) -> Untrusted {
        match self.drift.lasting_names.get(&finding.subject) {
            Some(name) => {
                Untrusted::digest(&json!([finding.subject.kind, name, finding.pointer]).to_string())
            }
            None if is_about_sentence(finding) => finding.place_mark(),
            None => finding.fingerprint.clone(),
        }
    }

    /// A report without signs still tells whether a request was refused, or how many faults it saw.
    fn is_worse(&self, finding: &Finding, known: &BTreeSet<Untrusted>) -> bool {
        if !known.is_empty() {
            return !finding.signs.is_subset(known);
        }
        let results = [self.old, self.new].map(|report| report.result_of(&finding.rule_id));
        let [Some(then), Some(now)] = results.map(|it| Some(it?.details.unescaped())) else {
            return false;
        };
        let was_refused = then["http_status"].as_u64() >= Some(400) || then["error_code"].is_i64();
        let [before, after] = [then, now].map(|details| details["issues_total"].as_u64());
        (was_refused && finding.signs.contains(&SERVED.into()))
            || (self.old.findings.is_none() && before.is_some() && after > before)
    }

    fn is_cleared(&self, finding: &Finding) -> bool {
        let is_unlisted = |list| {
            let mut items = self.new.surface.iter().flat_map(|surface| surface.items(list));
            finding.subject.kind == list.into() && items.all(|it| it.name != finding.subject.name)
        };
        let is_gone = self.new.is_whole()
            && self.subject_differs(finding)
            && ListKind::ALL.into_iter().any(is_unlisted);
        self.new.security_run().is_some_and(|run| run.clears(finding, is_gone))
    }

    /// No surface shows how a server behaves. But where one release judges a fault in two ways, and
    /// no choice of clients bears on it, the server has changed.
    fn is_of_changed_behaviour(&self, finding: &Finding) -> bool {
        finding.subject.kind == SubjectKind::Server
            && self.old.mcpscore_version == self.new.mcpscore_version
            && !clients::is_rule(finding.rule_id.as_str())
    }

    /// A client's limit on the tools as a whole, where the change adds to them.
    fn is_of_grown_catalog(&self, finding: &Finding) -> bool {
        let surfaces = self.old.surface.as_ref().zip(self.new.surface.as_ref());
        clients::is_rule(finding.rule_id.as_str())
            && finding.subject.kind == SubjectKind::Server
            && finding.pointer.unescaped().is_empty()
            && surfaces.is_some_and(|(old, new)| new.tools.len() > old.tools.len())
    }

    /// False where the surfaces do not hold the subject, as for a fault on the wire.
    fn subject_differs(&self, finding: &Finding) -> bool {
        let (Some(old), Some(new)) = (&self.old.surface, &self.new.surface) else { return false };
        match (finding.subject.kind, finding.pointer.unescaped().split('/').nth(1)) {
            (SubjectKind::Server, Some("instructions")) => old.instructions != new.instructions,
            (SubjectKind::Server, Some("capabilities")) => old.capabilities != new.capabilities,
            _ => self.drift.edited.contains(&finding.subject),
        }
    }
}

/// Whether the audit put the rule to the server, whatever came of it.
pub fn was_asked(report: &Report, rule: &RuleId) -> bool {
    if report.security_run().is_some_and(|run| run.verdicts_of(rule).next().is_some()) {
        return true;
    }
    match report.skip_of(rule) {
        None => report.result_of(rule).is_some(),
        Some(Skip::DisabledByConfig) => false,
        Some(_) => !report.catalog_only,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::diff;
    use crate::gate::samples::{assert_fails, found, gate};
    use crate::gate::{Baseline, Drift, Thresholds, Waiver, waive};
    use crate::report::samples::{FAIL, PASS};
    use crate::report::{FailOn, WaiverStatus};
    use crate::rules::Severity::{self, Critical, High, Low};
    use crate::text::Redactor;

    const RULE: &str = "tools_description_present_in_all";

    fn fail_on_new(severity: Severity) -> Thresholds {
        Thresholds { fail_on_new: Some(FailOn::AtLeast(severity)), ..Thresholds::default() }
    }

    fn with_verdict(verdict: Result<bool, Skip>) -> Report {
        Report::sample(&[("a", Low, PASS), (RULE, High, verdict)])
    }

    fn faulting(tools: &[&str]) -> Report {
        if tools.is_empty() {
            return with_verdict(PASS);
        }
        with_verdict(FAIL).and_tool_findings(RULE, tools, "No description.")
    }

    fn offering(report: Report, tools: &[&str]) -> Report {
        let item = |name| json!({"name": name, "digest": name, "definition": {"name": name}});
        report.and_surface(json!({"tools": tools.iter().map(item).collect::<Vec<_>>()}))
    }

    fn names(findings: &[Finding]) -> Vec<&str> {
        findings.iter().map(|finding| finding.subject.name.as_ref().unwrap().unescaped()).collect()
    }

    #[test]
    fn a_list_that_a_saved_catalog_leaves_out_fails_the_drift_gate() {
        let drift = Thresholds { fail_on_drift: Some(Drift::Breaking), ..Thresholds::default() };
        let saved = |report| Report { catalog_only: true, ..report };
        let old = found(saved(offering(faulting(&[]), &["search"])));
        let new = saved(faulting(&[]).and_surface(
        json!({"unlisted": ["tools"], "prompts": [{"name": "p", "digest": "p", "definition": {}}]}),
    ));
        assert_fails(gate(&new, &old, drift), "Compare like with like");
    }

    #[test]
    fn only_a_new_finding_at_the_threshold_fails() {
        let old = found(faulting(&["old"]));
        assert!(gate(&faulting(&["old"]), &old, fail_on_new(Low)).passed);
        assert_fails(gate(&faulting(&["old", "new"]), &old, fail_on_new(High)), "on `new`.");
        assert!(gate(&faulting(&["old", "new"]), &old, fail_on_new(Critical)).passed);
    }

    #[test]
    fn a_known_finding_is_new_if_it_gains_a_sign() {
        let showing = |signs: &[&'static str], details| {
            let mut report = faulting(&["old"]);
            report
                .each_finding(&mut |it| it.signs = signs.iter().map(|&sign| sign.into()).collect());
            report.results[1].details = Redactor::default().json(&details);
            report
        };
        let is_new = |old: &Report, new: &Report| !diff::between(old, new).new_findings.is_empty();
        let (mild, worse) = (showing(&["open"], json!({})), showing(&["open", SERVED], json!({})));
        assert!(is_new(&mild, &worse) && !is_new(&worse, &mild));
        assert!(is_new(&showing(&[], json!({"http_status": 400})), &worse));
        assert!(!is_new(&showing(&[], json!({"http_status": 200})), &worse));
        let counted = |count| showing(&[], json!({"issues_total": count}));
        assert!(is_new(&Report { findings: None, ..counted(1) }, &counted(2)));
    }

    #[test]
    fn advice_that_turns_into_harm_is_new_only_where_the_server_changed() {
        let listing = |description: &str| {
            let definition = json!({"name": "a", "description": description});
            let tool = json!({"name": "a", "digest": description, "definition": definition});
            faulting(&["a"]).and_surface(json!({"tools": [tool]}))
        };
        let new = |old: &Report, now: Report| diff::between(old, &now).new_findings.len();
        assert_eq!(new(&listing("One"), listing("Two").and_harm(RULE)), 1);
        assert_eq!(new(&listing("One"), listing("One").and_harm(RULE)), 0);
        assert_eq!(new(&listing("One").and_harm(RULE), listing("Two").and_harm(RULE)), 0);
        let mut earlier = listing("One");
        earlier.each_finding(&mut |finding| finding.effect = None);
        assert_eq!(new(&earlier, listing("Two").and_harm(RULE)), 0);

        let of_server = with_verdict(FAIL);
        assert_eq!(new(&of_server, of_server.clone().and_harm(RULE)), 1);
        let upgraded = Report { mcpscore_version: "99.0.0".into(), ..of_server.clone() };
        assert_eq!(new(&of_server, upgraded.and_harm(RULE)), 0);
    }

    #[test]
    fn advice_is_neither_new_nor_resolved_where_one_side_kept_only_harm() {
        let unscored = Report::sample(&[("a", Low, PASS)]).and_unscored(&[(RULE, High, PASS)]);
        let scored = Report { ruleset: Some(rules::RuleSet::Preview), ..with_verdict(FAIL) };
        for diff in [diff::between(&unscored, &scored), diff::between(&scored, &unscored)] {
            assert!(diff.new_findings.is_empty() && diff.resolved_findings.is_empty());
            assert!(diff.regressed.is_empty() && diff.fixed.is_empty());
            assert_eq!(diff.score_delta, Some(0.0));
        }
    }

    #[test]
    fn a_package_and_a_raised_severity_are_compared_by_identity() {
        let with = |severity, verdict| faulting(&[]).and_package(&[("p", severity, verdict)]);
        assert_fails(gate(&with(High, FAIL), &found(with(High, PASS)), fail_on_new(High)), ": p.");
        assert!(gate(&with(High, FAIL), &found(with(Low, FAIL)), fail_on_new(High)).passed);
    }

    #[test]
    fn what_went_unseen_is_not_resolved() {
        let old = faulting(&["old"]);
        let blind = with_verdict(Err(Skip::InsufficientData));
        assert_fails(gate(&blind, &found(old.clone()), fail_on_new(High)), "Coverage was lost");
        let cut = faulting(&[]).and_listing_error(ListKind::Tools, 1, -32603);
        for new in [blind, cut, with_verdict(Err(Skip::DisabledByConfig))] {
            assert_eq!(diff::between(&old, &new).resolved_findings, []);
        }
    }

    #[test]
    fn a_baseline_without_findings_is_compared_by_rule() {
        let bare = |report| found(Report { findings: None, ..report });
        let now = faulting(&["old", "new"]);
        let known = gate(&now, &bare(faulting(&["old"])), fail_on_new(Low));
        assert!(known.passed && known.notes[0].unescaped().contains("lists no findings"));
        assert_fails(gate(&now, &bare(faulting(&[])), fail_on_new(Low)), "New at LOW");
    }

    #[test]
    fn a_rule_that_the_baseline_never_ran_blames_only_changed_items() {
        let now = offering(faulting(&["old", "new"]), &["old", "new"]);
        let off = offering(with_verdict(Err(Skip::DisabledByConfig)), &["old"]);
        assert_eq!(names(&diff::between(&off, &now).new_findings), ["new"]);
        assert!(gate(&now, &found(off), fail_on_new(Low)).notes[0].unescaped().contains(RULE));
        let moot = offering(with_verdict(Err(Skip::NotApplicable)), &[]);
        assert_eq!(names(&diff::between(&moot, &now).new_findings), ["new", "old"]);
        assert_eq!(names(&diff::between(&now, &moot).resolved_findings), ["new", "old"]);
    }

    #[test]
    fn neither_gate_passes_without_evidence() {
        let drift = Thresholds { fail_on_drift: Some(Drift::Breaking), ..Thresholds::default() };
        let whole = || offering(faulting(&[]), &["a"]);
        let cut = || whole().and_listing_error(ListKind::Tools, 1, -32603);
        for thresholds in [drift, fail_on_new(Critical)] {
            assert!(gate(&whole(), &found(whole()), thresholds).passed);
            assert_fails(gate(&whole(), &Baseline::NotAsked, thresholds), "--baseline");
            assert_fails(gate(&whole().and_partial(), &found(whole()), thresholds), "partial");
            assert_fails(gate(&cut(), &found(whole()), thresholds), "tools/list");
            let missing = |first_run| Baseline::Missing { path: "b.json".into(), first_run };
            assert_fails(gate(&whole(), &missing(false), thresholds), "no baseline at b.json");
            assert!(gate(&whole(), &missing(true), thresholds).passed);
        }
        assert_fails(gate(&whole(), &found(faulting(&[])), drift), "no surface");
        assert_fails(gate(&whole(), &found(cut()), drift), "lacks part of tools/list");
    }

    #[test]
    fn a_waiver_holds_through_its_last_day_and_is_stale_only_on_evidence() {
        let last_day = jiff::civil::date(2030, 6, 30);
        let (subject, expires) = (Some("old".to_owned()), Some(last_day));
        let waivers = [Waiver {
            waived: Default::default(),
            rule: RULE.into(),
            subject,
            server: None,
            reason: "Known".into(),
            expires,
        }];
        for (mut report, today, status) in [
            (faulting(&["old"]), last_day, WaiverStatus::Active),
            (faulting(&["old"]), last_day.tomorrow().unwrap(), WaiverStatus::Expired),
            (faulting(&["other"]), last_day, WaiverStatus::Stale),
            (with_verdict(Err(Skip::InsufficientData)), last_day, WaiverStatus::Unchecked),
        ] {
            waive(&mut report, &waivers, today, &Redactor::default());
            assert_eq!(report.waivers[0].status, status);
            let is_waived = report.all_findings().iter().any(|finding| finding.waived.is_some());
            assert_eq!(is_waived, status == WaiverStatus::Active);
        }
    }

    fn tools() -> impl Strategy<Value = Vec<&'static str>> {
        proptest::sample::subsequence(vec!["a", "b", "c", "d", "e"], 0..=5).prop_shuffle()
    }

    proptest! {
        #![proptest_config(crate::support::seeded(64))]

        #[test]
        fn order_is_no_change(tools in tools()) {
            let mut sorted = tools.clone();
            sorted.sort_unstable();
            for other in [&tools, &sorted] {
                let diff = diff::between(&faulting(&tools), &faulting(other));
                prop_assert!(diff.new_findings.is_empty() && diff.resolved_findings.is_empty());
            }
        }

        #[test]
        fn swapping_mirrors_the_findings(then in tools(), now in tools()) {
            let (old, new) = (faulting(&then), faulting(&now));
            let (forth, back) = (diff::between(&old, &new), diff::between(&new, &old));
            let added = now.iter().filter(|name| !then.contains(name)).count();
            prop_assert_eq!(forth.new_findings.len(), added);
            prop_assert_eq!(forth.new_findings, back.resolved_findings);
            prop_assert_eq!(forth.resolved_findings, back.new_findings);
        }
    }
}
