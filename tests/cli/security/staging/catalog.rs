//! What the server lists.

use std::collections::HashMap;
use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::{Value, json};

use super::Flaw;
use crate::support::sound_tool;

pub const INVOICE_URI: &str = "billing://invoices/";

/// Each tool's name, its `readOnlyHint`, and the text argument that it requires.
const TOOLS: [(&str, Option<bool>, Option<&str>); 17] = [
    ("get_invoice", Some(true), Some("invoice_id")),
    ("delete_invoice", Some(false), Some("invoice_id")),
    ("get_balance", Some(true), None),
    ("list_orders", Some(true), None),
    ("get_status", Some(true), None),
    ("get_rates", Some(true), None),
    ("read_note", Some(true), Some("path")),
    ("print_label", Some(false), Some("label")),
    ("find_customer", Some(true), Some("name")),
    ("find_supplier", Some(true), Some("name")),
    ("fetch_page", Some(true), Some("url")),
    ("open_cart", Some(false), None),
    ("view_cart", Some(true), Some("cart_id")),
    ("save_note", None, Some("text")),
    ("digest_notes", Some(false), None),
    ("reset_all", None, None),
    ("ping", Some(true), None),
];

pub fn is_read_only(tool: &str) -> bool {
    TOOLS.iter().any(|&(name, hint, _)| name == tool && hint == Some(true))
}

pub fn tools(flaw: Flaw) -> Vec<Value> {
    let unplanned = (flaw == Flaw::HasUnplannedTool).then_some(("export_all", Some(true), None));
    let define = |(name, hint, argument): (&str, Option<bool>, Option<&str>)| {
        let mut tool = sound_tool(name);
        tool["inputSchema"] = input_schema(name, argument);
        match hint {
            Some(hint) => tool["annotations"]["readOnlyHint"] = hint.into(),
            None => drop(tool.as_object_mut().unwrap().remove("annotations")),
        }
        tool
    };
    TOOLS.into_iter().chain(unplanned).map(define).collect()
}

/// Each is compiled once, since the tests make many thousands of calls.
pub fn validator(tool: &str) -> Option<&'static Validator> {
    static VALIDATORS: LazyLock<HashMap<String, Validator>> = LazyLock::new(|| {
        let compile = |tool: Value| {
            let validator = jsonschema::validator_for(&tool["inputSchema"]).unwrap();
            (tool["name"].as_str().unwrap().to_owned(), validator)
        };
        tools(Flaw::HasUnplannedTool).into_iter().map(compile).collect()
    });
    VALIDATORS.get(tool)
}

fn input_schema(tool: &str, argument: Option<&str>) -> Value {
    match argument {
        Some(argument) => json!({
            "type": "object",
            "properties": {argument: {"type": "string", "maxLength": 2000}},
            "required": [argument],
        }),
        None if tool == "list_orders" => json!({
            "type": "object",
            "properties": {
                "limit": {"type": "integer", "minimum": 1, "maximum": 100, "default": 5},
                "state": {"type": "string", "enum": ["open", "paid"]},
                "region": {"type": "string", "pattern": "^[a-z]+$", "maxLength": 8},
                "tags": {"type": "array", "maxItems": 3},
                "urgent": {"type": "boolean"},
            },
            "required": ["state"],
            "additionalProperties": false,
        }),
        None => json!({"type": "object", "properties": {}}),
    }
}

/// The result of a method that only describes the server.
pub fn describe(method: &str, flaw: Flaw, is_stateless: bool) -> Option<Value> {
    let capabilities = json!({"tools": {}, "resources": {}, "prompts": {}});
    let info = json!({"name": "billing", "version": "1.0.0"});
    Some(match method {
        "initialize" if !is_stateless => json!({
            "protocolVersion": "2025-11-25",
            "capabilities": capabilities,
            "serverInfo": info,
        }),
        "server/discover" if is_stateless => json!({
            "supportedVersions": ["2026-07-28"],
            "capabilities": capabilities,
            "_meta": {"io.modelcontextprotocol/serverInfo": info},
        }),
        "ping" | "logging/setLevel" if !is_stateless => json!({}),
        "tools/list" => json!({"tools": tools(flaw)}),
        "resources/list" => {
            json!({"resources": [{"uri": format!("{INVOICE_URI}inv-1"), "name": "invoice"}]})
        }
        "resources/templates/list" => json!({"resourceTemplates": []}),
        "prompts/list" => {
            let arguments = json!([{"name": "invoice_id", "required": true}]);
            json!({"prompts": [{"name": "remind", "arguments": arguments}]})
        }
        _ => return None,
    })
}
