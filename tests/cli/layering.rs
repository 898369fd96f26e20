//! The modules use one another in the order that `docs/architecture.md` states.

use crate::support::project;
use regex::Regex;
use std::fs;

/// The names in the first column of the table of modules.
fn stated_order() -> Vec<String> {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| modules in")).skip(2);
    let cells = rows.map_while(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

/// The modules that a file's code names, apart from its tests and from what it only exports for `compat`.
fn used_by(code: &str) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap().replace("pub use crate::compat", "");
    let path = Regex::new(r"crate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let names = |found: regex::Captures| found.get(1).or(found.get(2)).unwrap().as_str().to_owned();
    let lists: Vec<String> = path.captures_iter(&code).map(names).collect();
    lists.iter().flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect()
}

#[test]
fn each_module_uses_only_those_before_it() {
    let (order, root) = (stated_order(), project("src"));
    let rank = |module: &str| order.iter().position(|name| name == module);
    let mut faults = Vec::new();
    for file in ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path()) {
        let name = file.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        let module = name.split(['/', '.']).next().unwrap();
        if !name.ends_with(".rs") || name.contains("tests") || matches!(module, "lib" | "main") {
            continue;
        }
        let Some(own) = rank(module) else {
            faults.push(format!("{module} is not in the table"));
            continue;
        };
        let later = used_by(&fs::read_to_string(&file).unwrap()).into_iter().filter(|used| rank(used) > Some(own));
        faults.extend(later.map(|used| format!("{name} uses {used}")));
    }
    let exists = |module: &&String| root.join(module).is_dir() || root.join(format!("{module}.rs")).is_file();
    faults.extend(order.iter().filter(|module| !exists(module)).map(|module| format!("there is no {module}")));
    assert!(order.len() > 10 && faults.is_empty(), "{}", faults.join("\n"));
}
