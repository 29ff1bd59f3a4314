//! What every layer uses: errors, the console, the user's files, addresses and threads.

pub mod address;
mod console;
pub mod container;
pub mod error;
pub mod files;
mod parallel;
#[cfg(test)]
pub mod samples;
mod server_logs;

pub use address::is_loopback;
pub use console::Console;
pub use container::next_step;
pub use error::{Error, Exit};
pub use files::{read_lossy, read_source, read_within};
pub use parallel::{lock, map_in_parallel};
pub use server_logs::{Recent, ServerLogs};

/// So many cases of a property test, the same in every run.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
