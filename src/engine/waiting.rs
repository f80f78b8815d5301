//! The checks, run for a command that waits for them. The run does not move.

use anyhow::{Context, Result, bail};
use camino::Utf8Path;

use super::push::{Outgoing, Weighed, not_yet_accepted};
use super::trial::{needs_a_run, stand_in};
use super::weigh::wait_for_gate;
use super::{Standing, open, step, talk, trees, update};
use crate::gate::{self, Gate, Purpose, Task, Watch};
use crate::parse::shell::GitStep;
use crate::project::git::trees::{Sent, Trees};
use crate::project::store::{Lock, Project, StandIn};
use crate::report::{refusal, steps};
use crate::rules::machine::Input;
use crate::rules::policy::Objection;
use crate::rules::request;
use crate::rules::run::{Job, Mark, Outcome, Run, Status, Verdict};
use crate::rules::workflow::{Check, CheckKind, Workflow};

/// A command that waits for the checks.
pub struct Waiting<'a> {
    pub objection: &'a Objection,
    /// Empty unless it is a push.
    pub shipping: &'a [GitStep],
    pub cwd: &'a Utf8Path,
}

/// Work that the present run did not do, or that no run did.
struct Unpushed<'a> {
    project: &'a Project,
    workflow: &'a Workflow,
    /// It tells which checks are due, and need not have begun.
    run: &'a Run,
    /// Whether the session that waits owns `run`.
    is_owner: bool,
    waiting: &'a Waiting<'a>,
    watch: &'a Watch<'a>,
}

/// For the run's owner. What to tell the agent, if the checks do not hold.
pub fn hold_back(project: &Project, waiting: &Waiting, watch: &Watch) -> Result<Option<String>> {
    if let Standing::Active(held) = open(project)? {
        let unpushed = Unpushed {
            project,
            workflow: &held.workflow,
            run: &held.run,
            is_owner: true,
            waiting,
            watch,
        };
        if let Some(reason) = unpushed.judge_other_worktrees()? {
            return Ok(Some(reason));
        }
    }
    let _gate_lock = lock(project, watch)?;
    let Standing::Active(held) = open(project)? else {
        return Ok(None);
    };
    let (run, workflow) = (&held.run, &held.workflow);
    let trees = trees(project, run);
    let gate = Gate { project, workflow, trees: trees.as_ref(), purpose: Purpose::Command, watch };
    let checks = run.due_before_command(workflow);
    let (mark, fault) = gate::mark(project, trees.as_ref());
    let mut pushes = if fault.is_none() { waiting.sent(trees.as_ref())? } else { Vec::new() };
    for sent in &pushes {
        let outgoing = Outgoing { gate: &gate, run, mark: &mark, sent, waiting: waiting.objection };
        if let Some(reason) = outgoing.lacks_work_of_run()? {
            return Ok(Some(reason));
        }
    }
    let (verdict, learned) = gate.judge(run, &Task::Checks(checks.clone()), mark, fault);
    if !holds(workflow, &learned.job, &verdict) {
        project.note_shown(&learned.job.concerns)?;
        // The refusal may point to a step that the reader has just added.
        talk::complete_steps(project, workflow, &learned.job)?;
        return Ok(Some(refusal::checks_first(
            waiting.objection,
            workflow,
            &learned.job,
            &verdict,
        )));
    }
    pushes.retain(|sent| sent.is_new);
    // `when` skipped these for the run's own changes, and a push also sends what was committed before the run.
    let mut skipped = checks.clone();
    skipped.retain(|check| {
        is_command(check) && verdict.with(Outcome::Skipped).any(|found| found.check == check.id)
    });
    let unpushed = Unpushed { project, workflow, run, is_owner: true, waiting, watch };
    for sent in &pushes {
        let outgoing =
            Outgoing { gate: &gate, run, mark: &verdict.mark, sent, waiting: waiting.objection };
        let refusal = match outgoing.weigh(&checks)? {
            Weighed::Refused(reason) => Some(reason),
            Weighed::AsTheCheckout => unpushed.judge_checkout(&mut skipped, sent.base.clone())?,
            Weighed::Holds => None,
        };
        if refusal.is_some() {
            return Ok(refusal);
        }
    }
    // `agnt run` ends its agent when the run changes under it. Open to-do items were left for the stop to weigh.
    if !run.is_driven() && project.open_todos(run).is_empty() {
        let input = Input::HeldForCommand(Box::new(verdict), Box::new(learned));
        update(project, run, |held, records| {
            Ok((held.run.rev == run.rev).then(|| step(held, records, input)))
        })?;
    }
    Ok(None)
}

/// For a session that owns no run. `run` is another session's, or one that has not begun, and tells which
/// checks are due. The work is whatever the remote lacks.
pub fn hold_back_outsider(
    project: &Project,
    workflow: &Workflow,
    run: &Run,
    waiting: &Waiting,
    watch: &Watch,
) -> Result<Option<String>> {
    let unpushed = Unpushed { project, workflow, run, is_owner: false, waiting, watch };
    match unpushed.judge_other_worktrees()? {
        Some(reason) => Ok(Some(reason)),
        None => unpushed.judge(),
    }
}

