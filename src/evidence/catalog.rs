//! Which listing a catalog rule judges, and when it has nothing to judge.

use serde_json::Value;

use super::{AuditKind, Evidence, FailureKind, Field, Listing, ListingEnd, Skip, Subject};
use crate::spec::ListKind;
use crate::text::json;

/// One list of the server, from the lifecycle that served it best.
#[derive(Clone, Copy)]
pub struct Catalog<'e> {
    pub kind: ListKind,
    /// Absent when the list was neither declared nor asked for.
    pub listing: Option<&'e Listing>,
    /// The session could not list the tools, so the stateless listing stands in.
    pub recovered: bool,
    partial_audit: bool,
}

impl Evidence {
    pub fn catalog(&self, kind: ListKind) -> Catalog<'_> {
        let own = self.main_conversation().ok().and_then(|main| main.listings.get(&kind));
        let fallback = own.and_then(|own| self.fallback_for(kind, own));
        Catalog {
            kind,
            listing: fallback.or(own),
            recovered: fallback.is_some(),
            partial_audit: self.is_partial(),
        }
    }

    pub fn tools(&self) -> Catalog<'_> {
        self.catalog(ListKind::Tools)
    }

    pub fn resources(&self) -> Catalog<'_> {
        self.catalog(ListKind::Resources)
    }

    pub fn templates(&self) -> Catalog<'_> {
        self.catalog(ListKind::ResourceTemplates)
    }

    pub fn prompts(&self) -> Catalog<'_> {
        self.catalog(ListKind::Prompts)
    }

    /// The items of all lists. Skips as [`Catalog::items`] does, if there is none.
    pub fn listed_items(&self) -> Result<Vec<Field<'_>>, Skip> {
        let lists = ListKind::ALL.map(|kind| self.catalog(kind).items());
        let is_lost = lists.iter().any(|list| matches!(list, Err(Skip::InsufficientData)));
        let items: Vec<_> = lists.into_iter().flatten().flatten().collect();
        Skip::InsufficientData.when(items.is_empty() && is_lost)?;
        Skip::NotApplicable.when(items.is_empty())?;
        Ok(items)
    }

    /// Whether `text` is part of the name of an item, or of an argument or other member of one, or
    /// is one of the choices that an argument offers.
    pub fn has_in_a_name(&self, text: &str) -> bool {
        let holds = |name: &str| name.contains(text);
        let is_named = |item: &Value| item["name"].as_str().is_some_and(holds);
        let items = ListKind::ALL.into_iter().flat_map(|kind| self.catalog(kind).seen());
        items.filter_map(|item| item.raw()).any(|item| {
            let mut arguments = item["arguments"].as_array().into_iter().flatten();
            let offers = |choices: &Value| {
                choices.as_array().is_some_and(|all| all.iter().any(|it| it == text))
            };
            let is_part = |key: &str, value: &Value| holds(key) || (key == "enum" && offers(value));
            is_named(item) || arguments.any(is_named) || json::has_member(item, &is_part)
        })
    }

    fn fallback_for(&self, kind: ListKind, own: &Listing) -> Option<&Listing> {
        if kind != ListKind::Tools || self.kind != AuditKind::Session || own.is_complete() {
            return None;
        }
        let stateless = self.stateless.listings.get(&kind)?;
        let is_better =
            stateless.is_whole() || (own.pages.is_empty() && !stateless.pages.is_empty());
        is_better.then_some(stateless)
    }
}

impl<'e> Catalog<'e> {
    /// Whatever items arrived, even from a listing that broke off.
    pub fn seen(&self) -> Vec<Field<'e>> {
        let items = self.listing.into_iter().flat_map(|listing| listing.items(self.kind));
        items
            .enumerate()
            .map(|(index, raw)| Field::new(Subject::Item(self.kind, index), "", Some(raw)))
            .collect()
    }

    /// The items. Skips if the list is undeclared, unreadable or empty.
    pub fn items(&self) -> Result<Vec<Field<'e>>, Skip> {
        let items = self.seen();
        Skip::InsufficientData
            .when(self.partial_audit || (items.is_empty() && self.is_incomplete()))?;
        Skip::NotApplicable.when(items.is_empty())?;
        Ok(items)
    }

    /// As [`Self::items`], for a rule that cannot judge a part of the list.
    pub fn all_items(&self) -> Result<Vec<Field<'e>>, Skip> {
        let items = self.items()?;
        Skip::InsufficientData.when(self.is_incomplete())?;
        Ok(items)
    }

    /// At least one page arrived, even an empty one.
    pub fn is_usable(&self) -> bool {
        self.listing.is_some_and(|listing| !listing.pages.is_empty())
    }

    /// Incomplete, and not because the server has no such list.
    pub fn is_cut(&self) -> bool {
        self.is_incomplete() && !self.listing.is_some_and(Listing::is_unimplemented)
    }

    /// The first answer is an error, though the server knows the method.
    pub fn is_refused(&self) -> bool {
        let end = self.listing.map(|listing| &listing.end);
        let is_error = matches!(end, Some(ListingEnd::NoPage(it)) if it.error_code().is_some());
        is_error && self.is_cut() && !self.is_usable()
    }

    pub fn timed_out(&self) -> bool {
        let end = self.listing.map(|listing| &listing.end);
        matches!(end, Some(ListingEnd::Unanswered(failure)) if failure.kind == FailureKind::Timeout)
    }

    /// The list was asked for, and more may exist than arrived.
    pub fn is_incomplete(&self) -> bool {
        self.listing.is_some_and(|listing| {
            !if self.recovered { listing.is_whole() } else { listing.is_complete() }
        })
    }
}
