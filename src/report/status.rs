//! Where a run stands, for `agnt state` and the status line.

use super::evidence::{self, Detail};
use super::text::{count, indent, one_line, plain};
use super::{brief, notice, runs, steps};
use crate::rules::run::Run;
use crate::rules::workflow::Workflow;

pub fn describe(workflow: &Workflow, run: &Run) -> String {
    // The steps say the rest.
    let task = run
        .task
        .as_ref()
        .map(|task| if run.job.has_steps() { runs::title(run) } else { task.clone() });
    let task = task.filter(|task| run.job.steps.iter().all(|step| step.text != *task));
    let task = task.map(|task| format!("Task: {}", one_line(&task, 300)));
    if !run.status.is_live() {
        return [Some(notice::outcome_with_all_steps(workflow, run)), task]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n");
    }
    let state = run.state(workflow);
    let mut parts = vec![format!(
        "agnt: {}\n{}",
        notice::headline(workflow, run),
        brief::pipeline(workflow, run)
    )];
    let last = run.verdict.as_ref().map(|verdict| {
        evidence::verdict(
            &steps::other_checks(workflow, verdict),
            Detail { excerpts: false, ..Detail::FULL },
        )
    });
    let last = last
        .filter(|last| !last.is_empty())
        .map(|last| format!("At the last gate:\n{}", indent(&last, "  ")));
    let table = run
        .job
        .has_steps()
        .then(|| format!("{}:\n{}", steps::progress(&run.job), steps::table(&run.job)));
    let lacks_only_steps = run
        .verdict
        .as_ref()
        .is_some_and(|verdict| !steps::other_checks(workflow, verdict).has_failed());
    parts
        .extend(if lacks_only_steps { [table, last] } else { [last, table] }.into_iter().flatten());
    let owner = match (&run.session, run.owner.as_ref().and_then(|owner| owner.host)) {
        (None, _) => "the next session to act will own it".to_owned(),
        (Some(session), Some(host)) => {
            format!("owned by {} session {}", host.name(), one_line(session, 8))
        }
        (Some(_), None) => "driven by `agnt run`".to_owned(),
    };
    let spent = format!("{} of {} used", run.spent.stops, count(workflow.budget.stops, "stop"));
    let facts = [
        task,
        Some(format!("Run {} of `{}`; {owner}; {spent}.", run.id, one_line(&workflow.name, 80))),
    ];
    parts.push(
        facts
            .into_iter()
            .flatten()
            .chain(notice::caveats(workflow, run).iter().map(|caveat| format!("Note: {caveat}.")))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    parts.extend(state.prompt.as_ref().map(|prompt| indent(&plain(prompt.trim()), "  ")));
    parts.push(brief::terms(workflow, run));
    if state.needs_explicit_claim() {
        parts.push("It moves on `agnt claim done` or `agnt claim issues`.".into());
    }
    if state.passes > 1 {
        parts.push(format!("Review passes: {} of {} done.", run.visit.passes, state.passes));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

pub fn line(workflow: &Workflow, run: &Run) -> String {
    let missing = run
        .verdict
        .as_ref()
        .map(|verdict| steps::other_checks(workflow, verdict).missing_count())
        .filter(|missing| *missing > 0 && !run.status.is_ended());
    let missing = missing.map_or(String::new(), |missing| format!(" · {missing} missing"));
    let steps = match (
        run.job.counted().count(),
        run.job.lacking().next().filter(|_| run.job.most_held.is_some()),
    ) {
        (0, _) => String::new(),
        (all, next) => {
            let next = next.map_or(String::new(), |step| {
                format!(" · ✗ {} {}", step.number, one_line(&step.text, 30))
            });
            format!(" · {} of {}{next}", run.job.held().count(), count(all as u64, "step"))
        }
    };
    format!(
        "agnt {} · {}{steps}{missing}",
        notice::label(workflow, run),
        brief::pipeline(workflow, run)
    )
}
