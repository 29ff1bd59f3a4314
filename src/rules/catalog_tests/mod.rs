//! Tests of the rules that judge what a server says about itself and lists.

mod hostile;
mod items;
mod server;
mod substance;
mod tools;

use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::{Rule, server_rules};
use crate::evidence::Evidence;
use crate::spec::ListKind;

pub fn seeded(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(1);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

fn rule(id: &str) -> &'static Rule {
    server_rules().find(|rule| rule.id == id).unwrap_or_else(|| panic!("no rule {id}"))
}

fn family(kind: ListKind) -> &'static [Rule] {
    match kind {
        ListKind::Tools => super::tools::RULES,
        ListKind::Resources => super::resources::RULES,
        ListKind::ResourceTemplates => super::resource_templates::RULES,
        ListKind::Prompts => super::prompts::RULES,
    }
}

/// An item that no rule objects to, in any list.
fn sound_item() -> Value {
    json!({
        "name": "note", "title": "Note", "description": "Reads one note.",
        "uri": "notes://1", "uriTemplate": "notes://{id}", "mimeType": "text/plain", "size": 5.0,
        "icons": [
            {"src": "HTTPS://example.com/a.png", "sizes": ["48x48", "any"], "theme": "dark"},
            {"src": "data:image/svg+xml;charset=utf-8;BASE64,AA==", "mimeType": "image/svg+xml"},
        ],
        "annotations": {"readOnlyHint": true, "lastModified": "2025-01-12", "audience": ["user"]},
        "arguments": [{"name": "id", "description": "Which note.", "required": true}],
        "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"},
    })
}

/// `base` with the members of `patch`, or `patch` itself if that is no object.
fn patched(mut base: Value, patch: &str) -> Value {
    match serde_json::from_str(patch).unwrap_or_else(|error| panic!("{patch}: {error}")) {
        Value::Object(members) => base.as_object_mut().unwrap().extend(members),
        other => base = other,
    }
    base
}

/// Each failing rule of `rules` as its id less `prefix`, then the pointer of each fault.
fn failures(rules: &[Rule], prefix: &str, evidence: &Evidence) -> String {
    let mut words = Vec::new();
    for rule in rules {
        let faults = super::engine::check_server(rule, evidence).unwrap_or_default().faults;
        if !faults.is_empty() {
            words.push(rule.id[prefix.len() + 1..].to_owned());
        }
        words.extend(faults.into_iter().map(|fault| fault.pointer).filter(|at| !at.is_empty()));
    }
    words.join(" ")
}

/// The rows of `table`, each `patch => failures`. No other rule of the family may fail.
fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = table.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| line.split_once("=>").unwrap()).map(|(patch, rest)| (patch, rest.trim()))
}

#[track_caller]
fn assert_table(server: &Evidence, kind: ListKind, table: &str) {
    for (patch, expected) in rows(table) {
        let evidence = server.clone().with_items(kind, json!([patched(sound_item(), patch)]));
        assert_eq!(failures(family(kind), kind.as_str(), &evidence), expected, "{patch}");
    }
}
