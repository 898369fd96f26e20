//! A clone on this machine: which repository it is, which branches its work tree stands for, and what it holds.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use values_why_base::placeholder;

use super::references::{References, branch_name, is_hash};
use super::{run, url};
use crate::resources::Resources;

/// Where GitHub and GitLab name the branches that a detached checkout stands for.
const BRANCH_VARIABLES: [&str; 4] =
    ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_COMMIT_BRANCH", "CI_DEFAULT_BRANCH"];

pub(super) struct LocalClone {
    resources: Resources,
    /// The folder that holds the objects and references, which all work trees of the clone share.
    pub git_folder: Option<PathBuf>,
    remotes: Vec<Remote>,
    references: References,
    current_branch: Option<String>,
    /// What each remote's `HEAD` points to.
    default_branches: Vec<String>,
    is_shallow: bool,
}

struct Remote {
    name: String,
    url: String,
}

/// How the repository at some address is related to a clone, closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RepositoryMatch {
    Same,
    /// A fork or a mirror.
    Fork,
    /// The clone does not say which server it came from, or the address names none.
    Unknown,
    Other,
}

fn git_folder_of(resources: &Resources, folder: &Path) -> Option<PathBuf> {
    folder.join(run(resources, folder, &["rev-parse", "--git-common-dir"]).ok()?.trim_end()).canonicalize().ok()
}

impl Remote {
    fn match_with(&self, address: &str) -> RepositoryMatch {
        if let Some(folder) = url::local_folder(address) {
            return if url::local_folder(&self.url) == Some(folder) {
                RepositoryMatch::Same
            } else {
                RepositoryMatch::Other
            };
        }
        match (url::on_server(&self.url), url::on_server(address)) {
            (Some(own), Some(other)) if own == other => RepositoryMatch::Same,
            (Some(own), Some(other)) if own.rsplit('/').next() == other.rsplit('/').next() => RepositoryMatch::Fork,
            (Some(_), Some(_)) => RepositoryMatch::Other,
            _ => RepositoryMatch::Unknown,
        }
    }
}

impl LocalClone {
    /// An empty clone, for files that are in no clone or in one that git cannot read.
    pub(super) fn none(resources: &Resources) -> Self {
        Self {
            resources: resources.clone(),
            git_folder: None,
            remotes: Vec::new(),
            references: References::default(),
            current_branch: None,
            default_branches: Vec::new(),
            is_shallow: false,
        }
    }

    /// Reads the clone at `folder`, which is the top of a checkout or a git folder.
    pub(super) fn read(resources: &Resources, folder: &Path) -> Self {
        let Some(git_folder) = git_folder_of(resources, folder) else { return Self::none(resources) };
        // These commands fail where there is nothing to list, so a failure counts as empty output.
        let ask = |arguments: &[&str]| run(resources, folder, arguments).unwrap_or_default();
        let remote = |line: &str| {
            let (key, url) = line.split_once(' ')?;
            Some(Remote { name: key.strip_prefix("remote.")?.strip_suffix(".url")?.into(), url: url.into() })
        };
        let default_branch = |line: &str| Some(line.strip_prefix("refs/remotes/")?.split_once('/')?.1.to_owned());
        let remote_heads = ask(&["for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD"]);
        Self {
            resources: resources.clone(),
            remotes: ask(&["config", "--get-regexp", r"^remote\..*\.url$"]).lines().filter_map(remote).collect(),
            references: References::parse(&ask(&["show-ref"])),
            current_branch: ask(&["symbolic-ref", "HEAD"]).trim_end().strip_prefix("refs/heads/").map(str::to_owned),
            default_branches: remote_heads.lines().filter_map(default_branch).collect(),
            is_shallow: git_folder.join("shallow").exists(),
            git_folder: Some(git_folder),
        }
    }

