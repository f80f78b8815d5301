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
use super::check_ahead;
use super::stop::{self, Stopped};
use super::{Start, ending, lists, owner, runs, update, verb};
use crate::gate;
use crate::gate::Watch;
use crate::hosts::headless::{self as agent, Assignment, Failure, Program, Role, Turn};
use crate::project::store::{Held, Lock, Project, Source};
use crate::project::system::{self, signal};
use crate::report::prompt;
use crate::rules::machine::{self, Cue, Input, Stop, VerbKind};
use crate::rules::policy::Trace;
use crate::rules::request::Talk;
use crate::rules::run::{Driver, Entry, Halt, Owner, Presence, Record, Run, Status};
use crate::rules::workflow::Workflow;

/// Without a time budget, an agent that hangs must still not hold the run for ever.
const LONGEST_TURN: Duration = Duration::from_secs(4 * 3600);

/// One run being driven. It holds a lock, so that two drivers never share one.
pub struct Runner<'a> {
    project: &'a Project,
    progress: &'a Progress,
    session: String,
    _lock: Lock,
}

impl<'a> Runner<'a> {
    pub fn new(project: &'a Project, progress: &'a Progress) -> Result<Self> {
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
        let advice = "`agnt run --resume` goes on with it, `agnt cancel` ends it, and `--worktree` \
            runs beside it";
        start.unless_active(self.project, source, advice)
    }

    /// `amend` applies the flags that were given again.
    pub fn resume(&self, amend: impl FnOnce(Driver) -> Driver) -> Result<Held> {
        let owner = Some((&*self.session, self.as_owner()));
        let (held, _) = verb(self.project, VerbKind::Resume, Default::default(), owner)?;
        self.update(&held.run, |Held { run, .. }, _| {
            run.driver = Some(amend(run.driver.take().unwrap_or_default()));
        })
    }

    /// Works until the run halts or ends, and returns it as it then stands.
    pub fn drive(&self, mut held: Held) -> Result<Held> {
        let project = self.project;
        project.recall_secrets_of(&held.run);
        let mut cue = Cue::Entered;
        let mut portions = Portions::default();
        while self.may_go_on(&held.run)? {
            held = lists::read_late(project, owner::unpark(project, held)?)?;
            let mut words = None;
            if !held.run.visit.gate_first && held.run.status != Status::Verifying {
                let proves_steps = held.run.state(&held.workflow).proves_steps();
                let portion = if proves_steps { portions.next(&held.run.job) } else { None };
                let logged = project.events(&held.run).len();
                (held, words) = self.work(held, cue, portion)?;
                // What `agnt restore` took away may have been a person's.
                let events = project.events(&held.run).into_iter().skip(logged);
                self.show(
                    &held,
                    events.filter(|it| matches!(it.record, Record::FileRestored { .. })),
                );
            }
            if self.may_go_on(&held.run)? {
                held = self.stop(&held, words, &mut cue)?;
            }
        }
        let last = project.events(&held.run).into_iter().rev().take_while(|it| it.rev.is_none());
        self.show(&held, last.filter(|it| matches!(it.record, Record::Mishap { .. })));
        Ok(held)
    }

    fn may_go_on(&self, run: &Run) -> Result<bool> {
        if run.status.is_live() && run.session.as_ref() != Some(&self.session) {
            bail!("a session has taken the run over");
        }
        Ok(run.status.is_live())
    }

    fn show(&self, held: &Held, events: impl Iterator<Item = Entry>) {
        events.for_each(|event| self.progress.tell(held, Update::Logged(&event)));
    }

    /// The end of an agent's turn. If there is more to do, `cue` is set to the reason.
    fn stop(&self, held: &Held, words: Option<String>, cue: &mut Cue) -> Result<Held> {
        let on_check = |name: &str| self.progress.tell(held, Update::Checking(name));
        let watch = Watch { on_check: &on_check, ..Watch::UNWATCHED };
        let now = match stop::handle(self.project, held, Stop { words, ..Stop::default() }, &watch)?
        {
            Stopped::Work(now, why) => {
                *cue = why;
                now
            }
            Stopped::Rest(now) | Stopped::NoClaim(now, _) => now,
            Stopped::AlreadyGated | Stopped::Superseded => self.reload(&held.run)?,
            Stopped::BrokenOff => self.halt(&held.run, Halt::Interrupted)?,
        };
        let events = self.project.events(&now.run).into_iter();
        self.show(&now, events.filter(|event| event.rev > Some(held.run.rev)));
        Ok(now)
    }

