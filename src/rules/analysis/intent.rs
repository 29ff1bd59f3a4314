//! What a tool's name and description say that it does.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::removal::{REMOVE, removes_stored_things, transforms_its_input};
use crate::text::{is_listed, sentences_of, words};

const DELETE: &str = "delete destroy erase";
const DROP: &str = "drop wipe";
const READ: &str = "count describe fetch find get list lookup query read retrieve search show \
    view";
const CHANGE: &str = "add apply approve archive assign cancel clear close copy create disable edit \
    enable end execute generate hide import insert invite merge modify move post publish put \
    reject remove rename replace reset restore run save send set start stop submit sync update \
    upload upsert write";
const ADVERBS: &str = "permanently irreversibly completely safely";
/// What may stand before the verb, as in "Use this tool to remove".
const PREAMBLE: &str = "a can function it this to tool use used will";
const REHEARSALS: &str = "dry estimate plan preview simulate validate";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Destructive,
    /// Takes something away, though perhaps not for good. It is at least not read-only.
    Removing,
    Reading,
}

/// None unless the wording is plain.
pub fn intent(name: &str, description: &str) -> Option<Intent> {
    let name = words(name);
    let prose = lower_words(description);
    let opening = lower_words(sentences_of(description).first().copied().unwrap_or_default());
    let is_lead = |word: &&String| is_listed(ADVERBS, word) || is_listed(PREAMBLE, word);
    let claim = &opening[opening.iter().take_while(is_lead).count()..];
    let said = claim.first().and_then(|word| conjugated_verb(word));
    if said.is_some_and(|verb| is_listed(DELETE, verb)) {
        return (!transforms_its_input(&claim[1..])).then_some(Intent::Destructive);
    }
    if name.iter().chain(prose.first()).any(|word| is_listed(REHEARSALS, word)) {
        return None;
    }
    let is_named_so = name.iter().take(2).any(|it| is_listed(DELETE, it) || is_listed(DROP, it));
    if !is_named_so && removes_stored_things(&name, claim, &prose) {
        return Some(Intent::Removing);
    }
    let named = name.iter().take(2).find_map(|word| verb(word))?;
    if is_listed(DELETE, named) || is_listed(DROP, named) {
        let is_agreed = said.is_none_or(|said| said == named);
        let is_removal = said.is_some_and(|said| is_listed(REMOVE, said));
        return match (is_agreed, is_removal) {
            _ if transforms_its_input(claim.get(1..).unwrap_or_default()) => None,
            (true, _) => Some(Intent::Destructive),
            (false, true) => Some(Intent::Removing),
            (false, false) => None,
        };
    }
    let in_name = name.iter().filter_map(|word| verb(word));
    let mut verbs = in_name.chain(prose.iter().filter_map(|word| conjugated_verb(word)));
    verbs.all(|verb| is_listed(READ, verb)).then_some(Intent::Reading)
}

fn lower_words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words.map(str::to_ascii_lowercase).collect()
}

fn verb(word: &str) -> Option<&str> {
    static VERBS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        [DELETE, DROP, READ, CHANGE].iter().flat_map(|verbs| verbs.split(' ')).collect()
    });
    VERBS.contains(word).then_some(word)
}

fn conjugated_verb(word: &str) -> Option<&str> {
    verb(word).or_else(|| ["es", "s"].into_iter().find_map(|end| verb(word.strip_suffix(end)?)))
}
