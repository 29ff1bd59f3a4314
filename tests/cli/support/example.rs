//! The servers that Cargo builds as examples.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

/// The path of the executable. `cargo test` has built it, but `cargo test --test cli` has not.
pub fn build_example(name: &str) -> String {
    // All at once, so that no audit of `cargo run` has to wait for another test's build.
    static BUILT: LazyLock<Vec<Value>> = LazyLock::new(build_examples);
    let mut built = BUILT.iter().filter(|message| message["target"]["name"] == name);
    built.find_map(|message| Some(message["executable"].as_str()?.to_owned())).unwrap()
}

/// Returns Cargo's messages.
fn build_examples() -> Vec<Value> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--examples", "--message-format", "json"]);
    // Build scripts watch these, so passing on a test's own would compile dependencies again.
    for (variable, _) in std::env::vars_os() {
        let prefixes = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
        if prefixes.iter().any(|prefix| variable.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(variable);
        }
    }
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().flatten().collect()
}

/// An example on a free loopback port. It ends when dropped.
pub struct HttpExample {
    pub url: String,
    process: Child,
}

impl HttpExample {
    pub fn start(name: &str, arguments: &[&str]) -> Self {
        let mut command = Command::new(build_example(name));
        command.args(["--http", "127.0.0.1:0"]).args(arguments).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, process }
    }
}

impl Drop for HttpExample {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
