//! A person's verbs, from a terminal or a slash command.

use anyhow::{Context, Result, bail};

use super::owner::{excuse_since, excuse_time_away, hand_over, rest};
use super::{Opened, active, lost, mark, open_warily, step, trees, update};
use crate::project::git::{Git, Trees};
use crate::project::store::{Held, Loss, Project};
use crate::project::system::environment;
use crate::report::text::{clip, count, indent, listed, plain, short};
use crate::report::{brief, notice, verdict};
use crate::rules::machine::{self, Input, Verb, VerbKind};
use crate::rules::run::{Excuse, Halt, Mark, Owner};
use crate::rules::workflow::CheckKind;

/// What a person gives with a verb.
#[derive(Default)]
pub struct Remark {
    pub note: Option<String>,
    /// The steps that an override names.
    pub steps: Vec<usize>,
}

impl Remark {
    pub(super) fn note(text: &str) -> Self {
        Self { note: Some(text.to_owned()), steps: Vec::new() }
    }
}

/// Carries the verb out, and returns the run with what to tell the person.
/// `new_owner` is the session from which a run is being taken over.
pub fn verb(
    project: &Project,
    kind: VerbKind,
    remark: Remark,
    new_owner: Option<(&str, Owner)>,
) -> Result<(Held, String)> {
    let held = apply(project, kind, remark, new_owner)?;
    if let (VerbKind::Cancel, Some(session)) = (kind, &held.run.session) {
        project.update_session(session, |session| session.was_cancelled = true)?;
    }
    let Held { run, workflow, .. } = &held;
    let message = match kind {
        VerbKind::Approve => format!(
            "agnt: you approved {}\nThe approval lapses if any of that changes before the gate.",
            approval_subject(project, &held)
        ),
        VerbKind::Override => {
            let waived = run.overrides.last().map(verdict::waived).unwrap_or_default();
            format!("agnt: waived {waived}. The override shows wherever this run's result does.")
        }
        VerbKind::Resume => {
            format!("agnt: resumed, with a fresh budget: {}", brief::pipeline(workflow, run))
        }
        VerbKind::Pause | VerbKind::Cancel | VerbKind::Reject => verdict::outcome(workflow, run),
    };
    Ok((held, message))
}

fn apply(
    project: &Project,
    kind: VerbKind,
    remark: Remark,
    new_owner: Option<(&str, Owner)>,
) -> Result<Held> {
    let seen = active(project)?;
    // An end needs no tree, and must not wait for one.
    let now = match kind {
        VerbKind::Cancel | VerbKind::Reject => {
            project.free_reserve();
            Mark::default()
        }
        _ => mark(project, &seen.run),
    };
    let identity = Git::at(&project.root).config("user.email").or_else(|| environment::var("USER"));
    let verb = Verb {
        kind,
        by: identity.unwrap_or_else(|| "a person".into()),
        note: remark.note.map(|note| clip(note.trim(), 2000)).filter(|note| !note.is_empty()),
        steps: remark.steps,
        mark: now.clone(),
    };
    let applied = update(project, &seen.run, |held, records| {
        if let Err(unfit) = machine::check_verb(&held.workflow, &held.run, &verb) {
            bail!(notice::unfit(&unfit, &held.run));
        }
        if now.tree.is_some() {
            excuse_time_away(project, &mut held.run, &now);
        }
        if machine::is_paused(&held.run)
            && let Some(paused) = held.run.turn.hush.clone()
        {
            excuse_since(project, &mut held.run, &paused, &now, Excuse::WhilePaused);
        }
        rest(project, &mut held.run, &now);
        if let Some((session, owner)) = new_owner {
            hand_over(&mut held.run, records, session, owner);
        }
        step(held, records, Input::Verb(verb));
        Ok(true)
    })?;
    applied.context("the run ended just now; `agnt state` shows how")
}

