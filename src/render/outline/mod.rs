//! What the terminal, Markdown and JUnit say about a result, as data. They only draw it.

mod changes;
mod checks;
mod clients;
mod cost;
pub mod fleet;
mod intended;
mod matrix;
pub mod release;
mod rules;
mod scores;
mod section;
pub mod summary;
mod text;
mod view;
mod word_diff;

pub use section::{Kind, Outcome, Place, Row, Section, Source};
pub use text::{Span, Text, Tone, name, prose, quoted, sentence, words};
pub use view::{Format, MOST_EXCHANGES, MarkdownOptions, View, exchange, statement, subject_of};
pub use word_diff::Mark;
#[cfg(test)]
pub use word_diff::word_diff;

use crate::report::ChangeClass::{Breaking, Compatible, Review};
use Format::{Junit, Markdown, Terminal};
use Place::{Folded, Foot, Head, Open};
use view::Concern::{Harm, Pressing};

/// The formats that show a section, its place in them, and what writes it.
type Entry = (&'static [Format], Place, fn(&View) -> Section);

/// Within a place, this is the order of reading, and the order in which sections keep their room.
/// Any format can draw any section, so a new one is a function and a line here.
const SECTIONS: &[Entry] = &[
    (&[Terminal], Head, summary::heading),
    (&[Markdown], Head, |view| summary::notices(view.options)),
    (&[Markdown], Head, summary::headline),
    (&[Markdown], Head, summary::reasons_and_caveats),
    (&[Markdown], Head, scores::table_or_moves),
    (&[Markdown], Head, cost::lines),
    (&[Markdown], Head, checks::smoke_tally),
    (&[Markdown], Head, checks::security_tally),
    (&[Terminal, Markdown], Open, summary::base_output),
    (&[Terminal], Open, checks::security_failures),
    (&[Terminal], Open, rules::failures),
    (&[Terminal], Open, |view| changes::of_class(view, Breaking)),
    (&[Terminal], Open, |view| changes::of_class(view, Review)),
    (&[Terminal], Open, |view| changes::of_class(view, Compatible)),
    (&[Markdown], Open, checks::security_failed),
    (&[Markdown], Open, |view| changes::by_item(view, Breaking)),
    (&[Markdown], Open, |view| rules::failed(view, "Harm", Harm)),
    (&[Markdown], Open, rules::unasked),
    (&[Markdown], Open, rules::already_failing),
    (&[Markdown], Open, |view| rules::failed(view, "Failed rules", Pressing)),
    (&[Markdown], Open, checks::smoke_failed),
    (&[Markdown], Open, |view| changes::by_item(view, Review)),
    (&[Markdown], Open, clients::table),
    (&[Markdown], Open, matrix::whole),
    (&[Terminal, Markdown], Open, rules::lost),
    (&[Terminal], Open, rules::passing_now),
    (&[Terminal], Open, |view| unless_brief(view, rules::dropped)),
    (&[Terminal], Open, |view| unless_brief(view, clients::losses)),
    (&[Terminal], Open, checks::smoke),
    (&[Terminal], Open, checks::security),
    (&[Terminal], Open, matrix::narrow),
    (&[Terminal], Open, rules::advice_in_brief),
    (&[Markdown], Open, rules::fixed),
    (&[Junit], Open, |view| rules::cases(view, "Server", view.report.server_part())),
    (&[Junit], Open, |view| rules::cases(view, "Package", view.report.package_part())),
    (&[Junit], Open, checks::smoke_cases),
    (&[Junit], Open, checks::security_cases),
    (&[Junit], Open, changes::cases),
    (&[Markdown], Folded, rules::new_advice),
    (&[Markdown], Folded, rules::advice),
    (&[Markdown], Folded, rules::waived),
    (&[Markdown], Folded, checks::security_waived),
    (&[Markdown], Folded, |view| changes::by_item(view, Compatible)),
    (&[Markdown], Folded, rules::dropped),
    (&[Markdown], Folded, checks::smoke_skipped),
    (&[Markdown], Folded, checks::security_skipped),
    (&[Markdown], Folded, checks::security_planned),
    (&[Markdown], Foot, intended::waivers),
    (&[Markdown], Foot, scores::folded),
    (&[Markdown], Foot, summary::refresh),
    (&[Markdown], Foot, summary::subject),
    (&[Terminal], Foot, rules::old_findings),
    (&[Terminal], Foot, cost::lines),
    (&[Terminal], Foot, |view| unless_brief(view, scores::lines)),
    (&[Terminal], Foot, summary::notes),
    // Last, where the eye comes to rest.
    (&[Terminal], Foot, summary::verdict),
    (&[Terminal], Foot, intended::next_step),
    (&[Junit], Foot, |view| summary::gate_case(view.report.gate.as_ref())),
];

fn unless_brief(view: &View, write: fn(&View) -> Section) -> Section {
    if view.is_brief() { Section::default() } else { write(view) }
}

/// Those that have something to say, in the order of reading.
pub fn sections(view: &View) -> Vec<Section> {
    let entries = SECTIONS.iter().filter(|(formats, ..)| formats.contains(&view.format));
    let mut sections = Vec::from_iter(entries.map(|(_, place, write)| {
        let section = write(view);
        Section { place: section.place.max(*place), ..section }
    }));
    sections.retain(|section| !section.rows.is_empty());
    sections.sort_by_key(|section| section.place);
    sections
}
