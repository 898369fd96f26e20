//! What a reviewer reads.

use serde_json::Value;

use super::{SHOP, append, printed, replace, repository};
use crate::formats::markdown::Comment;
use crate::support::{Sandbox, project};

fn proposal() -> Sandbox {
    let sandbox = repository();
    sandbox.write("production.yaml", sandbox.read("proposed.yaml"));
    sandbox.command("git", &["branch", "--move", "main"]).assert().success();
    sandbox
}

#[test]
fn the_readme_shows_the_real_comment() {
    let sandbox = proposal();
    let comment = printed(&sandbox, "shop shop -f production.yaml --base main --strict --output markdown", 1);
    let quoted: String = comment.lines().skip(1).map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect();
    assert!(sandbox.read(project("README.md")).contains(&quoted), "the README should have:\n{quoted}");
}

#[test]
fn as_text() {
    insta::assert_snapshot!(printed(&proposal(), "shop shop -f production.yaml --base main", 0));
}

#[test]
fn a_value_stays_text_in_the_comment() {
    let sandbox = repository();
    replace(&sandbox, "production.yaml", "logLevel: info", r#"logLevel: "a\n```\n@team <img src=x> [a](b)""#);
    replace(&sandbox, "production.yaml", "REGION: eu", "'<b>`@team`': x");
    let comment = Comment::read(&printed(&sandbox, &format!("{SHOP} --output markdown"), 0));
    assert!(comment.code.iter().any(|code| code.contains("@team <img")), "{comment:?}");
    assert!(comment.links == 0 && !comment.prose.contains('@'), "{comment:?}");
    assert!(!comment.html.iter().any(|html| html.contains("<img") || html.contains("<b>")), "{comment:?}");
}

#[test]
fn a_huge_change_fits_a_comment_and_keeps_what_fails() {
    let sandbox = repository();
    let variables: String = (0..140).map(|number| format!("  V{number}_{}: x\n", "LONG".repeat(100))).collect();
    replace(&sandbox, "production.yaml", "  REGION: eu\n", &variables);
    append(&sandbox, "production.yaml", "stray: 1\n");
    let comment = printed(&sandbox, &format!("{SHOP} --strict --no-render --output markdown"), 1);
    assert!(comment.len() <= 65_536 && comment.contains("`stray`") && comment.contains("<details>"), "{comment}");
}

#[test]
fn an_alert_keeps_its_identity_when_its_line_moves() {
    let sandbox = repository();
    let fingerprints = || -> Vec<Value> {
        let log: Value = serde_json::from_str(&printed(&sandbox, "shop -f production.yaml --output sarif", 0)).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap().iter().filter(|it| it["ruleId"] == "ignored");
        results.map(|result| result["partialFingerprints"].clone()).collect()
    };
    let before = fingerprints();
    sandbox.write("production.yaml", format!("stray: 1\n{}tier: front\n", sandbox.read("production.yaml")));
    let after = fingerprints();
    assert!(before[0].is_object() && after[1] == before[0] && after[0] != before[0], "{before:?} {after:?}");
}

#[test]
fn a_long_line_is_shown_from_where_it_differs() {
    let sandbox = repository();
    let line = format!("logLevel: {}-end", "x".repeat(300));
    replace(&sandbox, "production.yaml", "logLevel: info", &format!("{line}-old"));
    super::commit(&sandbox);
    replace(&sandbox, "production.yaml", "-end-old", "-end-new");
    let comment = printed(&sandbox, &format!("{SHOP} --output markdown"), 0);
    assert!(comment.contains("-end-old") && comment.contains("-end-new") && comment.len() < 1_000, "{comment}");
}
