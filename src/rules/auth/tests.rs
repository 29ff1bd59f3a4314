use serde_json::json;

use super::*;
use crate::evidence::{Authorization, Observation};

const TARGET: &str = "https://example.com/mcp";
const ISSUER: &str = "https://login.example.com";
const AT_PATH: &str = "https://example.com/.well-known/oauth-protected-resource/mcp";
const AT_ROOT: &str = "https://example.com/.well-known/oauth-protected-resource";

fn fetch(url: &str, outcome: Observation) -> Fetch {
    Fetch { url: Url::parse(url).unwrap(), outcome }
}

fn serving(url: &str, document: Value) -> Fetch {
    fetch(url, Ok(Reply::with_message(document).over_http(200)))
}

fn answering(url: &str, status: u16) -> Fetch {
    fetch(url, Ok(Reply::default().over_http(status)))
}

fn failing(url: &str, kind: FailureKind) -> Fetch {
    fetch(url, Err(kind.because("no answer")))
}

fn challenging(challenge: &str) -> Reply {
    Reply::default().over_http(401).and_header("www-authenticate", challenge)
}

/// A gate with nothing wrong, but for `change`.
fn gate(change: impl FnOnce(&mut Authorization)) -> Evidence {
    let resource =
        json!({"resource": TARGET, "authorization_servers": [ISSUER], "scopes_supported": ["a"]});
    let issuer = json!({
        "issuer": ISSUER,
        "authorization_endpoint": format!("{ISSUER}/authorize"),
        "token_endpoint": format!("{ISSUER}/token"),
        "code_challenge_methods_supported": ["S256"],
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    });
    let mut authorization = Authorization {
        referenced: Some(serving(AT_PATH, resource)),
        well_known: vec![],
        issuer_locations: vec![serving(ISSUER, issuer)],
        other_issuer_locations: vec![],
    };
    change(&mut authorization);
    let refusal = challenging(&format!("Bearer resource_metadata=\"{AT_PATH}\""));
    Evidence { authorization, ..Evidence::partial() }.with_probe(Probe::Anonymous, refusal)
}

fn referencing(fetch: Fetch) -> Evidence {
    gate(|authorization| authorization.referenced = Some(fetch))
}

fn well_known(fetch: Fetch) -> Evidence {
    gate(|authorization| (authorization.referenced, authorization.well_known) = (None, vec![fetch]))
}

fn with_issuer(fetch: Fetch) -> Evidence {
    gate(|authorization| authorization.issuer_locations = vec![fetch])
}

#[test]
fn every_rule_judges_a_gate_and_nothing_else() {
    let anonymous =
        |status| gate(|_| ()).with_probe(Probe::Anonymous, Reply::default().over_http(status));
    for rule in RULES {
        rule.assert_passes(&gate(|_| ()));
        rule.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
        rule.assert_skips(&anonymous(200), Skip::NotApplicable);
        rule.assert_skips(&anonymous(429), Skip::InsufficientData);
        rule.assert_skips(&gate(|_| ()).with_silence(Probe::Anonymous), Skip::InsufficientData);
    }
}

#[test]
fn a_blank_challenge_fails_one_rule() {
    let blank = gate(|_| ()).with_probe(Probe::Anonymous, challenging(" "));
    WWW_AUTHENTICATE.assert_fails(&blank);
    CHALLENGE_REFERENCES_METADATA.assert_skips(&blank, Skip::InsufficientData);
}

#[test]
fn the_challenge_has_to_lead_to_a_document() {
    let rule = CHALLENGE_REFERENCES_METADATA;
    rule.assert_fails(&referencing(answering(AT_PATH, 404)));
    rule.assert_fails(&referencing(serving(AT_PATH, json!({}))));
    rule.assert_fails(&referencing(failing(AT_PATH, FailureKind::Blocked)));
    rule.assert_fails(&gate(|authorization| authorization.referenced = None));
    for unknown in [failing(AT_PATH, FailureKind::Timeout), answering(AT_PATH, 503)] {
        rule.assert_skips(&referencing(unknown), Skip::InsufficientData);
    }
}

#[test]
fn only_2025_06_18_demands_the_metadata_parameter() {
    let bare = |revision| {
        Evidence::speaking(revision).on_http().with_probe(Probe::Anonymous, challenging("Bearer"))
    };
    CHALLENGE_REFERENCES_METADATA.assert_fails(&bare(Revision::V2025_06_18));
    CHALLENGE_REFERENCES_METADATA.assert_skips(&bare(Revision::V2025_11_25), Skip::NotApplicable);
}

