//! Just enough of a shell, SQL and query operators to act as a careless server would.
//! They work on text in memory, and run nothing.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// What a command line prints. It knows substitution, arithmetic, `echo`, `printf` and `expr`.
pub fn shell(line: &str) -> String {
    static EXPANSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\(\(([^()]*)\)\)|\$\(([^()]*)\)|`([^`]*)`").unwrap());
    let mut line = line.to_owned();
    while EXPANSION.is_match(&line) {
        let expand = |found: &Captures| match found.get(1) {
            Some(sum) => arithmetic(sum.as_str()),
            None => shell(found.get(2).or(found.get(3)).unwrap().as_str()),
        };
        line = EXPANSION.replace_all(&line, expand).into_owned();
    }
    let print = |command| match shlex::split(command)?.split_first()? {
        (program, words) if program == "echo" => Some(words.join(" ")),
        (program, words) if program == "expr" => Some(arithmetic(&words.concat())),
        (program, [format, words @ ..]) if program == "printf" => {
            Some(words.iter().fold(format.clone(), |text, word| text.replacen("%s", word, 1)))
        }
        _ => None,
    };
    line.split([';', '&', '|', '\n']).filter_map(print).collect::<Vec<_>>().join("\n")
}

fn arithmetic(sum: &str) -> String {
    let product = |term: &str| -> Option<i128> {
        term.split('*').map(|factor| factor.trim().parse::<i128>().ok()).product()
    };
    let total: Option<i128> = sum.split('+').map(product).sum();
    total.map(|total| total.to_string()).unwrap_or_default()
}

/// Whether the row with this `name` meets a condition of comparisons, `AND` and `OR`.
pub fn sql(condition: &str, name: &str) -> Option<bool> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"'(?:[^']|'')*'|--.*|\w+|<>|!=|\S").unwrap());
    let tokens = TOKEN.find_iter(condition).map(|token| token.as_str());
    let tokens: Vec<_> = tokens.filter(|token| !token.starts_with("--")).collect();
    let value = |token: &str| match token {
        "name" => Some(name.to_owned()),
        _ if token.parse::<u64>().is_ok() => Some(token.to_owned()),
        _ => Some(token.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'")),
    };
    let compare = |comparison: &[&str]| match *comparison {
        [left, "=", right] => Some(value(left)? == value(right)?),
        [left, "<>" | "!=", right] => Some(value(left)? != value(right)?),
        _ => None,
    };
    tokens.split(|token| token.eq_ignore_ascii_case("or")).try_fold(false, |any, terms| {
        let mut terms = terms.split(|token| token.eq_ignore_ascii_case("and"));
        Some(any | terms.try_fold(true, |all, term| Some(all & compare(term)?))?)
    })
}

/// Whether `name` meets a filter, which is a value or an object of operators.
pub fn operators(filter: &Value, name: &str) -> Option<bool> {
    let Some(filter) = filter.as_object() else { return Some(filter == name) };
    filter.iter().try_fold(!filter.is_empty(), |all, (operator, operand)| {
        let holds = match operator.as_str() {
            "$eq" => operand == name,
            "$ne" => operand != name,
            "$gt" => name > operand.as_str()?,
            "$lt" => name < operand.as_str()?,
            "$in" => operand.as_array()?.iter().any(|item| item == name),
            "$nin" => operand.as_array()?.iter().all(|item| item != name),
            "$exists" => operand.as_bool()?,
            "$regex" => Regex::new(operand.as_str()?).ok()?.is_match(name),
            _ if operator.starts_with('$') => return None,
            _ => false,
        };
        Some(all && holds)
    })
}
