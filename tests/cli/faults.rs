//! Kills, races, odd repositories and commands that misbehave.

use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{AGNT, Output, Reply, Sandbox, assert_says, wait_until};
use crate::session::tested;

pub fn is_running(sandbox: &Sandbox, pid: &str) -> bool {
    let is_zombie = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()))
        .is_ok_and(|stat| stat.contains(") Z "));
    !is_zombie && sandbox.try_sh(&format!("kill -0 {pid}")).code == 0
}

/// A chain of states whose gates all pass.
fn chain(length: usize) -> Sandbox {
    let state = |index| {
        (
            format!("s{index}"),
            json!({ "prompt": "Go.", "checks": [{ "run": "test -f README.md" }], "on_complete": format!("s{}", index + 1) }),
        )
    };
    let states: serde_json::Map<_, _> = (0..length)
        .map(state)
        .chain([(format!("s{length}"), json!({ "type": "final" }))])
        .collect();
    Sandbox::with(json!({ "states": states }))
}

#[track_caller]
fn assert_whole(sandbox: &Sandbox, length: usize) {
    let (state, moves) = (sandbox.state(), sandbox.events("moved"));
    assert_eq!(state["status"], "accepted");
    assert_eq!(state["history"], Value::from_iter(moves.iter().map(|event| event["step"].clone())));
    assert_eq!(moves.len(), length);
    assert!(sandbox.events("state_file_restored").is_empty(), "a crash was taken for tampering");
}

#[test]
#[cfg(debug_assertions)]
fn a_kill_at_any_step_of_any_commit_loses_and_doubles_nothing() {
    for point in
        ["commit-begun", "next-written", "witness-written", "witness-renamed", "events-appended"]
    {
        // The start, a claim, a move, and the acceptance.
        for rev in [1, 2, 3, 6] {
            let sandbox = chain(2);
            let agent = sandbox.session("one");
            let mut fault = Some(format!("abort:{point}-{rev}"));
            for _ in 0..6 {
                let doomed =
                    agent.clone().with_variable("AGNT_FAULT", fault.as_deref().unwrap_or_default());
                let output = Output::of(match sandbox.standing().as_str() {
                    "idle" => doomed.spawn(
                        "PreToolUse",
                        json!({ "tool_name": "Write", "tool_input": { "file_path": "a" } }),
                    ),
                    "accepted in s2" => break,
                    _ => doomed.spawn("Stop", json!({})),
                });
                fault = fault.filter(|_| output.code == 0);
            }
            assert_eq!(fault, None, "the kill never happened");
            assert_whole(&sandbox, 2);
        }
    }
}

#[test]
fn kills_at_random_moments_lose_and_double_nothing() {
    let sandbox = chain(25);
    let agent = sandbox.started();
    let mut seed = 7_u64;
    for round in 0.. {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let mut hook = agent.spawn("Stop", json!({}));
        if round < 40 {
            std::thread::sleep(Duration::from_micros((seed >> 33) % 60_000));
            hook.kill().unwrap();
        }
        hook.wait().unwrap();
        // A program that the killed hook was starting holds the gate's lock a moment longer.
        if !matches!(sandbox.state()["status"].as_str(), Some("running" | "verifying")) {
            break;
        }
    }
    assert_whole(&sandbox, 25);
}

#[test]
fn sixty_four_hooks_at_once_start_one_run_and_are_all_counted() {
    let sandbox = tested();
    let agent = sandbox.session("one");
    let call = json!({ "tool_name": "Write", "tool_input": { "file_path": "src/value" } });
    let hooks: Vec<_> = (0..64).map(|_| agent.spawn("PreToolUse", call.clone())).collect();
    let replies: Vec<Reply> = hooks.into_iter().map(Reply::of).collect();
    assert!(replies.iter().all(Reply::passes));
    assert_eq!(replies.iter().filter(|reply| !reply.is_silent()).count(), 1);
    agent.stop();
    assert_eq!(sandbox.state()["verdict"]["mark"]["calls"], 64);
}

#[test]
fn a_stop_that_is_delivered_twice_is_weighed_once() {
    let check = json!({ "run": "touch ../begun; until [ -e ../go ]; do sleep 0.02; done" });
    let sandbox = Sandbox::with_state(json!({ "type": "review", "checks": [check] }));
    let agent = sandbox.started();
    let first = agent.spawn("Stop", json!({}));
    sandbox.wait_for("../begun");
    let heard = || sandbox.sh("cat .git/agnt/session-*.json");
    let (before, second) = (heard(), agent.spawn("Stop", json!({})));
    wait_until(|| heard() != before);
    sandbox.write("../go", "");
    assert!(Reply::of(first).blocks() && Reply::of(second).is_silent());
    assert_eq!(sandbox.state()["visit"]["passes"], 1);
}

