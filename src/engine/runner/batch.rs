//! A list of tasks, each in a worktree of its own, some at a time. Started again, it goes on where
//! it stopped.

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::outcome::Outcome;
use super::progress::Progress;
use super::{Runner, worktree};
use crate::engine::{ending, runs};
use crate::project::store::batch::{self, TaskRecord};
use crate::project::store::{Held, Project, Source};
use crate::project::system::{parallel, secrets, signal};
use crate::report::exit_code;
use crate::report::text::{columns, count, one_line};
use crate::rules::request::Talk;
use crate::rules::run::{Driver, Halt, Run, Status, Worktree};

pub struct Task {
    pub title: String,
    /// By which it is known from one start of a batch to the next.
    pub identity: String,
    pub talk: Talk,
}

pub struct Batch<'a> {
    pub project: &'a Project,
    pub source: &'a Source,
    /// Applies the flags of this start.
    pub amend: &'a (dyn Fn(Driver) -> Driver + Sync),
    /// The path of the task file.
    pub list: &'a str,
    pub is_json: bool,
}

impl Batch<'_> {
    /// In the order of the list. `again` runs every task anew.
    pub fn run(&self, tasks: &[Task], jobs: usize, again: bool) -> Result<Vec<Outcome>> {
        let _lock = self
            .project
            .try_lock_batch(self.list)?
            .context("another `agnt run` is working on that list")?;
        let keys = self.enter(tasks, again)?;
        Ok(parallel(tasks, jobs, |index, task| {
            if signal::was_asked_to_end() {
                return Outcome::without_run(
                    &task.title,
                    "not started",
                    None,
                    Status::Paused.exit_code(),
                );
            }
            self.one(&keys[index], task, &Progress::of_task(self.is_json, index + 1))
                .unwrap_or_else(|error| {
                    let why = format!("{error:#}");
                    super::notify_of_error(self.project, &self.source.workflow, &task.title, &why);
                    Outcome::without_run(&task.title, "error", Some(why), 1)
                })
        }))
    }

    /// Gives each task a record, and returns their keys. A task that has left the list may come
    /// back as a new one.
    fn enter(&self, tasks: &[Task], again: bool) -> Result<Vec<String>> {
        let key = |(index, task): (usize, &Task)| {
            let nth = tasks[..index].iter().filter(|other| other.identity == task.identity).count();
            batch::key(self.list, &task.identity, nth)
        };
        let keys: Vec<String> = tasks.iter().enumerate().map(key).collect();
        let mut records = self.project.task_records();
        records.retain(|(_, record)| record.list == self.list);
        // Nobody can tick a list on stdin, so once it is done it means what it says again.
        let has_ended = |key: &String| {
            records.iter().any(|(known, record)| known == key && record.ending.is_some())
        };
        let again = again || (self.list == "-" && keys.iter().all(has_ended));
        for (key, record) in &records {
            let has_left = !keys.contains(key)
                && (record.ending.is_some()
                    || record.worktree.as_ref().is_none_or(|top| !top.exists()));
            // Before any task starts, since another may then take the name of its worktree.
            if self.give_up_half_made(record)? || has_left || again {
                self.project.forget_task(key)?;
            }
        }
        for key in &keys {
            if self.project.task_record(key)?.is_none() {
                self.project.record_task(key, &self.blank_record())?;
            }
        }
        Ok(keys)
    }

    fn blank_record(&self) -> TaskRecord {
        TaskRecord { list: self.list.to_owned(), ..TaskRecord::default() }
    }

    /// Says whether the task's worktree was cut off in the making. What `setup` left in it cannot
    /// be told from what a person has put there since, so it is removed only if it holds neither.
    fn give_up_half_made(&self, record: &TaskRecord) -> Result<bool> {
        let (Some(top), Some(branch), false) = (&record.worktree, &record.branch, record.has_begun)
        else {
            return Ok(false);
        };
        // Its name may have gone to another run since.
        let is_taken =
            self.project_in(record).is_some_and(|it| it.has_had_run() || it.is_at_work());
        if !is_taken && (!top.exists() || worktree::holds_nothing_new(self.project, top, branch)) {
            worktree::discard(self.project, top, branch)?;
        }
        Ok(true)
    }

    fn project_in(&self, record: &TaskRecord) -> Option<Project> {
        let top = record.worktree.as_ref()?;
        let root = top.join(self.project.prefix());
        (top.join(".git").exists() && root.exists()).then(|| Project::at(&root))
    }

    fn one(&self, key: &str, task: &Task, progress: &Progress) -> Result<Outcome> {
        let record = self.project.task_record(key)?.unwrap_or_default();
        let inner = self.project_in(&record);
        if let Some(inner) = &inner
            && let Some(held) = run_of_task(inner, key)?
        {
            return self.go_on(inner, held, progress);
        }
        if let Some(ending) = &record.ending {
            return Ok(Outcome::from_before(self.project, &task.title, &record, ending));
        }
        if let Some(inner) = &inner
            && let Some(worktree) = worktree::left_ready(inner, key)
        {
            return self.begin(&Runner::new(inner, progress)?, worktree, task);
        }
        self.begin_in_new_worktree(key, task, progress)
    }

    fn begin_in_new_worktree(
        &self,
        key: &str,
        task: &Task,
        progress: &Progress,
    ) -> Result<Outcome> {
        let note = |top: &Utf8Path, branch: &str| {
            let record = TaskRecord {
                worktree: Some(top.into()),
                branch: Some(branch.into()),
                ..self.blank_record()
            };
            self.project.record_task(key, &record)
        };
        let (inner, worktree) = worktree::add(self.project, &task.title, &note)?;
        let worktree = Worktree { task: Some(key.to_owned()), ..worktree };
        let runner = Runner::new(&inner, progress)?;
        if let Err(error) =
            worktree::prepare(self.project, &inner, &worktree, &self.source.workflow, progress)
        {
            self.project.record_task(key, &self.blank_record())?;
            return Err(error);
        }
        worktree::note_ready(&inner, &worktree)?;
        self.project.record_task(
            key,
            &TaskRecord { has_begun: true, ..self.project.task_record(key)?.unwrap_or_default() },
        )?;
        self.begin(&runner, worktree, task)
    }

    fn begin(&self, runner: &Runner, worktree: Worktree, task: &Task) -> Result<Outcome> {
        let driver = (self.amend)(Driver { worktree: Some(worktree), ..Driver::default() });
        let source = Source::parse(&self.source.file, self.source.text.clone())?;
        let held = runner.begin(source, task.talk.clone(), driver)?;
        Ok(Outcome::of(runner.project, &runner.drive(held)?))
    }

    fn go_on(&self, inner: &Project, held: Held, progress: &Progress) -> Result<Outcome> {
        ending::conclude(inner, &held)?;
        // A person may be driving it from another terminal.
        if needs_nobody(&held.run)
            && let Ok(runner) = Runner::new(inner, progress)
        {
            return Ok(Outcome::of(inner, &runner.drive(runner.resume(self.amend)?)?));
        }
        Ok(Outcome { is_from_before: true, ..Outcome::of(inner, &held) })
    }
}

