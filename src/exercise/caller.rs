//! A small client: one conversation with a server, on either lifecycle and any transport.

use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::mirrored::mirrored_headers;
use crate::collect::{ServerPlan, Target};
use crate::console::Console;
use crate::evidence::{AuditKind, Evidence, Failure, FailureKind, Observation, Reply, Transport};
use crate::spec::{Revision, SESSION_HEADER};
use crate::transport::{
    Call, Connection, Endpoint, Launch, Link, SseStream, StdioServer, open_sse, waited_out,
};

/// How a conversation is opened.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Session,
    SessionOverSse,
    Stateless,
}

impl Route {
    /// The one on which the audit read the tools.
    pub fn to_tools(evidence: &Evidence) -> Self {
        if evidence.kind == AuditKind::ModernOnly || evidence.tools().recovered {
            Self::Stateless
        } else if evidence.transport == Some(Transport::Sse) {
            Self::SessionOverSse
        } else {
            Self::Session
        }
    }
}

/// Dropping it ends its process or stream, but only [`Self::close`] deletes an HTTP session.
pub struct Caller {
    connection: Connection,
    route: Route,
    carrier: Carrier,
    greeting: Reply,
}

enum Carrier {
    Process(Box<StdioServer>),
    Http(Box<Endpoint>),
    Stream(Box<SseStream>),
}

impl Caller {
    /// Speaks as whoever the plan's headers or variables say. The error can quote the server.
    pub async fn open(plan: &ServerPlan, route: Route, console: &Console) -> Result<Self, String> {
        Self::greet(plan, route, true, console).await.map_err(outline)
    }

    /// The error is what came instead of a conversation.
    pub async fn greet(
        plan: &ServerPlan,
        route: Route,
        waits_out_throttling: bool,
        console: &Console,
    ) -> Result<Self, Observation> {
        let (mut carrier, wait) = match &plan.target {
            Target::Stdio(launch) => {
                (Carrier::process(launch, console).map_err(Err)?, plan.limits.startup())
            }
            Target::Http { url, .. } => {
                let (endpoint, wait) = (endpoint(url, plan, console), plan.limits.handshake());
                (Carrier::http(endpoint, route, wait).await?, wait)
            }
        };
        let hello = if route == Route::Stateless { Call::discover() } else { Call::initialize() };
        let mut greeting = carrier.greet(hello.clone(), wait).await;
        if waits_out_throttling && waited_out(&greeting, wait).await {
            greeting = carrier.greet(hello, wait).await;
        }
        let connection = match &greeting {
            // Discovery only shows that the server is up: a client need not use its answer.
            Ok(_) if route == Route::Stateless => Some(Connection::stateless(carrier.link())),
            Ok(reply) => Connection::session(carrier.link(), reply),
            Err(_) => None,
        };
        let Some(connection) = connection else {
            carrier.end(None).await;
            return Err(greeting);
        };
        if route != Route::Stateless {
            let _calls_show_any_refusal = connection.confirm(plan.limits.probe()).await;
        }
        Ok(Self { connection, route, carrier, greeting: greeting.unwrap_or_default() })
    }

    /// Skips the handshake over HTTP: on the session that `greeting` opened, or on none.
    pub fn unannounced(
        plan: &ServerPlan,
        greeting: Option<&Reply>,
        console: &Console,
    ) -> Option<Self> {
        let Target::Http { url, .. } = &plan.target else { return None };
        let carrier = Carrier::Http(Box::new(endpoint(url, plan, console)));
        let connection = match greeting {
            Some(greeting) => Connection::session(carrier.link(), greeting)?,
            None => Connection::resumed(carrier.link(), Revision::LAST_LEGACY, None),
        };
        Some(Self { connection, route: Route::Session, carrier, greeting: Reply::default() })
    }

    pub fn greeting(&self) -> &Reply {
        &self.greeting
    }

    pub fn session_id(&self) -> Option<&str> {
        self.greeting.header(SESSION_HEADER)
    }

    /// A session sets its log level once. The stateless lifecycle does in each [`Self::ask`].
    pub async fn ask_for_logs(&self, wait: Duration) {
        let logs =
            self.greeting.result().is_some_and(|it| it["capabilities"]["logging"].is_object());
        if logs && self.route != Route::Stateless {
            let call = self.connection.call("logging/setLevel", json!({"level": "debug"}));
            let _optional = self.connection.send(call, wait).await;
        }
    }

