//! `agnt graph`.

use anyhow::Result;

use super::output;
use crate::report::graph;

/// Print the workflow's states and transitions
#[derive(clap::Args)]
pub struct Arguments {
    /// Use .agnt/workflows/NAME.json
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        output::emit_to(None, &graph::mermaid(&super::project()?.workflow(self.workflow.as_deref())?.workflow))
    }
}
