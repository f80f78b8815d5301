//! The driver without a session: a fresh agent process for each state and each retry.

pub mod batch;
mod live;
pub mod outcome;
pub mod own_log;
mod portions;
pub mod preflight;
pub mod progress;
pub mod rights;
pub mod worktree;

use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use self::portions::Portions;
use self::progress::{Progress, Update};
use crate::engine::{self, Standing, Start, Weighed};
use crate::gate::Watch;
use crate::gate::trial::workspace;
use crate::hosts::headless::{self as agent, Assignment, Failure, Program, Role, Turn};
use crate::project::store::{Held, Lock, Project, Source};
use crate::project::system::{self, signal};
use crate::report::prompt;
use crate::rules::machine::{self, Cue, Input, Stop, VerbKind};
use crate::rules::policy::Trace;
use crate::rules::request::Talk;
use crate::rules::run::{Driver, Halt, Owner, Presence, Record, Run, Status};
use crate::rules::workflow::Workflow;

/// Without a time budget, an agent that hangs must still not hold the run for ever.
const LONGEST_TURN: Duration = Duration::from_secs(4 * 3600);

/// One run being driven. It holds a lock, so that two drivers never share one.
pub struct Runner<'a> {
    project: &'a Project,
    progress: &'a dyn Progress,
    session: String,
    _lock: Lock,
}

impl<'a> Runner<'a> {
    pub fn new(project: &'a Project, progress: &'a dyn Progress) -> Result<Self> {
        let lock = project
            .try_lock_driver()?
            .context("another `agnt run` is driving this checkout; `--worktree` runs beside it")?;
        Ok(Self {
            project,
            progress,
            session: format!("agnt-run-{}", std::process::id()),
            _lock: lock,
        })
    }

    fn as_owner(&self) -> Owner {
        Owner {
            host: None,
            via: agent::VIA.to_owned(),
            pid: Some(std::process::id()),
            presence: Presence::Here,
        }
    }

    pub fn begin(&self, source: Source, talk: Talk, driver: Driver) -> Result<Held> {
        let start = Start {
            talk,
            owner: Some((self.session.clone(), self.as_owner())),
            driver: Some(driver),
            ..Start::default()
        };
        engine::open(self.project)?;
        match engine::start(self.project, source, start)? {
            (held, true) => Ok(held),
            (held, false) => bail!(
                "a run is already {} in state `{}`; `agnt run --resume` goes on with it, `agnt cancel` ends it, and `--worktree` runs beside it",
                held.run.status.name(),
                held.run.current_state
            ),
        }
    }

    /// `amend` applies the flags that were given again.
    pub fn resume(&self, amend: impl FnOnce(Driver) -> Driver) -> Result<Held> {
        let (held, _) = engine::verb(
            self.project,
            VerbKind::Resume,
            Default::default(),
            Some((&self.session, self.as_owner())),
        )?;
        let amended = engine::update(self.project, &held.run, |held, _| {
            held.run.driver = Some(amend(held.run.driver.take().unwrap_or_default()));
            Ok(Some(()))
        })?;
        Ok(amended.map_or(held, |(held, ())| held))
    }

    /// Works until the run halts or ends, and returns it as it then stands.
    pub fn drive(&self, mut held: Held) -> Result<Held> {
        self.project.recall_secrets_of(&held.run);
        let (project, mut cue, mut portions) = (self.project, Cue::Entered, Portions::default());
        while held.run.status.is_live() {
            if held.run.session.as_ref() != Some(&self.session) {
                bail!("a session has taken the run over");
            }
            held = engine::unpark(project, held)?;
            held = engine::read_unread_lists(project, held)?;
            let mut words = None;
            if !held.run.visit.gate_first && held.run.status != Status::Verifying {
                let logged = project.events(&held.run).len();
                let portion = held
                    .run
                    .state(&held.workflow)
                    .proves_steps()
                    .then(|| portions.next(&held.run.job));
                (held, words) = self.work(held, cue, portion.flatten())?;
                // What `agnt restore` took away may have been a person's.
                let events = project.events(&held.run).into_iter().skip(logged);
                for event in
                    events.filter(|event| matches!(event.record, Record::FileRestored { .. }))
                {
                    self.progress.tell(&held.workflow, &held.run, Update::Logged(&event));
                }
            }
            if !held.run.status.is_live() || held.run.session.as_ref() != Some(&self.session) {
                continue;
            }
            let on_check =
                |name: &str| self.progress.tell(&held.workflow, &held.run, Update::Checking(name));
            let weighed = engine::weigh(
                project,
                &held.run,
                Stop { words, ..Stop::default() },
                &Watch { on_check: &on_check, ..Watch::UNWATCHED },
            )?;
            let before = held.run.rev;
            held = match weighed {
                Weighed::Work(now, next) => {
                    cue = next;
                    now
                }
                Weighed::Rest(now) => now,
                Weighed::NoClaim(..) | Weighed::Superseded { .. } => self.reload(&held.run)?,
                Weighed::BrokenOff => self.halt(&held.run, Halt::Interrupted)?,
            };
            for event in project.events(&held.run).iter().filter(|event| event.rev > Some(before)) {
                self.progress.tell(&held.workflow, &held.run, Update::Logged(event));
            }
        }
        let events = project.events(&held.run);
        let last = events.iter().rev().take_while(|event| event.rev.is_none());
        for event in last.filter(|event| matches!(event.record, Record::Mishap { .. })) {
            self.progress.tell(&held.workflow, &held.run, Update::Logged(event));
        }
        Ok(held)
    }

