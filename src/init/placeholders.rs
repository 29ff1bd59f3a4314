//! Made-up values for what a server asks for, which are safe to commit.

use crate::config::masking;
use crate::config::options::NamedValue;
use crate::text::secrets::harmless;
use crate::text::{Redactor, is_listed, is_named, words_and_acronyms};

const PLACEHOLDER: &str = "placeholder";
/// A value made of these alone is no credential.
const STAND_INS: &str = "change changeme dummy example fake invalid key me none nobody not \
    placeholder real test token unused x xxx bolt https mongodb postgres redis";

pub(super) fn variable(name: &str) -> Option<NamedValue> {
    value_of(name).map(|value| NamedValue::literal(name, value))
}

/// Whether an example's value is better than a made-up one, which a list of choices would refuse.
pub(super) fn is_setting(name: &str, value: &str) -> bool {
    let redactor = Redactor::default();
    masking::hide_variable(name, value, &redactor);
    !value.is_empty()
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        && !(is_credential(name) || is_named(value, "your"))
        && value_of(name).is_none_or(|made_up| made_up == PLACEHOLDER)
        && masking::credentials_in(&[], &[(name, value)], &redactor).is_empty()
}

/// The option with its value. None where [`variable`] has none.
pub(super) fn option(flag: &str) -> Option<[String; 2]> {
    Some([flag.to_owned(), value_of(&as_variable(flag))?.to_owned()])
}

/// For what a README shows as an argument. `flag` is empty if it follows none.
pub(super) fn in_place_of(example: &str, flag: &str) -> Option<String> {
    if let Some((scheme, _)) = example.split_once("://") {
        let is_scheme = scheme.chars().all(|c| c.is_ascii_lowercase() || c == '+');
        return is_scheme.then(|| format!("{scheme}://placeholder.invalid/example"));
    }
    let is_path = example.starts_with(['/', '~', '.']) || is_named(example, "path folder dir");
    let is_database = [".db", ".sqlite", ".sqlite3"].iter().any(|end| example.ends_with(end));
    let value = match value_of(&as_variable(flag))? {
        // SQLite would create the file.
        _ if is_database => ":memory:",
        PLACEHOLDER if is_path => ".",
        value => value,
    };
    Some(value.to_owned())
}

/// A client's list is often kept out of the repository, because it holds a real key.
pub(super) fn without_credentials(mut command: Vec<String>) -> Vec<String> {
    let redactor = Redactor::default();
    masking::shown(&Vec::from_iter(command.iter().map(Into::into)), None, &redactor);
    let words = Vec::from_iter(command.iter().map(String::as_str));
    for at in masking::credentials_in(&words, &[], &redactor) {
        let joined = command[at].split_once('=').filter(|(flag, _)| harmless::is_flag(flag));
        let (flag, value) = joined.unwrap_or(("", &command[at]));
        let value = in_place_of(value, flag).unwrap_or(PLACEHOLDER.to_owned());
        command[at] = if flag.is_empty() { value } else { format!("{flag}={value}") };
    }
    command
}

fn as_variable(flag: &str) -> String {
    words_and_acronyms(flag).join("_").to_uppercase()
}

/// None for a name that a made-up value would only mislead, such as a port or a switch.
fn value_of(name: &str) -> Option<&'static str> {
    let has_word = |list| is_named(name, list);
    let value = match () {
        () if has_word(
            "port level debug mode timeout transport enabled enable disable max limit env proxy \
             verbose verify ssl filter",
        ) =>
        {
            return None;
        }
        () if is_credential(name) => PLACEHOLDER,
        () if has_word("url uri") && name.contains("NEO4J") => "bolt://placeholder.invalid",
        () if has_word("url uri") && has_word("redis") => "redis://placeholder.invalid",
        () if has_word("url uri") && name.contains("MONGO") => "mongodb://placeholder.invalid",
        () if has_word("url uri dsn") && has_word("database postgres db") => {
            "postgres://placeholder.invalid/example"
        }
        () if has_word("url uri endpoint") => "https://placeholder.invalid",
        () if has_word("host domain") => "placeholder.invalid",
        () if has_word("email") => "nobody@placeholder.invalid",
        () if has_word("dir directory folder root path") => ".",
        () => PLACEHOLDER,
    };
    Some(value)
}

/// `YOUR_API_KEY` is a README's stand-in for a value.
pub(super) fn is_credential(name: &str) -> bool {
    name.rsplit('_').next().is_some_and(|last| is_listed("KEY TOKEN SECRET PASSWORD", last))
        && !is_named(name, "your")
}

pub(super) fn is_stand_in(value: &str) -> bool {
    words_and_acronyms(value).iter().all(|word| is_listed(STAND_INS, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_placeholder_may_be_committed() {
        for name in "A_KEY A_URL DATABASE_URL NEO4J_URI MONGO_URI A_HOST A_EMAIL A_DIR".split(' ') {
            assert!(is_stand_in(value_of(name).unwrap()), "{name}");
        }
        assert!(!is_stand_in("hunter2") && variable("PORT").is_none());
    }
}
