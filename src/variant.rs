//! What if: a release with other values, judged by the trace.

use std::sync::Arc;

use crate::analysis::Analysis;
use crate::chart::Chart;
use crate::check::{Check, check};
use crate::dialect::Dialect;
use crate::error::Result;
use crate::merge::{Merged, merge};
use crate::release::{Assignment, Content, Layer, Release, Syntax};

#[derive(Clone)]
pub(crate) struct Variant {
    release: Release,
    chart: Arc<Chart>,
}

impl Variant {
    pub fn of(analysis: &Analysis) -> Self {
        Self { release: analysis.release.clone(), chart: Arc::clone(&analysis.merged.root.chart) }
    }

    /// Sets values on top of all others, as `--set` does.
    pub fn assign(mut self, assignments: Vec<Assignment>) -> Self {
        self.release.layers.push(Layer::new(Content::Assignments(assignments), Syntax::Flag));
        self
    }

    pub fn merge(&self, dialect: &Dialect) -> Result<Merged> {
        merge(&self.release, &self.chart, dialect, false)
    }

    /// With a verdict for every supplied leaf.
    pub fn check(self, dialect: &Dialect) -> Result<Check> {
        let merged = self.merge(dialect)?;
        Ok(check(self.release, merged, dialect, None))
    }
}
