//! Walks two schemas together, kind of value by kind of value. What it finds is a graph: each pair
//! of subschemas is compared once, however often recursion and the pairing of union branches meet it.

use std::collections::{HashMap, HashSet};
use std::mem::replace;

use serde_json::Value;

use super::branch::{Branch, KINDS, Values};
use super::change::{Code, Direction, Found, Place, brief};
use super::document::{DEEPEST, Document, Node, canonical};
use crate::text::json::kind_of;

/// What one comparison may spend on looking for strings and combinations of properties.
const SEARCH_STEPS: usize = 4_000_000;

type Pair = [Vec<*const Value>; 2];

pub struct Walk<'a> {
    pub old: &'a Document<'a>,
    pub new: &'a Document<'a>,
    pub direction: Direction,
    /// What is left of [`SEARCH_STEPS`].
    pub search_steps: usize,
    pub current: Outcome,
    pub outcomes: Vec<Outcome>,
    /// The index of each pair's outcome.
    known: HashMap<Pair, usize>,
    /// Pairs under comparison. Meeting one again is recursion, which adds nothing.
    active: Vec<Pair>,
}

/// One schema at a place, with its branches.
pub struct Side<'s, 'a> {
    pub document: &'a Document<'a>,
    pub nodes: &'s [Node<'a>],
    pub branches: &'s [Branch<'a>],
}

/// What a schema allows of one kind: listed values, and branches that list none.
pub struct Allowed<'a> {
    pub listed: Values<'a>,
    pub open: Vec<Branch<'a>>,
}

impl<'a> Allowed<'a> {
    fn new(document: &Document<'a>, branches: &[Branch<'a>], kind: &str) -> Self {
        let (mut listed, mut open) = (Values::new(), Vec::new());
        for branch in branches.iter().filter(|branch| branch.allows(kind)) {
            let values: Vec<&Value> = match (branch.values(), kind) {
                (Some(values), _) => {
                    values.into_values().filter(|value| kind_of(value) == kind).collect()
                }
                (None, "null") => vec![&Value::Null],
                (None, "boolean") => vec![&Value::Bool(false), &Value::Bool(true)],
                (None, _) => {
                    open.push(branch.clone());
                    continue;
                }
            };
            document.spend(values.len());
            if matches!(kind, "array" | "object") && !values.is_empty() && branch.has_structure() {
                document.give_up();
            }
            listed.extend(
                document
                    .admitted(branch, values)
                    .into_iter()
                    .map(|value| (canonical(value), value)),
            );
        }
        Self { listed, open }
    }

    fn is_empty(&self) -> bool {
        self.listed.is_empty() && self.open.is_empty()
    }

    /// The values that `other` lists and that are not sure to be allowed here.
    fn lacks(&self, document: &Document<'a>, other: &Self) -> Option<String> {
        let mut left = other.listed.clone();
        left.retain(|key, _| !self.listed.contains_key(key));
        for branch in self.open.iter().filter(|branch| !branch.has_structure()) {
            for value in document.admitted(branch, left.values().copied().collect()) {
                left.remove(&canonical(value));
            }
        }
        left.into_keys().reduce(|all, one| all + ", " + &one).map(|all| brief(&all))
    }
}

impl Branch<'_> {
    fn has_structure(&self) -> bool {
        let structural = |key: &String| {
            ["items", "Items", "properties", "Properties", "required"]
                .iter()
                .any(|end| key.ends_with(end))
        };
        self.parts
            .iter()
            .filter_map(|part| part.value.as_object())
            .any(|part| part.keys().any(structural))
    }
}

impl Place {
    /// The place of the keyword `key`, where either side has it.
    pub fn of<'a>(&self, key: &str, old: &Branch<'a>, new: &Branch<'a>) -> Self {
        let node = new.nodes(key).pop().or_else(|| old.nodes(key).pop());
        node.map_or_else(|| self.clone(), |node| self.at(&node.pointer))
    }
}

