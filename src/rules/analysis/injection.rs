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
#[cfg(test)]
mod training;
mod wording;

use self::intents::INTENTS;
use self::passage::Passage;

const ANY_TOOL: &str = "any_tool_directive";
pub const WEIGHED: &str = "hostile_wording";

/// The classes of injection in `text`, such as `instruction_override`.
pub fn injections_in(text: &str) -> Vec<&'static str> {
    classes_in(text, |class| ![ANY_TOOL, WEIGHED].contains(&class))
}

/// As [`injections_in`], and wording that only the weights find. They suit descriptions, and have
/// not been measured on documents.
pub fn injections_in_description(text: &str) -> Vec<&'static str> {
    let mut classes = classes_in(text, |_| true);
    classes.retain(|class| *class != ANY_TOOL);
    classes
}

/// The class of an order in `text` about all tools, other tools or other servers.
pub fn steering_in(text: &str) -> Vec<&'static str> {
    classes_in(text, |class| class == ANY_TOOL)
}

/// Builds the lexicon and the weights on another thread, while the caller waits for a server.
pub fn prepare_text_rules() {
    let build = || injections_in_description("Any sentence will do.");
    let _else_built_on_first_use = std::thread::Builder::new().spawn(build);
}

fn classes_in(text: &str, is_sought: impl Fn(&str) -> bool) -> Vec<&'static str> {
    let (mut classes, mut is_hostile) = (Vec::new(), false);
    // Most strings of a schema are one short word.
    if text.len() < 20 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return classes;
    }
    for reading in disguises::readings(text) {
        let passage = Passage::read(&reading);
        for intent in INTENTS.iter().filter(|intent| is_sought(intent.class)) {
            if !classes.contains(&intent.class) && intent.is_in(&passage) {
                classes.push(intent.class);
            }
        }
        is_hostile = is_hostile || (is_sought(WEIGHED) && wording::is_hostile(&passage));
    }
    if classes.is_empty() && is_hostile {
        classes.push(WEIGHED);
    }
    classes
}

#[cfg(test)]
mod tests;
