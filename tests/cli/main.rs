//! End-to-end tests of the binary. They share one test executable, so that it links once.

mod action;
mod example;
mod http;
mod package;
mod processes;
mod sdk;
mod support;
