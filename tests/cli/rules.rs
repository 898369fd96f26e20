//! The registry of rules: its page, its examples, and how each format points to a rule.

use std::collections::BTreeSet;
use std::{env, fs};

use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;

use values_why_analysis::rules::registry::{self, Attempt, Kind, RuleId};

use crate::support::reports::entries;
use crate::support::{HELM3, HELM4, Helm, Sandbox, project, stdout};

/// One attempt of a rule's example, laid out in a sandbox.
struct Example {
    sandbox: Sandbox,
    arguments: Vec<String>,
}

impl Example {
    fn new(helm: Helm, rule: RuleId, attempt: &Attempt) -> Self {
        let sandbox = Sandbox::with(helm);
        sandbox.write("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
        for file in rule.chart {
            sandbox.write(file.path, file.text);
        }
        if rule.kind == Kind::Edit {
            let commit = "git init -q && git add . && git commit -qm base";
            sandbox.write("values.yaml", "").command("sh", &["-c", commit]).assert().success();
        }
        for file in attempt.own_files() {
            sandbox.write(file.path, file.text);
        }
        Self { sandbox, arguments: shlex::split(&attempt.arguments()).unwrap() }
    }

    fn wrong(id: &str) -> Self {
        let rule = registry::all().into_iter().find(|rule| rule.id == id).unwrap();
        Self::new(HELM4, rule, &rule.wrong)
    }

    fn output(&self, flags: &[&str]) -> String {
        stdout(&self.sandbox.plugin(&["--offline", "--no-manifests"]).args(&self.arguments).args(flags).assert())
    }

    fn json(&self, flags: &[&str]) -> Value {
        serde_json::from_str(&self.output(&[&["--output", "json"], flags].concat())).unwrap()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// How often a JSON report gives a rule, as the kind that the rule claims to be. A note has no id there, so all count.
fn times_given(rule: RuleId, report: &Value) -> usize {
    let supplied = entries(report).iter().filter(|entry| entry["default"] != true && entry["suppressed"] != true);
    match rule.kind {
        Kind::Finding(verdict) => {
            supplied.filter(|entry| entry["rule"] == rule.id && entry["verdict"] == verdict.name()).count()
        }
        Kind::Caveat => supplied.flat_map(|entry| list(&entry["caveats"])).filter(|it| it["rule"] == rule.id).count(),
        Kind::Note => list(&report["releases"][0]["notes"]).len(),
        Kind::Edit => supplied.filter(|entry| entry["changesNothing"] == true).count(),
    }
}

fn check_examples(helm: Helm) {
    let rules = registry::all();
    rules.par_iter().for_each(|&rule| {
        let wrong = Example::new(helm, rule, &rule.wrong);
        let report = wrong.json(&[]);
        assert!(times_given(rule, &report) > 0, "the wrong example of {rule} does not give it: {report}");
        let report = wrong.json(&["--ignore-rule", rule.id]);
        assert_eq!(times_given(rule, &report), 0, "--ignore-rule does not silence {rule}: {report}");

        let report = Example::new(helm, rule, &rule.right).json(&[]);
        assert!(report["releases"][0]["error"].is_null(), "the right example of {rule} fails: {report}");
        for &other in &rules {
            assert_eq!(times_given(other, &report), 0, "the right example of {rule} gives {other}: {report}");
        }
    });
}

#[test]
fn each_wrong_example_gives_its_rule_and_each_right_one_gives_none_with_helm_3() {
    check_examples(HELM3);
}

#[test]
fn each_wrong_example_gives_its_rule_and_each_right_one_gives_none_with_helm_4() {
    check_examples(HELM4);
}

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
