//! Reading a JSON report in few words.

use serde_json::Value;

/// The entries of the first release.
pub fn entries(report: &Value) -> &[Value] {
    report["releases"][0]["values"].as_array().unwrap()
}

/// The last supplied value at a path, written as `dotted` writes it.
pub fn entry<'a>(report: &'a Value, path: &str) -> &'a Value {
    let found = entries(report).iter().rfind(|entry| entry["default"] != true && dotted(&entry["path"]) == path);
    found.unwrap_or_else(|| panic!("no entry for {path}: {report}"))
}

/// A path as `list.0."key.with.dots"`.
pub fn dotted(path: &Value) -> String {
    let spell = |key: &Value| key.as_str().filter(|name| !name.contains('.')).map_or(key.to_string(), str::to_owned);
    path.as_array().unwrap().iter().map(spell).collect::<Vec<_>>().join(".")
}

/// An entry as `VERDICT [to PATH] [because PATH] [conditional] [redundant]`.
pub fn judgement(entry: &Value) -> String {
    let mut words = vec![entry["verdict"].as_str().unwrap().to_owned()];
    for (field, word) in [("suggestion", "to"), ("because", "because")] {
        words.extend(entry.get(field).map(|path| format!("{word} {}", dotted(path))));
    }
    words.extend(["conditional", "redundant"].into_iter().filter(|&flag| entry[flag] == true).map(str::to_owned));
    words.join(" ")
}

/// Each supplied value as `FILE:LINE:COLUMN PATH JUDGEMENT`.
pub fn supplied(report: &Value) -> Vec<String> {
    let line = |entry: &Value| {
        let (source, path) = (&entry["source"], dotted(&entry["path"]));
        format!(
            "{}:{}:{} {path} {}",
            source["file"].as_str().unwrap(),
            source["line"],
            source["column"],
            judgement(entry)
        )
    };
    entries(report).iter().filter(|entry| entry["default"] != true).map(line).collect()
}

/// The manifests of the first release.
pub fn manifests(report: &Value) -> &str {
    report["releases"][0]["manifests"].as_str().unwrap_or_else(|| panic!("no manifests: {report}"))
}

/// The items of an array. Anything else, such as an absent field, has none.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
