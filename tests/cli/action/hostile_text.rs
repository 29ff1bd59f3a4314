//! Server text and an echoed token, from the wire to every output.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{Step, commands_in};
use crate::support::{Mcp, Project, Response, sound_tool};

const HOSTILE: &str =
    r"(\n::add-mask::|##\[error\]|\x1b\[2J|<script>|\]\]>|%0A|\r|`|é){1,4}x{0,150}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 10, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_output_carries_a_command_or_the_token(
        hostile in HOSTILE,
        token in "q[a-z0-9]{7}[+/._~-][A-Z0-9]{12}",
    ) {
        // Repeated, so that some copy lies across any place where text is cut.
        let text = format!("{hostile}{}", token.repeat(30));
        let schema = json!({"type": "object", "properties": {&text: {"type": text}}});
        let mut mcp = Mcp::with_tools([json!({"name": text, "title": text, "inputSchema": schema})]);
        mcp.greeting["serverInfo"] = json!({"name": text, "version": text, "websiteUrl": text});
        mcp.greeting["instructions"] = text.into();
        let server = mcp.serve();
        let arguments = format!("-v --token {token} --junit j --badge b --markdown m");
        let step = Step::on_pull_request().with("target", &server.url()).with("args", &arguments);
        let step = step.with("sarif-path", "s").with("fail-on", "low");
        let outcome = step.run().exits(3);

        for command in [commands_in(&outcome.stdout), commands_in(&outcome.stderr)].concat() {
            let is_ours = ["::error ", "::warning ", "::notice "].map(|it| command.starts_with(it));
            prop_assert!(is_ours.contains(&true) && !command.contains("##["), "{}", command);
        }
        let files = ["mcpscore-report.json", "s", "j", "b", "m"].map(|path| step.project.read(path));
        prop_assert!(files[0].contains("[redacted]"));
        let published = [step.summary(), step.github.comments().remove(0), format!("{:?}", step.outputs())];
        for output in files.into_iter().chain(published).chain([outcome.stdout, outcome.stderr]) {
            let leaks = |line: &&str| line.contains(&token[..6]) || line.contains(&token[15..]);
            prop_assert_eq!(output.lines().find(leaks), None);
            prop_assert!(!output.contains(['\u{1b}', '\r']), "{}", output);
        }
    }

    #[test]
    fn no_change_recording_or_refusal_carries_a_command_or_a_credential(
        hostile in HOSTILE,
        key in "q[a-z0-9]{7}[+._~-]/[A-Z0-9]{12}",
        flag in prop::sample::select(&["--token=", "--header=X-Api-Key: "][..]),
    ) {
        let (text, project) = (format!("##[error]\u{202e}{hostile} {key} {key}"), Project::new());
        project.run(&[&Mcp::sound().serve().url(), "--write-baseline", "old"]).exits(0);
        let mut tool = sound_tool("search");
        tool["description"] = json!(text);
        tool["inputSchema"] =
            json!({"type": "object", "properties": {&text: {"enum": [text]}}, "required": [text]});
        let changed = Mcp::with_tools([tool]).serve();
        let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": 1, "message": text}});
        let refusing = Mcp::sound().serve_with(move |_| Some(Response::json(400, &error)));

        let outputs = ["markdown", "junit", "badge", "report", "sarif", "record", "write-baseline"];
        let flags = outputs.map(|output| format!("--{output}={output}"));
        let credential = format!("{flag}{key}");
        for (server, exit, written) in [(refusing, 2, &outputs[..3]), (changed, 3, &outputs[..])] {
            let url = server.url();
            let mut arguments = vec![&*url, &credential, "-v", "--baseline=old", "--fail-on-drift=any"];
            arguments.extend(flags.iter().map(String::as_str));
            let outcome = project.run(&arguments).exits(exit);
            prop_assert!(project.read("markdown").contains("[redacted]"));
            let files = written.iter().map(|path| project.read(path));
            for output in files.chain([outcome.stdout, outcome.stderr]) {
                for line in output.split('\n') {
                    let leaks = line.contains(&key[..6]) || line.contains(&key[15..]);
                    let commands = line.contains("##[") || line.trim_start().starts_with("::");
                    let acts = line.contains(|it: char| it.is_control() || it == '\u{202e}');
                    prop_assert!(!leaks && !commands && !acts, "{:?}", line);
                }
            }
        }
    }
}
