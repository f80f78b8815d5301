//! `agnt run`, with shell scripts as agents.

use std::process::Child;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::faults::is_running;
use crate::sandbox::{AGNT, Output, Sandbox, assert_says, wait_until};
use crate::session::{feature, tested};

pub const HONEST: &str = r#"case $AGNT_STATE in plan) echo "Set it." > .agnt/work/plan.md;; *) echo right > src/value;; esac"#;

pub fn run(sandbox: &Sandbox, script: &str) -> Output {
    sandbox.program("agent", script).agnt(&["run", "Make it right", "--agent-cmd", "agent"])
}

pub fn spawn(sandbox: &Sandbox, script: &str) -> Child {
    sandbox
        .program("agent", script)
        .command(AGNT)
        .args(["run", "Make it right", "--agent-cmd", "agent"])
        .spawn()
        .unwrap()
}

#[test]
fn each_state_and_each_retry_is_a_process_that_starts_cold() {
    let sandbox = Sandbox::with(feature());
    let lazy = format!(
        "cat > ../prompt; if [ $AGNT_STATE = implement ] && mkdir ../tried; then echo nearly > src/value; else {HONEST}; fi"
    );
    assert_snapshot!(
        run(&sandbox, &lazy).shown() + "\n\n" + &crate::sandbox::scrub(&sandbox.read("../prompt"))
    );
}

#[test]
fn the_exit_code_is_the_status() {
    let cases = [
        ("echo complete", 11),
        ("agnt claim blocked no database", 12),
        ("agnt claim question which?", 11),
        ("no-such-agent", 12),
        ("echo right > src/value; exit 3", 15),
        (
            "agnt override x; agnt cancel; agnt start; agnt run x; env -i $(command -v agnt) approve",
            11,
        ),
        ("rm -r .git/agnt", 13),
    ];
    for (script, code) in cases {
        assert_eq!(run(&tested(), script).code, code, "{script}");
    }
    assert_eq!(
        run(&Sandbox::with_state(json!({ "checks": [{ "run": "no-such-linter" }] })), "true").code,
        13
    );
}

#[test]
fn an_agent_without_hooks_is_still_held_to_the_scope() {
    let sandbox = Sandbox::with(feature());
    assert_eq!(run(&sandbox, "echo plan > .agnt/work/plan.md; echo right > src/value").code, 11);
    assert_says!(sandbox.of_run("report.md"), "outside this state", "src/value");
}

#[test]
fn a_failure_that_may_pass_is_tried_again_and_then_blocks() {
    let sandbox = tested();
    sandbox.program("agent", "echo >> ../tries; echo 'rate limit' >&2; exit 75");
    assert_snapshot!(sandbox.try_sh("AGNT_BACKOFF=1ms agnt run task --agent-cmd agent").shown());
    assert_eq!(
        (sandbox.read("../tries").len(), &sandbox.state()["spent"]["stops"]),
        (4, &json!(0))
    );
    assert_eq!(sandbox.program("agent", HONEST).agnt(&["run", "--resume"]).code, 0);
}

#[test]
fn budgets_for_time_turns_and_cost_end_a_run() {
    let with_budget = |budget: Value| {
        let mut workflow = feature();
        (workflow["budget"], workflow["states"]["plan"]["retries"]) = (budget, 100.into());
        Sandbox::with(workflow)
    };
    assert_says!(
        run(&with_budget(json!({ "time": "1s" })), "sleep 600").shown(),
        "time budget",
        "[exit 11]"
    );
    let result = r#"{"subtype":"success","is_error":false,"result":"ok","total_cost_usd":0.4,"num_turns":4}"#;
    let claude = format!("echo \"$@\" >> ../flags; date +%N > .agnt/work/note; echo '{result}'");
    let sandbox = with_budget(json!({ "cost_usd": 1 }));
    assert_says!(
        sandbox.program("claude", &claude).agnt(&["run", "task"]).shown(),
        "cost budget of $1.00",
        "[exit 11]"
    );
    assert_says!(sandbox.read("../flags"), "--max-budget-usd 1.0000", "--max-budget-usd 0.2000");
    let sandbox = with_budget(json!({}));
    assert_says!(
        sandbox.program("claude", &claude).agnt(&["run", "task", "--steps", "1"]).shown(),
        "10 model turns",
        "[exit 11]"
    );
    assert_says!(sandbox.read("../flags"), "--max-turns 10", "--max-turns 2");
}

#[test]
fn without_a_terminal_an_approval_exits_11_and_a_resume_needs_no_agent() {
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "approval": "the change" }] }));
    assert_eq!(run(&sandbox, "echo >> ../turns").code, 11);
    assert_eq!(sandbox.agnt(&["run", "--resume"]).code, 11);
    sandbox.sh("agnt approve && agnt run --resume");
    assert_eq!(sandbox.read("../turns").len(), 1);
}

