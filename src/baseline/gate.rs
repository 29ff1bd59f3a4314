//! Decides whether a report passes. No gate passes for want of evidence.

mod changes;

use std::collections::HashSet;

pub(super) use changes::finding_label;

use super::{Baseline, diff, security, smoke_gate, waivers};
use crate::evidence::Skip;
use crate::report::{Finding, Gate, Report, RuleId, RuleResult, Score, SeverityGate};
use crate::rules::{self, Group, Severity};
use crate::spec::ListKind;
use crate::text::{Redactor, Untrusted};

pub const ACCEPT_LABEL: &str = "mcpscore-accept";
pub(super) const MOST_NAMED: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Thresholds {
    pub min_score: Option<u32>,
    pub min_readiness: Option<u32>,
    pub min_package: Option<u32>,
    pub fail_on: Option<Severity>,
    /// In percentage points.
    pub max_drop: Option<f64>,
    pub fail_on_new: Option<Severity>,
    pub fail_on_drift: Option<Drift>,
    pub acceptance: Acceptance,
}

impl Thresholds {
    pub fn needs_baseline(&self) -> bool {
        self.max_drop.is_some() || self.fail_on_new.is_some() || self.fail_on_drift.is_some()
    }
}

/// Whether a pull request's label lets its changes through the gates that use a baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Acceptance {
    #[default]
    Impossible,
    Offered,
    Given,
}

/// Which changes to the surface fail, from the strictest setting.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Drift {
    Any,
    Breaking,
}

impl Drift {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::Breaking => "breaking",
        }
    }
}

/// Sets `diff`, `gate` and, in a report that has a `config`, `config.gate`.
pub fn apply(report: &mut Report, baseline: &Baseline, thresholds: &Thresholds) {
    report.diff = match baseline {
        Baseline::Found(old) => Some(diff::between(old, report)),
        _ => None,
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
    security::gate(report, &mut gate);
    report.gate = Some(gate);
}

fn decide(report: &Report, baseline: &Baseline, thresholds: &Thresholds) -> Gate {
    let Thresholds {
        min_score,
        min_readiness,
        min_package,
        fail_on,
        max_drop,
        fail_on_new,
        fail_on_drift,
        acceptance,
    } = *thresholds;
    let old = match baseline {
        Baseline::Found(old) => Some(&**old),
        _ => None,
    };
    let mut decision = Decision { report, baseline, old, acceptance, gate: Gate::default() };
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
        decision.max_drop(limit);
    }
    if let Some(severity) = fail_on_new {
        decision.fail_on_new(severity);
    }
    if let Some(drift) = fail_on_drift {
        decision.fail_on_drift(drift);
    }
    decision.explain_missing(thresholds.needs_baseline());
    waivers::notes(report).iter().for_each(|note| decision.note(note));
    Gate { passed: decision.gate.reasons.is_empty(), ..decision.gate }
}

struct Decision<'r> {
    report: &'r Report,
    baseline: &'r Baseline,
    old: Option<&'r Report>,
    acceptance: Acceptance,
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
        self.require_coverage_from(severity);
    }

    /// A lost rule could hide a finding, at the severity that the config gives it now.
    fn require_coverage_from(&mut self, severity: Severity) {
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

    /// A skipped rule stands outside the score, so whatever went unseen would look clean.
    fn require_evidence(&mut self, lists: &[ListKind]) {
        let report = self.report;
        self.require_listings(lists);
        let is_explained = report.partial || (report.catalog_only && lists_nothing(report));
        if !is_explained && report.parts().all(|part| part.all_results().next().is_none()) {
            self.fail("No rule was judged, so there is nothing to pass.");
        }
        if lists == ListKind::ALL && report.has_unread_skills() {
            self.fail_for_unread("skills/list");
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

    fn require_listings(&mut self, lists: &[ListKind]) {
        let report = self.report;
        if report.partial {
            self.fail("The audit is partial, so most rules could not run. Give it a valid credential with --token or --header.");
        } else if report.catalog_only && lists_nothing(report) {
            self.fail("The catalog lists no item, so there is nothing to pass.");
        }
        for kind in report.unread_lists().filter(|kind| lists.contains(kind)) {
            self.fail_for_unread(kind.method());
        }
    }

    fn fail_for_unread(&mut self, method: &str) {
        self.fail(&format!(
            "The answer to {method} could not be read in full, so some items were never judged."
        ));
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
        let note = sentence(note);
        if !self.gate.notes.contains(&note) {
            self.gate.notes.push(note);
        }
    }
}

fn lists_nothing(report: &Report) -> bool {
    let mut surfaces = report.surface.iter();
    surfaces.all(|surface| ListKind::ALL.into_iter().all(|kind| surface.items(kind).is_empty()))
}

/// Our own wording around text that is redacted already.
pub(super) fn sentence(text: &str) -> Untrusted {
    Redactor::default().text(text)
}

fn failed_at_or_above(report: &Report, severity: Severity) -> Vec<RuleId> {
    let open = open_at_or_above(report, report.all_findings(), severity);
    let mut rules: Vec<RuleId> = open.into_iter().map(|finding| finding.rule_id).collect();
    rules.dedup();
    rules
}

/// Those that trip a severity gate: not waived, and of a security check or a rule that counts in a score.
fn open_at_or_above(
    report: &Report,
    mut findings: Vec<Finding>,
    severity: Severity,
) -> Vec<Finding> {
    let counted: HashSet<&RuleId> =
        report.parts().flat_map(Report::counted_results).map(|result| &result.rule_id).collect();
    findings.retain(|finding| {
        finding.waived.is_none()
            && finding.severity >= severity
            && (finding.security.is_some() || counted.contains(&finding.rule_id))
    });
    findings
}

fn named(rules: &[RuleId]) -> String {
    listed(rules.iter().take(MOST_NAMED).map(RuleId::to_string).collect(), rules.len())
}

pub(super) fn listed(shown: Vec<String>, total: usize) -> String {
    match total - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
