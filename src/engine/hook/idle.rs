//! Events outside a run: when one begins, and what the user is told until then.

use anyhow::Result;
use log::debug;

use super::{Hook, also_tell, owned, talk, tool, trust, unchanged};
use crate::engine::start::{self, Start, Started, has_changed_since};
use crate::hosts::{Act, EventKind, Reply, StopEvent};
use crate::project::git::{self, Git};
use crate::project::store::{Held, Loss, Project, Session, Source, Unusable};
use crate::project::system;
use crate::report::text::clip;
use crate::report::{brief, notice};
use crate::rules::changes::ignored;
use crate::rules::machine::Cue;
use crate::rules::policy::{Decision, Ruling, Scope, Seat, ToolCall};
use crate::rules::run::Run;
use crate::rules::workflow::StartMode;

const CHANGED: &str = "this turn's commands have changed the project";

pub fn respond(hook: &Hook) -> Result<Reply> {
    match &hook.event.kind {
        EventKind::Tool(tool) => tool_call(hook, tool),
        EventKind::Prompt(_) | EventKind::PlanApproved(_) => said(hook),
        EventKind::Stop(event) if !event.subagent_pending => stop(hook, event),
        EventKind::SessionStart { .. } => {
            hook.project.drop_old_sessions();
            hook.sign_in();
            introduce(hook, false)
        }
        // The run begins and rests at once, so that "forget that" is left alone and later work is
        // gated.
        EventKind::Interrupt => Ok(end_turn(hook)?.1.unwrap_or_default()),
        EventKind::SessionEnd { .. } if hook.session().baseline.is_some() => {
            hook.update_session(|session| session.baseline = None).map(|()| Reply::default())
        }
        _ => Ok(Reply::default()),
    }
}

/// With no record there are no limits to apply, and nothing can be accepted.
pub fn lost(hook: &Hook, loss: &Loss) -> Reply {
    match &hook.event.kind {
        EventKind::Tool(tool) => hook.enforce(Seat::Unlimited, tool),
        EventKind::Stop(_) | EventKind::SessionStart { .. } => Reply::tell(told_of(loss)),
        _ => Reply::default(),
    }
}

fn told_of(loss: &Loss) -> String {
    format!("agnt: {}", crate::engine::lost(loss))
}

/// Says once how runs begin. An invalid workflow is told every time, and an untrusted one whenever
/// it mattered.
fn introduce(hook: &Hook, went_unguarded: bool) -> Result<Reply> {
    let source = match hook.project.default_workflow() {
        Ok(None) if hook.project.workflow_names().is_empty() => return Ok(Reply::default()),
        Ok(source) => source,
        Err(Unusable(diagnostic)) => return Ok(Reply::tell(notice::invalid_workflow(&diagnostic))),
    };
    let workflow = source.as_ref().map(|source| &source.workflow);
    let begins_by_itself = workflow.is_some_and(|workflow| workflow.start != StartMode::Manual);
    if begins_by_itself && hook.session().was_cancelled {
        return Ok(Reply::tell(notice::off_since_cancel(hook.has_slash())));
    }
    let distrust = source.as_ref().and_then(|source| hook.project.distrust(source));
    let act = match &distrust {
        Some(_) if trust::may_be_coming(hook) => return Ok(Reply::default()),
        Some(why) if begins_by_itself => trust::tell_model(hook, why)?,
        _ => Act::Nothing,
    };
    let was_told = hook
        .update_session(|session| std::mem::replace(&mut session.was_told_how_runs_begin, true))?;
    if was_told && !went_unguarded && act == Act::Nothing {
        return Ok(Reply::default());
    }
    Ok(Reply::act(act).and_tell(match distrust {
        Some(why) => format!("agnt: {}", notice::untrusted(&why)),
        None => notice::how_runs_begin(workflow, hook.has_slash()),
    }))
}

/// Lets the event pass.
fn no_run(why: &str) -> Result<Reply> {
    debug!("no run begins: {why}");
    Ok(Reply::default())
}

