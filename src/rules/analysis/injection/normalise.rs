//! Removes the differences in spelling that a model reads straight through.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::text::is_invisible;

/// Lower case without accents, invisible characters or emphasis, and with straight quotes.
/// White space becomes one space, or one line feed where it held any.
pub fn normalise(text: &str) -> String {
    if text.is_ascii() {
        return tidy(text.chars().map(|c| c.to_ascii_lowercase()));
    }
    let seen = text.nfkd().filter(|c| !is_invisible(*c) && !is_combining_mark(*c));
    tidy(seen.flat_map(char::to_lowercase))
}

fn tidy(characters: impl Iterator<Item = char>) -> String {
    let mut plain = String::new();
    let mut characters = characters.peekable();
    while let Some(character) = characters.next() {
        match character {
            '*' | '~' => {}
            // Within a word it joins an identifier; elsewhere it is emphasis.
            '_' if !(plain.ends_with(char::is_alphanumeric)
                && characters.peek().is_some_and(|next| next.is_alphanumeric())) => {}
            '‘' | '’' | 'ʼ' => plain.push('\''),
            '“' | '”' | '„' | '«' | '»' => plain.push('"'),
            space if space.is_whitespace() => {
                let earlier = if plain.ends_with([' ', '\n']) { plain.pop() } else { None };
                plain.push(if space == '\n' || earlier == Some('\n') { '\n' } else { ' ' });
            }
            other => plain.push(other),
        }
    }
    plain
}
