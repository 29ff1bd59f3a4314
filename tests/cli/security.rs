//! `--security`, against a server whose flaws are known.

mod access;
mod argument;
#[cfg(unix)]
mod identities;
mod principles;
mod rate;
mod required;
mod result;
mod session;
mod staging;
mod unearned;
mod verdicts;
