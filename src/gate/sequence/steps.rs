//! The `steps` check in its turns: the steps are gathered, the reader is asked, the proofs are
//! tried, and then the verification items. Each turn is recorded before the next, which builds on
//! it.

use anyhow::Result;

use super::{Sequence, record};
use crate::gate::checks::judge;
use crate::gate::steps::reader::{self, Consulted, Early};
use crate::gate::steps::settle::{self, ListSetAside};
use crate::gate::steps::{self, HeldBy, checks, claims, sources, verification};
use crate::gate::{Context, Finding, Purpose, concerns};
use crate::report::steps as wording;
use crate::rules::reading;
use crate::rules::request;
use crate::rules::request::proofs::Sheet;
use crate::rules::run::{Halt, ItemStatus, Outcome, Reading};
use crate::rules::workflow::{Check, StepsOptions};

fn add_ticked(context: &mut Context) -> Result<()> {
    context.job.verification.iter_mut().for_each(|item| item.status = ItemStatus::Open);
    for (file, listed) in sources::ticked(context)? {
        request::add_steps(&mut context.job, listed, None);
        context.job.ticked_files.insert(file);
    }
    Ok(())
}

/// Gives the lists that are no steps.
fn add_planned(context: &mut Context, options: &StepsOptions, sheet: &Sheet) -> Vec<ListSetAside> {
    let set_aside = settle::set_aside(context, options, sheet);
    if let Some(listed) = sources::in_plan(context, &set_aside) {
        request::add_steps(&mut context.job, listed, None);
    }
    set_aside
}

/// The first two turns, on a copy of the context, while `running` have yet to end.
pub(super) fn read_early(
    mut context: Context,
    check: &Check,
    running: &[&Check],
) -> Result<Option<Early>> {
    let with_reader = check.kind.steps().and_then(|it| Some((it, context.run.reader(it)?)));
    let Some((options, reader)) = with_reader else {
        return Ok(None);
    };
    add_ticked(&mut context)?;
    let Ok(sheet) = steps::sheet(&context, options) else {
        return Ok(None);
    };
    add_planned(&mut context, options, &sheet);
    reader::ask_early(&context, check, reader, &sheet, running)
}

