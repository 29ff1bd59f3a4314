//! One JSON-RPC message on its way out, with what HTTP adds to it.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value, json};

use super::net::Redirects;
use super::net::json::Items;
use crate::spec::{
    LISTEN, META_PREFIX, METHOD_HEADER, NAME_HEADER, Revision, SKILLS_EXTENSION, VERSION_HEADER,
    codes,
};

/// How long the delivery of an answer to the server may take.
pub(super) const LONGEST_COURTESY: Duration = Duration::from_secs(5);
const MOST_MIRRORED: usize = 256;

#[derive(Clone)]
pub struct Call {
    /// A null `id` stands for the next free one.
    pub message: Value,
    pub headers: HeaderMap,
    pub redirects: Redirects,
    /// A transport may save the time of parsing more than this.
    pub needed_items: Items,
}

impl Call {
    /// Null `params` are left out.
    pub fn request(method: &str, params: Value) -> Self {
        Self::of(json!({"jsonrpc": "2.0", "id": null, "method": method}), params)
    }

    pub fn notification(method: &str, params: Value) -> Self {
        Self::of(json!({"jsonrpc": "2.0", "method": method}), params)
    }

    pub fn initialize() -> Self {
        let params = json!({
            "protocolVersion": Revision::LAST_LEGACY.as_str(),
            "capabilities": with_skills(),
            "clientInfo": client_info(),
        });
        Self::request("initialize", params)
    }

    /// The handshake of a client that is newer than any server.
    pub fn unknown_offer() -> Self {
        let mut call = Self::initialize();
        call.message["params"]["protocolVersion"] = Revision::UNKNOWN.into();
        call
    }

    /// The handshake of a client that can ask its user for input, in both modes of 2025-11-25.
    pub fn offering_elicitation() -> Self {
        let mut call = Self::initialize();
        call.message["params"]["capabilities"]["elicitation"] = json!({"form": {}, "url": {}});
        call
    }

    /// A request of the stateless lifecycle, which says all about its client.
    pub fn modern(method: &str, params: Value) -> Self {
        let name = params["uri"].as_str().or(params["name"].as_str()).map(header_text);
        let call = Self::request(method, params)
            .with_meta("clientInfo", client_info())
            .with_meta("clientCapabilities", json!({}))
            .with_version(Revision::MODERN.as_str())
            .with_header(METHOD_HEADER, method);
        match name {
            Some(name) => call.with_header(NAME_HEADER, &name),
            None => call,
        }
    }

    pub fn discover() -> Self {
        Self::modern("server/discover", Value::Null).declaring_skills()
    }

    /// None unless `message` is a request. A server may hold back its answers until this arrives.
    pub(super) fn answer_to(message: &Value) -> Option<Self> {
        let method = message["method"].as_str()?;
        let id = message.get("id").filter(|id| !id.is_null())?;
        let answer = if method == "ping" {
            json!({"jsonrpc": "2.0", "id": id, "result": {}})
        } else {
            let error = json!({"code": codes::METHOD_NOT_FOUND, "message": "Method not found"});
            json!({"jsonrpc": "2.0", "id": id, "error": error})
        };
        Some(Self::of(answer, Value::Null))
    }

    /// Repeats in headers the arguments that `input_schema` marks with `x-mcp-header`.
    pub fn mirroring(mut self, input_schema: &Value) -> Self {
        self.headers.extend(mirrored_headers(input_schema, &self.message["params"]["arguments"]));
        self
    }

    pub fn declaring_skills(self) -> Self {
        self.with_meta("clientCapabilities", with_skills())
    }

    pub fn with_version(self, version: &str) -> Self {
        self.with_meta("protocolVersion", version.into()).with_header(VERSION_HEADER, version)
    }

    pub fn with_meta(mut self, key: &str, value: Value) -> Self {
        self.message["params"]["_meta"][format!("{META_PREFIX}{key}")] = value;
        self
    }

    /// One call is open at a time, so one token does.
    pub fn asking_for_progress(mut self) -> Self {
        self.message["params"]["_meta"]["progressToken"] = 1.into();
        self
    }

    pub fn without_meta(mut self, key: &str) -> Self {
        let meta: Option<&mut Map<_, _>> =
            self.message.pointer_mut("/params/_meta").and_then(Value::as_object_mut);
        meta.map(|meta| meta.shift_remove(&format!("{META_PREFIX}{key}")));
        self
    }

    /// A value that no header can hold is left out.
    pub fn with_header(mut self, name: &'static str, value: &str) -> Self {
        if let Ok(value) = HeaderValue::from_str(value) {
            self.headers.insert(name, value);
        }
        self
    }

    pub fn without_header(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self
    }

    /// Empty if the request has no `Mcp-Name`.
    pub fn name_header(&self) -> &str {
        self.headers.get(NAME_HEADER).and_then(|name| name.to_str().ok()).unwrap_or_default()
    }

