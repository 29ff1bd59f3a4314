//! Rate limits.

use super::staging::{Flaw, Wire};
use super::verdicts::{HTTP, assert_finds};

#[test]
fn serving_a_whole_burst_fails() {
    assert_finds("rate_calls_limited", HTTP, &[Flaw::HasNoRateLimit]);
}

#[test]
fn one_limit_for_all_users_fails() {
    assert_finds("rate_limit_per_identity", HTTP, &[Flaw::SharesRateLimit]);
}

#[test]
fn a_limit_that_a_new_session_resets_fails() {
    assert_finds("rate_limit_per_identity", &[Wire::Sessions], &[Flaw::LimitsEachSession]);
}
