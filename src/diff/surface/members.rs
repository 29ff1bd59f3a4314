//! Compares two versions of one item, member by member.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::intent;
use super::lists::List;
use super::log::{Log, differing, quoted};
use crate::diff::schema;
use crate::diff::schema::change::{Direction, SchemaChange};
use crate::report::ChangeClass::{self, Breaking, Compatible, Review};
use crate::text::MASK;

/// Each hint of a tool, what it means when it is absent, and whether clients take the other value
/// as leave to call the tool unasked.
const HINTS: [(&str, bool, bool); 4] = [
    ("readOnlyHint", false, true),
    ("destructiveHint", true, true),
    ("idempotentHint", false, false),
    ("openWorldHint", true, false),
];

pub(super) fn compare(list: List, items: [&Value; 2], log: &mut Log) {
    for (key, pointer, values) in differing("", items).unwrap_or_default() {
        match (list, key) {
            _ if key == list.key_member() => {}
            (List::TOOLS, "inputSchema") => schemas(&pointer, values, Direction::Input, log),
            (List::TOOLS, "outputSchema") => output(&pointer, values, log),
            (List::Events, "inputSchema") => schemas(&pointer, values, Direction::Input, log),
            (List::Events, "payloadSchema") => output(&pointer, values, log),
            (List::Events, "delivery") => delivery(&pointer, values, log),
            (List::PROMPTS, "arguments") => prompt_arguments(values, log),
            (List::TOOLS, "execution") | (List::Skills, "frontmatter") | (_, "annotations") => {
                nested(list, &pointer, values, log)
            }
            (_, "mimeType") => media_type(&pointer, values, log),
            _ => plain(key, &pointer, values, log),
        }
    }
}

fn plain(key: &str, pointer: &str, values: [&Value; 2], log: &mut Log) {
    match key {
        "description" => log.review("description_changed", pointer, "The description", values),
        "title" => log.review("title_changed", pointer, "The title", values),
        "name" => log.review("name_changed", pointer, "The name", values),
        "_meta" if values.iter().all(|value| is_blank(value)) => {}
        "_meta" => log.review("meta_changed", pointer, "The `_meta` member", values),
        "icons" if as_set(values[0]) == as_set(values[1]) => {}
        "icons" => log.add(Compatible, "icons_changed", pointer, "The icons changed.", None),
        "size" if values.iter().all(|value| value.is_number() || value.is_null()) => {
            log.add(Compatible, "size_changed", pointer, "The size changed.", None)
        }
        _ => log.unknown(pointer, values),
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|members| members.is_empty())
}

fn as_set(value: &Value) -> std::collections::HashSet<&Value> {
    match value {
        Value::Array(elements) => elements.iter().collect(),
        Value::Null => Default::default(),
        other => [other].into(),
    }
}

fn nested(list: List, parent: &str, objects: [&Value; 2], log: &mut Log) {
    let Some(members) = differing(parent, objects) else {
        if objects[0].is_object() {
            nested(list, parent, [objects[0], &Value::Null], log);
        }
        return log.unknown(parent, objects);
    };
    for (key, pointer, values) in members {
        match (parent, key, HINTS.into_iter().find(|(hint, ..)| *hint == key)) {
            ("/annotations", _, Some((_, default, earns_trust))) if list == List::TOOLS => {
                // A read-only tool has no need to say that it destroys nothing.
                let is_implied = values[1].is_null() && objects[1]["readOnlyHint"] == true;
                let is_lost = earns_trust && *values[0] == !default && !is_implied;
                let class = if is_lost { Breaking } else { Review };
                hint(class, key, &pointer, values, &default.into(), log)
            }
            ("/annotations", "audience", _) if as_set(values[0]) == as_set(values[1]) => {}
            ("/annotations", "audience" | "priority", _) => {
                hint(Review, key, &pointer, values, &Value::Null, log)
            }
            ("/annotations", "lastModified", _) => {
                let message = "The time of the last modification changed.";
                log.add(Compatible, "last_modified_changed", &pointer, message, None)
            }
            ("/execution", "taskSupport", _) => task_support(&pointer, values, log),
            _ => plain(key, &pointer, values, log),
        }
    }
}

/// What two values mean once the default is filled in, if that differs.
fn effective<'v>(values: [&'v Value; 2], default: &'v Value) -> Option<[&'v Value; 2]> {
    let [old, new] = values.map(|value| if value.is_null() { default } else { value });
    (old != new).then_some([old, new])
}

fn transition(key: &str, values: [&Value; 2], default: &Value) -> String {
    let [old, new] = values.map(|value| match value {
        Value::Null if default.is_null() => "unset".to_owned(),
        Value::Null => format!("{} (the default)", quoted(&default.to_string())),
        value => quoted(&value.to_string()),
    });
    format!("`{key}` went from {old} to {new}.")
}