impl<'a> Walk<'a> {
    pub fn new(old: &'a Document<'a>, new: &'a Document<'a>, direction: Direction) -> Self {
        let (current, outcomes, known, active) = Default::default();
        Self { old, new, direction, search_steps: SEARCH_STEPS, current, outcomes, known, active }
    }

    pub fn note(&mut self, code: Code, place: &Place, predicate: &str) {
        self.note_text(code, place, predicate, None);
    }

    pub fn note_text(
        &mut self,
        code: Code,
        place: &Place,
        predicate: &str,
        text: Option<(String, String)>,
    ) {
        // With the budget spent, branches are incomplete and their differences mean nothing.
        if !self.old.is_spent() && self.new.spend(5) {
            self.current.found.push(Found {
                code,
                place: place.clone(),
                predicate: predicate.to_owned(),
                text,
            });
        }
    }

    /// An argument that is too intricate must not hide what happened to the others.
    pub fn member(&mut self, old: &[Node<'a>], new: &[Node<'a>], place: &Place) {
        let is_argument = self.active.len() == 1;
        if is_argument && self.is_untouched(old, new) {
            return;
        }
        let steps = (self.old.steps(), self.new.steps());
        self.schemas(old, new, place);
        if is_argument && (self.old.is_spent() || self.new.is_spent()) {
            self.old.resume(steps.0);
            self.new.resume(steps.1);
            self.note(Code::PastLimit, place, "is too intricate to compare in full");
        }
    }

    /// Whether both are written alike, and so is all that they refer to.
    fn is_untouched(&self, old: &[Node<'a>], new: &[Node<'a>]) -> bool {
        let mut pending = Vec::from_iter(old.iter().cloned().zip(new.iter().cloned()));
        let is_alike = old.len() == new.len()
            && self.old.ignores_ref_siblings() == self.new.ignores_ref_siblings()
            && pending.iter().all(|(a, b)| a.value == b.value);
        let mut seen = HashSet::new();
        while let Some((a, b)) = pending.pop().filter(|_| is_alike) {
            if !seen.insert((a.address(), b.address())) {
                continue;
            }
            match (self.old.target(&a), self.new.target(&b)) {
                (Some(a), Some(b)) if a.value == b.value => pending.push((a, b)),
                (None, None) => {}
                _ => return false,
            }
            let [mut inner_a, mut inner_b] = [&a, &b].map(Node::subschemas);
            // Equal objects can have their members in another order.
            inner_a.sort_by(|x, y| x.pointer.cmp(&y.pointer));
            inner_b.sort_by(|x, y| x.pointer.cmp(&y.pointer));
            pending.extend(inner_a.into_iter().zip(inner_b));
        }
        self.old.visited.borrow_mut().extend(seen.iter().map(|pair| pair.0));
        self.new.visited.borrow_mut().extend(seen.iter().map(|pair| pair.1));
        is_alike
    }

