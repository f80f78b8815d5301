//! `agnt report`.

use anyhow::{Context, Result, bail};
use camino::Utf8PathBuf;
use serde_json::json;

use super::output;
use crate::engine::{self, Standing};
use crate::report::summary::Report;
use crate::report::text::{columns, listed, one_line};
use crate::report::{markdown, notice};
use crate::store::{Held, Project};

/// Print what was proven, what was not, and what is needed from you
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt report | gh pr create --body-file -\n  agnt report --format html -o report.html\n  agnt report --list"
)]
pub struct Arguments {
    /// A run's id, or its beginning or end. Default: the current or latest run
    run: Option<String>,
    #[arg(long, default_value = "md", ignore_case = true)]
    format: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// List this project's runs instead
    #[arg(long, conflicts_with = "run")]
    list: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[value(alias = "markdown")]
    Md,
    Json,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let project = super::project()?;
        if self.list {
            return output::emit_to(self.output.as_deref(), &list(&project, self.format)?);
        }
        let held = find(&project, self.run.as_deref())?;
        let report = Report::new(&held.workflow, &held.run, &project.events(&held.run));
        let text = match self.format {
            Format::Md => markdown::report(&report),
            Format::Json => serde_json::to_string_pretty(&report)? + "\n",
        };
        output::emit_to(self.output.as_deref(), &text)
    }
}

/// The run as the witness has it comes before its copy under `.agnt/runs/`.
pub fn find(project: &Project, wanted: Option<&str>) -> Result<Held> {
    let current = match engine::open_warily(project)? {
        Standing::Active(held) | Standing::Idle(Some(held)) => Some(*held),
        Standing::Lost(loss) if wanted.is_none() => return Err(engine::Lost(loss).into()),
        _ => None,
    };
    let mut ids = project.past_runs();
    ids.retain(|id| current.as_ref().is_none_or(|held| held.run.id != *id));
    ids.extend(current.iter().map(|held| held.run.id.clone()));
    let id = match wanted {
        None => ids.last().context("there has been no run yet")?,
        Some(wanted) => {
            match ids.iter().filter(|id| id.starts_with(wanted) || id.ends_with(wanted)).collect::<Vec<_>>()[..] {
                [id] => id,
                [] => bail!("there is no run `{wanted}`; `agnt report --list` shows them"),
                ref several => bail!("`{wanted}` could be {}", listed(several)),
            }
        }
    };
    current.filter(|held| held.run.id == *id).map_or_else(|| project.past_run(id), Ok)
}

fn list(project: &Project, format: Format) -> Result<String> {
    let current = find(project, None).ok();
    let is_past = |id: &String| current.as_ref().is_none_or(|held| held.run.id != *id);
    let read = |id: String| {
        project.past_run(&id).inspect_err(|error| output::complain(&format!("warning: run {id}: {error:#}"))).ok()
    };
    let mut runs: Vec<Held> = project.past_runs().into_iter().filter(is_past).filter_map(read).collect();
    runs.extend(current);
    runs.sort_by_key(|held| held.run.started);
    if format == Format::Json {
        let entry = |Held { run, workflow, .. }: &Held| json!({ "id": run.id, "status": run.status, "label": notice::label(workflow, run), "workflow": run.workflow.name, "state": run.current_state, "task": run.task, "started": run.started });
        return Ok(serde_json::to_string_pretty(&runs.iter().map(entry).collect::<Vec<_>>())? + "\n");
    }
    let row = |Held { run, workflow, .. }: &Held| {
        [
            &run.id,
            &notice::label(workflow, run),
            &run.workflow.name,
            &run.current_state,
            run.task.as_deref().unwrap_or_default(),
        ]
        .map(|cell| one_line(cell, 50))
    };
    let heading = ["RUN", "OUTCOME", "WORKFLOW", "STATE", "TASK"].map(str::to_owned);
    Ok(columns(&[heading].into_iter().chain(runs.iter().map(row)).collect::<Vec<_>>()) + "\n")
}
