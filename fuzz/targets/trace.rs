//! Any template with any values is traced, judged and reported, or gives an error. Helm does not run.
//!
//! An input is a template, then optionally a line `==` and the supplied values, then another and the chart's defaults.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use helm_values_why::crds::Crds;
use helm_values_why::driver::Driver;
use helm_values_why::error::Result;
use helm_values_why::helm::Fetcher;
use helm_values_why::outcome::Report;
use helm_values_why::pipeline::{Job, Pipeline};
use helm_values_why::policy::Policy;
use helm_values_why::release::{ChartRef, Layer, Release};
use helm_values_why::report::{self, Format, Layout};
use helm_values_why::source::{Origin, Source};
use helm_values_why::verdict::Disclosure;
use helm_values_why_fuzz::{allow_caught_panics, on_large_stack};
use tempfile::TempDir;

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
    let driver = Driver::new(None, Fetcher::new(None), Crds::default())?;
    let mut release = Release::new("fuzz", ChartRef::local(CHART.path()));
    release.layers = Layer::from_file(&Source::new("supplied.yaml", supplied, Origin::Stream), &driver.dialect)?;
    fs::write(CHART.path().join("templates/object.yaml"), template).unwrap();
    fs::write(CHART.path().join("values.yaml"), defaults).unwrap();

    let policy = Policy::default();
    let disclosure = Disclosure::default();
    let releases = vec![Pipeline::new(&driver, &policy, &disclosure).check(&Job { release, given: None })?];
    report::draw(&mut Vec::new(), &Report { releases, ..Report::default() }, Format::Text, Layout::default()).unwrap();
    Ok(())
}
