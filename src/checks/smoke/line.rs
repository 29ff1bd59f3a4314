//! The one conversation of a smoke run, and what comes of a request in it.

use std::time::Duration;

use serde_json::{Value, json};

use super::errors;
use crate::collect::{McpClient, Route, ServerPlan, Target};
use crate::evidence::{FailureKind, Observation};
use crate::support::{Console, Recent};
use crate::text::json::as_text;

/// stderr is another pipe, so a traceback can come after the answer.
const LATE_LOG: Duration = Duration::from_millis(30);

pub struct Line<'a> {
    pub server: &'a ServerPlan,
    pub route: Route,
    pub console: &'a Console,
    /// Opened for the first call, and again after one that got no answer.
    pub client: Option<McpClient>,
    /// What earlier calls made may have gone with a process or a session.
    pub was_cut: bool,
}

pub struct Answer {
    pub observation: Observation,
    /// What the server wrote meanwhile.
    pub beside: Recent,
    is_progressing: bool,
}

/// What a request came to, whatever the transport.
pub enum Outcome<'a> {
    Served(&'a Value),
    /// By `isError`, which has no code, or by a JSON-RPC error.
    Refused {
        code: Option<i64>,
        text: String,
    },
    /// It says nothing of the handler. Ends a sentence about the request, as does the next.
    Undecided(String),
    Broken(String),
}

impl Line<'_> {
    pub async fn call(&mut self, tool: &Value, arguments: &Value) -> Result<Answer, String> {
        let params = json!({"name": tool["name"], "arguments": arguments});
        self.send("tools/call", params, &tool["inputSchema"]).await
    }

    /// The error says why no conversation could be opened.
    pub async fn send(
        &mut self,
        method: &str,
        params: Value,
        schema: &Value,
    ) -> Result<Answer, String> {
        let client = match &mut self.client {
            Some(client) => client,
            vacant => {
                let opened = McpClient::connect(self.server, self.route, self.console).await;
                let explain = |instead| format!("Cannot connect: {}.", McpClient::explain(instead));
                vacant.insert(opened.map_err(explain)?)
            }
        };
        let (logs, wait) = (self.console.server_logs(), self.server.limits.tool_call());
        let call = client.call(method, params, schema).asking_for_progress();
        logs.take_recent();
        let observation = client.connection.send_patiently(call, wait).await;
        let mut answer = Answer { observation, beside: Recent::default(), is_progressing: false };
        let has_log = !matches!(self.server.target, Target::Http { start: None, .. });
        if answer.observation.is_err() {
            // A server that died or hangs would fail the next tool's check for this one's fault.
            answer.is_progressing = logs.progressed_within(wait / 2);
            self.was_cut = true;
            self.hang_up().await;
        } else if has_log
            && matches!(answer.outcome(), Outcome::Refused { text, .. } if errors::is_masked(&text))
        {
            tokio::time::sleep(LATE_LOG).await;
        }
        Ok(Answer { beside: logs.take_recent(), ..answer })
    }

    pub async fn hang_up(&mut self) {
        if let Some(client) = self.client.take() {
            client.close().await;
        }
    }
}

impl Answer {
    pub fn outcome(&self) -> Outcome<'_> {
        let reply = match &self.observation {
            Ok(reply) => reply,
            Err(_) if self.is_progressing => {
                return Outcome::Undecided("was still in progress. Raise --timeout".to_owned());
            }
            Err(failure) if failure.kind == FailureKind::Timeout => {
                let remark = "If it is only slow, report progress or raise --timeout";
                return Outcome::Broken(format!("hung ({}). {remark}", failure.detail));
            }
            Err(failure) => {
                let last = errors::last_words(&self.beside.lines).map(|it| format!(": {it}"));
                return Outcome::Broken(format!(
                    "got no answer ({}){}",
                    failure.detail,
                    last.unwrap_or_default()
                ));
            }
        };
        let got = format!("got {}", reply.outline());
        match (reply.error(), reply.result()) {
            _ if reply.is_gated() => Outcome::Undecided(format!(
                "{got}. Give the audit a credential that may call tools"
            )),
            _ if reply.is_throttled() || reply.is_unreadable() || reply.is_gateway_error() => {
                Outcome::Undecided(got)
            }
            (Some(error), _) if reply.error_code().is_some() => {
                let data = error.get("data").filter(|it| !it.is_null() && **it != "");
                let data = data.map(as_text);
                let message = reply.error_message().map(str::to_owned);
                let text = Vec::from_iter(message.into_iter().chain(data)).join(": ");
                Outcome::Refused { code: reply.error_code(), text }
            }
            _ if !reply.is_success() && !reply.is_server_error() => Outcome::Undecided(got),
            (_, Some(result)) if result["resultType"] == "input_required" => {
                Outcome::Undecided("got a request for input".to_owned())
            }
            (_, Some(result)) if result["isError"] == true => {
                Outcome::Refused { code: None, text: Vec::from_iter(texts(result)).join("\n") }
            }
            (_, Some(result)) if reply.is_success() => Outcome::Served(result),
            _ => Outcome::Broken(got),
        }
    }

    pub fn is_served(&self) -> bool {
        matches!(self.outcome(), Outcome::Served(_))
    }

    pub fn has_hung(&self) -> bool {
        self.observation.as_ref().is_err_and(|it| it.kind == FailureKind::Timeout)
    }

    /// Also one with `isError`.
    pub fn result(&self) -> Option<&Value> {
        self.observation.as_ref().ok()?.result()
    }

    /// Ends a sentence about the request. It can quote the server.
    pub fn told(&self) -> String {
        match self.outcome() {
            Outcome::Served(_) => "succeeded".to_owned(),
            Outcome::Refused { code, text } => {
                let kind = code.map_or("isError".to_owned(), |code| format!("error {code}"));
                let logged =
                    errors::last_words(&self.beside.lines).filter(|_| errors::is_masked(&text));
                let said = errors::gist(&text)
                    + &logged.map(|it| format!(", and logged {it}")).unwrap_or_default();
                format!("got {kind}{}{said}", if said.is_empty() { "" } else { ": " })
            }
            Outcome::Undecided(how) | Outcome::Broken(how) => how,
        }
    }
}

/// Those of a tool's result.
pub fn texts(result: &Value) -> impl Iterator<Item = &str> {
    let blocks = result["content"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str())
}
