//! The names of the MCP Apps extension.

pub const EXTENSION: &str = "io.modelcontextprotocol/ui";
pub const MEDIA_TYPE: &str = "text/html;profile=mcp-app";
/// The deprecated key of a tool's `_meta`, which `ui.resourceUri` replaces.
pub const FLAT_LINK: &str = "ui/resourceUri";

pub fn is_ui_uri(uri: &str) -> bool {
    uri.strip_prefix("ui://").is_some_and(|rest| !rest.is_empty())
}

/// In any spelling of the same media type, with or without further parameters.
pub fn is_app_type(media_type: &str) -> bool {
    let plain = media_type.to_ascii_lowercase().replace('"', "");
    let mut parts = plain.split(';').map(str::trim);
    parts.next() == Some("text/html") && parts.any(|parameter| parameter == "profile=mcp-app")
}
