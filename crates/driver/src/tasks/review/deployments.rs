//! Tells which release is which of the base's, in each environment and overlay that deploys it.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::source::Place;
use values_why_engine::release::{Content, Layer, Provenance};

use super::inputs;
use super::matching::pair_up;
use crate::discovery::PlannedRelease;
use crate::git::revision::Revision;

/// A release in one environment or overlay. Where several give it the same values, they share one release.
pub(super) struct Deployment<'a> {
    /// The index of its release.
    pub index: usize,
    pub planned: &'a PlannedRelease,
    pub provenance: &'a Provenance,
    /// The files that list it and the file that declares it, by their names at the base.
    route: Vec<PathBuf>,
    declared: String,
}

/// The deployments of the two sides.
pub(super) struct Pairing<'a> {
    /// Each present one, with what it was.
    pub present: Vec<(Deployment<'a>, Option<Deployment<'a>>)>,
    pub gone: Vec<Deployment<'a>>,
}

impl Deployment<'_> {
    /// The outermost file that lists it, as it is called at the base.
    pub(super) fn deployer(&self) -> Option<&Path> {
        self.route.first().map(PathBuf::as_path)
    }

    /// What tells it from the other deployments of its release, or else from the other releases of its name.
    pub(super) fn variant(&self, revision: &Revision) -> Option<String> {
        if self.planned.release.provenance.twins.is_empty() {
            return self.planned.variant.clone();
        }
        Some(revision.shown(&self.provenance.variant).replace('\\', "/"))
    }

    /// What it is known by, from the most exact key to the least.
    fn keys(&self, revision: &Revision) -> [String; 8] {
        let PlannedRelease { release, variant, parent, .. } = self.planned;
        let file = |place: &Place| revision.name_of(&place.source);
        let layer_file = |layer: &Layer| match &layer.content {
            Content::Tree(tree) | Content::Discarded { tree, .. } => file(&tree.place),
            Content::Assignments(all) => all.first().map(|it| file(&it.place)).unwrap_or_default(),
            Content::ChartFile { path, .. } => path.clone(),
            Content::Unknown { place, .. } => file(place),
        };
        let (title, chart, declared) = (self.planned.title(), &release.chart.name, &self.declared);
        let files: Vec<String> = release.layers.iter().map(layer_file).collect();
        let values = inputs::values(self.planned);
        let environment = self.route.is_empty().then(|| revision.shown(&self.provenance.variant));
        let setting = format!("{environment:?} {:?} {parent:?} {variant:?}", self.route);
        [
            format!("{title} {declared} {setting} {files:?} {values:?}"),
            format!("{title} {declared} {environment:?} {:?} {parent:?} {files:?}", self.route),
            format!("{title} {declared} {environment:?} {:?} {parent:?} {:?}", self.deployer(), self.named_variant()),
            format!("{title} {declared} {files:?}"),
            format!("{title} {variant:?} {declared} {:?}", files.iter().rfind(|file| *file != declared)),
            format!("{title} {variant:?} {declared}"),
            format!("{title} {variant:?}"),
            format!("{chart} {variant:?} {declared} {files:?}"),
        ]
    }

    /// The variant of a release that has no environment or overlay, such as a call of a module.
    fn named_variant(&self) -> Option<&String> {
        self.planned.variant.as_ref().filter(|_| self.provenance.variant.is_empty())
    }

    /// Whether this is what `listed` would be if a file on its route did not list it.
    fn is_unlisted_form_of(&self, listed: &Self) -> bool {
        let [own, other] = [self, listed].map(|it| &it.planned.release);
        listed.route.len() > self.route.len()
            && listed.route.ends_with(&self.route)
            && (own.name == other.name || own.chart.name == other.chart.name)
    }
}

fn deployments<'a>(releases: &'a [PlannedRelease], revision: &Revision) -> Vec<Deployment<'a>> {
    let mut all = Vec::new();
    for (index, planned) in releases.iter().enumerate() {
        let (first, declared) = (&planned.release.provenance, planned.release.declared.as_ref());
        let declared = declared.map(|place| revision.name_of(&place.source)).unwrap_or_default();
        for provenance in std::iter::once(first).chain(&first.twins) {
            let route = provenance.route.iter().map(|file| revision.name_of_file(file)).collect();
            all.push(Deployment { index, planned, provenance, route, declared: declared.clone() });
        }
    }
    all
}

/// The positions of those in `own` that only lie in the files, while on the other side a kustomization deploys them.
///
/// A search of a folder finds such a release on both sides. `is_deployer` says whether the one that lists it counts.
fn unlisted(own: &[Deployment], other: &[Deployment], is_deployer: impl Fn(&Deployment) -> bool) -> FxHashSet<usize> {
    let mut by_file: FxHashMap<&str, Vec<&Deployment>> = FxHashMap::default();
    for deployment in other {
        by_file.entry(&deployment.declared).or_default().push(deployment);
    }
    let is_unlisted = |deployment: &Deployment| {
        let others = by_file.get(deployment.declared.as_str()).map_or(&[][..], Vec::as_slice);
        !others.iter().any(|other| other.route == deployment.route)
            && others.iter().any(|other| deployment.is_unlisted_form_of(other) && is_deployer(other))
    };
    (0..own.len()).filter(|&position| is_unlisted(&own[position])).collect()
}

pub(super) fn pair<'a>(old: &'a [PlannedRelease], new: &'a [PlannedRelease], revision: &Revision) -> Pairing<'a> {
    let (old, new) = (deployments(old, revision), deployments(new, revision));
    // Flux and Argo CD still apply a folder whose kustomization is deleted.
    let dropped = unlisted(&new, &old, |old| {
        old.deployer().is_some_and(|file| {
            let is_around = Path::new(&old.declared).starts_with(file.with_file_name(""));
            revision.is_present(file) || !(is_around && is_kustomization(file))
        })
    });
    // A new overlay above a base is only another way to deploy it.
    let taken_up = unlisted(&old, &new, |new| new.deployer().is_some_and(|file| revision.was_present(file)));
    let without = |all: Vec<Deployment<'a>>, left_out: FxHashSet<usize>| -> Vec<Deployment<'a>> {
        all.into_iter().enumerate().filter(|(position, _)| !left_out.contains(position)).map(|(_, it)| it).collect()
    };
    let (old, new) = (without(old, taken_up), without(new, dropped));

    let keys = |side: &[Deployment]| side.iter().map(|it| it.keys(revision)).collect::<Vec<_>>();
    let partners = pair_up(&keys(&old), &keys(&new));
    let mut old: Vec<Option<Deployment>> = old.into_iter().map(Some).collect();
    let present = new.into_iter().zip(partners).map(|(new, partner)| (new, partner.and_then(|at| old[at].take())));
    Pairing { present: present.collect(), gone: old.into_iter().flatten().collect() }
}

fn is_kustomization(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
}
