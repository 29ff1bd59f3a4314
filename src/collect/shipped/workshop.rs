//! A temporary folder in which package managers are run, and whose fault it is if one fails.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use crate::evidence::{Setback, Step};
use crate::support::{Console, Error, Exit, files};
use crate::text::Pattern;
use crate::transport::{Launch, Process};

const LONGEST_STEP: Duration = Duration::from_secs(30 * 60);
const MOST_ERRORS: usize = 50;
const LONGEST_LINE: usize = 400;
/// They would let a tool, or the installed server, see the source or its development packages.
const LEADING_BACK: [&str; 5] =
    ["NODE_PATH", "PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "npm_config_local_prefix"];

/// How npm, uv and pip say that the registry, the network or this machine is at fault.
static OUTAGE: Pattern = Pattern::new(
    &[],
    r"(^npm (?:error|ERR!) code (?:E5[0-9]{2}|E40[1378]|E429|ECONN\w+|ENOTFOUND|EAI_\w+|E\w*TIME\w*OUT|E\w+UNREACH|ENOTCACHED|ENOSPC|EBADPLATFORM|FETCH_ERROR|\w*CERT\w*|UNABLE_TO_\w+)|Failed to fetch|error sending request|HTTP status server error|network (?:was|is) disabled|could not be queried|No interpreter found|Failed to inspect Python interpreter|^\s*pyenv: |No module named pip|requires a different Python|No space left on device|HTTP error (?:5[0-9]{2}|429)|Max retries exceeded)",
);
static ERROR: Pattern = Pattern::new(&[], r"(Error\b|ENOENT|not found)");

pub struct Plan {
    /// The checkout is built already, so the scripts that only publishing runs are left out.
    pub is_built: bool,
    /// What the source's command runs, which decides among several programs.
    pub script: String,
    /// The variables of package managers.
    pub tools: Vec<(OsString, OsString)>,
    pub user: Option<(u32, u32)>,
    pub deadline: Option<Duration>,
}

pub(super) enum Stop {
    Fault(Setback),
    /// Nothing is known of the package.
    Unknown(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Unknown(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        let next_step = "Check that the project can be read, and that the disk has room.";
        Self::Unknown(Error::new(
            Exit::Unreachable,
            format!("cannot copy the package: {error}"),
            next_step,
        ))
    }
}

/// Dropping it deletes all that was installed.
pub struct Workshop<'c> {
    work: TempDir,
    pub(super) plan: Plan,
    pub(super) console: &'c Console,
}

impl<'c> Workshop<'c> {
    /// Nothing that runs here sees the programs or packages of `checkout`.
    pub fn open(mut plan: Plan, checkout: &Path, console: &'c Console) -> Result<Self, Error> {
        plan.tools = without_checkout(plan.tools, checkout);
        let work = files::scratch_folder(checkout, plan.user)?;
        Ok(Self { work, plan, console })
    }

    /// An empty folder, the first time that it is asked for.
    pub fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.work.path().join(name);
        fs::create_dir_all(&folder)?;
        files::hand_over(&folder, self.plan.user)?;
        Ok(folder)
    }

    pub(super) fn launch(&self, words: &[impl AsRef<OsStr>], folder: &Path) -> Launch {
        Launch::of(words, Some(folder), self.plan.tools.clone(), self.plan.user)
    }

    pub(super) fn has(&self, program: &str) -> bool {
        self.launch(&[program], self.work.path()).found().is_some()
    }

    /// `programs` come first on its `PATH`.
    pub(super) fn entry(
        &self,
        words: &[impl AsRef<OsStr>],
        programs: Option<&Path>,
    ) -> io::Result<Launch> {
        let search_path = self.launch(words, self.work.path()).search_path();
        let folders =
            programs.map(Path::to_owned).into_iter().chain(std::env::split_paths(&search_path));
        let environment =
            vec![("PATH".into(), std::env::join_paths(folders).map_err(io::Error::other)?)];
        Ok(Launch::of(words, Some(&self.folder("elsewhere")?), environment, self.plan.user))
    }

    pub(super) async fn run(&self, step: Step, launch: &Launch) -> Result<(), Stop> {
        let words = [&launch.program]
            .into_iter()
            .chain(&launch.arguments)
            .take(4)
            .map(|it| it.to_string_lossy());
        let words =
            words.take_while(|word| !word.starts_with("--") && !Path::new(&**word).is_absolute());
        let (shown, console) =
            (Vec::from_iter(words).join(" "), self.console.keeping_server_logs());
        let limit = self.plan.deadline.unwrap_or(LONGEST_STEP);
        let unknown = |how: String, next_step| {
            Error::new(Exit::Unreachable, format!("`{shown}` {how}"), next_step)
        };
        let ending = console
            .during(&format!("Running {shown}"), Process::run(launch, limit, &console))
            .await;
        let ending = ending.map_err(|error| {
            unknown(format!("could not start: {error}"), "Install it, and put it on PATH.")
        })?;
        let lines = console.server_logs().lines();
        lines.iter().for_each(|line| _ = console.redactor().hide_passwords(line));
        let error = match ending.status {
            Some(status) if status.success() => return Ok(()),
            Some(_) if lines.iter().all(|line| !OUTAGE.is_match(line)) => {
                return Err(Stop::Fault(self.setback(
                    step,
                    &format!("`{shown}` failed"),
                    &ending.last_lines,
                    &lines,
                    None,
                )));
            }
            Some(_) => unavailable(&shown),
            None => unknown(format!("took more than {} s", limit.as_secs()), "Raise --deadline."),
        };
        Err(error.with_excerpt(ending.last_lines.iter().map(String::as_str)).into())
    }

    /// Paths in `installed` become absolute from there, and those in the working folder relative.
    pub fn setback(
        &self,
        step: Step,
        cause: &str,
        output: &[String],
        all: &[String],
        installed: Option<&Path>,
    ) -> Setback {
        let work = self.work.path().to_string_lossy();
        let elsewhere = format!(
            "{}{}",
            self.work.path().join("elsewhere").display(),
            std::path::MAIN_SEPARATOR
        );
        let plain = |line: &String| {
            let line =
                installed.map_or(line.clone(), |it| line.replace(&*it.to_string_lossy(), ""));
            let line = line.replace(&elsewhere, "").replace(&*work, "");
            self.console.redactor().text(&line).shortened(LONGEST_LINE).unescaped().to_owned()
        };
        let errors = all.iter().filter(|line| ERROR.is_match(line)).take(MOST_ERRORS);
        Setback {
            step,
            cause: plain(&cause.to_owned()),
            output: output.iter().map(plain).collect(),
            errors: errors.map(plain).collect(),
        }
    }
}

