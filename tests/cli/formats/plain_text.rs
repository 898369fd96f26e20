//! No key, value, file name or error acts as anything but text, in any format.

use serde_json::{Value, json};

use super::markdown::Comment;
use super::{FORMATS, sarif};
use crate::support::shop::{ODD, odd_reports};
use crate::support::stderr;

#[test]
fn no_format_passes_on_a_control_character() {
    for format in FORMATS {
        for report in odd_reports(format).1 {
            assert!(report.contains("@name"), "{format}: {report}");
            let is_active = |c: char| c != '\n' && (c.is_control() || c == '\u{2028}');
            assert!(!report.contains(is_active), "{format}: {report:?}");
        }
    }
}

#[test]
fn text_stays_in_its_comments() {
    for report in odd_reports("text").1 {
        assert!(report.lines().take_while(|line| *line != "---").all(|line| line.starts_with('#')), "{report}");
    }
}

#[test]
fn json_and_sarif_keep_the_key_as_it_is() {
    let report: Value = serde_json::from_str(&odd_reports("json").1[0]).unwrap();
    let value = &report["releases"][0]["values"][0];
    assert_eq!((&value["path"], &value["source"]["file"]), (&json!([ODD]), &json!(format!("{ODD}.yaml"))));
    let runs = odd_reports("sarif").1.map(|report| sarif::read(&report));
    assert_eq!(runs[0]["results"][0]["properties"]["path"], json!([ODD]));
}

#[test]
fn no_workflow_command_starts_but_those_of_the_findings() {
    let [findings, failure] = odd_reports("github").1;
    let lines: Vec<&str> = findings.lines().collect();
    assert!(lines.len() == 3 && lines[2].starts_with("3 values: "), "{findings}");
    for line in &lines[..2] {
        let (properties, message) = line.strip_prefix("::warning ").unwrap().split_once("::").unwrap();
        let names: Vec<_> = properties.split(',').map(|property| property.split('=').next().unwrap()).collect();
        assert_eq!(names, ["file", "line", "col", "title"]);
        assert!(message.contains("%250A"), "{message}");
    }
    assert_eq!(failure.lines().count(), 3, "{failure}");
}

/// The runner reads commands from both streams, and skips the spaces before one.
#[test]
fn no_workflow_command_starts_on_standard_error() {
    let (sandbox, _) = odd_reports("github");
    let said = stderr(
        &sandbox.plugin(&["shop", "-f", "failing.yaml", "--show-values", "--output", "github"]).assert().code(2),
    );
    assert!(!said.lines().any(|line| line.trim_start().starts_with("::") || line.contains("##[")), "{said}");
}

#[test]
fn markdown_gains_no_markup_link_or_mention() {
    for (report, items) in odd_reports("markdown").1.iter().zip([2, 2]) {
        let comment = Comment::read(report);
        assert_eq!((comment.items, comment.links), (items, 0), "{report}");
        assert!(comment.html.iter().all(|html| ["<br>", "<!-- helm-values-why -->"].contains(&&**html)), "{report}");
        assert!(!comment.prose.contains(['@', '`', '|', '<', '#']), "{report}");
        assert!(comment.code.iter().any(|code| code.contains("`e` ``` f|g @name")), "{report}");
    }
}
