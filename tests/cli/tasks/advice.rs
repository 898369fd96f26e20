//! Advice is followed, and Helm judges what comes of it.

use crate::support::reports::entry;
use crate::support::{HELMS, Sandbox, stderr, stdout, words};

const DEFAULTS: &str = r#"
image: {repository: app, tag: "1"}
env: []
tolerations: []
pullSecrets: []
labels: {}
resources: {}
sidecars: ""
zones: [north]
ratio: 0.5
ingress: {enabled: false}
debug: true
"#;
const TEMPLATE: &str = r#"apiVersion: v1
kind: Pod
metadata:
  name: app
  labels:
    app: web
    {{- with .Values.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  tolerations: {{- toYaml .Values.tolerations | nindent 4 }}
  imagePullSecrets: {{- toYaml .Values.pullSecrets | nindent 4 }}
  containers:
    - name: app
      image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
      env: {{- toYaml .Values.env | nindent 8 }}
      resources: {{- toYaml .Values.resources | nindent 8 }}
      args:
        - --ratio={{ if lt .Values.ratio 1.0 }}{{ .Values.ratio }}{{ end }}
        {{- range .Values.zones }}
        - --zone={{ . }}
        {{- end }}
        {{- if .Values.ingress.enabled }}
        - --public
        {{- end }}
        {{- if .Values.debug }}
        - --debug
        {{- end }}
    {{- tpl .Values.sidecars . | nindent 4 }}
"#;

fn manifests(sandbox: &Sandbox, values: &str) -> String {
    stdout(&sandbox.write("v.yaml", values).helm(&words("template app -f v.yaml")).assert().success())
}

#[test]
fn a_wrong_shape_is_rewritten_only_on_request_and_then_renders_what_was_meant() {
    let rows = [
        ("tolerations: |\n  - key: a\n    operator: Exists\n", "tolerations: [{key: a, operator: Exists}]"),
        ("tolerations:\n  key: a\n  operator: Exists\n", "tolerations: [{key: a, operator: Exists}]"),
        ("pullSecrets: [one, two]\n", "pullSecrets: [{name: one}, {name: two}]"),
        ("extraEnvVars:\n  MODE: fast\n", "env: [{name: MODE, value: fast}]"),
        ("pullSecret: one\n", "pullSecrets: [{name: one}]"),
        ("env:\n  MODE: fast\n  PORT: 80\n", "env: [{name: MODE, value: fast}, {name: PORT, value: '80'}]"),
        ("env:\n  - MODE=fast\n", "env: [{name: MODE, value: fast}]"),
        ("env:\n  - name: PORT\n    value: 80\n", "env: [{name: PORT, value: '80'}]"),
        ("labels:\n  - team: a\n  - tier: b\n", "labels: {team: a, tier: b}"),
        ("resources: '{\"limits\": {\"cpu\": 1}}'\n", "resources: {limits: {cpu: 1}}"),
        ("sidecars:\n  - name: side\n    image: side\n", "sidecars: \"- name: side\\n  image: side\\n\""),
        ("labels: [--team=a]\n", "labels: {team: a}"),
        ("zones:\n  - name: south\n", "zones: [south]"),
        ("zones: south,east\n", "zones: [south, east]"),
        ("image: shop/web:2\n", "image: {repository: shop/web, tag: '2'}"),
        ("image:\n  tag: 1.10\n", "image: {tag: '1.10'}"),
        ("ingress: \"true\"\n", "ingress: {enabled: true}"),
        ("debug: \"false\"\n", "debug: false"),
    ];
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        sandbox.chart("app", DEFAULTS, TEMPLATE);
        for (wrong, meant) in rows {
            let wanted = manifests(&sandbox, meant);
            sandbox.write("v.yaml", wrong).plugin(&words("app -f v.yaml --fix")).output().unwrap();
            assert_eq!(sandbox.read("v.yaml"), wrong);
            let run = sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes --strict")).assert().success();
            assert!(stdout(&run).contains("fixed: "), "{wrong}{run}");
            assert_eq!(manifests(&sandbox, &sandbox.read("v.yaml")), wanted, "{wrong}");
        }
    }
}

#[test]
fn advice_for_a_flag_works_when_it_is_typed() {
    let rows = [
        ("--set zones=south", "zones: [south]"),
        ("--set labels.build=7", "labels: {build: '7'}"),
        ("--set label.build=7", "labels: {build: '7'}"),
        ("--set ratio=0.25", "ratio: 0.25"),
        ("--set env.MODE=fast", "env: [{name: MODE, value: fast}]"),
        ("--set .Values.image.tag=v2", "image: {tag: v2}"),
    ];
    let sandbox = Sandbox::new();
    sandbox.chart("app", DEFAULTS, TEMPLATE);
    for (wrong, meant) in rows {
        let report = stdout(&sandbox.plugin(&words(&format!("app {wrong} --show-values --no-manifests"))).assert());
        let block = report.lines().skip_while(|line| !line.contains("write instead:")).skip(1);
        let flags = block.map_while(|line| line.strip_prefix("#       ")).collect::<Vec<_>>().join(" ");
        let typed = sandbox.helm(&words(&format!("template app {}", flags.replace('\'', "")))).assert().success();
        assert_eq!(stdout(&typed), manifests(&sandbox, meant), "{report}");
    }
}

#[test]
fn a_rewritten_value_keeps_its_secrets() {
    let sandbox = Sandbox::new();
    sandbox.chart("app", DEFAULTS, TEMPLATE);
    for values in [
        "env:\n  DB_PASSWORD: hunter2\n",
        "env:\n  - DB_PASSWORD=hunter2\n",
        "env: |\n  - {name: PASSWORD, value: hunter2}\n",
    ] {
        sandbox.write("v.yaml", values);
        for flags in ["--no-manifests", "--no-manifests -o json", "-o sarif", "--diff --unsafe-fixes"] {
            let run = sandbox.plugin(&words(&format!("app -f v.yaml {flags}"))).assert();
            assert!(!(stdout(&run) + &stderr(&run)).contains("hunter2"), "{run}");
        }
    }
}

#[test]
fn the_repair_of_a_template_makes_the_value_come_out() {
    let rows = [
        ("  {{- with .Values.text }}\n  a: {{ .Values.text }}\n  {{- end }}", "text: mark", "a: mark"),
        ("  a: {{ .values.web.text }}", "web: {text: mark}", "a: mark"),
        ("  a: {{ .Values.my-text }}", "my-text: mark", "a: mark"),
        ("  a: { { .Values.text } }", "text: mark", "a: mark"),
        ("  a: |\n    {{ .Values.text }}", "text: \"one\\nmark\\nthree\"", "\n    mark\n"),
        ("  a: b\n{{ toYaml .Values.more | indent 4 }}", "more: {c: mark}", "\n  c: mark"),
        ("{{ toYaml .Values.more | indent 0 }}", "more: {c: mark}", "\n  c: mark"),
        ("  {{ .Values.more }}", "more: {c: mark}", "\n  c: mark"),
        ("  a: b\n  {{- if .Values.on_ -}}\n  c: mark\n  {{- end }}", "on_: true", "\n  c: mark"),
        ("  a: {{ default .Values.text \"x\" }}", "text: mark", "a: mark"),
        (
            "  {{- if .Values.on_ | default true }}\n  a: b\n  {{- else }}\n  a: mark\n  {{- end }}",
            "on_: false",
            "a: mark",
        ),
    ];
    let sandbox = Sandbox::new();
    for (data, values, wanted) in rows {
        let template = format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\ndata:\n{data}\n");
        sandbox.chart("app", "", &template).write("v.yaml", values);
        let report = stdout(&sandbox.plugin(&words("app -f v.yaml --no-manifests -o json")).assert());
        let (_, rest) =
            report.split_once("write the template's line as `").unwrap_or_else(|| panic!("{data}\n{report}"));
        let repaired = rest.split('`').next().unwrap().replace("\\\"", "\"");
        let mut lines: Vec<String> = template.lines().map(str::to_owned).collect();
        let is_repaired = |line: &&mut String| line.contains("alues") && !line.contains("with");
        let line = lines.iter_mut().find(is_repaired).unwrap();
        line.replace_range(line.len() - line.trim_start().len().., &repaired);
        sandbox.write("app/templates/main.yaml", lines.join("\n") + "\n");
        assert!(manifests(&sandbox, values).contains(wanted), "{data}\n{report}");
    }
}

#[test]
fn a_key_that_is_set_already_is_named_and_not_overwritten() {
    let sandbox = Sandbox::new();
    let values = "ratio: 0.1\nRatio: 0.2\n";
    sandbox.chart("app", DEFAULTS, TEMPLATE).write("v.yaml", values);
    let report = sandbox.report(&words("app -f v.yaml --fix --unsafe-fixes"));
    let finding = entry(&report, "Ratio");
    assert_eq!(
        (&finding["sure"], &finding["help"]),
        (&false.into(), &"ratio is set too, at v.yaml:1: keep one value, there".into())
    );
    assert_eq!(sandbox.read("v.yaml"), values);
}

#[test]
fn a_key_that_the_schema_refuses_is_moved_before_it_is_deleted() {
    let sandbox = Sandbox::new();
    let schema = r#"{"additionalProperties": false, "properties": {"replicas": {"type": "integer"}}}"#;
    sandbox.chart("app", "replicas: 1", "a: {{ .Values.replicas }}").write("app/values.schema.json", schema);
    let run =
        sandbox.write("v.yaml", "replicaCount: \"3\"\n").plugin(&words("app -f v.yaml --show-values")).assert().code(2);
    assert!(stdout(&run).contains("#       replicas: 3\n") && stdout(&run).contains("Helm then succeeds"), "{run}");
    sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), "replicas: 3\n");
}

