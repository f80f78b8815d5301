//! `agnt report`.

use anyhow::{Result, bail};
use serde_json::json;

use super::output::{self, Destination};
use crate::engine::Shared;
use crate::engine::runs::{self, Listing, Located};
use crate::project::store::Project;
use crate::report::graph::Graph;
use crate::report::text::{columns, one_line, plain};
use crate::report::{html, markdown, verdict};

/// Print what was proven, what was not, and what is needed from you
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt report | gh pr create --body-file -\n  agnt report --format \
        html -o report.html\n  agnt report --list"
)]
pub struct Arguments {
    /// A run as `agnt runs` shows it, or its branch. Default: the current or latest run
    run: Option<String>,
    /// Default: by the ending of FILE, or else md
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    output: Destination,
    /// List this checkout's runs instead; `agnt runs` says more
    #[arg(long, conflicts_with = "run")]
    list: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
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
        let format = self.format.or(self.output.format()).unwrap_or(Format::Md);
        if self.list {
            return self.output.write(&list(&project, format)?);
        }
        let shared = find(&project, self.run.as_deref())?;
        let report = shared.report();
        let text = match format {
            Format::Md => markdown::report(&report),
            Format::Json => json(&report)?,
            Format::Html => html::report(
                &report,
                &Graph::new(&shared.workflow, Some(&shared.run)),
                &shared.pictures(),
            )?,
        };
        self.output.write(&text)
    }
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

pub fn find(project: &Project, wanted: Option<&str>) -> Result<Shared> {
    let Located { project, held } =
        wanted.map_or_else(|| runs::latest(project), |wanted| runs::find(project, wanted))?;
    Shared::of(&project, &held)
}

fn list(project: &Project, format: Format) -> Result<String> {
    if format == Format::Html {
        bail!("`--list` prints a table or JSON; for HTML, name one run");
    }
    let listing = Listing::of([project.clone()]);
    listing.faults.iter().for_each(|fault| output::warn(fault));
    let runs = listing.runs.iter().map(|located| Shared::of(project, &located.held));
    let runs: Vec<Shared> = runs.collect::<Result<_>>()?;
    if format == Format::Json {
        let entries = runs.iter().map(|Shared { run, workflow, .. }| {
            json!({
                "id": run.id,
                "status": run.status,
                "label": verdict::label(workflow, run),
                "workflow": run.workflow.name,
                "state": run.current_state,
                "task": run.request(),
                "started": run.started,
            })
        });
        return json(&entries.collect::<Vec<_>>());
    }
    if runs.is_empty() {
        return Ok("There has been no run yet in this checkout.\n".into());
    }
    let mut rows = vec![["RUN", "OUTCOME", "WORKFLOW", "STATE", "TASK"].map(str::to_owned)];
    for Shared { run, workflow, .. } in &runs {
        let task = run.task.as_deref().unwrap_or_default();
        let cells =
            [&run.id, &verdict::label(workflow, run), &run.workflow.name, &run.current_state, task];
        rows.push(cells.map(|cell| one_line(cell, 50)));
    }
    Ok(columns(&rows) + "\n")
}
