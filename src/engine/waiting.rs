//! The checks, run for a command that waits for them. The run does not move.

use anyhow::{Result, bail};
use camino::Utf8Path;

use super::push::{Outgoing, Weighed};
use super::trial::{needs_a_run, stand_in};
use super::weigh::wait_for_gate;
use super::{Standing, open, step, trees, update};
use crate::gate::{self, Gate, Purpose, Task, Watch};
use crate::machine::Input;
use crate::policy::Objection;
use crate::report::{refusal, steps};
use crate::request;
use crate::run::{Job, Mark, Run, Status, Verdict};
use crate::shell::GitStep;
use crate::store::{Lock, Project};
use crate::system::trees::{Sent, Trees};
use crate::workflow::{Check, CheckKind, Workflow};

/// A command that waits for the checks.
pub struct Waiting<'a> {
    pub objection: &'a Objection,
    /// Empty unless it is a push.
    pub shipping: &'a [GitStep],
    pub cwd: &'a Utf8Path,
}

/// For the run's owner. What to tell the agent, if the checks do not hold.
pub fn hold_back(project: &Project, waiting: &Waiting, watch: &Watch) -> Result<Option<String>> {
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
        return Ok(Some(refusal::checks_first(waiting.objection, workflow, &learned.job, &verdict)));
    }
    pushes.retain(|sent| sent.is_new);
    for sent in &pushes {
        let outgoing = Outgoing { gate: &gate, run, mark: &verdict.mark, sent, waiting: waiting.objection };
        if let Weighed::Refused(reason) = outgoing.weigh(&checks)? {
            return Ok(Some(reason));
        }
    }
    // `agnt run` ends its agent when the run changes under it. Open to-do items were left for the stop to weigh.
    if !run.is_driven() && project.open_todos(run).is_empty() {
        let input = Input::HeldForCommand(Box::new(verdict), Box::new(learned));
        update(project, run, |held, records| Ok((held.run.rev == run.rev).then(|| step(held, records, input))))?;
    }
    Ok(None)
}

/// For a session that owns no run. `run` is another session's, or one that has not begun, and tells which
/// checks are due. The work is whatever no remote has yet.
pub fn hold_back_outsider(
    project: &Project,
    workflow: &Workflow,
    run: &Run,
    waiting: &Waiting,
    watch: &Watch,
) -> Result<Option<String>> {
    let Some(trees) = project.trees().map(Trees::detached).transpose()? else {
        return Ok(None);
    };
    let mut checks = run.due_before_command(workflow);
    checks
        .retain(|check| matches!(check.kind, CheckKind::Tests(..) | CheckKind::Run(_)) && needs_a_run(check).is_none());
    let mut pushes = waiting.sent(Some(&trees))?;
    pushes.retain(|sent| sent.is_new);
    let is_push = !waiting.shipping.is_empty();
    if checks.is_empty() || (is_push && pushes.is_empty()) {
        return Ok(None);
    }
    let _gate_lock = lock(project, watch)?;
    let base = match trees.git.head()? {
        Some(head) => trees.git.last_pushed(&head)?,
        None => None,
    };
    let stand_in = stand_in("push", run.workflow.clone(), workflow, Some(&trees), base)?;
    let gate = Gate { project, workflow, trees: Some(&trees), purpose: Purpose::Command, watch };
    let (mark, fault) = gate::mark(project, Some(&trees));
    if let Some(fault) = fault {
        bail!(fault);
    }
    let mut rests_on_checkout = !is_push;
    for sent in &pushes {
        let outgoing = Outgoing { gate: &gate, run: &stand_in, mark: &mark, sent, waiting: waiting.objection };
        match outgoing.weigh(&checks)? {
            Weighed::Refused(reason) => return Ok(Some(reason)),
            Weighed::AsTheCheckout => rests_on_checkout = true,
            Weighed::Holds => {}
        }
    }
    if !rests_on_checkout {
        return Ok(None);
    }
    judge_checkout(&gate, &stand_in, mark, checks, waiting.objection)
}

fn judge_checkout(
    gate: &Gate,
    run: &Run,
    mark: Mark,
    checks: Vec<&Check>,
    waiting: &Objection,
) -> Result<Option<String>> {
    let latest = match open(gate.project)? {
        Standing::Active(held) | Standing::Idle(Some(held)) => Some(held.run),
        Standing::Idle(None) | Standing::Lost(_) => None,
    };
    let is_settled = latest.as_ref().is_none_or(|latest| latest.status == Status::Accepted);
    let accepted_tree = latest.as_ref().and_then(|latest| latest.history.last()?.tree.as_ref());
    if is_settled && accepted_tree == mark.tree.as_ref() {
        return Ok(None);
    }
    let (mut verdict, learned) = gate.judge(run, &Task::Checks(checks), mark, None);
    if is_settled {
        // The runs that made these commits have answered their concerns, and here nobody could.
        verdict.evidence.retain(|evidence| !evidence.has_only_concerns);
    }
    if verdict.proves([]) {
        return Ok(None);
    }
    Ok(Some(refusal::checks_first(waiting, gate.workflow, &learned.job, &verdict)))
}

impl Waiting<'_> {
    fn sent(&self, trees: Option<&Trees>) -> Result<Vec<Sent>> {
        match trees {
            Some(trees) if !self.shipping.is_empty() => trees.sent(self.shipping, self.cwd),
            _ => Ok(Vec::new()),
        }
    }
}

fn lock(project: &Project, watch: &Watch) -> Result<Lock> {
    let Some(lock) = wait_for_gate(project, watch)? else {
        bail!("it was interrupted before the checks ran");
    };
    Ok(lock)
}

fn holds(workflow: &Workflow, job: &Job, verdict: &Verdict) -> bool {
    let lacks_steps = steps::were_weighed(workflow, verdict) && request::lacking_before_shipping(job).next().is_some();
    !lacks_steps && steps::other_checks(workflow, verdict).proves([])
}
