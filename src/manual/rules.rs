//! Writes the manual's rule reference from the rules, so that the two cannot drift apart.

use crate::render::rule_text::{effect, impact, runs, scope};
use crate::rules::security_checks::{self, CheckInfo};
use crate::rules::{self, Category, RuleInfo, RuleSet};

const INTRODUCTION: &str = "\
# Rules

<!-- Generated from src/rules. Rewrite it with: UPDATE_DOCS=1 cargo test --lib rule_reference -->

A rule's [effect](pull-requests.md#harm) is the worst that its findings can have: `breaks` and `exposes` are harm, and the
rest is `advice`. Each table lists harm first. A rule that breaks cites who breaks; for any other, the basis is the evidence.

A rule that passes earns its weight: CRITICAL 5, HIGH 3, MEDIUM 2, LOW 1. A rule that does not
apply, or lacks evidence, is skipped and stands outside the score. A basis marked as a
recommendation allows or suggests the thing, but does not demand it.
";

const SECURITY_CHECKS: &str = "\
## Security checks

These run with [`--security`](security.md), outside the score. A failed one `exposes`. A severity follows from the CVSS 3.1
vector, which is model-labelled and rates the usual case of the flaw, not your server's data. `API` ids are
of the OWASP API Security Top 10, and `MCP` ids of the OWASP MCP Top 10.
";

fn check_entry(check: &CheckInfo) -> String {
    format!(
        "### `{}`\n\n{}.\n\n- Severity: {} ({:.1}, `{}`)\n- Maps to: {}\n- Calls: {}\n- Basis: [{}]({})\n- Fix: {}\n",
        check.id,
        escaped(check.title),
        check.severity().as_str(),
        check.score(),
        check.vector,
        check.mappings().join(", "),
        effect(check),
        escaped(&check.basis.label()),
        check.basis.url(),
        escaped(check.fix),
    )
}

fn page() -> String {
    let mut blocks = vec![INTRODUCTION.to_owned(), counts()];
    for category in Category::ALL.into_iter().filter(|category| rules_of(*category).count() > 0) {
        blocks.push(format!("## {}\n", category.title()));
        blocks.push(index(category));
        blocks.extend(rules_of(category).map(|rule| entry(&rule)));
    }
    blocks.push(SECURITY_CHECKS.to_owned());
    blocks.extend(security_checks::ALL.iter().map(check_entry));
    blocks.join("\n")
}

fn rules_of(category: Category) -> impl Iterator<Item = RuleInfo> {
    rules::all().filter(move |rule| rule.group.category() == category)
}

fn counts() -> String {
    let sets = RuleSet::ALL.map(|set| format!("Rules in `{}`", set.as_str())).join(" | ");
    let rows = Category::ALL.map(|category| {
        let count = |set| rules_of(category).filter(|rule| rule.sets.include(set)).count();
        let counts = RuleSet::ALL.map(|set| count(set).to_string()).join(" | ");
        format!("| {} | {counts} |\n", category.title())
    });
    format!("| Category | {sets} |\n|---|{}\n{}", "--:|".repeat(RuleSet::ALL.len()), rows.concat())
}

fn index(category: Category) -> String {
    let mut rules = Vec::from_iter(rules_of(category));
    rules.sort_by_key(|rule| !rule.impact.effect.is_harm());
    let rows = rules.into_iter().map(|RuleInfo { id, title, impact, severity, .. }| {
        let (effect, severity) = (impact.effect.as_str(), severity.as_str());
        format!("| [`{id}`](#{id}) | {effect} | {severity} | {} |\n", escaped(title))
    });
    format!(
        "| Rule | Effect | Severity | Passes when |\n|---|---|---|---|\n{}",
        rows.collect::<String>()
    )
}

fn entry(rule: &RuleInfo) -> String {
    let evidence =
        rule.impact.source.map(|url| format!(" ([evidence]({url}))")).unwrap_or_default();
    format!(
        "### `{}`\n\n{}.\n\n- Effect: {}{evidence}\n- Severity: {}\n- Rule sets: {}\n- Applies to: {}\n- Basis: [{}]({})\n- Fix: {}\n",
        rule.id,
        escaped(rule.title),
        escaped(&impact(rule)),
        rule.severity.as_str(),
        runs(rule),
        scope(rule),
        escaped(&rule.basis.label()),
        rule.basis.url(),
        escaped(rule.fix),
    )
}

/// Keeps the code spans of a rule's wording, and makes the rest plain.
fn escaped(text: &str) -> String {
    let mut plain = String::new();
    let mut in_code = false;
    for character in text.chars() {
        in_code ^= character == '`';
        if !in_code && "\\<[]*|$".contains(character) {
            plain.push('\\');
        }
        plain.push(character);
    }
    plain
}

#[test]
fn the_page_matches_the_rules() {
    super::generated::assert_current("docs/rules.md", &page());
}

#[test]
fn wording_is_escaped_outside_code_spans() {
    assert_eq!(escaped("Send <a> or `<b>`"), r"Send \<a> or `<b>`");
}
