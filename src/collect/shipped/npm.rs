//! Packs with the project's own package manager, and installs with npm, as `npx` does.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::archive::Contents;
use super::mirror::Mirror;
use super::parcel::Parcel;
use super::workshop::{Stop, Workshop, product};
use crate::collect::project::{declaring, document};
use crate::evidence::{Program, Release, Step};
use crate::spec::{Coordinate, Registry};
use crate::support::{Error, Exit, files};
use crate::text;

const MANIFEST: &str = "package.json";
const LOCK_FILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];
const INSTALL: &str = "npm install --no-audit --no-fund --no-package-lock --prefer-online --prefix";
/// A script with one of these could write into the real `node_modules` through a link.
const EDITING_MODULES: [&str; 4] =
    ["node_modules/", "patch-package", "prisma generate", "ts-patch"];
const LONGEST_FIRST_LINE: usize = 200;

fn manifest_in(folder: &Path) -> Value {
    document(folder, &folder.join(MANIFEST)).unwrap_or_default()
}

pub(super) fn has_program(project: &Path) -> bool {
    !manifest_in(project)["bin"].is_null()
}

pub(super) async fn from_path(
    path: &Path,
    shop: &Workshop<'_>,
    parcel: &mut Parcel,
) -> Result<(), Stop> {
    let mut tarballs = vec![path.to_owned()];
    if path.is_dir() {
        let manifest = manifest_in(path);
        let bundles =
            ["bundleDependencies", "bundledDependencies"].iter().any(|it| !manifest[it].is_null());
        let scripts = manifest["scripts"].to_string();
        let copies = bundles || EDITING_MODULES.iter().any(|it| scripts.contains(it));
        describe(manifest, parcel);
        // What it asks for counts only once its package manager has rewritten that.
        parcel.shipment.dependencies.clear();
        tarballs = pack_with_siblings(&Mirror::of(path, copies, shop).await?, shop).await?;
    }
    let contents = Contents::of(&tarballs[0])?;
    let manifest =
        contents.text(MANIFEST).and_then(|text| text::json::parse(text).ok()).ok_or_else(|| {
            Error::usage(
                format!("{} has no readable {MANIFEST}", path.display()),
                "Make it with `npm pack`.",
            )
        })?;
    describe(manifest, parcel);
    parcel.shipment.packed_files = contents.names;
    install(tarballs.into_iter().map(Into::into).collect(), shop, parcel).await
}

pub(super) async fn from_registry(
    coordinate: &Coordinate,
    shop: &Workshop<'_>,
    parcel: &mut Parcel,
) -> Result<(), Stop> {
    let wanted =
        format!("{}@{}", coordinate.name, coordinate.version.as_deref().unwrap_or("latest"));
    install(vec![wanted.into()], shop, parcel).await
}

/// A bundle's manifest has the same members.
pub(super) fn describe(manifest: Value, parcel: &mut Parcel) {
    if let Some(name) = manifest["name"].as_str() {
        parcel.name = name.to_owned();
    }
    let version = manifest["version"].as_str().unwrap_or_default().to_owned();
    let document = json!({"versions": {&version: manifest}});
    parcel.release = Some(Release { registry: Registry::Npm, version, document });
    parcel.shipment.dependencies = members(&manifest["dependencies"]).into_iter().collect();
    parcel.shipment.manifest = manifest;
}

fn members(table: &Value) -> Vec<(String, String)> {
    let members = table.as_object().into_iter().flatten();
    members.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect()
}

/// The project's tarball, then those of the workspace's packages that are published along with it.
async fn pack_with_siblings(mirror: &Mirror, shop: &Workshop<'_>) -> Result<Vec<PathBuf>, Stop> {
    let (manager, mut folders, mut tarballs) =
        (manager(mirror, shop), vec![mirror.project.clone()], Vec::new());
    while let Some(folder) = folders.get(tarballs.len()).cloned() {
        let to = shop.folder(&format!("packed-{}", tarballs.len()))?;
        tarballs.push(pack(&folder, &to, manager, mirror, shop).await?);
        for (name, wanted) in members(&manifest_in(&folder)["dependencies"]) {
            let sibling = sibling(&name, &wanted, &folder, mirror);
            let sibling =
                sibling.filter(|it| !folders.contains(it) && manifest_in(it)["private"] != true);
            folders.extend(sibling);
        }
    }
    Ok(tarballs)
}

