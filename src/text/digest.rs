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
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    digest_text(sorted.to_string())
}
