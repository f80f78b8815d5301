//! Events outside a run: when one begins, and what the user is told until then.

use anyhow::Result;
use log::debug;

use super::{Call, owned, talk, tool, unchanged};
use crate::engine::{self, Start};
use crate::hosts::{Act, EventKind, Reply, StopEvent};
use crate::project::git::Git;
use crate::project::store::{Loss, Project, Session, Source, Unusable};
use crate::project::system;
use crate::report::text::clip;
use crate::report::{brief, notice, refusal};
use crate::rules::changes::ignored;
use crate::rules::machine::Cue;
use crate::rules::policy::{Decision, Rule, Ruling, Scope, Seat, ToolCall, Trace};
use crate::rules::run::Run;
use crate::rules::workflow::StartMode;

pub fn respond(call: &Call) -> Result<Reply> {
    let (project, id) = (&call.project, call.event.session.as_str());
    match &call.event.kind {
        EventKind::Tool(tool) => tool_call(call, tool),
        EventKind::Prompt(_) | EventKind::PlanApproved(_) => said(call),
        EventKind::Stop(stop) => self::stop(call, stop),
        EventKind::SessionStart { .. } => {
            project.drop_old_sessions();
            call.sign_in();
            introduce(call, false)
        }
        // The run begins and rests at once, so that "forget that" is left alone and later work is gated.
        EventKind::Interrupt => Ok(end_turn(call)?.1.unwrap_or_default()),
        EventKind::SessionEnd { .. } if project.session(id).baseline.is_some() => {
            project.update_session(id, |session| session.baseline = None).map(|()| Reply::default())
        }
        _ => Ok(Reply::default()),
    }
}

/// With no record there are no limits to apply, and nothing can be accepted.
pub fn lost(call: &Call, loss: &Loss) -> Reply {
    match &call.event.kind {
        EventKind::Tool(tool) => tool::reply(&call.decide(Seat::Unlimited, tool).decision, None),
        EventKind::Stop(_) | EventKind::SessionStart { .. } => {
            Reply::tell(format!("agnt: {}", engine::lost(loss)))
        }
        _ => Reply::default(),
    }
}

/// Says once how runs begin. An invalid workflow is told every time, and an untrusted one whenever it mattered.
fn introduce(call: &Call, went_unguarded: bool) -> Result<Reply> {
    let source = match call.project.default_workflow() {
        Ok(source) => source,
        Err(Unusable(diagnostic)) => return Ok(Reply::tell(notice::invalid_workflow(&diagnostic))),
    };
    if source.is_none() && call.project.workflow_names().is_empty() {
        return Ok(Reply::default());
    }
    let begins_by_itself =
        source.as_ref().is_some_and(|source| source.workflow.start != StartMode::Manual);
    if begins_by_itself && call.project.session(&call.event.session).was_cancelled {
        return Ok(Reply::tell(notice::off_since_cancel(call.has_slash())));
    }
    let was_told = call.project.update_session(&call.event.session, |session| {
        std::mem::replace(&mut session.was_told_how_runs_begin, true)
    })?;
    if was_told && !went_unguarded {
        return Ok(Reply::default());
    }
    Ok(Reply::tell(match source.as_ref().and_then(|source| call.project.distrust(source)) {
        Some(why) => format!("agnt: {}", notice::untrusted(&why)),
        None => {
            notice::how_runs_begin(source.as_ref().map(|source| &source.workflow), call.has_slash())
        }
    }))
}

