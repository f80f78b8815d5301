//! Why a run has halted, and what it needs from a person.

use super::notice::persons_verb;
use super::steps;
use super::summary::Tone;
use super::text::{count, one_line};
use crate::rules::run::{Halt, Outcome, Run, Spend, StepStatus};
use crate::rules::workflow::{Agent, Workflow};

pub fn why(workflow: &Workflow, run: &Run) -> Option<String> {
    let budget = workflow.budget;
    Some(match run.halt.as_ref()? {
        Halt::Approval { what } => {
            let lapse = if has_approval_lapsed(run) {
                " (the earlier approval lapsed, because files changed after it)"
            } else {
                ""
            };
            format!("it needs your approval of: {}{lapse}", one_line(what, 300))
        }
        Halt::Question { text } => format!("the agent has a question{}", quoted(text)),
        Halt::Issues { text } => {
            format!("the agent reported issues, and this state has no `on_fail`{}", quoted(text))
        }
        Halt::Unproven => {
            "the work rests on the agent's reasons, and the workflow leaves those to you".into()
        }
        Halt::TooManySteps { steps } => steps::oversized(*steps),
        Halt::Retries => "the state's retries are spent".into(),
        Halt::Stalled => match &run.verdict {
            Some(verdict) if !verdict.has_failed() && verdict.has(Outcome::Skipped) => {
                "the agent ended three times without changing any file"
            }
            Some(verdict) if !verdict.has_failed() => {
                "the agent stopped three times without the claim that this state needs"
            }
            _ => "the same checks failed three times on the same tree",
        }
        .into(),
        Halt::Budget { spent } => match spent {
            Spend::Stops => {
                format!("the budget of {} is spent", count(budget.stops, "stop"))
            }
            Spend::ToolCalls => {
                format!("the budget of {} is spent", count(budget.tool_calls, "tool call"))
            }
            Spend::Time => format!("the time budget of {} is spent", budget.time?),
            Spend::Cost => format!("the cost budget of ${:.2} is spent", budget.cost_usd?),
            Spend::ModelTurns => format!(
                "its {} are spent; that is ten a step, and `--estimate STEPS` allows more",
                count(run.model_turns(workflow)?, "model turn")
            ),
        },
        Halt::HostCap { blocks } => {
            format!(
                "agnt has sent the agent back {blocks} times in a row, and the host would ignore \
                 the next"
            )
        }
        Halt::Obstacle { text, doubt } => {
            let but = if doubt.is_some() { "; the judge doubts that" } else { "" };
            format!(
                "the agent reports an obstacle outside its control{}{but}{}",
                quoted(text),
                quoted(doubt)
            )
        }
        Halt::AgentUnavailable { error } => {
            let error = one_line(error, 600);
            format!(
                "the agent could not be run, which is no fault of its work: {}",
                error.trim_end_matches(':')
            )
        }
        Halt::CannotTell => {
            "twice in a row the gate could not tell whether the work is done".into()
        }
        Halt::Paused { by } => format!("{} paused it, which lifts its limits", one_line(by, 80)),
        Halt::Interrupted => "`agnt run` was interrupted".into(),
        Halt::Cancelled { by, note } => {
            format!("{} cancelled it{}", one_line(by, 80), quoted(note))
        }
        Halt::Refused { by, note } => format!("{} rejected it{}", one_line(by, 80), quoted(note)),
        Halt::FailureState => {
            format!("it reached a failure state; {}", one_line(&run.history.last()?.reason, 400))
        }
    })
}

/// What is needed from a person.
pub(super) fn next(run: &Run) -> Option<String> {
    if !run.status.is_halted() {
        return None;
    }
    let is_driven = run.is_driven();
    let has_slash = run
        .owner
        .as_ref()
        .is_some_and(|owner| owner.via == "plugin" && owner.host == Some(Agent::Claude));
    let verb = |verb: &str| match verb {
        "resume" if run.worktree().is_some() => format!("`agnt run --resume {}`", run.short_id()),
        "resume" if is_driven => "`agnt run --resume`".to_owned(),
        verb if run.worktree().is_some() => format!("`agnt {verb} --run {}`", run.short_id()),
        verb => persons_verb(verb, has_slash),
    };
    let resume = verb("resume");
    let cancel = verb("cancel");
    let waive_all = verb("override WHY");
    let waive_step = verb("override --step N WHY");
    let then = if is_driven { format!(", then {resume}") } else { String::new() };
    let has_failure = run
        .verdict
        .as_ref()
        .is_some_and(|verdict| verdict.has_failed() || verdict.has(Outcome::Undetermined));
    let waive =
        if has_failure { format!("; {waive_all} waives what fails") } else { String::new() };
    let step = match run.halt.as_ref()? {
        Halt::Approval { .. } => {
            format!(
                "look at the work and .agnt/work/, then {}{then}; or {}",
                verb("approve"),
                verb("reject")
            )
        }
        Halt::Question { .. } if is_driven => {
            format!(
                "`agnt answer {} 'YOUR ANSWER'`, and the run goes on; or {cancel}",
                run.short_id()
            )
        }
        Halt::Question { .. } => {
            format!("answer it here and the run goes on{waive}; {cancel} ends it")
        }
        Halt::Obstacle { .. }
            if run.job.lacking().any(|step| step.standing.status == StepStatus::Blocked) =>
        {
            format!(
                "clear the obstacle, then {resume}; {waive_step} waives a step; {cancel} ends the \
                 run"
            )
        }
        Halt::Obstacle { .. } | Halt::AgentUnavailable { .. } => {
            format!("clear the obstacle, then {resume}; or {cancel}")
        }
        Halt::Unproven => {
            let or_one = run
                .job
                .lacking()
                .next()
                .map_or(String::new(), |_| format!(", or {waive_step} one of them"));
            format!(
                "{waive_all} accepts them as they are{or_one}{then}; {resume} lets the agent try \
                 again; {cancel} ends the run"
            )
        }
        Halt::TooManySteps { .. } => format!(
            "{cancel}, and give the job in parts; or {waive_all} to go on with no step \
             checked{then}"
        ),
        Halt::CannotTell => format!("repair that, then {resume}{waive}; {cancel} ends the run"),
        Halt::Paused { .. } | Halt::Interrupted => {
            format!("{resume} goes on from here; {cancel} ends the run")
        }
        _ => format!("{resume} goes on with a fresh budget{waive}; {cancel} ends the run"),
    };
    let terminal = if has_slash { " Each also works in a terminal, as `agnt VERB`." } else { "" };
    Some(format!("{step}.{terminal}"))
}

pub(super) fn tone(halt: &Halt) -> Tone {
    match halt {
        Halt::Approval { .. } | Halt::Question { .. } | Halt::Paused { .. } | Halt::Interrupted => {
            Tone::Person
        }
        _ => Tone::Bad,
    }
}

fn quoted(text: &Option<String>) -> String {
    text.as_ref().map_or(String::new(), |text| format!(": \"{}\"", one_line(text, 1000)))
}

fn has_approval_lapsed(run: &Run) -> bool {
    let mut awaited =
        run.verdict.iter().flat_map(|verdict| verdict.with(Outcome::AwaitingApproval));
    run.approvals.iter().any(|approval| approval.check.state == run.current_state)
        && awaited.any(|found| run.approvals.iter().any(|approval| approval.check == found.check))
}
