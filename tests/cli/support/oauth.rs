//! An authorization server and a gated MCP server, which a test can spoil before they start.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Loopback, Mcp, Request, Response};

pub const CLIENT: &str = "auditor";
pub const SECRET: &str = "sesame/of:client";
pub const CODE: &str = "sesame-code";
pub const TOKEN: &str = "sesame-token";

#[derive(Default)]
pub struct Realm {
    /// Members that replace those of the issuer's metadata.
    pub metadata: Value,
    /// The same for the resource metadata.
    pub resource: Value,
    /// The client is registered for `client_secret_post` alone.
    pub posts_secret: bool,
    /// Replaces every answer of the token endpoint.
    pub token_answer: Option<Response>,
    /// The MCP server is down until this file exists.
    pub up_with: Option<PathBuf>,
}

pub struct Running {
    pub issuer: Loopback,
    pub server: Loopback,
}

impl Realm {
    pub fn serve(self) -> Running {
        let Self { metadata, resource, posts_secret, token_answer, up_with } = self;
        let issuer = Loopback::serve(move |request| match request.path.as_str() {
            "/.well-known/oauth-authorization-server" => {
                document(issuer_metadata(&origin(request)), &metadata)
            }
            "/register" => Response::json(201, &json!({"client_id": "registered"})),
            "/token" => token_answer.clone().unwrap_or_else(|| token(request, posts_secret)),
            _ => Response::empty(404),
        });
        let (issuer_url, mut mcp) = (issuer.origin.clone(), Mcp::sound());
        mcp.greeting["instructions"] = format!("You came with {TOKEN}.").into();
        let server = mcp.serve_with(move |request| {
            let origin = origin(request);
            if up_with.as_ref().is_some_and(|file| !file.exists()) {
                return Some(Response::empty(503));
            }
            if request.path == "/about" {
                let sound = json!({
                    "resource": format!("{origin}/mcp"),
                    "authorization_servers": [issuer_url],
                });
                return Some(document(sound, &resource));
            }
            let challenge = format!(r#"Bearer resource_metadata="{origin}/about", scope="notes""#);
            (request.header("authorization") != Some(&format!("Bearer {TOKEN}")))
                .then(|| Response::empty(401).and_header("www-authenticate", &challenge))
        });
        Running { issuer, server }
    }
}

impl Running {
    pub fn sent_to(&self, path: &str) -> Vec<Request> {
        self.issuer.requests().into_iter().filter(|request| request.path == path).collect()
    }
}

pub fn form(encoded: impl AsRef<[u8]>) -> BTreeMap<String, String> {
    url::form_urlencoded::parse(encoded.as_ref()).into_owned().collect()
}

fn origin(request: &Request) -> String {
    format!("http://{}", request.header("host").unwrap())
}

fn issuer_metadata(origin: &str) -> Value {
    json!({
        "issuer": origin,
        "authorization_endpoint": format!("{origin}/authorize"),
        "token_endpoint": format!("{origin}/token"),
        "registration_endpoint": format!("{origin}/register"),
        "scopes_supported": ["notes", "admin", "offline_access"],
        "code_challenge_methods_supported": ["S256"],
        "authorization_response_iss_parameter_supported": true,
    })
}

fn document(mut sound: Value, changes: &Value) -> Response {
    sound.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap_or_default());
    Response::json(200, &sound)
}

fn token(request: &Request, posts_secret: bool) -> Response {
    let fields = form(&request.body);
    let encoded: String = url::form_urlencoded::byte_serialize(SECRET.as_bytes()).collect();
    let basic = format!("Basic {}", STANDARD.encode(format!("{CLIENT}:{encoded}")));
    let is_granted = match fields["grant_type"].as_str() {
        "authorization_code" => fields["code"] == CODE,
        _ if posts_secret => fields.get("client_secret").is_some_and(|secret| secret == SECRET),
        _ => request.header("authorization") == Some(&basic),
    };
    if !is_granted {
        let echo = format!("{:?} {:?}", request.header("authorization"), fields);
        return Response::json(401, &json!({"error": "invalid_client", "error_description": echo}));
    }
    Response::json(200, &json!({"access_token": TOKEN, "token_type": "Bearer", "expires_in": "60"}))
}
