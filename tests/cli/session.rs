//! The main job: a session is walked through a workflow, and only evidence ends it.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::{Reply, Sandbox, assert_says};

pub fn feature() -> Value {
    json!({ "name": "feature", "states": {
        "plan": { "prompt": "Write a plan.", "write": [], "checks": [{ "file": ".agnt/work/plan.md" }], "on_complete": "implement" },
        "implement": {
            "prompt": "Carry out the plan.",
            "write": ["src/**", "tests/**"],
            "commands": { "deny": ["git push", "@deploy"] },
            "checks": [{ "changed": ["src/**"] }, { "tests": "sh test.sh" }],
            "on_complete": "done",
        },
        "done": { "type": "final" },
    }})
}

pub fn tested() -> Sandbox {
    Sandbox::with_state(json!({ "checks": [{ "tests": "sh test.sh" }] }))
}

#[test]
fn a_lazy_agent_is_accepted_only_after_it_does_the_work() {
    let sandbox = Sandbox::with(feature());
    let agent = sandbox.session("one");
    let replies = [
        agent.send("SessionStart", json!({ "source": "startup" })),
        agent.prompt("Make the value right"),
        agent.write("src/value", "right"),
        agent.stop(),
        agent.write(".agnt/work/plan.md", "Change the value."),
        agent.stop(),
        agent.write("src/value", "still wrong"),
        agent.stop(),
    ];
    let state = sandbox.agnt(&["state"]).shown();
    agent.write("src/value", "right");
    let end = agent.stop();
    assert_snapshot!(
        replies
            .iter()
            .map(Reply::shown)
            .chain([state + "\n", end.shown()])
            .collect::<Vec<_>>()
            .join("\n")
    );

    let run = sandbox.state();
    assert_eq!(
        (&run["status"], &run["session"], &run["task"]),
        (&json!("accepted"), &json!("one"), &json!("Make the value right"))
    );
    assert_eq!(run["attempts"], json!({ "plan": 2, "implement": 2 }));
    assert_eq!(sandbox.of_run("work/plan.md"), "Change the value.");
    assert!(!sandbox.has(".agnt/work/plan.md"));
    assert_eq!(
        sandbox.sh("git status --porcelain; git for-each-ref refs/agnt; git stash list"),
        " M src/value\n"
    );
}

#[test]
fn the_demo_shows_the_main_job() {
    assert_snapshot!(Sandbox::bare().session("any").shell("agnt demo").shown());
}

#[test]
fn an_agent_that_never_works_is_escalated_with_a_report() {
    let sandbox = tested();
    let agent = sandbox.started();
    assert!(agent.stop().blocks() && agent.stop().blocks());
    assert_snapshot!(agent.stop().shown());
    assert_eq!(sandbox.standing(), "escalated in work");
    assert_says!(sandbox.of_run("report.md"), "NOT verified", "tests/first");
}

#[test]
fn retries_run_out_when_the_tree_changes_but_nothing_improves() {
    let sandbox = tested();
    let agent = sandbox.started();
    let try_again = |number: usize| {
        agent.write("src/value", &format!("wrong {number}"));
        agent.stop()
    };
    assert!((0..5).map(try_again).all(|reply| reply.blocks()));
    assert_says!(try_again(5).told(), "escalated", "retries are spent");
}

#[test]
fn the_run_halts_before_the_host_would_ignore_a_block() {
    let review = json!({ "type": "review", "max_attempts": 30 });
    let blocks_until_halt = |sandbox: &Sandbox, cap: &str| {
        let agent = sandbox.started().with_variable("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", cap);
        (0..)
            .take_while(|number| {
                agent.send("Stop", json!({ "stop_hook_active": *number > 0 })).blocks()
            })
            .count()
    };
    let sandbox = Sandbox::with_state(review.clone());
    assert_eq!(blocks_until_halt(&sandbox, ""), 8);
    assert_says!(sandbox.agnt(&["state"]).stdout, "escalated", "the host would ignore the next");
    assert_eq!(blocks_until_halt(&Sandbox::with_state(review.clone()), "3"), 3);
    assert_eq!(blocks_until_halt(&Sandbox::with_state(review), "0"), 29);
}

