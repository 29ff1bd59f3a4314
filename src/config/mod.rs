//! Flags, Action inputs and the config file are layers of [`Options`], which become [`Settings`].
//!
//! Each stage owns the type of its input, and this module fills it in. No stage imports it.

mod clients;
pub mod file;
pub mod loosening;
pub mod masking;
pub mod options;
mod problem;
mod rules;
pub mod settings;
mod table;
pub mod values;
mod variables;

pub use clients::parse_jsonc;
pub use file::ConfigFile;
pub use options::Options;
pub use settings::Settings;
pub use variables::Variables;
