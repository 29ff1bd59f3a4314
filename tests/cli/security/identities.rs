//! Identities by a header or a command, and what each has to be able to call and must not see.

use serde_json::json;

use crate::support::{Loopback, Mcp, Outcome, Project, Response, sound_tool};

const PLAN: &str = r#"[security]
identities.admin = { header = "X-Api-Key", token_command = "echo admin-key-0123456789" }
identities.viewer = { header = "X-Api-Key", token_env = "VIEWER", hidden = ["audit"] }
calls = [{ tool = "search", allow = ["viewer"] }, { tool = "audit", deny = ["viewer"] }]
"#;

fn serve(flaw: &'static str) -> Loopback {
    Mcp::with_tools(["search", "audit"].map(sound_tool)).serve_with(move |request| {
        let is_viewer = match request.header("x-api-key") {
            Some("admin-key-0123456789") => false,
            Some("viewer-key-0123456789") => true,
            _ => return Some(Response::empty(401)),
        };
        if request.calls("tools/list") && is_viewer && flaw != "shows" {
            return Some(request.result(json!({"tools": [sound_tool("search")]})));
        }
        let is_refused =
            is_viewer && (flaw == "refuses" || request.json()["params"]["name"] == "audit");
        request
            .calls("tools/call")
            .then(|| request.result(json!({"content": [], "isError": is_refused})))
    })
}

fn verdicts(flaw: &'static str) -> (Vec<String>, Outcome) {
    let project = Project::new()
        .with_file("mcpscore.toml", PLAN)
        .with_variable("VIEWER", "viewer-key-0123456789");
    let outcome = project.run(&["--json", "--security", &serve(flaw).url()]);
    let checks = outcome.json()["security"]["checks"].take();
    let ids = [
        "anonymous_refused",
        "malformed_token_refused",
        "tool_denied",
        "tool_allowed",
        "tool_hidden",
    ];
    let verdicts = ids.map(|id| {
        let mut all = checks.as_array().unwrap().iter();
        all.find(|it| it["check_id"] == format!("access_{id}")).unwrap()["verdict"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    (verdicts.into(), outcome)
}

#[test]
fn each_identity_sends_its_own_key_and_gets_what_the_plan_says() {
    for (flaw, expected) in [
        ("", "pass pass pass pass pass"),
        ("refuses", "pass pass pass fail pass"),
        ("shows", "pass pass pass pass fail"),
    ] {
        let (verdicts, outcome) = verdicts(flaw);
        assert_eq!(verdicts.join(" "), expected, "{flaw}: {outcome:?}");
        assert!(!(outcome.stdout + &outcome.stderr).contains("key-0123456789"));
    }
}
