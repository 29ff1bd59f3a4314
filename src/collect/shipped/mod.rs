//! Packs a project and installs the result, as its publisher and then a user would.

mod archive;
mod bundle;
mod mirror;
mod npm;
mod parcel;
mod python;
mod workshop;

pub use parcel::Parcel;
pub use workshop::{Plan, Workshop, without_checkout};

use std::path::Path;

use crate::evidence::Format;
use crate::spec::{Coordinate, Registry};
use crate::support::{Error, files};
use workshop::Stop;

/// `path` is a project's folder or an archive. A fault of the package is in the parcel, and no error.
pub async fn install(path: &Path, shop: &Workshop<'_>) -> Result<Parcel, Error> {
    let unusable = |fault: &str, next_step| {
        Error::usage(format!("the package {} {fault}", path.display()), next_step)
    };
    let path = &files::real(path)
        .map_err(|_| unusable("was not found", "Check the path, and build it first."))?;
    let has = |name: &str| path.join(name).is_file();
    let is_python = has("pyproject.toml") || has("setup.py");
    let name = path.to_string_lossy().to_ascii_lowercase();
    let format = match () {
        // Beside a Python project, a package.json with no program is its tooling's.
        _ if has("package.json") && (!is_python || npm::has_program(path)) => Format::Npm,
        _ if is_python => Format::Python,
        _ if path.is_dir() => {
            return Err(unusable(
                "has no package.json or pyproject.toml",
                "Name the project's folder.",
            ));
        }
        _ if name.ends_with(".mcpb") => Format::Bundle,
        _ if name.ends_with(".whl") || archive::Contents::of(path)?.text("PKG-INFO").is_some() => {
            Format::Python
        }
        _ => Format::Npm,
    };
    let mut parcel = Parcel::new(format, path);
    let done = match format {
        Format::Npm => npm::from_path(path, shop, &mut parcel).await,
        Format::Python => python::from_path(path, shop, &mut parcel).await,
        Format::Bundle => bundle::unpack(path, shop, &mut parcel),
    };
    concluded(done, parcel)
}

/// A published release.
pub async fn fetch(coordinate: &Coordinate, shop: &Workshop<'_>) -> Result<Parcel, Error> {
    let format = if coordinate.registry == Registry::Npm { Format::Npm } else { Format::Python };
    let mut parcel = Parcel { name: coordinate.name.clone(), ..Parcel::new(format, Path::new("")) };
    let done = match format {
        Format::Npm => npm::from_registry(coordinate, shop, &mut parcel).await,
        _ => python::from_index(coordinate, shop, &mut parcel).await,
    };
    concluded(done, parcel)
}

fn concluded(done: Result<(), Stop>, mut parcel: Parcel) -> Result<Parcel, Error> {
    match done {
        Ok(()) => {}
        Err(Stop::Fault(setback)) => parcel.shipment.setback = Some(setback),
        Err(Stop::Unknown(error)) => return Err(error),
    }
    Ok(parcel)
}
