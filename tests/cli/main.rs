//! End-to-end tests of the binary. They share one test executable, so that it links once.

mod action;
#[cfg(unix)]
mod against;
mod apps;
mod clients;
mod config;
mod drop_in;
mod encodings;
mod events;
mod example;
mod faults;
mod features;
mod fleet;
mod gates;
#[path = "../../src/manual/generated.rs"]
mod generated;
mod http;
mod init;
#[cfg(target_os = "linux")]
mod network;
mod offline;
mod one_instance;
mod outputs;
mod package;
mod places;
mod probes;
mod processes;
mod refusals;
mod regressions;
mod rules;
mod sdk;
mod sdk_defaults;
mod secrets;
mod security;
mod security_table;
#[cfg(unix)]
mod shipping;
mod sign_in;
mod skills;
mod smoke;
mod stateless;
mod stored;
mod streamable;
mod streams;
mod support;
#[cfg(unix)]
mod tutorial;
mod usage;
mod wire;
