//! What the table of many servers says, whatever the format.

use super::outline::{self, Verdict};
use crate::report::{ChangeClass, Fleet, Report};
use crate::text::Untrusted;

pub(super) const COLUMNS: [&str; 6] =
    ["Server", "Result", "Score", "Change", "New findings", "Breaking"];

/// Worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Unaudited,
    Failed,
    Vanished,
    Passed,
    Ungated,
}

pub(super) struct Row<'f> {
    pub name: &'f Untrusted,
    pub state: State,
    pub report: Option<&'f Report>,
}

impl Row<'_> {
    /// The columns after the name.
    pub fn cells(&self) -> [String; 5] {
        let state = match self.state {
            State::Unaudited => "not audited",
            State::Failed => "failed",
            State::Vanished => "not listed any more",
            State::Passed => "passed",
            State::Ungated => "audited",
        };
        let partial = if self.report.is_some_and(|it| it.partial) { " (partial)" } else { "" };
        let diff = self.report.and_then(|report| report.diff.as_ref());
        let cells = [
            Some(format!("{state}{partial}")),
            self.report.map(|report| format!("{}%", report.main_score().percentage())),
            diff.and_then(|diff| diff.score_delta).map(outline::signed),
            diff.map(|diff| diff.unwaived_new_findings().to_string()),
            diff.map(|diff| diff.changes_of(ChangeClass::Breaking).to_string()),
        ];
        cells.map(Option::unwrap_or_default)
    }
}

pub(super) fn rows(fleet: &Fleet) -> Vec<Row<'_>> {
    let audited = fleet.reports.iter().map(|report| {
        let state = match Verdict::of(report) {
            Verdict::Passed => State::Passed,
            Verdict::Failed => State::Failed,
            Verdict::Ungated => State::Ungated,
        };
        Row { name: report.label(), state, report: Some(report) }
    });
    let dead = fleet.unaudited.iter().map(|server| (&server.name, State::Unaudited));
    let gone = fleet.vanished.iter().map(|server| (&server.name, State::Vanished));
    let absent = dead.chain(gone).map(|(name, state)| Row { name, state, report: None });
    let mut rows: Vec<Row> = audited.chain(absent).collect();
    rows.sort_by_key(|row| (row.state, row.name));
    rows
}

/// Without a baseline, the columns that compare are left off.
pub(super) fn column_count(fleet: &Fleet) -> usize {
    if fleet.reports.iter().any(|report| report.diff.is_some()) { COLUMNS.len() } else { 3 }
}

/// As in "Gate failed · 12 servers, 1 failed, 2 not audited".
pub(super) fn headline(fleet: &Fleet) -> String {
    let total = fleet.reports.len() + fleet.unaudited.len();
    let failed = fleet.reports.iter().filter(|report| report.failed_its_gate()).count();
    let counts = [(failed, "failed"), (fleet.unaudited.len(), "not audited")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let counts: String = counts.map(|(count, what)| format!(", {count} {what}")).collect();
    let shard = fleet.shard.map(|shard| format!(" · shard {}/{}", shard.index, shard.count));
    let title = Verdict::of_gate(fleet.gate.as_ref()).title();
    let noun = if total == 1 { "server" } else { "servers" };
    format!("{title} · {total} {noun}{counts}{}", shard.unwrap_or_default())
}
