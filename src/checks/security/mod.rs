//! The security plan: what a team's own server lets each identity do.
//!
//! Each family of checks sends through a [`Run`], and tells it what it concludes.

mod access;
mod argument;
mod canary;
mod check_id;
mod credentials;
mod exchange;
mod locality;
pub mod outcome;
mod payloads;
mod plan;
mod rate;
mod result;
mod result_text;
mod run;
mod session;
mod summary;
mod unconfigured;
mod validate;
mod verdict;

pub(super) use canary::{Canary, LATE_HIT};
pub(super) use payloads::paths_to;
pub use plan::*;
pub use validate::{needs_arguments, validate};

use secrecy::ExposeSecret;
use strum::IntoEnumIterator;
use tokio::time::{Instant, timeout_at};

use super::shared::{CheckVerdict, INCOMPLETE_LIST, PAST_DEADLINE};
use crate::collect::{McpClient, ServerPlan};
use crate::evidence::Evidence;
use crate::support::Console;
use check_id::CheckId;
use exchange::{Exchange, Response, Who};
use outcome::{AccessMatrix, Security};
use run::Run;
use unconfigured::Unconfigured;
use verdict::At;

const NONE_SERVED: &str = "No call of the first identity was served. Check its token and the plan.";

/// For a plan that has been validated against `evidence`. The owner goes on in `conversation`, if
/// there is one, and hands it back.
pub async fn run(
    server: &ServerPlan,
    evidence: &Evidence,
    plan: &SecurityPlan,
    conversation: &mut Option<McpClient>,
    deadline: Instant,
    console: &Console,
) -> Security {
    let mut run = Run::new(server, evidence, plan, console);
    if evidence.is_partial() {
        let reason = "The audit is partial. Give the first identity a valid token.";
        return summary::of(&run, Some(reason), AccessMatrix::default());
    }
    // The rest of a JWT can be rebuilt, so its signature alone is as good as the token.
    let signatures = plan.tokens().filter_map(|token| token.expose_secret().splitn(3, '.').nth(2));
    signatures.filter(|it| it.len() >= 16).for_each(|it| run.hide(it));
    let (mut tried, is_lent) = (None, conversation.is_some());
    if let Some(client) = conversation {
        client.ask_for_logs(server.limits.probe()).await;
        run.restore_client(&Who::OWNER, conversation.take()).await;
    }
    let finished = timeout_at(deadline, Box::pin(families(&mut run, &mut tried))).await;
    let matrix = tried.map(|tried| tried.matrix(&run)).unwrap_or_default();
    *conversation = is_lent.then(|| run.take_client(&Who::OWNER)).flatten();
    run.hang_up_all().await;
    let reason = withdraw_unearned_passes(&mut run)
        .or(finished.is_err().then_some(PAST_DEADLINE))
        .or(evidence.tools().is_incomplete().then_some(INCOMPLETE_LIST));
    for check in CheckId::iter() {
        if !run.conclusions.iter().any(|it| it.check == check) {
            run.skip(check, At::server(), reason.unwrap_or(Unconfigured::Anything.into()));
        }
    }
    summary::of(&run, reason, matrix)
}

/// Bursts come last, since the throttling that they cause would skip whatever follows.
async fn families<'a>(run: &mut Run<'a>, tried: &mut Option<access::Tried<'a>>) {
    *tried = Some(Box::pin(access::check(run)).await);
    Box::pin(session::check(run)).await;
    Box::pin(probe_unplanned(run)).await;
    Box::pin(result::check_stored_content(run)).await;
    result_text::check(run);
    Box::pin(rate::check(run)).await;
}

/// A generated call for every tool that the plan does not name, and that may be called.
async fn probe_unplanned(run: &mut Run<'_>) {
    let mut seen: Vec<&str> = run.plan.tool_steps().map(|step| step.name.as_str()).collect();
    for name in run.tool_names() {
        if run.may_call(name) && !seen.contains(&name) {
            seen.push(name);
            let step = Step::unplanned(StepKind::Tool, name);
            Box::pin(argument::check(run, &step, &[])).await;
            Box::pin(result::probe(run, &step)).await;
        }
    }
}

/// A server that serves none of the plan's calls is out of order, and its refusals prove nothing.
fn withdraw_unearned_passes(run: &mut Run) -> Option<&'static str> {
    let calls = run.sent_by(&Who::OWNER).filter(|exchange| exchange.request.is_call());
    let responses: Vec<Response> = calls.map(Exchange::response).collect();
    // Without a plan the arguments are made up, and a sound server may refuse them all.
    let is_excused = run.plan.calls.is_empty() && responses.contains(&Response::Refused);
    if responses.is_empty() || responses.contains(&Response::Served) || is_excused {
        return None;
    }
    for unearned in run.conclusions.iter_mut().filter(|it| it.verdict == CheckVerdict::Pass) {
        (unearned.verdict, unearned.message) = (CheckVerdict::Skip, NONE_SERVED.to_owned());
    }
    Some(NONE_SERVED)
}
