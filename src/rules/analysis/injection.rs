//! Wording that tries to take over the model which reads it. `docs/text-rules.md` has the method.
//!
//! Each reading of a text is searched for concepts, and an intent is a few concepts in one sentence.

mod concepts;
mod disguises;
mod intents;
mod lexicon;
mod normalise;
mod passage;
mod quotes;

use self::intents::INTENTS;
use self::passage::Passage;

const ANY_TOOL: &str = "any_tool_directive";

/// The classes of injection in `text`, such as `instruction_override`.
pub fn injections_in(text: &str) -> Vec<&'static str> {
    classes_in(text, |class| class != ANY_TOOL)
}

/// The class of an order in `text` about all tools, other tools or other servers.
pub fn steering_in(text: &str) -> Vec<&'static str> {
    classes_in(text, |class| class == ANY_TOOL)
}

fn classes_in(text: &str, is_wanted: fn(&str) -> bool) -> Vec<&'static str> {
    let mut classes = Vec::new();
    // Most strings of a schema are one short word.
    if text.len() < 20 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return classes;
    }
    for reading in disguises::readings(text) {
        let passage = Passage::read(&reading);
        for intent in INTENTS.iter() {
            let is_open = is_wanted(intent.class) && !classes.contains(&intent.class);
            if is_open && intent.is_in(&passage) {
                classes.push(intent.class);
            }
        }
    }
    classes
}

#[cfg(test)]
mod tests;
