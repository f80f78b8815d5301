//! Small work, pushing, switching agnt off, and the workflows that a team writes in a minute.

use insta::assert_snapshot;
use serde_json::json;

use crate::calc::{self, asked, is_plainly_accepted, list, project, work};
use crate::machine::Machine;
use crate::sandbox::{AGNT, Sandbox, assert_says, scrub};

fn with_remote(sandbox: Sandbox) -> Sandbox {
    sandbox.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main");
    sandbox
}

fn test_runs(sandbox: &Sandbox) -> usize {
    sandbox.sh("cat ~/runs 2>/dev/null || true").lines().count() + sandbox.trials()
}

#[test]
fn a_small_change_takes_one_stop_and_one_line() {
    let sandbox = project();
    let agent = asked(&sandbox, "Add add()");
    let opening = agent.write("src/calc.sh", &calc::code(1));
    assert!(opening.reason().split_whitespace().count() <= 60 && opening.told().is_empty());
    let verdict = agent.stop();
    assert_eq!(verdict.told().lines().count(), 1);
    agent.prompt("Now say so in the README");
    agent.write("README.md", "# Calc\n\nIt adds.\n");
    assert_snapshot!([opening.shown(), verdict.shown(), agent.stop().shown()].join("\n"));
    assert_eq!(test_runs(&sandbox), 2);
}

