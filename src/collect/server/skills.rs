//! The Skills extension on either lifecycle: the listing, then a bounded sample of what it names.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use futures_util::future::OptionFuture;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::listing::{Lister, Paging};
use super::stateless::Stateless;
use crate::evidence::{
    Body, Conversation, DirectoryReads, Listing, Observation, Probe, Reply, SkillEntry, SkillFile,
    Skills,
};
use crate::net::timed_out;
use crate::rules::{self, Policy};
use crate::spec::skill_uri::{self, SKILL_FILE};
use crate::transport::{Call, Connection, Limits};

const MOST_SKILLS: usize = 32;
const MOST_SUPPORTING_FILES: usize = 16;
const MOST_LISTED_BYTES: u64 = 8 << 20;
const SIDE_BY_SIDE: usize = 4;
const TIME_IN_ALL: Duration = Duration::from_secs(90);
const LIST: &str = "skills/list";

/// Asks for skills only if a rule reads them.
#[derive(Clone, Copy)]
pub struct SkillsPlan {
    is_wanted: bool,
    limits: Limits,
}

impl SkillsPlan {
    pub fn new(policy: &Policy, limits: Limits) -> Self {
        Self { is_wanted: rules::skills_rules().any(|id| policy.runs(id)), limits }
    }

    pub fn applies_to(self, greeted: &Conversation) -> bool {
        self.is_wanted && greeted.skills_settings().is_some()
    }

    pub fn applies_after(self, greeting: &Observation) -> bool {
        self.applies_to(&greeted_by(greeting))
    }

    /// Lists all that a session's greeting declares, and its skills side by side with the rest.
    pub async fn with_lists(self, session: &Connection, greeting: Observation) -> Conversation {
        let greeted = greeted_by(&greeting);
        let reader = self.reader(session, false);
        let skills = self.applies_to(&greeted).then(|| reader.collect(&greeted, None));
        let lists = Lister::new(session, self.limits).declared(greeting);
        let (skills, conversation) = tokio::join!(OptionFuture::from(skills), lists);
        Conversation { skills, ..conversation }
    }

    /// Where the session has the skills, only the first page is asked for, to see its cache hints.
    pub async fn add_to(
        self,
        stateless: &mut Stateless,
        connection: &Connection,
        in_session: bool,
    ) {
        if !self.applies_to(&stateless.conversation) {
            return;
        }
        let reader = self.reader(connection, true);
        let first_page = reader.ask(reader.call(LIST, Value::Null), self.limits.request()).await;
        stateless.probes.insert(Probe::SkillsList, without_skills(first_page.clone()));
        if !in_session {
            let skills = reader.collect(&stateless.conversation, Some(first_page)).await;
            stateless.conversation.skills = Some(skills);
        }
    }

    fn reader(self, connection: &Connection, is_stateless: bool) -> Reader<'_> {
        Reader { connection, is_stateless, limits: self.limits, started: Instant::now() }
    }
}

struct Reader<'a> {
    connection: &'a Connection,
    is_stateless: bool,
    limits: Limits,
    started: Instant,
}

