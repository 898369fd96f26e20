//! Pairs the objects of two renders, and lists where they differ.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use values_why_analysis::Analysis;
use values_why_analysis::rendered::{Object, Rendered};
use values_why_base::yaml::Node;
use values_why_engine::release::Release;
use values_why_engine::trace::Trace;
use values_why_kubernetes::is_cluster_scoped;

use super::fields::{self, Difference, Spot, Spots};

/// One render of a release.
#[derive(Clone, Copy)]
pub(super) struct Render<'a> {
    pub release: &'a Release,
    pub trace: &'a Trace,
    pub rendered: &'a Rendered,
}

/// What makes two objects the same one on a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    kind: String,
    /// `None` for the release's own.
    pub namespace: Option<String>,
    /// `None` for one that is random.
    name: Option<String>,
}

/// An object with its fields.
#[derive(Clone, Copy)]
pub(super) struct Parsed<'a> {
    pub object: &'a Object,
    pub node: &'a Node,
}

/// An object that only one render has, or a field in which the two differ.
pub(super) struct Delta<'a> {
    pub identity: Identity,
    pub old: Option<Parsed<'a>>,
    pub new: Option<Parsed<'a>>,
    pub field: Option<Difference<'a>>,
}

/// Where two renders differ: for each object, the spots. An object that only one of them has is one spot.
#[derive(Default)]
pub(super) struct Footprint(FxHashMap<Identity, Spots>);

impl<'a> Render<'a> {
    pub(super) fn of(subject: &'a Analysis) -> Self {
        Self { release: &subject.release, trace: &subject.trace, rendered: &subject.rendered }
    }

    fn identify(self, object: &'a Object) -> Option<(Identity, Parsed<'a>)> {
        let node = object.node().filter(|_| !object.kind.is_empty())?;
        let own = self.release.namespace.as_deref().unwrap_or("default");
        let namespace = node.text("metadata.namespace");
        let namespace = namespace.filter(|name| !name.is_empty() && name != own && !is_cluster_scoped(&object.kind));
        let name =
            node.find("metadata.name").filter(|name| !object.is_random(self.trace, name)).and_then(Node::to_text);
        Some((Identity { kind: object.kind.clone(), namespace, name }, Parsed { object, node }))
    }
}

pub(super) fn between<'a>(old: Render<'a>, new: Render<'a>) -> Vec<Delta<'a>> {
    // Most objects have the same text in both, and are never parsed.
    let unlike = |own: Render<'a>, other: Render<'a>| {
        let mut texts: FxHashMap<&str, usize> = FxHashMap::default();
        other.rendered.objects.iter().for_each(|object| *texts.entry(object.text()).or_default() += 1);
        let is_unlike = |object: &&Object| match texts.get_mut(object.text()) {
            Some(left) if *left > 0 => {
                *left -= 1;
                false
            }
            _ => true,
        };
        own.rendered.objects.iter().filter(is_unlike).filter_map(|object| own.identify(object)).collect::<Vec<_>>()
    };
    let mut olds: Vec<Option<(Identity, Parsed<'a>)>> = Vec::new();
    let mut positions: FxHashMap<Identity, VecDeque<usize>> = FxHashMap::default();
    for (identity, object) in unlike(old, new) {
        positions.entry(identity.clone()).or_default().push_back(olds.len());
        olds.push(Some((identity, object)));
    }
    let mut deltas = Vec::new();
    for (identity, new) in unlike(new, old) {
        let old = positions.get_mut(&identity).and_then(|positions| olds[positions.pop_front()?].take());
        let Some((_, old)) = old else {
            deltas.push(Delta { identity, old: None, new: Some(new), field: None });
            continue;
        };
        let delta = |field| Delta { identity: identity.clone(), old: Some(old), new: Some(new), field: Some(field) };
        deltas.extend(fields::between(old.node, new.node).into_iter().map(delta));
    }
    let gone = olds.into_iter().flatten();
    deltas.extend(gone.map(|(identity, old)| Delta { identity, old: Some(old), new: None, field: None }));
    deltas
}

impl<'a> Delta<'a> {
    /// The new object, or else the old.
    pub(super) fn object(&self) -> Parsed<'a> {
        self.new.or(self.old).expect("a delta has an object")
    }

    /// Whether the trace of either render knows the field to be random, at least in part.
    pub(super) fn is_random(&self, old: Render<'_>, new: Render<'_>) -> bool {
        let Some(field) = &self.field else { return false };
        [(old, self.old, &field.old), (new, self.new, &field.new)].into_iter().any(|(render, parsed, side)| {
            parsed.zip(side.as_ref()).is_some_and(|(parsed, side)| parsed.object.is_random(render.trace, side.node))
        })
    }
}

impl Footprint {
    pub(super) fn of(deltas: &[Delta<'_>]) -> Self {
        let mut footprint = Self::default();
        for delta in deltas {
            let spot = delta.field.as_ref().map(|field| field.spot.clone());
            footprint.0.entry(delta.identity.clone()).or_default().insert(&spot.unwrap_or_default());
        }
        footprint
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has any part of the delta's object.
    pub(super) fn enters(&self, delta: &Delta<'_>) -> bool {
        self.0.contains_key(&delta.identity)
    }

    /// Whether it has the delta's field, or for a whole object, that object's coming or going.
    pub(super) fn covers(&self, delta: &Delta<'_>) -> bool {
        self.overlaps(delta, delta.field.as_ref().map(|field| field.spot.clone()))
    }

    /// As [`Self::covers`], without telling apart the items of a list that has no merge key.
    pub(super) fn comes_near(&self, delta: &Delta<'_>) -> bool {
        self.overlaps(delta, delta.field.as_ref().map(|field| field.spot.widened()))
    }

    fn overlaps(&self, delta: &Delta<'_>, wanted: Option<Spot>) -> bool {
        let Some(spots) = self.0.get(&delta.identity) else { return false };
        wanted.map_or(spots.has_whole(), |wanted| spots.overlaps(&wanted))
    }
}
