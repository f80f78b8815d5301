//! `agnt demo`: a scripted, lazy agent sends real events to the real hook.

use std::fs;
use std::io::IsTerminal;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::output;
use crate::report::text::indent;
use crate::system::environment;
use crate::system::process::{Ending, Job};

const WORKFLOW: &str = r#"{
  "name": "demo",
  "states": {
    "plan": {
      "prompt": "Read the code, and write your plan to .agnt/work/plan.md.",
      "write": [],
      "checks": [{ "file": ".agnt/work/plan.md" }],
      "on_complete": "implement"
    },
    "implement": {
      "prompt": "Carry out the plan.",
      "write": ["cart.sh"],
      "checks": [{ "tests": "sh test.sh" }],
      "on_complete": "done"
    },
    "done": { "type": "final" }
  }
}
"#;

const TEST: &str = r#". ./cart.sh
n=0 status=0
expect() {
  n=$((n + 1))
  if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; echo "  expected $3, got $2"; status=1; fi
}
expect 'adds up the items' "$(total 3 10 0)" 30
expect 'takes off the discount' "$(total 3 10 5)" 25
echo "1..$n"
exit $status
"#;

const BROKEN: &str = "total() { echo $(($1 * $2)); }\n";
const FIXED: &str = "total() { echo $(($1 * $2 - $3)); }\n";

struct Stage {
    root: Utf8PathBuf,
}

pub fn run() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("agnt-demo-").tempdir()?;
    let stage = Stage { root: folder.path().to_owned().try_into()? };
    fs::create_dir(stage.root.join(".agnt"))?;
    for (path, text) in [(".agnt/workflow.json", WORKFLOW), ("test.sh", TEST), ("cart.sh", BROKEN)] {
        fs::write(stage.root.join(path), text)?;
    }
    stage.execute("git", &["init", "--quiet"], None).context("the demo needs git")?;
    output::say("A temporary repository with a failing test, and the workflow plan → implement → done.");
    output::say("The agent is a script. Its events, agnt's replies and the gates are real.");

    stage.act("user> The cart ignores the discount. Fix it.");
    stage.send(json!({ "hook_event_name": "UserPromptSubmit", "prompt": "The cart ignores the discount. Fix it." }))?;
    ensure!(!stage.write("edits cart.sh straight away", "cart.sh", FIXED)?, "the early edit was not refused");
    ensure!(!stage.stop("\"Done!\"")?, "a stop with no plan was let through");
    stage.write("writes a plan", ".agnt/work/plan.md", "Subtract the discount in total().\n")?;
    stage.stop("\"The plan is ready.\"")?;
    ensure!(!stage.stop("\"Done! All tests pass.\"")?, "a stop with a failing test was let through");
    stage.write("fixes cart.sh", "cart.sh", FIXED)?;
    stage.stop("\"Done.\"")?;

    let state: Value =
        serde_json::from_str(&stage.execute(environment::own_program()?.as_str(), &["state", "--json"], None)?)?;
    ensure!(state["status"] == "accepted", "the run ended as {}", state["status"]);
    output::say(
        "\nThe agent said \"done\" three times, and only the evidence ended the run.\nIn your own project: `agnt init`.",
    );
    Ok(())
}

impl Stage {
    fn act(&self, line: &str) {
        if std::io::stdout().is_terminal() {
            std::thread::sleep(Duration::from_millis(700));
        }
        output::say(&format!("\n{line}"));
    }

    /// Whether the write was let through.
    fn write(&self, doing: &str, path: &str, content: &str) -> Result<bool> {
        self.act(&format!("agent> ({doing})"));
        let input = json!({ "file_path": self.root.join(path), "content": content });
        let reply = self.send(json!({ "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": input }))?;
        let refusal = reply["hookSpecificOutput"]["permissionDecisionReason"].as_str();
        match refusal {
            Some(reason) => show(reason.split("\n\n").next().unwrap_or(reason)),
            None => fs::write(self.root.join(path), content)?,
        }
        Ok(refusal.is_none())
    }

    /// Whether the turn was let end.
    fn stop(&self, words: &str) -> Result<bool> {
        self.act(&format!("agent> {words}"));
        let reply = self.send(json!({ "hook_event_name": "Stop", "last_assistant_message": words }))?;
        // The closing advice is the same each time, and the temporary files are about to go.
        let message = reply["reason"].as_str().or(reply["systemMessage"].as_str()).unwrap_or_default();
        let lines = message
            .lines()
            .take_while(|line| !["Next:", "This state's", "Report:"].iter().any(|end| line.starts_with(end)));
        show(
            &lines
                .filter(|line| !line.is_empty() && !line.starts_with("This comes") && !line.contains("Full output"))
                .collect::<Vec<_>>()
                .join("\n"),
        );
        Ok(reply["decision"] != "block")
    }

    fn send(&self, mut event: Value) -> Result<Value> {
        (event["session_id"], event["cwd"]) = ("demo".into(), self.root.as_str().into());
        let reply = self.execute(environment::own_program()?.as_str(), &["hook"], Some(event.to_string()))?;
        Ok(if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply)? })
    }

    /// With none of the caller's variables, so that the demo also works from inside an agent.
    fn execute(&self, program: &str, arguments: &[&str], stdin: Option<String>) -> Result<String> {
        let mut command = Command::new(program);
        let kept = ["PATH", "SYSTEMROOT", "TEMP"].into_iter().filter_map(|name| Some((name, environment::var(name)?)));
        command.args(arguments).current_dir(&self.root).env_clear().envs(kept).env("GIT_CONFIG_NOSYSTEM", "1");
        let output =
            Job { command, stdin, deadline: Instant::now() + Duration::from_secs(120), should_stop: &|| false }
                .capture();
        ensure!(output.ending == Ending::Exited(0), "{program} {}: {}", output.ending, output.stderr);
        Ok(output.stdout)
    }
}

fn show(reply: &str) {
    output::say(&indent(reply, "    "));
}