impl Reader<'_> {
    async fn collect(&self, greeted: &Conversation, first_page: Option<Observation>) -> Skills {
        let listing = self.walk("skills", |params| self.call(LIST, params), first_page).await;
        let entries = listing.skill_entries();
        let mut seen = HashSet::new();
        let distinct =
            entries.iter().filter(|entry| entry.key().is_some_and(|key| seen.insert(key)));
        let sample: Vec<&SkillEntry> = distinct.take(MOST_SKILLS).collect();
        let reads_directories =
            greeted.skills_settings().is_some_and(|settings| settings["directoryRead"] == true);
        let unknown = unknown_skill(&entries);
        let (gets, refusal, directory, files) = tokio::join!(
            self.get_all(&sample),
            self.ask_about("skills/get", &unknown, self.limits.probe()),
            OptionFuture::from(reads_directories.then(|| self.read_directories(&entries))),
            self.read_files(&sample),
        );
        let directory = directory.flatten();
        Skills { listing, gets, unknown_get: (unknown, refusal), directory, files }
    }

    async fn get_all(&self, sample: &[&SkillEntry<'_>]) -> BTreeMap<String, Observation> {
        let gets = sample.iter().filter_map(|entry| entry.uri()).map(|uri| async move {
            let answer = self.ask_about("skills/get", uri, self.limits.request()).await;
            (skill_uri::normalised(uri), answer)
        });
        stream::iter(gets).buffer_unordered(SIDE_BY_SIDE).collect().await
    }

    async fn read_directories(&self, entries: &[SkillEntry<'_>]) -> Option<DirectoryReads> {
        const READ: &str = "resources/directory/read";
        let (skill, uri, root) = first_with_root(entries)?;
        let page = |mut params: Value| {
            params["uri"] = root.into();
            self.call(READ, params)
        };
        let listing = self.walk("resources", page, None).await;
        let mut reads = DirectoryReads { skill, root: listing, unknown: None, skill_file: None };
        if reads.root.is_complete() {
            let (missing, wait) =
                (format!("{root}/mcpscore-no-such-directory"), self.limits.probe());
            let (unknown, skill_file) =
                tokio::join!(self.ask_about(READ, &missing, wait), self.ask_about(READ, uri, wait));
            (reads.unknown, reads.skill_file) = (Some(unknown), Some(skill_file));
        }
        Some(reads)
    }

    async fn read_files(&self, sample: &[&SkillEntry<'_>]) -> BTreeMap<String, SkillFile> {
        let reads = files_to_read(sample).into_iter().map(|(uri, keeps_text)| async move {
            let reply = self.ask_about("resources/read", uri, self.limits.request()).await.ok()?;
            let mut file = SkillFile::from_reply(&reply, uri)?;
            file.text.take_if(|_| !keeps_text);
            Some((skill_uri::normalised(uri), file))
        });
        let files = stream::iter(reads).buffer_unordered(SIDE_BY_SIDE);
        files.filter_map(std::future::ready).collect().await
    }

    async fn walk(
        &self,
        member: &'static str,
        request: impl Fn(Value) -> Call,
        first_page: Option<Observation>,
    ) -> Listing {
        let paging = Paging { member, key: "uri", time: self.time_left() };
        Lister::new(self.connection, self.limits).follow(paging, request, first_page).await
    }

    async fn ask_about(&self, method: &str, uri: &str, wait: Duration) -> Observation {
        self.ask(self.call(method, json!({"uri": uri})), wait).await
    }

    async fn ask(&self, call: Call, wait: Duration) -> Observation {
        match self.time_left() {
            Duration::ZERO => Err(timed_out(TIME_IN_ALL)),
            left => self.connection.send_patiently(call, wait.min(left)).await,
        }
    }

    /// A server may hide its skills from a request that does not declare the extension.
    fn call(&self, method: &str, params: Value) -> Call {
        let call = self.connection.call(method, params);
        if self.is_stateless { call.declaring_skills() } else { call }
    }

    fn time_left(&self) -> Duration {
        TIME_IN_ALL.max(self.limits.request()).saturating_sub(self.started.elapsed())
    }
}

fn greeted_by(greeting: &Observation) -> Conversation {
    Conversation { greeting: Some(greeting.clone()), ..Conversation::default() }
}

fn without_skills(mut page: Observation) -> Observation {
    if let Ok(Reply { body: Body::Json(message), .. }) = &mut page {
        message.pointer_mut("/result/skills").and_then(Value::as_array_mut).map(std::mem::take);
    }
    page
}

/// The position, URI and root of a skill, spelled as the server spells them.
fn first_with_root<'e>(entries: &[SkillEntry<'e>]) -> Option<(usize, &'e str, &'e str)> {
    let mut numbered = entries.iter().enumerate();
    numbered.find_map(|(index, entry)| Some((index, entry.uri()?, skill_uri::root(entry.uri()?)?)))
}

