//! What a repository already says about starting its server.

use std::path::Path;

use serde_json::Value;

use super::last_words::{VARIABLE, endpoints_in};
use super::placeholders::{self, is_credential};
use super::project::{self, Hints, has};
use super::subfolders;
use crate::config::{masking, parse_jsonc};
use crate::support::{files, is_loopback};
use crate::text::secrets::{is_secret_setting, looks_secret};
use crate::text::{Pattern, Redactor, is_listed};

const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
const FETCHERS: &str = "npx uvx bunx";
/// The next word that is no option names the server's program.
const RUNNERS: &str = "npx uvx bunx dlx run -m";
const SCRIPTS: [&str; 8] = [".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".rb", ".php"];
const LOCAL: [&str; 2] = [".env", ".dev.vars"];
const EXAMPLES: [&str; 4] = [".env.example", ".env.sample", ".env.template", ".dev.vars.example"];

static UNSET: Pattern = Pattern::new(&["="], r"(?m)^(?:export )?([A-Z][A-Z0-9_]+)=");
static SETTING: Pattern = Pattern::new(&["="], r#"(?m)^([A-Z][A-Z0-9_]+="?[\w-]+)"?(?:\s*$| +#)"#);
static OF_SMITHERY: Pattern = Pattern::new(&["config."], r#"([A-Z][A-Z0-9_]+)['"]?: *config\."#);

impl Hints {
    /// Of the working directory.
    pub fn here() -> Self {
        let (mut hints, read) =
            (Self::default(), |name: &str| files::read_source(Path::new(name)).unwrap_or_default());
        hints.of_registry(&project::manifest("server.json").unwrap_or_default());
        // One that git ignores is private, and a config is committed.
        if subfolders::is_shared(".mcp.json") {
            hints.of_client(&project::manifest(".mcp.json").unwrap_or_default(), true);
        }
        let readmes = ["README.md", "readme.md", "Readme.md"].map(read);
        let readme = readmes.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
        hints.of_readme(&readme);
        let texts = EXAMPLES.map(|name| (&UNSET, read(name)));
        for (pattern, text) in texts.iter().chain([&(&OF_SMITHERY, read("smithery.yaml"))]) {
            hints.mentioned.extend(pattern.spans(text).map(|at| text[at].to_owned()));
        }
        for (_, text) in &texts {
            let pairs = SETTING.spans(text).filter_map(|at| text[at].split_once('='));
            pairs.for_each(|(name, value)| hints.add_setting(name, value.trim_matches('"')));
        }
        let named = VARIABLE.spans(&readme).map(|at| readme[at].to_owned());
        hints.mentioned.extend(named.filter(|name| is_credential(name)));
        // The server would find these here, and nowhere else.
        let local = LOCAL.map(read).join("\n");
        let set_here = UNSET.spans(&local).map(|at| local[at].to_owned());
        hints
            .required
            .extend(set_here.filter(|it| is_credential(it) || hints.mentioned.contains(it)));
        hints.mentioned.retain(|name| placeholders::variable(name).is_some());
        hints
    }

    fn of_readme(&mut self, readme: &str) {
        for block in readme.split("```").skip(1).step_by(2) {
            let text = block.split_once('\n').map_or("", |(_, text)| text);
            // A snippet is often only the members to add.
            let list = parse_jsonc(text).or_else(|_| parse_jsonc(&format!("{{{text}\n}}")));
            self.of_client(&list.unwrap_or_default(), false);
        }
        self.urls_in_prose = endpoints_in(readme);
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
                name.into_iter().chain(value)
            });
            if package["transport"]["type"] == "stdio" {
                self.has_stdio = true;
                let words = Vec::from_iter(words);
                self.add_arguments(&words, !words.is_empty());
            }
            self.add_url(&package["transport"]["url"]);
        }
    }

    /// A client's list, with or without its wrapper. A README's paths are only examples.
    fn of_client(&mut self, list: &Value, is_runnable: bool) {
        for server in entries(list) {
            self.add_url(&server["url"]);
            let words = server["args"].as_array().into_iter().flatten();
            let words = Vec::from_iter(
                [&server["command"]].into_iter().chain(words).filter_map(Value::as_str),
            );
            if is_runnable && runs_own_file(&words) {
                let local = |word: &&str| {
                    word.replace(&format!("{PLUGIN_ROOT}/"), "").replace(PLUGIN_ROOT, ".")
                };
                let command = words.iter().map(local).collect();
                self.commands.push(placeholders::without_credentials(command));
            } else if is_runnable || words.is_empty() || words.contains(&"mcp-remote") {
                continue;
            } else {
                self.add_arguments(own_arguments(&words), is_listed(FETCHERS, words[0]));
            }
            self.has_stdio = true;
            for (name, value) in server["env"].as_object().into_iter().flatten() {
                self.mentioned.push(name.clone());
                value.as_str().filter(|_| !is_runnable).inspect(|it| self.add_setting(name, it));
            }
        }
    }

    /// The first for the released package are how its users run it. Others may narrow its tools.
    fn add_arguments(&mut self, words: &[&str], are_of_release: bool) {
        let literal = with_values(words, |_, _| None);
        if are_of_release {
            self.arguments.get_or_insert(literal.clone());
        }
        for example in [literal, with_values(words, placeholders::in_place_of)] {
            if !example.is_empty() && !self.examples.contains(&example) {
                self.examples.push(example);
            }
        }
    }

    fn add_setting(&mut self, name: &str, value: &str) {
        if placeholders::is_setting(name, value) {
            self.settings.entry(name.to_owned()).or_insert(value.to_owned());
        }
    }

    fn add_url(&mut self, url: &Value) {
        let url = url.as_str().and_then(|it| url::Url::parse(it).ok());
        self.urls
            .extend(url.filter(|it| is_loopback(it) && it.query().is_none()).map(String::from));
    }
}

