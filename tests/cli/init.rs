//! `mcpscore init`.

use crate::support::{Mcp, Outcome, Project, shell_server};

const WORKFLOW: &str = ".github/workflows/mcpscore.yml";

/// With no toolchain to be found, so that no server starts.
fn init_in(project: &Project, folder: &str) -> Outcome {
    let mut command = project.command(&["init"]);
    command.current_dir(project.path(folder)).env("PATH", project.path("none"));
    command.output().unwrap().into()
}

#[test]
fn a_second_run_adds_the_baseline_and_then_the_gate_holds() {
    let project = Project::new();
    let first = project.run(&["init", "--stdio", "sh", "server.sh"]).exits(2);
    assert!(first.stdout.contains("`mcpscore init` again"), "{first:?}");
    assert!(!project.path("mcpscore-baseline.json").exists());
    project.write("server.sh", shell_server(&Mcp::sound(), "", ""));
    project.write(WORKFLOW, "mine");
    project.run(&["init"]).exits(0);
    assert_eq!(project.read(WORKFLOW), "mine");
    project.run(&[]).exits(0);
    project.write("server.sh", shell_server(&Mcp::with_tools([]), "", ""));
    project.run(&[]).exits(3);
}

#[test]
fn each_kind_of_project_gets_its_command_and_toolchain() {
    let built = r#"{"bin": {"a": "a.js", "a-mcp": "dist/m.js"}, "scripts": {"build": "tsc"}}"#;
    let script = "[project]\nname = 'a'\nscripts.a = 'a.cli:main'\n[build-system]\n";
    type Files<'f> = &'f [(&'f str, &'f str)];
    let defined = "from fastmcp import FastMCP\napp = FastMCP('a')\n";
    let wrapper = r#"{"bin": "fetched.js", "keywords": ["mcp"]}"#;
    let library = "[project]\nname = 'a'\nscripts.a = 'a:b'\noptional-dependencies.ai = ['mcp>1']";
    let with_keys = r#"{"scripts": {"start": "node --env-file=.env a.js"}}"#;
    let worker = r#"{"scripts": {"start": "node a.js"}, "devDependencies": {"wrangler": "4"}}"#;
    let cases: [(Files, &str, &str); 15] = [
        (&[("package.json", worker), ("wrangler.toml", "")], "wrangler", "npm install"),
        (&[("package.json", worker)], r#"command = ["node", "a.js"]"#, "npm install"),
        (&[("package.json", with_keys)], r#"["node", "a.js"]"#, "npm install"),
        (&[("main.py", "app = FastAPI()\napp.mount(a)\n")], r#""uvicorn", "main:app""#, "pip"),
        (&[("pyproject.toml", library), ("uv.lock", "")], "uv", "sync --locked --extra ai"),
        (&[("package.json", built), ("bun.lock", "")], "dist/m.js", "install --global bun"),
        (&[("weather.py", defined)], "from weather import app; app.run()", "pip install"),
        (
            &[("go.mod", ""), ("a.go", "package main"), ("npm/package.json", wrapper)],
            "go",
            "setup-go",
        ),
        (&[("package.json", built)], r#"["node", "dist/m.js"]"#, "mcpscore/action@v1"),
        (&[("package.json", built), ("pnpm-lock.yaml", "")], "dist/m.js", "pnpm run build"),
        (&[("pyproject.toml", script), ("uv.lock", "")], r#""run", "a"]"#, "uv sync --locked"),
        (&[("pyproject.toml", script)], "from a.cli import main; main()", "pip install -e ."),
        (&[("server.py", ""), ("requirements.txt", "")], "server.py", "-r requirements.txt"),
        (&[("go.mod", ""), ("cmd/a/a.go", "package main")], "./cmd/a", "action/host@v1"),
        (&[("Cargo.toml", "package.name = 'a'"), ("src/main.rs", "")], "cargo", "cargo build"),
    ];
    for (files, command, step) in cases {
        let project = Project::new();
        files.iter().for_each(|(path, content)| project.write(path, content));
        init_in(&project, "").exits(2);
        assert!(project.read("mcpscore.toml").contains(command), "{command}");
        assert!(project.read(WORKFLOW).contains(step), "{step}");
    }
}

#[test]
fn a_subfolder_has_its_workflow_at_the_root_and_a_private_package_no_mention() {
    let manifest = r#"{"name": "inside", "private": true, "bin": "a.js"}"#;
    let project = Project::new().with_file("apps/a/package.json", manifest);
    project.write("yarn.lock", "");
    init_in(&project, "apps/a").exits(2);
    assert!(!project.read("apps/a/mcpscore.toml").contains("inside"));
    let workflow = project.read(".github/workflows/mcpscore-apps-a.yml");
    for line in [
        "config: apps/a/mcpscore.toml",
        "working-directory: apps/a",
        "|| npm install --global corepack",
        "yarn install",
    ] {
        assert!(workflow.contains(line), "{workflow}");
    }
}

#[test]
#[cfg(unix)]
fn a_table_in_pyproject_and_a_broken_link_are_kept() {
    let table = "[tool.mcpscore]\nserver.command = ['python3', 'a.py']\n";
    let project = Project::new().with_file("pyproject.toml", table);
    std::fs::create_dir_all(project.path(".github/workflows")).unwrap();
    std::os::unix::fs::symlink(project.path("gone"), project.path(WORKFLOW)).unwrap();
    init_in(&project, "").exits(0);
    project.run(&["init", "--stdio", "other"]).exits(1).complains("pyproject.toml is kept");
    assert!(!project.path("mcpscore.toml").exists() && !project.path("gone").exists());
}

#[test]
fn nothing_is_written_without_a_server_or_with_a_credential() {
    let project = Project::new();
    project.run(&["init"]).exits(1).complains("found no server");
    project
        .run(&["init", "--stdio", "sh", "--token=not-for-a-config"])
        .exits(1)
        .complains("credential");
    project
        .run(&["init", "--env", "DB_PWD=dragonfly", "--stdio", "sh"])
        .exits(1)
        .complains("DB_PWD");
    assert!(!project.path("mcpscore.toml").exists() && !project.path(".github").exists());
    project.run(&[
        "init",
        "--env",
        "TZ=America/New_York",
        "--stdio",
        "true",
        "repos,issues,actions",
    ]);
    assert!(project.read("mcpscore.toml").contains("New_York"));
}

#[test]
fn a_list_of_servers_is_refused_with_advice_that_fits_it() {
    let project = Project::new();
    project.run(&["init", ".mcp.json"]).exits(1).complains("--write-baseline");
    project.write("mcpscore.toml", "[[servers]]\nname = 'a'\ncommand = 'a'");
    project.run(&["init"]).exits(1).complains("lists many servers");
    assert!(!project.path(WORKFLOW).exists());
}

#[test]
#[cfg(unix)]
fn a_plugin_gets_its_command_and_a_placeholder_and_force_starts_over() {
    let needs = r#"[ -n "$NOTES_KEY" ] || { echo NOTES_KEY is required >&2; exit 1; }"#;
    let list = r#"{"notes": {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/run/server.sh"]}}"#;
    let project = Project::new()
        .with_file(".mcp.json", list)
        .with_file("mcpscore.toml", "server.command = 'gone'");
    project.write("run/server.sh", shell_server(&Mcp::with_tools([]), needs, ""));
    project.run(&["init", "--force"]).exits(2).complains("lists no tool");
    project.write("run/server.sh", shell_server(&Mcp::sound(), needs, ""));
    project.run(&["init", "--force", "--startup-timeout", "45"]).exits(0);
    let config = project.read("mcpscore.toml");
    assert!(
        config.contains(r#""NOTES_KEY" = "placeholder""#)
            && config.contains("startup_timeout = 45\n")
    );
    let lines = project.run(&[]).exits(0).stdout;
    assert!(lines.contains("old findings") && lines.lines().count() < 10, "{lines}");
}

#[test]
fn prettier_is_told_to_leave_the_baseline_alone() {
    let server = Mcp::sound().serve();
    let project = Project::new().with_file(".prettierignore", "dist");
    for _ in 0..2 {
        project.run(&["init", "--force", &server.url()]).exits(0);
        assert_eq!(project.read(".prettierignore"), "dist\nmcpscore-baseline.json\n");
    }
    let without = Project::new();
    without.run(&["init", &server.url()]).exits(0);
    assert!(!without.path(".prettierignore").exists());
}

#[test]
fn a_type_check_is_no_build_step() {
    let manifest = r#"{"bin": "dist/a.js", "devDependencies": {"typescript": "5"}}"#;
    for (options, is_built) in [(r#""outDir": "dist""#, true), (r#""noEmit": true"#, false)] {
        let project = Project::new().with_file("package.json", manifest);
        project.write("tsconfig.json", format!(r#"{{"compilerOptions": {{{options}}}}}"#));
        init_in(&project, "").exits(2);
        assert_eq!(project.read(WORKFLOW).contains("tsc"), is_built, "{options}");
    }
}

#[test]
fn what_a_failed_server_wrote_to_stdout_names_its_variable() {
    let check = "[ -n \"$NOTES_KEY\" ] || { echo Starting; echo Set NOTES_KEY; exit 1; }\n";
    let script = check.to_owned() + &shell_server(&Mcp::sound(), "", "");
    let project = Project::new().with_file("server.sh", script);
    project.run(&["init", "--stdio", "sh", "server.sh"]).exits(0);
    assert!(project.read("mcpscore.toml").contains("NOTES_KEY"));
}

#[test]
fn a_list_that_fails_would_keep_the_gate_red_so_init_fails() {
    let mut mcp = Mcp::sound();
    mcp.greeting["capabilities"]["prompts"] = serde_json::json!({});
    let server =
        mcp.serve_with(|request| request.calls("prompts/list").then(|| request.error(200, -32603)));
    let project = Project::new();
    project.run(&["init", &server.url()]).exits(2).complains("prompts/list fails");
    assert!(!project.path("mcpscore-baseline.json").exists());
}

#[test]
fn a_list_with_no_handler_fails_only_the_change_that_brings_it() {
    let mut mcp = Mcp::sound();
    mcp.greeting["capabilities"]["prompts"] = serde_json::json!({});
    let served = r#"*'"prompts/list"'*) answer '"result":{"prompts":[]}' ;;"#;
    let (with, without) = (shell_server(&mcp, "", served), shell_server(&mcp, "", ""));
    let project = Project::new().with_file("server.sh", &without);
    project.run(&["init", "--stdio", "sh", "server.sh"]).exits(0);
    project.run(&[]).exits(0);
    project.write("server.sh", &with);
    project.run(&[]).exits(0);

    project.run(&["init", "--force", "--stdio", "sh", "server.sh"]).exits(0);
    project.write("server.sh", &without);
    let lost = project.run(&[]).exits(3).stdout;
    assert!(lost.contains("prompts/list is declared, and answers with an error"), "{lost}");
    project.run(&["--write-baseline", "mcpscore-baseline.json"]).complains("is kept");
}

/// A project whose `.mcp.json` starts `server.sh`.
#[cfg(unix)]
fn plugin(prelude: &str, cases: &str) -> Project {
    let client = r#"{"notes": {"command": "sh", "args": ["./server.sh"]}}"#;
    let script = shell_server(&Mcp::sound(), prelude, cases);
    Project::new().with_file("server.sh", script).with_file(".mcp.json", client)
}

#[cfg(unix)]
#[test]
fn an_argument_comes_from_the_readme_or_from_the_servers_complaint() {
    let project = plugin(r#"case $1 in mysql://*) ;; *) exit 1 ;; esac"#, "");
    let snippet = r#""a": {"command": "node", "args": ["/a/b.js", "mysql://me:pw@db/a"]}"#;
    project.write("README.md", format!("```json\n{snippet}\n```"));
    project.run(&["init"]).exits(0);
    assert!(project.read("mcpscore.toml").contains("mysql://placeholder.invalid/example"));

    let project = plugin(r#"[ "$1" = --token ] || { echo missing --token >&2; exit 1; }"#, "");
    project.run(&["init"]).exits(0);
    assert!(project.read("mcpscore.toml").contains(r#""--token", "placeholder""#));
    project.run(&[]).exits(0);
}

#[test]
fn a_server_whose_resources_need_a_service_gets_a_gate_on_the_rest() {
    let serving = |mut mcp: Mcp| {
        mcp.greeting["capabilities"]["resources"] = serde_json::json!({});
        let fails = r#"*'"resources/'*) answer '"error":{"code":-32603,"message":"No db"}' ;;"#;
        shell_server(&mcp, "", fails)
    };
    let project = Project::new().with_file("server.sh", serving(Mcp::sound()));
    let done = project.run(&["init", "--stdio", "sh", "server.sh"]).exits(0);
    assert!(done.stderr.contains("resources are not gated"), "{done:?}");
    project.run(&[]).exits(0);
    project.run(&["--no-config", "--fail-under", "1", "--stdio", "sh", "server.sh"]).exits(3);
    project.write("server.sh", serving(Mcp::with_tools([])));
    assert!(project.run(&[]).exits(3).stdout.contains("item_removed"));
    project.write("server.sh", shell_server(&Mcp::sound(), "", ""));
    assert!(project.run(&[]).exits(3).stdout.contains("capability_removed"));
}

#[cfg(unix)]
#[test]
fn a_key_in_a_clients_list_stays_out_of_the_config() {
    let key = "q7Zx91LmPw0Kd83Hs2Vb";
    let project = plugin("", "").with_file("package.json", r#"{"bin": "a.js"}"#);
    let words = ["./server.sh", "attach", key, &format!("--token={key}")];
    project
        .write(".mcp.json", serde_json::json!({"a": {"command": "sh", "args": words}}).to_string());
    project.run(&["init"]).exits(0);
    let config = project.read("mcpscore.toml");
    assert!(config.contains(r#""attach", "placeholder", "--token=placeholder"]"#), "{config}");
}

#[cfg(unix)]
#[test]
fn what_only_this_checkout_has_is_not_relied_on() {
    let project = plugin(r#"[ -n "$NOTES_KEY" ] || . ./.env"#, "").with_file(".env", "NOTES_KEY=a");
    project.run(&["init"]).exits(0);
    assert!(project.read("mcpscore.toml").contains(r#""NOTES_KEY" = "placeholder""#));

    let project = plugin(r#". ./.env; echo "cannot use $K2" >&2; exit 1"#, "");
    project.write(".env", "export K2='q7Zx91LmPw0Kd83Hs2Vb'\n");
    project.run(&["init"]).exits(2).complains("cannot use [redacted]");

    let project = plugin("", "").with_file(".gitignore", ".mcp.json").with_file(".git/HEAD", "");
    project.run(&["init"]).exits(1).complains("found no server");
}

#[cfg(unix)]
#[test]
fn a_variable_of_any_name_can_have_a_placeholder() {
    let needs = r#"[ -n "$CLIENT_SECRET" ] || { echo Set CLIENT_SECRET >&2; exit 1; }"#;
    let project = plugin(needs, "");
    project.run(&["init", "--env", "TOKEN=dummy"]).exits(0);
    project.run(&[]).exits(0);
    project.write("mcpscore.toml", project.read("mcpscore.toml").replace("dummy", "sunshine"));
    project.run(&[]).exits(1).complains("holds no credential");
}

#[cfg(unix)]
#[test]
fn a_required_setting_gets_the_value_of_its_example() {
    let needs = r#"[ "$NOTES_REGION$NOTES_PORT${NOTES_KEY:+.}" = eu-west5432. ] ||
        { echo NOTES_REGION, NOTES_PORT and NOTES_KEY are required >&2; exit 1; }"#;
    let example = "NOTES_REGION=eu-west # or us-east\r\nNOTES_PORT=\"5432\"\r\nNOTES_KEY=abc\r\n";
    let project = plugin(needs, "").with_file(".env.example", example);
    project.run(&["init"]).exits(0);
    assert!(project.read("mcpscore.toml").contains(r#""NOTES_KEY" = "placeholder""#));
}

#[test]
fn a_program_with_a_rare_name_is_no_credential() {
    let manifest = "[project]\nname = 'a'\nscripts.qzvxmcp = 'a:main'\n[build-system]\n";
    let project = Project::new().with_file("pyproject.toml", manifest).with_file("uv.lock", "");
    init_in(&project, "").exits(2).complains("uv run qzvxmcp");
}

#[cfg(unix)]
#[test]
fn a_list_that_hangs_ends_the_search() {
    let project = plugin(r#"echo "$*" >> arguments"#, r#"*'"tools/list"'*) ;;"#);
    project.run(&["init", "--timeout", "1"]).exits(2).complains("does not answer tools/list");
    assert_eq!(project.read("arguments").trim(), "");
}

#[cfg(unix)]
#[test]
fn only_the_variables_that_the_server_needs_get_a_placeholder() {
    let project = plugin(r#"[ -n "$NOTES_KEY" ] || exit 1"#, "");
    project.write("README.md", "Set NOTES_KEY. The example agent also needs MODEL_API_KEY.");
    project.run(&["init"]).exits(0);
    let config = project.read("mcpscore.toml");
    assert!(config.contains("NOTES_KEY") && !config.contains("MODEL_API_KEY"), "{config}");
}

#[test]
fn a_server_comes_before_the_library_that_it_builds_on() {
    let member = |name: &str, needs: &str| {
        format!(
            r#"{{"name": "{name}", "bin": "a.js", "scripts": {{"build": "tsc"}},
            "dependencies": {{"@modelcontextprotocol/sdk": "1", "{needs}": "*"}}}}"#
        )
    };
    for (root, builds_it) in [(r#"{"workspaces": ["*"]}"#, true), ("{}", false)] {
        let project = Project::new().with_file("package.json", root);
        project.write("mcp-server-kit/package.json", member("kit", "zod"));
        project.write("notes-mcp/package.json", member("notes", "kit"));
        init_in(&project, "").exits(2);
        assert_eq!(project.read("mcpscore.toml").contains("notes-mcp/a.js"), builds_it, "{root}");
    }
}
