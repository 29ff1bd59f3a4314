//! Every id that means something: scored rules in report order, checks, and retired rules.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::extensions::{apps, apps_host, skills, tasks};
use super::id::successor_of;
use super::primitives::features::{contents, refusals};
use super::rule::{PackageRule, Rule, RuleInfo, by_id};
use super::security_checks::{self, CheckInfo};
use strum::IntoEnumIterator;

use super::smoke_checks::Check;
use super::{clients, packaging, primitives, protocol, readiness, security};

/// Reports keep this order, which is older than the folders. A new family goes anywhere.
static SERVER_RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    [
        protocol::capabilities::RULES,
        protocol::versions::RULES,
        protocol::server_info::RULES,
        protocol::transport::RULES,
        protocol::messages::RULES,
        protocol::stdout::RULES,
        protocol::error_leaks::RULES,
        protocol::sessions::RULES,
        protocol::handshake::RULES,
        protocol::optional_members::RULES,
        protocol::crashes::RULES,
        primitives::pagination::RULES,
        primitives::prompts::RULES,
        primitives::resource_templates::RULES,
        primitives::resources::RULES,
        security::catalog_text::RULES,
        &primitives::tool_rules(),
        primitives::member_types::RULES,
        primitives::meta_keys::RULES,
        primitives::dual_era::RULES,
        &by_id(&[contents::RULES, refusals::RULES]),
        protocol::server_messages::RULES,
        skills::methods::RULES,
        skills::entries::RULES,
        skills::files::RULES,
        skills::limits::RULES,
        skills::text::RULES,
        tasks::RULES,
        apps::RULES,
        security::oauth::RULES,
        security::tokens::RULES,
        security::http_methods::RULES,
        security::endpoint::RULES,
        packaging::server_json::RULES,
        &by_id(&[readiness::results::RULES, readiness::refusals::RULES, readiness::http::RULES]),
        readiness::request_meta::RULES,
        readiness::pages::RULES,
        readiness::error_codes::RULES,
        readiness::notifications::RULES,
        readiness::extensions::RULES,
        primitives::schema_dialect::RULES,
        primitives::schema_compiling::RULES,
        primitives::item_parsing::RULES,
    ]
    .concat()
});

/// Rules that the Python mcpscore once had, and that older configs and reports still name.
const RETIRED: [(&str, &str); 3] = [
    ("readiness_2026_origin_validation", "security_origin_validation judges the Origin header."),
    ("capability_resources_subscribe", "Subscriptions are optional, so their lack is no fault."),
    ("capability_logging_present", "Logging is optional, so its lack is no fault."),
];

/// What an id stands for.
#[derive(Clone, Copy)]
pub enum Registered {
    Rule(RuleInfo),
    Smoke(Check),
    Security(&'static CheckInfo),
    /// With the reason why no rule set has it any more.
    Retired(&'static str),
}

fn current() -> impl Iterator<Item = (&'static str, Registered)> {
    let smoke = Check::iter().map(|check| (check.id(), Registered::Smoke(check)));
    let security = security_checks::ALL.iter().map(|check| (check.id, Registered::Security(check)));
    all().map(|rule| (rule.id, Registered::Rule(rule))).chain(smoke).chain(security)
}

/// The id of every rule and check that can run.
pub fn ids() -> impl Iterator<Item = &'static str> {
    current().map(|(id, _)| id)
}

/// A former id stands for its successor.
pub fn look_up(id: &str) -> Option<Registered> {
    let id = successor_of(id).unwrap_or(id);
    let retired = RETIRED.map(|(id, reason)| (id, Registered::Retired(reason)));
    current().chain(retired).find_map(|(known, entry)| (known == id).then_some(entry))
}

pub fn server_rules() -> impl Iterator<Item = &'static Rule> {
    SERVER_RULES.iter()
}

pub fn package_rules() -> impl Iterator<Item = &'static PackageRule> {
    use packaging::{hygiene, ownership, release, shipping};
    [release::RULES, hygiene::RULES, ownership::RULES, shipping::RULES].into_iter().flatten()
}

/// Every scored rule of every set, in report order.
pub fn all() -> impl Iterator<Item = RuleInfo> {
    let of_servers = server_rules().map(Rule::info).chain(clients::RULES.iter().copied());
    of_servers.chain(apps_host::RULES.iter().copied()).chain(package_rules().map(Rule::info))
}

/// A scored rule.
pub fn find(id: &str) -> Option<RuleInfo> {
    // Asked for every rule and every finding, so a search would be quadratic.
    static BY_ID: LazyLock<HashMap<&str, RuleInfo>> =
        LazyLock::new(|| all().map(|rule| (rule.id, rule)).collect());
    BY_ID.get(id).copied()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::evidence::{Evidence, Skip};
    use crate::rules::{Group, RuleSet};

    #[test]
    fn no_rule_keeps_a_placeholder_and_none_of_core_needs_anything() {
        for rule in all() {
            let words = [rule.id, rule.title, rule.fix, &rule.basis.url()];
            assert!(!words.contains(&""), "{words:?}");
            assert!(rule.needs.is_empty() || !rule.sets.include(RuleSet::Core), "{}", rule.id);
        }
        for rule in server_rules() {
            assert_ne!(
                (rule.check)(&Evidence::legacy()).err(),
                Some(Skip::RuleError),
                "{}",
                rule.id
            );
        }
    }

    #[test]
    fn no_id_stands_for_two_things() {
        let known = Vec::from_iter(ids().chain(RETIRED.map(|(id, _)| id)));
        assert_eq!(BTreeSet::from_iter(&known).len(), known.len());
    }

    #[test]
    fn a_former_id_stands_for_its_successor_and_for_nothing_else() {
        let renamed = Vec::from_iter(ids().filter(|id| crate::rules::first_id(id) != *id));
        assert_eq!(renamed.len(), 6);
        for id in renamed {
            let former = crate::rules::first_id(id);
            assert!(matches!(look_up(former), Some(Registered::Rule(rule)) if rule.id == id));
            assert_eq!(crate::rules::RuleId::try_from(former.to_owned()), Ok(id.into()));
            assert!(ids().all(|known| known != former));
        }
    }

    fn pinned(set: RuleSet) -> BTreeSet<String> {
        let sections =
            include_str!("frozen_sets.txt").split('[').filter_map(|part| part.split_once(']'));
        sections
            .filter(|(sets, _)| sets.split(' ').any(|name| name == set.as_str()))
            .flat_map(|(_, rules)| rules.trim().lines().map(str::to_owned))
            .collect()
    }

    /// An upgrade must not move anyone's gate, so a released set keeps its rules and their weights.
    #[test]
    fn each_released_set_keeps_its_ids_and_weights() {
        for (set, server_rules) in [(RuleSet::Core, 102), (RuleSet::Standard, 144)] {
            let rules: Vec<_> = all().filter(|rule| rule.sets.include(set)).collect();
            let held: BTreeSet<_> = rules
                .iter()
                .map(|rule| format!("{} {}", rule.severity.weight(), rule.id))
                .collect();
            let pinned = pinned(set);
            let changed: Vec<_> = held.symmetric_difference(&pinned).collect();
            assert!(changed.is_empty(), "{} has changed: {changed:?}", set.as_str());
            let package_rules = rules.iter().filter(|rule| rule.group == Group::Packaging).count();
            assert_eq!((rules.len() - package_rules, package_rules), (server_rules, 6));
        }
    }
}
