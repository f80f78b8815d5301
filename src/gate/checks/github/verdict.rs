//! Whether what CI has reported for a commit is green.

use super::reported::{Actions, Reported, WorkflowRun};
use crate::gate::Finding;
use crate::parse::patterns::pattern;
use crate::report::text::{count, listed};

/// Other events, such as a schedule or a comment, only happen to run on this commit.
const EVENTS_OF_A_COMMIT: [&str; 6] = [
    "push",
    "pull_request",
    "pull_request_target",
    "merge_group",
    "workflow_dispatch",
    "workflow_run",
];

pub struct Expected<'a> {
    /// The check's `jobs`, which must really pass.
    pub jobs: &'a [String],
    /// The branch's required checks, which must at least report.
    pub required: &'a [String],
    /// The repository has workflows that a push or a pull request may start.
    pub workflow_run: bool,
    /// Nothing has run for so long that nothing more will come.
    pub is_overdue: bool,
}

struct Job<'a> {
    id: u64,
    name: &'a str,
    result: String,
    link: Option<&'a str>,
    suite: Option<u64>,
    run: Option<&'a WorkflowRun>,
}

#[derive(PartialEq, Eq, Clone, Copy)]
enum Bucket {
    Pass,
    Skipped,
    Pending,
    Fail,
}

pub fn of(reported: &Reported, expected: &Expected, commit: &str) -> Finding {
    let runs: Vec<&WorkflowRun> =
        reported.workflow_runs.iter().filter(|run| is_for_the_commit(run)).collect();
    let jobs = current_jobs(reported, &runs);
    let with = |wanted: Bucket| jobs.iter().filter(move |job| bucket(&job.result) == wanted);
    // A run's later jobs have no check run until those that they need have passed.
    let lines = |wanted: Bucket| -> Vec<String> {
        let is_told = |run: &WorkflowRun| with(wanted).any(|job| job.suite == run.check_suite_id);
        let of_runs =
            runs.iter().filter(|run| bucket(&run.progress.result()) == wanted && !is_told(run));
        let of_runs =
            of_runs.filter(|run| wanted == Bucket::Pending || successor(run, &runs).is_none());
        with(wanted).map(Job::line).chain(of_runs.map(|run| run_line(run))).collect()
    };
    let failed = lines(Bucket::Fail);
    let pending = lines(Bucket::Pending);
    if !failed.is_empty() {
        return Finding::failed(format!("CI is red for commit {commit}")).lacking(failed).advise(
            "Read the job's log (`gh run view --log-failed`), fix the cause, commit and push.",
        );
    }
    if !pending.is_empty() {
        return Finding::undetermined(format!("CI is still running for commit {commit}"))
            .lacking(pending)
            .advise(
                "Nothing needs repair yet; the next gate waits again. A person can raise the \
                 check's `wait`.",
            );
    }
    if jobs.is_empty() {
        return Finding::undetermined(format!("CI has reported no checks for commit {commit}"))
            .advise("See that CI runs for this branch. It may need a pull request.");
    }
    let absent = expected.jobs.iter().filter(|name| !jobs.iter().any(|job| job.is_called(name)));
    let absent = absent
        .chain(expected.required.iter().filter(|name| jobs.iter().all(|job| job.name != *name)));
    let absent: Vec<String> = absent.map(|name| format!("{name} (has not reported)")).collect();
    if !absent.is_empty() {
        return Finding::undetermined(format!(
            "a required CI job has not reported for commit {commit}"
        ))
        .lacking(absent)
        .advise(format!(
            "See that it runs for this branch. These did: {}.",
            listed(jobs.iter().map(|job| job.name))
        ));
    }
    finished(&jobs, reported, expected, commit)
}

