# The format that Helm 3 (from 3.18) and Helm 4 both accept.
name: values-why
version: 0.2.0
usage: explain which values did nothing, and why
description: |-
  Says which values did nothing, why, and what to write instead.
  It takes the arguments of `helm template`. For its flags, run `helm values-why --help`.
platformCommand:
  - command: ${HELM_PLUGIN_DIR}/bin/helm-values-why
  - os: windows
    command: ${HELM_PLUGIN_DIR}\bin\helm-values-why.exe
platformHooks:
  install: &hook
    - command: sh
      args: ["${HELM_PLUGIN_DIR}/scripts/install.sh"]
    - os: windows
      command: powershell
      args: [-NoProfile, -ExecutionPolicy, Bypass, -File, '${HELM_PLUGIN_DIR}\scripts\install.ps1']
  update: *hook
