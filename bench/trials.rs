//! Times a trial of one leaf beside `helm template`, on a folder of charts. Linux only.
//!
//! Usage: `cargo run --release --example trials -- FOLDER [--every=N] [--check]`
//!
//! `--every` takes only each Nth chart. `--check` times nothing, and compares each trial with a whole trace.

#![allow(unreachable_pub, reason = "a program exports nothing")]

#[path = "charts.rs"]
mod charts;

use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::time::Instant;

use cpu_time::ThreadTime;
use serde_json::{Value as Json, json};

use values_why_analysis::Analysis;
use values_why_analysis::what_if::WhatIf;
use values_why_base::dialect::Dialect;
use values_why_base::host::Host;
use values_why_base::input;
use values_why_base::limits::STACK_BYTES;
use values_why_base::path::KeyPath;
use values_why_base::system::Disk;
use values_why_engine::chart::Chart;
use values_why_engine::merge::merge;
use values_why_engine::release::{ChartRef, Layer, Release};
use values_why_engine::trace::{Baseline, TraceOptions};

use self::charts::Case;

/// The program's own allocator.
#[cfg(not(windows))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The most that the median trial may take of Helm's processor time.
const TARGET: f64 = 0.03;
const LEAVES_PER_CHART: usize = 24;
/// Linux counts a child's processor time in hundredths of a second, so one render is too short to measure.
const HELM_RUNS: u32 = 3;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// In seconds.
#[derive(Clone, Copy)]
struct Cost {
    wall: f64,
    processor: f64,
}

fn cost_of<T>(work: impl FnOnce() -> T) -> (T, Cost) {
    let wall = Instant::now();
    let processor = ThreadTime::now();
    let result = work();
    (result, Cost { wall: wall.elapsed().as_secs_f64(), processor: processor.elapsed().as_secs_f64() })
}

