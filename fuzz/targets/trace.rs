//! Any template with any values is traced, judged and reported, or gives an error. Helm does not run.
//!
//! An input is a template, then optionally a line `==` and the supplied values, then another and the chart's defaults.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use helm_values_why::analysis::{Job, Setup, analyse};
use helm_values_why::dialect::Dialect;
use helm_values_why::error::Result;
use helm_values_why::findings::{Extras, Report, release_report};
use helm_values_why::helm::Fetcher;
use helm_values_why::policy::Policy;
use helm_values_why::release::{ChartRef, Layer, Release};
use helm_values_why::report::{self, Format, Layout};
use helm_values_why::source::{Origin, Source};
use helm_values_why_fuzz::{allow_caught_panics, on_large_stack};
use tempfile::TempDir;

static DIALECT: LazyLock<Dialect> = LazyLock::new(Dialect::newest);
static CHART: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().expect("there is a temporary folder");
    fs::create_dir(folder.path().join("templates")).unwrap();
    fs::write(folder.path().join("Chart.yaml"), "apiVersion: v2\nname: fuzz\nversion: 1.0.0\n").unwrap();
    folder
});

libfuzzer_sys::fuzz_target!(init: allow_caught_panics(), |text: &str| on_large_stack(|| drop(check(text))));

fn check(text: &str) -> Result<()> {
    let mut parts = text.splitn(3, "\n==\n");
    let [template, supplied, defaults] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    let mut release = Release::new("fuzz", ChartRef::local(CHART.path()));
    release.layers = Layer::from_file(&Source::new("supplied.yaml", supplied, Origin::Stream), &DIALECT)?;
    fs::write(CHART.path().join("templates/object.yaml"), template).unwrap();
    fs::write(CHART.path().join("values.yaml"), defaults).unwrap();

    let fetcher = Fetcher::new(None);
    let setup =
        Setup { helm: None, fetcher: &fetcher, dialect: &DIALECT, confirms: false, defaults: None, watched: None };
    let analysis = analyse(&Job { release, given: None }, setup)?;
    let releases = vec![release_report(&analysis, setup, &Policy::default(), Extras::default())];
    report::write(&mut Vec::new(), &Report { releases, ..Report::default() }, Format::Text, Layout::default()).unwrap();
    Ok(())
}