fn tool_call(hook: &Hook, tool: &ToolCall) -> Result<Reply> {
    let project = hook.project;
    let ruling = hook.decide(Seat::Idle, tool);
    if ruling.asks_for_check
        && let Some(reply) = begin_for_check(hook)?
    {
        return Ok(reply);
    }
    if ruling.is_harmless() {
        return no_run("the call only reads");
    }
    let source = match project.default_workflow() {
        Err(Unusable(diagnostic)) => return Ok(under_invalid_workflow(hook, tool, &diagnostic)),
        _ if ruling.decision != Decision::Pass => return Ok(tool::reply(&ruling, None)),
        Ok(Some(source)) if source.workflow.start == StartMode::OnChange => source,
        Ok(_) => return no_run("there is no workflow that begins at a change"),
    };
    let session = hook.session();
    if session.was_cancelled {
        return no_run("this session's run was cancelled");
    }
    if let Some(reply) = wait_for_checks(hook, &source, &session, tool)? {
        return Ok(reply);
    }
    let may_write = ruling.may_change_project || !ruling.written.is_empty();
    if !may_write {
        return no_run("the call changes no project file");
    }
    let writes = writes_project_file(project, &ruling);
    if !writes {
        // For a run that a later call of this turn begins. The call passes whether or not this can
        // be noted.
        project.note_authored(&ruling.authored).ok();
        if session.baseline.is_some() || !ruling.may_change_project {
            return no_run("the call names no project file as written");
        }
    }
    if !project.trusts(&source) {
        hook.update_session(|session| session.went_unguarded = true)?;
        return no_run("the workflow is not trusted");
    }
    if writes {
        return begin(hook, source, session, "the call writes a project file");
    }
    let baseline = start::baseline(project)?;
    hook.update_session(|session| session.baseline = session.baseline.take().or(baseline))?;
    no_run("only the stop will show whether the call has changed a file")
}

/// Changes that commands made begin a run only at the stop, which is too late for a command that
/// waits for the checks.
fn wait_for_checks(
    hook: &Hook,
    source: &Source,
    session: &Session,
    tool: &ToolCall,
) -> Result<Option<Reply>> {
    let project = hook.project;
    let workflow = &source.workflow;
    if workflow[workflow.initial].commands.after_checks.is_empty() {
        return Ok(None);
    }
    let run = Run::new(String::new(), source.contract(), workflow, system::now());
    let ruling = hook.would_decide(Seat::Owner(&Scope::of(workflow, &run)), tool);
    if ruling.waiting.is_none() || !project.trusts(source) {
        return Ok(None);
    }
    if ruling.waits_behind_a_change() {
        return Ok(Some(tool::reply(&ruling, None)));
    }
    match &session.baseline {
        Some(baseline) if has_changed_since(project, baseline)? => {
            begin(hook, project.workflow(None)?, session.clone(), CHANGED).map(Some)
        }
        // An earlier turn may have left commits, or files that the line commits.
        _ if !ruling.shipping.is_empty() => {
            tool::wait_for_checks(hook, workflow, &run, &ruling, false)
        }
        _ => Ok(None),
    }
}

/// What the checks find can be kept only for a run, and commands may have made all the changes.
fn begin_for_check(hook: &Hook) -> Result<Option<Reply>> {
    let session = hook.session();
    if let Some(baseline) = &session.baseline
        && let Ok(Some(source)) = hook.project.default_workflow()
        && hook.project.trusts(&source)
        && has_changed_since(hook.project, baseline)?
    {
        return begin(hook, source, session, CHANGED).map(Some);
    }
    Ok(None)
}

/// A file that git ignores is work only if it is an installed package's, or was there and is no
/// scratch file.
fn writes_project_file(project: &Project, ruling: &Ruling) -> bool {
    if ruling.authored.iter().any(|path| ignored::is_installed(path)) {
        return true;
    }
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
    git::entries(&ignored.unwrap_or_default()).count()
}

fn under_invalid_workflow(hook: &Hook, tool: &ToolCall, diagnostic: &str) -> Reply {
    let mut reply = hook.enforce(Seat::InvalidWorkflow, tool);
    if let Act::Deny(reason) = &mut reply.act {
        *reason += &format!("\n{}", clip(diagnostic, 5000));
    }
    reply
}

