//! Starts a headless agent and reads how its turn ended.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::{Assignment, Failure, Program, Role, Turn, VIA, claude};
use crate::report::text::ending;
use crate::system::environment;
use crate::system::process::{self, Captured, Ending, Job};
use crate::workflow::{Agent, Span};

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
    let command = match command(assignment) {
        Ok(command) => command,
        Err(error) => return failed(Failure::Lasting(format!("{error:#}"))),
    };
    let stdin = Some(assignment.prompt.to_owned());
    let output = Job { command, stdin, deadline: assignment.deadline, should_stop }.capture();
    let turn = match (&output.ending, assignment.program) {
        (Ending::Stopped, _) => failed(Failure::Stopped),
        (Ending::TimedOut, _) => failed(Failure::TimedOut),
        (Ending::NotStarted(why), program) => failed(Failure::Lasting(format!(
            "{} could not be started ({why}); is it installed and on PATH?",
            program.name()
        ))),
        (_, Program::Command(_)) => read_command(&output),
        (_, Program::Known(_)) => claude::read(&output),
    };
    Turn { transcript: output.stdout + &output.stderr, ..turn }
}

fn command(assignment: &Assignment) -> Result<Command> {
    let mut command = match assignment.program {
        Program::Command(line) => process::shell(line),
        Program::Known(Agent::Claude) => claude::command(assignment)?,
        Program::Known(other) => bail!("agnt cannot launch {} headless; use `--agent-cmd`", other.name()),
    };
    for marker in environment::session_markers() {
        command.env_remove(marker);
    }
    let (role, lens) = match assignment.role {
        Role::Worker(_) => ("worker", None),
        Role::Reviewer { lens } => ("reviewer", Some(lens)),
    };
    command
        .current_dir(assignment.folder)
        .envs([(environment::RUN, assignment.run), (environment::ROLE, role), ("AGNT_STATE", assignment.state)])
        .envs(lens.map(|lens| ("AGNT_LENS", lens)))
        .envs(assignment.model.map(|model| ("AGNT_MODEL", model)))
        .envs(matches!(assignment.program, Program::Known(_)).then_some((environment::VIA, VIA)))
        .env("PATH", environment::path_with_own_program()?);
    Ok(command)
}

/// Any other exit code is left to the gate, which is the only judge of the work.
fn read_command(output: &Captured) -> Turn {
    let said = || format!("the agent command {}: {}", output.ending, ending(&output.stderr));
    Turn {
        text: output.stdout.clone(),
        failure: match output.ending {
            Ending::Exited(TRY_AGAIN) => Some(Failure::Passing(said())),
            Ending::Exited(126 | 127) => Some(Failure::Lasting(said())),
            _ => None,
        },
        ..Turn::default()
    }
}
