//! What a smoke run does, from setup to teardown.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::exercise::Exercise;
use super::line::Outcome;
use super::outcome::{Behaviour, Smoke, SmokeCoverage, SmokeSummary};
use super::run::{Remembered, SmokeRun};
use super::tools::{self, Role};
use super::{fields, judge};
use crate::checks::shared::{CheckVerdict, INCOMPLETE_LIST, LONGEST_MESSAGE, PAST_DEADLINE};
use crate::rules::smoke_checks::Check;
use crate::spec::ListKind;

const UNKNOWN_TOOL: &str = "mcpscore_smoke_nonexistent_tool";
const LONGEST_TURN: Duration = Duration::from_secs(20);

impl SmokeRun<'_> {
    /// All but teardown.
    pub async fn check(&mut self, deadline: Instant) {
        let outcome = timeout_at(deadline, Box::pin(self.all(deadline))).await;
        self.reason = outcome.unwrap_or_else(|_| Err(PAST_DEADLINE.to_owned())).err();
    }

    /// Tears down, whatever has happened.
    pub async fn finish(mut self) -> (Smoke, Vec<Behaviour>) {
        for step in self.plan.teardown.iter().take(if self.has_begun { usize::MAX } else { 0 }) {
            if let Err(reason) = self.step("Teardown", step).await {
                self.reason.get_or_insert(reason);
                break;
            }
        }
        self.line.hang_up().await;
        let redactor = self.line.console.redactor();
        let names =
            self.tools.iter().map(|tool| redactor.text(tool["name"].as_str().unwrap_or_default()));
        let places: HashMap<_, _> = names.zip(0..).collect();
        self.checks.sort_by_key(|(check, it)| {
            (
                *check,
                it.tool_name
                    .as_ref()
                    .filter(|_| *check != Check::Case)
                    .and_then(|it| places.get(it))
                    .copied(),
            )
        });
        let checks = Vec::from_iter(self.checks.into_iter().map(|(_, check)| check));
        self.remembered.retain(|_| self.plan.is_on(Check::BehaviourKept));
        for fields in self.remembered.iter_mut().flat_map(|it| &mut it.came_to) {
            fields::mark_data(fields, &self.harvest.seen);
        }
        let behaviour = self.remembered.into_iter().map(|Remembered { tool, call, came_to }| {
            let refusal = came_to.as_ref().err().map(|told| judge::masked(told, redactor));
            let fields = came_to
                .unwrap_or_default()
                .into_iter()
                .map(|(path, it)| (redactor.text(&path), it));
            Behaviour {
                tool: redactor.text(&tool),
                calls: vec![redactor.text(&call)],
                shape: fields.collect(),
                refusal,
            }
        });
        let smoke = Smoke {
            executed: !checks.is_empty(),
            reason: self.reason.map(|reason| redactor.text(&reason).shortened(LONGEST_MESSAGE)),
            call_all: self.plan.call_all,
            summary: SmokeSummary::of(&checks),
            coverage: SmokeCoverage {
                tools_called: self.called.len(),
                tools_total: self.evidence.tools().seen().len(),
                calls: self.calls,
            },
            checks,
            planned: self.plan.dry_run.then_some(self.listed),
            only_prepares: self.plan.only_prepares,
        };
        (smoke, Behaviour::grouped(behaviour))
    }

    /// A fault of the config stops the run before any tool is called.
    async fn all(&mut self, deadline: Instant) -> Result<(), String> {
        let (plan, catalog) = (self.plan, self.evidence.tools());
        if self.evidence.is_partial() {
            return Err("The audit is partial. Give it a valid credential.".to_owned());
        }
        if ListKind::ALL.iter().all(|list| self.evidence.catalog(*list).listing.is_none()) {
            return Err("The server declares no tools. Run it without smoke checks.".to_owned());
        }
        let names = BTreeSet::from_iter(self.tools.iter().filter_map(|tool| tool["name"].as_str()));
        if !plan.is_of_base && !catalog.is_incomplete() {
            tools::check_names(plan, &names)?;
            tools::check_arguments(plan, &self.tools, &self.captures).await?;
        }
        self.has_begun = true;
        if !self.script("Setup", &plan.setup).await? && !plan.is_of_base {
            return Err("A step of the setup was not met.".to_owned());
        }
        if plan.only_prepares {
            return Ok(());
        }
        // The base runs them too, so that its tools meet the same data.
        for case in plan.cases.iter().filter(|_| plan.is_on(Check::Case)) {
            self.script(&format!("Case \"{}\"", case.name), &case.steps).await?;
        }
        self.generated(deadline).await?;
        if plan.is_of_base {
            return Ok(());
        }
        self.unknown_tool(&names).await?;
        if let Some(tools) =
            plan.filesystem.as_ref().filter(|_| plan.is_on(Check::FilesystemBoundary))
        {
            self.filesystem(tools).await?;
        }
        if let Some(tool) = plan.network.as_ref().filter(|_| plan.is_on(Check::NetworkBoundary)) {
            self.network(tool).await?;
        }
        if catalog.is_incomplete() { Err(INCOMPLETE_LIST.to_owned()) } else { Ok(()) }
    }

    async fn generated(&mut self, deadline: Instant) -> Result<(), String> {
        // Before any write, which could delete what is listed.
        if !self.plan.is_of_base {
            self.resources().await?;
            self.prompts().await?;
        }
        let mut due = Vec::new();
        for (tool, reason) in tools::consent(&self.tools, self.plan) {
            match reason {
                Some(reason) => self.spare(tool["name"].as_str().unwrap_or_default(), reason),
                None => due.push(tool),
            }
        }
        due.sort_by_key(|tool| (Role::of(tool), tools::required(tool)));
        // What makes things may need the ids of those that exist.
        if due.first().is_some_and(|tool| Role::of(tool) == Role::Makes)
            && self.plan.is_on(Check::ValidArguments)
        {
            for tool in
                due.iter().filter(|it| Role::of(it) == Role::Reads && tools::required(it) == 0)
            {
                Exercise::of(self, tool, Instant::now()).first_look().await?;
            }
        }
        for (done, tool) in due.iter().enumerate() {
            let name = tool["name"].as_str().unwrap_or_default();
            self.line.console.progress(&format!("Calling {name} ({} of {})", done + 1, due.len()));
            let share = deadline.saturating_duration_since(Instant::now())
                / (2 * (due.len() - done)) as u32;
            let until = Instant::now() + share.min(LONGEST_TURN);
            Box::pin(Exercise::of(self, tool, until).all()).await?;
        }
        Ok(())
    }

    async fn unknown_tool(&mut self, names: &BTreeSet<&str>) -> Result<(), String> {
        let (check, catalog) = (Check::UnknownTool, self.evidence.tools());
        if !catalog.is_usable() || catalog.is_incomplete() || !self.plan.is_on(check) {
            let reason = "Without the whole list of tools, no name is known to be free.";
            self.conclude(check, None, CheckVerdict::Skip, reason, Value::Null);
            return Ok(());
        }
        let mut spare = [UNKNOWN_TOOL.to_owned()]
            .into_iter()
            .chain((2..).map(|it| format!("{UNKNOWN_TOOL}_{it}")));
        let name = spare.find(|it| !names.contains(it.as_str())).unwrap_or_default();
        if self.plan.dry_run {
            self.list(format!("{name} {{}}"));
            return Ok(());
        }
        let answer = self.line.call(&json!({"name": name}), &json!({})).await?;
        let mut details = self.details(&answer, None);
        details.as_object_mut().map(|members| members.shift_remove("called"));
        details["requested_tool"] = name.into();
        let advice = match answer.outcome() {
            Outcome::Refused { code: None, .. } => {
                " The specification asks for a JSON-RPC error, but the official SDKs answer so too."
            }
            _ => "",
        };
        let message = format!("A call to an unknown tool {}.{advice}", answer.told());
        self.conclude(check, None, judge::of_invalid(&answer), &message, details);
        Ok(())
    }
}
