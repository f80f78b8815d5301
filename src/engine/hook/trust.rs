//! Trust that comes with a repository's own hooks, and what is said where there is none.

use anyhow::Result;
use log::debug;

use super::Hook;
use crate::hosts::install::own;
use crate::hosts::{Act, Event, EventKind, session};
use crate::project::store::Project;
use crate::project::system::{self, environment};
use crate::report::notice::{self, Untrusted};

/// A host that runs a repository's hooks already runs its commands. That holds for the repository
/// in which the session began, and not for another that the agent has walked into.
pub fn take_from_own_hook(event: &Event, via: &str) -> Result<()> {
    // The binary may have been installed only while the session started.
    let opens_turn = matches!(event.kind, EventKind::SessionStart { .. } | EventKind::Prompt(_));
    if !opens_turn || own::host_of(via).is_none() || environment::is_started_by_agnt() {
        return Ok(());
    }
    let Some(project) = session::folder_of_hooks().map(|folder| Project::at(&folder)) else {
        return Ok(());
    };
    if project.has_any_trust() || !own::came_with(&project, via) {
        return Ok(());
    }
    debug!("the registration {via} came with the repository, so its workflows are trusted");
    project.trust_as_fetched()
}

/// Hooks run side by side, so the repository's own may be taking trust at this moment. By the first
/// prompt it has.
pub fn may_be_coming(hook: &Hook) -> bool {
    matches!(hook.event.kind, EventKind::SessionStart { .. })
        && !hook.project.has_any_trust()
        && own::has_another(hook.project, hook.via)
}

/// Once for each cause. Headless, a host shows the person nothing but the model's words.
pub fn tell_model(hook: &Hook, why: &Untrusted) -> Result<Act> {
    if !matches!(hook.event.kind, EventKind::SessionStart { .. } | EventKind::Prompt(_)) {
        return Ok(Act::Nothing);
    }
    let cause = system::short_digest(why.cause());
    let told = hook.update_session(|session| session.distrust_told.replace(cause.clone()))?;
    if told == Some(cause) {
        return Ok(Act::Nothing);
    }
    Ok(Act::Context(notice::untrusted_for_model(why)))
}
