//! Lines that run the product: `page:`, and a `run:` that may only be a trial.

use anyhow::Result;

use super::proof::LineResult;
use super::proof::command::{Permitted, permit};
use super::proof::product::{self, Now};
use crate::gate::Context;
use crate::gate::trial::{Code, Suite, Trial};
use crate::rules::pages::{Errand, Trip};
use crate::rules::request::proofs::Proof;
use crate::rules::run::Tour;
use crate::rules::workflow::{Check, Exec};

pub enum Exercise {
    InApp(Errand),
    Alone(Exec),
}

/// None for a line of another kind. The error says why it cannot be tried.
pub fn exercise(
    context: &Context,
    check: &Check,
    proof: &Proof,
) -> Option<Result<Exercise, String>> {
    Some(match proof {
        Proof::Page(script) if script.acts() && context.project.allows_unconfined() => {
            Err("trials are not confined here, so agnt clicks and types nothing in the app".into())
        }
        Proof::Page(script) => in_app(context, Errand::Page(script.clone())),
        Proof::Run(line) => permit(context.workflow, check, line, None)
            .and_then(|permitted| of_command(context, permitted)),
        Proof::Unreadable(cure) => Err(format!("it cannot be read; {cure}")),
        _ => return None,
    })
}

pub fn of_command(
    context: &Context,
    Permitted { exec, only_reads, .. }: Permitted,
) -> Result<Exercise, String> {
    // The line goes round the host's permission prompts, and only confinement makes that safe.
    if context.project.allows_unconfined() && !only_reads {
        return Err("trials are not confined here, so agnt does not run this command".into());
    }
    match exec.command.contains("AGNT_URL") {
        true => in_app(context, Errand::Command(exec.command)),
        false => Ok(Exercise::Alone(exec)),
    }
}

fn in_app(context: &Context, errand: Errand) -> Result<Exercise, String> {
    let app = context.workflow.app();
    app.map(|_| Exercise::InApp(errand))
        .ok_or("the workflow has no `app` check, so agnt cannot start the app".into())
}

/// What each does on today's code.
pub fn try_now(trial: &mut Trial, exercises: &[&Exercise]) -> Vec<Now> {
    let errands = errands(exercises);
    let today = tour(trial, Code::Todays, &errands);
    let mut in_app = (0..errands.len()).map(|index| product::in_app(&today, index));
    let mut found = Vec::new();
    for exercise in exercises {
        found.extend(match exercise {
            Exercise::InApp(_) => in_app.next(),
            Exercise::Alone(exec) => Some(trial.alone_today(&Suite::untimed(exec))),
        });
    }
    found
}

/// The starting code is tried only if something holds now. It then gets the same lines, since one
/// may make the data for the next.
pub fn try_both(trial: &mut Trial, exercises: &[&Exercise]) -> Result<Vec<LineResult>> {
    let now = try_now(trial, exercises);
    let errands = errands(exercises);
    let holds_in_app = exercises
        .iter()
        .zip(&now)
        .any(|found| matches!(found, (Exercise::InApp(_), Now::Holds { .. })));
    let start = if holds_in_app { tour(trial, Code::Starting, &errands) } else { Tour::default() };
    let mut results = Vec::new();
    let mut index = 0;
    for (exercise, now) in exercises.iter().zip(now) {
        let before = match (exercise, &now) {
            (Exercise::InApp(_), Now::Holds { was_so_already, .. }) => {
                Some(product::before_in_app(
                    &start,
                    index,
                    *was_so_already,
                    trial.has_packages_of_start(),
                ))
            }
            (Exercise::Alone(exec), Now::Holds { .. }) => {
                Some(trial.alone_at_start(&Suite::untimed(exec))?)
            }
            _ => None,
        };
        index += usize::from(matches!(exercise, Exercise::InApp(_)));
        let ground = match exercise {
            Exercise::InApp(errand) => format!("{errand:?}"),
            Exercise::Alone(exec) => exec.command.clone(),
        };
        results.push(product::result(now, before, ground));
    }
    Ok(results)
}

fn errands(exercises: &[&Exercise]) -> Vec<Errand> {
    let errand = |exercise: &&Exercise| match exercise {
        Exercise::InApp(errand) => Some(errand.clone()),
        Exercise::Alone(_) => None,
    };
    exercises.iter().filter_map(errand).collect()
}

fn tour(trial: &mut Trial, code: Code, errands: &[Errand]) -> Tour {
    let Some(app) = trial.context.workflow.app().filter(|_| !errands.is_empty()) else {
        return Tour::default();
    };
    let kept = trial.kept_tour(app, code, errands);
    kept.unwrap_or_else(|| {
        trial.tour(app, code, Trip { lines: errands.to_vec(), ..Trip::default() })
    })
}
