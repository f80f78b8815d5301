//! The `steps` check: each step that was asked for holds, by a reader's opinion or by the agent's lines.

mod checks;
mod claims;
mod commands;
mod lines;
mod product;
pub mod proof;
mod reader;
mod settle;
mod sources;
mod suites;
mod verification;

use anyhow::Result;

use self::reader::Weigher;
pub use self::reader::{foresee, weigh_concerns};
pub use self::sources::pin_listed;
use super::{Bench, Finding, Purpose};
use crate::report::steps as wording;
use crate::report::text::count;
use crate::rules::reading;
use crate::rules::request::proofs::Sheet;
use crate::rules::run::{Basis, Halt, ItemStatus, Job, Outcome, Step, StepStatus};
use crate::rules::workflow::{Check, StepsOptions};

/// The run's own record is read by every tool call, and the job has all of them.
const MOST_NAMED: usize = 10;

pub fn check(bench: &mut Bench, check: &Check, options: &StepsOptions) -> Result<Finding> {
    if !options.only_lists {
        bench.job.verification.iter_mut().for_each(|item| item.status = ItemStatus::Open);
        sources::take_ticked(bench)?;
    }
    if let Some(steps) = bench.job.oversized {
        let finding = Finding::failed(wording::oversized(steps));
        return Ok(Finding { halt: Some(Halt::TooManySteps { steps }), ..finding });
    }
    let sheet = match sources::read_sheet(bench.gate.project, &options.file, &bench.job) {
        Ok(sheet) => sheet,
        Err(why) => {
            return Ok(Finding::failed(format!("{} cannot be read: {why}", options.file))
                .advise("Write it anew."));
        }
    };
    let set_aside = settle::set_aside(bench, options, &sheet);
    let is_planned = bench
        .gate
        .workflow
        .checks()
        .any(|check| check.kind.steps().is_some_and(|steps| steps.only_lists));
    if is_planned
        && bench.job.steps.iter().all(|step| set_aside.iter().any(|aside| aside.list == step.list))
    {
        sources::take_from_plan(bench);
    }
    if options.only_lists {
        return Ok(listed(&bench.job, options));
    }
    let weigher = reader::consult(bench, check, options, &sheet)?;
    match (weigher, bench.gate.purpose) {
        (Weigher::LaterReading, Purpose::Trial)
            if !sheet.lines.is_empty() || sheet.has_tried_items() => {}
        (Weigher::LaterReading, Purpose::Trial) => {
            return Ok(Finding::new(Outcome::Skipped, wording::READ_LATER));
        }
        (Weigher::LaterReading, _) => {
            return Ok(Finding::new(Outcome::NotRun, wording::READ_LATER));
        }
        _ => {}
    }
    let mut finding = weigh(bench, check, options, &sheet, set_aside, weigher)?;
    // Code that was only rewritten may have lost its proof, and the reader can point again.
    if weigher == Weigher::Reading
        && bench.gate.purpose.asks_models()
        && bench.job.steps.iter().any(reading::has_lapsed)
    {
        reader::consult(bench, check, options, &sheet)?;
        finding = weigh(bench, check, options, &sheet, Vec::new(), weigher)?;
    }
    verification::weigh(bench, check, &sheet)?;
    if bench.job.lacks_verification() {
        finding = lacking_verification(&bench.job, finding);
    }
    let notes = match weigher {
        Weigher::LinesInstead => wording::no_reading(&bench.job),
        Weigher::Reading => wording::dropped(&bench.job),
        Weigher::Lines | Weigher::LaterReading => None,
    };
    Ok(finding.noting(notes).noting(checks::note_on_shipping(bench)?))
}

fn weigh(
    bench: &mut Bench,
    check: &Check,
    options: &StepsOptions,
    sheet: &Sheet,
    set_aside: Vec<settle::ListSetAside>,
    weigher: Weigher,
) -> Result<Finding> {
    if bench.job.steps.is_empty() {
        return Ok(too_few(&bench.job, options)
            .unwrap_or(Finding::new(Outcome::Skipped, "there are no steps")));
    }
    // Which items are work is the reader's to say.
    let set_aside = if weigher == Weigher::Reading { Vec::new() } else { set_aside };
    let is_required = |step: &&Step| {
        step.standing.status != StepStatus::Waived
            && set_aside.iter().all(|aside| aside.list != step.list)
    };
    let steps: Vec<Step> = bench.job.steps.iter().filter(is_required).cloned().collect();
    let (ruled, log) = claims::rule(bench, check, sheet, &steps, weigher)?;
    let unsettled = settle::settle(bench, check, ruled, set_aside)?;
    let job = &mut bench.job;
    let held = job.held().filter(|step| !step.is_late).count();
    job.most_held = Some(held.max(job.most_held.unwrap_or(0)));
    Ok(too_few(job, options).unwrap_or_else(|| Finding { log, ..finding(job, unsettled) }))
}

fn finding(job: &Job, unsettled: settle::Unsettled) -> Finding {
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

fn lacking_verification(job: &Job, of_steps: Finding) -> Finding {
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

fn too_few(job: &Job, options: &StepsOptions) -> Option<Finding> {
    let listed = job.required().count();
    (listed < options.min).then(|| {
        Finding::failed(format!(
            "{} lists {}, and needs at least {}",
            options.file,
            count(listed as u64, "step"),
            options.min
        ))
        .advise(
            "Write the steps there as a numbered list, each a change that can be shown to be done.",
        )
    })
}

fn listed(job: &Job, options: &StepsOptions) -> Finding {
    let summary = format!("{} listed", count(job.steps.len() as u64, "step"));
    too_few(job, options)
        .unwrap_or(Finding { basis: Some(Basis::AgentsWord), ..Finding::passed(summary) })
}
