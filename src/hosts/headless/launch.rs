//! Starts a headless agent and reads how its turn ended.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Assignment, Failure, Harness, Output, Program, Role, Turn, VIA};
use crate::hosts::{environment, of, session};
use crate::project::system::process::{self, Captured, Ending, Job};
use crate::report::text::{ending, one_line};
use crate::rules::workflow::Span;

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
    let name = assignment.program.name();
    let (command, harness) = match prepare(assignment) {
        Ok(prepared) => prepared,
        Err(error) => return Failure::Lasting(format!("{error:#}")).into(),
    };
    log::debug!("starting {:?} for the state `{}`", command.get_program(), assignment.state);
    let preamble = harness.as_ref().map_or("", |harness| &harness.preamble);
    let stdin = Some(format!("{preamble}{}", assignment.prompt));
    let output = Job { command, stdin, deadline: assignment.deadline, should_stop }.capture();
    let mut turn = match (&output.ending, assignment.program.client()) {
        (Ending::Stopped, _) => Failure::Stopped.into(),
        (Ending::TimedOut, _) => Failure::TimedOut.into(),
        (Ending::NotStarted(why), _) => Failure::Lasting(format!(
            "{name} could not be started ({why}); is it installed and on PATH?"
        ))
        .into(),
        (_, None) => read_command(&output),
        (_, Some(client)) => (client.read)(&Output::new(name, &output)),
    };
    let lacks_mark = harness.is_some_and(|harness| !harness.mark().exists());
    if lacks_mark && turn.failure.is_none() && !matches!(assignment.role, Role::Reader) {
        turn.failure = Some(Failure::Lasting(format!(
            "{name} ran without loading agnt's hook, so nothing limited it; look at what it \
             changed. `agnt doctor` may say why"
        )));
    }
    Turn { transcript: output.stdout + &output.stderr, ..turn }
}

fn prepare(assignment: &Assignment) -> Result<(Command, Option<Harness>)> {
    let (mut command, harness) = match assignment.program {
        Program::Command(line) => (process::shell(line), None),
        Program::Known(agent) => {
            let mut command = super::command(*agent);
            command.env(environment::VIA, VIA);
            let harness = (of(*agent).headless.prepare)(&mut command, assignment)?;
            (command, harness)
        }
    };
    for marker in session::markers() {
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
