//! The templates, and workflows and state files of the older format.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::{Sandbox, Session, assert_says};

pub fn from_template(name: &str) -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.sh(&format!(
        "agnt init --template {name} --test 'sh test.sh' && git add -A && git commit -qm workflow"
    ));
    sandbox
}

/// Claims `done` until the run ends, and returns the states that it went through.
fn walk(sandbox: &Sandbox, agent: &Session) -> String {
    assert!((0..30).any(|_| !agent.claim("done").blocks()));
    assert_eq!(sandbox.state()["status"], "accepted");
    sandbox.state()["history"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["to"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn sorting_a_templates_keys_leaves_its_first_state() {
    for (name, first) in
        [("default", "implement"), ("tdd", "red"), ("seatbelt", "inspect"), ("fix-loop", "init")]
    {
        let mut workflow: serde_json::Value =
            from_template(name).read(".agnt/workflow.json").parse().unwrap();
        workflow.sort_all_objects();
        let sandbox = Sandbox::with(workflow);
        sandbox.started();
        assert_eq!(sandbox.standing(), format!("running in {first}"));
    }
}

#[test]
fn the_plain_templates_run_to_their_end() {
    let paths = [
        ("guard", "done"),
        ("feature", "implement review done"),
        ("development", "self_review testing code_review final"),
        ("strict", "review_1 review_2 testing review_3 final"),
        ("fix-loop", "review confirm_no_issues testing final"),
    ];
    for (name, path) in paths {
        let sandbox = from_template(name);
        let agent = sandbox.started();
        agent.write(".agnt/work/plan.md", "## Step 1: Put src/value right\n");
        agent.write(".agnt/work/checklist.md", "- [x] value");
        if agent.write("src/value", "right").denies() {
            agent.stop();
            agent.write("src/value", "right");
        }
        assert_eq!(walk(&sandbox, &agent), path);
    }
}

#[test]
fn tdd_wants_a_failing_test_and_then_freezes_it() {
    let sandbox = from_template("tdd");
    sandbox.write("src/value", "right").sh("git commit -qam green");
    let agent = sandbox.started();
    assert!(agent.write("src/value", "x").denies());
    agent.write("tests/second", "right");
    assert_says!(agent.stop().reason(), "no test fails");
    agent.write("tests/second", "new");
    assert_says!(agent.stop().reason(), "state `green`");
    assert!(
        agent.write("tests/second", "right").denies() && agent.write("conftest.py", "").denies()
    );
    agent.write("src/value", "right new");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn migration_works_a_list_off() {
    let sandbox = from_template("migration");
    let agent = sandbox.started();
    agent.write(".agnt/work/items.txt", "src/value\nsrc/new file\n");
    agent.stop();
    agent.write("src/value", "right");
    assert_says!(agent.stop().reason(), "1 of 2 items done", "- src/new file");
    agent.write("src/new file", "x");
    assert_eq!(agent.bash("agnt check").code, 0);
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn seatbelt_keeps_to_the_approved_receipt_and_recovers() {
    let sandbox = from_template("seatbelt");
    let agent = sandbox.started();
    agent.write(".agnt/work/findings.md", "The value is wrong.");
    agent.stop();
    let receipt = "# Evidence\nA test fails.\n# Scope\n- src/value\n# Risk\nLow.\n# Verification\nTests.\n# Rollback\nRevert.\n";
    agent.write(".agnt/work/receipt.md", receipt);
    assert_says!(agent.stop().told(), "needs your approval");
    agent.slash("approve", "");
    assert_says!(agent.stop().reason(), "only in `src/value`");
    agent.write(".agnt/work/receipt.md", &receipt.replace("src/value", "README.md"));
    assert!(agent.write("README.md", "x").denies());
    agent.write("src/value", "nearly");
    agent.stop();
    assert!(agent.ask_bash("sh test.sh").passes() && agent.ask_bash("make").denies());
    assert_says!(agent.stop().reason(), "state `recover`", "tests/first");
    agent.write("src/value", "right");
    assert_eq!(walk(&sandbox, &agent), "plan edit test recover test done");
}

fn classic() -> Sandbox {
    Sandbox::with(json!({ "name": "older", "description": "No checks.", "states": {
        "init": { "type": "work", "prompt": "Build.", "on_complete": "look" },
        "look": { "type": "review", "prompt": "Look.", "review_prompt": "Look again.", "max_attempts": 2, "on_complete": "confirm" },
        "confirm": { "type": "gate", "prompt": "Any issues?", "next": "mend", "on_complete": "final" },
        "mend": { "type": "fix", "prompt": "Mend.", "on_complete": "look" },
        "final": { "type": "final", "prompt": "All tests pass!" },
    }}))
}

#[test]
fn a_classic_workflow_loops_on_issues_and_says_that_nothing_was_checked() {
    let sandbox = classic();
    let agent = sandbox.started();
    agent.stop();
    let second_pass = agent.stop();
    agent.stop();
    let bare = agent.stop();
    let looped = agent.claim("issues the last row is lost");
    assert_eq!(walk(&sandbox, &agent), "look confirm mend look confirm final");
    assert_snapshot!(
        [second_pass.shown(), bare.shown(), looped.shown(), sandbox.agnt(&["state"]).shown()]
            .join("\n")
    );
}

#[test]
fn a_classic_state_file_is_picked_up_where_it_stood() {
    let sandbox = classic();
    let state = json!({ "current_state": "look", "attempts": { "look": 1 }, "history": [{ "from": "init", "to": "look", "reason": "Built", "time": "noon" }] });
    sandbox.write(".agnt/workflow-state.json", state.to_string());
    let agent = sandbox.session("one");
    assert_says!(agent.stop().reason(), "state `confirm`");
    assert_says!(agent.claim("done").told(), "`init` came from an older state file, unverified");
}

#[test]
fn a_classic_state_file_skips_no_check() {
    let sandbox = from_template("default");
    sandbox.write(".agnt/workflow-state.json", r#"{"current_state": "done"}"#);
    assert_eq!(sandbox.standing(), "undetermined");
    sandbox.write(".agnt/workflow-state.json", r#"{"current_state": "review"}"#);
    let agent = sandbox.session("one");
    agent.write("src/value", "worse");
    assert_says!(agent.stop().reason(), "back in that state", "1 test failed");
}
