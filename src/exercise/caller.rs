//! A small client: one conversation with a server, on either lifecycle and any transport.

use std::time::Duration;

use serde_json::{Value, json};

use super::mirrored::mirrored_headers;
use crate::collect::{ServerPlan, Target};
use crate::console::Console;
use crate::evidence::{AuditKind, Evidence, FailureKind, Observation, Transport};
use crate::transport::{
    Call, Connection, Endpoint, Launch, Link, SseStream, StdioServer, open_sse, waited_out,
};

/// How a conversation is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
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
}

enum Carrier {
    Process(Box<StdioServer>),
    Http(Box<Endpoint>),
    Stream(Box<SseStream>),
}

impl Caller {
    /// Speaks as whoever the plan's headers or variables say. The error can quote the server.
    pub async fn open(plan: &ServerPlan, route: Route, console: &Console) -> Result<Self, String> {
        let (mut carrier, wait) = match &plan.target {
            Target::Stdio(launch) => (Carrier::process(launch, console)?, plan.limits.startup()),
            Target::Http { url, .. } => {
                let (endpoint, wait) =
                    (Endpoint::new(url.clone(), plan.headers.clone()), plan.limits.handshake());
                (Carrier::http(endpoint, route, wait).await?, wait)
            }
        };
        let hello = if route == Route::Stateless { Call::discover() } else { Call::initialize() };
        let mut greeting = carrier.greet(hello.clone(), wait).await;
        if waited_out(&greeting, wait).await {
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
            return Err(outline(greeting));
        };
        if route != Route::Stateless {
            let _calls_show_any_refusal = connection.confirm(plan.limits.probe()).await;
        }
        Ok(Self { connection, route, carrier })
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
        let mut call = self.connection.call("tools/call", params);
        if self.route == Route::Stateless {
            call.headers.extend(mirrored_headers(input_schema, arguments));
        }
        self.connection.send_patiently(call, wait).await
    }

    pub async fn close(self) {
        self.carrier.end(Some(&self.connection)).await;
    }
}

impl Carrier {
    fn process(launch: &Launch, console: &Console) -> Result<Self, String> {
        let server = StdioServer::launch(launch, console).map_err(|error| error.to_string())?;
        server.channel.assume_awake();
        Ok(Self::Process(Box::new(server)))
    }

    async fn http(endpoint: Endpoint, route: Route, wait: Duration) -> Result<Self, String> {
        if route != Route::SessionOverSse {
            return Ok(Self::Http(Box::new(endpoint)));
        }
        Ok(Self::Stream(Box::new(open_sse(&endpoint, wait).await.map_err(outline)?)))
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

fn outline(observation: Observation) -> String {
    match observation {
        Ok(reply) => format!("the server answered {}", reply.outline()),
        Err(failure) if failure.kind == FailureKind::Timeout => {
            format!("the server did not answer: {}", failure.detail)
        }
        Err(failure) => failure.detail,
    }
}
