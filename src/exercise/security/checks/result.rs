//! The `result_*` checks: what a server's answers give away, and what it does with stored text.

mod planted;
mod size;
mod texts;

use super::argument::{is_read_only, tool_calls, with_argument};
use crate::exercise::security::{At, Bench, Exchange, Request, Response, StepKind, Who};

/// No id has it, and it is no host name.
const UNKNOWN_VALUE: &str = "=mcpscore-unknown=";

pub async fn run(bench: &mut Bench<'_>) {
    let readers = [texts::SECRETS, texts::INJECTED, texts::INTERNALS, size::CHECK];
    let wanted: Vec<_> = readers.into_iter().filter(|id| !bench.is_turned_off(id)).collect();
    let others = bench.plan.calls.iter().filter(|call| call.step.kind != StepKind::Tool);
    let others = others.filter_map(|call| bench.request(&call.step).ok());
    let calls = tool_calls(bench).into_iter().chain(others.map(|it| (At::of(&it), Ok(it))));
    for (at, request) in calls.collect::<Vec<_>>() {
        let Some(first) = wanted.first() else { break };
        match control(bench, first, request.clone()).await {
            Ok(control) => {
                if wanted.contains(&texts::INTERNALS) {
                    provoke_error(bench, &control.request).await;
                }
                if wanted.contains(&size::CHECK)
                    && let Err(reason) = size::check(bench, &control).await
                {
                    bench.skip(size::CHECK, at, reason);
                }
            }
            Err(reason) => {
                wanted.iter().for_each(|id| bench.skip(id, at.clone(), &reason));
                if let Ok(request) = &request {
                    size::fail_if_unreadably_large(bench, request);
                }
            }
        }
    }
    if let Some(injection) = &bench.plan.injection
        && !bench.is_turned_off(planted::CHECK)
        && let Err(reason) = planted::check(bench, injection).await
    {
        bench.skip(planted::CHECK, At::tool(&injection.trigger.name), reason);
    }
    texts::judge(bench);
}

/// A call that was served before is not made again.
async fn control(
    bench: &mut Bench<'_>,
    check: &'static str,
    request: Result<Request, String>,
) -> Result<Exchange, String> {
    let (request, owner) = (request?, bench.name_of(&Who::OWNER));
    let is_it = |earlier: &&Exchange| {
        earlier.request == request && earlier.who == owner && earlier.response() == Response::Served
    };
    match bench.log().iter().find(is_it) {
        Some(earlier) => Ok(earlier.clone()),
        None => bench.control(check, &request).await,
    }
}

/// Asks for a record that does not exist, which gets past the schema and into the tool's own code.
async fn provoke_error(bench: &mut Bench<'_>, control: &Request) {
    let (Request::Tool { arguments, .. } | Request::Prompt { arguments, .. }) = control else {
        return;
    };
    let text = arguments.as_object().into_iter().flatten().find(|(_, value)| value.is_string());
    if let Some((name, _)) = text.filter(|_| is_read_only(bench, control)) {
        let request = with_argument(control, name, UNKNOWN_VALUE.into());
        bench.send(texts::INTERNALS, &Who::OWNER, &request).await;
    }
}
