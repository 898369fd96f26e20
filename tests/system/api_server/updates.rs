//! A real API server on loopback is the judge of the table of updates.

use regex::Regex;

use super::ApiServer;
use crate::support::{Sandbox, words};

/// The objects of some rows, each named after its position. `side` is `$1` for the old text, and `$2` for the new.
fn manifests(rows: &[&str], side: &str) -> String {
    let choice = Regex::new(r"<([^|]*)\|([^>]*)>").unwrap();
    let object = |(position, row): (usize, &&str)| {
        let [_, api, kind, fields] = row.splitn(4, ' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let fields = choice.replace_all(fields, side);
        format!("---\n# row\n{{apiVersion: {api}, kind: {kind}, metadata: {{name: row{position}}}, {fields}}}\n")
    };
    rows.iter().enumerate().map(object).collect()
}

#[test]
fn a_change_is_called_immutable_just_where_a_real_api_server_refuses_it() {
    let table = include_str!("../../../testdata/kubernetes/updates.txt").lines();
    let rows: Vec<&str> = table.filter(|row| !row.is_empty() && !row.starts_with('#')).collect();
    let [old, new] = ["$1", "$2"].map(|side| manifests(&rows, side));
    let sandbox = Sandbox::new();
    sandbox.chart("old", "", &old).chart("new", "", &new);
    let report = sandbox.report(&words("demo old --upgrade-to ./new"));
    let changes = report["releases"][0]["changes"].as_array().unwrap();

    let server = ApiServer::start(&sandbox);
    assert_eq!(server.apply(&sandbox, &old).len(), rows.len());
    let updated = server.apply(&sandbox, &new);
    let mut disagreements = Vec::new();
    for (position, row) in rows.iter().enumerate() {
        let name = format!("row{position}");
        let warns = changes.iter().any(|change| change["name"] == name && change["hazard"] == "immutable");
        let is_refused = !updated.contains(&name);
        if [warns, is_refused] != [row.starts_with("refused"); 2] {
            disagreements.push(format!("{row}\n  we warn: {warns}, the server refuses: {is_refused}"));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
