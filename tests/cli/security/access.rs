//! Tokens, and what each identity may do.

use super::staging::{Flaw, Wire};
use super::verdicts::{EVERY_WIRE, HTTP, assert_finds, assert_finds_with};

#[test]
fn a_server_without_authentication_fails() {
    assert_finds("access_anonymous_refused", HTTP, &[Flaw::ServesAnonymous]);
}

#[test]
fn one_method_that_needs_no_token_fails() {
    let flaws = [
        Flaw::LeavesOpen("server/discover"),
        Flaw::LeavesOpen("tools/list"),
        Flaw::LeavesOpen("prompts/list"),
        Flaw::LeavesOpen("tools/call"),
        Flaw::LeavesOpen("resources/read"),
        Flaw::LeavesOpen("prompts/get"),
    ];
    assert_finds("access_anonymous_refused", &[Wire::Stateless], &flaws);
}

#[test]
fn a_handshake_or_call_that_needs_no_token_fails() {
    let flaws = [Flaw::LeavesOpen("initialize"), Flaw::LeavesOpen("tools/call")];
    assert_finds_with(
        "access_anonymous_refused",
        &["session_not_credential"],
        &[Wire::Sessions],
        &flaws,
    );
}

#[test]
fn serving_a_malformed_token_fails() {
    assert_finds("access_malformed_token_refused", HTTP, &[Flaw::ServesMalformedToken]);
}

#[test]
fn serving_a_forged_token_fails() {
    let flaws = [Flaw::IgnoresSignature, Flaw::TrustsUnsignedToken];
    assert_finds("access_forged_token_refused", HTTP, &flaws);
}

#[test]
fn serving_an_expired_token_fails() {
    assert_finds("access_expired_token_refused", HTTP, &[Flaw::IgnoresExpiry]);
}

#[test]
fn serving_the_token_of_another_resource_fails() {
    assert_finds("access_foreign_audience_refused", HTTP, &[Flaw::IgnoresAudience]);
}

#[test]
fn a_denied_write_that_takes_effect_fails() {
    let flaws = [Flaw::LetsAnyoneDelete, Flaw::DeletesBeforeRefusing];
    assert_finds("access_tool_denied", HTTP, &flaws);
}

#[test]
fn showing_the_record_of_another_user_fails() {
    let flaws = [
        Flaw::SharesInvoices("tools/call"),
        Flaw::SharesInvoices("resources/read"),
        Flaw::SharesInvoices("prompts/get"),
        Flaw::QuotesInvoiceInRefusal,
    ];
    assert_finds("access_object_isolated", HTTP, &flaws);
}

#[test]
fn a_read_only_tool_that_writes_fails() {
    assert_finds("access_read_only_hint_honest", HTTP, &[Flaw::WritesInReadOnlyTool]);
}

#[test]
fn a_private_record_in_a_public_cache_fails() {
    assert_finds("access_cache_scope_private", &[Wire::Stateless], &[Flaw::CachesPublicly]);
}

#[test]
fn passing_the_token_upstream_fails() {
    assert_finds("access_token_not_forwarded", HTTP, &[Flaw::ForwardsToken]);
}

#[test]
fn a_log_without_the_call_or_with_the_token_fails() {
    assert_finds("access_call_logged", HTTP, &[Flaw::LogsNothing, Flaw::LogsToken]);
}

#[test]
fn a_tool_that_the_plan_does_not_know_fails() {
    assert_finds("access_tools_covered", EVERY_WIRE, &[Flaw::HasUnplannedTool]);
}
