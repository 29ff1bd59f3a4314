//! What the text of a catalog must not hold. A finding gives a place and a class, never the text.

use super::analysis::hidden_unicode::hidden_unicode_in;
use super::analysis::injection::injections_in;
use super::analysis::published_text::for_each_text;
use super::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Evidence, Skip};
use crate::spec::{Basis, Revision, Revisions};
use crate::text::secrets::secrets_in;

const TRUST_AND_SAFETY: Basis = Basis::spec(Revision::V2025_11_25, "#key-principles").advice();

const HIDDEN_UNICODE: Rule = Rule {
    id: "catalog_hidden_unicode",
    title: "Catalog text has no hidden characters",
    group: Group::Security,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: TRUST_AND_SAFETY,
    fix: "Delete the invisible and control characters, so that a reviewer sees all that a model \
        reads. If you did not put them there, find out where the text came from.",
    check: |evidence| scan(evidence, "text that a person can see in full", hidden_unicode_in),
};

const NO_EMBEDDED_SECRETS: Rule = Rule {
    id: "catalog_no_embedded_secrets",
    title: "Catalog text holds no credential",
    group: Group::Security,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: TRUST_AND_SAFETY,
    fix: "Revoke the credential, since every client has received it. Read its successor from the \
        environment, and show a placeholder such as YOUR_API_KEY in examples.",
    check: |evidence| {
        scan(evidence, "no credential", |text| {
            secrets_in(text).into_iter().map(|secret| secret.class).collect()
        })
    },
};

const PROMPT_INJECTION_PHRASING: Rule = Rule {
    id: "catalog_prompt_injection_phrasing",
    title: "Catalog text does not try to take over the model",
    group: Group::Security,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: TRUST_AND_SAFETY,
    fix: "Say only what the item does. Remove chat-template tokens and orders to drop \
        instructions, hide an action or change role. Put a phrase that you only cite in quotes.",
    check: |evidence| scan(evidence, "text that only describes", injections_in),
};

fn scan(
    evidence: &Evidence,
    expected: &'static str,
    classes_in: fn(&str) -> Vec<&'static str>,
) -> Result<Verdict, Skip> {
    let mut faults = Vec::new();
    for_each_text(evidence, |place, text| {
        let mut classes = classes_in(text);
        classes.sort_unstable();
        classes.dedup();
        faults.extend(classes.into_iter().map(|class| Fault {
            pointer: place.pointer.clone(),
            ..Fault::of(place.subject, class, expected, class.replace('_', " "))
        }));
    })?;
    Ok(Verdict::from_iter(faults))
}

pub const RULES: &[Rule] = &[HIDDEN_UNICODE, NO_EMBEDDED_SECRETS, PROMPT_INJECTION_PHRASING];

#[cfg(test)]
mod tests;