#[test]
fn a_block_that_moves_is_one_finding_even_with_a_typo_inside() {
    let sandbox = Sandbox::new();
    sandbox.chart("app", "", "a: {{ .Values.expose.ingress.port }} {{ .Values.expose.ingress.timeout }}");
    let run = sandbox.write("v.yaml", "ingress:\n  timeuot: 5\n  port: 80\n").plugin(&words("app -f v.yaml")).assert();
    assert!(
        stdout(&run).contains("ignored: ingress (2 values)") && stdout(&run).matches("  expose:").count() == 1,
        "{run}"
    );
}

#[test]
fn a_map_for_a_default_list_gets_the_other_fields_of_its_item() {
    let sandbox = Sandbox::new();
    let template = "{{ range .Values.disks }}{{ required \"a name\" .name }}: {{ .size }}{{ end }}";
    sandbox.chart("app", "disks: [{name: data, size: 1}]", template).write("v.yaml", "disks:\n  size: 2\n");
    sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), "disks:\n  - name: data\n    size: 2\n");
}

#[test]
fn a_line_of_a_wrapper_that_its_own_global_beats_is_listed_and_fails_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .chart("app", "global: {tag: 1}\ndb:\n  global: {tag: 2}\n", "")
        .chart("app/charts/db", "", "a: {{ .Values.global.tag }}");
    let run = sandbox.plugin(&words("app --fail-on overridden")).assert().success();
    assert!(stdout(&run).contains("overridden: db.global.tag"), "{run}");
}