    pub(super) fn match_with(&self, address: &str) -> RepositoryMatch {
        // A cluster cannot fetch from a relative path, so such an address can only mean this repository.
        let is_relative = !address.contains(':') && !Path::new(address).is_absolute();
        if is_relative || placeholder::is_in(address) {
            return RepositoryMatch::Unknown;
        }
        let by_remotes = self.remotes.iter().map(|remote| remote.match_with(address)).min();
        match url::local_folder(address) {
            Some(folder) if git_folder_of(&self.resources, &folder) == self.git_folder => RepositoryMatch::Same,
            Some(_) => by_remotes.unwrap_or(RepositoryMatch::Other),
            None => by_remotes.unwrap_or(RepositoryMatch::Unknown),
        }
    }

    /// Whether another repository shares a commit with this clone: one that both have a branch or tag at, or its
    /// `HEAD`.
    pub(super) fn shares_history_with(&self, other: &References) -> bool {
        let own: FxHashSet<&str> = self.references.objects().collect();
        other.objects().any(|object| own.contains(object))
            || other.get("HEAD").is_some_and(|head| self.commit_with_hash(&head.object).is_some())
    }

    fn commit_with_hash(&self, hash: &str) -> Option<String> {
        let commit =
            run(&self.resources, self.git_folder.as_ref()?, &["rev-parse", "--verify", &format!("{hash}^{{commit}}")]);
        Some(commit.ok()?.trim_end().to_owned())
    }

    /// Whether a revision is the branch that is checked out, or one that the work tree will be merged into.
    pub(super) fn is_work_tree(&self, revision: Option<&str>, base: Option<&str>) -> bool {
        let Some(revision) = revision.filter(|revision| *revision != "HEAD") else { return true };
        let Some(branch) = branch_name(revision) else { return false };
        self.current_branch.as_deref() == Some(branch)
            || self.is_default(branch)
            || base.is_some_and(|base| self.names_branch(base, branch))
            || BRANCH_VARIABLES
                .iter()
                .any(|variable| self.resources.system().variable(variable).is_some_and(|name| name == branch))
    }

    /// Whether a branch is the default one. Where no remote names a default, it is `main` or `master`.
    fn is_default(&self, branch: &str) -> bool {
        if !self.default_branches.is_empty() {
            return self.default_branches.iter().any(|default| default == branch);
        }
        let remotes: Vec<&str> = self.remotes.iter().map(|remote| remote.name.as_str()).collect();
        let has_both = ["main", "master"].iter().all(|name| self.references.branch(name, &remotes).is_some());
        let is_on_master = self.current_branch.as_deref() == Some("master");
        match branch {
            "main" => !(has_both && is_on_master),
            "master" => !has_both,
            _ => false,
        }
    }

    /// Whether a revision as the user typed it, such as `origin/live`, is this branch.
    fn names_branch(&self, typed: &str, branch: &str) -> bool {
        let on_remotes = self.remotes.iter().map(|remote| format!("refs/remotes/{}/{branch}", remote.name));
        on_remotes.chain([format!("refs/heads/{branch}")]).any(|full| {
            let is_meant = ["", "refs/heads/", "refs/remotes/"].iter().any(|start| full == format!("{start}{typed}"));
            is_meant && self.references.get(&full).is_some()
        })
    }

    /// The commit that a revision of the repository at `address` means, if this clone can tell.
    pub(super) fn commit_of(&self, address: &str, revision: &str) -> Option<String> {
        let mut remotes: Vec<&Remote> = self.remotes.iter().collect();
        remotes.sort_by_cached_key(|remote| remote.match_with(address));
        let remotes: Vec<&str> = remotes.iter().map(|remote| remote.name.as_str()).collect();
        if let Some(reference) = self.references.named(revision, &remotes) {
            return Some(reference.object.clone());
        }
        if is_hash(revision) {
            return self.commit_with_hash(revision);
        }
        // A shallow clone may lack the newest tag of a range.
        if self.is_shallow {
            return None;
        }
        self.references.newest_tag_in(revision).map(|tag| tag.object.clone())
    }
}
