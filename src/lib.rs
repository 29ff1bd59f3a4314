//! Audits MCP servers and their packages, and gates a build on the result.
//!
//! The command line is the interface. This library exists only to serve the binary.

mod baseline;
mod collect;
mod console;
mod evidence;
mod net;
mod render;
mod report;
mod rules;
mod spec;
mod text;
mod transport;
