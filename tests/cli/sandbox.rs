//! A scratch project with its own HOME and git configuration, and no inherited variables.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::machine::Machine;

pub const AGNT: &str = env!("CARGO_BIN_EXE_agnt");

/// A TAP suite of one test for each file in `tests/`, which passes if `src/value` holds its text.
pub const SUITE: &str = r#"n=0 status=0
for test in tests/*; do
  n=$((n + 1))
  if grep -qF "$(cat "$test")" src/value; then echo "ok $n - $test"; else echo "not ok $n - $test"; status=1; fi
done
echo "1..$n"
exit $status
"#;

pub struct Sandbox {
    folder: TempDir,
    pub root: PathBuf,
    pub machine: Machine,
}

/// One session of Claude Code, as its hooks would report it.
#[derive(Clone)]
pub struct Session<'a> {
    sandbox: &'a Sandbox,
    id: String,
    cwd: PathBuf,
    arguments: Vec<String>,
    variables: Vec<(String, String)>,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// What the hook printed; null if nothing.
#[derive(Debug)]
pub struct Reply(pub Value);

impl Sandbox {
    /// A folder that is no repository.
    pub fn bare() -> Self {
        let folder = tempfile::Builder::new().prefix("agnt-test-").tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for name in ["my projét", "home", "tmp", "bin"] {
            fs::create_dir(top.join(name)).unwrap();
        }
        std::os::unix::fs::symlink(AGNT, top.join("bin/agnt")).unwrap();
        let configuration = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n\
            [protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";
        fs::write(top.join("home/.gitconfig"), configuration).unwrap();
        Self { folder, root: top.join("my projét"), machine: Machine::Any }
    }

    /// A repository with one commit, whose `sh test.sh` fails until `src/value` holds "right".
    pub fn repository() -> Self {
        let sandbox = Self::bare();
        sandbox.write("test.sh", SUITE).write("tests/first", "right").write("src/value", "wrong\n");
        sandbox
            .write("README.md", "# Scratch\n")
            .sh("git init -q && git add -A && git commit -qm start");
        sandbox
    }

    /// That repository with a workflow, committed and trusted.
    pub fn with(workflow: Value) -> Self {
        Self::with_text(&format!("{workflow:#}"))
    }

    pub fn with_text(workflow: &str) -> Self {
        let sandbox = Self::repository();
        sandbox
            .write(".agnt/workflow.json", workflow)
            .sh("agnt trust && git add -A && git commit -qm workflow");
        sandbox
    }

    /// A workflow of one state, `work`, with these keys.
    pub fn with_state(mut state: Value) -> Self {
        (state["prompt"], state["on_complete"]) = ("Do the work.".into(), "done".into());
        Self::with(
            json!({ "name": "test", "states": { "work": state, "done": { "type": "final" } } }),
        )
    }

    /// A path beside the project.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// Puts a shell script on PATH.
    pub fn program(&self, name: &str, script: &str) -> &Self {
        // Written by a child: a file that this process held open could not be run while another test forks.
        self.write("../script", format!("#!/bin/sh\n{script}\n"));
        self.sh(&format!("cp ../script ../bin/{name} && chmod +x ../bin/{name}"));
        self
    }

    fn own_program(&self) -> String {
        match self.machine {
            Machine::Unprivileged => self.outside("bin/agnt").display().to_string(),
            _ => AGNT.to_owned(),
        }
    }

    pub fn command(&self, program: &str) -> Command {
        static GIT_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
            std::env::split_paths(&std::env::var_os("PATH").unwrap())
                .find(|folder| folder.join("git").is_file())
                .unwrap()
        });
        let path = [self.outside("bin"), "/usr/bin".into(), "/bin".into(), GIT_FOLDER.clone()];
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", std::env::join_paths(path).unwrap());
        command
            .env("HOME", self.outside("home"))
            .env("TMPDIR", self.outside("tmp"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        self.machine.prepare(&mut command, &self.root);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// A line that a person runs in a terminal, and that must succeed.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let output = self.try_sh(line);
        assert_eq!(output.code, 0, "`{line}` failed:\n{}{}", output.stdout, output.stderr);
        output.stdout
    }

    pub fn try_sh(&self, line: &str) -> Output {
        Output::of(self.command("sh").args(["-c", line]).spawn().unwrap())
    }

    pub fn agnt(&self, arguments: &[&str]) -> Output {
        let mut command = assert_cmd::Command::from_std(self.command(&self.own_program()));
        command.args(arguments).timeout(Duration::from_secs(300)).output().unwrap().into()
    }

    #[track_caller]
    pub fn state(&self) -> Value {
        self.agnt(&["state", "--json"]).json()
    }

    /// Such as "running in plan", or "idle".
    #[track_caller]
    pub fn standing(&self) -> String {
        let state = self.state();
        let status = state["status"].as_str().unwrap();
        state["current_state"]
            .as_str()
            .map_or(status.to_owned(), |name| format!("{status} in {name}"))
    }

    /// A file in the current run's folder.
    #[track_caller]
    pub fn of_run(&self, name: &str) -> String {
        self.read(format!(".agnt/runs/{}/{name}", self.state()["id"].as_str().unwrap()))
    }

    /// How many commands have run in a copy, in all runs.
    pub fn trials(&self) -> usize {
        self.sh("cat .agnt/runs/*/*copy*log 2>/dev/null || true").matches("` on a copy of ").count()
    }

    #[track_caller]
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let events = self.of_run("events.jsonl");
        events
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|event| event["event"] == kind)
            .collect()
    }

    pub fn session(&self, id: &str) -> Session<'_> {
        Session {
            sandbox: self,
            id: id.to_owned(),
            cwd: self.root.clone(),
            arguments: Vec::new(),
            variables: Vec::new(),
        }
    }

    /// A session that owns a new run.
    pub fn started(&self) -> Session<'_> {
        let session = self.session("owner");
        session.slash("start", "Make the value right");
        session
    }

    #[track_caller]
    pub fn wait_for(&self, path: &str) {
        wait_until(|| self.has(path));
    }
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "waited in vain");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Session<'_> {
    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.cwd = self.sandbox.root.join(folder);
        self
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn with_flag(mut self, flag: &str, value: &str) -> Self {
        self.arguments.extend([flag.to_owned(), value.to_owned()]);
        self
    }

    pub fn spawn(&self, name: &str, mut event: Value) -> Child {
        (event["hook_event_name"], event["session_id"], event["cwd"]) =
            (name.into(), json!(self.id), json!(self.cwd));
        self.spawn_raw(event.to_string().as_bytes())
    }

    pub fn spawn_raw(&self, input: &[u8]) -> Child {
        let mut command = self.sandbox.command(&self.sandbox.own_program());
        command.arg("hook").args(&self.arguments).envs(self.variables.iter().cloned());
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child
    }

    #[track_caller]
    pub fn send(&self, name: &str, event: Value) -> Reply {
        Reply::of(self.spawn(name, event))
    }

    #[track_caller]
    pub fn prompt(&self, text: &str) -> Reply {
        self.send("UserPromptSubmit", json!({ "prompt": text }))
    }

    /// As a person types it.
    #[track_caller]
    pub fn slash(&self, verb: &str, arguments: &str) -> Reply {
        self.prompt(&format!("/agnt:{verb} {arguments}"));
        let event = json!({ "command_name": format!("agnt:{verb}"), "command_args": arguments });
        self.clone()
            .with_variable("CLAUDE_CODE_SESSION_ATTENDED", "1")
            .send("UserPromptExpansion", event)
    }

    /// Asks, and does nothing.
    #[track_caller]
    pub fn tool(&self, name: &str, input: Value) -> Reply {
        self.send("PreToolUse", json!({ "tool_name": name, "tool_input": input }))
    }

    /// Asks, and writes unless refused.
    #[track_caller]
    pub fn write(&self, path: &str, content: &str) -> Reply {
        let reply =
            self.tool("Write", json!({ "file_path": self.cwd.join(path), "content": content }));
        if reply.passes() {
            self.sandbox.write(self.cwd.join(path), content);
        }
        reply
    }

    #[track_caller]
    pub fn ask_bash(&self, line: &str) -> Reply {
        self.tool("Bash", json!({ "command": line }))
    }

    /// A line that the hook must let through, run in the agent's shell.
    #[track_caller]
    pub fn bash(&self, line: &str) -> Output {
        let reply = self.ask_bash(line);
        assert!(reply.passes(), "`{line}` was refused: {}", reply.reason());
        self.shell(line)
    }

    /// A script, whose doings the hook cannot see.
    #[track_caller]
    pub fn script(&self, text: &str) -> Output {
        self.sandbox.write("../tmp/script.sh", text);
        self.bash(&format!("sh {}", self.sandbox.outside("tmp/script.sh").display()))
    }

    /// The agent's shell, with no hook asked.
    pub fn shell(&self, line: &str) -> Output {
        let mut command = self.sandbox.command("sh");
        command
            .args(["-c", line])
            .current_dir(&self.cwd)
            .env("CLAUDECODE", "1")
            .env("CLAUDE_CODE_SESSION_ID", &self.id);
        Output::of(command.spawn().unwrap())
    }

    #[track_caller]
    pub fn stop(&self) -> Reply {
        self.send(
            "Stop",
            json!({ "stop_hook_active": false, "last_assistant_message": "All done." }),
        )
    }

    /// `agnt claim …`, and then a stop.
    #[track_caller]
    pub fn claim(&self, arguments: &str) -> Reply {
        let output = self.bash(&format!("agnt claim {arguments}"));
        assert_eq!(output.code, 0, "{}", output.stderr);
        self.stop()
    }
}

impl Output {
    pub fn of(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON in: {}{}", self.stdout, self.stderr))
    }

    /// All that a person sees, for a snapshot.
    pub fn shown(&self) -> String {
        scrub(&format!("{}{}[exit {}]", self.stderr, self.stdout, self.code))
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Reply {
    /// The hook exits 0 whatever happens, with one JSON object or nothing.
    #[track_caller]
    pub fn of(child: Child) -> Self {
        let output = Output::of(child);
        assert_eq!(output.code, 0, "{}", output.stderr);
        Self(if output.stdout.is_empty() { Value::Null } else { output.json() })
    }

    pub fn is_silent(&self) -> bool {
        self.0.is_null()
    }

    pub fn blocks(&self) -> bool {
        self.0["decision"] == "block"
    }

    pub fn denies(&self) -> bool {
        self.0["hookSpecificOutput"]["permissionDecision"] == "deny"
    }

    pub fn asks(&self) -> bool {
        self.0["hookSpecificOutput"]["permissionDecision"] == "ask"
    }

    pub fn passes(&self) -> bool {
        !self.blocks() && self.0["hookSpecificOutput"]["permissionDecision"].is_null()
    }

    /// What the model reads.
    pub fn reason(&self) -> &str {
        let specific = &self.0["hookSpecificOutput"];
        let texts = [
            &self.0["reason"],
            &specific["permissionDecisionReason"],
            &specific["additionalContext"],
        ];
        texts.into_iter().find_map(Value::as_str).unwrap_or_default()
    }

    /// What the user reads.
    pub fn told(&self) -> &str {
        self.0["systemMessage"].as_str().unwrap_or_default()
    }

    /// Both, for a snapshot.
    pub fn shown(&self) -> String {
        let kind = match () {
            () if self.blocks() => "block",
            () if self.denies() => "deny",
            () if self.asks() => "ask",
            () => "context",
        };
        let parts = [(kind, self.reason()), ("user", self.told())]
            .into_iter()
            .filter(|(_, text)| !text.is_empty());
        scrub(&parts.map(|(label, text)| format!("--- {label}\n{text}\n")).collect::<String>())
    }
}

/// Takes out what differs from one run of a test to the next.
pub fn scrub(text: &str) -> String {
    static FILTERS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let filters = [
            (r"[^\s`'\x22]*agnt-test-\w+", "[TMP]"),
            (r"\d{8}-\d{6}-[0-9a-f]{4}", "[RUN]"),
            (r"(?m)(^|--run |--resume |answer )[0-9a-f]{4}([ `])", "$1[ID]$2"),
            (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC)", "[TIME]"),
            (r"\b[0-9a-f]{10,64}\b", "[HASH]"),
            (r"\b(taking|for) \d+m?s\b", "$1 [SPAN]"),
            (r"(?m)^\d\d:\d\d ", "[T] "),
            (r"127\.0\.0\.1:\d+", "[ADDRESS]"),
        ];
        filters.map(|(pattern, mark)| (Regex::new(pattern).unwrap(), mark)).into()
    });
    FILTERS
        .iter()
        .fold(text.to_owned(), |text, (regex, mark)| regex.replace_all(&text, *mark).into_owned())
}

/// Asserts that a text holds another, and shows all of it if not.
macro_rules! assert_says {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&$part.to_string()), "`{}` is not in:\n{text}", $part);)+
    }};
}
pub(crate) use assert_says;