#[test]
fn a_large_change_without_steps_is_reviewed_against_the_request() {
    let sandbox = project();
    let agent = asked(&sandbox, "Add many functions, and say so in the README.");
    agent.write("src/calc.sh", &calc::code(149));
    agent.write("Cargo.lock", &"x\n".repeat(500));
    assert_says!(agent.stop().told(), "accepted");
    agent.prompt("Take them out again, and say so in the README.");
    agent.write("src/calc.sh", &calc::code(0));
    agent.write("README.md", "# Calc\nLess.\n");
    assert_snapshot!(agent.stop().shown());
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_push_waits_for_the_checks_and_the_stop_does_not_repeat_them() {
    let sandbox = with_remote(project());
    let agent = asked(&sandbox, "Fix it and push");
    agent.write("src/calc.sh", "same() { echo 0; }\n");
    let refused = agent.ask_bash("git commit -qam fix && git push");
    assert!(refused.denies() && agent.ask_bash("git push --dry-run").passes());
    assert_snapshot!(refused.shown());
    agent.write("src/calc.sh", &calc::code(1));
    assert_says!(agent.ask_bash("git push").reason(), "lack your changes to `src/calc.sh`");
    assert!(agent.ask_bash("pytest --snapshot-update; git commit -am x; git push").denies());
    agent.write("src/new.sh", "\n");
    assert_says!(
        agent.ask_bash("git commit -am fix && git push").reason(),
        "lack your changes to `src/new.sh`."
    );
    assert!(agent.ask_bash("git add src/calc.sh && git commit -m fix && git 'push'").denies());
    assert_eq!(
        agent.bash("git add -A && git commit -qm fix && git pull -q && git push -q").code,
        0
    );
    let runs = test_runs(&sandbox);
    assert_says!(agent.stop().told(), "accepted");
    assert_eq!(test_runs(&sandbox), runs);
}

#[test]
fn a_push_waits_for_the_steps_before_it_and_for_work_that_a_script_did() {
    let sandbox = with_remote(project());
    let agent = asked(
        &sandbox,
        &(list(1) + "2. Add subtract() to the release\n3. Have all of it pushed\n"),
    );
    work(&agent, 1, "");
    assert_says!(agent.ask_bash("git commit -am x; git push").reason(), "✗ step 2 Add subtract()");
    work(&agent, 2, "3. Have all of it pushed\n check: pushed\n");
    assert_eq!(agent.bash("git commit -qam work && git push -q").code, 0);
    assert_says!(agent.stop().told(), "accepted. 3 of 3 steps");

    agent.prompt("Break it");
    assert_says!(agent.ask_bash("sh gen.sh && git commit -am x && git push").reason(), "two calls");
    agent.script("echo 'same() { :; }' >> src/calc.sh");
    assert_says!(agent.ask_bash("git commit -qam x; git push").reason(), "1 test failed");
}

#[test]
fn off_is_a_persons_and_is_never_silent() {
    let sandbox = project();
    let agent = asked(&sandbox, "Break it");
    agent.write("src/calc.sh", "");
    assert!(agent.ask_bash("agnt off").denies() && agent.script("agnt off").code != 0);
    let off = agent.slash("off", "2h");
    assert!(agent.write("test.sh", &sandbox.read("test.sh")).is_silent());
    assert!(agent.write(".agnt/workflow.json", &sandbox.read(".agnt/workflow.json")).asks());
    let stop = agent.stop();
    assert_says!(
        sandbox.session("other").send("SessionStart", json!({ "source": "startup" })).told(),
        "off"
    );
    assert_says!(sandbox.sh("agnt state"), "agnt: off");
    let on = sandbox.agnt(&["on"]);
    let mistakes = [
        agent.slash("off", "soon").shown(),
        sandbox.agnt(&["off", "0s"]).shown(),
        sandbox.agnt(&["on"]).shown(),
    ];
    assert_snapshot!([off.shown(), stop.shown(), on.shown(), mistakes.join("\n")].join("\n"));
    agent.prompt("Go on");
    assert!(agent.stop().blocks());
}

#[test]
fn off_and_on_lift_no_halt() {
    let sandbox = project();
    let agent = asked(&sandbox, "Break it");
    agent.write("src/calc.sh", "");
    agent.claim("question why?");
    sandbox.sh("agnt off && agnt on");
    assert_eq!(sandbox.standing(), "escalated in implement");
}

#[test]
fn off_ends_by_itself_at_the_next_prompt() {
    let sandbox = project();
    let agent = sandbox.session("one");
    sandbox.sh("agnt off 1s && sleep 1.1");
    assert_says!(agent.prompt("Break it").told(), "on again");
    agent.write("src/calc.sh", "");
    assert!(agent.stop().blocks());
}

#[test]
fn uninstall_all_names_the_installer_that_brought_the_program() {
    let mut sandbox = project();
    sandbox.machine = Machine::This;
    let folders = [
        ".cargo/bin",
        "share/uv/tools/agnt-workflow/bin",
        "share/pipx/venvs/agnt-workflow/bin",
        "lib/node_modules/agnt-workflow-linux-x64/bin",
        "lib/node_modules/agnt-workflow/node_modules/agnt-workflow-linux-x64/bin",
        "plugins/cache/agnt/node_modules/agnt-workflow-linux-x64/bin",
    ];
    let said = |folder| {
        let program = format!("../{folder}/agnt");
        sandbox.sh(&format!("mkdir -p ../{folder} && cp {AGNT} {program} && {program} uninstall --all && rm {program}"))
    };
    let last_lines = folders.map(|folder| said(folder).lines().last().unwrap().to_owned());
    assert_snapshot!(last_lines.join("\n") + "\n\n" + &scrub(&said("elsewhere")));
}

#[test]
fn init_asks_for_a_hook_only_if_there_is_none() {
    let sandbox = project();
    assert_says!(sandbox.sh("agnt init --force --test 'sh test.sh'"), "Register the hook");
    sandbox.sh("agnt install claude");
    assert!(!sandbox.sh("agnt init --force --test 'sh test.sh'").contains("Register the hook"));
}

#[test]
fn the_error_stays_in_view_before_thousands_of_passes() {
    let suite =
        "echo 'E  1 != 2'; yes 'PASSED tests/test_cart.py::test_total' | head -n 20000; exit 1";
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "run": "sh suite.sh" }] }));
    assert_says!(sandbox.write("suite.sh", suite).agnt(&["check"]).stdout, "| E  1 != 2");
}

#[test]
fn uninstall_all_leaves_only_the_work() {
    let mut sandbox = project();
    sandbox.machine = Machine::This;
    sandbox.sh("agnt install claude");
    let agent = asked(&sandbox, "Add add()");
    agent.write("src/calc.sh", &calc::code(1));
    assert!(agent.ask_bash("agnt uninstall --all").denies());
    sandbox.sh("git worktree add -q ../side && cd ../side && agnt uninstall --all");
    assert_eq!(sandbox.standing(), "running in implement");
    assert_says!(
        sandbox.sh("agnt uninstall --all"),
        "removed agnt's hooks",
        "removed .agnt/; a copy is in"
    );
    assert_eq!(
        sandbox
            .sh("find . -type f -path '*agnt*'; git for-each-ref refs/agnt; grep -rl agnt .claude .git/info || true"),
        ""
    );
    assert_eq!(sandbox.read("src/calc.sh"), calc::code(1));
}

