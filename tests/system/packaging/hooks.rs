//! The two install hooks, held to the same behaviour. PowerShell runs the one for Windows.

use super::checkout::{BUILT, Checkout, VERSION, printed, this_platform};
use crate::support::{Sandbox, stderr, stdout};
use assert_cmd::Command;
use std::fs;

const RELEASED: &str = "released\n";

/// One hook in a checkout whose release, for that hook's platform, is on the site.
struct Hook<'a> {
    windows: bool,
    sandbox: &'a Sandbox,
    checkout: Checkout<'a>,
}

fn each_hook(test: impl Fn(&Hook)) {
    for windows in [false, true] {
        println!("the hook for Windows: {windows}");
        let sandbox = Sandbox::new();
        let hook = Hook { windows, sandbox: &sandbox, checkout: Checkout::new(&sandbox) };
        hook.release("echo released");
        hook.checkout.set_remote(&format!("{}.git", hook.checkout.address()));
        test(&hook);
    }
}

impl Hook<'_> {
    fn platform(&self) -> String {
        if self.windows { "windows-arm64".into() } else { this_platform() }
    }

    fn archive(&self) -> String {
        format!("helm-values-why-{VERSION}-{}.tar.gz", self.platform())
    }

    fn release(&self, script: &str) {
        self.sandbox.script("program", script);
        self.checkout.release(VERSION, &self.platform(), "program");
    }

    fn run(&self) -> Command {
        if !self.windows {
            return self.checkout.script("install.sh", &[]);
        }
        let mut command = self.sandbox.tool("pwsh", &["-NoProfile", "-File"]);
        command.arg(self.checkout.path("scripts/install.ps1"));
        command.env("PROCESSOR_ARCHITECTURE", "ARM64");
        command
    }

    /// What the installed program prints. Nothing else may be left beside it.
    fn installed(&self) -> String {
        let name = if self.windows { "helm-values-why.exe" } else { "helm-values-why" };
        let bin = self.checkout.path("bin");
        assert_eq!(fs::read_dir(&bin).unwrap().count(), 1);
        printed(self.sandbox.command(bin.join(name), &[]))
    }

    fn assert_builds(&self, mut command: Command, reason: &str) {
        let run = command.assert().success();
        assert!(stdout(&run).contains(reason), "{run}");
        assert_eq!(self.installed(), BUILT);
    }

    fn assert_refuses(&self, mut command: Command, message: &str) {
        let run = command.assert().code(1);
        assert!(stderr(&run).contains(message), "{run}");
    }
}

#[test]
fn the_release_at_the_remote_is_taken_with_no_need_of_cargo() {
    each_hook(|hook| {
        hook.run().env("CARGO", "no-cargo").assert().success();
        assert_eq!(hook.installed(), RELEASED);
        let get = |file| format!("GET /values-why/releases/download/v{VERSION}/{file}");
        assert_eq!(hook.checkout.site.requests(), [get(hook.archive()), get("checksums.txt".into())]);
    });
}

#[test]
fn the_setting_beats_the_remote() {
    each_hook(|hook| {
        hook.checkout.set_remote(&format!("{}/fork.git", hook.checkout.site.url()));
        let address = format!("{}/", hook.checkout.address());
        hook.run().env("HELM_VALUES_WHY_REPOSITORY", address).assert().success();
        assert_eq!(hook.installed(), RELEASED);
    });
}

#[test]
fn an_archive_that_cannot_be_verified_is_refused_and_the_old_program_stays() {
    each_hook(|hook| {
        hook.run().assert().success();
        let list = hook.checkout.downloads(VERSION).join("checksums.txt");
        let old_list = hook.sandbox.read(&list);
        hook.release("echo changed");

        hook.sandbox.write(&list, old_list);
        hook.assert_refuses(hook.run(), "does not match its checksum");
        hook.sandbox.write(&list, "");
        hook.assert_refuses(hook.run(), "no checksum is published");
        fs::remove_file(&list).unwrap();
        hook.assert_refuses(hook.run(), "checksums.txt could not be downloaded");
        assert_eq!(hook.installed(), RELEASED);
    });
}

#[test]
fn it_builds_when_no_archive_is_for_this_machine_and_shows_no_password() {
    each_hook(|hook| {
        fs::remove_file(hook.checkout.downloads(VERSION).join(hook.archive())).unwrap();
        let address = hook.checkout.address();
        hook.checkout.set_remote(&address.replace("://", "://me:password@"));
        hook.assert_builds(hook.run(), &format!("since {address}/releases/"));
    });
}

#[test]
fn it_builds_when_the_released_program_does_not_run() {
    each_hook(|hook| {
        hook.release("exit 1");
        hook.assert_builds(hook.run(), "does not run on this machine");
    });
}

#[test]
fn it_builds_on_request_with_the_given_profile_and_folder() {
    each_hook(|hook| {
        let mut run = hook.run();
        run.env("HELM_VALUES_WHY_BUILD", "1").env("HELM_VALUES_WHY_PROFILE", "dev");
        run.env("CARGO_TARGET_DIR", hook.sandbox.path("elsewhere"));
        hook.assert_builds(run, "HELM_VALUES_WHY_BUILD is set");
        assert!(hook.sandbox.path("elsewhere/debug").is_dir());
        assert_eq!(hook.checkout.site.requests(), [""; 0]);
    });
}

#[test]
fn the_remote_of_a_surrounding_repository_is_not_the_plugins() {
    each_hook(|hook| {
        fs::rename(hook.checkout.path(".git"), hook.sandbox.path(".git")).unwrap();
        hook.assert_builds(hook.run(), "neither a git remote nor HELM_VALUES_WHY_REPOSITORY");
    });
}

#[test]
fn a_build_that_cannot_be_made_says_what_to_do() {
    each_hook(|hook| {
        hook.checkout.set_remote("../a-folder");
        let mut without_cargo = hook.run();
        without_cargo.env("CARGO", "no-cargo");
        hook.assert_refuses(without_cargo, "Install Rust, then run:");
        hook.sandbox.write(hook.checkout.path("src/main.rs"), "not Rust");
        hook.assert_refuses(hook.run(), "cargo could not build the program");
    });
}
