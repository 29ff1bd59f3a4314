//! The `[security]` table: its faults, whom it applies to, and its draft.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{Loopback, Mcp, Project, sound_tool};

const IDENTITIES: &str =
    "[security]\nidentities.owner.token_env = 'ONE'\nidentities.viewer.token_env = 'TWO'\n";

/// With the number of tool calls that it got.
fn server() -> (Loopback, Arc<AtomicUsize>) {
    let mut read = sound_tool("read");
    read["inputSchema"]["properties"] =
        json!({"filePath": {"type": "string"}, "from": {"type": "string", "format": "uri"}});
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let server = Mcp::with_tools([sound_tool("search"), read]).serve_with(move |request| {
        counted.fetch_add((request.json()["method"] == "tools/call").into(), Ordering::SeqCst);
        None
    });
    (server, calls)
}

fn project(server: &Loopback, plan: &str) -> Project {
    Project::new()
        .with_file("mcpscore.toml", format!("server.url = '{}'\n{plan}", server.url()))
        .with_variable("ONE", "first-credential")
        .with_variable("TWO", "second-credential")
}

#[test]
fn a_fault_of_the_plan_names_its_line_before_any_call() {
    let (server, calls) = server();
    let call = |more: &str| format!("[[security.calls]]\ntool = 'search'\n{more}");
    for (plan, words) in [
        ("identities.third.token_env = 'UNSET'".into(), ":5: the environment variable UNSET"),
        ("identities.third.token_env = 'ONE'".into(), ":5: the identity `third` has the same"),
        ("untested = ['serch']".into(), ":5: the server lists no tool `serch`"),
        ("[[security.calls]]\nprompt = 'p'".into(), ":6: the server lists no prompt `p`"),
        (call("deny = ['viewr']"), ":7: unknown identity"),
        (call("deny = ['owner']"), ":7: `owner` is the first identity"),
        (call("arguments.query = 1"), ":7: the arguments do not fit"),
        (call("inputs.qery = 'sql'"), ":7: `search` has no argument `qery`"),
        (call("marker = 'Acme'\narguments.query = 'Acme Ltd'"), ":7: the request contains"),
        (call("readback.tool = 'gone'"), ":7: the server lists no tool `gone`"),
    ] {
        let project = project(&server, &format!("{IDENTITIES}{plan}"));
        let outcome = project.run(&["--security", "--smoke"]).exits(1).complains(words);
        assert!(!outcome.stderr.contains("-credential") && !outcome.stderr.contains("Acme"));
    }
    assert_eq!(calls.load(Ordering::SeqCst), 0);
}

#[test]
fn a_plan_applies_only_to_the_server_that_its_config_names() {
    let ((named, _), (other, calls)) = (server(), server());
    let project = project(&named, &format!("{IDENTITIES}enabled = true"));
    project.run(&[&other.url(), "--security"]).exits(1).complains("another server");
    project.run(&[&other.url()]).exits(0).complains("does not run");
    assert_eq!(calls.load(Ordering::SeqCst), 0);
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let project = Project::new();
    project.run(&["--stdio", "sh", "--security"]).exits(1).complains("Move it before");
    project.run(&["--security", "--stdio", "sh", "--dry-run"]).exits(1).complains("would be sent");
    project.run(&["--dry-run", "--stdio", "sh"]).exits(1).complains("needs --security");
    project.run(&["--security", "--catalog", "a.json"]).exits(1).complains("needs a server");
}

#[test]
fn init_appends_a_draft_once_and_calls_nothing() {
    let (server, calls) = server();
    for rest in ["# mine", "[security]\nenabled = true\n"] {
        let project = project(&server, rest).with_variable("MCPSCORE_TOKEN", "first-credential");
        let before = project.read("mcpscore.toml");
        project.run(&["init", "--security"]).exits(0);
        let after = project.read("mcpscore.toml");
        assert!(after.starts_with(&before) && !after.contains("non_production ="), "{after}");
        assert!(after.contains(r#"{ "filePath" = "path", "from" = "url" }"#), "{after}");
        let workflow = project.read(".github/workflows/mcpscore.yml");
        assert!(workflow.contains("security: true") && workflow.contains("secrets.VIEWER_TOKEN"));
        assert!(project.run(&["init", "--security"]).exits(0).stdout.contains("security: true"));
        assert_eq!(project.read("mcpscore.toml"), after);
    }
    assert_eq!(calls.load(Ordering::SeqCst), 0);
}
