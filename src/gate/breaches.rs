//! Compares the tree with what the state allows: strays, and the limits on a visit's size.

use anyhow::{Result, ensure};

use super::{Context, Gate, Purpose};
use crate::rules::changes::{Author, Change, Witnessed, has_conflict_marks};
use crate::rules::policy::strays::{self, Stray};
use crate::rules::policy::{Scope, Trace};
use crate::rules::run::{Breach, Mark, Memory, Run, StrayKind};

/// The strays that a gate would find now, with what is known of each excused file.
pub fn strays(gate: &Gate, run: &Run, mark: Mark) -> Result<(Vec<Stray>, Memory)> {
    let mut sequence = gate.caught_up(run, mark)?;
    ensure!(
        sequence.context.changes.is_some(),
        "without git, agnt has no earlier copy of any file"
    );
    Ok((sequence.find_suspects()?.strays, sequence.context.memory))
}

pub fn witnessed(context: &Context) -> Witnessed {
    let project = context.project;
    let run = context.run;
    if context.purpose == Purpose::Verify {
        return Witnessed { trace: Trace::Opaque, by_other_sessions: Default::default() };
    }
    // An agent that `agnt run` started may have no hooks, and then silence proves nothing.
    let is_unheard = run.driver.is_some() && context.mark.calls == run.visit.calls_before;
    Witnessed {
        trace: if is_unheard {
            Trace::Opaque
        } else {
            project.tally().trace_since(run.visit.calls_before)
        },
        by_other_sessions: project.written_by_others(),
    }
}

pub fn unexcused(context: &Context) -> Result<Vec<Stray>> {
    let Some(since_start) = &context.changes else {
        return Ok(Vec::new());
    };
    // `agnt check` or a push with no run: the changes may be anyone's, and no state was there to
    // limit them.
    if context.run.rev == 0 && context.purpose != Purpose::Verify {
        return Ok(Vec::new());
    }
    let scope = Scope::of(context.workflow, context.run);
    let is_scoped = scope.write.is_some() && context.purpose != Purpose::Verify;
    let in_visit = if is_scoped { in_visit(context)? } else { Vec::new() };
    let mut found = strays::find(&scope, &context.memory, since_start, &in_visit);
    found.retain(|stray| !resolves_conflict(context, stray));
    if context.purpose == Purpose::Verify {
        // A branch may propose a new workflow or new settings; it is only not judged by them.
        found.retain(|stray| {
            stray.kind == StrayKind::Protected && scope.protects(&stray.change.path)
        });
    }
    Ok(found)
}

fn in_visit(context: &Context) -> Result<Vec<Change>> {
    let (trees, start, now) = context.span()?;
    let changes = trees
        .changes(context.memory.origin.as_ref().map_or(start, |origin| &origin.visit_tree), now)?;
    Ok(changes.into_iter().chain(context.memory.moved_links(true)).collect())
}

/// A conflict has to be resolved, wherever it falls. To commit its marks, or to drop all that this
/// side had, is not that.
fn resolves_conflict(context: &Context, stray: &Stray) -> bool {
    let change = &stray.change;
    let is_open = context.memory.unfinished.is_some();
    let anchors = context
        .memory
        .anchors()
        .filter(|anchors| anchors.conflicts_in_visit.contains(&change.path));
    let Some(sides) = anchors.and_then(|anchors| anchors.conflicts.get(&change.path)) else {
        return false;
    };
    let has_marks = || {
        let texts = context
            .span()
            .and_then(|(trees, ..)| trees.texts([[&change.before, &change.after]].into_iter()));
        texts
            .into_iter()
            .flatten()
            .flatten()
            .any(|[before, after]| has_conflict_marks(&after) && !has_conflict_marks(&before))
    };
    let drops_this_side =
        change.after.is_some() && sides.iter().any(|side| side.after == change.after);
    stray.kind == StrayKind::OutsideScope && (is_open || !drops_this_side && !has_marks())
}

pub fn overruns(context: &Context) -> Result<Vec<Breach>> {
    let limits = context.run.state(context.workflow).limits;
    let is_lifted = context.run.visit.limits_waived
        || context.run.rev == 0
        || context.purpose == Purpose::Verify;
    let (Ok((trees, _, now)), Some(origin)) = (context.span(), &context.memory.origin) else {
        return Ok(Vec::new());
    };
    if is_lifted || (limits.files.is_none() && limits.lines.is_none()) {
        return Ok(Vec::new());
    }
    let mut own = in_visit(context)?;
    own.retain(|change| context.author(change) == Author::Agent);
    let mut breaches = Vec::new();
    if let Some(limit) = limits.files.filter(|limit| own.len() as u64 > *limit) {
        breaches.push(Breach::TooManyFiles { limit, found: own.len() as u64 });
    }
    if let Some(limit) = limits.lines {
        let own: std::collections::BTreeSet<&str> =
            own.iter().map(|change| change.path.as_str()).collect();
        let counts = trees.line_counts(&origin.visit_tree, now)?;
        let found = counts
            .iter()
            .filter(|(path, ..)| own.contains(path.as_str()))
            .map(|(_, added, removed)| added + removed)
            .sum();
        breaches.extend((found > limit).then_some(Breach::TooManyLines { limit, found }));
    }
    Ok(breaches)
}
