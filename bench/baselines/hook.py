"""A baseline: the least that a Python hook does to hold an Edit to the current state's `write` globs."""

import json
import os
import sys
from fnmatch import fnmatch


def main() -> None:
    event = json.load(sys.stdin)
    with open(".agnt/workflow-state.json") as run, open(".agnt/workflow.json") as workflow:
        globs: list[str] = json.load(workflow)["states"][json.load(run)["current_state"]]["write"]
    path = os.path.relpath(event["tool_input"]["file_path"], event["cwd"])
    matching = [glob for glob in globs if fnmatch(path, glob.removeprefix("!"))]
    if not matching or matching[-1].startswith("!"):
        reply = {"permissionDecision": "deny", "permissionDecisionReason": f"{path} may not change here"}
        print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **reply}}))


main()
