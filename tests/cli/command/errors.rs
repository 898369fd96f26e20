//! Each failure gives exit code 2 and one clear message.

use super::{shop, shop_with, words};
use crate::support::{HELMS, stderr, stdout};

#[test]
fn when_helm_fails_the_report_still_names_the_misplaced_key() {
    let causes = [
        ("templates/a.yaml", "a: {{ required \"give an owner\" .Values.owner }}", "give an owner"),
        ("templates/a.yaml", "a: {{ .Values.owner.name }}", "nil pointer"),
        ("templates/a.yaml", "a: b: c", "YAML parse error"),
        ("values.schema.json", r#"{"properties": {"image": {"additionalProperties": false}}}"#, "schema"),
    ];
    for (helm, (file, text, cause)) in HELMS.into_iter().flat_map(|helm| causes.map(|cause| (helm, cause))) {
        let sandbox = shop_with(helm);
        let run = sandbox.write(format!("shop/{file}"), text).plugin(&words("shop -f mistakes.yaml")).assert().code(2);
        let heading = if cause == "schema" { "mismatched: image.tga" } else { "ignored: image.tga" };
        assert!(stdout(&run).contains(heading) && stderr(&run).contains(cause), "{run}");
        assert!(stdout(&run).contains("  tag: v2") && !stdout(&run).contains("values land"), "{run}");
        assert!(stdout(&run).lines().all(|line| line.starts_with('#')), "{run}");
    }
}

#[test]
fn a_wrong_command_or_file_gets_one_message() {
    let sandbox = shop();
    sandbox
        .write("needy/Chart.yaml", "apiVersion: v2\nname: needy\nversion: 1.0.0\ndependencies:\n  - name: db\n")
        .write("empty/notes.txt", "")
        .write("broken.yaml", "image:\n  tag: [v1\nreplicas: 2\n")
        .write("tabs.yaml", "image:\n\ttag: v1\n")
        .write("list.yaml", "- replicas: 2\n")
        .write("braces.yaml", "replicas: {{ .Values.count }}\n")
        .write("alias.yaml", "host: *.example.com\n")
        .write("latin.yaml", b"name: caf\xe9\n");
    let commands = [
        "", "a b c", "./absent", "empty", "needy", "shop -f absent.yaml", "shop -f", "shop -f broken.yaml",
        "shop -f tabs.yaml", "shop -f list.yaml", "shop -f braces.yaml", "shop -f alias.yaml", "shop -f latin.yaml",
        "shop --set replicas", "shop --set a=x,y", "shop --set a[x]=1", "shop --set-json a={",
        "shop --set-file a=absent.txt", "shop --strcit", "shop --output yaml", "shop --fail-on used",
        "shop --upgrade-to 2.0.0",
    ];
    let transcript = commands.map(|command| {
        let run = sandbox.plugin(&words(command)).assert().code(2).stdout("");
        format!("$ helm values-why {command}\n{}", stderr(&run))
    });
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn without_helm_the_trace_still_reports() {
    let sandbox = shop();
    for (flag, warns) in [("", true), ("--no-render", false)] {
        let run = sandbox.plugin(&words(&format!("shop -f mistakes.yaml {flag}"))).env("PATH", "").assert().success();
        let text = stdout(&run);
        assert!(
            text.contains("ignored: image.tga") && text.contains("Not confirmed") && !text.contains("kind:"),
            "{run}"
        );
        assert_eq!(text.contains("Helm was not found"), warns, "{run}");
    }
}
