//! Unpacks an `.mcpb` bundle, and fills in its command as a host would.

use std::path::{MAIN_SEPARATOR_STR, Path};

use serde_json::Value;

use super::archive::{Contents, unzip};
use super::npm::describe;
use super::parcel::Parcel;
use super::workshop::{Stop, Workshop, unavailable};
use crate::evidence::{Program, Step};
use crate::text;

const PLATFORM: &str = if cfg!(windows) {
    "win32"
} else if cfg!(target_os = "macos") {
    "darwin"
} else {
    "linux"
};

pub(super) fn unpack(path: &Path, shop: &Workshop, parcel: &mut Parcel) -> Result<(), Stop> {
    let contents = Contents::of(path)?;
    let Some(manifest) = contents.text("manifest.json").and_then(|it| text::json::parse(it).ok())
    else {
        return Err(Stop::Fault(shop.setback(
            Step::Install,
            "it has no readable manifest.json",
            &[],
            &[],
            None,
        )));
    };
    describe(manifest.clone(), parcel);
    (parcel.folder, parcel.shipment.packed_files) = (shop.folder("installed")?, contents.names);
    unzip(path, &parcel.folder, shop.plan.user)?;
    let (server, elsewhere) = (&manifest["server"], shop.folder("elsewhere")?);
    let own = &server["mcp_config"]["platform_overrides"][PLATFORM];
    let member = |name: &str| own.get(name).unwrap_or(&server["mcp_config"][name]);
    let filled =
        |value: &Value| Some(filled(value.as_str()?, &manifest, &parcel.folder, &elsewhere));
    let target = server["entry_point"].as_str().unwrap_or_default().to_owned();
    let arguments = member("args").as_array().into_iter().flatten().filter_map(filled);
    let mut words = match filled(member("command")) {
        Some(command) => Vec::from_iter([command].into_iter().chain(arguments)),
        None if server["type"] == "uv" => {
            ["uv", "run", "--directory", &parcel.folder.to_string_lossy(), &target]
                .map(String::from)
                .into()
        }
        None => return Ok(()),
    };
    if parcel.folder.join(&words[0]).is_file() {
        words[0] = parcel.folder.join(&words[0]).to_string_lossy().into_owned();
    } else if words[0] == "python" && !shop.has("python") {
        words[0] = "python3".into();
    }
    if ["node", "python3", "uv"].contains(&words[0].as_str()) && !shop.has(&words[0]) {
        return Err(unavailable(&words[0]).into());
    }
    let mut launch = shop.entry(&words, None)?;
    let variables = member("env").as_object().into_iter().flatten();
    launch
        .environment
        .extend(variables.filter_map(|(name, value)| Some((name.into(), filled(value)?.into()))));
    let is_missing = !parcel.folder.join(&target).exists();
    parcel.shipment.entry =
        Some(Program { name: "entry_point".into(), target, is_missing, ..Program::default() });
    parcel.launch = Some(launch);
    Ok(())
}

/// What a user would be asked for gets its default, or else a stand-in of its type.
fn filled(text: &str, manifest: &Value, folder: &Path, elsewhere: &Path) -> String {
    let mut text = text.to_owned();
    for (key, option) in manifest["user_config"].as_object().into_iter().flatten() {
        let default = option["default"].get(0).unwrap_or(&option["default"]);
        let value = match (default, option["type"].as_str()) {
            (Value::String(value), _) => value.clone(),
            (Value::Bool(_) | Value::Number(_), _) => default.to_string(),
            _ if option["required"] != true => String::new(),
            (_, Some("directory")) => "${HOME}".into(),
            (_, Some("number")) => "1".into(),
            (_, Some("boolean")) => "false".into(),
            _ => "placeholder".into(),
        };
        text = text.replace(&format!("${{user_config.{key}}}"), &value);
    }
    let [folder, elsewhere] = [folder, elsewhere].map(Path::to_string_lossy);
    let of_user = ["HOME", "DESKTOP", "DOCUMENTS", "DOWNLOADS"].map(|name| (name, &*elsewhere));
    let known =
        [("__dirname", &*folder), ("/", MAIN_SEPARATOR_STR), ("pathSeparator", MAIN_SEPARATOR_STR)];
    known
        .into_iter()
        .chain(of_user)
        .fold(text, |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
}
