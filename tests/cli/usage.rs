//! Flags, and what a wrong one is told.

use crate::support::{Mcp, Project, Response};

#[test]
fn the_version_and_help_go_to_stdout() {
    let project = Project::new();
    let version = project.run(&["--version"]).exits(0).stdout;
    assert_eq!(version, format!("mcpscore {}\n", env!("CARGO_PKG_VERSION")));
    let help = project.run(&["-h"]).exits(0).stdout;
    assert!(help.contains("--fail-under") && !help.contains('\u{1b}'), "{help}");
}

#[test]
fn a_wrong_command_line_exits_1_before_any_request() {
    let (server, project) = (Mcp::sound().serve(), Project::new());
    let url = server.url();
    let cases: &[(&[&str], &str)] = &[
        (&["--fail-under", "101"], "from 0 to 100"),
        (&["--fail-on", "severe"], "low, medium, high, critical"),
        (&["--timeout", "0"], "seconds above 0"),
        (&["--client-secret", "a"], "named by its variable"),
        (&["--jsno"], "Did you mean --json?"),
        (&["--fail", "3"], "--fail is ambiguous"),
        (&["--config", "a.toml", "--no-config"], "cannot be used with"),
        (&["--json", "--sarif", "-"], "both write to stdout"),
        (&["--sarif", " "], "--sarif is blank"),
        (&["--env", "A=b"], "--env needs a command"),
        (&["--package", "cargo:x"], "npm:NAME"),
        (&["--npm-registry", "mirror"], "bad --npm-registry"),
        (&["--stdio", "server"], "two servers"),
        (&["--stdio"], "--stdio"),
        (&["another"], "too many arguments"),
    ];
    for (flags, complaint) in cases {
        let outcome = project.run(&[&[url.as_str()], *flags].concat());
        assert_eq!(outcome.exits(1).complains(complaint).stdout, "");
    }
    project
        .run(&["--package", "npm:a", "--env", "A=b"])
        .exits(1)
        .complains("--env needs a command");
    project.run(&[]).exits(1).complains("nothing to audit");
    project.run(&["--start", "x", "--stdio", "y"]).exits(1).complains("--start needs a URL");
    assert!(server.requests().is_empty());
}

#[test]
fn prefixes_and_letter_case_are_free() {
    let server = Mcp::sound().serve();
    let flags = [&server.url(), "--js", "--rule=CORE", "--t", "opensesame", "--fail-under=0"];
    let report = Project::new().run(&flags).exits(0).json();
    assert_eq!(report["ruleset"], "core");
    assert_eq!(report["authenticated"], true);
}

#[test]
fn no_usage_error_shows_a_credential() {
    let project = Project::new();
    let cases: &[&[&str]] = &[
        &["--header", "opensesame", "a.py"],
        &["--client-secret", "opensesame", "a.py"],
        &["--client-secret=opensesame", "a.py"],
        &["--header", "Authorization:", "Bearer", "opensesame"],
        &["--header", "X-Key: opensesame\nmore", "a.py"],
        &["--tokn=opensesame", "a.py"],
        &["--env", "=opensesame", "--stdio", "server"],
        &["--env", "opensesame", "--stdio", "server"],
        &["http://me:opensesame@127.0.0.1:port/"],
    ];
    for flags in cases {
        let stderr = project.run(flags).exits(1).stderr;
        assert!(!stderr.contains("opensesame"), "{stderr}");
    }
}

#[test]
fn no_output_shows_a_credential_that_the_server_echoes() {
    let mut mcp = Mcp::sound();
    mcp.greeting["instructions"] = "sesame-1 sesame-2 sesame-3".into();
    let server = mcp.serve();
    let url = format!("{}?api_key=sesame-1", server.url());
    let project = Project::new().with_variable("MCPSCORE_TOKEN", "sesame-2");
    let outcome = project.run(&[&url, "--json", "-v", "--header", "X-Tenant: sesame-3"]).exits(0);

    assert!(outcome.stderr.contains("debug: initialize: HTTP 200"), "{outcome:?}");
    assert!(!format!("{outcome:?}").contains("sesame"), "{outcome:?}");
    assert_eq!(outcome.json()["target"], format!("{}?api_key=[redacted]", server.url()));
    let requests = server.requests();
    let first = requests.iter().find(|request| request.calls("initialize")).unwrap();
    assert_eq!(first.header("authorization"), Some("Bearer sesame-2"));
    assert_eq!(first.header("x-tenant"), Some("sesame-3"));
}

#[test]
fn a_url_is_a_url_whatever_it_ends_in() {
    let server = Mcp::sound().serve_with(|_| Some(Response::empty(404)));
    Project::new().run(&[&format!("{}/server.js", server.origin)]).exits(2);
    assert_eq!(server.requests()[0].path, "/server.js");
}

#[test]
fn a_target_that_cannot_be_run_exits_2() {
    let project = Project::new().with_file("server.ts", "");
    project.run(&["server.ts"]).exits(2).complains("--stdio COMMAND");
    project.run(&["server.py"]).exits(2).complains("was not found");
}

#[cfg(unix)]
#[test]
fn everything_after_stdio_is_the_servers() {
    let project = Project::new().with_variable("PASSED", "on");
    let script = r#"echo "$A $PASSED $*" > seen"#;
    let ours = ["--env", "A=1", "--env", "A=b=c", "--env", "PASSED", "--std=sh", "-c", script];
    project.run(&[&ours[..], &["sh", "--", "--js", "-h", "--json"]].concat()).exits(2);
    assert_eq!(project.read("seen"), "b=c on -- --js -h --json\n");
}

#[test]
fn a_gate_after_stdio_is_refused() {
    for flag in ["--fail-under", "--fail-u"] {
        Project::new()
            .run(&["--stdio", "server", flag, "90"])
            .exits(1)
            .complains("no gate applies");
    }
}

#[test]
fn no_output_replaces_a_file_that_the_run_reads() {
    let project = Project::new().with_file("server.py", "kept").with_file("old.json", "kept");
    for arguments in [
        &["server.py", "--report", "server.py"][..],
        &["--sarif", "server.py", "--stdio", "python", "server.py"],
        &["server.py", "--baseline", "old.json", "--report", "old.json"],
        &["diff", "old.json", "new.json", "--report", "old.json"],
    ] {
        project.run(arguments).exits(1).complains("would overwrite");
    }
    assert_eq!(project.read("server.py") + &project.read("old.json"), "keptkept");
}

#[cfg(unix)]
#[test]
fn a_python_file_runs_in_its_projects_environment() {
    let project = Project::new().with_file("app/server.py", "echo ran > seen");
    std::fs::create_dir_all(project.path(".venv/bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", project.path(".venv/bin/python")).unwrap();
    project.run(&["app/server.py"]).exits(2);
    assert_eq!(project.read("seen"), "ran\n");
}

#[test]
fn completions_name_the_flags_and_subcommands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Project::new().run(&["completions", shell]).exits(0).stdout;
        assert!(script.contains("fail-on-drift") && script.contains("init"), "{shell}");
    }
    Project::new().run(&["completions", "csh"]).exits(1).complains("bash");
}
