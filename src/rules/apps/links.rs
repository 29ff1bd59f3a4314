//! What a tool says of its interface.

use super::{DISCOVERY, RESOURCE_FORMAT, require_some, ui_tools};
use crate::evidence::{Evidence, Field, Skip, ui_link};
use crate::rules::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::spec::apps::{FLAT_LINK, is_app_type, is_ui_uri};
use crate::spec::{ListKind, Revisions};

pub const SCHEME: Rule = Rule {
    id: "apps_resource_uri_scheme",
    title: "Every UI resource has a ui:// URI",
    group: Group::Apps,
    severity: Severity::High,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: RESOURCE_FORMAT,
    fix: "Serve the page as a resource whose URI starts with ui://, and put that URI in the tool's _meta.ui.resourceUri. Hosts load no web address.",
    check: |evidence| {
        let mut uris = links(evidence)?;
        let is_app = |resource: &&Field| resource.field("mimeType").text().is_some_and(is_app_type);
        let listed = evidence.catalog(ListKind::Resources).seen();
        uris.extend(listed.iter().filter(is_app).map(|resource| resource.field("uri")));
        require_some(uris.len(), evidence)?;
        let fault = |uri: &Field| {
            uri.require_text("invalid_scheme", "a URI that starts with ui://", is_ui_uri)
        };
        Ok(uris.iter().filter_map(fault).collect())
    },
};

pub const TOOL_METADATA: Rule = Rule {
    id: "apps_tool_metadata_valid",
    title: "Every tool's UI metadata is well formed",
    group: Group::Apps,
    severity: Severity::Medium,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: DISCOVERY,
    fix: "Make _meta.ui an object, and its visibility an array of \"model\", \"app\" or both. Without a visibility, both may call the tool.",
    check: |evidence| {
        let tools = ui_tools(evidence)?;
        require_some(tools.len(), evidence)?;
        Ok(tools
            .iter()
            .flat_map(|tool| metadata_faults(&tool.field("_meta").field("ui")))
            .collect())
    },
};

pub const NOT_DEPRECATED: Rule = Rule {
    id: "apps_resource_link_current",
    title: "No tool links to its interface by the deprecated key alone",
    group: Group::Apps,
    severity: Severity::Low,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: DISCOVERY.advice(),
    fix: "Put the URI in _meta.ui.resourceUri. The flat key ui/resourceUri can stay beside it for older hosts.",
    check: |evidence| {
        let mut tools = ui_tools(evidence)?;
        tools.retain(|tool| ui_link(tool).is_given());
        require_some(tools.len(), evidence)?;
        let nested = tools.iter().map(|tool| tool.field("_meta").field("ui").field("resourceUri"));
        let missing = nested.filter(|link| !link.is_given());
        let fault = |link: Field| {
            link.fault("deprecated_link", "the URI of the interface")
                .found(format!("only {FLAT_LINK}"))
        };
        Ok(Verdict::from_iter(missing.map(fault)))
    },
};

/// Each place at which a tool names an interface.
pub fn links(evidence: &Evidence) -> Result<Vec<Field<'_>>, Skip> {
    Ok(ui_tools(evidence)?.iter().map(ui_link).filter(Field::is_given).collect())
}

fn metadata_faults(ui: &Field) -> Vec<Fault> {
    let visibility = ui.field("visibility");
    let shapes = [
        ui.if_given(ui.is_object(), "invalid_metadata", "an object"),
        visibility.if_given(visibility.is_array(), "invalid_visibility", "an array"),
    ];
    let audiences = visibility.elements().into_iter().map(|audience| {
        audience
            .require_text("invalid_visibility", "model or app", |it| matches!(it, "model" | "app"))
    });
    shapes.into_iter().chain(audiences).flatten().collect()
}
