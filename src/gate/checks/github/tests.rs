use serde_json::{Value, json};

use super::reported::{Actions, Reported};
use super::verdict::{self, Expected};

const NOTHING: Expected =
    Expected { jobs: &[], required: &[], workflow_run: false, is_overdue: false };

fn progress(result: &str, mut item: Value) -> Value {
    let is_over = result != "in_progress";
    item["status"] = if is_over { "completed" } else { result }.into();
    item["conclusion"] = is_over.then_some(result).into();
    item
}

/// Each run is its workflow, event and result. Each job is its name, result and run, counted from
/// 1.
fn reported(runs: &[(u64, &str, &str)], jobs: &[(&str, &str, u64)]) -> Reported {
    let runs = runs.iter().zip(1..).map(|((workflow, event, result), id)| {
        progress(
            result,
            json!({ "id": id, "name": "CI", "workflow_id": workflow, "check_suite_id": id, "event": event }),
        )
    });
    let jobs = jobs.iter().zip(1..).map(|((name, result, run), id)| {
        progress(result, json!({ "id": id, "name": name, "check_suite": { "id": run } }))
    });
    Reported {
        workflow_runs: serde_json::from_value(runs.collect()).unwrap(),
        check_runs: serde_json::from_value(jobs.collect()).unwrap(),
        ..Reported::default()
    }
}

fn said(reported: &Reported, expected: &Expected) -> String {
    let finding = verdict::of(reported, expected, "abc");
    let lines = finding.lines().chain(finding.caveats.iter().map(String::as_str));
    format!(
        "{:?}: {}{}",
        finding.outcome,
        finding.summary,
        lines.map(|line| format!("; {line}")).collect::<String>()
    )
}

#[test]
fn a_run_whose_later_jobs_do_not_exist_yet_is_pending() {
    let reported = reported(&[(1, "push", "in_progress")], &[("lint", "success", 1)]);
    assert_eq!(
        said(&reported, &NOTHING),
        "Undetermined: CI is still running for commit abc; workflow CI (pending)"
    );
}

#[test]
fn a_run_that_failed_before_any_job_is_red() {
    let reported = reported(
        &[(1, "push", "startup_failure"), (2, "push", "success")],
        &[("lint", "success", 2)],
    );
    assert_eq!(
        said(&reported, &NOTHING),
        "Failed: CI is red for commit abc; workflow CI (startup_failure)"
    );
}

#[test]
fn a_new_run_of_the_workflow_replaces_a_failure() {
    let runs = [(1, "pull_request", "failure"), (1, "pull_request", "success")];
    let reported = reported(
        &runs,
        &[("title", "failure", 1), ("title", "success", 2), ("unit", "success", 2)],
    );
    assert_eq!(said(&reported, &NOTHING), "Passed: 2 CI jobs passed for commit abc");
}

#[test]
fn a_new_run_that_skips_the_job_hides_no_failure() {
    let runs = [(1, "pull_request", "failure"), (1, "pull_request", "success")];
    let reported =
        reported(&runs, &[("unit", "failure", 1), ("unit", "skipped", 2), ("lint", "success", 2)]);
    assert_eq!(said(&reported, &NOTHING), "Failed: CI is red for commit abc; unit (failure)");
}

#[test]
fn the_runs_of_a_push_and_of_its_pull_request_both_count() {
    let runs = [(1, "push", "failure"), (1, "pull_request", "success")];
    let reported = reported(&runs, &[("unit", "failure", 1), ("unit", "success", 2)]);
    assert_eq!(said(&reported, &NOTHING), "Failed: CI is red for commit abc; unit (failure)");
}

#[test]
fn a_matrix_job_that_was_cancelled_for_another_run_does_not_count() {
    let runs = [(1, "push", "cancelled"), (1, "pull_request", "success")];
    let reported = reported(
        &runs,
        &[("test (${{ matrix.os }})", "cancelled", 1), ("test (linux)", "success", 2)],
    );
    assert_eq!(said(&reported, &NOTHING), "Passed: 1 CI job passed for commit abc");
}

