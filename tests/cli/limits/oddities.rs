//! Unusual charts and values files get a right answer or a clear message.

use super::chart;
use crate::support::reports::{entry, judgement, manifests};
use crate::support::{HELMS, Sandbox, project, stderr, stdout, words};

const RUN: &str = "app -f values.yaml";

#[test]
fn a_subchart_named_global_may_have_subcharts() {
    let template = "kind: A\nname: {{ .Values.global.region }}";
    for sandbox in HELMS.map(Sandbox::with) {
        sandbox.chart("app", "", "").chart("app/charts/global", "", template);
        sandbox.chart("app/charts/global/charts/inner", "global: {a: {b: 1}}", template);
        sandbox.write("values.yaml", "global: {region: north, inner: {global: {c: {d: 1}}}}");
        let report = sandbox.report(&words(RUN));
        assert_eq!(manifests(&report).matches("name: north").count(), 2);
        assert_eq!(judgement(entry(&report, "global.region")), "used");

        sandbox.chart("app/charts/global/charts/global", "", template);
        let run = sandbox.plugin(&words(RUN)).assert().code(2);
        assert!(stderr(&run).contains("a subchart named global inside another"), "{run}");
    }
}

#[test]
fn a_space_that_is_not_plain_is_named_with_its_line() {
    let rows = [
        ("a:~1\n", 1),
        ("a:~1\nb: 2\n", 1),
        ("b: 2\na:~1\n\n# note\nc: 3\n", 2),
        ("a:\n  b:~1\n", 2),
        ("a:\n~~b: 1\n", 2),
        ("a:\n  b: 1\n ~c: 2\n", 3),
        ("a:\n  -~b\n", 2),
        ("b: 1\na: ~1\n", 2),
        ("a: {b:~1}\n", 1),
    ];
    let said = |values: &str| {
        let run = chart("a: {{ toJson .Values.a }}", values).plugin(&words(&format!("{RUN} --no-render"))).assert();
        stdout(&run) + &stderr(&run)
    };
    for (values, line) in rows {
        let text = said(&values.replace('~', "\u{a0}"));
        assert!(text.contains("U+00A0") && text.contains(&format!("values.yaml:{line}")), "{values}: {text}");
    }
    assert!(said("a:\u{3000}1").contains("U+3000") && said("\u{200b}a: 1").contains("U+200B"));
    for meant in ["a: 10\u{a0}km", "a: '\u{a0}b'", "a: |\n  \u{a0}b:\u{a0}c\n", "a: 1 # b:\u{a0}c"] {
        assert!(!said(meant).contains("U+00A0"), "{meant}");
    }
}

#[test]
fn the_lines_of_an_empty_file_are_none() {
    let sandbox = chart(r#"{{ if empty (.Files.Lines "empty") }}a: {{ .Values.a }}{{ end }}"#, "a: 1");
    let report = sandbox.write("app/empty", "").report(&words(&format!("{RUN} --no-render")));
    assert_eq!(judgement(entry(&report, "a")), "used");
}

#[test]
fn a_duration_function_hides_no_typo() {
    let sandbox = chart("a: {{ .Values.wait | durationSeconds }}\nb: {{ mustToDuration 5 }}", "{wait: 1m, wiat: 2m}");
    let report = sandbox.report(&words(&format!("{RUN} --no-render")));
    assert_eq!(["wait", "wiat"].map(|key| entry(&report, key)["verdict"].clone()), ["used", "ignored"]);
}

#[test]
fn a_checkout_for_windows_keeps_the_line_ends_of_the_embedded_texts() {
    let sandbox = Sandbox::new();
    let files =
        [".gitattributes", "crates/kubernetes/src/schemas.txt", "src/report/markdown/comment.md", "scripts/action"];
    for file in files {
        sandbox.write(format!("origin/{file}"), std::fs::read(project(file)).unwrap());
    }
    for line in ["init", "add --all", "commit --message all", "-c core.autocrlf=true clone . ../clone"] {
        sandbox.command("git", &words(&format!("-C origin {line}"))).assert().success();
    }
    for file in files {
        assert!(!sandbox.read(format!("clone/{file}")).contains('\r'), "{file}");
    }
}
