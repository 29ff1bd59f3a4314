//! Turns a report into a baseline: a file that changes only when the server does.

mod findings;
mod packing;
mod verdicts;

pub(super) use packing::{FORMAT_VERSION, unpacked};

use std::path::Path;

use serde_json::{Map, Value};

use super::portable::Portable;
use super::{ConfigFacts, Document, Fleet, Report, RuleResult, Surface, TokenCost, WaiverStatus};
use crate::checks::Behaviour;
use crate::evidence::FindingSubject;
use crate::text::{Redactor, Untrusted, UntrustedJson, tidy_json};

/// The other keys hold list positions, counts of releases and raw answers, or repeat `findings`.
const LASTING_DETAILS: [&str; 3] = ["severity_default", "http_status", "error_code"];

/// The text of the file. `root` is the directory that the audit ran in.
pub fn baseline_text(document: &Document, root: &Path) -> String {
    let fitted = match document {
        Document::One(report) => Document::One(Box::new(fit_to_commit(report, root))),
        Document::Many(fleet) => Document::Many(Box::new(Fleet {
            reports: fleet.reports.iter().map(|report| fit_to_commit(report, root)).collect(),
            vanished: Vec::new(),
            gate: None,
            ..(**fleet).clone()
        })),
    };
    tidy_json(&packing::packed(fitted))
}

/// Paths below `root` become relative.
pub fn fit_to_commit(report: &Report, root: &Path) -> Report {
    let mut baseline = Report { root: None, ..report.clone() };
    let root = report.root.as_ref().map_or(root, |own| Path::new(own.unescaped()));
    fit(&mut baseline, &Portable::new(report.target.unescaped(), root));
    baseline
}

fn fit(report: &mut Report, portable: &Portable) {
    (report.generated_at, report.diff, report.gate) = (None, None, None);
    report.smoke = None;
    report.list_smoke_findings();
    let worked =
        std::mem::take(&mut report.behaviour).into_iter().filter_map(Behaviour::without_values);
    report.behaviour = Behaviour::grouped(worked);
    fit_security(report);
    // Those of changes stay, so that a later run knows them to be spent.
    report.waivers.retain(|waiver| waiver.of_change);
    for waiver in &mut report.waivers {
        (waiver.status, waiver.findings) = (WaiverStatus::Stale, 0);
    }
    if report.package.is_none() {
        report.target = portable.target(&report.target);
    }
    report.config = report.config.take().and_then(overrides_only);
    report.package =
        report.package.as_ref().map(|facts| keeping(facts, |key| key != "published_at"));
    report.skills = report.skills.as_ref().map(|skills| portable.definition(skills));
    let of_access = [&mut report.enterprise_managed_auth, &mut report.credential_challenge];
    for facts in of_access.into_iter().flatten() {
        *facts = portable.definition(facts);
    }
    let listing_messages = report.listing_errors.values_mut().map(|error| &mut error.message);
    for message in listing_messages.chain([&mut report.partial_reason]).flatten() {
        *message = portable.message(message);
    }
    fit_results(&mut report.results, portable);
    fit_results(&mut report.readiness.results, portable);
    if let Some(unscored) = &mut report.unscored {
        fit_results(&mut unscored.results, portable);
        unscored.skipped_rules.sort_by(|a, b| a.rule_id.cmp(&b.rule_id));
    }
    report.skipped_rules.sort_by(|a, b| a.rule_id.cmp(&b.rule_id));
    if let Some(findings) = &mut report.findings {
        for finding in findings.iter_mut() {
            finding.message = portable.message(&finding.message);
            let FindingSubject { kind, name } = &mut finding.subject;
            *name = name.as_ref().map(|name| portable.name(*kind, name));
            (finding.location, finding.waived, finding.sdk) = (None, None, None);
        }
        // Stable, and the findings of one rule are in order already.
        findings.sort_by(|a, b| a.rule_id.cmp(&b.rule_id));
    }
    report.surface = report.surface.take().map(|surface| fit_surface(surface, portable));
    if let Some((clients, surface)) = report.clients.as_mut().zip(report.surface.as_ref()) {
        clients.token_cost = TokenCost::of(surface);
    }
    if let Some(package) = &mut report.package_audit {
        fit(package, portable);
    }
}

