//! End-to-end tests of the binary. They share one test executable, so that it links once.

mod action;
mod http;
mod processes;
mod support;
