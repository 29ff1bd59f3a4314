//! What each client would lose, and what the catalog costs.

use super::{BAD, BOLD, DIM, name, paint};
use crate::render::clients::{self, COLUMNS};
use crate::render::statement::sentence;
use crate::report::{ClientRow, Report};

pub(super) fn paragraph(report: &Report) -> Vec<String> {
    let Some((cost, method)) = clients::cost(report) else { return Vec::new() };
    let (unharmed, harmed): (Vec<_>, Vec<_>) =
        clients::rows(report).into_iter().partition(|row| row.rules.is_empty());
    let width = harmed.iter().map(|row| name(&row.title).chars().count()).max().unwrap_or(0);
    let mut lines = vec![paint(BOLD, "Clients")];
    lines.extend(harmed.iter().flat_map(|row| losses(row, width)));
    if !unharmed.is_empty() {
        let titles = Vec::from_iter(unharmed.iter().map(|row| name(&row.title)));
        let state = if clients::is_partial(report) {
            "Checked only in part"
        } else {
            "No known limit is broken in"
        };
        lines.push(format!("  {state}: {}", titles.join(", ")));
    }
    let method = paint(DIM, format!("at {}", sentence(method)));
    lines.push(format!("{} {cost}, {method}", paint(BOLD, "Catalog cost:")));
    lines
}

fn losses(row: &ClientRow, width: usize) -> [String; 2] {
    let cells = COLUMNS.iter().zip(clients::cells(row, &name)).filter(|(_, it)| !it.is_empty());
    let losses = cells.map(|(verb, cell)| format!("{} {cell}", verb.to_lowercase()));
    let all = row.loses_all_tools.then(|| paint(BAD, "no tool can be used"));
    [
        format!("  {:width$}  {}", name(&row.title), Vec::from_iter(losses.chain(all)).join("; ")),
        paint(DIM, format!("  {:width$}  {}", "", clients::causes(row, str::to_owned))),
    ]
}
