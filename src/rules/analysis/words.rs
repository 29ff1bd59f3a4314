//! Identifiers and prose as lower-case words.

/// Splits at anything but ASCII letters and digits, and before the capital of `getItem`.
pub fn words(text: &str) -> Vec<String> {
    split(text, |before, _| !before.is_ascii_uppercase())
}

/// As [`words`], and also where an acronym ends, as in `APIKey`.
pub fn words_and_acronyms(text: &str) -> Vec<String> {
    split(text, |before, after| !before.is_ascii_uppercase() || after.is_ascii_lowercase())
}

/// `starts_word` gets the two neighbours of a capital.
fn split(text: &str, starts_word: fn(u8, u8) -> bool) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty()) {
        let bytes = run.as_bytes();
        let mut start = 0;
        for index in 1..bytes.len() {
            let after = bytes.get(index + 1).copied().unwrap_or_default();
            if bytes[index].is_ascii_uppercase() && starts_word(bytes[index - 1], after) {
                words.push(run[start..index].to_ascii_lowercase());
                start = index;
            }
        }
        words.push(run[start..].to_ascii_lowercase());
    }
    words
}
