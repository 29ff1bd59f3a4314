//! The gates that compare with a baseline.

use super::baseline::Baseline;
use super::decision::{Decision, Reach};
use super::harm;
use super::levels::{rules_of, tripping};
use super::thresholds::{Acceptance, Drift};
use super::wording::{MOST_NAMED, change_label, finding_label, listed, named};
use crate::diff::findings;
use crate::report::{ChangeClass, Diff, FailOn, Finding, Report};
use crate::spec::ListKind;

const REWRITE: &str = "Write it again with --write-baseline.";

impl<'r> Decision<'r> {
    pub(super) fn max_drop(&mut self, limit: f64) {
        const BLIND: &str = "a drop cannot be measured";
        let Some((old, diff)) = self.comparison("max_drop", BLIND) else { return };
        self.require_evidence(Reach::Scored, &ListKind::ALL);
        self.require_comparable(old, diff, BLIND);
        self.require_coverage(Reach::Scored);
        self.limit_drop("The score", self.report, diff.score_delta, limit);
        if let Some(package) = &self.report.package_audit {
            self.limit_drop("The package score", package, diff.package_delta, limit);
        }
    }

    pub(super) fn fail_on_new(&mut self, level: FailOn) {
        const BLIND: &str = "new findings cannot be told from old ones";
        let Some((old, diff)) = self.comparison("fail_on_new", BLIND) else { return };
        self.require_evidence_of_new(level);
        self.require_comparable(old, diff, BLIND);
        self.fail_for_new(diff.new_findings.clone(), level);
        if old.findings.is_none() || self.report.findings.is_none() {
            self.gate.note("One report lists no findings, so a new fault under a rule that already failed goes unseen. Write the baseline again with --write-baseline.");
        }
        let new = self.report.new_fingerprints();
        let mut known = self.report.all_findings();
        known.retain(|found| !new.contains(&found.fingerprint));
        let mut unasked = rules_of(self.tripping_if_new(known, level).concat());
        unasked.retain(|rule| !findings::was_asked(old, rule));
        if !unasked.is_empty() {
            self.gate.note(&format!(
                "The baseline was written without {}, so their findings count as new only on what has changed. {REWRITE}",
                named(&unasked)
            ));
        }
    }

    /// `fail_on_new` for a server that the baseline lacks.
    pub(super) fn fail_on_all_as_new(&mut self, level: FailOn) {
        self.gate.applied.push("fail_on_new".into());
        self.require_evidence_of_new(level);
        self.fail_for_new(self.report.all_findings(), level);
    }

    fn require_evidence_of_new(&mut self, level: FailOn) {
        let FailOn::AtLeast(severity) = level else { return self.require_harm_evidence() };
        self.require_evidence(Reach::Scored, &ListKind::ALL);
        self.require_coverage_from(severity);
        self.require_harm_evidence_beside_scored();
    }

    /// The harm, which every level counts when it is new, and then the others that reach `level`.
    fn tripping_if_new(&self, findings: Vec<Finding>, level: FailOn) -> [Vec<Finding>; 2] {
        let (harm, others) = findings.into_iter().partition(Finding::is_harm);
        [tripping(self.report, harm, FailOn::Harm), tripping(self.report, others, level)]
    }

    fn fail_for_new(&mut self, new: Vec<Finding>, level: FailOn) {
        let [harm, others] = self.tripping_if_new(new, level);
        let mut reasons = harm::reasons("New harm", &harm);
        if !others.is_empty() {
            let labels = listed(others.iter().map(finding_label));
            reasons.push(format!("New at {} or above: {labels}.", level.as_str()));
        }
        reasons.iter().for_each(|reason| self.fail_for_change(reason));
        if self.acceptance != Acceptance::Given {
            self.gate.blame(&[harm, others].concat());
        }
    }

