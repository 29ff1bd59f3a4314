//! Reads TOML key by key, so that every fault keeps its place and no unknown key goes unseen.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Map, Number, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::problem::Problem;
use super::values::{self, Parsed};

/// The keys that are not named after their flag.
const KEYS_OF_FLAGS: [(&str, &str); 3] = [
    ("fail-under", "min_score"),
    ("fail-under-readiness", "min_readiness"),
    ("fail-under-package", "min_package"),
];

pub type Read<T> = Result<T, Problem>;

/// A key with its value.
#[derive(Clone)]
pub struct Entry<'a> {
    pub key: &'a str,
    pub key_span: Range<usize>,
    value: &'a Spanned<DeValue<'a>>,
    table: &'a DeTable<'a>,
    pub file: File<'a>,
}

/// The config that is being read.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl<'a> File<'a> {
    pub fn folder(self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The path and line of a byte offset, as in `mcpscore.toml:12`.
    pub fn place_of(self, offset: usize) -> String {
        let line = self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        format!("{}:{line}", self.path.display())
    }
}

pub struct Table<'a> {
    /// In the order of the file.
    entries: Vec<Entry<'a>>,
    known_keys: Vec<&'static str>,
}

impl<'a> Table<'a> {
    pub fn new(table: &'a DeTable<'a>, file: File<'a>) -> Self {
        let mut entries = Vec::from_iter(table.iter().map(|(key, value)| Entry {
            key: key.get_ref(),
            key_span: key.span(),
            value,
            table,
            file,
        }));
        entries.sort_by_key(|entry| entry.key_span.start);
        Self { entries, known_keys: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entry(&mut self, key: &'static str) -> Option<Entry<'a>> {
        if !self.known_keys.contains(&key) {
            self.known_keys.push(key);
        }
        self.entries.iter().find(|entry| entry.key == key).cloned()
    }

    pub fn read<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&Entry<'a>) -> Read<T>,
    ) -> Read<Option<T>> {
        self.entry(key).as_ref().map(read).transpose()
    }

    pub fn value<T>(&mut self, key: &'static str, parse: fn(&str) -> Parsed<T>) -> Read<Option<T>> {
        self.read(key, |entry| entry.parse(parse))
    }

    /// A table within this one, all of whose keys `read` has to know.
    pub fn section<T: Default>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        Ok(self.read(key, |entry| entry.table()?.read_whole(read))?.unwrap_or_default())
    }

    pub fn read_whole<T>(mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let value = read(&mut self)?;
        let Some(stray) = self.entries.iter().find(|entry| !self.known_keys.contains(&entry.key))
        else {
            return Ok(value);
        };
        let of_flag = KEYS_OF_FLAGS.iter().find(|(flag, key)| {
            stray.key.replace('_', "-") == *flag && self.known_keys.contains(key)
        });
        let closest = || values::closest(stray.key, self.known_keys.iter().copied());
        let next_step = match of_flag.map(|(_, key)| *key).or_else(closest) {
            Some(key) => format!("Did you mean `{key}`?"),
            None => format!("The keys that belong here are {}.", self.known_keys.join(", ")),
        };
        Err(Problem::new(stray.key_span.clone(), format!("unknown key `{}`", stray.key), next_step))
    }
}

impl<'a> Entry<'a> {
    pub fn problem(&self, expectation: &str) -> Problem {
        let cause = format!("bad value for `{}`: {expectation}", self.key);
        Problem::new(self.value.span(), cause, "Correct the value, or remove the key.")
    }

    pub fn span(&self) -> Range<usize> {
        self.value.span()
    }

    pub fn place(&self) -> String {
        self.file.place_of(self.span().start)
    }

    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_array(&self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn table(&self) -> Read<Table<'a>> {
        let table = self.value.get_ref().as_table();
        Ok(Table::new(table.ok_or_else(|| self.problem("expected a table"))?, self.file))
    }

    /// Reads each member of a table whose keys the user chooses.
    pub fn members<T>(&self, read: impl FnMut(&Self) -> Read<T>) -> Read<Vec<T>> {
        self.table()?.entries.iter().map(read).collect()
    }

    /// Reads each item of an array, under this key. `expected` is said of what is no array.
    pub fn each<T>(&self, expected: &str, mut read: impl FnMut(&Self) -> Read<T>) -> Read<Vec<T>> {
        let items = self.value.get_ref().as_array().ok_or_else(|| self.problem(expected))?;
        items.iter().map(|value| read(&Self { value, ..self.clone() })).collect()
    }

    /// Refuses this key beside any of `others`.
    pub fn apart_from(&self, others: &[&str], expected: &str) -> Read<&Self> {
        let is_beside = self.table.iter().any(|(key, _)| others.contains(&key.get_ref().as_ref()));
        if is_beside { Err(self.problem(expected)) } else { Ok(self) }
    }

    /// A number means the same in quotes or out of them, so all scalars are parsed from text.
    pub fn parse<T>(&self, parse: impl FnOnce(&str) -> Parsed<T>) -> Read<T> {
        let text = match self.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(number) => number.to_string(),
            DeValue::Float(number) => number.to_string(),
            DeValue::Boolean(switch) => switch.to_string(),
            DeValue::Datetime(time) => time.to_string(),
            other => return Err(self.problem(&format!("found a TOML {}", other.type_str()))),
        };
        parse(&text).map_err(|expectation| self.problem(&expectation))
    }

    pub fn text(&self) -> Read<String> {
        self.parse(|text| Ok(text.to_owned()))
    }

    /// Relative to the config. `-` stays the name of stdout.
    pub fn path(&self) -> Read<PathBuf> {
        if !self.value.get_ref().is_str() {
            return Err(self.problem("expected a path in quotes"));
        }
        let path = self.parse(values::not_blank)?;
        Ok(if path == "-" { path.into() } else { self.file.folder().join(path) })
    }

    pub fn names(&self) -> Read<Vec<String>> {
        self.each("expected an array of names", |item| item.parse(values::not_blank))
    }

    /// A table as JSON, in which a date is its text.
    pub fn json_object(&self) -> Read<Map<String, Value>> {
        Ok(Map::from_iter(self.members(|entry| Ok((entry.key.to_owned(), entry.json()?)))?))
    }

    fn json(&self) -> Read<Value> {
        let number = match self.value.get_ref() {
            DeValue::String(text) => return Ok(text.to_string().into()),
            DeValue::Boolean(switch) => return Ok((*switch).into()),
            DeValue::Datetime(time) => return Ok(time.to_string().into()),
            DeValue::Table(_) => return self.json_object().map(Value::from),
            DeValue::Array(_) => return self.each("", Self::json).map(Value::from),
            DeValue::Integer(whole) => {
                i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(Number::from)
            }
            DeValue::Float(float) => float.as_str().parse().ok().and_then(Number::from_f64),
        };
        number.map(Value::from).ok_or_else(|| self.problem("expected a number that JSON can hold"))
    }

    /// An array of words, or one string with shell-style quoting.
    pub fn command(&self) -> Read<Vec<OsString>> {
        if !self.is_array() {
            return self.parse(values::command);
        }
        let words = self.each("", Self::text)?;
        if words.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(self.problem("expected a program, then its arguments"));
        }
        Ok(words.into_iter().map(OsString::from).collect())
    }
}
