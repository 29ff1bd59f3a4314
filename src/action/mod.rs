//! The GitHub Action: what the runner gives a step, and what the step gives back.

mod against;
mod artifact;
mod base;
mod base_settings;
mod baselines;
mod credentials;
mod event;
mod git;
pub mod inputs;
mod job;
mod label;
mod names;
pub mod outputs;
mod posting;
mod publish;
mod review;
mod run;
mod runner;
mod scanning;
mod workflow;
mod workspace;

pub use against::{job_of_step, refuse_fork};
pub use publish::publish;
pub use run::run;
