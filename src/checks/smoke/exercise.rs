//! Puts one tool through its calls.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};
use tokio::time::Instant;

use super::fields::{self, Fields};
use super::harvest::Reach;
use super::line::Outcome;
use super::run::{Failures, Remembered, SmokeRun};
use super::shrink::Failing;
use super::tools::{self, Calls, Role, shown, to_paste};
use super::{errors, judge};
use crate::checks::arguments::{Opening, WORD};
use crate::checks::shared::CheckVerdict::{Fail, Pass, Skip};
use crate::checks::shared::NOTHING_TO_VIOLATE;
use crate::rules::smoke_checks::Check;
use crate::text::json::as_text;
use crate::text::{child_pointer, digest_text};

const FROM_A_RESULT: &str = "<from a result>";
const MOST_CANDIDATES: usize = 3;

type Arguments = Map<String, Value>;

pub struct Exercise<'r, 'a> {
    run: &'r mut SmokeRun<'a>,
    tool: &'a Value,
    name: &'a str,
    role: Role,
    /// The config's arguments, with and without their references filled in.
    given: Option<(Arguments, &'a Arguments)>,
    /// No variation is sent after this, so that a slow tool leaves time for the rest.
    until: Instant,
    sent: BTreeSet<String>,
    failures: Failures,
    /// The arguments and details of the first call that worked.
    working: Option<(Value, Value)>,
    /// The message and details of the first that did not.
    unserved: Option<(String, Value)>,
    unusable_schema: Option<String>,
    /// It hung, crashed or was turned away, and more calls would only repeat that.
    is_stopped: bool,
    remembered: Vec<Remembered>,
    /// The fields that two like calls did not both have.
    unsteady: BTreeSet<String>,
}

impl<'r, 'a> Exercise<'r, 'a> {
    pub fn of(run: &'r mut SmokeRun<'a>, tool: &'a Value, until: Instant) -> Self {
        let name = tool["name"].as_str().unwrap_or_default();
        let written = run.plan.arguments.iter().find(|(named, _)| named.tool == name);
        let given = written.map(|(_, written)| (run.captures.fill_known(written), written));
        let failures = run.early_failures.remove(name).unwrap_or_default();
        Self {
            run,
            tool,
            name,
            role: Role::of(tool),
            given,
            until,
            sent: BTreeSet::new(),
            failures,
            working: None,
            unserved: None,
            unusable_schema: None,
            is_stopped: false,
            remembered: Vec::new(),
            unsteady: BTreeSet::new(),
        }
    }

    /// The error says why the run cannot go on.
    pub async fn all(mut self) -> Result<(), String> {
        let calls = match tools::calls(self.tool, self.given.clone().map(|it| it.0)).await {
            Ok(calls) => calls,
            Err(reason) => {
                self.run.spare(self.name, &reason);
                return Ok(());
            }
        };
        let sent = async {
            self.valid(&calls).await?;
            self.invalid(&calls).await
        };
        let sent = sent.await;
        self.conclude().await;
        sent
    }

    /// One call before anything is written, for the values in its result.
    pub async fn first_look(self) -> Result<(), String> {
        let calls = tools::calls(self.tool, self.given.map(|it| it.0)).await;
        let Some(base) = calls.ok().and_then(|it| it.base) else { return Ok(()) };
        if self.run.plan.dry_run {
            self.run.list(format!("{} {}", self.name, shown(&base)));
            return Ok(());
        }
        let answer = self.run.call(self.tool, &base).await?;
        if let Outcome::Served(result) = answer.outcome() {
            self.run.harvest.take_in(self.name, result, false);
        }
        // A tool may break only while there is nothing to read.
        let judged = judge::of_valid(self.tool, &base, &answer, self.run.is_session()).await;
        for (check, how) in judged.faults {
            let message = format!("{} {} {how}.", self.name, shown(&base));
            let failure = (message, self.run.details(&answer, Some(&base)));
            self.run.early_failures.entry(self.name).or_default().insert(check, failure);
        }
        Ok(())
    }

