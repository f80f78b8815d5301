//! `agnt runs` and `agnt answer`.

use anyhow::{Result, bail};
use camino::Utf8PathBuf;

use super::{ExitCode, output, run, verb};
use crate::engine::runs::{Listing, Located};
use crate::engine::{self, Shared};
use crate::project::store::Project;
use crate::report::runs::{self as wording, Row};
use crate::rules::run::Halt;

const MOST_ENDED: usize = 20;

/// List the runs of every worktree, and what each needs from you
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agnt runs\n  agnt runs --json | jq '.[] | select(.needs)'")]
pub struct Arguments {
    /// Also the older runs: of this checkout's ended ones and those of removed worktrees, 20 are
    /// shown
    #[arg(long)]
    all: bool,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

/// Answer a halted run, which then goes on (a person only)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agnt answer 2de7 'Use the second table'")]
pub struct Answer {
    /// As `agnt runs` shows it, or its branch
    run: String,
    #[arg(required = true)]
    text: Vec<String>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let project = super::project()?;
        let present =
            Listing::of([project.clone()].into_iter().chain(project.in_other_worktrees()));
        let removed = present.of_removed_worktrees(&project);
        for fault in present.faults.iter().chain(&removed.faults) {
            output::warn(fault);
        }
        // Each with whether it belongs to the past, and whether its worktree is gone.
        let mut runs = Vec::new();
        for located in &present.runs {
            let has_ended_here =
                located.project.root == project.root && located.held.run.status.is_ended();
            runs.push((located, has_ended_here, false));
        }
        runs.extend(removed.runs.iter().map(|located| (located, true, true)));
        runs.sort_by_key(|(located, ..)| located.held.run.started);
        let past = runs.iter().filter(|(_, is_past, _)| *is_past).count();
        let older = if self.all { 0 } else { past.saturating_sub(MOST_ENDED) };
        let mut to_drop = 0..older;
        let mut rows = Vec::new();
        for (located, is_past, is_removed) in runs {
            if !is_past || to_drop.next().is_none() {
                let row = row(located)?;
                rows.push(if is_removed { row.of_removed_worktree() } else { row });
            }
        }
        if self.json {
            return output::emit_json(&rows);
        }
        let without_run = project.worktrees_without_run();
        output::say(&wording::table(
            &rows,
            older,
            &lists_with_unbegun_tasks(&project, &without_run),
            &without_run,
        ));
        Ok(())
    }
}

fn row(Located { project, held }: &Located) -> Result<Row> {
    let Shared { workflow, run, diff, .. } = Shared::of(project, held)?;
    let is_abandoned = run.status.is_live() && run.owner.as_ref().is_some_and(engine::has_left);
    Ok(Row::new(&workflow, &run, diff.as_ref(), &project.root, is_abandoned))
}

/// One entry for each such task.
fn lists_with_unbegun_tasks(project: &Project, without_run: &[Utf8PathBuf]) -> Vec<String> {
    let records = project.task_records().into_iter().map(|(_, record)| record);
    let has_no_run = |top: &Utf8PathBuf| !top.exists() || without_run.contains(top);
    let unbegun = records.filter(|record| {
        record.ending.is_none() && record.worktree.as_ref().is_none_or(has_no_run)
    });
    let mut lists: Vec<String> =
        unbegun.map(|record| project.relative(record.list.as_ref())).collect();
    lists.sort();
    lists
}

impl Answer {
    pub fn run(self) -> Result<ExitCode> {
        verb::refuse_any_agent("answer")?;
        let Some(text) = super::sentence(self.text) else {
            bail!("the answer is empty");
        };
        let project = super::project_of(Some(&self.run))?;
        let run = engine::active(&project)?.run;
        if !run.is_driven() && run.owner.as_ref().is_some_and(|owner| !engine::has_left(owner)) {
            bail!("a session that is still open owns that run; answer it there");
        }
        match run.halt {
            None => bail!("that run has not halted, so there is nothing to answer"),
            Some(Halt::Approval { .. }) => {
                bail!(
                    "that run waits for `agnt approve --run {0}` or `agnt reject --run {0}`",
                    run.short_id()
                )
            }
            Some(_) => run::Arguments::default().go_on(&project, Some(&text)),
        }
    }
}
