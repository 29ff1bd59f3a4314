//! What is said of many servers: one table and one verdict.

use super::section::{Row, Section};
use super::summary::{self, Verdict};
use super::text::{Text, Tone, name, prose, quoted};
use super::view::signed;
use crate::report::{ChangeClass, Fleet, Report};
use crate::text::Untrusted;

const COLUMNS: [&str; 7] =
    ["Server", "Result", "Harm", "Score", "Change", "New findings", "Breaking"];
const LONGEST_ERROR_LINE: usize = 2000;

/// Worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Unaudited,
    Failed,
    Vanished,
    Passed,
    Ungated,
}

fn worst_first(fleet: &Fleet) -> Vec<(State, &Untrusted, Option<&Report>)> {
    let audited = fleet.reports.iter().map(|report| {
        let state = match Verdict::of(report.gate.as_ref()) {
            Verdict::Passed => State::Passed,
            Verdict::Failed => State::Failed,
            Verdict::Ungated => State::Ungated,
        };
        (state, report.label(), Some(report))
    });
    let dead = fleet.unaudited.iter().map(|server| (State::Unaudited, &server.name, None));
    let gone = fleet.vanished.iter().map(|server| (State::Vanished, &server.name, None));
    let mut servers = Vec::from_iter(audited.chain(dead).chain(gone));
    servers.sort_by_key(|(state, name, _)| (*state, *name));
    servers
}

/// In the order of the table.
pub fn reports(fleet: &Fleet) -> Vec<&Report> {
    worst_first(fleet).into_iter().filter_map(|(_, _, report)| report).collect()
}

/// The header comes first. `server` makes a first cell from an icon and a name.
pub fn table(fleet: &Fleet, server: fn(&'static str, &Untrusted) -> Text) -> Vec<Row> {
    // Without a baseline, the columns that compare are left off.
    let count = if fleet.reports.iter().any(|it| it.diff.is_some()) { COLUMNS.len() } else { 4 };
    let rows = worst_first(fleet).into_iter().map(|(state, name, report)| {
        let (result, tone, icon) = match state {
            State::Unaudited => ("not audited", Tone::Bad, "❌ "),
            State::Failed => ("failed", Tone::Bad, "❌ "),
            State::Vanished => ("not listed any more", Tone::Doubtful, "⚠️ "),
            State::Passed => ("passed", Tone::Plain, "✅ "),
            State::Ungated => ("audited", Tone::Plain, "ℹ️ "),
        };
        let partial = if report.is_some_and(|it| it.partial) { " (partial)" } else { "" };
        let diff = report.and_then(|report| report.diff.as_ref());
        let cells = [
            Some(format!("{result}{partial}")),
            report.map(|report| report.open_harm().count().to_string()),
            report.map(|report| format!("{}%", report.main_score().percentage())),
            diff.and_then(|diff| diff.score_delta).map(signed),
            diff.map(|diff| diff.unwaived_new_findings().to_string()),
            diff.map(|diff| diff.changes_of(ChangeClass::Breaking).to_string()),
        ];
        let cells = cells.into_iter().take(count - 1).map(Text::from).collect();
        Row { tone, cells, ..Row::line(server(icon, name)) }
    });
    let header = Row { tone: Tone::Dim, ..Row::columns(COLUMNS.into_iter().take(count)) };
    [header].into_iter().chain(rows).collect()
}

/// As in "Gate failed · 12 servers, 1 failed, 2 not audited".
fn headline(fleet: &Fleet) -> String {
    let total = fleet.reports.len() + fleet.unaudited.len();
    let failed = fleet.reports.iter().filter(|report| report.failed_its_gate()).count();
    let counts = [(failed, "failed"), (fleet.unaudited.len(), "not audited")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let counts: String = counts.map(|(count, what)| format!(", {count} {what}")).collect();
    let shard = fleet.shard.map(|shard| format!(" · shard {}/{}", shard.index, shard.count));
    let (title, ..) = Verdict::of(fleet.gate.as_ref()).look();
    let noun = if total == 1 { "server" } else { "servers" };
    format!("{title} · {total} {noun}{counts}{}", shard.unwrap_or_default())
}

pub fn heading(fleet: &Fleet) -> Section {
    Verdict::of(fleet.gate.as_ref()).heading(headline(fleet))
}

/// What stands above a server's own part.
pub fn banner(server: &Untrusted) -> Row {
    Row::line(Tone::Strong.on("── " + name(server) + " ──"))
}

/// What follows the reports: why the other servers have none, the table, and the verdict.
pub fn ending(fleet: &Fleet) -> Vec<Section> {
    let errors = fleet.unaudited.iter().map(|server| {
        let lines = server.error.lines().map(|line| Row::line(quoted(&line, LONGEST_ERROR_LINE)));
        Section::untitled([banner(&server.name)].into_iter().chain(lines))
    });
    let mut table = table(fleet, |_, server| name(server));
    for Row { cells, .. } in &mut table {
        // No line ends in spaces.
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    }
    let gate = fleet.gate.as_ref();
    let tone = if gate.is_some_and(|gate| gate.passed) { Tone::Good } else { Tone::Bad };
    let notes = gate.iter().flat_map(|gate| &gate.notes).map(|it| Row::line("note: " + prose(it)));
    let brief = gate.map(|gate| summary::without_repeats(gate, &fleet.reports));
    let verdict = Row::line(tone.on(headline(fleet))).over(summary::reasons(brief.as_ref()));
    let last =
        [verdict.over(notes)].into_iter().chain(super::intended::for_findings(&fleet.reports));
    errors.chain([Section::untitled(table), Section::untitled(last)]).collect()
}
