//! The way on from a failed gate, and the lines that accept breaking changes one at a time.

use super::section::{Kind, Row, Section};
use super::text::{Text, Tone, name, words};
use super::view::View;
use crate::report::{ChangeClass, Report, SurfaceChange};
use crate::text::Untrusted;

const MOST_WAIVERS: usize = 10;
const MOST_WAIVERS_ON_A_TERMINAL: usize = 3;
/// A longer name or pointer is of no use in a comment.
const LONGEST_VALUE: usize = 200;

fn next(step: &'static str) -> Text {
    Tone::Hint.on("Next:") + " " + step
}

/// For findings and breaks. Any other reason of a gate ends with a next step of its own.
pub fn next_step(view: &View) -> Section {
    let keep = "keep the old form working. If a break is intended, add its lines to the config:";
    let of_breaks = with_tables(next(keep), tables(view, MOST_WAIVERS_ON_A_TERMINAL));
    // Of many servers, the one verdict at the end has it.
    let alone = Some(view.report).filter(|report| report.name.is_none());
    Section::untitled(for_findings(alone).into_iter().chain(of_breaks))
}

pub fn for_findings<'r>(reports: impl IntoIterator<Item = &'r Report>) -> Option<Row> {
    let mend = "apply each fix above, or accept the finding under [[waivers]] in the config.";
    let mut failed = reports.into_iter().filter(|report| report.failed_its_gate());
    let has_findings = failed.any(|report| {
        report.gate.iter().any(|gate| !gate.findings.is_empty())
            || report.smoke_findings().any(|it| it.waived.is_none() && !it.is_advice())
    });
    has_findings.then(|| Row::line(next(mend)))
}

pub fn waivers(view: &View) -> Section {
    let version = view.report.diff.as_ref().and_then(|diff| diff.next_version.as_ref());
    let version =
        version.map(|version| " it asks for version " + name(version) + ". To accept it,");
    let lead =
        Tone::Strong.on("If a break is intended,") + version + " add its lines to the config:";
    Section::untitled(with_tables(words(lead), tables(view, MOST_WAIVERS)))
}

fn with_tables(lead: Text, tables: Vec<Vec<String>>) -> Option<Row> {
    let below = tables.join(&String::new()).into_iter().map(Text::from).collect();
    (!tables.is_empty()).then(|| Row { below, ..Row::new(Kind::Toml, lead) })
}

fn tables(view: &View, most: usize) -> Vec<Vec<String>> {
    let report = view.report;
    let is_gated =
        report.gate.iter().any(|it| !it.passed && it.applied.contains(&"fail_on_drift".into()));
    let breaks = view.in_diff(|diff| &diff.surface_changes).iter().filter(|change| {
        let fits = [&change.subject(), &change.pointer, &change.code]
            .iter()
            .all(|it| it.unescaped().len() <= LONGEST_VALUE);
        is_gated && fits && change.class == ChangeClass::Breaking && change.waived.is_none()
    });
    let mut tables = Vec::from_iter(breaks.take(most).map(|change| table(view, change)));
    tables.dedup();
    tables
}

fn table(view: &View, change: &SurfaceChange) -> Vec<String> {
    let config = view.report.config.as_ref().map(|config| config.source.unescaped());
    let tool = if config.is_some_and(|path| path.ends_with("pyproject.toml")) {
        "tool.mcpscore."
    } else {
        ""
    };
    let members = [
        ("change", Some(change.code.clone())),
        ("subject", Some(change.subject())),
        ("pointer", Some(change.pointer.clone()).filter(|it| !it.unescaped().is_empty())),
        ("server", view.report.name.clone()),
        ("reason", Some("Say why here".into())),
    ];
    let lines =
        members.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", string(&value?))));
    [format!("[[{tool}waivers]]")].into_iter().chain(lines).collect()
}

/// A TOML string in which nothing can end a fence, hide, or pass for our marker.
fn string(text: &Untrusted) -> String {
    let escaped = text.unescaped().chars().map(|character| match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' | ' ' | '_' | '-' | '.' | '/' | '$' => {
            character.to_string()
        }
        '\0'..='\u{ffff}' => format!("\\u{:04X}", u32::from(character)),
        _ => format!("\\U{:08X}", u32::from(character)),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hostile_name_is_inert_and_reads_back_the_same() {
        let hostile = "a\"\n```<!-- @b \u{202e}\u{1f600}\\";
        let line = format!("subject = {}", string(&hostile.into()));
        assert!(!line.contains(['`', '<', '@', '\n']));
        assert_eq!(line.parse::<toml::Table>().unwrap()["subject"].as_str(), Some(hostile));
    }
}
