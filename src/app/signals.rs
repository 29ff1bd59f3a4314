//! The runtime, and what a signal does to it.

use std::io;
use std::time::Duration;

use crate::error::{Error, Exit};

/// Runs `work` to its end, or drops it on SIGINT or SIGTERM, which ends its server processes.
///
/// Files are written without awaiting, so a signal never lands in the middle of one.
pub fn until_signalled(work: impl Future<Output = Result<Exit, Error>>) -> Result<Exit, Error> {
    let cannot_start = |error: io::Error| {
        let next_step = "Check the limits on threads and open files.";
        Error::new(Exit::Unreachable, format!("cannot start: {error}"), next_step)
    };
    let runtime = tokio::runtime::Runtime::new().map_err(cannot_start)?;
    let ended = runtime.block_on(async {
        let signal = listen().map_err(cannot_start)?;
        tokio::select! {
            ended = work => ended,
            exit = signal => Err(Error::new(exit, "the audit was stopped by a signal", "")),
        }
    });
    // Drops the tasks that are left, but does not wait for a name lookup that hangs.
    runtime.shutdown_timeout(Duration::from_secs(1));
    ended
}

/// Listens from now on, before any server is started.
#[cfg(unix)]
fn listen() -> io::Result<impl Future<Output = Exit>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => Exit::Interrupted,
            _ = terminate.recv() => Exit::Terminated,
        }
    })
}

#[cfg(windows)]
fn listen() -> io::Result<impl Future<Output = Exit>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    let mut terminate = tokio::signal::windows::ctrl_break()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => Exit::Interrupted,
            _ = terminate.recv() => Exit::Terminated,
        }
    })
}