/// For jobs of which each has passed or was skipped.
fn finished(jobs: &[Job], reported: &Reported, expected: &Expected, commit: &str) -> Finding {
    let (passed, skipped): (Vec<&Job>, Vec<&Job>) =
        jobs.iter().partition(|job| bucket(&job.result) == Bucket::Pass);
    let not_run =
        "Find the condition that skipped it, such as a draft pull request or `[skip ci]`.";
    let is_required = |job: &Job| expected.jobs.iter().any(|name| job.is_called(name));
    let not_passed = skipped
        .iter()
        .filter(|job| is_required(job) && passed.iter().all(|other| other.name != job.name));
    let not_passed: Vec<String> = not_passed.map(|job| job.line()).collect();
    if !not_passed.is_empty() {
        let finding =
            Finding::failed(format!("a CI job that must pass was skipped for commit {commit}"));
        return finding.lacking(not_passed).advise(not_run);
    }
    let is_named = !expected.jobs.is_empty();
    let has_tried_the_work = is_named || passed.iter().any(|job| !job.is_housekeeping());
    if !has_tried_the_work
        && (passed.is_empty() || skipped.iter().any(|job| !job.is_housekeeping()))
    {
        return Finding::failed(format!(
            "the CI jobs that test commit {commit} were skipped, so none passed"
        ))
        .lacking(skipped.iter().map(|job| job.line()))
        .advise(not_run);
    }
    let names = listed(passed.iter().map(|job| job.name));
    if !has_tried_the_work {
        return Finding::undetermined(format!(
            "only {names} passed for commit {commit}, which tests nothing"
        ))
        .advise(
            "See that CI runs for this branch. If that is the job that counts, a person can name \
             it in `jobs`.",
        );
    }
    let has_workflow_run = reported.workflow_runs.iter().any(tries_the_commit);
    let lacks_workflow_run = expected.workflow_run
        && !is_named
        && reported.actions == Actions::Readable
        && !has_workflow_run;
    if lacks_workflow_run && !expected.is_overdue {
        return Finding::undetermined(format!(
            "no workflow has begun for commit {commit}; only {names} reported"
        ))
        .advise("Nothing needs repair yet; the next gate waits again.");
    }
    let mut finding =
        Finding::passed(format!("{} passed for commit {commit}", count(passed.len(), "CI job")));
    let skipped_tests: Vec<&str> =
        skipped.iter().filter(|job| job.is_test()).map(|job| job.name).collect();
    if !is_named && !skipped_tests.is_empty() && !passed.iter().any(|job| job.is_test()) {
        finding
            .caveats
            .push(format!("CI skipped {}, and only {names} passed", listed(skipped_tests)));
    }
    if lacks_workflow_run {
        finding
            .caveats
            .push(format!("none of the repository's workflows ran; only {names} passed"));
    }
    if !is_named && expected.workflow_run && reported.actions == Actions::Forbidden {
        finding.caveats.push(
            "the token may not read workflow runs, so later CI jobs were not waited for".into(),
        );
    }
    finding.noting(passed.iter().map(|job| job.line()))
}

fn current_jobs<'a>(reported: &'a Reported, runs: &[&WorkflowRun]) -> Vec<Job<'a>> {
    let checks = reported.check_runs.iter().map(|check| {
        let suite = check.check_suite.as_ref().map(|suite| suite.id);
        Job {
            id: check.id,
            name: &check.name,
            result: check.progress.result(),
            link: check.progress.html_url.as_deref().or(check.details_url.as_deref()),
            suite,
            run: reported
                .workflow_runs
                .iter()
                .find(|run| suite.is_some() && run.check_suite_id == suite),
        }
    });
    let checks: Vec<Job> = checks.filter(|job| job.run.is_none_or(is_for_the_commit)).collect();
    let replaced: Vec<bool> = checks.iter().map(|job| is_replaced(job, &checks, runs)).collect();
    let statuses = reported.statuses.iter().map(|status| Job {
        id: 0,
        name: &status.context,
        result: status.state.to_lowercase(),
        link: status.target_url.as_deref(),
        suite: None,
        run: None,
    });
    checks
        .into_iter()
        .zip(replaced)
        .filter(|(_, is_replaced)| !is_replaced)
        .map(|(job, _)| job)
        .chain(statuses)
        .collect()
}

