//! How a run ends, and why it could not finish.

use crate::text::{Redactor, Untrusted};

/// The exit codes, which are contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed,
    /// A wrong flag, config or baseline, or an output that cannot be written.
    Usage,
    /// Nothing could be audited.
    Unreachable,
    GateFailed,
    /// A smoke check failed or none could be made, and no other gate failed.
    CheckFailed,
    /// By the signal of this number.
    Signalled(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Usage => 1,
            Self::Unreachable => 2,
            Self::GateFailed => 3,
            Self::CheckFailed => 4,
            Self::Signalled(number) => 128 + number,
        }
    }
}

/// Its text can quote what the user typed, so it leaves only through a [`Redactor`].
#[derive(Clone, Debug)]
pub struct Error {
    pub exit: Exit,
    cause: String,
    /// The lines of a file, or of the server's output, that show the cause.
    excerpt: Vec<String>,
    /// Empty where the cause already says it.
    next_step: String,
}

impl Error {
    pub fn new(exit: Exit, cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { exit, cause: cause.into(), excerpt: Vec::new(), next_step: next_step.into() }
    }

    pub fn usage(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self::new(Exit::Usage, cause, next_step)
    }

    pub fn with_excerpt<'a>(self, lines: impl IntoIterator<Item = &'a str>) -> Self {
        let plain = lines.into_iter().map(|line| anstream::adapter::strip_str(line).to_string());
        Self { excerpt: plain.filter(|line| !line.is_empty()).collect(), ..self }
    }

    /// Says where the fault is, as in "the input `args`".
    pub fn within(self, place: &str) -> Self {
        Self { cause: format!("in {place}: {}", self.cause), ..self }
    }

    pub fn with_next_step(self, next_step: &str) -> Self {
        Self { next_step: next_step.into(), ..self }
    }

    pub fn cause(&self, redactor: &Redactor) -> Untrusted {
        redactor.text(&self.cause)
    }

    pub fn excerpt(&self, redactor: &Redactor) -> Vec<Untrusted> {
        self.excerpt.iter().map(|line| redactor.text(line)).collect()
    }

    pub fn next_step(&self, redactor: &Redactor) -> Untrusted {
        redactor.text(&self.next_step)
    }

    /// The cause, the next step and the excerpt, a line each.
    pub fn in_full(&self, redactor: &Redactor) -> Untrusted {
        let lines = [&self.cause, &self.next_step].into_iter().chain(&self.excerpt);
        let lines: Vec<&str> = lines.map(String::as_str).filter(|line| !line.is_empty()).collect();
        redactor.text(&lines.join("\n"))
    }
}
