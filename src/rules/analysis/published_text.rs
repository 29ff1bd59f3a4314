//! A walk over the text that a server publishes for models and people to read.

use super::strings::strings_in;
use crate::evidence::{Evidence, Field, Skip};
use crate::spec::ListKind;

const SERVER_MEMBERS: [&str; 5] = ["name", "title", "version", "description", "websiteUrl"];
const ITEM_MEMBERS: [&str; 11] = [
    "name",
    "title",
    "description",
    "uri",
    "uriTemplate",
    "mimeType",
    "annotations",
    "arguments",
    "inputSchema",
    "outputSchema",
    "_meta",
];

/// Every member copies its parent's pointer, so huge keys would make the walk quadratic.
const LONGEST_POINTER: usize = 1024;

/// Calls `visit` with each string and its place, whatever the shape of the member that holds it.
/// A key's place is its object, so that no pointer to it repeats it.
pub fn for_each_text(evidence: &Evidence, mut visit: impl FnMut(&Field, &str)) -> Result<(), Skip> {
    let info = evidence.server_info()?;
    let instructions = evidence.greeting()?.field("instructions");
    let catalogs = ListKind::ALL.map(|kind| evidence.catalog(kind));
    let has_listing = catalogs.iter().any(|catalog| catalog.is_usable());
    Skip::InsufficientData.when(!info.is_given() && !instructions.is_given() && !has_listing)?;

    walk(&instructions, &mut visit);
    walk_members(&info, &SERVER_MEMBERS, &mut visit);
    for item in catalogs.iter().flat_map(|catalog| catalog.seen()) {
        walk_members(&item, &ITEM_MEMBERS, &mut visit);
    }
    Ok(())
}

fn walk_members(owner: &Field, members: &[&str], visit: &mut impl FnMut(&Field, &str)) {
    if !owner.is_object() {
        return walk(owner, visit);
    }
    members.iter().for_each(|member| walk(&owner.field(member), visit));
    let icons = owner.field("icons");
    walk(&icons, &mut |place: &Field, text: &str| {
        let scheme = text.get(..5).unwrap_or_default();
        let is_image = place.pointer.ends_with("/src") && scheme.eq_ignore_ascii_case("data:");
        if !is_image {
            visit(place, text);
        }
    });
}

/// Visits every key and string at or below `place`.
pub fn walk(place: &Field, visit: &mut impl FnMut(&Field, &str)) {
    if let Some(text) = place.text() {
        visit(place, text);
    }
    for element in place.elements() {
        walk(&element, visit);
    }
    for (key, member) in place.members() {
        visit(place, key);
        if member.pointer.len() <= LONGEST_POINTER {
            walk(&member, visit);
        } else {
            member.raw().into_iter().flat_map(strings_in).for_each(|text| visit(place, text));
        }
    }
}
