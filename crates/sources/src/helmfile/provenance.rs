//! What a helmfile's release depends on beside its chart and its values.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use values_why_base::source::Source;
use values_why_base::system::System;
use values_why_base::yaml::Node;
use values_why_engine::release::{Bearing, Input, InputContent};

use super::state::State;
use crate::paths;
use crate::provenance::Fields;

/// The fields of a release, and of `helmDefaults`.
const RELEASE: Fields = Fields {
    prefix: "",
    accounted_for: &[
        "name", "namespace", "values", "valuesTemplate", "valuesPathPrefix", "secrets", "set", "setString",
        "setTemplate", "installed", "installedTemplate", "condition", "conditionTemplate", "inherit", "labels",
        "missingFileHandler", "kubeVersion", "apiVersions", "skipSchemaValidation", "needs", "timeout", "wait",
        "waitForJobs", "historyMax",
    ],
    of_chart: &["chart", "version", "devel"],
    with_paths: &[
        "postRenderer", "postRendererArgs", "strategicMergePatches", "jsonPatches", "transformers", "dependencies",
        "hooks", "args",
    ],
};

const HELMFILE: Fields = Fields {
    accounted_for: &[
        "releases", "templates", "defaultInherit", "environments", "values", "bases", "helmfiles", "repositories",
        "helmDefaults", "commonLabels", "namespace", "chart", "kubeVersion", "apiVersions", "missingFileHandler",
        "lockFilePath",
    ],
    with_paths: &["hooks"],
    ..Fields::NONE
};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\b(?:env|requiredEnv)\s+["`](\w+)["`]|["`](\w+)["`]\s*\|\s*(?:env|requiredEnv)\b"#)
        .expect("the pattern is valid")
});

/// A line whose value only helmfile can work out.
static OPAQUE_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"ENC\[|ref\+\w+://|\{\{.*\b(exec|envExec)\b").expect("the pattern is valid"));

static QUOTED_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\b(readFile|exec|envExec)\b[^}]*|"[^"]*"\s*\|\s*readFile"#).expect("the pattern is valid")
});

/// `spec` is the release with all that it inherits.
pub(super) fn of_release(spec: &Node, state: &State) -> Vec<Input> {
    let mut inputs = RELEASE.inputs(Some(spec), &state.folder);
    inputs.extend(RELEASE.inputs(state.root.get("helmDefaults"), &state.folder));
    // A key that starts with `.` or `x-` only holds anchors, which count where they are used.
    let is_field = |input: &Input| !input.name.starts_with("`.") && !input.name.starts_with("`x-");
    inputs.extend(HELMFILE.inputs(Some(&state.root), &state.folder).into_iter().filter(is_field));
    inputs
}

/// The inputs of a file that is read on the way to a release. Its paths start at `folder`.
pub(super) fn of_file(system: &dyn System, source: &Arc<Source>, folder: &Path) -> Vec<Input> {
    const NAME: &str = "an encrypted or computed value";
    let start = source.place(0..0);
    let opaque: Vec<&str> = source.text.lines().filter(|line| OPAQUE_LINE.is_match(line)).collect();
    let mut inputs = vec![Input::text(NAME, &start, opaque.join("\n")).bearing_on(Bearing::UnknownValues)];
    for call in QUOTED_PATH.find_iter(&source.text) {
        for folder in [folder.to_owned(), paths::folder_of(&start)] {
            let paths = InputContent::Paths { text: call.as_str().to_owned(), folder };
            inputs
                .push(Input::new("a template", &source.place(call.range()), paths).bearing_on(Bearing::UnknownValues));
        }
    }
    for found in VARIABLE.captures_iter(&source.text) {
        let Some(name) = found.get(1).or(found.get(2)) else { continue };
        if let Some(value) = system.variable(name.as_str()) {
            let variable = InputContent::Variable(value);
            inputs.push(Input::new(name.as_str(), &source.place(name.range()), variable));
        }
    }
    inputs
}

/// Any backend may have encrypted a file of `secrets`, so all of it counts.
pub(super) fn of_secrets(source: &Arc<Source>) -> Input {
    Input::text("a file of secrets", &source.place(0..0), &source.text).bearing_on(Bearing::UnknownValues)
}
