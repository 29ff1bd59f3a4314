//! How a server process is started.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::windows_program;

#[derive(Clone, Default)]
pub struct Launch {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// Laid over the few variables that a server inherits. Later entries win.
    pub environment: Vec<(OsString, OsString)>,
    /// Ours, unless given.
    pub directory: Option<PathBuf>,
    /// The user and group ids to run as, on Unix.
    #[cfg_attr(not(unix), expect(dead_code))]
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
        let given = self.environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let search_path =
            given.map(|(_, value)| value.clone()).or_else(|| std::env::var_os("PATH"));
        windows_program::find(&program, &search_path.unwrap_or_default()).unwrap_or(program)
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
