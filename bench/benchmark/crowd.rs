//! Very many releases of one chart through `--from`, as a large repository has them.

use std::path::Path;

use super::charts::Case;
use super::probe::{Run, processor_seconds};
use super::{Outcome, helm, through_from};

const RELEASES: usize = 500;
/// Helm's time for all of them is taken from this many runs.
const HELM_RUNS: usize = 20;
/// Each mode's flag, and the most that its processor time may be of Helm's. With Helm, confirmation renders again.
const MODES: [(&str, f64); 2] = [("", 3.0), ("--no-render", 0.1)];
const MEMORY_BAR_MIB: f64 = 500.0;

/// Takes the middle one of the charts that have values.
pub fn measure(plugin: &Path, cases: &[Case], flags: &[String]) -> Outcome<bool> {
    let with_values: Vec<&Case> = cases.iter().filter(|case| case.values.is_some()).collect();
    let case = *with_values.get(with_values.len() / 2).ok_or("no chart has a values file")?;
    let alone = helm(case, flags);
    let (_, sample) = processor_seconds(|| (0..HELM_RUNS).try_for_each(|_| alone.seconds().map(drop)))?;
    let helms = sample * (RELEASES as f64 / HELM_RUNS as f64);
    println!("{RELEASES} releases of {}: Helm needs {helms:.1} s of processor time", case.chart.display());

    let folder = tempfile::tempdir()?;
    let from = through_from(folder.path(), &[case; RELEASES])?;
    let mut holds = true;
    for (flag, bar) in MODES {
        let mode = (!flag.is_empty()).then(|| flag.to_owned());
        let run = Run::new(plugin, [from.clone()].into_iter().chain(flags.iter().cloned()).chain(mode));
        let ((seconds, processor), memory) = (processor_seconds(|| run.seconds())?, run.peak_mib()?);
        let (name, share) = (if flag.is_empty() { "default" } else { flag }, processor / helms);
        println!(
            "{name:13} {seconds:.1} s, processor time {share:.2}x (bar {bar}), {memory:.0} MiB (bar {MEMORY_BAR_MIB})"
        );
        holds &= share <= bar && memory <= MEMORY_BAR_MIB;
    }
    Ok(holds)
}
