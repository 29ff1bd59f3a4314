//! Decides whether a report passes. No gate passes for want of evidence.

use super::{Baseline, diff, smoke_gate};
use crate::evidence::Skip;
use crate::report::{Diff, Gate, Report, RuleId, RuleResult, Score, SeverityGate};
use crate::rules::{self, Group, Severity};
use crate::spec::ListKind;
use crate::text::{Redactor, Untrusted};

const MOST_RULES_NAMED: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Thresholds {
    pub min_score: Option<u32>,
    pub min_readiness: Option<u32>,
    pub min_package: Option<u32>,
    pub fail_on: Option<Severity>,
    /// In percentage points.
    pub max_drop: Option<f64>,
}

/// Sets `diff`, `gate` and, in a report that has a `config`, `config.gate`.
pub fn apply(report: &mut Report, baseline: &Baseline, thresholds: &Thresholds) {
    report.diff = match baseline {
        Baseline::Found(old) => Some(diff::between(old, report)),
        Baseline::NotAsked | Baseline::Missing { .. } => None,
    };
    let severity_gate = thresholds
        .fail_on
        .map(|fail_on| SeverityGate { fail_on, failed: failed_at_or_above(report, fail_on) });
    if let Some(config) = &mut report.config {
        config.gate = severity_gate;
    }
    let mut gate = decide(report, baseline, thresholds);
    if let Some(smoke) = &report.smoke {
        smoke_gate::apply(smoke, &mut gate);
    }
    report.gate = Some(gate);
}

fn decide(report: &Report, baseline: &Baseline, thresholds: &Thresholds) -> Gate {
    let Thresholds { min_score, min_readiness, min_package, fail_on, max_drop } = *thresholds;
    let old = match baseline {
        Baseline::Found(old) => Some(&**old),
        Baseline::NotAsked | Baseline::Missing { .. } => None,
    };
    let mut decision = Decision { report, old, gate: Gate::default() };
    if let Some(minimum) = min_score {
        decision.min_score(minimum);
    }
    if let Some(minimum) = min_readiness {
        decision.min_readiness(minimum);
    }
    if let Some(minimum) = min_package {
        decision.min_package(minimum);
    }
    if let Some(severity) = fail_on {
        decision.fail_on(severity);
    }
    if let Some(limit) = max_drop {
        decision.max_drop(limit, baseline);
    }
    decision.explain_missing(baseline, max_drop.is_some());
    Gate { passed: decision.gate.reasons.is_empty(), ..decision.gate }
}

struct Decision<'r> {
    report: &'r Report,
    old: Option<&'r Report>,
    gate: Gate,
}

impl<'r> Decision<'r> {
    fn min_score(&mut self, minimum: u32) {
        self.gate.applied.push("min_score".into());
        self.require_evidence(&ListKind::ALL);
        let lost = self.lost(self.old.into_iter().flat_map(Report::counted_results));
        self.require_score("The score", self.report.main_score(), &lost, minimum);
    }

    fn min_readiness(&mut self, minimum: u32) {
        let (report, score) = (self.report, self.report.readiness_score());
        if report.catalog_only {
            self.gate.applied.push("min_readiness".into());
            return self.fail("A saved catalog cannot show readiness. Audit the server itself.");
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
            return self.note("No readiness rule applies, so the readiness gate was not applied.");
        }
        self.gate.applied.push("min_readiness".into());
        self.require_evidence(&[ListKind::Tools]);
        if score.possible > 0 {
            let lost = self.lost(self.old.into_iter().flat_map(|old| &old.readiness.results));
            self.require_score("Readiness", score, &lost, minimum);
        } else if !report.partial {
            self.fail("Readiness could not be judged: its probes got no usable answer.");
        }
    }

    fn min_package(&mut self, minimum: u32) {
        self.gate.applied.push("min_package".into());
        let old = self.old.and_then(Report::package_part);
        let lost = self.lost(old.into_iter().flat_map(Report::counted_results));
        match self.report.package_part().map(Report::main_score) {
            Some(score) => self.require_score("The package score", score, &lost, minimum),
            None => self.fail(
                "A package score is required, but no package was audited. Name one with --package.",
            ),
        }
    }

    fn fail_on(&mut self, severity: Severity) {
        self.gate.applied.push("fail_on".into());
        self.require_evidence(&ListKind::ALL);
        let failed = failed_at_or_above(self.report, severity);
        if !failed.is_empty() {
            self.fail(&format!("Failed at {} or above: {}.", severity.as_str(), named(&failed)));
        }
        let counted =
            self.old.into_iter().flat_map(Report::parts).flat_map(Report::counted_results);
        if self.lost(counted).iter().any(|result| result.severity >= severity) {
            self.fail_for_lost_coverage();
        }
    }

    fn max_drop(&mut self, limit: f64, baseline: &Baseline) {
        if matches!(baseline, Baseline::Missing { first_run: true, .. }) {
            return;
        }
        self.gate.applied.push("max_drop".into());
        self.require_evidence(&ListKind::ALL);
        match (baseline, &self.report.diff) {
            (Baseline::Found(old), Some(diff)) => {
                self.require_comparable(old, diff);
                self.limit_drop("The score", diff.score_delta, limit);
                if self.report.package_audit.is_some() {
                    self.limit_drop("The package score", diff.package_delta, limit);
                }
            }
            (Baseline::NotAsked, _) => {
                self.fail("A drop cannot be measured without a baseline. Name one with --baseline.")
            }
            _ => {}
        }
    }

