//! What can be wrong with a result as such, whichever call it answers.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use serde_json::Value;

use super::line::texts;
use crate::checks::schema;
use crate::text::json;

pub const LONGEST_RESULT: usize = 200_000;

/// Where it breaks the specification's schema. A session has only objects as `structuredContent`.
pub fn malformation(result: &Value, is_session: bool) -> Option<String> {
    let Some(blocks) = result["content"].as_array() else {
        return Some("it has no `content` array".to_owned());
    };
    if result.get("isError").is_some_and(|it| !it.is_boolean()) {
        return Some("`isError` is no boolean".to_owned());
    }
    if is_session && result.get("structuredContent").is_some_and(|it| !it.is_object()) {
        return Some("`structuredContent` is no object".to_owned());
    }
    let mut flaws = blocks.iter().enumerate().filter_map(|(at, it)| Some((at, flaw_of_block(it)?)));
    flaws.next().map(|(at, flaw)| format!("/content/{at} {flaw}"))
}

pub fn flaw_of_block(block: &Value) -> Option<String> {
    let needed: &[&str] = match block["type"].as_str() {
        Some("text") => &["text"],
        Some("image" | "audio") => &["data", "mimeType"],
        Some("resource_link") => &["uri", "name"],
        Some("resource") => return flaw_of_contents(&block["resource"]),
        _ => return Some("has no `type` that the specification knows".to_owned()),
    };
    if let Some(name) = needed.iter().find(|name| !block[**name].is_string()) {
        return Some(format!("has no string as `{name}`"));
    }
    let data = block["data"].as_str().filter(|_| needed[0] == "data");
    data.filter(|it| !is_base64(it)).map(|_| "has no base64 as `data`".to_owned())
}

/// Of a resource, read or embedded.
pub fn flaw_of_contents(contents: &Value) -> Option<String> {
    let flaw = match contents["blob"].as_str() {
        _ if !contents["uri"].is_string() => "has no string as `uri`",
        _ if contents["text"].is_string() => return None,
        Some(blob) if is_base64(blob) => return None,
        _ => "has neither a string as `text` nor base64 as `blob`",
    };
    Some(flaw.to_owned())
}

fn is_base64(text: &str) -> bool {
    let packed = text.replace(['\r', '\n'], "");
    BASE64_STANDARD_NO_PAD.decode(packed.trim_end_matches('=')).is_ok()
}

/// What a model is given to read. Text that mirrors the structure counts once.
pub fn characters(result: &Value) -> usize {
    let blocks = result["content"].as_array().into_iter().flatten();
    let embedded = blocks.filter_map(|block| block["resource"]["text"].as_str());
    let of_text: usize = texts(result).chain(embedded).map(|it| it.chars().count()).sum();
    of_text.max(result["structuredContent"].to_string().chars().count())
}

/// The key under which a text block and `structuredContent` have different values.
pub fn contradiction(result: &Value) -> Option<String> {
    let structured = result["structuredContent"].as_object()?;
    let objects = texts(result).filter_map(|text| json::parse(text).ok()).filter(Value::is_object);
    // SDKs put what is no object under this key, and write it out unwrapped.
    let is_wrapper = structured.len() == 1 && structured.contains_key("result");
    let [Value::Object(written)] = &Vec::from_iter(objects)[..] else { return None };
    let text = Value::from(written.clone());
    if is_wrapper && wraps(&structured["result"], &text) {
        return None;
    }
    let differs =
        |(key, value): &(&String, &Value)| structured.get(*key).is_some_and(|it| !agree(it, value));
    written.iter().find(differs).map(|(key, _)| key.clone())
}

fn wraps(wrapped: &Value, text: &Value) -> bool {
    match wrapped {
        Value::String(inner) => json::parse(inner).is_ok_and(|it| it == *text),
        Value::Array(items) => items.iter().any(|item| item.is_object() && agree(item, text)),
        other => other.get("result").is_some() && agree(other, text),
    }
}

/// A member that only one side has is no disagreement.
fn agree(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => {
            one.iter().all(|(key, value)| other.get(key).is_none_or(|it| agree(value, it)))
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| agree(a, b))
        }
        _ => is_same(one, other),
    }
}

/// 2 and 2.0 are one number.
pub fn is_same(one: &Value, other: &Value) -> bool {
    jsonschema::json::cmp::equal(one, other)
}

/// How the result breaks `output_schema`. The error says why that cannot be used.
pub async fn misfit(result: &Value, output_schema: &Value) -> Result<Option<String>, String> {
    let Some(content) = result.get("structuredContent").cloned() else {
        return Ok(Some("it has no structuredContent".to_owned()));
    };
    let output_schema = output_schema.clone();
    let fault = schema::bounded(move || {
        // A format is only an annotation, so a client need not refuse a result over it.
        let options = schema::options(&output_schema)?.should_validate_formats(false);
        Ok(schema::first_error(&options.build(&output_schema).map_err(schema::unusable)?, &content))
    });
    fault.await.flatten()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn result(text: Value, structured: Value) -> Value {
        json!({"content": [{"type": "text", "text": text.to_string()}], "structuredContent": structured})
    }

    #[test]
    fn only_another_value_under_a_shared_key_is_a_contradiction() {
        let judge = |text, structured| contradiction(&result(text, structured));
        assert_eq!(judge(json!({"days": 3}), json!({"days": 2})).as_deref(), Some("days"));
        assert_eq!(judge(json!({"days": 2.0, "more": 1}), json!({"days": 2})), None);
        assert_eq!(judge(json!({"result": 1}), json!({"result": "{\"result\": 1}"})), None);
        assert!(judge(json!({"result": 1}), json!({"result": 2})).is_some());
    }

    #[test]
    fn each_kind_of_block_needs_its_members() {
        let judge = |block| malformation(&json!({"content": [block]}), true);
        assert_eq!(judge(json!({"type": "image", "data": "AA==", "mimeType": "image/png"})), None);
        for block in [
            json!("plain"),
            json!({"type": "text", "text": {}}),
            json!({"type": "image", "data": "data:image/png;base64,AA==", "mimeType": "image/png"}),
            json!({"type": "resource", "resource": {"uri": "a://b"}}),
        ] {
            assert!(judge(block.clone()).is_some(), "{block}");
        }
    }
}
