//! The report in each format.

mod browser;
mod chromium;
mod committed;
mod github;
mod html;
pub mod markdown;
mod patches;
mod plain_text;
mod planted;
pub mod sarif;
mod secrets;
mod travelling;

use crate::support::{Sandbox, stdout, words};

const FORMATS: [&str; 6] = ["text", "json", "sarif", "github", "markdown", "html"];
const MISTAKES: [&str; 3] = ["shop", "-f", "mistakes.yaml"];

/// The chart `shop`, and `mistakes.yaml` for it.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("formats");
    sandbox
}

/// Adds the chart `next`, which no longer reads `replicaCount`.
fn add_next_chart(sandbox: &Sandbox) {
    let template = sandbox.read("shop/templates/app.yaml").replace("{{ .Values.replicaCount }}", "1");
    sandbox.write("next/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 2.0.0\n");
    sandbox.write("next/values.yaml", sandbox.read("shop/values.yaml")).write("next/templates/app.yaml", template);
}

/// Makes the sandbox a git repository, with all that is in it committed.
fn commit(sandbox: &Sandbox) {
    for line in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm base"] {
        sandbox.command("git", &words(line)).assert().success();
    }
}

/// Writes the chart `plain`, which prints `login` and `note` in a ConfigMap.
fn add_plain_chart(sandbox: &Sandbox) {
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  \
                    login: {{ .Values.login | quote }}\n  note: {{ .Values.note | quote }}\n";
    sandbox.write("plain/Chart.yaml", "apiVersion: v2\nname: plain\nversion: 1.0.0\n");
    sandbox.write("plain/values.yaml", "login: ''\nnote: ''\n").write("plain/templates/a.yaml", template);
}

/// A Flux release of `shop`, with these lines under `values`.
fn helm_release(name: &str, values: &str) -> String {
    let values: String = values.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}}}\nspec:\n  \
         chart: {{spec: {{chart: ./shop, sourceRef: {{kind: GitRepository, name: here}}}}}}\n  values:\n{values}"
    )
}

/// The report of a run that ends with this exit code.
fn draw(sandbox: &Sandbox, format: &str, args: &[&[&str]], code: i32) -> String {
    stdout(&sandbox.plugin(&args.concat()).args(["--output", format]).assert().code(code))
}
