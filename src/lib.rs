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
mod error;
mod evidence;
mod exercise;
mod files;
mod github;
mod net;
mod offline;
mod render;
mod report;
mod rules;
mod signin;
mod spec;
mod text;
mod transport;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs the command line. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    cli::run(arguments.into_iter().skip(1).collect()).code().into()
}
