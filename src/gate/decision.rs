//! A verdict in the making, and what fails a gate that lacks the evidence which it needs.

use super::baseline::Baseline;
use super::thresholds::Acceptance;
use super::wording::named;
use crate::evidence::Skip;
use crate::report::{Gate, Report, RuleResult};
use crate::rules::{self, Group, RuleId, Severity};
use crate::spec::ListKind;

pub struct Decision<'r> {
    pub report: &'r Report,
    pub baseline: &'r Baseline,
    pub old: Option<&'r Report>,
    pub acceptance: Acceptance,
    pub gate: Gate,
}

/// The rules that a gate reads. Want of evidence for any other does not fail it.
#[derive(Clone, Copy)]
pub enum Reach {
    Scored,
    Harm,
}

impl Reach {
    pub fn holds(self, report: &Report, rule: &RuleId) -> bool {
        match self {
            Self::Scored => !report.is_unscored(rule),
            // Naming a client makes harm of its limits, and a later release's rule may be of any effect.
            Self::Harm => {
                report.is_unscored(rule)
                    || rules::clients::is_rule(rule.as_str())
                    || rules::find(rule.as_str()).is_none_or(|it| it.impact.effect.is_harm())
            }
        }
    }
}

impl<'r> Decision<'r> {
    /// A skipped rule stands outside the score, so whatever went unseen would look clean.
    pub(super) fn require_evidence(&mut self, reach: Reach, lists: &[ListKind]) {
        let report = self.report;
        self.require_listings(lists);
        let is_explained = report.partial || (report.catalog_only && lists_nothing(report));
        if !is_explained && report.parts().all(|part| part.all_results().next().is_none()) {
            self.gate.fail(
                "No rule was judged, so there is nothing to pass. Turn some on under [rules].",
            );
        }
        if lists == ListKind::ALL && report.has_unread_skills() {
            match report.unread_skill_files() {
                0 => self.fail_for_unread("skills/list"),
                count => self.gate.fail(&format!("{count} of the skills' files could not be read, so they were never judged. See that resources/read serves them, within 64 MiB of text in all and 180 s or a longer --timeout.")),
            }
        }
        self.require_recorded(reach, lists != ListKind::ALL);
        self.require_no_crash(|rule| reach.holds(report, rule));
    }

    pub(super) fn require_no_crash(&mut self, is_read: impl Fn(&RuleId) -> bool) {
        let crashed: Vec<RuleId> = (self.report.parts().flat_map(Report::all_skipped))
            .filter(|skipped| skipped.reason == Skip::RuleError && is_read(&skipped.rule_id))
            .map(|skipped| skipped.rule_id.clone())
            .collect();
        if !crashed.is_empty() {
            self.gate.fail(&format!(
                "A fault in mcpscore left no verdict for {}. Report it, and turn the rule off until it is mended.",
                named(&crashed)
            ));
        }
    }

    pub(super) fn require_listings(&mut self, lists: &[ListKind]) {
        let report = self.report;
        if report.partial {
            self.gate.fail("The audit is partial, so most rules could not run. Give it a valid credential with --token or --header.");
        } else if report.catalog_only && lists_nothing(report) {
            self.gate.fail("The catalog lists no item, so there is nothing to pass.");
        }
        for kind in report.unread_lists().filter(|kind| lists.contains(kind)) {
            self.fail_for_unread(kind.method());
        }
        let is_old = |kind| self.old.is_some_and(|old| old.lacks_list(kind));
        let unserved = report.unserved_lists().filter(|it| lists.contains(it) && !is_old(*it));
        for method in Vec::from_iter(unserved.map(ListKind::method)) {
            self.gate.fail(&format!(
                "{method} is declared, and answers with an error. Serve it, or drop its capability."
            ));
        }
    }

    fn fail_for_unread(&mut self, method: &str) {
        self.gate.fail(&format!(
            "The answer to {method} could not be read in full, so some items were never judged. See that the server serves every page."
        ));
    }

    fn require_recorded(&mut self, reach: Reach, only_readiness: bool) {
        let mut unrecorded = self.report.unrecorded_rules.clone();
        unrecorded.retain(|rule| reach.holds(self.report, rule));
        let is_readiness =
            |id: &RuleId| rules::find(id.as_str()).is_some_and(|r| r.group == Group::Readiness);
        if unrecorded.iter().any(|id| !only_readiness || is_readiness(id)) {
            let ids = named(&unrecorded);
            self.gate.fail(&format!("The recording has no evidence for {ids}. Record again with this rule set and config."));
        }
    }

    /// A lost rule could hide a finding, at the severity that the config gives it now.
    pub(super) fn require_coverage_from(&mut self, severity: Severity) {
        let weight_now = |result: &RuleResult| {
            let reranked =
                |report: &Report| report.config.as_ref()?.reranked.get(&result.rule_id).copied();
            let default = self.old.and_then(reranked).map_or(result.severity, |rank| rank.from);
            reranked(self.report).map_or(default, |rank| rank.to)
        };
        let counted =
            self.old.into_iter().flat_map(Report::parts).flat_map(Report::counted_results);
        if self.lost(counted).into_iter().any(|result| weight_now(result) >= severity) {
            self.fail_for_lost_coverage();
        }
    }

    pub(super) fn require_coverage(&mut self, reach: Reach) {
        if self.lost_rules().iter().any(|rule| reach.holds(self.report, rule)) {
            self.fail_for_lost_coverage();
        }
    }

    fn lost_rules(&self) -> &'r [RuleId] {
        self.report.diff.as_ref().map_or(&[], |diff| &diff.lost_rules)
    }

    /// Those of the baseline's results that would count in a score, and have no evidence now.
    pub(super) fn lost(
        &self,
        results: impl Iterator<Item = &'r RuleResult>,
    ) -> Vec<&'r RuleResult> {
        let lost = results.filter(|result| self.lost_rules().contains(&result.rule_id));
        lost.filter(|result| Reach::Scored.holds(self.report, &result.rule_id)).collect()
    }

    pub(super) fn fail_for_lost_coverage(&mut self) {
        let lost = named(self.lost_rules());
        self.gate.fail(&format!("Coverage was lost. Judged in the baseline, but not now: {lost}. Run again with --verbose to see which request got no answer."));
    }
}

fn lists_nothing(report: &Report) -> bool {
    let mut surfaces = report.surface.iter();
    surfaces.all(|surface| ListKind::ALL.into_iter().all(|kind| surface.items(kind).is_empty()))
}
