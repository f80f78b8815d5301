//! `agnt graph`.

use anyhow::Result;

use super::output::Destination;
use super::report;
use crate::report::graph::{self, Graph};
use crate::report::svg;

const EXAMPLES: &str = "\
Examples:
  agnt graph                        Mermaid, for a README or a pull request
  agnt graph -o workflow.svg
  agnt graph --run                  With the path that the latest run took
  agnt graph --format dot | dot -Tpng -o workflow.png";

/// Draw the workflow's states and transitions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Default: by the ending of FILE, or else mermaid
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    output: Destination,
    #[command(flatten)]
    workflow: super::WorkflowFlag,
    /// Mark the path that a run took. Without RUN: the current or latest one
    #[arg(long, conflicts_with = "workflow")]
    run: Option<Option<String>>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Mermaid,
    #[value(alias = "gv")]
    Dot,
    Svg,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let project = super::project()?;
        let graph = match self.run {
            Some(wanted) => {
                let held = report::find(&project, wanted.as_deref())?;
                Graph::new(&held.workflow, Some(&held.run))
            }
            None => Graph::new(&project.workflow(self.workflow.name())?.workflow, None),
        };
        let text = match self.format.or(self.output.format()).unwrap_or(Format::Mermaid) {
            Format::Mermaid => graph::mermaid(&graph),
            Format::Dot => graph::dot(&graph),
            Format::Svg => svg::draw(&graph),
        };
        self.output.write(&text)
    }
}
