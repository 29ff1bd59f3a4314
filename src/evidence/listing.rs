//! The pages of one list, and how the walk through them ended.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Failure, Reply};
use crate::spec::{ListKind, codes};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    /// Each result that had the list's array, whatever the items are.
    #[serde(deserialize_with = "crate::text::json::literals")]
    pub pages: Vec<Value>,
    pub end: ListingEnd,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListingEnd {
    LastPage,
    /// An error, or a result without the list's array.
    NoPage(Reply),
    Unanswered(Failure),
    CursorRepeated,
    CursorNotAString,
    LimitReached,
}

impl Listing {
    pub fn items(&self, kind: ListKind) -> impl Iterator<Item = &Value> {
        self.elements_of(kind.member())
    }

    pub fn elements_of(&self, member: &'static str) -> impl Iterator<Item = &Value> {
        self.pages.iter().filter_map(move |page| page[member].as_array()).flatten()
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.end, ListingEnd::LastPage)
    }

    /// Complete, with every page marked as the stateless lifecycle demands.
    pub fn is_whole(&self) -> bool {
        self.is_complete() && self.pages.iter().all(|page| page["resultType"] == "complete")
    }

    /// The server does not know the method at all.
    pub fn is_unimplemented(&self) -> bool {
        self.pages.is_empty()
            && matches!(&self.end, ListingEnd::NoPage(reply) if reply.error_code() == Some(codes::METHOD_NOT_FOUND))
    }
}

impl ListingEnd {
    /// What stopped the walk. Can quote the server.
    pub fn describe(&self) -> String {
        match self {
            Self::LastPage => "the last page".to_owned(),
            Self::NoPage(reply) if reply.result().is_some() => {
                "a result without the list".to_owned()
            }
            Self::NoPage(reply) => reply.outline(),
            Self::Unanswered(failure) => failure.detail.clone(),
            Self::CursorRepeated => "a cursor that repeats".to_owned(),
            Self::CursorNotAString => "a cursor that is not a string".to_owned(),
            Self::LimitReached => "more pages or data than an audit reads".to_owned(),
        }
    }
}