/// What an approval of the run's present state covers.
pub fn approval_subject(project: &Project, held: &Held) -> String {
    let run = &held.run;
    let now = mark(project, run);
    let just_approved = run
        .approvals
        .last()
        .and_then(|approval| held.workflow.checks().find(|check| check.id == approval.check));
    let what = match (&run.halt, just_approved.map(|check| &check.kind)) {
        (Some(Halt::Approval { what }), _) | (None, Some(CheckKind::Approval(what))) => {
            what.as_str()
        }
        _ => "the work",
    };
    let mut lines = vec![format!("\"{what}\" in state `{}`.", run.current_state)];
    if let (Some(trees), Some(origin), Some(tree)) =
        (trees(project, run), &run.memory.origin, &now.tree)
    {
        let changes = trees.changes(&origin.start_tree, tree).unwrap_or_default();
        lines.push(match changes.is_empty() {
            true => format!("Tree {}: no file has changed in this run.", short(tree)),
            false => format!(
                "Tree {}: {} changed: {}",
                short(tree),
                count(changes.len(), "file"),
                listed(changes.iter().map(|change| &change.path))
            ),
        });
    }
    let texts = project.handoff_texts();
    lines.extend(texts.iter().take(5).map(|(path, text)| {
        format!("{path}:\n{}", indent(&clip(text.trim_end(), 6000 / texts.len().min(5)), "  | "))
    }));
    lines.extend(texts.iter().skip(5).map(|(path, _)| path.clone()));
    let commands = run.memory.verification.iter().filter(|planned| planned.mark.is_same_work(&now));
    let commands = commands.flat_map(|planned| &planned.commands);
    let commands: String =
        commands.map(|command| format!("\n  $ {}", indent(command, "    ").trim_start())).collect();
    if !commands.is_empty()
        && held.workflow.checks().any(|check| matches!(check.kind, CheckKind::Verification))
    {
        lines.push(format!(
            "When the work is done agnt will run these, and each must exit 0:{commands}"
        ));
    }
    plain(&lines.join("\n"))
}

/// Makes the project idle. A run that has not ended is cancelled, and keeps its logs and report.
pub fn reset(project: &Project) -> Result<String> {
    let opened = open_warily(project)?;
    let mut message = match &opened {
        Opened::Lost(loss @ Loss::Newer(_)) => bail!(lost(loss)),
        Opened::Lost(_) => "agnt: reset.".to_owned(),
        Opened::Idle(_) => "agnt: reset; no run was active.".to_owned(),
        Opened::Active(_) => format!(
            "agnt: reset. The run was cancelled unverified; its report and logs stay in {}/.",
            apply(project, VerbKind::Cancel, Remark::note("reset"), None)?.run.folder()
        ),
    };
    let lock = project.lock()?;
    if let Some(folder) = project.clear(&lock, opened.latest().is_none())? {
        message += &format!(" The old state is kept in {folder}/.");
    }
    project.drop_baselines(&lock)?;
    project.trees().inspect(Trees::clear);
    Ok(message)
}

/// Lets this repository's workflows run their commands, and says which those are.
pub fn trust(project: &Project, unconfined: bool) -> Result<String> {
    let sources = project.all_workflows().into_iter().collect::<Result<Vec<_>, _>>()?;
    if sources.is_empty() {
        bail!("there is no workflow to trust; `agnt init` writes one");
    }
    if unconfined && project.checkout.is_none() {
        bail!("`--unconfined` is about trials, and outside a git repository there are none");
    }
    let was_unconfined = project.allows_unconfined();
    project.trust()?;
    project.set_unconfined(unconfined)?;
    super::setup::write_schema(project)?;
    let commands: std::collections::BTreeSet<String> =
        sources.iter().flat_map(|source| source.workflow.commands()).collect();
    let commands = if commands.is_empty() {
        String::new()
    } else {
        format!(" They run {}.", listed(commands))
    };
    let trials = match (was_unconfined, unconfined) {
        (_, true) => {
            "\nTrials now run unconfined here: old code and old tests can change whatever you can, \
             databases included. `agnt trust` without the flag takes that back."
        }
        (true, false) => "\nTrials are confined again. `agnt trust --unconfined` lifts that.",
        (false, false) => "",
    };
    Ok(format!(
        "agnt: this repository's workflows are trusted, in all of its worktrees.{commands}{trials}"
    ))
}
