//! A trial equals a whole trace, and evaluates only the templates that a change reaches.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};

use values_why_analysis::Analysis;
use values_why_analysis::what_if::WhatIf;
use values_why_base::dialect::Dialect;
use values_why_base::host::Host;
use values_why_base::path::KeyPath;
use values_why_base::source::{Origin, Source};
use values_why_base::system::Disk;
use values_why_engine::chart::Chart;
use values_why_engine::merge::merge;
use values_why_engine::release::{ChartRef, Layer, Release};
use values_why_engine::trace::{TraceOptions, Trial};

use crate::support::Sandbox;

const CHART: &str = "{apiVersion: v2, name: shop, version: 1.0.0, \
    dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]}";
const DEFAULTS: &str = "{a: {x: 1, w: one, m: {x: 2}}, b: {w: two, m: {z: true}}, empty: {}, key: x, \
    list: [{x: 1}, {x: 2}], text: '{{ .Values.b.w }}', global: {g: {x: 3}}, sub: {enabled: true}}";
const SUPPLIED: &str = "{a: {z: supplied}, b: {m: {x: 4}}, extra: {x: 5}, sub: {a: {x: 6}}}";
const HELPERS: &str = r#"
    {{- define "field" }}{{ .Values.a.w }}{{ .Values.global.g.x }}{{ end }}
    {{- define "nested" }}{{ include "field" .context }}{{ toJson .value }}{{ end }}
    {{- define "mark" }}{{ $_ := set . "marked" true }}{{ end }}"#;

const MAPS: &[&str] = &[
    ".Values",
    ".Values.a",
    ".Values.a.m",
    ".Values.b",
    ".Values.b.m",
    ".Values.empty",
    ".Values.extra",
    ".Values.global",
    ".Values.global.g",
    ".Values.sub",
    "(first .Values.list)",
    "(deepCopy .Values).a",
    "(deepCopy $).Values.b",
    "(omit .Values.a \"x\")",
    "(pick .Values.b \"m\" \"x\")",
    "(.Values.empty | default .Values.b)",
    "(dict \"m\" .Values.a)",
    "($.state | default dict)",
];

/// `MAP` and `OTHER` stand for maps, and `KEY` for a key.
const READING: &[&str] = &[
    "{{ (MAP).KEY }}",
    "{{ (MAP).m.KEY }}",
    "{{ toYaml MAP }}",
    "{{ MAP }}",
    "{{ len MAP }}",
    "{{ if MAP }}full{{ else }}{{ (OTHER).KEY }}{{ end }}",
    "{{ with (MAP).m }}{{ .KEY }}{{ else }}none{{ end }}",
    "{{ range $key, $_ := MAP }}{{ $key }}{{ end }}",
    "{{ range .Values.list }}{{ .KEY }}{{ end }}",
    "{{ index MAP .Values.key }}",
    "{{ hasKey MAP \"KEY\" }}",
    "{{ dig \"m\" \"KEY\" \"none\" MAP }}",
    "{{ keys MAP | sortAlpha }}",
    "{{ pluck \"KEY\" MAP OTHER }}",
    "{{ kindOf (MAP).KEY }}",
    "{{ and (MAP).KEY (OTHER).KEY }}",
    "{{ deepEqual MAP OTHER }}",
    "{{ required \"needed\" (MAP).KEY }}",
    "{{ (toYaml MAP | fromYaml).KEY }}",
    "{{ (merge (dict) (deepCopy MAP) (deepCopy OTHER)).KEY }}",
    "{{ include \"field\" . }}",
    "{{ include \"nested\" (dict \"context\" $ \"value\" MAP) }}",
    "{{ tpl .Values.text . }}",
    "{{ with .Subcharts.sub }}{{ .Values.a.KEY }}{{ .Template.Name }}{{ end }}",
];
const CHANGING: &[&str] = &[
    "{{ $_ := set MAP \"KEY\" 1 }}",
    "{{ $_ := set MAP \"KEY\" (deepCopy OTHER) }}",
    "{{ $_ := unset MAP \"KEY\" }}",
    "{{ $_ := set $ \"state\" MAP }}",
    "{{ if (OTHER).KEY }}{{ $_ := set MAP \"w\" \"set\" }}{{ end }}",
    "{{ $_ := merge MAP (deepCopy OTHER) }}",
    "{{ $_ := mergeOverwrite (dict) .Values.a .Values.b }}",
    "{{ include \"mark\" MAP }}",
];

fn template() -> impl Strategy<Value = String> {
    let action = prop_oneof![6 => select(READING), 1 => select(CHANGING)];
    let line = (action, select(MAPS), select(MAPS), select(&["x", "w", "z", "m"][..]))
        .prop_map(|(action, map, other, key)| action.replace("MAP", map).replace("OTHER", other).replace("KEY", key));
    prop::collection::vec(line, 1..3).prop_map(|lines| lines.join("\n"))
}

/// A path, with its new value or with none to remove it.
fn edit() -> impl Strategy<Value = (&'static str, Option<Json>)> {
    let paths = "a a.x a.w a.z a.m a.m.x a.m.w b b.x b.w b.m b.m.x b.m.z empty.x extra extra.x new key list text \
        global.g global.g.x global.w sub sub.enabled sub.a.x sub.b.m.z sub.global.g.w";
    let values = json!([null, false, true, 1, 1.0, 7, "", "w", "{{ .Values.a.x }}", {}, {"x": 9}, [], [{"x": 1}]]);
    let values = values.as_array().unwrap().clone();
    (select(paths.split_whitespace().collect::<Vec<_>>()), prop::option::weighted(0.85, select(values)))
}

