//! A finding, with what its report knows about it.

use serde_sarif::sarif::ResultLevel;

use crate::report::{Finding, FindingSubject, Report, RuleResult, SubjectKind};
use crate::rules::Severity;
use crate::text::Untrusted;

pub struct Alert<'r> {
    pub finding: Finding,
    pub result: &'r RuleResult,
    pub report: &'r Report,
    pub is_readiness: bool,
}

impl<'r> Alert<'r> {
    pub fn all_of(report: &'r Report) -> Vec<Self> {
        let main = report.results.iter().map(|result| (result, false));
        let readiness = report.readiness.results.iter().map(|result| (result, true));
        let failed = main.chain(readiness).filter(|(result, _)| !result.passed);
        failed
            .flat_map(|(result, is_readiness)| {
                let findings = findings_of(report, result).into_iter();
                findings.map(move |finding| Self { finding, result, report, is_readiness })
            })
            .collect()
    }

    pub fn is_counted(&self) -> bool {
        !self.is_readiness || self.report.readiness.counted_in_main
    }

    /// How much the finding matters today: one that is outside the score is only a note.
    pub fn rank(&self) -> Severity {
        if self.is_counted() { self.finding.severity } else { Severity::Low }
    }

    pub fn level(&self) -> ResultLevel {
        match self.rank() {
            Severity::Critical | Severity::High => ResultLevel::Error,
            Severity::Medium => ResultLevel::Warning,
            Severity::Low => ResultLevel::Note,
        }
    }
}

fn findings_of(report: &Report, result: &RuleResult) -> Vec<Finding> {
    match &report.findings {
        Some(all) => all.iter().filter(|found| found.rule_id == result.rule_id).cloned().collect(),
        None => vec![whole_rule(report, result)],
    }
}

/// A report of the Python mcpscore has no findings, so a failed rule stands for its own.
fn whole_rule(report: &Report, result: &RuleResult) -> Finding {
    let kind = if report.package.is_some() { SubjectKind::Package } else { SubjectKind::Server };
    Finding {
        rule_id: result.rule_id.clone(),
        severity: result.severity,
        subject: FindingSubject { kind, name: None },
        pointer: Untrusted::default(),
        message: result.message.clone(),
        fingerprint: Untrusted::digest(result.rule_id.as_str()),
        location: None,
        waived: None,
    }
}
