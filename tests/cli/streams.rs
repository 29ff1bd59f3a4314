//! Answers that drip, never end, outgrow a limit or are no UTF-8, in the middle of an audit.

use std::time::Duration;

use axum::body::Body;
use axum::routing::post;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::http::{audit, lists_in_session, serve_lists};
use crate::support::{Loopback, Mcp, Outcome, Request, Response, sound_tool};

const DESCRIBED: &str = "tools_description_present_in_all";
const EVENTS: &str = "text/event-stream";

/// The first page has a tool without a description. The second repeats `piece` for ever, or
/// drops the connection if there is none.
fn with_unfinished_second_page(media_type: &'static str, piece: Option<String>) -> Loopback {
    let answer = move |headers: axum::http::HeaderMap, body: String| async move {
        let request = Request::posted(&headers, body);
        if !lists_in_session(&request) {
            return Mcp::sound().answer(&request).into_axum();
        }
        if request.json()["params"]["cursor"].is_null() {
            let page = json!({"tools": [{"name": "bare"}], "nextCursor": "2"});
            return request.result(page).into_axum();
        }
        let pieces = stream::repeat(piece).then(|piece| async {
            tokio::time::sleep(Duration::from_millis(10)).await;
            piece.ok_or(std::io::Error::other("gone"))
        });
        Response::text(200, media_type, "").into_axum().map(|_| Body::from_stream(pieces))
    };
    Loopback::route(|| axum::Router::new().route("/mcp", post(answer)))
}

fn stopped_at_second_page(server: &Loopback, timeout: &str) -> Outcome {
    let outcome = audit(server, &["--timeout", timeout, "--fail-under", "1"]).exits(3);
    assert_eq!(outcome.json()["incomplete_listings"], json!(["tools"]));
    assert_eq!(outcome.verdict(DESCRIBED), "fail");
    outcome
}

#[test]
fn a_page_that_drips_is_given_up_and_the_earlier_ones_are_judged() {
    stopped_at_second_page(&with_unfinished_second_page("application/json", Some(" ".into())), "1");
}

#[test]
fn events_that_never_bring_the_page_do_not_extend_the_wait() {
    let progress = json!({"jsonrpc": "2.0", "method": "notifications/progress"});
    let other = json!({"jsonrpc": "2.0", "id": "other", "result": {"tools": []}});
    let events = format!(": ping\n\ndata: {progress}\n\ndata: {other}\n\n");
    stopped_at_second_page(&with_unfinished_second_page(EVENTS, Some(events)), "1");
}

#[test]
fn a_page_of_unstated_length_is_cut_off_at_the_limit() {
    for media_type in ["application/json", EVENTS] {
        let server = with_unfinished_second_page(media_type, Some("x".repeat(4 << 20)));
        let outcome = stopped_at_second_page(&server, "60");
        assert!(outcome.stdout.contains("larger than 32 MiB"), "{media_type}");
    }
}

#[test]
fn a_connection_that_drops_within_a_page_keeps_the_earlier_ones() {
    for media_type in ["application/json", EVENTS] {
        stopped_at_second_page(&with_unfinished_second_page(media_type, None), "60");
    }
}

#[test]
fn a_greeting_past_a_limit_is_refused_with_that_limit() {
    for (body, limit) in [(" ".repeat(33 << 20), "32 MiB"), ("[".repeat(10_000), "levels deep")] {
        let server = Mcp::sound().serve_with(move |request| {
            request.calls("initialize").then(|| Response::text(200, "application/json", &*body))
        });
        assert_eq!(audit(&server, &[]).exits(2).complains(limit).stdout, "");
    }
}

/// Turns each `~` into a Latin-1 `é`.
fn latin_1(message: impl Into<Vec<u8>>) -> Vec<u8> {
    message.into().into_iter().map(|byte| if byte == b'~' { 0xe9 } else { byte }).collect()
}

fn accented_then_bare() -> [Value; 2] {
    [sound_tool("caf~"), json!({"name": "bare"})]
}

fn assert_read_past_the_accent(outcome: Outcome) {
    assert_eq!(outcome.json()["incomplete_listings"], json!([]));
    assert_eq!(outcome.exits(0).verdict(DESCRIBED), "fail");
}

#[test]
fn a_byte_that_is_no_utf_8_hides_no_tool_in_a_body_or_an_event() {
    for (media_type, start) in [("application/json", ""), (EVENTS, "data: ")] {
        let server = serve_lists(move |request| {
            let answer = request.result(json!({"tools": accented_then_bare()})).body;
            Response::text(200, media_type, latin_1([start.as_bytes(), &answer, b"\n\n"].concat()))
        });
        assert_read_past_the_accent(audit(&server, &[]));
    }
}

#[cfg(unix)]
#[test]
fn a_byte_that_is_no_utf_8_hides_no_tool_on_a_pipe() {
    use crate::support::{Project, shell_server};
    let script = shell_server(&Mcp::with_tools(accented_then_bare()), "echo '~'; echo '~' >&2", "");
    let project = Project::new().with_file("server.sh", latin_1(script));
    assert_read_past_the_accent(project.run(&["--json", "-v", "--stdio", "sh", "server.sh"]));
}
