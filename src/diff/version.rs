//! What semantic versioning asks of a server's version.

use crate::report::Report;
use crate::text::Untrusted;

pub fn of(report: &Report) -> Option<&Untrusted> {
    report.server_info.as_ref()?.version.as_ref()
}

/// The lowest version after `old` that may break its clients.
pub fn next_breaking(old: &Untrusted) -> Option<Untrusted> {
    let (major, minor) = next(old)?;
    Some(Untrusted::of(&format!("{major}.{minor}.0")))
}

/// A release candidate of that version counts.
pub fn may_break(old: &Untrusted, new: &Untrusted) -> bool {
    next(old).is_some_and(|next| numbers(new) >= Some(next))
}

fn next(old: &Untrusted) -> Option<(u64, u64)> {
    Some(match numbers(old)? {
        (0, minor) => (0, minor.checked_add(1)?),
        (major, _) => (major.checked_add(1)?, 0),
    })
}

/// The major and the minor, which npm, Python and Go write alike.
fn numbers(version: &Untrusted) -> Option<(u64, u64)> {
    let (major, rest) = version.unescaped().trim().trim_start_matches('v').split_once('.')?;
    let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_break_takes_the_next_major_or_below_one_the_next_minor() {
        for (old, new, is_enough) in [
            ("1.4.0", "1.5.0", false),
            ("v1.4.0", "v2.0.0-rc.1", true),
            ("9.0.0", "10.0.0", true),
            ("0.3.1", "0.3.2", false),
            ("0.9.1", "0.10rc1", true),
            ("0.3.1", "1.0.0", true),
            ("2.0.0", "1.9.0", false),
            ("dev", "2.0.0", false),
            ("1.0.0", "", false),
        ] {
            assert_eq!(may_break(&old.into(), &new.into()), is_enough, "{old} to {new}");
        }
        assert_eq!(next_breaking(&"0.3.1".into()), Some("0.4.0".into()));
    }
}
