//! `--package PATH`, with bundles, which need no package manager.

use std::io::Write;

use serde_json::json;

use crate::support::{Mcp, Outcome, Project, shell_server, sound_tool};

fn server(names: &[&str], prelude: &str) -> String {
    shell_server(&Mcp::with_tools(names.iter().map(|name| sound_tool(name))), prelude, "")
}

/// Holds a bundle of `packed` against a source with the tools `find` and `list`.
fn run(packed: &str) -> Outcome {
    let project = Project::new().with_file("server.sh", server(&["find", "list"], ""));
    let start = json!({"command": "sh", "args": ["${__dirname}/server.sh"]});
    let manifest = json!({
        "name": "notes",
        "version": "1.0.0",
        "server": {"type": "binary", "entry_point": "server.sh", "mcp_config": start},
    });
    let file = std::fs::File::create(project.root().join("notes.mcpb")).unwrap();
    let mut bundle = zip::ZipWriter::new(file);
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, text) in [("manifest.json", &*manifest.to_string()), ("server.sh", packed)] {
        bundle.start_file(name, stored).unwrap();
        bundle.write_all(text.as_bytes()).unwrap();
    }
    bundle.finish().unwrap();
    project.run(&["--package", "notes.mcpb", "--fail-on", "harm", "--stdio", "sh", "server.sh"])
}

#[test]
fn a_bundle_that_serves_what_the_source_does_passes() {
    run(&server(&["find", "list"], "")).exits(0);
}

#[test]
fn each_fault_of_a_bundle_fails_with_its_cause() {
    let mut promising = Mcp::with_tools(["find", "list"].map(sound_tool));
    promising.greeting["capabilities"]["prompts"] = json!({});
    for (packed, cause) in [
        (shell_server(&promising, "", ""), "did not answer prompts/list"),
        ("echo out of ink >&2; exit 1".to_owned(), "out of ink"),
        (server(&["find", "list"], "echo Setting up"), "Setting up"),
        (server(&["find"], ""), "package_surface_matches"),
    ] {
        let outcome = run(&packed).exits(3);
        assert!(outcome.stdout.contains(cause), "{outcome:?}");
    }
}

#[test]
fn a_package_that_only_refuses_undeclared_arguments_passes() {
    let open = server(&["find", "list"], "");
    let closed =
        open.replace(r#""type":"object""#, r#""type":"object","additionalProperties":false"#);
    assert_ne!(open, closed);
    run(&closed).exits(0);
}
