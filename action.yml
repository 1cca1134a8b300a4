name: capi-check
description: Say which Machines a Cluster API change replaces, and fail when a gate is crossed
branding: {icon: check-circle, color: blue}

inputs:
  files:
    description: The manifests, one file or folder a line
    required: true
  base-ref:
    description: The commit to plan against. Not used when base or state is given
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  base:
    description: The manifests applied last, one file or folder a line
    default: ""
  state:
    description: Snapshots of the management cluster, one a line
    default: ""
  args:
    description: More arguments for plan, separated by spaces, such as --max-replace 10% --prune
    default: ""
  comment:
    description: Post the plan on the pull request. Needs write permission for pull requests
    default: "false"
  install:
    description: Download the plugin from this action's release. Set it to false when the plugin is on the PATH
    default: "true"
  token:
    description: The token for the download and the comment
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
        ARGS: ${{ inputs.args }}
    - if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request && steps.plan.outputs.markdown }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/comment"'
      env:
        FILES: ${{ inputs.files }}
        MARKDOWN: ${{ steps.plan.outputs.markdown }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
