//! How a run stands, for a person. Nothing short of acceptance may read like success.

use indexmap::IndexSet;

use super::brief::pipeline;
use super::evidence::{self, Detail};
use super::summary::Tone;
use super::text::{count, cut, indent, join, listed, one_line};
use super::{acceptance, halt, steps, verification};
use crate::rules::policy::Scope;
use crate::rules::run::{Basis, Excuse, Halt, Outcome, Override, Run, Status};
use crate::rules::workflow::{Check, Workflow, WriteScope};

const MOST_LINES: usize = 12;
const MOST_NOTES: usize = 5;
const UNCOVERED: &str = "no check passed, since none covers these files";

/// For a session, where most runs are small: an acceptance with nothing more to tell takes one
/// line.
pub fn at_stop(workflow: &Workflow, run: &Run) -> String {
    let is_plain = run.status == Status::Accepted
        && (caveats(workflow, run).is_empty() || is_only_uncovered(workflow, run))
        && !has_lists(run)
        && run.state(workflow).prompt.is_none();
    if !is_plain {
        return outcome(workflow, run);
    }
    join([format!("agnt: {}", headline(workflow, run)), notes(workflow, run, Vec::new())], "\n")
}

/// How a run that is halted or has ended stands, in full.
pub fn outcome(workflow: &Workflow, run: &Run) -> String {
    let job = &run.job;
    let mut of_steps = steps::left_for_the_person(job);
    of_steps.truncate(MOST_LINES);
    if run.status == Status::Accepted {
        of_steps.extend(verification::left_for_the_person(job));
    } else if (job.most_held.is_some() && job.lacking().next().is_some())
        || job.lacks_verification()
    {
        of_steps.insert(
            0,
            format!("{}.\n{}", steps::progress(job), steps::lacking(job, MOST_LINES, true)),
        );
    }
    compose(workflow, run, of_steps, acceptance::notes_on_steps(job).collect())
}

/// The same with every step in it, each beside its note.
pub(super) fn outcome_with_all_steps(workflow: &Workflow, run: &Run) -> String {
    let heading =
        if run.status == Status::Accepted { "Steps".into() } else { steps::progress(&run.job) };
    let table = has_lists(run).then(|| format!("{heading}:\n{}", steps::table(&run.job)));
    compose(workflow, run, Vec::from_iter(table), Vec::new())
}

fn compose(
    workflow: &Workflow,
    run: &Run,
    of_steps: Vec<String>,
    notes_on_steps: Vec<String>,
) -> String {
    let mut lines = vec![format!("agnt: {}", headline(workflow, run)), pipeline(workflow, run)];
    lines.extend(halt::why(workflow, run).map(|why| format!("Why: {why}")));
    if let Some(verdict) = &run.verdict
        && !matches!(
            run.halt,
            None | Some(Halt::Paused { .. } | Halt::Cancelled { .. } | Halt::Approval { .. })
        )
    {
        let lacking = evidence::lacking(&steps::other_checks(workflow, verdict), Detail::BRIEF);
        lines.push(indent(&lacking, "  "));
    }
    lines.extend(of_steps);
    let caveats = match run.status {
        Status::Accepted => caveats_apart(workflow, run),
        _ => acceptance::caveats(run),
    };
    lines.extend(cut(
        caveats.iter().map(|caveat| format!("Caveat: {caveat}.")),
        MOST_LINES,
        in_report,
    ));
    lines.push(notes(workflow, run, notes_on_steps));
    let state = run.state(workflow);
    if state.kind.is_end()
        && let Some(prompt) = &state.prompt
    {
        lines.push(format!("The workflow says: {}", one_line(prompt, 400)));
    }
    lines.extend(halt::next(run).map(|next| format!("Next: {next}")));
    if matches!(run.halt, Some(Halt::Cancelled { .. })) && !run.is_driven() && run.session.is_some()
    {
        lines.push("agnt is now off in that session; `agnt on` switches it on again.".into());
    }
    lines.push(format!("Report: {}/report.md", run.folder()));
    if run.is_driven() && run.status.is_halted() {
        lines.push(format!("What the agent said: {}/agent*.log", run.folder()));
    }
    join(lines, "\n")
}

