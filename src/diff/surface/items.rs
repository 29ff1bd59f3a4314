//! Pairs the items of a list, in the main catalog and in those that only some clients are shown.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::lists::{List, Listed, Seen, Side};
use super::log::{Drift, Log, quoted};
use super::{intent, members, renames};
use crate::evidence::FindingSubject;
use crate::report::ChangeClass::{Breaking, Compatible, Review};
use crate::report::portable::FRESH_ID;
use crate::report::{Audience, Gap, ITEM_REMOVED, ITEM_RENAMED, SurfaceChange, View};
use crate::spec::is_marked_read_only;
use crate::spec::{Era, ListKind};
use crate::text::{Untrusted, UntrustedJson, digest_json};

pub(super) fn compare(list: List, sides: [Listed; 2], drift: &mut Drift) {
    let seen = sides.map(|side| side.seen);
    // An upgrade must not fail a gate whose baseline is older than the listing of events.
    if list == List::Events && seen[0] == Seen::NotAsked && seen[1] != Seen::Part {
        if !sides[1].items.is_empty() {
            let text =
                "The baseline does not list events, so they were not compared. Write it again.";
            drift.gaps.push(Gap { text: text.into(), is_by_choice: true });
        }
        return;
    }
    if let Some(gap) = gap(list, seen, sides.map(|side| !side.items.is_empty())) {
        drift.lacks(&gap);
    }
    // Skills go unasked in some rule sets, which does not make them new in another.
    if matches!(list, List::Skills | List::Events) && seen[0] == Seen::NotAsked {
        return;
    }
    let listed = sides.map(|side| side.items.iter().map(|item| &item.definition));
    let keys = listed.clone().map(|items| {
        let keys = items.filter_map(|item| list.key(item.unescaped()));
        keys.filter(|key| !key.contains(FRESH_ID)).collect::<HashSet<&str>>()
    });
    // Most items are equal as they stand, which spares rewriting them.
    let raw = without_equals(listed.map(Iterator::collect));
    let fitted = [0, 1].map(|side| {
        Vec::from_iter(raw[side].iter().map(|item| sides[side].portable.item(list.kind(), item)))
    });
    let unequal = without_equals(fitted.each_ref().map(|items| items.iter().collect()));
    let is_edited: HashSet<_> = unequal.iter().flatten().map(|it| it.unescaped()).collect();
    for (raw, fitted) in raw.iter().flatten().zip(fitted.iter().flatten()) {
        let name = |item| list.name(item).map(Untrusted::of);
        let subject = FindingSubject { kind: list.kind(), name: name(raw.unescaped()) };
        if is_edited.contains(fitted.unescaped()) {
            drift.edited.insert(subject);
        } else {
            drift.lasting_names.insert(subject, name(fitted.unescaped()));
        }
    }
    // Several items can share a name.
    drift.lasting_names.retain(|subject, _| !drift.edited.contains(subject));
    let Pairing { pairs, mut removed, mut added } = Pairing::by_key(list, unequal);

    for [before, after] in pairs {
        members::compare(list, [before, after], &mut log(list, after, drift));
    }
    if seen[1] != Seen::Whole {
        removed.clear();
    }
    let is_among =
        |keys: &HashSet<&str>, item: &Value| list.key(item).is_some_and(|key| keys.contains(key));
    for item in removed.extract_if(.., |item| is_among(&keys[1], item)) {
        let message = format!("One of several with this {} was removed.", list.key_member());
        log(list, item, drift).add(Review, "duplicate_removed", "", &message, None);
    }
    for item in added.extract_if(.., |item| is_among(&keys[0], item)) {
        let message = format!("Another with this {} was added.", list.key_member());
        log(list, item, drift).add(Review, "duplicate_added", "", &message, None);
    }
    if seen == [Seen::Whole; 2] {
        for pair in renames::take(list, &mut removed, &mut added) {
            renamed(list, pair, drift);
        }
    }
    for item in removed {
        // No client can have addressed an item that has no key.
        let class = if list.key(item).is_some() { Breaking } else { Review };
        let announced =
            if intent::is_deprecated(list.heading(item)) { intent::ANNOUNCED } else { "" };
        let message = format!("The {} was removed{announced}.", list.noun());
        log(list, item, drift).add(class, ITEM_REMOVED, "", &message, None);
    }
    for item in added {
        addition(list, item, &mut log(list, item, drift));
    }
}

fn log<'c>(list: List, item: &'c Value, drift: &'c mut Drift) -> Log<'c> {
    Log { kind: list.kind(), name: list.name(item), drift }
}

fn gap(list: List, seen: [Seen; 2], has_items: [bool; 2]) -> Option<String> {
    let noun = list.noun();
    match seen {
        [_, Seen::Part] => Some(format!(
            "This audit saw only some {noun}s, so the others were not compared with the baseline."
        )),
        [_, Seen::NotAsked] if has_items[0] => Some(format!(
            "This audit did not list {noun}s, so those of the baseline were not compared."
        )),
        [Seen::Part, _] => {
            Some(format!("The baseline holds only some {noun}s, so the others were not compared."))
        }
        [Seen::NotAsked, _] if has_items[1] => {
            Some(format!("The baseline does not list {noun}s, so they were not compared."))
        }
        _ => None,
    }
}

