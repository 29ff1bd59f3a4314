//! The `[smoke]` table, and checks under `[rules]`.

use serde_json::json;

use super::{calls, counting_tool, serve, verdicts, was_called, writing_tool};
use crate::support::{Loopback, Outcome, Project};

fn run(config: &str, server: &Loopback) -> Outcome {
    let config = format!("[smoke]\nenabled = true\n{config}");
    Project::new().with_file("mcpscore.toml", config).run(&["--json", &server.url()])
}

#[test]
fn the_config_gives_arguments_spares_tools_and_turns_checks_off() {
    let server = serve([writing_tool("count"), writing_tool("purge")]);
    let config = r#"call_all = true
        exclude = ["purge"]
        arguments.count = { id = "T-123", more = { on = 2026-01-02, at = [0x10, 1.5, true] } }
        [rules]
        smoke_unknown_tool = "off""#;
    assert_eq!(verdicts(&run(config, &server).exits(0)), "pass skip pass skip skip pass skip");
    let more = json!({"on": "2026-01-02", "at": [16, 1.5, true]});
    assert_eq!(calls(&server)[0]["arguments"], json!({"id": "T-123", "more": more}));
    assert!(
        calls(&server)[1..]
            .iter()
            .all(|it| it["name"] == "count" && it["arguments"]["id"] != "T-123")
    );
}

#[test]
fn a_fault_names_its_line_and_nothing_is_called() {
    let server = serve([counting_tool("count")]);
    run("exclude = ['cuont']", &server)
        .exits(4)
        .complains("mcpscore.toml:3: the server lists no tool");
    run("\n[smoke.arguments.counts]", &server).exits(4).complains(":4:").complains("mean `count`");
    run("arguments.count.id = 5", &server).exits(4).complains(":3:").complains("at /id");
    run("arguments.count = 5", &server).exits(1).complains(":3:").complains("expected a table");
    run("arguments.count.id = nan", &server).exits(1).complains("JSON can hold");
    run("[rules]\nsmoke_unknown_tool = 'low'", &server).exits(1).complains(":4:");
    assert!(calls(&server).is_empty());
}

#[test]
fn leave_to_call_everything_does_not_pass_to_another_server() {
    let server = serve([writing_tool("purge")]);
    run("call_all = true\n[server]\ncommand = 'other'", &server).exits(0);
    assert!(!was_called(&server, "purge"));
}

#[test]
fn a_failed_check_can_be_waived() {
    let server = crate::support::Mcp::with_tools([counting_tool("count")]).serve_with(|request| {
        let is_valid = request.json()["params"]["name"] == "count";
        request.calls("tools/call").then(|| match is_valid {
            true => request.result(json!({"content": []})),
            false => request.error(200, -32602),
        })
    });
    let waiver =
        |rule: &str| format!("[[waivers]]\nrule = '{rule}'\nsubject = 'count'\nreason = 'Soon'\n");
    run(&waiver("smoke_invalid_arguments"), &server).exits(4);
    let both = waiver("smoke_invalid_arguments") + &waiver("smoke_structured_content");
    let report = run(&both, &server).exits(0).json();
    assert_eq!(report["waivers"][1]["status"], "active");
    assert_eq!(report["smoke"]["checks"][0]["waived"], "Soon");
}
