//! Asks the reader, when its latest answer no longer stands.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::Result;

use crate::gate::checks::loosened;
use crate::gate::model::{self, Answers, Question};
use crate::gate::suite::old_tests::Tool;
use crate::gate::trial::Trial;
use crate::gate::{Context, concerns, size, suite};
use crate::hosts;
use crate::hosts::headless::{Program, Role};
use crate::project::store::Project;
use crate::project::system::secrets;
use crate::report::reader::{self as wording, Material};
use crate::report::text::one_line;
use crate::rules::reading::{self, Answer, News, Questions};
use crate::rules::request::proofs::Sheet;
use crate::rules::run::{Evidence, Matter, NoReading, Outcome, Reading, Run};
use crate::rules::workflow::{Check, CheckId, CheckKind, Reader, StepsOptions, Workflow};

/// A reader that hangs costs its whole time limit at each try.
const MOST_FAILURES: usize = 2;

pub enum Consulted {
    /// The job is too small.
    NotNeeded,
    /// A reading is due, and this is not the time for one.
    NotYet,
    /// The latest reading has nothing to add.
    Stands,
    Read(Reading),
    Failed(NoReading),
}

/// A reading that is to be made.
struct Due {
    questions: Questions,
    matter: Matter,
    program: Program,
    /// Those that failed.
    attempts: Vec<Matter>,
}

/// An answer that was asked for while the commands still ran.
pub struct Early {
    questions: Questions,
    tree: String,
    /// The checks of which the reader was told that they pass.
    passed: Vec<CheckId>,
    answers: Answers,
}

/// Breaks off with what stands instead, where the reader is not to be asked now.
fn due(
    context: &Context,
    check: &Check,
    reader: &Reader,
    sheet: &Sheet,
) -> Result<ControlFlow<Consulted, Due>> {
    let job = &context.job;
    // A push outside a run has no request.
    if job.request.is_empty() && job.steps.is_empty() {
        return Ok(Break(Consulted::NotNeeded));
    }
    let since = news(context, job.reading.as_ref().map(|last| &last.matter));
    let Some(questions) = reading::questions(job, sheet, concerns::for_reader(context), since)
    else {
        return Ok(Break(Consulted::Stands));
    };
    if reading::is_small(job, size::of_change(context)?.unwrap_or_default()) {
        return Ok(Break(Consulted::NotNeeded));
    }
    let program = program(context.workflow, context.run, check, reader);
    if let Some(why) = why_it_cannot_start(&program, context.span().is_ok()) {
        return Ok(Break(Consulted::Failed(NoReading { why, attempts: Vec::new() })));
    }
    let mut attempts = Vec::new();
    if let Some(failed) = &job.no_reading {
        attempts = failed.attempts.clone();
        if attempts.len() >= MOST_FAILURES || news(context, attempts.last()) == News::Nothing {
            return Ok(Break(Consulted::Failed(failed.clone())));
        }
    }
    if !context.only_concerns_stand() || !context.purpose.asks_models() {
        return Ok(Break(Consulted::NotYet));
    }
    let matter = Matter { tree: context.mark.tree.clone(), parts: job.request.len() };
    Ok(Continue(Due { questions, matter, program, attempts }))
}

/// Not if `running` may raise a concern, which the reader would have to hear of.
pub fn ask_early(
    context: &Context,
    check: &Check,
    reader: &Reader,
    sheet: &Sheet,
    running: &[&Check],
) -> Result<Option<Early>> {
    let Continue(due) = due(context, check, reader, sheet)? else {
        return Ok(None);
    };
    let (_, start, now) = context.span()?;
    let trial = Trial::since(context, check, start)?;
    let may_raise_concerns = |check: &&Check| match &check.kind {
        CheckKind::Tests(exec, _) => suite::may_raise_concerns(&trial, exec),
        CheckKind::Run(exec) => {
            !loosened::old_settings(&trial, exec, Tool::Linter).altered.is_empty()
        }
        _ => false,
    };
    if !due.questions.concerns.is_empty() || running.iter().any(may_raise_concerns) {
        return Ok(None);
    }
    let answers = ask(context, check, reader, &due)?;
    let passed = passed(context).map(|found| found.check.clone()).collect();
    Ok(Some(Early { questions: due.questions, tree: now.to_owned(), passed, answers }))
}

