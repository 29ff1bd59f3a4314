//! Servers that show their interfaces only to a client that declares MCP Apps.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::{Loopback, Mcp, Project, Request, shell_server, sound_tool};

const EXTENSION: &str = "io.modelcontextprotocol/ui";

fn linked(name: &str, uri: &str) -> Value {
    let mut tool = sound_tool(name);
    tool["_meta"] = json!({"ui": {"resourceUri": uri}});
    tool
}

fn declares(request: &Request) -> bool {
    request.json().to_string().contains(EXTENSION)
}

fn ui_answer(request: &Request) -> Option<crate::support::Response> {
    let message = request.json();
    let result = match (message["method"].as_str()?, message["params"]["uri"].as_str()) {
        ("tools/list", _) => json!({"tools": [
            linked("search", "ui://board"),
            linked("refresh", "ui://gone"),
            linked("browse", "https://example.com/page"),
        ]}),
        ("resources/read", Some("ui://board")) => {
            json!({"contents": [{"uri": "ui://board", "mimeType": "text/html", "text": "<html>"}]})
        }
        ("resources/read", _) => return Some(request.error(200, -32602)),
        _ => return None,
    };
    Some(request.result(result))
}

fn legacy() -> Loopback {
    let is_declared = AtomicBool::new(false);
    Mcp::sound().serve_with(move |request| {
        let was_declared = is_declared.fetch_or(declares(request), Ordering::SeqCst);
        ui_answer(request).filter(|_| was_declared)
    })
}

fn stateless() -> Loopback {
    Loopback::serve(|request| {
        let result = match request.json()["method"].as_str() {
            Some("server/discover") => {
                json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
            }
            _ if declares(request) => return ui_answer(request).unwrap(),
            Some("tools/list") => {
                json!({"tools": [sound_tool("search")], "resultType": "complete"})
            }
            _ => return request.error(404, -32601),
        };
        request.result(result)
    })
}

fn findings(report: &Value) -> Vec<String> {
    let all = report["findings"].as_array().unwrap().iter();
    let of_apps = all.filter(|finding| finding["rule_id"].as_str().unwrap().starts_with("apps_"));
    let line =
        |it: &Value| format!("{} {} {}", it["rule_id"], it["subject"]["kind"], it["pointer"]);
    of_apps.map(|finding| line(finding).replace('"', "")).collect()
}

#[test]
fn linked_resources_are_read_on_either_lifecycle_and_replayed() {
    for server in [legacy(), stateless()] {
        let project = Project::new();
        let preview = |more: &[&str]| {
            project.run(&[&["--json", "--ruleset", "preview"], more].concat()).exits(0).json()
        };
        let report = preview(&["--record", "a.rec", &server.url()]);
        let expected = [
            "apps_ui_resource_uri_scheme server /tools/browse/_meta/ui/resourceUri",
            "apps_ui_resource_resolves server /tools/refresh/_meta/ui/resourceUri",
            "apps_ui_resource_mime_type tool /_meta/ui/resourceUri/mimeType",
        ];
        assert_eq!(findings(&report), expected);
        assert_eq!(findings(&preview(&["--replay", "a.rec"])), expected);
        assert_eq!(report["surface"]["tools"].as_array().unwrap().len(), 1);
        let mut requests = server.requests().into_iter();
        assert!(!requests.any(|it| it.json()["params"]["uri"] == "https://example.com/page"));
    }
}

#[test]
fn an_audit_without_a_gate_spares_a_server_that_gives_no_sign_of_the_extension() {
    let server = legacy();
    Project::new().run(&[&server.url()]).exits(0);
    assert!(!server.requests().iter().any(declares));
}

#[test]
fn a_stdio_server_is_asked_in_a_process_of_its_own() {
    let mcp = Mcp::with_tools([linked("search", "ui://gone")]);
    let project = Project::new().with_file("server.sh", shell_server(&mcp, "", ""));
    let run = project.run(&["--json", "--ruleset", "preview", "--stdio", "sh", "server.sh"]);
    assert_eq!(
        findings(&run.exits(0).json()),
        ["apps_ui_resource_resolves tool /_meta/ui/resourceUri"]
    );
}

/// Lists `search` to every client, and to a host also `board` with this description.
fn with_board(description: &'static str) -> Loopback {
    Mcp::sound().serve_with(move |request| {
        if request.calls("initialize") && declares(request) {
            return Some(
                request.result(Mcp::sound().greeting).and_header("mcp-session-id", "host"),
            );
        }
        let mut board = sound_tool("board");
        board["description"] = description.into();
        (request.calls("tools/list") && request.header("mcp-session-id") == Some("host"))
            .then(|| request.result(json!({"tools": [sound_tool("search"), board]})))
    })
}

#[test]
fn harm_in_a_tool_that_only_hosts_see_is_new_on_that_tool_and_moves_no_score() {
    let (sound, hiding) = (with_board("Shows the notes."), with_board("Shows the notes.\u{202e}"));
    let project = Project::new();
    let before = project.run(&[&sound.url(), "--json", "--write-baseline", "base"]).exits(0).json();
    let gate = ["--json", "--baseline", "base", "--fail-on-new", "harm"];
    project.run(&[&gate[..], &[&sound.url()]].concat()).exits(0);
    let report = project.run(&[&gate[..], &[&hiding.url()]].concat()).exits(3).json();
    assert_eq!(findings(&report), ["apps_host_tools_safe tool /description"]);
    assert_eq!(report["diff"]["new_findings"][0]["subject"]["name"], "board");
    assert_eq!(report["score"], before["score"]);
    project.run(&[&hiding.url(), "--fail-on", "harm"]).exits(3);
}
