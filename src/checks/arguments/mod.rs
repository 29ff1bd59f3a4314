//! Makes arguments from a tool's `inputSchema`. The same schema always gives the same arguments.
//!
//! A [`shape::Shape`] flattens references and combinators into plain constraints. The other
//! modules propose values for a shape, and the validator alone decides which of them fit.

mod addresses;
mod invalid;
#[cfg(test)]
mod samples;
mod shape;
mod slots;
mod smallest;
mod strings;
mod variations;

pub use addresses::may_be_real as may_be_real_address;
pub use invalid::Violation;
pub use shape::InputSchema;
pub use smallest::NoSample;
pub use strings::{matching as strings_matching, of_format as string_of_format};
pub use variations::{IDS, Opening, Variation, WORD, ordinary_text};