#[test]
fn a_cancel_that_races_a_gate_wins_or_loses_whole() {
    for delay in (0..60).step_by(6) {
        let sandbox = chain(1);
        let hook = sandbox.started().spawn("Stop", json!({}));
        std::thread::sleep(Duration::from_millis(delay));
        let status = if sandbox.agnt(&["cancel"]).code == 0 { "cancelled" } else { "accepted" };
        assert!(Reply::of(hook).passes());
        assert_eq!(sandbox.state()["status"], status);
        assert_eq!(sandbox.events("accepted").len() + sandbox.events("halted").len(), 1);
    }
}

#[test]
fn a_signal_during_a_gate_leaves_no_process_and_no_held_lock() {
    for signal in ["TERM", "KILL"] {
        let check = "test -e ../pid || { trap '' TERM; sleep 600 & echo $! > ../p; mv ../p ../pid; wait; }; test -f README.md";
        let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": check }] }));
        let agent = sandbox.started();
        let hook = agent.spawn("Stop", json!({}));
        sandbox.wait_for("../pid");
        sandbox.sh(&format!("kill -s {signal} {}", hook.id()));
        Output::of(hook);
        wait_until(|| !is_running(&sandbox, &sandbox.read("../pid")));
        assert_eq!(sandbox.standing(), "running in work");
        assert_says!(agent.claim("done").told(), "accepted");
    }
}

#[test]
fn a_check_that_leaks_a_child_or_floods_still_ends() {
    let leak = json!({ "run": "sleep 600 & echo $! > ../pid; test -f README.md" });
    let flood = json!({ "run": "head -c 40000000 /dev/zero | tr '\\0' x; printf '\\n\\377\\033[2J the end\\n'; exit 1" });
    let sandbox = Sandbox::with_state(json!({ "checks": [leak, flood] }));
    let reply = sandbox.started().stop();
    assert_says!(reply.reason(), "the end");
    assert!(!reply.reason().contains('\u{1b}'));
    wait_until(|| !is_running(&sandbox, &sandbox.read("../pid")));
    let log = sandbox.sh(
        "wc -c < .agnt/runs/$(ls .agnt/runs)/work.run-2.log; tail -n 1 .agnt/runs/*/work.run-2.log",
    );
    assert!(log.split_whitespace().next().unwrap().parse::<u64>().unwrap() < 11 << 20);
    assert_says!(log, "the end");
}

#[test]
fn a_gate_ends_before_the_hosts_time_out() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "sleep 600" }] }));
    assert_says!(
        sandbox.started().with_flag("--timeout", "1s").stop().reason(),
        "did not finish in time"
    );
}

#[test]
fn when_nothing_can_be_written_nothing_is_accepted_and_nothing_is_lost() {
    let sandbox = chain(1);
    let agent = sandbox.started();
    let before = sandbox.state();
    // A file-size limit fails writes as a full disk does, and also binds root.
    let event = json!({ "hook_event_name": "Stop", "session_id": "owner", "cwd": sandbox.root });
    let full = sandbox.try_sh(&format!("trap '' XFSZ; ulimit -f 0; echo '{event}' | agnt hook"));
    assert_says!(full.json()["systemMessage"], "NOT verified");
    assert_eq!(sandbox.state(), before);

    sandbox.sh("mv .agnt/runs ../runs && touch .agnt/runs");
    assert_says!(agent.stop().told(), "NOT verified", "move the file away");
    assert!(agent.ask_bash("ls").is_silent());
    sandbox.sh("rm .agnt/runs && mv ../runs .agnt/runs");
    agent.stop();
    assert_whole(&sandbox, 1);
}

#[test]
fn a_read_only_agnt_folder_is_said_and_survived() {
    let sandbox = chain(1);
    sandbox.started();
    let event = json!({ "hook_event_name": "Stop", "session_id": "owner", "cwd": sandbox.root });
    // Permissions do not bind root until it gives up the right to override them.
    let drop_rights = if sandbox.sh("id -u") == "0\n" {
        "setpriv --bounding-set=-dac_override --inh-caps=-dac_override"
    } else {
        ""
    };
    let output = sandbox.try_sh(&format!(
        "chmod -R a-w .agnt; echo '{event}' | {drop_rights} agnt hook; chmod -R u+w .agnt"
    ));
    assert_says!(output.json()["systemMessage"], "NOT verified", "Permission denied");
    sandbox.session("owner").stop();
    assert_whole(&sandbox, 1);
}

#[test]
fn without_git_what_needs_a_tree_is_undetermined_and_the_rest_works() {
    let with = |check: Value| {
        let sandbox = Sandbox::bare();
        let states = json!({ "work": { "prompt": "Go.", "write": ["*"], "checks": [check], "on_complete": "done" }, "done": { "type": "final" } });
        sandbox.write(".agnt/workflow.json", json!({ "states": states }).to_string());
        sandbox
    };
    assert_says!(
        with(json!({ "changed": ["*"] })).started().stop().reason(),
        "could not tell",
        "outside a git repository"
    );
    let sandbox = with(json!({ "run": "test -f made" }));
    let agent = sandbox.started();
    assert!(agent.stop().blocks());
    agent.bash("git init -q && touch made");
    assert_says!(agent.stop().told(), "accepted", "stray changes went unchecked");
}

