//! A billing server with two users, sound unless given one flaw, and the plan that tests it.

mod backend;
mod catalog;
mod flaw;
mod http;
mod interpreters;
mod stdio;
mod tokens;
mod tools;

use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::net::TcpSocket;

pub use self::catalog::is_read_only;
pub use self::flaw::Flaw;
use self::tokens::Tokens;
use self::tools::Billing;
use crate::support::{Loopback, Outcome, Project};

/// Text in the owner's invoice.
pub const MARKER: &str = "Quillfeather consulting";
const PLAN: &str = include_str!("staging/plan.toml");
/// The part of the plan that needs identities and HTTP.
const ACCESS_PLAN: &str = include_str!("staging/access-plan.toml");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Sessions,
    Stateless,
    Stdio,
}

pub struct Staging {
    /// What no output may hold: tokens, the marker, and what a flaw leaks.
    pub secrets: Vec<String>,
    /// The owner's.
    pub token: String,
    billing: Arc<Mutex<Billing>>,
    endpoint: Endpoint,
    pub project: Project,
    _upstream: Option<TcpSocket>,
}

enum Endpoint {
    Http(Loopback),
    Stdio { _bridge: stdio::Bridge },
}

impl Staging {
    pub fn start(wire: Wire, flaw: Flaw) -> Self {
        let (tokens, (upstream, port)) = (Tokens::new(), reserve_port());
        let plan = match wire {
            Wire::Stdio => PLAN.to_owned(),
            _ => PLAN.replace("# access\n", ACCESS_PLAN).replace("# deny", "deny"),
        };
        let mut project = Project::new()
            .with_file("mcpscore.toml", plan.replace("8199", &port.to_string()))
            .with_file("srv/notes/welcome.txt", "Welcome to billing.")
            .with_file("tmp/.keep", "")
            .with_file("audit.log", "");
        let scratch = project.path("tmp");
        project = project.with_variable("TMPDIR", scratch.to_str().unwrap());
        let billing = Billing::new(flaw, project.root(), port);
        let mut secrets = vec![MARKER.to_owned(), billing.password.clone(), billing.key.clone()];
        for (variable, token) in tokens.variables() {
            project = project.with_variable(variable, &token);
            // The signature is what makes a token usable.
            secrets.push(token.rsplit('.').next().unwrap().to_owned());
        }
        let [(_, token), ..] = tokens.variables();
        let billing = Arc::new(Mutex::new(billing));
        let endpoint = match wire {
            Wire::Stdio => Endpoint::Stdio { _bridge: stdio::Bridge::open(&project, &billing) },
            _ => Endpoint::Http(http::serve(wire, tokens, billing.clone())),
        };
        Self { secrets, token, billing, endpoint, project, _upstream: upstream }
    }

    #[track_caller]
    pub fn edit_plan(&self, old: &str, new: &str) {
        let plan = self.project.read("mcpscore.toml");
        assert!(plan.contains(old), "the plan lacks {old:?}");
        self.project.write("mcpscore.toml", plan.replace(old, new));
    }

    pub fn run(&self, flags: &[&str]) -> Outcome {
        match &self.endpoint {
            Endpoint::Http(server) => self.project.run(&[flags, &[&server.url()]].concat()),
            Endpoint::Stdio { .. } => {
                self.project.run(&[flags, &["--stdio", "sh", stdio::SCRIPT]].concat())
            }
        }
    }

    /// The `params` of every `tools/call` that arrived, served or not.
    pub fn tool_calls(&self) -> Vec<Value> {
        let billing = self.billing.lock().unwrap();
        let calls = billing.received.iter().filter(|message| message["method"] == "tools/call");
        calls.map(|message| message["params"].clone()).collect()
    }
}

/// On Linux a bound socket keeps other tests off the port, and still lets the canary listen.
fn reserve_port() -> (Option<TcpSocket>, u16) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    (cfg!(target_os = "linux").then_some(socket), port)
}

fn random_hex() -> String {
    format!("{:032x}", rand::random::<u128>())
}