impl Sequence<'_> {
    pub(super) fn check_steps(&mut self, check: &Check, options: &StepsOptions) -> Result<Finding> {
        let context = &mut self.context;
        if !options.only_lists {
            add_ticked(context)?;
        }
        let sheet = match steps::sheet(context, options) {
            Ok(sheet) => sheet,
            Err(finding) => return Ok(*finding),
        };
        let set_aside = add_planned(context, options, &sheet);
        if options.only_lists {
            return Ok(steps::listed(&context.job, options));
        }

        let purpose = context.purpose;
        let held_by = self.consult_reader(check, options, &sheet)?;
        log::debug!("the steps are held by: {held_by:?}");
        if held_by == HeldBy::LaterReading {
            if purpose != Purpose::DryRun {
                return Ok(Finding::new(Outcome::NotRun, wording::READ_LATER));
            }
            if sheet.lines.is_empty() && !sheet.has_tried_items() {
                return Ok(Finding::new(Outcome::Skipped, wording::READ_LATER));
            }
        }
        let mut finding = self.prove_steps(check, options, &sheet, set_aside, held_by)?;
        // Code that was only rewritten may have lost its proof, and the reader can point again.
        let has_lapsed = self.context.job.steps.iter().any(reading::has_lapsed);
        if held_by == HeldBy::Reading && purpose.asks_models() && has_lapsed {
            self.consult_reader(check, options, &sheet)?;
            finding = self.prove_steps(check, options, &sheet, Vec::new(), held_by)?;
        }

        let context = &mut self.context;
        context.job.verification = verification::try_items(context, check, &sheet)?;
        let note = match held_by {
            HeldBy::LinesInstead => wording::no_reading(&context.job),
            HeldBy::Reading => wording::dropped(&context.job),
            HeldBy::Lines | HeldBy::LaterReading => None,
        };
        let finding = steps::with_verification(&context.job, finding);
        Ok(finding.noting(note).noting(checks::note_on_shipping(context)?))
    }

    fn prove_steps(
        &mut self,
        check: &Check,
        options: &StepsOptions,
        sheet: &Sheet,
        mut set_aside: Vec<ListSetAside>,
        held_by: HeldBy,
    ) -> Result<Finding> {
        if self.context.job.steps.is_empty() {
            let none = Finding::new(Outcome::Skipped, "there are no steps");
            return Ok(steps::too_few(&self.context.job, options).unwrap_or(none));
        }
        // Which items are work is the reader's to say.
        if held_by == HeldBy::Reading {
            set_aside.clear();
        }
        let (ruled, tried) = claims::rule(&self.context, check, sheet, &set_aside, held_by)?;
        record::remember(&mut self.context, check, tried.updates);

        let context = &mut self.context;
        let cases = settle::cases(&context.job, ruled, &set_aside);
        context.job.set_aside = set_aside.into_iter().map(|aside| aside.set_aside).collect();
        context.job.concerns =
            concerns::raise(context, None, settle::concerns(&context.job, &cases));
        let mut unsettled;
        (context.job.steps, unsettled) = settle::steps(context, &cases);
        if let Some(Halt::Obstacle { text: Some(text), doubt }) = &mut unsettled.halt
            && context.purpose == Purpose::Claim
        {
            *doubt = judge::question_obstacle(context, text);
        }
        let all_else_holds = context.job.lacking().next().is_none()
            && context.gathered.iter().all(|found| found.outcome.holds());
        if unsettled.awaits_judge && all_else_holds && context.purpose.asks_models() {
            context.job.concerns = concerns::ask_judge(context, check, None)?;
            (context.job.steps, unsettled) = settle::steps(context, &cases);
        }

        let job = &mut context.job;
        let held = job.held().filter(|step| !step.is_late).count();
        job.most_held = job.most_held.max(Some(held));
        let finding = Finding { log: tried.log, ..steps::finding(job, unsettled) };
        Ok(steps::too_few(job, options).unwrap_or(finding))
    }

    /// For a state that raises concerns and has no `steps` check of its own.
    pub(super) fn ask_reader_about_concerns(&mut self) -> Result<()> {
        self.context.gathered = self.evidence.iter().flatten().cloned().collect();
        if let Some((check, options)) = reader::for_concerns(&self.context) {
            self.consult_reader(check, options, &Sheet::default())?;
        }
        Ok(())
    }

    fn consult_reader(
        &mut self,
        check: &Check,
        options: &StepsOptions,
        sheet: &Sheet,
    ) -> Result<HeldBy> {
        let Some(reader) = self.context.run.reader(options) else {
            return Ok(HeldBy::Lines);
        };
        self.take_up_kept_reading();
        let early = self.ahead.reading.take();
        let held_by = match reader::consult(&self.context, check, reader, sheet, early)? {
            Consulted::NotNeeded => return Ok(HeldBy::Lines),
            Consulted::NotYet => return Ok(HeldBy::LaterReading),
            Consulted::Stands => {
                self.context.job.no_reading = None;
                return Ok(HeldBy::Reading);
            }
            Consulted::Read(reading) => {
                self.take_up(reading);
                HeldBy::Reading
            }
            Consulted::Failed(no_reading) => {
                log::debug!("there is no reading: {}", no_reading.why);
                self.context.job.no_reading = Some(no_reading);
                HeldBy::LinesInstead
            }
        };
        if self.context.purpose == Purpose::Command {
            self.context.project.keep_reading(self.context.run, &self.context.job)?;
        }
        Ok(held_by)
    }

    /// The gate of a command that waited stores the reading, and no step.
    fn take_up_kept_reading(&mut self) {
        reading::add_quoted_steps(&mut self.context.job);
        let Some(kept) = self.context.project.kept_reading(self.context.run) else {
            return;
        };
        let known = self.context.job.reading.clone().unwrap_or_default();
        let latest = kept.reading.unwrap_or_default();
        if latest.number < known.number {
            return;
        }
        if latest.number > known.number {
            self.context.pay(latest.cost_usd - known.cost_usd);
            self.take_up(latest);
        }
        let [kept_failures, own_failures] = [&kept.no_reading, &self.context.job.no_reading]
            .map(|failed| failed.as_ref().map_or(0, |failed| failed.attempts.len()));
        if kept_failures > own_failures {
            self.context.job.no_reading = kept.no_reading;
        }
    }

    fn take_up(&mut self, reading: Reading) {
        let job = &mut self.context.job;
        job.reading = Some(reading);
        job.no_reading = None;
        reading::add_quoted_steps(job);
        self.follow_reading();
    }
}
