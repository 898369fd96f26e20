- id: helm-values-why
  name: helm values-why
  description: Fails on Helm values that no template reads, or that do not work as meant.
  # The script builds with --locked, which `language: rust` cannot.
  language: script
  entry: scripts/pre-commit-hook --strict --no-manifests
  # A release draws on files that the commit leaves alone, so the whole repository is read.
  args: [--from, .]
  pass_filenames: false
  # A chart or a release may read a file of any name.
  files: .
