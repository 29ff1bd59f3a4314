//! Whether real clients load the tools. A rule of this family is its rows in the table of limits.

mod constraint;
mod cost;
mod family;
mod limits;
#[cfg(test)]
mod manual;
mod schemas;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use constraint::{Breach, Victims};
pub use cost::{TOKEN_METHOD, catalog_tokens, tool_tokens};
pub use family::RULES;
pub use limits::{Effect, LIMITS, Limit};

use super::{Fault, Verdict};
use crate::evidence::{Evidence, Skip, Subject};
use crate::spec::Client;

pub fn is_rule(id: &str) -> bool {
    RULES.iter().any(|rule| rule.id == id)
}

/// `chosen` narrows the clients, unless it is empty.
pub(super) fn check(id: &str, evidence: &Evidence, chosen: &[Client]) -> Result<Verdict, Skip> {
    let limits = LIMITS.iter().filter(|it| it.rule.id == id && it.binds(chosen).next().is_some());
    let mut places: Vec<(Breach, Vec<&Limit>)> = Vec::new();
    let mut positions: HashMap<(Subject, String, String), usize> = HashMap::new();
    let mut outcomes = Vec::new();
    for limit in limits {
        let breaches = limit.constraint.breaches(evidence);
        outcomes.push(breaches.as_ref().err().copied());
        for breach in breaches.unwrap_or_default() {
            let place = (breach.subject, breach.pointer.clone(), limit.constraint.facet());
            let at = *positions.entry(place).or_insert(places.len());
            if at == places.len() {
                places.push((breach, Vec::new()));
            }
            places[at].1.push(limit);
        }
    }
    Skip::NotApplicable.when(outcomes.is_empty())?;
    if let Some(skip) = outcomes.into_iter().flatten().next().filter(|_| places.is_empty()) {
        return Err(skip);
    }
    let is_broken = |client: &Client| {
        places.iter().flat_map(|(_, limits)| limits).any(|limit| limit.clients.contains(client))
    };
    let broken: Vec<_> = Client::among(chosen).filter(is_broken).map(Client::id).collect();
    let faults = places.into_iter().map(|(Breach { subject, pointer, found, .. }, limits)| Fault {
        pointer,
        facet: limits[0].constraint.facet(),
        ..Fault::of(subject, "client_limit", demands(&limits, chosen), found)
    });
    Ok(Verdict::from_iter(faults).detail("clients", broken))
}

impl Limit {
    fn binds(&self, chosen: &[Client]) -> impl Iterator<Item = Client> {
        Client::among(chosen).filter(|client| self.clients.contains(client))
    }

    /// As in "cuts it before 2.1.296".
    fn consequence(&self) -> String {
        let words = [Some(self.effect.in_words()), self.proviso];
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    }

    /// A report is dated, so that the reader can weigh it.
    fn remark(&self) -> String {
        if self.source.is_documented {
            return self.consequence();
        }
        format!("{}, as reported in {}", self.consequence(), self.source.date)
    }
}

/// As in "at most 64 characters for OpenAI API, Amazon Bedrock (rejects the request)".
fn demands(limits: &[&Limit], chosen: &[Client]) -> String {
    let are_alike =
        |a: &&Limit, b: &&Limit| a.constraint == b.constraint && a.remark() == b.remark();
    let mut last_demand = String::new();
    let mut words = String::new();
    for alike in limits.chunk_by(are_alike) {
        let demand = alike[0].constraint.demand();
        if demand == last_demand {
            words += " and ";
        } else {
            words += &format!("{}{demand} for ", if words.is_empty() { "" } else { "; " });
        }
        let clients = alike.iter().flat_map(|limit| limit.binds(chosen)).map(Client::title);
        words += &format!("{} ({})", Vec::from_iter(clients).join(", "), alike[0].remark());
        last_demand = demand;
    }
    words
}
