//! The many ways to write where a repository is, brought to one.

use url::Url;

use crate::text::url_secrets::masked;

/// None unless `declared` names a host. Any credential in it is left out.
pub fn address(declared: &str) -> Option<String> {
    let declared = declared.strip_prefix("git+").unwrap_or(declared);
    let url = match declared.split_once("://") {
        Some(("ssh", remote)) => from_ssh(remote)?,
        Some(_) => Url::parse(declared).ok()?,
        None if declared.split_once(':')?.0.contains('@') => from_ssh(declared)?,
        None => return None,
    };
    let shown = masked(&url);
    (matches!(url.scheme(), "https" | "http" | "git") && url.has_host())
        .then(|| shown.strip_suffix(".git").unwrap_or(&shown).to_owned())
}

/// Reads `[user@]host[:port]/path` and `user@host:path`.
fn from_ssh(remote: &str) -> Option<Url> {
    let (authority, path) = remote.split_once('/').unwrap_or((remote, ""));
    let place = authority.rsplit('@').next()?;
    let (host, after_colon) = place.split_once(':').unwrap_or((place, ""));
    let is_port = after_colon.bytes().all(|byte| byte.is_ascii_digit());
    let path = if is_port { path.to_owned() } else { format!("{after_colon}/{path}") };
    let path = path.trim_matches('/');
    Url::parse(&format!("https://{host}/{path}"))
        .ok()
        .filter(|_| !host.is_empty() && !path.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_remote_gives_the_same_address() {
        for declared in [
            "https://example.com/acme/weather",
            "git+https://me:hunter2@example.com/acme/weather.git",
            "git+ssh://git@example.com:2222/acme/weather.git",
            "git+ssh://git@example.com:acme/weather.git",
            "ssh://example.com/acme/weather",
            "git@example.com:acme/weather.git",
        ] {
            assert_eq!(
                address(declared).unwrap(),
                "https://example.com/acme/weather",
                "{declared}"
            );
        }
    }

    #[test]
    fn what_names_no_host_is_no_address() {
        for declared in ["acme/weather", "file:///src", "javascript:x", "https://", "ssh:///a/b"] {
            assert_eq!(address(declared), None, "{declared}");
        }
    }
}