fn run_of_task(inner: &Project, key: &str) -> Result<Option<Held>> {
    let is_its_run = |held: &Held| {
        held.run.worktree().is_some_and(|worktree| worktree.task.as_deref() == Some(key))
    };
    let past =
        || inner.past_runs().iter().filter_map(|id| inner.past_run(id).ok()).find(is_its_run);
    Ok(runs::current(inner)?.filter(is_its_run).or_else(past))
}

/// Any other halt is a person's to look at, and trying again would only spend more.
fn needs_nobody(run: &Run) -> bool {
    run.is_driven()
        && (run.status.is_live()
            || matches!(run.halt, Some(Halt::Interrupted | Halt::AgentUnavailable { .. })))
}

pub fn table(outcomes: &[Outcome]) -> String {
    let mut rows = vec![["#", "OUTCOME", "TASK", "BRANCH", "REPORT"].map(str::to_owned)];
    for outcome in outcomes {
        let why = outcome.why.as_ref().map(|why| one_line(why, 400));
        rows.push([
            rows.len().to_string(),
            outcome.label.clone() + if outcome.is_from_before { " (earlier)" } else { "" },
            one_line(&secrets::mask(outcome.task.lines().next().unwrap_or_default()), 40),
            outcome.branch.clone().unwrap_or_default(),
            outcome.report.clone().or(why).unwrap_or_default(),
        ]);
    }
    let number = |fits: fn(&&Outcome) -> bool| outcomes.iter().filter(fits).count();
    let accepted = number(|it| exit_code::is_accepted(it.exit_code));
    let caveats = match number(|it| it.exit_code == exit_code::ACCEPTED_WITH_CAVEAT) {
        0 => String::new(),
        number => format!(", {number} with caveats"),
    };
    let needed = match number(|it| it.status.is_some_and(Status::is_halted)) {
        0 => String::new(),
        halted => {
            format!(" {} halted; `agnt runs` says what is needed from you.", count(halted, "run"))
        }
    };
    format!("{}\n\n{accepted} of {} accepted{caveats}.{needed}", columns(&rows), outcomes.len())
}