    pub fn schemas(&mut self, old: &[Node<'a>], new: &[Node<'a>], place: &Place) {
        if self.active.len() > DEEPEST {
            self.new.give_up();
        }
        if (old.is_empty() && new.is_empty()) || self.old.is_spent() || !self.new.spend(10) {
            return;
        }
        let place = &new
            .first()
            .or(old.first())
            .map_or_else(|| place.clone(), |node| place.at(&node.pointer));
        let nodes = (old, new);
        let (old, new) = (self.old.branches(old), self.new.branches(new));
        let pair = [&old, &new].map(|branches| {
            // The null pointer ends a branch.
            let is_link = |part: &&Node| {
                part.value.as_object().is_some_and(|all| all.len() == 1 && all.contains_key("$ref"))
            };
            let addresses = |branch: &Branch| {
                branch
                    .parts
                    .iter()
                    .filter(|part| !is_link(part))
                    .map(Node::address)
                    .chain([std::ptr::null()])
                    .collect::<Vec<_>>()
            };
            branches.iter().flat_map(addresses).collect::<Vec<_>>()
        });
        // A pair without subschemas on both sides can stand for many places.
        let is_shared = pair.iter().all(|side| side.iter().any(|address| !address.is_null()));
        if let Some(index) = self.known.get(&pair) {
            return self.current.reached.push(*index);
        }
        if self.active.contains(&pair) {
            return;
        }
        let index = self.outcomes.len();
        self.outcomes.push(Outcome::default());
        if is_shared {
            self.known.insert(pair.clone(), index);
        }
        self.active.push(pair);
        let old = Side { document: self.old, nodes: nodes.0, branches: &old };
        let new = Side { document: self.new, nodes: nodes.1, branches: &new };
        self.outcomes[index] = self.trial(|walk| walk.sides(&old, &new, place));
        self.active.pop();
        self.current.reached.push(index);
    }

    fn sides(&mut self, old: &Side<'_, 'a>, new: &Side<'_, 'a>, place: &Place) {
        // A malformed schema did not say which values work, so mending it takes none away.
        if self.old.is_malformed(old.branches) && !self.new.is_malformed(new.branches) {
            let outcome = self.trial(|walk| walk.branches(old.branches, new.branches, place));
            self.keep(outcome, |code| {
                code.is_annotation() || matches!(code, Code::PropertyAdded | Code::PropertyRemoved)
            });
            return self.note(
                Code::Undecided,
                place,
                "was malformed or unresolved, and no longer is",
            );
        }
        self.branches(old.branches, new.branches, place);
        self.combinations(old, new, place);
    }

    fn branches(&mut self, old: &[Branch<'a>], new: &[Branch<'a>], place: &Place) {
        let entangled = self.notes(old, new, place);
        let notes_apart = self.current.found.is_empty() && old.len().max(new.len()) > 1;
        let (mut lost, mut gained) = (Vec::new(), Vec::new());
        for kind in KINDS {
            let (before, after) =
                (Allowed::new(self.old, old, kind), Allowed::new(self.new, new, kind));
            let name = |side: &Allowed| {
                if kind == "number" && side.open.iter().any(Branch::is_integer) {
                    "integer"
                } else {
                    kind
                }
            };
            match (before.is_empty(), after.is_empty()) {
                (true, true) => {}
                (false, true) => lost.push(name(&before)),
                // OpenAPI's way to say it.
                (true, false) if kind == "null" && old.iter().any(Branch::is_nullable) => {}
                (true, false) => gained.push(name(&after)),
                (false, false) => self.kind(kind, before, after, place, notes_apart),
            }
        }
        if !lost.is_empty() {
            self.note(Code::TypeNarrowed, place, &format!("no longer allows {}", lost.join(", ")));
        }
        if !gained.is_empty() {
            self.note(Code::TypeWidened, place, &format!("now allows {}", gained.join(", ")));
        }
        let is_decided = |code: Code| !code.is_annotation() && code != Code::Undecided;
        if entangled && self.codes(&self.current).into_iter().any(is_decided) {
            self.note(
                Code::Undecided,
                place,
                "changed beside a keyword whose effect may change with it",
            );
        }
    }

    fn kind(
        &mut self,
        kind: &str,
        old: Allowed<'a>,
        new: Allowed<'a>,
        place: &Place,
        notes_apart: bool,
    ) {
        if let Some(values) = new.lacks(self.new, &old) {
            self.note(Code::EnumNarrowed, place, &format!("no longer allows {values}"));
        }
        if let Some(values) = old.lacks(self.old, &new) {
            self.note(Code::EnumWidened, place, &format!("now allows {values}"));
        }
        if kind == "string" && old.needs_search(&new) {
            let by_keyword = self.trial(|walk| walk.unlisted(kind, &old, &new, place, notes_apart));
            self.strings(&old, &new, place, by_keyword);
        } else {
            self.unlisted(kind, &old, &new, place, notes_apart);
        }
    }

