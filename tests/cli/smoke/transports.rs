//! Smoke checks on each transport and lifecycle.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::routing::{get, post};
use futures_util::stream;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{answer_call, counting_tool, verdicts};
use crate::support::{HttpExample, Loopback, Mcp, Project, Request, build_example, shell_server};

#[test]
fn the_official_sdk_is_called_in_every_era() {
    // The legacy server lists a tool, and answers no call.
    let servers: [(&str, &[&str], &str); 3] = [
        ("weather", &[], "pass pass pass pass pass pass pass"),
        ("weather", &["--modern-only"], "pass pass pass pass pass pass pass"),
        ("legacy-sdk", &[], "skip skip pass fail"),
    ];
    for (example, flags, expected) in servers {
        let (program, http) = (build_example(example), HttpExample::start(example, flags));
        for target in [[&["--stdio", &program], flags].concat(), vec![&http.url]] {
            let arguments = [&["--json", "--smoke", "--call-all"], &target[..]].concat();
            let outcome =
                Project::new().run(&arguments).exits(if expected.contains("fail") { 4 } else { 0 });
            assert_eq!(verdicts(&outcome), expected, "{target:?}");
        }
    }
}

#[test]
fn a_started_server_lives_until_the_checks_are_done() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let start = format!("'{}' --http {address}", build_example("weather"));
    let config = "[smoke.arguments]\ndew_point.humidity = 50\nwind_chill.wind_speed = 20";
    let project = Project::new().with_file("mcpscore.toml", config);
    let url = format!("http://{address}/mcp");
    let outcome = project.run(&["--json", "--smoke", "--start", &start, &url]).exits(0);
    assert_eq!(verdicts(&outcome), "pass pass pass pass pass pass pass");
}

#[test]
fn a_tool_that_ends_the_server_fails_alone() {
    let cases = r#"*'"crash"'*) exit 1 ;;
        *'"T-'*) answer '"result":{"content":[],"structuredContent":{}}' ;;
        *'"count"'*) answer '"error":{"code":-32602,"message":"bad id"}' ;;"#;
    let mcp = Mcp::with_tools([counting_tool("crash"), counting_tool("count")]);
    let project = Project::new().with_file("server.sh", shell_server(&mcp, "", cases));
    let outcome = project.run(&["--json", "--smoke", "--stdio", "sh", "server.sh"]).exits(4);
    assert_eq!(verdicts(&outcome), "skip pass fail pass pass fail pass");
}

#[test]
fn a_waived_crash_hides_no_refusal_of_a_later_tool() {
    let mcp = Mcp::with_tools([counting_tool("crash"), counting_tool("count")]);
    let waiver = "[[waivers]]\nrule = 'smoke_valid_arguments'\nsubject = 'crash'\nreason = 'Known.'\n\
                  [rules]\nsmoke_invalid_arguments = 'off'";
    let project = Project::new().with_file("mcpscore.toml", waiver);
    let run = |flag: &str, result: &str| {
        let cases = format!(
            r#"*'"crash"'*) exit 1 ;;
            *'"count"'*) answer '"result":{{"content":[],{result}}}' ;;"#
        );
        project.write("server.sh", shell_server(&mcp, "", &cases));
        project.run(&["--smoke", flag, "base.json", "--stdio", "sh", "server.sh"])
    };
    run("--write-baseline", r#""structuredContent":{}"#);
    let refusing = run("--baseline", r#""isError":true"#).exits(4).stdout;
    assert!(refusing.contains("worked in the baseline"), "{refusing}");
}

#[test]
fn a_recovered_catalog_is_called_statelessly_with_its_headers() {
    let mut tool = counting_tool("count");
    tool["inputSchema"]["properties"]["id"]["x-mcp-header"] = "Ticket".into();
    let server = Mcp::sound().serve_with(move |request| {
        let is_modern = request.header("mcp-protocol-version") == Some("2026-07-28");
        let page = json!({"resultType": "complete", "tools": [tool]});
        let discovery = json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}});
        match request.json()["method"].as_str()? {
            "server/discover" => Some(request.result(discovery)),
            "tools/list" if is_modern => Some(request.result(page)),
            "tools/list" => Some(request.error(200, -32603)),
            _ => answer_call(request).filter(|_| is_modern),
        }
    });
    let outcome = Project::new().run(&["--json", "--smoke", &server.url()]).exits(0);
    assert_eq!(verdicts(&outcome), "pass pass pass pass");
    let call = server.requests().into_iter().find(|request| request.calls("tools/call")).unwrap();
    assert_eq!(call.header("mcp-name"), Some("count"));
    assert_eq!(call.header("mcp-param-ticket"), call.json()["params"]["arguments"]["id"].as_str());
}

#[test]
fn a_server_on_the_old_sse_transport_is_called_over_a_stream() {
    let streams = Arc::<Mutex<Vec<UnboundedSender<String>>>>::default();
    let opened = streams.clone();
    let open = move || async move {
        let (sender, mut events) = unbounded_channel();
        sender.send("event: endpoint\ndata: /messages\n\n".to_owned()).unwrap();
        opened.lock().unwrap().push(sender);
        let events =
            stream::poll_fn(move |cx| events.poll_recv(cx).map(|e| e.map(Ok::<_, Infallible>)));
        ([("content-type", "text/event-stream")], Body::from_stream(events))
    };
    let receive = move |body: String| async move {
        let headers = [("host".to_owned(), "127.0.0.1".to_owned())].into();
        let (verb, path) = ("POST".to_owned(), "/mcp".to_owned());
        let request = Request { verb, path, query: String::new(), headers, body: body.into() };
        let mcp = Mcp::with_tools([counting_tool("count")]);
        let response = answer_call(&request).unwrap_or_else(|| mcp.answer(&request));
        if let Ok(message) = serde_json::from_slice::<Value>(&response.body) {
            streams.lock().unwrap().retain(|to| to.send(format!("data: {message}\n\n")).is_ok());
        }
    };
    let routes = || axum::Router::new().route("/mcp", get(open)).route("/messages", post(receive));
    let server = Loopback::route(routes);
    let outcome = Project::new().run(&["--json", "--smoke", &server.url()]).exits(0);
    assert_eq!(outcome.json()["transport"], "sse");
    assert_eq!(verdicts(&outcome), "pass pass pass pass");
}
