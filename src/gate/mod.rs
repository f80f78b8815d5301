//! Gathers evidence: runs a state's checks and compares the tree.

mod breaches;

mod checked;
mod checks;
mod command;
mod company;
mod concerns;
mod context;
mod effects;
mod evidence;
mod finding;
mod ignored;
mod model;
mod observe;
mod push;
mod sequence;
mod size;
mod sources;
mod steps;
mod suite;
mod trial;
mod try_out;
pub mod unmergeable;

use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::breaches::strays;
pub use self::checked::Checked;
pub use self::checks::checklist::{checklist_tasks, forget_removed};
pub use self::checks::each::parse as list_items;
pub use self::checks::git::{lacking_for_push, unsent_work};
pub use self::checks::github::lacking_setup as lacking_for_github;
pub use self::checks::run::scripts;
use self::context::Context;
pub use self::effects::is_free_to_try;
pub use self::evidence::Purpose;
use self::finding::{Finding, Lack, Update};
pub use self::observe::note_lists_in;
pub use self::push::{PushResult, try_sent};
use self::sequence::Sequence;
pub use self::steps::{foresee as foresee_reader, pin_listed};
pub use self::suite::launcher::stand_in;
pub use self::trial::tour::run_as_helper as run_tour;
pub use self::trial::workspace::worktree;
pub use self::try_out::try_out;
use crate::project::git::Trees;
use crate::project::store::Project;
use crate::rules::run::{Learned, Mark, Memory, Run, Verdict};
use crate::rules::workflow::{Check, Workflow};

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

impl Watch<'_> {
    pub const UNWATCHED: Watch<'static> = Watch {
        deadline: None,
        should_stop: &crate::project::system::signal::was_asked_to_end,
        on_check: &|_| {},
    };

    pub fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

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

impl<'a> Gate<'a> {
    /// The verdict, and what the run should remember from it.
    pub fn run(
        &self,
        run: &Run,
        task: &Task,
        mark: Mark,
        fault: Option<String>,
    ) -> (Verdict, Learned) {
        self.run_after(None, run, task, mark, fault)
    }

    /// The commands that were `checked` do not run again.
    pub fn run_after(
        &self,
        checked: Option<Checked>,
        run: &Run,
        task: &Task,
        mark: Mark,
        fault: Option<String>,
    ) -> (Verdict, Learned) {
        let mut sequence = Sequence::new(Context::new(self, run, mark), task);
        if let Some(checked) = checked {
            sequence.take_up_checked(checked);
        }
        let verdict = match fault {
            Some(fault) => Err(fault),
            None => sequence.run().map_err(|error| format!("{error:#}")),
        };
        trial::workspace::clear_up();
        let context = sequence.context;
        let mut verdict = verdict.unwrap_or_else(|fault| Verdict {
            mark: context.mark.clone(),
            fault: Some(fault),
            ..Verdict::default()
        });
        verdict.last_look = context.is_last_look;
        (verdict, context.into_learned())
    }

    pub fn question_obstacle(&self, run: &Run, mark: Mark, obstacle: &str) -> Option<String> {
        checks::judge::question_obstacle(&self.caught_up(run, mark).ok()?.context, obstacle)
    }

    /// For a question that needs the run's changes, and no check.
    fn caught_up(&self, run: &'a Run, mark: Mark) -> Result<Sequence<'a>> {
        let mut sequence = Sequence::new(Context::new(self, run, mark), &Task::BreachesOnly);
        sequence.catch_up()?;
        Ok(sequence)
    }
}

/// What has to be known of the project before the agent touches it.
pub fn prepare(project: &Project, workflow: &Workflow, memory: &mut Memory) {
    memory.scripts = scripts(workflow, &|path| context::document(project, path).ok());
    memory.old_files = checks::file::existing(project, workflow);
    memory.tests_ignore_trees =
        project.trees().is_some_and(|trees| effects::tests_ignore_trees(&trees.git));
}
