//! Finds and reads the config: `mcpscore.toml`, or the `[tool.mcpscore]` table of a `pyproject.toml`.

use std::path::{Path, PathBuf};

use jiff::civil::Date;
use serde_json::json;
use toml::de::DeTable;

use super::options::declare::{self, Kind, options};
use super::options::kinds::{string, text};
use super::options::{ConfigChoice, Group, Options};
use super::problem::Problem;
use super::rules::{RuleTable, renamed};
use super::table::{Entry, File, Read, Table};
use super::values::{self, Parsed};
use crate::gate::{Waived, Waiver};
use crate::report::ConfigFacts;
use crate::rules::RuleId;
use crate::support::{Console, Error, files};
use crate::text::digest_text;

const PYPROJECT: &str = "pyproject.toml";
/// In the order in which a folder is searched.
pub const FILE_NAMES: [&str; 2] = ["mcpscore.toml", PYPROJECT];

#[derive(Clone, Default)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub options: Options,
    pub rules: RuleTable,
    pub waivers: Vec<Waiver>,
    text: String,
    sha256: String,
}

impl ConfigFile {
    /// None for a `pyproject.toml` without our table.
    fn load(path: &Path) -> Result<Option<Self>, Error> {
        Self::parse(path, &files::read(path, "config")?)
    }

    /// A broken link counts as present: passing over it would drop its gates in silence.
    pub fn first_of(paths: impl IntoIterator<Item = PathBuf>) -> Result<Option<Self>, Error> {
        let mut present = paths.into_iter().filter(|path| path.symlink_metadata().is_ok());
        present.find_map(|path| Self::load(&path).transpose()).transpose()
    }

    /// `path` names the file in errors, and anchors the paths in it.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Option<Self>, Error> {
        let text = files::decode(bytes, path, "config")?;
        let content = read(path, &text)
            .map_err(|problem| problem.in_file(&path.display().to_string(), &text))?;
        let sha256 = digest_text(bytes);
        Ok(content.map(|content| Self { path: path.into(), text, sha256, ..content }))
    }

    /// The config, if there is one, with the flags and inputs `given` laid over its options.
    pub fn under(config: Option<&Self>, given: &Options) -> Self {
        let config = config.cloned().unwrap_or_default();
        Self { options: given.clone().completed().over(config.options), ..config }
    }

    /// What the file says, without its comments, its layout and other tools' tables.
    pub fn content(&self) -> Option<toml::Value> {
        let whole = toml::Value::Table(self.text.parse().ok()?);
        if self.path.ends_with(PYPROJECT) {
            whole.get("tool")?.get("mcpscore").cloned()
        } else {
            Some(whole)
        }
    }

    /// What the report says of this file. Unknown and renamed rules are warned of on the way.
    pub(super) fn announce(&self, console: &Console) -> ConfigFacts {
        let (redactor, source) = (console.redactor(), self.path.display().to_string());
        let mut unknown = Vec::new();
        for (id, problem) in &self.rules.unknown {
            console.caution(&problem.clone().in_file(&source, &self.text));
            unknown.push(redactor.text(id));
        }
        for problem in &self.rules.renamed {
            console.caution(&problem.clone().in_file(&source, &self.text));
        }
        ConfigFacts {
            source: redactor.text(&source),
            sha256: redactor.text(&self.sha256),
            unknown,
            ..self.rules.facts()
        }
    }
}

impl ConfigChoice {
    pub fn load(&self) -> Result<Option<ConfigFile>, Error> {
        let without_table = |path: &Path| {
            let cause = format!("{} has no [tool.mcpscore] table", path.display());
            Error::usage(cause, "Add the table, or name another file with --config.")
        };
        match &self.path {
            _ if self.none => Ok(None),
            Some(path) => ConfigFile::load(path)?.ok_or_else(|| without_table(path)).map(Some),
            None => ConfigFile::first_of(usual_places()?),
        }
    }

    /// Where an earlier commit may have kept its config, likeliest first.
    pub fn candidates(&self) -> Result<Vec<PathBuf>, Error> {
        if self.none {
            return Ok(Vec::new());
        }
        // Beside a named config, one that is still in a usual place is another server's.
        let usual =
            usual_places()?.into_iter().filter(|path| self.path.is_none() || !path.exists());
        Ok(self.path.iter().cloned().chain(usual).collect())
    }
}

fn usual_places() -> Result<Vec<PathBuf>, Error> {
    let start = std::env::current_dir().map_err(|error| {
        Error::usage(format!("cannot look for a config: {error}"), "Run from a folder that exists.")
    })?;
    let in_folder = |folder: &Path| {
        let folder = if folder == start { Path::new("") } else { folder };
        FILE_NAMES.map(|name| folder.join(name))
    };
    Ok(files::up_to_repository_root(&start).flat_map(in_folder).collect())
}

