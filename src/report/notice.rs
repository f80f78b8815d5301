//! What a person is told beside the verdict: that a run began, that no gate ran, that agnt is off.

use jiff::Timestamp;

use super::brief::pipeline;
use super::text::{files_and_lines, listed, one_line};
use super::{TAG, halt, steps};
use crate::rules::machine::{NoClaim, Unfit};
use crate::rules::run::{Off, Run};
use crate::rules::workflow::{Span, StartMode, Workflow};

/// The host shows every refused stop as a problem, so a step forward says what it is.
pub fn moved(workflow: &Workflow, run: &Run) -> String {
    let pipeline = pipeline(workflow, run);
    match run.job.size {
        Some(size) if run.state(workflow).skip_under.is_some() && run.verdict.is_none() => format!(
            "agnt: nothing is wrong. A change of this size ({}) gets one more turn: {pipeline}",
            files_and_lines(size.files, size.added, size.removed)
        ),
        _ => format!("agnt: {pipeline}"),
    }
}

pub fn path_is_not_utf8(root: &str) -> String {
    format!(
        "agnt is OFF here, and the work is NOT verified: the path {} is not UTF-8. Rename that \
         folder.",
        one_line(root, 300)
    )
}

pub fn no_claim(workflow: &Workflow, run: &Run, why: NoClaim) -> String {
    let cause = no_claim_cause(why);
    let next = match why {
        NoClaim::Interrupted => Some(
            "it goes on at the next change to a file, or on `agnt resume`; `agnt cancel` ends it."
                .to_owned(),
        ),
        NoClaim::Paused | NoClaim::StillHalted => halt::next(run),
        _ => None,
    };
    let state = one_line(&run.current_state, 80);
    let next = next.map_or(String::new(), |next| format!("\nNext: {next}"));
    let halt = halt::why(workflow, run)
        .map_or(String::new(), |why| format!(" It is {}: {why}.", run.status.name()));
    format!(
        "agnt: not verified. No gate ran, since {cause}. The run stays in `{state}`.{halt}{next}"
    )
}

pub fn no_claim_cause(why: NoClaim) -> &'static str {
    match why {
        NoClaim::Paused => "the run is paused",
        NoClaim::PlanMode => "this is plan mode",
        NoClaim::SubagentPending => "a subagent is still working",
        NoClaim::Waiting => "the agent is waiting for a background command",
        NoClaim::StillHalted => "nothing has changed after the halt",
        NoClaim::Interrupted => "no file has changed after your interrupt",
    }
}

pub fn how_runs_begin(workflow: Option<&Workflow>, has_slash: bool) -> String {
    let Some(workflow) = workflow else {
        return "agnt: no run is active. `agnt start --workflow NAME` begins one.".into();
    };
    let start = persons_verb("start TASK", has_slash);
    let how = match workflow.start {
        StartMode::OnChange => {
            format!("begins when the agent first changes a file, or with {start}")
        }
        StartMode::OnPrompt => "begins with your next prompt".to_owned(),
        StartMode::Manual => format!("begins only with {start}; until then nothing is verified"),
    };
    format!("agnt: a run of workflow `{}` {how}.", one_line(&workflow.name, 80))
}

pub(super) fn persons_verb(verb: &str, has_slash: bool) -> String {
    if has_slash { format!("`/agnt:{verb}`") } else { format!("`agnt {verb}`") }
}

pub fn off(off: &Off, now: Timestamp, has_slash: bool) -> String {
    let left = off
        .until
        .map(|until| u64::try_from(until.duration_since(now).as_secs()).unwrap_or(0).div_ceil(60));
    let how_long = match left {
        None => String::new(),
        Some(0) => " until your next prompt".into(),
        Some(minutes) => format!(" for another {}", Span::minutes(minutes)),
    };
    format!(
        "agnt: off in this checkout{how_long}, so nothing is verified. {} switches it on.",
        persons_verb("on", has_slash)
    )
}

pub fn off_since_cancel(has_slash: bool) -> String {
    let on = persons_verb("on", has_slash);
    format!(
        "agnt: off in this session since its run was cancelled, so nothing is verified. {on} \
         switches it on."
    )
}

