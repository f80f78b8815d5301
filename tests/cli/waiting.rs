//! A stop runs its checks side by side, and none that the agent's own `agnt check` has just run.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::calc::{self, STEPS, is_plainly_accepted};
use crate::sandbox::{Sandbox, Session, assert_says};

/// The tools are stand-ins, which agnt knows by their names. Each notes its runs in `../ran`, and
/// passes in a copy.
fn with_tools(checks: Value, tools: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(json!({ "unproven": "show", "checks": checks }));
    sandbox
        .write(".gitignore", "out/\n")
        .write("../ran", "")
        .sh("git add -A && git commit -qm out");
    for (name, script) in tools {
        sandbox.program(
            name,
            &format!(
                "[ -z \"$AGNT_CHECKOUT\" ] || exit 0\necho {name} >> '{}'\n{script}",
                sandbox.outside("ran").display()
            ),
        );
    }
    sandbox
}

fn usual(pytest: &str, mypy: &str, flake8: &str) -> Sandbox {
    with_tools(
        json!([{ "tests": "pytest" }, { "run": "mypy ." }, { "run": "flake8" }]),
        &[("pytest", &format!("{pytest}\nsh test.sh")), ("mypy", mypy), ("flake8", flake8)],
    )
}

fn mended(sandbox: &Sandbox) -> Session<'_> {
    let agent = sandbox.started();
    agent.write("src/value", "right");
    agent
}

/// The tools that have run, in the order of their names.
fn ran(sandbox: &Sandbox) -> String {
    sandbox.sh("sort ../ran | xargs").trim().to_owned()
}

/// Fails unless that holds within half a minute.
fn until(condition: &str) -> String {
    format!("n=0; until {condition}; do n=$((n + 1)); [ $n -lt 600 ] || exit 9; sleep 0.05; done")
}

#[test]
fn tests_types_and_lint_run_at_once_and_the_status_line_names_them() {
    let meet = until("[ -f ../go ]");
    let sandbox = usual(&meet, &meet, &meet);
    let agent = mended(&sandbox);
    let stop = agent.spawn("Stop", json!({}));
    crate::sandbox::wait_until(|| ran(&sandbox) == "flake8 mypy pytest");
    assert_says!(&sandbox.sh("agnt statusline"), " · now: run: flake8; run: mypy .; tests: pytest");
    assert_says!(&sandbox.sh("agnt state"), "Running now: run: flake8; run: mypy .;");
    sandbox.write("../go", "");
    assert_says!(crate::sandbox::Reply::of(stop).told(), "agnt: accepted.");
    assert!(!sandbox.sh("agnt statusline").contains("now: "));
}

#[test]
fn what_may_use_an_earlier_checks_files_keeps_its_place() {
    let slowly = |file: &str| format!("sleep 0.3; mkdir -p out; touch out/{file}");
    let sandbox = with_tools(
        json!([
            { "run": "tsc" }, { "tests": "jest" }, { "run": "test ! -f out/old-report" },
            { "run": "generate" }, { "run": "eslint ." },
        ]),
        &[
            ("tsc", &slowly("compiled")),
            ("jest", "test -f out/compiled && sleep 0.3 && rm out/old-report && sh test.sh"),
            ("generate", &slowly("generated")),
            ("eslint", "test -f out/generated"),
        ],
    );
    sandbox.write("out/old-report", "");
    assert_says!(mended(&sandbox).stop().told(), "agnt: accepted.");
    assert_eq!(sandbox.sh("xargs < ../ran").trim(), "tsc jest generate eslint");
}

#[test]
fn a_failure_beside_another_check_is_tried_alone_and_leaves_no_caveat() {
    let busy = format!("touch ../busy; {}; rm ../busy", until("[ -f ../a ] && [ -f ../b ]"));
    let crowded = |mark: &str| {
        let wait = until("[ -f ../busy ]");
        format!(
            "if [ ! -f ../{mark} ]; then {wait}; touch ../{mark}; exit 1; fi; [ ! -f ../busy ] || exit 1"
        )
    };
    let sandbox = usual(&crowded("a"), &crowded("b"), &busy);
    assert_says!(
        mended(&sandbox).stop().told(),
        "`pytest` failed beside other checks, and then passed alone"
    );
    assert!(is_plainly_accepted(&sandbox));
    // Alone, the tests run without probes, and then with them for their names.
    assert_eq!(ran(&sandbox), "flake8 mypy mypy pytest pytest pytest");
}

