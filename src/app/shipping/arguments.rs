//! What the installed entry is given: the source's arguments and variables, fit for another folder.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::collect::project::document;
use crate::config::{Settings, values};
use crate::support::files;
use crate::text::is_listed;

/// What stands before the script, apart from options.
const RUNNERS: &str = "bun bunx cross-env deno dlx env exec hatch node nodejs npm npx pdm pipenv \
    pipx pnpm poetry py python run run-script ts-node tsx uv uvx yarn";
const MANAGERS: &str = "bun npm pnpm yarn";
/// Options of those that take the next word as their value.
const WITH_VALUE: &str = "--conditions --config --cwd --dir --directory --disable-warning --env-file \
    --env-file-if-exists --experimental-loader --extra --filter --from --group --import --loader \
    --package --prefix --preload --project --python --require --tsconfig --watch-path --with \
    --workspace -C -W -X -p -r -w";

fn name_of(word: &OsStr) -> String {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".exe")
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        .to_owned()
}

/// Where the source's server runs.
pub(super) fn working_folder(settings: &Settings) -> PathBuf {
    let command = settings.subject.server().and_then(|server| server.endpoint.command());
    let folder = command.and_then(|command| command.folder.as_deref());
    let of_config =
        settings.config_path.as_deref().and_then(Path::parent).filter(|_| command.is_none());
    files::real(&Path::new(".").join(folder.or(of_config).unwrap_or(Path::new(""))))
        .unwrap_or_default()
}

/// The script or program that the source's command runs, and the words after it.
pub(super) fn of_source(settings: &Settings) -> (OsString, Vec<OsString>) {
    let Some(command) = settings.subject.server().and_then(|it| it.endpoint.command()) else {
        return Default::default();
    };
    let (script, mut after) = split(&command.words);
    let folder = working_folder(settings);
    let manifest = document(&folder, &folder.join("package.json")).unwrap_or_default();
    let line = manifest["scripts"][&*script.to_string_lossy()].as_str();
    let line = line.filter(|_| is_listed(MANAGERS, &name_of(&command.words[0])));
    let Some(Ok(words)) = line.and_then(|line| line.rsplit("&&").next()).map(values::command)
    else {
        return (script, after);
    };
    after.retain(|word| word != "--");
    let (script, own) = split(&words);
    (script, [own, after].concat())
}

fn split(words: &[OsString]) -> (OsString, Vec<OsString>) {
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        let text = word.to_string_lossy();
        let is_variable = text.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '/']));
        if is_listed(WITH_VALUE, &text) {
            rest.next();
        } else if !(text.starts_with('-') || is_variable || is_listed(RUNNERS, &name_of(word))) {
            return (word.clone(), rest.cloned().collect());
        }
    }
    Default::default()
}

pub(super) fn of_entry(settings: &Settings) -> Vec<OsString> {
    let given = settings.options.package.arguments.as_ref().map(|words| words.0.clone());
    let folder = working_folder(settings);
    given
        .unwrap_or_else(|| of_source(settings).1)
        .iter()
        .map(|word| anchored(word, &folder))
        .collect()
}

pub(super) fn variables(settings: &Settings) -> Vec<(OsString, OsString)> {
    let folder = working_folder(settings);
    let all = of_env_files(settings, &folder).into_iter().chain(settings.environment.clone());
    all.map(|(name, value)| (name, anchored(&value, &folder))).collect()
}

/// Those that the source's runner reads by `--env-file`.
fn of_env_files(settings: &Settings, folder: &Path) -> Vec<(OsString, OsString)> {
    let command = settings.subject.server().and_then(|it| it.endpoint.command());
    let words = command.iter().flat_map(|it| &it.words).filter_map(|word| word.to_str());
    let words = Vec::from_iter(words.flat_map(|word| word.splitn(2, '=')));
    let named = words.windows(2).filter(|pair| pair[0].starts_with("--env-file"));
    let files = named.filter_map(|pair| files::read_lossy(folder.join(pair[1])).ok());
    let files =
        Vec::from_iter(files.filter_map(|text| ini::Ini::load_from_str_noescape(&text).ok()));
    let all = files.iter().flat_map(|file| file.general_section().iter());
    all.map(|(name, value)| (name.trim_start_matches("export ").into(), value.into())).collect()
}

/// A bare word may be a path or a subcommand, so it stays, and leads from `elsewhere` where it did.
#[cfg(unix)]
pub(super) fn link_bare_words(settings: &Settings, elsewhere: &Path) {
    let folder = working_folder(settings);
    for word in of_entry(settings).iter().map(Path::new) {
        if word.is_relative()
            && word.file_name() == Some(word.as_os_str())
            && folder.join(word).exists()
        {
            let _named_twice = std::os::unix::fs::symlink(folder.join(word), elsewhere.join(word));
        }
    }
}

/// A path that the user gives still has to lead there. A bare word is left alone.
fn anchored(word: &OsStr, folder: &Path) -> OsString {
    let Some(text) = word.to_str() else { return word.into() };
    let at = text.find('=').filter(|_| text.starts_with('-')).map_or(0, |at| at + 1);
    let (option, path) = text.split_at(at);
    match files::real(&folder.join(path)) {
        Ok(real) if path.contains(['.', '/']) && Path::new(path).is_relative() => {
            format!("{option}{}", real.display()).into()
        }
        _ => word.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_after_the_script_are_the_entrys() {
        for (command, script, after) in [
            ("node --import ./hook.js dist/a.js serve -v", "dist/a.js", "serve -v"),
            ("uv run --quiet --directory x notes --port 1", "notes", "--port 1"),
            (".venv/bin/python3.12 -m notes.cli run", "notes.cli", "run"),
            ("env MODE=a npx -y tsx src/a.ts", "src/a.ts", ""),
            (".venv/bin/notes stdio", ".venv/bin/notes", "stdio"),
        ] {
            let (found, words) = split(&values::command(command).unwrap());
            assert_eq!((found, words.join(OsStr::new(" "))), (script.into(), after.into()));
        }
    }
}
