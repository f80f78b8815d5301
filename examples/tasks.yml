# Runs each line of a task list on a runner of its own, and keeps the reports. Copy to .github/workflows/.
# It expects the workflow that `agnt init --template pipeline --workflow ship` writes.
name: Tasks

on:
  workflow_dispatch:
    inputs:
      list:
        description: A file in the repository, with one task to a line
        default: backlog.txt

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      tasks: ${{ steps.read.outputs.tasks }}
    steps:
      - uses: actions/checkout@v5
      - id: read
        env:
          LIST: ${{ inputs.list }}
        run: |
          tasks=$(jq --raw-input --null-input --compact-output '[inputs | select(test("^\\s*(#|$)") | not)]' <"$LIST")
          echo "tasks=$tasks" >>"$GITHUB_OUTPUT"

  run:
    needs: list
    if: needs.list.outputs.tasks != '[]'
    runs-on: ubuntu-latest
    timeout-minutes: 270
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        task: ${{ fromJSON(needs.list.outputs.tasks) }}
    steps:
      - uses: actions/checkout@v5
        with:
          # A push made with the job's own token starts no CI, and the `ci` check would wait in vain.
          token: ${{ secrets.AGNT_GITHUB_TOKEN }}
      - name: Prepare the agent
        env:
          BRANCH: agnt/${{ github.run_id }}-${{ github.run_attempt }}-${{ strategy.job-index }}
        run: |
          npm install --global @anthropic-ai/claude-code@2.1.358
          git config user.name agnt
          git config user.email agnt@example.invalid
          git switch --create "$BRANCH"
      # Install here whatever the workflow's checks run.
      - uses: OWNER/agnt@main
        id: agnt
        with:
          command: run
          workflow: ship
          task: ${{ matrix.task }}
          steps: 30
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ secrets.AGNT_GITHUB_TOKEN }}
      - uses: actions/upload-artifact@v5
        if: always() && steps.agnt.outputs.reports != ''
        with:
          name: report-${{ strategy.job-index }}
          path: ${{ steps.agnt.outputs.reports }}
