//! How one handed-off task came out. `--json` prints this as `finished`.

use serde::Serialize;

use crate::project::store::batch::{TaskEnding, TaskRecord};
use crate::project::store::{Held, Project};
use crate::report::steps::{self, StepRow};
use crate::report::verification::{self, ItemRow};
use crate::report::{exit_code, halt, verdict};
use crate::rules::run::Status;

#[derive(Serialize, Default)]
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
    pub commit: Option<String>,
    pub report: Option<String>,
    pub cost_usd: f64,
    pub steps: Vec<StepRow>,
    pub verification: Vec<ItemRow>,
    /// An earlier start of the batch brought it this far.
    pub is_from_before: bool,
}

impl Outcome {
    pub fn of(project: &Project, Held { run, workflow, .. }: &Held) -> Self {
        let diff = project.kept_diff(run).unwrap_or_default();
        let is_uncommitted =
            run.status == Status::Accepted && run.worktree().is_some() && diff.commit.is_none();
        Self {
            task: run.request().unwrap_or_default(),
            status: Some(run.status),
            label: verdict::label(workflow, run)
                + if is_uncommitted { ", not committed" } else { "" },
            why: halt::why(workflow, run),
            exit_code: if is_uncommitted { 1 } else { exit_code::of_run(workflow, run) },
            run: Some(run.id.clone()),
            state: Some(run.current_state.clone()),
            branch: run.worktree().map(|worktree| diff.branch.unwrap_or(worktree.branch.clone())),
            commit: diff.commit,
            report: Some(project.root.join(run.folder()).join("report.md").into_string()),
            cost_usd: run.spent.total_cost_usd,
            steps: steps::rows(&run.job),
            verification: verification::rows(&run.job),
            is_from_before: false,
        }
    }

    pub fn without_run(task: &str, label: &str, why: Option<String>, exit_code: u8) -> Self {
        Self { task: task.to_owned(), label: label.to_owned(), why, exit_code, ..Self::default() }
    }

    /// For a task whose worktree has been removed since it ended.
    pub fn from_before(
        project: &Project,
        task: &str,
        record: &TaskRecord,
        ending: &TaskEnding,
    ) -> Self {
        let why = Some("its worktree has been removed".to_owned());
        if let Some(copy) = project.run_copy(&ending.run)
            && let Ok(held) = copy.past_run(&ending.run)
        {
            return Self { why, is_from_before: true, ..Self::of(&copy, &held) };
        }
        // With no copy of the run, only its label is left to go by.
        let may_have_caveat =
            ending.status == Status::Accepted && ending.label != Status::Accepted.name();
        let code = if may_have_caveat {
            exit_code::ACCEPTED_WITH_CAVEAT
        } else {
            ending.status.exit_code()
        };
        Self {
            status: Some(ending.status),
            run: Some(ending.run.clone()),
            branch: record.branch.clone(),
            is_from_before: true,
            ..Self::without_run(task, &ending.label, why, code)
        }
    }
}
