//! `/agnt:VERB`, carried out here and not by the model.

use anyhow::{Context, Result, bail};

use super::Call;
use crate::engine::{self, Remark, Standing, Start, switch};
use crate::hosts::{Act, Reply};
use crate::project::store::Session;
use crate::project::system::{self, environment};
use crate::report::{brief, notice, refusal, status};
use crate::rules::machine::{Cue, VerbKind};
use crate::rules::run::{Part, PartKind};

/// A block costs no model turn; context lets the agent carry on.
pub fn respond(call: &Call, verb: &str, arguments: &str) -> Result<Reply> {
    let project = &call.project;
    // An agent can run `claude -p "/agnt:approve"`, and only this variable tells that apart.
    let by_person = environment::is_attended() && !environment::is_started_by_agnt();
    let kind = VerbKind::ALL.into_iter().find(|kind| kind.name() == verb);
    if !by_person && (kind.is_some() || matches!(verb, "reset" | "trust" | "off" | "on")) {
        bail!(
            "`/agnt:{verb}` is for a person, and this session is not attended. Run `{}` in a terminal.",
            refusal::terminal_form(verb)
        );
    }
    let done = |message: String| Ok(Reply::act(Act::Block(message)));
    match (verb, kind) {
        (_, Some(kind)) => persons_verb(call, kind, arguments),
        ("state", _) => done(
            off_line(call)
                + &match engine::open_warily(project)? {
                    Standing::Active(held) | Standing::Idle(Some(held)) => {
                        status::describe(&held.workflow, &held.run)
                    }
                    Standing::Idle(None) => {
                        notice::how_runs_begin(Some(&project.workflow(None)?.workflow), true)
                    }
                    Standing::Lost(loss) => engine::lost(&loss),
                },
        ),
        ("off", _) => {
            let length = Some(arguments.trim()).filter(|length| !length.is_empty()).map(str::parse);
            done(switch::off(project, length.transpose().map_err(anyhow::Error::msg)?, true)?)
        }
        ("on", _) => done(switch::on(project)?),
        ("reset", _) => done(engine::reset(project)?),
        ("trust", _) => match arguments.trim() {
            "--unconfined" => done(engine::trust(project, true)?),
            other if other.starts_with('-') => bail!("`/agnt:trust` takes only `--unconfined`"),
            _ => done(engine::trust(project, false)?),
        },
        ("start" | "init", _) if environment::is_started_by_agnt() => {
            bail!("an agent that agnt started cannot use `/agnt:{verb}`")
        }
        ("init", _) => match engine::open(project) {
            Ok(Standing::Active(_)) if !by_person => {
                bail!("a run is active, so only a person can use `/agnt:init`")
            }
            _ => done(super::init::respond(call, arguments, by_person)?),
        },
        ("start", _) => start(call, arguments, by_person),
        _ => Ok(Reply::default()),
    }
}

fn off_line(call: &Call) -> String {
    switch::current(&call.project)
        .map_or(String::new(), |off| notice::off(&off, system::now(), true) + "\n")
}

fn persons_verb(call: &Call, kind: VerbKind, arguments: &str) -> Result<Reply> {
    let (project, session) = (&call.project, call.event.session.as_str());
    if kind == VerbKind::Cancel && matches!(engine::open_warily(project)?, Standing::Lost(_)) {
        return Ok(Reply::act(Act::Block(engine::reset(project)?)));
    }
    let before = engine::active(project)?.run;
    let is_owner = before.session.as_deref() == Some(session);
    let is_free =
        before.owner.as_ref().is_none_or(|owner| owner.host.is_some() && engine::has_left(owner));
    let takes_over = !is_owner && (kind == VerbKind::Resume || (kind.vouches() && is_free));
    let (held, message) = engine::verb(
        project,
        kind,
        remark(kind, arguments)?,
        takes_over.then(|| (session, call.as_owner())),
    )?;
    let held = if takes_over { super::talk::hand_over(call, held)? } else { held };
    if kind == VerbKind::Cancel {
        project.update_session(session, |session| session.was_cancelled = true)?;
    }
    let context = match kind {
        _ if !kind.lets_run_go_on() || !(is_owner || takes_over) => {
            return Ok(Reply::act(Act::Block(message)));
        }
        VerbKind::Resume => brief::reminder(&held.workflow, &held.run),
        _ => brief::go_to_gate(&held.run, kind.name()),
    };
    engine::unpark(project, held)?;
    Ok(Reply::act(Act::Context(context)).and_tell(message))
}

/// `[--step N[,N…]]… WHY`
fn remark(kind: VerbKind, arguments: &str) -> Result<Remark> {
    let flag = crate::parse::patterns::pattern!(r"(?:^|\s)--steps?(?:[ =]+(\S+(?:, ?\d+)*)|$)");
    if kind != VerbKind::Override {
        return Ok(Remark { note: Some(arguments.to_owned()), steps: Vec::new() });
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

fn start(call: &Call, arguments: &str, by_person: bool) -> Result<Reply> {
    let (project, session) = (&call.project, &call.event.session);
    let (workflow, task) = match arguments
        .trim()
        .strip_prefix("--workflow")
        .map(|rest| rest.trim_start_matches([' ', '=']))
    {
        Some(rest) => rest
            .split_once(char::is_whitespace)
            .map_or((Some(rest), ""), |(name, task)| (Some(name), task)),
        None => (None, arguments),
    };
    let Session { mut talk, plan, .. } = project.session(session);
    engine::talk::say(
        project,
        call.cwd,
        &mut talk,
        Part::new(PartKind::Prompt, task.trim_start_matches(' ')),
    );
    let start =
        Start { talk, owner: Some((session.clone(), call.as_owner())), plan, ..Start::default() };
    let held = start.on_request(project, workflow, by_person)?;
    project.update_session(session, |session| {
        (session.was_cancelled, session.was_told_how_runs_begin, session.plan) =
            (false, true, None);
        session.talk = Default::default();
    })?;
    let brief = brief::message(&held.workflow, &held.run, Cue::Entered);
    Ok(Reply::act(Act::Context(brief)).and_tell(notice::started(&held.workflow, &held.run)))
}
