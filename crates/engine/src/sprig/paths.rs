//! Paths with slashes. The `os` variants, such as `osBase`, act as they do outside Windows.

use super::Call;
use super::arguments::typed;

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "base" | "osBase" => typed!(|path: &str| match last_name(path.trim_end_matches('/')) {
            "" if path.is_empty() => ".",
            "" => "/",
            name => name,
        }),
        "dir" | "osDir" => typed!(|path: &str| clean(&path[..path.len() - last_name(path).len()])),
        "clean" | "osClean" => typed!(|path: &str| clean(path)),
        "ext" | "osExt" => typed!(|path: &str| {
            let name = last_name(path);
            name.rfind('.').map_or("", |dot| &name[dot..])
        }),
        "isAbs" | "osIsAbs" => typed!(|path: &str| path.starts_with('/')),
        _ => return None,
    })
}

fn last_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn clean(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." && (rooted || names.last().is_some_and(|last| *last != "..")) {
            names.pop();
        } else {
            names.push(name);
        }
    }
    match names.join("/") {
        joined if rooted => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}