fn tool_call(call: &Call, tool: &ToolCall) -> Result<Reply> {
    let ruling = call.decide(Seat::Idle, tool);
    if ruling.trace == Trace::Read && ruling.decision == Decision::Pass {
        return Ok(Reply::default());
    }
    let source = match call.project.default_workflow() {
        Ok(source) => source.filter(|source| source.workflow.start == StartMode::OnChange),
        Err(Unusable(diagnostic)) => return Ok(under_invalid_workflow(call, tool, &diagnostic)),
    };
    let unguarded = tool::reply(&ruling.decision, None);
    let (project, id) = (&call.project, call.event.session.as_str());
    let may_begin = matches!(ruling.decision, Decision::Pass)
        && (ruling.may_change_project || !ruling.written.is_empty());
    let Some(source) = source else {
        debug!("no run begins: there is no workflow that begins at a change");
        return Ok(unguarded);
    };
    if ruling.decision == Decision::Pass
        && let Some(reply) = hold_back(call, &source, tool)?
    {
        return Ok(reply);
    }
    if !may_begin {
        return Ok(unguarded);
    }
    let session = project.session(id);
    let writes = writes_project_file(call, &ruling);
    if !writes && !session.was_cancelled {
        // For a run that a later call of this turn begins. The call is judged whether or not this can be noted.
        project.note_authored(&ruling.authored).ok();
    }
    if session.was_cancelled
        || (!writes && (session.baseline.is_some() || !ruling.may_change_project))
    {
        return Ok(unguarded);
    }
    if !project.trusts(&source) {
        debug!("no run begins: the workflow is not trusted");
        project.update_session(id, |session| session.went_unguarded = true)?;
        return Ok(unguarded);
    }
    if writes {
        debug!("a run begins: the call writes a project file");
        return begin(call, source, session, true);
    }
    debug!("no run begins yet: the stop will show whether the call changed a file");
    let baseline = engine::baseline(project)?;
    project
        .update_session(id, |session| session.baseline = session.baseline.take().or(baseline))?;
    Ok(unguarded)
}

/// Changes that commands made begin a run only at the stop, which is too late for a command that waits for the checks.
fn hold_back(call: &Call, source: &Source, tool: &ToolCall) -> Result<Option<Reply>> {
    let (project, workflow) = (&call.project, &source.workflow);
    if workflow[workflow.initial].commands.after_checks.is_empty() {
        return Ok(None);
    }
    let run = Run::new(String::new(), source.contract(), workflow, system::now());
    let ruling = call.would_decide(Seat::Owner(&Scope::of(workflow, &run)), tool);
    let session = project.session(&call.event.session);
    if ruling.waiting.is_none() || session.was_cancelled || !project.trusts(source) {
        return Ok(None);
    }
    if matches!(&ruling.decision, Decision::Deny(objection) if matches!(objection.rule, Rule::WaitsBehind(_)))
    {
        return Ok(Some(tool::reply(&ruling.decision, None)));
    }
    match &session.baseline {
        Some(baseline) if engine::has_changed_since(project, baseline)? => {
            begin(call, project.workflow(None)?, session, true).map(Some)
        }
        // An earlier turn may have left commits, or files that the line commits.
        _ if !ruling.shipping.is_empty() => tool::hold_back_outsider(call, workflow, &run, &ruling),
        _ => Ok(None),
    }
}

/// A file that git ignores is work only if it is an installed package's, or was there and is no scratch file.
fn writes_project_file(call: &Call, ruling: &Ruling) -> bool {
    if ruling.authored.iter().any(|path| ignored::is_installed(path)) {
        return true;
    }
    let project = &call.project;
    let written: Vec<&String> =
        ruling.written.iter().filter(|path| !path.starts_with("../")).collect();
    let is_edit = |path: &&String| {
        !path.starts_with("../") && ignored::may_matter(path) && project.root.join(path).is_file()
    };
    let edited: Vec<&String> = ruling.authored.iter().filter(is_edit).collect();
    if project.checkout.is_none() {
        return !written.is_empty();
    }
    count_ignored(project, &written) < written.len() || count_ignored(project, &edited) > 0
}

fn count_ignored(project: &Project, paths: &[&String]) -> usize {
    if paths.is_empty() {
        return 0;
    }
    let input: String = paths.iter().flat_map(|path| ["./", path, "\0"]).collect();
    let ignored = Git::at(&project.root).feed(&["check-ignore", "-z", "--stdin"], input.as_bytes());
    crate::project::git::entries(&ignored.unwrap_or_default()).count()
}

