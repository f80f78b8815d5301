name: agnt
description: Judge a branch by the base commit's workflow, or hand a task to a coding agent that only evidence lets finish

inputs:
  command:
    description: "`verify` or `run`"
    default: verify
  workflow:
    description: Use .agnt/workflows/NAME.json instead of .agnt/workflow.json
  working-directory:
    description: The folder that holds .agnt/
    default: .
  base:
    description: "For `verify`: the commit whose workflow is the gate. Default: the base of the pull request or merge group"
  task:
    description: "For `run`: what to do"
  agent:
    description: "For `run`: the agent for states that name none, installed by an earlier step. Default: claude"
  agent-cmd:
    description: "For `run`: any other agent, as a shell command that reads its prompt on stdin"
  model:
    description: "For `run`: the model for states that name none"
  steps:
    description: "For `run`: allow ten times this many model turns"
  allow:
    description: "For `run`: further commands that the agent may run, as leading words, one to a line"

outputs:
  exit-code:
    description: agnt's exit code. The step fails unless it is 0, so also for 15, an acceptance with a caveat
    value: ${{ steps.agnt.outputs.exit-code }}
  reports:
    description: "For `run`: a folder that holds report.md, report.json and report.html"
    value: ${{ steps.agnt.outputs.reports }}

runs:
  using: composite
  steps:
    # In the action's own folder, so that the branch's Cargo configuration has no say in the build.
    - name: Build agnt
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        RUSTUP_TOOLCHAIN: 1.95.0
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
        cargo install --locked --path . --root "$RUNNER_TEMP/agnt" --target-dir "$RUNNER_TEMP/agnt/target"
        echo "$RUNNER_TEMP/agnt/bin" >>"$GITHUB_PATH"
    - name: Run agnt
      id: agnt
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_WORKFLOW: ${{ inputs.workflow }}
        INPUT_BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_AGENT_CMD: ${{ inputs.agent-cmd }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_STEPS: ${{ inputs.steps }}
        INPUT_ALLOW: ${{ inputs.allow }}
      run: bash "$GITHUB_ACTION_PATH/.ci/action.sh"
