//! The JSON document. Its keys are a contract, and the Python mcpscore's reports read into it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Diff, Finding, Gate, RuleResult, Score, SkippedRule, Summary, Surface};
use crate::checks::{Behaviour, Smoke};
use crate::evidence::Transport;
use crate::rules::{RuleId, RuleSet, Severity};
use crate::spec::{Era, ListKind};
use crate::text::{Untrusted, UntrustedJson};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    pub schema_version: u32,
    pub mcpscore_version: Untrusted,
    /// Absent in a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated_at: Option<Untrusted>,
    /// Only in a document of many servers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Untrusted>,
    pub target: Untrusted,
    pub transport: Option<Transport>,
    pub score: u32,
    pub max_score: u32,
    /// Beside a list that was cut short: the weight of the rules that lack evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread_points: Option<u32>,
    #[serde(default)]
    pub authenticated: bool,
    #[serde(default)]
    pub partial: bool,
    pub partial_reason: Option<Untrusted>,
    #[serde(default)]
    pub incomplete_listings: Vec<ListKind>,
    #[serde(default)]
    pub listing_errors: BTreeMap<ListKind, ListingError>,
    pub server_info: Option<ServerInfo>,
    pub package: Option<UntrustedJson>,
    pub skills: Option<UntrustedJson>,
    pub summary: Summary,
    pub results: Vec<RuleResult>,
    pub skipped_rules: Vec<SkippedRule>,
    pub spec: SpecFacts,
    pub readiness: Readiness,
    /// Whether the authorization server offers Enterprise-Managed Authorization. Null if unknown.
    #[serde(default)]
    pub enterprise_managed_auth: Option<UntrustedJson>,
    /// How a client without credentials is turned away. Null if it is not.
    #[serde(default)]
    pub credential_challenge: Option<UntrustedJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<ConfigFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub smoke: Option<Smoke>,
    /// What the generated calls of a smoke run came to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub behaviour: Vec<Behaviour>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub security: Option<crate::checks::Security>,
    /// Absent in a report of the Python mcpscore, as are all the keys below.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruleset: Option<RuleSet>,
    /// The harm rules that ran beside the rule set. Absent if the release knew no effects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unscored: Option<Unscored>,
    /// Saved listings were judged, and no server was asked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub catalog_only: bool,
    /// In a replay, the rules that skip because the recording was made without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrecorded_rules: Vec<crate::rules::RuleId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Finding>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surface: Option<Surface>,
    /// The checkout's path, if the surface holds it, so that another checkout is no change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root: Option<Untrusted>,
    /// Only when a client rule runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clients: Option<super::Clients>,
    /// The package's report, when a server was audited too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package_audit: Option<Box<Report>>,
    /// What came of each waiver of the config.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<super::WaiverUse>,
    /// Only when there was a baseline to compare with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
    #[serde(skip)]
    pub sources: super::Sources,
    /// The root that a baseline's paths are relative to here. It is no part of the document.
    #[serde(skip)]
    pub audited_in: std::path::PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ServerInfo {
    pub name: Option<Untrusted>,
    pub version: Option<Untrusted>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ListingError {
    pub outcome: ListingOutcome,
    pub page_index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issues: Option<UntrustedJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Untrusted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ListingOutcome {
    RpcError,
    InvalidResponse,
    Timeout,
    CollectionError,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SpecFacts {
    pub negotiated_version: Option<Untrusted>,
    pub session_protocol_version: Option<Untrusted>,
    pub latest_version: Untrusted,
    pub readiness_target: Untrusted,
    pub era: Option<Era>,
    /// The revision of each listing that was recovered statelessly.
    #[serde(default)]
    pub catalog_versions: BTreeMap<ListKind, Untrusted>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Readiness {
    pub score: u32,
    pub max_score: u32,
    pub counted_in_main: bool,
    pub results: Vec<RuleResult>,
    pub assessed: usize,
    pub skipped: usize,
    pub total: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Unscored {
    pub results: Vec<RuleResult>,
    pub skipped_rules: Vec<SkippedRule>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ConfigFacts {
    pub source: Untrusted,
    pub sha256: Untrusted,
    pub disabled: Vec<RuleId>,
    pub reranked: BTreeMap<RuleId, Reranking>,
    pub unknown: Vec<Untrusted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<SeverityGate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Reranking {
    pub from: Severity,
    pub to: Severity,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SeverityGate {
    pub fail_on: super::FailOn,
    pub failed: Vec<RuleId>,
}

impl Report {
    /// Unread points count as lost, so that a part of a list never scores above the whole.
    pub fn main_score(&self) -> Score {
        let possible = self.max_score.saturating_add(self.unread_points.unwrap_or(0));
        Score { earned: self.score, possible }
    }

    /// Whether the audit got past sign-in and read every list to its end.
    pub fn is_whole(&self) -> bool {
        !self.partial && self.incomplete_listings.is_empty() && self.listing_errors.is_empty()
    }

    pub fn readiness_score(&self) -> Score {
        Score { earned: self.readiness.score, possible: self.readiness.max_score }
    }

    /// Every rule that ran, readiness and those outside the score included.
    pub fn all_results(&self) -> impl Iterator<Item = &RuleResult> {
        let unscored = self.unscored.iter().flat_map(|unscored| &unscored.results);
        self.results.iter().chain(&self.readiness.results).chain(unscored)
    }

    pub fn all_skipped(&self) -> impl Iterator<Item = &SkippedRule> {
        self.skipped_rules.iter().chain(self.unscored.iter().flat_map(|it| &it.skipped_rules))
    }

    /// The results that make up the main score.
    pub fn counted_results(&self) -> impl Iterator<Item = &RuleResult> {
        let readiness = self.readiness.results.iter().filter(|_| self.readiness.counted_in_main);
        self.results.iter().chain(readiness)
    }
}
