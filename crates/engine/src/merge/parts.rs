//! The charts of a release under their aliases, and the conditions and tags that switch them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use values_why_base::error::{Error, Result};
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Place, Str};
use values_why_base::version::Version;
use values_why_base::yaml::{Data, Node};

use super::Tree;
use super::layers::{Owner, stack};
use crate::chart::{Chart, Dependency};

/// The root chart, or one use of a subchart.
pub struct ChartInstance {
    pub chart: Arc<Chart>,
    /// Its alias, or else its name.
    pub key: Str,
    /// Where its values are.
    pub prefix: KeyPath,
    pub dependency: Option<Dependency>,
    pub defaults: Tree,
    pub enablement: Enablement,
    pub children: Vec<ChartInstance>,
    /// Where in `children` each key is.
    positions: FxHashMap<Str, usize>,
}

/// How a subchart came to be on or off.
#[derive(Default)]
pub struct Enablement {
    pub off: bool,
    /// The value that decided, with the line that names it.
    pub decider: Option<(KeyPath, Place)>,
    /// Every path that was asked, the decider too.
    pub asked: Vec<(KeyPath, Place)>,
    /// Conditions and tags that were not asked, since another decided.
    pub passed_over: Vec<(KeyPath, Place)>,
}

impl ChartInstance {
    pub(super) fn root(chart: &Arc<Chart>, defaults: Tree) -> Result<Self> {
        Self::new(chart, chart.name.as_str().into(), KeyPath::default(), None, defaults)
    }

    fn new(
        chart: &Arc<Chart>,
        key: Str,
        prefix: KeyPath,
        dependency: Option<Dependency>,
        defaults: Tree,
    ) -> Result<Self> {
        let fits = |dependency: &Dependency, sub: &Chart| {
            let range = || dependency.node.text("version").unwrap_or_default();
            dependency.name == sub.name
                && Version::parse(&sub.version).and_then(|v| v.satisfies(&range())) == Some(true)
        };
        let mut by_name = FxHashMap::<&str, (Vec<_>, Vec<_>)>::default();
        let mut by_key = FxHashMap::default();
        chart.subcharts.iter().for_each(|sub| by_name.entry(&sub.name).or_default().0.push(sub));
        for dependency in &chart.dependencies {
            by_name.entry(&dependency.name).or_default().1.push(dependency);
            by_key.entry(dependency.key()).or_insert(dependency);
        }
        // A subchart outside every declared range renders under its own name, and only a condition of that name holds.
        let unmatched = chart.subcharts.iter().filter(|sub| !by_name[&*sub.name].1.iter().any(|d| fits(d, sub)));
        let unmatched = unmatched.map(|sub| (sub, by_key.get(&*sub.name).copied()));
        let matched = chart
            .dependencies
            .iter()
            .filter_map(|d| Some((*by_name[&*d.name].0.iter().find(|sub| fits(d, sub))?, Some(d))));
        let mut children = Vec::new();
        for (sub, dependency) in unmatched.chain(matched) {
            let key = dependency.map_or(sub.name.as_str(), Dependency::key);
            // Each such subchart would hold a copy of all the others, so the values would double at every level.
            if key == "global" && prefix.contains(&"global".into()) {
                let error = Error::new("a subchart named global inside another of that name cannot be checked");
                let place = dependency.map_or(&sub.metadata.place, |dependency| &dependency.node.place);
                return Err(error
                    .at(place)
                    .help("give it an alias: Helm keeps the values for all charts under global"));
            }
            let defaults = stack(&sub.defaults, Owner::Nobody, &sub.metadata.place, &mut Vec::new())?;
            children.push(Self::new(sub, key.into(), prefix.child(key), dependency.cloned(), defaults)?);
        }
        let positions = children.iter().enumerate().map(|(position, child)| (child.key.clone(), position)).collect();
        Ok(Self {
            chart: Arc::clone(chart),
            key,
            prefix,
            dependency,
            defaults,
            enablement: Enablement::default(),
            children,
            positions,
        })
    }

    /// This chart and all beneath it, parents first.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }

    /// This chart and the subcharts whose values `path` leads into, parents first.
    pub fn along(&self, path: &[Key]) -> Vec<&Self> {
        let next = |instance: &&'_ Self| {
            let name = path.get(instance.prefix.len())?.name()?;
            instance.positions.get(name).copied()
        };
        let mut parts = vec![self];
        while let Some(position) = parts.last().and_then(next) {
            parts.push(&parts[parts.len() - 1].children[position]);
        }
        parts
    }

    /// Its `import-values`, as pairs of a path in the subchart and a path in the parent.
    pub fn imports(&self) -> Vec<(String, String)> {
        let pair = |node: &Node| match node.as_str() {
            Some(name) => Some((format!("exports.{name}"), String::new())),
            None => Some((node.text("child")?, node.text("parent")?)),
        };
        self.dependency.iter().flat_map(|dependency| dependency.node.list("import-values")).filter_map(pair).collect()
    }

    /// Decides whether each subchart beneath this chart is on.
    pub(super) fn decide(&mut self, values: &Tree) {
        for child in &mut self.children {
            child.enablement = child.read_enablement(&self.prefix, &self.defaults, values);
            child.decide(values);
        }
    }

    fn read_enablement(&self, parent: &KeyPath, parent_defaults: &Tree, values: &Tree) -> Enablement {
        let mut enablement = Enablement::default();
        let Some(dependency) = &self.dependency else { return enablement };
        // Below the top level, Helm decides before it applies the alias, so it misses the subchart's own defaults.
        let hidden = if dependency.alias.is_some() && !parent.is_empty() { self.chart.values.as_ref() } else { None };
        let switch = |tree: Option<Tree>| match tree
            .filter(|tree| !hidden.is_some_and(|own| tree.place.is_in(own)))?
            .scalar()?
        {
            Data::Bool(on) => Some(*on),
            _ => None,
        };
        let condition = dependency.node.text("condition").unwrap_or_default();
        for text in condition.trim().split(',').filter(|text| !text.is_empty()) {
            let named = (parent.join(&KeyPath::dotted(text)), dependency.place_of("condition").clone());
            if enablement.decider.is_some() {
                enablement.passed_over.push(named);
                continue;
            }
            if let Some(on) = switch(values.get(&named.0)) {
                (enablement.off, enablement.decider) = (!on, Some(named.clone()));
            }
            enablement.asked.push(named);
        }
        let tags = dependency.node.list("tags").iter().filter_map(Node::as_str);
        let tags = tags.map(|tag| (KeyPath::dotted("tags").child(tag), dependency.place_of("tags").clone()));
        if enablement.decider.is_some() {
            enablement.passed_over.extend(tags);
            return enablement;
        }
        for named in tags {
            if let Some(on) = switch(values.get(&named.0).or_else(|| parent_defaults.get(&named.0)))
                && (on || enablement.decider.is_none())
            {
                (enablement.off, enablement.decider) = (!on, Some(named.clone()));
            }
            enablement.asked.push(named);
        }
        // One tag that is on settles it, whatever the others are.
        if !enablement.off
            && let Some(decider) = &enablement.decider
        {
            let is_beaten = |named: &mut (KeyPath, Place)| named.1 == decider.1 && named.0 != decider.0;
            enablement.passed_over.extend(enablement.asked.extract_if(.., is_beaten));
        }
        enablement
    }
}
