{{ define "echo" }}{{ . }}{{ end }}
{{ define "countdown" }}{{ . }}{{ if gt (int .) 0 }}{{ include "countdown" (sub . 1) }}{{ end }}{{ end }}
{{ define "bump" }}{{ $_ := set . "n" (add1 .n) }}{{ .n }}{{ end }}
