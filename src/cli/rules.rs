//! `mcpscore rules`: lists the rules, or explains one.

use serde_json::{Value, json};

use crate::config::values;
use crate::render::rule_text;
use crate::rules::smoke_checks::Check;
use crate::rules::{self, Registered, RuleInfo, RuleSet};
use crate::support::Error;

const MOST_SUGGESTIONS: usize = 5;

#[derive(clap::Args)]
pub(super) struct RulesArguments {
    /// The rule to explain [default: list the rules]
    id: Option<String>,
    /// The rules to list [default: standard]
    #[arg(long, value_name = "NAME", value_parser = values::ruleset)]
    ruleset: Option<RuleSet>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl RulesArguments {
    pub fn answer(&self) -> Result<String, Error> {
        let (text, data) = match &self.id {
            Some(id) => explained(&id.trim().to_ascii_lowercase().replace('-', "_"))?,
            None => {
                let set = self.ruleset.unwrap_or_default();
                let mut rules: Vec<RuleInfo> = rules::all().filter(|it| it.runs_in(set)).collect();
                rules.sort_by_key(|rule| !rule.impact.effect.is_harm());
                (rule_text::list(&rules), rules.iter().map(rule_text::data).collect())
            }
        };
        Ok(if self.json { format!("{data:#}\n") } else { text })
    }
}

fn explained(id: &str) -> Result<(String, Value), Error> {
    Ok(match rules::look_up(id).ok_or_else(|| unknown(id))? {
        Registered::Rule(rule) => (rule_text::explanation(&rule), rule_text::data(&rule)),
        Registered::Smoke(check) => explained_check(check),
        Registered::Security(it) => (rule_text::check_explanation(it), rule_text::check_data(it)),
        Registered::Retired(reason) => {
            let text = format!("{id} is retired and runs in no rule set. {reason}\n");
            (text, json!({"rule_id": id, "retired": reason, "rulesets": []}))
        }
    })
}

fn explained_check(check: Check) -> (String, Value) {
    let (id, title, fix, url) = (check.id(), check.title(), check.fix(), check.basis().url());
    let text = format!(
        "{id} is a smoke check. {title}.\n{fix}\n\
         It runs with --smoke, outside the score. Under [rules] it can only be \"off\".\n{url}\n"
    );
    let data = json!({
        "rule_id": id,
        "rule_name": title,
        "smoke_check": true,
        "rulesets": [],
        "basis": check.basis().label(),
        "basis_url": url,
    });
    (text, data)
}

fn unknown(typed: &str) -> Error {
    let mut likely: Vec<&str> = rules::ids().filter(|id| id.contains(typed)).collect();
    if likely.is_empty() {
        likely.extend(values::closest(typed, rules::ids()));
    }
    let next_step = match likely.len() {
        1..=MOST_SUGGESTIONS => format!("Did you mean `{}`?", likely.join("` or `")),
        _ => "`mcpscore rules` lists every id.".to_owned(),
    };
    Error::usage(format!("there is no rule `{typed}`"), next_step)
}
