//! The probes that need only messages, so they fit any transport. They follow the lists.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{join, join_all};
use serde_json::{Value, json};

use super::prober::on_demand;
use super::stateless::Probes;
use crate::evidence::{Body, Conversation, Probe, Reply};
use crate::rules::Policy;
use crate::spec::ListKind;
use crate::transport::{Call, Connection, Limits};

/// A server that ignores the control should cost one time-out, not one after the other.
const PATIENCE_FOR_CONTROL: Duration = Duration::from_secs(1);
const MADE_UP_NAME: &str = "mcpscore-does-not-exist";

/// The lifecycle that the server is judged on.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub connection: &'a Connection,
    pub seen: &'a Conversation,
    pub limits: Limits,
    pub policy: &'a Policy,
}

impl Asker<'_> {
    pub async fn ask_all(self) -> Probes {
        if !self.policy.goes_beyond_standard() {
            return Probes::new();
        }
        let control = self.ask(Probe::Control, self.control()).shared();
        // With the control answered first, a stray response is known not to be a notification's.
        let others = async {
            let _slow = tokio::time::timeout(PATIENCE_FOR_CONTROL, control.clone()).await;
            join_all(self.calls().into_iter().map(|(probe, call)| self.ask(probe, call))).await
        };
        let (control, others) = join(control.clone(), others).await;
        others.into_iter().flatten().chain(control).collect()
    }

    /// For stdio, where a notification has no receipt and any reply lands in the transcript.
    pub async fn notify_and_ask_all(self) -> Probes {
        if self.policy.runs("transport_stdio_notification_unanswered") {
            let params = json!({"requestId": MADE_UP_NAME});
            let cancellation = Call::notification("notifications/cancelled", params);
            let _no_receipt = self.connection.send(cancellation, self.limits.probe()).await;
        }
        self.ask_all().await
    }

    async fn ask(self, probe: Probe, call: Call) -> Probes {
        let series = async {
            let answer = self.connection.send(call.without_redirects(), self.limits.probe()).await;
            [(probe, answer.map(with_first_item_only))].into()
        };
        on_demand(self.policy, probe, series).await
    }

    fn control(self) -> Call {
        let method = if self.connection.is_session() { "ping" } else { "server/discover" };
        self.connection.call(method, Value::Null)
    }

    fn calls(self) -> Vec<(Probe, Call)> {
        let call = |method, params| self.connection.call(method, params);
        let with_id = |id: &str| {
            let mut call = self.control();
            call.message["id"] = id.into();
            call
        };
        let mut calls = vec![
            (Probe::WordAsId, with_id("mcpscore-string-id")),
            (Probe::DigitsAsId, with_id("1000000007")),
        ];
        for kind in ListKind::ALL {
            if !self.seen.declares(kind) && !self.seen.listings.contains_key(&kind) {
                calls.push((Probe::undeclared(kind), call(kind.method(), Value::Null)));
            }
        }
        if self.lacks("completions") {
            let completions = self.completions().into_iter();
            calls.extend(completions.map(|(probe, of)| (probe, call("completion/complete", of))));
        }
        if self.connection.is_session() {
            calls.extend(self.session_calls());
        }
        calls
    }

    /// The stateless lifecycle has its own probes for errors, and no `logging/setLevel`.
    fn session_calls(self) -> impl Iterator<Item = (Probe, Call)> {
        let uri = format!("resource://mcpscore/{MADE_UP_NAME}");
        let declares = |kind| self.seen.declares(kind);
        [
            (
                self.lacks("logging"),
                Probe::UndeclaredLogging,
                "logging/setLevel",
                json!({"level": "debug"}),
            ),
            (true, Probe::SessionUnknownMethod, "mcpscore/unknown-method", Value::Null),
            (
                declares(ListKind::Resources),
                Probe::SessionUnknownResource,
                "resources/read",
                json!({"uri": uri}),
            ),
            (
                declares(ListKind::Prompts),
                Probe::SessionUnknownPrompt,
                "prompts/get",
                json!({"name": MADE_UP_NAME}),
            ),
        ]
        .into_iter()
        .filter(|(is_due, ..)| *is_due)
        .map(move |(_, probe, method, params)| (probe, self.connection.call(method, params)))
    }

    fn lacks(self, capability: &str) -> bool {
        self.seen.capabilities().is_some_and(|declared| declared[capability].is_null())
    }

    /// The params that ask for the first argument of a prompt, and the first variable of a template.
    fn completions(self) -> Vec<(Probe, Value)> {
        let items =
            |kind| self.seen.listings.get(&kind).into_iter().flat_map(move |all| all.items(kind));
        let params = |reference: Value, name: &str| json!({"ref": reference, "argument": {"name": name, "value": ""}});
        let of_prompt = items(ListKind::Prompts).find_map(|prompt| {
            let reference = json!({"type": "ref/prompt", "name": prompt["name"].as_str()?});
            Some((
                Probe::PromptCompletion,
                params(reference, prompt["arguments"][0]["name"].as_str()?),
            ))
        });
        let of_template = items(ListKind::ResourceTemplates).find_map(|template| {
            let uri = template["uriTemplate"].as_str()?;
            let mut words =
                uri.split_once('{')?.1.split(|c: char| !c.is_alphanumeric() && c != '_');
            let reference = json!({"type": "ref/resource", "uri": uri});
            Some((
                Probe::TemplateCompletion,
                params(reference, words.find(|word| !word.is_empty())?),
            ))
        });
        of_prompt.into_iter().chain(of_template).collect()
    }
}

/// One item shows that a list is served.
fn with_first_item_only(mut reply: Reply) -> Reply {
    if let Body::Json(message) = &mut reply.body
        && let Some(result) = message.get_mut("result").and_then(Value::as_object_mut)
    {
        let lists = result
            .iter_mut()
            .filter(|(name, _)| ListKind::ALL.iter().any(|kind| kind.member() == *name));
        lists.filter_map(|(_, list)| list.as_array_mut()).for_each(|items| items.truncate(1));
    }
    reply
}
