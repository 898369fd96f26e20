//! Versions as templates see them.

use values_why_base::version::Version;

use super::arguments::typed;
use super::{Call, Object, Plain};

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "semver" => typed!(|text: &str| Object::Version { version: parse(text)?, original: text.into() }),
        "semverCompare" => typed!(|range: &str, text: &str| {
            parse(text)?.satisfies(range).ok_or_else(|| format!("improper constraint: {range}"))?
        }),
        _ => return None,
    })
}

fn parse(text: &str) -> Result<Version, &'static str> {
    Version::parse(text).ok_or("invalid semantic version")
}

pub(super) fn member(version: &Version, original: &str, name: &str, args: &[Plain]) -> Option<Plain> {
    let [major, minor, patch] = version.numbers;
    let release = |numbers| {
        let version = Version { numbers, ..Version::default() };
        let original = format!("{}{version}", if original.starts_with('v') { "v" } else { "" }).into();
        Plain::from(Object::Version { version, original })
    };
    Some(match (name, args) {
        ("Major", []) => Plain::Int64(major as i64),
        ("Minor", []) => Plain::Int64(minor as i64),
        ("Patch", []) => Plain::Int64(patch as i64),
        ("Prerelease", []) => version.prerelease.as_str().into(),
        ("Metadata", []) => version.metadata.as_str().into(),
        ("Original", []) => original.into(),
        ("IncMajor", []) => release([major.wrapping_add(1), 0, 0]),
        ("IncMinor", []) => release([major, minor.wrapping_add(1), 0]),
        ("IncPatch", []) => release([major, minor, patch.wrapping_add(version.prerelease.is_empty().into())]),
        (_, [Plain::Object(other)]) => {
            let Object::Version { version: other, .. } = &**other else { return None };
            let order = version.compare(other);
            match name {
                "Compare" => Plain::Int(order as i64),
                "Equal" => order.is_eq().into(),
                "LessThan" => order.is_lt().into(),
                "LessThanEqual" => order.is_le().into(),
                "GreaterThan" => order.is_gt().into(),
                "GreaterThanEqual" => order.is_ge().into(),
                _ => return None,
            }
        }
        _ => return None,
    })
}