    pub(super) fn fail_on_drift(&mut self, drift: Drift) {
        const BLIND: &str = "changes to the surface cannot be found";
        let Some((old, diff)) = self.comparison("fail_on_drift", BLIND) else { return };
        let (report, earlier_reasons) = (self.report, self.gate.reasons.len());
        if report.server_part().is_none() {
            return self.gate.fail("A package has no surface to compare. Audit the server too, or leave out --fail-on-drift.");
        }
        self.require_listings(&ListKind::ALL);
        if report.surface.is_none() && !report.partial {
            self.gate
                .fail(&format!("The report has no surface, so {BLIND}. Audit the server again."));
        }
        if old.surface.is_none() {
            self.gate.fail(&format!("The baseline has no surface, so {BLIND}. {REWRITE}"));
        }
        for method in old.unread_lists().map(ListKind::method) {
            self.gate.fail(&format!("The baseline lacks part of {method}, so {BLIND}. {REWRITE}"));
        }
        // Gaps that the reasons above have not explained.
        let is_explained = self.gate.reasons.len() > earlier_reasons;
        let (chosen, gaps): (Vec<_>, Vec<_>) =
            diff.surface_gaps.iter().partition(|gap| gap.is_by_choice);
        chosen.into_iter().for_each(|gap| self.gate.note(gap.text.unescaped()));
        for gap in gaps.into_iter().filter(|_| !is_explained).take(MOST_NAMED) {
            let gap = gap.text.unescaped();
            self.gate.fail(&format!("{gap} Compare like with like, or write the baseline again."));
        }
        let (mildest, label) = match drift {
            Drift::Breaking | Drift::Semver => (ChangeClass::Breaking, "Breaking changes"),
            Drift::Any => (ChangeClass::Compatible, "The surface differs from the baseline"),
        };
        let changes =
            diff.surface_changes.iter().filter(|it| it.class >= mildest && it.waived.is_none());
        if changes.clone().next().is_none() {
            return;
        }
        let remedy = match (drift, &diff.next_version) {
            (Drift::Semver, Some(next)) => {
                format!(" They ask for version {} in serverInfo.", next.unescaped())
            }
            (Drift::Semver, None) => {
                " The baseline's serverInfo has no semantic version to rise from.".to_owned()
            }
            _ => String::new(),
        };
        self.fail_for_change(&format!("{label}: {}.{remedy}", listed(changes.map(change_label))));
    }

    pub(super) fn release_notes(&mut self) {
        if !matches!(self.baseline, Baseline::Found(_)) {
            self.comparison("release_notes", "no release notes can be written");
        }
    }

    /// Applies the gate `key` unless this is a first run, and fails it if there is no baseline.
    fn comparison(&mut self, key: &'static str, blind: &str) -> Option<(&'r Report, &'r Diff)> {
        match self.baseline {
            Baseline::Missing { first_run: true, .. }
            | Baseline::Absent { first_run: true, .. } => return None,
            Baseline::Absent { explanation, .. } => self.gate.fail(explanation.unescaped()),
            Baseline::Missing { path, .. } => self.gate.fail(&format!(
                "There is no baseline at {}, so {blind}. Write one with --write-baseline and commit it.",
                path.unescaped()
            )),
            Baseline::Unstarted { explanation, .. } => {
                self.require_listings(&ListKind::ALL);
                self.fail_for_change(explanation.unescaped());
            }
            Baseline::NotAsked | Baseline::OfMany(_) | Baseline::OfEach { .. } => {
                self.gate.fail(&format!("Without a baseline, {blind}. Name one with --against or --baseline."));
            }
            Baseline::Found(_) => {}
        }
        self.gate.applied.push(key.into());
        self.old.zip(self.report.diff.as_ref())
    }

    fn require_comparable(&mut self, old: &Report, diff: &Diff, blind: &str) {
        let package_only = self.report.server_part().is_none();
        if old.partial && !package_only {
            self.gate.fail(&format!(
                "The baseline is a partial audit, so {blind}. Write it again from a full audit."
            ));
        } else if diff.score_delta.is_none() {
            self.gate.fail(&format!(
                "The baseline has no rule in common with this audit, so {blind}. {REWRITE}"
            ));
        }
        if self.report.package_audit.is_some() && diff.package_delta.is_none() {
            self.gate.note("The baseline has no package audit, so the package was not compared.");
        }
    }

    /// Where a gate needed the baseline, that gate has said so.
    pub(super) fn explain_missing(&mut self, is_needed: bool) {
        if let Baseline::Absent { explanation, first_run } = self.baseline
            && (*first_run || !is_needed)
        {
            self.gate.note(explanation.unescaped());
        }
        if let Baseline::Unstarted { explanation, output } = self.baseline {
            self.gate.base_output.clone_from(output);
            if !is_needed {
                self.gate.note(explanation.unescaped());
            }
        }
        let Baseline::Missing { path, first_run } = self.baseline else { return };
        let path = path.unescaped();
        if *first_run {
            self.gate.note(&format!(
                "First run: there is no baseline at {path} yet, so nothing was compared. Commit the file that --write-baseline writes."
            ));
        } else if !is_needed {
            self.gate.note(&format!("There is no baseline at {path}, so nothing was compared. Write one with --write-baseline and commit it."));
        }
    }

    /// A change that was seen can be accepted. Missing evidence cannot.
    fn fail_for_change(&mut self, reason: &str) {
        self.acceptance.object(&mut self.gate, reason);
    }

    /// `part` is the report whose score it is.
    fn limit_drop(&mut self, label: &str, part: &Report, delta: Option<f64>, limit: f64) {
        let Some(fall) = delta.map(|delta| -delta).filter(|fall| *fall > limit) else { return };
        self.fail_for_change(&format!(
            "{label} fell by {fall} points, more than the {limit} allowed. Mend what regressed."
        ));
        if let Some(diff) =
            self.report.diff.as_ref().filter(|_| self.acceptance != Acceptance::Given)
        {
            self.blame_rules(part.counted_results(), diff.new_findings.clone());
        }
    }
}