    async fn valid(&mut self, calls: &Calls) -> Result<(), String> {
        let (plan, has_schema) = (self.run.plan, !self.tool["outputSchema"].is_null());
        let varies = plan.is_on(Check::ValidArguments);
        if !(varies || (has_schema && plan.is_on(Check::StructuredContent))) {
            return Ok(());
        }
        if let Some(configured) = &calls.configured {
            self.send(configured.clone(), configured).await?;
        }
        let Some(base) = calls.base.as_ref().filter(|_| varies || calls.configured.is_none())
        else {
            return Ok(());
        };
        let is_plain_enough =
            self.attempt(base, &[], 0, Reach::Reading).await? && self.role != Role::Reads;
        if !varies {
            return Ok(());
        }
        let is_given = |it: &Opening| {
            let mut keys =
                self.given.iter().filter(|_| self.role == Role::Reads).flat_map(|it| it.0.keys());
            keys.any(|key| is_at_or_below(&it.pointer, &child_pointer("", key)))
        };
        let (required, optional): (Vec<_>, Vec<_>) = calls
            .openings
            .iter()
            .filter(|it| !is_given(it))
            .partition(|it| base.pointer(&it.pointer).is_some());
        let (first, later, tries) = match self.role {
            Role::Reads => (Reach::Reading, Reach::Reading, MOST_CANDIDATES),
            Role::Ends => (Reach::Writing, Reach::OnlyOurOwn, 1),
            Role::Deletes => (Reach::OnlyOurOwn, Reach::OnlyOurOwn, 1),
            _ => (Reach::Writing, Reach::Writing, 1),
        };
        // Values from results go into the variations too, as far as the call needs them to work.
        let ids = Vec::from_iter(required.iter().copied().filter(|it| it.is_id()));
        let mut kept: &[&Opening] = &[];
        for openings in [&ids, &required].into_iter().filter(|it| !it.is_empty()) {
            for nth in 0..tries {
                let worked = self.attempt(base, openings, nth, first).await?;
                if worked && kept.is_empty() && !is_plain_enough {
                    kept = openings;
                }
            }
            if ids.len() == required.len() {
                break;
            }
        }
        for variation in &calls.variations {
            let is_varied =
                |it: &Opening| variation.pointers.iter().any(|at| is_at_or_below(&it.pointer, at));
            // A small number is the id of someone's row.
            let names_a_row = |it: &Opening| {
                it.is_id()
                    && is_varied(it)
                    && variation.arguments.pointer(&it.pointer).is_some_and(|id| {
                        id.is_number() && Some(id) != it.arguments.pointer(&it.pointer)
                    })
            };
            if self.role >= Role::Ends && calls.openings.iter().any(names_a_row) {
                continue;
            }
            let openings = Vec::from_iter(kept.iter().copied().filter(|it| !is_varied(it)));
            self.vary(&variation.arguments, &openings, later).await?;
        }
        for opening in optional {
            if self.run.plan.dry_run
                || !self.run.harvest.candidates(self.name, &opening.name, later).is_empty()
            {
                self.vary(&opening.arguments, &[kept, &[opening]].concat(), later).await?;
            }
        }
        Ok(())
    }

    async fn vary(
        &mut self,
        template: &Value,
        openings: &[&Opening],
        reach: Reach,
    ) -> Result<(), String> {
        if Instant::now() < self.until {
            self.attempt(template, openings, 0, reach).await?;
        }
        Ok(())
    }

    /// Sends `template` with the `nth` value from results in each opening. True if that worked.
    async fn attempt(
        &mut self,
        template: &Value,
        openings: &[&Opening],
        nth: usize,
        reach: Reach,
    ) -> Result<bool, String> {
        let mut edits = Vec::new();
        for opening in openings {
            let found =
                self.run.harvest.candidates(self.name, &opening.name, reach).into_iter().skip(nth);
            let as_number = |it: &Value| as_text(it).parse::<i64>().map_or(it.clone(), Value::from);
            let forms = found.flat_map(|it| [it.clone(), as_text(&it).into(), as_number(&it)]);
            edits.push((opening.pointer.clone(), Vec::from_iter(forms)));
        }
        let (mut arguments, filled) = edited(self.tool, template, edits).await;
        let mut pattern = template.clone();
        let listed = openings.iter().filter(|it| self.run.plan.dry_run && nth == 0 && it.is_id());
        for pointer in filled.iter().chain(listed.map(|it| &it.pointer)) {
            let mark =
                if nth == 0 { FROM_A_RESULT.to_owned() } else { format!("<result {}>", nth + 1) };
            pattern.pointer_mut(pointer).into_iter().for_each(|slot| *slot = mark.clone().into());
        }
        if self.role == Role::Makes && !self.sent.is_empty() {
            // Else a rule against duplicates would refuse each variation before it is looked at.
            let fresh = vec![Value::from(format!("{WORD}{}", self.sent.len()))];
            let plain = arguments.as_object().into_iter().flatten().filter(|(_, it)| *it == WORD);
            let edits = plain.map(|(key, _)| (child_pointer("", key), fresh.clone())).collect();
            arguments = edited(self.tool, &arguments, edits).await.0;
        }
        if self.run.is_protected(self.tool, &arguments) {
            return Ok(false);
        }
        let worked = self.send(arguments.clone(), &pattern).await?;
        if worked && self.role >= Role::Ends {
            filled
                .iter()
                .filter_map(|it| arguments.pointer(it))
                .for_each(|it| self.run.harvest.forget(it));
        }
        Ok(worked)
    }

