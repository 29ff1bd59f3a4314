//! What a repository already says about starting its server.

use std::path::Path;

use serde_json::Value;

use super::project::{self, Hints, has};
use crate::config::options::NamedValue;
use crate::support::{files, is_loopback};
use crate::text::{Pattern, is_listed, is_named, json, words_and_acronyms};

const PLACEHOLDER: &str = "placeholder";
/// A value made of these alone is no credential.
const STAND_INS: &str = "change changeme dummy example fake invalid key me none nobody not \
    placeholder real test token unused x xxx bolt https mongodb postgres redis";
const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
const FETCHERS: &str = "npx uvx bunx";
const EXAMPLES: [&str; 4] = [".env.example", ".env.sample", ".env.template", ".dev.vars.example"];

static UNSET: Pattern = Pattern::new(&["="], r"(?m)^(?:export )?([A-Z][A-Z0-9_]+)=");
static OF_SMITHERY: Pattern = Pattern::new(&["config."], r#"([A-Z][A-Z0-9_]+)['"]?: *config\."#);
static VARIABLE: Pattern = Pattern::new(&["_"], r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b");
static COMPLAINT: Pattern = Pattern::new(
    &[],
    r"(?i)requir|missing|not (?:set|found|defined|provided|configured)|must be|please|KeyError|env(?:ironment)? var",
);
static LOCAL_URL: Pattern =
    Pattern::new(&["://"], r"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d{2,5}[\w/-]*");
static PORT: Pattern = Pattern::new(
    &[],
    r#"(?i)(?:\bport"?[:= ]+|\b(?:on|at|addr|address)"?[:= ]+"?(?:localhost|[0-9.]+|\[::\])?:)(\d{4,5})\b"#,
);

impl Hints {
    /// Of the working directory.
    pub fn here() -> Self {
        let (mut hints, read) =
            (Self::default(), |name: &str| files::read_source(Path::new(name)).unwrap_or_default());
        hints.of_registry(&project::manifest("server.json").unwrap_or_default());
        hints.of_client(&project::manifest(".mcp.json").unwrap_or_default(), true);
        let readme = read("README.md");
        for block in readme.split("```").skip(1).step_by(2) {
            let text = block.split_once('\n').map_or("", |(_, text)| text);
            hints.of_client(&json::parse(text).unwrap_or_default(), false);
        }
        let texts = EXAMPLES.map(|name| (&UNSET, read(name)));
        for (pattern, text) in texts.iter().chain([&(&OF_SMITHERY, read("smithery.yaml"))]) {
            hints.mentioned.extend(pattern.spans(text).map(|at| text[at].to_owned()));
        }
        let named = VARIABLE.spans(&readme).map(|at| readme[at].to_owned());
        hints.mentioned.extend(named.filter(|name| is_credential(name)));
        hints.mentioned.retain(|name| placeholder_of(name).is_some());
        hints
    }

    fn of_registry(&mut self, entry: &Value) {
        for package in entry["packages"].as_array().into_iter().flatten() {
            let listed = |key: &str| package[key].as_array().into_iter().flatten();
            let required = listed("environmentVariables").filter(|it| it["isRequired"] == true);
            self.required.extend(required.filter_map(|it| it["name"].as_str()).map(str::to_owned));
            let words = listed("packageArguments").flat_map(|it| {
                let value = it["value"]
                    .as_str()
                    .or(it["default"].as_str().filter(|_| it["isRequired"] == true));
                let name = it["name"].as_str().filter(|_| it["type"] == "named" && value.is_some());
                name.into_iter().chain(value).map(str::to_owned)
            });
            if package["transport"]["type"] == "stdio" {
                self.has_stdio = true;
                self.add_arguments(words.collect());
            }
            self.add_url(&package["transport"]["url"]);
        }
    }

    /// A client's list, with or without its wrapper. A README's paths are only examples.
    fn of_client(&mut self, list: &Value, is_runnable: bool) {
        let servers =
            ["mcpServers", "servers"].iter().find_map(|key| list.get(key)).unwrap_or(list);
        for server in servers.as_object().into_iter().flatten().map(|(_, server)| server) {
            self.add_url(&server["url"]);
            let words = server["args"].as_array().into_iter().flatten();
            let words = Vec::from_iter(
                [&server["command"]].into_iter().chain(words).filter_map(Value::as_str),
            );
            let is_own = |word: &&str| {
                word.contains(PLUGIN_ROOT)
                    || (word.contains('/') && Path::new(word).is_relative() && has(word))
            };
            if is_runnable && words.iter().any(is_own) {
                let local = |word: &&str| {
                    word.replace(&format!("{PLUGIN_ROOT}/"), "").replace(PLUGIN_ROOT, ".")
                };
                self.commands.push(words.iter().map(local).collect());
            } else if is_runnable || words.is_empty() || words.contains(&"mcp-remote") {
                continue;
            } else if is_listed(FETCHERS, words[0]) {
                let after = words[1..].iter().skip_while(|word| word.starts_with('-')).skip(1);
                self.add_arguments(after.map(ToString::to_string).collect());
            }
            self.has_stdio = true;
            self.mentioned.extend(
                server["env"].as_object().into_iter().flatten().map(|(name, _)| name.clone()),
            );
        }
    }

    /// What the reader is to replace is no argument to commit, nor is its flag.
    fn add_arguments(&mut self, words: Vec<String>) {
        let is_literal = |word: &String| {
            word.chars().all(|c| c.is_ascii_lowercase() || "-=".contains(c))
                && !word.contains("your")
        };
        let lacks_value = |at: usize| {
            let is_flag = words[at].starts_with('-') && !words[at].contains('=');
            is_flag && words.get(at + 1).is_some_and(|it| !is_literal(it) && !it.starts_with('-'))
        };
        let kept = words
            .iter()
            .enumerate()
            .filter(|(at, word)| is_literal(word) && !lacks_value(*at) && *word != "-y");
        let kept = Vec::from_iter(kept.map(|(_, word)| word.clone()));
        if !kept.is_empty() && !self.arguments.contains(&kept) {
            self.arguments.push(kept);
        }
    }

    fn add_url(&mut self, url: &Value) {
        let url = url.as_str().and_then(|it| url::Url::parse(it).ok());
        self.urls
            .extend(url.filter(|it| is_loopback(it) && it.query().is_none()).map(String::from));
    }
}

/// None for a name that a made-up value would only mislead, such as a port or a switch.
pub(super) fn placeholder_of(name: &str) -> Option<NamedValue> {
    let has_word = |list| is_named(name, list);
    let value = match () {
        () if has_word(
            "port level debug mode timeout transport enabled enable disable max limit env proxy \
             verbose verify ssl filter",
        ) =>
        {
            return None;
        }
        () if has_word("url uri") && name.contains("NEO4J") => "bolt://placeholder.invalid",
        () if has_word("url uri") && has_word("redis") => "redis://placeholder.invalid",
        () if has_word("url uri") && name.contains("MONGO") => "mongodb://placeholder.invalid",
        () if has_word("url uri dsn") && has_word("database postgres db") => {
            "postgres://placeholder.invalid/example"
        }
        () if has_word("url uri endpoint") => "https://placeholder.invalid",
        () if has_word("host domain") => "placeholder.invalid",
        () if has_word("email") => "nobody@placeholder.invalid",
        () if has_word("dir directory folder root path") => ".",
        () => PLACEHOLDER,
    };
    Some(NamedValue::literal(name, value))
}

/// `YOUR_API_KEY` is a README's stand-in for a value.
pub(super) fn is_credential(name: &str) -> bool {
    name.rsplit('_').next().is_some_and(|last| is_listed("KEY TOKEN SECRET PASSWORD", last))
        && !is_named(name, "your")
}

pub(super) fn is_stand_in(value: &str) -> bool {
    words_and_acronyms(value).iter().all(|word| is_listed(STAND_INS, word))
}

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

/// Where a server's output says that it listens, each with the usual paths.
pub(super) fn announced(output: &str) -> Vec<String> {
    let urls = Vec::from_iter(
        LOCAL_URL.spans(output).map(|at| output[at].replace("0.0.0.0", "127.0.0.1")),
    );
    let of_port = PORT.spans(output).map(|at| format!("http://localhost:{}", &output[at]));
    let origins = urls.iter().cloned().chain(of_port).filter_map(|it| url::Url::parse(&it).ok());
    let usual = origins
        .take(1)
        .flat_map(|origin| ["/mcp", "/sse", "/api/mcp", "/"].map(|path| origin.join(path)));
    let named = urls.iter().filter(|url| url.ends_with("mcp") || url.ends_with("sse")).cloned();
    named.chain(usual.flatten().map(String::from)).collect()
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
    fn a_stand_in_takes_only_its_own_flag_with_it() {
        let mut hints = Hints::default();
        hints.add_arguments(project::words("--tools=all --key=A_KEY --dir /path/to --quiet"));
        assert_eq!(hints.arguments, [["--tools=all", "--quiet"]]);
    }

    #[test]
    fn each_placeholder_may_be_committed() {
        for name in [
            "A_KEY",
            "A_URL",
            "DATABASE_URL",
            "NEO4J_URI",
            "MONGO_URI",
            "A_HOST",
            "A_EMAIL",
            "A_DIR",
        ] {
            let crate::config::options::Source::Literal(value) =
                placeholder_of(name).unwrap().source
            else {
                panic!()
            };
            assert!(is_stand_in(&value), "{name}");
        }
        assert!(!is_stand_in("hunter2") && placeholder_of("PORT").is_none());
    }
}
