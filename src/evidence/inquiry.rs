//! Requests that use what a server declares, short of calling a tool.

use serde::{Deserialize, Serialize};

use super::Observation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    ReadResource,
    ReadInvalidUri,
    /// A prompt that needs no argument.
    GetPrompt,
    GetWithoutArguments,
    GetUnknownPrompt,
    CompleteArgument,
    CompleteUnknownPrompt,
    SetInvalidLogLevel,
    /// A list request that asks to be run as a task.
    ListAsTask,
    /// A task id or a cursor of tasks that the server never issued.
    UnknownTask,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inquiry {
    pub question: Question,
    pub method: String,
    /// The name or URI of the listed item that was asked about.
    pub key: Option<String>,
    /// Of content, only the shape is kept.
    pub answer: Observation,
}

impl Inquiry {
    /// Stands for a `blob` or `data` that does not decode. One that does is left empty.
    pub const NOT_BASE64: &str = "text that is not Base64";
}
