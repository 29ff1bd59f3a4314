//! Builds a wheel and installs it into an empty environment, with uv or else pip.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::archive::Contents;
use super::mirror::Mirror;
use super::parcel::Parcel;
use super::workshop::{Stop, Workshop, product, unavailable};
use crate::collect::project::{declaring, document};
use crate::evidence::{Program, Release, Step};
use crate::spec::{Coordinate, Registry};
use crate::support::files;

const MANIFEST: &str = "pyproject.toml";
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

struct Tool<'s> {
    shop: &'s Workshop<'s>,
    is_uv: bool,
    /// For uv, which does not read pip's settings.
    index: Option<OsString>,
}

fn manifest_in(folder: &Path) -> Value {
    document(folder, &folder.join(MANIFEST)).unwrap_or_default()
}

pub(super) async fn from_path(
    path: &Path,
    shop: &Workshop<'_>,
    parcel: &mut Parcel,
) -> Result<(), Stop> {
    let (tool, mut sources, mut wheels) =
        (Tool::of(shop).await?, vec![path.to_owned()], Vec::new());
    if path.is_dir() {
        parcel.shipment.manifest = manifest_in(path);
        if let Some(name) = parcel.shipment.manifest["project"]["name"].as_str() {
            parcel.name = name.to_owned();
        }
        let mirror = Mirror::of(path, false, shop).await?;
        // setuptools would pack what an earlier build left there.
        if let Some(stale) = files::path_in(&mirror.root, &mirror.project.join("build/lib")) {
            fs::remove_dir_all(mirror.root.join(stale))?;
        }
        sources = with_siblings(&mirror);
    }
    for source in sources {
        let is_wheel = source.extension().is_some_and(|it| it.eq_ignore_ascii_case("whl"));
        wheels.push(if is_wheel { source } else { tool.build(&source, wheels.len()).await? });
    }
    let contents = Contents::of(&wheels[0])?;
    let python = describe(contents.text("METADATA").unwrap_or_default(), parcel);
    parcel.shipment.packed_files = contents.names;
    tool.install(wheels.into_iter().map(Into::into).collect(), python, parcel).await
}

pub(super) async fn from_index(
    coordinate: &Coordinate,
    shop: &Workshop<'_>,
    parcel: &mut Parcel,
) -> Result<(), Stop> {
    let pin = coordinate.version.as_ref().filter(|it| *it != "latest").map(|it| format!("=={it}"));
    let wanted = format!("{}{}", coordinate.name, pin.unwrap_or_default());
    Tool::of(shop).await?.install(vec![wanted.into()], None, parcel).await
}

/// The project, then the members of its workspace that are published along with it.
fn with_siblings(mirror: &Mirror) -> Vec<PathBuf> {
    let (mut folders, mut done) = (vec![mirror.project.clone()], 0);
    while let Some(folder) = folders.get(done).cloned() {
        done += 1;
        let manifest = manifest_in(&folder);
        let needs = manifest["project"]["dependencies"].as_array().into_iter().flatten();
        for (name, _) in needs.filter_map(|need| requirement(need.as_str()?)) {
            let is_member = mirror
                .above(&folder)
                .any(|it| manifest_in(it)["tool"]["uv"]["sources"][&name]["workspace"] == true);
            let sibling =
                is_member.then(|| declaring(&mirror.root, Registry::Pypi, &name)).flatten();
            let is_private = |it: &Path| {
                manifest_in(it)["project"]["classifiers"].to_string().contains("Private ::")
            };
            let sibling = sibling.and_then(|it| Some(it.parent()?.to_owned()));
            let sibling = sibling.filter(|it| !folders.contains(it) && !is_private(it));
            folders.extend(sibling);
        }
    }
    folders
}

impl<'s> Tool<'s> {
    async fn of(shop: &'s Workshop<'s>) -> Result<Self, Stop> {
        let given =
            |name: &str| shop.plan.tools.iter().rfind(|it| it.0 == name).map(|it| it.1.clone());
        let (is_uv, mut index) = (shop.has("uv"), None);
        if is_uv && given("UV_DEFAULT_INDEX").or(given("UV_INDEX_URL")).is_none() {
            index = given("PIP_INDEX_URL");
            if index.is_none() {
                let question = [PYTHON, "-m", "pip", "config", "get", "global.index-url"];
                let answer = shop.launch(&question, &shop.folder("elsewhere")?).output().await.ok();
                let answer = answer.filter(|it| it.status.success());
                index = answer.map(|it| String::from_utf8_lossy(&it.stdout).trim().into());
            }
        }
        Ok(Self { shop, is_uv, index })
    }

