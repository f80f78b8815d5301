//! What an acceptance amounts to, in a workflow that holds runs to their steps.

use indexmap::{IndexMap, IndexSet};

use super::steps::numbers;
use super::text::{capital, count, files_and_lines, join, one_line};
use super::{evidence, verification};
use crate::rules::request;
use crate::rules::run::{Basis, Job, Outcome, Run, Status, Step, StepSource, StepStatus};
use crate::rules::workflow::{CheckKind, Workflow};

const MOST_NAMED_CHECKS: usize = 4;

pub(super) fn sentences(workflow: &Workflow, run: &Run) -> String {
    let job = &run.job;
    let sentences = [
        steps(job),
        uncounted(job),
        verification::sentence(job),
        checks(workflow, run),
        pages(workflow, run),
        size(run),
        unchecked(job),
    ];
    join(sentences, ". ")
}

fn steps(job: &Job) -> Option<String> {
    job.counted().next()?;
    let judged = if job.was_read() { "judged by the reader" } else { "on a model's judgement" };
    let kinds = [
        (StepStatus::Proven, "proven"),
        (StepStatus::Seen, "seen in the files"),
        (StepStatus::Judged, judged),
    ];
    let held = kinds.map(|(status, what)| {
        let steps = job.held().filter(|step| step.standing.status == status).count();
        (steps > 0).then(|| format!("{steps} {what}"))
    });
    // The caveats name those that do not hold.
    Some(join([share_of_steps(job), join(held, ", ")], ": "))
}

/// "5 of 6 steps"
pub(super) fn share_of_steps(job: &Job) -> String {
    format!("{} of {}", job.held().count(), count(job.counted().count(), "step"))
}

fn unchecked(job: &Job) -> Option<String> {
    let why = if job.oversized.is_some() {
        "The list was too long"
    } else if job.was_read() {
        return (!job.has_steps()).then(|| "The reader found no step in the request".into());
    } else if !job.has_steps() {
        "No steps were listed"
    } else if !job.has_steps_of_the_person() {
        "The steps are the agent's own"
    } else {
        let later = request::follow_ups(job);
        return (later > 0).then(|| {
            format!(
                "What you said in {} with no list was not checked",
                count(later, "later prompt")
            )
        });
    };
    Some(format!("{why}, so the request itself was not checked"))
}

/// The steps that are left for the person have lines of their own.
fn uncounted(job: &Job) -> Option<String> {
    let kinds = [
        (StepStatus::Already, "already so"),
        (StepStatus::NotWork, "not work"),
        (StepStatus::Skipped, "you took it back"),
    ];
    let mut parts = Vec::new();
    for (status, why) in kinds {
        let steps = job
            .required()
            .filter(|step| step.standing.status == status && !step.standing.is_counted());
        let (quoted, listed): (Vec<&Step>, Vec<&Step>) =
            steps.partition(|step| step.source == StepSource::Reader);
        let listed: Vec<usize> = listed.iter().map(|step| step.number).collect();
        parts.extend((!listed.is_empty()).then(|| format!("{} ({why})", named(&listed))));
        parts.extend(quoted.iter().map(|step| format!("\"{}\" ({why})", one_line(&step.text, 60))));
    }
    (!parts.is_empty()).then(|| format!("Not counted: {}", parts.join("; ")))
}

/// "297 tests and lint pass"
fn checks(workflow: &Workflow, run: &Run) -> Option<String> {
    let mut suites = IndexMap::new();
    let mut declared = 0;
    let mut names = Vec::new();
    let mut others = Vec::new();
    for check in workflow.checks() {
        let Some(found) = run.latest(&check.id) else {
            continue;
        };
        match found.outcome {
            Outcome::Passed => {}
            // An override of some tests leaves the others standing.
            Outcome::Waived if found.tests_passed.is_some() => {}
            _ => continue,
        }
        let passed = if check.is_settled_by_one_pass() { None } else { found.tests_passed };
        match (&check.kind, passed) {
            (CheckKind::Steps(_) | CheckKind::App(..), _) => {}
            (CheckKind::Tests(exec, _), Some(passed)) => {
                suites.insert((&exec.command, &exec.launch.dir), passed);
            }
            (CheckKind::DeclaredTests { .. }, Some(passed)) => declared = passed,
            // It fails as it did before, which a caveat says.
            (CheckKind::Run(_), _) if found.basis != Basis::Proven => {}
            (CheckKind::Run(exec), _) if names.len() < MOST_NAMED_CHECKS => {
                names.push(match &check.name {
                    Some(name) => one_line(name, 40),
                    None => format!("`{}`", one_line(&exec.command, 40)),
                })
            }
            _ => others.push(found.basis),
        }
    }
    // The declared tests are among the suite's.
    passing(suites.values().sum::<u64>().max(declared), names, &others)
}

