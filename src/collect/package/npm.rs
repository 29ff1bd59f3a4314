//! Looks a package up in an npm registry, and picks the version that npm would install.

use nodejs_semver::{Range, Version};
use serde_json::{Map, Value};

use super::PackageError;
use super::endpoint::Endpoint;
use crate::evidence::{Lookup, Release};
use crate::spec::{Coordinate, Registry};

/// Also gives the number of versions.
pub async fn look_up(
    endpoint: &Endpoint<'_>,
    coordinate: &Coordinate,
) -> Result<(Lookup, Option<usize>), PackageError> {
    let Some(mut document) = endpoint.document(endpoint.root(), &[&coordinate.name]).await? else {
        return Ok((Lookup::NoPackage, None));
    };
    let mut versions = match document["versions"].take() {
        Value::Object(versions) => versions,
        // An unpublished package leaves a record without versions behind.
        _ if document["time"]["unpublished"].is_object() => return Ok((Lookup::NoPackage, None)),
        _ => return Err(endpoint.not_metadata()),
    };
    let available = Some(versions.len());
    let Some(version) = pick(&versions, &document["dist-tags"], coordinate.version.as_deref())
    else {
        return Ok((Lookup::NoVersion, available));
    };
    versions.retain(|key, _| *key == version);
    document["versions"] = versions.into();
    Ok((Lookup::Found(Release { registry: Registry::Npm, version, document }), available))
}

fn pick(versions: &Map<String, Value>, tags: &Value, wanted: Option<&str>) -> Option<String> {
    let named = wanted.unwrap_or("latest");
    let literal = tags[named].as_str().unwrap_or(named);
    if versions.contains_key(literal) {
        return Some(literal.to_owned());
    }
    let range = Range::parse(wanted.unwrap_or("*")).ok()?;
    let parsed = versions.keys().filter_map(|key| Some((key, Version::parse(key).ok()?)));
    let (best, _) =
        parsed.filter(|(_, version)| range.satisfies(version)).max_by_key(|(key, version)| {
            let is_sound = !Release::is_deprecation(&versions[*key]["deprecated"]);
            (is_sound, is_sound && tags["latest"] == **key, version.clone())
        })?;
    Some(best.clone())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tags_and_ranges_resolve_as_they_do_for_npm() {
        let versions = json!({
            "1.2.0": {}, "1.10.0": {}, "1.11.0": {"deprecated": "Broken"},
            "2.0.0": {}, "2.1.0": {}, "3.0.0-rc.1": {},
        });
        let tags = json!({"latest": "2.0.0", "next": "3.0.0-rc.1", "gone": "0.1.0"});
        let picked = |tags, wanted| pick(versions.as_object().unwrap(), tags, wanted);
        for (wanted, expected) in [
            ("latest", Some("2.0.0")),
            ("next", Some("3.0.0-rc.1")),
            ("v1.2.0", Some("1.2.0")),
            ("^1", Some("1.10.0")),
            ("~1.11", Some("1.11.0")),
            (">=1", Some("2.0.0")),
            (">2.0.0", Some("2.1.0")),
            ("1.2.1", None),
            ("^3", None),
            ("gone", None),
            ("beta", None),
            ("xenial", None),
        ] {
            assert_eq!(picked(&tags, Some(wanted)).as_deref(), expected, "{wanted}");
        }
        assert_eq!(picked(&tags, None).unwrap(), "2.0.0");
        assert_eq!(picked(&Value::Null, None).unwrap(), "2.1.0");
    }
}
