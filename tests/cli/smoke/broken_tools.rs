//! What the gate says when calls with valid arguments do not succeed.

use serde_json::{Value, json};

use super::{answer_call, counting_tool, serve, verdicts};
use crate::support::{Loopback, Mcp, Outcome, Project, Request, Response, sound_tool};

/// Gives `answer` to every call of its one tool.
fn serve_only(answer: fn(&Request) -> Response) -> Loopback {
    Mcp::with_tools([counting_tool("count")]).serve_with(move |request| {
        let is_listed = request.json()["params"]["name"] == "count";
        if is_listed { Some(answer(request)) } else { answer_call(request) }
    })
}

fn run(server: &Loopback) -> Outcome {
    Project::new().run(&["--json", "--smoke", &server.url()])
}

fn notes(server: &Loopback) -> String {
    run(server).exits(0).json()["gate"]["notes"].to_string()
}

#[test]
fn a_listed_tool_that_cannot_be_called_fails() {
    let server = serve_only(|request| request.error(200, -32601));
    assert_eq!(verdicts(&run(&server).exits(4)), "skip pass pass fail");
}

#[test]
fn a_refusal_that_valid_arguments_get_too_earns_nothing() {
    let answers: [fn(&Request) -> Response; 2] = [
        |request| request.result(json!({"isError": true, "content": []})),
        |request| request.error(200, -32602),
    ];
    for server in answers.map(serve_only) {
        let notes = notes(&server);
        assert!(notes.contains("No credit for smoke_invalid_arguments (count)"), "{notes}");
        assert!(notes.contains("No call with valid arguments succeeded"), "{notes}");
        let project = Project::new().with_file("mcpscore.toml", "rules.smoke_unknown_tool = 'off'");
        project.run(&["--json", "--smoke", &server.url()]).exits(4).complains("arguments alike");
    }
}

#[test]
fn a_call_with_no_verdict_is_named_with_its_cause() {
    let breaks_on_valid = |answer: fn(&Request) -> Response| {
        Mcp::with_tools([counting_tool("count")]).serve_with(move |request| {
            let is_valid = request.json()["params"]["arguments"]["id"].is_string();
            if is_valid { Some(answer(request)) } else { answer_call(request) }
        })
    };
    let mut dangling = counting_tool("count");
    dangling["outputSchema"]["properties"]["count"] = json!({"$ref": "#/$defs/absent"});
    for (server, cause) in [
        (breaks_on_valid(|request| request.error(200, -32000)), "error -32000"),
        (breaks_on_valid(|_| Response::empty(502)), "HTTP 502"),
        (serve_only(|_| Response::empty(403)), "a credential that may call"),
        (serve([dangling]), "outputSchema cannot be used"),
    ] {
        let notes = notes(&server);
        assert!(notes.contains("No verdict for smoke_structured_content (count)"), "{notes}");
        assert!(notes.contains(cause) && !notes.contains("read-only"), "{notes}");
    }
}

#[test]
fn only_a_run_that_shows_a_working_tool_has_no_note() {
    let notes_of = |tool: Value| notes(&serve([tool]));
    assert_eq!(notes_of(counting_tool("count")), "[]");
    assert!(notes_of(sound_tool("search")).contains("No call with valid arguments succeeded"));
}
