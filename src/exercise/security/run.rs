//! Runs the families of checks in their order, within the deadline.

use secrecy::ExposeSecret;
use tokio::time::{Instant, timeout_at};

use super::{Bench, SecurityPlan, checks, summary};
use crate::collect::ServerPlan;
use crate::console::Console;
use crate::error::Error;
use crate::evidence::Evidence;
use crate::report::Security;
use crate::text::Redactor;

const PAST_DEADLINE: &str = "The run reached its deadline. Raise --deadline.";

/// The error is a fault of the config, and then nothing was called.
pub async fn run(
    server: &ServerPlan,
    evidence: &Evidence,
    plan: &SecurityPlan,
    deadline: Instant,
    console: &Console,
) -> Result<Security, Error> {
    let mut bench = Bench::new(server, evidence, plan, console);
    if evidence.is_partial() {
        let reason = "The audit is partial. Give the first identity a valid token.";
        return Ok(summary::of(bench, Some(reason.to_owned())));
    }
    let finished = timeout_at(deadline, Box::pin(families(&mut bench))).await;
    bench.hang_up_all().await;
    let reason = match finished {
        Err(_) => Some(PAST_DEADLINE),
        Ok(()) if evidence.tools().is_incomplete() => {
            Some("The answer to tools/list could not be read in full.")
        }
        Ok(()) => None,
    };
    Ok(summary::of(bench, reason.map(str::to_owned)))
}

/// To be called before the server can say anything.
pub fn hide_secrets(plan: &SecurityPlan, redactor: &Redactor) {
    let tokens = plan.identities.iter().map(|identity| &identity.token);
    let tokens = tokens.chain(&plan.expired_token).chain(&plan.foreign_audience_token);
    let markers = plan.calls.iter().filter_map(|call| call.marker.as_deref());
    tokens.map(|token| token.expose_secret()).chain(markers).for_each(|it| redactor.hide(it));
}

/// Bursts come last, since the throttling that they cause would skip whatever follows.
async fn families(bench: &mut Bench<'_>) {
    Box::pin(checks::access::run(bench)).await;
    Box::pin(checks::session::run(bench)).await;
    Box::pin(checks::argument::run(bench)).await;
    Box::pin(checks::result::run(bench)).await;
    Box::pin(checks::rate::run(bench)).await;
}

impl Bench<'_> {
    pub fn is_turned_off(&self, check: &str) -> bool {
        self.plan.turned_off.iter().any(|id| id == check)
    }
}
