//! Pairs each release with the same release at the base, in each environment and overlay that deploys it.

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
    /// Each present deployment, with the same deployment at the base if there was one.
    pub present: Vec<(Deployment<'a>, Option<Deployment<'a>>)>,
    pub gone: Vec<Deployment<'a>>,
}

impl Deployment<'_> {
    /// The outermost file that lists it, as it is called at the base.
    pub(super) fn deployer(&self) -> Option<&Path> {
        self.route.first().map(PathBuf::as_path)
    }

    /// What distinguishes it from the other deployments of its release, or else from the other releases of its name.
    pub(super) fn variant(&self, revision: &Revision) -> Option<String> {
        if self.planned.release.provenance.other_deployments.is_empty() {
            return self.planned.variant.clone();
        }
        Some(revision.shown(&self.provenance.variant).replace('\\', "/"))
    }

    /// The keys by which it is paired with a deployment on the other side, from the most exact to the least.
    fn keys(&self, revision: &Revision) -> [String; 8] {
        let PlannedRelease { release, variant, parent, .. } = self.planned;
        let file = |place: &Place| revision.name_of(&place.source);
        let layer_file = |layer: &Layer| match &layer.content {
            Content::Tree(tree) | Content::Discarded { tree, .. } => file(&tree.place),
            Content::Assignments(all) => all.first().map(|it| file(&it.place)).unwrap_or_default(),
            Content::ChartFile { path, .. } => path.clone(),
            Content::Unknown { place, .. } => file(place),
        };
        let title = self.planned.title();
        let chart = &release.chart.name;
        let declared = &self.declared;
        let files: Vec<String> = release.layers.iter().map(layer_file).collect();
        let values = inputs::values(self.planned);
        let environment = if self.route.is_empty() { Some(revision.shown(&self.provenance.variant)) } else { None };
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
        if self.provenance.variant.is_empty() { self.planned.variant.as_ref() } else { None }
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
        let first = &planned.release.provenance;
        let declared = planned.release.declared.as_ref();
        let declared = declared.map(|place| revision.name_of(&place.source)).unwrap_or_default();
        for provenance in std::iter::once(first).chain(&first.other_deployments) {
            let route = provenance.route.iter().map(|file| revision.name_of_file(file)).collect();
            all.push(Deployment { index, planned, provenance, route, declared: declared.clone() });
        }
    }
    all
}

/// The positions of the deployments in `own` that no kustomization lists, while one on the other side does.
///
/// A search of a folder finds such a release on both sides, though only one deploys it. `is_deployer` says whether the
/// kustomization that lists it counts.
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
    let old = deployments(old, revision);
    let new = deployments(new, revision);
    // Flux and Argo CD still apply a folder whose kustomization is deleted.
    let no_longer_listed = unlisted(&new, &old, |old| {
        old.deployer().is_some_and(|file| {
            let is_around = Path::new(&old.declared).starts_with(file.with_file_name(""));
            revision.is_present(file) || !(is_around && is_kustomization(file))
        })
    });
    // A new overlay above a base is only another way to deploy it.
    let newly_listed = unlisted(&old, &new, |new| new.deployer().is_some_and(|file| revision.was_present(file)));
    let without = |all: Vec<Deployment<'a>>, left_out: FxHashSet<usize>| -> Vec<Deployment<'a>> {
        all.into_iter().enumerate().filter(|(position, _)| !left_out.contains(position)).map(|(_, it)| it).collect()
    };
    let old = without(old, newly_listed);
    let new = without(new, no_longer_listed);

    let keys = |side: &[Deployment]| side.iter().map(|it| it.keys(revision)).collect::<Vec<_>>();
    let partners = pair_up(&keys(&old), &keys(&new));
    let mut old: Vec<Option<Deployment>> = old.into_iter().map(Some).collect();
    let present = new.into_iter().zip(partners).map(|(new, partner)| (new, partner.and_then(|at| old[at].take())));
    Pairing { present: present.collect(), gone: old.into_iter().flatten().collect() }
}

fn is_kustomization(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
}