#[test]
fn missing_metadata_fails_one_rule_and_skips_those_that_read_it() {
    let missing = well_known(answering(AT_ROOT, 404));
    RESOURCE_METADATA.assert_fails(&missing);
    for rule in [
        SERVERS_HTTPS,
        METADATA_HTTPS,
        SCOPES_ADVERTISED,
        SERVER_METADATA_PRESENT,
        SERVER_METADATA_PKCE,
    ] {
        rule.assert_skips(&missing, Skip::InsufficientData);
    }
    for unknown in [failing(AT_ROOT, FailureKind::Network), answering(AT_ROOT, 429)] {
        RESOURCE_METADATA.assert_skips(&well_known(unknown), Skip::InsufficientData);
    }
}

#[test]
fn the_resource_is_the_target_or_for_the_root_document_its_origin() {
    let naming = |location, resource| serving(location, json!({"resource": resource}));
    RESOURCE_METADATA.assert_passes(&referencing(naming(AT_PATH, "https://EXAMPLE.com/mcp/")));
    RESOURCE_METADATA.assert_passes(&well_known(naming(AT_ROOT, "https://example.com")));
    RESOURCE_METADATA.assert_fails(&referencing(naming(AT_ROOT, "https://example.com")));
    RESOURCE_METADATA.assert_fails(&well_known(naming(AT_PATH, "https://example.com")));
    RESOURCE_METADATA.assert_fails(&well_known(naming(AT_ROOT, "https://example.org/mcp")));
}

#[test]
fn plain_http_is_excused_only_between_loopback_addresses() {
    let local = "http://127.0.0.1:8000/mcp";
    let naming = |url: &str| {
        referencing(serving(AT_PATH, json!({"resource": url, "authorization_servers": [url]})))
    };
    for rule in [SERVERS_HTTPS, METADATA_HTTPS] {
        rule.assert_passes(&naming("HTTPS://example.com").at_url(local));
        rule.assert_fails(&naming(local));
        rule.assert_fails(&naming("http://example.com").at_url(local));
        rule.assert_skips(&naming(local).at_url(local), Skip::NotApplicable);
    }
    let plain_location = serving("http://example.com/metadata", json!({"resource": TARGET}));
    METADATA_HTTPS.assert_fails(&referencing(plain_location));
}

#[test]
fn empty_lists_name_no_server_and_no_scope() {
    for list in [json!([]), json!(null), json!(ISSUER)] {
        let document =
            json!({"resource": TARGET, "authorization_servers": list, "scopes_supported": list});
        let evidence = referencing(serving(AT_PATH, document)).at_url("http://localhost/mcp");
        SERVERS_HTTPS.assert_fails(&evidence);
        SCOPES_ADVERTISED.assert_fails(&evidence);
        SERVER_METADATA_PRESENT.assert_skips(&evidence, Skip::InsufficientData);
    }
}

#[test]
fn an_issuer_without_its_own_metadata_fails_one_rule() {
    for broken in [
        answering(ISSUER, 404),
        failing(ISSUER, FailureKind::Network),
        failing(ISSUER, FailureKind::Blocked),
        serving(ISSUER, json!({"issuer": "https://example.org"})),
    ] {
        let evidence = with_issuer(broken);
        SERVER_METADATA_PRESENT.assert_fails(&evidence);
        SERVER_METADATA_PKCE.assert_skips(&evidence, Skip::InsufficientData);
    }
    SERVER_METADATA_PRESENT
        .assert_skips(&with_issuer(answering(ISSUER, 429)), Skip::InsufficientData);
}

#[test]
fn issuer_metadata_needs_both_endpoints_and_s256() {
    let document = json!({
        "issuer": ISSUER,
        "token_endpoint": ISSUER,
        "code_challenge_methods_supported": ["plain"],
    });
    let evidence = with_issuer(serving(ISSUER, document));
    SERVER_METADATA_PRESENT.assert_fails(&evidence);
    SERVER_METADATA_PKCE.assert_fails(&evidence);
}

#[test]
fn registration_and_iss_have_to_be_advertised() {
    let with =
        |key: &str, value| with_issuer(serving(ISSUER, json!({"issuer": ISSUER, key: value})));
    let registering_at = |url| with("registration_endpoint", json!(url));
    CLIENT_REGISTRATION.assert_passes(&registering_at("https://login.example.com/register"));
    CLIENT_REGISTRATION.assert_fails(&registering_at("http://login.example.com/register"));
    CLIENT_REGISTRATION.assert_fails(&with("client_id_metadata_document_supported", json!("true")));
    ISS_PARAMETER.assert_fails(&with("authorization_response_iss_parameter_supported", json!(1)));
    for rule in [CLIENT_REGISTRATION, ISS_PARAMETER] {
        rule.assert_skips(&with_issuer(answering(ISSUER, 404)), Skip::InsufficientData);
    }
}
