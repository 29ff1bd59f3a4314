//! How a server answers when its resources, prompts, completions, logging and tasks are used.

mod contents;
mod refusals;
#[cfg(test)]
mod tests;

use super::{Fault, Rule, Verdict};
use crate::evidence::{Evidence, Field, Inquiry, Question, Reply, Skip, Subject};
use crate::spec::ListKind;

pub const RULES: &[Rule] = &[
    contents::COMPLETIONS_RESULT_VALID,
    refusals::COMPLETIONS_UNKNOWN_PROMPT,
    refusals::LOGGING_INVALID_LEVEL,
    contents::PROMPTS_MESSAGES_VALID,
    refusals::PROMPTS_MISSING_ARGUMENT,
    refusals::PROMPTS_UNKNOWN_NAME,
    contents::RESOURCES_CACHE_HINTS,
    contents::RESOURCES_CONTENTS_VALID,
    refusals::RESOURCES_INVALID_URI,
    refusals::TASKS_AUGMENTATION_IGNORED,
    refusals::TASKS_UNKNOWN_ID,
];

/// Each question, and a rule for which it is asked.
pub const INQUIRY_READERS: [(Question, &str); 11] = [
    (Question::CompleteArgument, contents::COMPLETIONS_RESULT_VALID.id),
    (Question::CompleteUnknownPrompt, refusals::COMPLETIONS_UNKNOWN_PROMPT.id),
    (Question::SetInvalidLogLevel, refusals::LOGGING_INVALID_LEVEL.id),
    (Question::GetPrompt, contents::PROMPTS_MESSAGES_VALID.id),
    (Question::GetWithoutArguments, refusals::PROMPTS_MISSING_ARGUMENT.id),
    (Question::GetUnknownPrompt, refusals::PROMPTS_UNKNOWN_NAME.id),
    (Question::ReadResource, contents::RESOURCES_CACHE_HINTS.id),
    (Question::ReadResource, contents::RESOURCES_CONTENTS_VALID.id),
    (Question::ReadInvalidUri, refusals::RESOURCES_INVALID_URI.id),
    (Question::ListAsTask, refusals::TASKS_AUGMENTATION_IGNORED.id),
    (Question::UnknownTask, refusals::TASKS_UNKNOWN_ID.id),
];

/// The errors with which a server asks for a sign-in or a capability before it goes on.
const ASKS_FOR_MORE: [i64; 2] = [-32042, -32021];

/// A final JSON-RPC answer to an inquiry.
struct Answer<'e> {
    /// The item that was asked about, or else the server.
    subject: Subject,
    method: &'e str,
    reply: &'e Reply,
    is_stateless: bool,
}

/// Judges the answers of both lifecycles. `faults_of` gives None for one that shows nothing.
fn judge_answers(
    evidence: &Evidence,
    question: Question,
    faults_of: impl Fn(&Answer) -> Option<Vec<Fault>>,
) -> Result<Verdict, Skip> {
    evidence.main_conversation()?;
    let is_cut_short = list_of(question).is_some_and(|kind| evidence.catalog(kind).is_incomplete());
    let mut outcome = Err(if is_cut_short { Skip::InsufficientData } else { Skip::NotApplicable });
    for (conversation, is_stateless) in [(&evidence.session, false), (&evidence.stateless, true)] {
        for inquiry in conversation.inquiries.iter().filter(|asked| asked.question == question) {
            let faults = final_reply(evidence, inquiry).and_then(|reply| {
                let (subject, method) = (subject_of(evidence, inquiry), inquiry.method.as_str());
                faults_of(&Answer { subject, method, reply, is_stateless })
                    .ok_or(Skip::InsufficientData)
            });
            outcome = match (outcome, faults) {
                (Ok(earlier), faults) => Ok([earlier, faults.unwrap_or_default()].concat()),
                (Err(_), faults) => faults,
            };
        }
    }
    outcome.map(Verdict::from_iter)
}

fn final_reply<'e>(evidence: &Evidence, inquiry: &'e Inquiry) -> Result<&'e Reply, Skip> {
    let reply = evidence.handled(Some(&inquiry.answer))?;
    let is_final = match (reply.error_code(), reply.result()) {
        (Some(code), _) => !ASKS_FOR_MORE.contains(&code),
        (None, Some(result)) => reply.is_success() && result["resultType"] != "input_required",
        (None, None) => false,
    };
    Skip::InsufficientData.when(!is_final || reply.is_gated())?;
    Ok(reply)
}

fn subject_of(evidence: &Evidence, inquiry: &Inquiry) -> Subject {
    let item = list_of(inquiry.question).zip(inquiry.key.as_deref()).and_then(|(kind, key)| {
        evidence
            .catalog(kind)
            .seen()
            .into_iter()
            .find(|item| item.field(kind.key()).text() == Some(key))
    });
    item.map_or(Subject::Server, |item| item.subject)
}

fn list_of(question: Question) -> Option<ListKind> {
    use Question::*;
    match question {
        ReadResource | ReadInvalidUri => Some(ListKind::Resources),
        GetPrompt | GetWithoutArguments | GetUnknownPrompt => Some(ListKind::Prompts),
        CompleteArgument | CompleteUnknownPrompt => Some(ListKind::Prompts),
        SetInvalidLogLevel | ListAsTask | UnknownTask => None,
    }
}

impl Answer<'_> {
    /// Where this answer's faults are, as `/resources/read`.
    fn pointer(&self) -> String {
        format!("/{}", self.method)
    }

    fn result(&self) -> Option<Field<'_>> {
        Some(Field::new(self.subject, self.pointer(), Some(self.reply.result()?)))
    }

    /// A fault of the answer as a whole.
    fn fault(&self, reason: &'static str, expected: impl Into<String>) -> Fault {
        let found =
            self.reply.error_code().map_or("a result".to_owned(), |code| format!("error {code}"));
        Fault { pointer: self.pointer(), ..Fault::of(self.subject, reason, expected, found) }
    }
}