/// Text pasted from a web page brings spaces and quotes that an excerpt does not tell from ASCII.
fn look_alike_on_line(text: &str, offset: usize) -> Option<u32> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |newline| newline + 1);
    let before_strings = text[start..].split(['\n', '"', '\'', '#']).next()?;
    before_strings.chars().find(|it| !it.is_ascii() && !it.is_alphanumeric()).map(u32::from)
}

fn read(path: &Path, text: &str) -> Read<Option<ConfigFile>> {
    let document = DeTable::parse(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let cause = format!("not valid TOML: {}", error.message());
        let next_step = match look_alike_on_line(text, span.start) {
            Some(code) => format!("Retype the marked line: its U+{code:04X} is no TOML syntax."),
            None => "Correct the marked line.".to_owned(),
        };
        Problem::new(span, cause, next_step)
    })?;
    let mut table = Table::new(document.get_ref(), File { path, text });
    if path.file_name().is_some_and(|name| name == PYPROJECT) {
        let tools = table.entry("tool").and_then(|tools| tools.table().ok());
        let Some(ours) = tools.and_then(|mut tools| tools.entry("mcpscore")) else {
            return Ok(None);
        };
        table = ours.table()?;
    }
    table.read_whole(|table| {
        let options = Options::read(table)?;
        let mut rules = table.read("rules", RuleTable::read)?.unwrap_or_default();
        let waivers = |list: &Entry| {
            list.each("expected [[waivers]] tables", |item| {
                rules.renamed.extend(renamed_in_waiver(item));
                read_waiver(item)
            })
        };
        let waivers = table.read("waivers", waivers)?.unwrap_or_default();
        Ok(Some(ConfigFile { options, rules, waivers, ..ConfigFile::default() }))
    })
}

const DAY: Kind<Date> = Kind::new(day, || json!({"type": "string", "format": "date"}));

options! {
    pub struct WaiverKeys {
        /// The id of the rule
        pub rule: Option<RuleId> = Kind::new(rule_id, string).key("rule"),
        /// In place of a rule, the code of one change to the subject
        pub change: Option<RuleId> = Kind::new(change_code, string).key("change"),
        /// With `change`, the one place in the item; without it, any
        pub pointer: Option<String> = text(values::not_blank).key("pointer"),
        /// The item's name; without it, every finding of the rule
        pub subject: Option<String> = text(values::not_blank).key("subject"),
        /// The one server of a list that it holds for; without it, all
        pub server: Option<String> = text(values::not_blank).key("server"),
        /// Why the finding is accepted
        pub reason: Option<String> = text(values::not_blank).key("reason"),
        /// The last day that it holds
        pub expires: Option<Date> = DAY.key("expires"),
    }
}

fn read_waiver(item: &Entry) -> Read<Waiver> {
    // A misspelt key is named before the key that it leaves missing.
    let WaiverKeys { rule, change, pointer, subject, server, reason, expires } =
        item.table()?.read_whole(Group::read_keys)?;
    let lacks =
        |key, next_step| Problem::new(item.span(), format!("a waiver needs a `{key}`"), next_step);
    let (rule, waived) = match (rule, change) {
        (Some(_), Some(_)) => return Err(item.problem("give a `rule` or a `change`, not both")),
        (_, Some(_)) if subject.is_none() => {
            return Err(lacks("subject", "Name the item that changes."));
        }
        (_, Some(code)) => (code, Waived::Change { pointer }),
        _ if pointer.is_some() => return Err(lacks("change", "`pointer` goes only with that.")),
        (Some(rule), _) => (rule, Waived::Findings),
        _ => return Err(lacks("rule", "`mcpscore rules` lists every id. Or name a `change`.")),
    };
    let reason = reason.ok_or_else(|| lacks("reason", "Say why it is accepted."))?;
    Ok(Waiver { rule, waived, subject, server, reason, expires })
}

fn change_code(text: &str) -> Parsed<RuleId> {
    rule_id(text).map_err(|_| "expected the code of a change, such as item_removed".into())
}

fn renamed_in_waiver(item: &Entry) -> Option<Problem> {
    let rule = item.table().ok()?.entry("rule")?;
    renamed(&rule.text().ok()?, rule.span())
}

fn rule_id(text: &str) -> Parsed<RuleId> {
    Ok(RuleId::try_from(text.to_owned())?)
}

fn day(text: &str) -> Parsed<Date> {
    let day = text.parse().ok().filter(|day: &Date| day.to_string() == text);
    day.ok_or("expected a date such as 2027-06-30".into())
}
