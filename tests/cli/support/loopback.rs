//! An HTTP server on a free loopback port that answers from a closure and keeps a log.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::body::{Body, to_bytes};
use axum::http::HeaderMap;
use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

#[derive(Clone, Debug)]
pub struct Request {
    pub verb: String,
    pub path: String,
    pub query: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

fn by_name(headers: &HeaderMap) -> BTreeMap<String, String> {
    headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into())).collect()
}

impl Request {
    /// A POST to the MCP endpoint, for a router of the test's own.
    pub fn posted(headers: &HeaderMap, body: String) -> Self {
        let (verb, path) = ("POST".to_owned(), "/mcp".to_owned());
        Self { verb, path, query: String::new(), headers: by_name(headers), body: body.into() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Whether this is a JSON-RPC message with this method.
    pub fn calls(&self, method: &str) -> bool {
        self.json()["method"] == method
    }
}

#[derive(Clone, Debug, Default)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// The body never ends.
    pub stays_open: bool,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn text(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.and_header("content-type", content_type)
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::text(status, "application/json", body.to_string())
    }

    pub fn and_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn into_axum(self) -> axum::response::Response {
        let head = axum::http::Response::builder().status(self.status);
        let head =
            self.headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
        if !self.stays_open {
            return head.body(Body::from(self.body)).unwrap();
        }
        let pieces = stream::iter([Ok::<_, std::io::Error>(self.body)]).chain(stream::pending());
        head.body(Body::from_stream(pieces)).unwrap()
    }
}

/// Stops when dropped.
pub struct Loopback {
    /// As in `http://127.0.0.1:1234`.
    pub origin: String,
    log: Arc<Mutex<Vec<Request>>>,
    _runtime: Runtime,
}

impl Loopback {
    pub fn serve(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let (answer, log) = (Arc::new(answer), Arc::new(Mutex::new(Vec::new())));
        let shared_log = log.clone();
        let router =
            axum::Router::new().fallback(move |request: axum::extract::Request| async move {
                let (head, body) = request.into_parts();
                let request = Request {
                    verb: head.method.to_string(),
                    path: head.uri.path().to_owned(),
                    query: head.uri.query().unwrap_or_default().to_owned(),
                    headers: by_name(&head.headers),
                    body: to_bytes(body, usize::MAX).await.unwrap_or_default().into(),
                };
                shared_log.lock().unwrap().push(request.clone());
                answer(&request).into_axum()
            });
        Self { log, ..Self::route(|| router) }
    }

    /// Serves a router of the test's own, without a log.
    pub fn route(router: impl FnOnce() -> axum::Router) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (listener, router) =
            runtime.block_on(async { (TcpListener::bind("127.0.0.1:0").await.unwrap(), router()) });
        let origin = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(async { axum::serve(listener, router).await });
        Self { origin, log: Arc::default(), _runtime: runtime }
    }

    /// The URL of the MCP endpoint.
    pub fn url(&self) -> String {
        format!("{}/mcp", self.origin)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }
}
