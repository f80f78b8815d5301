//! The `steps` check: each step that was asked for holds, by a reader's opinion or by the agent's
//! lines.

pub(super) mod checks;
pub(super) mod claims;
mod commands;
mod lines;
mod product;
pub mod proof;
pub(super) mod reader;
pub(super) mod settle;
pub(super) mod sources;
mod suites;
pub(super) mod verification;

use anyhow::Result;

pub use self::reader::foresee;
pub use self::sources::pin_listed;
pub use self::suites::try_written_tests;
use super::{Context, Finding};
use crate::report::steps as wording;
use crate::report::text::count;
use crate::rules::request::proofs::Sheet;
use crate::rules::run::{Basis, Halt, Job, Outcome};
use crate::rules::workflow::StepsOptions;

/// The run's own record is read by every tool call, and the job has all of them.
const MOST_NAMED: usize = 10;

/// What holds the steps at this gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeldBy {
    Lines,
    /// The agent's lines, since the reader has failed.
    LinesInstead,
    Reading,
    /// A reading is due, and this is not the time for one.
    LaterReading,
}

/// The steps file, or the failure that keeps any step from being looked at.
pub fn sheet(context: &Context, options: &StepsOptions) -> Result<Sheet, Box<Finding>> {
    if let Some(steps) = context.job.oversized {
        let halt = Some(Halt::TooManySteps { steps });
        return Err(Finding { halt, ..Finding::failed(wording::oversized(steps)) }.into());
    }
    sources::read_sheet(context.project, &options.file, &context.job).map_err(|why| {
        Finding::failed(format!("{} cannot be read: {why}", options.file))
            .advise("Write it anew.")
            .into()
    })
}

pub fn finding(job: &Job, unsettled: settle::Unsettled) -> Finding {
    if !job.has_steps() {
        return Finding::new(Outcome::Skipped, "the list was set aside");
    }
    let lacking: Vec<String> = job.lacking().map(wording::line).collect();
    match (lacking.is_empty(), unsettled.awaits_judge) {
        (true, true) => Finding::new(
            Outcome::NotRun,
            "a model weighs the reasons when all else holds and the work is claimed",
        ),
        (true, false) => {
            Finding { basis: Some(basis(job)), ..Finding::passed(wording::progress(job)) }
        }
        (false, _) => {
            let mut finding = Finding::failed(wording::progress(job)).lacking(lacking);
            finding.missing.truncate(MOST_NAMED);
            Finding { halt: unsettled.halt, ..finding }
        }
    }
}

pub fn with_verification(job: &Job, of_steps: Finding) -> Finding {
    if !job.lacks_verification() {
        return of_steps;
    }
    let finding = match of_steps.outcome {
        Outcome::Failed => of_steps,
        _ => Finding { log: of_steps.log, ..Finding::failed(wording::progress(job)) },
    };
    finding.lacking(crate::report::verification::lacking(job).into_iter().take(MOST_NAMED))
}

fn basis(job: &Job) -> Basis {
    if job.held().any(|step| step.standing.status.is_verified()) {
        Basis::Proven
    } else if job.was_read() || job.held().next().is_some() {
        Basis::Judgement
    } else {
        Basis::AgentsWord
    }
}

pub fn too_few(job: &Job, options: &StepsOptions) -> Option<Finding> {
    let listed = job.required().count();
    (listed < options.min).then(|| {
        Finding::failed(format!(
            "{} lists {}, and needs at least {}",
            options.file,
            count(listed, "step"),
            options.min
        ))
        .advise(
            "Write the steps there as a numbered list, each a change that can be shown to be done.",
        )
    })
}

/// For a state that only lists the steps.
pub fn listed(job: &Job, options: &StepsOptions) -> Finding {
    let summary = format!("{} listed", count(job.steps.len(), "step"));
    too_few(job, options)
        .unwrap_or(Finding { basis: Some(Basis::AgentsWord), ..Finding::passed(summary) })
}
