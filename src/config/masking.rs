//! Tells the redactor which of the user's values are secret: those whose name says so, and all
//! others that are not plainly harmless. A server's command is published with a mask for each.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

use crate::text::secrets::{harmless, is_plain_word, is_public_header, is_secret_setting};
use crate::text::{MASK, Redactor, Untrusted, secrets};

/// What parts the members of a connection string, a list or a JSON argument.
const BETWEEN_MEMBERS: &str = " \t\r\n:;,=@&?\"'(){}[]";
const SHORTEST_MEMBER: usize = 6;
/// What follows one of these is a package, a module or a program.
const BEFORE_NAME: [&str; 11] =
    ["npx", "bunx", "uvx", "dlx", "run", "exec", "-y", "--yes", "-m", "--from", "--bin"];
const SCRIPT_ENDINGS: [&str; 6] = [".js", ".mjs", ".cjs", ".ts", ".py", ".sh"];
/// What follows one of these may be a script for a shell or an interpreter.
const BEFORE_SCRIPT: [&str; 4] = ["-c", "-lc", "-ec", "/c"];

pub(super) fn hide_url(url: &Url, redactor: &Redactor) {
    redactor.hide_secrets_of(url);
    if let Some(password) = url.password() {
        // As it travels in a Basic header.
        let pair = format!("{}:{password}", url.username());
        redactor.hide(&percent_decode_str(&pair).decode_utf8_lossy());
    }
}

pub(super) fn hide_header(name: &str, value: &str, redactor: &Redactor) {
    let name = name.to_ascii_lowercase();
    if is_public_header(&name) || (is_plain_word(value) && !is_secret_setting(&name, value)) {
        return;
    }
    redactor.hide(value);
    if name == "cookie" {
        let cookies = value.split(';').filter_map(|cookie| cookie.split_once('='));
        cookies.for_each(|(_, value)| redactor.hide(value));
    } else if let Some((scheme, credential)) = value.split_once(' ')
        && (is_secret_setting(&name, value) || scheme.eq_ignore_ascii_case("bearer"))
    {
        redactor.hide(credential);
    }
}

pub fn hide_variable(name: &str, value: &str, redactor: &Redactor) {
    withhold(value, Path::new(""), redactor);
    hide_named(name, value, redactor);
}

/// Whether the value of a variable or a header, which `redactor` was told of, may be printed.
pub(super) fn is_public(name: &str, value: &str, redactor: &Redactor) -> bool {
    !is_secret_setting(name, value)
        && redactor.spans(value).is_empty()
        && withhold(value, Path::new(""), &Redactor::default()) == value
}

/// Hides whatever in `value` is not plainly harmless, and gives what is left to show.
fn withhold(value: &str, folder: &Path, redactor: &Redactor) -> String {
    if let Some(url) = Url::parse(value).ok().filter(|url| url.has_host() && !value.contains(' ')) {
        hide_url(&url, redactor);
        let unknown = url.query_pairs().flat_map(|(name, value)| [name, value]);
        let unknown = unknown.chain(url.fragment().map(Into::into));
        let unknown: Vec<_> = unknown.filter(|text| !harmless::is_value(text)).collect();
        unknown.iter().for_each(|text| redactor.hide(text));
        let is_plain = secrets::urls::secrets_in(&url).is_empty();
        let shown = if is_plain { value.to_owned() } else { secrets::urls::masked(&url) };
        return match shown.find(['?', '#']).filter(|_| !unknown.is_empty()) {
            Some(at) => format!("{}{MASK}", &shown[..=at]),
            None => shown,
        };
    }
    let mut paths = Path::new(value).ancestors().filter(|path| path.file_name().is_some());
    let on_disk = paths.find(|path| folder.join(path).exists()).and_then(Path::to_str);
    let (on_disk, rest) = value.split_at(on_disk.map_or(0, str::len));
    if harmless::is_value(rest) {
        return value.to_owned();
    }
    let secret = rest.trim_start_matches(['/', '\\']);
    redactor.hide(secret);
    // A server may repeat the password alone. A word of a sentence is no such member.
    let is_member = |text: &&str| {
        text.len() >= SHORTEST_MEMBER && !harmless::is_value(text) && !folder.join(text).exists()
    };
    let members = secret.split(|c| BETWEEN_MEMBERS.contains(c));
    members.filter(is_member).for_each(|member| redactor.hide(member));
    format!("{on_disk}{}{MASK}", &rest[..rest.len() - secret.len()])
}

