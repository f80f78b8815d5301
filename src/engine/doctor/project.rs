//! What does not depend on the host: git, the workflows and the run.

use crate::engine;
use crate::hosts::{self, doctor::Finding};
use crate::project::store::{Found, Loss, Project, Source};
use crate::project::system::{confinement, environment};
use crate::report::notice::Untrusted;
use crate::report::text::{count, one_line};
use crate::report::verdict;
use crate::rules::workflow::CheckKind;
use crate::rules::workflow::needs::{self, Need, Needed};

pub fn examine(project: &Project) -> Vec<Finding> {
    let mut findings = vec![git(project)];
    findings.extend(trials(project));
    let sources = project.all_workflows();
    if sources.is_empty() {
        findings.push(Finding::fault(
            "workflow",
            "there is none here or in a folder above",
            "`agnt init` writes one.",
        ));
    }
    for source in &sources {
        match source {
            Ok(source) => {
                findings.push(workflow(project, source));
                findings.extend(steps(source).into_iter().chain(checks(project, source)));
            }
            Err(diagnostic) => findings.push(Finding::fault(
                "workflow",
                diagnostic.0.trim_start_matches("error: "),
                "mend it; `agnt validate` reads it again.",
            )),
        }
    }
    findings.push(run(project));
    if engine::switch::current(project).is_some() {
        findings.push(Finding::fault(
            "run",
            "agnt is off in this checkout, so no run begins",
            "`agnt on`.",
        ));
    }
    findings
}

fn git(project: &Project) -> Finding {
    let loss = "so stray changes go unseen and checks of the tree cannot tell";
    if environment::find_program("git").is_none() {
        return Finding::fault("git", format!("it is not on PATH, {loss}"), "install git.");
    }
    let Some(checkout) = &project.checkout else {
        return Finding::warning("git", format!("this is no repository, {loss}"), "`git init`.");
    };
    let git = crate::project::git::Git::at(&project.root);
    if let Err(error) = git.check_version() {
        return Finding::fault("git", format!("{error:#}"), "put a newer git on PATH.");
    }
    if let Err(error) = git.text(&["rev-parse", "--git-dir"]) {
        return Finding::fault(
            "git",
            format!("{error:#}"),
            "put right what git reports, until `git status` works here.",
        );
    }
    Finding::ok("git", format!("a repository at {}", checkout.top))
}

fn trials(project: &Project) -> Option<Finding> {
    if project.checkout.is_none() || project.allows_unconfined() {
        return None;
    }
    let why = confinement::why_unavailable()?;
    Some(Finding::warning(
        "trials",
        format!(
            "they cannot be confined here ({why}), so no step can be proven and no old test is run"
        ),
        "`agnt trust --unconfined`, if old code and old tests can harm nothing of yours.",
    ))
}

fn workflow(project: &Project, source: &Source) -> Finding {
    let file = &source.file;
    if let Some(why) = project.distrust(source) {
        let text = match why {
            Untrusted::Cloned { .. } => {
                format!("{file} may have come with a clone and is not trusted, so no run starts")
            }
            Untrusted::Edited { .. } | Untrusted::Changed { .. } => {
                format!("{}, so no run starts", why.cause())
            }
        };
        return Finding::fault("workflow", text, "read it, then run `agnt trust`.");
    }
    match source.workflow.checks().count() {
        0 => Finding::warning(
            "workflow",
            format!("{file} has no checks, so a run is accepted on the agent's word"),
            "give a state a check, such as {\"tests\": \"COMMAND\"}.",
        ),
        checks => Finding::ok(
            "workflow",
            format!("{file} is valid and trusted, with {}", count(checks, "check")),
        ),
    }
}