    /// An agent's turn. Gives the run afterwards, and the agent's last words.
    fn work(
        &self,
        mut held: Held,
        cue: Cue,
        portion: Option<Vec<usize>>,
    ) -> Result<(Held, Option<String>)> {
        held.run.job.portion.clone_from(&portion);
        let run = &held.run;
        let calls = self.project.call_count();
        if let Some(spent) = machine::exhausted(&held.workflow, run, calls, system::now()) {
            return Ok((self.halt(run, Halt::Budget { spent })?, None));
        }
        let (turn, record) = self.launch(&held, cue)?;
        let now = self.update(run, |Held { run, workflow, .. }, records| {
            run.spent.pay(turn.cost_usd.unwrap_or(0.0));
            let turns = turn.model_turns.unwrap_or(1);
            run.spent.model_turns += turns;
            if run.model_turns(workflow).is_none() {
                run.spent.unlimited_turns += turns;
            }
            run.memory.crash.clone_from(&turn.crash);
            records.push(record);
        })?;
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

    /// Runs one agent process to its end.
    fn launch(&self, held: &Held, cue: Cue) -> Result<(Turn, Record)> {
        let project = self.project;
        let Held { run, workflow, .. } = held;
        let state = run.state(workflow);
        let (program, model) = Program::for_state(run, state);
        let elapsed = run.spent.elapsed(system::now());
        let time_left =
            workflow.budget.time.map_or(LONGEST_TURN, |time| time.0.saturating_sub(elapsed));
        let began = Instant::now();
        let prompt = prompt::worker(workflow, run, cue, &project.handoff_texts());
        let redirect = |command: &mut Command| {
            run.worktree()
                .inspect(|made| gate::worktree::redirect(command, project, &made.checkout));
        };
        let assignment = Assignment {
            program: &program,
            role: Role::Worker(rights::of(held, state)),
            model: model.as_deref(),
            prompt: &prompt,
            folder: &project.root,
            run: &run.id,
            state: &state.name,
            deadline: began + time_left,
            redirect: &redirect,
        };
        self.progress.tell(held, Update::Working(program.name()));
        if program.may_act_unseen() {
            project.count_call(Trace::Opaque)?;
        }
        let should_stop = || signal::was_asked_to_end() || project.has_moved_past(run);
        let on_wait = |why: &str, pause| self.progress.tell(held, Update::Retrying { why, pause });
        let watch = Watch { should_stop: &should_stop, ..Watch::UNWATCHED };
        let turn = check_ahead::during(project, &watch, || {
            agent::launch_patiently(&assignment, &should_stop, &on_wait)
        });
        if program.may_act_unseen() {
            project.drop_checked()?;
        }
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
        Ok((turn, record))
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
        owner::interrupt(self.project, run, |mark| Input::Halt(halt, mark))?;
        // The agent had finished, so a resumed run owes it a gate and not another turn.
        self.update(run, |held, _| held.run.visit.gate_first |= is_in_gate)
    }

    /// Gives the run as it is afterwards, also if it had ended and was left alone.
    fn update(&self, run: &Run, change: impl FnOnce(&mut Held, &mut Vec<Record>)) -> Result<Held> {
        let updated = update(self.project, run, |held, records| {
            change(held, records);
            Ok(true)
        })?;
        updated.map_or_else(|| self.reload(run), Ok)
    }

    fn reload(&self, run: &Run) -> Result<Held> {
        match runs::current(self.project)? {
            Some(held) if held.run.id == run.id => Ok(held),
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
        .map(|line| ending::notify(line, &project.root, Status::Blocked, &text, &[]));
}