/// A server that fails may print what it has read from these files in `folder`.
pub(super) fn hide_local_secrets(folder: &str, redactor: &Redactor) {
    for text in LOCAL.iter().filter_map(|name| files::read_source(&Path::new(folder).join(name))) {
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let value = value.trim().trim_matches(['"', '\'']);
            let name = name.split_whitespace().last().unwrap_or_default();
            // Masking more would give a baseline that later runs do not match.
            if is_secret_setting(name, value) || looks_secret(value) || value.contains("://") {
                masking::hide_variable(name, value, redactor);
            }
        }
    }
}

fn is_script(word: &&str) -> bool {
    SCRIPTS.iter().any(|end| word.ends_with(end))
}

/// A client's list also names other people's servers, which may be given a file of the project.
fn runs_own_file(words: &[&str]) -> bool {
    let Some((program, rest)) = words.split_first() else { return false };
    let is_own =
        |word: &&str| word.contains(PLUGIN_ROOT) || (Path::new(word).is_relative() && has(word));
    let package = rest.iter().find(|word| !word.starts_with('-'));
    if is_listed(FETCHERS, program) && package.is_some_and(|it| !is_listed("tsx ts-node", it)) {
        return package.is_some_and(is_own);
    }
    match words.iter().copied().find(is_script) {
        Some(script) => is_own(&script),
        None => is_own(program) || rest.iter().any(|word| word.contains(PLUGIN_ROOT)),
    }
}

/// What a README's command passes to the server itself.
fn own_arguments<'w>(words: &'w [&'w str]) -> &'w [&'w str] {
    let after_option = |from: usize| (from..words.len()).find(|at| !words[*at].starts_with('-'));
    let runner = words.iter().position(|word| is_listed(RUNNERS, word));
    let program = match (words.iter().position(is_script), runner) {
        (Some(script), _) => Some(script),
        _ if is_listed("docker podman", words[0]) => None,
        (None, Some(runner)) => after_option(runner + 1),
        (None, None) => Some(0),
    };
    program.map_or(&[], |at| &words[at + 1..])
}

/// The entries of a client's list, under whatever wrapper.
fn entries(value: &Value) -> Vec<&Value> {
    match value {
        _ if value["command"].is_string() || value["url"].is_string() => vec![value],
        Value::Object(members) => members.values().flat_map(entries).collect(),
        _ => Vec::new(),
    }
}

fn is_literal(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_lowercase() || "-=".contains(c)) && !word.contains("your")
}

