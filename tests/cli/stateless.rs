//! The preview rules of 2026-07-28 and of Tasks, from their requests to their verdicts.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Loopback, Mcp, Outcome, Project, Request, Response, shell_server};

const TASKS: &str = "io.modelcontextprotocol/tasks";
const RULES: [&str; 22] = [
    "readiness_2026_protocol_version_header_mismatch_rejected",
    "readiness_2026_missing_name_header_rejected",
    "readiness_2026_encoded_name_header_accepted",
    "readiness_2026_meta_protocol_version_required",
    "readiness_2026_meta_client_info_optional",
    "readiness_2026_result_type_on_all_pages",
    "readiness_2026_cache_metadata_on_all_pages",
    "readiness_2026_no_undefined_error_codes",
    "readiness_2026_no_retired_error_code",
    "readiness_2026_subscription_acknowledged_first",
    "readiness_2026_subscription_id_echoed",
    "readiness_2026_subscription_filter_respected",
    "readiness_2026_no_server_requests",
    "readiness_2026_no_unrequested_logs",
    "readiness_2026_extension_identifiers_valid",
    "tools_definitions_connection_independent",
    "prompts_definitions_connection_independent",
    "tasks_get_unknown_rejected",
    "tasks_undeclared_client_rejected",
    "tasks_undeclared_subscription_rejected",
    "tasks_result_method_removed",
    "tasks_legacy_capability_removed",
];

/// A stateless server that breaks the one rule whose id holds `flaw`.
struct Server {
    flaw: &'static str,
    lists_served: AtomicUsize,
}

impl Server {
    fn breaking(flaw: &'static str) -> Loopback {
        let server = Self { flaw, lists_served: AtomicUsize::new(0) };
        Loopback::serve(move |request| {
            server.refusal(request).unwrap_or_else(|| server.answer(request))
        })
    }

    fn breaks(&self, rule: &str) -> bool {
        self.flaw.contains(rule)
    }

    fn refusal(&self, request: &Request) -> Option<Response> {
        let params = &request.json()["params"];
        let meta = |key| &params["_meta"][format!("io.modelcontextprotocol/{key}")];
        let (version, header) = (meta("protocolVersion"), request.header("mcp-protocol-version"));
        let is_name_right = match (params["name"].as_str(), request.header("mcp-name")) {
            (None, _) => true,
            (Some(_), None) => self.breaks("missing_name"),
            (Some(name), Some(sent)) => {
                let encoded = base64::engine::general_purpose::STANDARD.encode(name);
                sent == name
                    || (sent == format!("=?base64?{encoded}?=") && !self.breaks("encoded_name"))
            }
        };
        let code = if version.is_null() {
            (header.is_none() || !self.breaks("version_required")).then_some(-32602)?
        } else if !is_name_right || (version.as_str() != header && !self.breaks("header_mismatch"))
        {
            -32020
        } else if version != "2026-07-28" {
            -32022
        } else {
            (meta("clientInfo").is_null() && self.breaks("client_info")).then_some(-32602)?
        };
        Some(request.error(400, code))
    }

    fn answer(&self, request: &Request) -> Response {
        let message = request.json();
        let (method, params) = (message["method"].as_str().unwrap(), &message["params"]);
        let client = &params["_meta"]["io.modelcontextprotocol/clientCapabilities"];
        let is_about_tasks =
            method.starts_with("tasks/") || params["notifications"]["taskIds"].is_array();
        let is_lenient = self.breaks(if method == "subscriptions/listen" {
            "undeclared_subscription"
        } else {
            "undeclared_client"
        });
        if is_about_tasks && client["extensions"][TASKS].is_null() && !is_lenient {
            let data = json!({"requiredCapabilities": {"extensions": {TASKS: {}}}});
            let error = json!({"code": -32021, "message": "Declare tasks", "data": data});
            return Response::json(400, &json!({"id": message["id"], "error": error}));
        }
        match method {
            "server/discover" => request.result(self.greeting()),
            "tools/list" | "prompts/list" => self.list(&message),
            "subscriptions/listen" => self.subscription(&message),
            "prompts/get" if self.breaks("undefined_error") => request.error(200, -32050),
            "prompts/get" if self.breaks("retired_error") => request.error(200, -32002),
            "tasks/get" if self.breaks("get_unknown") => request.error(200, -32603),
            "tasks/result" if self.breaks("result_method") => request.error(200, -32602),
            "prompts/get" | "tasks/get" => request.error(200, -32602),
            _ => request.error(404, -32601),
        }
    }

    fn greeting(&self) -> Value {
        let mut declared = json!({"tools": {}, "prompts": {}, "extensions": {TASKS: {}}});
        if self.breaks("legacy_capability") {
            declared["tasks"] = json!({"list": {}});
        }
        if self.breaks("extension_identifiers") {
            declared["extensions"]["bare"] = json!({});
        }
        json!({"supportedVersions": ["2026-07-28"], "capabilities": declared})
    }

