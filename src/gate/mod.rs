//! Gathers evidence: runs a state's checks and compares the tree.

mod breaches;
mod by_products;
pub mod checks;
mod command;
mod concerns;
mod effects;
pub mod evidence;
mod finding;
mod ignored;
mod model;
mod observe;
mod push;
mod sequence;
mod size;
mod sources;
mod steps;
pub mod suite;
pub mod trial;
mod try_out;
pub mod unmergeable;

use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::breaches::strays;
pub use self::checks::checklist::{checklist_tasks, forget_removed};
pub use self::checks::each::parse as list_items;
pub use self::checks::git::{lacking_for_push, unsent_work};
pub use self::checks::github::lacking_setup as lacking_for_github;
pub use self::checks::run::scripts;
use self::checks::{
    absent, app, checklist, declared, each, file, git, github, http, judge, receipt, reviewers,
    run as run_check,
};
pub use self::evidence::Purpose;
use self::finding::{Finding, Lack};
pub use self::observe::note_lists_in;
pub use self::push::{Tried as TriedPush, try_sent};
pub use self::steps::{foresee as foresee_reader, pin_listed};
use self::suite as tests;
pub use self::try_out::try_out;
pub use crate::project::git::baselines::{follow_upstream, origin, take_baseline};
pub use crate::project::git::people::{note_edits, rest};
use crate::project::git::trees::Trees;
use crate::project::store::Project;
use crate::rules::changes::{self, Author, Change};
use crate::rules::request::Demands;
use crate::rules::run::{Job, Learned, Mark, Memory, Run, Verdict};
use crate::rules::workflow::{Check, CheckKind, Workflow};

pub struct Gate<'a> {
    pub project: &'a Project,
    pub workflow: &'a Workflow,
    pub trees: Option<&'a Trees>,
    pub purpose: Purpose,
    pub watch: &'a Watch<'a>,
}

#[derive(Clone, Copy)]
pub struct Watch<'a> {
    /// When the host would give up on the hook.
    pub deadline: Option<Instant>,
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
    /// Told the name of each slow check as it begins.
    pub on_check: &'a (dyn Fn(&str) + Sync),
}

pub enum Task<'a> {
    State,
    BreachesOnly,
    LastLook,
    Checks(Vec<&'a Check>),
}

/// What a check may look at.
pub struct Bench<'a> {
    gate: &'a Gate<'a>,
    run: &'a Run,
    memory: Memory,
    job: Job,
    mark: Mark,
    is_last_look: bool,
    /// Since the run's start; none without git.
    changes: Option<Vec<Change>>,
    /// The files that the agent has changed where git does not look.
    ignored_edits: Vec<String>,
    /// What this gate has found so far.
    gathered: Vec<crate::rules::run::Evidence>,
}

impl Watch<'_> {
    pub const UNWATCHED: Watch<'static> = Watch {
        deadline: None,
        should_stop: &crate::project::system::signal::was_asked_to_end,
        on_check: &|_| {},
    };

    fn deadline_after(&self, length: Duration) -> Instant {
        let own = Instant::now() + length;
        self.deadline.map_or(own, |deadline| deadline.min(own))
    }
}

/// The work as it is now. If git fails, the mark has no tree and the error says why.
pub fn mark(project: &Project, trees: Option<&Trees>) -> (Mark, Option<String>) {
    let tally = project.tally();
    let (tree, commit) = trees.map_or((Ok(None), None), |trees| {
        std::thread::scope(|scope| {
            let commit = scope.spawn(|| trees.git.commit("HEAD"));
            (trees.snapshot().map(Some), commit.join().ok().flatten())
        })
    });
    let fault = tree.as_ref().err().map(|error| format!("the tree could not be read: {error:#}"));
    let mark = Mark {
        tree: tree.ok().flatten(),
        commit,
        handoff: project.handoff_digest(),
        calls: tally.calls(),
        effects: tally.effects(),
    };
    (mark, fault)
}

impl Gate<'_> {
    /// The verdict, and what the run should remember from it.
    pub fn judge(
        &self,
        run: &Run,
        task: &Task,
        mark: Mark,
        fault: Option<String>,
    ) -> (Verdict, Learned) {
        let mut bench = self.bench(run, mark);
        let judged =
            fault.map_or_else(|| bench.judge(task), |fault| Err(anyhow::Error::msg(fault)));
        let verdict = judged.unwrap_or_else(|error| Verdict {
            mark: bench.mark.clone(),
            fault: Some(format!("{error:#}")),
            ..Verdict::default()
        });
        crate::gate::trial::workspace::clear_up();
        let last_look = matches!(task, Task::LastLook);
        (Verdict { last_look, ..verdict }, Learned { memory: bench.memory, job: bench.job })
    }

    pub fn doubt_obstacle(&self, run: &Run, mark: Mark, obstacle: &str) -> Option<String> {
        let mut bench = self.bench(run, mark);
        bench.catch_up().ok()?;
        judge::doubt_obstacle(&mut bench, obstacle)
    }

    fn bench<'a>(&'a self, run: &'a Run, mark: Mark) -> Bench<'a> {
        Bench {
            gate: self,
            run,
            memory: run.memory.clone(),
            job: run.job.clone(),
            mark,
            is_last_look: false,
            changes: None,
            ignored_edits: Vec::new(),
            gathered: Vec::new(),
        }
    }
}