    fn require_comparable(&mut self, old: &Report, diff: &Diff) {
        let package_only = self.report.server_part().is_none();
        if old.partial && !package_only {
            self.fail("The baseline is a partial audit, so a drop cannot be measured. Write it again from a full audit.");
        } else if diff.score_delta.is_none() {
            self.fail("The baseline has no rule in common with this audit, so a drop cannot be measured. Write it again with --write-baseline.");
        }
        if !diff.lost_rules.is_empty() {
            self.fail_for_lost_coverage();
        }
        if self.report.package_audit.is_some() && diff.package_delta.is_none() {
            self.note("The baseline has no package audit, so the package was not compared.");
        }
    }

    fn explain_missing(&mut self, baseline: &Baseline, is_needed: bool) {
        let Baseline::Missing { path, first_run } = baseline else { return };
        let (path, next) = (path.unescaped(), "Write one with --write-baseline and commit it.");
        if *first_run {
            self.note(&format!(
                "First run: there is no baseline at {path} yet, so nothing was compared. Commit the file that --write-baseline writes."
            ));
        } else if is_needed {
            self.fail(&format!(
                "There is no baseline at {path}, so a drop cannot be measured. {next}"
            ));
        } else {
            self.note(&format!("There is no baseline at {path}, so nothing was compared. {next}"));
        }
    }

    /// The score has to reach the minimum even if every `lost` rule would have failed.
    fn require_score(&mut self, label: &str, score: Score, lost: &[&RuleResult], minimum: u32) {
        let unseen = Score::of(lost.iter().copied()).possible;
        let at_worst = Score { possible: score.possible.saturating_add(unseen), ..score };
        let percentage = score.percentage();
        if percentage < minimum {
            self.fail(&format!("{label} is {percentage}%, below the minimum of {minimum}%."));
        } else if at_worst.percentage() < minimum {
            self.fail_for_lost_coverage();
        }
    }

    fn lost_rules(&self) -> &'r [RuleId] {
        self.report.diff.as_ref().map_or(&[], |diff| &diff.lost_rules)
    }

    /// Those of the baseline's results for which there is no evidence now.
    fn lost(&self, results: impl Iterator<Item = &'r RuleResult>) -> Vec<&'r RuleResult> {
        results.filter(|result| self.lost_rules().contains(&result.rule_id)).collect()
    }

    fn fail_for_lost_coverage(&mut self) {
        let lost = named(self.lost_rules());
        self.fail(&format!("Coverage was lost. Judged in the baseline, but not now: {lost}."));
    }

    fn limit_drop(&mut self, label: &str, delta: Option<f64>, limit: f64) {
        if let Some(fall) = delta.map(|delta| -delta).filter(|fall| *fall > limit) {
            self.fail(&format!("{label} fell by {fall} points, more than the {limit} allowed."));
        }
    }

    /// A skipped rule stands outside the score, so whatever went unseen would look clean.
    fn require_evidence(&mut self, lists: &[ListKind]) {
        let report = self.report;
        if report.partial {
            self.fail("The audit is partial, so most rules could not run. Give it a valid credential with --token or --header.");
        } else if report.catalog_only && lists_nothing(report) {
            self.fail("The catalog lists no item, so there is nothing to pass.");
        } else if report.parts().all(|part| part.all_results().next().is_none()) {
            self.fail("No rule was judged, so there is nothing to pass.");
        }
        let unread = report.unread_lists().filter(|k| lists.contains(k)).map(ListKind::method);
        let skills =
            (lists == ListKind::ALL && report.has_unread_skills()).then_some("skills/list");
        for method in unread.chain(skills) {
            self.fail(&format!(
                "The answer to {method} could not be read in full, so some items were never judged."
            ));
        }
        self.require_recorded(lists != ListKind::ALL);
        let crashed: Vec<RuleId> = report
            .parts()
            .flat_map(|part| &part.skipped_rules)
            .filter(|skipped| skipped.reason == Skip::RuleError)
            .map(|skipped| skipped.rule_id.clone())
            .collect();
        if !crashed.is_empty() {
            self.fail(&format!(
                "A fault in mcpscore left no verdict for {}. Report it, and turn the rule off until it is mended.",
                named(&crashed)
            ));
        }
    }

    fn require_recorded(&mut self, only_readiness: bool) {
        let unrecorded = &self.report.unrecorded_rules;
        let is_readiness =
            |id: &RuleId| rules::find(id.as_str()).is_some_and(|r| r.group == Group::Readiness);
        if unrecorded.iter().any(|id| !only_readiness || is_readiness(id)) {
            let ids = named(unrecorded);
            self.fail(&format!("The recording has no evidence for {ids}. Record again with this rule set and config."));
        }
    }

    /// Several gates can lack the same evidence, which is said once.
    fn fail(&mut self, reason: &str) {
        let reason = sentence(reason);
        if !self.gate.reasons.contains(&reason) {
            self.gate.reasons.push(reason);
        }
    }

    fn note(&mut self, note: &str) {
        self.gate.notes.push(sentence(note));
    }
}

fn lists_nothing(report: &Report) -> bool {
    let mut surfaces = report.surface.iter();
    surfaces.all(|surface| ListKind::ALL.into_iter().all(|kind| surface.items(kind).is_empty()))
}

/// Our own wording around text that is redacted already.
fn sentence(text: &str) -> Untrusted {
    Redactor::default().text(text)
}

fn failed_at_or_above(report: &Report, severity: Severity) -> Vec<RuleId> {
    report
        .parts()
        .flat_map(Report::counted_results)
        .filter(|result| !result.passed && result.severity >= severity)
        .map(|result| result.rule_id.clone())
        .collect()
}

fn named(rules: &[RuleId]) -> String {
    let shown: Vec<&str> = rules.iter().take(MOST_RULES_NAMED).map(RuleId::as_str).collect();
    match rules.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
