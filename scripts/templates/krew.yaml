apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: values-why
spec:
  version: v@VERSION@
  homepage: "@REPOSITORY@"
  shortDescription: Say which Helm values did nothing, and why
  description: |
    Takes the arguments of `helm template`, and says which values changed
    nothing in the manifests, why, and what to write instead.
  caveats: |
    It runs `helm`, which must be on PATH.
  platforms:
    - selector:
        matchLabels:
          os: "@OS@"
          arch: "@ARCH@"
      uri: "@URI@"
      sha256: "@SHA256@"
      bin: "@BINARY@"
      files:
        - from: values-why/bin/@BINARY@
          to: .
        - from: values-why/LICENSE
          to: .
