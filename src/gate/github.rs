//! The `pr` and `ci` checks, read back through `gh`.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Bench, Finding, git};
use crate::report::text::{count, ending, short};
use crate::run::Outcome;
use crate::system::process::Ending;
use crate::workflow::Span;

/// CI that has not shown up by then is not coming.
const WAIT_FOR_FIRST_CHECK: Duration = Duration::from_secs(300);
const VIEW: [&str; 4] = ["pr", "view", "--json", "headRefOid,state,number"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullRequest {
    head_ref_oid: String,
    state: String,
    number: u64,
}

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    #[serde(default)]
    id: u64,
    name: String,
    status: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    details_url: Option<String>,
    check_suite: Option<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
}

#[derive(Deserialize)]
struct Statuses {
    #[serde(default)]
    statuses: Vec<CommitStatus>,
}

#[derive(Deserialize)]
struct CommitStatus {
    context: String,
    state: String,
    target_url: Option<String>,
}

struct Job {
    name: String,
    result: String,
    link: Option<String>,
}

#[derive(PartialEq, Eq, Clone, Copy)]
enum Bucket {
    Pass,
    Skipped,
    Pending,
    Fail,
}

pub fn pull_request(bench: &Bench) -> Result<Finding> {
    bench.span()?;
    let Some(head) = &bench.mark.commit else {
        return Ok(
            Finding::failed("there is no commit yet").advise("Commit the work, push it and open a pull request.")
        );
    };
    if let Some(finding) = git::uncommitted(bench, head)? {
        return Ok(finding);
    }
    let finding = match ask::<PullRequest>(bench, &VIEW).map(|mut pages| pages.remove(0)) {
        Err(finding) => *finding,
        Ok(pr) if pr.state != "OPEN" => {
            Finding::failed(format!("pull request #{} is {}", pr.number, pr.state.to_lowercase()))
                .advise("Open a new one: `gh pr create`.")
        }
        Ok(pr) if pr.head_ref_oid != *head => Finding::failed(format!(
            "pull request #{} is at commit {}, not at the local commit {}",
            pr.number,
            short(&pr.head_ref_oid),
            short(head)
        ))
        .advise("Push the local commit: `git push`."),
        Ok(pr) => Finding::passed(format!("pull request #{} is open at commit {}", pr.number, short(head))),
    };
    Ok(Finding { command: Some(format!("gh {}", VIEW.join(" "))), ..finding })
}

/// Asks by commit id. For some seconds after a push, `gh pr checks` still answers for the commit before.
pub fn ci(bench: &Bench, wait: Span) -> Result<Finding> {
    let pull_request = pull_request(bench)?;
    let Some(head) = bench.mark.commit.as_ref().filter(|_| pull_request.is_passed()) else {
        return Ok(pull_request);
    };
    let path = format!("repos/{{owner}}/{{repo}}/commits/{head}");
    let (began, mut errors) = (Instant::now(), 0);
    let finding = bench.poll(wait.0, || {
        Ok(match jobs(bench, &path) {
            Ok(jobs) => {
                errors = 0;
                let finding = verdict(&jobs, head);
                let may_come = !jobs.is_empty() || began.elapsed() < WAIT_FOR_FIRST_CHECK;
                let is_pending = finding.outcome == Outcome::Undetermined && may_come;
                (finding, is_pending)
            }
            // One lost request in a long wait is no reason to give up.
            Err(finding) => {
                errors += 1;
                (*finding, errors < 3)
            }
        })
    })?;
    Ok(Finding { command: Some(format!("gh api {path}/check-runs")), ..finding })
}

fn jobs(bench: &Bench, path: &str) -> Result<Vec<Job>, Box<Finding>> {
    let page = |kind| format!("{path}/{kind}?per_page=100");
    let mut runs: Vec<CheckRun> = ask::<CheckRuns>(bench, &["api", "--paginate", &page("check-runs")])?
        .into_iter()
        .flat_map(|page| page.check_runs)
        .collect();
    runs.sort_by_key(|run| run.id);
    // A later run of a job replaces the earlier, in its own suite or one that was cancelled for it.
    let mut latest = BTreeMap::new();
    for run in runs {
        latest.retain(|(name, _), job: &mut Job| *name != run.name || job.result != "cancelled");
        let job = Job {
            name: run.name.clone(),
            result: run
                .conclusion
                .filter(|_| run.status.eq_ignore_ascii_case("completed"))
                .unwrap_or("pending".into())
                .to_lowercase(),
            link: run.html_url.or(run.details_url),
        };
        latest.insert((run.name, run.check_suite.map(|suite| suite.id)), job);
    }
    let statuses =
        ask::<Statuses>(bench, &["api", "--paginate", &page("status")])?.into_iter().flat_map(|page| page.statuses);
    let statuses = statuses.map(|status| Job {
        name: status.context,
        result: status.state.to_lowercase(),
        link: status.target_url,
    });
    Ok(latest.into_values().chain(statuses).collect())
}

