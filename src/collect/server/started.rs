//! Starts an HTTP server for the audit, and waits until its URL answers.

use std::time::Duration;

use serde_json::Value;

use super::unreachable::Obstacle;
use crate::address::is_loopback;
use crate::console::Console;
use crate::text::url_secrets::masked;
use crate::transport::{Call, Endpoint, Launch, Limits, Process};

const BETWEEN_TRIES: Duration = Duration::from_millis(25);
const LONGEST_TRY: Duration = Duration::from_secs(3);

pub async fn start(
    launch: &Launch,
    endpoint: &Endpoint,
    limits: Limits,
    console: &Console,
) -> Result<Process, Obstacle> {
    let url = masked(endpoint.url());
    // A server left over from an earlier run would be audited in place of this one.
    if is_loopback(endpoint.url()) && answers(endpoint).await {
        return Err(Obstacle::new(
            format!("something already answers at {url}, before the server was started"),
            "End that process or choose another port. To audit what runs there, leave out --start.",
        ));
    }
    console.progress("Starting the server");
    let process = Process::in_background(launch, console)
        .map_err(|error| Obstacle::launch(launch, &error))?;
    let up = async {
        while !answers(endpoint).await {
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

/// Any answer will do, except that of a proxy whose server is not up yet.
async fn answers(endpoint: &Endpoint) -> bool {
    let knock = Call::request("ping", Value::Null).without_redirects();
    let answer = endpoint.anonymous().post(knock, LONGEST_TRY).await;
    answer.is_ok_and(|reply| !matches!(reply.status, Some(502..=504)))
}
