//! Asks the reader, when its latest answer no longer stands.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::gate::model::{self, Question};
use crate::gate::{Bench, Purpose, concerns, size};
use crate::hosts::headless::{Program, Role};
use crate::project::store::Project;
use crate::project::system::{environment, secrets};
use crate::report::reader::{self as wording, Material};
use crate::report::text::one_line;
use crate::rules::reading::{self, Answer, News, Questions};
use crate::rules::request::proofs::Sheet;
use crate::rules::run::{Evidence, Matter, NoReading, Outcome, Reading, Run};
use crate::rules::workflow::needs::Need;
use crate::rules::workflow::{Check, Reader, StepsOptions, Workflow};

/// A reader that hangs costs its whole time limit at each try.
const MOST_FAILURES: usize = 2;

/// What holds the steps at this gate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weigher {
    Lines,
    /// The agent's lines, since the reader has failed.
    LinesInstead,
    Reading,
    /// A reading is due, and this is not the time for one.
    LaterReading,
}

pub fn consult(
    bench: &mut Bench,
    check: &Check,
    options: &StepsOptions,
    sheet: &Sheet,
) -> Result<Weigher> {
    // A push outside a run has no request.
    let has_job = !bench.job.request.is_empty() || !bench.job.steps.is_empty();
    let Some(reader) = bench.run.reader(options).filter(|_| has_job) else {
        return Ok(Weigher::Lines);
    };
    take_up_kept_reading(bench);
    let since = news(bench, bench.job.reading.as_ref().map(|last| &last.matter));
    let Some(questions) = reading::questions(&bench.job, sheet, concerns::for_reader(bench), since)
    else {
        bench.job.no_reading = None;
        return Ok(Weigher::Reading);
    };
    if reading::is_small(&bench.job, size::of_change(bench)?.unwrap_or_default()) {
        return Ok(Weigher::Lines);
    }
    let program = program(bench.gate.workflow, bench.run, check, reader);
    if let Some(why) = why_it_cannot_start(&program, bench.span().is_ok()) {
        bench.job.no_reading = Some(NoReading { why, attempts: Vec::new() });
        return Ok(Weigher::LinesInstead);
    }
    let failures = bench.job.no_reading.clone().map(|failed| failed.attempts).unwrap_or_default();
    if failures.len() >= MOST_FAILURES || news(bench, failures.last()) == News::Nothing {
        return Ok(Weigher::LinesInstead);
    }
    let commands_hold =
        bench.gathered.iter().all(|found| found.outcome.holds() || found.has_only_concerns);
    if !commands_hold || !bench.gate.purpose.asks_models() {
        return Ok(Weigher::LaterReading);
    }
    let matter = Matter { tree: bench.mark.tree.clone(), parts: bench.job.request.len() };
    match (
        ask(bench, check, reader, &program, &questions, matter.clone()),
        bench.job.reading.clone(),
    ) {
        (Ok(reading), _) => take_up(bench, reading),
        // What it found missing must not pass because it failed to hear the agent's answer.
        (Err(_), Some(mut last)) if questions.news == News::Nothing => {
            questions.note_in(&mut last, &bench.job);
            take_up(bench, last);
        }
        (Err(error), _) => {
            let why = one_line(&format!("{error:#}"), 300);
            bench.job.no_reading =
                Some(NoReading { why, attempts: [failures, vec![matter]].concat() });
        }
    }
    if bench.gate.purpose == Purpose::Command {
        bench.gate.project.keep_reading(bench.run, &bench.job)?;
    }
    Ok(if bench.job.no_reading.is_some() { Weigher::LinesInstead } else { Weigher::Reading })
}

/// For a state that raises concerns and has no `steps` check of its own.
pub fn weigh_concerns(bench: &mut Bench) -> Result<()> {
    let (workflow, run) = (bench.gate.workflow, bench.run);
    let is_due = bench.gathered.iter().any(|found| found.has_only_concerns)
        && !concerns::for_reader(bench).is_empty()
        && !run.state(workflow).write.is_read_only();
    let has_reader = |(_, options): &(&Check, &StepsOptions)| run.reader(options).is_some();
    let mut checks = workflow.checks().filter_map(|check| Some((check, check.kind.steps()?)));
    match checks.find(has_reader) {
        Some((check, options)) if is_due => {
            consult(bench, check, options, &Sheet::default()).map(drop)
        }
        _ => Ok(()),
    }
}

