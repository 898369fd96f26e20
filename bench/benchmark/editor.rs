//! The language server: a keystroke and a completion beside `helm template`, its memory, and a large workspace.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use super::charts::Case;
use super::language_client::LanguageClient;
use super::probe::{memory_mib, quantile};
use super::{Outcome, helm};

const KEYSTROKES: usize = 5;
/// The most that the median keystroke may take of one `helm template`.
const KEYSTROKE_BAR: f64 = 0.1;
const EDITS: usize = 10_000;
/// The most that the memory may grow, from a tenth of the edits to all of them.
const GROWTH_BAR: f64 = 1.2;
const RELEASES: usize = 500;
/// The most that the first diagnostics among that many releases may take of one `helm template`. Every declaration must
/// be read by then, since any may name the file, but no other release may be checked.
const OPENING_BAR: f64 = 10.0;
const FILE: &str = "values.yaml";

fn start(plugin: &Path, folder: &Path, flags: &[String]) -> Outcome<LanguageClient> {
    let mut server = Command::new(plugin);
    server.args(["--lsp", "--offline"]).args(flags).env("KUBECONFIG", "/dev/null");
    let mut client = LanguageClient::spawn(server, folder);
    client.initialize(&[])?;
    Ok(client)
}

/// A case's values, in a file that names their chart.
fn document(case: &Case) -> Outcome<String> {
    let values = case.values.as_ref().map_or(Ok(String::new()), std::fs::read_to_string)?;
    Ok(format!("# values-why: chart={}\n{values}\n", case.chart.canonicalize()?.display()))
}

/// The seconds from a new text to its diagnostics, which must mark the key that `text` gains.
fn keystroke(client: &mut LanguageClient, name: &str, text: &str, number: usize) -> Outcome<f64> {
    let start = Instant::now();
    client.write(name, &format!("{text}unread{number}: 1\n"));
    let is_marked = !client.diagnostics(name).is_empty();
    if is_marked { Ok(start.elapsed().as_secs_f64()) } else { Err("the key is not marked".into()) }
}

pub fn measure(plugin: &Path, cases: &[Case], flags: &[String]) -> Outcome<bool> {
    // For each case: a keystroke, the first completion on a line, and the next.
    let mut ratios = [Vec::new(), Vec::new(), Vec::new()];
    let mut timed = Vec::new();
    for case in cases {
        let folder = tempfile::tempdir()?;
        let text = document(case)?;
        let mut client = start(plugin, folder.path(), flags)?;
        // A chart that prints all its values reads any key.
        if keystroke(&mut client, FILE, &text, 0).is_err() {
            continue;
        }
        let base = quantile(&mut (0..3).map(|_| helm(case, flags).seconds()).collect::<Outcome<Vec<_>>>()?, 0.5);
        let typing = (1..=KEYSTROKES).map(|number| keystroke(&mut client, FILE, &text, number));
        ratios[0].push(quantile(&mut typing.collect::<Outcome<Vec<_>>>()?, 0.5) / base);
        for (ratios, word) in ratios[1..].iter_mut().zip(["i", "im"]) {
            let start = Instant::now();
            client.write(FILE, &format!("{text}{word}"));
            client.ask("completion", FILE, text.len() + word.len());
            ratios.push(start.elapsed().as_secs_f64() / base);
        }
        timed.push((base, case));
    }
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let &(base, middle) = timed.get(timed.len() / 2).ok_or("no key was marked in any chart")?;
    let [typing, first, next] = ratios.map(|mut ratios| [0.5, 0.95].map(|share| quantile(&mut ratios, share)));
    println!("in an editor, on {} files:", timed.len());
    println!("keystroke         median {:.3}x (bar {KEYSTROKE_BAR})  p95 {:.3}x", typing[0], typing[1]);
    println!("first completion  median {:.3}x (bar: the keystroke's)  p95 {:.3}x", first[0], first[1]);
    println!("next completion   median {:.3}x  p95 {:.3}x", next[0], next[1]);
    let is_quick = typing[0] <= KEYSTROKE_BAR && first[0] <= typing[0];
    Ok(is_quick & many_edits(plugin, middle, flags)? & large_workspace(plugin, middle, base, flags)?)
}

fn many_edits(plugin: &Path, case: &Case, flags: &[String]) -> Outcome<bool> {
    let folder = tempfile::tempdir()?;
    let text = document(case)?;
    let mut client = start(plugin, folder.path(), flags)?;
    let mut memory = Vec::new();
    for number in 1..=EDITS {
        keystroke(&mut client, FILE, &text, number)?;
        if number % 10 == 0 {
            client.ask("completion", FILE, text.len());
            client.ask("hover", FILE, text.len());
        }
        if number == EDITS / 10 || number == EDITS {
            memory.extend(memory_mib(client.server.id(), "VmRSS"));
        }
    }
    let [early, late] = memory[..] else { return Err("the server's memory cannot be read".into()) };
    println!(
        "memory            {early:.0} MiB after {} edits, {late:.0} MiB after {EDITS} (bar {GROWTH_BAR}x)",
        EDITS / 10
    );
    Ok(late <= GROWTH_BAR * early)
}

/// Each release has a folder, a helmfile and a values file of its own.
fn large_workspace(plugin: &Path, case: &Case, base: f64, flags: &[String]) -> Outcome<bool> {
    let folder = tempfile::tempdir()?;
    let values = document(case)?.split_once('\n').map(|(_, values)| values.to_owned()).unwrap_or_default();
    for number in 0..RELEASES {
        let own = folder.path().join(format!("app{number}"));
        std::fs::create_dir(&own)?;
        std::fs::write(own.join(FILE), format!("{values}unread: 1\n"))?;
        let release =
            serde_json::json!({"name": format!("r{number}"), "chart": case.chart.canonicalize()?, "values": [FILE]});
        std::fs::write(own.join("helmfile.yaml"), serde_json::json!({"releases": [release]}).to_string())?;
    }
    let name = format!("app{}/{FILE}", RELEASES - 1);
    let mut client = start(plugin, folder.path(), flags)?;
    let opening = keystroke(&mut client, &name, &values, 0)? / base;
    let typing = (1..=KEYSTROKES).map(|number| keystroke(&mut client, &name, &values, number));
    let typing = quantile(&mut typing.collect::<Outcome<Vec<_>>>()?, 0.5) / base;
    println!("{RELEASES} releases      first diagnostics {opening:.2}x (bar {OPENING_BAR}), a keystroke {typing:.3}x");
    Ok(opening <= OPENING_BAR)
}