#[test]
fn killing_the_driver_anywhere_repeats_no_passed_state_and_leaves_no_process() {
    let hang = |place: &str| {
        format!(
            "if [ \"$(cat ../hang 2>/dev/null)\" = \"{place}\" ]; then rm ../hang; sleep 600 & echo $! > ../p; mv ../p ../pid; wait; fi"
        )
    };
    for signal in ["KILL", "INT"] {
        for (place, turns) in [
            ("plan", "plan plan implement"),
            ("implement", "plan implement implement"),
            ("gate", "plan implement"),
        ] {
            let mut workflow = feature();
            workflow["states"]["implement"]["checks"] =
                json!([{ "tests": format!("{}; sh test.sh", hang("gate")) }]);
            let sandbox = Sandbox::with(workflow);
            let driver = spawn(
                sandbox.write("../hang", place),
                &format!("echo $AGNT_STATE >> ../turns; {}; {HONEST}", hang("$AGNT_STATE")),
            );
            sandbox.wait_for("../pid");
            assert_says!(sandbox.agnt(&["run", "--resume"]).stderr, "another `agnt run`");
            sandbox.sh(&format!("kill -s {signal} {}", driver.id()));
            assert_eq!(Output::of(driver).code, if signal == "INT" { 14 } else { -1 });
            wait_until(|| !is_running(&sandbox, &sandbox.read("../pid")));
            sandbox.sh("agnt run --resume");
            assert_eq!(
                sandbox.read("../turns").trim().replace('\n', " "),
                turns,
                "{signal} in {place}"
            );
        }
    }
}

#[test]
fn a_cancel_from_another_terminal_ends_the_agent() {
    let sandbox = tested();
    let driver = spawn(&sandbox, "touch ../begun; sleep 600");
    sandbox.wait_for("../begun");
    sandbox.sh("agnt cancel");
    assert_eq!(Output::of(driver).code, 14);
}

#[test]
fn json_lines_end_with_the_outcome() {
    let sandbox = tested();
    sandbox.write("../task", "\u{feff}Make it right\r\n").program("agent", HONEST);
    let output = sandbox.sh("agnt run --json --task-file ../task --agent-cmd agent");
    let lines: Vec<Value> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let events: Vec<&str> = lines.iter().map(|line| line["event"].as_str().unwrap()).collect();
    assert_eq!(
        events.join(" "),
        "agent_started check_started completion_claimed gate moved accepted finished"
    );
    assert_eq!(
        (&lines[6]["status"], &lines[6]["task"]),
        (&json!("accepted"), &json!("Make it right"))
    );
}

#[test]
fn twenty_tasks_get_twenty_reports_and_the_checkout_is_untouched() {
    let sandbox = tested();
    sandbox
        .write("../tasks", (1..=20).map(|number| format!("- task {number}\n")).collect::<String>());
    sandbox.program(
        "agent",
        "n=$(sed -n 's/^task //p'); echo $n > number; [ $((n % 5)) = 0 ] || echo right > src/value",
    );
    let listing = "git status --porcelain --ignored; git rev-parse HEAD; git branch --show-current";
    let before = sandbox.sh(listing);
    let output =
        sandbox.agnt(&["run", "--tasks", "../tasks", "--jobs", "4", "--agent-cmd", "agent"]);
    assert_eq!((output.code, sandbox.sh(listing)), (11, before));
    assert_says!(output.stdout, "16 of 20 accepted.");
    for number in 1..=20 {
        let status = if number % 5 == 0 { "escalated" } else { "accepted" };
        let row = output.stdout.lines().nth(number).unwrap();
        assert_says!(row, status, format!("agnt/task-{number} "));
        let report = sandbox.read(&row[row.find(" /").unwrap() + 1..]);
        assert_says!(report.lines().next().unwrap(), status);
        assert_says!(report, format!("\ntask {number}\n"));
        assert_eq!(
            sandbox.read(format!("../my projét.agnt/task-{number}/number")),
            format!("{number}\n")
        );
    }
}

#[test]
fn a_worktree_run_has_a_branch_of_its_own() {
    let sandbox = tested();
    assert_says!(
        sandbox.program("agent", HONEST).sh("agnt run --worktree 'Fix it!' --agent-cmd agent"),
        "on branch agnt/fix-it.",
        "my projét.agnt/fix-it"
    );
    assert_eq!(
        [sandbox.read("src/value"), sandbox.read("../my projét.agnt/fix-it/src/value")],
        ["wrong\n", "right\n"]
    );
}

