//! Wording that tries to take over the model which reads it.
//!
//! Text is normalised, searched for phrases, and each phrase is then judged by its sentence.

mod context;
mod normalise;
mod phrases;

use self::context::Context;
use self::normalise::normalise;
use self::phrases::PHRASES;

/// The classes of injection in `text`, such as `instruction_override`.
pub fn injections_in(text: &str) -> Vec<&'static str> {
    let text = normalise(text);
    let found = PHRASES.iter().filter(|phrase| {
        phrase.pattern.spans(&text).any(|span| (phrase.counts)(&Context::around(&text, span)))
    });
    let mut classes: Vec<&str> = found.map(|phrase| phrase.class).collect();
    classes.dedup();
    classes
}

#[cfg(test)]
mod tests;
