//! Who owns a run, and what happened while its owner was away.

use anyhow::Result;

use super::{mark, step, trees, update};
use crate::project::git;
use crate::project::store::{Held, Project};
use crate::project::system::platform;
use crate::rules::machine::{Input, is_paused};
use crate::rules::run::{Excuse, Mark, Owner, Presence, Record, Run};

pub fn has_left(owner: &Owner) -> bool {
    owner.presence != Presence::Here || owner.pid.is_some_and(|pid| !platform::is_alive(pid))
}

/// Makes `session` the owner, unless the run has changed hands since `seen`.
pub fn adopt(project: &Project, seen: &Run, session: &str, owner: Owner) -> Result<Option<Held>> {
    update(project, seen, |Held { run, .. }, records| {
        let is_unchanged = run.session == seen.session && run.owner == seen.owner;
        hand_over(run, records, session, owner);
        Ok(is_unchanged)
    })
}

pub fn hand_over(run: &mut Run, records: &mut Vec<Record>, session: &str, owner: Owner) {
    if run.session.as_deref() != Some(session) {
        records.push(Record::OwnerChanged { session: session.to_owned() });
        run.turn.blocks = 0;
    }
    run.session = Some(session.to_owned());
    run.owner = Some(owner);
}

/// A turn begins: whatever changed since the last one ended is not the agent's doing.
pub fn unpark(project: &Project, held: Held) -> Result<Held> {
    if held.run.turn.parked.is_none() {
        return Ok(held);
    }
    let now = mark(project, &held.run);
    let updated = update(project, &held.run, |held, _| {
        excuse_time_away(project, &mut held.run, &now);
        held.run.turn.parked = None;
        Ok(true)
    })?;
    Ok(updated.unwrap_or(held))
}

pub fn excuse_time_away(project: &Project, run: &mut Run, now: &Mark) {
    let Some(parked) = run.turn.parked.clone().filter(|parked| parked.effects == now.effects)
    else {
        return;
    };
    // The end of a pause looks at all of it.
    if !is_paused(run) {
        excuse_since(project, run, &parked, now, Excuse::BetweenTurns);
    }
    // After an interrupt, a person's own edit must not turn the next answer into a claim.
    if run.status.is_live() && run.turn.hush.as_ref().is_some_and(|hush| hush.is_same_work(&parked))
    {
        run.turn.hush = Some(now.clone());
    }
    run.turn.parked = Some(now.clone());
}

/// If git cannot compare the trees, nothing is excused, and the gate will say what is wrong.
pub fn excuse_since(
    project: &Project,
    run: &mut Run,
    then: &Mark,
    now: &Mark,
    why: Excuse,
) -> Option<()> {
    git::note_edits(&trees(project, run)?, &mut run.memory, then, now, why, run.history.len()).ok()
}

/// The agent comes to rest at `now`. If git fails, the next gate says so.
pub fn rest(project: &Project, run: &mut Run, now: &Mark) -> Option<()> {
    git::rest(&trees(project, run)?, run, now).ok()
}

/// The turn is over, so what changes after `now` is not the agent's doing.
pub fn park(project: &Project, run: &mut Run, now: &Mark) {
    rest(project, run, now);
    run.turn.parked = Some(now.clone());
}

/// The turn was broken off; `input` says by what.
pub fn interrupt(
    project: &Project,
    seen: &Run,
    input: impl FnOnce(Mark) -> Input,
) -> Result<Option<Held>> {
    let now = mark(project, seen);
    project.drop_claim();
    update(project, seen, |held, records| {
        step(held, records, input(now.clone()));
        park(project, &mut held.run, &now);
        Ok(true)
    })
}

/// The owner's session has ended.
pub fn leave(project: &Project, seen: &Run, presence: Presence) -> Result<Option<Held>> {
    let now = seen.turn.parked.is_none().then(|| mark(project, seen));
    update(project, seen, |Held { run, .. }, _| {
        if let (Some(now), None) = (&now, &run.turn.parked) {
            park(project, run, now);
        }
        if let Some(owner) = &mut run.owner {
            owner.presence = presence;
        }
        Ok(run.session == seen.session)
    })
}
