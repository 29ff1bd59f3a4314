//! Judges evidence and assembles the report. This is where server text is redacted.

use serde_json::json;

use super::identity::{Identities, findings_of};
use super::model::Unscored;
use super::{
    ListingError, ListingOutcome, Readiness, Report, RuleResult, SCHEMA_VERSION, Score, ServerInfo,
    SkippedRule, SpecFacts, Summary, Surface,
};
use crate::evidence::{
    AuditKind, Catalog, Evidence, FailureKind, Format, ListingEnd, PackageEvidence, Release, Skip,
};
use crate::rules::{self, Group, Judgement, Policy};
use crate::spec::{Era, ListKind, Revision};
use crate::text::{Redactor, Untrusted};

impl Report {
    /// The caller adds what is not evidence: `target`, `generated_at` and `config`.
    pub fn of_server(evidence: &Evidence, policy: &Policy, redactor: &Redactor) -> Self {
        Self::of_judged(evidence, rules::judge_server(evidence, policy), policy, redactor)
    }

    pub fn of_judged(
        evidence: &Evidence,
        judgements: Vec<Judgement>,
        policy: &Policy,
        redactor: &Redactor,
    ) -> Self {
        rules::hide_published_keys(evidence, redactor);
        let server_info = evidence.server_info().ok().filter(|info| info.is_object()).map(|info| {
            let member = |name| info.field(name).text().map(|text| redactor.text(text));
            ServerInfo { name: member("name"), version: member("version") }
        });
        let surface = Surface::of(evidence, redactor);
        let mut identities =
            Identities::of_whole(server_info.as_ref().and_then(|info| info.name.clone()));
        if let Some(surface) = &surface {
            identities = identities.with_items(surface).with_skills(&surface.skills);
        }
        let counts_readiness =
            !evidence.is_partial() && evidence.era().is_some_and(Era::is_stateless);
        let scored = Self::scored(&judgements, counts_readiness, &identities, redactor);

        let catalogs = ListKind::ALL.map(|kind| evidence.catalog(kind));
        let mut incomplete: Vec<ListKind> =
            catalogs.iter().filter(|c| c.is_incomplete()).map(|c| c.kind).collect();
        incomplete.sort_by_key(|kind| kind.as_str());
        let recovered = catalogs.iter().filter(|catalog| catalog.recovered);
        let is_cut = catalogs.iter().any(Catalog::is_cut) || evidence.misses_skills();
        let undecided = judgements.iter().filter(|it| {
            it.is_scored
                && matches!(it.outcome, Err(Skip::InsufficientData))
                && (counts_readiness || it.rule.group != Group::Readiness)
        });
        Self {
            unread_points: is_cut.then(|| undecided.map(|it| it.severity.weight()).sum()),
            transport: evidence.transport,
            authenticated: evidence.authenticated,
            catalog_only: evidence.is_saved_catalog(),
            unrecorded_rules: rules::unrecorded(evidence, policy).map(|r| r.id.into()).collect(),
            partial: evidence.is_partial(),
            partial_reason: match &evidence.kind {
                AuditKind::Partial { reason } => Some(redactor.text(reason)),
                _ => None,
            },
            incomplete_listings: incomplete,
            listing_errors: catalogs
                .iter()
                .filter_map(|catalog| {
                    Some((catalog.kind, listing_error(evidence, catalog, redactor)?))
                })
                .collect(),
            server_info,
            skills: super::skills::summary(evidence, redactor),
            enterprise_managed_auth: super::access::enterprise_managed_auth(evidence, redactor),
            credential_challenge: super::access::credential_challenge(evidence, redactor),
            spec: SpecFacts {
                negotiated_version: evidence
                    .negotiated_revision()
                    .map(|revision| redactor.text(revision)),
                session_protocol_version: evidence
                    .session_revision()
                    .map(|revision| redactor.text(revision)),
                era: evidence.era(),
                catalog_versions: recovered
                    .map(|catalog| (catalog.kind, modern_revision()))
                    .collect(),
                ..scored.spec
            },
            ruleset: Some(policy.ruleset),
            clients: surface.as_ref().and_then(|it| super::Clients::of(evidence, policy, it)),
            surface: surface.map(Surface::sorted),
            ..scored
        }
    }

