//! Sessions, and the handles that replace them.

use super::staging::{Flaw, Wire};
use super::verdicts::assert_finds;

#[test]
fn a_session_that_stands_in_for_a_token_fails() {
    assert_finds("session_not_credential", &[Wire::Sessions], &[Flaw::TakesSessionForToken]);
}

#[test]
fn a_session_or_stream_that_another_user_can_join_fails() {
    assert_finds(
        "session_bound_to_identity",
        &[Wire::Sessions],
        &[Flaw::SharesSessions, Flaw::SharesStreams],
    );
}

#[test]
fn ids_that_can_be_guessed_fail() {
    let flaws = [Flaw::CountsSessions, Flaw::HasShortSessionIds];
    assert_finds("session_id_unpredictable", &[Wire::Sessions], &flaws);
}

#[test]
fn a_session_that_outlives_its_end_fails() {
    assert_finds("session_closed_refused", &[Wire::Sessions], &[Flaw::KeepsClosedSessions]);
}

#[test]
fn a_handle_that_another_user_can_spend_fails() {
    assert_finds("session_handle_bound", &[Wire::Stateless], &[Flaw::SharesCarts]);
}
