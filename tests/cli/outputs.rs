//! Files, stdout and signals.

use std::process::Stdio;

use crate::support::{Mcp, Outcome, Project, Response};

#[test]
fn every_output_is_written_before_the_gate_fails() {
    let mut mcp = Mcp::sound();
    mcp.tools[0]["description"] = "".into();
    let (server, project) = (mcp.serve(), Project::new());
    let outputs = ["--report", "a/b/r.json", "--sarif", "c/r.sarif", "--markdown", "-"];
    let outcome = project.run(&[&[&server.url(), "--fail-on", "high"], &outputs[..]].concat());
    assert!(outcome.exits(3).stdout.starts_with("## "));
    assert_eq!(project.read_json("a/b/r.json")["gate"]["passed"], false);
    assert_eq!(project.read_json("c/r.sarif")["version"], "2.1.0");
}

#[test]
fn an_audit_that_cannot_run_leaves_a_summary_and_touches_nothing_else() {
    let project = Project::new().with_file("r.json", "earlier");
    let flags = ["gone.py", "--report", "r.json", "--sarif", "r.sarif", "--markdown", "r.md"];
    project.run(&flags).exits(2);
    assert!(project.read("r.md").contains("was not found"));
    assert_eq!(project.read("r.json"), "earlier");
    assert!(!project.path("r.sarif").exists());
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_the_audit() {
    let server = Mcp::sound().serve();
    let project = Project::new().with_file("folder/file", "").with_file("mcpscore.toml", "");
    let cases: &[(&[&str], &str)] = &[
        (&["--report", "folder"], "it is a folder"),
        (&["--report", "folder/file/r.json"], "cannot write folder/file/r.json"),
        (&["--report", "r", "--sarif", "folder/../r"], "both write to"),
        (&["--report", "mcpscore.toml"], "would overwrite"),
        (&["--baseline", "b.json", "--sarif", "b.json"], "would overwrite"),
    ];
    for (flags, complaint) in cases {
        project.run(&[&[server.url().as_str()], *flags].concat()).exits(1).complains(complaint);
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_baseline_is_written_on_a_first_run_and_kept_through_a_partial_audit() {
    let (server, project) = (Mcp::sound().serve(), Project::new());
    let gated = [&server.url(), "--baseline", "b.json", "--max-drop", "0"];
    project.run(&gated).exits(3);
    project.run(&[&gated[..], &["--write-baseline", "b.json"]].concat()).exits(0);
    project.run(&gated).exits(0);
    project.run(&["diff", "b.json", "b.json", "--max-drop", "0"]).exits(0);

    let baseline = project.read("b.json");
    let locked = Mcp::sound().serve_with(|_| Some(Response::empty(401)));
    project.run(&[&locked.url(), "--write-baseline", "b.json"]).exits(1).complains("is kept");
    assert_eq!(project.read("b.json"), baseline);
    project.run(&["diff", "b.json", "gone.json"]).exits(1).complains("the report gone.json");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (server, project) = (Mcp::sound().serve(), Project::new());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command(&[&server.url()]).stdout(writer).output().unwrap();
    assert_eq!(Outcome::from(output).exits(0).stderr, "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named_and_the_other_outputs_are_written() {
    let (server, project) = (Mcp::sound().serve(), Project::new());
    let outcome = project.run(&[&server.url(), "--report", "/dev/full", "--sarif", "r.sarif"]);
    outcome.exits(1).complains("cannot write /dev/full").complains("disk space");
    assert_eq!(project.read_json("r.sarif")["version"], "2.1.0");
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_server_and_leaves_no_file() {
    // Tests that run under `nohup` hand that on to the audit.
    let hangup = std::process::Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap();
    let hangup = (cfg!(target_os = "linux") && !hangup.success()).then_some(("HUP", 129));
    for (signal, code) in [("INT", 130), ("TERM", 143)].into_iter().chain(hangup) {
        let project = Project::new();
        let made = std::process::Command::new("mkfifo").arg(project.path("alive")).status();
        assert!(made.unwrap().success());
        // The server signals its auditor, and holds the pipe open for as long as it lives.
        let script = format!("exec 3> alive; kill -{signal} $PPID; sleep 30; echo survived >&3");
        let flags = ["--markdown", "out/r.md", "--stdio", "sh", "-c", &script];
        let audit = project.command(&flags).stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(project.read("alive"), "");
        Outcome::from(audit.wait_with_output().unwrap()).exits(code).complains("stopped");
        assert!(!project.path("out").exists());
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_run_that_waits_on_a_pipe() {
    let project = Project::new();
    let mut audit = project.command(&["--catalog", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the audit is reading once this has been written.
    let mut stdin = audit.stdin.take().unwrap();
    std::io::Write::write_all(&mut stdin, &vec![b' '; 1 << 20]).unwrap();
    let kill = format!("kill -TERM {}", audit.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(audit.wait().unwrap().code(), Some(143));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_stdout_is_named() {
    let (server, project) = (Mcp::sound().serve(), Project::new());
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = project.command(&[&server.url(), "--json"]).stdout(full).output().unwrap();
    Outcome::from(output).exits(1).complains("cannot write stdout").complains("disk space");
}
