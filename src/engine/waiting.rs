//! The checks, run for a command that waits for them. The run does not move.

use anyhow::{Context, Result, bail};
use camino::Utf8Path;

use super::dry_run::{needs_a_run, stand_in};
use super::push::{Outgoing, PushCheck, not_yet_accepted};
use super::stop::wait_for_gate;
use super::{Opened, open, step, talk, trees, update};
use crate::gate::{self, Gate, Purpose, Task, Watch};
use crate::parse::shell::GitStep;
use crate::project::git::{Sent, Trees};
use crate::project::store::{Lock, Project, StandIn};
use crate::report::{refusal, steps};
use crate::rules::machine::Input;
use crate::rules::policy::Objection;
use crate::rules::request;
use crate::rules::run::{Job, Mark, Outcome, Run, Status, Verdict};
use crate::rules::workflow::{Check, CheckKind, Workflow};

/// A command that waits for the checks. Each `check_…` gives what to tell the agent, if they do not
/// hold.
pub struct Waiting<'a> {
    pub project: &'a Project,
    pub workflow: &'a Workflow,
    /// It tells which checks are due, and need not have begun.
    pub run: &'a Run,
    /// Whether the session that waits owns `run`.
    pub is_owner: bool,
    pub objection: &'a Objection,
    /// Empty unless it is a push.
    pub shipping: &'a [GitStep],
    pub cwd: &'a Utf8Path,
    pub watch: &'a Watch<'a>,
}

