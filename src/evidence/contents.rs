//! The contents in an answer to `resources/read`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::Reply;
use crate::spec::skill_uri::normalised;

impl Reply {
    /// The content that has this URI, or else the first.
    pub fn content_of(&self, uri: &str) -> Option<&Value> {
        let (contents, wanted) = (self.result_array("contents")?, normalised(uri));
        let is_wanted =
            |item: &&Value| item["uri"].as_str().is_some_and(|uri| normalised(uri) == wanted);
        contents.iter().find(is_wanted).or(contents.first())
    }
}

/// None if it has neither a text nor a blob in Base64.
pub fn bytes_of(content: &Value) -> Option<Vec<u8>> {
    match content["text"].as_str() {
        Some(text) => Some(text.as_bytes().to_vec()),
        None => STANDARD.decode(content["blob"].as_str()?.replace(['\r', '\n'], "")).ok(),
    }
}