fn has_lists(run: &Run) -> bool {
    run.job.has_steps() || !run.job.verification.is_empty()
}

fn in_report(more: usize) -> String {
    format!("The report has {more} more.")
}

/// The verdict on one line.
pub(super) fn headline(workflow: &Workflow, run: &Run) -> String {
    if run.status != Status::Accepted {
        let verified = if run.status.is_live() { "not verified yet" } else { "NOT verified" };
        let state = one_line(&run.current_state, 80);
        return format!("{} in state `{state}`. The work is {verified}.", run.status.name());
    }
    if is_only_uncovered(workflow, run) {
        if run.job.size.is_some_and(|size| size.files == 0) {
            return "accepted, but no file changed, so nothing was checked.".into();
        }
        return join([Some(format!("accepted, but {UNCOVERED}")), acceptance::size(run)], ". ")
            + ".";
    }
    let caveats = caveats(workflow, run);
    let has_steps = workflow.steps_file().is_some();
    let accepted = match (caveats.is_empty(), has_steps) {
        (true, _) => "accepted".into(),
        (false, true) => "accepted, with caveats".into(),
        (false, false) => format!("accepted, but {}", caveats.join("; ")),
    };
    let grounds = if has_steps { acceptance::sentences(workflow, run) } else { passed_checks(run) };
    join([accepted, grounds], ". ") + "."
}

/// The status in a few words, for a list or a status line.
pub fn label(workflow: &Workflow, run: &Run) -> String {
    match run.status {
        Status::Accepted if !run.overrides.is_empty() => "accepted with override".into(),
        Status::Accepted if !has_passed(run) => "accepted, no check passed".into(),
        Status::Accepted if !changed_protected(workflow, run).is_empty() => {
            "accepted, protected file changed".into()
        }
        Status::Accepted if !caveats(workflow, run).is_empty() => {
            "accepted, partly unverified".into()
        }
        Status::Accepted if run.job.left_for_the_person().next().is_some() => {
            "accepted, part is left for you".into()
        }
        status => status.name().into(),
    }
}

/// Only an acceptance that has proof and no caveat looks like success.
pub(super) fn tone(workflow: &Workflow, run: &Run) -> Tone {
    match (run.status, &run.halt) {
        (Status::Accepted, _)
            if passed_on(run, Basis::Proven) > 0 && caveats(workflow, run).is_empty() =>
        {
            Tone::Good
        }
        (Status::Accepted, _) => Tone::Qualified,
        (status, Some(halt)) if !status.is_live() => halt::tone(halt),
        _ => Tone::Plain,
    }
}

fn has_passed(run: &Run) -> bool {
    run.evidence.iter().any(|found| found.outcome == Outcome::Passed)
}

fn passed_on(run: &Run, basis: Basis) -> usize {
    run.evidence
        .iter()
        .filter(|found| found.outcome == Outcome::Passed && found.basis == basis)
        .count()
}

/// "3 checks passed: 2 proven, 1 on the agent's word"
fn passed_checks(run: &Run) -> String {
    let mut total = 0;
    let mut parts = Vec::new();
    for basis in [Basis::Proven, Basis::Judgement, Basis::Person, Basis::AgentsWord] {
        let passed = passed_on(run, basis);
        total += passed;
        parts.push((passed > 0).then(|| format!("{passed} {}", evidence::resting_on(basis))));
    }
    if total == 0 {
        return String::new();
    }
    format!("{} passed: {}", count(total, "check"), join(parts, ", "))
}

