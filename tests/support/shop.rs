//! The chart `shop` of `testdata/formats`, and its report in any format.

use serde_json::json;

use super::{Sandbox, stdout, words};

pub const MISTAKES: [&str; 3] = ["shop", "-f", "mistakes.yaml"];

/// The chart `shop`, and `mistakes.yaml` for it.
pub fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("formats");
    sandbox
}

/// Adds the chart `next`, which no longer reads `replicaCount`.
pub fn add_next_chart(sandbox: &Sandbox) {
    let template = sandbox.read("shop/templates/app.yaml").replace("{{ .Values.replicaCount }}", "1");
    sandbox.write("next/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 2.0.0\n");
    sandbox.write("next/values.yaml", sandbox.read("shop/values.yaml")).write("next/templates/app.yaml", template);
}

/// Makes the sandbox a git repository, with all that is in it committed.
pub fn commit(sandbox: &Sandbox) {
    for line in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm base"] {
        sandbox.command("git", &words(line)).assert().success();
    }
}

/// A Flux release of `shop`, with these lines under `values`.
pub fn helm_release(name: &str, values: &str) -> String {
    let values: String = values.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}}}\nspec:\n  \
         chart: {{spec: {{chart: ./shop, sourceRef: {{kind: GitRepository, name: here}}}}}}\n  values:\n{values}"
    )
}

/// The report of a run that ends with this exit code.
pub fn draw(sandbox: &Sandbox, format: &str, args: &[&[&str]], code: i32) -> String {
    stdout(&sandbox.plugin(&args.concat()).args(["--output", format]).assert().code(code))
}

pub const ODD: &str =
    "a\n::error::b\u{85}c\u{2028}d\x1b[31m ##[error] `e` ``` f|g @name, [h](i) </script><img src=x> %0A";

/// `ODD` as a key, a value, the name of a file, and what the chart fails with.
pub fn odd_reports(format: &str) -> (Sandbox, [String; 2]) {
    let (sandbox, file) = (shop(), format!("{ODD}.yaml"));
    let odd = json!(ODD).to_string().replace('\u{85}', "\\x85").replace('\u{2028}', "\\u2028");
    let values = format!("{odd}: 1\nimage: {{tga: {odd}}}\nlabels: {{{odd}: {odd}}}");
    sandbox.write(&file, helm_release("app", &values)).write("failing.yaml", format!("complaint: {odd}\n"));
    commit(&sandbox);
    let findings = draw(&sandbox, format, &[&["--from", &file, "--chart", "shop", "--show-values"]], 0);
    let failure = draw(&sandbox, format, &[&["shop", "-f", "failing.yaml", "--show-values"]], 2);
    (sandbox, [findings, failure])
}
