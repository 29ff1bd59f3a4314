//! Audits MCP servers and their packages, and gates a build on the result.
//!
//! The command line is the interface. This library exists only to serve the binary.

mod address;
mod app;
mod baseline;
mod cli;
mod collect;
mod config;
mod console;
mod container;
mod error;
mod evidence;
mod exercise;
mod files;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
#[cfg(test)]
mod generated;
mod github;
mod init;
mod locate;
mod net;
mod offline;
mod overheard;
mod parallel;
mod project;
mod render;
mod report;
mod rules;
mod signin;
mod spec;
mod text;
mod transport;

use std::ffi::OsString;
use std::panic::resume_unwind;
use std::process::ExitCode;

/// The main thread's stack differs by system, and is as little as 1 MiB on Windows.
const STACK_BYTES: usize = 32 << 20;

/// Runs the command line. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments = arguments.into_iter().skip(1).collect();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| cli::run(arguments));
    match worker {
        Ok(worker) => worker.join().unwrap_or_else(|panic| resume_unwind(panic)).code().into(),
        Err(error) => {
            eprintln!("error: cannot start a thread: {error}. Raise the limit on processes.");
            error::Exit::Unreachable.code().into()
        }
    }
}
