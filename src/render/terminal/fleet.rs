//! Many servers for a person: their reports, then one table and one verdict.

use super::{BAD, BOLD, DIM, DOUBTFUL, GOOD, name, paint, terminal};
use crate::render::fleet::{COLUMNS, State, column_count, headline, rows};
use crate::render::statement::sentence;
use crate::report::Fleet;

/// Of more servers, only those that failed are shown in full.
const MOST_IN_FULL: usize = 10;

pub fn terminal_of_fleet(fleet: &Fleet) -> String {
    let is_few = fleet.reports.len() <= MOST_IN_FULL;
    let heading = |server| paint(BOLD, format!("── {} ──", name(server)));
    let mut text = String::new();
    for report in fleet.reports.iter().filter(|report| is_few || report.failed_its_gate()) {
        text += &format!("{}\n{}\n", heading(report.label()), terminal(report));
    }
    for server in &fleet.unaudited {
        let lines = server.error.lines().map(|line| line.shortened(2000).terminal() + "\n");
        text += &format!("{}\n{}\n", heading(&server.name), lines.collect::<String>());
    }
    text += &table(fleet);
    let gate = fleet.gate.clone().unwrap_or_default();
    text += &format!("\n{}\n", paint(if gate.passed { GOOD } else { BAD }, headline(fleet)));
    text.extend(gate.reasons.iter().map(|reason| format!("  - {}\n", sentence(reason))));
    text.extend(gate.notes.iter().map(|note| format!("  note: {}\n", sentence(note))));
    text
}

fn table(fleet: &Fleet) -> String {
    let mut lines = vec![(DIM, COLUMNS.map(String::from).to_vec())];
    lines.extend(rows(fleet).iter().map(|row| {
        let style = match row.state {
            State::Unaudited | State::Failed => BAD,
            State::Vanished => DOUBTFUL,
            State::Passed | State::Ungated => anstyle::Style::new(),
        };
        (style, [&[name(row.name)], &row.cells()[..]].concat())
    }));
    let width = |column: usize| lines.iter().map(|(_, cells)| cells[column].chars().count()).max();
    let widths: Vec<usize> = (0..column_count(fleet)).filter_map(width).collect();
    let shown = lines.iter().map(|(style, cells)| {
        let padded = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        paint(*style, padded.collect::<String>().trim_end()) + "\n"
    });
    shown.collect()
}
