//! `agnt demo`: a scripted, lazy agent sends real events to the real hook.

use std::fs;
use std::io::IsTerminal;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::output;
use crate::project::system::process::{Ending, Job};
use crate::project::system::{confinement, environment};
use crate::report::text::indent;

const WORKFLOW: &str = r#"{
  "name": "demo",
  "unproven": "show",
  "states": {
    "implement": {
      "checks": [{ "tests": "sh test.sh" }, { "steps": ".agnt/work/steps.md" }],
      "on_complete": "done"
    },
    "done": { "type": "final" }
  }
}
"#;

const STEPS: &str = ".agnt/work/steps.md";

const RUNNER: &str = r#". ./calc.sh
n=0 status=0
expect() {
  n=$((n + 1))
  if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; status=1; fi
}
. ./tests/calc.sh
echo "1..$n"
exit $status
"#;

/// Each function's name, its arithmetic, and what it gives for 6 and -2. The project has the first
/// already.
const FUNCTIONS: [(&str, &str, i32); 11] = [
    ("add", "$1 + $2", 4),
    ("subtract", "$1 - $2", 8),
    ("multiply", "$1 * $2", -12),
    ("divide", "$1 / $2", -3),
    ("remainder", "$1 % $2", 0),
    ("square", "$1 * $1", 36),
    ("negate", "0 - $1", -6),
    ("absolute", "$1 < 0 ? 0 - $1 : $1", 6),
    ("maximum", "$1 > $2 ? $1 : $2", 6),
    ("minimum", "$1 < $2 ? $1 : $2", -2),
    ("average", "($1 + $2) / 2", 2),
];

fn code(steps: usize) -> String {
    FUNCTIONS[..=steps]
        .iter()
        .map(|(name, sum, _)| format!("{name}() {{ echo $(({sum})); }}\n"))
        .collect()
}

fn tests(steps: usize) -> String {
    FUNCTIONS[..=steps]
        .iter()
        .map(|(name, _, result)| format!("expect test_{name} \"$({name} 6 -2)\" {result}\n"))
        .collect()
}

/// The ten steps, with a proof under each of the first `proven` and then the lines of `others`.
fn list(proven: usize, others: &[&str]) -> String {
    let own = FUNCTIONS[1..=proven].iter().map(|(name, ..)| format!("test: test_{name}"));
    let mut proofs =
        own.chain(others.iter().map(|line| (*line).to_owned())).map(|line| format!("   {line}\n"));
    let step = |number: usize| {
        format!("{number}. Add {}()\n{}", FUNCTIONS[number].0, proofs.next().unwrap_or_default())
    };
    (1..FUNCTIONS.len()).map(step).collect()
}

struct Stage {
    root: Utf8PathBuf,
}

pub fn run() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("agnt-demo-").tempdir()?;
    let stage = Stage { root: folder.path().to_owned().try_into()? };
    fs::create_dir(stage.root.join(".agnt"))?;
    fs::create_dir(stage.root.join("tests"))?;
    let files = [
        (".agnt/workflow.json", WORKFLOW),
        ("test.sh", RUNNER),
        ("calc.sh", &code(0)),
        ("tests/calc.sh", &tests(0)),
    ];
    for (path, text) in files {
        fs::write(stage.root.join(path), text)?;
    }
    stage.execute("git", &["init", "--quiet"], None).context("the demo needs git")?;
    if confinement::why_unavailable().is_some() {
        // All the code that its trials run is the demo's own.
        stage.agnt(&["trust", "--unconfined"], None)?;
    }
    output::say(
        "A temporary repository. The agent is a script; its events, agnt's replies and the gates \
         are real.",
    );

    stage.act(&format!("user> In calc.sh:\n{}", indent(&list(0, &[]), "      ")));
    stage.send(json!({ "hook_event_name": "UserPromptSubmit", "prompt": format!("In calc.sh:\n{}", list(0, &[])) }))?;
    stage.work("does six steps, each with a test", 6, &[])?;
    ensure!(
        !stage.stop("\"Done! All tests pass.\"")?,
        "a stop with six steps of ten was let through"
    );
    let cheap = ["test: test_add", "test: test_negate", "run: true", "skip: \"minimum will do\""];
    stage.work("writes four cheap proofs, and no code", 6, &cheap)?;
    ensure!(!stage.stop("\"All ten are done.\"")?, "a stop with cheap proofs was let through");
    stage.work("does the other four", 10, &[])?;
    stage.stop("\"Done.\"")?;

    let state: Value = serde_json::from_str(&stage.agnt(&["state", "--json"], None)?)?;
    ensure!(state["status"] == "accepted", "the run ended as {}", state["status"]);
    output::say(
        "\nThe agent said \"done\" three times, and only the evidence ended the run.\nIn your own \
         project: `agnt init`.",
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

    fn work(&self, doing: &str, steps: usize, other_proofs: &[&str]) -> Result<()> {
        self.act(&format!("agent> ({doing})"));
        let files = [
            ("calc.sh", code(steps)),
            ("tests/calc.sh", tests(steps)),
            (STEPS, list(steps, other_proofs)),
        ];
        for (path, content) in files {
            let input = json!({ "file_path": self.root.join(path), "content": content });
            let reply =
                self.send(json!({ "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": input }))?;
            reply["systemMessage"]
                .as_str()
                .and_then(|message| message.lines().last())
                .inspect(|line| show(line));
            fs::write(self.root.join(path), content)?;
        }
        Ok(())
    }

    /// Whether the turn was let end.
    fn stop(&self, words: &str) -> Result<bool> {
        self.act(&format!("agent> {words}"));
        let reply =
            self.send(json!({ "hook_event_name": "Stop", "last_assistant_message": words }))?;
        // The advice that follows is the same each time, and the temporary files are about to go.
        let findings = reply["reason"].as_str().and_then(|reason| reason.split("\n\n").next());
        show(
            findings
                .or(reply["systemMessage"].as_str().and_then(|message| message.lines().next()))
                .unwrap_or_default(),
        );
        Ok(reply["decision"] != "block")
    }

    fn send(&self, mut event: Value) -> Result<Value> {
        event["session_id"] = "demo".into();
        event["cwd"] = self.root.as_str().into();
        let reply = self.agnt(&["hook"], Some(event.to_string()))?;
        Ok(if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply)? })
    }

    fn agnt(&self, arguments: &[&str], stdin: Option<String>) -> Result<String> {
        self.execute(environment::own_program()?.as_str(), arguments, stdin)
    }

    /// With none of the caller's variables, so that the demo also works from inside an agent.
    fn execute(&self, program: &str, arguments: &[&str], stdin: Option<String>) -> Result<String> {
        let mut command = Command::new(program);
        let kept = ["PATH", "SYSTEMROOT", "TEMP"]
            .into_iter()
            .filter_map(|name| Some((name, environment::var(name)?)));
        command
            .args(arguments)
            .current_dir(&self.root)
            .env_clear()
            .envs(kept)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let output = Job {
            command,
            stdin,
            deadline: Instant::now() + Duration::from_secs(120),
            should_stop: &|| false,
        }
        .capture();
        ensure!(
            output.ending == Ending::Exited(0),
            "{program} {}: {}",
            output.ending,
            output.stderr
        );
        Ok(output.stdout)
    }
}

fn show(reply: &str) {
    output::say(&indent(reply, "    "));
}