    /// Such a request has no response until it ends, so its first message stands for one.
    pub(super) fn opens_subscription(&self) -> bool {
        self.message["method"] == LISTEN
    }

    pub(super) fn is_stateless(&self) -> bool {
        self.headers.contains_key(METHOD_HEADER) || self.speaks(Revision::MODERN)
    }

    pub(super) fn has_batches(&self) -> bool {
        self.speaks(Revision::V2025_03_26)
    }

    fn speaks(&self, revision: Revision) -> bool {
        self.headers.get(VERSION_HEADER).is_some_and(|version| version == revision.as_str())
    }

    /// Makes a 3xx answer the answer.
    pub fn without_redirects(self) -> Self {
        Self { redirects: Redirects::None, ..self }
    }

    pub fn needing_no_items(self) -> Self {
        Self { needed_items: Items::None, ..self }
    }

    pub fn needing_only_keys(self) -> Self {
        Self { needed_items: Items::Keys, ..self }
    }

    /// Gives a request its id, and returns it. A notification has none.
    pub(super) fn number(&mut self, free_id: u64) -> Option<Value> {
        let id = self.message.get_mut("id")?;
        if id.is_null() {
            *id = free_id.into();
        }
        Some(id.clone())
    }

    fn of(mut message: Value, params: Value) -> Self {
        if !params.is_null() {
            message["params"] = params;
        }
        Self {
            message,
            headers: HeaderMap::new(),
            redirects: Redirects::WithinOrigin,
            needed_items: Items::Whole,
        }
    }
}

fn client_info() -> Value {
    json!({"name": "mcpscore", "version": env!("CARGO_PKG_VERSION")})
}

fn with_skills() -> Value {
    json!({"extensions": {SKILLS_EXTENSION: {}}})
}

/// Text as `Mcp-Name` or `Mcp-Param-*` carries it: plain where that is safe, else wrapped in Base64.
fn header_text(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && name.trim() == name
        && !name.starts_with("=?base64?");
    if is_plain { name.to_owned() } else { in_base64(name) }
}

pub fn in_base64(text: &str) -> String {
    use base64::Engine;
    format!("=?base64?{}?=", base64::engine::general_purpose::STANDARD.encode(text))
}

/// A mark that makes no header name is left out: the audit's rules report it.
fn mirrored_headers(input_schema: &Value, arguments: &Value) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let mut pending = vec![(input_schema, arguments)];
    while let Some((schema, value)) = pending.pop().filter(|_| headers.len() < MOST_MIRRORED) {
        headers.extend(mirrored_header(schema, value));
        let members = value.as_object().into_iter().flatten();
        pending.extend(members.map(|(name, member)| (&schema["properties"][name], member)));
    }
    headers
}

fn mirrored_header(schema: &Value, value: &Value) -> Option<(HeaderName, HeaderValue)> {
    let mark = schema["x-mcp-header"].as_str().filter(|mark| !mark.is_empty())?;
    let text = match value {
        Value::String(text) => header_text(text),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return None,
    };
    Some((format!("mcp-param-{mark}").parse().ok()?, text.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_legacy_request_has_no_empty_members() {
        let mut call = Call::request("tools/list", Value::Null);
        assert_eq!(call.number(7), Some(json!(7)));
        assert_eq!(call.message, json!({"jsonrpc": "2.0", "id": 7, "method": "tools/list"}));
        assert_eq!(Call::notification("notifications/initialized", Value::Null).number(8), None);
    }

    #[test]
    fn a_modern_request_mirrors_its_body_in_headers() {
        let call = Call::modern("prompts/get", json!({"name": "grüß"}));
        assert_eq!(call.headers[METHOD_HEADER], "prompts/get");
        assert_eq!(call.headers[NAME_HEADER], "=?base64?Z3LDvMOf?=");
        let version = &call.message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
        assert_eq!(version, call.headers[VERSION_HEADER].to_str().unwrap());
    }

    #[test]
    fn marked_arguments_that_are_given_become_headers() {
        let mark = |name: &str| json!({"x-mcp-header": name});
        let schema = json!({"properties": {
            "city": mark("City"), "absent": mark("Absent"), "null": mark("Null"), "bad": mark("a b"),
            "page": {"properties": {"size": mark("Size"), "all": mark("All")}},
        }});
        let arguments =
            json!({"city": "grüß", "null": null, "bad": "x", "page": {"size": -7, "all": true}});
        let headers = mirrored_headers(&schema, &arguments);
        assert_eq!(headers["mcp-param-city"], "=?base64?Z3LDvMOf?=");
        assert_eq!(headers["mcp-param-size"], "-7");
        assert_eq!(headers["mcp-param-all"], "true");
        assert_eq!(headers.len(), 3);
    }
}
