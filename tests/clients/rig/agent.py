"""An agent that is only a series of hook events, in a project that `agnt init` has set up."""

import json
import re

from rig import toolchains
from rig.project import Json, Project, given

REASON = "The task asks for this."
Changes = dict[str, str | None]


class Agent:
    def __init__(self, project: Project, files: dict[str, str], *options: str, **keys: object) -> None:
        """`options` go to `agnt init`. Each of `keys` is set in the workflow, or taken out if it is None."""
        self.project = project
        project.git("rm", "-r", "--quiet", "src", "test")
        project.write(files)
        toolchains.provide_python(project)
        toolchains.provide_npm(project)
        if "eslint.config.js" in files:
            project.provide("eslint", given("MORE_RUNNERS", "node_modules/.bin/eslint"))
        if "Cargo.toml" in files:
            toolchains.provide_cargo(project)
        if "go.mod" in files:
            toolchains.provide_go(project)
        project.succeed("agnt", "init", *options)
        workflow = json.loads(project.read(".agnt/workflow.json")) | keys
        workflow = {key: value for key, value in workflow.items() if value is not None}
        project.write({".agnt/workflow.json": json.dumps(workflow)})
        project.succeed("agnt", "trust")
        project.commit({})

    def send(self, name: str, **event: object) -> Json:
        event |= {"hook_event_name": name, "session_id": "one", "cwd": str(self.project.root)}
        return json.loads(self.project.run("agnt", "hook", stdin=json.dumps(event)).stdout or "{}")

    def work(self, task: str, changes: Changes) -> None:
        self.send("UserPromptSubmit", prompt=task)
        self.change(changes)

    def change(self, changes: Changes) -> None:
        for path, text in changes.items():
            file = self.project.root / path
            reply = self.send("PreToolUse", tool_name="Write", tool_input={"file_path": str(file), "content": text})
            assert "permissionDecision" not in reply.get("hookSpecificOutput", {})
            if text is None:
                file.unlink()
            else:
                self.project.write({path: text})

    def stop(self) -> str:
        """What the gate says is missing; empty if nothing is. A review is simply passed through."""
        reason = self.project.stop().get("reason", "")
        if "The run is in state `review`" in reason:
            return self.stop()
        return re.sub(r"\d{8}-\d{6}-\w{4}", "RUN", reason)

    def finish(self) -> list[str]:
        """Gives a reason whenever it is sent back, until the run ends or halts. Returns each sending back."""
        told = []
        while reason := self.stop():
            told.append(reason)
            self.project.succeed("agnt", "claim", "done", REASON)
        return told

    def verdict(self) -> str:
        state = self.project.state()
        if state["status"] != "accepted":
            return "halted"
        return "caveat" if state["caveats"] else "plain"