#[test]
fn a_fallback_of_the_template_is_named_for_an_empty_value_and_for_a_zero_of_the_chart() {
    let sandbox = Sandbox::new();
    let template = "kind: Example\nmetadata: {name: a}\na: {{ .Values.class | default \"high\" }}\nb: {{ .Values.limit | default 10 }}";
    sandbox.chart("app", "class: low\nlimit: 0", template);
    for (command, fact) in [("app --set class=", "takes empty for not set"), ("app", "takes 0 for not set")] {
        let report = stdout(&sandbox.plugin(&words(command)).assert().success());
        assert!(report.contains(fact) && report.matches("caveat (falls-back)").count() == 1, "{report}");
    }
}

#[test]
fn a_missing_dash_is_found_in_a_custom_resource_only_where_the_default_shows_a_list() {
    let sandbox = Sandbox::new();
    let template = "apiVersion: example.com/v1\nkind: Route\nmetadata: {name: a}\nspec:\n  \
        filters: {{- toYaml .Values.filters | nindent 4 }}\n  tags: {{- toYaml .Values.podLabels | nindent 4 }}";
    sandbox
        .chart("app", "filters: []\npodLabels: []", template)
        .write("v.yaml", "filters:\n  type: a\npodLabels:\n  a: b\n");
    sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes --strict")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), "filters:\n  - type: a\npodLabels:\n  a: b\n");
}