fn fit_results(results: &mut [RuleResult], portable: &Portable) {
    for result in results.iter_mut() {
        result.message = portable.message(&result.message);
        result.details = keeping(&result.details, |key| LASTING_DETAILS.contains(&key));
    }
    results.sort_by(|a, b| a.rule_id.cmp(&b.rule_id));
}

fn fit_surface(mut surface: Surface, portable: &Portable) -> Surface {
    surface.capabilities = portable.definition(&surface.capabilities);
    surface.instructions = surface.instructions.map(|text| portable.text(&text));
    for (kind, items) in surface.lists_mut() {
        for item in items {
            item.definition = portable.item(kind, &item.definition);
            item.name = item.name.as_ref().map(|name| portable.name(kind, name));
            item.digest = item.definition.digest();
        }
    }
    surface.sorted()
}

/// The part of a config that bears on verdicts, if there is one.
fn overrides_only(config: ConfigFacts) -> Option<ConfigFacts> {
    let ConfigFacts { mut disabled, reranked, .. } = config;
    disabled.sort();
    let has_overrides = !disabled.is_empty() || !reranked.is_empty();
    has_overrides.then(|| ConfigFacts { disabled, reranked, ..ConfigFacts::default() })
}

fn keeping(object: &UntrustedJson, is_kept: impl Fn(&str) -> bool) -> UntrustedJson {
    let members = object.unescaped().as_object().into_iter().flatten();
    let kept: Map<String, Value> = members
        .filter(|(key, _)| is_kept(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    Redactor::default().json(&kept.into()).with_sorted_keys()
}

/// Keeps the verdicts. Messages and exchanges hold nonces and the server's data, so they go.
fn fit_security(report: &mut Report) {
    report.security = report.security_run().cloned();
    if let Some(security) = &mut report.security {
        security.reason = security.reason.as_ref().map(|_| "A baseline keeps no reason.".into());
        for check in &mut security.checks {
            (check.message, check.exchanges) = (Untrusted::default(), Vec::new());
        }
        security.checks.sort_by_cached_key(|it| {
            (it.check_id.clone(), it.subject.clone(), it.pointer.clone(), it.verdict as u8)
        });
        security.checks.dedup_by_key(|check| (check.fingerprint(), check.verdict));
    }
    findings::silence_weaknesses(report);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::diff;
    use crate::gate::{Baseline, Thresholds, apply};
    use crate::report::parse::parse;
    use crate::report::samples::{FAIL, PASS, text};
    use crate::rules::Severity::{High, Low};
    use crate::spec::ListKind;

    /// One server, as audited on a machine and at a time that `n` stands for.
    fn audit(n: u32) -> (Report, String) {
        let (root, origin) = (format!("/builds/job{n}"), format!("http://127.0.0.1:400{n}"));
        let message = format!(
            "Found {origin}/mcp, \"{root}/app.py\", /home/user{n}/.cache, /tmp/run{n}/log. At \
         2026-03-0{n}T10:11:12.5Z, after {n}.5 s, for 0123456789ab{n} and \
         0000000{n}-0000-4000-8000-00000000000a."
        );
        let mut rows = [("a", High, FAIL), ("b", Low, PASS), ("readiness_a", Low, FAIL)];
        rows.rotate_left(n as usize);
        let item = json!({"name": "notes", "uri": format!("file://{root}/notes.txt"),
        "icons": [{"src": format!("{origin}/icon.png")}]});
        let mut report = Report::sample(&rows)
            .and_tool_findings("a", &["search"], &message)
            .and_listing_error(ListKind::Prompts, 0, -32603)
            .and_surface(json!({"instructions": format!("Serves {root}."),
            "resources": [{"name": "notes", "digest": n.to_string(), "definition": item}]}))
            .and_package(&[("package_a", Low, PASS)]);
        report.target = text(&format!("{origin}/mcp"));
        report.generated_at = Some(text(&format!("2026-03-0{n}")));
        report.package_audit.as_mut().unwrap().generated_at = report.generated_at.clone();
        report.listing_errors.values_mut().for_each(|error| error.message = Some(text(&message)));
        for result in report.results.iter_mut().chain(&mut report.readiness.results) {
            result.message = text(&message);
            result.details = Redactor::default().json(&json!({"session": n, "http_status": 200}));
        }
        let (source, sha256) = (text(&format!("{root}/mcpscore.toml")), text(&n.to_string()));
        report.config = Some(ConfigFacts {
            source,
            sha256,
            disabled: vec!["c".into()],
            ..ConfigFacts::default()
        });
        let thresholds = Thresholds { min_score: Some(n * 40), ..Thresholds::default() };
        apply(&mut report, &Baseline::NotAsked, &thresholds);
        (report, root)
    }

    fn committed((report, root): &(Report, String)) -> Value {
        json!(fit_to_commit(report, Path::new(root)))
    }

    #[test]
    fn two_audits_of_one_server_give_the_same_bytes() {
        let baseline = committed(&audit(1));
        assert_eq!(baseline.to_string(), committed(&audit(2)).to_string());
        assert_eq!(
            baseline["results"][0]["message"],
            "Found http://127.0.0.1/mcp, \"./app.py\", ~/.cache, [dir]/log. At [time], after \
         [duration], for [id] and [id]."
        );
        assert_eq!(baseline["results"][0]["details"], json!({"http_status": 200}));
        assert_eq!(baseline["package_audit"]["package"], json!({"identifier": "weather"}));
    }

    #[test]
    fn a_baseline_opens_again_and_equals_its_audit() {
        let audit = audit(1);
        let baseline = parse(&committed(&audit).to_string()).unwrap();
        let diff = diff::between(&baseline, &audit.0);
        assert_eq!((diff.score_delta, diff.package_delta), (Some(0.0), Some(0.0)));
        assert!(diff.mismatches.is_empty() && diff.regressed.is_empty(), "{diff:?}");
        assert_eq!(committed(&(baseline, audit.1.clone())), committed(&audit));
    }

    #[test]
    fn a_target_keeps_no_port_or_folder_of_the_machine() {
        for (target, expected) in [
            (
                "/opt/venv/bin/python /repo/src/server.py --port 8123",
                "python src/server.py --port [port]",
            ),
            ("node '/srv/my app/index.js' --data=/var/db/x.db", "node 'index.js' --data=x.db"),
            ("/srv/my app/server.py", "server.py"),
            ("/repository/server.py", "server.py"),
            ("npx -y @acme/weather", "npx -y @acme/weather"),
            ("http://app:32768/repo/mcp", "http://app/repo/mcp"),
            ("http://[::1]:8000/mcp", "http://[::1]/mcp"),
        ] {
            let report = Report { target: text(target), ..Report::sample(&[]) };
            assert_eq!(committed(&(report, "/repo".to_owned()))["target"], expected);
        }
    }

    #[test]
    fn a_definition_keeps_the_dates_and_paths_that_are_its_own() {
        let definition = json!({"name": "read", "description":
        "Reads /etc/hosts or https://example.com:8443/home/x since 2026-01-02T03:04:05Z, in 5 s."});
        let tools = json!({"tools": [{"name": "read", "digest": "", "definition": definition}]});
        let baseline = committed(&(Report::sample(&[]).and_surface(tools), "/".to_owned()));
        assert_eq!(baseline["surface"]["tools"][0]["definition"], definition);
    }
}