    /// The part that a server's report and a package's share.
    pub(super) fn scored(
        judgements: &[Judgement],
        counts_readiness: bool,
        identities: &Identities,
        redactor: &Redactor,
    ) -> Self {
        let (mut results, mut skipped_rules) = (Vec::new(), Vec::new());
        let mut readiness = Readiness { counted_in_main: counts_readiness, ..Readiness::default() };
        let mut unscored = Unscored::default();
        for judgement in judgements {
            let is_readiness = judgement.is_scored && judgement.rule.group == Group::Readiness;
            readiness.skipped += usize::from(is_readiness && judgement.outcome.is_err());
            let (results, skipped_rules) = match judgement.is_scored {
                true => (&mut results, &mut skipped_rules),
                false => (&mut unscored.results, &mut unscored.skipped_rules),
            };
            match &judgement.outcome {
                Ok(verdict) if is_readiness => {
                    readiness.results.push(RuleResult::new(judgement, verdict, redactor))
                }
                Ok(verdict) => results.push(RuleResult::new(judgement, verdict, redactor)),
                Err(reason) => skipped_rules.push(SkippedRule::new(&judgement.rule, *reason)),
            }
        }
        let mut report = Self {
            schema_version: SCHEMA_VERSION,
            mcpscore_version: env!("CARGO_PKG_VERSION").into(),
            results,
            skipped_rules,
            spec: SpecFacts {
                latest_version: modern_revision(),
                readiness_target: modern_revision(),
                ..SpecFacts::default()
            },
            readiness,
            unscored: Some(unscored),
            findings: Some(
                judgements
                    .iter()
                    .flat_map(|judgement| findings_of(judgement, identities, redactor))
                    .collect(),
            ),
            ..Self::default()
        };
        report.add_up();
        report
    }

    /// Works out the scores and counts from the results.
    pub(super) fn add_up(&mut self) {
        let readiness = &mut self.readiness;
        Score { earned: readiness.score, possible: readiness.max_score } =
            Score::of(&readiness.results);
        readiness.assessed = readiness.results.len();
        readiness.total = readiness.assessed + readiness.skipped;
        self.summary = Summary::of(&self.results, self.skipped_rules.len() - readiness.skipped);
        Score { earned: self.score, possible: self.max_score } = Score::of(self.counted_results());
    }

    /// The caller adds what is not evidence: `generated_at` and `config`.
    pub fn of_package(evidence: &PackageEvidence, policy: &Policy, redactor: &Redactor) -> Self {
        let (coordinate, release) = (&evidence.coordinate, evidence.release().ok());
        let is_bundle = evidence.shipment.as_ref().is_some_and(|it| it.format == Format::Bundle);
        let facts = json!({
            "registry": if is_bundle { "mcpb" } else { coordinate.registry.as_str() },
            "identifier": coordinate.name,
            "requested_version": coordinate.version,
            "resolved_version": evidence.resolved_version(),
            "outcome": evidence.outcome(),
            "error": null,
            "repository_url": release.and_then(Release::repository_url),
            "license": release.and_then(Release::license),
            "published_at": release.and_then(Release::published_at),
            "withdrawn": release.and_then(Release::withdrawal).is_some(),
            "executed": evidence.shipment.is_some(),
        });
        let identities = Identities::of_whole(Some(redactor.text(&coordinate.name)));
        let judgements = rules::judge_package(evidence, policy);
        Self {
            target: redactor.text(&match evidence.shipment {
                Some(_) => format!("{}, packed and installed", coordinate.name),
                None => coordinate.to_string(),
            }),
            package: Some(redactor.json(&facts)),
            ruleset: Some(policy.ruleset),
            ..Self::scored(&judgements, false, &identities, redactor)
        }
    }
}

fn modern_revision() -> Untrusted {
    Revision::MODERN.as_str().into()
}

/// What went wrong on the main lifecycle, even where another listing stands in.
fn listing_error(
    evidence: &Evidence,
    catalog: &Catalog,
    redactor: &Redactor,
) -> Option<ListingError> {
    let listing = evidence.main_conversation().ok()?.listings.get(&catalog.kind)?;
    let (outcome, error_code) = match &listing.end {
        ListingEnd::LastPage | ListingEnd::CursorRepeated | ListingEnd::LimitReached => {
            return None;
        }
        ListingEnd::NoPage(reply) if reply.error().is_some() => {
            (ListingOutcome::RpcError, reply.error_code())
        }
        ListingEnd::NoPage(reply) if reply.is_success() => (ListingOutcome::InvalidResponse, None),
        ListingEnd::CursorNotAString => (ListingOutcome::InvalidResponse, None),
        ListingEnd::Unanswered(failure) if failure.kind == FailureKind::Timeout => {
            (ListingOutcome::Timeout, None)
        }
        ListingEnd::NoPage(_) | ListingEnd::Unanswered(_) => {
            (ListingOutcome::CollectionError, None)
        }
    };
    let issues = (outcome == ListingOutcome::InvalidResponse).then(|| {
        let path = format!("/{}", catalog.kind.member());
        redactor.json(&json!([{"entity_kind": "response", "path": path, "reason": "invalid_response", "expected": "a page of the list"}]))
    });
    let message = Some(redactor.text(&listing.end.describe()));
    Some(ListingError { outcome, page_index: listing.pages.len(), error_code, issues, message })
}
