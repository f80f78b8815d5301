//! `check:` lines, which rest on a check of the world outside the tree.

use anyhow::Result;

use super::proof::command::may_ship;
use super::proof::{Held, LineResult};
use crate::gate::Context;
use crate::gate::checks::{self, git};
use crate::rules::concern::ConcernKind;
use crate::rules::request::{self, Asks, Kind, SHIPPING_CHECKS};
use crate::rules::run::Concern;
use crate::rules::run::{Outcome, StepStatus};
use crate::rules::workflow::{Check, CheckKind, DEFAULT_CI_WAIT, GitGoal};

/// For a line of the agent's. A commit shows nothing of a step that asks for code.
pub fn try_own(context: &Context, steps_check: &Check, name: &str, asks: &Asks) -> LineResult {
    let Some((check, kind)) = find(context, steps_check, name) else {
        return LineResult::Idle(format!(
            "`{name}` is no check that a step can rest on: give committed, pushed, pr, ci, or the \
             name of an `http` or `approval` check"
        ));
    };
    let is_unasked =
        SHIPPING_CHECKS.contains(&kind) && asks.kind != Kind::Ships && !asks.may_ship();
    let concern = is_unasked.then(|| {
        Concern::new(
            ConcernKind::RestsOnCheck,
            format!("it rests on `{name}`, which shows nothing of the files"),
        )
    });
    match try_check(context, &check, kind) {
        LineResult::Holds(held) => LineResult::Holds(Held {
            concern,
            grounds: vec![format!("check {kind} {name}")],
            ..held
        }),
        LineResult::Unknown(why) => LineResult::Fails(why),
        result => result,
    }
}

/// For one of [`SHIPPING_CHECKS`], which the step asks for.
pub fn try_asked(context: &Context, steps_check: &Check, name: &str) -> LineResult {
    match find(context, steps_check, name) {
        Some((_, "committed")) if context.run.worktree().is_some() => LineResult::Holds(Held::new(
            StepStatus::Seen,
            "agnt commits the accepted work",
            Vec::new(),
        )),
        Some((check, kind)) => match try_check(context, &check, kind) {
            LineResult::Fails(_) if !may_ship(context.workflow, context.run, kind) => {
                LineResult::Yours {
                    what: "the agent is not allowed to do that here".into(),
                    is_late: false,
                }
            }
            result => result,
        },
        None => LineResult::Unknown(format!("there is no check `{name}`")),
    }
}

fn try_check(context: &Context, check: &Check, kind: &str) -> LineResult {
    // These are quick to try, and a step that is done should count.
    if !context.is_last_look && !matches!(kind, "committed" | "approval") {
        return LineResult::AtLastLook;
    }
    if context.run.settled.contains(&check.id) && kind == "approval" {
        return LineResult::proven("a person approved");
    }
    let finding = checks::run(context, check);
    match finding.outcome {
        Outcome::Passed => LineResult::proven(finding.summary),
        _ if !context.is_last_look => LineResult::AtLastLook,
        Outcome::Undetermined => LineResult::Unknown(finding.in_one_line()),
        _ => LineResult::Fails(finding.in_one_line()),
    }
}

fn find(context: &Context, steps_check: &Check, name: &str) -> Option<(Check, &'static str)> {
    let workflow = context.workflow;
    let is_named = |check: &&Check| {
        matches!(check.kind, CheckKind::Http(_) | CheckKind::Approval(_))
            && check.label().eq_ignore_ascii_case(name)
    };
    if let Some(check) = workflow.checks().find(is_named) {
        return Some((check.clone(), check.kind.key()));
    }
    let own_ci = workflow
        .checks()
        .map(|check| &check.kind)
        .find(|kind| matches!(kind, CheckKind::Ci { .. }));
    let (kind, key) = match name.to_ascii_lowercase().as_str() {
        "committed" | "commit" => (CheckKind::Git(GitGoal::Committed), "committed"),
        "pushed" | "push" => (CheckKind::Git(GitGoal::Pushed), "pushed"),
        "pr" => (CheckKind::Pr, "pr"),
        "ci" => (
            own_ci.cloned().unwrap_or(CheckKind::Ci { jobs: Vec::new(), wait: DEFAULT_CI_WAIT }),
            "ci",
        ),
        _ => return None,
    };
    Some((Check::new(steps_check.id.clone(), kind), key))
}

/// For a request that speaks of committing or pushing, where no step is held to that. It asks no
/// remote.
pub fn note_on_shipping(context: &Context) -> Result<Option<String>> {
    let goals = request::shipping(&context.job.text_from(context.job.lead_in).unwrap_or_default());
    let mut lines = context.job.steps.iter().flat_map(|step| &step.standing.proof);
    if goals.is_empty()
        || context.span().is_err()
        || context.run.worktree().is_some()
        || lines.any(|line| line.starts_with("check:"))
    {
        return Ok(None);
    }
    let is_committed = git::check(context, GitGoal::Committed)?.is_passed();
    let (Some(head), true) = (&context.mark.commit, is_committed) else {
        return Ok(Some(
            "your request speaks of committing or pushing, and the work is not committed".into(),
        ));
    };
    let is_pushed = context.trees()?.git.last_pushed(head)?.as_ref() == Some(head);
    Ok((goals != ["committed"] && !is_pushed)
        .then(|| "your request speaks of pushing, and the work is not pushed".into()))
}
