//! Setup, cases and teardown: the calls that the config spells out.

use serde_json::Value;

use super::judge;
use super::line::{Answer, Outcome, texts};
use super::plan::ScriptStep;
use super::results::is_same;
use super::run::SmokeRun;
use super::tools::shown;
use crate::checks::captures::read;
use crate::checks::shared::CheckVerdict::{self, Fail, Pass, Skip};
use crate::rules::smoke_checks::Check;

impl SmokeRun<'_> {
    /// False if a step was not met. The rest are then left out.
    pub(super) async fn script(
        &mut self,
        title: &str,
        steps: &[ScriptStep],
    ) -> Result<bool, String> {
        for step in steps {
            if self.step(title, step).await? != Pass {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) async fn step(
        &mut self,
        title: &str,
        step: &ScriptStep,
    ) -> Result<CheckVerdict, String> {
        let (name, lead) = (step.named.tool.as_str(), format!("{title} ({})", step.named.place));
        let template = Value::from(step.arguments.clone());
        if self.plan.dry_run {
            self.list(format!("{name} {}", shown(&template)));
            return Ok(Pass);
        }
        let Some(tool) = self.tools.iter().copied().find(|tool| tool["name"] == name) else {
            return Ok(Skip);
        };
        let arguments = match self.captures.fill(&template) {
            Ok(arguments) => arguments,
            Err(missing) => {
                let message =
                    format!("{lead}: not called, since no step has captured `{missing}`.");
                // After another failure, that one is the cause.
                let verdict = if self.has_failure() || self.reason.is_some() { Skip } else { Fail };
                self.conclude(Check::Case, Some(name), verdict, &message, Value::Null);
                return Ok(verdict);
            }
        };
        let rests_on_lost_state = self.line.was_cut && arguments != template;
        let answer = self.call(tool, &arguments).await?;
        let judged = judge::of_valid(tool, &arguments, &answer, self.is_session()).await;
        let is_refused = matches!(answer.outcome(), Outcome::Refused { .. });
        // A step that expects an error may well send what the schema forbids.
        let mut faults = judged.faults.into_iter().filter(|(check, _)| {
            self.plan.is_on(*check)
                && !(step.wants_error && is_refused && *check == Check::ValidArguments)
        });
        let fault = faults.next().map(|(_, how)| how);
        let (verdict, how) = match (fault, self.meet(step, &answer)) {
            (Some(how), _) => (Fail, how),
            (None, Err(how)) if rests_on_lost_state && is_refused => (Skip, how),
            (None, Err(how)) => (Fail, how),
            (None, Ok(())) => (Pass, "got what the step expects".to_owned()),
        };
        let details = self.details(&answer, (verdict == Fail).then_some(&arguments));
        let message = format!("{lead}: {name} {} {how}.", shown(&arguments));
        self.conclude(Check::Case, Some(name), verdict, &message, details);
        Ok(verdict)
    }

    /// Captures first, so that teardown can undo what a step with another fault has made.
    fn meet(&mut self, step: &ScriptStep, answer: &Answer) -> Result<(), String> {
        let reply = answer.observation.as_ref().ok().and_then(|reply| reply.json());
        let result =
            answer.result().or(reply.and_then(|it| it.get("error"))).unwrap_or(&Value::Null);
        let mut missing = None;
        for (name, pointer) in &step.capture {
            match read(result, pointer) {
                Some(value) => {
                    self.harvest.protect(&value);
                    self.captures.set(name, value);
                }
                None => missing = Some(format!("has nothing at {pointer} to capture")),
            }
        }
        let text = match answer.outcome() {
            Outcome::Served(_) if step.wants_error => {
                return Err("succeeded, and the step expects an error".into());
            }
            Outcome::Served(result) => Vec::from_iter(texts(result)).join("\n"),
            Outcome::Refused { text, .. } if step.wants_error => text,
            _ => return Err(answer.told()),
        };
        self.harvest.take_in(&step.named.tool, result, false);
        for (pointer, expected) in &step.expect {
            let expected = self
                .captures
                .fill(expected)
                .map_err(|it| format!("expects `{it}`, which no step has captured"))?;
            match read(result, pointer) {
                Some(found) if is_same(&found, &expected) => {}
                found => {
                    let found = found.as_ref().map_or("nothing".to_owned(), shown);
                    return Err(format!(
                        "has {found} at {pointer}, and the step expects {}",
                        shown(&expected)
                    ));
                }
            }
        }
        let wanted = step.contains.as_ref().map(|it| self.captures.fill_text(it));
        let absent =
            wanted.filter(|it| !text.contains(it)).map(|it| format!("gave no text with \"{it}\""));
        missing.or(absent).map_or(Ok(()), Err)
    }
}
