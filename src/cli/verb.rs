//! A person's verbs in a terminal.

use anyhow::{Result, bail};

use super::output;
use crate::engine::{self, Opened, Remark, switch};
use crate::hosts::session;
use crate::project::store::{Found, Project};
use crate::project::system::environment;
use crate::rules::machine::VerbKind;
use crate::rules::workflow::Span;

#[derive(clap::Args)]
pub struct Arguments {
    /// A note for the record
    #[arg(value_name = "WHY")]
    note: Vec<String>,
    /// The run of another worktree, as `agnt runs` shows it
    #[arg(long, value_name = "RUN")]
    run: Option<String>,
}

#[derive(clap::Args)]
pub struct Waiver {
    /// Waive only this step; may be given more than once
    #[arg(long, value_name = "N", value_delimiter = ',')]
    step: Vec<usize>,
    #[command(flatten)]
    why: Arguments,
}

impl Waiver {
    pub fn run(self) -> Result<()> {
        self.why.run_on(VerbKind::Override, self.step)
    }
}

impl Arguments {
    pub fn run(self, kind: VerbKind) -> Result<()> {
        self.run_on(kind, Vec::new())
    }

    fn run_on(self, kind: VerbKind, steps: Vec<usize>) -> Result<()> {
        let project = super::project_of(self.run.as_deref())?;
        match kind.vouches() || self.run.is_some() {
            true => refuse_any_agent(kind.name())?,
            false => refuse_owning_agent(&project, kind.name())?,
        }
        if kind == VerbKind::Cancel && matches!(engine::open_warily(&project)?, Opened::Lost(_)) {
            output::say(&engine::reset(&project)?);
            return Ok(());
        }
        let (held, message) =
            engine::verb(&project, kind, Remark { note: super::sentence(self.note), steps }, None)?;
        output::say(&message);
        let which = self.run.map_or(String::new(), |_| format!(" {}", held.run.short_id()));
        if kind.lets_run_go_on()
            && let Some(owner) = &held.run.owner
        {
            if owner.host.is_some() {
                output::say("Next: tell the agent to go on.");
            } else if engine::has_left(owner) {
                output::say(&format!("Next: `agnt run --resume{which}`."));
            }
        }
        Ok(())
    }
}

pub fn trust(unconfined: bool) -> Result<()> {
    refuse_any_agent("trust")?;
    output::say(&engine::trust(&super::project()?, unconfined)?);
    Ok(())
}

pub fn off(length: Option<String>) -> Result<()> {
    refuse_any_agent("off")?;
    let length = length.map(|text| text.parse::<Span>()).transpose().map_err(anyhow::Error::msg)?;
    output::say(&switch::off(&super::project()?, length, false)?);
    Ok(())
}

pub fn on() -> Result<()> {
    refuse_any_agent("on")?;
    output::say(&switch::on(&super::project()?)?);
    Ok(())
}

fn refuse(verb: &str) -> Result<()> {
    bail!(
        "`{verb}` is for a person, and this is an agent's shell. Type `/agnt:{verb}` in the \
         session, or use a terminal of your own"
    )
}

pub fn refuse_any_agent(verb: &str) -> Result<()> {
    if session::is_agents_shell() {
        return refuse(verb);
    }
    refuse_owning_agent(&super::project()?, verb)
}

pub fn refuse_owning_agent(project: &Project, verb: &str) -> Result<()> {
    let is_owners = match project.load()? {
        Found::Run(held) if held.run.status.is_ended() => false,
        Found::Run(held) => match (held.run.owner.map(|owner| owner.host), &held.run.session) {
            (Some(Some(host)), Some(session)) => {
                session::is_shell_of(host, session) || environment::is_started_by_agnt()
            }
            (Some(_), _) => {
                environment::is_started_by_agnt() || environment::descends_from_run(&held.run.id)
            }
            (None, _) => session::is_agents_shell(),
        },
        // Nobody knows whose run it was.
        Found::Lost(_) | Found::Classic(_) => verb != "init" && session::is_agents_shell(),
        Found::Nothing => {
            verb != "init" && session::is_agents_shell() && project.has_vanished_run()
        }
    };
    if is_owners { refuse(verb) } else { Ok(()) }
}
