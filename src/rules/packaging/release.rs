//! What a registry's metadata says about the package that ships a server.

use crate::rules::prelude::*;

pub const RULES: &[PackageRule] = &[
    RESOLVES,
    VERSION_RESOLVES,
    NOT_WITHDRAWN,
    REPOSITORY_DECLARED,
    LICENSE_DECLARED,
    DESCRIPTION_PRESENT,
];

const PACKAGE_TYPES: Basis = Basis::external(
    "MCP Registry: Supported Package Types",
    "https://modelcontextprotocol.io/registry/package-types",
);

const NOT_INSTALLED: Impact =
    Impact::breaks("Nobody can install it.", "https://github.com/mem0ai/mem0-mcp/issues/10");

const RESOLVES: PackageRule = Rule {
    id: "package_resolves",
    title: "The package is published",
    impact: NOT_INSTALLED,
    basis: PACKAGE_TYPES,
    fix: "Publish the package, or correct its name. For a private package, set the registry's \
          address and credential as you would for npm or pip.",
    check: |evidence| {
        evidence.require_published()?;
        let fault = matches!(evidence.lookup, Lookup::NoPackage).then(|| {
            let expected = format!("{} in the registry", evidence.coordinate.name);
            Fault::of(Subject::Package, "package_not_found", expected, "no such package")
        });
        Ok(naming_the_package(fault, evidence).detail("outcome", evidence.outcome()))
    },
    ..Rule::core(Group::Packaging, Critical)
};

const VERSION_RESOLVES: PackageRule = Rule {
    id: "package_version_resolves",
    title: "The requested version is published",
    impact: NOT_INSTALLED,
    basis: Basis::external(
        "MCP Registry: Versioning Published MCP Servers",
        "https://modelcontextprotocol.io/registry/versioning",
    ),
    fix: "Publish that version, or name one that the registry has.",
    check: |evidence| {
        evidence.require_published()?;
        InsufficientData.when(matches!(evidence.lookup, Lookup::NoPackage))?;
        let requested = &evidence.coordinate.version;
        let fault = matches!(evidence.lookup, Lookup::NoVersion).then(|| {
            let expected = format!("a release for {}", requested.as_deref().unwrap_or("latest"));
            Fault::of(Subject::Package, "version_not_found", expected, "none")
        });
        Ok(naming_the_package(fault, evidence)
            .detail("requested_version", requested)
            .detail("resolved_version", evidence.resolved_version())
            .detail("available_versions", evidence.available_versions))
    },
    ..Rule::core(Group::Packaging, High)
};

const NOT_WITHDRAWN: PackageRule = Rule {
    id: "package_not_withdrawn",
    title: "The release is neither deprecated nor yanked",
    basis: Basis::external(
        "PEP 592 (yanked releases); npm's deprecate command",
        "https://peps.python.org/pep-0592/",
    )
    .advice(),
    fix: "Publish a release that replaces this one and point users to it, or lift the deprecation \
          or yank if it was a mistake.",
    check: |evidence| {
        evidence.require_published()?;
        let release = evidence.release()?;
        let withdrawal = release.withdrawal();
        let notice = withdrawal.as_ref().and_then(|withdrawal| withdrawal.notice);
        let fault = withdrawal.is_some().then(|| {
            let state = match release.registry {
                Registry::Npm => "deprecated",
                Registry::Pypi => "yanked",
            };
            let quoted = notice.map(|notice| format!(": \"{notice}\"")).unwrap_or_default();
            let found = format!("{} {state}{quoted}", release.version);
            Fault::of(Subject::Package, "withdrawn", "a release in good standing", found)
        });
        let verdict = Verdict::from_iter(fault)
            .detail("yanked", withdrawal.is_some())
            .detail("resolved_version", &release.version)
            .detail("registry", release.registry);
        Ok(notice.into_iter().fold(verdict, |it, notice| it.detail("withdrawal_reason", notice)))
    },
    ..Rule::core(Group::Packaging, High)
};

const REPOSITORY_DECLARED: PackageRule = Rule {
    id: "package_repository_declared",
    title: "The package links to its source",
    basis: Basis::external(
        "PEP 753 (project URLs); `repository` in package.json",
        "https://peps.python.org/pep-0753/",
    )
    .advice(),
    fix: "Give the repository's full URL as `repository` in package.json, or as `Source` under \
          [project.urls] in pyproject.toml, and publish again.",
    check: |evidence| {
        let url = evidence.release()?.repository_url();
        Ok(declared("repository_url", url.as_deref(), "missing_repository", "a repository URL"))
    },
    ..Rule::core(Group::Packaging, Medium)
};

