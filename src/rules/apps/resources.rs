//! The resources that tools link to, as `resources/read` served them.

use super::links::links;
use super::{DISCOVERY, RESOURCE_FORMAT, may_hold_back, require_some};
use crate::evidence::{Evidence, Field, Reply, Skip, UiRead};
use crate::rules::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::spec::Revisions;
use crate::spec::apps::{self, is_app_type, is_ui_uri};

pub const EXISTS: Rule = Rule {
    id: "apps_resource_exists",
    title: "Every UI resource that a tool links to can be read",
    group: Group::Apps,
    severity: Severity::High,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: DISCOVERY,
    fix: "Answer resources/read for the exact URI in the tool's _meta.ui.resourceUri, and ship the page's file with the server. It need not be in resources/list.",
    check: |evidence| {
        judge_reads(evidence, |link, read| match read {
            UiRead::Served { .. } => Some(Vec::new()),
            UiRead::NoContent(reply) => is_refusal(reply, evidence).then(|| {
                let answer =
                    if reply.is_served() { "no contents".to_owned() } else { reply.outline() };
                let found = format!("{answer} for \"{}\"", link.text().unwrap_or_default());
                vec![link.fault("missing_resource", "a resource that can be read").found(found)]
            }),
        })
    },
};

pub const MEDIA_TYPE: Rule = Rule {
    id: "apps_resource_media_type",
    title: "Every UI resource is served as text/html;profile=mcp-app",
    group: Group::Apps,
    severity: Severity::High,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: RESOURCE_FORMAT,
    fix: "Set mimeType to text/html;profile=mcp-app in the contents that resources/read returns, and not only in resources/list.",
    check: |evidence| {
        judge_served(evidence, |content, _| {
            let media_type = content.field("mimeType");
            Vec::from_iter(media_type.require_text(
                "invalid_media_type",
                apps::MEDIA_TYPE,
                is_app_type,
            ))
        })
    },
};

pub const HTML: Rule = Rule {
    id: "apps_resource_holds_html",
    title: "Every UI resource holds HTML",
    group: Group::Apps,
    severity: Severity::High,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: RESOURCE_FORMAT,
    fix: "Return the HTML document itself as text, or in Base64 as blob. A path or a URL does not load.",
    check: |evidence| {
        judge_served(evidence, |content, read| {
            let found = match read {
                UiRead::Served { size: None, .. } => "neither a text nor a blob in Base64",
                UiRead::Served { size: Some(0), .. } => "an empty one",
                UiRead::Served { has_markup: false, .. } => "one without a tag",
                _ => return Vec::new(),
            };
            vec![content.fault("not_html", "a resource with an HTML document").found(found)]
        })
    },
};

/// The answer is about the resource, and not about a credential, a session or a gateway.
fn is_refusal(reply: &Reply, evidence: &Evidence) -> bool {
    const NOT_FOUND: [i64; 3] = [-32002, -32601, -32602];
    let is_in_band = reply.is_success() && (reply.error().is_some() || reply.result().is_some());
    let is_failure = reply.is_server_error() && reply.error().is_some();
    evidence.is_from_handler(reply)
        && !reply.is_denied()
        && (is_in_band
            || is_failure
            || reply.error_code().is_some_and(|it| NOT_FOUND.contains(&it)))
}

/// `check` gives None where the answer decides nothing. No rule passes on a part of the resources.
fn judge_reads(
    evidence: &Evidence,
    check: impl Fn(&Field, &UiRead) -> Option<Vec<Fault>>,
) -> Result<Verdict, Skip> {
    let links = links(evidence)?;
    let links = Vec::from_iter(links.iter().filter(|link| link.text().is_some_and(is_ui_uri)));
    require_some(links.len(), evidence)?;
    let judge = |link: &Field| check(link, evidence.apps.as_ref()?.reads.get(link.text()?)?);
    let outcomes = Vec::from_iter(links.into_iter().map(judge));
    let has_gap = outcomes.iter().any(Option::is_none) || may_hold_back(evidence);
    let verdict = Verdict::from_iter(outcomes.into_iter().flatten().flatten());
    Skip::InsufficientData.when(verdict.passed() && has_gap)?;
    Ok(verdict)
}

/// A content's places are named through the link to it. A missing resource is a fault of [`EXISTS`].
pub fn judge_served(
    evidence: &Evidence,
    check: impl Fn(&Field, &UiRead) -> Vec<Fault>,
) -> Result<Verdict, Skip> {
    let verdict = judge_reads(evidence, |link, read| match read {
        UiRead::Served { description, .. } => {
            Some(check(&Field::new(link.subject, &link.pointer, Some(description)), read))
        }
        UiRead::NoContent(reply) => is_refusal(reply, evidence).then(Vec::new),
    })?;
    let mut reads = evidence.apps.iter().flat_map(|apps| apps.reads.values());
    Skip::InsufficientData.when(!reads.any(|read| matches!(read, UiRead::Served { .. })))?;
    Ok(verdict)
}
