//! Each host's way of approving a plan, from recorded payloads and transcripts.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Reply, Sandbox, Session, assert_says};

const PLAN: &str = "# Plan\n\n1. Add the parser\n2. Write docs\n";
const HANDED_OVER: &str = ".agnt/work/plan.md";
const CLAUDE_START: &str = "claude/SessionStart.plan-approved-with-clear.json";
const CLAUDE_TRANSCRIPT: &str = "transcripts/claude-plan-approved-with-clear.jsonl";
const CODEX_APPROVAL: &str = "codex/UserPromptSubmit.plan-approved.json";
const CODEX_TRANSCRIPT: &str = "transcripts/codex-plan-proposed.jsonl";
const GEMINI_APPROVAL: &str = "gemini/AfterTool.exit_plan_mode.json";
const GEMINI_DRAFT: &str = "gemini/BeforeTool.write_file.in-plan-mode.json";
const COPILOT_APPROVAL: &str = "copilot/PostToolUse.exit_plan_mode.json";

fn project() -> Sandbox {
    Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "tests": "sh test.sh" }] }))
}

fn fixture(name: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/payloads").join(name),
    )
    .unwrap()
}

/// A recorded payload, moved into the sandbox and into the session `one`.
fn payload(sandbox: &Sandbox, name: &str) -> Value {
    let text = fixture(name)
        .replace("/home/dev/project", sandbox.root.to_str().unwrap())
        .replace("/home/dev", sandbox.outside("home").to_str().unwrap());
    let mut payload: Value = serde_json::from_str(&text).unwrap();
    payload["session_id"] = "one".into();
    if payload.get("transcript_path").is_some() {
        payload["transcript_path"] = json!(sandbox.outside("transcript.jsonl"));
    }
    payload
}

fn send_as(session: &Session, payload: &Value) -> Reply {
    Reply::of(session.spawn_raw(payload.to_string().as_bytes()))
}

fn send(sandbox: &Sandbox, name: &str) -> Reply {
    send_as(&sandbox.session("one"), &payload(sandbox, name))
}

fn write_transcript(sandbox: &Sandbox, text: &str) {
    sandbox.write("../transcript.jsonl", text);
}

/// Begins a run with the session's first edit.
#[track_caller]
fn plan_of_run(sandbox: &Sandbox) -> Option<String> {
    sandbox.session("one").write("src/value", "right");
    assert_eq!(sandbox.standing(), "running in work");
    sandbox.has(HANDED_OVER).then(|| sandbox.read(HANDED_OVER))
}

fn cleared_by_claude(sandbox: &Sandbox, transcript: &str) {
    send(sandbox, CLAUDE_START);
    write_transcript(sandbox, transcript);
}

#[test]
fn claudes_plan_arrives_before_the_write_that_begins_the_run() {
    let sandbox = project();
    cleared_by_claude(&sandbox, &fixture(CLAUDE_TRANSCRIPT));
    send(&sandbox, "claude/PreToolUse.Write.json");
    assert_eq!(sandbox.read(HANDED_OVER), PLAN);
}

#[test]
fn claudes_plan_arrives_only_once() {
    let sandbox = project();
    cleared_by_claude(&sandbox, &fixture(CLAUDE_TRANSCRIPT));
    send(&sandbox, "claude/PreToolUse.Write.json");
    sandbox.write(HANDED_OVER, "Revised.");
    send(&sandbox, "claude/PreToolUse.Read.json");
    assert_eq!(sandbox.read(HANDED_OVER), "Revised.");
}

#[test]
fn claudes_plan_reaches_a_running_run_by_the_first_stop() {
    let sandbox = project();
    sandbox.started().send("SessionEnd", json!({ "reason": "clear" }));
    cleared_by_claude(&sandbox, &fixture(CLAUDE_TRANSCRIPT));
    send(&sandbox, "claude/Stop.json");
    assert_eq!(sandbox.read(HANDED_OVER), PLAN);
}

#[test]
fn a_second_registration_does_not_use_up_claudes_plan() {
    let sandbox = project();
    sandbox.started().send("SessionEnd", json!({ "reason": "clear" }));
    cleared_by_claude(&sandbox, &fixture(CLAUDE_TRANSCRIPT));
    let second = sandbox.session("one").with_flag("--via", "claude");
    for name in [CLAUDE_START, "claude/PreToolUse.Read.json"] {
        send_as(&second, &payload(&sandbox, name));
    }
    send(&sandbox, "claude/PreToolUse.Read.json");
    assert_eq!(sandbox.read(HANDED_OVER), PLAN);
}

#[test]
fn a_transcript_that_is_written_late_is_still_read() {
    let sandbox = project();
    send(&sandbox, CLAUDE_START);
    send(&sandbox, "claude/PreToolUse.Read.json");
    write_transcript(&sandbox, "{\"type\":\"mode\",\"mode\":\"normal\"}\n");
    send(&sandbox, "claude/PreToolUse.Read.json");
    write_transcript(&sandbox, &fixture(CLAUDE_TRANSCRIPT));
    send(&sandbox, "claude/PreToolUse.Read.json");
    assert_eq!(plan_of_run(&sandbox).as_deref(), Some(PLAN));
}

#[test]
fn a_plain_clear_approves_nothing() {
    let sandbox = project();
    let typed = json!({ "type": "user", "message": { "content": format!("Implement the following plan:\n\n{PLAN}") } });
    cleared_by_claude(&sandbox, &typed.to_string());
    send(&sandbox, "claude/PreToolUse.Read.json");
    assert_eq!(plan_of_run(&sandbox), None);
}