/// An agent that works, and as a reviewer runs `review`.
pub fn reviewed(check: Value, review: &str) -> (Sandbox, Output) {
    let sandbox = Sandbox::with_state(json!({ "checks": [check, { "tests": "sh test.sh" }] }));
    let script = format!(
        "if [ $AGNT_ROLE = reviewer ]; then cat > \"../asked $AGNT_LENS\"; {review}; else cat > ../prompt; echo right > src/value; fi"
    );
    let output = run(&sandbox, &script);
    (sandbox, output)
}

#[test]
fn the_merged_review_is_the_same_whichever_reviewer_finishes_first() {
    let merged = |first: &str| {
        let findings = r#"{"findings": [{"file": "b", "line": 2, "severity": "blocking", "text": "shared"}, {"file": "a", "line": null, "severity": "minor", "text": "LENS"}, {"file": "LENS", "line": 1, "severity": "High", "text": "own"}]}"#;
        // Each waits for the first, which also shows that they run at once.
        let review = format!(
            "[ $AGNT_LENS = {first} ] || until [ -e ../done ]; do sleep 0.05; done; echo 'Here: {findings}' | sed s/LENS/$AGNT_LENS/g; echo >> ../done"
        );
        let (sandbox, output) =
            reviewed(json!({ "reviewers": ["speed", "safety"], "timeout": "1m" }), &review);
        assert_eq!(
            (output.code, sandbox.read("../done").len()),
            (11, 2),
            "a failed review stands until the tree changes"
        );
        assert_says!(sandbox.read("../asked speed"), "Make it right", "+right");
        assert_says!(
            sandbox.read("../prompt"),
            "b:2: shared (safety, speed)",
            "a model's judgement"
        );
        let evidence = &sandbox.state()["verdict"]["evidence"][0];
        json!([evidence["missing"], evidence["notes"]])
    };
    let expected = json!([
        ["b:2: shared (safety, speed)", "safety:1: own (safety)", "speed:1: own (speed)"],
        ["minor: a: safety (safety)", "minor: a: speed (speed)"]
    ]);
    assert_eq!([merged("speed"), merged("safety")], [expected.clone(), expected]);
}

#[test]
fn only_a_usable_review_of_an_unchanged_tree_passes() {
    let code = |review: &str| reviewed(json!({ "reviewers": ["any"] }), review).1.code;
    assert_eq!(code(r#"echo '{"findings": []}'"#), 0);
    assert_eq!(code("echo Looks good to me"), 13);
    assert_eq!(code(r#"echo '{"findings": [{"file": "a", "severity": "meh", "text": "x"}]}'"#), 13);
    assert_eq!(code(r#"echo >> README.md; echo '{"findings": []}'"#), 13);
}

#[test]
fn the_judge_is_labelled_as_judgement_and_is_never_asked_past_a_failed_check() {
    let answer = r#"echo '{"criteria": [{"met": true, "evidence": "the diff"}], "outcome": "done", "process": "direct", "obstacle": {"what": "a slow disk", "outside_control": true}, "side_effects": ["a log"]}'"#;
    let (sandbox, output) = reviewed(json!({ "judge": ["The value is right"] }), answer);
    assert_says!(output.stdout, "1 proven, 1 on a model's judgement");
    assert_says!(
        sandbox.read("../asked judge"),
        "1. The value is right",
        "✓ tests: sh test.sh",
        "the agent stopped in work"
    );
    assert_says!(
        sandbox.of_run("report.md"),
        "process: direct",
        "outside the agent's control: a slow disk",
        "side effect: a log"
    );
    assert_eq!(reviewed(json!({ "judge": ["One", "Two"] }), answer).1.code, 13);

    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "judge": ["Anything"] }, { "tests": "sh test.sh" }] }),
    );
    assert_eq!(
        run(&sandbox, &format!("[ $AGNT_ROLE = worker ] || touch ../asked; {answer}")).code,
        11
    );
    assert!(!sandbox.has("../asked"));
}

#[test]
fn doing_nothing_is_not_accepted_because_every_check_was_skipped() {
    let sandbox = crate::templates::from_template("default");
    assert_says!(run(&sandbox, "echo complete").shown(), "without changing any file", "[exit 11]");
}

#[test]
fn a_file_that_the_agent_restores_is_named_with_its_copy() {
    let sandbox =
        Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "tests": "sh test.sh" }] }));
    let output = run(
        &sandbox,
        "echo right > src/value; echo saved meanwhile > README.md; agnt restore README.md",
    );
    assert_eq!(output.code, 0);
    assert_says!(output.stderr, "README.md was restored", "/restored/README.md");
}
