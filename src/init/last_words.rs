//! What the output of a start that failed says the server needs, or where it listens.

use super::placeholders::{self, is_credential};
use crate::text::Pattern;

pub(super) static VARIABLE: Pattern = Pattern::new(&["_"], r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b");
static COMPLAINT: Pattern = Pattern::new(
    &[],
    r"(?i)requir|missing|not (?:set|found|defined|provided|configured)|must be|please|KeyError|env(?:ironment)? var",
);
static WITHOUT_A_SERVICE: Pattern = Pattern::new(&["--"], r"(--(?:demo|mock))(?:[^\w-]|$)");
/// In the list of commands of a usage text.
static SUBCOMMAND: Pattern = Pattern::new(
    &["mcp"],
    r"(?m)^ +((?:start|run|serve)-mcp(?:-server)?|mcp-(?:server|serve))(?: {2,}|$)",
);
static CANNOT_LOAD: Pattern =
    Pattern::new(&[], r"(?m)^(?:Import|ModuleNotFound|Syntax)Error\b|MODULE_NOT_FOUND");
static OPTION: Pattern = Pattern::new(&["--"], r"--[a-z][a-zA-Z-]*[a-zA-Z]");
static LOCAL_URL: Pattern =
    Pattern::new(&["://"], r"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d{2,5}[\w/-]*");
static PORT: Pattern = Pattern::new(
    &[],
    r#"(?i)(?:\bport"?[:= ]+|\b(?:on|at|addr|address)"?[:= ]+"?(?:localhost|[0-9.]+|\[::\])?:)(\d{4,5})\b"#,
);

/// The variables that a server's last words ask for.
pub(super) fn asked_for(output: &str) -> Vec<String> {
    // A validator puts the name and the complaint on lines of their own.
    let names = output.lines().flat_map(|line| {
        let named = VARIABLE.spans(line).map(|at| &line[at]);
        named.filter(|name| is_credential(name) || COMPLAINT.is_match(line))
    });
    names
        .filter(|name| !name.starts_with("ERR_") && !name.ends_with("_FOUND"))
        .map(str::to_owned)
        .collect()
}

/// It never got as far as its arguments.
pub(super) fn cannot_load(output: &str) -> bool {
    CANNOT_LOAD.is_match(output)
}

/// The options that they ask for, each with a placeholder. Or else the one word that they offer:
/// a subcommand that serves, or an option that needs no service.
pub(super) fn options_asked_for(output: &str) -> Vec<String> {
    if let Some(at) = SUBCOMMAND.spans(output).chain(WITHOUT_A_SERVICE.spans(output)).next() {
        return vec![output[at].to_owned()];
    }
    let complaints = output.lines().filter(|line| COMPLAINT.is_match(line));
    let mut flags =
        Vec::from_iter(complaints.flat_map(|line| OPTION.spans(line).map(|at| &line[at])));
    flags.retain(|flag| *flag != "--help");
    flags.sort_unstable();
    flags.dedup();
    flags.into_iter().filter_map(placeholders::option).flatten().collect()
}

/// Where a server's output says that it listens, each with the usual paths.
pub(super) fn announced(output: &str) -> Vec<String> {
    let of_port = PORT.spans(output).map(|at| format!("http://localhost:{}", &output[at]));
    let origins = local_urls(output).chain(of_port).filter_map(|it| url::Url::parse(&it).ok());
    let usual = origins
        .take(1)
        .flat_map(|origin| ["/mcp", "/sse", "/api/mcp", "/"].map(|path| origin.join(path)));
    endpoints_in(output).into_iter().chain(usual.flatten().map(String::from)).collect()
}

/// The addresses on loopback whose path is that of an MCP endpoint.
pub(super) fn endpoints_in(text: &str) -> Vec<String> {
    let is_endpoint =
        |url: &String| ["mcp", "sse"].iter().any(|end| url.trim_end_matches('/').ends_with(end));
    local_urls(text).filter(is_endpoint).collect()
}

fn local_urls(text: &str) -> impl Iterator<Item = String> {
    LOCAL_URL.spans(text).map(|at| text[at].replace("0.0.0.0", "127.0.0.1"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn last_words_name_variables_and_addresses() {
        assert_eq!(
            asked_for("Error: NOTES_API_KEY is required\nusing LOG_FILE"),
            ["NOTES_API_KEY"]
        );
        assert!(asked_for("code: 'ERR_MODULE_NOT_FOUND', not found").is_empty());
        assert_eq!(announced("Listening on port 8123")[0], "http://localhost:8123/mcp");
        for line in ["serving on :8123", "msg=up addr=0.0.0.0:8123", r#"{"port":8123}"#] {
            assert_eq!(announced(line)[0], "http://localhost:8123/mcp", "{line}");
        }
        assert!(announced("at main (server.js:1200:5), at 10:15:2026").is_empty());
        assert_eq!(asked_for("path: [\n'NOTES_TOKEN'\n],\nmessage: 'Required'"), ["NOTES_TOKEN"]);
    }

    #[test]
    fn last_words_name_options() {
        let argparse =
            "usage: a [--quiet]\nerror: the following arguments are required: --root-dir";
        assert_eq!(options_asked_for(argparse), ["--root-dir", "."]);
        let commander = "required option '--api-key <key>' not specified. Please see --help";
        assert_eq!(options_asked_for(commander), ["--api-key", "placeholder"]);
        assert_eq!(options_asked_for("--dsn is required. Or use --demo."), ["--demo"]);
        let usage = "Commands:\n  install-mcp  Installs it\n  start-mcp-server  Starts it";
        assert_eq!(options_asked_for(usage), ["start-mcp-server"]);
    }
}
