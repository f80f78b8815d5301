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
