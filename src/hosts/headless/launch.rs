//! Starts a headless agent and reads how its turn ended.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::harness::Harness;
use super::{Assignment, Failure, Program, Role, Turn, VIA};
use crate::hosts::claude::headless as claude;
use crate::hosts::codex::headless as codex;
use crate::hosts::copilot::headless as copilot;
use crate::hosts::cursor::headless as cursor;
use crate::hosts::gemini::headless as gemini;
use crate::hosts::install::Survey;
use crate::hosts::opencode::headless as opencode;
use crate::project::store::Project;
use crate::project::system::environment;
use crate::project::system::process::{self, Captured, Ending, Job};
use crate::report::text::{ending, one_line};
use crate::rules::workflow::{Agent, Span};

const RETRIES: u32 = 3;
/// `EX_TEMPFAIL`: how a command says that it should be tried again.
const TRY_AGAIN: i32 = 75;

/// Launches the agent, and again after a failure that may pass. `on_wait` is told of each pause.
pub fn launch_patiently(
    assignment: &Assignment,
    should_stop: &(dyn Fn() -> bool + Sync),
    on_wait: &dyn Fn(&str, Span),
) -> Turn {
    let first = environment::var("AGNT_BACKOFF").and_then(|text| text.parse::<Span>().ok());
    let mut pause = first.map_or(Duration::from_secs(1), |span| span.0);
    let mut turn = launch(assignment, should_stop);
    for _ in 0..RETRIES {
        let Some(Failure::Passing(why)) = &turn.failure else {
            break;
        };
        if Instant::now() + pause >= assignment.deadline {
            break;
        }
        on_wait(why, Span(pause));
        if !process::pause(pause, should_stop) {
            return Turn { failure: Some(Failure::Stopped), ..turn };
        }
        pause *= 4;
        let next = launch(assignment, should_stop);
        turn = Turn {
            transcript: turn.transcript + &next.transcript,
            cost_usd: [turn.cost_usd, next.cost_usd].into_iter().flatten().reduce(|a, b| a + b),
            ..next
        };
    }
    turn
}

fn launch(assignment: &Assignment, should_stop: &(dyn Fn() -> bool + Sync)) -> Turn {
    let failed = |failure| Turn { failure: Some(failure), ..Turn::default() };
    let (command, harness) = match command(assignment) {
        Ok(prepared) => prepared,
        Err(error) => return failed(Failure::Lasting(format!("{error:#}"))),
    };
    let stdin = Some(match (assignment.program, &harness) {
        (Program::Known(Agent::Gemini), Some(harness)) => gemini::input(assignment.prompt, harness),
        _ => assignment.prompt.to_owned(),
    });
    let output = Job { command, stdin, deadline: assignment.deadline, should_stop }.capture();
    let turn = match (&output.ending, assignment.program) {
        (Ending::Stopped, _) => failed(Failure::Stopped),
        (Ending::TimedOut, _) => failed(Failure::TimedOut),
        (Ending::NotStarted(why), program) => failed(Failure::Lasting(format!(
            "{} could not be started ({why}); is it installed and on PATH?",
            program.name()
        ))),
        (_, Program::Command(_)) => read_command(&output),
        (_, Program::Known(agent)) => read(*agent, &output),
    };
    let lacks_mark = harness.is_some_and(|harness| !harness.mark().exists());
    let was_unhooked = turn.failure.is_none() && assignment.role.needs_hook() && lacks_mark;
    let turn = match was_unhooked {
        true => Turn { failure: Some(unhooked(assignment.program)), ..turn },
        false => turn,
    };
    Turn { transcript: output.stdout + &output.stderr, ..turn }
}

fn read(agent: Agent, output: &Captured) -> Turn {
    match agent {
        Agent::Claude => claude::read(output),
        Agent::Codex => codex::read(output),
        Agent::Gemini => gemini::read(output),
        Agent::Copilot => copilot::read(output),
        Agent::Cursor => cursor::read(output),
        Agent::Opencode => opencode::read(output),
    }
}

fn unhooked(program: &Program) -> Failure {
    Failure::Lasting(format!(
        "{} ran without loading agnt's hook, so nothing limited it; look at what it changed. `agnt doctor` may say why",
        program.name()
    ))
}

/// Gemini and Copilot are started with every tool allowed, and no flag outranks these settings.
fn require_hooks(agent: Agent, assignment: &Assignment) -> Result<()> {
    let survey = Survey::of(agent, &Project::at(assignment.folder));
    match survey.switched_off() {
        Some((file, setting)) => {
            bail!(
                "{setting} in {}, so {} would run with no limits; remove that setting",
                file.path,
                agent.name()
            )
        }
        None => Ok(()),
    }
}

fn command(assignment: &Assignment) -> Result<(Command, Option<Harness>)> {
    let harnessed = |command: fn(&Assignment, &Harness) -> Result<Command>| {
        Harness::new().and_then(|harness| Ok((command(assignment, &harness)?, Some(harness))))
    };
    if let Program::Known(agent @ (Agent::Gemini | Agent::Copilot)) = assignment.program
        && assignment.role.needs_hook()
    {
        require_hooks(*agent, assignment)?;
    }
    let (mut command, harness) = match assignment.program {
        Program::Command(line) => (process::shell(line), None),
        Program::Known(Agent::Claude) => (claude::command(assignment)?, None),
        Program::Known(Agent::Cursor) => (cursor::command(assignment)?, None),
        Program::Known(Agent::Codex) => harnessed(codex::command)?,
        Program::Known(Agent::Gemini) => harnessed(gemini::command)?,
        Program::Known(Agent::Copilot) => harnessed(copilot::command)?,
        Program::Known(Agent::Opencode) => harnessed(opencode::command)?,
    };
    let names_via = command.get_envs().any(|(name, _)| name == environment::VIA);
    for marker in environment::session_markers() {
        command.env_remove(marker);
    }
    let (role, lens) = match assignment.role {
        Role::Worker(_) => ("worker", None),
        Role::Reviewer { lens } => ("reviewer", Some(lens)),
        Role::Reader => ("reader", None),
    };
    command
        .current_dir(assignment.folder)
        .envs([
            (environment::RUN, assignment.run),
            (environment::ROLE, role),
            ("AGNT_STATE", assignment.state),
        ])
        .envs(lens.map(|lens| ("AGNT_LENS", lens)))
        .envs(assignment.model.map(|model| ("AGNT_MODEL", model)))
        .envs(
            (matches!(assignment.program, Program::Known(_)) && !names_via)
                .then_some((environment::VIA, VIA)),
        )
        .env("PATH", environment::path_with_own_program()?);
    (assignment.redirect)(&mut command);
    Ok((command, harness))
}

/// Any other exit code is left to the gate, which is the only judge of the work.
fn read_command(output: &Captured) -> Turn {
    let said = || format!("the agent command {}: {}", output.ending, ending(&output.stderr));
    Turn {
        text: output.stdout.clone(),
        crash: (output.ending != Ending::Exited(0))
            .then(|| one_line(said().trim_end_matches([':', ' ']), 300)),
        failure: match output.ending {
            Ending::Exited(TRY_AGAIN) => Some(Failure::Passing(said())),
            Ending::Exited(126 | 127) => Some(Failure::Lasting(said())),
            _ => None,
        },
        ..Turn::default()
    }
}
