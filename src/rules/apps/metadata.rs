//! What a UI resource asks of its sandbox.

use std::sync::LazyLock;

use regex::Regex;

use super::RESOURCE_FORMAT;
use super::resources::judge_served;
use crate::evidence::Field;
use crate::rules::analysis::syntax::whole;
use crate::rules::{Fault, Group, Rule, Sets, Severity};
use crate::spec::Revisions;

const DOMAIN_LISTS: [&str; 4] =
    ["connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"];
const PERMISSIONS: [&str; 4] = ["camera", "microphone", "geolocation", "clipboardWrite"];

pub const CSP: Rule = Rule {
    id: "apps_resource_csp_valid",
    title: "Every UI resource's content security policy is well formed",
    group: Group::Apps,
    severity: Severity::Medium,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: RESOURCE_FORMAT,
    fix: "Make _meta.ui.csp an object with any of connectDomains, resourceDomains, frameDomains and baseUriDomains, each an array with one origin in each string, such as https://*.example.com.",
    check: |evidence| judge_served(evidence, |content, _| csp_faults(&ui(content).field("csp"))),
};

pub const SANDBOX: Rule = Rule {
    id: "apps_resource_metadata_valid",
    title: "Every UI resource's permissions and display settings are well formed",
    group: Group::Apps,
    severity: Severity::Medium,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: RESOURCE_FORMAT,
    fix: "In _meta.ui, ask for each permission with an empty object, as in {\"camera\": {}}. Make domain a string and prefersBorder a boolean.",
    check: |evidence| judge_served(evidence, |content, _| sandbox_faults(&ui(content))),
};

fn ui<'e>(content: &Field<'e>) -> Field<'e> {
    content.field("_meta").field("ui")
}

fn csp_faults(csp: &Field) -> Vec<Fault> {
    let mut faults = object_faults(csp, &DOMAIN_LISTS);
    for list in DOMAIN_LISTS.map(|name| csp.field(name)) {
        faults.extend(list.if_given(list.is_array(), "invalid_csp", "an array of origins"));
        let entries = list.elements().into_iter();
        faults.extend(
            entries.filter_map(|it| it.require_text("invalid_csp", "one origin", is_source)),
        );
    }
    faults
}

/// Hosts paste each entry into a policy, so this takes what CSP takes as a scheme or a host.
fn is_source(entry: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        let scheme = "[A-Za-z][-+.A-Za-z0-9]*";
        let host = r"(?:\*|(?:\*\.)?[-_A-Za-z0-9]+(?:\.[-_A-Za-z0-9]+)*\.?|\[[0-9A-Fa-f:]+\])";
        whole(&format!(r#"{scheme}:|(?:{scheme}://)?{host}(?::(?:[0-9]+|\*))?(?:/[^\s;,'"]*)?"#))
    });
    GRAMMAR.is_match(entry)
}

fn sandbox_faults(ui: &Field) -> Vec<Fault> {
    let [permissions, domain, border] =
        ["permissions", "domain", "prefersBorder"].map(|it| ui.field(it));
    let asked = PERMISSIONS.map(|name| permissions.field(name));
    let asked =
        asked.iter().map(|it| it.if_given(it.is_object(), "invalid_permission", "an empty object"));
    let settings = [
        domain.text_if_given("invalid_metadata", "a string", |_| true),
        border.if_given(border.boolean().is_some(), "invalid_metadata", "true or false"),
    ];
    let mut faults = object_faults(ui, &[]);
    faults.extend(object_faults(&permissions, &PERMISSIONS));
    faults.extend(asked.chain(settings).flatten());
    faults
}

/// An unknown key may belong to a later revision. One of `keys` in another spelling is a slip that
/// hosts ignore, unless the right one stands beside it.
fn object_faults(object: &Field, keys: &[&str]) -> Vec<Fault> {
    let misspelled = object.members().into_iter().filter_map(|(name, member)| {
        let letters = name.replace(['_', '-'], "");
        let key = keys.iter().find(|key| key.eq_ignore_ascii_case(&letters))?;
        let fault = || member.fault("misspelled_key", format!("the key {key}")).found(name);
        object.field(key).raw().is_none().then(fault)
    });
    let shape = object.if_given(object.is_object(), "invalid_metadata", "an object");
    shape.into_iter().chain(misspelled).collect()
}