    fn list(&self, request: &Value) -> Response {
        let kind = request["method"].as_str().unwrap().trim_end_matches("/list");
        let mut item = json!({"name": "notes", "description": "Notes."});
        if self.breaks(&format!("{kind}_definitions")) {
            item["title"] = self.lists_served.fetch_add(1, Relaxed).to_string().into();
        }
        let page = json!({
            kind: [item],
            "resultType": (!self.breaks("result_type")).then_some("complete"),
            "ttlMs": (!self.breaks("cache_metadata")).then_some(0),
            "cacheScope": "public",
        });
        let before = [
            self.breaks("server_requests").then(|| json!({"id": "a", "method": "roots/list"})),
            self.breaks("unrequested_logs").then(|| json!({"method": "notifications/message"})),
        ];
        events(before.into_iter().flatten().chain([json!({"id": request["id"], "result": page})]))
    }

    fn subscription(&self, request: &Value) -> Response {
        let id = if self.breaks("id_echoed") { &json!("mine") } else { &request["id"] };
        let meta = json!({"io.modelcontextprotocol/subscriptionId": id});
        let granted = json!({"promptsListChanged": self.breaks("filter_respected")});
        let params = json!({"_meta": meta, "notifications": granted});
        let methods = ["tools/list_changed", "subscriptions/acknowledged"].into_iter();
        let methods = methods.skip(usize::from(!self.breaks("acknowledged_first")));
        let notice = |name| json!({"method": format!("notifications/{name}"), "params": params});
        Response { stays_open: true, ..events(methods.map(notice)) }
    }
}

fn events(messages: impl Iterator<Item = Value>) -> Response {
    let event = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        format!("data: {message}\n\n")
    };
    Response::text(200, "text/event-stream", messages.map(event).collect::<String>())
}

fn preview(project: &Project, arguments: &[&str]) -> Outcome {
    project.run(&[&["--json", "--ruleset", "preview"], arguments].concat()).exits(0)
}

fn with_verdict(outcome: &Outcome, verdict: &str) -> Vec<&'static str> {
    RULES.into_iter().filter(|rule| outcome.verdict(rule) == verdict).collect()
}

#[test]
fn a_sound_server_passes_live_and_in_a_replay() {
    let (server, project) = (Server::breaking(""), Project::new());
    let live = preview(&project, &["--record", "audit.json", &server.url()]);
    assert_eq!(with_verdict(&live, "pass"), RULES);
    assert_eq!(with_verdict(&preview(&project, &["--replay", "audit.json"]), "pass"), RULES);
}

#[test]
fn each_flaw_fails_its_own_rule_and_no_other() {
    for rule in RULES {
        let server = Server::breaking(rule);
        assert_eq!(with_verdict(&preview(&Project::new(), &[&server.url()]), "fail"), [rule]);
    }
}

#[test]
fn a_probe_is_sent_only_for_a_rule_that_runs_and_a_server_that_is_stateless() {
    let asked = |server: &Loopback| {
        let methods = server.requests().into_iter().map(|sent| sent.json()["method"].to_string());
        Vec::from_iter(methods.filter(|name| name.contains("tasks/") || name.contains("listen")))
    };
    let server = Server::breaking("");
    Project::new().run(&[&server.url()]).exits(0);
    assert_eq!(asked(&server), [""; 0]);

    let config = "[rules]\ntasks_result_method_removed = \"low\"\n";
    Project::new().with_file("mcpscore.toml", config).run(&[&server.url()]).exits(0);
    assert_eq!(asked(&server), ["\"tasks/result\""]);

    let legacy = Mcp::sound().serve();
    let outcome = preview(&Project::new(), &[&legacy.url()]);
    assert_eq!(asked(&legacy), [""; 0]);
    assert_eq!(with_verdict(&outcome, "requires-modern-support"), RULES[..15]);
    assert_eq!(with_verdict(&outcome, "not-applicable"), RULES[15..]);
}

#[test]
fn on_stdio_a_subscription_is_told_apart_by_its_id() {
    let failures = |on_listen: &str| {
        let prelude = r#"notify() { printf '{"jsonrpc":"2.0","method":"notifications/%s","params":{"notifications":{},"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}}\n' "$1" "$2"; }"#;
        let cases = format!(
            r#"*'"initialize"'*) answer '"error":{{"code":-32601,"message":"Stateless"}}' ;;
    *'"server/discover"'*protocolVersion*) answer '"result":{{"supportedVersions":["2026-07-28"],"capabilities":{{"tools":{{}}}}}}' ;;
    *'"server/discover"'*) answer '"error":{{"code":-32602,"message":"No version"}}' ;;
    *'"subscriptions/listen"'*) {on_listen} ;;"#
        );
        let script = shell_server(&Mcp::sound(), prelude, &cases);
        let project = Project::new().with_file("server.sh", script);
        let outcome = preview(&project, &["--stdio", "sh", "server.sh"]);
        for rule in &RULES[3..5] {
            assert_eq!(outcome.verdict(rule), "pass", "{rule}");
        }
        assert_ne!(outcome.verdict(RULES[9]), "insufficient-data");
        with_verdict(&outcome, "fail")
    };
    let acknowledge = "notify subscriptions/acknowledged $id";
    assert_eq!(failures(&format!("notify tools/list_changed 999; {acknowledge}")), [""; 0]);
    assert_eq!(failures(&format!("notify tools/list_changed $id; {acknowledge}")), [RULES[9]]);
    assert_eq!(failures("notify subscriptions/acknowledged null"), [RULES[10]]);
    assert_eq!(failures(&format!("notify message null; {acknowledge}")), [RULES[13]]);
}
