//! The `${...}` of a client's file.

use std::path::{MAIN_SEPARATOR_STR, Path};

use crate::config::Variables;
use crate::config::settings::hide_variable;
use crate::config::values::Parsed;
use crate::text::Redactor;

pub(super) struct Placeholders<'a> {
    /// Absolute.
    pub workspace: &'a Path,
    pub variables: &'a Variables,
    pub redactor: &'a Redactor,
}

impl Placeholders<'_> {
    /// What a variable holds is never expanded again.
    pub fn fill(&self, text: &str) -> Parsed<String> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, opened)) = rest.split_once("${") {
            let end = closing_brace(opened).ok_or("a `${` is never closed")?;
            filled += before;
            filled += &self.value(&opened[..end])?;
            rest = &opened[end + 1..];
        }
        Ok(filled + rest)
    }

    fn value(&self, inner: &str) -> Parsed<String> {
        let (name, default) = match inner.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inner, None),
        };
        let name = match name {
            "workspaceFolder" | "workspaceRoot" => return Ok(self.workspace.display().to_string()),
            "workspaceFolderBasename" => {
                return Ok(self.workspace.file_name().unwrap_or_default().display().to_string());
            }
            "pathSeparator" | "/" => return Ok(MAIN_SEPARATOR_STR.to_owned()),
            "userHome" if cfg!(windows) => "USERPROFILE",
            "userHome" => "HOME",
            name => name.strip_prefix("env:").unwrap_or(name),
        };
        if name.contains(':') {
            return Err(format!(
                "only an editor can fill in ${{{name}}}; write ${{env:NAME}} and set that variable"
            ));
        }
        let value = self.variables.get(name).map(|value| value.to_string_lossy().into_owned());
        match (value.filter(|value| !value.is_empty() || default.is_none()), default) {
            (Some(value), _) => {
                hide_variable(name, &value, self.redactor);
                Ok(value)
            }
            (None, Some(default)) if default.matches("${").count() > MOST_NESTED => {
                Err("its defaults are nested too deeply".to_owned())
            }
            (None, Some(default)) => self.fill(default),
            (None, None) => Err(format!("the environment variable {name} is not set")),
        }
    }
}

const MOST_NESTED: usize = 8;

fn closing_brace(opened: &str) -> Option<usize> {
    let mut depth = 1;
    opened.find(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    })
}
