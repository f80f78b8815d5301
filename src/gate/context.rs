//! What a check may look at. It is given this read-only, and says all that it has to say in its
//! `Finding`.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};

use super::company::Seat;
use super::trial::Cache;
use super::{Finding, Gate, Lack, Purpose, Watch};
use crate::project::git::Trees;
use crate::project::store::{Project, Running, files};
use crate::project::system::{process, secrets};
use crate::report::text::one_line;
use crate::rules::changes::{self, Author, Change};
use crate::rules::request::Demands;
use crate::rules::run::{Evidence, Job, Learned, Mark, Memory, Run};
use crate::rules::workflow::{Check, Workflow};

/// A clone shares the trials and the sum spent.
#[derive(Clone)]
pub struct Context<'a> {
    pub project: &'a Project,
    pub workflow: &'a Workflow,
    pub trees: Option<&'a Trees>,
    pub purpose: Purpose,
    pub watch: &'a Watch<'a>,
    /// As it was when the gate began. `memory` and `job` have what the gate has recorded since.
    pub run: &'a Run,
    pub memory: Memory,
    pub job: Job,
    pub mark: Mark,
    pub is_last_look: bool,
    /// Since the run's start; none without git.
    pub changes: Option<Vec<Change>>,
    /// The files that the agent has changed where git does not look.
    pub ignored_edits: Vec<String>,
    /// What this gate has found so far.
    pub gathered: Vec<Evidence>,
    pub trials: Cache,
    /// While the check runs beside others.
    pub seat: Option<&'a Seat<'a>>,
    /// A model has to be paid also when the check that asked it ends in an error.
    pub(super) spent_usd: Arc<Mutex<f64>>,
}

impl<'a> Context<'a> {
    pub fn new(gate: &Gate<'a>, run: &'a Run, mark: Mark) -> Self {
        let Gate { project, workflow, trees, purpose, watch } = *gate;
        let mut job = run.job.clone();
        Self {
            project,
            workflow,
            trees,
            purpose,
            watch,
            run,
            memory: run.memory.clone(),
            trials: Cache::new(take(&mut job.copy_runs), take(&mut job.tours)),
            job,
            mark,
            is_last_look: false,
            changes: None,
            ignored_edits: Vec::new(),
            gathered: Vec::new(),
            seat: None,
            spent_usd: Arc::default(),
        }
    }

    pub fn into_learned(mut self) -> Learned {
        (self.job.copy_runs, self.job.tours) = self.trials.into_lists();
        self.memory.unbilled_usd += self.spent_usd.lock().map_or(0.0, |spent| *spent);
        Learned { memory: self.memory, job: self.job }
    }

    pub fn pay(&self, usd: f64) {
        *self.spent_usd.lock().expect("an addition does not panic") += usd;
    }

    /// Shows that something slow is running, for as long as the result lives.
    pub fn announce(&self, name: &str) -> Option<Running> {
        (self.watch.on_check)(name);
        self.project.note_running(&one_line(&secrets::mask(name), 30))
    }

    /// Whether other checks may be why a command, begun at `began`, has failed. If so they have now
    /// ended, and it can be tried alone.
    pub fn go_alone(&self, began: Instant, has_timed_out: bool) -> bool {
        // A hang that had the machine to itself for most of its time would only hang again.
        let since = if has_timed_out { began + began.elapsed() / 4 } else { began };
        let is_alone_now =
            !(self.watch.should_stop)() && self.seat.is_some_and(|seat| seat.go_alone(since));
        if is_alone_now {
            log::debug!("a command failed beside other checks, so it is tried alone");
        }
        is_alone_now
    }

    /// The trees that a check compares: the run's start and now.
    pub fn span(&self) -> Result<(&'a Trees, &str, &str)> {
        match (self.trees, &self.memory.origin, &self.mark.tree) {
            (Some(trees), Some(origin), Some(tree)) => Ok((trees, &origin.start_tree, tree)),
            _ => bail!("this check compares trees, and the run began outside a git repository"),
        }
    }

