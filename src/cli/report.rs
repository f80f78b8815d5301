//! `agnt report`.

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use super::output;
use crate::engine::{self, Standing};
use crate::report::graph::Graph;
use crate::report::summary::Report;
use crate::report::text::{columns, listed, one_line, plain};
use crate::report::{html, markdown, notice};
use crate::store::{Held, Project};

/// Print what was proven, what was not, and what is needed from you
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt report | gh pr create --body-file -\n  agnt report --format html -o report.html\n  agnt report --list"
)]
pub struct Arguments {
    /// A run's id, or its beginning or end. Default: the current or latest run
    run: Option<String>,
    /// Default: by the ending of FILE, or else md
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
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
    #[value(alias = "htm")]
    Html,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let project = super::project()?;
        let format = self.format.or_else(|| format_of(self.output.as_deref())).unwrap_or(Format::Md);
        if self.list {
            return output::emit_to(self.output.as_deref(), &list(&project, format)?);
        }
        let held = find(&project, self.run.as_deref())?;
        let report = Report::new(&held.workflow, &held.run, &project.events(&held.run));
        let text = match format {
            Format::Md => markdown::report(&report),
            Format::Json => json(&report)?,
            Format::Html => html::report(&report, &Graph::new(&held.workflow, Some(&held.run)))?,
        };
        output::emit_to(self.output.as_deref(), &text)
    }
}

/// The format that a file's ending names.
pub fn format_of<F: clap::ValueEnum>(file: Option<&Utf8Path>) -> Option<F> {
    F::from_str(file?.extension()?, true).ok()
}

/// JSON may hold characters raw that a terminal acts on. Escaped, they are the same data.
fn json(value: &impl serde::Serialize) -> Result<String> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        match matches!(c, ' '..='~') || plain(c.encode_utf8(&mut [0; 4])).starts_with(c) {
            true => text.push(c),
            false => text.push_str(&format!("\\u{:04x}", u32::from(c))),
        }
    }
    Ok(text + "\n")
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
    if format == Format::Html {
        bail!("`--list` prints a table or JSON; for HTML, name one run");
    }
    let current = find(project, None).ok();
    let is_past = |id: &String| current.as_ref().is_none_or(|held| held.run.id != *id);
    let read = |id: String| {
        project.past_run(&id).inspect_err(|error| output::complain(&format!("warning: run {id}: {error:#}"))).ok()
    };
    let mut runs: Vec<Held> = project.past_runs().into_iter().filter(is_past).filter_map(read).collect();
    runs.extend(current);
    runs.sort_by_key(|held| held.run.started);
    if format == Format::Json {
        let entry = |Held { run, workflow, .. }: &Held| {
            json!({
                "id": run.id,
                "status": run.status,
                "label": notice::label(workflow, run),
                "workflow": run.workflow.name,
                "state": run.current_state,
                "task": run.request(),
                "started": run.started,
            })
        };
        return json(&runs.iter().map(entry).collect::<Vec<_>>());
    }
    if runs.is_empty() {
        return Ok("There has been no run yet.\n".into());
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
