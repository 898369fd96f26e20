//! Resolves the paths that files hold, keeping them relative so that reports name them as the user would.

use std::path::{Component, Path, PathBuf};

use values_why_base::pattern;
use values_why_base::source::{Origin, Place};
use values_why_base::system::{System, Walk};

/// `base/path` without its `.` and `..` steps.
pub fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut clean = PathBuf::new();
    for step in base.join(path).components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if clean.file_name().is_some() => drop(clean.pop()),
            step => clean.push(step),
        }
    }
    if clean.as_os_str().is_empty() { ".".into() } else { clean }
}

/// The way from a folder to a path. Both are absolute. With nothing in common, as on two drives, it is the path itself.
pub fn between(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder.components().zip(path.components()).take_while(|(own, other)| own == other).count();
    let up: PathBuf = folder.components().skip(shared).map(|_| Component::ParentDir).collect();
    join(&up, path.components().skip(shared).collect::<PathBuf>())
}

/// A path from a repository's root, without a leading `/` or `./`.
pub fn tidy(path: &str) -> String {
    join(Path::new(""), path.trim_start_matches('/')).to_string_lossy().replace('\\', "/")
}

/// Whether a folder is the top of a checkout.
pub(crate) fn is_top(system: &dyn System, folder: &Path) -> bool {
    system.exists(&folder.join(".git"))
}

/// The folder of the file that holds a place. For standard input, the current one.
pub fn folder_of(place: &Place) -> PathBuf {
    match &place.source.origin {
        Origin::File(path) => join(path, ".."),
        _ => ".".into(),
    }
}

/// The folders at and above a place's file, nearest first, within its checkout.
fn ancestors(system: &dyn System, place: &Place) -> impl Iterator<Item = PathBuf> {
    let start = folder_of(place);
    let levels = system.identity(&start).ancestors().count().saturating_sub(1).max(1);
    let above = move |folder: &PathBuf| if is_top(system, folder) { None } else { Some(join(folder, "..")) };
    std::iter::successors(Some(start), above).take(levels)
}

/// The folders at which a repository's paths may start: the top of the checkout, and then the nearest first.
pub fn roots(system: &dyn System, place: &Place) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = ancestors(system, place).collect();
    if folders.last().is_some_and(|top| is_top(system, top)) {
        folders.rotate_right(1);
    }
    folders
}

/// The top of the checkout that holds a place's file.
pub fn top(system: &dyn System, place: &Place) -> Option<PathBuf> {
    ancestors(system, place).last().filter(|top| is_top(system, top))
}

/// The repository's root: the likeliest folder at or above a place's file that `fits`.
pub fn root(system: &dyn System, place: &Place, fits: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    roots(system, place).into_iter().find(|folder| fits(folder))
}

/// The one root of some paths or globs: the likeliest under which most of them exist.
///
/// If the other paths exist under that root, one that does not is really missing, and not in another repository.
pub fn shared_root(system: &dyn System, place: &Place, paths: &[String]) -> Option<PathBuf> {
    shared_root_among(system, roots(system, place), paths)
}

/// As [`shared_root`], where the roots are given, likeliest first.
pub fn shared_root_among(system: &dyn System, roots: Vec<PathBuf>, paths: &[String]) -> Option<PathBuf> {
    let mut best = None;
    let mut most = 0;
    for root in roots {
        let found = paths.iter().filter(|path| !glob(system, &root, path).is_empty()).count();
        if found > most {
            best = Some(root);
            most = found;
        }
        if most == paths.len() {
            break;
        }
    }
    best
}

/// The first of the roots under which `path` is a chart's folder or archive.
pub fn chart_root_among(system: &dyn System, roots: Vec<PathBuf>, path: &str) -> Option<PathBuf> {
    roots.into_iter().find(|root| {
        let chart = join(root, path);
        system.is_file(&chart.join("Chart.yaml")) || (path.ends_with(".tgz") && system.is_file(&chart))
    })
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

/// The files and folders under `base` that a path or a glob names, in lexical order, as paths from `base`.
pub fn glob(system: &dyn System, base: &Path, glob: &str) -> Vec<String> {
    let glob = tidy(glob);
    let Some(wild) = glob.find(['*', '?', '[']) else {
        return if system.exists(&join(base, &glob)) { vec![glob] } else { Vec::new() };
    };
    let (fixed, rest) = glob.split_at(glob[..wild].rfind('/').map_or(0, |slash| slash + 1));
    let start = join(base, fixed);
    let depth = if rest.contains("**") { None } else { Some(rest.split('/').count()) };
    let walk = system.walk(&start, Walk { max_depth: depth, ..Walk::default() }).into_iter();
    let below = walk.flatten().filter_map(|path| Some(path.strip_prefix(&start).ok()?.to_str()?.replace('\\', "/")));
    let fits = |name: &String| {
        !name.is_empty() && (pattern::matches(rest, name) || pattern::matches(&rest.replace("**/", ""), name))
    };
    let mut names: Vec<_> = below.filter(fits).map(|name| format!("{fixed}{name}")).collect();
    names.sort();
    names
}
