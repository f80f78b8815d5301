//! `/agnt:VERB`, carried out here and not by the model.

use anyhow::{Context, Result, bail};

use super::{Hook, idle, init, talk};
use crate::engine::{self, Opened, Remark, Start, owner, switch};
use crate::hosts::{Act, Reply};
use crate::project::store::{Held, Project};
use crate::project::system::{self, environment};
use crate::report::{brief, notice, refusal, status};
use crate::rules::machine::{Cue, VerbKind};
use crate::rules::run::{Part, PartKind};

/// A block costs no model turn; context lets the agent carry on.
// Inlined, its large frame would cost every tool call pages of stack.
#[inline(never)]
pub fn respond(hook: &Hook, verb: &str, arguments: &str) -> Result<Reply> {
    let project = hook.project;
    // An agent can run `claude -p "/agnt:approve"`, and only this variable tells that apart.
    let by_person = environment::is_attended() && !environment::is_started_by_agnt();
    let kind = VerbKind::ALL.into_iter().find(|kind| kind.name() == verb);
    if !by_person && (kind.is_some() || matches!(verb, "reset" | "trust" | "off" | "on")) {
        bail!(
            "`/agnt:{verb}` is for a person, and this session is not attended. Run `{}` in a \
             terminal.",
            refusal::terminal_form(verb)
        );
    }
    if let Some(kind) = kind {
        return persons_verb(hook, kind, arguments);
    }
    let message = match (verb, arguments.trim()) {
        ("state", _) => state(project)?,
        ("off", "") => switch::off(project, None, true)?,
        ("off", length) => {
            switch::off(project, Some(length.parse().map_err(anyhow::Error::msg)?), true)?
        }
        ("on", _) => switch::on(project)?,
        ("reset", _) => engine::reset(project)?,
        ("trust", "--unconfined") => engine::trust(project, true)?,
        ("trust", flag) if flag.starts_with('-') => {
            bail!("`/agnt:trust` takes only `--unconfined`")
        }
        ("trust", _) => engine::trust(project, false)?,
        ("start" | "init", _) if environment::is_started_by_agnt() => {
            bail!("an agent that agnt started cannot use `/agnt:{verb}`")
        }
        ("init", _) => match engine::open(project) {
            Ok(Opened::Active(_)) if !by_person => {
                bail!("a run is active, so only a person can use `/agnt:init`")
            }
            _ => init::respond(hook, arguments, by_person)?,
        },
        ("start", _) => return start(hook, arguments, by_person),
        _ => return Ok(Reply::default()),
    };
    Ok(Reply::act(Act::Block(message)))
}

fn state(project: &Project) -> Result<String> {
    let off = switch::current(project).map(|off| notice::off(&off, system::now(), true) + "\n");
    let state = match engine::open_warily(project)? {
        Opened::Active(held) | Opened::Idle(Some(held)) => {
            status::describe(&held.workflow, &held.run)
        }
        Opened::Idle(None) => notice::how_runs_begin(Some(&project.workflow(None)?.workflow), true),
        Opened::Lost(loss) => engine::lost(&loss),
    };
    Ok(off.unwrap_or_default() + &state)
}

fn persons_verb(hook: &Hook, kind: VerbKind, arguments: &str) -> Result<Reply> {
    let project = hook.project;
    let session = hook.event.session.as_str();
    if kind == VerbKind::Cancel && matches!(engine::open_warily(project)?, Opened::Lost(_)) {
        return Ok(Reply::act(Act::Block(engine::reset(project)?)));
    }
    let before = engine::active(project)?.run;
    let is_owner = before.session.as_deref() == Some(session);
    let is_free = before.owner.is_none_or(|owner| owner.host.is_some() && owner::has_left(&owner));
    let takes_over = !is_owner && (kind == VerbKind::Resume || (kind.vouches() && is_free));
    let new_owner = takes_over.then(|| (session, hook.as_owner()));
    let (mut held, message) = engine::verb(project, kind, remark(kind, arguments)?, new_owner)?;
    if takes_over {
        held = talk::hand_over(hook, held)?;
    }
    if kind == VerbKind::Cancel {
        hook.update_session(|session| session.was_cancelled = true)?;
    }
    if !kind.lets_run_go_on() || !(is_owner || takes_over) {
        return Ok(Reply::act(Act::Block(message)));
    }
    let context = match kind {
        VerbKind::Resume => brief::reminder(&held.workflow, &held.run),
        _ => brief::go_to_gate(&held.run, kind.name()),
    };
    owner::unpark(project, held)?;
    Ok(Reply::act(Act::Context(context)).and_tell(message))
}

/// `[--step N[,N…]]… WHY`
fn remark(kind: VerbKind, arguments: &str) -> Result<Remark> {
    let flag = crate::parse::patterns::pattern!(r"(?:^|\s)--steps?(?:[ =]+(\S+(?:, ?\d+)*)|$)");
    if kind != VerbKind::Override {
        return Ok(Remark::note(arguments));
    }
    let mut steps = Vec::new();
    for found in flag.captures_iter(arguments) {
        for number in found.get(1).map_or("", |numbers| numbers.as_str()).split(',') {
            steps.push(
                number
                    .trim()
                    .parse()
                    .ok()
                    .context("`--step` takes a step's number: `/agnt:override --step 7 WHY`")?,
            );
        }
    }
    Ok(Remark { note: Some(flag.replace_all(arguments, "").into_owned()), steps })
}

/// `[--workflow NAME] TASK`
fn start(hook: &Hook, arguments: &str, by_person: bool) -> Result<Reply> {
    let mut workflow = None;
    let mut task = arguments;
    if let Some(rest) = arguments.trim().strip_prefix("--workflow") {
        let rest = rest.trim_start_matches([' ', '=']);
        let (name, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        workflow = Some(name);
        task = rest;
    }
    let mut start = Start { baseline: None, ..idle::start_of(hook, hook.session()) };
    let part = Part::new(PartKind::Prompt, task.trim_start_matches(' '));
    engine::talk::say(hook.project, hook.cwd, &mut start.talk, part);
    let Held { run, workflow, .. } = start.on_request(hook.project, workflow, by_person)?;
    hook.update_session(idle::note_begun)?;
    let brief = brief::message(&workflow, &run, Cue::Entered);
    Ok(Reply::act(Act::Context(brief)).and_tell(notice::started(&workflow, &run)))
}
