//! Where a run stands, for `agnt state` and the status line.

use super::evidence::{self, Detail};
use super::text::{count, indent, join, one_line, plain};
use super::{acceptance, brief, runs, steps, verdict};
use crate::rules::run::Run;
use crate::rules::workflow::Workflow;

pub fn describe(workflow: &Workflow, run: &Run) -> String {
    if !run.status.is_live() {
        return join([Some(verdict::outcome_with_all_steps(workflow, run)), task(run)], "\n");
    }
    let state = run.state(workflow);
    let mut parts = vec![
        format!("agnt: {}\n{}", verdict::headline(workflow, run), brief::pipeline(workflow, run)),
        progress(workflow, run),
        facts(workflow, run),
        indent(&plain(state.prompt.as_deref().unwrap_or_default().trim()), "  "),
        brief::terms(workflow, run),
    ];
    if state.needs_explicit_claim() {
        parts.push("It moves on `agnt claim done` or `agnt claim issues`.".into());
    }
    if state.passes > 1 {
        parts.push(format!("Review passes: {} of {} done.", run.visit.passes, state.passes));
    }
    join(parts, "\n\n")
}

fn task(run: &Run) -> Option<String> {
    let mut task = run.task.clone()?;
    // The steps say the rest.
    if run.job.has_steps() {
        task = runs::title(run);
    }
    run.job
        .steps
        .iter()
        .all(|step| step.text != task)
        .then(|| format!("Task: {}", one_line(&task, 300)))
}

/// The steps and the other checks, with those first that hold the run up.
fn progress(workflow: &Workflow, run: &Run) -> String {
    let job = &run.job;
    let table =
        job.has_steps().then(|| format!("{}:\n{}", steps::progress(job), steps::table(job)));
    let Some(verdict) = &run.verdict else {
        return table.unwrap_or_default();
    };
    let others = steps::other_checks(workflow, verdict);
    let last = evidence::verdict(&others, Detail { excerpts: false, ..Detail::FULL });
    let last = evidence::headed("At the last gate", &last);
    join(if others.has_failed() { [last, table] } else { [table, last] }, "\n\n")
}

fn facts(workflow: &Workflow, run: &Run) -> String {
    let owner = match (&run.session, run.owner.as_ref().and_then(|owner| owner.host)) {
        (None, _) => "the next session to act will own it".to_owned(),
        (Some(session), Some(host)) => {
            format!("owned by {} session {}", host.name(), one_line(session, 8))
        }
        (Some(_), None) => "driven by `agnt run`".to_owned(),
    };
    let spent = format!("{} of {} used", run.spent.stops, count(workflow.budget.stops, "stop"));
    let mut lines = Vec::from_iter(task(run));
    lines.push(format!("Run {} of `{}`; {owner}; {spent}.", run.id, one_line(&workflow.name, 80)));
    lines.extend(verdict::caveats(workflow, run).iter().map(|caveat| format!("Note: {caveat}.")));
    lines.join("\n")
}

/// What a gate is busy with.
pub fn running(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("now: {}", names.join("; ")))
}

pub fn line(workflow: &Workflow, run: &Run) -> String {
    let mut parts =
        vec![format!("agnt {}", verdict::label(workflow, run)), brief::pipeline(workflow, run)];
    if run.job.counted().next().is_some() {
        parts.push(acceptance::share_of_steps(&run.job));
        if run.job.most_held.is_some()
            && let Some(step) = run.job.lacking().next()
        {
            parts.push(format!("✗ {} {}", step.number, one_line(&step.text, 30)));
        }
    }
    if let Some(verdict) = &run.verdict
        && !run.status.is_ended()
        && let missing @ 1.. = steps::other_checks(workflow, verdict).missing_count()
    {
        parts.push(format!("{missing} missing"));
    }
    parts.join(" · ")
}
