//! Reaching a server over HTTP: transports, redirects, pages, sessions and limits.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::routing::{get, post};
use futures_util::stream;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::support::{Loopback, Mcp, Outcome, Project, Request, Response, sound_tool};

pub fn audit(server: &Loopback, flags: &[&str]) -> Outcome {
    Project::new().run(&[&["--json", &server.url()], flags].concat())
}

pub fn lists_in_session(request: &Request) -> bool {
    let is_probe =
        request.json()["params"]["cursor"].as_str().is_some_and(|cursor| cursor.len() > 9);
    request.calls("tools/list") && request.header("mcp-method").is_none() && !is_probe
}

pub fn serve_lists(list: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Loopback {
    Mcp::sound().serve_with(move |request| lists_in_session(request).then(|| list(request)))
}

#[test]
fn every_legacy_revision_is_spoken_and_no_tool_is_called() {
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut mcp = Mcp::sound();
        mcp.greeting["protocolVersion"] = revision.into();
        let server = mcp.serve();
        let report = audit(&server, &[]).exits(0).json();
        assert_eq!(report["spec"]["negotiated_version"], revision);
        assert_eq!(report["transport"], "streamable-http");
        let requests = server.requests();
        let listing = requests.iter().find(|request| lists_in_session(request)).unwrap();
        assert_eq!(listing.header("mcp-protocol-version"), Some(revision));
        assert!(listing.json().get("params").is_none());
        assert!(!requests.iter().any(|request| request.calls("tools/call")));
    }
}

#[test]
fn a_legacy_sse_server_is_found_at_the_same_url() {
    let outbox = Arc::new(Mutex::new(None::<mpsc::UnboundedSender<String>>));
    let shared = outbox.clone();
    let open = move || async move {
        let (sender, events) = mpsc::unbounded_channel();
        sender.send("event: endpoint\ndata: /messages\n\n".to_owned()).unwrap();
        outbox.lock().unwrap().get_or_insert(sender);
        let events = stream::unfold(events, |mut events| async {
            Some((Ok::<_, std::io::Error>(events.recv().await?), events))
        });
        ([("content-type", "text/event-stream")], Body::from_stream(events))
    };
    let receive = move |headers: axum::http::HeaderMap, body: String| async move {
        let request = Request::posted(&headers, body);
        let answer = String::from_utf8(Mcp::sound().answer(&request).body).unwrap();
        shared.lock().unwrap().as_ref().unwrap().send(format!("data: {answer}\n\n")).unwrap();
        axum::http::StatusCode::ACCEPTED
    };
    let server = Loopback::route(|| {
        axum::Router::new().route("/mcp", get(open)).route("/messages", post(receive))
    });
    let outcome = audit(&server, &[]).exits(0);
    assert_eq!(outcome.json()["transport"], "sse");
    assert_eq!(outcome.verdict("tools_description_present_in_all"), "pass");
    assert_eq!(outcome.verdict("transport_streamable_http"), "fail");
}

#[test]
fn an_answer_is_read_from_a_stream_that_opens_empty_and_stays_open() {
    let server = serve_lists(|request| {
        let answer = request.result(json!({"tools": [sound_tool("search")]})).body;
        let log = json!({"jsonrpc": "2.0", "method": "notifications/message"});
        let events = format!(
            "id: 1\ndata:\n\ndata: {log}\n\ndata: {}\n\n",
            String::from_utf8(answer).unwrap()
        );
        Response { stays_open: true, ..Response::text(200, "text/event-stream", events) }
    });
    assert_eq!(audit(&server, &[]).verdict("tools_description_present_in_all"), "pass");
}

#[test]
fn every_page_is_judged_and_an_empty_string_is_a_cursor() {
    let server = serve_lists(|request| {
        request.result(match request.json()["params"]["cursor"].as_str() {
            None => json!({"tools": [sound_tool("first")], "nextCursor": ""}),
            Some(_) => json!({"tools": [{"name": "bare", "inputSchema": {"type": "object"}}]}),
        })
    });
    let outcome = audit(&server, &[]);
    assert_eq!(outcome.verdict("tools_description_present_in_all"), "fail");
    assert_eq!(outcome.json()["incomplete_listings"], json!([]));
}