/// The fields `cutime` and `cstime` of this process.
fn children_seconds() -> Outcome<f64> {
    let status = std::fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(fields.skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

/// `None` where Helm refuses the case.
fn helm_cost(case: &Case) -> Outcome<Option<Cost>> {
    let mut command = Command::new("helm");
    command.args(["template", "demo", "--skip-schema-validation"]).arg(&case.chart).env("KUBECONFIG", "/dev/null");
    command.args(case.values.iter().map(|file| format!("--values={}", file.display())));
    let before = children_seconds()?;
    let start = Instant::now();
    for _ in 0..HELM_RUNS {
        if !command.output()?.status.success() {
            return Ok(None);
        }
    }
    let runs = f64::from(HELM_RUNS);
    Ok(Some(Cost { wall: start.elapsed().as_secs_f64() / runs, processor: (children_seconds()? - before) / runs }))
}

fn analyse(case: &Case, dialect: &Dialect) -> Outcome<Analysis> {
    let chart = Arc::new(Chart::load(&Host::new(Arc::new(Disk::default())), &case.chart, "chart", dialect)?);
    let mut release = Release::new("demo", ChartRef::local(&case.chart));
    if let Some(file) = &case.values {
        release.layers = Layer::from_file(&input::read_file(&Disk::default(), file)?, dialect)?;
    }
    let merged = merge(&release, &chart, dialect, false)?;
    Ok(Analysis::of(release, merged, dialect, TraceOptions::default()))
}

/// Leaves from all over the merged values, each with another value of its type.
fn edits(analysis: &Analysis) -> Vec<(KeyPath, Json)> {
    let mut all = Vec::new();
    analysis.merged.values.walk(&mut |path, tree| {
        let is_leaf = tree.is_list() || tree.width() == 0;
        if is_leaf && !path.is_empty() && path.iter().all(|key| key.name().is_some()) {
            all.push((path.clone(), another(tree.to_json())));
        }
    });
    let stride = all.len().div_ceil(LEAVES_PER_CHART).max(1);
    all.into_iter().step_by(stride).collect()
}

fn another(value: Json) -> Json {
    match value {
        Json::Bool(on) => json!(!on),
        Json::Number(number) => json!(number.as_f64().unwrap_or_default() + 1.0),
        Json::String(text) => json!(text + "x"),
        Json::Array(items) if items.is_empty() => json!([{"name": "x"}]),
        Json::Array(_) => json!([]),
        Json::Object(_) => json!({"x": "y"}),
        Json::Null => json!("x"),
    }
}

fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get((sorted.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN)
}

fn measure(cases: &[Case], dialect: &Dialect) -> Outcome<bool> {
    let titles = [
        "a trial, by processor time", "a trial, by the clock", "a trial that changes some text", "the merge alone",
        "the baseline",
    ];
    let mut ratios = titles.map(|_| Vec::new());
    for case in cases {
        let Some(helm) = helm_cost(case)? else { continue };
        let analysis = analyse(case, dialect)?;
        let (_, baseline) = cost_of(|| {
            analysis.baseline.get_or_init(|| Baseline::new(&analysis.merged, &analysis.release, dialect));
        });
        let mut samples = titles.map(|_| Vec::new());
        let [by_processor, by_clock, changing, merging, baselines] = &mut samples;
        baselines.push(baseline.processor / helm.processor);
        for (path, value) in edits(&analysis) {
            let variant = || WhatIf::of(&analysis).set(&path, &value);
            let (changes, cost) = cost_of(|| variant().trial(dialect).map(|trial| trial.changes.len()));
            by_processor.push(cost.processor / helm.processor);
            by_clock.push(cost.wall / helm.wall);
            if changes? > 0 {
                changing.push(cost.processor / helm.processor);
            }
            merging.push(cost_of(|| drop(variant().merge(dialect))).1.processor / helm.processor);
        }
        for (all, own) in ratios.iter_mut().zip(&samples).filter(|(_, own)| !own.is_empty()) {
            all.push(quantile(own, 0.5));
        }
    }
    println!("As a share of one `helm template`, over the medians of {} charts:", ratios[0].len());
    for (title, ratios) in titles.iter().zip(&ratios) {
        println!("{title:32} median {:.4}, 95th percentile {:.4}", quantile(ratios, 0.5), quantile(ratios, 0.95));
    }
    Ok(quantile(&ratios[0], 0.5) <= TARGET)
}

fn check(cases: &[Case], dialect: &Dialect) -> Outcome<bool> {
    let mut trials = 0;
    let mut different = 0;
    let mut templates = 0;
    let mut evaluated = 0;
    for case in cases {
        let Ok(analysis) = analyse(case, dialect).inspect_err(|error| println!("{case}: {error}")) else { continue };
        for (number, (path, value)) in edits(&analysis).into_iter().enumerate() {
            let value = if number % 3 == 2 { Json::Null } else { value };
            let variant = WhatIf::of(&analysis).set(&path, &value);
            let trial = variant.trial(dialect)?;
            let (_, trace) = variant.trace(dialect, TraceOptions::default())?;
            let tried = trial.outputs.iter().map(|output| (&output.name, &output.text));
            let traced = trace.outputs.iter().map(|output| (&output.name, &output.text.text));
            let failure = trace.failure().map(|failure| (trace.place(failure.site), failure.message.clone()));
            if !tried.eq(traced) || trial.failure.map(|failure| (failure.place, failure.message)) != failure {
                different += 1;
                println!("{case}: the trial of {path} = {value} differs from a whole trace");
            }
            trials += 1;
            templates += trial.outputs.len();
            evaluated += trial.evaluated;
        }
    }
    println!("{different} of {trials} trials differ; they evaluated {evaluated} of {templates} templates");
    Ok(trials > 0 && different == 0)
}

fn run() -> Outcome<bool> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (folder, flags) = arguments.split_first().ok_or("usage: trials FOLDER [--every=N] [--check]")?;
    let every: usize = flags.iter().find_map(|flag| flag.strip_prefix("--every=")).unwrap_or("1").parse()?;
    let mut cases = charts::find(folder.as_ref());
    cases.dedup_by(|case, earlier| case.chart == earlier.chart);
    let cases: Vec<Case> = cases.into_iter().step_by(every.max(1)).collect();
    let mode = if flags.iter().any(|flag| flag == "--check") { check } else { measure };
    mode(&cases, &Dialect::newest())
}

fn main() -> ExitCode {
    let succeeds = || run().inspect_err(|error| eprintln!("{error}")).unwrap_or(false);
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(succeeds);
    if thread.is_ok_and(|thread| thread.join().unwrap_or(false)) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
