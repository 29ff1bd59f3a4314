//! Which rules can be judged when the evidence did not come from a live audit under the same rules.

use super::{Group, Policy, Rule, RuleSet, Verdict};
use crate::evidence::{Evidence, Skip};
use crate::spec::{ListKind, Revision};

/// The rules that `policy` runs, and for which a recording may lack the probes.
pub fn unrecorded(evidence: &Evidence, policy: &Policy) -> impl Iterator<Item = &'static Rule> {
    super::server_rules().filter(|rule| is_unrecorded(rule, evidence, policy))
}

/// The listings and the probes of `core` are collected whichever rules run.
pub(super) fn is_unrecorded(rule: &Rule, evidence: &Evidence, policy: &Policy) -> bool {
    evidence.recorded_for.as_ref().is_some_and(|recorded| !recorded.contains(rule.id))
        && !(evidence.is_saved_catalog() || reads_items(rule) || rule.sets.include(RuleSet::Core))
        && policy.runs(rule.id)
}

/// What a saved catalog cannot hold does not apply to it, so a live baseline loses no coverage.
pub(super) fn check_saved_catalog(rule: &Rule, evidence: &Evidence) -> Result<Verdict, Skip> {
    let mut pages = evidence.session.listings.values().flat_map(|listing| &listing.pages);
    let is_modern = pages.any(|page| page["resultType"].is_string());
    let revision = is_modern.then_some(Revision::MODERN.as_str());
    Skip::NotApplicable.when(!reads_items(rule) || !rule.revisions.admit(revision, None))?;
    let is_cut_short = ListKind::ALL.into_iter().any(|kind| evidence.catalog(kind).is_incomplete());
    (rule.check)(evidence).map_err(|skip| if is_cut_short { skip } else { Skip::NotApplicable })
}

/// The rule judges what is listed, and not how the server behaves.
fn reads_items(rule: &Rule) -> bool {
    matches!(
        rule.group,
        Group::Tools | Group::Resources | Group::ResourceTemplates | Group::Prompts
    ) || rule.id.starts_with("catalog_")
        || super::apps::OF_LISTED_ITEMS.contains(&rule.id)
        || super::schema_dialect::RULES.iter().any(|dialect| dialect.id == rule.id)
}
