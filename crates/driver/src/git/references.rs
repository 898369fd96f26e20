//! The branches and tags of a repository, and which of them a revision means.

use values_why_base::version::Version;

pub(super) struct Reference {
    /// The full name, such as `refs/tags/v1`.
    pub name: String,
    pub object: String,
}

#[derive(Default)]
pub(super) struct References(Vec<Reference>);

/// Whether a revision may be a commit's hash, whole or short.
pub(super) fn is_hash(revision: &str) -> bool {
    revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The branch that a revision would be, unless it is spelled as another kind of reference.
pub(super) fn branch_name(revision: &str) -> Option<&str> {
    if revision.starts_with("refs/") { revision.strip_prefix("refs/heads/") } else { Some(revision) }
}

impl References {
    /// Reads what `git ls-remote` or `git show-ref` prints.
    pub(super) fn parse(listing: &str) -> Self {
        let lines = listing.lines().filter_map(|line| line.split_once([' ', '\t']));
        Self(lines.map(|(object, name)| Reference { name: name.into(), object: object.into() }).collect())
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|reference| reference.object.as_str())
    }

    pub(super) fn get(&self, name: &str) -> Option<&Reference> {
        self.0.iter().find(|reference| reference.name == name)
    }

    /// The branch on the first of `remotes` that has it, since that is what gets deployed, or else the local branch.
    pub(super) fn branch(&self, name: &str, remotes: &[&str]) -> Option<&Reference> {
        let on_remote = remotes.iter().find_map(|remote| self.get(&format!("refs/remotes/{remote}/{name}")));
        on_remote.or_else(|| self.get(&format!("refs/heads/{name}")))
    }

    /// The branch, tag or other reference of this name.
    pub(super) fn named(&self, revision: &str, remotes: &[&str]) -> Option<&Reference> {
        let branch = branch_name(revision).and_then(|name| self.branch(name, remotes));
        branch.or_else(|| self.get(revision)).or_else(|| self.get(&format!("refs/tags/{revision}")))
    }

    /// The tag with the highest version in a range such as `1.0.*`.
    pub(super) fn newest_tag_in(&self, range: &str) -> Option<&Reference> {
        let version_of = |tag: &Reference| Version::parse(tag.name.strip_prefix("refs/tags/")?);
        let tags = self.0.iter().filter_map(|tag| Some((version_of(tag)?, tag)));
        let in_range = tags.filter(|(version, _)| version.satisfies(range) == Some(true));
        in_range.max_by(|(one, _), (other, _)| one.compare(other)).map(|(_, tag)| tag)
    }
}