pub fn caveats(workflow: &Workflow, run: &Run) -> Vec<String> {
    let mut caveats = Vec::new();
    for waiver in &run.overrides {
        let by = one_line(&waiver.signature.by, 80);
        let note = one_line(waiver.signature.note.as_deref().unwrap_or_default(), 200);
        caveats.push(format!("with an override: {by} waived {} (\"{note}\")", waived(waiver)));
    }
    let of_checks = run.evidence.iter().flat_map(|found| found.caveats.clone());
    caveats.extend(of_checks.collect::<IndexSet<_>>());
    caveats.extend(acceptance::caveats(run));
    let has_passing_tests = run.evidence.iter().any(|found| found.tests_passed > Some(0));
    // An override has said that already.
    if run.status == Status::Accepted
        && !has_passed(run)
        && !has_passing_tests
        && run.overrides.is_empty()
    {
        let unchecked = "no check passed, so this rests on the agent's word alone";
        caveats.push(if run.is_uncovered() { UNCOVERED } else { unchecked }.into());
    }
    let changed = changed_protected(workflow, run);
    if !changed.is_empty() {
        caveats.push(format!(
            "the protected {} changed during the run, in a way not held against the agent",
            listed(changed)
        ));
    }
    caveats.extend(run.memory.unmergeable.iter().chain(&run.memory.crash).cloned());
    caveats.extend(
        run.memory.unfinished.map(|what| format!("git is in the middle of a {}", what.name())),
    );
    if !run.unverified.is_empty() {
        caveats
            .push(format!("{} came from an older state file, unverified", listed(&run.unverified)));
    }
    let has_limits = !workflow.protect.is_empty()
        || !run.memory.scripts.is_empty()
        || workflow.states().iter().any(|state| !matches!(state.write, WriteScope::Anywhere));
    if run.memory.origin.is_none() && has_limits {
        caveats.push("without git, stray changes went unchecked".into());
    }
    caveats
}

/// The caveats that the headline has no room for.
pub(super) fn caveats_apart(workflow: &Workflow, run: &Run) -> Vec<String> {
    let is_apart = run.status == Status::Accepted
        && workflow.steps_file().is_some()
        && !is_only_uncovered(workflow, run);
    if is_apart { caveats(workflow, run) } else { Vec::new() }
}

/// Whether the one thing to say against the run is that no check covers its files.
fn is_only_uncovered(workflow: &Workflow, run: &Run) -> bool {
    run.is_uncovered() && !run.job.has_steps() && caveats(workflow, run).len() == 1
}

/// The checks rest on these files, so even an excused change to one qualifies the result.
fn changed_protected<'a>(workflow: &Workflow, run: &'a Run) -> Vec<&'a String> {
    let scope = Scope::of(workflow, run);
    let excused =
        run.memory.excused.iter().filter(|(_, excused)| excused.why != Excuse::Overridden);
    excused.map(|(path, _)| path).filter(|path| scope.protects(path)).collect()
}

pub fn waived(waiver: &Override) -> String {
    let things = join(waiver.listed.iter().flatten().map(|thing| one_line(thing, 200)), "; ");
    let only = if things.is_empty() { "" } else { ", only for: " };
    format!("{}{only}{things}", listed(&waiver.waived))
}

fn notes(workflow: &Workflow, run: &Run, on_steps: Vec<String>) -> String {
    let notes_of = |is_wanted: fn(&Check) -> bool| {
        let checks = workflow
            .checks()
            .filter(move |check| is_wanted(check) && !check.is_settled_by_one_pass());
        checks.filter_map(|check| run.latest(&check.id)).flat_map(|found| found.notes.clone())
    };
    let mut notes: IndexSet<String> = notes_of(|check| check.kind.steps().is_some()).collect();
    // A passed check's notes are where an edited assertion shows, and few open the report of a
    // success.
    if run.status == Status::Accepted {
        notes.extend(on_steps.into_iter().chain(acceptance::asked_for(&run.job)));
        notes.extend(notes_of(|check| check.kind.row().shows_notes));
    }
    let set_aside =
        acceptance::lists_set_aside(&run.job, false).map(|note| format!("Note: {note}."));
    let notes = notes.iter().map(|note| format!("Note: {}", one_line(note, 500)));
    join(set_aside.chain(cut(notes, MOST_NOTES, in_report)), "\n")
}
