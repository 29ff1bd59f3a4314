//! Servers over HTTP that turn requests away: for now, for everyone, or until sign-in.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::http::{audit, lists_in_session, serve_lists};
use crate::support::{Loopback, Mcp, Request, Response};

const ORIGIN: &str = "security_origin_validation";

fn throttled(seconds: &str) -> Response {
    Response::empty(429).and_header("retry-after", seconds)
}

#[test]
fn a_429_is_waited_out_at_the_handshake_and_in_a_list() {
    for is_limited in [|request: &Request| request.calls("initialize"), lists_in_session] {
        let first_try = OnceLock::new();
        let server = Mcp::sound().serve_with(move |request| {
            let is_early = is_limited(request)
                && first_try.get_or_init(Instant::now).elapsed() < Duration::from_secs(1);
            is_early.then(|| throttled("1"))
        });
        let outcome = audit(&server, &["--fail-under", "1"]).exits(0);
        assert_eq!(outcome.verdict("tools_description_present_in_all"), "pass");
    }
}

#[test]
fn a_list_that_stays_throttled_is_given_up_and_passes_no_gate() {
    for (seconds, tries) in [("0", 2), ("3600", 1)] {
        let server = serve_lists(move |_| throttled(seconds));
        let outcome = audit(&server, &["--fail-under", "1"]).exits(3);
        assert_eq!(outcome.json()["incomplete_listings"], json!(["tools"]));
        assert_eq!(server.requests().into_iter().filter(lists_in_session).count(), tries);
    }
}

#[test]
fn a_probe_that_is_turned_away_for_now_skips_and_one_that_crashes_fails() {
    let skip = "insufficient-data";
    for (status, verdict) in [(408, skip), (429, skip), (503, skip), (500, "fail")] {
        let server = Mcp::sound().serve_with(move |request| {
            let is_foreign = request.header("origin").is_some()
                || !request.header("host").unwrap().starts_with("127.");
            is_foreign.then(|| Response::empty(status))
        });
        let outcome = audit(&server, &[]);
        assert_eq!(outcome.verdict(ORIGIN), verdict, "{status}");
        assert_eq!(outcome.verdict("security_host_header_validation"), skip, "{status}");
    }
}

#[test]
fn a_403_for_everyone_earns_no_credit_for_origin() {
    let outcome = audit(&Loopback::serve(|_| Response::empty(403)), &["--fail-under", "0"]);
    assert_eq!(outcome.exits(3).verdict(ORIGIN), "insufficient-data");
}

/// Its challenge has no quotes. `{origin}` in `issuer` stands for its own.
fn gate_naming(issuer: String) -> Loopback {
    Loopback::serve(move |request| {
        let origin = format!("http://{}", request.header("host").unwrap());
        let issuer = issuer.replace("{origin}", &origin);
        let document = match request.path.as_str() {
            "/mcp" => {
                let challenge = format!("Bearer resource_metadata={origin}/about, scope=notes");
                return Response::empty(401).and_header("www-authenticate", &challenge);
            }
            "/about" => json!({
                "resource": format!("{origin}/mcp"),
                "authorization_servers": [issuer],
                "scopes_supported": ["notes"],
            }),
            "/.well-known/oauth-authorization-server/tenant" => json!({
                "issuer": issuer,
                "authorization_endpoint": format!("{issuer}/authorize"),
                "token_endpoint": format!("{issuer}/token"),
                "code_challenge_methods_supported": ["S256"],
            }),
            _ => return Response::empty(404),
        };
        Response::json(200, &document)
    })
}

#[test]
fn an_issuer_with_a_path_is_found_and_a_broken_one_fails_its_own_rule() {
    let judge = |issuer: &str, verdict| {
        let outcome = audit(&gate_naming(issuer.to_owned()), &[]).exits(0);
        assert_eq!(outcome.verdict("auth_challenge_references_metadata"), "pass", "{issuer}");
        assert_eq!(outcome.verdict("auth_protected_resource_metadata"), "pass", "{issuer}");
        assert_eq!(outcome.verdict("auth_server_metadata_present"), verdict, "{issuer}");
        let report = outcome.json();
        report["score"].as_f64().unwrap() / report["max_score"].as_f64().unwrap()
    };
    let sound = judge("{origin}/tenant", "pass");
    let speaks_no_tls = Mcp::sound().serve();
    for broken in ["http://[", "{origin}/gone", &speaks_no_tls.origin.replace("http", "https")] {
        assert!(judge(broken, "fail") < sound, "{broken}");
    }
}
