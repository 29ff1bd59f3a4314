//! The state of a smoke run: its conversation, what it has learned, and its verdicts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};

use super::fields::Fields;
use super::fixtures::Fixtures;
use super::harvest::Harvest;
use super::judge;
use super::line::{Answer, Line};
use super::outcome::SmokeCheck;
use super::plan::SmokePlan;
use super::tools::{Role, is_choice};
use crate::checks::captures::Captures;
use crate::checks::shared::{CheckVerdict, LONGEST_MESSAGE};
use crate::collect::{McpClient, Route, ServerPlan};
use crate::evidence::{Evidence, FindingSubject};
use crate::rules::smoke_checks::Check;
use crate::spec::ListKind;
use crate::support::Console;
use crate::text::Untrusted;

/// The message and details of each check's first failure.
pub type Failures = BTreeMap<Check, (String, Value)>;

/// One call, and what came of it, for a later run to compare with.
pub struct Remembered {
    pub tool: String,
    /// The arguments, without what came from a result or from the config.
    pub call: String,
    /// The error says how it was refused.
    pub came_to: Result<Fields, String>,
}

/// Checks the tools that an audit listed, in a conversation of its own.
pub struct SmokeRun<'a> {
    pub(super) plan: &'a SmokePlan,
    pub(super) evidence: &'a Evidence,
    pub(super) fixtures: &'a Fixtures,
    /// Those that have a name.
    pub(super) tools: Vec<&'a Value>,
    pub(super) line: Line<'a>,
    pub captures: Captures,
    pub(super) harvest: Harvest,
    pub(super) checks: Vec<(Check, SmokeCheck)>,
    /// By tool, of the calls before its turn.
    pub(super) early_failures: HashMap<&'a str, Failures>,
    pub(super) remembered: Vec<Remembered>,
    pub(super) called: BTreeSet<&'a str>,
    pub(super) calls: usize,
    /// What a dry run would have sent.
    pub(super) listed: Vec<Untrusted>,
    /// Setup has begun, so teardown is due.
    pub(super) has_begun: bool,
    /// Why some checks, or all, were not made.
    pub(super) reason: Option<String>,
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
            captures: Captures::named(
                plan.steps().flat_map(|step| &step.capture).map(|(name, _)| name),
            ),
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

    pub(super) async fn call(
        &mut self,
        tool: &'a Value,
        arguments: &Value,
    ) -> Result<Answer, String> {
        let answer = self.line.call(tool, arguments).await?;
        self.called.extend(tool["name"].as_str());
        self.calls += 1;
        if answer.observation.is_err() {
            self.harvest.forget_our_own();
        }
        Ok(answer)
    }

    /// Whether a generated call would write to what a step captured or the config names.
    pub(super) fn is_protected(&self, tool: &Value, arguments: &Value) -> bool {
        Role::of(tool) != Role::Reads
            && self.harvest.touches_protected(arguments, |it| is_choice(&tool["inputSchema"], it))
    }

    pub(super) fn is_session(&self) -> bool {
        self.line.route != Route::Stateless
    }

    pub(super) fn has_failure(&self) -> bool {
        self.checks.iter().any(|(_, it)| it.verdict == CheckVerdict::Fail)
    }

    pub(super) fn list(&mut self, call: String) {
        self.listed.push(judge::masked(&call, self.line.console.redactor()));
    }

    /// `arguments` are those of a call that failed, whole, to be sent again.
    pub(super) fn details(&self, answer: &Answer, arguments: Option<&Value>) -> Value {
        let redactor = self.line.console.redactor();
        let mut details = judge::details(answer, redactor);
        if let Some(arguments) = arguments {
            details["arguments"] =
                judge::masked(&arguments.to_string(), redactor).unescaped().into();
        }
        details
    }

    pub(super) fn spare(&mut self, tool: &str, reason: &str) {
        for check in [Check::StructuredContent, Check::InvalidArguments, Check::ValidArguments] {
            self.conclude(check, Some(tool), CheckVerdict::Skip, reason, Value::Null);
        }
    }

    pub(super) fn conclude_on(
        &mut self,
        list: ListKind,
        name: &str,
        verdict: CheckVerdict,
        message: &str,
    ) {
        let check =
            if list == ListKind::Prompts { Check::PromptRenders } else { Check::ResourceReadable };
        self.conclude(check, None, verdict, message, Value::Null);
        let name = Some(self.line.console.redactor().text(name));
        self.checks.last_mut().into_iter().for_each(|(_, it)| {
            it.item = Some(FindingSubject { kind: list.into(), name: name.clone() })
        });
    }

    pub(super) fn conclude(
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
