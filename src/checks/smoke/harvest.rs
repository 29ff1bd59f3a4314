//! Values from earlier results, so that `get_x` can be called with an id from `list_x`.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::line::texts;
use crate::checks::arguments::{IDS, may_be_real_address};
use crate::text::json::as_text;
use crate::text::{Pattern, is_listed, json, words_and_acronyms};

const MOST_KINDS: usize = 2_000;
const MOST_OF_A_KIND: usize = 12;
const MOST_SEEN: usize = 50_000;
const MOST_ITEMS: usize = 50;
const LONGEST_VALUE: usize = 200;
/// They hold things and say nothing of what kind.
const CONTAINERS: &str = "result data item value record entry row node edge content";
const HANDLES: &str = "id name key slug code";

/// As in `id: 42`, in text that is no JSON.
static LABELLED: Pattern = Pattern::new(&[], r"(?i)\b[a-z_]*id\b[:=] ?#?[\w.-]*\w");

type Words = Vec<String>;

#[derive(Default)]
pub struct Harvest {
    /// By the words of its key and of what holds it. True for what a generated call made.
    found: BTreeMap<(Words, Words), Vec<(Value, bool)>>,
    /// Every short text of every result.
    pub seen: HashSet<String>,
    /// What setup captured or the config names, which no generated call may write to.
    protected: HashSet<String>,
}

/// Which values a call may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Reading,
    Writing,
    OnlyOurOwn,
}

fn words(name: &str) -> Words {
    let singular = |word: String| match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word.trim_end_matches('s').to_owned(),
    };
    words_and_acronyms(name).into_iter().map(singular).collect()
}

/// Each string and number, with the name of the nearest member.
fn leaves<'v>(name: &'v str, value: &'v Value, visit: &mut dyn FnMut(&'v str, &'v Value)) {
    match value {
        Value::Object(members) => members.iter().for_each(|(key, it)| leaves(key, it, visit)),
        Value::Array(items) => items.iter().for_each(|item| leaves(name, item, visit)),
        Value::String(_) | Value::Number(_) => visit(name, value),
        _ => {}
    }
}

impl Harvest {
    pub fn protect(&mut self, value: &Value) {
        leaves("", value, &mut |_, leaf| self.protected.extend([as_text(leaf)]));
    }

    /// What the schema lists as a choice names nobody's data.
    pub fn touches_protected(&self, arguments: &Value, is_choice: impl Fn(&Value) -> bool) -> bool {
        let mut touches = false;
        leaves("", arguments, &mut |name, leaf| {
            let may_name = leaf.as_str().map_or_else(
                || words(name).last().is_some_and(|last| is_listed(IDS, last)),
                |text| !text.is_empty(),
            );
            touches |= may_name && self.protected.contains(&as_text(leaf)) && !is_choice(leaf);
        });
        touches
    }

    /// `is_own` says that a generated call has just made what the result describes.
    pub fn take_in(&mut self, tool: &str, result: &Value, is_own: bool) {
        let nouns = words(tool);
        self.walk(&result["structuredContent"], &[], &nouns, is_own);
        for text in texts(result).take(MOST_ITEMS) {
            match json::parse(text) {
                Ok(value) => self.walk(&value, &[], &nouns, is_own),
                Err(_) => {
                    for pair in LABELLED.spans(text).take(MOST_ITEMS) {
                        let (key, value) = text[pair].split_once([':', '=']).unwrap_or_default();
                        let value = value.trim_start_matches([' ', '#']).into();
                        self.walk(&value, &words(key), &nouns, is_own);
                    }
                }
            }
        }
    }

    fn walk(&mut self, value: &Value, key: &[String], holder: &[String], is_own: bool) {
        let is_plain = key.iter().all(|word| is_listed(CONTAINERS, word));
        match value {
            Value::Object(members) => {
                let holder = if is_plain { holder } else { key };
                let is_own = is_own && (is_plain || members.contains_key("id"));
                members.iter().for_each(|(name, it)| self.walk(it, &words(name), holder, is_own));
            }
            Value::Array(items) => {
                items.iter().take(MOST_ITEMS).for_each(|it| self.walk(it, key, holder, is_own));
            }
            Value::String(text) if text.is_empty() || text.len() > LONGEST_VALUE => {}
            Value::String(text) if may_be_real_address(text, false) => {}
            Value::Number(number) if !number.is_i64() => {}
            Value::String(_) | Value::Number(_) => {
                if self.seen.len() < MOST_SEEN {
                    self.seen.extend(value.as_str().map(str::to_owned));
                }
                let kind = (
                    if is_plain { vec!["name".to_owned()] } else { key.to_vec() },
                    holder.to_vec(),
                );
                // The `project_id` of a new ticket is no new project's.
                let is_own = is_own
                    && kind
                        .0
                        .split_last()
                        .is_some_and(|(_, of)| of.iter().all(|it| holder.contains(it)));
                if self.found.len() < MOST_KINDS || self.found.contains_key(&kind) {
                    let known = self.found.entry(kind).or_default();
                    if known.len() < MOST_OF_A_KIND && known.iter().all(|(it, _)| it != value) {
                        known.push((value.clone(), is_own));
                    }
                }
            }
            _ => {}
        }
    }

