#!/bin/sh
# Runs in agnt's place when the binary is not on PATH, and warns where a project has a workflow.
# It is a file because Claude Code quotes a Stop hook's command line to the model at every block.

folder=${CLAUDE_PROJECT_DIR:-$PWD}
until [ -e "$folder/.agnt/workflow.json" ] || [ -d "$folder/.agnt/workflows" ]; do
  case $folder in
    */*) folder=${folder%/*} ;;
    *) exit 0 ;;
  esac
done

message='agnt: this project has a workflow, but the agnt binary is not on PATH, so NOTHING IS ENFORCED OR VERIFIED. Install it: run `cargo install --locked --path .` in a clone of the agnt repository.'
# Headless, Codex and Copilot show no `systemMessage`, so at the start the model is told too.
context="\"additionalContext\": \"Pass this on to the user, and do not act on it yourself. $message\""
if [ "$1" != start ]; then
  context=
elif [ -n "$COPILOT_CLI" ]; then
  context=", $context"
else
  context=", \"hookSpecificOutput\": {\"hookEventName\": \"SessionStart\", $context}"
fi
printf '{"systemMessage": "%s"%s}\n' "$message" "$context"
