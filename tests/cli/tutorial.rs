//! Runs the commands of `docs/tutorial.md` in one shell, and holds them to the output that it shows.

use std::path::Path;
use std::process::Command;

use crate::support::Outcome;

const PAGE: &str = include_str!("../../docs/tutorial.md");
const END_OF_BLOCK: &str = "@@ end of block @@";

#[test]
fn its_commands_exit_and_print_as_it_says() {
    let mut steps: Vec<(&str, &str)> = Vec::new();
    for block in PAGE.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => steps.push((commands, "")),
            (_, shown) => steps.last_mut().unwrap().1 = shown,
        }
    }
    let checked = |line: &str| match line.split_once("# exits ") {
        Some((command, code)) => {
            format!("status=0; {command} || status=$?; [ $status = {code} ]\n")
        }
        None => format!("{line}\n"),
    };
    let script = steps.iter().map(|(commands, _)| {
        String::from_iter(commands.lines().map(checked)) + &format!("echo '{END_OF_BLOCK}'\n")
    });

    let home = tempfile::tempdir().unwrap();
    let (clone, server) = (home.path().join("mcpscore"), "examples/notes/server.py");
    std::fs::create_dir_all(clone.join(server).parent().unwrap()).unwrap();
    std::fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join(server), clone.join(server)).unwrap();
    let identity = "[user]\nname = test\nemail = test@example.com\n";
    std::fs::write(home.path().join(".gitconfig"), identity).unwrap();
    let folder = Path::new(env!("CARGO_BIN_EXE_mcpscore")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-ec", &String::from_iter(script)]).current_dir(clone);
    shell.env_clear().env("PATH", path).env("HOME", home.path());
    let printed = Outcome::from(shell.output().unwrap()).exits(0).stdout;

    assert_eq!(printed.matches(END_OF_BLOCK).count(), steps.len());
    for ((_, shown), printed) in steps.iter().zip(printed.split(END_OF_BLOCK)) {
        assert!(printed.contains(shown.trim_end()), "{shown}\nis not in\n{printed}");
    }
}