#[test]
fn a_value_that_kubernetes_refuses_moves_with_its_block_only_on_request() {
    let sandbox = Sandbox::new();
    let values = "Resources:\n  limits:\n    cpu: lots\n";
    sandbox.chart("app", DEFAULTS, TEMPLATE).write("v.yaml", values);
    let run = sandbox.plugin(&words("app -f v.yaml --fix")).assert();
    assert!(sandbox.read("v.yaml") == values && stdout(&run).contains("does not work either"), "{run}");
    let report = sandbox.report(&words("app -f v.yaml --fix --unsafe-fixes"));
    assert_eq!(entry(&report, "resources.limits.cpu")["rule"], "rejected-field");
}

#[test]
fn a_member_is_not_rewritten_while_its_loop_still_fails_on_a_sibling() {
    let sandbox = Sandbox::new();
    let template = "{{ range $name, $file := .Values.files }}{{ $name }}: {{ hasKey $file \"secret\" }}\n{{ end }}";
    let values = "files:\n  name: pg\n  url: db\n";
    sandbox.chart("app", "files: {}", template).write("v.yaml", values);
    sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes")).assert().code(2);
    assert_eq!(sandbox.read("v.yaml"), values);
}

#[test]
fn an_edit_that_would_lose_or_spoil_the_value_is_not_advised() {
    let rows = [
        // The items would have a `value`, which the chart does not read.
        ("extraHosts: []", "{{ range .Values.extraHosts }}a: {{ .name }}{{ end }}", "hosts:\n  host: a\n  paths: [/]"),
        // The number would become text.
        ("least: 1", "{{ merge (dict) .Values.own (dict \"least\" 1) | toYaml }}", "own: {least: 0}"),
        // The other component is off, and only one key of the block would fit it.
        (
            "store: {enabled: false, image: {repository: store}}",
            "{{ if .Values.store.enabled }}a: {{ .Values.store.image.repository }}{{ end }}",
            "queue:\n  image: {repository: queue}",
        ),
        // A container's security context has no such field.
        ("", "a: {{ toJson .Values.containerSecurityContext }}", "fsGroup: 1"),
    ];
    for (defaults, template, values) in rows {
        let sandbox = Sandbox::new();
        sandbox.chart("app", defaults, template).write("v.yaml", values);
        let run = sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes --strict")).assert().code(1);
        assert!(!stdout(&run).contains("write instead") && sandbox.read("v.yaml") == values, "{run}");
    }
}

#[test]
fn a_guess_at_a_key_that_is_set_already_is_dropped() {
    let sandbox = Sandbox::new();
    sandbox.chart("app", "mesh: {enabled: false}", "a: {{ .Values.mesh.enabled }}");
    sandbox.write("v.yaml", "mesh:\n  enabled: true\n  certificates: {enabled: true}\n");
    let report = sandbox.report(&words("app -f v.yaml"));
    assert_eq!(entry(&report, "mesh.certificates.enabled").get("suggestion"), None);
}

#[test]
fn the_image_of_a_component_is_never_sure_to_be_its_parents() {
    let sandbox = Sandbox::new();
    let template = "a: {{ .Values.db.image.tag }}\n{{ if .Values.db.metrics.enabled }}b: {{ .Values.exporter.image.tag }}{{ end }}";
    let values = "db:\n  metrics:\n    image: {tag: v2}\n";
    sandbox.chart("app", "db: {image: {tag: v1}, metrics: {enabled: true}}\nexporter: {image: {tag: v1}}", template);
    let run = sandbox.write("v.yaml", values).plugin(&words("app -f v.yaml --fix")).assert();
    assert!(sandbox.read("v.yaml") == values && stdout(&run).contains("perhaps it belongs beside metrics"), "{run}");
}

