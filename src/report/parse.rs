//! Reads a stored report: ours, a baseline, or the Python mcpscore's.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use serde_json::value::RawValue;

use super::{Document, Report, SCHEMA_VERSION, baseline};
use crate::rules::RuleId;
use crate::text::secrets::default_keys;
use crate::text::{Redactor, Untrusted, json};

const LONGEST_CAUSE: usize = 200;
const REWRITE: &str = "write it again with --write-baseline or --json";

/// Reads well after the file's name and a colon. Safe to print.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("the file is empty; {REWRITE}")]
    Empty,
    #[error("line {line} is a merge conflict marker; resolve the conflict, or {REWRITE}")]
    Conflict { line: usize },
    #[error("not valid JSON at {0}; {REWRITE}")]
    Syntax(String),
    #[error("this is {0}, not an mcpscore report; use a file from --write-baseline or --json")]
    NotAReport(&'static str),
    #[error(
        "the file has schema_version {0}, which this release cannot read; upgrade mcpscore, or {REWRITE}"
    )]
    Version(u64),
    #[error("the report is damaged at {0}; {REWRITE}")]
    Damaged(String),
    #[error("the report lists the rule {0} twice; {REWRITE}")]
    RepeatedRule(RuleId),
    #[error("the report claims {0} of {1} points; {REWRITE}")]
    ImpossibleScore(u32, u32),
    #[error("its `servers` and its reports do not match; {REWRITE}")]
    Inconsistent,
}

#[cfg(test)]
pub fn parse(text: &str) -> Result<Report, ParseError> {
    Ok(parse_document(text)?.reports()[0].clone())
}

pub fn parse_document(text: &str) -> Result<Document, ParseError> {
    let head = head_of(text).map_err(|error| syntax_error(text, &error))?;
    check_kind(&head)?;
    let damaged = |error| ParseError::Damaged(located(&error));
    let mut document = if is_packed(&head) {
        json::parse(text).and_then(baseline::unpacked)
    } else if head.get("reports").is_some() {
        json::parse_as(text).map(Document::Many)
    } else {
        json::parse_as(text).map(Document::One)
    }
    .map_err(damaged)?;
    if matches!(&document, Document::Many(fleet) if !fleet.is_consistent()) {
        return Err(ParseError::Inconsistent);
    }
    document.reports().iter().flat_map(Report::parts).try_for_each(check_sense)?;
    match &mut document {
        Document::One(report) => mask_default_keys(report),
        Document::Many(fleet) => fleet.reports.iter_mut().for_each(mask_default_keys),
    }
    Ok(document)
}

/// An older release stored them. A diff would repeat one, and take its masking for a change.
fn mask_default_keys(report: &mut Report) {
    let lists = report.surface.iter_mut().flat_map(|surface| surface.lists_mut());
    for item in lists.flat_map(|(_, items)| items) {
        let key = default_keys(item.definition.unescaped()).pop().map(|(_, key)| key.to_owned());
        if let Some(key) = key {
            let redactor = Redactor::default();
            redactor.hide(&key);
            item.definition = redactor.json(item.definition.unescaped());
            item.digest = item.definition.digest();
        }
    }
}

/// The top-level members with their numbers only. As a value, a report takes many times its size.
fn head_of(text: &str) -> serde_json::Result<Value> {
    let Ok(members) = serde_json::from_str::<HashMap<String, &RawValue>>(text) else {
        return json::parse(text);
    };
    Ok(members.into_iter().map(|(key, raw)| (key, raw.get().parse::<u64>().ok())).collect())
}

fn syntax_error(text: &str, error: &serde_json::Error) -> ParseError {
    if text.trim().is_empty() {
        return ParseError::Empty;
    }
    match text.lines().position(|line| line.starts_with("<<<<<<<")) {
        Some(index) => ParseError::Conflict { line: index + 1 },
        None => ParseError::Syntax(located(error)),
    }
}

/// The parser's cause can quote the file, at any length.
fn located(error: &serde_json::Error) -> String {
    let (line, column, whole) = (error.line(), error.column(), error.to_string());
    let cause = whole.strip_suffix(&format!(" at line {line} column {column}")).unwrap_or(&whole);
    let cause = Untrusted::of(cause).shortened(LONGEST_CAUSE).terminal();
    // A baseline is unpacked from values, which know no line.
    if line == 0 {
        format!("a value: {cause}")
    } else {
        format!("line {line}, column {column}: {cause}")
    }
}

fn is_packed(head: &Value) -> bool {
    head["schema_version"] == baseline::FORMAT_VERSION && head.get("format").is_some()
}

fn check_kind(document: &Value) -> Result<(), ParseError> {
    let has = |key| document.get(key).is_some();
    match document["schema_version"].as_u64() {
        _ if has("runs") => Err(ParseError::NotAReport("a SARIF log")),
        _ if !has("schema_version") => Err(ParseError::NotAReport("JSON without a schema_version")),
        _ if !has("mcpscore_version") => {
            Err(ParseError::NotAReport("JSON without an mcpscore_version"))
        }
        _ if is_packed(document) => Ok(()),
        Some(version) if version != u64::from(SCHEMA_VERSION) => Err(ParseError::Version(version)),
        _ => Ok(()),
    }
}

