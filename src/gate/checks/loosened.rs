//! Whether a command passes only because the run loosened its settings, or silenced it.

use anyhow::Result;

use crate::gate::command::from_root;
use crate::gate::concerns::{Remarks, concern_or};
use crate::gate::suite::old_tests::{Restoration, Severity, Tool};
use crate::gate::suite::test_run::suite_key;
use crate::gate::trial::{Suite, Trial};
use crate::gate::{Update, sources};
use crate::parse::code::signs::{self, Sign};
use crate::report::text::{listed, one_line};
use crate::rules::concern::ConcernKind;
use crate::rules::run::Concern;
use crate::rules::workflow::{Check, Exec};

/// The old settings behind the command, but for the files that the workflow frees.
pub fn old_settings(trial: &Trial, exec: &Exec, tool: Tool) -> Restoration {
    let mut changes = trial.agents_changes();
    changes.retain(|change| !trial.context.workflow.protect.excludes(&change.path));
    Restoration::of_settings(tool, &changes, &from_root(&exec.command, &exec.launch))
}

/// The command has passed. `may_run` is whether it may be tried in a copy.
pub fn check_settings(
    trial: &mut Trial,
    suite: &Suite,
    settings: &Restoration,
    may_run: bool,
    remarks: &mut Remarks,
) -> Result<()> {
    if settings.altered.is_empty() {
        return Ok(());
    }
    if may_run && trial.restored(suite, settings, "the old settings")?.has_succeeded {
        return Ok(());
    }
    let is_shown = may_run && trial.as_it_is(suite, None).has_succeeded;
    let command = &suite.exec.command;
    let files = listed(&settings.altered);
    for what in &settings.recipes {
        let verdict = if is_shown {
            "it passes only with the change to"
        } else {
            "what it runs was changed in"
        };
        remarks.add(
            concern_or(trial.context, Severity::Fails),
            Concern::about(
                ConcernKind::Recipe,
                &format!("{command} {what}"),
                format!("{verdict} {what}"),
            ),
        );
    }
    if settings.recipes.is_empty() {
        let command = one_line(command, 80);
        let fact = match is_shown {
            true => format!("`{command}` passes only under the changed settings in {files}"),
            false => format!("`{command}` could not be tried under the old settings in {files}"),
        };
        let severity =
            if may_run { concern_or(trial.context, Severity::Note) } else { Severity::Note };
        remarks.add(
            severity,
            Concern::about(ConcernKind::Settings, &format!("{command} {files}"), fact),
        );
    }
    Ok(())
}

pub fn failure(exec: &Exec) -> Update {
    Update::Failure { command: suite_key(exec) }
}

/// `was_failing` is whether the request says that the check failed at the start.
pub fn check_suppressions(
    check: &Check,
    trial: &Trial,
    exec: &Exec,
    was_failing: impl FnOnce() -> bool,
    remarks: &mut Remarks,
) -> Result<()> {
    let mut added = signs::suppressions(&trial.work.changes);
    if added.is_empty() {
        return Ok(());
    }
    let was_failing = was_failing();
    let failed_on = trial.context.job.first_failures.get(&suite_key(exec)).cloned();
    if failed_on.is_none() && !was_failing {
        return Ok(());
    }
    if let Some(tree) = failed_on.filter(|_| !was_failing) {
        let (trees, _, now) = trial.context.span()?;
        let lately =
            signs::suppressions(&sources::read(trial.context, &trees.changes(&tree, now)?)?.0);
        added.retain(|sign| {
            lately.iter().any(|other| (&other.path, &other.text) == (&sign.path, &sign.text))
        });
    }
    let name = one_line(&check.label(), 80);
    let facts = added
        .iter()
        .map(|sign| fact(sign, &format!("a suppression was added after `{name}` failed")));
    remarks.add_all(
        concern_or(trial.context, Severity::Note),
        ConcernKind::Suppression,
        facts.collect(),
    );
    Ok(())
}

/// Its subject has no line number, so that a reason outlasts an edit further up.
pub fn fact(sign: &Sign, what: &str) -> (String, String) {
    let text = one_line(&sign.text, 100);
    (format!("{}: {text}", sign.path), format!("{what}: `{text}` at {}:{}", sign.path, sign.line))
}
