//! Which value is blamed for a fault, and what the report then says and fixes.

use serde_json::{Value, json};

use crate::support::reports::{dotted, entries, entry, judgement};
use crate::support::{HELMS, Sandbox, stdout, words};

const RUN: &str = "demo chart -f values.yaml";

/// A chart with one Pod, whose container ends with these lines.
fn pod(defaults: &str, container: &str, values: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let head =
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: app\nspec:\n  containers:\n  - name: app\n    image: app\n";
    sandbox.chart("chart", defaults, &format!("{head}{container}\n")).write("values.yaml", values);
    sandbox
}

fn copier(sandbox: &Sandbox, values: &str) -> Value {
    sandbox.copy("kubernetes").write("values.yaml", values).report(&words(RUN))
}

fn notes(report: &Value) -> Vec<String> {
    report["releases"][0]["notes"].as_array().into_iter().flatten().map(Value::to_string).collect()
}

#[test]
fn the_entry_names_the_object_and_the_field_with_either_helm() {
    for helm in HELMS {
        let report = copier(&Sandbox::with(helm), "container:\n  resources:\n    limit: {memory: 1Gi}\n");
        let entry = entry(&report, "container.resources.limit.memory");
        let field = "spec.template.spec.containers[0].resources.limit";
        assert_eq!(
            entry["kubernetes"],
            json!({"outcome": "dropped", "kind": "Deployment", "name": "demo-app", "field": field})
        );
        assert_eq!((&entry["rule"], &entry["sure"]), (&"dropped-field".into(), &true.into()));
    }
}

#[test]
fn every_format_shows_the_finding_and_strict_fails_on_it() {
    let sandbox = Sandbox::new();
    copier(&sandbox, "container: {imagePullPolicy: always}");
    for format in ["text", "json", "sarif", "github", "markdown", "html"] {
        let run = sandbox.plugin(&words(&format!("{RUN} --strict --output {format}"))).assert().code(1);
        assert!(stdout(&run).contains("Kubernetes refuses the Deployment"), "{run}");
    }
}

#[test]
fn fix_corrects_a_misspelled_field_and_leaves_a_guess() {
    let values = |limits: &str, mode: &str, hosts: &str| {
        format!(
            "container:\n  resources:\n    {limits}: # small\n      memory: 1Gi\n  livenessProbe:\n    period: 5\n\
            pod:\n  volumes:\n    - name: a\n      secret:\n        secretName: a\n        {mode}: 0400\n\
            ingress:\n  tls:\n    - {hosts}:\n        - a.example.com\n        - b.example.com\n"
        )
    };
    let sandbox = Sandbox::new();
    copier(&sandbox, &values("limit", "default_mode", "Hosts"));
    sandbox.plugin(&words(&format!("{RUN} --fix"))).assert().success();
    assert_eq!(sandbox.read("values.yaml"), values("limits", "defaultMode", "hosts"));
}

#[test]
fn a_field_that_the_template_misspells_is_a_note_on_its_line() {
    let sandbox = pod("", "    workDir: {{ .Values.workDir }}", "workDir: /srv");
    let report = sandbox.report(&words(RUN));
    assert_eq!(judgement(entry(&report, "workDir")), "used");
    let [note] = &notes(&report)[..] else { panic!("{report}") };
    assert!(note.contains("has no field workDir") && note.contains("\"line\":9"), "{note}");
    sandbox.plugin(&words(&format!("{RUN} --strict"))).assert().success();
}

#[test]
fn a_switch_that_the_chart_needs_and_copies_out_is_the_charts_fault() {
    let template = "    {{- if .Values.probe.enabled }}\n    livenessProbe: {{ toJson .Values.probe }}\n    {{- end }}";
    let report = pod("probe: {grpc: {port: 1}}", template, "probe: {enabled: true}").report(&words(RUN));
    assert_eq!((judgement(entry(&report, "probe.enabled")).as_str(), notes(&report).len()), ("used", 1));
}

#[test]
fn a_value_is_followed_through_a_loop_a_merge_and_pasted_text() {
    let rows = [
        (
            "    env:\n    {{- range $k, $v := .Values.a }}\n    - name: {{ $k }}\n      value: {{ $v }}\n    {{- end }}",
            "a: {B: '1'}",
            "a.B",
        ),
        (
            "    securityContext: {{- omit .Values.a \"enabled\" | toYaml | nindent 6 }}",
            "a: {runAsuser: 1}",
            "a.runAsuser",
        ),
        ("    resources: {{- merge (dict) .Values.a | toYaml | nindent 6 }}", "a: {limits: {cpu: x}}", "a.limits.cpu"),
        (
            "    env: {{- tpl (toYaml .Values.a) . | nindent 6 }}",
            "a: [{name: '{{ .Release.Name }}', value: 1}]",
            "a.0.value",
        ),
        ("    env: {{- tpl .Values.a . | nindent 6 }}", "a: |\n  - name: B\n    vaule: c\n", "a"),
        ("    resources: {limits: {memory: {{ printf \"%vGB\" .Values.a }} }}", "a: 1", ""),
        ("    resources:\n      limits:\n        memory: {{ .Values.a }}Gi", "a: 1Gi", "a"),
    ];
    for (template, values, path) in rows {
        let report = pod("", template, values).report(&words(RUN));
        let blamed = entries(&report).iter().filter(|entry| entry["kubernetes"].is_object());
        let blamed: Vec<String> = blamed.map(|entry| dotted(&entry["path"])).collect();
        assert_eq!(blamed.join(" "), path, "{template}");
    }
}

