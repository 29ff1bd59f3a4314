//! Why an audit could not run, and what to do about it.

use std::io;
use std::time::Duration;

use url::Url;

use crate::evidence::FailureKind::{self, *};
use crate::evidence::{Failure, Observation, Reply};
use crate::support::container;
use crate::text::secrets::urls::masked;
use crate::text::{Redactor, Untrusted};
use crate::transport::{Ending, Launch};

#[derive(Debug)]
pub struct Unreachable {
    pub cause: Untrusted,
    pub next_step: String,
    /// The last lines that a process of ours logged.
    pub server_output: Vec<Untrusted>,
    /// How `initialize` was answered, if it came to that.
    pub greeting: Option<Box<Observation>>,
}

/// An [`Unreachable`] that can still quote a credential.
pub(super) struct Obstacle {
    cause: String,
    next_step: &'static str,
    server_output: Vec<String>,
    greeting: Option<Box<Observation>>,
}

const SLOW_START: &str = "If the server is slow to start, raise --startup-timeout. A stdio server must answer on stdout.";
const ONE_A_LINE: &str =
    "Read and write each message as one line of JSON that ends in a newline, with no header.";
const NO_PROGRAM: &str = "Check that the program is installed, executable and on PATH, and that \
    each argument is a word of its own.";
const FAILED_START: &str = "Run the command by itself to see why. The server inherits only a few \
    variables, such as HOME and PATH: pass it others with --env.";
const BAD_GREETING: &str = "Check that this is an MCP server, and that it answers initialize with \
    its capabilities and a published protocol revision, or serves server/discover.";

impl Obstacle {
    pub fn new(cause: String, next_step: &'static str) -> Self {
        Self { cause, next_step, server_output: Vec::new(), greeting: None }
    }

    fn after(self, greeting: &Observation) -> Self {
        Self { greeting: Some(Box::new(greeting.clone())), ..self }
    }

    pub fn with_output(self, server_output: Vec<String>) -> Self {
        Self { server_output, ..self }
    }

    pub fn deadline(deadline: Duration) -> Self {
        Self::new(
            format!("the audit timed out at its deadline of {} s", deadline.as_secs_f64()),
            "Check that the server answers, or raise --deadline.",
        )
    }

    pub fn launch(launch: &Launch, error: &io::Error) -> Self {
        let program = launch.program.to_string_lossy();
        let missing_folder = launch.directory.as_ref().filter(|folder| !folder.is_dir());
        let cause = match (error.kind(), missing_folder) {
            (_, Some(folder)) => format!("the folder {} does not exist", folder.display()),
            (io::ErrorKind::NotFound, _) => "command not found".to_owned(),
            _ => error.to_string(),
        };
        let in_container = container::step_after_failed_start()
            .filter(|_| error.kind() == io::ErrorKind::NotFound && missing_folder.is_none());
        Self::new(format!("cannot start {program}: {cause}"), in_container.unwrap_or(NO_PROGRAM))
    }

    pub fn early_exit(ending: Ending) -> Self {
        let how =
            ending.status.map_or("closed its output".to_owned(), |how| format!("ended ({how})"));
        let next_step = container::step_after_failed_start().unwrap_or(FAILED_START);
        Self::new(format!("the server {how} before it answered"), next_step)
            .with_output([ending.stray_lines, ending.last_lines].concat())
    }

    pub fn stdio_handshake(greeting: &Observation, ending: Ending) -> Self {
        let obstacle = match greeting {
            Err(Failure { kind: Timeout, detail }) => {
                Self::new(format!("the server did not answer initialize: {detail}"), SLOW_START)
            }
            Err(_) => return Self::early_exit(ending).after(greeting),
            Ok(reply) => Self::new(format!("the server {}", bad_greeting(reply)), BAD_GREETING),
        };
        obstacle.with_output([ending.stray_lines, ending.last_lines].concat()).after(greeting)
    }

    pub fn length_framing(greeting: &Observation, ending: Ending) -> Self {
        let cause = "the server frames its messages with a Content-Length header, which MCP clients \
            neither send nor read";
        Self::new(cause.to_owned(), ONE_A_LINE).with_output(ending.last_lines).after(greeting)
    }

    pub fn http_handshake(url: &Url, greeting: &Observation) -> Self {
        let (url, in_container) = (masked(url), container::next_step(url));
        let obstacle = match greeting {
            Ok(reply) => Self::new(format!("{url} {}", bad_greeting(reply)), step_after(reply)),
            Err(failure) => {
                let cause = format!("cannot reach {url}: {}", failure.detail);
                let is_past_network = matches!(failure.kind, Timeout | Tls | RedirectRefused);
                let in_container = in_container.filter(|_| !is_past_network);
                Self::new(cause, in_container.unwrap_or(step_for(failure.kind)))
            }
        };
        obstacle.after(greeting)
    }

    pub fn redacted(self, redactor: &Redactor) -> Unreachable {
        let lines = self.server_output.iter().map(|line| redactor.text(line).shortened(400));
        Unreachable {
            cause: redactor.text(&self.cause).shortened(600),
            next_step: self.next_step.to_owned(),
            greeting: self.greeting,
            server_output: lines.collect(),
        }
    }
}

fn bad_greeting(reply: &Reply) -> String {
    let outline = reply.outline();
    let detail = match (reply.error_message(), reply.result()) {
        (Some(message), _) => format!("{outline}: {message}"),
        (_, Some(result)) if result["capabilities"].is_object() => {
            format!(
                "the protocol revision {}, which has no such handshake",
                result["protocolVersion"]
            )
        }
        (_, Some(_)) => format!("{outline} that has no capabilities"),
        _ => outline,
    };
    format!("answered initialize with {detail}")
}

fn step_after(reply: &Reply) -> &'static str {
    match reply.status {
        Some(429) => "The server's rate limit turned the audit away. Try again later.",
        Some(404 | 405) => "Check the URL's path: most servers listen at /mcp, older ones at /sse.",
        Some(500..) => "The server, or a proxy in front of it, is failing. Check its log.",
        _ => BAD_GREETING,
    }
}

fn step_for(kind: FailureKind) -> &'static str {
    match kind {
        Timeout => "Check that the server is up, or raise --timeout.",
        ConnectionRefused => {
            "Check the host and port and start the server, or let --start CMD start it."
        }
        Tls => {
            "Check the certificate and the URL's scheme. For a private authority, set \
             SSL_CERT_FILE to its certificate."
        }
        RedirectRefused => "If you trust where the redirect leads, audit that URL directly.",
        _ => "Check the URL, the network and any proxy variables.",
    }
}
