//! Whether what CI has reported for a commit is green.

use super::reported::{Actions, Reported, WorkflowRun};
use super::workflows::Workflows;
use crate::gate::Finding;
use crate::parse::patterns::pattern;
use crate::report::text::{count, listed};

pub struct Expected<'a> {
    /// The check's `jobs`, which must really pass.
    pub jobs: &'a [String],
    /// The branch's required checks, which must at least report.
    pub required: &'a [String],
    pub workflows: &'a Workflows,
    /// A deployment may have ended so lately that the workflow which it starts has not shown up.
    pub is_fresh: bool,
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
    /// It failed, and its workflow has `continue-on-error` for it.
    Tolerated,
    Fail,
}

/// What a workflow run is there for.
#[derive(PartialEq, Eq, Clone, Copy)]
enum Occasion {
    /// A push or a pull request, or what follows from one.
    Commit,
    Deployment,
    /// It concerns the commit, and runs none of its code.
    Beside,
    /// Such as a schedule or a comment, which only happens to run on this commit.
    Other,
}

pub fn of(reported: &Reported, expected: &Expected, commit: &str) -> Finding {
    let mut runs: Vec<&WorkflowRun> = reported.workflow_runs.iter().collect();
    let mut jobs = current_jobs(reported, &runs);
    jobs.retain(|job| job.occasion() != Some(Occasion::Other) || expected.asks_for(job));
    runs.retain(|run| occasion(run) != Occasion::Other);
    let jobs = &jobs;
    let with = |wanted: Bucket| jobs.iter().filter(move |job| job.bucket(jobs, expected) == wanted);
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
        return red(failed, commit);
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
    let has_tried_a_deployment = jobs.iter().any(|job| {
        job.occasion() == Some(Occasion::Deployment) && bucket(&job.result) != Bucket::Skipped
    });
    if expected.workflows.follow_deployments && expected.is_fresh && !has_tried_a_deployment {
        return Finding::undetermined(format!(
            "the workflow that follows a deployment has not begun for commit {commit}"
        ))
        .advise("Nothing needs repair yet; the next gate waits again.");
    }
    finished(jobs, reported, expected, commit)
}

/// For jobs of which each has passed, was skipped, or was allowed to fail.
fn finished(jobs: &[Job], reported: &Reported, expected: &Expected, commit: &str) -> Finding {
    let [passed, skipped, tolerated] =
        [Bucket::Pass, Bucket::Skipped, Bucket::Tolerated].map(|wanted| {
            Vec::from_iter(jobs.iter().filter(|job| job.bucket(jobs, expected) == wanted))
        });
    if expected.workflows.are_newly_tolerant && !tolerated.is_empty() {
        return red(tolerated.iter().map(|job| job.line()).collect(), commit)
            .advise("No job may fail, since this run added `continue-on-error`. Take that out.");
    }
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
    if !has_tried_the_work && tolerated.iter().any(|job| !job.is_housekeeping()) {
        return red(tolerated.iter().map(|job| job.line()).collect(), commit);
    }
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
    let has_workflow_run =
        reported.workflow_runs.iter().any(|run| occasion(run) == Occasion::Commit);
    let lacks_workflow_run = expected.workflows.follow_pushes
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
    finding.caveats.extend(doubt_about(&tolerated, &passed));
    if lacks_workflow_run {
        finding
            .caveats
            .push(format!("none of the repository's workflows ran; only {names} passed"));
    }
    if !is_named && expected.workflows.follow_pushes && reported.actions == Actions::Forbidden {
        finding.caveats.push(
            "the token may not read workflow runs, so later CI jobs were not waited for".into(),
        );
    }
    let tolerated = tolerated.iter().map(|job| line(job.name, "failed, which CI allows", job.link));
    finding.noting(tolerated.chain(passed.iter().map(|job| job.line())))
}

fn red(failed: Vec<String>, commit: &str) -> Finding {
    Finding::failed(format!("CI is red for commit {commit}"))
        .lacking(failed)
        .advise("Read the job's log (`gh run view --log-failed`), fix the cause, commit and push.")
}

fn doubt_about(tolerated: &[&Job], passed: &[&Job]) -> Option<String> {
    let names = listed(tolerated.iter().map(|job| job.name));
    let has_tests = |jobs: &[&Job]| jobs.iter().any(|job| job.is_test());
    (has_tests(tolerated) && !has_tests(passed))
        .then(|| format!("{names} failed, which CI allows, and no other test job passed"))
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
    let checks: Vec<Job> = checks.collect();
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
    if occasion(later) == Occasion::Other && occasion(run) != Occasion::Other {
        return false;
    }
    let gave_way = run.progress.result() == "cancelled" && later.progress.result() != "cancelled";
    let began_after =
        later.created_at.zip(run.updated_at).is_some_and(|(began, ended)| began > ended);
    gave_way || (later.id > run.id && (later.event == run.event || began_after))
}

fn occasion(run: &WorkflowRun) -> Occasion {
    let path = run.path.as_deref().unwrap_or_default();
    match run.event.as_deref().unwrap_or("push") {
        "push" | "pull_request" | "merge_group" | "workflow_dispatch" | "workflow_run" => {
            Occasion::Commit
        }
        "deployment" | "deployment_status" => Occasion::Deployment,
        // It runs the base branch's code, which is why labellers use it.
        "pull_request_target" => Occasion::Beside,
        // CodeQL's default setup. GitHub starts Dependabot, Copilot and Pages in the same way.
        "dynamic" if path.starts_with("dynamic/github-code-scanning/") => Occasion::Beside,
        _ => Occasion::Other,
    }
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

impl Expected<'_> {
    fn asks_for(&self, job: &Job) -> bool {
        self.required.iter().any(|name| name == job.name)
            || self.jobs.iter().any(|name| job.is_called(name))
    }

    /// A name that covers a matrix is content with the entries that must pass, if there are any.
    fn insists_on(&self, job: &Job, all: &[Job]) -> bool {
        let is_spelled_out = self.required.iter().chain(self.jobs).any(|name| name == job.name);
        let has_passing_twin = all.iter().any(|other| {
            other.without_matrix() == job.without_matrix() && bucket(&other.result) == Bucket::Pass
        });
        is_spelled_out || (self.asks_for(job) && !has_passing_twin)
    }
}

impl Job<'_> {
    /// GitHub reports a job with `continue-on-error` as failed like any other. Only the success of
    /// its run tells them apart.
    fn bucket(&self, all: &[Job], expected: &Expected) -> Bucket {
        let own = bucket(&self.result);
        let Some(run) = self.run.filter(|_| own == Bucket::Fail) else {
            return own;
        };
        let is_required = expected.required.iter().any(|name| name == self.name);
        match bucket(&run.progress.result()) {
            Bucket::Pass if !expected.insists_on(self, all) => Bucket::Tolerated,
            Bucket::Pending if expected.workflows.may_tolerate && !is_required => Bucket::Pending,
            _ => Bucket::Fail,
        }
    }

    fn occasion(&self) -> Option<Occasion> {
        self.run.map(occasion)
    }

    fn without_matrix(&self) -> &str {
        self.name.split(" (").next().unwrap_or(self.name)
    }

    fn line(&self) -> String {
        line(self.name, &self.result, self.link)
    }

    /// `test` also stands for `test (ubuntu, 20)`, and for a part of a reusable workflow's
    /// `ci / test`.
    fn is_called(&self, wanted: &str) -> bool {
        let without_matrix = self.without_matrix();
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
            && (chore.is_match(self.name)
                || matches!(self.occasion(), Some(Occasion::Beside | Occasion::Other)))
    }
}
