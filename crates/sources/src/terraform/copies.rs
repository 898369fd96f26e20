//! `count` and `for_each`: the copies of a block, and whether one that has none is off only by a default.

use std::collections::BTreeMap;

use values_why_base::error::{Error, Result};
use values_why_base::limits::TERRAFORM_INSTANCES;
use values_why_base::source::Place;

use super::block::MergedBlock;
use super::eval::{Evaluator, Root, Scope};
use super::value::{Kind, Value};

/// How many boolean variables are flipped one by one, to find the one that enables a block.
const MOST_SWITCHES: usize = 16;

/// Whether a block is deployed. A block inside a module is disabled if the module's call is.
#[derive(Clone, Default)]
pub(super) enum Deployed {
    #[default]
    Yes,
    /// It is disabled only because of a variable's default.
    NotByDefault(Error),
    No(Place, String),
}

/// What a block inherits from the `module` calls around it.
#[derive(Clone, Default)]
pub(super) struct CallContext {
    pub deployed: Deployed,
    /// The boolean variables that are flipped from their defaults, so that the blocks they disable can be checked.
    pub assumed: BTreeMap<String, bool>,
}

impl CallContext {
    pub(super) fn evaluator(&self, root: &Root) -> Evaluator {
        let mut evaluator = Evaluator::new(root);
        evaluator.assumed.clone_from(&self.assumed);
        evaluator
    }

    /// The scope of each copy of a block. A disabled block still gets a copy, and `deployed` records why it
    /// is disabled.
    pub(super) fn copies(&mut self, block: &MergedBlock, scope: &Scope, root: &Root) -> Result<Vec<Scope>> {
        let scopes = expand(&mut self.evaluator(root), block, scope)?;
        let switch = block.attribute("count").or(block.attribute("for_each"));
        let Some(switch) = switch else { return Ok(scopes) };
        if !scopes.is_empty() {
            return Ok(scopes);
        }
        let state = if switch.name == "count" { "`count` is 0" } else { "`for_each` is empty" };
        let place = &block.first.place;
        let dummy_scope = counted(scope, Kind::Number(0.0), place).with("each", Kind::Unknown.at(place));
        if matches!(self.deployed, Deployed::No(..)) {
            return Ok(vec![dummy_scope]);
        }
        let mut without_defaults = self.evaluator(root);
        without_defaults.defaults_are_unknown = true;
        if !expand(&mut without_defaults, block, scope).is_ok_and(|scopes| !scopes.is_empty()) {
            self.deployed = Deployed::No(switch.place.clone(), state.into());
            return Ok(vec![dummy_scope]);
        }
        let defaults = without_defaults.log.defaults;
        let (names, scopes) = self
            .turn_on(&defaults, block, scope, root)
            .unwrap_or_else(|| (defaults.keys().cloned().collect(), vec![dummy_scope]));
        let why = format!("{state} only by the default of {}", names.join(", "));
        self.deployed = Deployed::NotByDefault(Error::new(why).at(&switch.place));
        Ok(scopes)
    }

    /// Finds the boolean variables that enable a block: it flips each alone, and then sets them all to true.
    ///
    /// Returns their names and the block's copies, and keeps their new values in `assumed`.
    fn turn_on(
        &mut self,
        defaults: &BTreeMap<String, Option<bool>>,
        block: &MergedBlock,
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
fn expand(evaluator: &mut Evaluator, block: &MergedBlock, scope: &Scope) -> Result<Vec<Scope>> {
    let place = &block.first.place;
    let scopes: Vec<_> = if let Some(count) = evaluator.argument(block, "count", scope)? {
        let indexes = if count.has_shape() {
            (0..count.index()?.min(TERRAFORM_INSTANCES + 1)).map(|at| Kind::Number(at as f64)).collect()
        } else {
            vec![Kind::Unknown]
        };
        indexes.into_iter().map(|index| counted(scope, index, place)).collect()
    } else if let Some(collection) = evaluator.argument(block, "for_each", scope)? {
        let each =
            |iteration: Option<_>| iteration.map_or(Kind::Unknown.at(place), |iteration| iterator(iteration, place));
        collection.iterations()?.into_iter().map(|iteration| scope.clone().with("each", each(iteration))).collect()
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
