//! Advice is an edit that has been tried. A few general edits give the candidates, and a trace judges each.
//!
//! | edit | candidates | tried by |
//! |---|---|---|
//! | move or rename a key | [`crate::suggest`] | `moves` |
//! | write a value in another shape | `shapes` | `rewrites` |
//! | repair a line of a template | `template_edits` | `repairs` |
//!
//! None of it needs Helm, so the advice is the same under any flags.

mod moves;
mod repairs;
mod rewrites;
mod shapes;
mod stops;
mod template_edits;
mod tester;

use values_why_base::dialect::Dialect;
use values_why_base::path::KeyPath;
use values_why_base::source::Place;
use values_why_base::yaml::Node;
use values_why_engine::merge::{Leaf, LeafId};
use values_why_kubernetes::Definitions;

pub use self::shapes::{Reshape, is_fraction};
pub use self::template_edits::{Repair, TemplateFault, repairs_of};
use crate::Analysis;
use crate::verdict::Assessment;

/// A key of one layer, with the path and the value that it gets.
#[derive(Clone, Debug)]
pub struct ValueEdit {
    /// The leaves at and beneath the key, or the list that it is in.
    pub leaves: Vec<LeafId>,
    /// The place of the key.
    pub place: Place,
    pub from: KeyPath,
    pub to: KeyPath,
    pub value: Node,
    /// How the value differs from the one that was written. A move has none.
    pub reshape: Option<Reshape>,
}

impl ValueEdit {
    pub fn moving(id: LeafId, leaf: &Leaf, to: &KeyPath) -> Self {
        Self {
            leaves: vec![id],
            place: leaf.place().clone(),
            from: leaf.path.clone(),
            to: to.clone(),
            value: leaf.value.clone(),
            reshape: None,
        }
    }
}

/// Whose values are edited. A user may follow their own advice and never the chart's, so each are tried alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueOwner {
    User,
    Chart,
}

impl ValueOwner {
    /// The owners whose findings a text report shows.
    pub fn shown(analysis: &Analysis) -> &'static [Self] {
        if analysis.shows_defaults { &[Self::User, Self::Chart] } else { &[Self::User] }
    }
}

/// Tries edits to one release.
#[derive(Clone, Copy)]
pub struct Adviser<'a> {
    pub analysis: &'a Analysis,
    pub dialect: &'a Dialect,
    pub crds: &'a [&'a Definitions],
}

impl<'a> Adviser<'a> {
    /// Each assessment of an owner's leaves, with its index.
    fn assessments_of(self, owner: ValueOwner) -> impl Iterator<Item = (usize, &'a Assessment)> {
        let assessments = self.analysis.assessments.iter().enumerate();
        assessments.filter(move |(_, it)| self.leaf(it.leaf).is_default == (owner == ValueOwner::Chart))
    }

    fn leaf(self, id: LeafId) -> &'a Leaf {
        &self.analysis.merged.leaves[id]
    }
}

/// Assessments with their advice, each with the index of the one that it replaces.
#[derive(Default)]
pub struct Revisions(Vec<(usize, Assessment)>);

impl Revisions {
    pub fn apply(self, assessments: &mut [Assessment]) {
        for (index, assessment) in self.0 {
            assessments[index] = assessment;
        }
    }
}

impl Analysis {
    /// The same release with an edit for each finding for which one stands. It follows the rules, which add findings.
    pub fn with_advice(mut self, owners: &[ValueOwner], crds: &[&Definitions], dialect: &Dialect) -> Self {
        let steps: [fn(Adviser<'_>, &[ValueOwner]) -> Revisions; 4] = [
            |it, owners| it.try_moves(owners),
            |it, owners| it.try_rewrites(owners),
            |it, owners| it.try_repairs(owners),
            |it, _| it.try_failing_value(),
        ];
        for step in steps {
            step(Adviser { analysis: &self, dialect, crds }, owners).apply(&mut self.assessments);
        }
        self
    }
}
