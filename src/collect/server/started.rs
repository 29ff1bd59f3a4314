//! Starts an HTTP server for the audit, and waits until its URL answers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};
use url::Url;

use super::unreachable::Obstacle;
use crate::evidence::{FailureKind, Observation, Reply};
use crate::support::{Console, is_loopback};
use crate::text::secrets::urls::masked;
use crate::transport::{Call, Endpoint, Launch, Limits, Process};

const BETWEEN_TRIES: Duration = Duration::from_millis(25);
const FIRST_PATIENCE: Duration = Duration::from_secs(3);
const LAST_MOMENT: Duration = Duration::from_millis(300);
const FREE_THE_PORT: &str =
    "End that process or choose another port. To audit what runs there, leave out --start.";

/// Servers of a list that share a port run one after the other, however its host is spelled.
pub async fn turn_at_port(url: &Url) -> OwnedMutexGuard<()> {
    static PORTS: Mutex<BTreeMap<Option<u16>, Arc<Mutex<()>>>> = Mutex::const_new(BTreeMap::new());
    let port = PORTS.lock().await.entry(url.port_or_known_default()).or_default().clone();
    port.lock_owned().await
}

pub async fn start(
    launch: &Launch,
    port: OwnedMutexGuard<()>,
    endpoint: &Endpoint,
    limits: Limits,
    console: &Console,
) -> Result<Process, Obstacle> {
    let url = masked(endpoint.url());
    // A server left over from an earlier run would be audited in place of this one.
    if is_taken(endpoint).await {
        // The last server on this port may be taking a moment to go.
        tokio::time::sleep(LAST_MOMENT).await;
        if is_taken(endpoint).await {
            let cause =
                format!("something already answers at {url}, before the server was started");
            return Err(Obstacle::new(cause, FREE_THE_PORT));
        }
    }
    console.progress("Starting the server");
    let process = Process::in_background(launch, port, console)
        .map_err(|error| Obstacle::launch(launch, &error))?;
    let up = async {
        let mut patience = FIRST_PATIENCE;
        loop {
            match knock(endpoint, patience).await {
                Ok(reply) if is_from_server(&reply) => break,
                // A development server compiles on its first request.
                Err(failure) if failure.kind == FailureKind::Timeout => patience *= 2,
                _ => {}
            }
            tokio::time::sleep(BETWEEN_TRIES).await;
        }
    };
    tokio::select! {
        _ = process.failure() => Err(Obstacle::early_exit(process.end().await)),
        up = tokio::time::timeout(limits.startup(), up) => match up {
            Ok(()) => Ok(process),
            Err(_) => Err(Obstacle::new(
                format!("timed out after {} s waiting for {url} to answer", limits.startup().as_secs_f64()),
                "Check that the server listens on this host and port, or raise --startup-timeout.",
            )
            .with_output(process.end().await.last_lines)),
        },
    }
}

/// A server that lost its port to another while it was starting fails, and the other answers.
pub async fn impostor(process: &Process, endpoint: &Endpoint) -> Option<Obstacle> {
    (process.has_failed() && answers(endpoint).await).then(|| {
        let url = masked(endpoint.url());
        let cause = format!("the started server has failed, and something else answers at {url}");
        Obstacle::new(cause, FREE_THE_PORT)
    })
}

/// On this machine, silence too shows a listener, since a vacant port refuses at once.
async fn is_taken(endpoint: &Endpoint) -> bool {
    match knock(endpoint, FIRST_PATIENCE).await {
        Ok(reply) => is_from_server(&reply),
        Err(failure) => failure.kind == FailureKind::Timeout && is_loopback(endpoint.url()),
    }
}

async fn answers(endpoint: &Endpoint) -> bool {
    knock(endpoint, FIRST_PATIENCE).await.as_ref().is_ok_and(is_from_server)
}

/// Any answer will do, except that of a proxy whose server is not up yet.
fn is_from_server(reply: &Reply) -> bool {
    !matches!(reply.status, Some(502..=504))
}

async fn knock(endpoint: &Endpoint, patience: Duration) -> Observation {
    let ping = Call::request("ping", Value::Null).without_redirects();
    endpoint.anonymous().post(ping, patience).await
}