impl Early {
    /// Whether the reader would be asked just the same now. It is shown nothing that a check wrote.
    fn fits(&self, context: &Context, due: &Due) -> bool {
        let since = context.span().and_then(|(trees, _, now)| trees.changes(&self.tree, now));
        let is_work = |path: &String| context.work().any(|change| change.path == *path);
        self.questions == due.questions
            && self.passed.iter().all(|id| passed(context).any(|found| found.check == *id))
            && since
                .is_ok_and(|since| since.iter().all(|it| it.before.is_none() && !is_work(&it.path)))
    }
}

pub fn consult(
    context: &Context,
    check: &Check,
    reader: &Reader,
    sheet: &Sheet,
    early: Option<Early>,
) -> Result<Consulted> {
    let due = match due(context, check, reader, sheet)? {
        Continue(due) => due,
        Break(consulted) => return Ok(consulted),
    };
    let answers = match early {
        Some(early) if early.fits(context, &due) => Ok(early.answers),
        _ => {
            ask(context, check, reader, &due).and_then(|answers| answers.of_unchanged_tree(context))
        }
    };
    let error = match answers.and_then(|answers| into_reading(context, answers, &due)) {
        Ok(reading) => return Ok(Consulted::Read(reading)),
        Err(error) => error,
    };
    let job = &context.job;
    let Due { questions, matter, mut attempts, .. } = due;
    // What it found missing must not pass because it failed to hear the agent's answer.
    if questions.news == News::Nothing
        && let Some(mut last) = job.reading.clone()
    {
        questions.note_in(&mut last, job);
        return Ok(Consulted::Read(last));
    }
    attempts.push(matter);
    Ok(Consulted::Failed(NoReading { why: one_line(&format!("{error:#}"), 300), attempts }))
}

/// The check whose reader is to hear of this gate's concerns, if any are for it.
pub fn for_concerns<'a>(context: &Context<'a>) -> Option<(&'a Check, &'a StepsOptions)> {
    let Context { workflow, run, .. } = *context;
    if !context.gathered.iter().any(|found| found.has_only_concerns)
        || concerns::for_reader(context).is_empty()
        || run.state(workflow).write.is_read_only()
    {
        return None;
    }
    let mut checks = workflow.checks().filter_map(|check| Some((check, check.kind.steps()?)));
    checks.find(|(_, options)| run.reader(options).is_some())
}

/// For a run that is about to begin, so that the agent is asked for lines at once if no reader will
/// come.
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
    let is_missing = !hosts::of(*agent).is_installed();
    is_missing.then(|| format!("`{}` is not on PATH", agent.name()))
}

fn news(context: &Context, since: Option<&Matter>) -> News {
    match since {
        Some(matter) if matter.parts != context.job.request.len() => News::Request,
        Some(matter) if context.is_current(matter.tree.as_ref()) => News::Nothing,
        Some(_) => News::Tree,
        None => News::Request,
    }
}

fn passed<'a>(context: &'a Context) -> impl Iterator<Item = &'a Evidence> {
    context
        .gathered
        .iter()
        .filter(|found| found.outcome == Outcome::Passed || found.has_only_concerns)
}

fn ask(context: &Context, check: &Check, reader: &Reader, due: &Due) -> Result<Answers> {
    let Due { questions, program, .. } = due;
    let _running = context.announce("the reader");
    let change = model::change(context, check)?;
    let concern = |id: &String| context.job.concerns.iter().find(|concern| concern.id == *id);
    let prompt = secrets::mask(&wording::prompt(&Material {
        job: &context.job,
        questions,
        concerns: &Vec::from_iter(questions.concerns.iter().filter_map(concern)),
        passed: &Vec::from_iter(passed(context)),
        change: &change,
        changed_since: &changed_since_reading(context)?,
        has_app: context.workflow.app().is_some(),
    }));

    let question = Question { role: Role::Reader, prompt };
    model::ask(context, check, Some(program), &[question], reader.timeout)
}

fn into_reading(context: &Context, mut answers: Answers, due: &Due) -> Result<Reading> {
    let text = answers.texts.remove(0)?;
    let request = secrets::mask(&context.job.request_text().unwrap_or_default());
    let reading = model::extract::<Answer>(&text, "steps")?.into_reading(
        &context.job,
        &due.questions,
        due.matter.clone(),
        &request,
    )?;
    Ok(Reading { cost_usd: reading.cost_usd + answers.cost_usd, ..reading })
}

fn changed_since_reading(context: &Context) -> Result<BTreeSet<String>> {
    let (trees, _, now) = context.span()?;
    let Some(tree) = context.job.reading.as_ref().and_then(|reading| reading.matter.tree.as_ref())
    else {
        return Ok(BTreeSet::new());
    };
    Ok(trees.changes(tree, now)?.into_iter().map(|change| change.path).collect())
}
