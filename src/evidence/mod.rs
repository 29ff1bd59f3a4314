//! What an audit saw: raw JSON, immutable and serialisable, read through lenient views.

mod apps;
mod audit;
mod authorization;
mod catalog;
mod checkout;
mod exchange;
mod extensions;
mod field;
mod lifecycle;
mod listing;
mod package;
mod probe;
#[cfg(test)]
pub mod samples;
mod shipment;
mod skills;
mod skip;
mod subject;
mod transcript;

pub use apps::{Apps, UiRead, ui_link};
pub use audit::{AuditKind, Conversation, Evidence, Transport};
pub use authorization::{Authorization, Fetch, same_issuer};
pub use catalog::Catalog;
pub use checkout::{Checkout, Manifest, SERVER_JSON_POINTER, ServerJson};
pub use exchange::{Body, Failure, FailureKind, Observation, Reply};
pub use field::Field;
pub use listing::{Listing, ListingEnd};
pub use package::{Lookup, PackageEvidence, Release};
pub use probe::{Edit, FeatureCall, FeatureProbe, MADE_UP, Need, Needs, PlainProbe, Probe};
pub use shipment::{Difference, Format, Program, Setback, Shipment, Step};
pub use skills::{DirectoryReads, SkillEntry, SkillFile, Skills};
pub use skip::Skip;
pub use subject::{FindingSubject, Subject, SubjectKind};
pub use transcript::{Entry, Stream, StreamKind, id_key, is_same_id};
