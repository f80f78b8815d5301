#!/bin/sh
# A baseline: the least that a shell-and-jq hook does to hold an Edit to the current state's `write` globs.
set -euf

path=$(jq -r '.cwd as $cwd | .tool_input.file_path | ltrimstr($cwd + "/")')
globs=$(jq -r --slurpfile run .agnt/workflow-state.json '.states[$run[0].current_state].write[]' .agnt/workflow.json)
verdict=deny
for glob in $globs; do
  # shellcheck disable=SC2254 # It is meant as a pattern.
  case $path in ${glob#!}) case $glob in !*) verdict=deny ;; *) verdict=pass ;; esac ;; esac
done
if [ $verdict = deny ]; then
  jq -cn --arg reason "$path may not change here" \
    '{hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: $reason}}'
fi
