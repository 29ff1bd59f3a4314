//! Pure rules over evidence, a file per family.

mod analysis;
mod auth;
mod capabilities;
#[cfg(test)]
mod catalog_tests;
mod catalog_text;
mod engine;
mod package;
mod pagination;
mod prompts;
mod protocol_version;
mod readiness;
mod resource_templates;
mod resources;
mod rule;
mod schema_dialect;
mod security;
mod server;
mod server_offering;
#[cfg(test)]
mod testing;
mod tokens;
mod tools;
mod transport;
mod verdict;

pub use engine::{Judgement, Override, Policy, judge_package, judge_server};
pub use rule::{Category, Group, Rule, RuleInfo, RuleSet, Sets, Severity};
pub use verdict::{Fault, Verdict};

/// Every server rule, in report order.
const SERVER_FAMILIES: &[&[Rule]] = &[
    capabilities::RULES,
    protocol_version::RULES,
    server::RULES,
    server_offering::RULES,
    transport::RULES,
    pagination::RULES,
    prompts::RULES,
    resource_templates::RULES,
    resources::RULES,
    catalog_text::RULES,
    tools::RULES,
    auth::RULES,
    tokens::RULES,
    security::RULES,
    readiness::RULES,
    schema_dialect::RULES,
];

fn server_rules() -> impl Iterator<Item = &'static Rule> {
    SERVER_FAMILIES.iter().copied().flatten()
}

/// Every rule of every set, in report order.
pub fn all() -> impl Iterator<Item = RuleInfo> {
    server_rules().map(Rule::info).chain(package::RULES.iter().map(Rule::info))
}

pub fn find(id: &str) -> Option<RuleInfo> {
    all().find(|rule| rule.id == id)
}
