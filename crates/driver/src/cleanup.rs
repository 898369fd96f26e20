//! The child processes and scratch files that must not outlive this program, however it ends.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use tempfile::TempDir;

use values_why_base::error::{Error, Result};
use values_why_base::sync::lock;

/// The exit code of a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

struct Leftovers {
    children: Vec<Weak<Mutex<Child>>>,
    /// A folder that only this user can read.
    folder: Option<TempDir>,
    names_given: usize,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { children: Vec::new(), folder: None, names_given: 0 });

static IS_PAGING: AtomicBool = AtomicBool::new(false);

/// Makes Ctrl-C and a request to terminate clean up first.
pub fn on_interrupt() {
    // Without the handler, the program still works.
    let _ = ctrlc::set_handler(|| {
        let mut leftovers = lock(&LEFTOVERS);
        clear(&mut leftovers);
        if !IS_PAGING.load(Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    });
}

/// In a pager, Ctrl-C only stops a search, and this program must go on waiting for it.
pub fn leave_interrupts_to_pager() {
    IS_PAGING.store(true, Ordering::Relaxed);
}

/// Ends every child and removes every scratch file.
pub fn finish() {
    clear(&mut lock(&LEFTOVERS));
}

/// Never returns while an interrupt ends the program, so that the children which it kills are not reported as failed.
pub fn yield_to_interrupt() {
    drop(lock(&LEFTOVERS));
}

/// Makes Ctrl-C wait for `work`, which must start no child and make no scratch file.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = lock(&LEFTOVERS);
    work()
}

fn clear(leftovers: &mut Leftovers) {
    leftovers.children.drain(..).filter_map(|child| child.upgrade()).for_each(|child| end(&child));
    leftovers.folder = None;
}

pub fn end(child: &Mutex<Child>) {
    let mut child = lock(child);
    #[cfg(target_os = "linux")]
    if child.try_wait().is_ok_and(|status| status.is_none()) {
        end_family(child.id());
    }
    // Both fail only for a child that has gone already.
    let _ = child.kill();
    let _ = child.wait();
}

/// Ends a process and whatever it has started, such as a post-renderer.
///
/// A process group of their own would be simpler, but could not ask for a password on the terminal.
#[cfg(target_os = "linux")]
fn end_family(id: u32) {
    use nix::sys::signal::{Signal, kill};
    let process = nix::unistd::Pid::from_raw(id.cast_signed());
    // Once stopped, it starts nothing more. A signal fails only for a process that has gone already.
    let _ = kill(process, Signal::SIGSTOP);
    let child = |entry: std::fs::DirEntry| {
        let other: u32 = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let parent: u32 = status.rsplit(')').next()?.split_whitespace().nth(1)?.parse().ok()?;
        (parent == id).then_some(other)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).for_each(end_family);
    let _ = kill(process, Signal::SIGKILL);
}

pub fn spawn(command: &mut Command) -> std::io::Result<Arc<Mutex<Child>>> {
    let mut leftovers = lock(&LEFTOVERS);
    let child = Arc::new(Mutex::new(command.spawn()?));
    leftovers.children.retain(|child| child.strong_count() > 0);
    leftovers.children.push(Arc::downgrade(&child));
    Ok(child)
}

/// A private file or folder, which is removed when this is dropped.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn file(bytes: &[u8]) -> Result<Self> {
        Self::create(|path| std::fs::write(path, bytes))
    }

    /// A new folder that holds these files, by their paths inside it.
    pub fn folder<'f>(files: impl IntoIterator<Item = (&'f str, &'f [u8])>) -> Result<Self> {
        Self::create(|folder| {
            std::fs::create_dir(folder)?;
            files.into_iter().try_for_each(|(name, bytes)| {
                let path = folder.join(name);
                path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                std::fs::write(path, bytes)
            })
        })
    }

    fn create(fill: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<Self> {
        let mut leftovers = lock(&LEFTOVERS);
        leftovers.names_given += 1;
        let name = leftovers.names_given.to_string();
        let folder = match &mut leftovers.folder {
            Some(folder) => folder,
            none => none.insert(private_folder().map_err(no_temporary_folder)?),
        };
        let scratch = Self(folder.path().join(name));
        fill(scratch.path()).map_err(no_temporary_folder)?;
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Leaves it until the program ends.
    pub fn keep(self) -> PathBuf {
        std::mem::take(&mut std::mem::ManuallyDrop::new(self).0)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What cannot be removed now goes with the private folder, at the end.
        let _ = if self.0.is_dir() { std::fs::remove_dir_all(&self.0) } else { std::fs::remove_file(&self.0) };
    }
}

pub fn no_temporary_folder(error: std::io::Error) -> Error {
    let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    Error::io("write to the temporary folder", std::env::temp_dir().display(), &error)
        .help(format!("set {variable} to a folder that you can write to"))
}

fn private_folder() -> std::io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("helm-values-why-").tempdir()
}

/// A private file that stays until the program ends.
pub fn scratch_file(bytes: &[u8]) -> Result<PathBuf> {
    Scratch::file(bytes).map(Scratch::keep)
}

/// A private folder that holds these files, by their paths inside it, and stays until the program ends.
pub fn scratch_folder<'f>(files: impl IntoIterator<Item = (&'f str, &'f [u8])>) -> Result<PathBuf> {
    Scratch::folder(files).map(Scratch::keep)
}