    async fn run(&self, step: Step, line: &str, more: Vec<OsString>) -> Result<(), Stop> {
        // A version manager reads the project's `.python-version` only from there.
        let project =
            more.last().map(PathBuf::from).filter(|it| self.is_uv && it.join(MANIFEST).exists());
        let folder = project.map_or_else(|| self.shop.folder("elsewhere"), Ok)?;
        let words = line.replace("PYTHON", PYTHON);
        let words = Vec::from_iter(words.split(' ').map(OsString::from).chain(more));
        let log = tempfile::tempdir_in(self.shop.folder("logs")?)?;
        files::hand_over(log.path(), self.shop.plan.user)?;
        let mut launch = self.shop.launch(&words, &folder);
        launch.environment.push(("PIP_LOG".into(), log.path().join("pip").into()));
        launch
            .environment
            .extend(self.index.clone().map(|index| ("UV_DEFAULT_INDEX".into(), index)));
        let done = self.shop.run(step, &launch).await;
        // Only its log tells an index that is down from one that lacks a package.
        let log = files::read_lossy(log.path().join("pip")).unwrap_or_default();
        match log
            .lines()
            .find(|line| line.contains("Could not fetch URL") && !line.contains(": 404 "))
        {
            Some(line) if done.is_err() => Err(unavailable("pip").with_excerpt([line]).into()),
            _ => done,
        }
    }

    /// uv builds the wheel from the sdist, as a release does.
    async fn build(&self, source: &Path, number: usize) -> Result<PathBuf, Stop> {
        let line = match (self.is_uv, source.is_dir()) {
            (true, true) => "uv build --no-sources --out-dir",
            (true, false) => "uv build --wheel --out-dir",
            (false, _) => "PYTHON -m pip wheel --no-deps --wheel-dir",
        };
        let to = self.shop.folder(&format!("packed-{number}"))?;
        self.run(Step::Pack, line, vec![to.clone().into(), source.into()]).await?;
        product(&to, "whl")
    }

    /// `python` is the range of versions that the package asks for.
    async fn install(
        &self,
        wanted: Vec<OsString>,
        python: Option<String>,
        parcel: &mut Parcel,
    ) -> Result<(), Stop> {
        let place = self.shop.folder("installed")?.join("environment");
        let (make, install) = match self.is_uv {
            true => ("uv venv --no-project", "uv pip install --python @"),
            false => ("PYTHON -m venv --without-pip", "PYTHON -m pip --python @ install"),
        };
        let range = python.filter(|_| self.is_uv).map(|range| format!("--python={range}").into());
        let made = self
            .run(Step::Install, make, range.into_iter().chain([place.clone().into()]).collect())
            .await;
        if let Err(Stop::Fault(setback)) = &made {
            return Err(unavailable(make)
                .with_excerpt(setback.output.iter().map(String::as_str))
                .into());
        }
        made?;
        let (before, after) = install.split_once(" @").unwrap_or_default();
        let more =
            [place.clone().into()].into_iter().chain(after.split_whitespace().map(OsString::from));
        self.run(Step::Install, before, more.chain(wanted).collect()).await?;
        read_installed(&place, self.shop, parcel)
    }
}

