//! `agnt start`.

use anyhow::{Result, bail};
use camino::Utf8PathBuf;

use super::{output, task};
use crate::engine::Start;
use crate::hosts::session;
use crate::project::system::environment;
use crate::report::{brief, notice};
use crate::rules::machine::Cue;

/// Begin a run; the next agent session to act owns it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt start 'Fix the rounding in invoices'\n  agnt start --task-file \
        tasks.md\n  agnt start --workflow release"
)]
pub struct Arguments {
    /// What the run is for
    task: Vec<String>,
    /// Read the task from a file, or from stdin with `-`
    #[arg(long, value_name = "FILE", conflicts_with = "task")]
    task_file: Option<Utf8PathBuf>,
    #[command(flatten)]
    workflow: super::WorkflowFlag,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        if environment::is_started_by_agnt() {
            bail!("a process that agnt started cannot begin a run");
        }
        let by_person = !session::is_agents_shell();
        let project = super::project()?;
        // What this agent's commands have already changed is part of the run, and not of its
        // starting tree.
        let baseline =
            session::own_sessions().find_map(|session| project.session(&session).baseline);
        let talk = task::one(&project, self.task_file.as_deref(), &self.task)?;
        if self.task_file.is_some() && talk.parts.is_empty() {
            bail!("the task is empty");
        }
        let start = Start { talk, baseline, ..Start::default() };
        let held = start.on_request(&project, self.workflow.name(), by_person)?;
        output::say(&match by_person {
            true => format!(
                "{}\nThe next agent session to act in this checkout owns it.",
                notice::started(&held.workflow, &held.run)
            ),
            false => brief::message(&held.workflow, &held.run, Cue::Entered),
        });
        Ok(())
    }
}
