//! Tokens, and what each identity may do.

use serde_json::{Value, json};

use super::staging::{Flaw, Staging, Wire};
use super::verdicts::{EVERY_WIRE, HTTP, Verdicts, assert_finds, assert_finds_with};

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

#[test]
fn a_denied_identity_whose_token_works_nowhere_earns_no_pass() {
    for &wire in HTTP {
        let staging = Staging::start(wire, Flaw::LetsAnyoneDelete);
        staging.edit_plan("bad_tokens.expired_env = \"EXPIRED_TOKEN\"", "");
        staging.edit_plan("VIEWER_TOKEN", "EXPIRED_TOKEN");
        let verdicts = Verdicts::of(&staging);
        for check in ["access_tool_denied", "access_object_isolated"] {
            let is_skipped =
                verdicts.with("skip").contains(check) && !verdicts.with("pass").contains(check);
            assert!(is_skipped, "{wire:?}: {}", verdicts.explain(check));
        }
        assert_eq!(cells(&verdicts, "delete_invoice")[1]["access"], "not_tested");
        assert_eq!(verdicts.code, Some(4));
    }
}

#[test]
fn a_stale_token_that_passes_for_a_guest_earns_no_pass_with_the_token_check_off() {
    let mut staging = Staging::start(Wire::Stateless, Flaw::ServesMalformedToken);
    staging.edit_plan("[security]", "rules.access_malformed_token_refused = 'off'\n[security]");
    staging.project = staging.project.with_variable("VIEWER_TOKEN", "no-longer-a-token");
    let verdicts = Verdicts::of(&staging);
    for check in ["access_tool_denied", "access_object_isolated"] {
        assert!(!verdicts.with("pass").contains(check), "{}", verdicts.explain(check));
    }
    assert_eq!(verdicts.code, Some(4));
}

#[test]
fn a_public_server_without_identities_raises_no_alarm() {
    let staging = Staging::start(Wire::Stateless, Flaw::ServesAnonymous);
    staging.project.write("mcpscore.toml", "");
    let verdicts = Verdicts::of(&staging);
    assert!(verdicts.with("fail").is_empty(), "{}", verdicts.explain(""));
    assert!(verdicts.with("skip").contains("access_anonymous_refused"));
}

#[test]
fn the_matrix_tells_refusals_from_breaches_and_from_what_was_not_tried() {
    let cell = |access, is_breach| json!({"access": access, "is_breach": is_breach});
    let sound = Verdicts::of_sound_server(Wire::Stateless);
    for name in ["get_invoice", "delete_invoice", "billing://invoices/inv-1", "remind"] {
        assert_eq!(cells(sound, name), &json!([cell("allowed", false), cell("refused", false)]));
    }
    assert_eq!(cells(sound, "reset_all")[0], cell("not_tested", false));
    let flawed = Verdicts::of(&Staging::start(Wire::Stateless, Flaw::DeletesBeforeRefusing));
    assert_eq!(cells(&flawed, "delete_invoice")[1], cell("allowed", true));
}

fn cells<'a>(verdicts: &'a Verdicts, name: &str) -> &'a Value {
    let rows = verdicts.report["security"]["matrix"]["rows"].as_array().unwrap();
    &rows.iter().find(|row| row["subject"]["name"] == name).unwrap()["cells"]
}
