//! Whether the package works for someone who has only installed it.

use super::{causes, versions};
use crate::rules::prelude::*;

pub const RULES: &[PackageRule] = &[INSTALLS, STARTS, SURFACE_MATCHES, VERSION_REPORTED];

/// A newer SDK changes other parts of a listing, and hurts nobody by that.
const OF_ANOTHER_BUILD: [&str; 4] =
    ["item_added", "property_added", "description_changed", "instructions_changed"];

const INSTALLS: PackageRule = Rule {
    id: "package_installs",
    title: "The package can be packed and installed",
    impact: Impact::breaks(
        "Nobody can install it.",
        "https://github.com/mem0ai/mem0-mcp/issues/10",
    ),
    basis: Basis::external(
        "`dependencies` in package.json",
        "https://docs.npmjs.com/cli/configuring-npm/package-json#dependencies",
    )
    .advice(),
    fix: "Pack the project, and install the result into an empty folder to see the whole error. \
          Depend only on what is published. If packing needs a step first, give it as `build`.",
    check: |evidence| {
        let shipment = shipment(evidence)?;
        let mut faults = causes::local_dependencies(shipment);
        let setback = shipment.setback.as_ref().filter(|it| it.step != Step::Start);
        faults.extend(
            setback.filter(|_| faults.is_empty()).map(|it| causes::of_install(shipment, it)),
        );
        Ok(about(shipment, faults))
    },
    ..Rule::preview(Group::Shipping, Critical)
};

const STARTS: PackageRule = Rule {
    id: "package_starts",
    title: "The installed package starts and answers",
    impact: Impact::breaks(
        "Whoever runs it with npx or uvx gets no server.",
        "https://github.com/CaviraOSS/LongMemory/issues/91",
    ),
    basis: Basis::external("npm exec", "https://docs.npmjs.com/cli/commands/npm-exec#description")
        .advice(),
    fix: "Make the package hold all that its entry needs, declare each import as a dependency, \
          cap each range below the next major version, and find files from the script's own place. If the entry needs arguments, give `package_args`.",
    check: |evidence| {
        let shipment = shipment(evidence)?;
        let fault = match &shipment.setback {
            // That is the other rule's fault, and it is said once.
            Some(setback) if setback.step != Step::Start => return Err(NotApplicable),
            Some(setback) => Some(causes::of_start(shipment, setback)),
            None => shipment.stray_line.as_ref().map(|line| {
                let found = format!("the line \"{line}\"");
                causes::at_entry(shipment, "stray_output", "only MCP messages on stdout", found)
                    .hurting("Claude Desktop shows parse errors, or drops the server.")
            }),
        };
        Ok(about(shipment, fault))
    },
    ..Rule::preview(Group::Shipping, Critical)
};

const SURFACE_MATCHES: PackageRule = Rule {
    id: "package_surface_matches",
    title: "The installed server lists what the source's does",
    impact: Impact::breaks(
        "Users get another server than the one that was tested.",
        "https://docs.npmjs.com/cli/configuring-npm/package-json#files",
    ),
    basis: Basis::external(
        "`files` in package.json",
        "https://docs.npmjs.com/cli/configuring-npm/package-json#files",
    )
    .advice(),
    fix: "Build before packing, and pack every file that the server loads its items from. If a \
          newer dependency is the cause, narrow its range.",
    check: |evidence| {
        let shipment = shipment(evidence)?;
        let faults = shipment.differences.as_ref().ok_or(NotApplicable)?.iter().map(|it| {
            let (expected, found) =
                (format!("{} as in the source", it.item), it.message.trim_end_matches('.'));
            let fault = causes::at_files(
                shipment,
                "surface_differs",
                expected,
                format!("this in the package: {found}"),
            );
            let is_advice = !it.is_breaking && !OF_ANOTHER_BUILD.contains(&it.code.as_str());
            Fault { facet: format!("{} {} {}", it.item, it.code, it.pointer), is_advice, ..fault }
        });
        Ok(about(shipment, faults))
    },
    ..Rule::preview(Group::Shipping, High)
};

const VERSION_REPORTED: PackageRule = Rule {
    id: "package_version_reported",
    title: "The installed server reports the package's version",
    basis: Basis::spec(V2025_11_25, "basic/lifecycle#initialization").advice(),
    fix: "Read `serverInfo.version` from the package's own metadata, so that a bug report names \
          the release.",
    check: |evidence| {
        let shipment = shipment(evidence)?;
        let reported = shipment.reported_version.as_deref().ok_or(NotApplicable)?;
        let packed = versions::stated(evidence.resolved_version()).ok_or(NotApplicable)?;
        let fault = (!versions::are_same(packed, reported)).then(|| {
            let (expected, found) =
                (format!("\"{packed}\" in serverInfo too"), format!("\"{reported}\""));
            let table = if shipment.format == Format::Python { "/project" } else { "" };
            causes::at(shipment, &format!("{table}/version"), "other_version", expected, found)
        });
        Ok(about(shipment, fault))
    },
    ..Rule::preview(Group::Shipping, Low)
};

fn shipment(evidence: &PackageEvidence) -> Result<&Shipment, Skip> {
    evidence.shipment.as_ref().ok_or(NotApplicable)
}

fn about(shipment: &Shipment, faults: impl Faults) -> Verdict {
    let verdict = Verdict::from_iter(faults).detail("manifest", &shipment.manifest_path);
    match shipment.setback.as_ref().filter(|_| !verdict.passed()) {
        Some(setback) => verdict.detail("output", &setback.output),
        None => verdict,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::packaging::samples::*;

    fn shipping(shipment: Shipment) -> PackageEvidence {
        PackageEvidence { shipment: Some(shipment), ..npm(json!({})) }
    }

    #[test]
    fn only_a_difference_that_a_user_meets_is_harm() {
        for (code, is_breaking, is_advice) in [
            ("item_removed", true, false),
            ("item_added", false, false),
            ("meta_changed", false, true),
        ] {
            let (item, pointer, message) = Default::default();
            let differences =
                Some(vec![Difference { item, code: code.into(), pointer, message, is_breaking }]);
            let verdict =
                (SURFACE_MATCHES.check)(&shipping(Shipment { differences, ..Shipment::default() }));
            assert_eq!(verdict.unwrap().faults[0].is_advice, is_advice, "{code}");
        }
        assert_eq!(passes(&SURFACE_MATCHES, &shipping(Shipment::default())), MOOT);
    }

    #[test]
    fn a_package_that_starts_can_still_be_noisy_local_or_of_another_version() {
        let sound = Shipment { reported_version: Some("v1.0.0".into()), ..Shipment::default() };
        let flawed = Shipment {
            reported_version: Some("0.1.0".into()),
            stray_line: Some("Installing".into()),
            dependencies: [("labels".into(), "file:/home/labels".into())].into(),
            ..Shipment::default()
        };
        for rule in [INSTALLS, STARTS, VERSION_REPORTED] {
            assert_eq!(
                [&sound, &flawed].map(|it| passes(&rule, &shipping(it.clone()))),
                [PASS, FAIL]
            );
        }
    }
}