fn is_replaced(job: &Job, all: &[Job], runs: &[&WorkflowRun]) -> bool {
    let successors: Vec<&WorkflowRun> = runs
        .iter()
        .copied()
        .filter(|later| job.run.is_some_and(|run| succeeds(later, run)))
        .collect();
    // A matrix job that is cancelled before it is expanded has a name that no later job will have.
    let was_cancelled =
        job.result == "cancelled" && job.run.is_some_and(|run| successor(run, runs).is_some());
    if was_cancelled || successors.iter().any(|run| run.progress.result() == "pending") {
        return true;
    }
    all.iter().filter(|later| later.name == job.name && later.id > job.id).any(|later| {
        let is_in_successor = successors.iter().any(|run| run.check_suite_id == later.suite);
        let has_run = bucket(&later.result) != Bucket::Skipped;
        later.suite == job.suite
            || (has_run && (is_in_successor || (job.result == "cancelled" && job.run.is_none())))
    })
}

fn successor<'a>(run: &WorkflowRun, runs: &[&'a WorkflowRun]) -> Option<&'a WorkflowRun> {
    runs.iter()
        .copied()
        .find(|later| succeeds(later, run) && bucket(&later.progress.result()) != Bucket::Skipped)
}

/// A push and its pull request each start a run at once, and both of those count.
fn succeeds(later: &WorkflowRun, run: &WorkflowRun) -> bool {
    if later.id == run.id || later.workflow_id.is_none() || later.workflow_id != run.workflow_id {
        return false;
    }
    let gave_way = run.progress.result() == "cancelled" && later.progress.result() != "cancelled";
    let began_after =
        later.created_at.zip(run.updated_at).is_some_and(|(began, ended)| began > ended);
    gave_way || (later.id > run.id && (later.event == run.event || began_after))
}

fn is_for_the_commit(run: &WorkflowRun) -> bool {
    run.event.as_deref().is_none_or(|event| EVENTS_OF_A_COMMIT.contains(&event))
}

/// `pull_request_target` runs the base branch's code, which is why labellers use it.
fn tries_the_commit(run: &WorkflowRun) -> bool {
    is_for_the_commit(run) && run.event.as_deref() != Some("pull_request_target")
}

fn bucket(result: &str) -> Bucket {
    match result {
        "success" => Bucket::Pass,
        "skipped" | "neutral" => Bucket::Skipped,
        "pending" | "expected" => Bucket::Pending,
        _ => Bucket::Fail,
    }
}

fn run_line(run: &WorkflowRun) -> String {
    let name = format!("workflow {}", run.name.as_deref().unwrap_or("run"));
    line(&name, &run.progress.result(), run.progress.html_url.as_deref())
}

fn line(name: &str, result: &str, link: Option<&str>) -> String {
    format!("{name} ({result}) {}", link.unwrap_or_default()).trim_end().to_owned()
}

impl Job<'_> {
    fn line(&self) -> String {
        line(self.name, &self.result, self.link)
    }

    /// `test` also stands for `test (ubuntu, 20)`, and for a part of a reusable workflow's
    /// `ci / test`.
    fn is_called(&self, wanted: &str) -> bool {
        let without_matrix = self.name.split(" (").next().unwrap_or(self.name);
        let mut names = [self.name, without_matrix].into_iter().chain(without_matrix.split(" / "));
        names.any(|name| name.eq_ignore_ascii_case(wanted.trim()))
    }

    fn is_test(&self) -> bool {
        pattern!(r"(?i)(?:^|[^a-z]|py|vi)(?:tests?|specs?|unit|e2e|integration)(?:$|[^a-z])")
            .is_match(self.name)
    }

    /// Labellers, review bots, previews and the like.
    fn is_housekeeping(&self) -> bool {
        let chore = pattern!(
            r"(?i)(?:^|[^a-z])(?:(?:auto)?label\w*|triage|stale|cla|dco|licen[sc]e|greet\w*|welcome|assign\w*|wip|title",
            r"|changes|filter|notify|preview|\w*bot|vercel|netlify|coderabbit\w*|codecov|snyk|gitguardian|socket",
            r"|mergify|renovate|readthedocs|changeset|semantic)(?:$|[^a-z])",
        );
        !self.is_test()
            && (chore.is_match(self.name) || self.run.is_some_and(|run| !tries_the_commit(run)))
    }
}
