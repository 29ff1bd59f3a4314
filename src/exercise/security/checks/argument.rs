//! The `argument_*` checks: whether a server holds to its schemas, and treats arguments as data.

mod command;
mod conditions;
mod fetch;
mod input;
mod path;
mod schema;

pub(super) use fetch::{LATE_HIT, start_canary};
use input::Input;
pub(super) use input::{require_answers, with_argument};

use crate::exercise::security::{At, Bench, InputKind, Request, Step, StepKind};

pub async fn run(bench: &mut Bench<'_>) {
    if !bench.is_turned_off(schema::CHECK) {
        for (at, request) in tool_calls(bench) {
            if let Err(reason) = schema::check(bench, request).await {
                bench.skip(schema::CHECK, at, reason);
            }
        }
    }
    for call in &bench.plan.calls {
        for (name, kind) in &call.inputs {
            let check = match kind {
                InputKind::Path => "argument_path_confined",
                InputKind::Command => "argument_command_inert",
                InputKind::Sql => "argument_sql_inert",
                InputKind::NoSql => "argument_operator_inert",
                InputKind::Url => "argument_fetch_restricted",
            };
            let input = Input { check, step: &call.step, name };
            if !bench.is_turned_off(check)
                && let Err(reason) = probe(bench, &input, *kind).await
            {
                bench.skip(check, input.at(), reason);
            }
        }
    }
}

/// The error is the reason to skip.
async fn probe(bench: &mut Bench<'_>, input: &Input<'_>, kind: InputKind) -> Result<(), String> {
    if kind != InputKind::Url && !bench.plan.non_production {
        return Err(NEEDS_CONSENT.to_owned());
    }
    if matches!(kind, InputKind::Path | InputKind::Url) && !bench.shares_loopback() {
        return Err(NEEDS_THIS_MACHINE.to_owned());
    }
    match kind {
        InputKind::Path => path::check(bench, input).await,
        InputKind::Command => command::check(bench, input).await,
        InputKind::Sql => conditions::check(bench, input, conditions::sql).await,
        InputKind::NoSql => conditions::check(bench, input, conditions::operators).await,
        InputKind::Url => fetch::check(bench, input).await,
    }
}

pub(super) const NEEDS_CONSENT: &str = "It may write, so it needs non_production = true.";
pub(super) const NEEDS_THIS_MACHINE: &str = "It needs a server on this machine.";

/// The plan's tool calls, and a generated one for every other tool that may be called.
pub(super) fn tool_calls(bench: &Bench) -> Vec<(At, Result<Request, String>)> {
    let planned = bench.plan.calls.iter().map(|call| &call.step);
    let mut steps: Vec<Step> =
        planned.filter(|step| step.kind == StepKind::Tool).cloned().collect();
    for name in bench.tools().iter().filter_map(|tool| tool["name"].as_str()) {
        if bench.may_call(name) && !steps.iter().any(|step| step.name == name) {
            let (name, (arguments, place)) = (name.to_owned(), Default::default());
            steps.push(Step { kind: StepKind::Tool, name, arguments, place });
        }
    }
    steps.iter().map(|step| (At::tool(&step.name), bench.request(step))).collect()
}

pub(super) fn is_read_only(bench: &Bench, request: &Request) -> bool {
    let Request::Tool { name, .. } = request else { return true };
    bench.tool(name).is_some_and(|tool| tool["annotations"]["readOnlyHint"] == true)
}

/// Always of six digits, so that an echo of one is as long as an echo of another.
pub(super) fn nonce() -> u64 {
    rand::random_range(100_000..1_000_000)
}
