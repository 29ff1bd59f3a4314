//! The environment variables that options may name.

use std::ffi::{OsStr, OsString};

pub struct Variables(Vec<(OsString, OsString)>);

impl Variables {
    pub fn of_process() -> Self {
        std::env::vars_os().collect()
    }

    pub(super) fn get(&self, name: &str) -> Option<&OsStr> {
        let is_named = |candidate: &OsStr| {
            if cfg!(windows) { candidate.eq_ignore_ascii_case(name) } else { candidate == name }
        };
        self.0.iter().find(|(candidate, _)| is_named(candidate)).map(|(_, value)| value.as_os_str())
    }
}

/// Lets a caller keep its own credentials out of a config's reach.
impl FromIterator<(OsString, OsString)> for Variables {
    fn from_iter<Pairs: IntoIterator<Item = (OsString, OsString)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().collect())
    }
}
