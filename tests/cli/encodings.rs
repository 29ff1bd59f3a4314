//! The user's files, as editors and PowerShell save them.

use serde_json::json;

use crate::support::{Mcp, Project, sound_tool};

/// With CRLF: UTF-8 with a byte order mark, and UTF-16 in both orders.
fn saved_forms(text: &str) -> [Vec<u8>; 3] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

#[test]
fn every_kind_of_file_reads_like_a_clean_one() {
    let server = Mcp::sound().serve();
    let url = server.url();
    let baseline = Project::new().run(&["--json", &url]).exits(0).stdout;
    let catalog = format!("{:#}", json!({"tools": [sound_tool("café")]}));
    let list = format!("{:#}", json!({"mcpServers": {"notes": {"url": url}}}));
    for (text, arguments) in [
        (format!("ruleset = 'Core'\n[server]\nurl = '{url}'\n"), &["--config", "saved"][..]),
        (baseline, &["--baseline", "saved", "--fail-on-new", "LOW", &url]),
        (catalog, &["--catalog", "saved"]),
        (list, &["--servers", "saved"]),
    ] {
        let report = |bytes: &[u8]| Project::new().with_file("saved", bytes).run(arguments);
        let clean = report(text.as_bytes()).exits(0).stdout;
        for form in saved_forms(&text) {
            assert_eq!(report(&form).exits(0).stdout, clean, "{arguments:?}");
        }
        report(b"\n# caf\xe9").exits(1).complains("line 2 is not valid UTF-8");
    }
}

#[cfg(unix)]
#[test]
fn the_env_file_of_a_server_list_reads_like_a_clean_one() {
    let script = crate::support::shell_server(&Mcp::sound(), r#"[ "$REGION" = eu ] || exit"#, "");
    let entry = json!({"command": "sh", "args": ["server.sh"], "envFile": "vars"});
    let project = Project::new()
        .with_file("server.sh", script)
        .with_file("list.json", json!({"servers": {"notes": entry}}).to_string());
    for form in saved_forms("REGION=eu\n") {
        project.write("vars", form);
        project.run(&["--servers", "list.json"]).exits(0);
    }
}
