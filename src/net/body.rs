//! Reads a response into evidence, within a cap.

use reqwest::Response;
use reqwest::tls::{TlsInfo, Version};

use super::{failure_of, json};
use crate::evidence::{Body, Reply};
use crate::spec::SESSION_HEADER;

/// Any other header could be a cookie, and no rule reads one.
const KEPT_HEADERS: [&str; 5] =
    ["content-type", "content-encoding", "retry-after", "www-authenticate", SESSION_HEADER];

/// The status, headers and TLS version, with the body unread.
pub fn head_of(response: &Response) -> Reply {
    let header = |name: &str| {
        let values = response.headers().get_all(name).iter();
        let values: Vec<_> =
            values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        (!values.is_empty()).then(|| (name.to_owned(), values.join(", ")))
    };
    let tls_version =
        response.extensions().get::<TlsInfo>().and_then(TlsInfo::version).map(|version| {
            match version {
                Version::TLS_1_3 => "1.3",
                Version::TLS_1_2 => "1.2",
                _ => "before 1.2",
            }
        });
    Reply {
        status: Some(response.status().as_u16()),
        headers: KEPT_HEADERS.into_iter().filter_map(header).collect(),
        body: Body::Unread,
        request_id: None,
        tls_version: tls_version.map(str::to_owned),
    }
}

/// The caller bounds the wait.
pub async fn read_body(mut response: Response, most_bytes: usize) -> Body {
    let encoding = response.headers().get("content-encoding");
    if encoding.is_some_and(|encoding| !encoding.as_bytes().eq_ignore_ascii_case(b"identity")) {
        return Body::Unreadable("is compressed, against the request's Accept-Encoding".to_owned());
    }
    let mut bytes = Vec::new();
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) if bytes.len() + chunk.len() > most_bytes => {
                return json::too_large(most_bytes);
            }
            Ok(Some(chunk)) => bytes.extend_from_slice(&chunk),
            Ok(None) => return json::decode(&bytes),
            Err(error) => {
                return Body::Unreadable(format!("broke off ({})", failure_of(error).detail));
            }
        }
    }
}
