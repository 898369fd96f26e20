apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-check-{{ randAlpha 6 | lower }}
  annotations:
    helm.sh/hook: test
spec:
  containers:
    - name: check
      image: example/check:1
