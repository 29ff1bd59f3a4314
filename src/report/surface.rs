//! What a server offers its clients, redacted, for later audits to compare with.

use serde::{Deserialize, Serialize};

use crate::evidence::{Evidence, Field};
use crate::parallel::map_in_parallel;
use crate::spec::ListKind;
use crate::text::{Redactor, Untrusted, UntrustedJson};

const ITEMS_WORTH_A_THREAD: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Surface {
    /// Every revision that the server was seen to offer, sorted.
    pub revisions: Vec<Untrusted>,
    pub capabilities: UntrustedJson,
    pub instructions: Option<Untrusted>,
    pub tools: Vec<SurfaceItem>,
    pub resources: Vec<SurfaceItem>,
    pub resource_templates: Vec<SurfaceItem>,
    pub prompts: Vec<SurfaceItem>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skills: Vec<SurfaceItem>,
    /// The lists that a saved catalog leaves out, which is not to say that they are empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unlisted: Vec<ListKind>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SurfaceItem {
    pub name: Option<Untrusted>,
    /// SHA-256 of the definition, with its keys sorted.
    pub digest: Untrusted,
    pub definition: UntrustedJson,
}

impl Surface {
    /// Items are in the order in which the server listed them. A partial audit sees no surface.
    pub(super) fn of(evidence: &Evidence, redactor: &Redactor) -> Option<Self> {
        let greeting = evidence.greeting().ok()?;
        let redacted = |field: &Field| {
            field.raw().map(|raw| redactor.json(raw).with_sorted_keys()).unwrap_or_default()
        };
        let items = |kind| {
            let item = |field: &Field| {
                let definition = redacted(field);
                SurfaceItem {
                    name: definition.text_at("/name"),
                    digest: definition.digest(),
                    definition,
                }
            };
            let listed = evidence.catalog(kind).seen();
            let batches: Vec<_> = listed.chunks(ITEMS_WORTH_A_THREAD).collect();
            let batches = map_in_parallel(&batches, |batch| Vec::from_iter(batch.iter().map(item)));
            batches.into_iter().flatten().collect()
        };
        let discovered = evidence.stateless.supported_versions().into_iter().flatten();
        let offered = discovered
            .filter_map(|revision| revision.as_str())
            .chain(evidence.negotiated_revision());
        let mut revisions: Vec<Untrusted> =
            offered.map(|revision| redactor.text(revision)).collect();
        revisions.sort();
        revisions.dedup();
        Some(Self {
            revisions,
            capabilities: redacted(&greeting.field("capabilities")),
            instructions: greeting.field("instructions").text().map(|text| redactor.text(text)),
            tools: items(ListKind::Tools),
            resources: items(ListKind::Resources),
            resource_templates: items(ListKind::ResourceTemplates),
            prompts: items(ListKind::Prompts),
            skills: super::skills::items(evidence, redactor),
            unlisted: ListKind::ALL
                .into_iter()
                .filter(|kind| evidence.is_saved_catalog() && !evidence.catalog(*kind).is_usable())
                .collect(),
        })
    }

    pub fn items(&self, kind: ListKind) -> &[SurfaceItem] {
        match kind {
            ListKind::Tools => &self.tools,
            ListKind::Resources => &self.resources,
            ListKind::ResourceTemplates => &self.resource_templates,
            ListKind::Prompts => &self.prompts,
        }
    }

    pub fn sorted(mut self) -> Self {
        let Self { tools, resources, resource_templates, prompts, skills, .. } = &mut self;
        for items in [tools, resources, resource_templates, prompts, skills] {
            items.sort_by(|a, b| (&a.name, &a.digest).cmp(&(&b.name, &b.digest)));
        }
        self
    }
}