fn sibling(name: &str, wanted: &str, folder: &Path, mirror: &Mirror) -> Option<PathBuf> {
    let is_in_workspace = mirror.above(folder).any(|it| !manifest_in(it)["workspaces"].is_null());
    let installed =
        mirror.above(folder).find_map(|it| files::real(&it.join("node_modules").join(name)).ok());
    let is_installed = |it: &PathBuf| {
        !it.starts_with(&mirror.root) || it.iter().any(|step| step == "node_modules")
    };
    let may_be = wanted.starts_with("workspace:") || (is_in_workspace && !wanted.contains(':'));
    match installed.filter(|_| may_be) {
        Some(installed) => Some(installed).filter(|it| !is_installed(it)),
        None if may_be => Some(declaring(&mirror.root, Registry::Npm, name)?.parent()?.to_owned()),
        None => None,
    }
}

/// npm stands in for one that is not installed, unless the manifest needs that one's rewriting.
fn manager(mirror: &Mirror, shop: &Workshop) -> &'static str {
    let own = mirror.above(&mirror.project).find_map(|folder| {
        let manifest = manifest_in(folder);
        let named = manifest["packageManager"].as_str().and_then(|it| it.split('@').next());
        let fits = |(lock, tool): &(&str, &str)| {
            named.map_or(folder.join(lock).exists(), |it| it == *tool)
        };
        LOCK_FILES.into_iter().find(fits).map(|(_, tool)| tool)
    });
    let text = manifest_in(&mirror.project)["dependencies"].to_string();
    own.filter(|tool| {
        shop.has(tool) || text.contains("\"workspace:") || text.contains("\"catalog:")
    })
    .unwrap_or("npm")
}

async fn pack(
    folder: &Path,
    to: &Path,
    manager: &str,
    mirror: &Mirror,
    shop: &Workshop<'_>,
) -> Result<PathBuf, Stop> {
    let (manifest, run) = (manifest_in(folder), async |words: &[&str]| {
        let mut launch = shop.launch(&[&[manager], words].concat(), folder);
        // pnpm would take the linked packages of the copy for missing ones.
        let trusting = ["npm_config_verify_deps_before_run", "pnpm_config_verify_deps_before_run"];
        launch.environment.extend(
            trusting.iter().filter(|_| manager == "pnpm").map(|it| (it.into(), "false".into())),
        );
        shop.run(Step::Pack, &launch).await
    });
    let has_script = |name: &str| manifest["scripts"][name].is_string();
    let mut targets = manifest["bin"]
        .as_str()
        .map(Into::into)
        .into_iter()
        .chain(members(&manifest["bin"]).into_iter().map(|it| it.1));
    let is_built = shop.plan.is_built && targets.all(|it: String| folder.join(it).exists());
    let prepares = !is_built && has_script("prepublishOnly");
    let needs_tools =
        prepares || has_script("prepack") || has_script("prepare") || manager != "npm";
    let declares =
        ["dependencies", "devDependencies"].iter().any(|it| !members(&manifest[it]).is_empty());
    if needs_tools && declares && !mirror.above(folder).any(|it| it.join("node_modules").exists()) {
        run(&["install"]).await.map_err(|stop| match stop {
            Stop::Fault(setback) => {
                let cause = "cannot install the development packages that packing needs";
                let error = Error::new(
                    Exit::Unreachable,
                    cause,
                    "Install them first, or give that step as `build`.",
                );
                error.with_excerpt(setback.output.iter().map(String::as_str)).into()
            }
            unknown => unknown,
        })?;
    }
    if prepares {
        run(&["run", "prepublishOnly"]).await?;
    }
    let (place, file) = (to.to_string_lossy(), to.join("package.tgz"));
    match manager {
        "yarn" => run(&["pack", "--filename", &file.to_string_lossy()]).await?,
        "bun" => run(&["pm", "pack", "--destination", &place]).await?,
        _ => run(&["pack", "--pack-destination", &place]).await?,
    }
    product(to, "tgz")
}