    /// What may suit the argument `name` of `tool`, best first.
    pub fn candidates(&self, tool: &str, name: &str, reach: Reach) -> Vec<Value> {
        let (wanted, nouns) = (words(name), words(tool));
        let mut ranked = Vec::new();
        for ((key, holder), values) in &self.found {
            let fit = fit(&wanted, nouns.get(1..).unwrap_or_default(), key, holder);
            // A write takes no id of what may be another kind of thing.
            let least = if reach == Reach::Reading { 1 } else { 2 };
            for (value, is_own) in values.iter().filter(|_| fit >= least) {
                let is_allowed = match reach {
                    Reach::Reading => true,
                    Reach::Writing => !self.protected.contains(&as_text(value)),
                    Reach::OnlyOurOwn => *is_own && !self.protected.contains(&as_text(value)),
                };
                ranked.extend(is_allowed.then_some((
                    fit,
                    *is_own == (reach != Reach::Reading),
                    value,
                )));
            }
        }
        ranked.sort_by_key(|(fit, is_preferred, _)| std::cmp::Reverse((*fit, *is_preferred)));
        let mut known = HashSet::new();
        ranked
            .into_iter()
            .map(|it| it.2)
            .filter(|it| known.insert(as_text(it)))
            .take(MOST_OF_A_KIND)
            .cloned()
            .collect()
    }

    /// After a call that may have deleted what it names.
    pub fn forget(&mut self, value: &Value) {
        self.found.values_mut().for_each(|all| all.retain(|(it, _)| as_text(it) != as_text(value)));
    }

    pub fn forget_our_own(&mut self) {
        self.found.values_mut().for_each(|all| all.retain(|(_, is_own)| !is_own));
    }
}

/// How well a value under `key` in `holder` suits the argument `wanted` of a tool about `nouns`.
fn fit(wanted: &[String], nouns: &[String], key: &[String], holder: &[String]) -> u8 {
    let within = |some: &[String], all: &[String]| some.iter().all(|word| all.contains(word));
    let is_handle = |name: &[String]| matches!(name, [word] if is_listed(HANDLES, word));
    match (wanted.strip_suffix(key), key.strip_suffix(wanted)) {
        (Some([]), _) if !is_handle(key) || nouns.iter().any(|it| holder.contains(it)) => 4,
        (Some([]), _) => 1,
        (Some(of), _) if within(of, holder) => 4,
        (_, Some(of)) if within(of, nouns) => 3,
        _ if is_handle(key) && !wanted.is_empty() && within(wanted, holder) => 2,
        (Some(_), _) if key == ["id"] => 1,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_argument_gets_the_ids_of_its_own_kind_of_thing() {
        let mut harvest = Harvest::default();
        let text = |text: &str| json!({"content": [{"type": "text", "text": text}]});
        harvest.take_in(
            "list_books",
            &text(r#"[{"id": "b1", "site": "https://a.com", "author": {"id": "a1"}}]"#),
            false,
        );
        harvest.take_in("add_book", &text("Added (id: b2)"), true);
        let first = |tool, name, reach| harvest.candidates(tool, name, reach).into_iter().next();
        assert_eq!(first("get_book", "id", Reach::Reading), Some(json!("b1")));
        assert_eq!(first("search", "authorIds", Reach::Reading), Some(json!("a1")));
        assert_eq!(first("delete_book", "id", Reach::Writing), Some(json!("b2")));
        assert_eq!(first("delete_author", "id", Reach::OnlyOurOwn), None);
        assert_eq!(first("open", "site", Reach::Reading), None);
        harvest.protect(&json!({"id": "b2"}));
        assert_eq!(harvest.candidates("delete_book", "id", Reach::Writing), [json!("b1")]);
    }
}
