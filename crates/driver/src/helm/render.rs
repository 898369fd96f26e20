//! The arguments of one `helm template`.

use std::path::PathBuf;

use values_why_base::error::Result;
use values_why_base::yaml::{Data, write};
use values_why_engine::merge::{Leaf, Tree};
use values_why_engine::release::Release;

use super::Helm;
use super::flags::Property;
use crate::process::Running;
use crate::resources::Scratch;

/// A release's `helm template` command, without its values.
#[derive(Clone, Debug)]
pub struct Invocation {
    name: Option<String>,
    chart: PathBuf,
    pub flags: Vec<String>,
}

impl Invocation {
    pub fn new(release: &Release, chart: PathBuf) -> Self {
        let is_named_by_flag =
            release.has_switch("--generate-name") || release.flag_values("--name-template").next().is_some();
        let namespace = release.namespace.iter().map(|namespace| format!("--namespace={namespace}"));
        let name = if is_named_by_flag { None } else { Some(release.name.clone()) };
        Self { name, chart, flags: release.flags.iter().cloned().chain(namespace).collect() }
    }

    /// A copy without the flags that have a property.
    pub fn without(&self, property: Property) -> Self {
        Self { flags: self.flags.iter().filter(|flag| !property.is_of(flag)).cloned().collect(), ..self.clone() }
    }

    pub fn start(&self, helm: &Helm, values: &[String]) -> Result<Running> {
        let flags = ["template"].into_iter().chain(self.flags.iter().chain(values).map(String::as_str));
        // After `--`, a name that came from a file cannot be mistaken for a flag.
        let positional = ["--"].into_iter().chain(self.name.as_deref()).map(std::ffi::OsStr::new);
        helm.start(flags.map(std::ffi::OsStr::new).chain(positional).chain([self.chart.as_os_str()]))
    }

    /// Renders exactly these values.
    pub fn start_with(&self, helm: &Helm, values: &Tree, leaves: &[Leaf]) -> Result<Running> {
        let (arguments, file) = values_arguments(helm, values, leaves)?;
        Ok(self.start(helm, &arguments)?.reading(file))
    }
}

/// Arguments that give Helm exactly this tree, and the file that they name.
///
/// A file makes every number a float, so integers are set again by a flag, unless they are secret.
pub(super) fn values_arguments(helm: &Helm, tree: &Tree, leaves: &[Leaf]) -> Result<(Vec<String>, Scratch)> {
    let file = helm.resources.scratch_file((write::flow(&tree.to_json()) + "\n").as_bytes())?;
    let mut arguments = vec![values_flag(&file.path().display().to_string())];
    tree.walk(&mut |path, tree| {
        if let Some(Data::Int(number)) = tree.scalar()
            && !tree.leaf.is_some_and(|id| leaves[id].secret)
        {
            arguments.push(format!("--set={}={number}", path.to_set_key()));
        }
    });
    Ok((arguments, file))
}

/// `--values` for one file. Helm reads its argument as a line of CSV.
pub fn values_flag(file: &str) -> String {
    if file.contains([',', '"']) {
        format!("--values=\"{}\"", file.replace('"', "\"\""))
    } else {
        format!("--values={file}")
    }
}
