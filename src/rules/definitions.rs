//! Whether two connections get the same definition for each item that both list.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::pagination::{
    PROMPTS_INDEPENDENT, RESOURCES_INDEPENDENT, TOOLS_INDEPENDENT, discovered,
};
use super::{Rule, Sets, Severity, Verdict};
use crate::evidence::{Conversation, Evidence, Field, Skip, Subject};
use crate::spec::ListKind;

/// These follow the time or the request, not the connection.
const VOLATILE: [&str; 2] = ["_meta", "size"];
/// Keywords whose arrays are sets, which many servers write in the order of a hash table.
const UNORDERED: [&str; 5] = ["required", "enum", "type", "anyOf", "oneOf"];

pub const RULES: &[Rule] = &[PROMPTS, RESOURCES, TOOLS];

const TOOLS: Rule = Rule {
    id: "tools_definitions_connection_independent",
    title: "Every connection sees the same definition of a tool",
    severity: Severity::Medium,
    sets: Sets::Preview,
    // The specification binds the set of items. That their definitions agree is our reading.
    basis: TOOLS_INDEPENDENT.basis.advice(),
    fix: "Build each definition from the server's own state and the request's credentials. Keep \
          ids, ports and counters of a connection or process out of it.",
    check: |evidence| same_definitions(evidence, ListKind::Tools),
    ..TOOLS_INDEPENDENT
};

const RESOURCES: Rule = Rule {
    id: "resources_definitions_connection_independent",
    title: "Every connection sees the same definition of a resource",
    basis: RESOURCES_INDEPENDENT.basis.advice(),
    check: |evidence| same_definitions(evidence, ListKind::Resources),
    ..TOOLS
};

const PROMPTS: Rule = Rule {
    id: "prompts_definitions_connection_independent",
    title: "Every connection sees the same definition of a prompt",
    basis: PROMPTS_INDEPENDENT.basis.advice(),
    check: |evidence| same_definitions(evidence, ListKind::Prompts),
    ..TOOLS
};

/// An item that only one connection lists is another rule's fault.
fn same_definitions(evidence: &Evidence, kind: ListKind) -> Result<Verdict, Skip> {
    let first = discovered(evidence, &evidence.stateless)?;
    let second = discovered(evidence, &evidence.second_connection)?;
    Skip::NotApplicable.when(!first.declares(kind) || !second.declares(kind))?;
    let (first, second) = (by_key(first, kind)?, by_key(second, kind)?);
    let shared: BTreeSet<&str> =
        first.keys().copied().filter(|key| second.contains_key(key)).collect();
    Skip::NotApplicable.when(shared.is_empty())?;
    // The report knows the items of the main conversation, which can be the session.
    let reported = evidence.catalog(kind).seen().into_iter();
    let subjects: HashMap<&str, Subject> =
        reported.filter_map(|item| Some((item.field(kind.key()).text()?, item.subject))).collect();
    let mut verdict = Verdict::default().detail("compared", shared.len());
    for key in shared {
        let item = match subjects.get(key) {
            Some(subject) => Field::new(*subject, "", None),
            None => Field::new(Subject::Server, "", None).field(kind.member()).field(key),
        };
        verdict.faults.extend(differing_members(first[key], second[key]).into_iter().map(|name| {
            let expected = "the same value on two connections";
            item.field(name).fault("definition_varies", expected).found("two that differ")
        }));
    }
    Ok(verdict)
}

/// Leaves out a key that is repeated, since its items cannot be paired.
fn by_key(conversation: &Conversation, kind: ListKind) -> Result<HashMap<&str, &Value>, Skip> {
    let listing = conversation.listings.get(&kind).filter(|listing| listing.is_complete());
    let mut items = HashMap::new();
    for item in listing.ok_or(Skip::InsufficientData)?.items(kind) {
        if let Some(key) = item[kind.key()].as_str() {
            items.entry(key).and_modify(|only| *only = None).or_insert(Some(item));
        }
    }
    Ok(items.into_iter().filter_map(|(key, only)| Some((key, only?))).collect())
}

fn differing_members<'e>(first: &'e Value, second: &'e Value) -> BTreeSet<&'e str> {
    let members = [first, second].into_iter().filter_map(Value::as_object).flatten();
    let names = members.map(|(name, _)| name.as_str()).filter(|name| !VOLATILE.contains(name));
    let differs = |name: &&str| {
        first[name] != second[name] && lasting(name, &first[name]) != lasting(name, &second[name])
    };
    names.filter(differs).collect()
}

/// The value of a member, without what may differ between two equal definitions.
fn lasting(name: &str, value: &Value) -> Value {
    let mut value = value.clone();
    if let Some(annotations) = value.as_object_mut().filter(|_| name == "annotations") {
        annotations.shift_remove("lastModified");
    }
    value.sort_all_objects();
    sort_sets(&mut value);
    value
}

fn sort_sets(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sort_sets),
        Value::Object(members) => {
            for (name, member) in members {
                sort_sets(member);
                if let Some(set) = member.as_array_mut().filter(|_| UNORDERED.contains(&&**name)) {
                    set.sort_by_cached_key(Value::to_string);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listing(kind: ListKind, first: Value, second: Value) -> Evidence {
        let of = |items| Evidence::modern().with_items(kind, items);
        Evidence { second_connection: of(second).stateless, ..of(first) }
    }

    #[test]
    fn a_member_that_differs_is_named() {
        for (rule, kind) in [
            (TOOLS, ListKind::Tools),
            (RESOURCES, ListKind::Resources),
            (PROMPTS, ListKind::Prompts),
        ] {
            let first = json!([{kind.key(): "a", "description": "One."}]);
            let second = json!([{kind.key(): "a", "description": "Two.", "title": "A"}]);
            rule.assert_passes(&listing(kind, first.clone(), first.clone()));
            rule.assert_fails_at(&listing(kind, first, second), &["/description", "/title"]);
            rule.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
        }
    }

    #[test]
    fn order_time_and_the_faults_of_other_rules_are_no_difference() {
        let tool = |required: Value, time: &str| {
            let (schema, hints) = (json!({"required": required}), json!({"lastModified": time}));
            json!({"name": "a", "inputSchema": schema, "annotations": hints, "_meta": {"at": time}})
        };
        let first = json!([tool(json!(["x", "y"]), "1"), {"name": "b"}, {"name": "c"}]);
        let twins = [json!({"name": "c"}), json!({"name": "c", "title": "C"})];
        let second = json!([twins[0], twins[1], tool(json!(["y", "x"]), "2")]);
        TOOLS.assert_passes(&listing(ListKind::Tools, first, second));
    }

    #[test]
    fn an_item_that_the_session_lacks_is_named_in_the_pointer() {
        let (first, second) = (json!([{"name": "a"}]), json!([{"name": "a", "title": "A"}]));
        let Evidence { stateless, second_connection, .. } = listing(ListKind::Tools, first, second);
        let server = Evidence { stateless, second_connection, ..Evidence::legacy() };
        TOOLS.assert_fails_at(&server, &["/tools/a/title"]);
    }
}
