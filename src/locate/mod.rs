//! Maps a catalog's items to the lines of source that define them.

use std::path::Path;

use crate::report::SubjectKind;

/// Something to find. A server is found where it is constructed, a skill in its `SKILL.md`.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub kind: SubjectKind,
    pub name: String,
    pub description: Option<String>,
    pub uri: Option<String>,
}

/// Lines counted from 1, in a path relative to the root and written with forward slashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lines {
    pub path: String,
    pub line: u32,
    pub end_line: u32,
}

/// One answer for each of `wanted`. `entry`, the script or folder that the command names, breaks ties.
pub fn locate(_root: &Path, _entry: Option<&Path>, wanted: &[Wanted]) -> Vec<Option<Lines>> {
    vec![None; wanted.len()]
}
