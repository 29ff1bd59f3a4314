//! Further probes of a server that serves `server/discover`, each sent only if its rule runs.
//! They follow the lists, so that a server which they upset has already shown its catalog.

use serde_json::{Value, json};

use super::http_probes::unknown_prompt;
use super::stateless::{Probes, send_all, unknown_resource};
use crate::evidence::{Conversation, Probe};
use crate::rules::{self, Policy};
use crate::spec::{LISTEN, NAME_HEADER, Revision, TASKS_EXTENSION, VERSION_HEADER};
use crate::transport::{Call, Connection, Limits, in_base64};

const UNKNOWN_TASK: &str = "mcpscore-does-not-exist";

#[derive(Clone, Copy)]
pub struct StatelessProber<'a> {
    pub connection: &'a Connection,
    pub greeted: &'a Conversation,
    pub policy: &'a Policy,
    pub limits: Limits,
}

impl StatelessProber<'_> {
    pub async fn over_http(self) -> Probes {
        self.send([header_probes(), vec![without_version()]].concat()).await
    }

    /// Where no header tells the eras apart, a request without a version is a legacy one to a
    /// server that has sessions.
    pub async fn over_stdio(self, has_session: impl Future<Output = bool>) -> Probes {
        let is_asked = self.wants(Probe::MetaWithoutVersion) && !has_session.await;
        self.send(Vec::from_iter(is_asked.then(without_version))).await
    }

    async fn send(self, mut calls: Vec<(Probe, Call)>) -> Probes {
        calls.push((Probe::MetaWithoutClientInfo, discover().without_meta("clientInfo")));
        if self.greeted.declares_tasks() {
            calls.extend(task_probes());
        }
        calls.retain(|(probe, _)| self.wants(*probe));
        let (mut probes, subscriptions) =
            tokio::join!(biased; send_all(self.connection, calls, self.limits), self.subscribe());
        probes.extend(subscriptions);
        probes
    }

    /// One after the other, since a shared channel tells only one new subscription apart.
    async fn subscribe(self) -> Probes {
        let listen = |filter: Value| {
            let call = Call::modern(LISTEN, json!({"notifications": filter}));
            self.connection.send(call, self.limits.probe())
        };
        let mut probes = Probes::new();
        if self.wants(Probe::Listen) {
            probes.insert(Probe::Listen, listen(json!({self.greeted.probed_change(): true})).await);
        }
        if self.greeted.declares_tasks()
            && self.wants(Probe::UndeclaredTaskListen)
            && probes.values().all(Result::is_ok)
        {
            let answer = listen(json!({"taskIds": [UNKNOWN_TASK]})).await;
            probes.insert(Probe::UndeclaredTaskListen, answer);
        }
        probes
    }

    fn wants(self, probe: Probe) -> bool {
        self.greeted.supported_versions().is_some()
            && rules::stateless_readers(probe).iter().any(|rule| self.policy.runs(rule.id))
    }
}

fn discover() -> Call {
    Call::modern("server/discover", Value::Null).without_redirects()
}

fn without_version() -> (Probe, Call) {
    (Probe::MetaWithoutVersion, discover().without_meta("protocolVersion"))
}

fn header_probes() -> Vec<(Probe, Call)> {
    let unknown = Revision::UNKNOWN;
    let unnamed = |call: Call| call.without_header(NAME_HEADER).without_redirects();
    let encoded = |call: Call| {
        let name = in_base64(call.name_header());
        call.with_header(NAME_HEADER, &name).without_redirects()
    };
    vec![
        (Probe::OtherVersionInHeader, discover().with_header(VERSION_HEADER, unknown)),
        (Probe::OtherVersionInMeta, discover().with_meta("protocolVersion", unknown.into())),
        (Probe::ResourceNameMissing, unnamed(unknown_resource())),
        (Probe::PromptNameMissing, unnamed(unknown_prompt())),
        (Probe::ResourceNameEncoded, encoded(unknown_resource())),
        (Probe::PromptNameEncoded, encoded(unknown_prompt())),
    ]
}

/// All name a task that does not exist, so none can change anything.
fn task_probes() -> Vec<(Probe, Call)> {
    let undeclared = |method: &str| {
        Call::modern(method, json!({"taskId": UNKNOWN_TASK})).with_header(NAME_HEADER, UNKNOWN_TASK)
    };
    let declared = |method: &str| {
        let capabilities = json!({"extensions": {TASKS_EXTENSION: {}}});
        undeclared(method).with_meta("clientCapabilities", capabilities)
    };
    let mut update = undeclared("tasks/update");
    update.message["params"]["inputResponses"] = json!({});
    vec![
        (Probe::UnknownTask, declared("tasks/get")),
        (Probe::TaskResult, declared("tasks/result")),
        (Probe::UndeclaredTaskGet, undeclared("tasks/get")),
        (Probe::UndeclaredTaskUpdate, update),
        (Probe::UndeclaredTaskCancel, undeclared("tasks/cancel")),
    ]
}
