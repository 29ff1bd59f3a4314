//! What the terminal and Markdown both say about clients.

use crate::report::{Affected, ClientRow, Report};
use crate::text::Untrusted;

/// Several times the clients that are known. A stored report can claim any number.
const MOST_ROWS: usize = 50;
const MOST_RULES: usize = 20;
const MOST_NAMED: usize = 5;

pub(super) const COLUMNS: [&str; 3] = ["Rejects", "Hides", "Cuts"];

/// Those that lose most come first.
pub(super) fn rows(report: &Report) -> Vec<&ClientRow> {
    let mut rows = Vec::from_iter(report.clients.iter().flat_map(|it| &it.table).take(MOST_ROWS));
    rows.sort_by_key(|row| (!row.loses_all_tools, row.rules.is_empty()));
    rows
}

/// A row without losses then clears no client.
pub(super) fn is_partial(report: &Report) -> bool {
    report.clients.as_ref().is_some_and(|clients| clients.partial)
}

/// One for each of [`COLUMNS`], empty where nothing is lost. `shown` escapes a name.
pub(super) fn cells(row: &ClientRow, shown: &dyn Fn(&Untrusted) -> String) -> [String; 3] {
    let [rejected, hidden, cut] = [&row.rejected, &row.hidden, &row.cut].map(|it| tools(it, shown));
    let cut = match (row.cuts_instructions, cut.is_empty()) {
        (false, _) => cut,
        (true, true) => "the instructions".to_owned(),
        (true, false) => format!("the instructions and {cut}"),
    };
    [rejected, hidden, cut]
}

fn tools(affected: &Affected, shown: &dyn Fn(&Untrusted) -> String) -> String {
    let Affected { count, tools } = affected;
    let noun = if *count == 1 { "tool" } else { "tools" };
    let names = Vec::from_iter(tools.iter().take(MOST_NAMED).map(shown));
    match count.saturating_sub(names.len()) {
        _ if *count == 0 => String::new(),
        _ if names.is_empty() => format!("{count} {noun}"),
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

/// The rules behind a row, each escaped by `shown`.
pub(super) fn causes(row: &ClientRow, shown: impl Fn(&str) -> String) -> String {
    let rules = Vec::from_iter(row.rules.iter().take(MOST_RULES).map(|id| shown(id.as_str())));
    let status = if row.documented || rules.is_empty() { "" } else { " (only reported)" };
    rules.join(", ") + status
}

/// As in "about 1200 tokens (+35)", and the method.
pub(super) fn cost(report: &Report) -> Option<(String, &Untrusted)> {
    let cost = &report.clients.as_ref()?.token_cost;
    let delta = report.diff.as_ref().and_then(|diff| diff.token_delta);
    let delta = delta.map(|delta| format!(" ({})", super::outline::signed(delta as f64)));
    Some((format!("about {} tokens{}", cost.tokens, delta.unwrap_or_default()), &cost.method))
}
