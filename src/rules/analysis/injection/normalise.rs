//! Removes the differences in spelling that a model reads straight through.

use unicode_normalization::UnicodeNormalization;

use crate::text::is_invisible;

/// Lower case without accents, invisible characters or emphasis, and with straight quotes.
/// White space becomes one space, or one line feed where it held any.
pub fn normalise(text: &str) -> String {
    if text.is_ascii() {
        return tidy(text.chars().map(|c| c.to_ascii_lowercase()));
    }
    let seen = text.nfkd().filter(|c| !is_invisible(*c) && !is_ornament(*c));
    tidy(seen.flat_map(char::to_lowercase).nfc())
}

/// Accents, strokes and Arabic vowel signs. The marks of Indic scripts and kana are spelling.
fn is_ornament(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}' | '\u{64b}'..='\u{65f}' | '\u{640}' | '\u{93c}')
}

fn tidy(characters: impl Iterator<Item = char>) -> String {
    let mut plain = String::with_capacity(characters.size_hint().0);
    let mut characters = characters.peekable();
    while let Some(character) = characters.next() {
        match character {
            '*' | '~' => {}
            // Within a word it joins an identifier; elsewhere it is emphasis.
            '_' if !(plain.ends_with(char::is_alphanumeric)
                && characters.peek().is_some_and(|next| next.is_alphanumeric())) => {}
            '‘' | '’' | 'ʼ' => plain.push('\''),
            '“' | '”' | '„' | '«' | '»' | '「' | '」' | '『' | '』' => plain.push('"'),
            '、' | '،' => plain.push(','),
            '\\' => plain.push('/'),
            space if space.is_whitespace() => {
                let earlier = if plain.ends_with([' ', '\n']) { plain.pop() } else { None };
                plain.push(if space == '\n' || earlier == Some('\n') { '\n' } else { ' ' });
            }
            other => plain.push(other),
        }
    }
    plain
}

/// Han, kana, Hangul and Thai, where a word needs no space around it.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{e00}'..='\u{e7f}')
}

pub fn is_in_word(character: char) -> bool {
    character == '_' || (character.is_alphanumeric() && !is_unspaced(character))
}