#[test]
fn resuming_a_session_does_not_approve_its_plan_again() {
    let sandbox = project();
    write_transcript(&sandbox, &fixture(CLAUDE_TRANSCRIPT));
    send(&sandbox, "claude/SessionStart.resume.json");
    send(&sandbox, "claude/PreToolUse.Read.json");
    assert_eq!(plan_of_run(&sandbox), None);
}

#[test]
fn an_unreadable_transcript_refuses_no_call() {
    let sandbox = project();
    send(&sandbox, CLAUDE_START);
    sandbox.sh("mkfifo ../transcript.jsonl");
    let reply = send(&sandbox, "claude/PreToolUse.Bash.json");
    assert!(reply.passes());
    assert_says!(reply.told(), "it is not a file");
}

#[test]
fn codexs_plan_is_the_latest_in_a_long_transcript() {
    let sandbox = project();
    let latest = fixture(CODEX_TRANSCRIPT);
    let earlier = latest.replace("the parser", "a lexer");
    write_transcript(&sandbox, &format!("{}\n{earlier}{latest}", "é".repeat(5 << 20)));
    send(&sandbox, CODEX_APPROVAL);
    assert_eq!(plan_of_run(&sandbox).as_deref(), Some(PLAN));
}

#[test]
fn another_prompt_does_not_approve_codexs_plan() {
    let sandbox = project();
    write_transcript(&sandbox, &fixture(CODEX_TRANSCRIPT));
    send(&sandbox, "codex/user-prompt.json");
    assert_eq!(plan_of_run(&sandbox), None);
}

#[test]
fn codexs_plan_is_not_approved_twice() {
    let sandbox = project();
    let proposal = fixture(CODEX_TRANSCRIPT);
    let approval = proposal.lines().next().unwrap().replace("plan it", "Implement the plan.");
    write_transcript(&sandbox, &format!("{proposal}{approval}\n"));
    send(&sandbox, CODEX_APPROVAL);
    assert_eq!(plan_of_run(&sandbox), None);
}

#[test]
fn codexs_plan_comes_from_a_file_when_the_context_is_cleared() {
    let sandbox = project();
    sandbox.write(
        "../home/.codex/attachments/8b9df851-1fb4-4cbb-8dc6-61137c04867a/approved-plan.md",
        PLAN,
    );
    send(&sandbox, "codex/UserPromptSubmit.plan-approved-with-clear.json");
    assert_eq!(plan_of_run(&sandbox).as_deref(), Some(PLAN));
}

#[test]
fn geminis_plan_comes_from_its_file() {
    let sandbox = project();
    sandbox.write(
        "../home/.gemini/tmp/project/59aae8b1-1f1c-4121-b396-ae234a8a31e9/plans/plan.md",
        PLAN,
    );
    send(&sandbox, GEMINI_APPROVAL);
    assert_eq!(plan_of_run(&sandbox).as_deref(), Some(PLAN));
}

#[test]
fn a_missing_plan_file_is_told() {
    assert_says!(send(&project(), GEMINI_APPROVAL).told(), "not held to it", "plans/plan.md");
}

#[test]
fn copilots_plan_is_its_summary() {
    let sandbox = project();
    send(&sandbox, COPILOT_APPROVAL);
    assert_eq!(plan_of_run(&sandbox).as_deref(), Some(PLAN));
}

#[test]
fn a_plan_that_copilot_is_to_revise_does_not_count() {
    let sandbox = project();
    let mut rejection = payload(&sandbox, COPILOT_APPROVAL);
    rejection["tool_result"]["text_result_for_llm"] = "Plan not approved.".into();
    send_as(&sandbox.session("one"), &rejection);
    assert_eq!(plan_of_run(&sandbox), None);
}

#[test]
fn geminis_draft_begins_no_run() {
    let sandbox = project();
    assert!(send(&sandbox, GEMINI_DRAFT).passes());
    send(&sandbox, "gemini/stop.json");
    assert_eq!(sandbox.standing(), "idle");
}

#[test]
fn geminis_draft_passes_in_a_run() {
    let sandbox = project();
    sandbox.session("one").slash("start", "Make the value right");
    assert!(send(&sandbox, GEMINI_DRAFT).passes());
}

#[test]
fn geminis_draft_passes_under_the_path_of_its_folder() {
    let sandbox = project();
    let session = sandbox
        .session("one")
        .with_variable("GEMINI_PLANS_DIR", "/home/dev/.gemini/tmp/shop/one/plans");
    session.slash("start", "Make the value right");
    let mut draft = payload(&sandbox, GEMINI_DRAFT);
    draft["tool_input"]["file_path"] =
        format!("{}home/dev/.gemini/tmp/shop/one/plans/a.md", "../".repeat(20)).into();
    assert!(send_as(&session, &draft).passes());
}

#[test]
fn a_draft_that_lands_in_the_project_is_sent_back_at_the_stop() {
    let sandbox = project();
    send(&sandbox, GEMINI_DRAFT);
    sandbox.write("plan.md", PLAN);
    let reply = send(&sandbox, "gemini/stop.json");
    assert!(reply.blocks());
    assert_says!(reply.reason(), "plan.md");
}

#[test]
fn a_file_that_the_project_has_is_no_draft() {
    let sandbox = project();
    sandbox.write("plan.md", "Ours.");
    assert!(send(&sandbox, GEMINI_DRAFT).blocks());
}