#[test]
fn only_the_bad_piece_of_a_composed_name_is_blamed() {
    let sandbox =
        pod("", "    ports: [{containerPort: 1, name: '{{ .Values.a }}-{{ .Values.b }}'}]", "a: web\nb: Main");
    let report = sandbox.report(&words(RUN));
    assert_eq!(["a", "b"].map(|key| judgement(entry(&report, key))), ["used", "mismatched"]);
}

#[test]
fn a_dropped_field_that_is_required_is_not_said_to_install() {
    let values = "{container: {volumeMounts: [{name: a, mountpath: /a}]}, pod: {volumes: [{name: a}]}}";
    let report = copier(&Sandbox::new(), values);
    let message = entry(&report, "container.volumeMounts.0.mountpath")["message"].to_string();
    assert!(message.contains("the Deployment is then not valid, as mountPath is required"), "{message}");
}

#[test]
fn a_conflict_with_a_default_names_the_key_that_removes_it() {
    let report = copier(&Sandbox::new(), "container: {livenessProbe: {httpGet: {port: 80}}}");
    let help = entry(&report, "container.livenessProbe.httpGet.port")["help"].to_string();
    assert!(help.contains("container.livenessProbe.tcpSocket comes from the chart's defaults"), "{help}");
}

#[test]
fn what_the_server_takes_at_first_is_a_finding_with_no_answer() {
    let rows = [
        ("container: {resources: {limits: {memory: 512m}}}", "container.resources.limits.memory", "fraction-of-a-byte"),
        ("statefulContainer: {imagePullPolicy: always}", "statefulContainer.imagePullPolicy", "rejected-later"),
        ("podMetadata: {labels: {tier: null}}", "podMetadata.labels.tier", "null-printed"),
    ];
    for (values, path, rule) in rows {
        let report = copier(&Sandbox::new(), values);
        assert_eq!((&entry(&report, path)["rule"], &entry(&report, path)["kubernetes"]), (&rule.into(), &Value::Null));
    }
    assert_eq!(judgement(entry(&copier(&Sandbox::new(), "pod: {affinity: null}"), "pod.affinity")), "used");
}

#[test]
fn a_key_written_twice_loses_only_a_value_that_shows_nowhere_else() {
    let template = "    workingDir: {{ .Values.a }}\n    workingDir: /srv\n    args: [{{ .Values.b }}]\n    args: [x]\n    \
        command: [{{ .Values.b }}]\n    tty: {{ .Values.c }}\n    tty: true\n    stdin: false\n    stdin: {{ .Values.d }}";
    let report = pod("", template, "{a: /tmp, b: run, c: true, d: true}").report(&words(RUN));
    assert_eq!(["a", "b", "c", "d"].map(|key| judgement(entry(&report, key))), ["mismatched", "used", "used", "used"]);
    assert_eq!(entry(&report, "a")["rule"], "field-written-twice");
}

#[test]
fn a_list_in_a_list_is_one_entry_in_every_task() {
    let sandbox = Sandbox::new();
    let report = copier(&sandbox, "ingress: {tls: [{host: [a.example.com, b.example.com]}]}");
    assert_eq!(judgement(entry(&report, "ingress.tls.0.host")), "mismatched to ingress.tls.0.hosts");
    for task in
        ["--output html", "--output sarif", "--upgrade-to ./chart", "--blame", "--explain ingress", "--prune --diff"]
    {
        let run = sandbox.plugin(&words(&format!("{RUN} {task}"))).assert();
        assert!(run.get_output().status.code() != Some(2), "{task}: {run}");
    }
}

#[test]
fn no_message_quotes_the_value() {
    let sandbox = Sandbox::new();
    copier(
        &sandbox,
        "secret: {word: hunter two}\npodMetadata: {labels: {a: hunter two}}\ncontainer: {command: hunter two}",
    );
    let run = sandbox.plugin(&words(&format!("{RUN} --no-manifests --output json"))).assert();
    assert!(stdout(&run).matches("rejected\"").count() == 3 && !stdout(&run).contains("hunter"), "{run}");
}

#[test]
fn a_move_after_which_kubernetes_refuses_the_object_is_not_sure() {
    for (values, is_sure) in [("Env: [{name: TZ, value: UTC}]", true), ("Env: [TZ=UTC]", false)] {
        let report = pod("env: []", "    env: {{- toYaml .Values.env | nindent 4 }}", values).report(&words(RUN));
        assert_eq!(entry(&report, "Env")["sure"] == true, is_sure, "{report}");
    }
}

#[test]
fn an_empty_text_in_quotes_is_the_values_fault_and_is_cited_where_it_is_printed() {
    for print in ["{{ .Values.least | quote }}", "\"{{ .Values.least }}\""] {
        let sandbox = Sandbox::new();
        let budget = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: a}\nspec:\n  selector: {}";
        sandbox.chart("app", "least: 50%", &format!("{budget}\n  minAvailable: {print}"));
        sandbox.write("app/templates/a.yaml", "kind: Pod\n# containers: {{ .Values.least }}\n");
        let run = sandbox.plugin(&["app", "--set=least=", "--strict"]).assert().code(1);
        let report = crate::support::stdout(&run);
        assert!(report.contains("mismatched: least") && report.contains("main.yaml:6"), "{report}");
    }
}
