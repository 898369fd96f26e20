//! A scratch folder, and commands that see nothing of the developer's own set-up.

use super::project;
use super::tools::{self, BINARY, HELM4, Helm};
use assert_cmd::{Command, assert::Assert};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, process};
use tempfile::TempDir;

/// Each variable that names a folder, and that folder under the sandbox's home.
const FOLDERS: [(&str, &str); 8] = [
    ("HELM_CACHE_HOME", ".cache/helm"),
    ("HELM_CONFIG_HOME", ".config/helm"),
    ("HELM_DATA_HOME", ".local/share/helm"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("TMPDIR", "tmp"),
];

/// An empty working folder with a home beside it. Both are removed on drop.
pub struct Sandbox {
    root: PathBuf,
    helm: Helm,
    _guard: TempDir,
}

impl Sandbox {
    /// A sandbox with the newest Helm.
    pub fn new() -> Self {
        Self::with(HELM4)
    }

    /// A sandbox in which `helm` is this version.
    pub fn with(helm: Helm) -> Self {
        // Shown with a failure, so that a loop over `HELMS` says which one it was.
        println!("sandbox with Helm {}", helm.major);
        Self::quiet(helm)
    }

    /// As `with`, but prints nothing: `libtest-mimic` does not hide the output of a test that passes.
    pub fn quiet(helm: Helm) -> Self {
        let guard = TempDir::new().unwrap();
        let root = guard.path().canonicalize().unwrap();
        let sandbox = Self { root, helm, _guard: guard };
        fs::create_dir(sandbox.dir()).unwrap();
        for (_, folder) in FOLDERS {
            fs::create_dir_all(sandbox.home().join(folder)).unwrap();
        }
        // Helm warns about a kubeconfig that others can read; a temporary file is private.
        let kubeconfig = tempfile::NamedTempFile::new_in(sandbox.home()).unwrap();
        kubeconfig.persist(sandbox.home().join("kubeconfig")).unwrap();
        sandbox
    }

    /// The working folder of every command.
    pub fn dir(&self) -> PathBuf {
        self.root.join("work")
    }

    /// `HOME`. Its `.local/bin` is on `PATH`, and its `tmp` is `TMPDIR`.
    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// The absolute form of a path in the working folder.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir().join(path)
    }

    /// Writes a file, making its folders.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Writes an executable shell script with this body.
    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> &Self {
        // A child writes it. Were it open here while another test forks, running it could fail
        // with "text file busy".
        let write = r#"mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        self.command("sh", &["-c", write]).arg(self.path(path)).arg(body).assert().success();
        self
    }

    /// Writes a chart that is named after its folder, with these defaults and this one template.
    pub fn chart(&self, folder: &str, defaults: &str, template: &str) -> &Self {
        let name = folder.rsplit('/').next().unwrap();
        self.write(format!("{folder}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"))
            .write(format!("{folder}/values.yaml"), defaults)
            .write(format!("{folder}/templates/main.yaml"), template)
    }

    /// The text of a file.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Copies what `testdata/FOLDER` holds into the working folder.
    pub fn copy(&self, folder: impl AsRef<Path>) -> &Self {
        copy_tree(&project("testdata").join(folder), &self.dir());
        self
    }

    /// The built program.
    pub fn plugin(&self, args: &[&str]) -> Command {
        self.command(BINARY, args)
    }

    /// This sandbox's Helm.
    pub fn helm(&self, args: &[&str]) -> Command {
        self.command(self.helm.path(), args)
    }

    /// A program from `scripts/tools`, such as `kubectl`, `helmfile` or `kustomize`.
    pub fn tool(&self, name: &str, args: &[&str]) -> Command {
        self.command(tools::find(name, name), args)
    }

    /// Any other program, such as `git` or `sh`.
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        Command::from_std(self.process(program, args))
    }

    /// As `command`, for a test that spawns the child or sets up its pipes.
    pub fn process(&self, program: impl AsRef<OsStr>, args: &[&str]) -> process::Command {
        let home = self.home();
        let mut command = process::Command::new(program);
        command
            .args(args)
            .current_dir(self.dir())
            .env_clear()
            .env("PATH", self.search_path())
            .env("HOME", &home)
            .envs(FOLDERS.map(|(name, folder)| (name, home.join(folder))))
            .env("KUBECONFIG", home.join("kubeconfig"))
            .env("HELMFILE_UPGRADE_NOTICE_DISABLED", "true")
            .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
            .env("POWERSHELL_UPDATECHECK", "Off")
            .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    /// The program's JSON report, whatever its exit code.
    pub fn report(&self, args: &[&str]) -> serde_json::Value {
        let run = self.plugin(args).args(["--output", "json"]).assert();
        serde_json::from_slice(&run.get_output().stdout)
            .unwrap_or_else(|error| panic!("no JSON report ({error}):\n{run}"))
    }

    /// `PATH`: this Helm, the other tools, the home's programs and Rust, then the machine's own.
    fn search_path(&self) -> OsString {
        let mut folders = vec![self.helm.path().parent().unwrap().to_owned()];
        folders.extend(["kubectl", "helmfile", "kustomize"].map(tools::folder));
        folders.push(self.home().join(".local/bin"));
        // The toolchain's own folder, since rustup's proxies find no toolchain in this home.
        folders.push(Path::new(env!("CARGO")).parent().unwrap().to_owned());
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        env::join_paths(folders).unwrap()
    }
}

/// What a finished command printed.
pub fn stdout(run: &Assert) -> String {
    String::from_utf8_lossy(&run.get_output().stdout).into_owned()
}

/// What a finished command printed as errors.
pub fn stderr(run: &Assert) -> String {
    String::from_utf8_lossy(&run.get_output().stderr).into_owned()
}

/// Copies a file, or a folder with all that it holds.
pub fn copy_tree(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap() {
            let name = entry.unwrap().file_name();
            copy_tree(&from.join(&name), &to.join(&name));
        }
    } else {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(from, to).unwrap_or_else(|error| panic!("{}: {error}", from.display()));
    }
}
