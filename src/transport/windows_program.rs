//! Finds a program as a Windows shell does. The system itself tries only `.exe`, and so misses
//! `npx`, which is `npx.cmd`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// What can be started without naming an interpreter, in the shell's order.
const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];

pub fn find(program: &Path, search_path: &OsStr) -> Option<PathBuf> {
    let has = |extension: &&str| {
        program.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    };
    // A file with no such extension is never taken: beside `npx.cmd` lies `npx`, a Unix script.
    let runnable = |path: PathBuf| match EXTENSIONS.iter().any(has) {
        true => Some(path).filter(|path| path.is_file()),
        false => EXTENSIONS.iter().map(|it| path.with_added_extension(it)).find(|it| it.is_file()),
    };
    let found = if program.components().count() > 1 {
        runnable(program.to_owned())
    } else {
        // An empty entry would mean the working directory, which a pull request fills.
        let folders = std::env::split_paths(search_path).filter(|it| !it.as_os_str().is_empty());
        folders.map(|folder| folder.join(program)).find_map(runnable)
    };
    // This also turns slashes into the backslashes that cmd.exe needs.
    std::path::absolute(found?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gets_the_extension_that_a_shell_would_give_it() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for file in ["a/npx", "a/npx.cmd", "b/npx.exe", "a/uv.cmd", "a/uv.exe", "b/py3.12.exe"] {
            std::fs::create_dir_all(at(file).parent().unwrap()).unwrap();
            std::fs::write(at(file), "").unwrap();
        }
        let search_path = std::env::join_paths([at("a"), at("b")]).unwrap();
        for (name, file) in [
            ("npx", "a/npx.cmd"),
            ("npx.exe", "b/npx.exe"),
            ("uv", "a/uv.exe"),
            ("py3.12", "b/py3.12.exe"),
        ] {
            assert_eq!(find(Path::new(name), &search_path), Some(at(file)), "{name}");
        }
        assert_eq!(find(&at("a/npx"), OsStr::new("")), Some(at("a/npx.cmd")));
        assert_eq!(find(Path::new("absent"), &search_path), None);
    }
}
