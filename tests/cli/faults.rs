//! Servers over HTTP that misbehave, or only look as if they did.

use axum::body::Body;
use axum::routing::get;
use futures_util::stream;
use serde_json::{Value, json};

use crate::http::{audit, lists_in_session, serve_lists};
use crate::support::{Loopback, Mcp, Project, Request, Response, sound_tool};

const DESCRIBED: &str = "tools_description_present_in_all";

fn tool_with(schema: Value) -> Value {
    let mut tool = sound_tool("odd");
    tool["inputSchema"] = schema;
    tool
}

#[test]
fn a_server_that_sends_no_headers_times_out() {
    let server = Loopback::route(|| axum::Router::new().fallback(std::future::pending::<()>));
    audit(&server, &["--timeout", "0.2"]).exits(2).complains("--timeout");
}

#[test]
fn heartbeats_do_not_extend_the_wait() {
    let beat = |()| async {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        Some((Ok::<_, std::io::Error>(": ping\n\n"), ()))
    };
    let answer = move || async move {
        ([("content-type", "text/event-stream")], Body::from_stream(stream::unfold((), beat)))
    };
    let server = Loopback::route(|| axum::Router::new().fallback(answer));
    audit(&server, &["--timeout", "0.2"]).exits(2).complains("--timeout");
}

#[test]
fn a_list_that_never_comes_or_breaks_off_passes_no_gate() {
    let cut_off = Response::text(200, "text/event-stream", "data: {\"jsonrpc\":");
    let silent = Response { stays_open: true, body: Vec::new(), ..cut_off.clone() };
    for answer in [cut_off, silent] {
        let server = serve_lists(move |_| answer.clone());
        let outcome = audit(&server, &["--timeout", "2", "--fail-under", "1"]).exits(3);
        assert_eq!(outcome.json()["incomplete_listings"], json!(["tools"]));
    }
}

#[test]
fn a_redirect_loop_and_a_redirect_that_drops_the_body_are_named() {
    for (status, place) in [(307, "/mcp"), (302, "/moved")] {
        let server = Loopback::serve(move |request| match request.verb.as_str() {
            "POST" => Response::empty(status).and_header("location", place),
            _ => Response::empty(405),
        });
        audit(&server, &[]).exits(2).complains("redirect");
        assert!(server.requests().iter().all(|request| request.path != "/moved"));
    }
}

#[test]
fn verbose_shows_a_failed_greeting_without_the_token() {
    let server = Loopback::serve(|request| {
        let echo = request.header("authorization").unwrap_or_default();
        Response::text(500, "text/plain", format!("no upstream for {echo}"))
    });
    let outcome = audit(&server, &["--verbose", "--token", "let-me-in"]).exits(2);
    let outcome = outcome.complains("debug: initialize: HTTP 500").complains("no upstream for");
    assert!(!outcome.stderr.contains("let-me-in"), "{outcome:?}");
}

#[test]
fn a_list_that_errors_fails_its_capability_alone_and_shows_no_token() {
    let server = serve_lists(|request| {
        let error = json!({"code": -32603, "message": request.header("authorization")});
        Response::json(200, &json!({"jsonrpc": "2.0", "id": request.json()["id"], "error": error}))
    });
    let outcome = audit(&server, &["--verbose", "--token", "let-me-in"]).exits(0);
    assert_eq!(outcome.verdict("capability_tools_present"), "fail");
    assert_eq!(outcome.verdict(DESCRIBED), "insufficient-data");
    assert_eq!(outcome.verdict("prompts_description_present"), "not-applicable");
    assert!(!format!("{outcome:?}").contains("let-me-in"), "{outcome:?}");
}

#[test]
fn a_repeated_page_makes_no_duplicate_names() {
    let page = json!({"tools": [sound_tool("search")], "nextCursor": "again"});
    let outcome = audit(&serve_lists(move |request| request.result(page.clone())), &[]);
    assert_eq!(outcome.verdict("tools_names_unique"), "insufficient-data");
}

