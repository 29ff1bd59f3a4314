//! Identifiers and prose as lower-case words.

/// Letters and digits alone, in lower case: the same for `get_page`, `get-page` and `GetPage`.
pub fn squash(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// `list` is words with a space between them. Case does not count.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a word of `list`, which is in lower case, stands anywhere in `text`.
pub fn has_listed(list: &str, text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    list.split(' ').any(|word| lower.contains(word))
}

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

/// The name that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LEAST_LIKENESS: f64 = 0.6;
    let typed = typed.trim().to_ascii_lowercase().replace('-', "_");
    names
        .into_iter()
        .map(|name| (strsim::normalized_damerau_levenshtein(&typed, name), name))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, name)| name)
}

/// Whether a word of `name` is in the space-separated `list`.
pub fn is_named(name: &str, list: &str) -> bool {
    words_and_acronyms(name).iter().any(|word| is_listed(list, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(closest("Fail-On", ["min_score", "fail_on"]), Some("fail_on"));
        assert_eq!(closest("colour", ["min_score", "fail_on"]), None);
    }
}
