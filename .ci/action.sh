#!/usr/bin/env bash
# What action.yml runs once agnt is built. Inputs arrive as INPUT_* variables and are only ever data.
set -euo pipefail

options=()
option() { [ -z "$2" ] || options+=("--$1=$2"); }

verify() {
  option base "$INPUT_BASE"
  # The bash 3.2 of macOS takes an empty array for an unset variable.
  agnt verify ${options[@]+"${options[@]}"} || code=$?
}

run() {
  option agent "$INPUT_AGENT"
  option agent-cmd "$INPUT_AGENT_CMD"
  option model "$INPUT_MODEL"
  option steps "$INPUT_STEPS"
  while read -r words; do option allow "$words"; done <<<"$INPUT_ALLOW"
  agnt run ${options[@]+"${options[@]}"} --task-file - <<<"$INPUT_TASK" || code=$?

  # Any other code means that no run began, so there is nothing to report.
  case $code in 0 | 1[0-5]) ;; *) return ;; esac
  local reports
  reports=$(mktemp -d "$RUNNER_TEMP/agnt-reports.XXXXXX")
  for format in md json html; do
    agnt report --format "$format" -o "$reports/report.$format"
  done
  cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
  echo "reports=$reports" >>"$GITHUB_OUTPUT"
}

code=0
option workflow "$INPUT_WORKFLOW"
case $INPUT_COMMAND in
  verify) verify ;;
  run) run ;;
  *)
    echo "error: the input 'command' must be 'verify' or 'run'" >&2
    code=2
    ;;
esac
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit "$code"
