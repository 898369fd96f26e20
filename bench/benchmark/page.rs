//! Times the page of `--output html` in Chromium.

use std::path::Path;
use std::process::Command;

use super::Outcome;
use super::chromium::Chromium;
use super::probe::{Run, quantile};

const OPEN_BAR_MS: f64 = 1_000.0;
const CLICK_BAR_MS: f64 = 100.0;

/// Clicks twenty keys and twenty lines, spread over the page, and gives the time until each is drawn.
const CLICKS: &str = "(async () => {
    const times = [];
    for (const selector of ['#files a', '#objects .line']) {
        const all = [...document.querySelectorAll(selector)];
        for (const element of all.filter((_, at) => at % Math.ceil(all.length / 20) == 0)) {
            const start = performance.now();
            element.click();
            await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
            times.push(performance.now() - start);
        }
    }
    return times;
})()";

/// `fleet` checks many releases, and `largest` the release with the most manifests.
pub fn measure(fleet: &Run, largest: &Run) -> Outcome<bool> {
    let folder = tempfile::tempdir()?;
    let mut shell = Command::new("sh");
    shell.current_dir(folder.path());
    let mut browser = Chromium::start(shell);

    let (megabytes, fleet_ms) = open(&mut browser, fleet, &folder.path().join("fleet.html"))?;
    println!("their page    {megabytes:.1} MB, opens in {fleet_ms:.0} ms (bar {OPEN_BAR_MS})");

    let (megabytes, open_ms) = open(&mut browser, largest, &folder.path().join("largest.html"))?;
    let mut times: Vec<f64> = serde_json::from_value(browser.ask(CLICKS))?;
    let [median, tail] = [0.5, 0.95].map(|share| quantile(&mut times, share));
    println!(
        "largest page  {megabytes:.1} MB, opens in {open_ms:.0} ms; a click takes {median:.0} ms (bar {CLICK_BAR_MS}), p95 {tail:.0} ms"
    );
    Ok(fleet_ms <= OPEN_BAR_MS && median <= CLICK_BAR_MS)
}

/// The size of a run's page, and the time until it is drawn.
fn open(browser: &mut Chromium, run: &Run, file: &Path) -> Outcome<(f64, f64)> {
    let page = run.stdout(&["--output=html"])?;
    std::fs::write(file, &page)?;
    browser.visit(file, "");
    Ok((page.len() as f64 / 1e6, browser.ask("performance.now()").as_f64().ok_or("the page has no clock")?))
}
