name: capi-check
description: Say which Machines a Cluster API change replaces, and fail when a gate is crossed
branding: {icon: check-circle, color: blue}

inputs:
  files:
    description: The manifests, one file or folder a line. Leave it out for the targets of capi-check.yaml, or when args has -k, --chart, --flux, --argocd or --render
    default: ""
  base-ref:
    description: The commit to plan against, by default that of the event. Not used with base, state or live
    default: ""
  base:
    description: The manifests applied last, one file or folder a line
    default: ""
  state:
    description: Snapshots of the management cluster, one a line
    default: ""
  live:
    description: Plan against the cluster of the runner's kubeconfig, or that of --remote in args
    default: "false"
  args:
    description: More arguments for plan, separated by spaces, such as --max-replace 10% --max-spare-hosts 4 --prune
    default: ""
  comment:
    description: Post the plan on the pull request. Needs write permission for pull requests
    default: "false"
  approvals:
    description: Let a plan past its gates when a reviewer with write rights has approved its digest
    default: "true"
  install:
    description: Download the plugin from this action's release. Set it to false when the plugin is on the PATH
    default: "true"
  token:
    description: The token for the download, the approvals and the comment
    default: ${{ github.token }}

outputs:
  status:
    description: 0 passed, 1 an error finding or a crossed gate, 2 could not run
    value: ${{ steps.plan.outputs.status }}
  markdown:
    description: The path of the report as Markdown
    value: ${{ steps.plan.outputs.markdown }}
  sarif:
    description: The path of the report as SARIF
    value: ${{ steps.plan.outputs.sarif }}
  json:
    description: The path of the report as JSON
    value: ${{ steps.plan.outputs.json }}

# Inputs reach the scripts as variables, so that none is ever read as shell code.
runs:
  using: composite
  steps:
    - if: inputs.install == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/install"'
      env:
        REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ inputs.token }}
    - id: plan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/plan"'
      env:
        FILES: ${{ inputs.files }}
        BASE_REF: ${{ inputs.base-ref }}
        BASE: ${{ inputs.base }}
        STATE: ${{ inputs.state }}
        LIVE: ${{ inputs.live }}
        ARGS: ${{ inputs.args }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        MERGED: ${{ github.event.pull_request.merged }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        APPROVALS: ${{ inputs.approvals }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        APPROVALS_TOKEN: ${{ inputs.token }}
    - if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request && steps.plan.outputs.markdown }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/comment"'
      env:
        SUBJECT: ${{ inputs.files }} ${{ inputs.base }} ${{ inputs.state }} ${{ inputs.live }} ${{ inputs.args }}
        READ_ONLY: ${{ github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]' }}
        MARKDOWN: ${{ steps.plan.outputs.markdown }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
