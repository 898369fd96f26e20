//! The plugin's own flags.

use std::path::PathBuf;

use clap::{ColorChoice, Parser};

use crate::report::Format;
use crate::verdict::Verdict;

pub(super) const ABOUT: &str =
    "Runs `helm template`, and says which values did nothing, why, and what to write instead.";
pub(super) const USAGE: &str = "helm values-why [NAME] CHART [FLAGS]
       helm values-why --from PATH [FLAGS]
       helm values-why --release NAME --chart CHART [FLAGS]";
pub(super) const AFTER: &str = "Every flag of `helm template` works too, such as -f, --set, -n and --version.

Exit codes: 0, or 1 when --strict or --fail-on finds something, or 2 on an error.";

#[derive(Clone, Debug, Default, Parser)]
#[command(name = "helm-values-why", about = ABOUT, override_usage = USAGE, after_help = AFTER, args_override_self = true)]
pub struct Options {
    /// The report's format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
    /// Exit 1 on an ignored or mismatched value
    #[arg(long)]
    pub strict: bool,
    /// Exit 1 on these verdicts, separated by commas
    #[arg(long, value_name = "VERDICTS", value_delimiter = ',')]
    pub fail_on: Vec<Verdict>,
    /// Keys that are there on purpose, such as 'anchors.*' (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub ignore: Vec<String>,
    /// List the findings in the chart's own values.yaml
    #[arg(long, overrides_with = "no_defaults")]
    pub defaults: bool,
    /// Leave the chart's own values.yaml unchecked
    #[arg(long)]
    pub no_defaults: bool,
    /// Print the manifests, also of several releases
    #[arg(long, overrides_with = "no_manifests")]
    pub manifests: bool,
    /// Print the report alone
    #[arg(long)]
    pub no_manifests: bool,
    /// Skip the second render, which confirms the verdicts
    #[arg(long)]
    pub no_confirm: bool,
    /// Trace without running Helm
    #[arg(long)]
    pub no_render: bool,
    /// When to use colour
    #[arg(long, alias = "colour", value_name = "WHEN")]
    pub color: Option<ColorChoice>,
    /// Show the output in $PAGER, on a terminal
    #[arg(long, overrides_with = "no_pager")]
    pub pager: bool,
    #[arg(long, hide = true)]
    pub no_pager: bool,

    /// Say who sets a key, which templates read it, and where it lands
    #[arg(long, value_name = "KEY", help_heading = "Tasks")]
    pub explain: Option<String>,
    /// Comment each line of the manifests with the value that made it
    #[arg(long, conflicts_with = "no_render", help_heading = "Tasks")]
    pub blame: bool,
    /// Apply the sure suggestions to the values files
    #[arg(long, help_heading = "Tasks")]
    pub fix: bool,
    /// Print the patch that --fix or --prune would apply, and write nothing
    #[arg(long, help_heading = "Tasks")]
    pub diff: bool,
    /// Say what another version, or another chart, would do with these values
    #[arg(long, value_name = "VERSION|CHART", help_heading = "Tasks")]
    pub upgrade_to: Option<String>,

    /// Read releases from Flux, Argo CD, Terraform, helmfile or kustomize files: a file, a folder or - (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "Sources")]
    pub from: Vec<PathBuf>,
    /// Explain the values of an installed release
    #[arg(long, value_name = "NAME", conflicts_with = "from", help_heading = "Sources")]
    pub release: Option<String>,
    /// Use this chart, for every release or for those of the named chart (repeatable)
    #[arg(long, value_name = "[NAME=]DIR", help_heading = "Sources")]
    pub chart: Vec<String>,
    /// Check only the releases whose name, or namespace/name, matches (repeatable)
    #[arg(long, value_name = "GLOB", requires = "from", help_heading = "Sources")]
    pub only: Vec<String>,
    /// helmfile's environment
    #[arg(short, long, value_name = "NAME", requires = "from", help_heading = "Sources")]
    pub environment: Option<String>,
    /// A Terraform variable file (repeatable)
    #[arg(long, value_name = "FILE", requires = "from", help_heading = "Sources")]
    pub var_file: Vec<PathBuf>,
    /// Download nothing
    #[arg(long, help_heading = "Sources")]
    pub offline: bool,
}

impl Options {
    /// `None` leaves it to the settings file.
    pub fn failing_verdicts(&self) -> Option<Vec<Verdict>> {
        let strict =
            [Verdict::Ignored, Verdict::Mismatched].into_iter().filter(|_| self.strict && self.fail_on.is_empty());
        Some(strict.chain(self.fail_on.iter().copied()).collect::<Vec<_>>()).filter(|verdicts| !verdicts.is_empty())
    }

    pub fn shows_defaults(&self) -> Option<bool> {
        (self.defaults || self.no_defaults).then_some(self.defaults)
    }

    pub fn shows_manifests(&self, releases: usize) -> bool {
        let has_other_task = self.explain.is_some() || self.upgrade_to.is_some() || self.fix;
        let is_usual =
            self.output == Format::Html || (releases == 1 && !(has_other_task && self.output == Format::Text));
        !self.no_manifests && (self.manifests || self.blame || is_usual)
    }
}
