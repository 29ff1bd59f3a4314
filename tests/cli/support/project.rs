//! A scratch repository in which the binary runs with a clean environment.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Project {
    root: TempDir,
    variables: Vec<(String, String)>,
}

impl Project {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        // Ends the search for a config here.
        std::fs::create_dir(root.path().join(".git")).unwrap();
        Self { root, variables: Vec::new() }
    }

    pub fn with_file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mcpscore"));
        command.args(arguments).current_dir(self.root()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.root());
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs with the file at `path` on stdin.
    pub fn run_on(&self, path: &str, arguments: &[&str]) -> Outcome {
        let input = std::fs::File::open(self.path(path)).unwrap();
        self.command(arguments).stdin(input).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn complains(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "stderr lacks {words:?}:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// `pass`, `fail`, the reason for a skip, or `absent`, from the JSON report on stdout.
    #[track_caller]
    pub fn verdict(&self, rule_id: &str) -> String {
        let report = self.json();
        let lists = [&report["results"], &report["readiness"]["results"], &report["skipped_rules"]];
        let mut entries = lists.into_iter().filter_map(Value::as_array).flatten();
        let verdict = entries.find(|entry| entry["rule_id"] == rule_id).map(|entry| {
            match entry["passed"].as_bool() {
                Some(true) => "pass",
                Some(false) => "fail",
                None => entry["reason"].as_str().unwrap(),
            }
        });
        verdict.unwrap_or("absent").to_owned()
    }
}
