//! Reads what a repository says about the server in it. Nothing outside the source root is read.

mod dependencies;
mod manifest;
mod sdk;
mod server_json;

pub use manifest::{declaring, document};
pub use sdk::Measurement;
pub use server_json::line_at;

use std::path::{Path, PathBuf};

use crate::evidence::{Checkout, Manifest};
use crate::spec::Coordinate;

pub struct Project {
    /// Canonical, as `starts` are.
    pub root: PathBuf,
    /// Files or folders that belong to the server, surest first.
    pub starts: Vec<PathBuf>,
    pub origin: Origin,
}

/// Where the audited server's code comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Checkout,
    /// A deployment or a saved catalog, which can be of an older commit.
    Remote,
    /// A published package or image, which can be anyone's.
    Published,
    /// Only a package is audited.
    Nothing,
}

impl Project {
    pub fn checkout(&self, package: Option<&Coordinate>) -> Checkout {
        let declaring = package.and_then(|it| declaring(&self.root, it.registry, &it.name));
        let folders = self.folders(declaring.as_deref());
        let found = folders.iter().find_map(|&at| Some((at, server_json::read(&self.root, at)?)));
        let candidates = folders.iter().flat_map(|folder| manifest::all_in(folder));
        let mut candidates = declaring.iter().cloned().chain(candidates);
        let manifest = found.as_ref().and_then(|(folder, _)| {
            candidates.find_map(|path| {
                let is_beside_server_json = path.parent() == Some(*folder);
                Some(Manifest { is_beside_server_json, ..manifest::read(&self.root, &path)? })
            })
        });
        Checkout {
            server_json: found.map(|(_, file)| file),
            manifest,
            runs_server: self.origin == Origin::Checkout,
            is_package_alone: self.origin == Origin::Nothing,
        }
    }

    /// From `first` and each start upwards, and the root last.
    fn folders<'p>(&'p self, first: Option<&'p Path>) -> Vec<&'p Path> {
        let starts = first.into_iter().chain(self.starts.iter().map(PathBuf::as_path));
        let is_below = |path: &&Path| path.starts_with(&self.root) && *path != self.root;
        let folders = starts.flat_map(Path::ancestors).filter(is_below).filter(|at| at.is_dir());
        folders.chain([self.root.as_path()]).collect()
    }
}
