//! Scores and counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::RuleResult;
use crate::rules::Severity;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    pub earned: u32,
    pub possible: u32,
}

impl Score {
    pub fn of<'a>(results: impl IntoIterator<Item = &'a RuleResult>) -> Self {
        results.into_iter().fold(Self::default(), |score, result| Self {
            earned: score.earned + if result.passed { result.severity.weight() } else { 0 },
            possible: score.possible + result.severity.weight(),
        })
    }

    pub fn exact_percentage(self) -> f64 {
        if self.possible == 0 {
            0.0
        } else {
            f64::from(self.earned) / f64::from(self.possible) * 100.0
        }
    }

    /// Divides first and rounds ties to even, so that a threshold means what it means in Python.
    pub fn percentage(self) -> u32 {
        self.exact_percentage().round_ties_even() as u32
    }
}

/// Never counts readiness.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Summary {
    #[serde(flatten)]
    pub overall: Tally,
    pub skipped: usize,
    pub by_severity: BTreeMap<Severity, Tally>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Tally {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
}

impl Summary {
    pub(super) fn of(results: &[RuleResult], skipped: usize) -> Self {
        let tally = |severity: Option<Severity>| {
            let chosen = results
                .iter()
                .filter(|result| severity.is_none_or(|wanted| result.severity == wanted));
            let (total, passed) =
                (chosen.clone().count(), chosen.filter(|result| result.passed).count());
            Tally { total, passed, failed: total - passed }
        };
        let by_severity =
            Severity::WORST_FIRST.map(|severity| (severity, tally(Some(severity)))).into();
        Self { overall: tally(None), skipped, by_severity }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentages_round_as_the_python_mcpscore_rounds_them() {
        for (earned, possible, expected) in
            [(5, 8, 62), (7, 8, 88), (199, 200, 100), (23, 40, 57), (109, 200, 55), (0, 0, 0)]
        {
            assert_eq!(Score { earned, possible }.percentage(), expected, "{earned}/{possible}");
        }
    }
}
