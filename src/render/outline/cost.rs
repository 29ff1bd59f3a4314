//! What the catalog costs a model, and which tools changed that.

use super::section::{Row, Section};
use super::text::{Text, Tone, joined, name, prose, words};
use super::view::{View, signed};
use crate::report::{MOST_COSTLIEST, TokenCost, ToolCostChange};

/// As in "Catalog cost: about 1200 tokens (+35), at" and the method, and then the tools.
pub fn lines(view: &View) -> Section {
    let report = view.report;
    let has_all = report.has_all_tools();
    let Some(surface) = report.surface.as_ref().filter(|it| has_all || !it.tools.is_empty()) else {
        return Section::default();
    };
    let cost = match &report.clients {
        Some(clients) => clients.token_cost.clone(),
        None => TokenCost::of(surface),
    };
    let delta = report.diff.as_ref().and_then(|diff| diff.token_delta);
    if view.is_brief() && delta == Some(0) && view.in_diff(|it| &it.token_changes).is_empty() {
        return Section::default();
    }
    let delta = delta.map(|delta| format!(" ({})", signed(delta as f64)));
    let bound = if has_all { "about" } else { "at least" };
    let total = Tone::Key.on("Catalog cost:") + format!(" {bound} {} tokens", cost.tokens);
    let method = (!view.is_brief()).then(|| ", " + Tone::Dim.on("at " + prose(&cost.method)));
    let total = total + delta + method;
    let changes = view.in_diff(|diff| &diff.token_changes).iter().take(MOST_COSTLIEST);
    let tools = joined(changes.map(share), ", ");
    let tools = (!tools.is_empty()).then(|| "Most changed in cost: " + tools);
    if view.is_brief() {
        return Section::untitled([Row::line(total + tools.map(|tools| ". " + tools))]);
    }
    let stop = (!view.is_terminal()).then_some(".");
    Section::untitled([total].into_iter().chain(tools).map(|line| Row::line(line + stop)))
}

fn share(change: &ToolCostChange) -> Text {
    let tool = change.name.as_ref().map_or(words("a tool without a name"), name);
    tool + format!(" ({})", signed(change.delta as f64))
}
