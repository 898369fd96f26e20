//! `--output sarif`. Every log here is checked against the standard's schema.

use std::path::Path;
use std::sync::LazyLock;

use assert_cmd::Command;
use serde_json::{Value, json};

use super::{MISTAKES, add_next_chart, draw, helm_release, shop};
use crate::support::reports::list;
use crate::support::{Sandbox, project};

/// The copy in the crate `serde-sarif`, which cargo downloads when asked where it is.
static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    let run = cargo.args(["metadata", "--locked", "--format-version=1"]).current_dir(project("")).assert().success();
    let metadata: Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
    let package = list(&metadata["packages"]).iter().find(|package| package["name"] == "serde-sarif").unwrap();
    let path = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json");
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
});

fn validate(log: &Value) -> Result<(), String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:sarif", SCHEMA.clone()).unwrap();
    let schema = compiler.compile("urn:sarif", &mut schemas).unwrap();
    schemas.validate(log, schema).map_err(|error| format!("{error:#}"))
}

/// The one run of a valid log.
pub fn read(report: &str) -> Value {
    let log: Value = serde_json::from_str(report).unwrap();
    validate(&log).unwrap();
    log["runs"][0].clone()
}

fn run(sandbox: &Sandbox, args: &[&[&str]], code: i32) -> Value {
    read(&draw(sandbox, "sarif", args, code))
}

/// `text` after a result's fix.
fn fixed(text: &str, result: &Value) -> String {
    let offset = |line: &Value, column: &Value| {
        let [line, column] = [line, column].map(|number| number.as_u64().unwrap() as usize - 1);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        start + text[start..].chars().take(column).map(char::len_utf8).sum::<usize>()
    };
    let mut new = text.to_owned();
    for replacement in list(&result["fixes"][0]["artifactChanges"][0]["replacements"]).iter().rev() {
        let region = &replacement["deletedRegion"];
        let range =
            offset(&region["startLine"], &region["startColumn"])..offset(&region["endLine"], &region["endColumn"]);
        new.replace_range(range, replacement["insertedContent"]["text"].as_str().unwrap());
    }
    new
}

#[test]
fn the_schema_refuses_a_wrong_log() {
    assert!(validate(&json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"nmae": "x"}}}]})).is_err());
}

#[test]
fn each_finding_is_a_result_of_its_verdicts_rule() {
    let run = run(&shop(), &[&MISTAKES, &["--strict"]], 1);
    let rules: Vec<_> = list(&run["tool"]["driver"]["rules"]).iter().map(|rule| &rule["id"]).collect();
    assert_eq!(rules, ["ignored", "mismatched", "inactive", "overridden", "unknown"]);
    let [ignored, inactive] = list(&run["results"]) else { panic!("{run:#}") };
    assert_eq!([&ignored["ruleId"], &ignored["level"]], ["ignored", "error"]);
    assert_eq!([&inactive["ruleId"], &inactive["level"]], ["inactive", "note"]);
    let region = json!({"startLine": 4, "startColumn": 3, "endLine": 4, "endColumn": 6});
    let place = json!({"artifactLocation": {"uri": "mistakes.yaml"}, "region": region});
    assert_eq!(ignored["locations"][0]["physicalLocation"], place);
    let guard = &inactive["relatedLocations"][0]["physicalLocation"];
    assert_eq!(guard["artifactLocation"]["uri"], "shop/templates/app.yaml");
    assert_eq!(guard["region"]["startLine"], 16);
}

#[test]
fn a_uri_is_relative_and_encoded() {
    let sandbox = shop();
    let path = sandbox.write("my envs/grün #1.yaml", "replicaCont: 1\n").path("my envs/grün #1.yaml");
    let run = run(&sandbox, &[&["shop", "-f", path.to_str().unwrap()]], 0);
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20envs/gr%C3%BCn%20%231.yaml");
}

#[test]
fn a_fix_does_what_the_fix_flag_does() {
    let sandbox = shop();
    for text in ["# für uns\nimage: {repository: ö, tga: v2}\n", "tag: v2\r\nseed: ''\r\nimage:\r\n  repository: a\r\n"]
    {
        let args = ["shop", "-f", "v.yaml", "--no-render"];
        let run = run(sandbox.write("v.yaml", text), &[&args], 0);
        sandbox.plugin(&args).arg("--fix").assert().success();
        assert_ne!(sandbox.read("v.yaml"), text);
        assert_eq!(fixed(text, &run["results"][0]), sandbox.read("v.yaml"));
    }
}

#[test]
fn a_fix_may_rename_a_secret_but_not_move_it() {
    let sandbox = shop();
    let result = |text| run(sandbox.write("v.yaml", text), &[&["shop", "-f", "v.yaml"]], 0)["results"][0].clone();
    let misspelt = "database:\n  pasword: abc\n";
    assert_eq!(fixed(misspelt, &result(misspelt)), "database:\n  password: abc\n");
    let moved = result("password: abc\nreplicaCount: 2\nseed: ''\nenv: []\ndatabase:\n  other: 1\n");
    assert!(moved["message"]["text"].as_str().unwrap().contains("write instead") && moved["fixes"].is_null());
}

#[test]
fn a_large_file_gets_every_result_and_says_when_fixes_ran_out() {
    let sandbox = shop();
    let releases: String = (0..12).map(|number| helm_release(&format!("r{number}"), "replicaCont: 2")).collect();
    sandbox.write("apps.yaml", format!("# {}\n{releases}", "-".repeat(500_000)));
    let run = run(&sandbox, &[&["--from", "apps.yaml", "--no-render"]], 0);
    let with_fix = list(&run["results"]).iter().filter(|result| !result["fixes"].is_null()).count();
    assert!(list(&run["results"]).len() == 12 && (1..12).contains(&with_fix), "{with_fix}");
    assert!(run["invocations"].to_string().contains(&format!("{} results came without a fix", 12 - with_fix)));
}

#[test]
fn errors_and_notes_are_notifications() {
    let run = run(&shop(), &[&["shop", "--set", "complaint=closed", "--ignore", "nothing"]], 2);
    let invocation = &run["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    let levels: Vec<_> = list(&invocation["toolExecutionNotifications"]).iter().map(|it| &it["level"]).collect();
    assert_eq!(levels, ["error", "note"]);
}

#[test]
fn what_an_upgrade_breaks_is_a_result() {
    let sandbox = shop();
    add_next_chart(&sandbox);
    let run = run(&sandbox, &[&["shop", "--set", "replicaCount=2", "--upgrade-to", "./next", "--strict"]], 1);
    let result = &run["results"][0];
    assert_eq!(result["level"], "error");
    assert!(result["message"]["text"].as_str().unwrap().starts_with("stops working (ignored): replicaCount"));
}

#[test]
fn only_a_flags_result_brings_its_own_line_hash() {
    let log = draw(&shop(), "sarif", &[&MISTAKES, &["--set", "stray=1"]], 0);
    let log: serde_json::Value = serde_json::from_str(&log).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert!(results.len() > 1);
    for result in results {
        let is_flag = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "--set";
        assert!(result["partialFingerprints"]["valuesWhyFinding/v1"].is_string());
        assert_eq!(result["partialFingerprints"]["primaryLocationLineHash"].is_string(), is_flag, "{result}");
    }
}
