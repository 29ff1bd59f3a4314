//! SHA-256 digests in hexadecimal.

use std::fmt::Write;

use serde_json::Value;
use sha2::{Digest, Sha256};

pub fn digest_text(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().fold(String::with_capacity(64), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// The same for any order of keys.
pub fn digest_json(value: &Value) -> String {
    if has_sorted_keys(value) {
        return digest_text(value.to_string());
    }
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    digest_text(sorted.to_string())
}

fn has_sorted_keys(value: &Value) -> bool {
    match value {
        Value::Object(members) => {
            members.keys().is_sorted() && members.values().all(has_sorted_keys)
        }
        Value::Array(items) => items.iter().all(has_sorted_keys),
        _ => true,
    }
}
