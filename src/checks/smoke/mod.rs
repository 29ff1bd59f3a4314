//! Smoke checks: calls, one at a time, that show whether the tools do what they promise.

mod boundaries;
mod captures;
mod errors;
mod exercise;
mod fields;
mod harvest;
mod items;
mod judge;
mod line;
pub mod outcome;
pub mod plan;
mod results;
mod steps;
mod tools;

pub use boundaries::Fixtures;
pub use captures::Captures;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::shared::{CheckVerdict, INCOMPLETE_LIST, LONGEST_MESSAGE, PAST_DEADLINE};
use crate::collect::{McpClient, Route, ServerPlan};
use crate::evidence::{Evidence, FindingSubject};
use crate::rules::smoke_checks::Check;
use crate::spec::ListKind;
use crate::support::Console;
use crate::text::Untrusted;
use exercise::{Exercise, Failures, Remembered};
use harvest::Harvest;
use line::{Answer, Line, Outcome};
use outcome::{Behaviour, Smoke, SmokeCheck, SmokeCoverage, SmokeSummary};
use plan::SmokePlan;
use tools::Role;

const UNKNOWN_TOOL: &str = "mcpscore_smoke_nonexistent_tool";
const LONGEST_TURN: Duration = Duration::from_secs(20);

/// Checks the tools that an audit listed, in a conversation of its own.
pub struct SmokeRun<'a> {
    plan: &'a SmokePlan,
    evidence: &'a Evidence,
    fixtures: &'a Fixtures,
    /// Those that have a name.
    tools: Vec<&'a Value>,
    line: Line<'a>,
    pub captures: Captures,
    harvest: Harvest,
    checks: Vec<(Check, SmokeCheck)>,
    /// By tool, of the calls before its turn.
    early_failures: HashMap<&'a str, Failures>,
    remembered: Vec<Remembered>,
    called: BTreeSet<&'a str>,
    calls: usize,
    /// What a dry run would have sent.
    listed: Vec<Untrusted>,
    /// Setup has begun, so teardown is due.
    has_begun: bool,
    /// Why some checks, or all, were not made.
    reason: Option<String>,
}

impl<'a> SmokeRun<'a> {
    pub fn new(
        server: &'a ServerPlan,
        evidence: &'a Evidence,
        plan: &'a SmokePlan,
        fixtures: &'a Fixtures,
        console: &'a Console,
    ) -> Self {
        let tools = evidence.tools().seen().into_iter().filter_map(|item| item.raw());
        let mut run = Self {
            plan,
            evidence,
            fixtures,
            tools: tools.filter(|tool| tool["name"].is_string()).collect(),
            line: Line {
                server,
                route: Route::to_tools(evidence),
                console,
                client: None,
                was_cut: false,
            },
            captures: Captures::of(plan),
            harvest: Harvest::default(),
            checks: Vec::new(),
            early_failures: HashMap::new(),
            remembered: Vec::new(),
            called: BTreeSet::new(),
            calls: 0,
            listed: Vec::new(),
            has_begun: false,
            reason: None,
        };
        let of_steps = plan.steps().map(|step| &step.arguments);
        let named = plan.arguments.iter().map(|(_, given)| given).chain(of_steps);
        named.flat_map(|given| given.values()).for_each(|value| run.protect(value));
        run
    }

    /// Keeps generated calls from writing to what the value names.
    pub fn protect(&mut self, value: &Value) {
        self.harvest.protect(value);
    }

    /// A process holds what setup made, so the security plan has to speak to the same one.
    pub fn conversation(&mut self) -> Option<&mut Option<McpClient>> {
        (!self.plan.setup.is_empty()).then_some(&mut self.line.client)
    }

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

    async fn call(&mut self, tool: &'a Value, arguments: &Value) -> Result<Answer, String> {
        let answer = self.line.call(tool, arguments).await?;
        self.called.extend(tool["name"].as_str());
        self.calls += 1;
        if answer.observation.is_err() {
            self.harvest.forget_our_own();
        }
        Ok(answer)
    }

    fn is_session(&self) -> bool {
        self.line.route != Route::Stateless
    }

    fn has_failure(&self) -> bool {
        self.checks.iter().any(|(_, it)| it.verdict == CheckVerdict::Fail)
    }

    fn list(&mut self, call: String) {
        self.listed.push(judge::masked(&call, self.line.console.redactor()));
    }

    /// `arguments` are those of a call that failed, whole, to be sent again.
    fn details(&self, answer: &Answer, arguments: Option<&Value>) -> Value {
        let redactor = self.line.console.redactor();
        let mut details = judge::details(answer, redactor);
        if let Some(arguments) = arguments {
            details["arguments"] =
                judge::masked(&arguments.to_string(), redactor).unescaped().into();
        }
        details
    }

    fn spare(&mut self, tool: &str, reason: &str) {
        for check in [Check::StructuredContent, Check::InvalidArguments, Check::ValidArguments] {
            self.conclude(check, Some(tool), CheckVerdict::Skip, reason, Value::Null);
        }
    }

    fn conclude_on(&mut self, list: ListKind, name: &str, verdict: CheckVerdict, message: &str) {
        let check =
            if list == ListKind::Prompts { Check::PromptRenders } else { Check::ResourceReadable };
        self.conclude(check, None, verdict, message, Value::Null);
        let name = Some(self.line.console.redactor().text(name));
        self.checks.last_mut().into_iter().for_each(|(_, it)| {
            it.item = Some(FindingSubject { kind: list.into(), name: name.clone() })
        });
    }

    fn conclude(
        &mut self,
        check: Check,
        tool: Option<&str>,
        verdict: CheckVerdict,
        message: &str,
        details: Value,
    ) {
        if self.plan.dry_run {
            return;
        }
        let (verdict, message, details) = match self.plan.is_on(check) {
            true => (verdict, message, details),
            false => (CheckVerdict::Skip, "The config turns this check off.", Value::Null),
        };
        let mut cited = json!({"basis": check.basis().label()});
        details
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| cited[key] = value.clone());
        let (console, redactor) = (self.line.console, self.line.console.redactor());
        let message = judge::masked(message, redactor).shortened(LONGEST_MESSAGE);
        console.debug(|| {
            format!("{} {}: {}", check.id(), tool.unwrap_or_default(), message.unescaped())
        });
        self.checks.push((
            check,
            SmokeCheck {
                check_id: check.id().into(),
                tool_name: tool.map(|name| redactor.text(name)),
                item: None,
                verdict,
                message,
                details: redactor.json(&cited),
                waived: None,
            },
        ));
    }
}
