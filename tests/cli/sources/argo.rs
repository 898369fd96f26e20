use super::{findings, names, sandbox, text};

fn application(helm: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: site}}
spec:
  source:
    path: web
    helm:
{helm}"
    )
}

#[test]
fn fix_edits_a_values_string_and_a_values_object() {
    for field in ["values: |", "valuesObject:"] {
        let with = |key: &str| application(&format!("      {field}\n        # sized for the sale\n        {key}: 2\n"));
        let sandbox = sandbox();
        sandbox.write("app.yaml", with("replcas")).plugin(&["--from=app.yaml", "--fix", "--strict"]).assert().success();
        assert_eq!(sandbox.read("app.yaml"), with("replicas"));
    }
}

const SET: &str = r#"apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: sites}
spec:
  goTemplate: true
  generators:
    - list: {elements: [{site: North_1, public: true}, {site: south, size: 3}]}
    - clusters: {}
  template:
    metadata: {name: "{{ .site | normalize }}"}
    spec:
      source:
        path: web
        helm:
          values: |
            {{- if .public }}
            ingress:
              host: {{ .site | lower }}.example.com
            {{- end }}
            replicas: {{ dig "size" 2 . }}
            image: {tga: v2}
"#;

#[test]
fn go_templates_run_with_sprig_and_keep_their_lines() {
    let report = sandbox().write("set.yaml", SET).report(&["--from", "set.yaml", "--manifests"]);
    assert_eq!(names(&report), ["north-1", "south", "site"]);
    let [north, south, unknown] = [0, 1, 2].map(|index| &report["releases"][index]);
    assert_eq!(findings(north), ["inactive ingress.host set.yaml:18", "ignored image.tga set.yaml:21"]);
    assert_eq!(findings(south), ["ignored image.tga set.yaml:21"]);
    assert!(text(&north["manifests"]).contains("replicas: 2") && text(&south["manifests"]).contains("replicas: 3"));
    assert_eq!(findings(unknown), [""; 0]);
}

#[test]
fn fix_keeps_the_actions_of_a_template() {
    let sandbox = sandbox();
    sandbox.write("set.yaml", SET).plugin(&["--from=set.yaml", "--fix"]).assert().success();
    assert_eq!(sandbox.read("set.yaml").replace("{tag:", "{tga:"), SET);
}
