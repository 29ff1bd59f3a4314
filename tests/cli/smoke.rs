//! `--smoke`: which tools are called, the verdicts, and what they do to the exit code.

mod behaviour;
mod broken_tools;
mod config;
mod transports;

use serde_json::{Value, json};

use crate::support::{Loopback, Mcp, Outcome, Project, Request, Response, sound_tool};

/// A read-only tool that takes a ticket's id and gives a count.
fn counting_tool(name: &str) -> Value {
    let mut tool = sound_tool(name);
    tool["inputSchema"] = json!({
        "type": "object",
        "properties": {"id": {"$ref": "#/$defs/id"}},
        "required": ["id"],
        "$defs": {"id": {"type": "string", "pattern": r"^T-\d{3}$"}},
    });
    tool["outputSchema"] = json!({"type": "object", "properties": {"count": {"type": "integer"}}});
    tool
}

fn writing_tool(name: &str) -> Value {
    let mut tool = counting_tool(name);
    tool["annotations"] = json!({});
    tool
}

/// Sound, except that the tool `careless` takes anything, miscounts and echoes the credential.
fn answer_call(request: &Request) -> Option<Response> {
    let params = &request.json()["params"];
    let is_valid = params["arguments"]["id"].as_str().is_some_and(|id| id.starts_with("T-"));
    Some(match params["name"].as_str().filter(|_| request.calls("tools/call"))? {
        name if name.starts_with("mcpscore_") => request.error(200, -32602),
        "careless" => {
            let text =
                format!("{} {}", "x".repeat(60), request.header("authorization").unwrap_or(""));
            let content = json!([{"type": "text", "text": text}]);
            request.result(json!({"content": content, "structuredContent": {"count": "many"}}))
        }
        _ if is_valid => request.result(json!({"content": [], "structuredContent": {"count": 1}})),
        _ => request.result(json!({"content": [], "isError": true})),
    })
}

fn serve(tools: impl IntoIterator<Item = Value>) -> Loopback {
    Mcp::with_tools(tools).serve_with(answer_call)
}

/// The `params` of each `tools/call`.
fn calls(server: &Loopback) -> Vec<Value> {
    let calls = server.requests().into_iter().filter(|request| request.calls("tools/call"));
    calls.map(|request| request.json()["params"].clone()).collect()
}

fn was_called(server: &Loopback, name: &str) -> bool {
    calls(server).iter().any(|params| params["name"] == name)
}