fn steps(source: &Source) -> Option<Finding> {
    let workflow = &source.workflow;
    if workflow.steps_file().is_some() {
        return None;
    }
    let mut working: Vec<_> = workflow.main_path().into_iter().map(|id| &workflow[id]).collect();
    working.retain(|state| !state.kind.is_end() && !state.write.is_read_only());
    let tested = working
        .iter()
        .rfind(|state| state.checks.iter().any(|check| matches!(check.kind, CheckKind::Tests(..))));
    let state = tested.or(working.first())?;
    let unproven = if workflow.unproven.is_none() {
        ", and \"unproven\": \"show\" at the top level"
    } else {
        ""
    };
    Some(Finding::warning(
        "steps",
        format!(
            "{} has no `steps` check, so a job of ten steps is accepted with one of them done",
            source.file
        ),
        format!(
            "add {{\"steps\": \".agnt/work/steps.md\"}} to the checks of state `{}`{unproven}.",
            one_line(&state.name, 80)
        ),
    ))
}

fn checks(project: &Project, source: &Source) -> Vec<Finding> {
    let needs = needs::of(&source.workflow, false);
    let lacks: Vec<_> =
        needs.iter().filter_map(|needed| lack(project, &source.file, needed)).collect();
    if lacks.is_empty() && !needs.is_empty() {
        return vec![Finding::ok("programs", format!("all that {} runs is there", source.file))];
    }
    lacks
}

fn lack(project: &Project, file: &str, Needed { need, by, .. }: &Needed) -> Option<Finding> {
    let by = one_line(by, 200);
    let names = match need {
        Need::Agent(agent) => hosts::of(*agent).programs.to_vec(),
        Need::Program(_) => need.programs(),
        Need::File(path) if !project.root.join(path).exists() => {
            let cure = format!("unless a run makes that file, add it or change {file}.");
            return Some(Finding::warning(
                "programs",
                format!("there is no {path}, and {by} runs it"),
                cure,
            ));
        }
        Need::Variable(name) if environment::var(name).is_none() => {
            let text = format!("`{name}` is not set, and {by} needs it");
            return Some(Finding::warning("programs", text, "set it where the agent is started."));
        }
        _ => return None,
    };
    if names.iter().any(|name| environment::find_program(name).is_some()) {
        return None;
    }
    let text = format!("`{}` is not on PATH, and {by} needs it", names.join("` or `"));
    Some(Finding::fault("programs", text, format!("install it, or change {file}.")))
}

fn lost(loss: &Loss) -> Finding {
    if matches!(loss, Loss::Newer(_)) {
        return Finding::fault("run", "its record is from a newer agnt", "upgrade agnt.");
    }
    let said = engine::lost(loss);
    let cause = said.split(" `agnt state reset`").next().unwrap_or_default().trim_end_matches('.');
    Finding::fault("run", cause, "`agnt state reset` sets the files aside and starts afresh.")
}

fn run(project: &Project) -> Finding {
    match project.load() {
        Err(error) => Finding::fault(
            "run",
            format!("{error:#}"),
            "make that file readable, or remove it and run `agnt state reset`.",
        ),
        Ok(Found::Lost(loss)) => lost(&loss),
        Ok(Found::Nothing) if project.has_vanished_run() => lost(&Loss::Vanished),
        Ok(Found::Nothing) => Finding::ok("run", "none is active"),
        Ok(Found::Classic(_)) => Finding::ok(
            "run",
            "a state file of the older form will be adopted, with its earlier states unverified",
        ),
        Ok(Found::Run(held)) => {
            let run = &held.run;
            let label = verdict::label(&held.workflow, run);
            let standing = format!("{label} in state `{}`", run.current_state);
            if held.was_restored {
                let text = "its state file was edited or deleted, and has now been restored";
                Finding::warning(
                    "run",
                    text,
                    "`agnt state` shows where the run stands; only agnt's verbs move it.",
                )
            } else if run.status.is_ended() {
                Finding::ok("run", format!("none is active; the last ended as {label}"))
            } else if run.owner.as_ref().is_some_and(engine::has_left) {
                let cure = "go on in a new session or with `agnt run --resume`, or end it with \
                    `agnt cancel`.";
                Finding::warning("run", format!("{standing}, and its owner has gone"), cure)
            } else {
                Finding::ok("run", format!("{standing}, and its record is whole"))
            }
        }
    }
}
