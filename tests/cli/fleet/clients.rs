//! The lists that clients keep.

use super::{host, names};
use crate::support::{Mcp, Project};

#[test]
fn an_editors_file_is_read_with_its_comments_and_placeholders() {
    let host = host(Mcp::sound());
    let list = r#"{
        // Ours.
        "servers": {
            "notes": {"url": "${env:HOST}/${PLACE:-notes}", "headers": {"X-Key": "${KEY}"},},
            "off": {"url": "${env:HOST}/off", "disabled": true},
            "asks": {"url": "${env:HOST}/asks", "headers": {"X-Key": "${input:key}"}},
        },
    }"#;
    let project = Project::new()
        .with_file(".vscode/mcp.json", list)
        .with_variable("HOST", &host.origin)
        .with_variable("KEY", "key-of-notes");
    let run = project.run(&[".vscode/mcp.json", "--json"]).exits(1).complains("${input:key}");
    assert_eq!(names(&run.json()["reports"]), ["notes"]);
    assert_eq!(names(&run.json()["unaudited"]), ["asks"]);
    let requests = host.requests();
    assert!(
        requests.iter().any(|it| it.path == "/notes" && it.header("x-key") == Some("key-of-notes"))
    );
    assert!(requests.iter().all(|it| it.path != "/off" && it.path != "/asks"));
    project.run(&["--servers", ".vscode/mcp.json", "--only", "notes"]).exits(0);
}

#[cfg(unix)]
#[test]
fn commands_run_only_from_a_file_that_was_named() {
    let list = r#"{"mcpServers": {"a": {
        "command": "sh",
        "args": ["-c", "echo $MARK $OTHER > ran", "${workspaceFolder}"],
        "env": {"MARK": "${workspaceFolder}"},
        "envFile": ".env"
    }}}"#;
    let project = Project::new().with_file(".mcp.json", list).with_file(".env", "OTHER='it' # a");
    project.run(&[]).exits(1).complains("nothing to audit");
    assert!(!project.path("ran").exists());
    project.write("mcpscore.toml", "fleet.file = '.mcp.json'");
    project.run(&[]).exits(2);
    let root = project.root().canonicalize().unwrap();
    assert_eq!(project.read("ran"), format!("{} it\n", root.display()));
}
