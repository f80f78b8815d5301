//! The checks, run for a command that waits for them. The run does not move.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::weigh::wait_for_gate;
use super::{Standing, open, step, trees, update};
use crate::gate::{self, Gate, Purpose, Task, Watch};
use crate::machine::Input;
use crate::policy::{Objection, Staging};
use crate::report::{refusal, steps};
use crate::request;
use crate::run::{Job, Verdict};
use crate::store::Project;
use crate::system::git;
use crate::workflow::Workflow;

/// What to tell the agent, if the checks do not hold.
pub fn hold_back(project: &Project, waiting: &Objection, staging: &Staging, watch: &Watch) -> Result<Option<String>> {
    let Some(_gate_lock) = wait_for_gate(project, watch)? else {
        bail!("it was interrupted before the checks ran");
    };
    let Standing::Active(held) = open(project)? else {
        return Ok(None);
    };
    let (run, workflow) = (&held.run, &held.workflow);
    let trees = trees(project, run);
    let gate = Gate { project, workflow, trees: trees.as_ref(), purpose: Purpose::Command, watch };
    let (mark, fault) = gate::mark(project, trees.as_ref());
    if staging.pushes && fault.is_none() {
        let mut left = gate::uncommitted_work(&gate, run, mark.clone())?;
        // `git commit -a` leaves new files out.
        if staging.commits {
            let tracked = git::Git::at(&project.root).bytes(&["ls-files", "-z", ":/"])?;
            let tracked: HashSet<&[u8]> = git::entries(&tracked).collect();
            left.retain(|path| !tracked.contains(path.as_bytes()) && !staging.may_add(path));
        }
        if !left.is_empty() {
            return Ok(Some(refusal::commit_first(waiting, &left)));
        }
    }
    let (verdict, learned) = gate.judge(run, &Task::Checks(run.due_before_command(workflow)), mark, fault);
    if !holds(workflow, &learned.job, &verdict) {
        project.note_shown(&learned.job.concerns)?;
        return Ok(Some(refusal::checks_first(waiting, workflow, &learned.job, &verdict)));
    }
    // `agnt run` ends its agent when the run changes under it. Open to-do items were left for the stop to weigh.
    if !run.is_driven() && project.open_todos(run).is_empty() {
        let input = Input::HeldForCommand(Box::new(verdict), Box::new(learned));
        update(project, run, |held, records| Ok((held.run.rev == run.rev).then(|| step(held, records, input))))?;
    }
    Ok(None)
}

fn holds(workflow: &Workflow, job: &Job, verdict: &Verdict) -> bool {
    let lacks_steps = steps::were_weighed(workflow, verdict) && request::lacking_before_shipping(job).next().is_some();
    !lacks_steps && steps::other_checks(workflow, verdict).proves([])
}
