//! Each line of `testdata/expressions` gives the same text in the evaluator as in Helm.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use values_why_analysis::secrets::Disclosure;
use values_why_base::limits::STACK_BYTES;
use values_why_driver::Driver;
use values_why_driver::pipeline::{Job, Pipeline, Setup};
use values_why_driver::settings::Policy;
use values_why_engine::release::{ChartRef, Release};

use crate::support::{HELMS, Sandbox, project, stdout};

/// The evaluator's text for each template, as the Helm at `program` would render it.
fn evaluate(chart: &Path, program: PathBuf) -> Vec<(String, String)> {
    let driver = Driver::for_local_charts(Some(program)).unwrap();
    let policy = Policy::default();
    let disclosure = Disclosure::default();
    let pipeline = Pipeline::new(&driver, &policy, &disclosure);
    let job = Job { release: Release::new("demo", ChartRef::local(chart)), given: None };
    let trace = pipeline.analyse(&job, Setup { renders: false, ..pipeline.setup }).unwrap().analysis.trace;
    if let Some(problem) = trace.failure().or(trace.gap()) {
        panic!("{}: {}", trace.place(problem.site), problem.message);
    }
    trace.outputs.iter().map(|output| (output.name.clone(), output.text.text.to_string())).collect()
}

fn check(file: &str, template: fn(&str) -> String) {
    let text = fs::read_to_string(project("testdata/expressions").join(file)).unwrap();
    let mut faults = Vec::new();
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        sandbox.copy("expressions");
        for (line, number) in text.lines().zip(1..) {
            let (body, name) = (template(line), format!("\"{number}\""));
            let file = format!("{{{{ define {name} }}}}{body}{{{{ end }}}}text: {{{{ include {name} . | quote }}}}");
            sandbox.write(format!("chart/templates/{number}.yaml"), file);
        }
        let manifests = stdout(&sandbox.helm(&["template", "demo", "chart"]).assert().success());
        let chart = sandbox.path("chart");
        let run = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || evaluate(&chart, helm.path()));
        let outputs = run.unwrap().join().unwrap();
        assert_eq!(outputs.len(), text.lines().count());
        for (name, ours) in outputs {
            let theirs = manifests.split_once(&format!("# Source: {name}\n")).unwrap().1.lines().next().unwrap();
            faults.extend(
                (ours != theirs).then(|| format!("{name}\n  evaluator {ours}\n  Helm {}    {theirs}", helm.major)),
            );
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn functions_of_plain_values() {
    check("plain.txt", |expression| format!("{{{{ {expression} }}}}"));
}

#[test]
fn the_language_and_the_functions_that_carry_origins() {
    check("tracked.txt", str::to_owned);
}
