//! `agnt check`.

use anyhow::Result;
use serde_json::json;

use super::{ExitCode, FAILURE, SUCCESS, output};
use crate::engine::{self, Tried};
use crate::gate::Watch;
use crate::hosts::session;
use crate::project::system::signal;
use crate::report::evidence::{self, Detail};
use crate::report::{acceptance, steps, verification};
use crate::rules::run::{Outcome, Status, Verdict};

const REST_AT_CLAIM: &str = "holds so far; the rest is decided when the work is claimed";

/// Try the gate now, and move nothing. Exits 0 if it holds, 1 if it fails, 13 if that cannot be
/// told
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agnt check\n  agnt check --state test")]
pub struct Arguments {
    /// Try this state's checks instead of the current one's
    #[arg(long, value_name = "NAME")]
    state: Option<String>,
    /// Try .agnt/workflows/NAME.json, on what differs from HEAD
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    #[arg(long)]
    json: bool,
}

/// A verdict in one word.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Passed,
    Failed,
    Undetermined,
}

impl Answer {
    pub fn of(verdict: &Verdict) -> Self {
        if verdict.has_failed() {
            return Self::Failed;
        }
        if verdict.proves([]) { Self::Passed } else { Self::Undetermined }
    }

    pub fn exit_code(self) -> ExitCode {
        match self {
            Self::Passed => SUCCESS,
            Self::Failed => FAILURE,
            Self::Undetermined => Status::Undetermined.exit_code(),
        }
    }
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        signal::catch();
        let Tried { workflow, run, state, verdict } = engine::try_gate(
            &super::project()?,
            self.workflow.as_deref(),
            self.state.as_deref(),
            &Watch::UNWATCHED,
        )?;
        let answer = Answer::of(&verdict);
        if self.json {
            output::emit_json(&json!({
                "state": state, "result": answer, "checks": verdict.evidence,
                "breaches": verdict.breaches, "fault": verdict.fault,
                "steps": steps::rows(&run.job), "verification": verification::rows(&run.job),
            }))?;
            return Ok(answer.exit_code());
        }
        let conclusion = match answer {
            Answer::Passed if verdict.evidence.is_empty() => "has no checks",
            Answer::Passed
                if verdict.evidence.iter().any(|found| found.summary == steps::READ_LATER) =>
            {
                "holds so far; a reader goes through the request when the work is claimed"
            }
            Answer::Passed if run.job.awaits_last_look() => REST_AT_CLAIM,
            Answer::Passed => "would pass",
            Answer::Failed => "would fail",
            Answer::Undetermined
                if verdict.has(Outcome::Undetermined) || verdict.fault.is_some() =>
            {
                "cannot tell"
            }
            Answer::Undetermined => REST_AT_CLAIM,
        };
        let mut findings =
            evidence::verdict(&steps::other_checks(&workflow, &verdict), Detail::FULL);
        if steps::were_tried(&workflow, &verdict) {
            let how = steps::how_to_mend(&workflow, &run.job, false)
                .map_or(String::new(), |how| format!("{how}\n"));
            // "0 of 3 steps hold" would read as a failure.
            let heading =
                if run.job.awaits_last_look() { "Steps".into() } else { steps::progress(&run.job) };
            findings = format!("{findings}\n{heading}:\n{}\n{how}", steps::table(&run.job))
                .trim()
                .to_owned();
        }
        for remark in evidence::remarks(&verdict).into_iter().chain(acceptance::caveats(&run)) {
            findings += &format!("\nThe user would be told: {remark}");
        }
        let say = if session::is_agents_shell() { output::say_unmasked } else { output::say };
        say(format!("{findings}\nThe gate of `{state}` {conclusion}. Nothing was moved.")
            .trim_start());
        Ok(answer.exit_code())
    }
}
