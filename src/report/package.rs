//! The report of a package audit.

use serde_json::json;

use super::Report;
use super::identity::Identities;
use crate::evidence::{PackageEvidence, Release};
use crate::rules::{self, Policy};
use crate::text::Redactor;

impl Report {
    /// The caller adds what is not evidence: `generated_at` and `config`.
    pub fn of_package(evidence: &PackageEvidence, policy: &Policy, redactor: &Redactor) -> Self {
        let (coordinate, release) = (&evidence.coordinate, evidence.release().ok());
        let facts = json!({
            "registry": coordinate.registry,
            "identifier": coordinate.name,
            "requested_version": coordinate.version,
            "resolved_version": evidence.resolved_version(),
            "outcome": evidence.outcome(),
            "error": null,
            "repository_url": release.and_then(Release::repository_url),
            "license": release.and_then(Release::license),
            "published_at": release.and_then(Release::published_at),
            "withdrawn": release.and_then(Release::withdrawal).is_some(),
            "executed": false,
        });
        let identities = Identities::of_whole(Some(redactor.text(&coordinate.name)));
        let judgements = rules::judge_package(evidence, policy);
        Self {
            target: redactor.text(&coordinate.to_string()),
            package: Some(redactor.json(&facts)),
            ruleset: Some(policy.ruleset),
            ..Self::scored(&judgements, false, &identities, redactor)
        }
    }
}
