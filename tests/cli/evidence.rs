//! Evidence belongs to one tree.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says};

#[test]
fn tests_run_again_after_a_fixer_has_changed_the_tree() {
    let fixer = "if grep -q right src/value; then echo fixed > src/value; exit 1; fi";
    let sandbox =
        Sandbox::with_state(json!({ "checks": [{ "tests": "sh test.sh" }, { "run": fixer }] }));
    let agent = sandbox.started();
    agent.write("src/value", "right");
    assert!(agent.stop().blocks());
    assert_says!(agent.stop().reason(), "1 test failed");
}

#[test]
fn a_save_during_each_of_two_gates_is_tested() {
    // It stands for a person who saves a file while the check runs.
    let save = "if [ -f ../next ]; then cat ../next > src/value; rm ../next; fi; test -f ../ready";
    let sandbox =
        Sandbox::with_state(json!({ "checks": [{ "tests": "sh test.sh" }, { "run": save }] }));
    sandbox.write("src/value", "right").sh("git commit -qam green");
    let agent = sandbox.started();
    agent.write("README.md", "Other work.");
    sandbox.write("../next", "still right");
    assert!(agent.stop().blocks());
    sandbox.write("../next", "broken").write("../ready", "");
    assert_says!(agent.stop().reason(), "1 test failed");
}

#[test]
fn a_file_that_a_formatter_once_touched_is_still_searched() {
    let format =
        "tr -d '\\t' < src/value > ../formatted && cp ../formatted src/value && test -f ../ready";
    let sandbox =
        Sandbox::with_state(json!({ "checks": [{ "run": format }, { "absent": "TODO" }] }));
    sandbox.write("src/value", "\tuntidy\n").sh("git commit -qam untidy");
    let agent = sandbox.started();
    assert!(agent.stop().blocks());
    sandbox.write("../ready", "");
    agent.write("src/value", "\tuntidy\nTODO\n");
    assert_says!(agent.stop().reason(), "src/value:2");
}

#[test]
fn a_skip_in_a_large_test_file_is_seen() {
    for megabytes in [3, 9] {
        let sandbox = Sandbox::with_state(json!({ "checks": [{ "tests": "runner" }] }));
        sandbox.program(
            "runner",
            "echo 'ok 1 - a'; echo \"ok 2 - test_sum $(grep -q ^@ tests/*.py && echo '# SKIP')\"; echo 1..2",
        );
        let filler = format!("# {}\n", "x".repeat(997)).repeat(megabytes * 1000);
        let test = "def test_sum():\n    assert total() == 2\n";
        sandbox
            .write("tests/test_big.py", format!("{filler}{test}"))
            .sh("git add -A && git commit -qm big");
        let agent = sandbox.started();
        agent.write("tests/test_big.py", &format!("{filler}@pytest.mark.skip\n{test}"));
        assert_says!(agent.stop().shown(), "`test_sum` is now skipped");
        assert!(!crate::calc::is_plainly_accepted(&sandbox), "{megabytes} MB");
    }
}

#[test]
fn a_file_that_two_states_fight_over_is_no_output() {
    let reds = "if grep -q green b.txt; then echo red > b.txt; exit 1; fi";
    let greens = "if grep -q red b.txt; then echo green > b.txt; fi; test -d src";
    let sandbox = Sandbox::with(workflow(&[vec![reds.into()], vec![greens.into()]]));
    sandbox.write("b.txt", "green\n").sh("git add -A && git commit -qm files");
    let agent = sandbox.started();
    assert!((0..8).any(|_| !agent.stop().blocks()));
    assert_eq!(sandbox.standing(), "undetermined in s1");
}

/// Few of each, so that one check often rewrites what another has read.
const FILES: [&str; 2] = ["a.py", "b.txt"];
const WORDS: [&str; 2] = ["red", "green"];

/// Commands that read a file, rewrite one, or do both and fail as fixers do.
fn command() -> impl Strategy<Value = String> {
    (0..7, 0..2usize, 0..2usize, 0..2usize).prop_map(|(kind, file, other, word)| {
        let (file, other, word, new) = (FILES[file], FILES[other], WORDS[word], WORDS[1 - word]);
        match kind {
            0..3 => format!("grep -q {word} {file}"),
            3 => format!("if grep -q {word} {file}; then echo {new} > {other}; fi; test -d src"),
            4 | 5 => format!("if grep -q {word} {file}; then echo {new} > {file}; exit 1; fi"),
            _ => format!("date +%s%N >> run.log; test -s {file}"),
        }
    })
}

fn workflow(states: &[Vec<String>]) -> Value {
    let mut workflow = json!({ "initial": "s0", "states": { "done": { "type": "final" } } });
    for (index, commands) in states.iter().enumerate() {
        let next = if index + 1 < states.len() { format!("s{}", index + 1) } else { "done".into() };
        let checks: Vec<Value> = commands.iter().map(|command| json!({ "run": command })).collect();
        workflow["states"][format!("s{index}")] =
            json!({ "prompt": "Work.", "checks": checks, "on_complete": next });
    }
    workflow
}

proptest! {
    #![proptest_config(Config { cases: Config::default().cases / 2, failure_persistence: None, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 60, ..Config::default() })]

    #[test]
    fn accepted_means_that_every_check_passes_afresh(
        states in prop::collection::vec(prop::collection::vec(command(), 2..4), 1..3),
        turns in prop::collection::vec((prop::option::weighted(0.5, (0..2usize, 0..2usize)), 0..4), 8),
    ) {
        let sandbox = Sandbox::with(workflow(&states));
        sandbox.write("a.py", "red\n").write("b.txt", "green\n").sh("git add -A && git commit -qm files");
        let agent = sandbox.started();
        for (edit, checks_at) in turns {
            // The agent's own check comes before its edit, after it, or not at all.
            (checks_at == 0).then(|| agent.bash("agnt check"));
            edit.inspect(|(file, word)| drop(agent.write(FILES[*file], &format!("{}\n", WORDS[*word]))));
            (checks_at == 1).then(|| agent.bash("agnt check"));
            if !agent.stop().told().starts_with("agnt: accepted") {
                continue;
            }
            for command in states.iter().flatten() {
                prop_assert_eq!(sandbox.try_sh(command).code, 0, "{}", command);
            }
            break;
        }
    }
}

#[test]
fn a_check_that_stamps_a_source_file_can_pass() {
    let sandbox = Sandbox::with_state(
        json!({ "checks": [{ "tests": "date +%s%N > src/_version.py; sh test.sh" }] }),
    );
    sandbox.write("src/_version.py", "0\n").sh("git add -A && git commit -qm version");
    let agent = sandbox.started();
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "agnt: accepted.");
}

#[test]
fn a_save_during_the_last_pass_is_not_taken_for_a_stamp() {
    let save =
        "echo >> ../passes; if [ $(wc -l < ../passes) = 3 ]; then echo broken > src/value; fi";
    let stamp = format!("date +%s%N > src/_version.py; {save}; test -d src");
    let sandbox =
        Sandbox::with_state(json!({ "checks": [{ "tests": "sh test.sh" }, { "run": stamp }] }));
    sandbox.write("src/_version.py", "0\n").sh("git add -A && git commit -qm version");
    let agent = sandbox.started();
    agent.write("src/value", "right");
    assert_says!(agent.stop().reason(), "1 test failed");
}
