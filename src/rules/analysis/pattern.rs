//! Whether a schema's `pattern` is a regular expression at all.

use std::sync::LazyLock;

use jsonschema_regex::is_valid_ecma_regex;
use regex::{Captures, Regex};

/// Checking groups takes quadratic time, so a long pattern with more of them is not accepted.
const MOST_GROUPS: usize = 4_000;
const LONGEST_WITH_ANY_GROUPS: usize = 16 * 1024;

/// ECMA-262, with or without its `u` flag, or the Python spellings that schemas often carry.
pub fn is_pattern(pattern: &str) -> bool {
    let groups = || pattern.matches('(').count() + pattern.matches(r"\k").count();
    (pattern.len() <= LONGEST_WITH_ANY_GROUPS || groups() <= MOST_GROUPS)
        && (is_valid_ecma_regex(pattern) || is_valid_ecma_regex(&in_strict_syntax(pattern)))
}

/// Respells what only the looser syntaxes allow. The result is for checking, never for matching.
fn in_strict_syntax(pattern: &str) -> String {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        let pieces = [
            r"(?<class_range>\\[dDsSwW]-|-\\[dDsSwW])",
            r"(?<kept>\\[pPu]\{[^{}]*\}|\\[bBcdDfknrsStuvwWx]|\\[^A-Za-z0]|\{[0-9]+(?:,[0-9]*)?\})",
            r"(?<control>\\0[0-7]{0,2})",
            r"(?<atom>\\[A-Za-z]|\(\?P=[A-Za-z0-9_]+\))",
            r"(?<inert>\(\?(?:[aiLmsux]+|#[^()]*)\))",
            r"\(\?P<|\(\?>|[*+?]\+|[\[\]{}]",
        ];
        Regex::new(&pieces.join("|")).expect("the pieces are valid patterns")
    });
    let mut in_class = false;
    let respell = |piece: &Captures| {
        let is = |kind| piece.name(kind).is_some();
        match &piece[0] {
            _ if is("class_range") => r"\w".to_owned(),
            _ if is("control") => r"\x00".to_owned(),
            _ if is("atom") => "a".to_owned(),
            _ if is("inert") => String::new(),
            "(?P<" => "(?<".to_owned(),
            "(?>" => "(?:".to_owned(),
            possessive @ ("*+" | "++" | "?+") => possessive[..1].to_owned(),
            bracket @ ("[" | "]") if in_class == (bracket == "]") => {
                in_class = !in_class;
                bracket.to_owned()
            }
            stray @ ("]" | "{" | "}") => format!(r"\{stray}"),
            other => other.to_owned(),
        }
    };
    PIECE.replace_all(pattern, respell).into_owned()
}
