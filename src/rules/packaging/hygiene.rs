//! Whether a release can be run, and trusted, by someone who has only its name.

use spdx::{Expression, ParseMode};

use crate::rules::prelude::*;

pub const RULES: &[PackageRule] = &[LICENSE_SPDX, BIN_DECLARED, NO_INSTALL_SCRIPTS, PROVENANCE];

const INSTALL_SCRIPTS: [&str; 3] = ["preinstall", "install", "postinstall"];
/// npm itself adds this to a package with a `binding.gyp`, and advises it for native code.
const NATIVE_BUILD: &str = "node-gyp rebuild";

const LICENSE_SPDX: PackageRule = Rule {
    id: "package_license_spdx_valid",
    title: "The license is an SPDX expression",
    basis: Basis::external(
        "`license` in package.json; PEP 639 (License-Expression)",
        "https://docs.npmjs.com/cli/configuring-npm/package-json#license",
    )
    .advice(),
    fix: "Set `license` in package.json or pyproject.toml to one SPDX expression as a string, \
          such as `MIT OR Apache-2.0`. For your own terms use `SEE LICENSE IN FILE` on npm, and \
          `LicenseRef-NAME` on PyPI.",
    check: |evidence| {
        let release = evidence.release()?;
        // Its absence is the fault of `package_license_declared`.
        let license = release.license().ok_or(NotApplicable)?;
        let found = match release.registry {
            Registry::Npm if release.has_license_objects() => "the deprecated object or list form",
            Registry::Npm if is_npm_notice(license) => return Ok(Verdict::default()),
            Registry::Pypi if release.has_free_text_license() && !is_spdx(license) => {
                // Free text and classifiers are valid metadata, and were never meant as SPDX.
                return Err(NotApplicable);
            }
            _ if is_spdx(license) => return Ok(Verdict::default()),
            _ => &format!("\"{license}\""),
        };
        let fault = Fault::of(Subject::Package, "not_spdx", "an SPDX license expression", found);
        Ok(Verdict::from_iter([fault]))
    },
    ..Rule::preview(Group::Packaging, Low)
};

fn is_npm_notice(license: &str) -> bool {
    let is_file = |start: &&str| license.strip_prefix(*start).is_some_and(|file| !file.is_empty());
    matches!(license, "UNLICENSED" | "UNLICENCED")
        || ["SEE LICENSE IN ", "SEE LICENCE IN "].iter().any(is_file)
}

/// A deprecated id such as `GPL-3.0` is still on the list, and SPDX matches ids in any case.
fn is_spdx(license: &str) -> bool {
    let listed = |word: &str| {
        let licenses = spdx::identifiers::LICENSES.iter().map(|license| license.name);
        let exceptions = spdx::identifiers::EXCEPTIONS.iter().map(|exception| exception.name);
        licenses.chain(exceptions).find(|id| id.eq_ignore_ascii_case(word))
    };
    let is_break = |character: char| " ()+".contains(character);
    let words = license.split_inclusive(is_break).flat_map(|piece| {
        let word = piece.trim_end_matches(is_break);
        [listed(word).unwrap_or(word), &piece[word.len()..]]
    });
    let mode =
        ParseMode { allow_deprecated: true, allow_postfix_plus_on_gpl: true, ..ParseMode::STRICT };
    Expression::parse_mode(&words.collect::<String>(), mode).is_ok()
}

const BIN_DECLARED: PackageRule = Rule {
    id: "package_bin_declared",
    title: "The npm package has a program for npx to run",
    impact: Impact::breaks(
        "npx finds no program to run.",
        "https://github.com/CaviraOSS/LongMemory/issues/91",
    ),
    basis: Basis::external(
        "npm exec, which fails on a package with no `bin`",
        "https://docs.npmjs.com/cli/commands/npm-exec#description",
    )
    .advice(),
    fix: "Name the server's script under `bin` in package.json, start that script with \
          `#!/usr/bin/env node`, and publish again. Of several, name one like the package.",
    check: |evidence| {
        // `package_starts` judges the entry of one that is installed.
        evidence.require_published()?;
        let manifest = npm_manifest(evidence)?;
        let bin = manifest.field("bin");
        let programs = bin.members().into_iter().map(|(_, path)| path).chain(bin.elements());
        let mut paths = programs.chain([bin.clone(), manifest.field("directories").field("bin")]);
        let has_program = paths.any(|path| path.has_text());
        if !has_program {
            return Ok(Verdict::from_iter([bin.fault("missing_bin", "a program")]));
        }
        let ambiguous = || bin.fault("ambiguous_bin", "one program, or one named like the package");
        Ok(Verdict::from_iter(is_ambiguous(&bin, &evidence.coordinate.name).then(ambiguous)))
    },
    ..Rule::preview(Group::Packaging, Medium)
};