/// Those of all checks in order, with a space between them.
fn verdicts(outcome: &Outcome) -> String {
    let report = outcome.json();
    let checks = report["smoke"]["checks"].as_array().unwrap();
    checks.iter().map(|check| check["verdict"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn without_smoke_no_tool_is_called() {
    let server = serve([counting_tool("count")]);
    let project = Project::new().with_file("mcpscore.toml", "[smoke]\ncall_all = true");
    let report = project.run(&["--json", &server.url()]).exits(0).json();
    assert_eq!((report.get("smoke"), calls(&server)), (None, vec![]));
}

#[test]
fn only_read_only_tools_are_called_unless_all_are_asked_for() {
    let server = serve([counting_tool("count"), writing_tool("close")]);
    let outcome = Project::new().run(&["--json", "--smoke", &server.url()]).exits(0);
    assert_eq!(verdicts(&outcome), "pass skip pass skip pass pass skip");
    assert!(!was_called(&server, "close"));
    let report = outcome.json();
    assert_eq!(report["smoke"]["summary"], json!({"passed": 4, "failed": 0, "skipped": 3}));
    assert_eq!(
        report["smoke"]["coverage"],
        json!({"tools_called": 1, "tools_total": 2, "calls": 3})
    );
    let unknown = &report["smoke"]["checks"][4];
    assert_eq!(unknown["details"]["requested_tool"], "mcpscore_smoke_nonexistent_tool");
    assert_eq!(
        (&unknown["tool_name"], &unknown["details"]["error_code"]),
        (&json!(null), &json!(-32602))
    );
    assert_eq!(report["gate"]["applied"], json!(["smoke"]));

    let all = Project::new().run(&["--json", "--smoke", "--call-all", &server.url()]).exits(0);
    assert_eq!(verdicts(&all), "pass pass pass pass pass pass pass");
    assert_eq!(all.json()["smoke"]["call_all"], true);
}

#[test]
fn a_read_only_namesake_does_not_get_a_writing_tool_called() {
    let server = serve([counting_tool("close"), writing_tool("close")]);
    let report = Project::new().run(&["--json", "--smoke", &server.url()]).exits(0).json();
    assert!(!was_called(&server, "close"));
    assert!(report["gate"]["notes"][0].as_str().unwrap().contains("No smoke check judged"));
}

#[test]
fn a_failed_check_exits_4_unless_another_gate_fails() {
    let (server, project) = (serve([counting_tool("careless")]), Project::new());
    let url = server.url();
    let files = ["--markdown", "out.md", "--write-baseline", "base.json", "--report", "out.json"];
    let outcome = project.run(&[&["--smoke", &url], &files[..]].concat()).exits(4);
    assert!(outcome.stdout.contains("FAIL smoke_structured_content (careless)"), "{outcome:?}");
    assert!(outcome.stdout.contains("at /count") && outcome.stdout.contains("Gate failed"));
    assert!(project.read("out.md").contains("### Failed smoke checks (2)"));
    assert_eq!(project.read_json("out.json")["gate"]["passed"], false);
    assert_eq!(project.read_json("base.json").get("smoke"), None);
    project.run(&["--smoke", "--baseline", "absent.json", "--max-drop", "0", &url]).exits(3);
}

#[test]
fn a_failed_check_fails_the_action() {
    let server = serve([writing_tool("careless")]);
    let project = Project::new()
        .with_variable("INPUT_TARGET", &server.url())
        .with_variable("INPUT_SMOKE", "true")
        .with_variable("INPUT_CALL-ALL", "true")
        .with_variable("GITHUB_OUTPUT", "outputs")
        .with_file("outputs", "");
    let outcome = project.run(&["action"]).exits(4);
    assert!(outcome.stdout.contains("::error title=mcpscore::Smoke checks failed"));
    assert!(project.read("outputs").contains("passed=false\nexit-code=4\n"));
}

#[test]
fn an_answer_is_redacted_before_it_is_cut() {
    let (server, token) = (serve([counting_tool("careless")]), "opaque".repeat(8));
    let outcome =
        Project::new().run(&["--json", "--smoke", "-v", "--token", &token, &server.url()]);
    let response = &outcome.json()["smoke"]["checks"][0]["details"]["response"];
    assert!(response["first_text"].as_str().unwrap().ends_with("[redacted]"));
    assert!(!outcome.stdout.contains("opaque") && !outcome.stderr.contains("opaque"));
}

#[test]
fn a_run_that_checks_nothing_fails() {
    let run = |server: Loopback| Project::new().run(&["--json", "--smoke", &server.url()]).exits(4);
    let partial = run(Loopback::serve(|_| Response::empty(401))).complains("could not run");
    assert_eq!(partial.json()["smoke"]["executed"], false);
    run(Mcp::sound()
        .serve_with(|request| request.calls("tools/call").then(|| request.error(403, -32000))))
    .complains("Every smoke check was skipped");
    run(Mcp::sound()
        .serve_with(|request| request.calls("tools/list").then(|| request.error(200, -32603))))
    .complains("tools/list could not be read");
}

#[test]
fn misplaced_flags_are_refused() {
    let run = |arguments: &[&str]| Project::new().run(arguments).exits(1);
    run(&["--call-all", "--stdio", "x"]).complains("--call-all needs --smoke");
    run(&["--smoke", "--package", "npm:x"]).complains("--smoke needs a server");
    run(&["--smoke", "--catalog", "x.json"]).complains("--smoke needs a server");
    run(&["--smoke", "--replay", "x.json"]).complains("--smoke needs a server");
    run(&["--stdio", "x", "--smoke"]).complains("Move it before --stdio");
}