    /// One agent process. Gives the run afterwards, and the agent's last words.
    fn work(
        &self,
        mut held: Held,
        cue: Cue,
        portion: Option<Vec<usize>>,
    ) -> Result<(Held, Option<String>)> {
        held.run.job.portion.clone_from(&portion);
        let (project, run, state) = (self.project, &held.run, held.run.state(&held.workflow));
        let (program, model) = Program::for_state(run, state);
        let elapsed = run.spent.elapsed(system::now());
        let time_left =
            held.workflow.budget.time.map_or(LONGEST_TURN, |time| time.0.saturating_sub(elapsed));
        if let Some(spent) =
            machine::exhausted(&held.workflow, run, project.call_count(), system::now())
        {
            return Ok((self.halt(run, Halt::Budget { spent })?, None));
        }
        let (began, prompt) =
            (Instant::now(), prompt::worker(&held.workflow, run, cue, &project.handoff_texts()));
        let redirect = |command: &mut Command| {
            run.worktree()
                .inspect(|made| workspace::worktree::redirect(command, project, &made.checkout));
        };
        let assignment = Assignment {
            program: &program,
            role: Role::Worker(rights::of(&held, state)),
            model: model.as_deref(),
            prompt: &prompt,
            folder: &project.root,
            run: &run.id,
            state: &state.name,
            deadline: began + time_left,
            redirect: &redirect,
        };
        self.progress.tell(&held.workflow, run, Update::Working(program.name()));
        // Even if it has hooks, nothing says that they see all that such a program does.
        if matches!(
            program,
            Program::Command(_) | Program::Known(crate::rules::workflow::Agent::Cursor)
        ) {
            project.count_call(Trace::Opaque)?;
        }
        let should_stop = || signal::was_asked_to_end() || project.has_moved_past(run);
        let on_wait = |why: &str, pause| {
            self.progress.tell(&held.workflow, run, Update::Retrying { why, pause })
        };
        let turn = agent::launch_patiently(&assignment, &should_stop, &on_wait);
        if matches!(turn.failure, Some(Failure::Lasting(_))) {
            // It may have worked without its hooks.
            project.count_call(Trace::Opaque)?;
        }
        let record = Record::AgentRan {
            state: state.name.clone(),
            agent: program.name().to_owned(),
            millis: began.elapsed().as_millis() as u64,
            cost_usd: turn.cost_usd,
            log: self.log(run, &prompt, &turn)?,
        };
        let now = engine::update(project, run, |held, records| {
            held.run.spent.pay(turn.cost_usd.unwrap_or(0.0));
            let turns = turn.model_turns.unwrap_or(1);
            held.run.spent.model_turns += turns;
            if held.run.model_turns(&held.workflow).is_none() {
                held.run.spent.unlimited_turns += turns;
            }
            held.run.memory.crash.clone_from(&turn.crash);
            records.push(record);
            Ok(Some(()))
        })?;
        let now = now.map_or_else(|| self.reload(run), |(now, ())| Ok(now))?;
        let now = match turn.failure {
            _ if !now.run.status.is_live() => now,
            _ if signal::was_asked_to_end() => self.halt(run, Halt::Interrupted)?,
            Some(Failure::Passing(error) | Failure::Lasting(error)) => {
                self.halt(run, Halt::AgentUnavailable { error })?
            }
            // A verb broke the turn off without halting the run, so the turn is taken again.
            Some(Failure::Stopped)
                if now.run.session == run.session && !now.run.visit.gate_first =>
            {
                return self.work(now, cue, portion);
            }
            Some(Failure::TimedOut | Failure::Stopped) | None => now,
        };
        Ok((now, Some(turn.text)))
    }

    fn log(&self, run: &Run, prompt: &str, turn: &Turn) -> Result<String> {
        let (path, mut file) = self.project.create_log(run, "agent.log")?;
        let text = format!(
            "[agnt] The prompt in state `{}`:\n{prompt}\n\n[agnt] The agent's output:\n{}",
            run.current_state, turn.transcript
        );
        file.write_all(text.as_bytes())
            .and_then(|()| file.flush())
            .with_context(|| format!("cannot write {path}"))?;
        Ok(path)
    }

    fn halt(&self, run: &Run, halt: Halt) -> Result<Held> {
        let is_in_gate = self.reload(run)?.run.status == Status::Verifying;
        let halted = engine::interrupt(self.project, run, |mark| Input::Halt(halt, mark))?;
        // The agent had finished, so a resumed run owes it a gate and not another turn.
        let marked = engine::update(self.project, run, |held, _| {
            Ok(is_in_gate.then(|| held.run.visit.gate_first = true))
        })?;
        marked.map(|(held, ())| held).or(halted).map_or_else(|| self.reload(run), Ok)
    }

    fn reload(&self, run: &Run) -> Result<Held> {
        match engine::open_warily(self.project)? {
            Standing::Active(held) | Standing::Idle(Some(held)) if held.run.id == run.id => {
                Ok(*held)
            }
            Standing::Lost(loss) => Err(engine::Lost(loss).into()),
            _ => self.project.past_run(&run.id),
        }
    }
}

/// For a task that did not get as far as a verdict. The error is printed anyway, so this may fail.
pub fn notify_of_error(project: &Project, workflow: &Workflow, title: &str, why: &str) {
    let text = format!("agnt: error. The work is NOT verified.\nWhy: {why}\nTask: {title}");
    workflow
        .notify
        .as_ref()
        .map(|line| engine::ending::notify(line, &project.root, Status::Blocked, &text, &[]));
}