/// Takes away one item of each side for every pair of equal ones.
pub(super) fn without_equals([old, mut new]: [Vec<&UntrustedJson>; 2]) -> [Vec<&UntrustedJson>; 2] {
    let mut unmatched: HashMap<&Value, Vec<&UntrustedJson>> = HashMap::new();
    old.into_iter().for_each(|item| unmatched.entry(item.unescaped()).or_default().push(item));
    new.retain(|item| unmatched.get_mut(item.unescaped()).and_then(Vec::pop).is_none());
    [unmatched.into_values().flatten().collect(), new]
}

#[derive(Default)]
struct Pairing<'v> {
    pairs: Vec<[&'v Value; 2]>,
    removed: Vec<&'v Value>,
    added: Vec<&'v Value>,
}

impl<'v> Pairing<'v> {
    /// Items that share a key pair off in the order of their digests, never of their positions.
    fn by_key(list: List, sides: [Vec<&'v UntrustedJson>; 2]) -> Self {
        let mut groups: BTreeMap<_, [Vec<&Value>; 2]> = BTreeMap::new();
        for (side, items) in sides.into_iter().enumerate() {
            for item in items.into_iter().map(UntrustedJson::unescaped) {
                // Where ids come and go, only the name tells one item from the next.
                let key = list.key(item);
                let name = list.name(item).filter(|_| key.is_some_and(|it| it.contains(FRESH_ID)));
                groups.entry((key, name)).or_default()[side].push(item);
            }
        }
        let mut pairing = Self::default();
        for ((key, _), [mut old, mut new]) in groups {
            old.sort_by_cached_key(|item| digest_json(item));
            new.sort_by_cached_key(|item| digest_json(item));
            let paired = if key.is_some() { old.len().min(new.len()) } else { 0 };
            pairing.pairs.extend(old.drain(..paired).zip(new.drain(..paired)).map(<[_; 2]>::from));
            pairing.removed.extend(old);
            pairing.added.extend(new);
        }
        pairing
    }
}

/// The rename goes under the name that clients know, and the other changes under the new one.
fn renamed(list: List, [old, new]: [&Value; 2], drift: &mut Drift) {
    let [from, to] = [old, new].map(|item| list.key(item).unwrap_or_default());
    let (verb, subject) =
        if list.key_member() == "name" { ("renamed", old) } else { ("moved", new) };
    let pointer = format!("/{}", list.key_member());
    let message = format!("The {} was probably {verb} to {}.", list.noun(), quoted(to));
    log(list, subject, drift).add(Breaking, ITEM_RENAMED, &pointer, &message, Some((from, to)));
    members::compare(list, [old, new], &mut log(list, new, drift));
}

fn addition(list: List, item: &Value, log: &mut Log) {
    let (class, remark) = match list {
        _ if list.key(item).is_none() => (Review, format!(", and has no {}", list.key_member())),
        List::TOOLS if !is_marked_read_only(item) => {
            (Review, ", and is not marked read-only".to_owned())
        }
        List::Skills => (Review, ", with instructions for a model".to_owned()),
        List::Catalog(_) | List::Events => (Compatible, String::new()),
    };
    log.add(class, "item_added", "", &format!("The {} is new{remark}.", list.noun()), None);
}

static AS_IN_MAIN: View = View::SAME;

pub(super) fn compare_views(old: &Side, new: &Side, drift: &mut Drift) {
    for audience in [Audience::Stateless, Audience::AppsHost] {
        let whom = audience.title();
        let views = match [old, new].map(|side| view(side, audience)) {
            [Some(before), Some(after)] => [before, after],
            // A server that has left the stateless era has lost a revision, which says it all.
            [Some(before), None] if !before.lists.is_empty() && audience == Audience::AppsHost => {
                drift.lacks(&format!("This audit did not see the catalog for {whom}."));
                continue;
            }
            _ => continue,
        };
        let mut own = Drift::default();
        for kind in ListKind::ALL.into_iter().filter(|kind| !views[0].unread.contains(kind)) {
            let main = [old, new].map(|side| List::Catalog(kind).of(side));
            if views[1].unread.contains(&kind) && main[1].seen == Seen::Whole {
                let gap = format!(
                    "The answer to {} for {whom} could not be read in full.",
                    kind.method()
                );
                drift.lacks(&gap);
            } else if views.iter().any(|view| view.lists.contains_key(&kind)) {
                let listed = [0, 1].map(|side| match views[side].lists.get(&kind) {
                    Some(items) => Listed { items, seen: Seen::Whole, ..main[side] },
                    None => main[side],
                });
                compare(List::Catalog(kind), listed, &mut own);
            }
        }
        drift.gaps.extend(own.gaps);
        drift.edited.extend(own.edited);
        let key =
            |it: &SurfaceChange| (it.kind, it.name.clone(), it.pointer.clone(), it.message.clone());
        let known: HashSet<_> = drift.changes.iter().map(key).collect();
        for change in own.changes.into_iter().filter(|change| !known.contains(&key(change))) {
            let said = change.message.unescaped().trim_end_matches('.');
            let message = Untrusted::of(&format!("{said}, in the catalog for {whom}."));
            drift.changes.push(SurfaceChange { message, ..change });
        }
    }
}

/// None where it is not known.
fn view<'r>(side: &Side<'r>, audience: Audience) -> Option<&'r View> {
    let sees_main = match audience {
        Audience::Stateless => side.report.spec.era == Some(Era::Modern),
        // An interface is a resource, so a server without any has none to hold back.
        Audience::AppsHost => {
            let capabilities = side.surface.capabilities.unescaped();
            capabilities.is_object() && capabilities[ListKind::Resources.capability()].is_null()
        }
    };
    side.surface.views.get(&audience).or(sees_main.then_some(&AS_IN_MAIN))
}