    /// What a baseline knows the call by.
    fn label(&self, pattern: &Value) -> String {
        let mut pattern = pattern.clone();
        if let Some((filled, written)) = &self.given {
            for (key, _) in filled
                .iter()
                .filter(|(key, value)| pattern.get(*key) == Some(value))
                .collect::<Vec<_>>()
            {
                pattern[key] =
                    format!("<configured {:.4}>", digest_text(written[key].to_string())).into();
            }
        }
        shown(&pattern)
    }

    async fn send(&mut self, arguments: Value, pattern: &Value) -> Result<bool, String> {
        let label = self.label(pattern);
        if self.is_stopped || !self.sent.insert(label.clone()) {
            return Ok(false);
        }
        if self.run.plan.dry_run {
            self.run.list(format!("{} {}", self.name, shown(pattern)));
            return Ok(false);
        }
        let was_cut = self.run.line.was_cut;
        let answer = self.run.call(self.tool, &arguments).await?;
        let mut judged =
            judge::of_valid(self.tool, &arguments, &answer, self.run.is_session()).await;
        self.unusable_schema = judged.unusable.or(self.unusable_schema.take());
        let (details, told) = (self.run.details(&answer, None), answer.told());
        // What setup made may have gone with a crash.
        let is_known_good = |(filled, written): &(Map<_, _>, &Map<_, _>)| {
            arguments.as_object() == Some(filled)
                && filled.len() == written.len()
                && !(was_cut && filled != *written)
        };
        let may_lack_state = was_cut && (arguments != *pattern || !self.run.plan.setup.is_empty());
        match answer.outcome() {
            Outcome::Served(result) => {
                self.run.harvest.take_in(self.name, result, self.role == Role::Makes);
                let fields = fields::of(result);
                judged.faults.extend(self.repeat_if_new(&arguments, &fields).await?);
                self.remember(label, Ok(fields));
                self.working.get_or_insert((arguments.clone(), details.clone()));
            }
            Outcome::Refused { .. } if !judged.faults.is_empty() => {}
            Outcome::Refused { .. } if self.given.as_ref().is_some_and(is_known_good) => {
                judged.faults.push((
                    Check::ValidArguments,
                    format!("{told}. These are the config's arguments"),
                ));
            }
            Outcome::Refused { text, .. } if !may_lack_state && !errors::is_passing(&text) => {
                self.remember(label, Err(told.clone()));
            }
            Outcome::Refused { .. } => {}
            Outcome::Undecided(_) => self.is_stopped = answer.result().is_none(),
            Outcome::Broken(_) => self.is_stopped = answer.observation.is_err(),
        }
        if !answer.is_served() {
            self.unserved.get_or_insert((format!("No call worked. The first {told}."), details));
        }
        for (check, how) in judged.faults {
            if self.run.plan.is_on(check) && !self.failures.contains_key(&check) {
                let is_given =
                    self.given.as_ref().is_some_and(|it| arguments.as_object() == Some(&it.0));
                let mut failing = Failing::of(self.run, arguments.clone(), how, &answer);
                if !answer.has_hung() && !is_given {
                    failing.shrink(self.run, self.tool, check).await;
                }
                let failure = (
                    format!("{} {} {}.", self.name, to_paste(&failing.arguments), failing.how),
                    failing.details,
                );
                self.failures.insert(check, failure);
            }
        }
        Ok(answer.is_served())
    }

    fn remember(&mut self, call: String, came_to: Result<Fields, String>) {
        self.remembered.push(Remembered { tool: self.name.to_owned(), call, came_to });
    }

    /// A field that comes and goes by itself must not look like a change later. Gives the
    /// faults of the second answer.
    async fn repeat_if_new(
        &mut self,
        arguments: &Value,
        fields: &Fields,
    ) -> Result<Vec<(Check, String)>, String> {
        let is_known = self.remembered.iter().any(|it| it.came_to.as_ref() == Ok(fields));
        if self.role == Role::Reads && !is_known && fields.len() > 1 && Instant::now() < self.until
        {
            let answer = self.run.call(self.tool, arguments).await?;
            if let Outcome::Served(result) = answer.outcome() {
                self.unsteady.extend(fields::not_in_both(fields, &fields::of(result)));
            }
            return Ok(judge::of_valid(self.tool, arguments, &answer, self.run.is_session())
                .await
                .faults);
        }
        Ok(Vec::new())
    }