/// Beside a real skill, so that the server's router takes it for one of its own.
fn unknown_skill(entries: &[SkillEntry]) -> String {
    let beside = first_with_root(entries).and_then(|(_, _, root)| root.rsplit_once('/'));
    let parent = beside.map_or("skill:/", |(parent, _)| parent);
    let taken: HashSet<String> = entries.iter().filter_map(SkillEntry::key).collect();
    let mut uri = format!("{parent}/mcpscore-no-such-skill/{SKILL_FILE}");
    let mut attempt = 1;
    while taken.contains(&skill_uri::normalised(&uri)) {
        attempt += 1;
        uri = format!("{parent}/mcpscore-no-such-skill-{attempt}/{SKILL_FILE}");
    }
    uri
}

/// Each `SKILL.md`, marked true, then one more file of some skills, within a budget of listed sizes.
fn files_to_read<'e>(sample: &[&SkillEntry<'e>]) -> Vec<(&'e str, bool)> {
    let (mut skill_files, mut supporting) = (Vec::new(), Vec::new());
    for entry in sample {
        let key = entry.key();
        let (own, others): (Vec<_>, Vec<_>) =
            entry.manifest().into_iter().partition(|file| file.key() == key);
        let size = own.iter().find_map(|file| file.size()).unwrap_or(0);
        skill_files.extend(entry.uri().map(|uri| (uri, size, true)));
        let mut sized = others.iter().filter_map(|file| Some((file.uri()?, file.size()?, false)));
        supporting.extend(sized.find(|(_, size, _)| *size <= SkillFile::LARGEST));
    }
    supporting.truncate(MOST_SUPPORTING_FILES);
    let (mut budget, mut seen, mut chosen) = (MOST_LISTED_BYTES, HashSet::new(), Vec::new());
    for (uri, size, is_skill_file) in skill_files.into_iter().chain(supporting) {
        if size <= SkillFile::LARGEST.min(budget) && seen.insert(skill_uri::normalised(uri)) {
            budget -= size;
            chosen.push((uri, is_skill_file));
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::ListingEnd;

    fn listing(skills: impl IntoIterator<Item = Value>) -> Listing {
        let pages = vec![json!({"skills": Vec::from_iter(skills)})];
        Listing { pages, end: ListingEnd::LastPage }
    }

    #[test]
    fn the_unknown_skill_lies_beside_a_real_one_and_is_not_listed() {
        let unknown = |uris: &[&str]| {
            unknown_skill(&listing(uris.iter().map(|uri| json!({"uri": uri}))).skill_entries())
        };
        assert_eq!(unknown(&[]), "skill://mcpscore-no-such-skill/SKILL.md");
        assert_eq!(
            unknown(&["git://o/tax/SKILL.md", "git://o/mcpscore-no-such-skill/SKILL.md"]),
            "git://o/mcpscore-no-such-skill-2/SKILL.md"
        );
    }

    #[test]
    fn reads_stay_within_the_budget_of_listed_sizes() {
        let skill = |(index, size): (usize, u64)| {
            let (uri, other) = (format!("s://{index}/SKILL.md"), format!("s://{index}/a"));
            json!({"uri": uri, "resources": [{"uri": uri, "size": size}, {"uri": other, "size": 1}]})
        };
        let count = |sizes: &[u64]| {
            let listing = listing(sizes.iter().copied().enumerate().map(skill));
            files_to_read(&Vec::from_iter(&listing.skill_entries())).len()
        };
        assert_eq!(count(&[1; 20]), 20 + MOST_SUPPORTING_FILES);
        assert_eq!(count(&[SkillFile::LARGEST + 1]), 1);
        assert_eq!(count(&[SkillFile::LARGEST; 10]), 8);
    }
}
