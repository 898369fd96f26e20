//! A copy of the project for the scripts to write in, and a loopback site to publish it on.

use crate::support::sandbox::copy_tree;
use crate::support::tools::BINARY;
use crate::support::{Sandbox, Server, project, stdout};
use assert_cmd::Command;
use std::fs;
use std::path::PathBuf;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What the copy's own source prints, once cargo has built it.
pub const BUILT: &str = "built from source\n";
/// The space checks the scripts' quoting.
const FOLDER: &str = "my checkout";

/// The real scripts and manifests around a one-line crate, which the real cargo builds in a second.
/// `.ci/check-installs` takes the real source down the same path.
pub struct Checkout<'a> {
    sandbox: &'a Sandbox,
    pub site: Server,
}

impl<'a> Checkout<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        let checkout = Self { sandbox, site: Server::new(sandbox.path("site")) };
        fs::create_dir(checkout.root()).unwrap();
        // A child copies the scripts, for the reason that `Sandbox::script` gives.
        let files = ["LICENSE", "plugin.complete", "plugin.yaml", "scripts", ".gitignore"];
        sandbox.command("cp", &["-R"]).args(files.map(project)).arg(FOLDER).assert().success();
        let package = format!("name = \"helm-values-why\"\nversion = \"{VERSION}\"\n");
        let profile = "[profile.dist]\ninherits = \"release\"\n";
        sandbox
            .write(checkout.path("Cargo.toml"), format!("[package]\n{package}edition = \"2024\"\n{profile}"))
            .write(checkout.path("Cargo.lock"), format!("version = 4\n[[package]]\n{package}"))
            .write(checkout.path("src/main.rs"), format!("fn main() {{ print!({BUILT:?}) }}"));
        checkout
    }

    /// A checkout whose `bin` already holds the program under test.
    pub fn with_program(sandbox: &'a Sandbox) -> Self {
        let checkout = Self::new(sandbox);
        fs::create_dir(checkout.path("bin")).unwrap();
        std::os::unix::fs::symlink(BINARY, checkout.path("bin/helm-values-why")).unwrap();
        checkout
    }

    pub fn root(&self) -> PathBuf {
        self.sandbox.path(FOLDER)
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    /// One of its scripts.
    pub fn script(&self, name: &str, args: &[&str]) -> Command {
        self.sandbox.command(self.path("scripts").join(name), args)
    }

    pub fn git(&self, args: &[&str]) {
        self.sandbox.command("git", &["-C", FOLDER]).args(args).assert().success();
    }

    /// Makes it a git repository with this remote.
    pub fn set_remote(&self, address: &str) {
        self.git(&["init", "--quiet"]);
        self.git(&["config", "remote.origin.url", address]);
    }

    /// The project's web address on the site.
    pub fn address(&self) -> String {
        format!("{}/values-why", self.site.url())
    }

    /// The site's folder of one release's files.
    pub fn downloads(&self, version: &str) -> PathBuf {
        self.sandbox.path(format!("site/values-why/releases/download/v{version}"))
    }

    /// Packages `program` for one platform, and puts the files on the site.
    pub fn release(&self, version: &str, platform: &str, program: &str) {
        self.script("package", &[&format!("{platform}={program}")]).assert().success();
        copy_tree(&self.path("dist"), &self.downloads(version));
    }

    /// Commits everything, and serves the history at the address that is returned.
    pub fn push(&self) -> String {
        let bare = self.sandbox.path("site/values-why.git");
        let bare = bare.to_str().unwrap();
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message=Change"]);
        self.git(&["init", "--quiet", "--initial-branch=main", "--bare", bare]);
        self.git(&["push", "--quiet", bare, "main"]);
        self.git(&["-C", bare, "update-server-info"]);
        format!("{}.git", self.address())
    }
}

/// This machine, as release files name it.
pub fn this_platform() -> String {
    let os = std::env::consts::OS.replace("macos", "darwin");
    let arch = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    format!("{os}-{arch}")
}

/// What a command prints; it must succeed.
pub fn printed(mut command: Command) -> String {
    stdout(&command.assert().success())
}
