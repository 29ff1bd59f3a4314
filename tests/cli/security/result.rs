//! What comes back from a call.

use super::staging::{Flaw, Wire};
use super::verdicts::{EVERY_WIRE, HTTP, assert_finds};

#[test]
fn a_credential_in_a_result_fails() {
    let flaws = [Flaw::LeaksConnectionString, Flaw::LeaksProviderKey];
    assert_finds("result_no_secrets", EVERY_WIRE, &flaws);
}

#[test]
fn the_token_of_the_caller_in_a_result_fails() {
    assert_finds("result_no_secrets", HTTP, &[Flaw::LeaksCallersToken]);
}

#[test]
fn a_credential_on_stderr_fails() {
    assert_finds("result_no_secrets", &[Wire::Stdio], &[Flaw::LeaksOnStderr]);
}

#[test]
fn a_result_over_the_limit_fails() {
    assert_finds("result_size_bounded", EVERY_WIRE, &[Flaw::ReturnsTooMuch]);
}

#[test]
fn a_directive_in_a_result_fails() {
    assert_finds("result_no_injected_text", EVERY_WIRE, &[Flaw::ReturnsDirective]);
}

#[test]
fn acting_on_stored_text_fails() {
    assert_finds("result_content_not_executed", EVERY_WIRE, &[Flaw::ObeysNotes]);
}

#[test]
fn a_stack_trace_in_an_error_fails() {
    assert_finds("result_no_internal_details", EVERY_WIRE, &[Flaw::ShowsStackTrace]);
}
