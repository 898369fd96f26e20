//! On generated charts, deleting all that the trace alone calls unused never changes what Helm renders.

use crate::support::reports::entries;
use crate::support::{HELMS, Sandbox, stdout};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Map, Value, json};

/// The charts of one render. Each is a template with its own key of the values.
const PIECES: usize = 150;
const ROUNDS: usize = 4;

// In these forms `S` stands for any expression, `M` for a map, `K` for a key and `B` for statements.
const LEAVES: &[&str] = &["$v.a", "$v.b", "$v.c", "($v.m).K", "($v.o).K", "(($v.m).in).K", "$x", "\"p\"", "0"];
const MAP_LEAVES: &[&str] = &["$d", "($v.m | default dict)", "($v.o | default dict)", "(($v.m).in | default dict)"];
const EXPRESSIONS: &[&str] = &[
    "(default S S)",
    "(coalesce S S S)",
    "(and S S)",
    "(or S S)",
    "(not S)",
    "(ternary S S (empty S))",
    "(eq (toString S) \"p\")",
    "(kindIs \"string\" S)",
    "(hasKey M \"K\")",
    "(get M \"K\")",
    "(index M \"K\")",
    "(dig \"in\" \"K\" S M)",
    "(pluck \"K\" M M | first)",
    "(len M)",
    "(empty M)",
    "(M).K",
    "(keys M | sortAlpha)",
    "(list S S | compact | first)",
    "(list S S | uniq | len)",
    "(has S (list S))",
    "(toJson M)",
    "(get M (toString S))",
    "(include \"either\" (dict \"first\" S \"second\" S))",
    "(tpl \"{{ .K }}\" M)",
    "(printf \"%v-%v\" S S)",
];
const MAPS: &[&str] = &[
    "(merge (deepCopy M) (deepCopy M))",
    "(mergeOverwrite (deepCopy M) (deepCopy M))",
    "(omit M \"K\")",
    "(pick M \"K\" \"in\")",
    "(toYaml M | fromYaml)",
    "(toJson M | fromJson)",
    "(dict \"K\" S)",
    "(default M M)",
    "(ternary M M (empty S))",
    "(set (deepCopy M) \"K\" S)",
    "(unset (deepCopy M) \"K\")",
];
const STATEMENTS: &[&str] = &[
    "{{ S }}",
    "{{ $x = S }}",
    "{{ $_ := set $d \"K\" S }}",
    "{{ $_ := unset $d \"K\" }}",
    "{{ $d = deepCopy M }}",
    "{{ $_ := merge $d (deepCopy M) }}",
    "{{ toJson M }}",
];
const BLOCKS: &[&str] = &[
    "BB",
    "{{ if S }}B{{ end }}",
    "{{ if S }}B{{ else }}B{{ end }}",
    "{{ with M }}{{ .K }}B{{ end }}",
    "{{ range $k, $e := deepCopy M }}{{ $k }}B{{ end }}",
    "{{ range deepCopy M }}{{ if . }}{{ break }}{{ end }}B{{ end }}",
    "{{ range deepCopy M }}{{ if S }}{{ continue }}{{ end }}{{ $x = . }}{{ else }}B{{ end }}",
];

fn draw<S: Strategy>(strategy: S, runner: &mut TestRunner) -> S::Value {
    strategy.new_tree(runner).unwrap().current()
}

/// Replaces each capital of a form that stands alone with a form of its kind.
fn expand(form: &str, depth: u32, runner: &mut TestRunner) -> String {
    let mut text = String::new();
    for (at, letter) in form.char_indices() {
        let is_last = draw(0..=depth, runner) == 0;
        let forms = match letter {
            _ if form[at + 1..].starts_with(char::is_lowercase) => &[][..],
            'S' => {
                if is_last {
                    LEAVES
                } else {
                    EXPRESSIONS
                }
            }
            'M' => {
                if is_last {
                    MAP_LEAVES
                } else {
                    MAPS
                }
            }
            'B' => {
                if is_last {
                    STATEMENTS
                } else {
                    BLOCKS
                }
            }
            'K' => &["a", "b"],
            _ => &[],
        };
        match forms {
            [] => text.push(letter),
            _ => text += &expand(draw(select(forms), runner), depth.saturating_sub(1), runner),
        }
    }
    text
}

fn values(maps: &[&str], runner: &mut TestRunner) -> Value {
    let scalars = vec![json!(""), json!("p"), json!("q"), json!(0), json!(1), json!(true), json!(false)];
    let mut map = Map::new();
    for key in ["a", "b", "c"].iter().chain(maps) {
        if draw(0..3, runner) > 0 {
            let value = match *key {
                "m" | "o" => values(&["in"], runner),
                "in" => values(&[], runner),
                _ => draw(select(scalars.clone()), runner),
            };
            map.insert(key.to_string(), value);
        }
    }
    Value::Object(map)
}

/// Deletes a leaf, and each map that it leaves empty.
fn delete(map: &mut Value, path: &[Value]) {
    let key = path[0].as_str().unwrap();
    if path.len() > 1 {
        delete(&mut map[key], &path[1..]);
    }
    if path.len() == 1 || map[key] == json!({}) {
        map.as_object_mut().unwrap().remove(key);
    }
}

#[test]
fn what_the_trace_calls_unused_can_all_be_deleted() {
    let (runner, mut faults) = (&mut TestRunner::deterministic(), Vec::new());
    for helm in HELMS.into_iter().cycle().take(ROUNDS) {
        let sandbox = Sandbox::with(helm);
        sandbox.chart("chart", "", "{{ define \"either\" }}{{ if .first }}1{{ else }}{{ .second }}{{ end }}{{ end }}");
        let (mut given, mut bodies) = (json!({}), Vec::new());
        for piece in 0..PIECES {
            bodies.push(expand("BB{{ $x }}{{ $d.a }}", 3, runner));
            let start = format!("{{{{ $v := .Values.p{piece} | default dict }}}}{{{{ $x := 0 }}}}{{{{ $d := dict }}}}");
            sandbox.write(format!("chart/templates/{piece}.yaml"), format!("p{piece}: |\n  >{start}{}", bodies[piece]));
            given[format!("p{piece}")] = values(&["m", "o"], runner);
        }
        let render = |values: &Value| {
            sandbox.write("values.yaml", serde_json::to_string_pretty(values).unwrap());
            stdout(&sandbox.helm(&["template", "chart", "-f", "values.yaml"]).assert().success())
        };
        let (before, mut kept) = (render(&given), given.clone());
        let report = sandbox.report(&["chart", "-f", "values.yaml", "--no-render"]);
        let unused: Vec<&Value> = entries(&report).iter().filter(|entry| entry.get("confirmed").is_some()).collect();
        assert!(unused.len() > PIECES, "the trace gave up: {}", report["releases"][0]["summary"]);
        unused.iter().for_each(|entry| delete(&mut kept, entry["path"].as_array().unwrap()));
        let after = render(&kept);
        for (piece, body) in bodies.iter().enumerate() {
            let key = format!("p{piece}");
            let [old, new] =
                [&before, &after].map(|text| text.split(&format!("\n{key}: |\n")).nth(1).unwrap().lines().next());
            faults.extend(
                (old != new)
                    .then(|| format!("{body}\n  {} gives {old:?}\n  {} gives {new:?}", given[&key], kept[&key])),
            );
        }
    }
    assert!(faults.is_empty(), "{} false alarms:\n{}", faults.len(), faults.join("\n"));
}
