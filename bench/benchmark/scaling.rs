//! Generated charts of two sizes, to show that time and memory grow in step with the input.
//!
//! They run with `--no-render`, since Helm's own time would hide the plugin's.

use std::path::Path;

use super::probe::{Run, processor_seconds};
use super::{Outcome, TURNS};

const FACTOR: usize = 10;
const BAR: f64 = 12.0;
/// Processor time comes in hundredths of a second, so a quick run is repeated for this long.
const LEAST_SECONDS: f64 = 0.5;

/// The files of a chart of some size, and its `values.yaml` beside it.
type Generator = fn(usize) -> Vec<(String, String)>;

/// Each with its name, its smaller size, and further arguments.
const SHAPES: [(&str, usize, Generator, &[&str]); 8] = [
    ("keys", 2_000, |size| groups(size, "port"), &[]),
    ("findings", 2_000, |size| groups(size, "prot"), &[]),
    ("subcharts", 100, subcharts, &[]),
    ("edits that do nothing", 200, |size| edits(size, "a: 1\n"), &["--base=HEAD"]),
    (
        "edits that change a field",
        200,
        |size| edits(size, "data: {{ toYaml .Values | nindent 2 }}\n"),
        &["--base=HEAD"],
    ),
    ("objects under --why", 100, objects, &["--why=configmap:data.text"]),
    ("CRDs", 60, |size| crds(size, "", "---\n"), &["--crds=crds.yaml"]),
    ("CRDs in one list", 60, |size| crds(size, "kind: List\nitems:\n", "- "), &["--crds=crds.yaml"]),
];

fn metadata(name: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")
}

fn groups(size: usize, written: &str) -> Vec<(String, String)> {
    let lines = |line: &dyn Fn(usize) -> String| (0..size).map(line).collect::<String>();
    vec![
        ("chart/Chart.yaml".into(), metadata("wide")),
        ("chart/values.yaml".into(), lines(&|at| format!("group{at}:\n  port: 80\n"))),
        ("chart/templates/all.yaml".into(), lines(&|at| format!("key{at}: {{{{ .Values.group{at}.port }}}}\n"))),
        ("values.yaml".into(), lines(&|at| format!("group{at}:\n  {written}: 8080\n"))),
    ]
}

fn subcharts(size: usize) -> Vec<(String, String)> {
    let template =
        "{{- if .Values.enabled }}\nport: {{ .Values.port }}\nregion: {{ .Values.global.region }}\n{{- end }}\n";
    let lines = |line: &dyn Fn(usize) -> String| (0..size).map(line).collect::<String>();
    let dependencies = lines(&|at| format!("  - {{name: sub{at}, version: 1.0.0, condition: sub{at}.enabled}}\n"));
    let values = lines(&|at| format!("sub{at}: {{enabled: {}, port: 1, prot: 2}}\n", at % 2 == 0));
    let own = [
        ("chart/Chart.yaml".into(), metadata("parent") + "dependencies:\n" + &dependencies),
        ("values.yaml".into(), values + "global: {region: north}\n"),
    ];
    let subchart = |at: usize| {
        let files = [
            ("Chart.yaml", metadata(&format!("sub{at}"))),
            ("values.yaml", "port: 80\n".into()),
            ("templates/all.yaml", template.into()),
        ];
        files.map(|(name, text)| (format!("chart/charts/sub{at}/{name}"), text))
    };
    (0..size).flat_map(subchart).chain(own).collect()
}

fn one_template(template: &str, values: String) -> Vec<(String, String)> {
    vec![
        ("chart/Chart.yaml".into(), metadata("app")),
        ("chart/templates/all.yaml".into(), template.into()),
        ("values.yaml".into(), values),
    ]
}

fn edits(size: usize, fields: &str) -> Vec<(String, String)> {
    let values = (0..size).map(|at| format!("key{at}: a\n")).collect();
    one_template(&format!("kind: Settings\nmetadata: {{name: a}}\n{fields}"), values)
}

fn objects(size: usize) -> Vec<(String, String)> {
    let template = "{{ range $name, $text := .Values.maps }}---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  \
        name: {{ $name }}\ndata:\n  text: {{ $text }}\n{{ end }}";
    let maps: String = (0..size).map(|at| format!("  map{at}: a\n")).collect();
    one_template(template, format!("maps:\n{maps}"))
}

/// One object of each of many kinds. `head` starts the file of their CRDs, and `separator` stands before each.
fn crds(size: usize, head: &str, separator: &str) -> Vec<(String, String)> {
    let template = "{{ range until (int .Values.kinds) }}---\napiVersion: example.com/v1\nkind: Kind{{ . }}\n\
        metadata: {name: a}\n{{ end }}";
    let crd = |at: usize| {
        let versions = serde_json::json!([{"name": "v1", "schema": {"openAPIV3Schema": {"type": "object"}}}]);
        let spec =
            serde_json::json!({"group": "example.com", "names": {"kind": format!("Kind{at}")}, "versions": versions});
        format!("{separator}{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {spec}}}\n")
    };
    let mut files = one_template(template, format!("kinds: {size}\n"));
    files.push(("crds.yaml".into(), head.to_owned() + &(0..size).map(crd).collect::<String>()));
    files
}

/// Commits the chart alone, so that to `--base` each value is an edit.
fn commit_chart(folder: &Path) -> Outcome<()> {
    let author = "-c user.name=benchmark -c user.email=benchmark@example.invalid -c commit.gpgsign=false";
    for line in ["init", "add chart", &format!("{author} commit --message=chart")] {
        Run::new("git", line.split(' ').map(str::to_owned)).inside(folder).stdout(&[])?;
    }
    Ok(())
}

/// Seconds of processor time, which other work on the machine changes little, and MiB.
fn cost(plugin: &Path, files: Vec<(String, String)>, more: &[&str]) -> Outcome<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        std::fs::write(path, text)?;
    }
    commit_chart(folder.path())?;
    let arguments = ["./chart", "-f", "values.yaml", "--no-render"].iter().chain(more);
    let run = Run::new(plugin, arguments.map(|word| word.to_string())).inside(folder.path());
    let (mut turns, mut seconds) = (0, 0.0);
    while turns < TURNS || seconds < LEAST_SECONDS {
        seconds += processor_seconds(|| run.stdout(&[]))?.1;
        turns += 1;
    }
    Ok((seconds / turns as f64, run.peak_mib()?))
}

pub fn measure(plugin: &Path) -> Outcome<bool> {
    let mut holds = true;
    for (name, size, generate, more) in SHAPES {
        let small = cost(plugin, generate(size), more)?;
        let large = cost(plugin, generate(FACTOR * size), more)?;
        let (time, memory) = (large.0 / small.0, large.1 / small.1);
        println!(
            "{size} to {} {name}: {time:.1}x the processor time ({:.2} s), {memory:.1}x the memory (bar {BAR})",
            FACTOR * size,
            large.0
        );
        holds &= time <= BAR && memory <= BAR;
    }
    Ok(holds)
}
