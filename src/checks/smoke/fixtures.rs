//! What stands for the placeholders in a server's command.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{fs, io};

use tempfile::TempDir;

use crate::checks::security::Canary;
use crate::collect::{ServerPlan, Target};
use crate::support::{Error, Exit, files};

pub(super) const ROOT: &str = "{mcpscore_fs_root}";
pub(super) const ORIGIN: &str = "{mcpscore_allowed_origin}";
pub(super) const OUTSIDE: &str = "root-beside";

/// The folder and the origin that a server is started with.
#[derive(Default)]
pub struct Fixtures {
    /// Holds the root, and a folder beside it whose name starts alike.
    pub(super) folder: Option<(TempDir, PathBuf)>,
    pub(super) allowed: Option<Canary>,
}

impl Fixtures {
    /// Makes what the server's command and variables ask for, and fills it in.
    pub async fn for_server(server: &mut ServerPlan) -> Result<Self, Error> {
        Self::make(server).await.map_err(|error| {
            let cause =
                format!("cannot make the folder or the listener for the server's command: {error}");
            Error::new(Exit::Unreachable, cause, "Check the temporary folder.")
        })
    }

    async fn make(server: &mut ServerPlan) -> io::Result<Self> {
        let mut fixtures = Self::default();
        let (Target::Stdio(launch) | Target::Http { start: Some(launch), .. }) = &mut server.target
        else {
            return Ok(fixtures);
        };
        let values = launch.environment.iter_mut().map(|(_, value)| value);
        let mut words = Vec::from_iter(launch.arguments.iter_mut().chain(values));
        let has = |words: &[&mut OsString], mark| {
            words.iter().any(|it| it.to_string_lossy().contains(mark))
        };
        let mut fills = Vec::new();
        if has(&words, ROOT) {
            let folder = tempfile::Builder::new().prefix("mcpscore-").tempdir()?;
            let real = files::real(folder.path())?;
            for path in [real.clone(), real.join("root"), real.join(OUTSIDE)] {
                fs::create_dir_all(&path)?;
                files::hand_over(&path, launch.user)?;
            }
            fills.push((ROOT, real.join("root").display().to_string()));
            fixtures.folder = Some((folder, real));
        }
        if has(&words, ORIGIN) {
            let canary = Canary::start(None).await?;
            fills.push((ORIGIN, canary.url("").trim_end_matches('/').to_owned()));
            fixtures.allowed = Some(canary);
        }
        for (mark, value) in fills {
            for word in words.iter_mut().filter(|it| it.to_string_lossy().contains(mark)) {
                **word = word.to_string_lossy().replace(mark, &value).into();
            }
        }
        Ok(fixtures)
    }
}
