//! What differs between two renders of a release, and which edit caused each difference.

mod annotations;
mod causes;
mod describe;
pub mod effects;
mod factors;
mod fields;
mod folded;
mod hazard;
mod many_edits;
mod objects;
mod rewritten;
mod shown;

use values_why_analysis::Analysis;
use values_why_analysis::rendered::Rendered;
use values_why_base::path::KeyPath;
use values_why_engine::chart::Chart;
use values_why_engine::merge::{ChartInstance, Merged};
use values_why_engine::release::Release;
use values_why_engine::trace::Taint;

use self::causes::Trials;
use self::factors::Factor;
pub use self::factors::differing_files;
pub(crate) use self::factors::layer;
use self::hazard::Rollout;
use self::objects::{Delta, Footprint, Render};
pub use self::rewritten::add_since;
use self::shown::Mask;
use crate::findings::{Change, ChangeKind, Changes, EditedValue, FoldedChange};
use crate::helm::Helm;
use crate::helm::renderer::Renderer;
use crate::pipeline::Setup;

/// Whether a release has objects to compare: Helm's, or with no Helm the evaluator's.
pub fn has_objects(analysis: &Analysis) -> bool {
    match &analysis.render {
        Some(render) => render.succeeded && analysis.release.flag_values("--output-dir").next().is_none(),
        None => analysis.trace.failure().is_none() && !analysis.trace.is_stopped(),
    }
}

/// `None` unless both have objects.
pub fn between(old: &Analysis, new: &Analysis, setup: Setup<'_>) -> Option<Changes> {
    if !has_objects(old) || !has_objects(new) {
        return None;
    }
    let own_objects = [old, new].map(|side| Rendered::from_trace(&side.trace));
    let traced = [
        Render { rendered: &own_objects[0], ..Render::of(old) },
        Render { rendered: &own_objects[1], ..Render::of(new) },
    ];
    let foreseen = Footprint::of(&objects::between(traced[0], traced[1]));
    let charts = chart_pairs(old, new);
    let folded = |delta: &Delta<'_>| folded::of(delta.field.as_ref()?, &charts);

    // The evaluator's random text is always the same, so a change that it sees too is not only random output.
    let mut deltas = objects::between(Render::of(old), Render::of(new));
    deltas.retain(|delta| {
        !delta.is_random(Render::of(old), Render::of(new))
            || (foreseen.comes_near(delta) && folded(delta) != Some(FoldedChange::Checksum))
    });
    if deltas.iter().any(|delta| !foreseen.comes_near(delta)) {
        let noise = noise(new, setup).unwrap_or_default();
        deltas.retain(|delta| foreseen.comes_near(delta) || !noise.comes_near(delta));
    }

    let factors = factors::between(old, new);
    let is_followed = [old, new]
        .iter()
        .all(|side| side.trace.gap().is_none() && side.trace.failure().is_none() && !side.trace.has_random_branch());
    let trusts_trace = is_followed && deltas.iter().all(|delta| foreseen.comes_near(delta));
    let causes = Trials { old, new, traced, factors: &factors, setup, trusts_trace }.causes(&deltas);

    let rollout = Rollout::new(old, new);
    let change = |((change, delta), causes): ((Change, &Delta<'_>), &Vec<usize>)| {
        let causes = || causes.iter().map(|&at| &factors[at]);
        let is_charts = |factor: &Factor| match factor {
            Factor::Default(_) => !new.shows_defaults,
            other => *other == Factor::Chart,
        };
        let mut by: Vec<KeyPath> = causes().filter_map(Factor::path).cloned().collect();
        by.sort();
        by.dedup();
        let hazard = rollout.hazard(delta);
        Change {
            by,
            by_chart: causes().any(is_charts),
            folded: if hazard.is_none() { folded(delta) } else { None },
            hazard,
            ..change
        }
    };
    let random_inputs = random_inputs(new);
    let feeds_random_output = |path: &KeyPath| random_inputs.iter().any(|it| path.overlaps(it));
    let edit = |(factor, changes_nothing): (&Factor, &bool)| {
        let (path, merged) = (factor.path()?, &new.merged);
        let values = if matches!(factor, Factor::Default(_)) { &merged.root.defaults } else { &merged.supplied };
        let place = values.get(path).map(|tree| tree.place);
        Some(EditedValue { path: path.clone(), place, changes_nothing: *changes_nothing && !feeds_random_output(path) })
    };
    let changes = described(&deltas, &[old, new], trusts_trace);
    Some(Changes {
        list: changes
            .into_iter()
            .zip(&deltas)
            .zip(&causes.of_changes)
            .map(change)
            .chain(rollout.moved_to_crds_folder(new))
            .collect(),
        edits: factors.iter().zip(&causes.edit_changes_nothing).filter_map(edit).collect(),
        chart: factors.contains(&Factor::Chart).then(|| new_versions(old, new)).flatten(),
    })
}

/// Every object of a release that comes or goes as a whole.
pub fn of_all(release: &Analysis, change_kind: ChangeKind) -> Option<Changes> {
    let (own, none) = (Render::of(release), Rendered::default());
    let empty = Render { rendered: &none, ..own };
    let deltas =
        if change_kind == ChangeKind::Added { objects::between(empty, own) } else { objects::between(own, empty) };
    let rollout = Rollout::new(release, release);
    let change = |delta: &Delta<'_>| match change_kind {
        ChangeKind::Removed => Change { hazard: rollout.hazard_of_uninstall(delta), ..describe::object(delta) },
        _ => describe::object(delta),
    };
    let list = deltas.iter().map(change).collect();
    has_objects(release).then(|| Changes { list, ..Changes::default() })
}