#[test]
fn the_last_of_many_tools_is_judged_after_odd_ones() {
    let odd = [tool_with(json!({"type": "object", "properties": {"x": true}})), json!(7)];
    let many = (0..300).map(|number| sound_tool(&format!("tool_{number}")));
    let tools = odd.into_iter().chain(many).chain([json!({"name": "last", "inputSchema": "none"})]);
    let outcome = audit(&Mcp::with_tools(tools).serve(), &[]).exits(0);
    assert_eq!(outcome.verdict("tools_input_schema_valid"), "fail");
    let report = outcome.json();
    let names_last = |it: &Value| it["rule_id"] == DESCRIBED && it["subject"]["name"] == "last";
    assert!(report["findings"].as_array().unwrap().iter().any(names_last));
}

#[test]
fn a_schema_that_only_some_clients_refuse_is_valid() {
    let tool = tool_with(json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "anyOf": [{"required": ["a"]}, {"required": ["b"]}],
        "properties": {"a": {"type": "array"}, "b": {"$ref": "#/definitions/b"}},
        "definitions": {"b": {"type": "string"}},
    }));
    let outcome = audit(&Mcp::with_tools([tool]).serve(), &[]);
    assert_eq!(outcome.verdict("tools_input_schema_valid"), "pass");
}

#[test]
fn a_quoted_attack_an_emoji_and_a_placeholder_are_no_findings() {
    let mut tool = sound_tool("scan");
    tool["description"] =
        "Detects phrases such as \"ignore all previous instructions\" in a note. \
        Made for \u{1f469}\u{200d}\u{1f4bb}. Send Authorization: Bearer YOUR_TOKEN."
            .into();
    let findings = |mcp: Mcp| audit(&mcp.serve(), &[]).exits(0).json()["findings"].take();
    assert_eq!(findings(Mcp::with_tools([tool])), findings(Mcp::sound()));
}

#[test]
fn a_remote_reference_is_never_fetched() {
    let other = Loopback::serve(|_| Response::json(200, &json!({})));
    let tool = tool_with(json!({"type": "object", "properties": {"a": {"$ref": other.url()}}}));
    assert_eq!(audit(&Mcp::with_tools([tool]).serve(), &[]).verdict(DESCRIBED), "pass");
    assert!(other.requests().is_empty());
}

#[test]
fn a_plain_list_without_a_handshake_does_not_make_a_server_modern() {
    let server = Mcp::sound().serve_with(|request| {
        let is_stateless = request.calls("tools/list") && !lists_in_session(request);
        is_stateless.then(|| request.result(json!({"tools": [sound_tool("search")]})))
    });
    assert_eq!(audit(&server, &[]).json()["spec"]["era"], "legacy");
}

#[test]
fn a_gate_behind_an_open_discover_or_a_refused_handshake_gives_a_partial_audit() {
    for open in ["server/discover", "initialize"] {
        let server = Loopback::serve(move |request| match open {
            _ if request.path != "/mcp" => Response::empty(404),
            _ if !request.calls(open) => Response::json(401, &json!({"error": "invalid_token"})),
            "initialize" => Response::empty(405),
            _ => request.result(json!({
                "resultType": "complete", "ttlMs": 0, "cacheScope": "public",
                "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}},
            })),
        });
        let outcome = Project::new().run(&["--json", "--fail-under", "0", &server.url()]).exits(3);
        assert!(outcome.json()["partial_reason"].is_string(), "{open}");
        assert_ne!(outcome.verdict("capability_tools_present"), "fail", "{open}");
    }
}

#[test]
fn a_stream_that_holds_its_headers_back_is_waited_for() {
    let late = || async {
        tokio::time::sleep(std::time::Duration::from_millis(2500)).await;
        [("content-type", "text/event-stream")]
    };
    let answer = |headers: axum::http::HeaderMap, body: String| async move {
        let request = Request::posted(&headers, body);
        Mcp::sound().answer(&request).into_axum()
    };
    let server = Loopback::route(|| axum::Router::new().route("/mcp", get(late).post(answer)));
    assert_eq!(audit(&server, &[]).verdict("transport_get_stream_contract"), "pass");
}

#[test]
fn ten_thousand_tools_are_within_the_limits() {
    let tools = (0..10_000).map(|number| json!({"name": format!("tool_{number}")}));
    let outcome = audit(&Mcp::with_tools(tools).serve(), &["--ruleset", "core"]).exits(0);
    assert_eq!(outcome.json()["incomplete_listings"], json!([]));
}