/// `others` has the basis of each check that is not named.
fn passing(tests: u64, mut names: Vec<String>, others: &[Basis]) -> Option<String> {
    let verb = if tests as usize + names.len() + others.len() == 1 { "passes" } else { "pass" };
    if tests > 0 {
        names.insert(0, count(tests, "test"));
    }
    if !others.is_empty() {
        names.push(count(others.len(), if names.is_empty() { "check" } else { "other check" }));
    }
    let last = names.pop()?;
    let mut sentence = format!("{} {verb}", join([names.join(", "), last], " and "));
    for basis in [Basis::Judgement, Basis::Person, Basis::AgentsWord] {
        let checks = others.iter().filter(|other| **other == basis).count();
        if checks > 0 {
            sentence += &format!(", {checks} of them {}", evidence::resting_on(basis));
        }
    }
    Some(capital(&sentence))
}

/// "The app starts, and 3 pages loaded: /, /about, /cart"
fn pages(workflow: &Workflow, run: &Run) -> Option<String> {
    let apps = workflow.checks().filter(|check| matches!(check.kind, CheckKind::App(..)));
    let passed = apps
        .filter_map(|check| run.latest(&check.id))
        .filter(|found| found.outcome == Outcome::Passed);
    let loaded: IndexSet<String> =
        passed.map(|found| super::pages::shortened(&found.summary)).collect();
    (!loaded.is_empty()).then(|| format!("The app starts, and {}", join(loaded, "; ")))
}

pub fn size(run: &Run) -> Option<String> {
    let size = run.job.size?;
    if size.files == 0 {
        return Some("No file changed".into());
    }
    let has_run_tests = run.evidence.iter().any(|found| found.tests_passed.is_some());
    let untested =
        if has_run_tests && !size.may_have_changed_tests { ", no test changed" } else { "" };
    Some(files_and_lines(size.files, size.added, size.removed) + untested)
}

pub fn caveats(run: &Run) -> Vec<String> {
    let mut by_caveat: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for step in run.job.required() {
        let is_open = matches!(step.standing.status, StepStatus::Open | StepStatus::Blocked);
        let unchecked =
            (is_open && run.status == Status::Accepted).then_some("no gate found a proof");
        if let Some(caveat) = unchecked.or(step.standing.caveat.as_deref()) {
            by_caveat.entry(caveat).or_default().push(step.number);
        }
    }
    let mut caveats = Vec::new();
    for (caveat, steps) in by_caveat {
        let steps = match steps[..] {
            [number] => label(&run.job.steps[number - 1]),
            _ => named(&steps),
        };
        caveats.push(format!("{steps}: {}", one_line(caveat, 900)));
    }
    caveats.extend(lists_set_aside(&run.job, true));
    for list in run.job.steps.chunk_by(|one, other| one.list == other.list) {
        let what = match list[0].source {
            StepSource::Plan => "plan",
            StepSource::TaskFile | StepSource::NamedFile => "task file",
            _ => continue,
        };
        if list.iter().all(|step| !step.standing.is_counted()) {
            caveats
                .push(format!("every step of the {what} was set aside, so none of it was checked"));
        }
    }
    caveats.extend(verification::caveats(&run.job));
    caveats
}

fn named(steps: &[usize]) -> String {
    format!("{} {}", if steps.len() == 1 { "step" } else { "steps" }, numbers(steps))
}

/// The person has never seen the number of a step that the reader found.
fn label(step: &Step) -> String {
    match step.source {
        StepSource::Reader => format!("step {}, \"{}\"", step.number, one_line(&step.text, 100)),
        _ => format!("step {}", step.number),
    }
}

pub fn notes_on_steps(job: &Job) -> impl Iterator<Item = String> {
    job.required()
        .filter_map(|step| Some(format!("{}: {}", label(step), step.standing.note.as_ref()?)))
}

/// The concerns that the request itself called for.
pub fn asked_for(job: &Job) -> impl Iterator<Item = String> {
    let asked_for = job.concerns.iter().filter(|concern| concern.asked_for.is_some());
    let facts = super::concerns::summed_up(
        asked_for.map(|concern| concern.fact.as_str()).collect::<IndexSet<_>>(),
    );
    facts.into_iter().map(|fact| format!("as your request calls for, {fact}"))
}

pub fn lists_set_aside(job: &Job, are_caveats: bool) -> impl Iterator<Item = String> {
    job.set_aside.iter().filter(move |aside| aside.is_caveat == are_caveats).map(|aside| {
        format!(
            "the agent set your list of {} aside as not steps: \"{}\"",
            aside.items,
            one_line(&aside.reason, 200)
        )
    })
}
