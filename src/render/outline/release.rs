//! What changed, for the users of a server. Findings and scores are no concern of theirs.

use super::section::{Row, Section};
use super::text::{Text, Tone, name, prose, sentence, words};
use super::view::{grouped, item, subject_of};
use crate::report::{ChangeClass, Report, SurfaceChange, Vanished};
use crate::spec::ListKind;
use crate::text::{Untrusted, sentences_of};

const TITLES: [&str; 4] = ["Breaking changes", "New", "Changed", "Not compared"];

pub fn sections<'r>(
    reports: impl IntoIterator<Item = &'r Report>,
    gone: &[Vanished],
) -> Vec<Section> {
    let mut rows: [Vec<Row>; 4] = Default::default();
    rows[0]
        .extend(gone.iter().map(|it| Row::item("The server " + name(&it.name) + " was removed.")));
    for report in reports {
        let server = words(report.name.as_ref().map(|server| " of " + name(server)));
        let Some(diff) = &report.diff else {
            rows[3].push(Row::item("No earlier version" + server + " could be compared with."));
            continue;
        };
        let kind = |change: &SurfaceChange| match change.class {
            ChangeClass::Breaking => 0,
            _ if change.code.unescaped() == "item_added" => 1,
            _ => 2,
        };
        for changes in grouped(&diff.surface_changes, |it| (kind(it), subject_of(it))) {
            let (kind, first) = (kind(changes[0]), changes[0]);
            let subject = Tone::Strong.on(item(&subject_of(first))) + server.clone();
            rows[kind].push(match changes[..] {
                _ if kind == 1 => Row::item(subject + purpose(report, first)),
                [only] => Row::item(subject + ": " + prose(&only.message)),
                _ => {
                    Row::item(subject).over(changes.iter().map(|it| Row::item(prose(&it.message))))
                }
            });
        }
        rows[3].extend(diff.surface_gaps.iter().map(|gap| Row::item(prose(&gap.text))));
    }
    let mut sections =
        Vec::from_iter(TITLES.into_iter().zip(rows).map(|(title, rows)| Section::new(title, rows)));
    sections.retain(|section| !section.rows.is_empty());
    if sections.is_empty() {
        sections
            .push(Section::untitled([Row::line("Nothing that the server offers has changed.")]));
    }
    sections
}

/// The first sentence of a new item's description.
fn purpose(report: &Report, change: &SurfaceChange) -> Option<Text> {
    let list = ListKind::ALL.into_iter().find(|list| change.kind == (*list).into())?;
    let new = report.surface.as_ref()?.items(list).iter().find(|it| it.name == change.name)?;
    let description = new.definition.text_at("/description")?;
    let first = sentences_of(description.unescaped()).first()?.trim();
    Some(": " + sentence(&Untrusted::of(first)))
}