/// Finds `--api-key VALUE`, `--api-key=VALUE`, `API_KEY=VALUE`, `Authorization: VALUE` and URLs.
fn hide_in_command(words: &[OsString], redactor: &Redactor) {
    let mut option = String::new();
    for word in words.iter().map(|word| word.to_string_lossy()) {
        let is_option = word.starts_with('-');
        if !is_option {
            hide_named(&option, &word, redactor);
        }
        if let Some((name, value)) = word.split_once('=') {
            hide_named(name.trim_start_matches('-'), value, redactor);
        }
        if let Some((name, value)) = word.split_once(':').filter(|(n, v)| is_secret_setting(n, v)) {
            hide_header(name, value.trim(), redactor);
        }
        let awaits_value = is_option && !word.contains('=');
        option = if awaits_value { word.trim_start_matches('-').into() } else { String::new() };
    }
}

/// The places of these words and variables that no committed file may hold. Outputs mask more: a
/// list or a name of several words could be a passphrase, but is far more often a setting.
pub fn credentials_in(
    words: &[&str],
    variables: &[(&str, &str)],
    redactor: &Redactor,
) -> Vec<usize> {
    let named = Redactor::default();
    hide_in_command(&Vec::from_iter(words.iter().map(OsString::from)), &named);
    variables.iter().for_each(|(name, value)| hide_named(name, value, &named));
    let is_setting = |text: &str| {
        harmless::is_made_of_words(text) || (text.len() <= 8 && text.parse::<u32>().is_ok())
    };
    let is_credential = |text: &str| {
        !named.spans(text).is_empty()
            || redactor.spans(text).into_iter().any(|span| !is_setting(&text[span]))
    };
    let texts = words.iter().chain(variables.iter().map(|(_, value)| value)).enumerate();
    texts.filter(|(_, text)| is_credential(text)).map(|(at, _)| at).collect()
}

fn hide_named(name: &str, value: &str, redactor: &Redactor) {
    if is_secret_setting(name, value) {
        redactor.hide(value);
    }
    if let Ok(url) = Url::parse(value) {
        hide_url(&url, redactor);
    }
    hide_nested(value, redactor);
}

/// Finds the members of a JSON argument or a connection string.
fn hide_nested(text: &str, redactor: &Redactor) {
    static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u:([\w-]+))["']?[ ]*[:=][ ]*(?:"([^"]*)"|'([^']*)'|([^ ;,&"'{}\[]+))"#)
            .expect("a valid pattern")
    });
    if !text.contains(['{', ';', ',', ' ']) {
        return;
    }
    for (_, [name, value]) in MEMBER.captures_iter(text).map(|member| member.extract()) {
        if is_secret_setting(name, value) {
            redactor.hide(value);
        }
    }
}

/// The words of a command that runs in `folder`. What they leave out is hidden from here on.
pub fn shown(words: &[OsString], folder: Option<&Path>, redactor: &Redactor) -> Vec<Untrusted> {
    hide_in_command(words, redactor);
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let reader = Reader { folder: folder.unwrap_or(Path::new("")), redactor };
    let shown = reader.words(&Vec::from_iter(words.iter().map(AsRef::as_ref)));
    // Quoting can split a secret, so each word is redacted on its own.
    shown.iter().map(|word| redactor.text(word)).collect()
}

