//! A list of tasks, each in a worktree of its own, some at a time.

use anyhow::Result;
use serde::Serialize;

use super::progress::Progress;
use super::{Runner, worktree};
use crate::report::notice;
use crate::report::steps::{self, StepRow};
use crate::report::text::one_line;
use crate::request::Talk;
use crate::run::{Driver, Status};
use crate::store::{Held, Project, Source};
use crate::system::{parallel, signal};

#[derive(Serialize)]
pub struct Outcome {
    pub task: String,
    /// None if the run could not begin, or its record was lost.
    pub status: Option<Status>,
    pub label: String,
    pub why: Option<String>,
    pub exit_code: u8,
    pub run: Option<String>,
    pub state: Option<String>,
    pub branch: Option<String>,
    pub report: Option<String>,
    pub cost_usd: f64,
    pub steps: Vec<StepRow>,
}

impl Outcome {
    pub fn of(project: &Project, held: &Held, branch: Option<String>) -> Self {
        let Held { run, workflow, .. } = held;
        Self {
            task: run.request().unwrap_or_default(),
            status: Some(run.status),
            label: notice::label(workflow, run),
            why: notice::why(workflow, run),
            exit_code: run.status.exit_code(),
            run: Some(run.id.clone()),
            state: Some(run.current_state.clone()),
            branch,
            report: Some(project.root.join(run.folder()).join("report.md").into_string()),
            cost_usd: run.spent.total_cost_usd,
            steps: steps::rows(&run.job),
        }
    }

    fn without_run(task: &str, label: &str, why: Option<String>, exit_code: u8) -> Self {
        let (task, label) = (task.to_owned(), label.to_owned());
        Self {
            task,
            status: None,
            label,
            why,
            exit_code,
            run: None,
            state: None,
            branch: None,
            report: None,
            cost_usd: 0.0,
            steps: Vec::new(),
        }
    }
}

pub struct Batch<'a> {
    pub project: &'a Project,
    pub source: &'a Source,
    pub driver: &'a Driver,
    /// Given each task's number.
    pub progress: &'a (dyn Fn(usize) -> Box<dyn Progress> + Sync),
}

impl Batch<'_> {
    /// In the order of the list.
    pub fn run(&self, tasks: &[Talk], jobs: usize) -> Vec<Outcome> {
        parallel(tasks, jobs, |index, task| match signal::was_asked_to_end() {
            true => Outcome::without_run(task.last_said(), "not started", None, Status::Paused.exit_code()),
            false => self
                .one(index + 1, task)
                .unwrap_or_else(|error| Outcome::without_run(task.last_said(), "error", Some(format!("{error:#}")), 1)),
        })
    }

    fn one(&self, number: usize, task: &Talk) -> Result<Outcome> {
        let worktree = worktree::add(self.project, task.last_said())?;
        let progress = (self.progress)(number);
        let runner = Runner::new(&worktree.project, &*progress)?;
        let source = Source::parse(&self.source.file, self.source.text.clone())?;
        let held = runner.drive(runner.begin(source, task.clone(), self.driver.clone())?)?;
        Ok(Outcome::of(&worktree.project, &held, Some(worktree.branch.clone())))
    }
}

pub fn table(outcomes: &[Outcome]) -> String {
    let row = |(index, outcome): (usize, &Outcome)| {
        let place = outcome.report.clone().or(outcome.why.as_ref().map(|why| one_line(why, 200))).unwrap_or_default();
        [
            (index + 1).to_string(),
            outcome.label.clone(),
            one_line(&outcome.task, 40),
            outcome.branch.clone().unwrap_or_default(),
            place,
        ]
    };
    let heading = ["#", "OUTCOME", "TASK", "BRANCH", "REPORT"].map(str::to_owned);
    let accepted = outcomes.iter().filter(|outcome| outcome.status == Some(Status::Accepted)).count();
    let rows: Vec<_> = [heading].into_iter().chain(outcomes.iter().enumerate().map(row)).collect();
    format!("{}\n\n{accepted} of {} accepted.", crate::report::text::columns(&rows), outcomes.len())
}