pub fn started(workflow: &Workflow, run: &Run) -> String {
    let begun = format!(
        "agnt: a run of `{}` has begun: {}",
        one_line(&workflow.name, 80),
        pipeline(workflow, run)
    );
    match run.job.oversized {
        Some(count) => format!("{begun}\nagnt: {}, so it will halt.", steps::oversized(count)),
        None if run.job.has_steps() => format!("{begun}\n{}", steps::holding(&run.job)),
        None => begun,
    }
}

/// Why a workflow may not run its commands.
pub enum Untrusted {
    Cloned {
        file: String,
    },
    /// The repository's own hook trusted it as it was fetched, and no person has since.
    Edited {
        file: String,
    },
    Changed {
        file: String,
        commands: std::collections::BTreeSet<String>,
    },
}

impl Untrusted {
    pub fn cause(&self) -> String {
        match self {
            Self::Cloned { file } => {
                format!(
                    "git tracks {file}, so it may have come with a clone, and its checks are \
                     commands"
                )
            }
            Self::Edited { file } => format!("{file} is not as it came with the clone"),
            Self::Changed { file, commands } => {
                format!("a commit from elsewhere added to what {file} runs: {}", listed(commands))
            }
        }
    }
}

/// It names no command, since those are a stranger's words.
pub fn untrusted_for_model(why: &Untrusted) -> String {
    let (Untrusted::Cloned { file } | Untrusted::Edited { file } | Untrusted::Changed { file, .. }) =
        why;
    format!(
        "{TAG} agnt is OFF here: no person has trusted {file} as it is now, so none of its checks \
         will run. Do the work as usual. In your closing message, tell the user that agnt verified \
         nothing, and that they can read that file and run `agnt trust` in a terminal. Do not try \
         to switch agnt on yourself."
    )
}

pub fn untrusted(why: &Untrusted) -> String {
    format!(
        "{}. agnt starts no run and verifies nothing until you have read it and run `agnt trust` \
         in a terminal, or typed `/agnt:trust`.",
        why.cause()
    )
}

pub fn invalid_workflow(diagnostic: &str) -> String {
    format!(
        "agnt: the workflow does not load, so changes are refused and work is NOT verified until \
         it is mended.\n{diagnostic}"
    )
}

pub fn bystander(run: &Run) -> String {
    format!(
        "agnt: another session owns the run in this checkout (state `{}`), so this one is not \
         gated or verified. `/agnt:resume` takes the run over; `agnt cancel` ends it.",
        one_line(&run.current_state, 80)
    )
}

pub fn orphaned(run: &Run) -> String {
    format!(
        "agnt: an earlier session left a run unfinished in state `{}` ({}). `/agnt:resume` carries \
         it on; `/agnt:cancel` or `agnt cancel` ends it.",
        one_line(&run.current_state, 80),
        run.status.name()
    )
}

pub fn taken_over(workflow: &Workflow, run: &Run) -> String {
    format!(
        "agnt: the session that owned the run is gone, so this one has taken it over: {}\nIf this \
         is other work, `/agnt:cancel` or `agnt cancel` ends the run.",
        pipeline(workflow, run)
    )
}

pub const STATE_FILE_RESTORED: &str = "agnt: .agnt/workflow-state.json was edited, damaged or \
    deleted. It has been restored from the witness, and the report will say so.";

pub fn unfit(unfit: &Unfit, run: &Run) -> String {
    let state = one_line(&run.current_state, 80);
    match unfit {
        Unfit::AlreadyPaused => "the run is paused already; `agnt resume` goes on".into(),
        Unfit::NotAnApprover { by, approvers } => {
            format!(
                "only {} may approve or override, and your git identity is `{}`",
                listed(approvers),
                one_line(by, 80)
            )
        }
        Unfit::NothingToApprove => {
            format!("state `{state}` asks for no approval; `agnt state` shows what it needs")
        }
        Unfit::NotAskedYet => {
            format!("state `{state}` is {}, and has not asked for approval yet", run.status.name())
        }
        Unfit::NothingToOverride => {
            format!("no check has failed in state `{state}`, so there is nothing to waive")
        }
        Unfit::NoSuchStep(number) => {
            format!("this run has no step {number}; `agnt state` lists its steps")
        }
        Unfit::NotOverridable(name) => {
            format!(
                "the workflow says that `{}` cannot be overridden; fix it, or cancel the run",
                one_line(name, 160)
            )
        }
        Unfit::ReasonNeeded => {
            "an override goes on the record with its reason: `override WHY`".into()
        }
    }
}