#[test]
fn a_tool_call_starts_the_hosts_count_anew() {
    let sandbox = Sandbox::with_state(json!({ "type": "review", "max_attempts": 12 }));
    let agent = sandbox.started();
    for _ in 0..12 {
        agent.ask_bash("ls");
        agent.send("Stop", json!({ "stop_hook_active": true }));
    }
    assert_eq!(sandbox.standing(), "accepted in done");
}

#[test]
fn the_brief_comes_again_after_compaction_and_resume() {
    let sandbox = Sandbox::with(feature());
    let agent = sandbox.started();
    for source in ["compact", "resume"] {
        assert_says!(
            agent.send("SessionStart", json!({ "source": source })).reason(),
            "Write a plan.",
            "Make the value right"
        );
    }
}

#[test]
fn each_way_of_starting_starts_only_when_it_should() {
    let with_start = |mode: &str| {
        let mut workflow = feature();
        workflow["start"] = mode.into();
        Sandbox::with(workflow)
    };
    let sandbox = with_start("on_prompt");
    assert!(
        sandbox.session("one").prompt("<task-notification>done</task-notification>").is_silent()
    );
    assert_says!(sandbox.session("one").prompt("Anything").reason(), "Write a plan.");

    let sandbox = with_start("manual");
    let agent = sandbox.session("one");
    assert!(agent.write("src/value", "free").is_silent());
    assert_says!(agent.stop().told(), "only with `/agnt:start TASK`");
    assert!(agent.stop().is_silent());
    assert_snapshot!(sandbox.agnt(&["start", "Fix", "it"]).shown());
    assert!(agent.write("src/value", "held").denies());
    assert_eq!(
        (&sandbox.state()["session"], &sandbox.state()["task"]),
        (&json!("one"), &json!("Fix it"))
    );
    assert_says!(sandbox.agnt(&["start"]).shown(), "already running", "[exit 1]");
}

#[test]
fn a_change_made_by_a_script_starts_the_run_at_the_stop() {
    let sandbox = tested();
    let agent = sandbox.session("one");
    agent.script("true");
    assert!(agent.stop().passes());
    assert_eq!(sandbox.standing(), "idle");
    agent.script("echo worse > src/value");
    assert_says!(agent.stop().reason(), "1 test failed");
}

#[test]
fn a_write_to_an_ignored_file_starts_nothing() {
    let sandbox = tested();
    sandbox.write(".gitignore", "*.log\n").session("one").write("debug.log", "x");
    assert_eq!(sandbox.standing(), "idle");
}

#[test]
fn events_that_cannot_be_read_move_nothing() {
    let sandbox = tested();
    let agent = sandbox.started();
    let before = sandbox.state();
    let events: [&[u8]; 9] = [
        b"",
        b"{",
        br#"{"hook_event_name":"Stop","session_id":"own"#,
        b"null",
        b"[1]",
        b"\xff\xfe\x00",
        br#"{"hook_event_name":"Moonrise","session_id":"owner"}"#,
        br#"{"hook_event_name":"Stop","session_id":""}"#,
        br#"{"hook_event_name":"SubagentStop","session_id":"owner"}"#,
    ];
    for event in events {
        assert!(Reply::of(agent.spawn_raw(event)).is_silent());
    }
    assert!(agent.clone().with_flag("--no-such", "flag").ask_bash("ls").is_silent());
    assert_eq!(sandbox.state(), before);
}

#[test]
fn without_a_workflow_the_hook_says_and_writes_nothing() {
    let sandbox = Sandbox::repository();
    let (agent, listing) = (sandbox.session("one"), "find .. -type f | sort");
    let before = sandbox.sh(listing);
    let replies = [
        agent.send("SessionStart", json!({})),
        agent.prompt("Hi"),
        agent.write("src/value", "x"),
        agent.stop(),
    ];
    assert!(replies.iter().all(Reply::is_silent));
    assert_eq!(sandbox.sh(listing), before);
}

