//! The table of clients, and the line on what the catalog costs.

use super::layout::{Section, table_row};
use crate::render::clients::{self, COLUMNS};
use crate::render::inert::{code, prose};
use crate::render::outline::{LONGEST_NAME, LONGEST_SENTENCE};
use crate::report::{ClientRow, Finding, Report};
use crate::rules;

const TITLE: &str = "Clients";

pub(super) fn cost(report: &Report) -> String {
    let line =
        |(cost, method)| format!("Catalog cost: {cost}, at {}.\n", prose(method, LONGEST_SENTENCE));
    clients::cost(report).map(line).unwrap_or_default()
}

/// Folded unless it has news: a loss, and beside a baseline a new one.
pub(super) fn table(report: &Report) -> Section {
    let rows = clients::rows(report);
    let mut lines = Vec::from_iter(rows.iter().map(|row| line(row, clients::is_partial(report))));
    if let Some(first) = lines.first_mut() {
        let header = format!("| Client | {} | Why |\n|---|---|---|---|---|\n", COLUMNS.join(" | "));
        first.insert_str(0, &header);
    }
    let is_of_clients = |finding: &Finding| rules::clients::is_rule(finding.rule_id.as_str());
    let is_new =
        report.diff.as_ref().is_none_or(|diff| diff.new_findings.iter().any(is_of_clients));
    if is_new && rows.iter().any(|row| !row.rules.is_empty()) {
        Section::open(TITLE, lines)
    } else {
        Section::folded(TITLE, lines)
    }
}

fn line(row: &ClientRow, is_partial: bool) -> String {
    let title = prose(&row.title, LONGEST_NAME);
    let client = match (row.loses_all_tools, row.rules.is_empty()) {
        (true, _) => format!("❌ {title}: **no tool can be used**"),
        (false, false) => format!("⚠️ {title}"),
        (false, true) if is_partial => format!("{title} (checked only in part)"),
        (false, true) => format!("✅ {title}"),
    };
    let cells = clients::cells(row, &|name| code(name, LONGEST_NAME));
    table_row(client, cells.into_iter().chain([clients::causes(row, |id| format!("`{id}`"))]))
}
