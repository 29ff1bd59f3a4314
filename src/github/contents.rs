//! A file of the repository as it was at some commit.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::StatusCode;
use serde::de::IgnoredAny;

use super::api::Api;
use super::refusal::ApiError;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// None only if the commit is known to lack the file.
pub async fn file_at(api: &Api, commit: &str, path: &str) -> Result<Option<Vec<u8>>, ApiError> {
    let [path, commit] = [path, commit].map(|text| utf8_percent_encode(text, ENCODED).to_string());
    match api.get_raw(&api.route(&format!("/contents/{path}?ref={commit}"))).await {
        Ok(bytes) => Ok(Some(bytes)),
        // An unknown commit is a 404 with another message. A hidden repository is the same 404.
        Err(ApiError::Refused { status: StatusCode::NOT_FOUND, message })
            if message == "Not Found" =>
        {
            api.get::<IgnoredAny>(&api.route("")).await.map(|_| None)
        }
        Err(error) => Err(error),
    }
}