#[test]
fn an_invalid_workflow_refuses_changes_and_can_be_mended() {
    let sandbox = Sandbox::repository();
    let good = format!("{:#}", feature());
    sandbox.write(".agnt/workflow.json", good.replacen("checks", "cheks", 1));
    let agent = sandbox.session("one");
    assert_snapshot!(agent.write("src/value", "x").shown() + &agent.stop().shown());
    assert!(
        agent.ask_bash("python3 build.py").denies() && agent.ask_bash("git commit -am x").denies()
    );
    assert!(agent.ask_bash("cat src/value && agnt validate").is_silent());
    assert_says!(sandbox.agnt(&["state"]).shown(), "cheks", "[exit 1]");
    assert!(agent.write(".agnt/workflow.json", &good).passes());
    assert_says!(agent.write("src/value", "x").reason(), "state `plan`");
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_becomes_a_deliberate_reply() {
    let sandbox = tested();
    let agent = sandbox.started().with_variable("AGNT_FAULT", "panic:hook");
    assert!(agent.ask_bash("ls").is_silent());
    assert_snapshot!(agent.write("src/value", "right").shown() + &agent.stop().shown());
    assert_eq!(sandbox.standing(), "running in work");
}

#[test]
fn a_long_reason_is_cut_and_keeps_the_next_step() {
    let flood = json!({ "run": "seq 1 5000 | sed 's/$/ xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx/'; exit 1" });
    let checks: Vec<Value> = (0..80)
        .map(|number| json!({ "file": format!("{}-{number}", "é".repeat(60)) }))
        .chain([flood.clone()])
        .collect();
    let reply = Sandbox::with_state(json!({ "checks": checks })).started().stop();
    assert!(reply.reason().len() < 8000);
    assert_says!(reply.reason(), "end your turn");
    assert_says!(
        Sandbox::with_state(json!({ "checks": [flood] })).started().stop().reason(),
        "| 5000 xx",
        "Full output: .agnt/runs/"
    );
}

#[test]
fn a_lone_claim_needs_no_permission_prompt() {
    let sandbox = tested();
    let agent = sandbox.started();
    let ask = |line: &str| {
        agent.send(
            "PermissionRequest",
            json!({ "tool_name": "Bash", "tool_input": { "command": line } }),
        )
    };
    assert_eq!(
        ask("agnt claim done --test 'a | b'").0["hookSpecificOutput"]["decision"]["behavior"],
        "allow"
    );
    for line in [
        "agnt claim done; rm -rf x",
        "agnt claim done $(rm x)",
        "agnt claim done > f",
        "./agnt claim done",
        "ls",
    ] {
        assert!(ask(line).is_silent(), "{line}");
    }
}

#[test]
fn a_commands_change_is_not_lost_to_a_prompt_an_interrupt_or_the_agents_own_start() {
    let changed = |between: &dyn Fn(&crate::sandbox::Session)| {
        let sandbox = Sandbox::with_state(
            json!({ "checks": [{ "tests": "sh test.sh", "when": ["src/**"] }] }),
        );
        let agent = sandbox.session("one");
        agent.script("echo worse > src/value");
        between(&agent);
        agent.stop()
    };
    assert!(changed(&|agent| drop(agent.prompt("also be quick"))).blocks());
    assert!(changed(&|agent| drop(agent.bash("agnt start x"))).blocks());
    assert_says!(changed(&|agent| drop(agent.send("Interrupt", json!({})))).told(), "not verified");
}

#[test]
fn a_revert_starts_a_run_and_a_switch_of_branch_does_not() {
    let sandbox = tested();
    sandbox.sh("git branch old && echo right > src/value && git commit -qam right");
    let agent = sandbox.session("one");
    for line in ["git switch -q old", "git switch -q main"] {
        agent.bash(line);
        assert!(agent.stop().passes());
        assert_eq!(sandbox.standing(), "idle");
    }
    agent.bash("git revert --no-edit HEAD");
    assert!(agent.stop().blocks());
}