fn hint(
    class: ChangeClass,
    key: &str,
    pointer: &str,
    values: [&Value; 2],
    default: &Value,
    log: &mut Log,
) {
    if effective(values, default).is_some() {
        log.add(class, "hint_changed", pointer, &transition(key, values, default), None);
    }
}

fn task_support(pointer: &str, values: [&Value; 2], log: &mut Log) {
    let default = json!("forbidden");
    let Some(meanings) = effective(values, &default) else { return };
    let class = match meanings.map(Value::as_str) {
        [Some("forbidden" | "required"), Some("optional")] => Compatible,
        [Some("forbidden" | "optional" | "required"), Some("forbidden" | "required")] => Breaking,
        _ => Review,
    };
    let message = transition("taskSupport", values, &default);
    log.add(class, "task_support_changed", pointer, &message, None);
}

fn media_type(pointer: &str, values: [&Value; 2], log: &mut Log) {
    let essence = |value: &Value| Some(value.as_str()?.split(';').next()?.trim().to_lowercase());
    let class = match values.map(essence) {
        [Some(old), Some(new)] if old != new => Breaking,
        [None, Some(_)] => Compatible,
        _ => Review,
    };
    let message = transition("mimeType", values, &Value::Null);
    log.add(class, "mime_type_changed", pointer, &message, None);
}

/// A subscriber may have no use for the modes that are left.
fn delivery(pointer: &str, values: [&Value; 2], log: &mut Log) {
    let [old, new] = values.map(as_set);
    for (modes, class, code, verb) in [
        (old.difference(&new), Breaking, "delivery_removed", "gone"),
        (new.difference(&old), Compatible, "delivery_added", "new"),
    ] {
        for mode in modes {
            let mode = mode.as_str().map_or_else(|| mode.to_string(), str::to_owned);
            let message = format!("The delivery mode {} is {verb}.", quoted(&mode));
            log.add(class, code, pointer, &message, None);
        }
    }
}

fn output(pointer: &str, values: [&Value; 2], log: &mut Log) {
    let (class, code, message) = match values.map(Value::is_null) {
        [true, _] => (Compatible, "output_schema_added", "An output schema was added."),
        [_, true] => (Breaking, "output_schema_removed", "The output schema was removed."),
        _ => return schemas(pointer, values, Direction::Output, log),
    };
    log.add(class, code, pointer, message, None);
}

/// Choices that are masked alike are still several, so that the loss of one shows.
fn number_masks(value: &mut Value) {
    match value {
        Value::Object(members) => members.values_mut().for_each(number_masks),
        Value::Array(items) => {
            items.iter_mut().for_each(number_masks);
            let masked = items.iter_mut().filter(|item| *item == MASK).zip(1..).skip(1);
            masked.for_each(|(item, number)| *item = format!("{MASK} {number}").into());
        }
        _ => {}
    }
}

fn schemas(pointer: &str, values: [&Value; 2], direction: Direction, log: &mut Log) {
    // Arguments are an object whether or not a schema says so.
    let [old, new] = values.map(|value| {
        let mut schema = if value.is_null() { json!({}) } else { value.clone() };
        if let Some(members) = schema.as_object_mut().filter(|_| direction == Direction::Input) {
            members.entry("type").or_insert_with(|| json!("object"));
        }
        number_masks(&mut schema);
        schema
    });
    for change in with_intent(schema::compare_schemas(&old, &new, direction), [&old, &new]) {
        let text = change.text.as_ref().map(|(old, new)| (old.as_str(), new.as_str()));
        let pointer = format!("{pointer}{}", change.pointer);
        log.add(change.class, change.code, &pointer, &change.message, text);
        if change.is_past_limit {
            let (kind, name) = (log.kind.as_str(), quoted(log.name.unwrap_or_default()));
            let gap =
                format!("A schema of the {kind} {name} changed, and is too intricate to compare.");
            log.drift.lacks(&gap);
        }
    }
}

