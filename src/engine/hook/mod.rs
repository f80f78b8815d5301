//! The driver inside a session: one event in, one reply or none out, and always exit 0.
//!
//! [`respond`] finds the project, and [`Hook::dispatch`] picks the module that answers:
//! [`off`], [`idle`] with no run, [`owned`] for the run's session, and [`visitor`] for any other.

mod child;
mod describe;
mod failure;
mod idle;
mod init;
mod locate;
mod off;
mod owned;
mod slash;
mod stop;
mod talk;
mod tool;
mod trust;
mod unchanged;
mod visitor;

use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use camino::Utf8Path;
use log::debug;

use super::{Opened, open, open_warily};
use crate::gate::Watch;
use crate::hosts::{self, Act, Event, EventKind, MAX_EVENT_BYTES, PLUGIN, Reply};
use crate::parse::shell;
use crate::project::store::{self, Project, Resolver, Session};
use crate::project::system::{environment, fault, memory, secrets};
use crate::report::notice;
use crate::report::text::plain;
use crate::rules::policy::{self, Action, Ruling, Seat, ToolCall};
use crate::rules::run::{Owner, Presence};

pub struct Options {
    pub via: String,
    pub timeout: Duration,
}

/// One event, in the project that it concerns.
#[derive(Clone, Copy)]
struct Hook<'a> {
    event: &'a Event,
    project: &'a Project,
    cwd: &'a Utf8Path,
    /// The registration of the hook that fired.
    via: &'a str,
    watch: &'a Watch<'a>,
}

pub fn run(options: &Options) {
    // Early enough to record the result and reply before the host gives up.
    let margin = (options.timeout / 10).min(Duration::from_secs(120));
    let deadline = Instant::now() + options.timeout - margin;
    let mut input = Vec::with_capacity(4096);
    if std::io::stdin().lock().take(MAX_EVENT_BYTES + 1).read_to_end(&mut input).is_err() {
        return;
    }
    if input.len() as u64 > MAX_EVENT_BYTES {
        return print(failure::oversized(&input));
    }
    let Some(event) = hosts::parse(&input) else {
        return debug!("ignored: the input is no event that agnt acts on");
    };
    let mut reply = catch_unwind(AssertUnwindSafe(|| respond(&event, &options.via, deadline)))
        .unwrap_or_else(|_| Err(anyhow!("it hit a bug of its own, which is worth reporting")))
        .unwrap_or_else(|error| failure::respond(&event, &plain(&format!("{error:#}"))));
    reply.to_user = reply.to_user.as_deref().map(secrets::mask);
    debug!("the reply is {}", describe::act(&reply.act));
    fault::point("reply");
    print(hosts::render(&event, reply));
    if matches!(event.kind, EventKind::Stop(_)) {
        locate::folder(&event)
            .and_then(|cwd| locate::project(&event, &cwd))
            .inspect(Project::end_reply);
    }
}

fn print(output: Option<String>) {
    // If the host has gone, there is nobody to tell.
    output.map(|output| writeln!(std::io::stdout(), "{output}"));
}

fn respond(event: &Event, via: &str, deadline: Instant) -> Result<Reply> {
    if matches!(event.kind, EventKind::SessionStart { .. } | EventKind::Stop(_))
        && let Some(root) = store::unusable_root()
    {
        return Ok(Reply::tell(notice::path_is_not_utf8(&root)));
    }
    let Some(cwd) = &locate::folder(event) else {
        return Ok(Reply::default());
    };
    trust::take_from_own_hook(event, via)?;
    let project = locate::project(event, cwd);
    describe::log_event(event, via, project.as_ref());
    let watch = &Watch { deadline: Some(deadline), ..Watch::UNWATCHED };
    if let EventKind::Slash { verb, arguments } = &event.kind {
        let project = &project.unwrap_or_else(|| Project::at(cwd));
        return slash::respond(&Hook { event, project, cwd, via, watch }, verb, arguments);
    }
    let Some(project) = &project else {
        debug!("ignored: there is no workflow in {cwd} or above it");
        if talk::is_in(event) {
            talk::keep_for_packages(&Hook { event, project: &Project::at(cwd), cwd, via, watch })?;
        }
        return Ok(Reply::default());
    };
    let hook = Hook { event, project, cwd, via, watch };
    fault::point("hook");
    if environment::is_started_by_agnt() {
        return child::respond(&hook);
    }
    talk::keep_todos(&hook);
    if event.kind == EventKind::TodosEdited {
        return Ok(Reply::default());
    }
    if let Some(event) = &event.as_plan_draft(cwd, &project.root) {
        return Hook { event, ..hook }.dispatch();
    }
    let reply = hook.dispatch_with_plan();
    talk::keep_questions(&hook);
    reply
}

