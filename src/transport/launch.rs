//! How a server process is started.

use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Default)]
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