/// `words` with whatever `replace` gives for each value that a reader is to replace, which it
/// is told with its flag. If it gives nothing, the flag goes too.
fn with_values(words: &[&str], replace: fn(&str, &str) -> Option<String>) -> Vec<String> {
    let (mut kept, mut rest) = (Vec::new(), words.iter().filter(|it| **it != "-y").peekable());
    while let Some(word) = rest.next() {
        let is_flag = word.starts_with('-');
        match word.split_once('=').filter(|_| is_flag) {
            Some((flag, value)) if !is_literal(word) => {
                kept.extend(replace(value, flag).map(|value| format!("{flag}={value}")));
            }
            None if !is_literal(word) && !is_flag => kept.extend(replace(word, "")),
            joined => {
                let takes_value = is_flag && joined.is_none();
                match rest.next_if(|it| takes_value && !is_literal(it) && !it.starts_with('-')) {
                    Some(value) => {
                        let pair = replace(value, word).map(|value| [word.to_string(), value]);
                        kept.extend(pair.into_iter().flatten());
                    }
                    None => kept.push(word.to_string()),
                }
            }
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_snippet(command: &str) -> Hints {
        let (mut hints, words) = (Hints::default(), project::words(command));
        let entry = serde_json::json!({"command": words[0], "args": words[1..]});
        hints.of_readme(&format!("```json\n\"a\": {entry}, // yours\n```"));
        hints
    }

    #[test]
    fn a_stand_in_takes_only_its_own_flag_with_it() {
        let hints = of_snippet("npx -y a --tools=all --key=A_KEY --dir /path/to --quiet");
        assert_eq!(hints.arguments.unwrap(), ["--tools=all", "--quiet"]);
    }

    #[test]
    fn a_snippet_gives_its_arguments_with_placeholders_whatever_runs_the_server() {
        for (command, arguments) in [
            ("npx -y a --key=A_KEY --port 80", "--key=placeholder"),
            ("uv --directory /a run a --db-path ~/a.db", "--db-path :memory:"),
            ("node /a/index.js mysql://me:pw@db/a", "mysql://placeholder.invalid/example"),
            ("python -m a start /Users/me/notes", "start ."),
            ("a-mcp --token <token>", "--token placeholder"),
            ("a-mcp --apiUrl API_URL", "--apiUrl https://placeholder.invalid"),
            ("docker run -i --rm a", ""),
        ] {
            let examples = of_snippet(command).examples;
            assert_eq!(examples.last().map_or(String::new(), |it| it.join(" ")), arguments);
        }
    }

    #[test]
    fn a_file_that_is_only_handed_to_a_server_makes_it_no_own() {
        for (command, is_own) in [
            ("node /elsewhere/a.js --db ./Cargo.toml", false),
            ("uvx other --db ./Cargo.toml", false),
            ("npx -y other --root ${CLAUDE_PLUGIN_ROOT}", false),
            ("npx tsx ${CLAUDE_PLUGIN_ROOT}/a.ts", true),
            ("uv run --directory ${CLAUDE_PLUGIN_ROOT} a", true),
            ("python3 bench/run.py", true),
        ] {
            assert_eq!(runs_own_file(&Vec::from_iter(command.split(' '))), is_own, "{command}");
        }
    }

    #[test]
    fn a_readme_names_its_address_in_prose_too() {
        let mut hints = Hints::default();
        hints.of_readme("See http://localhost:81/health. Connect to http://0.0.0.0:81/v1/mcp.");
        assert_eq!(hints.urls_in_prose, ["http://127.0.0.1:81/v1/mcp"]);
    }
}
