use serde_json::{Value, json};

use super::reported::{Actions, Reported};
use super::verdict::{self, Expected};
use super::workflows::Workflows;

const NO_WORKFLOWS: Workflows = Workflows {
    follow_pushes: false,
    follow_deployments: false,
    may_tolerate: false,
    are_newly_tolerant: false,
};
const ON_PUSH: &Workflows = &Workflows { follow_pushes: true, ..NO_WORKFLOWS };
const NOTHING: Expected = Expected {
    jobs: &[],
    required: &[],
    workflows: &NO_WORKFLOWS,
    is_fresh: false,
    is_overdue: false,
};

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
    assert_eq!(said(&reported, &Expected { workflows: ON_PUSH, ..NOTHING }), expected);
}

#[test]
fn workflow_runs_that_may_not_be_read_are_a_caveat() {
    let reported =
        Reported { actions: Actions::Forbidden, ..reported(&[], &[("lint", "success", 1)]) };
    assert!(
        said(&reported, &Expected { workflows: ON_PUSH, ..NOTHING })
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
        &Expected { workflows: ON_PUSH, is_overdue: true, ..NOTHING },
    );
    assert!(
        said.ends_with("none of the repository's workflows ran; only `helper` passed"),
        "{said}"
    );
}

/// Green tests, and a job of a run that GitHub starts by itself from `path`.
fn with_dynamic(path: &str, result: &str) -> Reported {
    let runs = [(1, "push", "success"), (2, "dynamic", result)];
    let mut reported = reported(&runs, &[("unit", "success", 1), ("Analyze (go)", result, 2)]);
    reported.workflow_runs[1].path = Some(path.into());
    reported
}

#[test]
fn codeqls_default_setup_counts_and_dependabot_does_not() {
    let codeql = |result| with_dynamic("dynamic/github-code-scanning/codeql", result);
    let required = Expected { required: &["Analyze (go)".into()], ..NOTHING };
    assert_eq!(said(&codeql("success"), &required), "Passed: 2 CI jobs passed for commit abc");
    assert!(said(&codeql("in_progress"), &NOTHING).starts_with("Undetermined: CI is still"));
    assert!(said(&codeql("failure"), &NOTHING).starts_with("Failed: CI is red"));
    let dependabot = with_dynamic("dynamic/dependabot/dependabot-updates", "failure");
    assert_eq!(said(&dependabot, &NOTHING), "Passed: 1 CI job passed for commit abc");
}

#[test]
fn a_job_that_is_asked_for_counts_whatever_started_it() {
    let names = ["review".to_owned()];
    for expected in [Expected { required: &names, ..NOTHING }, Expected { jobs: &names, ..NOTHING }]
    {
        for (result, outcome) in [("success", "Passed"), ("failure", "Failed")] {
            let runs = [(1, "push", "success"), (2, "pull_request_review", result)];
            let reported = reported(&runs, &[("unit", "success", 1), ("review", result, 2)]);
            assert!(said(&reported, &expected).starts_with(outcome), "{result}");
        }
    }
}

#[test]
fn a_scheduled_run_does_not_make_up_for_a_red_push() {
    let runs = [(1, "push", "cancelled"), (1, "schedule", "success")];
    let reported = reported(&runs, &[("unit", "cancelled", 1), ("unit", "success", 2)]);
    assert_eq!(said(&reported, &NOTHING), "Failed: CI is red for commit abc; unit (cancelled)");
}

#[test]
fn red_tests_of_a_deployment_are_red() {
    let runs = [
        (1, "push", "success"),
        (2, "deployment_status", "failure"),
        (2, "deployment_status", "skipped"),
    ];
    let reported =
        reported(&runs, &[("lint", "success", 1), ("e2e", "failure", 2), ("e2e", "skipped", 3)]);
    assert_eq!(said(&reported, &NOTHING), "Failed: CI is red for commit abc; e2e (failure)");
}

#[test]
fn the_tests_of_a_deployment_get_a_moment_to_begin() {
    let workflows = &Workflows { follow_deployments: true, ..NO_WORKFLOWS };
    let reported = reported(&[(1, "push", "success")], &[("unit", "success", 1)]);
    assert_eq!(
        said(&reported, &Expected { workflows, is_fresh: true, ..NOTHING }),
        "Undetermined: the workflow that follows a deployment has not begun for commit abc"
    );
    assert!(said(&reported, &Expected { workflows, ..NOTHING }).starts_with("Passed"));
}

fn with_failing_nightly(run: &str) -> Reported {
    reported(
        &[(1, "push", run)],
        &[("test (stable)", "success", 1), ("test (nightly)", "failure", 1)],
    )
}

#[test]
fn a_job_that_may_fail_leaves_ci_green_unless_it_is_asked_for() {
    let reported = with_failing_nightly("success");
    let green = "Passed: 1 CI job passed for commit abc";
    assert_eq!(said(&reported, &NOTHING), green);
    assert_eq!(said(&reported, &Expected { jobs: &["test".into()], ..NOTHING }), green);
    let names = ["test (nightly)".to_owned()];
    for expected in [Expected { required: &names, ..NOTHING }, Expected { jobs: &names, ..NOTHING }]
    {
        let red = "Failed: CI is red for commit abc; test (nightly) (failure)";
        assert_eq!(said(&reported, &expected), red);
    }
}

#[test]
fn a_failure_waits_for_the_end_of_its_run_only_where_it_may_be_allowed() {
    let reported = with_failing_nightly("in_progress");
    assert!(said(&reported, &NOTHING).starts_with("Failed"));
    let workflows = &Workflows { may_tolerate: true, ..NO_WORKFLOWS };
    assert!(said(&reported, &Expected { workflows, ..NOTHING }).starts_with("Undetermined"));
}

#[test]
fn an_allowed_failure_does_not_stand_for_passing_tests() {
    let workflows = &Workflows { are_newly_tolerant: true, ..NO_WORKFLOWS };
    assert_eq!(
        said(&with_failing_nightly("success"), &Expected { workflows, ..NOTHING }),
        "Failed: CI is red for commit abc; test (nightly) (failure)"
    );
    let runs = [(1, "push", "success")];
    assert_eq!(
        said(&reported(&runs, &[("lint", "success", 1), ("test", "failure", 1)]), &NOTHING),
        "Passed: 1 CI job passed for commit abc; `test` failed, which CI allows, and no other test \
         job passed"
    );
    assert_eq!(
        said(&reported(&runs, &[("test", "failure", 1)]), &NOTHING),
        "Failed: CI is red for commit abc; test (failure)"
    );
}
