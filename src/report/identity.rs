//! Names for subjects and places that do not depend on list positions.

use std::collections::HashMap;

use serde_json::Value;

use super::finding::{Finding, PLACE_DIGITS};
use super::results::LONGEST_MESSAGE;
use super::{Report, Surface, SurfaceItem};
use crate::evidence::{FindingSubject, Subject, SubjectKind};
use crate::rules::{Effect, Fault, Judgement, RuleId, first_id};
use crate::spec::ListKind;
use crate::text::{Redactor, Untrusted, digest_json};

/// The findings of one rule, in an order that no reordering of the catalog changes.
pub(super) fn findings_of(
    judgement: &Judgement,
    identities: &Identities,
    redactor: &Redactor,
) -> Vec<Finding> {
    let mut by_identity: HashMap<(String, Option<String>), Vec<&Fault>> = HashMap::new();
    let mut first_sentences: HashMap<String, String> = HashMap::new();
    for fault in judgement.outcome.iter().flat_map(|verdict| &verdict.faults) {
        let mut place = identities.place(fault.subject, redactor.text(&fault.pointer).unescaped());
        if !fault.facet.is_empty() {
            place = format!("{place}\n{}", redactor.text(&fault.facet).unescaped());
        }
        let sign = fault.sentence.as_ref().map(|sentence| redactor.sign(sentence));
        let later = sign.filter(|sign| {
            *first_sentences.entry(place.clone()).or_insert_with(|| sign.clone()) != *sign
        });
        by_identity.entry((place, later)).or_default().push(fault);
    }
    let finding = |((place, later), faults): ((String, Option<String>), Vec<&Fault>)| {
        let (fault, mut found) = (faults[0], Vec::from_iter(faults.iter().map(|it| &*it.found)));
        found.dedup();
        let signs = faults.iter().flat_map(|it| it.redacted_signs(redactor));
        let message = fault.clone().found(found.join(" and ")).message();
        let impact = judgement.rule.impact;
        let harmful = faults.iter().find(|it| !it.is_advice && impact.effect.is_harm());
        let hurts = harmful.and_then(|it| it.hurts.as_deref().or(impact.hurts));
        Finding {
            rule_id: judgement.rule.id.into(),
            effect: Some(harmful.map_or(Effect::Advice, |_| impact.effect)),
            hurts: hurts.map(|hurts| redactor.text(hurts)),
            severity: judgement.severity,
            subject: identities.subject(fault.subject),
            pointer: redactor.text(&fault.pointer),
            message: redactor.text(&message).shortened(LONGEST_MESSAGE),
            fingerprint: fingerprint(judgement.rule.id, &place, later),
            signs: signs.collect(),
            location: None,
            waived: None,
            security: None,
            sdk: None,
        }
    };
    let mut findings: Vec<Finding> = by_identity.into_iter().map(finding).collect();
    findings.sort_by(|a, b| {
        (&a.subject, &a.pointer, &a.fingerprint).cmp(&(&b.subject, &b.pointer, &b.fingerprint))
    });
    findings
}

/// The first sentence at fault has the digest of its place. A later one ends in its own sign.
fn fingerprint(rule: &str, place: &str, later_sentence: Option<String>) -> Untrusted {
    let digest = Untrusted::digest(&format!("{}\n{place}", first_id(rule)));
    match later_sentence {
        Some(sign) => Untrusted::of(&format!("{}{sign}", &digest.unescaped()[..PLACE_DIGITS])),
        None => digest,
    }
}

#[derive(Default)]
pub(super) struct Identities<'s> {
    /// The name of the server or package. It is shown, but a rename makes no finding new.
    whole_name: Option<Untrusted>,
    items: HashMap<Subject, (&'s SurfaceItem, String)>,
}

impl<'s> Identities<'s> {
    pub fn of_whole(name: Option<Untrusted>) -> Self {
        Self { whole_name: name, ..Self::default() }
    }

    /// Items go by their positions in the report.
    pub fn of_report(report: &'s Report) -> Self {
        let package = report.package.as_ref().and_then(|facts| facts.text_at("/identifier"));
        let whole = Self::of_whole(package.or_else(|| report.server_info.as_ref()?.name.clone()));
        report.surface.iter().fold(whole, Self::with_items)
    }