    async fn invalid(&mut self, calls: &Calls) -> Result<(), String> {
        let check = Check::InvalidArguments;
        let working = self
            .working
            .as_ref()
            .map(|it| &it.0)
            .filter(|it| self.role < Role::Ends && !self.run.is_protected(self.tool, it));
        let control = working.or(calls.base.as_ref()).filter(|_| self.run.plan.is_on(check));
        let mut probes = match control {
            Some(control) => tools::invalid_calls(self.tool, control).await,
            None => Vec::new(),
        };
        probes.retain(|(arguments, _)| !self.run.is_protected(self.tool, arguments));
        let mut outcome = (Skip, NOTHING_TO_VIOLATE.to_owned(), Value::Null);
        for (number, (arguments, wrong)) in probes.into_iter().enumerate() {
            if self.run.plan.dry_run {
                self.run.list(format!("{} {}", self.name, shown(&arguments)));
                continue;
            }
            let answer = self.run.call(self.tool, &arguments).await?;
            let verdict = judge::of_invalid(&answer);
            if number == 0 || verdict == Fail {
                let call = if verdict == Fail {
                    format!("{} {}", self.name, shown(&arguments))
                } else {
                    "A call".into()
                };
                let message = format!("{call}, with {wrong}, {}.", answer.told());
                outcome = (
                    verdict,
                    message,
                    self.run.details(&answer, (verdict == Fail).then_some(&arguments)),
                );
            }
            if verdict != Pass || Instant::now() > self.until {
                break;
            }
        }
        self.run.conclude(check, Some(self.name), outcome.0, &outcome.1, outcome.2);
        Ok(())
    }

    async fn conclude(mut self) {
        let name = Some(self.name);
        let unserved = self.unserved.unwrap_or(("No call was sent.".to_owned(), Value::Null));
        let (valid, structured) = match self.working {
            None => {
                ((Skip, unserved.0.clone(), unserved.1.clone()), (Skip, unserved.0, unserved.1))
            }
            Some((_, details)) => {
                let worked = self.remembered.iter().filter(|it| it.came_to.is_ok()).count();
                let valid = format!(
                    "{worked} of {} calls worked, and none showed a fault.",
                    self.sent.len()
                );
                let structured = match self.unusable_schema {
                    Some(cause) => (
                        Skip,
                        format!("Its outputSchema cannot be used: {cause}."),
                        details.clone(),
                    ),
                    None => (
                        Pass,
                        "Its structuredContent fits its outputSchema.".to_owned(),
                        details.clone(),
                    ),
                };
                ((Pass, valid, details), structured)
            }
        };
        let has_schema = !self.tool["outputSchema"].is_null();
        let structured = if has_schema {
            structured
        } else {
            (Skip, "It has no outputSchema.".into(), Value::Null)
        };
        let mut verdicts = BTreeMap::from([
            (Check::ValidArguments, valid),
            (Check::StructuredContent, structured),
        ]);
        verdicts.extend(
            self.failures
                .into_iter()
                .map(|(check, (message, details))| (check, (Fail, message, details))),
        );
        for (check, (verdict, message, details)) in verdicts {
            self.run.conclude(check, name, verdict, &message, details);
        }
        // Which item a value from a result names can differ from run to run.
        let first = self.remembered.iter().find(|it| it.call.contains(FROM_A_RESULT));
        let by_result = first
            .into_iter()
            .chain(self.remembered.iter().filter(|it| it.call.contains("<result ")));
        let shapes = Vec::from_iter(by_result.flat_map(|it| &it.came_to));
        self.unsteady.extend(shapes.iter().flat_map(|other| fields::not_in_both(shapes[0], other)));
        let paths = self.remembered.iter().flat_map(|it| &it.came_to).flat_map(Fields::keys);
        self.unsteady
            .extend(fields::optional(paths.cloned().collect(), &self.tool["outputSchema"]).await);
        for (path, field) in self.remembered.iter_mut().flat_map(|it| &mut it.came_to).flatten() {
            field.is_lasting &= !self.unsteady.contains(path);
        }
        self.run.remembered.extend(self.remembered);
    }
}

fn is_at_or_below(pointer: &str, other: &str) -> bool {
    pointer.strip_prefix(other).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

async fn edited(
    tool: &Value,
    arguments: &Value,
    mut edits: Vec<(String, Vec<Value>)>,
) -> (Value, Vec<String>) {
    edits.retain(|(_, values)| !values.is_empty());
    if edits.is_empty() {
        return (arguments.clone(), Vec::new());
    }
    let edited =
        tools::derived(tool, arguments, |schema, arguments| Some(schema.edited(arguments, edits)));
    edited.await.unwrap_or((arguments.clone(), Vec::new()))
}
