//! What a run is compared with, or why there is nothing.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use crate::report::{Document, Finding, Fleet, Report, SurfaceItem};
use crate::text::json::{for_each_text, map_text};
use crate::text::{Redactor, Untrusted};

#[derive(Clone, Debug, Default)]
pub enum Baseline {
    #[default]
    NotAsked,
    /// `first_run` says that none can exist yet, so that its absence fails no gate.
    Missing {
        path: Untrusted,
        first_run: bool,
    },
    /// The same for a baseline that is no file, and so needs other advice.
    Absent {
        explanation: Untrusted,
        first_run: bool,
    },
    /// A base that did not build or start, and its last lines. The label excuses it, so that a fix can merge.
    Unstarted {
        explanation: Untrusted,
        output: Vec<Untrusted>,
    },
    Found(Box<Report>),
    /// One for each server of a list, and the names of the servers that the list has lost.
    OfEach {
        servers: BTreeMap<Untrusted, Baseline>,
        gone: Vec<Untrusted>,
    },
    /// Nothing that a single report can be compared with.
    OfMany(Box<Fleet>),
}

impl From<Document> for Baseline {
    fn from(document: Document) -> Self {
        match document {
            Document::One(report) => Self::Found(report),
            Document::Many(fleet) => Self::OfMany(fleet),
        }
    }
}

impl Baseline {
    /// The earlier report on the same server, if there is one.
    pub fn report_for(&self, report: &Report) -> Option<&Report> {
        match self {
            Self::Found(old) => Some(old),
            Self::OfMany(fleet) => fleet.report_of(report.label()),
            Self::OfEach { servers, .. } => servers.get(report.label())?.report_for(report),
            _ => None,
        }
    }

    /// Masked as `reports` are, which `redactor` made. It was masked for the secrets of the run that
    /// wrote it: a difference of masks alone is no change of the server, and what is secret now must
    /// not come out through the diff.
    pub fn masked_like(&self, reports: &[Report], redactor: &Redactor) -> Cow<'_, Self> {
        let Some(strictest) = redactor.with_placeholders() else { return Cow::Borrowed(self) };
        let mut baseline = self.clone();
        let earlier = match &mut baseline {
            Self::Found(report) => std::slice::from_mut(&mut **report),
            Self::OfMany(fleet) => &mut fleet.reports[..],
            Self::OfEach { servers, .. } => {
                for new in reports {
                    if let Some(Self::Found(old)) = servers.get_mut(new.label()) {
                        align(old, new, redactor, &strictest);
                    }
                }
                &mut []
            }
            _ => &mut [],
        };
        for old in earlier {
            if let Some(new) = reports.iter().find(|new| new.name == old.name) {
                align(old, new, redactor, &strictest);
            }
        }
        Cow::Owned(baseline)
    }
}

fn align(old: &mut Report, new: &Report, redactor: &Redactor, strictest: &Redactor) {
    let findings = || new.findings.iter().flatten();
    let mut unmasked: HashMap<Untrusted, String> = HashMap::new();
    let mut note = |text: &str| {
        if !strictest.spans(text).is_empty() {
            unmasked.insert(strictest.text(text), text.to_owned());
        }
    };
    findings().for_each(|finding| note(finding.pointer.unescaped()));
    if let Some(surface) = &new.surface {
        for item in surface.all_items() {
            for_each_text(item.definition.unescaped(), &mut |_, text| note(text));
        }
        surface.instructions.iter().for_each(|text| note(text.unescaped()));
    }
    let as_now = |text: &str| {
        let was_masked = text.contains(crate::text::MASK);
        let whole = was_masked.then(|| unmasked.get(&strictest.text(text))).flatten();
        redactor.text(whole.map_or(text, String::as_str))
    };
    if let Some(surface) = &mut old.surface {
        for item in surface.lists_mut().flat_map(|(_, items)| items) {
            let SurfaceItem { name, digest, definition } = item;
            let now = map_text(definition.unescaped(), &mut |_, it| as_now(it).unescaped().into());
            if now != *definition.unescaped() {
                *definition = redactor.json(&now).with_sorted_keys();
                *digest = definition.digest();
                *name = name.as_ref().map(|name| as_now(name.unescaped()));
            }
        }
        surface.instructions = surface.instructions.as_ref().map(|text| as_now(text.unescaped()));
        surface.capabilities = redactor.json(surface.capabilities.unescaped());
    }
    // A fingerprint is a digest of names as they were masked.
    let place = |it: &Finding| (it.rule_id.clone(), it.subject.clone(), it.pointer.clone());
    let fingerprints: HashMap<_, _> = findings().map(|it| (place(it), &it.fingerprint)).collect();
    for finding in old.findings.iter_mut().flatten() {
        let before = place(finding);
        finding.subject.name = finding.subject.name.as_ref().map(|name| as_now(name.unescaped()));
        finding.pointer = as_now(finding.pointer.unescaped());
        finding.message = redactor.text(finding.message.unescaped());
        if let Some(now) = fingerprints.get(&place(finding)).filter(|_| place(finding) != before) {
            finding.fingerprint = (*now).clone();
        }
    }
}
