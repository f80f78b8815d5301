//! Every captured payload against the binary, and launching agents where no real client can show it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{Reply, Sandbox, assert_says, scrub};

const SESSION_KEYS: [&str; 4] = ["parent_agent_id", "conversation_id", "sessionId", "session_id"];

fn payloads(host: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/payloads").join(host);
    let mut files: Vec<PathBuf> =
        folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

/// Wording has snapshots of its own; these are of each reply's shape and gist.
fn first_lines(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.lines().next().unwrap_or_default().to_owned(),
        Value::Object(fields) => fields.values_mut().for_each(first_lines),
        _ => {}
    }
}

/// Each payload meets a fresh run that its session owns, in a state that refuses most things.
fn replies(host: &str) -> String {
    let sandbox = Sandbox::with_state(json!({
        "write": ["tests/**"],
        "tools": { "deny": ["read", "search", "list", "web", "delegate"] },
        "commands": { "deny": ["ls", "git", "echo tick", "Get-ChildItem"] },
        "checks": [{ "changed": ["tests/**"] }],
    }));
    let reply = |file: PathBuf| {
        let text = std::fs::read_to_string(&file)
            .unwrap()
            .replace("/home/dev/project", sandbox.root.to_str().unwrap());
        let payload: Value = serde_json::from_str(&text).unwrap();
        let id = SESSION_KEYS.iter().find_map(|key| payload[key].as_str()).unwrap();
        let session = sandbox.session(id);
        sandbox.sh("agnt state reset");
        session.slash("start", "Add a test");
        assert_eq!(sandbox.standing(), "running in work");
        let mut reply = Reply::of(session.spawn_raw(text.as_bytes())).0;
        first_lines(&mut reply);
        let reply = if reply.is_null() { "(silence)".to_owned() } else { reply.to_string() };
        format!("{}\n    {reply}\n", file.file_stem().unwrap().display())
    };
    scrub(&payloads(host).into_iter().map(reply).collect::<String>())
}

#[test]
fn claude() {
    insta::assert_snapshot!(replies("claude"));
}

#[test]
fn codex() {
    insta::assert_snapshot!(replies("codex"));
}

#[test]
fn gemini() {
    insta::assert_snapshot!(replies("gemini"));
}

#[test]
fn copilot() {
    insta::assert_snapshot!(replies("copilot"));
}

#[test]
fn cursor() {
    insta::assert_snapshot!(replies("cursor"));
}

#[test]
fn vscode() {
    insta::assert_snapshot!(replies("vscode"));
}

#[test]
fn vscodes_agent_is_held_to_a_run_that_its_terminal_cannot_end() {
    let sandbox = project();
    let agent = sandbox.session("one").with_flag("--via", "claude");
    let send = |name: &str, mut event: Value| {
        event["timestamp"] = "2026-02-09T10:30:00.000Z".into();
        agent.send(name, event)
    };
    let create = |path: &str| {
        let input = json!({ "filePath": sandbox.root.join(path) });
        send(
            "PreToolUse",
            json!({ "tool_name": "create_file", "tool_input": input, "tool_use_id": "1" }),
        )
    };
    assert!(create("src/value").passes() && create("README.md").denies());
    sandbox.write("src/value", "still wrong");
    assert_eq!(send("Stop", json!({})).0["hookSpecificOutput"]["decision"], "block");
    for verb in ["cancel", "trust"] {
        assert_eq!(sandbox.try_sh(&format!("COPILOT_AGENT=1 agnt {verb}")).code, 1);
    }
    sandbox.write("src/value", "right");
    assert_says!(send("Stop", json!({ "stop_hook_active": true })).told(), "accepted");
}