/// Of several different programs, npx runs the one with the package's unscoped name.
fn is_ambiguous(bin: &Field, package: &str) -> bool {
    let programs = bin.members();
    let unscoped = package.rsplit('/').next();
    programs.windows(2).any(|pair| pair[0].1.text() != pair[1].1.text())
        && !programs.iter().any(|(name, _)| name.rsplit('/').next() == unscoped)
}

const NO_INSTALL_SCRIPTS: PackageRule = Rule {
    id: "package_no_install_scripts",
    title: "The npm package runs no script when it is installed",
    basis: Basis::external(
        "npm scripts, Best Practices",
        "https://docs.npmjs.com/cli/using-npm/scripts#best-practices",
    )
    .advice(),
    fix: "Remove `preinstall`, `install` and `postinstall`, which many users block. Build in \
          `prepare`, and ship binaries as optional dependencies for each platform.",
    check: |evidence| {
        let manifest = npm_manifest(evidence)?;
        let scripts = INSTALL_SCRIPTS.map(|name| manifest.field("scripts").field(name));
        let scripts: Vec<_> = scripts.into_iter().filter(Field::has_text).collect();
        // A registry can leave `scripts` out and keep this mark.
        let mark = manifest.field("hasInstallScript");
        let is_marked = scripts.is_empty() && mark.boolean() == Some(true);
        let own = scripts.iter().filter(|script| script.text() != Some(NATIVE_BUILD));
        let faults = own.map(|script| script.fault("install_script", "no install script"));
        Ok(faults.chain(is_marked.then(|| mark.fault("install_script", "false"))).collect())
    },
    ..Rule::preview(Group::Packaging, Medium)
};

const PROVENANCE: PackageRule = Rule {
    id: "package_provenance_present",
    title: "The release has provenance",
    needs: &[Need::PackageIndex],
    basis: Basis::external(
        "PEP 740 (attestations); `provenance` of npm publish",
        "https://peps.python.org/pep-0740/",
    )
    .advice(),
    fix: "Publish from CI as a trusted publisher, or with `npm publish --provenance`, so that \
          users can trace the release to its commit and workflow.",
    check: |evidence| {
        evidence.require_published()?;
        let release = evidence.release()?;
        let is_attested = match release.registry {
            Registry::Npm => npm_provenance(&npm_manifest(evidence)?.field("dist")),
            Registry::Pypi => pypi_provenance(&evidence.index_files),
        };
        let fault = || Fault::of(Subject::Package, "no_provenance", "provenance", "none");
        Ok((!is_attested.ok_or(InsufficientData)?).then(fault).into_iter().collect())
    },
    ..Rule::preview(Group::Packaging, Low)
};

/// npm signs every release, so a `dist` without signatures is a mirror's own.
fn npm_provenance(dist: &Field) -> Option<bool> {
    let is_attested = dist.field("attestations").field("provenance").is_given();
    (is_attested || !dist.field("signatures").elements().is_empty()).then_some(is_attested)
}

/// An index that knows of provenance gives every file the member, null or not.
fn pypi_provenance(files: &[Value]) -> Option<bool> {
    let shown: Vec<_> = files.iter().filter_map(|file| file.get("provenance")).collect();
    (!shown.is_empty()).then(|| shown.iter().any(|provenance| !provenance.is_null()))
}