#[test]
fn a_failure_that_stays_is_reported_after_one_more_try() {
    let sandbox = usual(
        "",
        &format!("{}; echo 'a.py:1: error: no'; exit 1", until("grep -q flake8 ../ran")),
        "sleep 0.3",
    );
    assert_says!(mended(&sandbox).stop().reason(), "a.py:1: error: no");
    assert_eq!(
        sandbox.sh("cat .agnt/runs/*/*.log").matches("Again, with no other check running").count(),
        1
    );
}

#[test]
fn after_the_agents_check_the_stop_runs_nothing() {
    for line in ["agnt check", "agnt check 2>&1 | tail -n 20", "cd src && agnt check --json"] {
        let sandbox = usual("", "", "");
        let agent = mended(&sandbox);
        assert_says!(&agent.bash(line).stdout, "1 test passed");
        agent.bash("git diff");
        assert_says!(agent.stop().told(), "agnt: accepted.");
        assert_eq!(ran(&sandbox), "flake8 mypy pytest", "{line}");
    }
}

#[test]
fn work_that_only_commands_did_is_checked_once_too() {
    let sandbox = usual("", "", "");
    let agent = sandbox.session("owner");
    agent.prompt("Mend it");
    agent.script("echo right > src/value");
    assert_snapshot!(agent.bash("agnt check").shown());
    assert_says!(agent.stop().told(), "agnt: accepted.");
    assert_eq!(ran(&sandbox), "flake8 mypy pytest");
}

#[test]
fn whatever_is_not_a_read_voids_the_check() {
    let after: [fn(&Sandbox, &Session); 6] = [
        |sandbox, _| drop(sandbox.session("other").bash("mkdir out && touch out/broken")),
        |sandbox, agent| {
            agent.tool("KillShell", json!({ "shell_id": "1" }));
            sandbox.write("../broken", "the server is gone");
        },
        |_, agent| drop(agent.script("touch ../broken")),
        |_, agent| drop(agent.bash("mkdir out && touch out/broken")),
        |sandbox, _| _ = sandbox.write("src/broken", "by a person"),
        |_, agent| {
            drop(
                agent
                    .tool("mcp__db__drop_table", json!({}))
                    .passes()
                    .then(|| agent.shell("touch ../broken")),
            )
        },
    ];
    for change in after {
        let sandbox = usual("", "", "! ls ../broken src/broken out/broken 2>/dev/null | grep .");
        let agent = mended(&sandbox);
        assert_eq!(agent.bash("agnt check").code, 0);
        change(&sandbox, &agent);
        assert_says!(agent.stop().reason(), "broken");
    }
}

#[test]
fn copilot_ending_a_process_voids_the_check_too() {
    let calls = [
        json!({ "timestamp": "2027-01-01T00:00:00Z", "tool_name": "stop_bash" }),
        json!({ "timestamp": "2027-01-01T00:00:00Z", "tool_name": "kill_terminal", "tool_use_id": "1" }),
    ];
    for call in calls {
        let sandbox = usual("", "", "test ! -f ../server-is-gone");
        let agent = mended(&sandbox);
        assert_eq!(agent.bash("agnt check").code, 0);
        agent.send("PreToolUse", call);
        sandbox.write("../server-is-gone", "");
        assert_says!(agent.stop().reason(), "✗ run: flake8");
    }
}

#[test]
fn a_test_script_that_cannot_be_read_is_not_run_ahead() {
    let sandbox = with_tools(json!([{ "tests": "sh all.sh" }]), &[("prepare", "")]);
    sandbox
        .write("all.sh", "prepare\nsh test.sh\nexit\nif then (\n")
        .sh("git add -A && git commit -qm all");
    assert!(mended(&sandbox).ask_bash("agnt check").passes());
    assert_eq!(ran(&sandbox), "");
}

