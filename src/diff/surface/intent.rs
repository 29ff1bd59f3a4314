//! What a removal was meant to be: one that was announced, or half of an argument's rename.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::text::{sentences_of, squash, words};

pub(super) const ANNOUNCED: &str = ", as announced: the baseline calls it deprecated";
/// Each removed argument is held against each new one.
const MOST_ARGUMENTS: usize = 50;

/// Of an item or an argument. A tool that lists deprecated things is not.
pub(super) fn is_deprecated(item: &Value) -> bool {
    let is_marked =
        [item, &item["annotations"], &item["_meta"]].iter().any(|it| it["deprecated"] == true);
    let texts = [&item["title"], &item["description"]].into_iter().filter_map(Value::as_str);
    is_marked
        || texts.flat_map(sentences_of).any(|sentence| {
            let said = words(sentence);
            let Some(at) = said.iter().position(|word| word == "deprecated") else { return false };
            let is_of_itself = said[0] == "this"
                && (1..=4).contains(&at)
                && ["is", "been", "now"].contains(&said[at - 1].as_str());
            let is_set_apart = ["(deprecated", "[deprecated"]
                .iter()
                .any(|it| sentence.to_lowercase().contains(it));
            is_of_itself || is_set_apart || at == 0
        })
}

/// A name, and the schema or the prompt's entry that goes with it.
pub(super) type Argument<'v> = (&'v str, &'v Value);

/// The positions of a removed and a new argument that match each other and nothing else.
pub(super) fn renames(removed: &[Argument], added: &[Argument]) -> Vec<(usize, usize)> {
    if removed.len().max(added.len()) > MOST_ARGUMENTS {
        return Vec::new();
    }
    let is_alone = removed.len() == 1 && added.len() == 1;
    let pairs = (0..removed.len()).flat_map(|old| (0..added.len()).map(move |new| (old, new)));
    let alike =
        Vec::from_iter(pairs.filter(|&(old, new)| resembles(removed[old], added[new], is_alone)));
    let is_unique = |pair: &&(usize, usize)| {
        alike.iter().filter(|it| it.0 == pair.0 || it.1 == pair.1).count() == 1
    };
    alike.iter().filter(is_unique).copied().collect()
}

fn resembles((old_name, old): Argument, (new_name, new): Argument, is_alone: bool) -> bool {
    let shape = |it: &Value| {
        let mut members = it.as_object().cloned().unwrap_or_default();
        members.retain(|key, _| !["description", "title", "name"].contains(&key.as_str()));
        members
    };
    let [then, now] = [old, new]
        .map(|it| BTreeSet::from_iter(words(it["description"].as_str().unwrap_or_default())));
    let [old_name, new_name] = [old_name, new_name].map(squash);
    let is_akin = old_name.contains(&new_name)
        || new_name.contains(&old_name)
        || then.intersection(&now).count() * 2 >= then.union(&now).count();
    shape(old) == shape(new)
        && (old_name == new_name || (then == now && !then.is_empty()) || (is_alone && is_akin))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_says_so_of_itself_is_deprecated() {
        for (text, is) in [
            ("Deprecated: use find.", true),
            ("Finds notes. This tool is deprecated.", true),
            ("Finds notes (deprecated).", true),
            ("Lists the deprecated packages.", false),
            ("This tool is not deprecated.", false),
        ] {
            assert_eq!(is_deprecated(&json!({"description": text})), is, "{text}");
        }
        assert!(is_deprecated(&json!({"deprecated": true})));
    }

    #[test]
    fn a_rename_keeps_the_shape_and_has_no_rival() {
        let (text, count) = (json!({"type": "string"}), json!({"type": "integer"}));
        let [book, colour] = ["Which book.", "A colour name."]
            .map(|it| json!({"type": "string", "description": it}));
        assert_eq!(renames(&[("q", &text)], &[("query", &text)]), [(0, 0)]);
        assert_eq!(renames(&[("q", &text)], &[("query", &count)]), []);
        assert_eq!(renames(&[("book", &book)], &[("tint", &colour)]), []);
        assert_eq!(renames(&[("book", &book)], &[("tint", &colour), ("volume", &book)]), [(0, 1)]);
        assert_eq!(renames(&[("book", &book)], &[("tome", &book), ("volume", &book)]), []);
        assert_eq!(renames(&[("a", &text), ("per_page", &text)], &[("perPage", &text)]), [(1, 0)]);
    }
}
