//! Payloads that no client was seen to send. The captured ones are in `tests/cli/hosts.rs`.

use proptest::prelude::*;
use serde_json::{Map, Value, json};

use super::*;

const CAPTURED: [&str; 7] = [
    include_str!("../../tests/fixtures/payloads/claude/Stop.background-tasks.json"),
    include_str!("../../tests/fixtures/payloads/claude/PreToolUse.Bash.json"),
    include_str!("../../tests/fixtures/payloads/codex/pre-tool-patch-move-delete.json"),
    include_str!("../../tests/fixtures/payloads/gemini/pre-tool-shell.json"),
    include_str!("../../tests/fixtures/payloads/copilot/camel-pre-tool-patch.json"),
    include_str!("../../tests/fixtures/payloads/copilot/stop-subagent.json"),
    include_str!("../../tests/fixtures/payloads/cursor/pre-tool-shell.json"),
];

fn event(payload: &Value) -> Event {
    parse(payload.to_string().as_bytes()).unwrap()
}

#[track_caller]
fn check_action(payload: Value, expected: Action) {
    let EventKind::Tool(call) = event(&payload).kind else { panic!("not a tool call") };
    assert_eq!(call.action, expected);
}

fn opencode(tool: &str, args: Value) -> Value {
    json!({ "sessionID": "s", "tool": tool, "args": args })
}

#[test]
fn opencode_tools_have_kinds() {
    let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n*** End Patch";
    check_action(
        opencode("apply_patch", json!({ "patchText": patch })),
        Action::Edit(vec!["a".into(), "b".into()]),
    );
    check_action(opencode("edit", json!({ "filePath": "a" })), Action::Edit(vec!["a".into()]));
    check_action(opencode("github_create_issue", json!({})), Action::Mcp);
    let line = "cd 'my src'\nls".to_owned();
    let in_folder = opencode("bash", json!({ "command": "ls", "workdir": "my src" }));
    check_action(in_folder, Action::Shell { line, dialect: crate::parse::shell::Dialect::Bash });
}

#[test]
fn copilots_arguments_may_be_json_in_a_string() {
    let payload = json!({ "sessionId": "s", "toolName": "create", "toolArgs": r#"{"path": "a"}"# });
    check_action(payload, Action::Edit(vec!["a".into()]));
}

#[test]
fn a_write_whose_path_cannot_be_read_is_still_a_write() {
    let mut payload: Value = serde_json::from_str(CAPTURED[2]).unwrap();
    for input in [json!(null), json!(7), json!({ "command": [] }), json!({ "command": "no patch" })]
    {
        payload["tool_input"] = input;
        check_action(payload.clone(), Action::Edit(Vec::new()));
    }
}

#[test]
fn half_a_surrogate_pair_hides_no_command() {
    let text =
        CAPTURED[3].replace(r#""command": "ls -la""#, r#""\ud800": 1, "command": "rm \udc00""#);
    let EventKind::Tool(call) = parse(text.as_bytes()).unwrap().kind else {
        panic!("not a tool call")
    };
    assert!(matches!(call.action, Action::Shell { line, .. } if line.starts_with("rm ")));
}

#[test]
fn only_claude_is_asked_and_the_others_refuse() {
    let calls = CAPTURED
        .iter()
        .filter_map(|text| parse(text.as_bytes()))
        .chain([event(&opencode("bash", json!({})))]);
    for call in calls.filter(|event| matches!(event.kind, EventKind::Tool(_))) {
        let reply = render(&call, Reply::act(Act::Ask("May it?".into()))).unwrap();
        let is_refused = reply.contains("\"deny\"") || reply.contains("\"block\"");
        assert_eq!(
            (reply.contains("\"ask\""), is_refused),
            (call.host.agent == Agent::Claude, call.host.agent != Agent::Claude)
        );
    }
}

#[test]
fn a_project_named_like_codexs_transcripts_is_still_claudes() {
    for (path, agent) in [
        ("/home/a/.claude/projects/-src-rollout-tool/1.jsonl", Agent::Claude),
        ("/home/a/.codex/sessions/rollout-1.jsonl", Agent::Codex),
        (r"C:\Users\a\.codex\sessions\rollout-1.jsonl", Agent::Codex),
    ] {
        let stop = json!({ "hook_event_name": "Stop", "session_id": "s", "transcript_path": path });
        assert_eq!(event(&stop).host.agent, agent, "{path}");
    }
}

#[test]
fn every_host_is_described_in_full() {
    for agent in <Agent as clap::ValueEnum>::value_variants() {
        let host = of(*agent);
        assert_eq!(host.agent, *agent);
        assert!(
            !host.programs.is_empty() && !host.shell_variable.is_empty(),
            "{agent:?} needs `programs` and `shell_variable`"
        );
        assert!(DIALECTS.iter().any(|known| known.agent == *agent), "{agent:?} is not in DIALECTS");
    }
}

#[test]
fn the_policy_guards_every_file_that_hooks_are_installed_in() {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::at(Utf8Path::from_path(folder.path()).unwrap());
    for agent in install::agents() {
        let file = project.relative(&install::Site::of_project(agent, &project).path);
        assert!(crate::rules::policy::is_hook_settings(&file), "add {file} to HOOK_SETTINGS");
    }
}

fn odd_value() -> impl Strategy<Value = Value> {
    let fixed = [
        json!(null),
        json!(true),
        json!(-1),
        json!(1e300),
        json!(""),
        json!([]),
        json!([[null]]),
        json!({}),
    ];
    prop_oneof![prop::sample::select(fixed.to_vec()), any::<String>().prop_map(Value::from)]
}

proptest! {
    #[test]
    fn damaged_bytes_never_panic(
        text in prop::sample::select(&CAPTURED[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..4),
    ) {
        let mut bytes = text.as_bytes().to_vec();
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        prop_assert!(parse(&bytes).is_none_or(|event| !event.session.is_empty()));
    }

    #[test]
    fn a_field_of_any_type_never_panics(
        text in prop::sample::select(&CAPTURED[..]),
        field in any::<prop::sample::Index>(),
        value in odd_value(),
    ) {
        let mut payload: Map<String, Value> = serde_json::from_str(text).unwrap();
        let key = payload.keys().nth(field.index(payload.len())).unwrap().clone();
        payload.insert(key, value);
        prop_assert!(parse(Value::from(payload).to_string().as_bytes()).is_none_or(|event| !event.session.is_empty()));
    }
}
