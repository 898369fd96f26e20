//! Finds and starts Helm, and keeps the cache of its downloads.

pub mod flags;
mod probe;
mod render;
pub mod renderer;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use values_why_base::error::{Error, Result};
use values_why_base::escape::hex;

use self::render::values_arguments;
pub use self::render::{Invocation, values_flag};
use crate::process::Running;
use crate::resources::Resources;

/// The `GOGC` for Helm. Helm is short-lived, and at Go's default of 100 spends much of its time collecting garbage.
const GARBAGE_PERCENT: &str = "400";
const HELM_BIN_HELP: &str = "point HELM_BIN at Helm, or add --no-render";

#[derive(Clone, Debug)]
pub struct Helm {
    resources: Resources,
    program: PathBuf,
    /// Flags for every command, such as `--kube-context=prod`.
    pub global_flags: Vec<String>,
}

impl Helm {
    /// The Helm that started this plugin, or else the one on `PATH`.
    pub fn find(resources: &Resources) -> Option<Self> {
        Self::locate(resources).ok().flatten()
    }

    /// As [`Self::find`], but a `HELM_BIN` that names no program is an error, since whoever set it expects a render.
    pub fn locate(resources: &Resources) -> Result<Option<Self>> {
        let Some(name) = std::env::var_os("HELM_BIN").filter(|name| !name.is_empty()) else {
            return Ok(which::which("helm").ok().map(|program| Self::at(resources, program)));
        };
        let missing =
            |_| Error::new(format!("HELM_BIN is {}, which is no program", name.display())).help(HELM_BIN_HELP);
        which::which(&name).map(|program| Some(Self::at(resources, program))).map_err(missing)
    }

    pub fn at(resources: &Resources, program: PathBuf) -> Self {
        Self { resources: resources.clone(), program, global_flags: Vec::new() }
    }

    pub fn start(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Running> {
        let mut command = Command::new(&self.program);
        command.args(&self.global_flags).args(arguments);
        if std::env::var_os("GOGC").is_none() {
            command.env("GOGC", GARBAGE_PERCENT);
        }
        Running::start(&self.resources, &mut command)
    }

    /// What a command prints, or its error.
    pub fn output(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>> {
        self.start(arguments)?.finish()?.into_output()
    }
}

/// Where downloaded charts, and what is known of each Helm, are kept between runs.
pub fn cache_folder() -> Option<PathBuf> {
    let helm = std::env::var_os("HELM_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = || {
        std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(dirs::cache_dir).map(|cache| cache.join("helm"))
    };
    Some(helm.or_else(home)?.join("values-why"))
}

/// A file name that stands for `key`.
pub fn cache_name(key: &str) -> String {
    use sha2::Digest;
    hex(&sha2::Sha256::digest(key)[..12])
}

/// Writes a cache entry so that another run sees all of it or none.
pub fn store(resources: &Resources, path: &std::path::Path, bytes: &[u8]) -> Option<()> {
    std::fs::create_dir_all(path.parent()?).ok()?;
    resources.uninterrupted(|| {
        let mut file = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
        std::io::Write::write_all(&mut file, bytes).ok()?;
        file.persist(path).ok().map(drop)
    })
}
