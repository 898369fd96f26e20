//! The caveats that rest on trials, each beside its harmless twins.

use crate::support::reports::{dotted, entries, list};
use crate::support::{Sandbox, words};

const DEFAULTS: &str = "prefix: shop
login: {create: true, key: word, external: false}
settings: {name: settings}
claim: {create: false, mount: false}
extra: {create: false, mount: false}
board: {create: false}
monitor: {enabled: false}
hosts: [{host: shop.example.com}]
persistence: {enabled: false, inMemory: {enabled: false}}
";

const TEMPLATE: &str = r#"apiVersion: v1
kind: Pod
metadata:
  name: {{ .Values.prefix }}
  annotations:
    hosts: {{ toJson .Values.hosts | quote }}
    disk: {{ if or .Values.persistence.enabled .Values.persistence.inMemory }}some{{ else }}none{{ end }}
spec:
  volumes:
    - {name: settings, configMap: {name: {{ .Values.settings.name }}-all}}
    {{- if .Values.claim.mount }}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    {{- end }}
    {{- if .Values.extra.mount }}
    - name: extra
      configMap:
        name: extra
    {{- end }}
  containers:
    - name: app
      image: app
      env:
        - name: WORD
          valueFrom:
            secretKeyRef:
              name: {{ .Values.login.existing | default (printf "%s-login" .Values.prefix) }}
              key: {{ .Values.login.key }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings-all}
{{- if .Values.login.external }}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: {{ .Values.prefix }}-login}
{{- else if .Values.login.create }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Values.prefix }}-login}
stringData: {word: placeholder}
{{- end }}
{{- if .Values.claim.create }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
{{- range $name := list "extra" "board" }}{{ if (index $.Values $name).create }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}}
{{- end }}{{ end }}
{{- if .Values.monitor.enabled }}{{ if .Capabilities.APIVersions.Has "example.com/v1" }}
---
kind: Monitor
interval: {{ .Values.monitor.interval }}
{{- end }}{{ end }}
"#;

#[test]
fn each_stands_on_the_value_that_causes_it() {
    let sandbox = Sandbox::new();
    sandbox.chart("shop", DEFAULTS, TEMPLATE);
    for (values, expected) in [
        ("login.create=false", "login.create broken-reference"),
        ("claim.create=true,claim.mount=true,prefix=other,login.create=false", "login.create broken-reference"),
        ("login.create=false,login.existing=mine", ""),
        ("login.external=true", ""),
        ("login.key=other", "login.key broken-reference"),
        ("settings.name=other", "settings.name broken-reference"),
        ("claim.create=true", "claim.create unused-object"),
        ("extra.create=true", "extra.create unused-object"),
        ("extra.create=true,extra.mount=true", ""),
        ("board.create=true", ""),
        ("monitor.enabled=true", ""),
        ("hosts[0].host=shop.test", ""),
        ("persistence.enabled=false", ""),
    ] {
        let report = sandbox.report(&words(&format!("shop --no-defaults --set {values}")));
        let mut caveats = Vec::new();
        for entry in entries(&report) {
            let rules = list(&entry["caveats"]).iter().filter_map(|caveat| caveat["rule"].as_str());
            caveats.extend(rules.map(|rule| format!("{} {rule}", dotted(&entry["path"]))));
        }
        assert_eq!(caveats.join(", "), expected, "{values}");
    }
}

#[test]
fn a_binding_is_not_compared_with_another_binding() {
    let binding = |name: &str, account: &str| {
        format!(
            "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {{name: {name}}}\n\
             roleRef: {{kind: ClusterRole, name: view}}\nsubjects:\n- kind: ServiceAccount\n  name: {account}\n"
        )
    };
    let own = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: own}\n";
    let template = format!("{own}{}{}", binding("own", "own"), binding("team", "team-{{ .Values.team }}"));
    let sandbox = Sandbox::new();
    sandbox.chart("app", "team: a", &template);
    let report = sandbox.report(&["app", "--set=team=b"]).to_string();
    assert!(report.contains("team-b") && !report.contains("broken-reference"), "{report}");
}
