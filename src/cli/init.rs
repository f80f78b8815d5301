//! `agnt init`.

use anyhow::Result;

use super::{output, verb};
use crate::engine::init::{self, Request};
use crate::store::Project;
use crate::system::environment;

/// Write .agnt/workflow.json in this folder, with the project's test and lint commands
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt init\n  agnt init --template tdd --test 'npm test'\n  agnt init --template pipeline --workflow ship"
)]
pub struct Arguments {
    /// default, guard, feature, development, strict, fix-loop, seatbelt, tdd, migration or pipeline
    #[arg(long, value_name = "NAME")]
    template: Option<String>,
    /// The test command, instead of the one that is detected
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// Write .agnt/workflows/NAME.json instead
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// Replace an existing workflow; a copy is kept
    #[arg(long)]
    force: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let project = Project::at(&environment::current_dir()?);
        verb::refuse_owning_agent(&project, "init")?;
        let request = Request { template: self.template, test: self.test, workflow: self.workflow, force: self.force };
        output::say(&init::init(&project, request, !environment::is_agents_shell())?);
        Ok(())
    }
}
