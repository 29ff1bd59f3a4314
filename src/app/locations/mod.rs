//! Gives findings and surface changes the lines that they are about.

mod argument;
mod excerpt;
mod manifest;
mod search;

pub use search::Search;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::evidence::{FindingSubject, SubjectKind};
use crate::locate::{self, Lines, Wanted};
use crate::report::{Finding, Location, Report};
use crate::spec::ListKind;
use crate::text::{Redactor, Untrusted};

/// Comes after the diff. A report with nothing to locate costs no look at the disk.
pub fn fill(report: &mut Report, search: &Search, redactor: &Redactor) {
    let Some(root) = &search.root else { return };
    report.sources.prefix = search::prefix(root);
    let mut subjects = BTreeSet::new();
    each_location(report, &mut |subject, _| subjects.extend([subject]));
    if subjects.is_empty() {
        return;
    }
    // Code scanning shows there what has no lines of its own.
    subjects.insert(key(SubjectKind::Server, None));
    let location =
        |Lines { path, line, end_line }| Location { path: redactor.text(&path), line, end_line };
    let found = find(report, subjects, root, search.entry.as_deref());
    let findings = report.parts().flat_map(|part| part.findings.iter().flatten());
    let mut arguments = argument::Arguments { root, read: Default::default() };
    let mut own_lines = |it: &Finding| {
        manifest::of_finding(root, report, it)
            .or_else(|| arguments.line_of(it, found.get(&it.subject)?))
    };
    let in_entry: BTreeMap<_, _> =
        findings.filter_map(|it| Some((it.fingerprint.clone(), own_lines(it)?))).collect();
    excerpt::fill(&mut report.sources, root, found.values().chain(in_entry.values()), redactor);
    let mut found: BTreeMap<_, _> =
        found.into_iter().map(|(subject, lines)| (subject, location(lines))).collect();
    report.sources.server = found.get(&key(SubjectKind::Server, None)).cloned();
    if let Some(lines) = search.config.as_ref().and_then(|path| manifest::config(root, path)) {
        found.entry(key(SubjectKind::Server, None)).or_insert(location(lines));
    }
    each_location(report, &mut |subject, location| {
        // A stored report knows its own commit better than a checkout that nobody pointed us to.
        let is_kept = |stored: &Location| root.join(stored.path.unescaped()).is_file();
        if search.is_chosen {
            *location = found.get(&subject).cloned();
        } else if !location.as_ref().is_some_and(is_kept) {
            *location = found.get(&subject).cloned().or(location.take());
        }
    });
    report.each_finding(&mut |finding| {
        if let Some(lines) = in_entry.get(&finding.fingerprint) {
            finding.location = Some(location(lines.clone()));
        }
    });
}

/// Servers can have source folders of their own, and their one document has one root.
pub fn start_at_repository(report: &mut Report) {
    let sources = std::mem::take(&mut report.sources);
    let moved = |at: &Location| Location { path: sources.repository_path(at), ..at.clone() };
    each_location(report, &mut |_, location| *location = location.as_ref().map(moved));
    report.sources.server = sources.server.as_ref().map(moved);
    let excerpts = sources.excerpts.iter().map(|((path, line), text)| {
        let at = moved(&Location { path: path.clone(), line: *line, end_line: *line });
        ((at.path, at.line), text.clone())
    });
    report.sources.excerpts = excerpts.collect();
}

/// There is one server and one package, whatever each is called.
fn key(kind: SubjectKind, name: Option<&Untrusted>) -> FindingSubject {
    let is_whole = matches!(kind, SubjectKind::Server | SubjectKind::Package);
    FindingSubject { kind, name: name.filter(|_| !is_whole).cloned() }
}

fn each_location(
    report: &mut Report,
    visit: &mut dyn FnMut(FindingSubject, &mut Option<Location>),
) {
    let mut findings: Vec<_> = report.findings.iter_mut().flatten().collect();
    if let Some(diff) = &mut report.diff {
        findings.extend(&mut diff.new_findings);
        for change in &mut diff.surface_changes {
            visit(key(change.kind, change.current_name()), &mut change.location);
        }
    }
    for finding in findings {
        visit(key(finding.subject.kind, finding.subject.name.as_ref()), &mut finding.location);
    }
    if let Some(package) = &mut report.package_audit {
        each_location(package, visit);
    }
}

fn find(
    report: &Report,
    subjects: BTreeSet<FindingSubject>,
    root: &Path,
    entry: Option<&Path>,
) -> BTreeMap<FindingSubject, Lines> {
    let mut found = BTreeMap::new();
    if let Some(package) = subjects.get(&key(SubjectKind::Package, None)) {
        let facts = report.package_part().and_then(|part| part.package.as_ref());
        let lines = facts.and_then(|facts| manifest::of_package(root, facts));
        found.extend(lines.map(|lines| (package.clone(), lines)));
    }
    let mut offered = offered(report);
    let (subjects, wanted): (Vec<_>, Vec<_>) = subjects
        .into_iter()
        .filter_map(|subject| {
            let wanted = offered.remove(&subject).or_else(|| whole(report, &subject))?;
            Some((subject, wanted))
        })
        .unzip();
    if !wanted.is_empty() {
        let answers = subjects.into_iter().zip(locate::locate(root, entry, &wanted));
        found.extend(answers.filter_map(|(subject, lines)| Some((subject, lines?))));
    }
    found
}

/// The items that the server lists now. One that it has dropped has no lines.
fn offered(report: &Report) -> BTreeMap<FindingSubject, Wanted> {
    let mut offered = BTreeMap::new();
    let Some(surface) = &report.surface else { return offered };
    for list in ListKind::ALL {
        for item in surface.items(list) {
            let Some(name) = &item.name else { continue };
            let text = |member| Some(item.definition.unescaped()[member].as_str()?.to_owned());
            let wanted = Wanted {
                description: text("description"),
                uri: text("uri").or_else(|| text("uriTemplate")),
                ..named(list.into(), name)
            };
            // A finding does not say which of two namesakes it is about.
            let subject = offered.entry(key(list.into(), Some(name)));
            subject.and_modify(|twin| *twin = named(list.into(), name)).or_insert(wanted);
        }
    }
    offered
}

/// What stands outside the four lists.
fn whole(report: &Report, subject: &FindingSubject) -> Option<Wanted> {
    match subject.kind {
        SubjectKind::Server => {
            let info = report.server_part()?.server_info.as_ref();
            Some(named(subject.kind, &info.and_then(|info| info.name.clone()).unwrap_or_default()))
        }
        SubjectKind::Skill => Some(named(subject.kind, subject.name.as_ref()?)),
        SubjectKind::Tool => {
            let mut of_hosts = report.surface.as_ref()?.host_tools().iter();
            Some(named(subject.kind, of_hosts.find(|it| it.name == subject.name)?.name.as_ref()?))
        }
        _ => None,
    }
}

fn named(kind: SubjectKind, name: &Untrusted) -> Wanted {
    Wanted { kind, name: name.unescaped().to_owned(), description: None, uri: None }
}