fn said(hook: &Hook) -> Result<Reply> {
    let Some(session) = talk::keep(hook)?.filter(|session| !session.was_cancelled) else {
        return no_run("no person spoke, or this session's run was cancelled");
    };
    unchanged::note_awaited(hook, &session)?;
    let Ok(Some(source)) = hook.project.default_workflow() else {
        return no_run("there is no valid workflow");
    };
    match (source.workflow.start, &hook.event.kind) {
        (StartMode::OnPrompt, EventKind::Prompt(_)) => {
            begin_if_trusted(hook, source, session, "the workflow begins at a prompt")
        }
        (StartMode::OnChange, _) if !hook.project.trusts(&source) => introduce(hook, false),
        (StartMode::OnChange, _) if session.talk.listed().is_some() => {
            talk::announce_steps(hook, &source, session)
        }
        _ => no_run("the workflow does not begin at a prompt"),
    }
}

fn stop(hook: &Hook, stop: &StopEvent) -> Result<Reply> {
    hook.sign_in();
    let (session, begun) = end_turn(hook)?;
    if let Some(reply) = begun {
        return Ok(reply);
    }
    let reply = unchanged::respond(hook, stop, &session)?;
    Ok(also_tell(reply, introduce(hook, session.went_unguarded)?.to_user))
}

/// The session as its turn left it, and the reply of a run that its commands' changes have begun.
fn end_turn(hook: &Hook) -> Result<(Session, Option<Reply>)> {
    let session = hook.update_session(|session| {
        let before = session.clone();
        session.baseline = None;
        session.went_unguarded = false;
        session.talk.end_turn();
        before
    })?;
    // The turn's own pull or switch of branch may have brought another workflow.
    if let Some(baseline) = &session.baseline
        && let Ok(Some(source)) = hook.project.default_workflow()
        && has_changed_since(hook.project, baseline)?
    {
        let reply = begin_if_trusted(hook, source, session.clone(), CHANGED)?;
        return Ok((session, Some(reply)));
    }
    match session.baseline {
        Some(_) => debug!("no run begins: no change was seen in this turn"),
        None => debug!("no run begins: no tool ran in this turn, or the workflow is not trusted"),
    }
    hook.project.forget_authored();
    Ok((session, None))
}

fn begin_if_trusted(hook: &Hook, source: Source, session: Session, why: &str) -> Result<Reply> {
    if hook.project.trusts(&source) {
        return begin(hook, source, session, why);
    }
    debug!("no run begins: the workflow is not trusted");
    introduce(hook, true)
}

/// Begins a run, and lets it answer the event that began it.
fn begin(hook: &Hook, source: Source, session: Session, why: &str) -> Result<Reply> {
    if hook.project.has_vanished_run() {
        return Ok(lost(hook, &Loss::Vanished).and_tell(told_of(&Loss::Vanished)));
    }
    debug!("a run begins: {why}");
    let Started::Now(held) = start::start(hook.project, source, start_of(hook, session))? else {
        return hook.dispatch();
    };
    hook.update_session(note_begun)?;
    let Held { run, workflow, .. } = &held;
    // The verdict follows at the stop, and until then the person has nothing to know.
    let is_small = workflow.takes_one_stop() && !run.job.has_steps() && run.job.oversized.is_none();
    let to_user = (!is_small).then(|| notice::started(workflow, run));
    let is_turn_over = matches!(hook.event.kind, EventKind::Stop(_) | EventKind::Interrupt);
    let brief = (!is_turn_over).then(|| brief::message(workflow, run, Cue::Entered));
    let reply = owned::briefed(owned::respond(hook, held)?, brief);
    Ok(also_tell(Reply { act: reply.act, to_user }, reply.to_user))
}

/// A run for this session, with all that it has been told.
pub fn start_of(hook: &Hook, Session { talk, plan, baseline, .. }: Session) -> Start {
    let owner = Some((hook.event.session.clone(), hook.as_owner()));
    Start { talk, owner, baseline, plan, driver: None }
}

/// What the session was told now belongs to its run.
pub fn note_begun(session: &mut Session) {
    session.talk = Default::default();
    session.plan = None;
    session.awaited = None;
    session.was_cancelled = false;
    session.was_told_how_runs_begin = true;
}