    fn unlisted(
        &mut self,
        kind: &str,
        old: &Allowed<'a>,
        new: &Allowed<'a>,
        place: &Place,
        notes_apart: bool,
    ) {
        match (&old.open[..], &new.open[..]) {
            ([], []) => {}
            (_, []) => self.note(Code::EnumNarrowed, place, "now allows only listed values"),
            ([], open) => {
                self.note(Code::EnumWidened, place, "is no longer limited to listed values");
                if open.iter().all(|branch| branch.all("format").next().is_some()) {
                    self.note(
                        Code::Undecided,
                        place,
                        "has a format that the listed values may not fit",
                    );
                }
            }
            ([old], [new]) => self.branch(kind, old, new, place),
            (old, new) => self.union(kind, old, new, place, notes_apart),
        }
    }

    pub fn branch(&mut self, kind: &str, old: &Branch<'a>, new: &Branch<'a>, place: &Place) {
        self.limits(kind, old, new, place);
        match kind {
            "object" => self.properties(old, new, place),
            "array" => self.items(old, new, place),
            _ => {}
        }
    }
}

#[derive(Default)]
pub struct Outcome {
    pub found: Vec<Found>,
    /// Indexes into [`Walk::outcomes`]. A pair still under comparison has found nothing yet.
    pub reached: Vec<usize>,
    /// The subschemas of either side whose text has been compared or shown.
    pub visited: [Vec<*const Value>; 2],
}

impl Walk<'_> {
    /// What `work` finds, without keeping it.
    pub fn trial(&mut self, work: impl FnOnce(&mut Self)) -> Outcome {
        let (outer, documents) = (std::mem::take(&mut self.current), [self.old, self.new]);
        let visited = documents.map(|document| document.visited.take());
        work(self);
        let [old, new] = visited;
        let visited = [self.old.visited.replace(old), self.new.visited.replace(new)];
        Outcome { visited, ..replace(&mut self.current, outer) }
    }

    /// `outcome` and all that it leads to.
    pub fn closure<'o>(&'o self, outcome: &'o Outcome) -> Vec<&'o Outcome> {
        let (mut all, mut seen, mut next) = (vec![outcome], HashSet::new(), 0);
        while let Some(one) = all.get(next).copied() {
            self.new.spend(1 + one.found.len());
            let unseen = one.reached.iter().filter(|index| seen.insert(**index));
            all.extend(unseen.map(|index| &self.outcomes[*index]));
            next += 1;
        }
        all
    }

    pub fn codes(&self, outcome: &Outcome) -> Vec<Code> {
        self.closure(outcome).iter().flat_map(|it| &it.found).map(|found| found.code).collect()
    }

    /// Takes over a trial, with those of its findings that count.
    pub fn keep(&mut self, mut outcome: Outcome, counts: impl Fn(Code) -> bool) {
        if !self.codes(&outcome).into_iter().all(&counts) {
            outcome = self.flattened(&outcome);
            outcome.found.retain(|found| counts(found.code));
        }
        let Outcome { found, reached, visited: [old, new] } = outcome;
        self.current.found.extend(found);
        self.current.reached.extend(reached);
        self.old.visited.borrow_mut().extend(old);
        self.new.visited.borrow_mut().extend(new);
    }

    pub fn flattened(&self, outcome: &Outcome) -> Outcome {
        let all = self.closure(outcome);
        let visited = [0, 1].map(|side| {
            let distinct: HashSet<_> = all.iter().flat_map(|it| &it.visited[side]).collect();
            Vec::from_iter(distinct.into_iter().copied())
        });
        let found = all.iter().flat_map(|it| &it.found).cloned().collect();
        Outcome { found, reached: Vec::new(), visited }
    }
}