/// Such as `redis 18.0.0 → 19.0.0`, for each chart of the release that has another version or name.
pub fn new_versions(old: &Analysis, new: &Analysis) -> Option<String> {
    let spell = |[old, new]: [&Chart; 2]| match old.name == new.name {
        true => (old.version != new.version).then(|| format!("{} {} → {}", old.name, old.version, new.version)),
        false => Some(format!("{} {} → {} {}", old.name, old.version, new.name, new.version)),
    };
    let mut versions: Vec<String> = chart_pairs(old, new).into_iter().filter_map(spell).collect();
    versions.dedup();
    (!versions.is_empty()).then(|| versions.join(", "))
}

/// The chart, and each subchart that both have.
fn chart_pairs<'a>(old: &'a Analysis, new: &'a Analysis) -> Vec<[&'a Chart; 2]> {
    let olds = old.merged.root.all();
    let pair = |new: &'a ChartInstance| Some([&*olds.iter().find(|old| old.prefix == new.prefix)?.chart, &*new.chart]);
    new.merged.root.all().into_iter().filter_map(pair).collect()
}

/// Helm's manifests, or `None` where it fails.
fn render(helm: &Helm, setup: Setup<'_>, release: &Release, merged: &Merged) -> Option<String> {
    let chart = setup.driver.for_helm(release, setup.driver.fetcher.locate(&release.chart).ok()?).ok()?;
    let renderer = Renderer::declared(helm, release, chart, merged).ok()?;
    let manifests = renderer.start().ok()?.finish().ok()?.into_output().ok()?;
    Some(String::from_utf8_lossy(&manifests).into_owned())
}

/// What differs when Helm renders a release once more.
fn noise(release: &Analysis, setup: Setup<'_>) -> Option<Footprint> {
    let Analysis { trace, merged, .. } = release;
    let manifests = render(setup.helm()?, setup, &release.release, merged)?;
    let again = Rendered::from_trace(trace).following_helm(trace, &manifests);
    Some(Footprint::of(&objects::between(Render { rendered: &again, ..Render::of(release) }, Render::of(release))))
}

/// The values that go into random output, such as a salted hash, in which their effect cannot be seen.
fn random_inputs(analysis: &Analysis) -> Vec<KeyPath> {
    let trace = &analysis.trace;
    let spans = trace.outputs.iter().flat_map(|output| &output.text.spans);
    let random = spans.filter(|span| trace.ledger.taint(span.flow).any(Taint::RANDOM));
    random.flat_map(|span| trace.ledger.contents(span.flow)).map(|id| trace.paths().spell(id)).collect()
}

/// Each delta as a change with no cause.
fn described(deltas: &[Delta<'_>], both: &[&Analysis; 2], is_followed: bool) -> Vec<Change> {
    let of_object = |deltas: &[Delta<'_>]| -> Vec<Change> {
        let (Some(old), Some(new)) = (deltas[0].old, deltas[0].new) else {
            return deltas.iter().map(describe::object).collect();
        };
        let sides = [
            (old, Mask::new(old, both[0], both[1], is_followed)),
            (new, Mask::new(new, both[1], both[0], is_followed)),
        ];
        deltas.iter().filter_map(|delta| Some(describe::field(delta, delta.field.as_ref()?, &sides))).collect()
    };
    deltas.chunk_by(|a, b| std::ptr::eq(a.object().object, b.object().object)).flat_map(of_object).collect()
}
