//! The same server over stdio: a script joins its streams to this process through named pipes.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use super::Flaw;
use super::tools::{Billing, Caller};
use crate::support::Project;

pub const SCRIPT: &str = "server.sh";
const RELAY: &str = "mkfifo $$.in $$.out; echo $$ > lobby; cat $$.out & exec cat > $$.in";

/// Stops when dropped.
pub struct Bridge {
    /// Each process announces itself here with a line. An empty one ends the bridge.
    lobby: File,
}

impl Bridge {
    pub fn open(project: &Project, billing: &Arc<Mutex<Billing>>) -> Self {
        let prelude = match &*billing.lock().unwrap() {
            leaky if leaky.flaw == Flaw::LeaksOnStderr => {
                format!("echo 'Connected to {}' >&2", leaky.connection_string())
            }
            _ => "echo 'The password is read from the vault' >&2".to_owned(),
        };
        project.write(SCRIPT, format!("{prelude}\n{RELAY}\n"));
        assert!(Command::new("mkfifo").arg(project.path("lobby")).status().unwrap().success());
        let lobby = File::options().read(true).write(true).open(project.path("lobby")).unwrap();
        let arrivals = BufReader::new(lobby.try_clone().unwrap()).lines().map_while(Result::ok);
        let (root, billing) = (project.root().to_owned(), billing.clone());
        thread::spawn(move || {
            for process in arrivals.take_while(|line| !line.is_empty()) {
                let (pipes, billing) = (root.join(process), billing.clone());
                thread::spawn(move || converse(&pipes, &billing));
            }
        });
        Self { lobby }
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let _ = writeln!(self.lobby);
    }
}

fn converse(pipes: &Path, billing: &Mutex<Billing>) -> std::io::Result<()> {
    let input = File::open(pipes.with_extension("in"))?;
    let mut output = File::options().write(true).open(pipes.with_extension("out"))?;
    for line in BufReader::new(input).lines() {
        let message: Value = serde_json::from_str(&line?).unwrap_or_default();
        let reply = {
            let mut billing = billing.lock().unwrap();
            billing.received.push(message.clone());
            billing.answer(&message, &Caller { user: "owner", token: "" }, false)
        };
        if let Some(reply) = reply {
            output.write_all(format!("{reply}\n").as_bytes())?;
        }
    }
    Ok(())
}
