//! Checks a push by what it sends, which need not be what lies in the checkout.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};

use super::dry_run::needs_a_run;
use crate::gate::{self, Gate, PushResult};
use crate::project::git::{Committing, Sent, Trees};
use crate::project::store::{Held, Project};
use crate::report::refusal;
use crate::rules::changes::Change;
use crate::rules::policy::Objection;
use crate::rules::run::{Diff, Mark, Outcome, Run, Status};
use crate::rules::workflow::Check;

const MOST_EARLIER_RUNS: usize = 20;

/// One revision that a push sends, and the checkout beside it.
pub struct Outgoing<'a> {
    pub gate: &'a Gate<'a>,
    pub run: &'a Run,
    pub mark: &'a Mark,
    pub sent: &'a Sent,
    pub waiting: &'a Objection,
}

pub enum PushCheck {
    Holds,
    /// It holds if the checks hold in the checkout.
    AsTheCheckout,
    Refused(String),
}

impl Outgoing<'_> {
    /// Work that was forgotten. A tracked file that the line's own commit leaves out was a choice,
    /// which [`Self::check`] tries.
    pub fn lacks_work_of_run(&self) -> Result<Option<String>> {
        if self.sent.other_revision.is_some() {
            return Ok(None);
        }
        let mut work = self.work_of_run()?;
        if self.sent.commit.is_some() {
            let left_out = self.left_out()?;
            work.retain(|path| {
                left_out.iter().any(|change| change.path == *path && is_new_file(change))
            });
        }
        Ok((!work.is_empty()).then(|| refusal::commit_first(self.waiting, &work)))
    }

    pub fn check(&self, checks: &[&Check]) -> Result<PushCheck> {
        let left_out = self.left_out()?;
        if left_out.is_empty() {
            return Ok(PushCheck::AsTheCheckout);
        }
        let mut agents = self.work_of_earlier_runs(&left_out)?;
        // A run that is never stored has no work of its own.
        if self.run.rev > 0 {
            agents.extend(self.work_of_run()?);
        }
        let work: Vec<&Change> =
            left_out.iter().filter(|change| agents.contains(&change.path)).collect();
        let forgotten = paths(work.iter().copied().filter(|change| is_new_file(change)));
        if self.sent.commit == Some(Committing::AllTracked)
            && self.sent.other_revision.is_none()
            && !forgotten.is_empty()
        {
            return Ok(PushCheck::Refused(refusal::commit_first(self.waiting, &forgotten)));
        }
        let commit = if self.sent.commit.is_none() { self.sent.tip.as_deref() } else { None };
        let checks = not_yet_accepted(self.gate.project, checks, &self.sent.tree, commit);
        let tried = gate::try_sent(self.gate, self.run, self.mark.clone(), &checks, self.sent)?;
        Ok(match (tried, &self.sent.other_revision) {
            (PushResult::Holds, _) => PushCheck::Holds,
            (PushResult::Fails { check, log }, _) => PushCheck::Refused(refusal::fails_as_sent(
                self.waiting,
                &check,
                &paths(left_out.iter()),
                log.as_deref(),
            )),
            // Such as `gh-pages` or notes, which the checks are not about.
            (PushResult::Untold, Some(_))
                if !self.trees()?.has_file(&self.sent.tree, &self.run.workflow.file) =>
            {
                PushCheck::Holds
            }
            (PushResult::Untold, Some(revision)) => {
                PushCheck::Refused(refusal::check_out_first(self.waiting, revision))
            }
            (PushResult::Untold, None) if work.is_empty() => PushCheck::AsTheCheckout,
            (PushResult::Untold, None) => {
                PushCheck::Refused(refusal::commit_first(self.waiting, &paths(work.into_iter())))
            }
        })
    }

    fn trees(&self) -> Result<&Trees> {
        self.gate.trees.context("there is no git repository")
    }

    /// From the checkout to what is sent.
    fn left_out(&self) -> Result<Vec<Change>> {
        let now = self.mark.tree.as_ref().context("the tree could not be read")?;
        let mut changes = self.trees()?.changes(now, &self.sent.tree)?;
        changes.retain(|change| !change.path.starts_with(".agnt/"));
        Ok(changes)
    }

    fn work_of_run(&self) -> Result<Vec<String>> {
        gate::unsent_work(self.gate, self.run, self.mark.clone(), &self.sent.tree)
    }

    /// Those of `left_out` that an agent has changed since the last push, and that are still as it
    /// left them.
    fn work_of_earlier_runs(&self, left_out: &[Change]) -> Result<BTreeSet<String>> {
        let project = self.gate.project;
        let git = &self.trees()?.git;
        let pushed_at = self.sent.base.as_ref().and_then(|base| git.commit_time(base));
        let in_checkout: BTreeMap<_, _> =
            left_out.iter().map(|change| (&change.path, change.before.as_ref())).collect();
        let mut work = BTreeSet::new();
        for id in project.past_runs().iter().rev().take(MOST_EARLIER_RUNS) {
            // A damaged record must not keep anyone from pushing.
            let Ok(held) = project.past_run(id) else { continue };
            if held.run.ended.is_some_and(|ended| Some(ended.as_second()) < pushed_at) {
                break;
            }
            let Diff { files, contents, .. } = project.kept_diff(&held.run).unwrap_or_default();
            let paths = files.into_iter().filter(|file| file.by.is_none()).map(|file| file.path);
            work.extend(paths.filter(|path| in_checkout.get(path) == Some(&contents.get(path))));
        }
        Ok(work)
    }
}

/// `checks`, less those that passed or were overridden in a run that was accepted on these very
/// files. A worktree's run is also known by the `commit` that was made of its work.
pub fn not_yet_accepted<'a>(
    project: &Project,
    checks: &[&'a Check],
    tree: &str,
    commit: Option<&str>,
) -> Vec<&'a Check> {
    let here = project
        .past_runs()
        .into_iter()
        .rev()
        .take(MOST_EARLIER_RUNS)
        .map(|id| (project.clone(), id));
    let copied = project.copied_runs().into_iter().rev().take(MOST_EARLIER_RUNS);
    let mut checks = checks.to_vec();
    for (home, id) in here.chain(copied.filter_map(|id| Some((project.run_copy(&id)?, id)))) {
        if checks.is_empty() {
            break;
        }
        let Ok(held) = home.past_run(&id) else { continue };
        let run = &held.run;
        let is_on_these_files =
            run.history.last().is_some_and(|step| step.tree.as_deref() == Some(tree))
                || (commit.is_some()
                    && home.kept_diff(run).is_some_and(|diff| diff.commit.as_deref() == commit));
        if run.status == Status::Accepted && is_on_these_files {
            checks.retain(|check| !has_settled(&held, check));
        }
    }
    checks
}

/// The run may have had another workflow, so a check is known by its command.
fn has_settled(held: &Held, check: &Check) -> bool {
    let same = held.workflow.checks().filter(|own| {
        own.kind.key() == check.kind.key()
            && own.kind.exec() == check.kind.exec()
            && needs_a_run(own).is_none()
    });
    same.filter_map(|own| held.run.latest(&own.id))
        .any(|evidence| matches!(evidence.outcome, Outcome::Passed | Outcome::Waived))
}

/// Whether the checkout has a file that what is sent lacks.
fn is_new_file(left_out: &Change) -> bool {
    left_out.after.is_none()
}

fn paths<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<String> {
    changes.map(|change| change.path.clone()).collect()
}