#[test]
fn a_misspelt_field_is_not_blamed_on_a_list_that_the_template_does_not_indent() {
    let sandbox = Sandbox::new();
    let template = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n    image: a\n    \
        env:\n    {{- toYaml .Values.env | nindent 4 }}\n";
    let values = "env:\n- name: A\n  value_from: {secretKeyRef: {name: s, key: k}}\n";
    sandbox.chart("app", "env: []", template).write("v.yaml", values);
    sandbox.plugin(&words("app -f v.yaml --fix --strict")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), values.replace("value_from", "valueFrom"));
}

#[test]
fn a_global_is_never_sure_to_belong_under_another_key() {
    let sandbox = Sandbox::new();
    let values = "global:\n  domain: a\n";
    sandbox.chart("app", "server: {global: {every: 1m}}", "a: {{ toJson .Values.server.global }}");
    sandbox.write("v.yaml", values).plugin(&words("app -f v.yaml --fix")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), values);
}

#[test]
fn the_charts_own_member_shows_the_shape_for_one_that_is_added() {
    let sandbox = Sandbox::new();
    let template = "{{ range $name, $route := .Values.routes }}\n---\napiVersion: example.com/v1\nkind: Route\n\
        metadata: {name: {{ $name }}}\nhosts: {{- toYaml $route.hosts | nindent 2 }}\n{{ end }}";
    sandbox.chart("app", "routes: {main: {hosts: []}}", template).write("v.yaml", "routes:\n  more:\n    hosts: a\n");
    sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes --strict")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), "routes:\n  more:\n    hosts:\n      - a\n");
}

#[test]
fn a_value_that_tpl_puts_into_a_map_of_the_wrong_shape_is_not_blamed() {
    let sandbox = Sandbox::new();
    let template = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: a}\nspec:\n  \
        defaultBackend: {service: {name: a, port: {number: 80}}}\n  tls:\n{{ tpl (toYaml .Values.tls | indent 4) $ }}\n";
    let values = "site: {own: {host: a.example}}\ntls:\n  hosts: ['{{ .Values.site.own.host }}']\n";
    sandbox.chart("app", "tls: []", template).write("v.yaml", values);
    assert_eq!(entry(&sandbox.report(&words("app -f v.yaml")), "site.own.host")["verdict"], "used");
    sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes --strict")).assert().success();
}

#[test]
fn a_value_that_moves_as_it_is_stays_as_it_is() {
    let sandbox = Sandbox::new();
    let template = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ .Values.account.name }}\n";
    sandbox.chart("app", "account: {name: a}", template).write("v.yaml", "acount:\n  name: '1'\n");
    sandbox.plugin(&words("app -f v.yaml --fix --unsafe-fixes")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), "account:\n  name: '1'\n");
}

#[test]
fn a_move_that_the_traces_did_not_reach_is_not_advised() {
    // Each move makes Helm fail, so each takes a trace of its own, and the many other leaves leave few traces.
    let parts = || (0..24).map(|part| format!("part{part}"));
    let defaults: String = parts().map(|part| format!("{part}: {{forbidden: false}}\n")).collect();
    let guard = |part| format!("{{{{ if .Values.{part}.forbidden }}}}{{{{ fail \"no {part}\" }}}}{{{{ end }}}}\n");
    let template = parts().map(guard).collect::<String>()
        + "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {{ toJson .Values.data }}\n";
    let typos: String = parts().map(|part| format!("{part}: {{forbiden: true}}\n")).collect();
    let data: String = (0..10_000).map(|key| format!("  k{key}: v\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.chart("app", &defaults, &template).write("v.yaml", format!("{typos}data:\n{data}"));
    let report = stdout(&sandbox.plugin(&words("app -f v.yaml --no-manifests")).assert().success());
    assert_eq!(report.matches("# ignored: part").count(), 24, "{report}");
    assert!(report.matches("does not work either").count() < 24, "every move was tried: {report}");
    assert!(!report.contains("write instead"), "{report}");
}