    pub fn trees(&self) -> Result<&'a Trees> {
        Ok(self.span()?.0)
    }

    /// Whether what was found on `tree` is true of the work as it is now.
    pub fn is_current(&self, tree: Option<&String>) -> bool {
        self.memory.are_alike(tree, self.mark.tree.as_ref())
    }

    pub fn author(&self, change: &Change) -> Author {
        changes::attribute(change, &self.memory)
    }

    /// The changes since the run's start that belong to the job.
    pub fn work(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().flatten().filter(|change| self.author(change).does_the_job())
    }

    /// Whether the agent may answer a concern with a reason.
    pub fn takes_reasons(&self) -> bool {
        self.workflow.unproven.is_some() && self.purpose != Purpose::Verify
    }

    pub fn covers_change(&self, check: &Check) -> bool {
        let changed = self.changes.iter().flatten().map(|change| &change.path);
        let mut paths = changed.chain(&self.ignored_edits);
        check.when.as_ref().is_none_or(|when| paths.any(|path| when.matches(path)))
    }

    pub fn demands(&self) -> Demands {
        Demands::of(&self.run.request().unwrap_or_default())
    }

    /// This gate's result.
    pub fn evidence(&self, check: &Check) -> Option<&Evidence> {
        self.gathered.iter().find(|found| found.check == check.id)
    }

    pub fn only_concerns_stand(&self) -> bool {
        self.gathered.iter().all(|found| found.outcome.holds() || found.has_only_concerns)
    }

    /// The keys of what a person has waived of this check.
    pub fn waived(&self, check: &Check) -> &BTreeSet<String> {
        static NONE: BTreeSet<String> = BTreeSet::new();
        self.job.failures.get(&check.id.key()).map_or(&NONE, |failures| &failures.waived)
    }

    pub fn is_waived(&self, check: &Check, lack: &Lack) -> bool {
        self.waived(check).contains(&lack.key)
    }

    /// Every entry that this check's list has ever had, in the order in which they were first seen.
    pub fn seen(&self, check: &Check) -> Vec<String> {
        self.memory.seen.get(&check.id.key()).cloned().unwrap_or_default()
    }

    pub fn written_at(&self, path: &str) -> Option<SystemTime> {
        self.project.root.join(path).symlink_metadata().ok()?.modified().ok()
    }

    pub fn document(&self, path: &str) -> Result<String, Box<Finding>> {
        document(self.project, path)
    }

    /// Asks again, ever less often, for as long as `ask` gives the least pause before another try.
    pub fn poll(
        &self,
        wait: Duration,
        mut ask: impl FnMut() -> Result<(Finding, Option<Duration>)>,
    ) -> Result<Finding> {
        let wait = if self.purpose == Purpose::DryRun { Duration::ZERO } else { wait };
        let until = self.watch.deadline_after(wait);
        let mut usual_pause = Duration::from_millis(500);
        loop {
            let (finding, least_pause) = ask()?;
            let left = until.saturating_duration_since(Instant::now());
            let Some(least_pause) = least_pause.filter(|pause| *pause < left) else {
                return Ok(finding);
            };
            if !process::pause(usual_pause.min(left).max(least_pause), self.watch.should_stop) {
                return Ok(finding);
            }
            usual_pause = (usual_pause * 2).min(Duration::from_secs(30));
        }
    }
}

/// The text of a list, checklist, receipt or script, or the failure that says why there is none.
pub fn document(project: &Project, path: &str) -> Result<String, Box<Finding>> {
    match files::read_text(&project.root.join(path), 4 << 20) {
        Ok(Some(text)) => Ok(text),
        Ok(None) => Err(Finding::failed(format!("{path} does not exist")).into()),
        Err(why) => Err(Finding::failed(format!("{path} cannot be read: {why}")).into()),
    }
}