    /// That of the first or only fault of the rule in that place.
    pub fn plain_fingerprint(&self, rule: &RuleId, of: Subject, pointer: &Untrusted) -> Untrusted {
        fingerprint(rule.as_str(), &self.place(of, pointer.unescaped()), None)
    }

    /// `surface` has to be in the order in which the server listed it.
    pub fn with_items(mut self, surface: &'s Surface) -> Self {
        for kind in ListKind::ALL {
            let items = surface.items(kind);
            let keyed = items.iter().zip(item_keys(kind.key(), items)).enumerate();
            self.items.extend(keyed.map(|(index, entry)| (Subject::Item(kind, index), entry)));
        }
        let of_hosts = surface.host_tools();
        let keyed = of_hosts.iter().zip(item_keys(ListKind::Tools.key(), of_hosts)).enumerate();
        self.items.extend(keyed.map(|(index, entry)| (Subject::HostTool(index), entry)));
        self
    }

    pub fn with_skills(mut self, skills: &'s [SurfaceItem]) -> Self {
        let keyed = skills.iter().zip(item_keys("uri", skills)).enumerate();
        self.items.extend(keyed.map(|(index, entry)| (Subject::Skill(index), entry)));
        self
    }

    pub fn subject(&self, subject: Subject) -> FindingSubject {
        let name = self.items.get(&subject).map_or(&self.whole_name, |(item, _)| &item.name);
        FindingSubject { kind: subject.into(), name: name.clone() }
    }

    /// Equal for the same place of the same subject in any two audits.
    pub fn place(&self, subject: Subject, pointer: &str) -> String {
        let kind = SubjectKind::from(subject).as_str();
        match self.items.get(&subject) {
            Some((item, key)) => format!(
                "{kind}\n{key}\n{}",
                without_positions(item.definition.unescaped(), pointer)
            ),
            None => format!("{kind}\n\n{pointer}"),
        }
    }
}

/// An item is known by its name. One with no name, or a repeated one, is told apart by its URI,
/// else by its content, and an exact copy by its count.
fn item_keys(key_member: &str, items: &[SurfaceItem]) -> Vec<String> {
    let name_of = |item: &SurfaceItem| Value::from(item.name.as_ref().map(Untrusted::unescaped));
    let mut keys: Vec<String> = items.iter().map(|item| name_of(item).to_string()).collect();
    let unnamed = Value::Null.to_string();
    let refinements: [&dyn Fn(&SurfaceItem) -> String; 2] =
        [&|item| item.definition.unescaped()[key_member].to_string(), &|item| {
            item.digest.unescaped().to_owned()
        }];
    for refine in refinements {
        let mut counts: HashMap<String, usize> = HashMap::new();
        keys.iter().for_each(|key| *counts.entry(key.clone()).or_default() += 1);
        for (key, item) in keys.iter_mut().zip(items) {
            if counts[key] > 1 || key.starts_with(&unnamed) {
                *key = format!("{key} {}", refine(item));
            }
        }
    }
    let mut copies: HashMap<String, usize> = HashMap::new();
    for key in &mut keys {
        let earlier = copies.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        if *earlier > 0 {
            *key = format!("{key} {earlier}");
        }
    }
    keys
}

/// Replaces each array index in a pointer by the element's name, else by a digest of it.
fn without_positions(root: &Value, pointer: &str) -> String {
    let mut current = Some(root);
    let mut lasting = String::new();
    for step in pointer.split('/').skip(1) {
        let siblings = current.and_then(Value::as_array);
        current = current.and_then(|value| value.pointer(&format!("/{step}")));
        lasting.push('/');
        match siblings.zip(current) {
            Some((siblings, element)) => lasting.push_str(&element_key(siblings, element)),
            None => lasting.push_str(step),
        }
    }
    lasting
}

fn element_key(siblings: &[Value], element: &Value) -> String {
    // Looking for a twin costs a pass over the array, so only short ones are searched.
    const LONGEST_SEARCHED: usize = 256;
    let name = &element["name"];
    let is_unique = || siblings.iter().filter(|sibling| sibling["name"] == *name).count() == 1;
    if name.is_string() && siblings.len() <= LONGEST_SEARCHED && is_unique() {
        name.to_string()
    } else {
        digest_json(element)
    }
}
