//! How a process is started.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use tokio::process::Command;

#[derive(Clone, Default, PartialEq)]
pub struct Launch {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// Laid over the few variables that a server inherits. Later entries win.
    pub environment: Vec<(OsString, OsString)>,
    /// Ours, unless given.
    pub directory: Option<PathBuf>,
    /// The user and group ids to run as, on Unix.
    pub user: Option<(u32, u32)>,
}

/// All that a server inherits. Anything else could be a credential of the job.
#[cfg(not(windows))]
const INHERITED: &[&str] = &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
#[cfg(windows)]
const INHERITED: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
];

/// These install or build before they run, and two first runs at once can spoil their cache.
const BUILD_TOOLS: &[&str] = &[
    "bunx", "cargo", "docker", "dotnet", "go", "gradle", "gradlew", "mvn", "mvnw", "npm", "npx",
    "pnpm", "pnpx", "podman", "yarn",
];

impl Launch {
    /// `words` are the program and its arguments.
    pub fn of(
        words: &[impl AsRef<OsStr>],
        folder: Option<&Path>,
        environment: Vec<(OsString, OsString)>,
        user: Option<(u32, u32)>,
    ) -> Self {
        let directory = folder.map(|it| std::path::absolute(it).unwrap_or_else(|_| it.into()));
        let mut words = words.iter().map(|word| word.as_ref().to_owned());
        let program = words.next().unwrap_or_default();
        // Platforms disagree on whose working directory a relative program starts from.
        let program = match &directory {
            Some(at) if Path::new(&program).components().count() > 1 => at.join(program).into(),
            _ => program,
        };
        Self { program, arguments: words.collect(), environment, directory, user }
    }

    /// For a tool that answers a question. It stays in our process group, and so gets our signals.
    pub async fn output(&self) -> io::Result<Output> {
        self.command().stdin(Stdio::null()).output().await
    }

    pub fn search_path(&self) -> OsString {
        let given = self.environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        given.map(|(_, it)| it.clone()).or_else(|| std::env::var_os("PATH")).unwrap_or_default()
    }

    /// The file that would be run, if there is one.
    pub fn found(&self) -> Option<PathBuf> {
        let program = self.executable();
        if program.components().count() > 1 {
            return Some(program).filter(|path| path.is_file());
        }
        let within =
            |folder| self.directory.clone().unwrap_or_default().join(folder).join(&program);
        std::env::split_paths(&self.search_path()).map(within).find(|path| path.is_file())
    }

    pub fn may_build_first(&self) -> bool {
        Path::new(&self.program)
            .file_stem()
            .is_some_and(|stem| BUILD_TOOLS.iter().any(|tool| stem == *tool))
    }

    fn executable(&self) -> PathBuf {
        let program = PathBuf::from(&self.program);
        if !cfg!(windows) {
            return program;
        }
        find_on_windows(&program, &self.search_path()).unwrap_or(program)
    }

    pub(super) fn command(&self) -> Command {
        let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(self.executable());
        command.args(&self.arguments).env_clear().envs(inherited).envs(self.environment.clone());
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        #[cfg(unix)]
        if let Some((user, group)) = self.user {
            command.uid(user).gid(group);
        }
        command
    }
}

/// What can be started without naming an interpreter, in the shell's order.
const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];

pub fn find_on_windows(program: &Path, search_path: &OsStr) -> Option<PathBuf> {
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
            assert_eq!(find_on_windows(Path::new(name), &search_path), Some(at(file)), "{name}");
        }
        assert_eq!(find_on_windows(&at("a/npx"), OsStr::new("")), Some(at("a/npx.cmd")));
        assert_eq!(find_on_windows(Path::new("absent"), &search_path), None);
    }
}
