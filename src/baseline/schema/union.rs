//! Unions with several branches of one kind.

use std::collections::HashSet;
use std::slice::from_ref;

use super::branch::{Branch, tags_differ};
use super::change::{Code, Place, brief};
use super::document::Document;
use super::walk::Walk;

impl<'a> Walk<'a> {
    /// Pairs the branches that are the same, then those most alike. The rest are gone or new.
    pub fn union(
        &mut self,
        kind: &str,
        old: &[Branch<'a>],
        new: &[Branch<'a>],
        place: &Place,
        notes_apart: bool,
    ) {
        let compare = |walk: &mut Self, a: &Branch<'a>, b: &Branch<'a>| {
            if notes_apart {
                walk.notes(from_ref(a), from_ref(b), place);
            }
            walk.branch(kind, a, b, place);
        };
        let new_tags: Vec<_> = new.iter().map(|branch| self.new.tags(branch)).collect();
        // Text that only a rejected pairing has met is still to be compared.
        let visited = (self.old.visited.take(), self.new.visited.take());
        let mut candidates = Vec::new();
        for (i, a) in old.iter().enumerate() {
            let tags = self.old.tags(a);
            for (j, b) in new.iter().enumerate().filter(|(j, _)| !tags_differ(&tags, &new_tags[*j]))
            {
                if !self.new.spend(10) {
                    break;
                }
                let found = self.trial(|walk| compare(walk, a, b));
                let codes: Vec<_> = found
                    .iter()
                    .map(|found| found.code)
                    .filter(|code| !code.is_annotation())
                    .collect();
                let distance = (
                    a.declared().symmetric_difference(&b.declared()).count(),
                    codes.len(),
                    found.len(),
                );
                candidates.push((distance, i, j, codes));
            }
        }
        self.old.visited.replace(visited.0);
        self.new.visited.replace(visited.1);
        candidates.sort_by_key(|(distance, ..)| *distance);
        let (mut old_paired, mut new_paired) = (HashSet::new(), HashSet::new());
        // A branch within one of the other side has lost or gained nothing, paired or not.
        let within = |test: fn(Code) -> bool| {
            candidates.iter().filter(move |(.., codes)| codes.iter().all(|code| test(*code)))
        };
        let kept: HashSet<_> = within(Code::widens).map(|(_, i, ..)| *i).collect();
        let known: HashSet<_> = within(Code::narrows).map(|(_, _, j, _)| *j).collect();
        for (_, i, j, _) in &candidates {
            if !old_paired.contains(i) && !new_paired.contains(j) {
                old_paired.insert(*i);
                new_paired.insert(*j);
                let mut found = self.trial(|walk| compare(walk, &old[*i], &new[*j]));
                found.retain(|found| {
                    !((found.code.narrows() && kept.contains(i))
                        || (found.code.widens() && known.contains(j)))
                });
                self.found.extend(found);
            }
        }
        for i in (0..old.len()).filter(|i| !old_paired.contains(i) && !kept.contains(i)) {
            self.note(
                Code::TypeNarrowed,
                place,
                &format!("lost one of its {kind} forms{}", self.old.tag_of(&old[i])),
            );
        }
        for j in (0..new.len()).filter(|j| !new_paired.contains(j) && !known.contains(j)) {
            self.note(
                Code::TypeWidened,
                place,
                &format!("has a new {kind} form{}", self.new.tag_of(&new[j])),
            );
        }
    }
}

impl<'a> Document<'a> {
    fn tag_of(&self, branch: &Branch<'a>) -> String {
        let tag = self
            .tags(branch)
            .into_iter()
            .find_map(|(name, mut values)| Some(format!("{name} {}", values.pop_first()?)));
        tag.map(|tag| format!(" ({})", brief(&tag))).unwrap_or_default()
    }
}
