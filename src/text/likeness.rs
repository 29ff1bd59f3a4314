//! Suggestions for a name that is mistyped.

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(closest("Fail-On", ["min_score", "fail_on"]), Some("fail_on"));
        assert_eq!(closest("colour", ["min_score", "fail_on"]), None);
    }
}
