//! One parser for each kind of value, whether a flag, an Action input or the config gives it.
//!
//! An error says what was expected and never repeats the value, which might be a credential.

use std::ffi::OsString;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use url::Url;

use crate::gate::Drift;
use crate::report::FailOn;
use crate::rules::{Override, RuleSet, Severity};
use crate::spec::{Client, Coordinate};

pub use crate::text::closest;

pub type Parsed<T> = Result<T, String>;

/// Far beyond any use, and far from overflowing a clock.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);
const MOST_TOKENS: usize = 1_000_000_000;
const LONGEST_NAME: usize = 100;
pub const DRIFTS: [Drift; 3] = [Drift::Breaking, Drift::Semver, Drift::Any];

pub fn percentage(text: &str) -> Parsed<u32> {
    let whole = points(text).ok().filter(|number| number.fract() == 0.0);
    whole.map(|number| number as u32).ok_or("expected a whole number from 0 to 100".into())
}

/// Percentage points.
pub fn points(text: &str) -> Parsed<f64> {
    let number = number(text, '%').filter(|number| (0.0..=100.0).contains(number));
    number.ok_or("expected a number from 0 to 100".into())
}

pub fn seconds(text: &str) -> Parsed<Duration> {
    let duration = number(text, 's').and_then(|number| Duration::try_from_secs_f64(number).ok());
    let duration = duration.filter(|duration| !duration.is_zero());
    duration
        .map(|duration| duration.min(LONGEST_WAIT))
        .ok_or("expected a number of seconds above 0".into())
}

fn number(text: &str, unit: char) -> Option<f64> {
    let text = text.trim();
    text.strip_suffix(unit).unwrap_or(text).trim_end().parse().ok()
}

pub fn count<T: FromStr + PartialOrd + From<u8> + Display>(text: &str, most: T) -> Parsed<T> {
    let count = text.trim().parse().ok().filter(|count: &T| *count >= T::from(1) && *count <= most);
    count.ok_or_else(|| format!("expected a whole number from 1 to {most}"))
}

pub fn tokens(text: &str) -> Parsed<usize> {
    count(text, MOST_TOKENS)
}

pub fn switch(text: &str) -> Parsed<bool> {
    one_of(text, [("true", true), ("false", false)])
}

pub fn fail_on(text: &str) -> Parsed<FailOn> {
    one_of(text, levels().map(|level| (level.as_str(), level)))
}

pub fn levels() -> impl Iterator<Item = FailOn> {
    [FailOn::Harm].into_iter().chain(severities().map(|(_, severity)| FailOn::AtLeast(severity)))
}

pub fn drift(text: &str) -> Parsed<Drift> {
    one_of(text, DRIFTS.map(|drift| (drift.as_str(), drift)))
}

pub fn rule_setting(text: &str) -> Parsed<Override> {
    let severities = severities().map(|(name, severity)| (name, Override::Severity(severity)));
    one_of(text, [("off", Override::Off)].into_iter().chain(severities))
}

pub fn severities() -> impl Iterator<Item = (&'static str, Severity)> {
    Severity::WORST_FIRST.into_iter().rev().map(|severity| (severity.as_str(), severity))
}

pub fn ruleset(text: &str) -> Parsed<RuleSet> {
    one_of(text, RuleSet::ALL.map(|set| (set.as_str(), set)))
}

pub fn client(text: &str) -> Parsed<Client> {
    Client::named(text.trim()).ok_or_else(|| {
        let ids = Client::ALL.map(Client::id);
        let nearest = closest(text, ids).map(|id| format!(" (did you mean `{id}`?)"));
        format!("expected one of {}{}", ids.join(", "), nearest.unwrap_or_default())
    })
}

/// Parted by commas or line breaks.
pub fn list<T>(text: &str, parse: fn(&str) -> Parsed<T>) -> Parsed<Vec<T>> {
    text.split([',', '\n']).filter(|item| !item.trim().is_empty()).map(parse).collect()
}

pub fn server_name(text: &str) -> Parsed<String> {
    let name = text.trim();
    if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(format!("expected a name of 1 to {LONGEST_NAME} characters on one line"));
    }
    Ok(name.to_owned())
}

pub fn coordinate(text: &str) -> Parsed<Coordinate> {
    text.parse::<Coordinate>().map_err(|error| error.to_string())
}

pub fn not_blank(text: &str) -> Parsed<String> {
    (!text.trim().is_empty()).then(|| text.into()).ok_or("expected a value, not a blank".into())
}

pub fn url(text: &str) -> Parsed<Url> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err("expected a URL that starts with http:// or https://".into())
        }
        Err(error) => Err(format!("expected a URL, but found one with this fault: {error}")),
    }
}

/// Kept as text, which is how issuers are compared (RFC 8414 §2).
pub fn issuer(text: &str) -> Parsed<String> {
    let url = url(text)?;
    if url.query().is_some() || url.fragment().is_some() || url.authority().contains('@') {
        return Err("expected a URL without a user, query or fragment".into());
    }
    Ok(text.trim().to_owned())
}

pub fn port(text: &str) -> Parsed<u16> {
    let port = text.trim().parse().ok().filter(|port| *port > 0);
    port.ok_or("expected a port from 1 to 65535".into())
}

/// Words with shell-style quoting. No shell runs them.
pub fn command(text: &str) -> Parsed<Vec<OsString>> {
    match shlex::split(text) {
        None => Err("a quote is not closed".into()),
        Some(words) if words.is_empty() => Err("expected a command".into()),
        Some(words) => Ok(words.into_iter().map(OsString::from).collect()),
    }
}

pub fn one_of<T>(text: &str, choices: impl IntoIterator<Item = (&'static str, T)>) -> Parsed<T> {
    let mut names = Vec::new();
    for (name, choice) in choices {
        if name.eq_ignore_ascii_case(text.trim()) {
            return Ok(choice);
        }
        names.push(name.to_ascii_lowercase());
    }
    Err(format!("expected one of {}", names.join(", ")))
}

pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(typed, known).map(|name| format!("Did you mean `{name}`?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_may_carry_their_unit_and_must_be_in_range() {
        assert_eq!([" 85 ", "85%", "85.0"].map(percentage), [Ok(85), Ok(85), Ok(85)]);
        assert_eq!(seconds("1.5s"), Ok(Duration::from_millis(1500)));
        for text in ["", "101", "-1", "0.85", "NaN", "inf", "8,5"] {
            assert!(percentage(text).is_err(), "{text}");
        }
        for text in ["0", "-1", "NaN", "inf", "5m", "5ms"] {
            assert!(seconds(text).is_err(), "{text}");
        }
    }
}
