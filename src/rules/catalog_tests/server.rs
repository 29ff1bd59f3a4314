use super::*;
use crate::evidence::Skip;
use crate::rules::server::RULES;
use crate::spec::Revision;

fn introduced(server: Evidence, patch: &str) -> Evidence {
    let info = json!({
        "name": "notes", "version": "1", "title": "Notes", "websiteUrl": "https://example.com",
        "icons": [{"src": "HTTPS://example.com/a.png"}],
    });
    let server = server.with_greeting("serverInfo", patched(info, patch));
    server.with_greeting("instructions", json!("Keeps notes.")).with_tools(json!([sound_item()]))
}

#[test]
fn each_member_of_the_identity_has_its_rule() {
    let table = r#"
        {"name": " ", "title": ""} =>
        {"name": "", "version": 1} => name_present /serverInfo/name version_present /serverInfo/version
        {"title": null, "websiteUrl": ""} => title_present /serverInfo/title websiteurl_present /serverInfo/websiteUrl
        {"icons": []} => icons_present /serverInfo/icons
        {"icons": [{"src": "http://a"}, {"src": "data:", "theme": 1}]} => icons_present /serverInfo/icons/0/src /serverInfo/icons/1/theme
    "#;
    for (patch, expected) in rows(table) {
        for server in [Evidence::legacy(), Evidence::modern()] {
            assert_eq!(failures(RULES, "server", &introduced(server, patch)), expected, "{patch}");
        }
    }
}

#[test]
fn a_full_identity_passes_and_a_partial_audit_skips() {
    for rule in RULES {
        rule.assert_passes(&introduced(Evidence::legacy(), "{}"));
        rule.assert_skips(&Evidence::partial(), Skip::InsufficientData);
    }
}

#[test]
fn blank_instructions_fail() {
    let blank = Evidence::legacy().with_greeting("instructions", json!(" \n"));
    rule("server_instructions_present").assert_fails_at(&blank, &["/instructions"]);
}

#[test]
fn a_title_is_not_demanded_before_it_existed() {
    let old = Evidence::speaking(Revision::V2025_03_26);
    rule("server_title_present").assert_skips(&old, Skip::NotApplicable);
    rule("server_title_present").assert_passes(&introduced(old, "{}"));
}
