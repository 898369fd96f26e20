//! No key, value, file name or error acts as anything but text, in any format.

use serde_json::{Value, json};

use super::browser::Browser;
use super::markdown::Comment;
use super::{FORMATS, commit, draw, helm_release, sarif, shop};
use crate::support::{Sandbox, stderr};

const ODD: &str = "a\n::error::b\u{85}c\u{2028}d\x1b[31m ##[error] `e` ``` f|g @name, [h](i) </script><img src=x> %0A";

/// `ODD` as a key, a value, the name of a file, and what the chart fails with.
fn odd_reports(format: &str) -> (Sandbox, [String; 2]) {
    let (sandbox, file) = (shop(), format!("{ODD}.yaml"));
    let odd = json!(ODD).to_string().replace('\u{85}', "\\x85").replace('\u{2028}', "\\u2028");
    let values = format!("{odd}: 1\nimage: {{tga: {odd}}}\nlabels: {{{odd}: {odd}}}");
    sandbox.write(&file, helm_release("app", &values)).write("failing.yaml", format!("complaint: {odd}\n"));
    commit(&sandbox);
    let findings = draw(&sandbox, format, &[&["--from", &file, "--chart", "shop", "--show-values"]], 0);
    let failure = draw(&sandbox, format, &[&["shop", "-f", "failing.yaml", "--show-values"]], 2);
    (sandbox, [findings, failure])
}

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

#[test]
fn the_page_gains_no_element() {
    let (sandbox, reports) = odd_reports("html");
    for report in reports {
        let mut page = Browser::open(&sandbox, &report);
        assert_eq!(page.ask("[document.scripts.length, document.images.length]"), json!([2, 0]));
        assert!(page.texts("#list")[0].contains("</script><img src=x>"));
        page.assert_quiet();
    }
}
