//! The kinds of change, and their class in each direction.

use crate::report::ChangeClass::{self, Breaking, Compatible, Review};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SchemaChange {
    pub class: ChangeClass,
    pub code: &'static str,
    /// A JSON Pointer within the schema.
    pub pointer: String,
    /// As in "Argument `limit`".
    pub subject: String,
    /// One sentence, which names the argument or field. It quotes the server's text.
    pub message: String,
    /// The old and the new version of a text that a model reads.
    pub text: Option<(String, String)>,
    /// Undecided because a limit of ours was reached, so that a break may lie behind it.
    pub is_past_limit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    PropertyAdded,
    RequiredPropertyAdded,
    PropertyRemoved,
    NowRequired,
    NowOptional,
    TypeNarrowed,
    TypeWidened,
    EnumNarrowed,
    EnumWidened,
    Tightened,
    Loosened,
    Closed,
    Opened,
    Text,
    Default,
    Header,
    Undecided,
    /// Undecided, because a limit of ours was reached.
    PastLimit,
}

/// The stable name, the class in an input, and the class in an output.
pub const CODES: &[(Code, &str, ChangeClass, ChangeClass)] = &[
    (Code::PropertyAdded, "property_added", Compatible, Compatible),
    (Code::RequiredPropertyAdded, "required_property_added", Breaking, Compatible),
    (Code::PropertyRemoved, "property_removed", Breaking, Breaking),
    (Code::NowRequired, "property_now_required", Breaking, Compatible),
    (Code::NowOptional, "property_now_optional", Compatible, Breaking),
    (Code::TypeNarrowed, "type_narrowed", Breaking, Compatible),
    (Code::TypeWidened, "type_widened", Compatible, Breaking),
    (Code::EnumNarrowed, "enum_narrowed", Breaking, Compatible),
    (Code::EnumWidened, "enum_widened", Compatible, Breaking),
    (Code::Tightened, "constraint_tightened", Breaking, Compatible),
    (Code::Loosened, "constraint_loosened", Compatible, Breaking),
    (Code::Closed, "additional_properties_closed", Breaking, Compatible),
    (Code::Opened, "additional_properties_opened", Compatible, Breaking),
    (Code::Text, "schema_text_changed", Review, Review),
    (Code::Default, "default_changed", Review, Review),
    (Code::Header, "header_changed", Review, Review),
    (Code::Undecided, "schema_undecided", Review, Review),
];

impl Code {
    pub fn narrows(self) -> bool {
        matches!(
            self,
            Self::NowRequired
                | Self::TypeNarrowed
                | Self::EnumNarrowed
                | Self::Tightened
                | Self::Closed
        )
    }

    pub fn widens(self) -> bool {
        matches!(
            self,
            Self::NowOptional
                | Self::TypeWidened
                | Self::EnumWidened
                | Self::Loosened
                | Self::Opened
        )
    }

    pub fn adds(self) -> bool {
        matches!(self, Self::PropertyAdded | Self::RequiredPropertyAdded)
    }

    pub fn is_annotation(self) -> bool {
        matches!(self, Self::Text | Self::Default | Self::Header)
    }
}

#[derive(Clone, Default)]
pub struct Place {
    /// As a caller would write it, such as `filter.tags[]`. Empty at the top.
    pub name: String,
    pub pointer: String,
}

impl Place {
    pub fn at(&self, pointer: &str) -> Self {
        Self { name: self.name.clone(), pointer: pointer.to_owned() }
    }

    pub fn member(&self, name: &str) -> Self {
        let dot = if self.name.is_empty() || name.starts_with('[') { "" } else { "." };
        Self { name: format!("{}{dot}{}", self.name, brief(name)), pointer: self.pointer.clone() }
    }
}

#[derive(Clone)]
pub struct Found {
    pub code: Code,
    pub place: Place,
    /// The sentence without its subject.
    pub predicate: String,
    pub text: Option<(String, String)>,
}

impl Found {
    pub fn classed(self, direction: Direction) -> SchemaChange {
        let is_past_limit = self.code == Code::PastLimit;
        let row = if is_past_limit { Code::Undecided } else { self.code };
        let (_, code, input, output) = CODES[row as usize];
        let (class, whole, part) = match direction {
            Direction::Input => (input, "The input", "Argument"),
            Direction::Output => (output, "The output", "Output field"),
        };
        let subject = match self.place.name.as_str() {
            "" => whole.to_owned(),
            name => format!("{part} `{name}`"),
        };
        let message = format!("{subject} {}.", self.predicate);
        SchemaChange {
            class,
            code,
            pointer: self.place.pointer,
            subject,
            message,
            text: self.text,
            is_past_limit,
        }
    }
}

pub fn brief(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