impl Waiting<'_> {
    pub fn check(&self) -> Result<Option<String>> {
        if let Some(reason) = self.check_other_worktrees()? {
            return Ok(Some(reason));
        }
        if !self.is_owner {
            return self.check_unpushed();
        }
        let _gate_lock = self.lock()?;
        // The run may have moved while this waited for the lock.
        let Opened::Active(held) = open(self.project)? else {
            return Ok(None);
        };
        Waiting { workflow: &held.workflow, run: &held.run, ..*self }.check_run()
    }

    /// What the line pushes from another worktree is checked there.
    fn check_other_worktrees(&self) -> Result<Option<String>> {
        let Some(checkout) = &self.project.checkout else {
            return Ok(None);
        };
        for top in checkout.others_pushing(self.shipping, self.cwd) {
            let project = Project::at(&top.join(self.project.prefix()));
            if project.root.join(&self.run.workflow.file).exists()
                && let Some(reason) = (Waiting { project: &project, ..*self }).check_unpushed()?
            {
                return Ok(Some(refusal::in_worktree(&reason, project.root.as_str())));
            }
        }
        Ok(None)
    }

    /// The work of the session's own run.
    fn check_run(&self) -> Result<Option<String>> {
        let Self { project, workflow, run, .. } = *self;
        let trees = trees(project, run);
        let gate = self.gate(trees.as_ref());
        let checks = run.due_before_command(workflow);
        let (mark, fault) = gate::mark(project, gate.trees);
        let pushes = if fault.is_none() { self.pushes(gate.trees)? } else { Vec::new() };
        for sent in &pushes {
            let outgoing =
                Outgoing { gate: &gate, run, mark: &mark, sent, waiting: self.objection };
            if let Some(reason) = outgoing.lacks_work_of_run()? {
                return Ok(Some(reason));
            }
        }
        let (verdict, learned) = gate.run(run, &Task::Checks(checks.clone()), mark, fault);
        let job = &learned.job;
        if !holds(workflow, job, &verdict) {
            project.note_shown(&job.concerns)?;
            // The refusal may point to a step that the reader has just added.
            talk::complete_steps(project, workflow, job)?;
            return Ok(Some(refusal::checks_first(self.objection, workflow, job, &verdict)));
        }
        // `when` skipped these for the run's own changes, and a push also sends what was committed
        // before the run.
        let mut skipped = checks.clone();
        skipped.retain(|check| is_command(check) && was_skipped(check, &verdict));
        let refusal = self.check_pushes(&gate, run, &verdict.mark, &pushes, &checks, skipped)?;
        // `agnt run` ends its agent when the run changes under it. Open to-do items are left for
        // the stop.
        if refusal.is_none() && !run.is_driven() && project.open_todos(run).is_empty() {
            update(project, run, |held, records| {
                step(held, records, Input::HeldForCommand(Box::new(verdict), Box::new(learned)));
                Ok(held.run.rev == run.rev)
            })?;
        }
        Ok(refusal)
    }

    /// Work that no run of this session's did: whatever the remote lacks.
    fn check_unpushed(&self) -> Result<Option<String>> {
        let Some(trees) = self.project.trees().map(Trees::detached).transpose()? else {
            return Ok(None);
        };
        let mut checks = self.run.due_before_command(self.workflow);
        checks.retain(|check| is_command(check));
        let pushes = self.pushes(Some(&trees))?;
        let first_new = pushes.iter().find(|sent| sent.is_new);
        if checks.is_empty() || (!self.shipping.is_empty() && first_new.is_none()) {
            return Ok(None);
        }
        let _gate_lock = self.lock()?;
        let Some(first_new) = first_new else {
            // The command is no push.
            let base = trees.git.head()?.map(|head| trees.git.last_pushed(&head));
            return self.check_checkout(&mut checks, base.transpose()?.flatten());
        };
        let (run, mark) = self.stand_in(&trees, first_new.base.clone())?;
        self.check_pushes(&self.gate(Some(&trees)), &run, &mark, &pushes, &checks, checks.clone())
    }

    /// Tries `checks` on what each push sends. Where that is the checkout, only those `untried`
    /// there.
    fn check_pushes(
        &self,
        gate: &Gate,
        run: &Run,
        mark: &Mark,
        pushes: &[Sent],
        checks: &[&Check],
        mut untried: Vec<&Check>,
    ) -> Result<Option<String>> {
        for sent in pushes.iter().filter(|sent| sent.is_new) {
            let outgoing = Outgoing { gate, run, mark, sent, waiting: self.objection };
            let refusal = match outgoing.check(checks)? {
                PushCheck::Refused(reason) => Some(reason),
                PushCheck::AsTheCheckout => self.check_checkout(&mut untried, sent.base.clone())?,
                PushCheck::Holds => None,
            };
            if refusal.is_some() {
                return Ok(refusal);
            }
        }
        Ok(None)
    }

    /// Tries `checks` on what the checkout has beyond `base`. Leaves in it those that `when`
    /// skipped.
    fn check_checkout(
        &self,
        checks: &mut Vec<&Check>,
        base: Option<String>,
    ) -> Result<Option<String>> {
        if checks.is_empty() {
            return Ok(None);
        }
        let trees = self.project.trees().context("there is no git repository")?.detached()?;
        let (run, mark) = self.stand_in(&trees, base)?;
        *checks =
            not_yet_accepted(self.project, checks, mark.tree.as_deref().unwrap_or_default(), None);
        if checks.is_empty() {
            return Ok(None);
        }
        let (mut verdict, learned) =
            self.gate(Some(&trees)).run(&run, &Task::Checks(checks.clone()), mark, None);
        if self.is_settled()? {
            // The runs that made these commits have answered their concerns, and here nobody could.
            verdict.evidence.retain(|evidence| !evidence.has_only_concerns);
        }
        checks.retain(|check| was_skipped(check, &verdict));
        Ok((!verdict.proves([]))
            .then(|| refusal::checks_first(self.objection, self.workflow, &learned.job, &verdict)))
    }

    /// Whether the last run to end was accepted, and no other session's is unfinished.
    fn is_settled(&self) -> Result<bool> {
        let mut latest = open(self.project)?.latest();
        if self.is_owner && latest.as_ref().is_some_and(|held| held.run.id == self.run.id) {
            let before = self.project.past_runs().into_iter().rfind(|id| *id != self.run.id);
            latest = before.and_then(|id| self.project.past_run(&id).ok());
        }
        Ok(latest.is_none_or(|held| held.run.status == Status::Accepted))
    }

    /// A run whose work is what the checkout has beyond `base`, and that work as it is now.
    fn stand_in(&self, trees: &Trees, base: Option<String>) -> Result<(Run, Mark)> {
        let contract = self.run.workflow.clone();
        let mut run =
            stand_in(self.project, StandIn::Push, contract, self.workflow, Some(trees), base)?;
        // It keeps the checks in a worktree that `agnt run` made from importing the main checkout's
        // code.
        let driver = open(self.project)?.latest().and_then(|held| held.run.driver);
        run.driver = driver.filter(|driver| driver.worktree.is_some());
        match gate::mark(self.project, Some(trees)) {
            (mark, None) => Ok((run, mark)),
            (_, Some(fault)) => bail!(fault),
        }
    }

    fn gate<'a>(&'a self, trees: Option<&'a Trees>) -> Gate<'a> {
        let Self { project, workflow, watch, .. } = *self;
        Gate { project, workflow, trees, purpose: Purpose::Command, watch }
    }

    fn pushes(&self, trees: Option<&Trees>) -> Result<Vec<Sent>> {
        match trees {
            Some(trees) if !self.shipping.is_empty() => trees.sent(self.shipping, self.cwd),
            _ => Ok(Vec::new()),
        }
    }

    fn lock(&self) -> Result<Lock> {
        wait_for_gate(self.project, self.watch)?.context("it was interrupted before the checks ran")
    }
}

/// Whether it is a command that can be tried without a run.
fn is_command(check: &Check) -> bool {
    matches!(check.kind, CheckKind::Tests(..) | CheckKind::Run(_)) && needs_a_run(check).is_none()
}

fn was_skipped(check: &Check, verdict: &Verdict) -> bool {
    verdict.with(Outcome::Skipped).any(|evidence| evidence.check == check.id)
}

fn holds(workflow: &Workflow, job: &Job, verdict: &Verdict) -> bool {
    let lacks_steps = steps::were_tried(workflow, verdict)
        && request::lacking_before_shipping(job).next().is_some();
    !lacks_steps && steps::other_checks(workflow, verdict).proves([])
}