/// A bad merge can leave valid JSON that no audit would have written.
fn check_sense(report: &Report) -> Result<(), ParseError> {
    for score in [report.main_score(), report.readiness_score()] {
        if score.earned > score.possible {
            return Err(ParseError::ImpossibleScore(score.earned, score.possible));
        }
    }
    let mut seen = HashSet::new();
    match report.all_results().find(|result| !seen.insert(&result.rule_id)) {
        Some(repeated) => Err(ParseError::RepeatedRule(repeated.rule_id.clone())),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::diff;
    use crate::report::Mismatch;
    use crate::report::samples::PASS;
    use crate::rules::Severity::{Critical, High};

    const PYTHON_REPORT: &str = include_str!("../../tests/stored/python-report.json");

    /// What released versions wrote. Add to these files; never change one.
    const FROZEN: [&str; 4] = [
        include_str!("../../tests/stored/1.0-report.json"),
        include_str!("../../tests/stored/1.0-baseline.json"),
        include_str!("../../tests/stored/words-1.0/report.json"),
        include_str!("../../tests/stored/words-1.0/mcpscore-baseline.json"),
    ];

    /// A later release may add keys, and nothing else.
    #[track_caller]
    fn assert_holds(read: &Value, stored: &Value, place: &str) {
        match stored {
            Value::Object(members) => members.iter().for_each(|(key, member)| {
                assert_holds(&read[key], member, &format!("{place}/{key}"))
            }),
            Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
                assert_holds(&read[index], item, &format!("{place}/{index}"));
            }),
            scalar => assert_eq!(read, scalar, "at {place}"),
        }
    }

    #[test]
    fn files_of_released_versions_open_with_nothing_lost() {
        for stored in FROZEN {
            assert_holds(
                &json!(parse(stored).unwrap()),
                &serde_json::from_str(stored).unwrap(),
                "",
            );
        }
        let [report, baseline, ..] = FROZEN.map(|stored| parse(stored).unwrap());
        let diff = diff::between(&baseline, &report);
        assert!(diff.score_delta.is_some_and(|delta| delta < 0.0));
        assert_eq!(diff.regressed, report.diff.unwrap().regressed);
    }

    #[test]
    fn a_report_of_the_python_mcpscore_serves_as_a_baseline() {
        let old = parse(&PYTHON_REPORT.replace('\n', "\r\n")).unwrap();
        let new = Report::sample(&[
            ("server_name_present", Critical, PASS),
            ("tools_description_present_in_all", High, PASS),
        ]);
        let diff = diff::between(&old, &new);
        assert_eq!((diff.score_delta, diff.mismatches), (Some(37.5), vec![Mismatch::Engine]));
        assert_eq!(diff.fixed, ["tools_description_present_in_all".into()]);
    }

    #[test]
    fn the_facts_on_signing_in_open_in_any_shape() {
        for shape in [json!(null), json!(true), json!("oauth"), json!({"later": [1]})] {
            let mut report: Value = serde_json::from_str(PYTHON_REPORT).unwrap();
            report["enterprise_managed_auth"] = shape.clone();
            report["credential_challenge"] = shape.clone();
            assert_eq!(json!(parse(&report.to_string()).unwrap())["credential_challenge"], shape);
        }
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause_and_line() {
        let edited = |from, to| PYTHON_REPORT.replacen(from, to, 1);
        for (file, cause) in [
            (" \n".to_owned(), "the file is empty"),
            ("{\n\"a\": 1,\n}".to_owned(), "not valid JSON at line 3, column 1: trailing comma"),
            (PYTHON_REPORT[..40].to_owned(), "not valid JSON at line 3"),
            ("[".repeat(10_000), "recursion limit"),
            (edited("  \"score\"", "<<<<<<< HEAD\n"), "line 7 is a merge conflict marker"),
            ("[]".to_owned(), "not an mcpscore report"),
            (r#"{"name": "app", "score": 1}"#.to_owned(), "without a schema_version"),
            (r#"{"schema_version": 1, "results": []}"#.to_owned(), "without an mcpscore_version"),
            (r#"{"version": "2.1.0", "runs": []}"#.to_owned(), "a SARIF log"),
            (edited("\"schema_version\": 1", "\"schema_version\": 2"), "has schema_version 2"),
            (edited("\"score\": 5", "\"score\": \"5\""), "damaged at line 7"),
            (edited("\"results\"", "\"outcomes\""), "missing field `results`"),
            (edited("\"score\": 5", "\"score\": 9"), "claims 9 of 8 points"),
            (edited("server_name_present", "a`b"), "letters, digits and underscores"),
            (edited("server_name_present", "tools_description_present_in_all"), "twice"),
        ] {
            let error = parse(&file).map(drop).unwrap_err().to_string();
            assert!(error.contains(cause), "{error:?} should hold {cause:?}");
        }
    }

    #[test]
    fn an_error_quotes_the_file_briefly_and_inertly() {
        let hostile = format!(r"\n::error::\u001b[2J{}", "x".repeat(5000));
        let error =
            parse(&PYTHON_REPORT.replace("stdio", &hostile)).map(drop).unwrap_err().to_string();
        assert!(error.len() < 400 && !error.contains(char::is_control), "{error:?}");
        assert!(error.contains("line 6"), "{error}");
    }
}
