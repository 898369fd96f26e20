//! The registry of rules: its page, and how each format points to a rule.

use std::collections::BTreeSet;
use std::{env, fs};

use regex::Regex;

use values_why_analysis::rules::registry;

use crate::support::project;
use crate::support::reports::list;
use crate::support::rule_examples::Example;

#[test]
fn the_page_is_current() {
    let path = project("docs/rules.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, registry::page()).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap() == registry::page();
    assert!(is_current, "docs/rules.md is out of date: run this test with UPDATE_DOCS=1");
}

#[test]
fn each_definition_is_registered_once() {
    let definition = Regex::new(r#"RuleDefinition \{\s+id: "([^"]+)""#).unwrap();
    let mut defined = BTreeSet::new();
    for entry in ignore::Walk::new(project("")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let code = fs::read_to_string(path).unwrap();
            defined.extend(definition.captures_iter(&code).map(|found| found[1].to_owned()));
        }
    }
    let mut registered: Vec<&str> = registry::all().iter().map(|rule| rule.id).collect();
    registered.sort_unstable();
    assert_eq!(registered, Vec::from_iter(&defined));
}

#[test]
fn text_names_the_rule_in_a_findings_last_line_and_in_a_caveats_heading() {
    let report = Example::wrong("unread-key").output(&[]);
    assert!(
        report.starts_with("# ignored: loglevel\n") && report.contains("\n#   = rule: unread-key\n#\n"),
        "{report}"
    );
    let report = Example::wrong("partial").output(&[]);
    assert!(report.starts_with("# caveat (partial): ") && !report.contains("rule:"), "{report}");
}

#[test]
fn annotations_and_comments_name_the_rule() {
    let example = Example::wrong("lost-spelling");
    let annotations = example.output(&["--output", "github"]);
    assert!(annotations.contains("%0Arule: lost-spelling%0A"), "{annotations}");
    let comment = example.output(&["--output", "markdown"]);
    assert!(comment.contains("<br>rule: lost-spelling"), "{comment}");
}

#[test]
fn a_sarif_result_leads_to_its_rules_summary_and_help() {
    for (id, rule_id) in
        [("lost-spelling", "mismatched"), ("partial", "partial"), ("changes-nothing", "changes-nothing")]
    {
        let run = crate::formats::sarif::read(&Example::wrong(id).output(&["--output", "sarif"]));
        let (driver, result) = (&run["tool"]["driver"], &run["results"][0]);
        assert_eq!([&result["ruleId"], &result["properties"]["rule"], &result["taxa"][0]["id"]], [rule_id, id, id]);
        assert!(list(&driver["rules"]).iter().any(|rule| rule["id"] == rule_id), "{driver}");

        let taxon = &driver["taxa"][result["taxa"][0]["index"].as_u64().unwrap() as usize];
        let rule = registry::all().into_iter().find(|rule| rule.id == id).unwrap();
        assert_eq!([&taxon["id"], &taxon["shortDescription"]["text"]], [id, rule.summary]);
        assert_eq!(taxon["help"]["text"], rule.explanation.trim_end());
    }
}
