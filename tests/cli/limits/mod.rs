//! Input that is too large, too deep or endless, and runs that are interrupted.

mod files;
mod generated;
mod machine;
mod oddities;
#[cfg(target_os = "linux")]
mod processes;
mod templates;

use crate::support::Sandbox;

const METADATA: &str = "apiVersion: v2\nname: app\nversion: 1.0.0\n";

/// A sandbox with this one template in the chart `app`, and these values in `values.yaml`.
fn chart(template: &str, values: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app/Chart.yaml", METADATA).write("app/templates/a.yaml", template).write("values.yaml", values);
    sandbox
}
