//! End-to-end tests of the binary. They share one test executable, so that it links once.

mod action;
mod config;
mod example;
mod http;
mod outputs;
mod package;
mod probes;
mod processes;
mod sdk;
mod sign_in;
mod skills;
mod support;
mod usage;