fn read_installed(place: &Path, shop: &Workshop, parcel: &mut Parcel) -> Result<(), Stop> {
    let children =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let libraries = children(&place.join("lib")).chain([place.join("Lib")]);
    parcel.folder =
        libraries.map(|it| it.join("site-packages")).find(|it| it.is_dir()).unwrap_or_default();
    let mut own = PathBuf::new();
    for folder in children(&parcel.folder) {
        let name = folder
            .file_name()
            .and_then(|it| it.to_str()?.strip_suffix(".dist-info")?.split_once('-'));
        let Some((name, version)) = name else { continue };
        parcel.shipment.resolved.insert(Registry::Pypi.normalized(name), version.to_owned());
        if Registry::Pypi.is_same_name(name, &parcel.name) {
            own.clone_from(&folder);
        }
    }
    let read = |name: &str| files::read_lossy(own.join(name)).unwrap_or_default();
    describe(&read("METADATA"), parcel);
    let points = ini::Ini::load_from_str_noescape(&read("entry_points.txt")).unwrap_or_default();
    // A compiled program is installed with no entry point.
    let (record, folder) = (read("RECORD"), format!("../{PROGRAMS}/"));
    let names = record.lines().filter_map(|line| line.split_once(&folder)?.1.split(',').next());
    let programs = names.filter(|name| !name.contains('/')).map(|name| {
        let name = name.trim_end_matches(".exe");
        let target = points.get_from(Some("console_scripts"), name).unwrap_or(name);
        (name.to_owned(), target.replace(' ', ""))
    });
    let Some((name, target)) = parcel.pick(&Vec::from_iter(programs), &shop.plan.script).cloned()
    else {
        return Ok(());
    };
    let module =
        target.split_once(':').map(|(module, _)| parcel.folder.join(module.replace('.', "/")));
    let is_there = |module: &PathBuf| {
        children(&module.with_file_name("")).any(|it| it.file_prefix() == module.file_name())
    };
    let links = place.join(PROGRAMS);
    parcel.launch = Some(shop.entry(&[links.join(&name)], Some(&links))?);
    let is_missing = module.is_some_and(|module| !is_there(&module));
    parcel.shipment.entry = Some(Program { name, target, is_missing, ..Program::default() });
    Ok(())
}

/// Reads core metadata into the shape of an index's JSON. Returns the Pythons that it asks for.
fn describe(metadata: &str, parcel: &mut Parcel) -> Option<String> {
    let metadata = metadata.replace("\r\n", "\n");
    let (head, readme) = metadata.split_once("\n\n").unwrap_or((&metadata, ""));
    let all = |name: &'static str| {
        head.lines()
            .filter_map(move |line| line.strip_prefix(name)?.strip_prefix(':'))
            .map(str::trim)
    };
    let one = |name| all(name).next();
    let links = all("Project-URL").filter_map(|link| link.split_once(','));
    let links = links.chain(one("Home-page").map(|url| ("Homepage", url)));
    let info = json!({
        "summary": one("Summary"),
        "license": one("License"),
        "license_expression": one("License-Expression"),
        "classifiers": Vec::from_iter(all("Classifier")),
        "project_urls": Map::from_iter(links.map(|(label, url)| (label.to_owned(), url.trim().into()))),
        "description": readme,
    });
    parcel.name = one("Name")?.to_owned();
    let version = one("Version")?.to_owned();
    parcel.release =
        Some(Release { registry: Registry::Pypi, version, document: json!({"info": info}) });
    let needs = all("Requires-Dist").filter(|need| !need.contains("extra =="));
    parcel.shipment.dependencies = needs.filter_map(requirement).collect();
    one("Requires-Python").map(str::to_owned)
}

/// The normalised name, and the range or the address.
fn requirement(line: &str) -> Option<(String, String)> {
    let line = line.split(';').next()?.trim();
    let (name, rest) = line.split_at(
        line.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(line.len()),
    );
    let wanted = rest.split_once(']').map_or(rest, |(_, after)| after);
    Some((Registry::Pypi.normalized(name), wanted.trim_matches([' ', '@', '(', ')']).to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn core_metadata_gives_the_release_and_what_it_needs() {
        let metadata = "Name: Notes_MCP\r\nVersion: 1.0\r\nLicense-Expression: MIT\r\n\
            Project-URL: Source, https://example.com/notes\r\nRequires-Dist: MCP[cli] (>=1.2)\r\n\
            Requires-Dist: a @ file:///a ; os_name == 'nt'\r\nRequires-Dist: b; extra == 'dev'\r\n\r\nSummary: no";
        let mut parcel = Parcel::default();
        describe(metadata, &mut parcel);
        let release = parcel.release.unwrap();
        assert_eq!((release.license(), release.description()), (Some("MIT"), None));
        assert_eq!(release.repository_url().unwrap(), "https://example.com/notes");
        assert_eq!(json!(parcel.shipment.dependencies), json!({"a": "file:///a", "mcp": ">=1.2"}));
    }
}
