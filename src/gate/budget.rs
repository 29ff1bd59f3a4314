//! The gate on what the tools cost a model.

use super::decision::Decision;
use super::wording::{listed, on};
use crate::evidence::SubjectKind;
use crate::report::{Audience, SurfaceItem, TokenCost};
use crate::spec::ListKind;

impl Decision<'_> {
    /// Every client's list has to fit, so the costliest one is judged.
    pub(super) fn budget_tokens(&mut self, budget: usize) {
        self.gate.applied.push("budget_tokens".into());
        let report = self.report;
        self.require_listings(&[ListKind::Tools]);
        let surface = report.surface.as_ref().filter(|it| !it.unlisted.contains(&ListKind::Tools));
        let Some(surface) = surface else {
            if !report.partial {
                self.gate.fail("No tools were listed, so their cost is not known. Audit a server or a catalog with tools, or leave out --budget-tokens.");
            }
            return;
        };
        let (mut cost, mut whose) = (TokenCost::of(surface), String::new());
        for (audience, view) in &surface.views {
            let whom = format!(" for {}", audience.title());
            if view.unread.contains(&ListKind::Tools) && report.has_all_tools() {
                self.gate.fail(&format!(
                    "The answer to tools/list{whom} could not be read in full, so its cost is not known."
                ));
            }
            let Some(tools) = view.lists.get(&ListKind::Tools) else { continue };
            let sent = tools.iter().filter(|it| *audience != Audience::AppsHost || !is_for_app(it));
            let own = TokenCost::of_tools(&Vec::from_iter(sent), surface);
            if own.tokens > cost.tokens {
                (cost, whose) = (own, whom);
            }
        }
        if cost.tokens > budget {
            let costliest = cost.costliest.iter();
            let shares = listed(
                costliest.map(|it| format!("{}{}", it.tokens, on(SubjectKind::Tool, &it.name))),
            );
            let shares = if shares.is_empty() { shares } else { format!(": {shares}") };
            self.gate.fail(&format!(
                "The catalog{whose} costs about {} tokens, over the budget of {budget}{shares}. Shorten it, or raise the budget.",
                cost.tokens
            ));
        }
    }
}

/// A host keeps such a tool from the model.
fn is_for_app(tool: &SurfaceItem) -> bool {
    let visibility = tool.definition.unescaped()["_meta"]["ui"]["visibility"].as_array();
    visibility.is_some_and(|callers| !callers.iter().any(|caller| *caller == "model"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::samples::{assert_fails, gate};
    use super::super::{Baseline, Thresholds};
    use super::*;
    use crate::report::{Gate, Report};

    /// It costs 100 tokens.
    fn tool(name: &str, visibility: &str) -> Value {
        let meta = json!({"ui": {"visibility": [visibility]}});
        let definition = json!({"name": name, "description": "x".repeat(372), "_meta": meta});
        json!({"name": name, "digest": "", "definition": definition})
    }

    fn offering(surface: Value) -> Report {
        Report::sample(&[]).and_surface(surface)
    }

    fn within(budget: usize, report: &Report) -> Gate {
        let thresholds = Thresholds { budget_tokens: Some(budget), ..Thresholds::default() };
        gate(report, &Baseline::NotAsked, thresholds)
    }

    #[test]
    fn the_budget_may_be_reached_and_not_passed() {
        let report = offering(json!({"tools": [tool("a", "model")]}));
        assert!(within(100, &report).passed);
        assert_fails(within(99, &report), "about 100 tokens, over the budget of 99: 100 on `a`.");
    }

    #[test]
    fn the_costliest_list_that_reaches_a_model_counts() {
        let with = |visibility| {
            let view = json!({"lists": {"tools": [tool("a", "model"), tool("b", visibility)]}});
            offering(json!({"tools": [tool("a", "model")], "views": {"apps_host": view}}))
        };
        assert!(within(100, &with("app")).passed);
        assert_fails(within(100, &with("model")), "for MCP Apps hosts costs about 200");
    }

    #[test]
    fn an_unknown_cost_fails() {
        let cut_short = offering(json!({})).and_listing_error(ListKind::Tools, 1, -32603);
        for (report, reason) in [
            (cut_short, "could not be read in full"),
            (offering(json!({"views": {"stateless": {"unread": ["tools"]}}})), "stateless clients"),
            (offering(json!({"unlisted": ["tools"]})), "No tools were listed"),
            (Report::sample_package(&[]), "No tools were listed"),
            (Report::sample(&[]).and_partial(), "partial"),
        ] {
            assert_fails(within(1000, &report), reason);
        }
    }
}
