//! A sound legacy MCP server in raw JSON, which a test can then spoil.

use serde_json::{Value, json};

use super::{Loopback, Request, Response};

/// A tool that breaks no rule.
pub fn sound_tool(name: &str) -> Value {
    json!({
        "name": name,
        "title": format!("The {name} tool"),
        "description": format!("Looks through the notes, in the manner of {name}."),
        "inputSchema": {
            "type": "object",
            "properties": {"query": {"type": "string", "description": "What to look for."}},
        },
        "annotations": {"readOnlyHint": true},
    })
}

#[derive(Clone)]
pub struct Mcp {
    /// The result of `initialize`.
    pub greeting: Value,
    pub tools: Vec<Value>,
}

impl Mcp {
    pub fn with_tools(tools: impl IntoIterator<Item = Value>) -> Self {
        let greeting = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {"listChanged": true}},
            "serverInfo": {
                "name": "notes",
                "title": "Notes",
                "version": "1.0.0",
                "websiteUrl": "https://example.com",
                "icons": [{"src": "https://example.com/icon.png"}],
            },
            "instructions": "Keeps notes.",
        });
        Self { greeting, tools: tools.into_iter().collect() }
    }

    pub fn sound() -> Self {
        Self::with_tools([sound_tool("search")])
    }

    pub fn serve(self) -> Loopback {
        Loopback::serve(move |request| self.answer(request))
    }

    /// Lets `intercept` answer first.
    pub fn serve_with(
        self,
        intercept: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Loopback {
        Loopback::serve(move |request| intercept(request).unwrap_or_else(|| self.answer(request)))
    }

    pub fn answer(&self, request: &Request) -> Response {
        let is_foreign = request.header("origin").is_some()
            || !request.header("host").unwrap().starts_with("127.");
        let message = request.json();
        match message["method"].as_str() {
            _ if request.path != "/mcp" => Response::empty(404),
            _ if is_foreign => Response::empty(403),
            _ if request.verb != "POST" => Response::empty(405),
            _ if message.is_null() => request.error(400, -32700),
            None => request.error(400, -32600),
            _ if request
                .header("mcp-protocol-version")
                .is_some_and(|version| version >= "2026") =>
            {
                request.error(400, -32600)
            }
            _ if message["id"].is_null() => Response::empty(202),
            Some("initialize") => request.result(self.greeting.clone()),
            Some("ping") => request.result(json!({})),
            Some("tools/list") if message["params"]["cursor"].is_string() => {
                request.error(200, -32602)
            }
            Some("tools/list") => request.result(json!({"tools": self.tools})),
            Some(_) => request.error(200, -32601),
        }
    }
}

impl Request {
    pub fn result(&self, result: Value) -> Response {
        Response::json(200, &json!({"jsonrpc": "2.0", "id": self.json()["id"], "result": result}))
    }

    pub fn error(&self, status: u16, code: i64) -> Response {
        let error = json!({"code": code, "message": "Refused"});
        Response::json(status, &json!({"jsonrpc": "2.0", "id": self.json()["id"], "error": error}))
    }
}