pub(super) fn unavailable(command: &str) -> Error {
    let cause = format!("`{command}` failed for a reason that is not the package's");
    Error::new(
        Exit::Unreachable,
        cause,
        "Check the registry, its credentials and this machine, and run again.",
    )
}

/// The variables, less those and the folders of `PATH` that lead into `checkout`.
pub fn without_checkout(
    mut variables: Vec<(OsString, OsString)>,
    checkout: &Path,
) -> Vec<(OsString, OsString)> {
    variables.retain(|(name, _)| !LEADING_BACK.iter().any(|it| name == it));
    for (_, value) in variables.iter_mut().filter(|(name, _)| name.eq_ignore_ascii_case("PATH")) {
        let is_own = |folder: &PathBuf| {
            let is_of_packages = folder.ends_with("node_modules/.bin")
                || folder.with_file_name("pyvenv.cfg").exists();
            is_of_packages && files::path_in(checkout, folder).is_some()
        };
        *value = std::env::join_paths(std::env::split_paths(value).filter(|it| !is_own(it)))
            .unwrap_or_default();
    }
    variables
}

/// The one file that a tool has put into `folder` with this ending.
pub(super) fn product(folder: &Path, ending: &str) -> Result<PathBuf, Stop> {
    let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let found = paths.find(|path| path.extension().is_some_and(|it| it == ending));
    Ok(found.ok_or_else(|| io::Error::other(format!("packing made no .{ending} file")))?)
}