fn under_invalid_workflow(call: &Call, tool: &ToolCall, diagnostic: &str) -> Reply {
    match call.decide(Seat::InvalidWorkflow, tool).decision {
        Decision::Deny(objection) => Reply::act(Act::Deny(format!(
            "{}\n{}",
            refusal::message(&objection, None),
            clip(diagnostic, 5000)
        ))),
        decision => tool::reply(&decision, None),
    }
}

fn said(call: &Call) -> Result<Reply> {
    let Some(session) = talk::keep(call)?.filter(|session| !session.was_cancelled) else {
        return Ok(Reply::default());
    };
    unchanged::note_awaited(call, &session)?;
    let Ok(Some(source)) = call.project.default_workflow() else {
        return Ok(Reply::default());
    };
    let is_trusted = || call.project.trusts(&source);
    match (source.workflow.start, &call.event.kind) {
        (StartMode::OnPrompt, EventKind::Prompt(_)) if is_trusted() => {
            begin(call, source, session, true)
        }
        (StartMode::OnPrompt, EventKind::Prompt(_)) => introduce(call, true),
        (StartMode::OnChange, _) if session.talk.listed().is_some() && is_trusted() => {
            talk::announce_steps(call, &source, session)
        }
        _ => Ok(Reply::default()),
    }
}

fn stop(call: &Call, stop: &StopEvent) -> Result<Reply> {
    if stop.subagent_pending {
        return Ok(Reply::default());
    }
    call.sign_in();
    let (session, begun) = end_turn(call)?;
    if let Some(reply) = begun {
        return Ok(reply);
    }
    let reply = unchanged::respond(call, stop, &session)?;
    Ok(introduce(call, session.went_unguarded)?.to_user.into_iter().fold(reply, Reply::and_tell))
}

/// The session as its turn left it, and the reply of a run that its commands' changes have begun.
fn end_turn(call: &Call) -> Result<(Session, Option<Reply>)> {
    let session = call.project.update_session(&call.event.session, |session| {
        let before = session.clone();
        (session.baseline, session.went_unguarded) = (None, false);
        session.talk.end_turn();
        before
    })?;
    let begun = match (&session.baseline, call.project.default_workflow()) {
        (Some(baseline), Ok(Some(source)))
            if engine::has_changed_since(&call.project, baseline)? =>
        {
            // The turn's own pull or switch of branch may have brought another workflow.
            match call.project.trusts(&source) {
                true => Some(begin(call, source, session.clone(), false)?),
                false => Some(introduce(call, true)?),
            }
        }
        _ => None,
    };
    if begun.is_none() {
        call.project.forget_authored();
    }
    Ok((session, begun))
}

/// Begins a run, and lets it answer the event that began it.
fn begin(call: &Call, source: Source, session: Session, briefs: bool) -> Result<Reply> {
    let (project, id) = (&call.project, &call.event.session);
    if project.has_vanished_run() {
        return Ok(lost(call, &Loss::Vanished)
            .and_tell(format!("agnt: {}", engine::lost(&Loss::Vanished))));
    }
    let start = Start {
        talk: session.talk,
        owner: Some((id.clone(), call.as_owner())),
        baseline: session.baseline,
        plan: session.plan,
        driver: None,
    };
    let (held, is_new) = engine::start(project, source, start)?;
    if !is_new {
        return call.dispatch();
    }
    project.update_session(id, |session| {
        (session.talk, session.plan, session.was_told_how_runs_begin) =
            (Default::default(), None, true);
        session.awaited = None;
    })?;
    // The verdict follows at the stop, and until then the person has nothing to know.
    let is_small = held.workflow.takes_one_stop()
        && !held.run.job.has_steps()
        && held.run.job.oversized.is_none();
    let started = (!is_small).then(|| notice::started(&held.workflow, &held.run));
    let brief = briefs.then(|| brief::message(&held.workflow, &held.run, Cue::Entered));
    let reply = owned::briefed(owned::respond(call, held)?, brief);
    Ok(started.into_iter().chain(reply.to_user).fold(Reply::act(reply.act), Reply::and_tell))
}
