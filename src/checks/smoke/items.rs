//! Reads the listed resources, and gets the prompts.

use serde_json::{Map, Value, json};

use super::errors;
use super::line::{Answer, Outcome};
use super::results::{flaw_of_block, flaw_of_contents};
use super::run::SmokeRun;
use super::tools::shown;
use crate::checks::arguments::ordinary_text;
use crate::checks::shared::CheckVerdict::{self, Fail, Pass, Skip};
use crate::rules::smoke_checks::Check;
use crate::spec::ListKind;
use crate::spec::codes::{INTERNAL_ERROR, METHOD_NOT_FOUND};

const MOST_ITEMS: usize = 100;
const MOST_CALLS_OF_A_PROMPT: usize = 8;

impl<'a> SmokeRun<'a> {
    fn items(&self, list: ListKind, check: Check) -> Vec<(&'a str, &'a Value)> {
        let items = self.evidence.catalog(list).seen().into_iter().filter_map(|item| item.raw());
        let named = items.filter_map(|item| Some((item[list.key()].as_str()?, item)));
        named.take(if self.plan.is_on(check) { MOST_ITEMS } else { 0 }).collect()
    }

    pub(super) async fn resources(&mut self) -> Result<(), String> {
        for (uri, _) in self.items(ListKind::Resources, Check::ResourceReadable) {
            // A client may fetch a web address by itself.
            let is_web = uri.starts_with("https://");
            if self.plan.dry_run {
                self.list(format!("resources/read {uri}"));
                continue;
            }
            self.line.console.progress(&format!("Reading {uri}"));
            let answer =
                self.line.send("resources/read", json!({"uri": uri}), &Value::Null).await?;
            let (verdict, how) = match answer.outcome() {
                Outcome::Served(result) => of_list(result, "contents", flaw_of_contents),
                Outcome::Undecided(how) => (Skip, how),
                _ => (if is_web { Skip } else { Fail }, answer.told()),
            };
            self.conclude_on(ListKind::Resources, uri, verdict, &format!("Reading {uri} {how}."));
        }
        Ok(())
    }

    pub(super) async fn prompts(&mut self) -> Result<(), String> {
        for (name, prompt) in self.items(ListKind::Prompts, Check::PromptRenders) {
            let mut verdicts = Vec::new();
            for arguments in calls_of(prompt) {
                let call = format!("prompts/get {name} {}", shown(&arguments));
                if self.plan.dry_run {
                    self.list(call);
                    continue;
                }
                self.line.console.progress(&format!("Getting {name}"));
                let params = json!({"name": name, "arguments": arguments});
                let answer = self.line.send("prompts/get", params, &Value::Null).await?;
                let (verdict, how) = of_prompt(&arguments, &answer);
                verdicts.push((verdict, format!("{call} {how}.")));
                if verdict == Fail {
                    break;
                }
            }
            let worst = [Fail, Pass, Skip]
                .into_iter()
                .find_map(|it| verdicts.iter().find(|(is, _)| *is == it));
            if let Some((verdict, message)) = worst {
                self.conclude_on(ListKind::Prompts, name, *verdict, message);
            }
        }
        Ok(())
    }
}

/// With the required arguments, with all, and with each optional one alone.
fn calls_of(prompt: &Value) -> Vec<Value> {
    let declared = prompt["arguments"].as_array().into_iter().flatten();
    let declared = declared.filter_map(|it| Some((it["name"].as_str()?, it["required"] == true)));
    let with = |is_given: &dyn Fn(&str) -> bool| {
        let given = declared.clone().filter(|(name, is_required)| *is_required || is_given(name));
        Value::from(Map::from_iter(
            given.map(|(name, _)| (name.to_owned(), ordinary_text(name).into())),
        ))
    };
    let mut calls = vec![with(&|_| false), with(&|_| true)];
    for (optional, _) in declared.clone().filter(|(_, is_required)| !is_required) {
        let call = with(&|name| name == optional);
        if !calls.contains(&call) && calls.len() < MOST_CALLS_OF_A_PROMPT {
            calls.push(call);
        }
    }
    calls.dedup();
    calls
}

fn of_prompt(arguments: &Value, answer: &Answer) -> (CheckVerdict, String) {
    match answer.outcome() {
        Outcome::Served(result) => of_list(result, "messages", |message| {
            let has_role = message["role"] == "user" || message["role"] == "assistant";
            let role = (!has_role).then(|| "has a `role` other than user and assistant".to_owned());
            role.or_else(|| flaw_of_block(&message["content"]))
        }),
        Outcome::Refused { code, text } => {
            // A prompt has no schema, so a made-up argument may be what it refuses.
            let is_bare = code == Some(INTERNAL_ERROR)
                && errors::has_no_message(&text)
                && *arguments == json!({});
            let is_fault = is_bare || code == Some(METHOD_NOT_FOUND);
            match errors::mistake(&text, arguments, &answer.beside.lines) {
                Some(remark) => (Fail, format!("{}. {remark}", answer.told())),
                None => (if is_fault { Fail } else { Skip }, answer.told()),
            }
        }
        Outcome::Undecided(how) => (Skip, how),
        Outcome::Broken(how) => (Fail, how),
    }
}

fn of_list(
    result: &Value,
    key: &str,
    flaw: fn(&Value) -> Option<String>,
) -> (CheckVerdict, String) {
    let flaw = match result[key].as_array() {
        None => Some(format!("it has no `{key}` array")),
        Some(all) => {
            all.iter().enumerate().find_map(|(at, it)| Some(format!("/{key}/{at} {}", flaw(it)?)))
        }
    };
    flaw.map_or((Pass, "succeeded".to_owned()), |it| {
        (Fail, format!("gave a result that clients refuse: {it}"))
    })
}
