//! What a release stored opens whole in every later one. The fixtures are never edited.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::sandbox::{Sandbox, assert_says};

/// A repository with the fixture's halted run in it, and the text of that run's state file.
pub fn with_stored_run() -> (Sandbox, String) {
    let read = |name: &str| {
        fs::read_to_string(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(name),
        )
        .unwrap()
    };
    let (sandbox, state) = (Sandbox::bare(), read("workflow-state.json"));
    let id = serde_json::from_str::<Value>(&state).unwrap()["id"].as_str().unwrap().to_owned();
    // The same content gives the same trees as the run recorded.
    sandbox.write(".agnt/workflow.json", read("workflow.json")).write("value", "wrong\n");
    sandbox.sh("git init -q && git add -A && git commit -qm start");
    sandbox
        .write(".git/agnt/witness.json", read("witness.json"))
        .write(".agnt/workflow-state.json", &state);
    sandbox
        .write(format!(".agnt/runs/{id}/events.jsonl"), read("events.jsonl"))
        .write(".agnt/work/plan.md", "Plan.\n");
    (sandbox, state)
}

/// Whether everything in `stored` is also in `read`, which may have gained keys.
fn is_within(stored: &Value, read: &Value) -> bool {
    match (stored, read) {
        (Value::Object(stored), _) => {
            stored.iter().all(|(key, value)| is_within(value, &read[key]))
        }
        (Value::Array(stored), Value::Array(read)) => {
            stored.len() == read.len() && stored.iter().zip(read).all(|(a, b)| is_within(a, b))
        }
        _ => stored == read,
    }
}

#[test]
fn a_run_in_format_1_opens_whole_and_goes_on() {
    let (sandbox, stored) = with_stored_run();
    assert!(is_within(&serde_json::from_str(&stored).unwrap(), &sandbox.state()));
    let timeline =
        sandbox.agnt(&["report", "--format", "json"]).json()["timeline"].as_array().unwrap().len();
    assert_eq!(
        timeline,
        sandbox.of_run("events.jsonl").lines().count() - sandbox.events("sent_back").len()
    );
    let agent = sandbox.session("later");
    agent.slash("resume", "");
    agent.write("value", "right\n");
    assert_says!(agent.stop().told(), "accepted, but with an override");
    sandbox.sh("agnt validate");
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_untouched() {
    let (sandbox, _) = with_stored_run();
    sandbox.write(
        ".git/agnt/witness.json",
        sandbox.read(".git/agnt/witness.json").replacen("\"version\":1", "\"version\":99", 1),
    );
    let files = "cat .git/agnt/witness.json .agnt/workflow-state.json";
    let (before, agent) = (sandbox.sh(files), sandbox.session("later"));
    agent.write("value", "right\n");
    assert_says!(agent.stop().told(), "format 99", "upgrade agnt");
    for line in ["agnt start", "agnt state reset", "agnt cancel"] {
        assert_says!(sandbox.try_sh(line).stderr, "format 99");
    }
    assert_eq!(sandbox.sh(files), before);
}

/// The whole repository in which `release` left a run in its last state. `format-record.sh` made it.
fn left_by(release: &str) -> Sandbox {
    let sandbox = Sandbox::bare();
    let fixture = format!("{}/tests/fixtures/format-1-{release}", env!("CARGO_MANIFEST_DIR"));
    sandbox.sh(&format!(
        "cp -R '{fixture}/.' . && mv dot-git .git && mv .agnt/dot-gitignore .agnt/.gitignore
         git read-tree HEAD"
    ));
    let stored = serde_json::from_str(&sandbox.read(".agnt/workflow-state.json")).unwrap();
    assert!(is_within(&stored, &sandbox.state()));
    sandbox
}

/// What the person is told. Since the work changes, every check is tried again.
fn finish(sandbox: &Sandbox) -> String {
    let overrides = sandbox.state()["overrides"].clone();
    let agent = sandbox.session("owner");
    agent.write("shipped", "yes\n");
    let reply = agent.stop();
    let state = sandbox.state();
    assert_eq!(state["status"], "accepted", "{}", reply.shown());
    assert_eq!(state["overrides"], overrides);
    assert!(sandbox.events("state_file_restored").is_empty());
    assert_says!(reply.told(), "waived `run: test -f linted`", "no linter here");
    // The commit is the run's work. What lay in the tree before it is not.
    let report = sandbox.sh("agnt report");
    assert_says!(report, "Raise the price to 11", "src/shop.sh");
    assert!(!report.contains("draft") && !report.contains("scratch"), "{report}");
    assert_eq!(sandbox.sh("git for-each-ref refs/agnt"), "");
    reply.told().to_owned()
}

#[test]
fn a_run_of_6a5eaa0_is_accepted_with_its_override() {
    finish(&left_by("6a5eaa0"));
}

#[test]
fn a_run_of_6a5eaa0_keeps_its_tasks_and_its_start_through_a_gc() {
    let sandbox = left_by("6a5eaa0");
    let agent = sandbox.session("owner");
    agent.write("shipped", "yes\n");
    let tasks = sandbox.read("tasks.md");
    agent.write("tasks.md", "- [x] Raise the price\n");
    assert_says!(agent.stop().reason(), "Tell the sales team");
    sandbox.sh("git gc -q --prune=now");
    agent.write("tasks.md", &tasks);
    agent.script("echo overwritten > scratch");
    assert_says!(agent.stop().reason(), "scratch");
    agent.bash("agnt restore scratch");
    assert_eq!(sandbox.read("scratch"), "untracked\n");
}

#[test]
fn a_run_of_ce250d0_is_accepted_with_its_steps_reasons_and_override() {
    let sandbox = left_by("ce250d0");
    assert_says!(
        finish(&sandbox),
        "behaviour changed: `test_price`",
        "new code is only a stub",
        "The agent's reason: \"Tax comes later\""
    );
    let steps = serde_json::json!([
        { "text": "Raise the price to 11 in src/shop.sh", "status": "proven" },
        { "text": "Tell the sales team", "status": "waived" },
    ]);
    assert!(is_within(&steps, &sandbox.state()["steps"]), "{}", sandbox.state());
}

#[test]
fn a_run_of_6a5eaa0_keeps_its_ignore_rules_while_its_refs_cannot_be_dropped() {
    let sandbox = left_by("6a5eaa0");
    sandbox.sh("echo x > hidden.sh && echo hidden.sh >> .gitignore && touch .git/packed-refs.lock");
    finish(&sandbox);
    assert_says!(sandbox.sh("agnt report"), "hidden.sh");
}
