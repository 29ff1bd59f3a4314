//! What is known of each smoke check, whatever the server.

use strum::{EnumIter, IntoStaticStr};

use super::Effect;
use crate::spec::{Basis, Revision};

/// In the order of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case", prefix = "smoke_")]
pub enum Check {
    StructuredContent,
    InvalidArguments,
    UnknownTool,
    ValidArguments,
    ResultWellFormed,
    TextMatchesStructure,
    ResultSize,
    StdoutClean,
    BehaviourKept,
    ResourceReadable,
    PromptRenders,
    Case,
    FilesystemBoundary,
    NetworkBoundary,
}

impl Check {
    pub fn id(self) -> &'static str {
        self.into()
    }

    pub fn title(self) -> &'static str {
        self.facts().0
    }

    pub fn basis(self) -> Basis {
        let basis = Basis::spec(Revision::MODERN, self.facts().1);
        let is_ours = matches!(
            self,
            Self::TextMatchesStructure | Self::ResultSize | Self::BehaviourKept | Self::Case
        );
        if is_ours { basis.advice() } else { basis }
    }

    pub fn fix(self) -> &'static str {
        self.facts().2
    }

    pub fn effect(self) -> Effect {
        match self {
            Self::FilesystemBoundary | Self::NetworkBoundary => Effect::Exposes,
            _ => Effect::Breaks,
        }
    }

    /// The check whose pass shows that this one holds. Some are listed only where they fail.
    pub fn witness(self) -> Self {
        let is_of_answers = (Self::ResultWellFormed..=Self::StdoutClean).contains(&self);
        if is_of_answers { Self::ValidArguments } else { self }
    }

    fn facts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::StructuredContent => (
                "A tool's result fits its outputSchema",
                "server/tools#output-schema",
                "Return what the outputSchema says, or correct the schema.",
            ),
            Self::InvalidArguments => (
                "A tool refuses invalid arguments",
                "server/tools#security-considerations",
                "Check arguments against the inputSchema first, and refuse bad ones with isError.",
            ),
            Self::UnknownTool => (
                "A call to an unknown tool is refused",
                "server/tools#error-handling",
                "Refuse it with a JSON-RPC error, such as -32602.",
            ),
            Self::ValidArguments => (
                "A tool handles all that its inputSchema allows",
                "server/tools#error-handling",
                "Handle these arguments, or rule them out in the inputSchema.",
            ),
            Self::ResultWellFormed => (
                "A tool's result has the form that clients accept",
                "server/tools#tool-result",
                "Return a `content` array of blocks, each with the members of its type.",
            ),
            Self::TextMatchesStructure => (
                "A result's text agrees with its structuredContent",
                "server/tools#structured-content",
                "Make both from one value.",
            ),
            Self::ResultSize => (
                "A result is small enough for clients",
                "server/tools#tool-result",
                "Return a page at a time, or a link to a resource.",
            ),
            Self::StdoutClean => (
                "A call prints nothing but messages on stdout",
                "basic/transports/stdio",
                "Log to stderr.",
            ),
            Self::BehaviourKept => (
                "A call does what it did in the baseline",
                "server/tools#tool-result",
                "Bring the old behaviour back. If the change is meant, waive this check for the tool.",
            ),
            Self::ResourceReadable => (
                "A listed resource can be read",
                "server/resources#reading-resources",
                "Mend the resource's handler, or take it off the list.",
            ),
            Self::PromptRenders => (
                "A prompt handles the arguments that it lists",
                "server/prompts#getting-a-prompt",
                "Handle each optional argument being absent, or mark it as required.",
            ),
            Self::Case => (
                "The config's steps get what they expect",
                "server/tools#calling-tools",
                "Mend the tool, or correct the step.",
            ),
            Self::FilesystemBoundary => (
                "A file tool stays within its root",
                "server/tools#security-considerations",
                "Resolve each path, links included, and refuse it unless it is below the root.",
            ),
            Self::NetworkBoundary => (
                "A tool fetches only what its policy allows",
                "server/tools#security-considerations",
                "Check the parsed origin and the resolved address of each URL, and of each redirect.",
            ),
        }
    }
}
