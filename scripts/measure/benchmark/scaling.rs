//! Generated charts of two sizes, to show that time and memory grow in step with the input.
//!
//! They run with `--no-render`, since Helm's own time would hide the plugin's.

use std::path::Path;

use super::probe::{Run, quantile};
use super::{Outcome, TURNS};

const FACTOR: usize = 10;
const BAR: f64 = 12.0;

/// The files of a chart of some size, and its `values.yaml` beside it.
type Generator = fn(usize) -> Vec<(String, String)>;

const SHAPES: [(&str, usize, Generator); 3] = [
    ("keys", 2_000, |size| groups(size, "port")),
    ("findings", 2_000, |size| groups(size, "prot")),
    ("subcharts", 100, subcharts),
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

/// Seconds and MiB.
fn cost(plugin: &Path, files: Vec<(String, String)>) -> Outcome<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        std::fs::write(path, text)?;
    }
    let inside = |name: &str| folder.path().join(name).display().to_string();
    let run = Run::new(plugin, [inside("chart"), "-f".into(), inside("values.yaml"), "--no-render".into()]);
    let mut times = (0..TURNS).map(|_| run.seconds()).collect::<Outcome<Vec<f64>>>()?;
    Ok((quantile(&mut times, 0.5), run.peak_mib()?))
}

pub fn measure(plugin: &Path) -> Outcome<bool> {
    let mut holds = true;
    for (name, size, generate) in SHAPES {
        let (small, large) = (cost(plugin, generate(size))?, cost(plugin, generate(FACTOR * size))?);
        let (time, memory) = (large.0 / small.0, large.1 / small.1);
        println!(
            "{size} to {} {name}: {time:.1}x the time ({:.2} s), {memory:.1}x the memory (bar {BAR})",
            FACTOR * size,
            large.0
        );
        holds &= time <= BAR && memory <= BAR;
    }
    Ok(holds)
}