/// For a run that is about to begin, so that the agent is asked for lines at once if no reader will come.
pub fn foresee(project: &Project, workflow: &Workflow, run: &Run) -> Option<NoReading> {
    let (check, reader) =
        workflow.checks().find_map(|check| Some((check, run.reader(check.kind.steps()?)?)))?;
    let why =
        why_it_cannot_start(&program(workflow, run, check, reader), project.checkout.is_some())?;
    Some(NoReading { why, attempts: Vec::new() })
}

fn program(workflow: &Workflow, run: &Run, check: &Check, reader: &Reader) -> Program {
    reader.command.clone().map_or_else(|| model::program(workflow, run, check).0, Program::Command)
}

fn why_it_cannot_start(program: &Program, has_git: bool) -> Option<String> {
    if !has_git {
        return Some("without git there is no diff to read".into());
    }
    let Program::Known(agent) = program else {
        return None;
    };
    let is_missing =
        Need::Agent(*agent).programs().iter().all(|name| environment::find_program(name).is_none());
    is_missing.then(|| format!("`{}` is not on PATH", agent.name()))
}

fn news(bench: &Bench, since: Option<&Matter>) -> News {
    match since {
        Some(matter) if matter.parts != bench.job.request.len() => News::Request,
        Some(matter) if bench.memory.are_alike(matter.tree.as_ref(), bench.mark.tree.as_ref()) => {
            News::Nothing
        }
        Some(_) => News::Tree,
        None => News::Request,
    }
}

fn take_up_kept_reading(bench: &mut Bench) {
    // The gate of a command that waited stores the reading, and no step.
    reading::add_quoted_steps(&mut bench.job);
    let Some(kept) = bench.gate.project.kept_reading(bench.run) else {
        return;
    };
    let (known, latest) =
        (bench.job.reading.clone().unwrap_or_default(), kept.reading.unwrap_or_default());
    if latest.number < known.number {
        return;
    }
    if latest.number > known.number {
        bench.memory.unbilled_usd += latest.cost_usd - known.cost_usd;
        take_up(bench, latest);
    }
    let failures =
        |failed: &Option<NoReading>| failed.as_ref().map_or(0, |failed| failed.attempts.len());
    if failures(&kept.no_reading) > failures(&bench.job.no_reading) {
        bench.job.no_reading = kept.no_reading;
    }
}

fn take_up(bench: &mut Bench, reading: Reading) {
    (bench.job.reading, bench.job.no_reading) = (Some(reading), None);
    reading::add_quoted_steps(&mut bench.job);
    concerns::follow_reading(bench);
}

fn ask(
    bench: &mut Bench,
    check: &Check,
    reader: &Reader,
    program: &Program,
    questions: &Questions,
    matter: Matter,
) -> Result<Reading> {
    (bench.gate.watch.on_check)("the reader");
    let change = model::change(bench, check)?;
    let concern = |id: &String| bench.job.concerns.iter().find(|concern| concern.id == *id);
    let has_passed =
        |found: &&Evidence| found.outcome == Outcome::Passed || found.has_only_concerns;
    let prompt = secrets::mask(&wording::prompt(&Material {
        job: &bench.job,
        questions,
        concerns: &Vec::from_iter(questions.concerns.iter().filter_map(concern)),
        passed: &Vec::from_iter(bench.gathered.iter().filter(has_passed)),
        change: &change,
        changed_since: &changed_since_reading(bench)?,
        has_app: bench.gate.workflow.app().is_some(),
    }));
    let cost_before = bench.memory.unbilled_usd;
    let question = Question { role: Role::Reader, prompt };
    let text =
        model::ask(bench, check, Some(program), &[question], reader.timeout)?.texts.remove(0)?;
    let request = secrets::mask(&bench.job.request_text().unwrap_or_default());
    let reading = model::extract::<Answer>(&text, "steps")?
        .into_reading(&bench.job, questions, matter, &request)?;
    Ok(Reading { cost_usd: reading.cost_usd + bench.memory.unbilled_usd - cost_before, ..reading })
}

fn changed_since_reading(bench: &Bench) -> Result<BTreeSet<String>> {
    let (trees, _, now) = bench.span()?;
    let Some(tree) = bench.job.reading.as_ref().and_then(|reading| reading.matter.tree.as_ref())
    else {
        return Ok(BTreeSet::new());
    };
    Ok(trees.changes(tree, now)?.into_iter().map(|change| change.path).collect())
}