#[test]
fn the_lead_waits_for_a_teammate_only_while_that_works() {
    let input = json!({ "name": "mate", "description": "Help" });
    let call = json!({ "type": "assistant", "message": { "content": [{ "input": input }] } });
    let result = |result: Value| json!({ "type": "user", "toolUseResult": result });
    let notice = |name: &str| format!(r#"{{"type":"idle_notification","from":"{name}"}}"#);
    let idle = |name: &str| json!({ "type": "user", "message": { "content": notice(name) } });
    let entries = [
        (call, false),
        (result(json!({ "status": "teammate_spawned", "name": "mate" })), true),
        (idle("mate-2"), true),
        (idle("mate"), false),
        (result("Error: refused".into()), false),
        (result(json!({ "routing": { "target": "@mate" } })), true),
        (json!({ "type": "last-prompt", "lastPrompt": notice("mate") }), true),
        (idle("mate"), false),
    ];
    let sandbox = project();
    let agent = sandbox.started();
    let mut transcript = String::new();
    for (number, (entry, waits)) in entries.into_iter().enumerate() {
        transcript += &format!("{entry}\n");
        sandbox.write("../transcript", &transcript).write("src/value", number.to_string());
        let task = json!({ "type": "teammate", "status": "running", "description": "Help" });
        let path = sandbox.outside("transcript");
        let reply =
            agent.send("Stop", json!({ "transcript_path": path, "background_tasks": [task] }));
        assert_eq!(reply.told().contains("still working"), waits, "{entry}: {reply:?}");
    }
}

fn project() -> Sandbox {
    Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "tests": "sh test.sh" }] }))
}

#[test]
fn a_client_that_skipped_the_hook_halts_the_run_however_well_it_did() {
    let sandbox = project();
    sandbox.program("codex", r#"echo right > src/value; echo '{"type":"turn.completed"}'"#);
    assert_says!(
        sandbox.agnt(&["run", "--agent", "codex", "Fix it"]).stdout,
        "without loading agnt's hook"
    );
    assert_eq!(sandbox.state()["halt"]["cause"], "agent_unavailable");
}

#[test]
fn a_client_whose_hooks_are_switched_off_is_not_started() {
    for (host, settings) in [
        ("gemini", r#"{"hooksConfig": {"enabled": false}}"#),
        ("copilot", r#"{"disableAllHooks": true}"#),
    ] {
        let sandbox = project();
        sandbox
            .program(host, "touch ../started")
            .write(format!("../home/.{host}/settings.json"), settings);
        assert_says!(
            sandbox.agnt(&["run", "--agent", host, "Fix it"]).stdout,
            "would run with no limits"
        );
        assert!(!sandbox.has("../started"));
    }
}

#[test]
fn cursor_is_started_only_with_hooks_installed() {
    let sandbox = project();
    let call = r#"{"cursor_version":"1","conversation_id":"c","hook_event_name":"preToolUse","tool_name":"Write","tool_input":{"file_path":"README.md"}}"#;
    let result = r#"{"type":"result","is_error":false,"result":"Done."}"#;
    let script = format!(
        "echo '{call}' | agnt hook --via cursor-user > ../reply; echo right > src/value; echo '{result}'"
    );
    sandbox.program("cursor-agent", &script);
    assert_says!(
        sandbox.agnt(&["run", "--agent", "cursor", "Fix it"]).stdout,
        "agnt install cursor"
    );
    assert!(!sandbox.has("../reply"));
    sandbox.sh("agnt install cursor --user && agnt run --resume");
    assert_says!(sandbox.read("../reply"), r#""permission":"deny""#);
    assert_eq!((sandbox.events("refused").len(), &*sandbox.standing()), (1, "accepted in done"));
}

#[test]
fn what_is_said_before_the_start_fits_the_agent() {
    let sandbox = Sandbox::with(json!({ "name": "test", "budget": { "cost_usd": 2 }, "states": {
        "work": { "prompt": "Work.", "agent": "gemini", "checks": [{ "tests": "sh test.sh" }], "on_complete": "ship" },
        "ship": { "prompt": "Commit.", "checks": [{ "git": "committed" }], "on_complete": "done" },
        "done": { "type": "final" },
    }}));
    sandbox.program("gemini", "exit 41");
    let said = ["", "--allow-all"].map(|flag| {
        let output =
            sandbox.try_sh(&format!("agnt state reset; agnt run --agent codex {flag} Fix it"));
        let mut lines =
            output.stderr.lines().skip_while(|line| !line.starts_with("agnt: the agent"));
        lines
            .next()
            .into_iter()
            .chain(lines.take_while(|line| line.starts_with("  ")))
            .collect::<Vec<_>>()
            .join("\n")
    });
    insta::assert_snapshot!(said.join("\n\n"));
}
