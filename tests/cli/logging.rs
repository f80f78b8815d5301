//! `AGNT_LOG=debug`.

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox, Session, assert_says};

fn project() -> Sandbox {
    Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "tests": "sh test.sh" }] }))
}

fn send(session: &Session, name: &str, event: Value) -> Output {
    let session = session.clone().with_variable("AGNT_LOG", "debug");
    let output = Output::of(session.spawn(name, event));
    assert_eq!(output.code, 0, "{}", output.stderr);
    output
}

fn bash(line: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": line } })
}

fn log_of_bash(session: &Session, line: &str) -> String {
    send(session, "PreToolUse", bash(line)).stderr
}

fn log_of_stop(session: &Session) -> String {
    send(session, "Stop", json!({ "stop_hook_active": false })).stderr
}

#[test]
fn nothing_is_printed_when_it_is_off_and_stdout_is_the_same_when_it_is_on() {
    let sandbox = project();
    let owner = sandbox.started();
    for line in ["ls", "echo x > README.md"] {
        let logged = send(&owner, "PreToolUse", bash(line));
        assert_ne!(logged.stderr, "");
        let unset = owner.clone();
        for session in [unset, owner.clone().with_variable("AGNT_LOG", "off")] {
            let quiet = Output::of(session.spawn("PreToolUse", bash(line)));
            assert_eq!((quiet.code, &*quiet.stderr), (0, ""));
            assert_eq!(quiet.stdout, logged.stdout);
        }
    }
    assert_eq!(Output::of(owner.spawn("Stop", json!({}))).stderr, "");
}

#[test]
fn a_tool_call_is_logged_with_its_decision_and_the_reason() {
    let sandbox = project();
    let owner = sandbox.started();
    assert_says!(
        log_of_bash(&owner, "ls src"),
        "agnt debug: claude session owner sent, via plugin, a call of Bash: ls src",
        "by the rules for state `work`, the call is allowed: `ls src`: ",
        "the reply is no objection",
    );
    assert_says!(
        log_of_bash(&owner, "echo x > README.md"),
        "the call is refused: `README.md`",
        "the reply is deny"
    );
}

#[test]
fn it_says_why_an_event_was_ignored() {
    let edit = "echo right > src/value";
    let sandbox = Sandbox::repository();
    assert_says!(log_of_bash(&sandbox.session("me"), edit), "ignored: there is no workflow");

    sandbox.write(".agnt/workflow.json", project().read(".agnt/workflow.json"));
    sandbox.sh("git add -A && git commit -qm workflow");
    assert_says!(log_of_bash(&sandbox.session("me"), edit), "no run begins:", "not trusted");

    sandbox.sh("agnt trust && agnt off");
    assert_says!(log_of_bash(&sandbox.session("me"), edit), "switched agnt off");

    sandbox.sh("agnt on");
    assert_says!(
        log_of_bash(&sandbox.session("me"), edit),
        "a run begins: the call writes a project file"
    );
    assert_says!(log_of_stop(&sandbox.session("other")), "this session does not own run");
}

#[test]
fn a_stop_is_logged_with_its_outcome_and_its_move() {
    let sandbox = project();
    let owner = sandbox.started();
    owner.write("src/value", "still wrong\n");
    assert_says!(log_of_stop(&owner), "the gate of work did not pass", "sent back to work");
    owner.write("src/value", "right\n");
    assert_says!(log_of_stop(&owner), "work → done: the gate passed", "a final state");
}

#[test]
fn secrets_are_masked() {
    let sandbox = project();
    sandbox.write(".env", "DB_PASSWORD=kept-in-a-file\n");
    let owner = sandbox.started().with_variable("MY_API_TOKEN", "kept-in-a-variable");
    let line = "echo kept-in-a-file kept-in-a-variable --password sesame > README.md";
    let log = log_of_bash(&owner, line);
    assert_says!(log, "echo [masked] [masked] --password [masked]");
    assert!(!log.contains("kept-in") && !log.contains("sesame"), "{log}");
    let log = sandbox.try_sh("AGNT_LOG=debug agnt pause it was kept-in-a-file").stderr;
    assert_says!(log, "pause by dev@example.com: it was [masked]");
}

#[test]
fn a_secret_of_a_package_is_masked_outside_a_run() {
    let sandbox = project();
    sandbox.write("api/.env", "DB_PASSWORD=kept-in-a-package\n");
    let log = log_of_bash(&sandbox.session("idle"), "echo kept-in-a-package");
    assert_says!(log, "echo [masked]");
}

#[test]
fn a_users_text_cannot_steer_the_terminal_or_pass_for_a_record() {
    let sandbox = project();
    let log = log_of_bash(&sandbox.started(), "echo '\x1b[2J\r\u{202e}one\ntwo'");
    assert_says!(log, "one two");
    assert!(log.lines().all(|line| line.starts_with("agnt debug: ")), "{log}");
    assert!(!log.contains(['\x1b', '\r', '\u{202e}']), "{log:?}");
}

#[test]
fn the_log_may_be_switched_on_in_the_settings_during_a_run() {
    let sandbox = project();
    let owner = sandbox.started();
    sandbox.write(".claude/settings.local.json", r#"{"env": {"AGNT_LOG": "debug"}}"#);
    let changed = json!({ "file_path": sandbox.root.join(".claude/settings.local.json") });
    assert!(owner.send("ConfigChange", changed).is_silent());
}
