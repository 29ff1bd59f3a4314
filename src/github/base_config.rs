//! The config as it was before a pull request, which is free to edit its own.

use std::collections::VecDeque;

use super::base;
use super::job::Job;
use crate::config::options::ConfigChoice;
use crate::config::{ConfigFile, loosenings};
use crate::error::Error;
use crate::text::{Redactor, Untrusted};

const MOST_NAMED: usize = 19;
/// Few enough that the comment, which cuts long sentences, shows them all.
const PER_NOTICE: usize = 4;
const UNCOMPARED: &str =
    "The config of the base commit could not be read. Check whether this pull request loosens it.";

pub enum BaseConfig {
    /// This is no pull request, or its base has no config.
    Absent,
    Found(Box<ConfigFile>),
    /// The pull request may be the one that mends it.
    Invalid,
    Unreadable(Error),
}

impl BaseConfig {
    /// Searches the base commit, so that a config that was deleted or shadowed is found too.
    pub async fn read(job: &Job, choice: &ConfigChoice) -> Self {
        let search = async {
            let mut paths = VecDeque::from(choice.candidates()?);
            while let Some(path) = paths.pop_front() {
                let Some(file) = base::file(job, &path, "config").await? else { continue };
                match file.bytes.map(|bytes| ConfigFile::parse(&path, &bytes)) {
                    Some(Ok(Some(config))) => return Ok(Self::Found(Box::new(config))),
                    Some(Err(_)) => return Ok(Self::Invalid),
                    None if choice.path.as_ref() == Some(&path) => {
                        if let Some(old) = base::renamed_from(job, &path).await {
                            paths.push_front(old);
                        }
                    }
                    Some(Ok(None)) | None => {}
                }
            }
            Ok(Self::Absent)
        };
        search.await.unwrap_or_else(Self::Unreadable)
    }

    /// What a reviewer has to know before trusting the verdict.
    pub fn notices(&self, own: Option<&ConfigFile>, redactor: &Redactor) -> Vec<Untrusted> {
        let mut found = match self {
            Self::Found(base) => loosenings(base, own),
            Self::Invalid | Self::Unreadable(_) if own.is_some() => return vec![UNCOMPARED.into()],
            _ => return Vec::new(),
        };
        if found.len() > MOST_NAMED {
            let more = found.split_off(MOST_NAMED).len();
            found.push(format!("and {more} more"));
        }
        let notice = |(index, some): (usize, &[String])| {
            let lead =
                if index == 0 { "This pull request loosens the gate's config" } else { "Also" };
            redactor.text(&format!("{lead}: {}.", some.join("; ")))
        };
        found.chunks(PER_NOTICE).enumerate().map(notice).collect()
    }
}
