// OpenCode has no command hooks, so this plugin hands each tool call to `agnt hook`.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";

export const Agnt = async ({ directory }) => {
  const { program, via, mark } = JSON.parse(process.env.AGNT_OPENCODE);
  writeFileSync(mark, "");
  return {
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const input = JSON.stringify({ sessionID, cwd: directory, tool, args });
      const { status, stdout } = spawnSync(program, ["hook", "--via", via], { input, encoding: "utf8" });
      // Throwing refuses the call, and the model reads the message.
      if (status !== 0) throw new Error("[agnt] Refused, because `agnt hook` could not be run.");
      const reply = JSON.parse(stdout || "{}").hookSpecificOutput;
      if (reply?.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason);
    },
  };
};
