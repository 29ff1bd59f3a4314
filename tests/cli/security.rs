//! `--security`, against a server whose flaws are known.

mod access;
mod argument;
mod principles;
mod rate;
mod result;
mod session;
mod staging;
mod unearned;
mod verdicts;
