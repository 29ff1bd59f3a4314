//! Reads a tarball or a zip file. None may be too large, or name a place outside itself.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path};

use flate2::bufread::GzDecoder;
use zip::ZipArchive;

use crate::support::{Error, files};
use crate::text::decode_lossy;

const MOST_MEBIBYTES: u64 = 1024;
const MOST_ENTRIES: usize = 200_000;
const LARGEST_MANIFEST: u64 = 8 << 20;
const MANIFESTS: [&str; 3] = ["package.json", "manifest.json", "PKG-INFO"];

#[derive(Default)]
pub(super) struct Contents {
    /// Without a tarball's top folder.
    pub names: Vec<String>,
    /// The manifests at its top, and a wheel's `METADATA`, by their file names.
    texts: BTreeMap<String, String>,
    bytes: u64,
}

impl Contents {
    pub fn of(path: &Path) -> Result<Self, Error> {
        let mut contents = Self::default();
        let is_zip = path
            .extension()
            .is_some_and(|it| ["whl", "mcpb"].iter().any(|end| it.eq_ignore_ascii_case(end)));
        let read = File::open(path).and_then(|file| {
            within_limit(file.metadata()?.len())?;
            if is_zip { contents.read_zip(file) } else { contents.read_tarball(file) }
        });
        read.map(|()| contents).map_err(|error| {
            let next_step =
                "Name an npm tarball, a wheel, an sdist or a bundle as its tool made it.";
            Error::usage(format!("cannot use the archive {}: {error}", path.display()), next_step)
        })
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts.get(name).map(String::as_str)
    }

    fn read_zip(&mut self, file: File) -> io::Result<()> {
        let mut archive = ZipArchive::new(BufReader::new(file))?;
        for at in 0..archive.len() {
            let entry = archive.by_index(at)?;
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            stays_inside(&name)?;
            self.add(name, entry.size(), entry)?;
        }
        Ok(())
    }

    fn read_tarball(&mut self, file: File) -> io::Result<()> {
        // The limit also holds for long names, which are read with the header.
        let unpacked = GzDecoder::new(BufReader::new(file)).take(MOST_MEBIBYTES << 20);
        for entry in tar::Archive::new(unpacked).entries()? {
            let entry = entry?;
            let name = entry.path()?.to_string_lossy().into_owned();
            stays_inside(&name)?;
            if let Some(target) = entry.link_name()? {
                stays_inside(&Path::new(&name).with_file_name("").join(target).to_string_lossy())?;
            }
            let below_top = name.trim_start_matches("./").split_once('/').unwrap_or_default().1;
            self.add(below_top.to_owned(), entry.size(), entry)?;
        }
        Ok(())
    }

    fn add(&mut self, name: String, size: u64, content: impl Read) -> io::Result<()> {
        self.bytes = self.bytes.saturating_add(size);
        within_limit(self.bytes)?;
        if self.names.len() == MOST_ENTRIES {
            return Err(io::Error::other(format!("it has more than {MOST_ENTRIES} files")));
        }
        let of_wheel = name.split_once(".dist-info/").filter(|(top, _)| !top.contains('/'));
        let key = of_wheel.map_or(name.as_str(), |(_, key)| key);
        if MANIFESTS.contains(&key) || (of_wheel.is_some() && key == "METADATA") {
            let mut bytes = Vec::new();
            content.take(LARGEST_MANIFEST).read_to_end(&mut bytes)?;
            self.texts.insert(key.to_owned(), decode_lossy(&bytes).0);
        }
        self.names.push(name);
        Ok(())
    }
}

/// For a zip file that [`Contents::of`] has accepted. Links are left out.
pub(super) fn unzip(path: &Path, to: &Path, owner: Option<(u32, u32)>) -> io::Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
    for at in 0..archive.len() {
        let entry = archive.by_index(at)?;
        let Some(name) = entry.enclosed_name().filter(|_| entry.is_file()) else { continue };
        let (path, size) = (to.join(name), entry.size());
        fs::create_dir_all(path.with_file_name(""))?;
        let mut file = File::create(&path)?;
        #[cfg(unix)]
        if entry.unix_mode().is_some_and(|mode| mode & 0o111 != 0) {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        io::copy(&mut entry.take(size), &mut file)?;
        path.ancestors()
            .take_while(|it| *it != to)
            .try_for_each(|it| files::hand_over(it, owner))?;
    }
    Ok(())
}

fn within_limit(bytes: u64) -> io::Result<()> {
    match bytes > MOST_MEBIBYTES << 20 {
        true => Err(io::Error::other(format!("it holds more than {MOST_MEBIBYTES} MiB"))),
        false => Ok(()),
    }
}

fn stays_inside(name: &str) -> io::Result<()> {
    let slashed = name.replace('\\', "/");
    let depth = Path::new(&slashed).components().try_fold(0_usize, |depth, step| match step {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    depth
        .map(drop)
        .ok_or_else(|| io::Error::other(format!("its entry {name:.100} leads out of it")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_not_climb_out_and_a_size_is_refused_before_it_is_read() {
        assert!(["a/b", "./a/../b"].iter().all(|name| stays_inside(name).is_ok()));
        assert!(
            ["../a", "/a", "a/../../b", "a\\..\\..\\b"]
                .iter()
                .all(|name| stays_inside(name).is_err())
        );
        let error =
            Contents::default().add("package.json".into(), 2 << 30, io::repeat(0)).unwrap_err();
        assert!(error.to_string().contains("1024 MiB"));
    }
}