fn npm_manifest(evidence: &PackageEvidence) -> Result<Field<'_>, Skip> {
    NotApplicable.when(evidence.coordinate.registry != Registry::Npm)?;
    Ok(Field::new(Subject::Package, "", Some(evidence.release()?.npm_manifest())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::packaging::samples::*;

    #[test]
    fn a_license_is_spdx_or_one_of_the_notices_of_npm() {
        let licensed = |license: &str| npm(json!({"license": license}));
        let valid = [
            "mit",
            "(ISC OR GPL-3.0)",
            "GPL-2.0+",
            "Apache-2.0 WITH LLVM-exception",
            "LicenseRef-Acme",
            "UNLICENSED",
            "SEE LICENSE IN TERMS.md",
        ];
        let invalid = ["Apache 2.0", "BSD", "MIT/X11", "MIT OR", "SEE LICENSE IN", "é+("];
        LICENSE_SPDX.assert_passes(valid.map(licensed));
        LICENSE_SPDX.assert_fails(invalid.map(licensed));
        LICENSE_SPDX.assert_passes([
            pypi(json!({"license_expression": "MIT"})),
            pypi(json!({"license": "MIT"})),
        ]);
        LICENSE_SPDX.assert_fails([
            pypi(json!({"license_expression": "UNLICENSED", "license": "MIT"})),
            npm(json!({"license": {"type": "MIT"}})),
            npm(json!({"licenses": [{"type": "MIT"}]})),
        ]);
        for info in [
            json!({}),
            json!({"license": "MIT License\n\nCopyright"}),
            json!({"classifiers": ["License :: OSI Approved :: MIT License"]}),
        ] {
            assert_eq!(passes(&LICENSE_SPDX, &pypi(info)), Err(NotApplicable));
        }
    }

    #[test]
    fn a_program_is_declared_in_any_of_three_ways() {
        let declared =
            [json!({"bin": "a"}), json!({"bin": {"a": "a"}}), json!({"directories": {"bin": "b"}})];
        let undeclared = [json!({"main": "a.js"}), json!({"bin": {}}), json!({"bin": {"a": ""}})];
        BIN_DECLARED.assert_passes(declared.map(npm));
        BIN_DECLARED.assert_fails(undeclared.map(npm));
        assert_eq!(passes(&BIN_DECLARED, &pypi(json!({}))), Err(NotApplicable));
    }

    #[test]
    fn npx_has_to_be_able_to_choose_among_several_programs() {
        let with = |bin| {
            let mut package = npm(json!({"bin": bin}));
            package.coordinate.name = "@acme/weather".to_owned();
            package
        };
        let clear = [json!({"a": "a.js", "b": "a.js"}), json!({"a": "a.js", "weather": "b.js"})];
        BIN_DECLARED.assert_passes(clear.map(with));
        BIN_DECLARED.assert_fails([with(json!({"a": "a.js", "b": "b.js"}))]);
    }

    #[test]
    fn only_scripts_that_run_for_the_user_count() {
        let script = |(name, line): (&str, &str)| npm(json!({"scripts": {name: line}}));
        NO_INSTALL_SCRIPTS.assert_passes(
            [("prepare", "tsc"), ("install", NATIVE_BUILD), ("postinstall", "")].map(script),
        );
        NO_INSTALL_SCRIPTS.assert_fails([
            script(("postinstall", "node get.js")),
            npm(json!({"hasInstallScript": true})),
        ]);
    }

    #[test]
    fn provenance_is_missed_only_where_the_registry_would_show_it() {
        let indexed = |file| PackageEvidence { index_files: vec![file], ..pypi(json!({})) };
        PROVENANCE.assert_passes([
            npm(json!({"dist": {"attestations": {"provenance": {}}}})),
            indexed(json!({"provenance": "https://example.com/p"})),
        ]);
        PROVENANCE.assert_fails([
            npm(json!({"dist": {"signatures": [{}]}})),
            indexed(json!({"provenance": null})),
        ]);
        for mirrored in [npm(json!({"dist": {"shasum": "0"}})), indexed(json!({}))] {
            assert_eq!(passes(&PROVENANCE, &mirrored), Err(InsufficientData));
        }
    }
}