#[test]
fn a_repository_without_a_commit_works() {
    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "changed": ["src/**"] }, { "git": "committed" }] }),
    );
    sandbox.sh("rm -rf .git && git init -q");
    let agent = sandbox.started();
    agent.write("src/value", "right");
    assert_says!(agent.stop().reason(), "made no commit");
    agent.bash("git add -A && git commit -qm first");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_merge_in_progress_is_judged_and_left_as_it_is() {
    let sandbox = Sandbox::with_state(
        json!({ "write": ["src/**"], "checks": [{ "absent": "^<<<<<<<" }, { "tests": "sh test.sh" }] }),
    );
    sandbox.sh("git switch -qc side && echo theirs > src/value && echo more >> README.md && git commit -qam side");
    sandbox.sh("git switch -q main && echo ours > src/value && git commit -qam main");
    let agent = sandbox.started();
    agent.bash("git merge side");
    assert!(agent.stop().blocks());
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
    assert_says!(sandbox.sh("git status --porcelain"), "UU src/value");
}

#[test]
fn a_change_inside_a_submodule_changes_the_tree() {
    let check = json!({ "tests": "grep -q right lib/src/value && echo 'ok 1' && echo 1..1" });
    let sandbox =
        Sandbox::with_state(json!({ "type": "review", "max_attempts": 2, "checks": [check] }));
    sandbox.sh("git clone -q . ../lib && git submodule -q add ../lib lib && git commit -qm lib");
    let agent = sandbox.started().in_folder("lib");
    agent.write("src/value", "right");
    assert_says!(agent.stop().reason(), "pass 2");
    agent.write("src/value", "wrong again");
    assert_says!(agent.stop().reason(), "failed");
}

#[test]
fn gc_and_clean_in_the_middle_of_a_run_lose_no_baseline() {
    let sandbox =
        Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "tests": "sh test.sh" }] }));
    let agent = sandbox.write("README.md", "Never committed.").started();
    agent.write("src/value", "nearly");
    agent.stop();
    agent.script("echo stray > README.md; git gc -q --prune=now; git clean -qfdx");
    agent.bash("agnt restore README.md");
    assert_eq!(sandbox.read("README.md"), "Never committed.");
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted");
    assert_says!(sandbox.of_run("report.md"), "event log was deleted");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_name_that_is_not_utf8_is_a_stray_like_any_other() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    let (sandbox, name) =
        (Sandbox::with_state(json!({ "write": ["src/**"] })), OsStr::from_bytes(b"caf\xe9\n.txt"));
    let agent = sandbox.write(name, "before").started();
    agent.ask_bash("sh test.sh");
    sandbox.write(name, "after");
    assert_says!(agent.stop().reason(), "caf\u{fffd}");
    agent.bash("agnt restore .");
    assert_eq!(sandbox.read(name), "before");
}

#[test]
fn input_past_a_stated_limit_is_refused_by_name() {
    let sandbox = tested();
    let call = json!({ "hook_event_name": "PreToolUse", "session_id": "one", "cwd": sandbox.root, "tool_name": "Write", "tool_input": { "file_path": "a", "content": "X" } });
    let event =
        |size: usize| call.to_string().replace("\"X\"", &format!("\"{}\"", "x".repeat(size)));
    assert_says!(
        Reply::of(sandbox.session("one").spawn_raw(event(65 << 20).as_bytes())).reason(),
        "larger than 64 MB"
    );
    assert!(Reply::of(sandbox.session("one").spawn_raw(event(8 << 20).as_bytes())).passes());
    assert_eq!(sandbox.standing(), "running in work");
    sandbox.write("big.json", " ".repeat(2 << 20));
    assert_says!(sandbox.agnt(&["validate", "big.json"]).shown(), "larger than 1 MB", "[exit 1]");
}

#[test]
fn a_closed_pipe_is_no_panic_and_a_pipe_gets_no_colour() {
    let sandbox = tested();
    sandbox.started().stop();
    for arguments in [&["state"][..], &["report"], &["man"], &["completions", "bash"], &["--help"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            Output::of(sandbox.command(AGNT).args(arguments).stdout(writer).spawn().unwrap());
        assert_eq!((output.code, output.stderr.as_str()), (0, ""));
        assert!(!sandbox.agnt(arguments).stdout.contains('\u{1b}'));
    }
    assert_says!(sandbox.sh("CLICOLOR_FORCE=1 agnt state"), "\u{1b}[");
    assert_says!(sandbox.sh("agnt man"), ".SH \"AGNT CLAIM\"");
}
