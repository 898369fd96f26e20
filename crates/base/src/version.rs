//! Versions and ranges as Helm reads them, which is more loosely than Cargo does.

use std::cmp::Ordering;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    pub numbers: [u64; 3],
    pub prerelease: String,
    pub metadata: String,
}

impl Version {
    /// Reads `v1`, `1.2`, `1.2.3-rc.1+build` and the like.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_partial(text, false).map(|(version, _)| version)
    }

    /// Also gives how many numbers were spelled out before any wildcard.
    fn parse_partial(text: &str, wildcards: bool) -> Option<(Self, usize)> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, metadata) = text.split_once('+').unwrap_or((text, ""));
        let (text, prerelease) = text.split_once('-').unwrap_or((text, ""));
        if !prerelease.chars().chain(metadata.chars()).all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-') {
            return None;
        }
        let mut version = Self { numbers: [0; 3], prerelease: prerelease.into(), metadata: metadata.into() };
        let mut given = 0;
        for part in text.split('.').take_while(|part| !(wildcards && matches!(*part, "x" | "X" | "*"))) {
            *version.numbers.get_mut(given)? = part.parse().ok()?;
            given += 1;
        }
        Some((version, given))
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let rank = |version: &Self| {
            let part = |part: &str| part.parse::<u64>().map_err(|_| part.to_owned());
            (
                version.numbers,
                version.prerelease.is_empty(),
                version.prerelease.split('.').map(part).collect::<Vec<_>>(),
            )
        };
        rank(self).cmp(&rank(other))
    }

    /// Whether it lies in a range such as `>=1.2-0, <2 || ^3`. `None` if the range is malformed.
    pub fn satisfies(&self, range: &str) -> Option<bool> {
        let mut any = false;
        for choice in range.split("||") {
            let bounds = bounds(choice)?;
            let allowed = self.prerelease.is_empty() || bounds.iter().any(|bound| !bound.version.prerelease.is_empty());
            any |= allowed && bounds.iter().all(|bound| bound.admits(self));
        }
        Some(any)
    }
}

/// Whether a version lies in a range. `None` if either is malformed.
pub fn fits(version: &str, range: &str) -> Option<bool> {
    Version::parse(version)?.satisfies(range)
}

/// Whether a text is a version or a range of them, and no mere name such as `latest`.
pub fn is_range(text: &str) -> bool {
    Version::default().satisfies(text).is_some()
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [major, minor, patch] = self.numbers;
        let tail = |mark: &str, text: &str| if text.is_empty() { String::new() } else { format!("{mark}{text}") };
        write!(f, "{major}.{minor}.{patch}{}{}", tail("-", &self.prerelease), tail("+", &self.metadata))
    }
}

struct Bound<'a> {
    operator: &'a str,
    version: Version,
    /// How many of the three numbers were written: 2 in `~1.2` and in `1.2.x`.
    given: usize,
}

fn bounds(mut text: &str) -> Option<Vec<Bound<'_>>> {
    let mut bounds: Vec<Bound> = Vec::new();
    loop {
        text = text.trim_start_matches([' ', ',']);
        if text.is_empty() {
            return if bounds.is_empty() { None } else { Some(bounds) };
        }
        let (mut operator, rest) = text.split_at(text.find(|c| !"<>=!~^-".contains(c))?);
        let rest = rest.trim_start();
        let (word, rest) = rest.split_at(rest.find([' ', ',', '<', '>']).unwrap_or(rest.len()));
        if operator == "-" {
            bounds.last_mut()?.operator = ">=";
            operator = "<=";
        }
        let (version, given) = Version::parse_partial(word, true)?;
        bounds.push(Bound { operator, version, given });
        text = rest;
    }
}

impl Bound<'_> {
    fn admits(&self, version: &Version) -> bool {
        let order = version.compare(&self.version);
        let starts_alike = |length: usize| version.numbers[..length] == self.version.numbers[..length];
        let within = if self.given == 3 { order.is_eq() } else { order.is_ge() && starts_alike(self.given) };
        match self.operator {
            "" | "=" => within,
            "!=" => !within,
            ">" => order.is_gt() && !within,
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            "<=" | "=<" => order.is_le() || within,
            "~" | "~>" if self.given == 3 && self.version.numbers == [0; 3] => order.is_ge(),
            "~" | "~>" => order.is_ge() && starts_alike(self.given.min(2)),
            "^" => {
                let zeros = self.version.numbers.iter().take_while(|number| **number == 0).count();
                order.is_ge() && starts_alike(self.given.min(zeros + 1))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn ranges_are_as_loose_as_helms() {
        let rows = [
            (">=1.19-0", "v1.33.0-gke.1", true),
            (">=1.19", "1.33.0-gke.1", false),
            ("2.x.x", "2.31.4", true),
            ("> 1.2", "1.2.9", false),
            ("<=1.2", "1.2.9", true),
            ("^0.2.1", "0.3.0", false),
            ("~1.2", "1.2.7", true),
            ("~0.0.0", "1.2.7", true),
            ("1.0 - 1.4", "1.4.2", true),
            ("<1, >0.5 || 3.*", "3.1.0", true),
            ("*", "0.0.1", true),
        ];
        for (range, version, expected) in rows {
            assert_eq!(Version::parse(version).unwrap().satisfies(range), Some(expected), "{version} in {range}");
        }
        assert_eq!(Version::default().satisfies(""), None);
    }
}