async fn install(
    wanted: Vec<OsString>,
    shop: &Workshop<'_>,
    parcel: &mut Parcel,
) -> Result<(), Stop> {
    let place = shop.folder("installed")?;
    let (modules, settings) = (place.join("node_modules"), place.join(".npmrc"));
    fs::write(&settings, registry_settings(parcel.project.as_deref().unwrap_or(Path::new("."))))?;
    let words = INSTALL
        .split(' ')
        .map(OsString::from)
        .chain([place.clone().into(), "--".into()])
        .chain(wanted);
    shop.run(Step::Install, &shop.launch(&Vec::from_iter(words), &place)).await?;
    fs::remove_file(settings)?;
    parcel.folder = modules.join(&parcel.name);
    let manifest = manifest_in(&parcel.folder);
    let programs = programs(&manifest, parcel);
    describe(manifest, parcel);
    let resolved = parcel.shipment.dependencies.keys().filter_map(|name| {
        Some((name.clone(), manifest_in(&modules.join(name))["version"].as_str()?.to_owned()))
    });
    parcel.shipment.resolved = resolved.collect();
    let [usual, own] = ["", &shop.plan.script].map(|script| {
        let (name, target) = parcel.pick(&programs, script)?.clone();
        Some(program(name, target, &parcel.folder))
    });
    // `npx` runs the usual one, whichever the source's command does.
    let broken = usual.filter(|it| it.is_missing || it.shebang_flaw().is_some());
    let Some(entry) = broken.or(own) else { return Ok(()) };
    // Without a shebang, a shell would run the script as its own.
    if !entry.is_missing && entry.shebang_flaw().is_none() {
        let links = modules.join(".bin");
        parcel.launch = Some(shop.entry(&[links.join(&entry.name)], Some(&links))?);
    }
    parcel.shipment.entry = Some(entry);
    Ok(())
}

fn program(name: String, target: String, folder: &Path) -> Program {
    let bytes = files::bytes(folder.join(&target)).ok();
    let script =
        bytes.as_ref().filter(|it| !it.iter().take(LONGEST_FIRST_LINE).any(|byte| *byte == 0));
    let script = script.map(|bytes| String::from_utf8_lossy(bytes));
    Program {
        is_missing: bytes.is_none(),
        first_line: script
            .as_ref()
            .map(|it| it.chars().take(LONGEST_FIRST_LINE).take_while(|c| *c != '\n').collect()),
        reads_own_path: script.is_some_and(|it| it.contains("argv[1]")),
        name,
        target,
    }
}

/// Each name with its path.
fn programs(manifest: &Value, parcel: &Parcel) -> Vec<(String, String)> {
    let last = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    match (&manifest["bin"], manifest["directories"]["bin"].as_str()) {
        (Value::String(path), _) => vec![(last(&parcel.name), path.clone())],
        (Value::Null, Some(folder)) => {
            let names = fs::read_dir(parcel.folder.join(folder)).into_iter().flatten().flatten();
            let names = names.map(|it| it.file_name().to_string_lossy().into_owned());
            names.map(|name| (name.clone(), format!("{folder}/{name}"))).collect()
        }
        (table, _) => members(table).into_iter().map(|(name, path)| (last(&name), path)).collect(),
    }
}

/// Of the project's `.npmrc`, only where packages come from. A user has none of its other settings.
fn registry_settings(project: &Path) -> String {
    let project = files::real(project).unwrap_or_default();
    let folders = files::up_to_repository_root(&project);
    let text = folders
        .filter_map(|folder| files::read_source(&folder.join(".npmrc")))
        .next()
        .unwrap_or_default();
    let is_kept = |line: &&str| {
        line.starts_with("//")
            || line.split('=').next().is_some_and(|it| it.trim().ends_with("registry"))
    };
    text.lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect()
}
