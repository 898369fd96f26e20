//! Evaluates a chart's templates with values that know their origin, and records how each path is used.

mod branches;
mod budget;
mod calls;
mod charts;
mod chosen_keys;
mod context;
mod control;
mod copies;
mod decode;
mod discard;
mod documents;
mod doubts;
mod encode;
mod entries;
mod expressions;
mod fault;
mod functions;
mod heap;
mod incidents;
mod layout;
mod ledger;
mod library;
mod likeness;
mod logic;
mod loops;
mod machine;
mod members;
mod memo;
mod metering;
mod notes;
mod origins;
mod paths;
mod printing;
mod reads;
mod recall;
mod rewrites;
mod shared_maps;
pub mod standalone;
mod statements;
mod text;
mod trials;
mod untaken;
mod unused_values;
mod value;
mod watch;
mod whole_reads;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use values_why_base::source::{Place, Source, Str};

pub use self::branches::{Branch, TakenBranch};
pub use self::charts::{TraceOptions, trace};
pub use self::control::Held;
pub use self::fault::{Fault, FaultCall, FaultKind};
pub use self::incidents::Problem;
pub use self::layout::{Layout, Piece};
pub use self::ledger::{Cause, FlowId, Guard, GuardId, LIVE, Ledger, Taint, Test};
pub use self::paths::{Levels, NO_PATH, PathId, PathNode, Paths, ROOT, Site, Untaken, Uses};
pub use self::rewrites::Rewrite;
pub use self::text::{Form, Kept, NO_VALUE, Span, Text};
pub use self::trials::{Baseline, OutputChange, Trial, TrialFailure, TrialOutput};
pub use self::watch::Reading;

/// The members of the context that Helm gives a template. One that is looked for in a value shows that the dot has moved.
pub const CONTEXT_FIELDS: [&str; 6] = ["Values", "Release", "Chart", "Capabilities", "Files", "Template"];

pub struct Trace {
    pub ledger: Ledger,
    /// The evaluator's text for each template that runs.
    pub outputs: Vec<Output>,
    /// The fallback that replaced each `false` or `0`.
    pub fallbacks: FxHashMap<PathId, String>,
    pub readings: Vec<Reading>,
    /// The strings of the chart's own that the watched value is tested against.
    pub compared_with: BTreeSet<Str>,
    /// The branches that ran, if they were wanted.
    pub branches: Vec<TakenBranch>,
    files: Vec<Arc<Source>>,
    incidents: incidents::Incidents,
    has_missed_readings: bool,
    notes: notes::Notes,
    /// The texts that functions have transformed, each with the spans that are worth judging.
    rewritten: Vec<Text>,
    /// Each template's text with its notes, if they were wanted.
    noted: Vec<Output>,
}

pub struct Output {
    /// As in Helm's `# Source:` lines.
    pub name: String,
    pub text: Text,
}

impl Output {
    pub fn is_printed(&self) -> bool {
        is_printed(&self.name)
    }
}

/// Helm runs `NOTES.txt`, but `helm template` never prints it.
fn is_printed(template_name: &str) -> bool {
    !template_name.ends_with("NOTES.txt")
}

impl Trace {
    pub fn place(&self, site: Site) -> Place {
        site.place_in(&self.files)
    }

    /// Every file that a site may name.
    pub fn files(&self) -> &[Arc<Source>] {
        &self.files
    }

    /// The first error in running code, at which Helm would stop.
    pub fn failure(&self) -> Option<&Problem> {
        self.incidents.failure()
    }

    /// Why some code was not followed, so that the outputs may not be Helm's.
    pub fn gap(&self) -> Option<&Problem> {
        self.incidents.gap()
    }

    /// Whether running code went past a limit, so that Helm may never finish it.
    pub fn is_stopped(&self) -> bool {
        self.incidents.is_stopped()
    }

    /// What lies behind [`Self::failure`].
    pub fn fault(&self) -> Option<&Fault> {
        self.incidents.fault()
    }

    /// The [gap](Self::gap), if the code behind it may read any value.
    pub fn unread_code(&self) -> Option<&Problem> {
        self.incidents.unfollowed()
    }

    /// The limit that kept some code from being followed.
    pub fn limit(&self) -> Option<&Problem> {
        if self.incidents.is_cut_short() { self.gap() } else { None }
    }

    /// Whether something random decides which code runs, so that two renders may differ anywhere.
    pub fn has_random_branch(&self) -> bool {
        self.incidents.has_random_branch()
    }

    /// Whether a limit has left [`Self::readings`] incomplete.
    pub fn has_missed_readings(&self) -> bool {
        self.has_missed_readings
    }

    pub fn paths(&self) -> &Paths {
        &self.ledger.paths
    }
}
