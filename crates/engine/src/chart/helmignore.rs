//! `.helmignore`, which looks like `.gitignore` but has rules of its own.

use values_why_base::pattern;

pub(super) struct Rules(Vec<Rule>);

struct Rule {
    pattern: String,
    /// `!x` ignores everything but `x`.
    negated: bool,
    folders_only: bool,
    /// Matched against the whole path rather than the last name.
    rooted: bool,
}

impl Rules {
    pub(super) fn parse(bytes: &[u8]) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let rule = |line: &str| {
            let pattern = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
            Rule {
                // Braces are literal here, unlike in `.Files.Glob`.
                pattern: pattern.trim_start_matches('/').replace("\\{", "{").replace('{', "\\{"),
                negated: line.starts_with('!'),
                folders_only: line.ends_with('/'),
                rooted: pattern.contains('/'),
            }
        };
        Self(lines.chain(["templates/.?*"]).map(rule).collect())
    }

    pub(super) fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let last = path.rsplit('/').next().unwrap_or(path);
        self.0.iter().any(|rule| {
            let fits = (is_folder || !rule.folders_only)
                && pattern::matches(&rule.pattern, if rule.rooted { path } else { last });
            fits != rule.negated
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_match_names_paths_and_folders() {
        let rules = Rules::parse(b"# note\r\n*.bak\r\nci/\r\n/templates/old.yaml\r\n");
        assert!(rules.ignores("templates/a.bak", false) && rules.ignores("ci", true));
        assert!(rules.ignores("templates/old.yaml", false) && rules.ignores("templates/.swap", false));
        assert!(!rules.ignores("ci", false) && !rules.ignores("charts/a/templates/old.yaml", false));
    }
}
