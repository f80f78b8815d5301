//! The plan, on a workflow with a check of each stage.

use jiff::Timestamp;

use super::*;
use crate::rules::run::{Basis, Contract};

const WORKFLOW: &str = r#"{"states": {
    "work": {"on_complete": "done", "checks": [
        {"approval": "it"}, {"steps": ".agnt/work/steps.md"}, {"tests": "t"}, {"run": "lint"}, {"absent": "x"}]},
    "done": {"type": "final"}}}"#;

fn on(tree: &str) -> Mark {
    Mark { tree: Some(tree.into()), ..Mark::default() }
}

fn evidence(check: &Check, outcome: Outcome, mark: &Mark) -> Evidence {
    Evidence {
        check: check.id.clone(),
        name: check.label(),
        basis: Basis::Proven,
        outcome,
        summary: String::new(),
        missing: Vec::new(),
        missing_count: 0,
        caveats: Vec::new(),
        has_only_concerns: false,
        advice: None,
        notes: Vec::new(),
        excerpt: None,
        command: None,
        log: None,
        tests_passed: None,
        halt: None,
        mark: mark.clone(),
        time: Timestamp::UNIX_EPOCH,
        millis: 0,
    }
}

/// The checks that a gate on tree `b` runs, when the tests passed on `earlier` and `failing` fails.
fn tried(earlier: &str, alike: &[&str], failing: &str) -> String {
    tried_after("[]", earlier, alike, failing)
}

/// `overrides` are as a run stores them.
fn tried_after(overrides: &str, earlier: &str, alike: &[&str], failing: &str) -> String {
    let workflow = Workflow::parse(WORKFLOW).ok().unwrap();
    let checks: Vec<&Check> = workflow.checks().collect();
    let contract =
        Contract { name: String::new(), version: 1, hash: String::new(), file: String::new() };
    let mut run = Run::new("id".into(), contract, &workflow, Timestamp::UNIX_EPOCH);
    run.overrides = serde_json::from_str(overrides).unwrap();
    run.evidence.push(evidence(checks[2], Outcome::Passed, &on(earlier)));
    let memory = Memory {
        alike_trees: alike.iter().map(|tree| (*tree).into()).collect(),
        ..Memory::default()
    };
    let situation = Situation {
        workflow: &workflow,
        run: &run,
        memory: &memory,
        mark: &on("b"),
        changes: None,
        ignored_edits: &[],
        purpose: Purpose::Claim,
        is_last_look: false,
    };
    let (mut gathered, mut tried) = (vec![None; checks.len()], Vec::new());
    while let Some((index, action)) =
        plan(&checks, &gathered, Stage::Approval, &situation, &|_| false)
    {
        let key = checks[index].kind.key();
        gathered[index] = Some(match action {
            Action::Reuse(evidence) => *evidence,
            Action::Skip(outcome, _) => evidence(checks[index], outcome, &on("b")),
            Action::Run => {
                tried.push(key);
                evidence(
                    checks[index],
                    if key == failing { Outcome::Failed } else { Outcome::Passed },
                    &on("b"),
                )
            }
        });
    }
    tried.join(" ")
}

#[test]
fn a_pass_on_another_tree_is_no_evidence() {
    assert_eq!(tried("a", &[], ""), "absent tests run steps approval");
}

#[test]
fn a_pass_on_this_tree_is_not_repeated() {
    assert_eq!(tried("b", &[], ""), "absent run steps approval");
}

#[test]
fn a_tree_that_differs_only_in_outputs_is_the_same() {
    assert_eq!(tried("a", &["a", "b"], ""), "absent run steps approval");
}

#[test]
fn a_failure_holds_back_what_costs_more_but_not_the_steps() {
    assert_eq!(tried("a", &[], "tests"), "absent tests steps");
}

#[test]
fn only_an_override_from_the_first_release_spares_a_check_whole() {
    let old = r#"[{"checks": [{"state": "work", "index": 2}], "waived": [], "by": "a", "time": "2026-01-01T00:00:00Z"}]"#;
    assert_eq!(tried_after(old, "a", &[], ""), "absent run steps approval");
    assert_eq!(
        tried_after(&old.replace("\"by", "\"listed\": [], \"by"), "a", &[], ""),
        "absent tests run steps approval"
    );
}
