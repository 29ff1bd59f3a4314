//! Puts an audited server to work: setup, smoke checks, the security plan and teardown.

use std::collections::HashMap;

use secrecy::ExposeSecret;
use tokio::time::{Instant, timeout};

use crate::checks::security::{self, SecurityPlan, TokenSource};
use crate::checks::{Behaviour, Security, Smoke, SmokeRun};
use crate::collect::{ServerPlan, Target, signin};
use crate::config::Settings;
use crate::evidence::Evidence;
use crate::support::{Console, Error, Exit};
use crate::transport::{Launch, Limits};

#[derive(Default)]
pub(super) struct Called {
    pub smoke: Option<Smoke>,
    pub behaviour: Vec<Behaviour>,
    pub security: Option<Security>,
}

/// The security plan, once every identity has its token. The catalog is behind the same sign-in, so
/// an audit without a credential borrows the owner's.
pub(super) async fn with_tokens(
    settings: &Settings,
    server: &mut ServerPlan,
    console: &Console,
) -> Result<Option<SecurityPlan>, Error> {
    let (mut plan, Target::Http { url, .. }) = (settings.security.clone(), &server.target) else {
        return Ok(settings.security.clone());
    };
    let mut holders = HashMap::new();
    for identity in plan.iter_mut().flat_map(|plan| &mut plan.identities) {
        let token = match &identity.source {
            None => identity.token.expose_secret().to_owned(),
            Some(TokenSource::Command(launch)) => {
                printed(launch, &identity.name, server.limits).await?
            }
            Some(TokenSource::Client(client)) => {
                let header = signin::authorization(client, url, server.limits, console).await?;
                String::from_utf8_lossy(header.as_bytes()).into_owned()
            }
        };
        let token = token.strip_prefix("Bearer ").unwrap_or(&token).to_owned();
        console.redactor().hide(&token);
        if let Some(other) = holders.insert(token.clone(), identity.name.clone()) {
            let cause =
                format!("the identities `{other}` and `{}` have the same token", identity.name);
            return Err(Error::usage(cause, "Give each its own, or no check can tell them apart."));
        }
        identity.token = token.into();
    }
    let owner = plan.as_ref().and_then(|plan| plan.identities.first());
    if let Some((name, value)) = owner.and_then(|it| Some((it.header_name(), it.header_value()?))) {
        server.headers.entry(name).or_insert(value);
    }
    Ok(plan)
}

/// None of its output is shown, since any of it may be a credential.
async fn printed(launch: &Launch, identity: &str, limits: Limits) -> Result<String, Error> {
    let how = match timeout(limits.startup(), launch.output()).await {
        Ok(Ok(output)) if output.status.success() => {
            match String::from_utf8_lossy(&output.stdout).trim() {
                token if !token.is_empty() && !token.contains(char::is_control) => {
                    return Ok(token.to_owned());
                }
                _ => "did not print one line".to_owned(),
            }
        }
        Ok(Ok(output)) => format!("failed ({})", output.status),
        Ok(Err(error)) => format!("could not start: {error}"),
        Err(_) => "took longer than --startup-timeout".to_owned(),
    };
    let next_step = "Run it yourself to see why. Name the variables that it needs in the identity's `pass_env`.";
    Err(Error::new(
        Exit::Unreachable,
        format!("the `token_command` of `{identity}` {how}"),
        next_step,
    ))
}

pub(super) async fn run(
    mut smoke: Option<SmokeRun<'_>>,
    mut plan: Option<SecurityPlan>,
    server: &ServerPlan,
    evidence: &Evidence,
    deadline: Instant,
    console: &Console,
) -> Result<Called, Error> {
    // A plan that does not fit the catalog stops the run before any tool is called.
    let known = |plan: &SecurityPlan, smoke: &Option<SmokeRun>| {
        smoke.as_ref().map_or(plan.clone(), |run| plan.filled(&run.captures))
    };
    plan.iter().try_for_each(|plan| security::validate(&known(plan, &smoke), evidence))?;
    // Smoke checks come first, since the plan's bursts leave the server throttling.
    if let Some(run) = &mut smoke {
        let steps = plan.iter_mut().flat_map(SecurityPlan::steps_mut);
        steps.flat_map(|step| step.arguments.values()).for_each(|value| run.protect(value));
        run.check(deadline).await;
    }
    let mut called = Called::default();
    if let Some(plan) = plan.map(|plan| known(&plan, &smoke)) {
        let (is_process, mut none) = (matches!(server.target, Target::Stdio(_)), None);
        let conversation = smoke.as_mut().filter(|_| is_process).and_then(SmokeRun::conversation);
        let conversation = conversation.unwrap_or(&mut none);
        called.security =
            Some(security::run(server, evidence, &plan, conversation, deadline, console).await);
    }
    if let Some(run) = smoke {
        let (smoke, behaviour) = run.finish().await;
        (called.smoke, called.behaviour) = (Some(smoke), behaviour);
    }
    Ok(called)
}