/// As Python's `shlex.join` does it, since reports are matched by their target.
pub fn quoted(words: Vec<Untrusted>) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    let quote = |word: &Untrusted| match word.unescaped() {
        word if !word.is_empty() && word.chars().all(is_safe) => word.to_owned(),
        word => format!("'{}'", word.replace('\'', r#"'"'"'"#)),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

struct Reader<'a> {
    folder: &'a Path,
    redactor: &'a Redactor,
}

impl Reader<'_> {
    fn words(&self, words: &[&str]) -> Vec<String> {
        (0..words.len()).map(|at| self.word(&words[..at], words[at])).collect()
    }

    fn word(&self, earlier: &[&str], word: &str) -> String {
        let before = earlier.last().copied();
        let follows = |words: &[&str]| before.is_none_or(|before| words.contains(&before));
        let is_line = word.contains(char::is_whitespace) && !self.folder.join(word).exists();
        if is_line && follows(&BEFORE_SCRIPT) {
            return self.script(word);
        }
        // Past its script or package, a flag is the server's own, and may take a key.
        let is_script = |it: &&str| SCRIPT_ENDINGS.iter().any(|ending| it.ends_with(ending));
        let is_named = earlier.iter().any(is_script)
            || earlier.iter().rev().skip(1).any(|it| ["-y", "--yes", "-m"].contains(it));
        let is_name = !is_named && follows(&BEFORE_NAME) && harmless::is_program(word);
        if is_name || harmless::is_flag(word) {
            return word.to_owned();
        }
        match word.split_once('=') {
            Some((name, value)) if harmless::is_flag(name) || harmless::is_setting_name(name) => {
                format!("{name}={}", self.value(name, value))
            }
            None if word.starts_with('-') => {
                self.redactor.hide(word);
                MASK.to_owned()
            }
            _ => {
                let option = before.filter(|it| it.starts_with('-') && !it.contains('='));
                self.value(option.unwrap_or_default(), word)
            }
        }
    }

    fn script(&self, script: &str) -> String {
        let Some(words) = shlex::split(script) else {
            self.redactor.hide(script);
            return MASK.to_owned();
        };
        let words: Vec<&str> =
            words.iter().map(|it| it.trim_end_matches([';', '(', ')'])).collect();
        let shown = self.words(&words);
        if shown == words { script.to_owned() } else { shown.join(" ") }
    }

    fn value(&self, name: &str, value: &str) -> String {
        if is_secret_setting(name.trim_start_matches('-'), value) {
            self.redactor.hide(value);
            return MASK.to_owned();
        }
        withhold(value, self.folder, self.redactor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_plain_settings_are_not() {
        let redactor = Redactor::default();
        hide_header("Authorization", "Bearer first", &redactor);
        hide_header("Cookie", "a=second; b=third", &redactor);
        hide_header("X-Tenant", "acme", &redactor);
        hide_variable("PGPASSWORD", "fourth", &redactor);
        hide_variable("DATABASE_URL", "postgres://me:fifth@localhost/db", &redactor);
        hide_variable("USE_AUTH", "true", &redactor);
        hide_variable("DB_PWD", "k7f2q9", &redactor);
        hide_variable("ANYTHING", "plum orchard lantern", &redactor);
        hide_variable("SHELF", "gardening", &redactor);
        let words = ["run", "--api-key", "sixth", "--token=seventh", "main.js", "--mode", "fast"];
        hide_in_command(&words.map(OsString::from), &redactor);

        let nested =
            ["--config", r#"{"db": {"password": "eighth"}}"#, "Server=main.js;Password=ninth"];
        hide_in_command(&nested.map(OsString::from), &redactor);

        for secret in
            ["eighth", "ninth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh"]
        {
            assert_eq!(redactor.text(secret).unescaped(), "[redacted]", "{secret}");
        }
        assert_eq!(redactor.text("k7f2q9plum orchard lantern").unescaped(), MASK.repeat(2));
        let plain = "acme true main.js fast gardening";
        assert_eq!(redactor.text(plain).unescaped(), plain);
    }

    fn published(line: &str, redactor: &Redactor) -> String {
        let words: Vec<OsString> =
            shlex::split(line).unwrap().into_iter().map(Into::into).collect();
        quoted(shown(&words, None, redactor))
    }

    #[test]
    fn an_ordinary_command_is_shown_whole() {
        for line in [
            "npx -y @modelcontextprotocol/server-filesystem@2025.8.21 /srv/weather/notes",
            "npx -y @upstash/context7-mcp --transport stdio",
            "uvx --from duckdb-tools mcp-server-git --repository . --log-level=DEBUG",
            "uv run --no-sync python3.12 -m my_pkg.main --host 127.0.0.1:8080 --read-only",
            "docker run -i --rm -e GITHUB_PERSONAL_ACCESS_TOKEN ghcr.io/github/github-mcp-server:latest",
            "./bin/k8sctl dist/index.js --region us-east-1 --shelf notes --offer alpha.json",
            "node server.js --db postgres://localhost:5432/notes --since 2025-11-25 --max 1048576",
            "python -c 'from notes.server import main; main()'",
            "sh -c 'cd app && exec node server.js'",
        ] {
            assert_eq!(published(line, &Redactor::default()), line);
        }
    }

    #[test]
    fn anything_else_is_masked_there_and_in_an_echo() {
        for secret in ["9f86d081884c", "hunter2", "qzkvxjwpt", "plum-orchard-lantern", "48151623"] {
            for form in [
                "#",
                "-k #",
                "-m #",
                "--pat #",
                "--pw=#",
                "DB_PWD=#",
                "--db 'app:#@tcp(db:3306)/notes'",
                "--db postgres://app:#@db/notes",
                "--db 'host=db pw=# sslmode=off'",
                "--hook 'https://example.com/send?k=#'",
                r##"--with '{"k": "#"}'"##,
                "-c 'node server.js -k #'",
            ] {
                let (line, redactor) = (form.replace('#', secret), Redactor::default());
                let shown = published(&format!("node server.js {line}"), &redactor);
                assert!(shown.starts_with("node server.js ") && !shown.contains(secret), "{shown}");
                assert_eq!(redactor.text(secret).unescaped(), MASK, "{line}");
            }
        }
    }

    #[test]
    fn only_the_key_of_a_url_or_a_mistyped_program_is_masked() {
        for (line, shown) in [
            (
                "x https://example.com/s/T0A1/9f86d081/send",
                "x 'https://example.com/s/[redacted]/[redacted]/send'",
            ),
            ("'node server.js -k 9f86d081'", "'node server.js -k [redacted]'"),
            ("x --pwd winter -pdragonfly", "x --pwd '[redacted]' '[redacted]'"),
            ("x --password test -p9f86d081", "x --password '[redacted]' '[redacted]'"),
        ] {
            assert_eq!(published(line, &Redactor::default()), shown);
        }
    }
}