#[test]
fn checks_alone_are_a_workflow_and_every_failing_one_is_reported() {
    let checks: Vec<_> =
        (0..10).map(|number| json!({ "run": format!("sh probe.sh {number}") })).collect();
    let sandbox = Sandbox::with(json!({ "checks": checks }));
    sandbox.write("probe.sh", "test -f src/$1").sh("git add -A && git commit -qm probe");
    let agent = sandbox.started();
    for number in 0..10 {
        let sent_back = agent.stop();
        assert_eq!(sent_back.reason().matches("✗").count(), 10 - number, "{}", sent_back.shown());
        agent.write(&format!("src/{number}"), "x");
    }
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_command_that_acts_does_not_run_after_a_failure() {
    for action in ["touch ../acted", "sh deploy.sh", "make out", "sh quiet.sh", "./tool"] {
        let sandbox = Sandbox::with(
            json!({ "checks": [{ "run": "test -f src/made" }, { "run": action }, { "run": "test -f ../acted" }] }),
        );
        sandbox
            .write("deploy.sh", "touch ../acted")
            .write("quiet.sh", "if true; then\n  touch ../acted\nfi\n");
        sandbox.write("tool", "#!/usr/bin/env -S sh -e\ntouch ../acted").sh("chmod +x tool");
        sandbox
            .write("Makefile", "out:\n\ttouch ../acted\n")
            .sh("git add -A && git commit -qm scripts");
        assert_eq!(sandbox.started().stop().reason().matches('✗').count(), 1, "{action}");
        assert!(!sandbox.has("../acted"), "{action}");
    }
}

#[test]
fn absent_proves_nothing_of_paths_that_match_no_file() {
    let sandbox = Sandbox::with(json!({ "checks": [{ "absent": "TODO", "paths": ["scr/**"] }] }));
    let agent = sandbox.started();
    agent.write("src/value", "TODO\n");
    assert_says!(agent.stop().told(), "no check passed");
}

#[test]
fn a_warning_blocks_nothing_and_is_a_caveat() {
    let sandbox = Sandbox::with(json!({ "checks": [
        { "absent": "(?i)todo\\p{L}", "paths": ["src/**"] },
        { "run": "test -f CHANGELOG.md", "name": "changelog", "warn": true },
    ] }));
    let agent = sandbox.started();
    agent.write("notes.txt", "TODOé\n");
    agent.write("src/value", "ToDoé\n");
    let sent_back = agent.stop();
    agent.write("src/value", "right\n");
    assert_snapshot!([sent_back.shown(), agent.stop().shown()].join("\n"));
    assert!(sandbox.standing().starts_with("accepted") && !is_plainly_accepted(&sandbox));
}

#[test]
fn a_task_runner_is_told_not_to_replay_an_old_pass() {
    let sandbox = Sandbox::with(
        json!({ "checks": [{ "run": "test \"$TURBO_FORCE$NX_SKIP_NX_CACHE\" = truetrue" }] }),
    );
    assert_says!(sandbox.started().stop().told(), "accepted");
}

#[test]
fn a_read_only_state_lets_looking_commands_and_the_hosts_own_tools_pass() {
    let sandbox =
        Sandbox::with_state(json!({ "write": [], "tools": { "allow": ["read", "shell"] } }));
    let agent = sandbox.started();
    let lines = [
        "git fetch",
        "terraform --version",
        "git push --dry-run",
        "bd ready",
        "openspec list",
        "sed -n \"$((n+1))p\" a",
    ];
    for line in lines {
        assert!(agent.ask_bash(line).passes(), "{line}");
    }
    for tool in ["TaskCreate", "AskUserQuestion", "ToolSearch", "EnterPlanMode"] {
        assert!(agent.tool(tool, json!({})).passes(), "{tool}");
    }
}