fn verdict(jobs: &[Job], head: &str) -> Finding {
    let bucket = |job: &Job| match job.result.as_str() {
        "success" => Bucket::Pass,
        "skipped" | "neutral" => Bucket::Skipped,
        "pending" | "expected" => Bucket::Pending,
        _ => Bucket::Fail,
    };
    let named = |wanted| -> Vec<String> {
        let name = |job: &Job| {
            format!(
                "{} ({}){}",
                job.name,
                job.result,
                job.link.as_ref().map_or(String::new(), |link| format!(" {link}"))
            )
        };
        jobs.iter().filter(|job| bucket(job) == wanted).map(name).collect()
    };
    let (failed, pending, passed, commit) =
        (named(Bucket::Fail), named(Bucket::Pending), named(Bucket::Pass), short(head));
    if !failed.is_empty() {
        Finding::failed(format!("CI is red for commit {commit}"))
            .lacking(failed)
            .advise("Read the job's log (`gh run view --log-failed`), fix the cause, commit and push.")
    } else if !pending.is_empty() {
        Finding::undetermined(format!("CI is still running for commit {commit}"))
            .lacking(pending)
            .advise("Nothing needs repair yet; the next gate waits again. A person can raise the check's `wait`.")
    } else if jobs.is_empty() {
        Finding::undetermined(format!("CI has reported no checks for commit {commit}"))
            .advise("See that CI runs for this branch.")
    } else if passed.is_empty() {
        Finding::failed(format!("every CI job was skipped for commit {commit}, so none passed"))
            .lacking(named(Bucket::Skipped))
    } else {
        Finding::passed(format!("{} passed for commit {commit}", count(passed.len() as u64, "CI job"))).noting(passed)
    }
}

/// Every page of the answer; at least one.
fn ask<T: DeserializeOwned>(bench: &Bench, arguments: &[&str]) -> Result<Vec<T>, Box<Finding>> {
    let mut command = Command::new("gh");
    command
        .args(arguments)
        .current_dir(&bench.gate.project.root)
        .envs([("NO_COLOR", "1"), ("GH_PROMPT_DISABLED", "1")]);
    // These put colour codes into the JSON, whatever `NO_COLOR` says.
    command.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY");
    let answer = bench.job(command, Span::minutes(2)).capture();
    let said = |text: &str| answer.stderr.contains(text);
    let finding = match &answer.ending {
        Ending::Exited(0) => {
            match serde_json::Deserializer::from_str(&answer.stdout).into_iter().collect::<Result<Vec<T>, _>>() {
                Ok(pages) if !pages.is_empty() => return Ok(pages),
                _ => Finding::undetermined("the answer from `gh` could not be read").advise("Upgrade the GitHub CLI."),
            }
        }
        Ending::NotStarted(_) => {
            Finding::undetermined("`gh` is not installed").advise("Install the GitHub CLI and run `gh auth login`.")
        }
        _ if said("no pull requests found") => {
            Finding::failed("this branch has no pull request").advise("Push it and open one: `gh pr create`.")
        }
        _ if said("could not determine current branch") => {
            Finding::failed("HEAD is on no branch").advise("Put the work on a branch, push it and open a pull request.")
        }
        _ if said("no git remotes") || said("none of the git remotes") => {
            Finding::undetermined("the repository has no remote on GitHub")
                .advise("A person has to add one, or log `gh` in to its host.")
        }
        ending if *ending == Ending::Exited(4) || said("HTTP 401") || said("gh auth login") => {
            Finding::undetermined("`gh` is not logged in, or its token was refused")
                .advise("A person has to run `gh auth login`.")
        }
        _ if said("HTTP 403") || said("HTTP 429") => Finding::undetermined("GitHub refused the request")
            .advise("See that the token may read checks and commit statuses, or wait for its rate limit to lift."),
        ending => Finding::undetermined(format!("GitHub could not be asked: `gh` {ending}"))
            .advise("Check the network, and what `gh` said."),
    };
    Err(Box::new(Finding { excerpt: Some(ending(&answer.stderr)).filter(|text| !text.is_empty()), ..finding }))
}
