# Both hooks run the installed plugin: pre-commit cannot build a Cargo workspace.
# They take folders in `args`, not the changed files, since a Cluster is checked against a class in another file.
# With none they check the targets of capi-check.yaml, or else the whole repository.
- id: capi-check-validate
  name: capi-check validate
  description: Check that the Cluster API manifests will be admitted
  language: script
  entry: packaging/hooks/validate
  files: \.(ya?ml|json)$
  pass_filenames: false
- id: capi-check-plan
  name: capi-check plan
  description: Show which Machines the commit replaces, and stop it when a gate is crossed
  language: script
  entry: packaging/hooks/plan
  # pre-commit does not count a deleted file as a change.
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
