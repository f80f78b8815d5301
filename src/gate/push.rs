//! Tries the checks on what a push would send, where that is not what lies in the checkout.

use std::time::Duration;

use anyhow::Result;

use super::effects::may_run_in_a_copy;
use super::trial::{Suite, Trial, Variant};
use super::{Context, Gate};
use crate::project::git::Sent;
use crate::rules::run::{Mark, Run};
use crate::rules::workflow::{Check, CheckKind, TestOptions};

pub enum PushResult {
    Holds,
    /// This check passes on the checkout's files and on what the remote has, and not on what is
    /// sent.
    Fails {
        check: String,
        log: Option<String>,
    },
    /// No copy can run, or the checks also fail there on other trees.
    Untold,
}

pub fn try_sent(
    gate: &Gate,
    run: &Run,
    mark: Mark,
    checks: &[&Check],
    sent: &Sent,
) -> Result<PushResult> {
    let context = Context::new(gate, run, mark);
    let trees = context.trees()?;
    let base = sent
        .base
        .as_ref()
        .map_or_else(|| trees.empty_tree(), |base| trees.with_submodules(base))?;
    let changes = trees.changes(&base, &sent.tree)?;
    let mut tried = PushResult::Holds;
    for check in checks {
        if check
            .when
            .as_ref()
            .is_some_and(|when| !changes.iter().any(|change| when.matches(&change.path)))
        {
            continue;
        }
        match try_check(&context, check, &base, sent)? {
            PushResult::Holds => {}
            PushResult::Untold => tried = PushResult::Untold,
            fails => return Ok(fails),
        }
    }
    Ok(tried)
}

fn try_check(context: &Context, check: &Check, base: &str, sent: &Sent) -> Result<PushResult> {
    let (exec, options) = match &check.kind {
        CheckKind::Tests(exec, options) => (exec, options),
        CheckKind::Run(exec) => (exec, &TestOptions::PLAIN),
        _ => return Ok(PushResult::Holds),
    };
    if !may_run_in_a_copy(check, exec) {
        return Ok(PushResult::Untold);
    }
    let took =
        Duration::from_millis(context.run.latest(&check.id).map_or(0, |evidence| evidence.millis));
    let suite = Suite { exec, options, took };
    let mut trial = Trial::since(context, check, base)?;
    let run = trial.run_all(&Variant::of_tree(&sent.tree, "what the push sends"), &suite);
    if run.has_succeeded {
        return Ok(PushResult::Holds);
    }
    // If the remote's code fails too, what is lacking may be a person's own file, which is never to
    // be committed.
    let is_its_fault = run.untried.is_none()
        && sent.base.is_some()
        && trial.as_it_is(&suite, None).has_succeeded
        && trial.at_start(&suite, None).has_succeeded;
    Ok(if is_its_fault {
        PushResult::Fails { check: check.label(), log: trial.log_path() }
    } else {
        PushResult::Untold
    })
}
