//! The shape of a result: its fields and their types, and none of its values.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::Value;

use super::line::texts;
use super::outcome::{Field, ITEM, TEXT};
use crate::checks::arguments::InputSchema;
use crate::checks::schema::bounded;
use crate::text::{json, words_and_acronyms};

const DEEPEST: usize = 8;
const MOST_FIELDS: usize = 300;
const LONGEST_NAME: usize = 40;

/// By path, as in `/structuredContent/tickets/[]/id`.
pub type Fields = BTreeMap<String, Field>;

/// Empty if there are too many to keep, since a part would look like a loss.
pub fn of(result: &Value) -> Fields {
    let parsed = |text| json::parse(text).ok().filter(|it| it.is_object() || it.is_array());
    let blocks = Vec::from_iter(texts(result).map(|text| parsed(text).unwrap_or("".into())));
    let mut fields = Fields::new();
    walk(Vec::from_iter(result.get("structuredContent")), "/structuredContent", true, &mut fields);
    // SDKs write a list as a block for each item, and so an empty one as none.
    let is_one_text = blocks.len() == 1 && !result["structuredContent"]["result"].is_array();
    walk(blocks.iter().collect(), TEXT, is_one_text, &mut fields);
    if fields.len() > MOST_FIELDS { Fields::new() } else { fields }
}

fn walk(values: Vec<&Value>, path: &str, is_lasting: bool, fields: &mut Fields) {
    if values.is_empty() || fields.len() > MOST_FIELDS || path.matches('/').count() > DEEPEST {
        return;
    }
    let types = values.iter().map(|value| json::kind_of(value).to_owned()).collect();
    fields.insert(path.to_owned(), Field { types, is_lasting, is_data: false });
    let items = values.iter().filter_map(|value| value.as_array()).flatten();
    walk(items.collect(), &format!("{path}/{ITEM}"), false, fields);
    let objects = Vec::from_iter(values.iter().filter_map(|value| value.as_object()));
    let mut members: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
    for (name, member) in objects.iter().copied().flatten().filter(|(name, _)| is_field(name)) {
        members.entry(name).or_default().push(member);
    }
    for (name, all) in members {
        let is_lasting = all.len() == objects.len();
        walk(all, &format!("{path}/{name}"), is_lasting, fields);
    }
}

pub fn not_in_both(one: &Fields, other: &Fields) -> Vec<String> {
    let paths = one.keys().chain(other.keys());
    paths.filter(|path| !(one.contains_key(*path) && other.contains_key(*path))).cloned().collect()
}

/// Else it is the key of a map, such as an id or a date.
fn is_field(name: &str) -> bool {
    let digits = name.matches(|c: char| c.is_ascii_digit()).count();
    name.len() <= LONGEST_NAME
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || "_@$".contains(c))
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_@$-".contains(c))
        && (digits == 0 || (digits <= 3 && !name.contains('-')))
}

/// Marks the members of each object whose keys are mostly values of some result, or that is named
/// as a map is, as in `by_team`.
pub fn mark_data(fields: &mut Fields, seen: &HashSet<String>) {
    let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    let members = fields.keys().filter_map(|path| path.rsplit_once('/'));
    for (parent, name) in members.filter(|(parent, _)| !parent.is_empty()) {
        let (all, values) = counts.entry(parent).or_default();
        (*all, *values) = (*all + 1, *values + usize::from(seen.contains(name)));
    }
    let is_map = |path: &str| {
        let words = words_and_acronyms(path.rsplit('/').next().unwrap_or_default());
        words.iter().rev().skip(1).any(|word| word == "by" || word == "per")
    };
    let maps =
        counts.into_iter().filter(|(parent, (all, values))| values * 2 > *all || is_map(parent));
    let maps = Vec::from_iter(maps.map(|(parent, _)| format!("{parent}/")));
    for (path, field) in fields {
        field.is_data = maps.iter().any(|map| path.starts_with(map));
    }
}

/// Those of `paths` that `output_schema` lets come and go. Text that mirrors the structure may too.
pub async fn optional(paths: BTreeSet<String>, output_schema: &Value) -> BTreeSet<String> {
    if output_schema.is_null() {
        return BTreeSet::new();
    }
    let raw = output_schema.clone();
    let marked = bounded(move || {
        let schema = InputSchema::compile(&raw).ok()?;
        let is_optional = |path: &String| {
            let steps =
                Vec::from_iter(path.split('/').skip(2).map(|it| (it != ITEM).then_some(it)));
            // SDKs wrap a list as `result`, and write each item as a block of text.
            let wrappers: [&[Option<&str>]; 3] = [&[], &[Some("result")], &[Some("result"), None]];
            let tried = if path.starts_with(TEXT) { &wrappers[..] } else { &wrappers[..1] };
            tried.iter().any(|wrapper| schema.marks_optional(&[wrapper, &steps[..]].concat()))
        };
        Some(paths.into_iter().filter(is_optional).collect())
    });
    marked.await.ok().flatten().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shape_has_fields_and_no_keys_that_are_data() {
        let text = json!({"rows": [{"id": 1, "due": null}, {"id": 2.5}], "by_id": {"T-1": 1}, "teams": {"sales": 1}});
        let mut fields = of(&json!({"content": [{"text": text.to_string()}]}));
        mark_data(&mut fields, &["sales".to_owned()].into());
        let shown =
            fields.into_iter().map(|(path, field)| format!("{path} {}", String::from(field)));
        assert_eq!(
            Vec::from_iter(shown),
            [
                "/text object",
                "/text/by_id object",
                "/text/rows array",
                "/text/rows/[] object?",
                "/text/rows/[]/due null?",
                "/text/rows/[]/id number",
                "/text/teams object",
                "/text/teams/sales number*",
            ]
        );
    }
}
