//! A finding, with what its report knows about it.

use serde_sarif::sarif::ResultLevel;

use crate::report::{Finding, Report, RuleResult};
use crate::rules::Severity;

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
                let findings =
                    report.findings_under(result).into_iter().filter(|f| f.waived.is_none());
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