#[test]
fn the_agents_own_shell_earns_no_pass() {
    let event = r#"{"hook_event_name": "PreToolUse", "session_id": "owner", "tool_name": "Bash", "tool_input": {"command": "agnt check"}}"#;
    let lenient = "export GEMINI_LENIENT=1";
    let lines = [
        format!("{lenient}; agnt check"),
        format!("{lenient}; echo '{event}' | agnt hook; agnt check"),
    ];
    for line in lines {
        let sandbox = usual("", "", "test -n \"$GEMINI_LENIENT\"");
        let agent = mended(&sandbox);
        assert_eq!(agent.script(&line).code, 0);
        assert_says!(agent.stop().reason(), "flake8");
    }
}

#[test]
fn a_command_with_side_effects_is_never_run_by_the_hook_nor_kept() {
    let sandbox = with_tools(
        json!([{ "tests": "pytest" }, { "run": "migrate" }, { "run": "flake8" }]),
        &[("pytest", "sh test.sh"), ("migrate", ""), ("flake8", "")],
    );
    let agent = mended(&sandbox);
    let asking = json!({ "tool_name": "Bash", "tool_input": { "command": "agnt check" } });
    assert!(agent.send("PermissionRequest", asking).is_silent());
    assert!(agent.ask_bash("cd ../tmp && agnt check").passes() && ran(&sandbox).is_empty());
    assert!(agent.ask_bash("agnt check").passes());
    assert_eq!(ran(&sandbox), "pytest");
    assert_eq!(agent.shell("agnt check").code, 0);
    assert_says!(agent.stop().told(), "agnt: accepted.");
    assert_eq!(ran(&sandbox), "flake8 flake8 migrate migrate pytest");
}

#[test]
fn a_second_check_tries_only_what_failed() {
    let sandbox = with_tools(
        json!([{ "tests": "pytest" }, { "run": "flake8" }]),
        &[("pytest", "sh test.sh"), ("flake8", "test -f ../up")],
    );
    let agent = mended(&sandbox);
    assert_eq!(agent.bash("agnt check").code, 1);
    sandbox.write("../up", "");
    assert_eq!(agent.bash("agnt check").code, 0);
    assert_says!(agent.stop().told(), "agnt: accepted.");
    assert_eq!(ran(&sandbox).matches("pytest").count(), 1);
}

#[test]
fn a_check_that_undoes_an_earlier_one_is_not_tried_without_it() {
    let undo = "if grep -q green flag; then echo red > flag; exit 1; fi";
    let sandbox =
        with_tools(json!([{ "run": "echo green > flag; test -d src" }, { "run": undo }]), &[]);
    let agent = mended(&sandbox);
    agent.write("flag", "red\n");
    assert_eq!(agent.bash("agnt check").code, 1);
    assert!(agent.stop().blocks());
}

#[test]
fn a_pass_on_old_compiled_code_does_not_count() {
    let tsc =
        "[ $1 = --noEmit ] && exec test ! -f out/new; test -f ../up && sleep 0.3 && touch out/new";
    for asks_first in [false, true] {
        let sandbox = with_tools(
            json!([{ "run": "tsc -p lib" }, { "run": "tsc --noEmit" }]),
            &[("tsc", tsc)],
        );
        sandbox.write("out/old", "");
        let agent = mended(&sandbox);
        if asks_first {
            assert_eq!(agent.bash("agnt check").code, 1);
        }
        sandbox.write("../up", "");
        assert_says!(agent.stop().reason(), "✗ run: tsc --noEmit");
    }
}

#[test]
fn the_agent_is_not_told_to_try_a_gate_that_deploys() {
    let opening = |check: Value| {
        let sandbox = with_tools(json!([{ "tests": "pytest" }, check]), &[]);
        sandbox.session("owner").write("src/value", "right").shown()
    };
    assert_says!(&opening(json!({ "run": "flake8" })), "Test last with `agnt check`");
    for check in [json!({ "run": "./deploy.sh" }), json!({ "run": "warm-up", "once": true })] {
        assert!(!opening(check).contains("agnt check"));
    }
}

