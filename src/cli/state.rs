//! `agnt state` and `agnt state reset`.

use anyhow::Result;
use serde_json::json;

use super::{output, verb};
use crate::engine::{self, Opened, runs, switch};
use crate::hosts::session;
use crate::project::store::{Held, Project};
use crate::project::system;
use crate::report::text::join;
use crate::report::{notice, status, steps, verdict, verification};
use crate::rules::run::{Off, Status};

/// Show where the run is, and what it still needs
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:\n  agnt state\n  agnt state --json | jq -r .status\n  agnt state reset"
)]
pub struct Arguments {
    /// Print the run as JSON, or {"status": "idle"}
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    reset: Option<Reset>,
}

#[derive(clap::Subcommand)]
enum Reset {
    /// Cancel any run and start afresh; logs and reports stay (a person only)
    Reset,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        if self.reset.is_some() {
            let project = super::project()?;
            verb::refuse_owning_agent(&project, "reset")?;
            output::say(&engine::reset(&project)?);
            return Ok(());
        }
        let Some(project) = super::find_project()? else {
            return self.show(
                &json!({ "status": "idle" }),
                "agnt: idle. This project has no workflow; `agnt init` writes one.",
            );
        };
        let off = switch::current(&project);
        if !self.json
            && let Some(off) = &off
        {
            output::say(&notice::off(off, system::now(), false));
        }
        self.show_opened(&project, off)?;
        let others = project
            .in_other_worktrees()
            .into_iter()
            .filter_map(|other| runs::current(&other).ok()?);
        let statuses: Vec<Status> = others.map(|held| held.run.status).collect();
        if !self.json && !statuses.is_empty() && !session::is_agents_shell() {
            let halted = statuses.iter().filter(|status| status.is_halted()).count();
            output::say(&crate::report::runs::elsewhere(statuses.len(), halted));
        }
        Ok(())
    }

    fn show_opened(&self, project: &Project, off: Option<Off>) -> Result<()> {
        match engine::open_warily(project)? {
            Opened::Active(held) | Opened::Idle(Some(held)) => self.show_run(project, *held, off),
            Opened::Lost(loss) => {
                let error = engine::lost(&loss);
                self.show(
                    &json!({ "status": Status::Undetermined, "error": error }),
                    &format!("agnt: undetermined; {error}"),
                )
            }
            Opened::Idle(None) => {
                let source = project.default_workflow()?;
                let how = match source.as_ref().and_then(|source| project.distrust(source)) {
                    Some(why) => notice::untrusted(&why),
                    None => notice::how_runs_begin(
                        source.as_ref().map(|source| &source.workflow),
                        false,
                    )
                    .replacen("agnt: ", "", 1),
                };
                match off {
                    Some(off) => self.show(
                        &json!({ "status": "idle", "off": { "until": off.until } }),
                        "No run is active.",
                    ),
                    None => self.show(&json!({ "status": "idle" }), &format!("agnt: idle; {how}")),
                }
            }
        }
    }

    fn show_run(&self, project: &Project, mut held: Held, off: Option<Off>) -> Result<()> {
        if held.was_restored {
            output::complain(notice::STATE_FILE_RESTORED);
        }
        // A gate that holds no lock was killed, and the next stop tries it again.
        if held.run.status == Status::Verifying && !project.is_gate_running() {
            held.run.status = Status::Running;
        }
        let mut run = serde_json::to_value(&held.run)?;
        run["task"] = held.run.request().into();
        run["steps"] = json!(steps::rows(&held.run.job));
        run["verification"] = json!(verification::rows(&held.run.job));
        run["label"] = verdict::label(&held.workflow, &held.run).into();
        run["caveats"] = verdict::caveats(&held.workflow, &held.run).into();
        if let Some(off) = off {
            run["off"] = json!({ "until": off.until });
        }
        let orphaned = match &held.run.owner {
            Some(owner) if held.run.status.is_live() && engine::has_left(owner) => match owner.host
            {
                None => "\n\n`agnt run` is no longer running; `agnt run --resume` goes on.",
                Some(_) => {
                    "\n\nThat session has ended. `/agnt:resume` in another takes the run over; \
                     `agnt cancel` ends it."
                }
            },
            _ => "",
        };
        project.recall_secrets_of(&held.run);
        let described = status::describe(&held.workflow, &held.run) + orphaned;
        let running = status::running(&project.running()).map(|now| format!("Running {now}"));
        self.show(&run, &join([Some(described), running], "\n\n"))
    }

    fn show(&self, json: &serde_json::Value, text: &str) -> Result<()> {
        if self.json {
            return output::emit_json(json);
        }
        output::say(text);
        Ok(())
    }
}
