name: helm values-why
description: Say which Helm values did nothing, why, and what to write instead.
branding:
  icon: help-circle
  color: blue

inputs:
  chart:
    description: The chart, as `helm template` takes it.
  name:
    description: The release's name.
  values:
    description: Values files, one a line.
  from:
    description: >-
      Flux, Argo CD, Terraform, helmfile or kustomize files or folders, one a line.
      With neither this nor a chart, the whole working folder is read.
  args:
    description: Further arguments, one a line.
  base:
    description: >-
      Compare with the merge base of a git revision, so that only new findings fail and the report says what changes.
      `pull-request` takes the revision from the event. Off by default.
  strict:
    description: Whether an ignored or mismatched value fails the step.
    default: "true"
  output:
    description: The report's format.
    default: github
  output-file:
    description: A file for the report, in place of the log. An error that comes before any report leaves no file.

runs:
  using: composite
  steps:
    - name: Install helm-values-why
      shell: bash
      env:
        # A downloaded action has no git remote. A local one has, and no repository name.
        HELM_VALUES_WHY_REPOSITORY: >-
          ${{ env.HELM_VALUES_WHY_REPOSITORY || github.action_repository && format('{0}/{1}', github.server_url, github.action_repository) || '' }}
      run: sh "$GITHUB_ACTION_PATH/scripts/install.sh"
    - name: Check the values
      shell: bash
      env:
        INPUT_CHART: ${{ inputs.chart }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_OUTPUT_FILE: ${{ inputs.output-file }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