#[test]
fn a_report_that_a_check_writes_costs_no_second_reading() {
    let sandbox = read_by("", &format!("echo clean > lint.txt; {}", until("[ -f ../readings ]")));
    assert_says!(with_two_steps_done(&sandbox).stop().told(), "2 of 2 steps");
    assert_eq!(sandbox.read("../readings"), "\n");
}

#[test]
fn the_to_do_list_counts_as_it_is_at_the_stop() {
    for (before, after, is_sent_back) in
        [("pending", "completed", false), ("completed", "pending", true)]
    {
        let sandbox = usual("", "", "");
        let agent = mended(&sandbox);
        let list = |status: &str| {
            agent.tool(
                "TodoWrite",
                json!({ "todos": [{ "content": "Run the checks", "status": status }] }),
            )
        };
        list(before);
        agent.bash("agnt check");
        list(after);
        assert_eq!(agent.stop().blocks(), is_sent_back);
        assert_eq!(ran(&sandbox), "flake8 mypy pytest");
    }
}

#[test]
fn a_lone_check_needs_no_permission_prompt() {
    let sandbox = usual("", "", "");
    let agent = mended(&sandbox);
    let is_permitted = |line: &str| {
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": line } });
        !agent.send("PermissionRequest", call).is_silent()
    };
    assert!(is_permitted("agnt check"));
    assert!(!is_permitted("agnt check; rm -r src") && !is_permitted("agnt check --workflow other"));
}

/// Two steps, with a linter and a reader that names a test for each.
fn read_by(reader: &str, flake8: &str) -> Sandbox {
    let sandbox = calc::amended(|workflow| {
        workflow["states"]["implement"]["checks"] = json!([{ "tests": "pytest" }, { "run": "flake8" }, { "steps": STEPS, "reader": "reader" }]);
    });
    sandbox.program("pytest", "sh test.sh").sh("agnt trust");
    let proof = |number| json!({ "number": number, "verdict": "done", "proof": format!("test: test_{}", calc::name(number)), "why": "" });
    sandbox.write("../answer", json!({ "steps": [proof(1), proof(2)] }).to_string());
    sandbox.program("reader", &format!("echo >> ../readings\n{reader}\ncat ../answer"));
    sandbox.program("flake8", flake8);
    sandbox
}

fn with_two_steps_done(sandbox: &Sandbox) -> Session<'_> {
    let agent = calc::asked(sandbox, &calc::list(2));
    agent.write("src/calc.sh", &calc::code(2));
    agent.write("tests/calc.sh", &calc::tests(2));
    agent
}

#[test]
fn the_reader_and_the_trials_do_not_wait_for_the_linter() {
    let sandbox = read_by("", &until("[ -f ../readings ] && ls .agnt/runs/*/*.copy.log"));
    assert_says!(with_two_steps_done(&sandbox).stop().told(), "2 of 2 steps");
    assert_eq!(calc::field(&sandbox, "status"), ["proven", "proven"]);
    assert_eq!(sandbox.read("../readings"), "\n");
}

#[test]
fn a_failing_check_calls_the_reader_off() {
    let sandbox =
        read_by("sleep 30; touch ../finished", &format!("{}; exit 1", until("[ -f ../readings ]")));
    assert_says!(with_two_steps_done(&sandbox).stop().reason(), "flake8");
    assert!(!sandbox.has("../finished") && sandbox.read("../readings") == "\n");
}

#[test]
fn after_the_agents_check_the_proofs_need_no_trial() {
    let sandbox = read_by("", "");
    let agent = with_two_steps_done(&sandbox);
    agent.bash("agnt check");
    let trials = sandbox.trials();
    assert!(trials > 0 && !sandbox.has("../readings"));
    assert!(!agent.stop().blocks());
    assert_eq!(calc::field(&sandbox, "status"), ["proven", "proven"]);
    assert_eq!(sandbox.trials(), trials);
}