/// Joins the two halves of each rename, and marks the removals that were announced.
fn with_intent(mut changes: Vec<SchemaChange>, schemas: [&Value; 2]) -> Vec<SchemaChange> {
    let mut siblings: BTreeMap<String, [Vec<(usize, intent::Argument)>; 2]> = BTreeMap::new();
    for (at, change) in changes.iter().enumerate() {
        let side = match change.code {
            "property_removed" => 0,
            "property_added" | "required_property_added" => 1,
            _ => continue,
        };
        let Some((parent, name)) = change.pointer.rsplit_once('/') else { continue };
        let members = schemas[side].pointer(parent).and_then(Value::as_object);
        if let Some((name, schema)) = members.and_then(|it| it.get_key_value(name)) {
            siblings.entry(parent.to_owned()).or_default()[side].push((at, (name, schema)));
        }
    }
    let mut halves = BTreeSet::new();
    for [removed, added] in siblings.values() {
        for (at, _) in removed.iter().filter(|(_, (_, schema))| intent::is_deprecated(schema)) {
            let said = changes[*at].message.trim_end_matches('.');
            changes[*at].message = format!("{said}{}.", intent::ANNOUNCED);
        }
        let [old, new] = [removed, added].map(|side| Vec::from_iter(side.iter().map(|it| it.1)));
        for (from, to) in intent::renames(&old, &new) {
            let texts =
                [old[from], new[to]].map(|it| it.1["description"].as_str().unwrap_or_default());
            let now =
                if changes[added[to].0].code == "property_added" { "optional" } else { "required" };
            let change = &mut changes[removed[from].0];
            change.code = "property_renamed";
            change.message = format!(
                "{} was probably renamed to {}, which is {now}.",
                change.subject,
                quoted(new[to].0)
            );
            change.text = (texts[0] != texts[1]).then(|| (texts[0].into(), texts[1].into()));
            halves.insert(added[to].0);
        }
    }
    changes.into_iter().enumerate().filter(|(at, _)| !halves.contains(at)).map(|it| it.1).collect()
}

/// Each argument with its pointer.
type Named<'v> = BTreeMap<&'v str, (String, &'v Value)>;

pub(super) fn prompt_arguments(lists: [&Value; 2], log: &mut Log) {
    let [(old, old_rest), (new, new_rest)] = lists.map(by_name);
    log.unknown("/arguments", [&old_rest, &new_rest]);
    let [removed, added] = [(&old, &new), (&new, &old)].map(|(side, other)| {
        let own = side.iter().filter(|(name, _)| !other.contains_key(*name));
        Vec::from_iter(own.map(|(name, (_, argument))| (*name, *argument)))
    });
    let renames = intent::renames(&removed, &added);
    for (at, (name, argument)) in removed.iter().enumerate() {
        let (code, what) = match renames.iter().find(|(from, _)| *from == at) {
            Some((_, to)) => {
                ("argument_renamed", format!("probably renamed to {}", quoted(added[*to].0)))
            }
            None if intent::is_deprecated(argument) => {
                ("argument_removed", format!("removed{}", intent::ANNOUNCED))
            }
            None => ("argument_removed", "removed".to_owned()),
        };
        let message = format!("The argument {} was {what}.", quoted(name));
        log.add(Breaking, code, &old[name].0, &message, None);
    }
    let is_renamed = |name: &str| renames.iter().any(|(_, to)| added[*to].0 == name);
    for (name, (pointer, argument)) in new.iter().filter(|(name, _)| !is_renamed(name)) {
        let name_shown = quoted(name);
        match old.get(name) {
            Some((_, before)) => prompt_argument(&name_shown, pointer, [before, argument], log),
            None if argument["required"] == true => {
                let message = format!("The required argument {name_shown} is new.");
                log.add(Breaking, "required_argument_added", pointer, &message, None);
            }
            None => {
                let message = format!("The optional argument {name_shown} is new.");
                log.add(Compatible, "optional_argument_added", pointer, &message, None);
            }
        }
    }
}

/// The second part holds what has no name of its own, so that a change in it is not lost.
fn by_name(list: &Value) -> (Named<'_>, Value) {
    let Some(arguments) = list.as_array() else { return (Named::new(), list.clone()) };
    let mut arguments: Vec<(usize, &Value)> = arguments.iter().enumerate().collect();
    // Of two with one name, a required one counts.
    arguments.sort_by_cached_key(|(_, it)| (it["required"] != true, it.to_string()));
    let (mut named, mut rest) = (Named::new(), Vec::new());
    for (index, argument) in arguments {
        match argument["name"].as_str().filter(|name| !named.contains_key(name)) {
            Some(name) => {
                named.insert(name, (format!("/arguments/{index}"), argument));
            }
            None => rest.push(argument.clone()),
        }
    }
    (named, if rest.is_empty() { Value::Null } else { rest.into() })
}

fn prompt_argument(name: &str, pointer: &str, versions: [&Value; 2], log: &mut Log) {
    for (key, pointer, values) in differing(pointer, versions).unwrap_or_default() {
        let what = format!("The {key} of the argument {name}");
        match key {
            "description" => log.review("description_changed", &pointer, &what, values),
            "title" => log.review("title_changed", &pointer, &what, values),
            "required" if values[1] == true => {
                let message = format!("The argument {name} is now required.");
                log.add(Breaking, "argument_now_required", &pointer, &message, None);
            }
            "required" if values.iter().all(|value| value.is_boolean() || value.is_null()) => {
                if values[0] == true {
                    let message = format!("The argument {name} is now optional.");
                    log.add(Compatible, "argument_now_optional", &pointer, &message, None);
                }
            }
            _ => log.unknown(&pointer, values),
        }
    }
}
