//! `agnt runs` and `agnt answer`.

use anyhow::{Result, bail};

use super::{ExitCode, output, run, verb};
use crate::engine::runs::{self, Listing, Located};
use crate::engine::{self, Shared};
use crate::report::runs::{self as wording, Row};
use crate::run::Halt;
use crate::store::Project;

const MOST_ENDED: usize = 20;

/// List the runs of every worktree, and what each needs from you
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agnt runs\n  agnt runs --json | jq '.[] | select(.needs)'")]
pub struct Arguments {
    /// Also this checkout's ended runs before the latest 20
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
        let Listing { mut runs, faults } =
            Listing::of([project.clone()].into_iter().chain(project.in_other_worktrees()));
        faults.iter().for_each(|fault| output::complain(&format!("warning: {fault}")));
        let is_ended_here =
            |located: &Located| located.project.root == project.root && located.held.run.status.is_ended();
        let ended = runs.iter().filter(|located| is_ended_here(located)).count();
        let older = if self.all { 0 } else { ended.saturating_sub(MOST_ENDED) };
        let mut to_drop = 0..older;
        runs.retain(|located| !is_ended_here(located) || to_drop.next().is_none());
        let rows: Vec<Row> = runs.iter().map(row).collect::<Result<_>>()?;
        if self.json {
            return output::emit_json(&rows);
        }
        output::say(&wording::table(&rows, older, &lists_with_unbegun_tasks(&project)));
        Ok(())
    }
}

fn row(Located { project, held }: &Located) -> Result<Row> {
    let Shared { workflow, run, diff, .. } = Shared::of(project, held)?;
    let is_abandoned = run.status.is_live() && run.owner.as_ref().is_some_and(engine::has_left);
    Ok(Row::new(&workflow, &run, diff.as_ref(), &project.root, is_abandoned))
}

/// One entry for each such task.
fn lists_with_unbegun_tasks(project: &Project) -> Vec<String> {
    let records = project.task_records().into_iter().map(|(_, record)| record);
    let unbegun =
        records.filter(|record| record.ending.is_none() && record.worktree.as_ref().is_none_or(|top| !top.exists()));
    let mut lists: Vec<String> = unbegun.map(|record| project.relative(record.list.as_ref())).collect();
    lists.sort();
    lists
}

impl Answer {
    pub fn run(self) -> Result<ExitCode> {
        verb::refuse_any_agent("answer")?;
        let Some(text) = super::sentence(self.text) else {
            bail!("the answer is empty");
        };
        let project = runs::find_unfinished(&super::project()?, &self.run)?;
        let run = engine::active(&project)?.run;
        if !run.is_driven() && run.owner.as_ref().is_some_and(|owner| !engine::has_left(owner)) {
            bail!("a session that is still open owns that run; answer it there");
        }
        match run.halt {
            None => bail!("that run has not halted, so there is nothing to answer"),
            Some(Halt::Approval { .. }) => {
                bail!("that run waits for `agnt approve --run {0}` or `agnt reject --run {0}`", run.short_id())
            }
            Some(_) => run::Arguments::default().go_on(&project, Some(&text)),
        }
    }
}
