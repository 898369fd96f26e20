//! `count` and `for_each`: the copies of a block, and whether one that has none is off only by a default.

use std::collections::BTreeMap;

use values_why_base::error::{Error, Result};
use values_why_base::limits::TERRAFORM_INSTANCES;
use values_why_base::source::Place;

use super::block::Amended;
use super::eval::{Evaluator, Root, Scope};
use super::value::{Kind, Value};

/// The switches that are tried one by one, to find which turns a block on.
const MOST_SWITCHES: usize = 16;

/// Whether a block is deployed. One inside a module is never more so than the module's call.
#[derive(Clone, Default)]
pub(super) enum Deployed {
    #[default]
    Yes,
    /// Only a variable's default keeps it out.
    NotByDefault(Error),
    No(Place, String),
}

/// The circumstances in which a block is read.
#[derive(Clone, Default)]
pub(super) struct Setting {
    pub deployed: Deployed,
    /// The switches that are taken to differ from their defaults, so that what they keep out can be checked.
    pub assumed: BTreeMap<String, bool>,
}

impl Setting {
    pub(super) fn evaluator(&self, root: &Root) -> Evaluator {
        let mut evaluator = Evaluator::new(root);
        evaluator.assumed.clone_from(&self.assumed);
        evaluator
    }

    /// The scope of each copy of a block. One that is off gets a single copy, and changes the setting.
    pub(super) fn copies(&mut self, block: &Amended, scope: &Scope, root: &Root) -> Result<Vec<Scope>> {
        let scopes = expand(&mut self.evaluator(root), block, scope)?;
        let switch = block.attribute("count").or(block.attribute("for_each"));
        let Some(switch) = switch.filter(|_| scopes.is_empty()) else { return Ok(scopes) };
        let state = if switch.name == "count" { "`count` is 0" } else { "`for_each` is empty" };
        let place = &block.first.place;
        let stand_in = counted(scope, Kind::Number(0.0), place).with("each", Kind::Unknown.at(place));
        if matches!(self.deployed, Deployed::No(..)) {
            return Ok(vec![stand_in]);
        }
        let mut doubter = self.evaluator(root);
        doubter.doubts_defaults = true;
        if !expand(&mut doubter, block, scope).is_ok_and(|scopes| !scopes.is_empty()) {
            self.deployed = Deployed::No(switch.place.clone(), state.into());
            return Ok(vec![stand_in]);
        }
        let defaults = doubter.trail.defaults;
        let (names, scopes) = self
            .turn_on(&defaults, block, scope, root)
            .unwrap_or_else(|| (defaults.keys().cloned().collect(), vec![stand_in]));
        let why = format!("{state} only by the default of {}", names.join(", "));
        self.deployed = Deployed::NotByDefault(Error::new(why).at(&switch.place));
        Ok(scopes)
    }

    /// Assumes the first change of switches that gives a block copies: one of them, or else all on.
    fn turn_on(
        &mut self,
        defaults: &BTreeMap<String, Option<bool>>,
        block: &Amended,
        scope: &Scope,
        root: &Root,
    ) -> Option<(Vec<String>, Vec<Scope>)> {
        let flipped = || defaults.iter().filter_map(|(name, truth)| Some((name.clone(), !(*truth)?)));
        let singles = flipped().take(MOST_SWITCHES).map(|change| vec![change]);
        singles.chain([flipped().filter(|(_, truth)| *truth).collect()]).find_map(|changes| {
            let mut evaluator = self.evaluator(root);
            evaluator.assumed.extend(changes.clone());
            let scopes = expand(&mut evaluator, block, scope).ok().filter(|scopes| !scopes.is_empty())?;
            self.assumed = evaluator.assumed;
            Some((changes.into_iter().map(|(name, _)| name).collect(), scopes))
        })
    }
}

/// One scope for each copy that is known, and one for all that are not.
fn expand(evaluator: &mut Evaluator, block: &Amended, scope: &Scope) -> Result<Vec<Scope>> {
    let place = &block.first.place;
    let scopes: Vec<_> = if let Some(count) = evaluator.argument(block, "count", scope)? {
        let indexes = match count.has_shape().then(|| count.index()).transpose()? {
            Some(count) => (0..count.min(TERRAFORM_INSTANCES + 1)).map(|at| Kind::Number(at as f64)).collect(),
            None => vec![Kind::Unknown],
        };
        indexes.into_iter().map(|index| counted(scope, index, place)).collect()
    } else if let Some(collection) = evaluator.argument(block, "for_each", scope)? {
        let each = |turn: Option<_>| turn.map_or(Kind::Unknown.at(place), |turn| iterator(turn, place));
        collection.turns()?.into_iter().map(|turn| scope.clone().with("each", each(turn))).collect()
    } else {
        vec![scope.clone()]
    };
    if scopes.len() > TERRAFORM_INSTANCES {
        return Err(Error::new(format!("this block has more instances than the limit of {TERRAFORM_INSTANCES}")));
    }
    Ok(scopes)
}

fn counted(scope: &Scope, index: Kind, place: &Place) -> Scope {
    scope.clone().with("count", Value::object([("index", index.at(place))], place))
}

/// `each`, or the iterator of a `dynamic` block.
pub(super) fn iterator((key, value): (Value, Value), place: &Place) -> Value {
    Value::object([("key", key), ("value", value)], place)
}
