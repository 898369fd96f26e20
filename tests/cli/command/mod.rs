//! What goes in on the command line, and what comes out.

mod advice;
mod errors;
mod exit_codes;
mod inputs;
mod saved_files;
mod settings;
mod terminal;
mod text;

use crate::support::{HELM4, Helm, Sandbox, words};

/// The chart `shop`, beside `mistakes.yaml`: one value of it is used, one ignored and one inactive.
fn shop_with(helm: Helm) -> Sandbox {
    let sandbox = Sandbox::with(helm);
    let defaults = "replicas: 1\nimage:\n  tag: v1\ningress:\n  enabled: false\n";
    let template = "kind: ConfigMap
metadata:
  namespace: {{ .Release.Namespace }}
data:
  replicas: {{ .Values.replicas | quote }}
  image: shop:{{ .Values.image.tag }}
  {{- if .Values.ingress.enabled }}
  host: {{ required \"name a host\" .Values.ingress.host }}
  {{- end }}
";
    let mistakes = "replicas: 2\nimage:\n  tga: v2\ningress:\n  host: example.com\n";
    sandbox.chart("shop", defaults, template).write("mistakes.yaml", mistakes);
    sandbox
}

fn shop() -> Sandbox {
    shop_with(HELM4)
}
