//! The gates that need no baseline: minimum scores, and the worst finding allowed.

use std::collections::HashSet;

use super::decision::{Decision, Reach};
use super::harm;
use super::wording::named;
use crate::evidence::Skip;
use crate::report::{FailOn, Finding, Report, RuleResult, Score};
use crate::rules::{Group, RuleId};
use crate::spec::ListKind;

impl Decision<'_> {
    pub(super) fn min_score(&mut self, minimum: u32) {
        self.gate.applied.push("min_score".into());
        self.require_evidence(Reach::Scored, &ListKind::ALL);
        let (report, old) = (self.report, self.old.into_iter());
        let lost = self.lost(old.flat_map(Report::counted_results));
        if self.fails_score("The score", report.main_score(), &lost, minimum) {
            self.blame_rules(report.counted_results(), report.all_findings());
        }
    }

    pub(super) fn min_readiness(&mut self, minimum: u32) {
        let (report, score) = (self.report, self.report.readiness_score());
        if report.catalog_only {
            self.gate.applied.push("min_readiness".into());
            return self
                .gate
                .fail("A saved catalog cannot show readiness. Audit the server itself.");
        }
        let skipped_for = |reason| {
            report.skipped_rules.iter().any(|skipped| {
                skipped.reason == reason
                    && skipped.group_name.unescaped() == Group::Readiness.as_str()
            })
        };
        let unanswered =
            skipped_for(Skip::InsufficientData) && !skipped_for(Skip::DisabledByConfig);
        if score.possible == 0 && !report.partial && !unanswered {
            return self
                .gate
                .note("No readiness rule applies, so the readiness gate was not applied.");
        }
        self.gate.applied.push("min_readiness".into());
        self.require_evidence(Reach::Scored, &[ListKind::Tools]);
        if score.possible > 0 {
            let lost = self.lost(self.old.into_iter().flat_map(|old| &old.readiness.results));
            if self.fails_score("Readiness", score, &lost, minimum) {
                self.blame_rules(report.readiness.results.iter(), report.all_findings());
            }
        } else if !report.partial {
            self.gate.fail("Readiness could not be judged: its probes got no usable answer. Run again, with a longer --timeout if the server is slow.");
        }
    }

    pub(super) fn min_package(&mut self, minimum: u32) {
        self.gate.applied.push("min_package".into());
        let old = self.old.and_then(Report::package_part);
        let lost = self.lost(old.into_iter().flat_map(Report::counted_results));
        let Some(package) = self.report.package_part() else {
            return self.gate.fail(
                "A package score is required, but no package was audited. Name one with --package.",
            );
        };
        if self.fails_score("The package score", package.main_score(), &lost, minimum) {
            self.blame_rules(package.counted_results(), package.all_findings());
        }
    }

    pub(super) fn fail_on(&mut self, level: FailOn) {
        self.gate.applied.push("fail_on".into());
        let failed = tripping(self.report, self.report.all_findings(), level);
        self.gate.blame(&failed);
        let FailOn::AtLeast(severity) = level else {
            self.require_harm_evidence();
            return harm::reasons("Harm", &failed).iter().for_each(|it| self.gate.fail(it));
        };
        self.require_evidence(Reach::Scored, &ListKind::ALL);
        if !failed.is_empty() {
            let rules = named(&rules_of(failed));
            self.gate.fail(&format!("Failed at {} or above: {rules}.", severity.as_str()));
        }
        self.require_coverage_from(severity);
    }

    /// Blames those of `findings` that cost a score its points.
    pub(super) fn blame_rules<'a>(
        &mut self,
        counted: impl Iterator<Item = &'a RuleResult>,
        mut findings: Vec<Finding>,
    ) {
        let counted: HashSet<&RuleId> = counted.map(|result| &result.rule_id).collect();
        findings.retain(|finding| counted.contains(&finding.rule_id));
        self.gate.blame(&findings);
    }

    /// The score has to reach the minimum even if every `lost` rule would have failed. True if it
    /// is too low without them.
    fn fails_score(
        &mut self,
        label: &str,
        score: Score,
        lost: &[&RuleResult],
        minimum: u32,
    ) -> bool {
        let unseen = Score::of(lost.iter().copied()).possible;
        let at_worst = Score { possible: score.possible.saturating_add(unseen), ..score };
        let percentage = score.percentage();
        if percentage < minimum {
            self.gate.fail(&format!("{label} is {percentage}%, below the minimum of {minimum}%. Mend the weightiest findings, which --verbose lists."));
        } else if at_worst.percentage() < minimum {
            self.fail_for_lost_coverage();
        }
        percentage < minimum
    }
}

pub(super) fn rules_of(findings: Vec<Finding>) -> Vec<RuleId> {
    let mut rules: Vec<RuleId> = findings.into_iter().map(|finding| finding.rule_id).collect();
    rules.dedup();
    rules
}

/// Those that are not waived and reach `level`. A severity counts for a security check, and for a
/// rule that is in a score.
pub(super) fn tripping(report: &Report, mut findings: Vec<Finding>, level: FailOn) -> Vec<Finding> {
    let counted: HashSet<&RuleId> =
        report.parts().flat_map(Report::counted_results).map(|result| &result.rule_id).collect();
    let reaches = |finding: &Finding| match level {
        FailOn::Harm => finding.is_harm(),
        FailOn::AtLeast(severity) => {
            finding.severity >= severity
                && (finding.security.is_some() || counted.contains(&finding.rule_id))
        }
    };
    findings.retain(|finding| finding.waived.is_none() && reaches(finding));
    findings
}
