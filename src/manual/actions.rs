//! Keeps the two actions, the binary and the manual in step. `action.yml` is the source.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use super::{assert_current, read};
use crate::action::inputs::portable_variable;
use crate::action::outputs::{self, Written};
use crate::app::Outcome;
use crate::config::options::{Layer, Options};
use crate::support::{Error, Exit};

const HOST_HEAD: &str = "\
# Generated from ../action.yml by src/manual/actions.rs: UPDATE_DOCS=1 cargo test --lib manual
name: mcpscore on the runner
description: Audit an MCP server that needs the job's own toolchain or localhost, on Linux, macOS or Windows.
";

const HOST_STEPS: &str = r#"runs:
  using: composite
  steps:
    # A step of its own, without the inputs. `exec` leaves no process that has the job's variables.
    - id: install
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/install.sh"
      env:
        INPUT_VERSION: ${{ inputs.version }}
    - id: audit
      shell: bash
      run: exec "$MCPSCORE_BINARY" action
      env:
        MCPSCORE_BINARY: ${{ steps.install.outputs.binary }}
        # Git Bash would rewrite an input that looks like a Unix path.
        MSYS2_ENV_CONV_EXCL: INPUT_;MCPSCORE_
"#;

/// The indented lines below a top-level key.
fn section<'a>(manifest: &'a str, key: &str) -> Vec<&'a str> {
    let lines = manifest.lines().skip_while(|line| line.strip_suffix(':') != Some(key)).skip(1);
    lines.filter(|line| !line.is_empty()).take_while(|line| line.starts_with(' ')).collect()
}

fn name_on(line: &str) -> Option<&str> {
    line.strip_prefix("  ")?.strip_suffix(':').filter(|name| !name.starts_with([' ', '#']))
}

fn declared(key: &str) -> BTreeSet<String> {
    section(&read("action.yml"), key).into_iter().filter_map(name_on).map(str::to_owned).collect()
}

fn captured(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn the_host_action_has_the_inputs_and_outputs_of_the_container() {
    let manifest = read("action.yml");
    let inputs = section(&manifest, "inputs");
    let mut host = format!("{HOST_HEAD}\ninputs:\n{}\n\noutputs:\n", inputs.join("\n"));
    for line in section(&manifest, "outputs") {
        host += &format!("{line}\n");
        let Some(name) = name_on(line) else { continue };
        let mut value = format!("steps.audit.outputs.{name}");
        if matches!(name, "passed" | "exit-code") {
            value += &format!(" || steps.install.outputs.{name}");
        }
        host += &format!("    value: ${{{{ {value} }}}}\n");
    }
    host += &format!("\n{HOST_STEPS}");
    for name in inputs.into_iter().filter_map(name_on) {
        host += &format!("        {}: ${{{{ inputs.{name} }}}}\n", portable_variable(name));
    }
    assert_current("host/action.yml", &host);
}

#[test]
fn the_binary_reads_the_declared_inputs_and_sets_the_declared_outputs() {
    let files = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/action"));
    let files = files.map(|file| file.unwrap().into_path());
    let code: String = files.filter(|path| path.is_file()).map(read).collect();
    let by_name = r#"(?:[^.\w]|given\.)(?:text|parsed|path|switch)\(\s*"([a-z-]+)""#;
    let asked = RefCell::new(captured(by_name, &code));
    let note = |name: &str| {
        asked.borrow_mut().insert(name.to_owned());
        None
    };
    Options::default().read_inputs(&note).unwrap();
    let mut inputs = declared("inputs");
    assert!(inputs.remove("version"), "host/install.sh reads it");
    let apart = Vec::from_iter(asked.take().symmetric_difference(&inputs).cloned());
    assert!(apart.is_empty(), "action.yml and the binary differ in the inputs {apart:?}");
    let set = outputs::of(Exit::Usage, &Outcome::of(Err(Error::usage("", ""))), Written::default());
    let set: BTreeSet<_> = set.into_iter().map(|(name, _)| name.to_owned()).collect();
    assert_eq!(set, declared("outputs"));
}

#[test]
fn the_manual_lists_the_declared_inputs_and_outputs() {
    let manual = read("docs/ci.md");
    for (heading, key) in [("## Inputs", "inputs"), ("## Outputs", "outputs")] {
        let lines = manual.lines().skip_while(|line| *line != heading).skip(1);
        let rows = lines.take_while(|line| !line.starts_with('#'));
        let names: String =
            rows.filter_map(|row| row.strip_prefix('|')?.split('|').next()).collect();
        assert_eq!(captured("`([a-z-]+)`", &names), declared(key), "{heading}");
    }
}
