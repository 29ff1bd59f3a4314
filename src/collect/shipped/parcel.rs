//! A package on its way to being started, with all that is known of it so far.

use std::path::{Path, PathBuf};

use super::mirror;
use crate::evidence::{Format, Lookup, PackageEvidence, Release, Setback, Shipment, Step};
use crate::spec::{Coordinate, Registry};
use crate::transport::Launch;

const MOST_FILES: usize = 20_000;

#[derive(Default)]
pub struct Parcel {
    pub name: String,
    /// Its own metadata, in the shape that its registry would give it.
    pub release: Option<Release>,
    pub shipment: Shipment,
    /// The folder that it was packed from.
    pub project: Option<PathBuf>,
    /// Where its files are installed.
    pub folder: PathBuf,
    /// Its entry, with no arguments or variables of the user's. None if that cannot be started.
    pub launch: Option<Launch>,
}

impl Parcel {
    pub(super) fn new(format: Format, path: &Path) -> Self {
        Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            shipment: Shipment { format, ..Shipment::default() },
            project: path.is_dir().then(|| path.to_owned()),
            ..Self::default()
        }
    }

    /// Of several programs: the one that `script` names, else the one named like the package.
    pub(super) fn pick<'p>(
        &mut self,
        programs: &'p [(String, String)],
        script: &str,
    ) -> Option<&'p (String, String)> {
        self.shipment.programs = programs.iter().map(|(name, _)| name.clone()).collect();
        let own_name = self.name.rsplit('/').next().unwrap_or_default();
        let is_alone = programs.windows(2).all(|pair| pair[0].1 == pair[1].1);
        let usual = programs
            .iter()
            .find(|(name, _)| is_alone || self.registry().is_same_name(name, own_name));
        let by_name = programs.iter().find(|(name, _)| Path::new(script).ends_with(name));
        let by_path = programs
            .iter()
            .find(|(_, target)| Path::new(script).ends_with(target.trim_start_matches("./")));
        by_name.or(usual.and(by_path)).or(usual)
    }

    fn registry(&self) -> Registry {
        if self.shipment.format == Format::Python { Registry::Pypi } else { Registry::Npm }
    }

    pub fn evidence(&self) -> PackageEvidence {
        let mut shipment = self.shipment.clone();
        if self.launch.is_none() {
            let (cause, output, errors) =
                ("its entry cannot be started".to_owned(), Vec::new(), Vec::new());
            shipment.setback.get_or_insert(Setback { step: Step::Start, cause, output, errors });
        }
        let kept = if shipment.setback.is_some() { MOST_FILES } else { 0 };
        shipment.packed_files.truncate(kept);
        shipment.source_files =
            self.project.iter().flat_map(|it| mirror::files_in(it)).take(kept).collect();
        let coordinate =
            Coordinate { registry: self.registry(), name: self.name.clone(), version: None };
        let lookup = self.release.clone().map_or(Lookup::NoVersion, Lookup::Found);
        PackageEvidence {
            shipment: Some(shipment),
            ..PackageEvidence::new(coordinate, lookup, None)
        }
    }
}