impl Hook<'_> {
    /// An approved plan that the event only points to is fetched, and answered ahead of that event.
    fn dispatch_with_plan(&self) -> Result<Reply> {
        let to_plan = match self.event.fetch_plan(self.project, self.via) {
            Ok(None) => return self.dispatch(),
            Ok(Some(plan)) => {
                let event = &self.event.with_kind(EventKind::PlanApproved(plan));
                Hook { event, ..*self }.dispatch()?
            }
            Err(error) => Reply::tell(plain(&format!(
                "agnt: if you approved a plan, the work is not held to it: {error:#}"
            ))),
        };
        if matches!(self.event.kind, EventKind::PlanApproved(_)) {
            return Ok(to_plan);
        }
        let mut reply = also_tell(self.dispatch()?, to_plan.to_user);
        if reply.act == Act::Nothing {
            reply.act = to_plan.act;
        }
        Ok(reply)
    }

    fn dispatch(&self) -> Result<Reply> {
        let project = self.project;
        let opened = match self.event.kind {
            EventKind::Stop(_) | EventKind::SessionStart { .. } => open_warily(project)?,
            // A tool call must cost the same however long the job is.
            EventKind::Tool(_) | EventKind::Permission(_) => {
                memory::prepare_for_run();
                Opened::of(project, project.load_without_job()?)?
            }
            _ => open(project)?,
        };
        if let Some(reply) = off::respond(self, &opened)? {
            return Ok(reply);
        }
        let was_restored =
            matches!(&opened, Opened::Active(held) | Opened::Idle(Some(held)) if held.was_restored);
        let reply = match opened {
            Opened::Idle(_) => idle::respond(self)?,
            Opened::Lost(loss) => idle::lost(self, &loss),
            Opened::Active(held) if held.run.session.as_ref() == Some(&self.event.session) => {
                owned::respond(self, *held)?
            }
            Opened::Active(held) => visitor::respond(self, *held)?,
        };
        if let EventKind::Tool(ToolCall { action: Action::Shell { line, dialect }, .. }) =
            &self.event.kind
        {
            for merge in shell::merges(line, *dialect) {
                project.trees().inspect(|trees| {
                    trees.note_merge(merge.words.iter().any(|word| word == "--squash"))
                });
            }
        }
        Ok(also_tell(reply, was_restored.then(|| notice::STATE_FILE_RESTORED.into())))
    }

    fn decide(&self, seat: Seat, tool: &ToolCall) -> Ruling {
        let ruling = self.would_decide(seat, tool);
        debug!("{}", describe::ruling(seat, &ruling));
        ruling
    }

    fn would_decide(&self, seat: Seat, tool: &ToolCall) -> Ruling {
        policy::decide(seat, tool, &Resolver { project: self.project, cwd: self.cwd })
    }

    /// For a call that leaves no trace.
    fn enforce(&self, seat: Seat, tool: &ToolCall) -> Reply {
        tool::reply(&self.decide(seat, tool), None)
    }

    fn session(&self) -> Session {
        self.project.session(&self.event.session)
    }

    fn update_session<T>(&self, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        self.project.update_session(&self.event.session, change)
    }

    fn has_slash(&self) -> bool {
        self.via == PLUGIN && self.event.host.has_slash_commands
    }

    fn as_owner(&self) -> Owner {
        let host = self.event.host;
        Owner {
            host: Some(host.agent),
            via: self.via.to_owned(),
            pid: host.process(),
            presence: Presence::Here,
        }
    }

    /// Leaves a sign for `agnt doctor` that this registration fires. Nothing else rests on it.
    fn sign_in(&self) {
        self.update_session(|session| session.hear(self.event.host.agent, self.via)).ok();
    }
}

fn also_tell(reply: Reply, message: Option<String>) -> Reply {
    message.into_iter().fold(reply, Reply::and_tell)
}
