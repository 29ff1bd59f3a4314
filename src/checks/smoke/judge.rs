//! The verdict on one answer, and what the report keeps of that answer.

use serde_json::{Value, json};

use super::line::{Answer, Outcome, texts};
use super::{errors, results};
use crate::checks::shared::CheckVerdict::{self, Fail, Pass, Skip};
use crate::evidence::Body;
use crate::rules::smoke_checks::Check;
use crate::spec::codes::{INTERNAL_ERROR, METHOD_NOT_FOUND};
use crate::text::secrets::credentials_in;
use crate::text::{Redactor, Untrusted};

const LONGEST_TEXT: usize = 80;
const MOST_TYPES: usize = 20;

/// What is wrong with the answer to a call of a tool.
#[derive(Default)]
pub struct Judgement {
    /// Each ends a sentence about the call, and can quote the server.
    pub faults: Vec<(Check, String)>,
    /// Why the `outputSchema` cannot be used.
    pub unusable: Option<String>,
}

pub async fn of_valid(
    tool: &Value,
    arguments: &Value,
    answer: &Answer,
    is_session: bool,
) -> Judgement {
    let mut judgement = Judgement::default();
    let mut fault = |check, how: String| judgement.faults.push((check, how));
    let mut unusable = None;
    match answer.outcome() {
        Outcome::Served(result) => {
            if !tool["outputSchema"].is_null() {
                match results::misfit(result, &tool["outputSchema"]).await {
                    Ok(None) => {}
                    Ok(Some(misfit)) => {
                        let how =
                            format!("gave a result that does not fit its outputSchema: {misfit}");
                        fault(Check::StructuredContent, how);
                    }
                    Err(cause) => unusable = Some(cause),
                }
            }
            if let Some(key) = results::contradiction(result) {
                let how = format!("gave text and structuredContent that differ in `{key}`");
                fault(Check::TextMatchesStructure, how);
            }
        }
        Outcome::Refused { code, text } => {
            if let Some((check, remark)) =
                of_refusal(tool, arguments, code, &text, &answer.beside.lines)
            {
                fault(check, format!("{}. {remark}", answer.told()));
            }
        }
        Outcome::Broken(how) => fault(Check::ValidArguments, how),
        Outcome::Undecided(_) => {}
    }
    let result = answer.result().filter(|it| it["resultType"] != "input_required");
    if let Some(flaw) = result.and_then(|it| results::malformation(it, is_session)) {
        fault(Check::ResultWellFormed, format!("gave a result that clients refuse: {flaw}"));
    }
    let is_cut = |body: &Body| matches!(body, Body::Unreadable(cause) if cause.is_too_large);
    let is_cut = answer.observation.as_ref().is_ok_and(|reply| is_cut(&reply.body));
    if is_cut || result.is_some_and(|it| results::characters(it) > results::LONGEST_RESULT) {
        fault(Check::ResultSize, format!("gave more than {} characters", results::LONGEST_RESULT));
    }
    if let Some(line) = &answer.beside.stray {
        fault(Check::StdoutClean, format!("printed \"{}\" on stdout", errors::gist(line)));
    }
    Judgement { unusable, ..judgement }
}

fn of_refusal(
    tool: &Value,
    arguments: &Value,
    code: Option<i64>,
    text: &str,
    log: &[String],
) -> Option<(Check, String)> {
    let name = tool["name"].as_str().unwrap_or_default();
    let is_unknown = [format!("Unknown tool: {name}"), format!("Tool {name} not found")];
    let remark = if text.contains("Output validation error") {
        return Some((Check::StructuredContent, "The SDK refused the handler's result".into()));
    } else if text.contains("Invalid tools/call result") {
        return Some((Check::ResultWellFormed, "The SDK refused the handler's result".into()));
    } else if code == Some(METHOD_NOT_FOUND) || is_unknown.iter().any(|it| text.ends_with(it)) {
        "The server lists this tool, so a call has to reach it".to_owned()
    } else if code == Some(INTERNAL_ERROR) && errors::has_no_message(text) {
        "A model can do nothing with that".to_owned()
    } else {
        errors::mistake(text, arguments, log)
            .or_else(|| errors::disagreement(text, arguments, &tool["inputSchema"]))?
    };
    Some((Check::ValidArguments, remark))
}

/// For a call that has to be refused: one with invalid arguments, or of an unknown tool.
pub fn of_invalid(answer: &Answer) -> CheckVerdict {
    match answer.outcome() {
        Outcome::Refused { code: Some(INTERNAL_ERROR), text } if errors::has_no_message(&text) => {
            Fail
        }
        Outcome::Refused { .. } => Pass,
        Outcome::Undecided(_) => Skip,
        Outcome::Served(_) | Outcome::Broken(_) => Fail,
    }
}

/// For text that holds arguments or a result, where a secret can be known by its place alone.
pub fn masked(text: &str, redactor: &Redactor) -> Untrusted {
    redactor.text_without(text, credentials_in(None, text))
}

/// An outline of the answer, for `details`.
pub fn details(answer: &Answer, redactor: &Redactor) -> Value {
    let mut details = json!({"called": true});
    if let Some(code) = answer.observation.iter().find_map(|reply| reply.error_code()) {
        details["error_code"] = code.into();
    }
    if let Some(result) = answer.result() {
        let start = |text: &str| masked(text, redactor).shortened(LONGEST_TEXT);
        let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
        let types = blocks.iter().filter_map(|block| block["type"].as_str()).take(MOST_TYPES);
        details["response"] = json!({
            "content_blocks": blocks.len(),
            "content_types": types.map(start).collect::<Vec<_>>(),
            "structured_content": result.get("structuredContent").is_some(),
            "is_error": result["isError"] == true,
            "first_text": texts(result).next().map(start),
        });
    }
    details
}