/// The first template is the subchart's. The others run from the last to the second.
fn analyse(templates: &[impl AsRef<str>], dialect: &Dialect) -> Analysis {
    let sandbox = Sandbox::new();
    sandbox.write("shop/Chart.yaml", CHART).write("shop/values.yaml", DEFAULTS);
    sandbox.write("shop/templates/_helpers.tpl", HELPERS);
    sandbox.write("shop/charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}");
    sandbox.write("shop/charts/sub/values.yaml", DEFAULTS);
    for (number, text) in templates.iter().enumerate() {
        let folder = if number == 0 { "shop/charts/sub" } else { "shop" };
        sandbox.write(format!("{folder}/templates/{number}.yaml"), text.as_ref());
    }
    let chart =
        Arc::new(Chart::load(&Host::new(Arc::new(Disk::default())), &sandbox.path("shop"), "shop", dialect).unwrap());
    let mut release = Release::new("demo", ChartRef::local("shop"));
    release.layers = Layer::from_file(&Source::new("values.yaml", SUPPLIED, Origin::Stream), dialect).unwrap();
    let merged = merge(&release, &chart, dialect, false).unwrap();
    Analysis::of(release, merged, dialect, TraceOptions::default())
}

fn checked_trial(analysis: &Analysis, edits: &[(&str, Option<Json>)], dialect: &Dialect) -> Trial {
    let variant = edits.iter().fold(WhatIf::of(analysis), |variant, (path, value)| match value {
        Some(value) => variant.set(&KeyPath::dotted(path), value),
        None => variant.remove(&KeyPath::dotted(path)),
    });
    let trial = variant.trial(dialect).unwrap();
    let (_, trace) = variant.trace(dialect, TraceOptions::default()).unwrap();

    let tried: Vec<_> = trial.outputs.iter().map(|output| (&output.name, &output.text)).collect();
    let traced: Vec<_> = trace.outputs.iter().map(|output| (&output.name, &output.text.text)).collect();
    assert_eq!(tried, traced, "{edits:?}");
    assert_eq!(
        trial.failure.as_ref().map(|failure| (failure.place.clone(), &failure.message)),
        trace.failure().map(|failure| (trace.place(failure.site), &failure.message)),
        "{edits:?}"
    );

    let original: Vec<_> = analysis.trace.outputs.iter().map(|output| (&output.name, &output.text.text)).collect();
    let before = trial.changes.iter().filter_map(|change| change.before.as_ref());
    let after = trial.changes.iter().filter_map(|change| change.after.as_ref());
    let mut gone: Vec<_> = before.map(|output| (&output.name, &output.text)).collect();
    gone.sort_by_key(|output| original.iter().position(|known| known == output));
    assert!(gone.iter().eq(original.iter().filter(|output| !traced.contains(output))), "{edits:?}");
    let new: Vec<_> = after.map(|output| (&output.name, &output.text)).collect();
    assert!(new.iter().eq(traced.iter().filter(|output| !original.contains(output))), "{edits:?}");
    trial
}

fn seeded() -> Config {
    Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_trial_equals_a_whole_trace(
        templates in prop::collection::vec(template(), 6),
        trials in prop::collection::vec(prop::collection::vec(edit(), 1..3), 1..24),
    ) {
        let dialect = Dialect::newest();
        let analysis = analyse(&templates, &dialect);
        for edits in &trials {
            checked_trial(&analysis, edits, &dialect);
        }
    }
}

#[test]
fn only_the_templates_that_a_change_reaches_are_evaluated() {
    let dialect = Dialect::newest();
    let include = r#"{{ include "field" . }}"#;
    let templates = ["{{ .Values.global.g.x }}", include, include, "{{ toYaml .Values.b }}", "{{ .Values.a.absent }}"];
    let analysis = analyse(&templates, &dialect);
    assert!(analysis.baseline.get().is_none());
    let rows = [("a.x", 0), ("a.w", 2), ("a.absent", 1), ("b.m.z", 1), ("global.g.x", 3), ("sub.enabled", 4)];
    for (path, evaluated) in rows {
        assert_eq!(checked_trial(&analysis, &[(path, Some(json!(false)))], &dialect).evaluated, evaluated, "{path}");
    }
}

#[test]
fn a_change_to_shared_values_reaches_later_templates() {
    let dialect = Dialect::newest();
    let copies = r#"{{ $_ := set .Values.b "copy" .Values.a.x }}"#;
    let analysis = analyse(&["first", "{{ .Values.b.copy }} {{ .Values.b.w }}", "between", copies], &dialect);
    for (path, evaluated, last_text) in [("a.x", 3, "7 two"), ("b.w", 2, "1 7"), ("a.w", 0, "1 two")] {
        let trial = checked_trial(&analysis, &[(path, Some(json!(7)))], &dialect);
        assert_eq!((trial.evaluated, trial.outputs[3].text.as_str()), (evaluated, last_text), "{path}");
    }
}
