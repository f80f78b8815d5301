//! What an acceptance amounts to, in a workflow that holds runs to their steps.

use indexmap::{IndexMap, IndexSet};

use super::steps::numbers;
use super::text::{count, one_line};
use super::{evidence, verification};
use crate::rules::request;
use crate::rules::run::{Basis, Evidence, Job, Outcome, Run, Status, Step, StepSource, StepStatus};
use crate::rules::workflow::{CheckKind, Workflow};

const MOST_NAMED_CHECKS: usize = 4;

pub fn sentences(workflow: &Workflow, run: &Run) -> String {
    let job = &run.job;
    let unchecked = |why: &str| Some(format!("{why}, so the request itself was not checked"));
    let unchecked = match request::follow_ups(job) {
        _ if job.oversized.is_some() => unchecked("The list was too long"),
        _ if job.was_read() => {
            (!job.has_steps()).then(|| "The reader found no step in the request".into())
        }
        _ if !job.has_steps() => unchecked("No steps were listed"),
        _ if !job.has_steps_of_the_person() => unchecked("The steps are the agent's own"),
        0 => None,
        later => Some(format!(
            "What you said in {} with no list was not checked",
            count(later as u64, "later prompt")
        )),
    };
    let parts = [
        steps(job),
        uncounted(job),
        verification::sentence(job),
        checks(workflow, run),
        pages(workflow, run),
        size(run),
        unchecked,
    ];
    parts.into_iter().flatten().map(|sentence| format!(" {sentence}.")).collect()
}

fn steps(job: &Job) -> Option<String> {
    job.counted().next()?;
    let with = |status| -> Vec<usize> {
        job.counted()
            .filter(|step| step.standing.status == status)
            .map(|step| step.number)
            .collect()
    };
    let judged = if job.was_read() { "judged by the reader" } else { "on a model's judgement" };
    let held = [
        (StepStatus::Proven, "proven"),
        (StepStatus::Seen, "seen in the files"),
        (StepStatus::Judged, judged),
    ];
    let held = held
        .into_iter()
        .map(|(status, what)| (with(status).len(), what))
        .filter(|(steps, _)| *steps > 0);
    let held: Vec<String> = held.map(|(steps, what)| format!("{steps} {what}")).collect();
    let held = if held.is_empty() { String::new() } else { format!(": {}", held.join(", ")) };
    // The caveats name those that do not hold.
    Some(format!("{} of {}{held}", job.held().count(), count(job.counted().count() as u64, "step")))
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
    let (mut tests, mut declared, mut names, mut others) =
        (IndexMap::new(), 0, Vec::new(), Vec::new());
    // An override of some tests leaves the others standing.
    let has_held = |found: &&Evidence| {
        found.outcome == Outcome::Passed
            || (found.outcome == Outcome::Waived && found.tests_passed.is_some())
    };
    for check in workflow.checks() {
        let Some(found) = run.latest(&check.id).filter(has_held) else {
            continue;
        };
        let passed = found.tests_passed.filter(|_| !check.is_settled_by_one_pass());
        match (&check.kind, passed) {
            (CheckKind::Steps(_) | CheckKind::App(..), _) => {}
            (CheckKind::Tests(exec, _), Some(passed)) => {
                tests.insert((&exec.command, &exec.launch.dir), passed);
            }
            (CheckKind::DeclaredTests { .. }, Some(passed)) => declared = passed,
            // It fails as it did before, which a caveat says.
            (CheckKind::Run(_), _) if found.basis != Basis::Proven => {}
            (CheckKind::Run(exec), _) if names.len() < MOST_NAMED_CHECKS => {
                names.push(check.name.as_ref().map_or_else(
                    || format!("`{}`", one_line(&exec.command, 40)),
                    |name| one_line(name, 40),
                ));
            }
            _ => others.push(found.basis),
        }
    }
    // The declared tests are among the suite's.
    let tests = tests.values().sum::<u64>().max(declared);
    let total = tests + (names.len() + others.len()) as u64;
    let mut parts: Vec<String> =
        (tests > 0).then(|| count(tests, "test")).into_iter().chain(names).collect();
    if !others.is_empty() {
        parts.push(count(
            others.len() as u64,
            if parts.is_empty() { "check" } else { "other check" },
        ));
    }
    let (last, first) = parts.split_last()?;
    let all =
        if first.is_empty() { last.clone() } else { format!("{} and {last}", first.join(", ")) };
    let on_less =
        [Basis::Judgement, Basis::Person, Basis::AgentsWord].into_iter().filter_map(|basis| {
            let checks = others.iter().filter(|other| **other == basis).count();
            (checks > 0).then(|| format!(", {checks} of them on {}", evidence::basis(basis)))
        });
    Some(super::summary::capital(&format!(
        "{all} {}{}",
        if total == 1 { "passes" } else { "pass" },
        on_less.collect::<String>()
    )))
}

/// "The app starts, and 3 pages loaded: /, /about, /cart"
fn pages(workflow: &Workflow, run: &Run) -> Option<String> {
    let apps = workflow.checks().filter(|check| matches!(check.kind, CheckKind::App(..)));
    let passed = apps
        .filter_map(|check| run.latest(&check.id))
        .filter(|found| found.outcome == Outcome::Passed);
    let loaded: IndexSet<String> =
        passed.map(|found| super::pages::shortened(&found.summary)).collect();
    (!loaded.is_empty())
        .then(|| format!("The app starts, and {}", Vec::from_iter(loaded).join("; ")))
}

pub fn size(run: &Run) -> Option<String> {
    let size = run.job.size?;
    if size.files == 0 {
        return Some("No file changed".into());
    }
    let has_run_tests = run.evidence.iter().any(|found| found.tests_passed.is_some());
    let untested =
        if has_run_tests && !size.may_have_changed_tests { ", no test changed" } else { "" };
    Some(format!("{}, +{} −{}{untested}", count(size.files, "file"), size.added, size.removed))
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
    let of_steps = by_caveat.into_iter().map(|(caveat, steps)| match steps[..] {
        [number] => format!("{}: {}", label(&run.job.steps[number - 1]), one_line(caveat, 900)),
        _ => format!("{}: {}", named(&steps), one_line(caveat, 900)),
    });
    let is_job = |step: &Step| {
        matches!(step.source, StepSource::Plan | StepSource::TaskFile | StepSource::NamedFile)
    };
    let lists = run.job.steps.chunk_by(|one, other| one.list == other.list);
    let emptied = lists
        .filter(|list| is_job(&list[0]) && list.iter().all(|step| !step.standing.is_counted()));
    let emptied = emptied.map(|list| {
        let what = if list[0].source == StepSource::Plan { "plan" } else { "task file" };
        format!("every step of the {what} was set aside, so none of it was checked")
    });
    of_steps
        .chain(lists_set_aside(&run.job, true))
        .chain(emptied)
        .chain(verification::caveats(&run.job))
        .collect()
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
    let facts = job
        .concerns
        .iter()
        .filter(|concern| concern.asked_for.is_some())
        .map(|concern| &concern.fact);
    let facts = super::concerns::summed_up(facts.map(String::as_str).collect::<IndexSet<_>>());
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
