//! `agnt off` and `agnt on`. While agnt is off, no run begins by itself, and the one that was
//! active is paused.

use anyhow::{Result, ensure};

use super::{Opened, Remark, open, verb};
use crate::project::store::Project;
use crate::project::system;
use crate::report::notice;
use crate::rules::machine::{VerbKind, is_paused};
use crate::rules::run::Off;
use crate::rules::workflow::Span;

pub fn current(project: &Project) -> Option<Off> {
    project.off_record().filter(|off| !off.is_over(system::now()))
}

/// `has_slash` says that the person has slash commands at hand.
pub fn off(project: &Project, length: Option<Span>, has_slash: bool) -> Result<String> {
    ensure!(
        length.is_none_or(|length| !length.0.is_zero()),
        "give a time above zero, such as `30m`, or none"
    );
    let mut paused_run = project.off_record().and_then(|off| off.paused_run);
    let mut pausing = "";
    if let Opened::Active(held) = open(project)?
        && held.run.status.is_live()
    {
        verb(project, VerbKind::Pause, Remark::note("agnt off"), None)?;
        (paused_run, pausing) = match held.run.is_driven() {
            true => (None, "\nThe run is paused; `agnt run --resume` goes on with it."),
            false => (Some(held.run.id), "\nThe run is paused, and goes on when agnt is on again."),
        };
    }
    let now = system::now();
    let off =
        Off { until: length.map(|length| now.checked_add(length.0)).transpose()?, paused_run };
    project.record_off(&off)?;
    // What is said and changed from here on is no part of a later run.
    project.update_sessions(&project.lock()?, |session| {
        (session.baseline, session.talk) = Default::default()
    })?;
    Ok(notice::off(&off, now, has_slash) + pausing)
}

pub fn on(project: &Project) -> Result<String> {
    let was_cancelled =
        project.update_sessions(&project.lock()?, |session| session.was_cancelled = false)?;
    Ok(match end(project)? {
        Some(resumed) => format!("agnt: on.{resumed}"),
        None if was_cancelled => "agnt: on.".into(),
        None => "agnt: it is on already.".into(),
    })
}

/// For when the time that the person gave is over. None if another hook has seen to it.
pub fn expire(project: &Project) -> Result<Option<String>> {
    Ok(end(project)?.map(|resumed| format!("agnt: on again, since the time is over.{resumed}")))
}

/// None if agnt was not off.
fn end(project: &Project) -> Result<Option<&'static str>> {
    let paused_run = project.off_record().and_then(|off| off.paused_run);
    if !project.drop_off_record()? {
        return Ok(None);
    }
    let Opened::Active(held) = open(project)? else {
        return Ok(Some(""));
    };
    if paused_run.as_ref() != Some(&held.run.id) || !is_paused(&held.run) {
        return Ok(Some(""));
    }
    verb(project, VerbKind::Resume, Remark::note("agnt on"), None)?;
    Ok(Some(" The paused run goes on; `agnt cancel` ends it."))
}