#[test]
fn another_workflow_does_not_make_up_for_a_cancelled_job_of_the_same_name() {
    let runs = [(1, "push", "cancelled"), (2, "push", "success")];
    let reported = reported(&runs, &[("build", "cancelled", 1), ("build", "success", 2)]);
    assert_eq!(said(&reported, &NOTHING), "Failed: CI is red for commit abc; build (cancelled)");
}

#[test]
fn a_scheduled_run_says_nothing_about_the_commit() {
    let runs = [(1, "schedule", "failure"), (2, "push", "success")];
    let reported = reported(&runs, &[("nightly", "failure", 1), ("unit", "success", 2)]);
    assert_eq!(said(&reported, &NOTHING), "Passed: 1 CI job passed for commit abc");
}

#[test]
fn a_green_labeller_does_not_stand_for_skipped_tests() {
    for (name, event) in [("labeler", "pull_request"), ("sort", "pull_request_target")] {
        let runs = [(1, event, "success"), (2, "pull_request", "skipped")];
        let reported = reported(&runs, &[(name, "success", 1), ("test", "skipped", 2)]);
        let expected =
            "Failed: the CI jobs that test commit abc were skipped, so none passed; test (skipped)";
        assert_eq!(said(&reported, &NOTHING), expected);
    }
}

#[test]
fn skipped_tests_beside_a_green_lint_are_a_caveat() {
    let reported =
        reported(&[(1, "push", "success")], &[("lint", "success", 1), ("test", "skipped", 1)]);
    let expected =
        "Passed: 1 CI job passed for commit abc; CI skipped `test`, and only `lint` passed";
    assert_eq!(said(&reported, &NOTHING), expected);
}

#[test]
fn a_bot_alone_is_not_green() {
    let reported = reported(&[], &[("license/cla", "success", 1)]);
    assert_eq!(
        said(&reported, &NOTHING),
        "Undetermined: only `license/cla` passed for commit abc, which tests nothing"
    );
}

#[test]
fn a_repository_with_workflows_waits_for_the_first_run() {
    let reported = reported(&[], &[("jenkins", "success", 1)]);
    let expected = "Undetermined: no workflow has begun for commit abc; only `jenkins` reported";
    assert_eq!(said(&reported, &Expected { workflow_run: true, ..NOTHING }), expected);
}

#[test]
fn workflow_runs_that_may_not_be_read_are_a_caveat() {
    let reported =
        Reported { actions: Actions::Forbidden, ..reported(&[], &[("lint", "success", 1)]) };
    assert!(
        said(&reported, &Expected { workflow_run: true, ..NOTHING })
            .ends_with("were not waited for")
    );
}

#[test]
fn a_required_check_is_waited_for() {
    let reported = reported(&[], &[("lint", "success", 1)]);
    let expected =
        "Undetermined: a required CI job has not reported for commit abc; e2e (has not reported)";
    assert_eq!(said(&reported, &Expected { required: &["e2e".into()], ..NOTHING }), expected);
}

#[test]
fn a_named_job_must_really_pass() {
    let named = Expected { jobs: &["test".into()], ..NOTHING };
    let with =
        |name, result| said(&reported(&[], &[("lint", "success", 1), (name, result, 1)]), &named);
    assert_eq!(
        with("test", "skipped"),
        "Failed: a CI job that must pass was skipped for commit abc; test (skipped)"
    );
    assert!(with("ci / Test (linux, 20)", "success").starts_with("Passed"));
    assert!(with("latest", "success").starts_with("Undetermined"));
}

#[test]
fn every_part_of_a_named_job_must_pass() {
    let reported =
        reported(&[], &[("test / changes", "success", 1), ("test / unit", "skipped", 1)]);
    assert!(
        said(&reported, &Expected { jobs: &["test".into()], ..NOTHING })
            .ends_with("test / unit (skipped)")
    );
}

#[test]
fn workflows_that_never_began_are_a_caveat() {
    let said = said(
        &reported(&[], &[("helper", "success", 1)]),
        &Expected { workflow_run: true, is_overdue: true, ..NOTHING },
    );
    assert!(
        said.ends_with("none of the repository's workflows ran; only `helper` passed"),
        "{said}"
    );
}
