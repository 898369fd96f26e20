//! All of the plugin's own flags.

use std::ops::Deref;
use std::path::PathBuf;

use clap::Parser;

use super::Options;
use super::options::{ABOUT, AFTER, USAGE};
use crate::report::Format;

/// [`Options`] is a part of the library's interface and cannot grow, so further flags stand here.
#[derive(Clone, Debug, Default, Parser)]
#[command(name = "helm-values-why", about = ABOUT, long_about = None, override_usage = USAGE, after_help = AFTER)]
#[command(args_override_self = true)]
pub(super) struct Flags {
    #[command(flatten)]
    pub options: Options,

    /// Rules whose findings and caveats are unwanted, separated by commas
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    pub ignore_rule: Vec<String>,
    /// Quote in findings every value that does not look secret
    #[arg(long)]
    pub show_values: bool,
    /// Also check each chart that no release names, once for each values-*.yaml beside it
    #[arg(long, requires = "from", help_heading = "Sources")]
    pub charts: bool,
    /// Files and folders not to search, such as 'tests/**' (repeatable)
    #[arg(long, value_name = "GLOB", requires = "from", help_heading = "Sources")]
    pub exclude: Vec<String>,

    /// Check custom resources against the CRDs in this file or folder
    #[arg(long, value_name = "PATH", help_heading = "Sources")]
    pub crds: Vec<PathBuf>,

    /// Say why an object is missing, or what to set for a field
    #[arg(long, value_name = "KIND[/NAME][:FIELD]", help_heading = "Tasks")]
    pub why: Option<String>,

    /// Compare with a git revision: say what each edit changes, and fail only on new findings
    #[arg(long, value_name = "REF", help_heading = "Tasks", conflicts_with_all = ["fix", "diff", "prune", "upgrade_to", "release", "why"])]
    pub base: Option<String>,

    /// Show every caveat, and where each value lands
    #[arg(long, help_heading = "Tasks")]
    pub caveats: bool,

    /// Delete the values that only repeat a default or a weaker file
    #[arg(long, help_heading = "Tasks")]
    pub prune: bool,
}

impl Flags {
    /// The text of an answer, a review or a pruning has the manifests only when they are asked for.
    pub fn shows_manifests(&self, releases: usize) -> bool {
        let has_task = self.why.is_some() || self.base.is_some() || self.prune;
        let is_answer = has_task && self.output == Format::Text && !self.manifests && !self.blame;
        self.options.shows_manifests(releases) && !is_answer
    }
}

impl Deref for Flags {
    type Target = Options;

    fn deref(&self) -> &Options {
        &self.options
    }
}
