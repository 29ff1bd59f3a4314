//! A lenient view of one skill, as `skills/list` and `skills/get` describe it.

use crate::evidence::Field;
use crate::spec::skill_uri::{self, SKILL_FILE};

#[derive(Clone, Debug)]
pub struct SkillEntry<'e> {
    pub json: Field<'e>,
}

/// One item of a manifest.
pub struct ListedFile<'e> {
    pub json: Field<'e>,
}

impl<'e> SkillEntry<'e> {
    pub fn new(json: Field<'e>) -> Self {
        Self { json }
    }

    pub fn uri(&self) -> Option<&'e str> {
        uri_of(&self.json)
    }

    /// The URI, normalised.
    pub fn key(&self) -> Option<String> {
        self.uri().map(skill_uri::normalised)
    }

    /// The skill's directory, normalised.
    pub fn root(&self) -> Option<String> {
        skill_uri::root(&self.key()?).map(str::to_owned)
    }

    pub fn frontmatter(&self) -> Field<'e> {
        self.json.field("frontmatter")
    }

    pub fn name(&self) -> Field<'e> {
        self.frontmatter().field("name")
    }

    pub fn allowed_tools(&self) -> Field<'e> {
        self.frontmatter().field("allowed-tools")
    }

    pub fn resources(&self) -> Field<'e> {
        self.json.field("resources")
    }

    pub fn has_manifest(&self) -> bool {
        self.resources().raw().is_some_and(serde_json::Value::is_array)
    }

    /// Empty for a dynamic skill.
    pub fn manifest(&self) -> Vec<ListedFile<'e>> {
        self.resources().elements().into_iter().map(|json| ListedFile { json }).collect()
    }

    pub fn listed_bytes(&self) -> u64 {
        self.manifest().iter().filter_map(ListedFile::size).fold(0, u64::saturating_add)
    }

    pub fn listed_bytes_of(entries: &[Self]) -> u64 {
        entries.iter().map(Self::listed_bytes).fold(0, u64::saturating_add)
    }

    /// Where a fault in the served `SKILL.md` is reported, since the entry does not hold it.
    pub fn file_place(&self) -> Field<'e> {
        Field::new(self.json.subject, format!("/{SKILL_FILE}"), None)
    }
}

impl<'e> ListedFile<'e> {
    pub fn uri(&self) -> Option<&'e str> {
        uri_of(&self.json)
    }

    /// The URI, normalised.
    pub fn key(&self) -> Option<String> {
        self.uri().map(skill_uri::normalised)
    }

    /// None unless it is a whole number of 0 or more.
    pub fn size(&self) -> Option<u64> {
        let size = self.json.field("size").raw()?.as_f64()?;
        (size >= 0.0 && size.fract() == 0.0).then_some(size as u64)
    }

    /// The hexadecimal SHA-256, if the digest is well formed.
    pub fn digest(&self) -> Option<&'e str> {
        let hex = self.json.field("digest").text()?.strip_prefix("sha256:")?;
        let is_hex = hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        (is_hex && hex.len() == 64).then_some(hex)
    }
}

fn uri_of<'e>(owner: &Field<'e>) -> Option<&'e str> {
    owner.field("uri").text().filter(|uri| !uri.is_empty())
}