#[test]
fn a_list_that_cannot_be_read_to_its_end_passes_no_gate() {
    let page = |request: &Request, cursor: Value| {
        request.result(json!({"tools": [sound_tool("search")], "nextCursor": cursor}))
    };
    let endless_body =
        Response { stays_open: true, ..Response::text(200, "application/json", "{") };
    for server in [
        serve_lists(move |request| page(request, "again".into())),
        serve_lists(move |request| page(request, request.json()["id"].to_string().into())),
        serve_lists(move |request| page(request, 7.into())),
        serve_lists(|_| Response::text(200, "application/json", "[".repeat(10_000))),
        serve_lists(|_| Response::text(200, "application/json", vec![b' '; 33 << 20])),
        serve_lists(move |request| {
            page(request, Value::Null).and_header("content-encoding", "gzip")
        }),
        serve_lists(move |_| endless_body.clone()),
    ] {
        let outcome = audit(&server, &["--timeout", "2", "--fail-under", "1"]).exits(3);
        assert_eq!(outcome.json()["incomplete_listings"], json!(["tools"]));
    }
}

#[test]
fn every_session_that_was_opened_is_deleted() {
    let (mcp, opened) = (Mcp::sound(), Arc::new(AtomicUsize::new(0)));
    let counter = opened.clone();
    let server = Loopback::serve(move |request| match mcp.answer(request) {
        answer if request.calls("initialize") && answer.status == 200 => {
            answer.and_header("mcp-session-id", &counter.fetch_add(1, Relaxed).to_string())
        }
        answer => answer,
    });
    audit(&server, &[]).exits(0);
    let requests = server.requests();
    assert!(opened.load(Relaxed) >= 2);
    for id in (0..opened.load(Relaxed)).map(|id| id.to_string()) {
        let deletes = |request: &Request| {
            request.verb == "DELETE" && request.header("mcp-session-id") == Some(&id)
        };
        assert!(requests.iter().any(deletes), "session {id} was left open");
    }
}

#[test]
fn a_redirect_within_the_origin_is_resolved_once() {
    let server = Mcp::sound().serve_with(|request| {
        (request.path == "/old").then(|| Response::empty(307).and_header("location", "/mcp"))
    });
    let outcome = Project::new().run(&["--json", &format!("{}/old", server.origin)]).exits(0);
    assert_eq!(outcome.verdict("security_origin_validation"), "pass");
    assert_eq!(server.requests().iter().filter(|request| request.path == "/old").count(), 1);
}

#[test]
fn a_redirect_to_another_origin_is_named_and_gets_nothing() {
    let other = Mcp::sound().serve();
    let elsewhere = other.url();
    let server = Loopback::serve(move |_| Response::empty(307).and_header("location", &elsewhere));
    audit(&server, &["--token", "let-me-in"]).exits(2).complains(&other.url());
    assert!(other.requests().is_empty());
}

#[test]
fn a_gated_server_gets_a_partial_audit_and_its_metadata_no_token() {
    let server = Loopback::serve(|request| match request.path.as_str() {
        "/mcp" => Response::empty(401).and_header("www-authenticate", "Bearer"),
        _ => Response::empty(404),
    });
    let outcome = audit(&server, &["--token", "let-me-in", "--fail-under", "0"]).exits(3);
    assert!(outcome.json()["partial_reason"].as_str().unwrap().contains("refused the credentials"));
    assert_eq!(outcome.verdict("auth_protected_resource_metadata"), "fail");
    let (metadata, _): (Vec<_>, Vec<_>) =
        server.requests().into_iter().partition(|request| request.path != "/mcp");
    assert_eq!(metadata.len(), 2);
    assert!(metadata.iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn a_request_for_a_key_under_status_200_is_a_gate_too() {
    let server = Loopback::serve(|request| {
        let error = json!({"code": -32001, "message": "Missing X-API-Key header"});
        Response::json(200, &json!({"jsonrpc": "2.0", "id": request.json()["id"], "error": error}))
    });
    let report = audit(&server, &[]).exits(0).json();
    assert!(report["partial_reason"].as_str().unwrap().contains("X-API-Key"));
}

#[test]
fn an_unreachable_server_exits_2_with_the_cause() {
    let answering = |response: Response| Loopback::serve(move |_| response.clone());
    let silent = Response { stays_open: true, ..Response::text(200, "text/event-stream", "") };
    let throttled = Response::empty(429).and_header("retry-after", "3600");
    for (server, flags, cause) in [
        (answering(Response::text(502, "text/html", "<html>")), &[][..], "502"),
        (answering(throttled), &[], "rate limit"),
        (answering(Response::empty(404)), &[], "/mcp"),
        (answering(silent.clone()), &["--timeout", "0.2"], "--timeout"),
        (answering(silent), &["--deadline", "0.2"], "--deadline"),
    ] {
        assert_eq!(audit(&server, flags).exits(2).complains(cause).stdout, "");
    }
}
