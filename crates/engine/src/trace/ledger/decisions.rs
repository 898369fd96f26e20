//! What a decision rested on, in enough detail to say what would reverse it.

use super::{Flow, FlowId, Ledger, Taint};
use crate::trace::paths::{PathId, Site, Uses};

/// One test of one value, on the way to a decision.
#[derive(Clone, Copy)]
pub struct Test {
    pub path: PathId,
    pub uses: Uses,
    pub site: Site,
    /// How many steps of reasoning lie between it and the decision.
    pub depth: usize,
}

/// A change to any one of the tests may reverse the decision.
pub struct Decision {
    pub tests: Vec<Test>,
    /// Pairs of operands that agree, so that changing the first has no effect unless the second changes too.
    pub joint: Vec<(FlowId, FlowId)>,
}

impl Ledger {
    pub fn jointly(&mut self, first: FlowId, second: FlowId) -> FlowId {
        self.push(Flow::Jointly(first, second), Taint::NONE)
    }

    pub fn decision(&self, why: FlowId) -> Decision {
        let mut joint = Vec::new();
        let tests = self.collect(
            why,
            |_| true,
            |flow, depth| match flow {
                Flow::Truth(inner) | Flow::Derived(inner) | Flow::Hashed(inner) | Flow::Searched(inner) => {
                    Some((inner, depth))
                }
                Flow::Reason(inner) => Some((inner, depth + 1)),
                Flow::Jointly(first, second) => {
                    joint.push((first, second));
                    None
                }
                _ => None,
            },
        );
        Decision { tests, joint }
    }
}
