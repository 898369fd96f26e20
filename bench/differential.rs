//! Compares the evaluator's text with Helm's, template by template, on a folder of charts.
//!
//! Usage: `cargo run --profile dist --example differential -- FOLDER [HELM FLAGS]`

#![allow(unreachable_pub, reason = "a program exports nothing")]

mod charts;

use std::process::ExitCode;

use values_why_analysis::manifest::Alignment;
use values_why_analysis::secrets::Disclosure;
use values_why_base::error::{Error, Result};
use values_why_base::input;
use values_why_base::limits::STACK_BYTES;
use values_why_driver::Driver;
use values_why_driver::charts::fetch::Fetcher;
use values_why_driver::crds::Crds;
use values_why_driver::helm::renderer::GivenValues;
use values_why_driver::helm::{Helm, values_flag};
use values_why_driver::pipeline::{Job, Pipeline};
use values_why_driver::resources::Resources;
use values_why_driver::settings::Policy;
use values_why_engine::release::{ChartRef, Layer, Release};

#[derive(Default)]
struct Totals {
    runs: usize,
    /// Runs that Helm itself refused.
    refused: usize,
    templates: usize,
    different: usize,
    /// Runs in which the evaluator failed or gave up, though Helm did not.
    faults: usize,
    taken_back: usize,
}

fn compare(case: &charts::Case, flags: &[String], driver: &Driver, totals: &mut Totals) -> Result<()> {
    let mut release = Release { flags: flags.to_vec(), ..Release::new("demo", ChartRef::local(&case.chart)) };
    if let Some(file) = &case.values {
        release.layers = Layer::from_file(&input::read_file(driver.system(), file)?, &driver.dialect)?;
    }
    let arguments = case.values.iter().map(|file| values_flag(&file.display().to_string())).collect();
    let policy = Policy::default();
    let disclosure = Disclosure::default();
    let pipeline = Pipeline::new(driver, &policy, &disclosure);
    let analysis = pipeline
        .analyse(&Job { release, given: Some(GivenValues { arguments, files: Vec::new() }) }, pipeline.setup)?
        .analysis;
    totals.runs += 1;
    let Some(manifests) = analysis.manifests() else {
        totals.refused += 1;
        return Ok(());
    };
    let trace = &analysis.trace;
    for problem in trace.failure().into_iter().chain(trace.gap()).take(1) {
        totals.faults += 1;
        println!("{case}: {}: {}", trace.place(problem.site), problem.message);
    }
    for assessment in analysis
        .assessments
        .iter()
        .filter(|assessment| assessment.message.starts_with("Helm ") && assessment.verdict.has_effect())
    {
        println!("{case}: {}: {}", analysis.merged.leaves[assessment.leaf].path, assessment.message);
    }
    totals.taken_back += analysis.confirmation.taken_back;
    for (output, alignment) in trace.outputs.iter().zip(Alignment::of(trace, &String::from_utf8_lossy(manifests))) {
        totals.templates += usize::from(alignment.has_text);
        if let Some((ours, helms)) = alignment.difference {
            totals.different += 1;
            println!("{case}: {}\n  evaluator: {ours:.200}\n  Helm:      {helms:.200}", output.name);
        }
    }
    Ok(())
}

fn run() -> Result<bool> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (folder, flags) =
        arguments.split_first().ok_or_else(|| Error::new("usage: differential FOLDER [--flag=value]…"))?;
    let mut totals = Totals::default();
    for case in charts::find(folder.as_ref()) {
        let resources = Resources::on_disk();
        let helm = Helm::find(&resources).ok_or_else(|| Error::new("Helm is not on PATH"))?;
        let driver = Driver::new(Some(helm), Fetcher::new(&resources, None), Crds::default())?;
        compare(&case, flags, &driver, &mut totals).unwrap_or_else(|error| println!("{case}: {error}"));
    }
    let Totals { runs, refused, templates, different, faults, taken_back } = totals;
    let share = 100.0 * (templates - different) as f64 / templates.max(1) as f64;
    println!("{runs} runs, of which Helm refused {refused}");
    println!("{} of {templates} templates equal Helm's, random lines aside ({share:.2}%)", templates - different);
    println!("{faults} runs in which only the evaluator failed; {taken_back} verdicts taken back by confirmation");
    Ok(runs > 0 && different + faults + taken_back == 0)
}

fn main() -> ExitCode {
    let outcome =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).ok().and_then(|thread| thread.join().ok());
    match outcome {
        Some(Ok(true)) => return ExitCode::SUCCESS,
        Some(Err(error)) => eprintln!("{error}"),
        _ => {}
    }
    ExitCode::FAILURE
}
