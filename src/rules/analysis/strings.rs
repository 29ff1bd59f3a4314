//! The text inside a JSON value.

use serde_json::Value;

/// Every key and string, at any depth.
pub fn strings_in(root: &Value) -> Vec<&str> {
    let (mut strings, mut pending) = (Vec::new(), vec![root]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => strings.push(text.as_str()),
            Value::Array(elements) => pending.extend(elements),
            Value::Object(members) => {
                strings.extend(members.keys().map(String::as_str));
                pending.extend(members.values());
            }
            _ => {}
        }
    }
    strings
}