    /// Sends once, whatever the answer.
    pub async fn ask(
        &self,
        method: &str,
        params: Value,
        input_schema: &Value,
        wait: Duration,
    ) -> Observation {
        let mut call = self.worded(method, params, input_schema);
        if self.route == Route::Stateless {
            call = call.with_meta("logLevel", "debug".into());
        }
        self.connection.send(call, wait).await
    }

    /// Asks for the session's event stream, and reads only its head.
    pub async fn open_stream(&self, wait: Duration) -> Observation {
        self.endpoint()?.get_head(self.connection.session_headers(), wait).await
    }

    pub async fn delete_session(&self, wait: Duration) -> Observation {
        self.endpoint()?.delete(self.connection.session_headers(), wait).await
    }

    /// `input_schema` says which arguments the stateless lifecycle repeats in headers.
    pub async fn call_tool(
        &self,
        name: &str,
        input_schema: &Value,
        arguments: &Value,
        wait: Duration,
    ) -> Observation {
        let params = json!({"name": name, "arguments": arguments});
        self.connection.send_patiently(self.worded("tools/call", params, input_schema), wait).await
    }

    pub async fn close(self) {
        self.carrier.end(Some(&self.connection)).await;
    }

    fn worded(&self, method: &str, params: Value, input_schema: &Value) -> Call {
        let mirrored = mirrored_headers(input_schema, &params["arguments"]);
        let mut call = self.connection.call(method, params);
        if self.route == Route::Stateless {
            call.headers.extend(mirrored);
        }
        call
    }

    fn endpoint(&self) -> Result<&Endpoint, Failure> {
        match &self.carrier {
            Carrier::Http(endpoint) => Ok(endpoint),
            _ => Err(FailureKind::Withheld.because("only Streamable HTTP has this request")),
        }
    }
}

fn endpoint(url: &Url, plan: &ServerPlan, console: &Console) -> Endpoint {
    Endpoint::new(url.clone(), plan.headers.clone()).overheard_by(console.overheard())
}

impl Carrier {
    fn process(launch: &Launch, console: &Console) -> Result<Self, Failure> {
        let server = StdioServer::launch(launch, console)
            .map_err(|error| FailureKind::Closed.because(error.to_string()))?;
        server.channel.assume_awake();
        Ok(Self::Process(Box::new(server)))
    }

    async fn http(endpoint: Endpoint, route: Route, wait: Duration) -> Result<Self, Observation> {
        if route != Route::SessionOverSse {
            return Ok(Self::Http(Box::new(endpoint)));
        }
        Ok(Self::Stream(Box::new(open_sse(&endpoint, wait).await?)))
    }

    fn link(&self) -> Link {
        match self {
            Self::Process(server) => Link::Channel(server.channel.clone()),
            Self::Http(endpoint) => Link::http(endpoint),
            Self::Stream(stream) => Link::Channel(stream.channel.clone()),
        }
    }

    /// Moves to where a redirect within the origin leads, since a session is deleted there.
    async fn greet(&mut self, hello: Call, wait: Duration) -> Observation {
        let Self::Http(endpoint) = self else { return self.link().send(hello, wait).await };
        let (reply, url) = endpoint.post_and_follow(hello, wait).await?;
        if url.path() != endpoint.url().path() {
            **endpoint = endpoint.at(url);
        }
        Ok(reply)
    }

    async fn end(self, connection: Option<&Connection>) {
        match self {
            Self::Process(server) => drop(server.end().await),
            Self::Http(endpoint) => {
                let headers = connection.map(Connection::session_headers).unwrap_or_default();
                endpoint.end_sessions(&headers).await;
            }
            Self::Stream(_) => {}
        }
    }
}

pub fn outline(observation: Observation) -> String {
    match observation {
        Ok(reply) => format!("the server answered {}", reply.outline()),
        Err(failure) if failure.kind == FailureKind::Timeout => {
            format!("the server did not answer: {}", failure.detail)
        }
        Err(failure) => failure.detail,
    }
}