impl Unpushed<'_> {
    /// What the line pushes from another worktree is judged there.
    fn judge_other_worktrees(&self) -> Result<Option<String>> {
        let Some(checkout) = &self.project.checkout else {
            return Ok(None);
        };
        for top in checkout.others_pushing(self.waiting.shipping, self.waiting.cwd) {
            let project = Project::at(&top.join(self.project.prefix()));
            if project.root.join(&self.run.workflow.file).exists()
                && let Some(reason) = (Unpushed { project: &project, ..*self }).judge()?
            {
                return Ok(Some(refusal::in_worktree(&reason, project.root.as_str())));
            }
        }
        Ok(None)
    }

    fn judge(&self) -> Result<Option<String>> {
        let Some(trees) = self.project.trees().map(Trees::detached).transpose()? else {
            return Ok(None);
        };
        let mut checks = self.run.due_before_command(self.workflow);
        checks.retain(|check| is_command(check));
        let mut pushes = self.waiting.sent(Some(&trees))?;
        pushes.retain(|sent| sent.is_new);
        let is_push = !self.waiting.shipping.is_empty();
        if checks.is_empty() || (is_push && pushes.is_empty()) {
            return Ok(None);
        }
        let _gate_lock = lock(self.project, self.watch)?;
        if !is_push {
            let base =
                trees.git.head()?.map(|head| trees.git.last_pushed(&head)).transpose()?.flatten();
            return self.judge_checkout(&mut checks, base);
        }
        let gate = self.gate(&trees);
        let run = self.stand_in(&trees, pushes[0].base.clone())?;
        let mark = mark(&gate)?;
        let mut untried = checks.clone();
        for sent in &pushes {
            let outgoing = Outgoing {
                gate: &gate,
                run: &run,
                mark: &mark,
                sent,
                waiting: self.waiting.objection,
            };
            let refusal = match outgoing.weigh(&checks)? {
                Weighed::Refused(reason) => Some(reason),
                Weighed::AsTheCheckout => self.judge_checkout(&mut untried, sent.base.clone())?,
                Weighed::Holds => None,
            };
            if refusal.is_some() {
                return Ok(refusal);
            }
        }
        Ok(None)
    }

    /// Tries `checks` on what the checkout has beyond `base`. Leaves in it those that `when` skipped.
    fn judge_checkout(
        &self,
        checks: &mut Vec<&Check>,
        base: Option<String>,
    ) -> Result<Option<String>> {
        if checks.is_empty() {
            return Ok(None);
        }
        let trees = self.project.trees().context("there is no git repository")?.detached()?;
        let gate = self.gate(&trees);
        let run = self.stand_in(&trees, base)?;
        let mark = mark(&gate)?;
        *checks =
            not_yet_accepted(self.project, checks, mark.tree.as_deref().unwrap_or_default(), None);
        if checks.is_empty() {
            return Ok(None);
        }
        let (mut verdict, learned) = gate.judge(&run, &Task::Checks(checks.clone()), mark, None);
        if self.is_settled()? {
            // The runs that made these commits have answered their concerns, and here nobody could.
            verdict.evidence.retain(|evidence| !evidence.has_only_concerns);
        }
        if !verdict.proves([]) {
            return Ok(Some(refusal::checks_first(
                self.waiting.objection,
                self.workflow,
                &learned.job,
                &verdict,
            )));
        }
        checks.retain(|check| verdict.with(Outcome::Skipped).any(|found| found.check == check.id));
        Ok(None)
    }

    /// Whether the last run to end was accepted, and no other session's is unfinished.
    fn is_settled(&self) -> Result<bool> {
        let Some(latest) = self.latest_run()? else {
            return Ok(true);
        };
        if !self.is_owner || latest.id != self.run.id {
            return Ok(latest.status == Status::Accepted);
        }
        let before = self.project.past_runs().into_iter().rfind(|id| *id != latest.id);
        let before = before.and_then(|id| self.project.past_run(&id).ok());
        Ok(before.is_none_or(|held| held.run.status == Status::Accepted))
    }

    fn latest_run(&self) -> Result<Option<Run>> {
        Ok(match open(self.project)? {
            Standing::Active(held) | Standing::Idle(Some(held)) => Some(held.run),
            Standing::Idle(None) | Standing::Lost(_) => None,
        })
    }

    fn stand_in(&self, trees: &Trees, base: Option<String>) -> Result<Run> {
        let run = stand_in(
            self.project,
            StandIn::Push,
            self.run.workflow.clone(),
            self.workflow,
            Some(trees),
            base,
        )?;
        // It keeps the checks in a worktree that `agnt run` made from importing the main checkout's code.
        let driver = self
            .latest_run()?
            .and_then(|latest| latest.driver)
            .filter(|driver| driver.worktree.is_some());
        Ok(Run { driver, ..run })
    }

    fn gate<'a>(&'a self, trees: &'a Trees) -> Gate<'a> {
        let Self { project, workflow, watch, .. } = *self;
        Gate { project, workflow, trees: Some(trees), purpose: Purpose::Command, watch }
    }
}

impl Waiting<'_> {
    fn sent(&self, trees: Option<&Trees>) -> Result<Vec<Sent>> {
        match trees {
            Some(trees) if !self.shipping.is_empty() => trees.sent(self.shipping, self.cwd),
            _ => Ok(Vec::new()),
        }
    }
}

/// Whether it is a command that can be tried without a run.
fn is_command(check: &Check) -> bool {
    matches!(check.kind, CheckKind::Tests(..) | CheckKind::Run(_)) && needs_a_run(check).is_none()
}

fn mark(gate: &Gate) -> Result<Mark> {
    match gate::mark(gate.project, gate.trees) {
        (mark, None) => Ok(mark),
        (_, Some(fault)) => bail!(fault),
    }
}

fn lock(project: &Project, watch: &Watch) -> Result<Lock> {
    let Some(lock) = wait_for_gate(project, watch)? else {
        bail!("it was interrupted before the checks ran");
    };
    Ok(lock)
}

fn holds(workflow: &Workflow, job: &Job, verdict: &Verdict) -> bool {
    let lacks_steps = steps::were_weighed(workflow, verdict)
        && request::lacking_before_shipping(job).next().is_some();
    !lacks_steps && steps::other_checks(workflow, verdict).proves([])
}