const LICENSE_DECLARED: PackageRule = Rule {
    id: "package_license_declared",
    title: "The package declares a license",
    basis: Basis::external(
        "PEP 639 (license metadata); `license` in package.json",
        "https://peps.python.org/pep-0639/",
    )
    .advice(),
    fix: "Set `license` in package.json or pyproject.toml to an SPDX expression, such as MIT, and \
          publish again.",
    check: |evidence| {
        Ok(declared("license", evidence.release()?.license(), "missing_license", "a license"))
    },
    ..Rule::core(Group::Packaging, Medium)
};

const DESCRIPTION_PRESENT: PackageRule = Rule {
    id: "package_description_present",
    title: "The package has a description",
    basis: Basis::external(
        "Python core metadata (Summary); `description` in package.json",
        "https://packaging.python.org/en/latest/specifications/core-metadata/#summary",
    )
    .advice(),
    fix: "Say in one line what the server does, as `description` in package.json or \
          pyproject.toml, and publish again.",
    check: |evidence| {
        let description = evidence.release()?.description();
        Ok(declared("description", description, "missing_description", "a description"))
    },
    ..Rule::core(Group::Packaging, Low)
};

fn naming_the_package(fault: Option<Fault>, evidence: &PackageEvidence) -> Verdict {
    Verdict::from_iter(fault)
        .detail("registry", evidence.coordinate.registry)
        .detail("identifier", &evidence.coordinate.name)
}

fn declared(detail: &str, value: Option<&str>, reason: &'static str, expected: &str) -> Verdict {
    let fault = value.is_none().then(|| Fault::of(Subject::Package, reason, expected, "none"));
    Verdict::from_iter(fault).detail(detail, value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::packaging::samples::*;

    #[test]
    fn the_rules_after_a_failed_lookup_skip() {
        let outcomes = |evidence| RULES.iter().map(|r| passes(r, &evidence)).collect::<Vec<_>>();
        let skip = Err(InsufficientData);
        assert_eq!(outcomes(evidence(Lookup::NoPackage)), [FAIL, skip, skip, skip, skip, skip]);
        assert_eq!(outcomes(evidence(Lookup::NoVersion)), [PASS, FAIL, skip, skip, skip, skip]);
        assert_eq!(outcomes(npm(json!(7))), [true, true, true, false, false, false].map(Ok));
    }

    #[test]
    fn a_lifted_deprecation_is_no_withdrawal() {
        let marked = |mark: Value| npm(json!({"deprecated": mark}));
        NOT_WITHDRAWN.assert_passes([
            marked(json!(false)),
            marked(json!("")),
            marked(json!(null)),
            pypi(json!({})),
        ]);
        NOT_WITHDRAWN.assert_fails([
            marked(json!("Use 2.0")),
            marked(json!(true)),
            pypi(json!({"yanked": true})),
        ]);
    }

    #[test]
    fn a_repository_is_found_under_any_spelling_of_its_label() {
        let url = "https://example.com/acme/weather";
        let linked = |label: &str| pypi(json!({"project_urls": {"Source": "here", label: url}}));
        REPOSITORY_DECLARED.assert_passes([
            npm(json!({"repository": url})),
            npm(json!({"repository": {"url": url}})),
            linked("repository"),
            linked("source-code"),
            linked("Github"),
        ]);
        REPOSITORY_DECLARED
            .assert_fails([npm(json!({"repository": "acme/weather"})), linked("Funding")]);
    }

    #[test]
    fn a_license_is_found_in_every_field_that_can_hold_one() {
        let classified = |classifier: &str| pypi(json!({"classifiers": [classifier]}));
        LICENSE_DECLARED.assert_passes([
            npm(json!({"license": "MIT"})),
            npm(json!({"license": {"type": "MIT"}})),
            npm(json!({"licenses": [{"type": "MIT"}]})),
            release(Registry::Npm, json!({"license": "MIT"})),
            pypi(json!({"license_expression": "MIT"})),
            pypi(json!({"license_expression": null, "license": "MIT"})),
            classified("License :: OSI Approved :: MIT License"),
        ]);
        LICENSE_DECLARED.assert_fails([
            npm(json!({"license": " "})),
            pypi(json!({"license": "UNKNOWN"})),
            classified("License :: OSI Approved"),
            classified("Topic :: Utilities"),
        ]);
    }

    #[test]
    fn a_description_has_to_be_text() {
        DESCRIPTION_PRESENT.assert_passes([
            npm(json!({"description": "Forecasts"})),
            pypi(json!({"summary": "Forecasts"})),
        ]);
        DESCRIPTION_PRESENT.assert_fails([
            npm(json!({"description": ["Forecasts"]})),
            pypi(json!({"summary": "\n"})),
        ]);
    }
}
