//! The parts of a `[security]` table that name a call.

use crate::checks::Named;
use crate::checks::security::{
    Handle, Injection, InputKind, KeyPlaces, PlannedCall, RateLimit, Step, StepKind, Upstream,
};
use crate::config::problem::Problem;
use crate::config::table::{Entry, Read, Table};
use crate::config::values::{self, Parsed};

/// The redactor masks nothing shorter, and anything shorter turns up by chance.
const SHORTEST_MARKER: usize = 4;
const MOST_CALLS: u32 = 1000;

pub(super) struct StepReader<'t> {
    /// Of the identities.
    pub names: Vec<&'t str>,
    pub untested: &'t [Named],
    pub key_places: KeyPlaces,
}

impl StepReader<'_> {
    pub fn call(&mut self, entry: &Entry) -> Read<PlannedCall> {
        let (step, [deny, allow, marker, readback, inputs]) =
            self.step_with(entry, ["deny", "allow", "marker", "readback", "inputs"])?;
        if let Some(inputs) = inputs.as_ref().filter(|_| step.kind == StepKind::Resource) {
            return Err(inputs.problem("a resource takes no arguments"));
        }
        let [denied, allowed] =
            [&deny, &allow].map(|list| list.as_ref().map(|it| self.others(it)).transpose());
        let (denied, allowed) = (denied?.unwrap_or_default(), allowed?.unwrap_or_default());
        if let Some(list) = allow.filter(|_| allowed.iter().any(|it| denied.contains(it))) {
            return Err(list.problem("an identity is in `deny` too"));
        }
        Ok(PlannedCall {
            step,
            deny: denied,
            allow: allowed,
            marker: marker.map(|marker| marker.parse(marker_text)).transpose()?,
            readback: readback.map(|readback| self.step(&readback)).transpose()?,
            inputs: inputs.as_ref().map(read_inputs).transpose()?.unwrap_or_default(),
        })
    }

    pub fn handle(&mut self, entry: &Entry) -> Read<Handle> {
        let [mint, pointer, spend, argument] =
            keys(entry, ["mint", "pointer", "spend", "argument"])?;
        let spend = self.step(&required(spend, entry, "spend")?)?;
        Ok(Handle {
            mint: self.step(&required(mint, entry, "mint")?)?,
            pointer: required(pointer, entry, "pointer")?.parse(json_pointer)?,
            argument: self.argument_of(&spend, &required(argument, entry, "argument")?)?,
            spend,
        })
    }

    pub fn rate_limit(&mut self, entry: &Entry) -> Read<RateLimit> {
        let (step, [calls, seconds]) = self.step_with(entry, ["calls", "seconds"])?;
        Ok(RateLimit {
            step,
            calls: required(calls, entry, "calls")?.parse(|it| values::count(it, MOST_CALLS))?,
            per: required(seconds, entry, "seconds")?.parse(values::seconds)?,
        })
    }

    pub fn upstream(&mut self, entry: &Entry) -> Read<Upstream> {
        let (step, [port]) = self.step_with(entry, ["port"])?;
        Ok(Upstream { step, port: required(port, entry, "port")?.parse(values::port)? })
    }

    pub fn injection(&mut self, entry: &Entry) -> Read<Injection> {
        let [store, argument, trigger, readback] =
            keys(entry, ["store", "argument", "trigger", "readback"])?;
        let store = self.step(&required(store, entry, "store")?)?;
        Ok(Injection {
            argument: self.argument_of(&store, &required(argument, entry, "argument")?)?,
            store,
            trigger: self.step(&required(trigger, entry, "trigger")?)?,
            readback: readback.map(|readback| self.step(&readback)).transpose()?,
        })
    }

    fn step(&mut self, entry: &Entry) -> Read<Step> {
        Ok(self.step_with(entry, [])?.0)
    }

    /// A step, and the `more` keys that its table may have.
    fn step_with<'a, const N: usize>(
        &mut self,
        entry: &Entry<'a>,
        more: [&'static str; N],
    ) -> Read<(Step, [Option<Entry<'a>>; N])> {
        let kinds = [StepKind::Tool, StepKind::Resource, StepKind::Prompt];
        let (names, arguments, more) = entry.table()?.read_whole(|table| {
            let names = kinds.map(|kind| Some((kind, table.entry(kind.as_str())?)));
            Ok((names, table.entry("arguments"), more.map(|key| table.entry(key))))
        })?;
        let [(kind, name)] = &names.into_iter().flatten().collect::<Vec<_>>()[..] else {
            return Err(entry.problem("give exactly one of `tool`, `resource` and `prompt`"));
        };
        if let Some(arguments) = arguments.as_ref().filter(|_| *kind == StepKind::Resource) {
            return Err(arguments.problem("a resource takes none, so fill them into its URI"));
        }
        let step = Step {
            kind: *kind,
            name: name.parse(values::not_blank)?,
            arguments: arguments.as_ref().map(Entry::json_object).transpose()?.unwrap_or_default(),
            place: name.place(),
        };
        if *kind == StepKind::Tool && self.untested.iter().any(|named| named.tool == step.name) {
            let cause = format!("the plan calls `{}`, which is in `untested`", step.name);
            return Err(Problem::new(name.span(), cause, "Remove it from one of the two."));
        }
        for entry in more.iter().flatten().chain(&arguments) {
            self.key_places.note(&step, entry.key, entry.place());
        }
        Ok((step, more))
    }

    fn argument_of(&mut self, step: &Step, entry: &Entry) -> Read<String> {
        self.key_places.note(step, entry.key, entry.place());
        entry.parse(values::not_blank)
    }

    /// Identities other than the first.
    fn others(&self, list: &Entry) -> Read<Vec<usize>> {
        let mut denied = list.each("expected an array of identities", |it| self.other(it))?;
        denied.sort_unstable();
        denied.dedup();
        Ok(denied)
    }

    fn other(&self, item: &Entry) -> Read<usize> {
        let name = item.text()?;
        let fault = |cause, next_step: String| Err(Problem::new(item.span(), cause, next_step));
        match self.names.iter().position(|known| *known == name) {
            Some(0) => fault(
                format!(
                    "`{name}` is the first identity, which has full access and cannot be denied"
                ),
                "List first the identity that may make every call.".into(),
            ),
            Some(index) => Ok(index),
            None => fault(
                format!("unknown identity `{name}`"),
                values::did_you_mean(&name, self.names.iter().copied()).unwrap_or_else(|| {
                    format!(r#"Declare it, as in identities.{name}.token_env = "NAME"."#)
                }),
            ),
        }
    }
}

/// All are looked up first, so that a misspelt key is named before the key that it leaves missing.
pub(super) fn keys<'a, const N: usize>(
    entry: &Entry<'a>,
    keys: [&'static str; N],
) -> Read<[Option<Entry<'a>>; N]> {
    entry.table()?.read_whole(|table: &mut Table<'a>| Ok(keys.map(|key| table.entry(key))))
}

pub(super) fn required<T>(value: Option<T>, owner: &Entry, key: &str) -> Read<T> {
    let cause = || format!("`{}` needs the key `{key}`", owner.key);
    value.ok_or_else(|| Problem::new(owner.span(), cause(), "Add it."))
}

fn read_inputs(section: &Entry) -> Read<Vec<(String, InputKind)>> {
    let kind = |text: &str| values::one_of(text, InputKind::ALL.map(|kind| (kind.as_str(), kind)));
    section.members(|entry| Ok((entry.key.to_owned(), entry.parse(kind)?)))
}

fn marker_text(text: &str) -> Parsed<String> {
    if text.trim().chars().count() < SHORTEST_MARKER {
        return Err(format!("expected text of at least {SHORTEST_MARKER} characters"));
    }
    Ok(text.to_owned())
}

pub(super) fn json_pointer(text: &str) -> Parsed<String> {
    let pointer = text.starts_with('/').then(|| text.to_owned());
    pointer.ok_or("expected a JSON Pointer, as in /structuredContent/id".into())
}
