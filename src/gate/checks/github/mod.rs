//! The `pr` and `ci` checks, read back through `gh`.

mod gh;
mod reported;
#[cfg(test)]
mod tests;
mod verdict;
mod workflows;

use std::time::{Duration, Instant};

use anyhow::Result;
use camino::Utf8Path;
use jiff::Timestamp;
use serde::Deserialize;

use self::gh::{Cause, Gh, Repository, Trouble};
use self::verdict::Expected;
use self::workflows::Workflows;
use super::git;
use crate::gate::{Context, Finding, Purpose, Watch};
use crate::project::git::Git;
use crate::report::text::short;
use crate::rules::run::Outcome;
use crate::rules::workflow::Span;

/// What has not shown up after this long with nothing running is not coming.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
/// How long GitHub may take to start a workflow once a deployment has ended.
const DEPLOYMENT_LAG: Duration = Duration::from_secs(30);
/// `pr` has no `wait` of its own for riding out errors.
const PULL_REQUEST_PATIENCE: Duration = Duration::from_secs(90);
const VIEW: [&str; 4] = ["pr", "view", "--json", "baseRefName,headRefOid,number,state,url"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullRequest {
    base_ref_name: String,
    head_ref_oid: String,
    state: String,
    number: u64,
    url: String,
}

#[derive(Deserialize)]
struct Merge {
    number: u64,
    merged_at: Option<Timestamp>,
    merge_commit_sha: Option<String>,
}

/// Where the CI of a commit reports, and the checks that its pull request requires.
struct Place {
    repository: Repository,
    required: Vec<String>,
}

/// What a person has to set up before GitHub can be asked, if anything.
pub fn lacking_setup(root: &Utf8Path) -> Option<String> {
    let trouble = Gh { root, watch: &Watch::UNWATCHED }.repository().err()?;
    (trouble.cause == Cause::NotSetUp).then(|| trouble.finding.in_one_line())
}

pub fn pull_request(context: &Context) -> Result<Finding> {
    let head = match git::commit_with_all_work(context)? {
        Ok(head) => head,
        Err(finding) => return Ok(*finding),
    };
    let gh = Gh { root: &context.project.root, watch: context.watch };
    let finding = context.poll(PULL_REQUEST_PATIENCE, || {
        let (finding, pause) = match view_pull_request(context, &gh, head) {
            Ok(pr) if pr.state == "OPEN" || pr.head_ref_oid == head => {
                return Ok((pr.finding(head), None));
            }
            Ok(pr) => (pr.finding(head), None),
            Err(trouble) => trouble.into_attempt(),
        };
        if finding.outcome != Outcome::Failed {
            return Ok((finding, pause));
        }
        Ok((merged_as(&gh, head, context.run.started).unwrap_or(finding), None))
    })?;
    Ok(Finding { command: Some(format!("gh {}", VIEW.join(" "))), ..finding })
}

/// `gh pr merge --delete-branch` leaves the checkout on the base branch, at the commit that the
/// merge made.
fn merged_as(gh: &Gh, head: &str, since: Timestamp) -> Option<Finding> {
    let pages: Vec<Vec<Merge>> =
        gh.api(&gh.repository().ok()?, &format!("commits/{head}/pulls")).ok()?;
    let mut merges = pages.into_iter().flatten();
    let merge = merges.find(|merge| {
        merge.merge_commit_sha.as_deref() == Some(head)
            && merge.merged_at.is_some_and(|time| time.as_second() >= since.as_second())
    })?;
    Some(Finding::passed(format!(
        "pull request #{} was merged as commit {}",
        merge.number,
        short(head)
    )))
}

impl PullRequest {
    fn finding(&self, head: &str) -> Finding {
        let number = self.number;
        let commit = short(head);
        match (self.state.as_str(), self.head_ref_oid == head) {
            ("OPEN", true) => {
                Finding::passed(format!("pull request #{number} is open at commit {commit}"))
            }
            ("OPEN", false) => Finding::failed(format!(
                "pull request #{number} is at commit {}, not at the local commit {commit}",
                short(&self.head_ref_oid)
            ))
            .advise("Push the local commit: `git push`."),
            ("MERGED", true) => {
                Finding::passed(format!("pull request #{number} was merged at commit {commit}"))
            }
            ("MERGED", false) => Finding::failed(format!(
                "pull request #{number} was merged without the local commit {commit}"
            ))
            .advise("Push it, and open a new one: `gh pr create`."),
            _ => Finding::failed(format!("pull request #{number} is closed"))
                .advise("Open a new one: `gh pr create`."),
        }
    }
}

impl Trouble {
    /// Its finding, and the pause before another try if one may help.
    fn into_attempt(self) -> (Finding, Option<Duration>) {
        match self.cause {
            Cause::Passing(pause) => (*self.finding, Some(pause)),
            _ => (*self.finding, None),
        }
    }
}

/// Asks by commit id. For some seconds after a push, `gh pr checks` still answers for the commit
/// before.
pub fn ci(context: &Context, jobs: &[String], wait: Span) -> Result<Finding> {
    let head = match git::commit_with_all_work(context)? {
        Ok(head) => head,
        Err(finding) => return Ok(*finding),
    };
    let gh = Gh { root: &context.project.root, watch: context.watch };
    let workflows = Workflows::read(context)?;
    let may_wait = context.purpose != Purpose::DryRun;
    let lag = if may_wait { DEPLOYMENT_LAG.min(wait.0 / 2) } else { Duration::ZERO };
    let mut known_place = None;
    let mut last_activity = Instant::now();
    let finding = context.poll(wait.0, || {
        let place = match known_place.take() {
            Some(place) => place,
            None => match place_of(context, &gh, head)? {
                Ok(place) => place,
                Err(attempt) => return Ok(attempt),
            },
        };
        let place = known_place.insert(place);
        let reported = match reported::read(&gh, &place.repository, head) {
            Ok(reported) => reported,
            Err(trouble) => {
                last_activity = Instant::now();
                return Ok(trouble.into_attempt());
            }
        };
        if reported.is_running() {
            last_activity = Instant::now();
        }
        let may_come = last_activity.elapsed() < LONGEST_SILENCE;
        let expected = Expected {
            jobs,
            required: &place.required,
            workflows: &workflows,
            is_fresh: last_activity.elapsed() < lag,
            is_overdue: !may_come,
        };
        let finding = verdict::of(&reported, &expected, short(head));
        let is_pending = finding.outcome == Outcome::Undetermined && may_come;
        Ok((finding, is_pending.then_some(Duration::ZERO)))
    })?;
    Ok(Finding {
        command: Some(format!("gh api repos/{{owner}}/{{repo}}/commits/{head}/check-runs")),
        ..finding
    })
}

type Attempt = (Finding, Option<Duration>);

fn place_of(context: &Context, gh: &Gh, head: &str) -> Result<Result<Place, Attempt>> {
    let pr = match view_pull_request(context, gh, head) {
        Ok(pr) if pr.state == "OPEN" && pr.head_ref_oid != head => {
            // GitHub takes some seconds to move a pull request after a push.
            let is_on_its_way = git::pushed(context, head)?.is_passed();
            return Ok(Err((pr.finding(head), is_on_its_way.then_some(Duration::ZERO))));
        }
        Ok(pr) => Some(pr).filter(|pr| pr.head_ref_oid == head && pr.state != "CLOSED"),
        Err(Trouble { cause: Cause::NoPullRequest, .. }) => None,
        Err(trouble) => return Ok(Err(trouble.into_attempt())),
    };
    if let Some((pr, repository)) = pr.as_ref().and_then(|pr| Some((pr, Repository::at(&pr.url)?)))
    {
        let required = reported::required(gh, &repository, &pr.base_ref_name);
        return Ok(required
            .map(|required| Place { repository, required })
            .map_err(Trouble::into_attempt));
    }
    let pushed = git::pushed(context, head)?;
    if !pushed.is_passed() {
        // Only a remote that could not be asked has an excerpt.
        let pause = pushed.excerpt.is_some().then_some(Duration::ZERO);
        return Ok(Err((pushed, pause)));
    }
    Ok(gh
        .repository()
        .map(|repository| Place { repository, required: Vec::new() })
        .map_err(Trouble::into_attempt))
}

/// With jj, `HEAD` is on no branch, and gh has to be told which one is at that commit.
fn view_pull_request(context: &Context, gh: &Gh, head: &str) -> Result<PullRequest, Trouble> {
    let git = Git::at(&context.project.root);
    let at_head =
        ["for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", head, "refs/heads"];
    let names = if git.branch().is_none() { git.ask(&at_head) } else { None };
    let mut found = None;
    for name in names.iter().flat_map(|names| names.lines()) {
        match gh.view(&[&VIEW[..], &["--", name]].concat()) {
            Err(trouble) if trouble.cause == Cause::NoPullRequest => found = Some(Err(trouble)),
            answer => return answer,
        }
    }
    found.unwrap_or_else(|| gh.view(&VIEW))
}
