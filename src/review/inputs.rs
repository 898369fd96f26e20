//! Whether anything that a release is made from differs from the base's. It starts no process.

use std::fs;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::analysis::Setup;
use crate::chart::Chart;
use crate::limits::CHART_DEPTH;
use crate::release::{ChartRef, Content, Layer, Location, Release};
use crate::tasks::changes::differing_files;
use crate::yaml::{Data, Node};

/// Compares releases, and each pair of local charts only once.
pub struct Comparer<'a> {
    setup: Setup<'a>,
    known: FxHashMap<[PathBuf; 2], bool>,
}

/// A value as text that tells it from any other. One that is encrypted or computed goes by how it is written.
pub fn spelled(node: &Node) -> String {
    let unknown = node.scalars().into_iter().filter(|(_, _, node)| matches!(node.data, Data::Unknown));
    node.to_json().to_string() + &unknown.map(|(_, _, node)| node.place.text()).collect::<String>()
}

/// Comments count too, since one may mark a key as being there on purpose.
fn written(tree: &Node) -> String {
    let (place, source) = (&tree.place, &tree.place.source);
    let last = source.line_range(source.line_of(place.range().end.saturating_sub(1)));
    let text =
        if place.column() == 1 { &source.text } else { source.text.get(place.start()..last.end).unwrap_or_default() };
    spelled(tree) + text
}

impl<'a> Comparer<'a> {
    pub fn new(setup: Setup<'a>) -> Self {
        Self { setup, known: FxHashMap::default() }
    }

    pub fn are_same(&mut self, old: &Release, new: &Release) -> bool {
        let origin =
            |release: &Release| release.origin.as_ref().map(|chart| (chart.name.clone(), chart.version.clone()));
        (&old.name, &old.namespace, &old.flags, origin(old)) == (&new.name, &new.namespace, &new.flags, origin(new))
            && values(old) == values(new)
            && self.are_same_charts(&old.chart, &new.chart)
    }

    fn are_same_charts(&mut self, old: &ChartRef, new: &ChartRef) -> bool {
        match (&old.location, &new.location) {
            (Location::Local(old), Location::Local(new)) => self.are_same_on_disk([old.clone(), new.clone()], 0),
            (Location::Unknown(_), Location::Unknown(_)) => (&old.name, &old.version) == (&new.name, &new.version),
            _ => old == new,
        }
    }

    fn are_same_on_disk(&mut self, paths: [PathBuf; 2], depth: usize) -> bool {
        if let Some(&known) = self.known.get(&paths) {
            return known;
        }
        let are_same = match paths
            .each_ref()
            .map(|path| self.setup.fetcher.load(&ChartRef::local(path), path, self.setup.dialect))
        {
            [Ok(old), Ok(new)] => {
                let sources = new.dependencies.iter().filter_map(|it| it.node.text("repository"));
                let mut sources = sources.filter_map(|address| Some(address.strip_prefix("file://")?.to_owned()));
                differing_files(&old, &new).is_empty()
                    && (!old.files.contains_key("Chart.lock") || lock(&old) == lock(&new))
                    && depth < CHART_DEPTH
                    && sources
                        .all(|source| self.are_same_on_disk(paths.each_ref().map(|it| it.join(&source)), depth + 1))
            }
            _ => paths.iter().all(|path| !path.exists()),
        };
        self.known.insert(paths, are_same);
        are_same
    }
}

fn lock(chart: &Chart) -> Option<Vec<u8>> {
    chart.files.get("Chart.lock")?.read().ok()
}

/// All of a release's layers, as texts that do not name their files.
pub fn values(release: &Release) -> [Vec<String>; 2] {
    let chart_file = |name: &str| match &release.chart.location {
        Location::Local(chart) => fs::read(chart.join(name)).ok(),
        _ => None,
    };
    let describe = |layer: &Layer| match &layer.content {
        Content::Tree(tree) => written(tree),
        Content::Discarded { tree, .. } => format!("discarded {}", written(tree)),
        Content::Assignments(all) => all.iter().map(|it| format!("{}={};", it.path, spelled(&it.value))).collect(),
        Content::ChartFile { path, .. } => {
            format!("{path} {:?}", chart_file(path).as_deref().map(String::from_utf8_lossy))
        }
        Content::Unknown { place, .. } => format!("unknown {}", place.text()),
    };
    [&release.layers[..], release.replaced_defaults.as_deref().unwrap_or_default()]
        .map(|layers| layers.iter().map(describe).collect())
}
