//! What the gates are asked to hold.

use crate::report::{FailOn, Gate};

pub const ACCEPT_LABEL: &str = "mcpscore-accept";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Thresholds {
    pub min_score: Option<u32>,
    pub min_readiness: Option<u32>,
    pub min_package: Option<u32>,
    pub fail_on: Option<FailOn>,
    /// In percentage points.
    pub max_drop: Option<f64>,
    pub fail_on_new: Option<FailOn>,
    pub fail_on_drift: Option<Drift>,
    pub budget_tokens: Option<usize>,
    /// They must not come out empty for want of a baseline.
    pub writes_release_notes: bool,
    pub acceptance: Acceptance,
}

impl Thresholds {
    pub fn needs_baseline(&self) -> bool {
        self.max_drop.is_some() || self.fail_on_new.is_some() || self.fail_on_drift.is_some()
    }

    pub fn without_comparisons(self) -> Self {
        let (max_drop, fail_on_new, fail_on_drift) = (None, None, None);
        Self { max_drop, fail_on_new, fail_on_drift, writes_release_notes: false, ..self }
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

impl Acceptance {
    /// Fails `gate` for something that the label excuses.
    pub fn object(self, gate: &mut Gate, reason: &str) {
        if self == Self::Given {
            return gate.note(&format!("Accepted by the label `{ACCEPT_LABEL}`. {reason}"));
        }
        gate.fail(reason);
        if self == Self::Offered {
            gate.note(&format!(
                "If the change is intended, add the label `{ACCEPT_LABEL}` to the pull request and run the job again."
            ));
        }
    }
}

/// Which changes to the surface fail, from the strictest setting.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Drift {
    Any,
    Breaking,
    /// As `Breaking`, unless the server's version rises enough.
    Semver,
}

impl Drift {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}