/// What has to be known of the project before the agent touches it.
pub fn prepare(project: &Project, workflow: &Workflow, memory: &mut Memory) {
    memory.scripts = run_check::scripts(workflow, &|path| {
        crate::project::store::files::read_text(&project.root.join(path), 4 << 20).ok().flatten()
    });
    memory.old_files = file::existing(project, workflow);
    memory.tests_ignore_trees =
        project.trees().is_some_and(|trees| effects::tests_ignore_trees(&trees.git));
}

impl Bench<'_> {
    fn dispatch(&mut self, check: &Check) -> Result<Finding> {
        if let Some(finding) = concerns::answered(self, check)? {
            return Ok(finding);
        }
        match &check.kind {
            CheckKind::Run(exec) => run_check::check(self, check, exec),
            CheckKind::Tests(exec, options) => tests::check(self, check, exec, options),
            CheckKind::App(exec, pages) => app::check(self, check, exec, pages),
            CheckKind::DeclaredTests { runners, launch, options, fails_without_change } => {
                declared::check(self, check, runners, launch, options, *fails_without_change)
            }
            CheckKind::File { path, contains } => file::check(self, path, contains),
            CheckKind::Changed(globs) => file::changed(self, globs),
            CheckKind::Absent { pattern, paths } => absent::check(self, pattern, paths.as_ref()),
            CheckKind::Each { source, exec, min, jobs } => {
                each::check(self, check, source, exec, *min, *jobs)
            }
            CheckKind::Steps(options) => steps::check(self, check, options),
            CheckKind::Checklist(path) => checklist::check(self, check, path),
            CheckKind::Receipt(path) => receipt::check(self, check, path),
            CheckKind::Verification => receipt::verify(self, check),
            CheckKind::Git(goal) => git::check(self, *goal),
            CheckKind::Pr => github::pull_request(self),
            CheckKind::Ci { jobs, wait } => github::ci(self, jobs, *wait),
            CheckKind::Http(request) => http::check(self, request),
            CheckKind::Approval(_) => Ok(self.approval(check)),
            CheckKind::Reviewers { lenses, timeout } => {
                reviewers::check(self, check, lenses, *timeout)
            }
            CheckKind::Judge { criteria, timeout } => judge::check(self, check, criteria, *timeout),
        }
    }

    fn approval(&self, check: &Check) -> Finding {
        match self.run.approval(&check.id, &self.mark) {
            Some(approval) => Finding::passed(format!("approved by {}", approval.signature.by)),
            None if self.run.approvals.iter().any(|approval| approval.check == check.id) => {
                Finding::awaiting(
                    "the approval lapsed, because the tree or the hand-off files changed after it",
                )
            }
            None => Finding::awaiting("a person has to approve"),
        }
    }

    /// The trees that a check compares: the run's start and now.
    fn span(&self) -> Result<(&Trees, &str, &str)> {
        match (self.gate.trees, &self.memory.origin, &self.mark.tree) {
            (Some(trees), Some(origin), Some(tree)) => Ok((trees, &origin.start_tree, tree)),
            _ => anyhow::bail!(
                "this check compares trees, and the run began outside a git repository"
            ),
        }
    }

    fn author(&self, change: &Change) -> Author {
        changes::attribute(change, &self.memory)
    }

    /// The changes since the run's start that belong to the job.
    fn work(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().flatten().filter(|change| self.author(change).does_the_job())
    }

    /// Whether the agent may answer a concern with a reason.
    fn takes_reasons(&self) -> bool {
        self.gate.workflow.unproven.is_some() && self.gate.purpose != Purpose::Verify
    }

    fn covers_change(&self, check: &Check) -> bool {
        let mut paths =
            self.changes.iter().flatten().map(|change| &change.path).chain(&self.ignored_edits);
        check.when.as_ref().is_none_or(|when| paths.any(|path| when.matches(path)))
    }

    fn demands(&self) -> Demands {
        Demands::of(&self.run.request().unwrap_or_default())
    }

    fn is_waived(&self, check: &Check, lack: &Lack) -> bool {
        self.job
            .failures
            .get(&check.id.key())
            .is_some_and(|failures| failures.waived.contains(&lack.key))
    }

    /// The text of a list, checklist or receipt, or the failure that says why there is none.
    fn document(&self, path: &str) -> Result<String, Box<Finding>> {
        match crate::project::store::files::read_text(&self.gate.project.root.join(path), 4 << 20) {
            Ok(Some(text)) => Ok(text),
            Ok(None) => Err(Box::new(Finding::failed(format!("{path} does not exist")))),
            Err(why) => Err(Box::new(Finding::failed(format!("{path} cannot be read: {why}")))),
        }
    }

    /// Every entry that this check's list has ever had, in the order in which they were first seen.
    fn seen(&mut self, check: &Check) -> &mut Vec<String> {
        self.memory.seen_by(&check.id)
    }

    /// Asks `ask` again, ever less often, for as long as it gives the least pause before another try.
    fn poll(
        &self,
        wait: Duration,
        mut ask: impl FnMut() -> Result<(Finding, Option<Duration>)>,
    ) -> Result<Finding> {
        let watch = self.gate.watch;
        let wait = if self.gate.purpose == Purpose::Trial { Duration::ZERO } else { wait };
        let (until, mut usual_pause) = (watch.deadline_after(wait), Duration::from_millis(500));
        loop {
            let (finding, least_pause) = ask()?;
            let left = until.saturating_duration_since(Instant::now());
            let Some(least_pause) = least_pause.filter(|pause| *pause < left) else {
                return Ok(finding);
            };
            if !crate::project::system::process::pause(
                usual_pause.min(left).max(least_pause),
                watch.should_stop,
            ) {
                return Ok(finding);
            }
            usual_pause = (usual_pause * 2).min(Duration::from_secs(30));
        }
    }
}
