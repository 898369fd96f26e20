//! A function or an action that the trace does not know makes only what passes through it `unknown`.

use super::whole_values::judged;

#[test]
fn only_what_passes_through_odd_code_is_unknown() {
    let odd_lines = [
        "wait: {{ newFunction .Values.wait | quote }}",
        "{{ $all := newFunction .Values.wait }}{{ range $all }}{{ .name | nindent 2 }}{{ end }}",
        "{{ if newFunction }}{{ else }}wait: {{ .Values.wait }}{{ end }}",
        "{{ if not (newFunction) }}{{ .Values.wait }}{{ else }}{{ fail `no` }}{{ end }}",
        "{{ $sum := .Values.wait % 2i }}wait: {{ $sum }}",
        "{{ with (.Values.wait ? 1 : 2).field }}a: b{{ end }}",
    ];
    for line in odd_lines {
        let template = format!("size: {{{{ .Values.replicas }}}}\n{line}");
        let found = judged(&template, "replicas=1,wait=1m,replicsa=3", &[]);
        assert_eq!(found, ["used", "unknown", "ignored to replicas"], "{line}");
    }
}

#[test]
fn odd_code_that_could_read_any_value_leaves_all_unknown() {
    let odd_lines = [
        "{{ newFunction . }}",
        "{{ newFunction .Values }}",
        "{{ range .Values }}{{ $_ := newFunction . }}{{ end }}",
        "{{ tpl (newFunction 1) . }}",
        "{{ include (newFunction 1) . }}",
        "{{ index .Values (newFunction 1) }}",
        "{{ include `a` % 2 }}",
        "{{ if .Values.other }}",
    ];
    for line in odd_lines {
        assert_eq!(judged(line, "stray=1", &[]), ["unknown"], "{line}");
    }
}
