//! What a person is told. Nothing short of acceptance may read like success.

use indexmap::IndexSet;
use jiff::Timestamp;

use super::brief::pipeline;
use super::evidence::{self, Detail};
use super::text::{count, indent, listed, one_line};
use super::{acceptance, steps, verification};
use crate::rules::machine::{NoClaim, Unfit};
use crate::rules::run::Off;
use crate::rules::run::{Basis, Halt, Outcome, Run, Spend, Status, StepStatus};
use crate::rules::workflow::{Check, CheckKind, Span, StartMode, Workflow};

const MOST_LINES: usize = 12;
const MOST_NOTES: usize = 5;
const UNCOVERED: &str = "no check passed, since none covers these files";

/// How a run that is halted or has ended stands, in full.
pub fn outcome(workflow: &Workflow, run: &Run) -> String {
    let mut of_steps = Vec::new();
    let lacks_steps = run.job.most_held.is_some() && run.job.lacking().next().is_some();
    if run.status != Status::Accepted && (lacks_steps || run.job.lacks_verification()) {
        of_steps.push(format!(
            "{}.\n{}",
            steps::progress(&run.job),
            steps::lacking(&run.job, MOST_LINES, true)
        ));
    }
    of_steps.extend(steps::left_for_the_person(&run.job).into_iter().take(MOST_LINES));
    if run.status == Status::Accepted {
        of_steps.extend(verification::left_for_the_person(&run.job));
    }
    outcome_with(workflow, run, of_steps, acceptance::notes_on_steps(&run.job).collect())
}

/// The same with every step in it, each beside its note.
pub fn outcome_with_all_steps(workflow: &Workflow, run: &Run) -> String {
    let heading =
        if run.status == Status::Accepted { "Steps".into() } else { steps::progress(&run.job) };
    let table = (run.job.has_steps() || !run.job.verification.is_empty())
        .then(|| format!("{heading}:\n{}", steps::table(&run.job)));
    outcome_with(workflow, run, Vec::from_iter(table), Vec::new())
}

fn outcome_with(
    workflow: &Workflow,
    run: &Run,
    of_steps: Vec<String>,
    notes_on_steps: Vec<String>,
) -> String {
    let mut lines = vec![format!("agnt: {}", headline(workflow, run)), pipeline(workflow, run)];
    lines.extend(why(workflow, run).map(|why| format!("Why: {why}")));
    if let Some(verdict) = run.verdict.as_ref().filter(|_| shows_verdict(run)) {
        lines.push(indent(
            &evidence::lacking(&steps::other_checks(workflow, verdict), Detail::BRIEF),
            "  ",
        ));
    }
    lines.extend(of_steps);
    let apart = match run.status {
        Status::Accepted => caveats_apart(workflow, run),
        _ => acceptance::caveats(run),
    };
    lines.extend(apart.iter().take(MOST_LINES).map(|caveat| format!("Caveat: {caveat}.")));
    lines.extend(
        (apart.len() > MOST_LINES)
            .then(|| format!("The report has {} more.", apart.len() - MOST_LINES)),
    );
    lines.extend(notes(workflow, run, notes_on_steps));
    let state = run.state(workflow);
    lines.extend(
        state
            .prompt
            .as_ref()
            .filter(|_| state.kind.is_end())
            .map(|prompt| format!("The workflow says: {}", one_line(prompt, 400))),
    );
    lines.extend(next(run).map(|next| format!("Next: {next}")));
    if matches!(run.halt, Some(Halt::Cancelled { .. })) && !run.is_driven() && run.session.is_some()
    {
        lines.push("agnt is now off in that session; `agnt on` switches it on again.".into());
    }
    lines.push(format!("Report: {}/report.md", run.folder()));
    if run.is_driven() && run.status.is_halted() {
        lines.push(format!("What the agent said: {}/agent*.log", run.folder()));
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

/// For a session, where most runs are small: an acceptance with nothing more to tell takes one line.
pub fn at_stop(workflow: &Workflow, run: &Run) -> String {
    let has_doubts = !caveats(workflow, run).is_empty() && !is_only_uncovered(workflow, run);
    let has_lists = run.job.has_steps() || !run.job.verification.is_empty();
    if run.status != Status::Accepted
        || has_lists
        || has_doubts
        || run.state(workflow).prompt.is_some()
    {
        return outcome(workflow, run);
    }
    [format!("agnt: {}", headline(workflow, run))]
        .into_iter()
        .chain(notes(workflow, run, Vec::new()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The host shows every refused stop as a problem, so a step forward says what it is.
pub fn moved(workflow: &Workflow, run: &Run) -> String {
    let (state, pipeline) = (run.state(workflow), pipeline(workflow, run));
    match run.job.size.filter(|_| state.skip_under.is_some() && run.verdict.is_none()) {
        Some(size) => format!(
            "agnt: nothing is wrong. A change of this size ({}, +{} −{}) gets one more turn: {pipeline}",
            count(size.files, "file"),
            size.added,
            size.removed
        ),
        None => format!("agnt: {pipeline}"),
    }
}

fn notes(workflow: &Workflow, run: &Run, on_steps: Vec<String>) -> Vec<String> {
    let mut lines: Vec<String> =
        acceptance::lists_set_aside(&run.job, false).map(|note| format!("Note: {note}.")).collect();
    let notes_of = |is_wanted: &dyn Fn(&Check) -> bool| -> Vec<String> {
        let checks =
            workflow.checks().filter(|check| is_wanted(check) && !check.is_settled_by_one_pass());
        checks
            .filter_map(|check| run.latest(&check.id))
            .flat_map(|evidence| evidence.notes.clone())
            .collect()
    };
    let mut notes: IndexSet<String> =
        notes_of(&|check| check.kind.steps().is_some()).into_iter().collect();
    // A passed check's notes are where an edited assertion shows, and few open the report of a success.
    if run.status == Status::Accepted {
        notes.extend(on_steps.into_iter().chain(acceptance::asked_for(&run.job)));
        notes.extend(notes_of(&|check| {
            check.kind.test_options().is_some()
                || matches!(check.kind, CheckKind::Run(_) | CheckKind::App(..))
        }));
    }
    lines
        .extend(notes.iter().take(MOST_NOTES).map(|note| format!("Note: {}", one_line(note, 500))));
    lines.extend(
        (notes.len() > MOST_NOTES)
            .then(|| format!("The report has {} more.", notes.len() - MOST_NOTES)),
    );
    lines
}

/// Whether the one thing to say against the run is that no check covers its files.
fn is_only_uncovered(workflow: &Workflow, run: &Run) -> bool {
    run.is_uncovered() && !run.job.has_steps() && caveats(workflow, run).len() == 1
}

fn shows_verdict(run: &Run) -> bool {
    !matches!(
        run.halt,
        None | Some(Halt::Paused { .. } | Halt::Cancelled { .. } | Halt::Approval { .. })
    )
}

/// The caveats that the headline has no room for.
pub fn caveats_apart(workflow: &Workflow, run: &Run) -> Vec<String> {
    let is_apart = run.status == Status::Accepted
        && workflow.steps_file().is_some()
        && !is_only_uncovered(workflow, run);
    if is_apart { caveats(workflow, run) } else { Vec::new() }
}

/// The verdict on one line.
pub fn headline(workflow: &Workflow, run: &Run) -> String {
    let state = one_line(&run.current_state, 80);
    match run.status {
        Status::Accepted
            if is_only_uncovered(workflow, run)
                && run.job.size.is_some_and(|size| size.files == 0) =>
        {
            "accepted, but no file changed, so nothing was checked.".into()
        }
        Status::Accepted if is_only_uncovered(workflow, run) => {
            let size = acceptance::size(run).map_or(String::new(), |size| format!(" {size}."));
            format!("accepted, but {UNCOVERED}.{size}")
        }
        Status::Accepted if workflow.steps_file().is_some() => {
            let doubt = if caveats(workflow, run).is_empty() { "" } else { ", with caveats" };
            format!("accepted{doubt}.{}", acceptance::sentences(workflow, run))
        }
        Status::Accepted => {
            let caveats = caveats(workflow, run);
            let proof = proof(run).map_or(String::new(), |proof| format!(" {proof}."));
            match caveats.is_empty() {
                true => format!("accepted.{proof}"),
                false => format!("accepted, but {}.{proof}", caveats.join("; ")),
            }
        }
        status if status.is_live() => {
            format!("{} in state `{state}`. The work is not verified yet.", status.name())
        }
        status => format!("{} in state `{state}`. The work is NOT verified.", status.name()),
    }
}

/// The status in a few words, for a list or a status line.
pub fn label(workflow: &Workflow, run: &Run) -> String {
    match run.status {
        Status::Accepted if !run.overrides.is_empty() => "accepted with override".into(),
        Status::Accepted if proof(run).is_none() => "accepted, no check passed".into(),
        Status::Accepted if !changed_judges(workflow, run).is_empty() => {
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

fn proof(run: &Run) -> Option<String> {
    let passed = |basis| {
        run.evidence
            .iter()
            .filter(|evidence| evidence.outcome == Outcome::Passed && evidence.basis == basis)
            .count()
    };
    let bases = [Basis::Proven, Basis::Judgement, Basis::Person, Basis::AgentsWord]
        .map(|basis| (passed(basis), basis));
    let parts: Vec<String> = bases
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, basis)| {
            format!(
                "{number} {}{}",
                if *basis == Basis::Proven { "" } else { "on " },
                evidence::basis(*basis)
            )
        })
        .collect();
    let total: usize = bases.iter().map(|(number, _)| number).sum();
    (total > 0).then(|| format!("{} passed: {}", count(total as u64, "check"), parts.join(", ")))
}

/// The checks rest on these files, so even an excused change to one qualifies the result.
fn changed_judges<'a>(workflow: &Workflow, run: &'a Run) -> Vec<&'a String> {
    let scope = crate::rules::policy::Scope::of(workflow, run);
    let excused = run
        .memory
        .excused
        .iter()
        .filter(|(_, excused)| excused.why != crate::rules::run::Excuse::Overridden);
    excused.map(|(path, _)| path).filter(|path| scope.protects(path)).collect()
}

pub fn path_is_not_utf8(root: &str) -> String {
    format!(
        "agnt is OFF here, and the work is NOT verified: the path {} is not UTF-8. Rename that folder.",
        one_line(root, 300)
    )
}

pub fn waived(waiver: &crate::rules::run::Override) -> String {
    let things: Vec<String> =
        waiver.listed.iter().flatten().map(|thing| one_line(thing, 200)).collect();
    let only = if things.is_empty() {
        String::new()
    } else {
        format!(", only for: {}", things.join("; "))
    };
    format!("{}{only}", listed(&waiver.waived))
}

pub fn caveats(workflow: &Workflow, run: &Run) -> Vec<String> {
    let waiver = |waiver: &crate::rules::run::Override| {
        let (by, note) =
            (&waiver.signature.by, waiver.signature.note.as_deref().unwrap_or_default());
        format!(
            "with an override: {} waived {} (\"{}\")",
            one_line(by, 80),
            waived(waiver),
            one_line(note, 200)
        )
    };
    let mut caveats: Vec<String> = run.overrides.iter().map(waiver).collect();
    let of_checks: IndexSet<&String> =
        run.evidence.iter().flat_map(|evidence| &evidence.caveats).collect();
    caveats.extend(of_checks.into_iter().cloned());
    caveats.extend(acceptance::caveats(run));
    let has_passing_tests =
        run.evidence.iter().any(|evidence| evidence.tests_passed.is_some_and(|tests| tests > 0));
    // An override has said that already.
    if run.status == Status::Accepted
        && proof(run).is_none()
        && !has_passing_tests
        && run.overrides.is_empty()
    {
        let unchecked = "no check passed, so this rests on the agent's word alone";
        caveats.push(if run.is_uncovered() { UNCOVERED } else { unchecked }.into());
    }
    let judges = changed_judges(workflow, run);
    if !judges.is_empty() {
        caveats.push(format!(
            "the protected {} changed during the run, in a way not held against the agent",
            listed(judges)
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
        || workflow
            .states()
            .iter()
            .any(|state| !matches!(state.write, crate::rules::workflow::WriteScope::Anywhere));
    if run.memory.origin.is_none() && has_limits {
        caveats.push("without git, stray changes went unchecked".into());
    }
    caveats
}

pub fn why(workflow: &Workflow, run: &Run) -> Option<String> {
    let quoted = |text: &Option<String>| {
        text.as_ref().map_or(String::new(), |text| format!(": \"{}\"", one_line(text, 1000)))
    };
    let budget = workflow.budget;
    Some(match run.halt.as_ref()? {
        Halt::Approval { what } => {
            let has_lapsed =
                run.approvals.iter().any(|approval| approval.check.state == run.current_state)
                    && run
                        .verdict
                        .iter()
                        .flat_map(|verdict| verdict.with(Outcome::AwaitingApproval))
                        .any(|evidence| {
                            run.approvals.iter().any(|approval| approval.check == evidence.check)
                        });
            let lapse = if has_lapsed {
                " (the earlier approval lapsed, because files changed after it)"
            } else {
                ""
            };
            format!("it needs your approval of: {}{lapse}", one_line(what, 300))
        }
        Halt::Question { text } => format!("the agent has a question{}", quoted(text)),
        Halt::Issues { text } => {
            format!("the agent reported issues, and this state has no `on_fail`{}", quoted(text))
        }
        Halt::Unproven => {
            "the work rests on the agent's reasons, and the workflow leaves those to you".into()
        }
        Halt::TooManySteps { steps } => steps::oversized(*steps),
        Halt::Retries => "the state's retries are spent".into(),
        Halt::Stalled
            if run
                .verdict
                .as_ref()
                .is_some_and(|verdict| verdict.has(Outcome::Skipped) && !verdict.has_failed()) =>
        {
            "the agent ended three times without changing any file".into()
        }
        Halt::Stalled if run.verdict.as_ref().is_some_and(|verdict| !verdict.has_failed()) => {
            "the agent stopped three times without the claim that this state needs".into()
        }
        Halt::Stalled => "the same checks failed three times on the same tree".into(),
        Halt::Budget { spent } => match spent {
            Spend::Stops => {
                format!("the budget of {} is spent", count(budget.stops, "stop"))
            }
            Spend::ToolCalls => {
                format!("the budget of {} is spent", count(budget.tool_calls, "tool call"))
            }
            Spend::Time => format!("the time budget of {} is spent", budget.time?),
            Spend::Cost => format!("the cost budget of ${:.2} is spent", budget.cost_usd?),
            Spend::ModelTurns => format!(
                "its {} are spent; that is ten a step, and `--estimate STEPS` allows more",
                count(run.model_turns(workflow)?, "model turn")
            ),
        },
        Halt::HostCap { blocks } => {
            format!(
                "agnt has sent the agent back {blocks} times in a row, and the host would ignore the next"
            )
        }
        Halt::Obstacle { text, doubt } => {
            let doubt = if doubt.is_some() {
                format!("; the judge doubts that{}", quoted(doubt))
            } else {
                String::new()
            };
            format!("the agent reports an obstacle outside its control{}{doubt}", quoted(text))
        }
        Halt::AgentUnavailable { error } => {
            let error = one_line(error, 600);
            format!(
                "the agent could not be run, which is no fault of its work: {}",
                error.trim_end_matches(':')
            )
        }
        Halt::CannotTell => {
            "twice in a row the gate could not tell whether the work is done".into()
        }
        Halt::Paused { by } => format!("{} paused it, which lifts its limits", one_line(by, 80)),
        Halt::Interrupted => "`agnt run` was interrupted".into(),
        Halt::Cancelled { by, note } => {
            format!("{} cancelled it{}", one_line(by, 80), quoted(note))
        }
        Halt::Refused { by, note } => format!("{} rejected it{}", one_line(by, 80), quoted(note)),
        Halt::FailureState => {
            format!("it reached a failure state; {}", one_line(&run.history.last()?.reason, 400))
        }
    })
}

/// What is needed from a person.
pub fn next(run: &Run) -> Option<String> {
    let is_driven = run.is_driven();
    let has_slash = run.owner.as_ref().is_some_and(|owner| {
        owner.via == "plugin" && owner.host == Some(crate::rules::workflow::Agent::Claude)
    });
    let verb = |verb: &str| match verb {
        "resume" if run.worktree().is_some() => format!("`agnt run --resume {}`", run.short_id()),
        "resume" if is_driven => "`agnt run --resume`".to_owned(),
        verb if run.worktree().is_some() => format!("`agnt {verb} --run {}`", run.short_id()),
        verb => persons_verb(verb, has_slash),
    };
    let (resume, cancel) = (verb("resume"), verb("cancel"));
    let then = if is_driven { format!(", then {resume}") } else { String::new() };
    let has_failure = run
        .verdict
        .as_ref()
        .is_some_and(|verdict| verdict.has_failed() || verdict.has(Outcome::Undetermined));
    let waive = if has_failure {
        format!("; {} waives what fails", verb("override WHY"))
    } else {
        String::new()
    };
    let step = match run.halt.as_ref().filter(|_| run.status.is_halted())? {
        Halt::Approval { .. } => {
            format!(
                "look at the work and .agnt/work/, then {}{then}; or {}",
                verb("approve"),
                verb("reject")
            )
        }
        Halt::Question { .. } if is_driven => {
            format!(
                "`agnt answer {} 'YOUR ANSWER'`, and the run goes on; or {cancel}",
                run.short_id()
            )
        }
        Halt::Question { .. } => {
            format!("answer it here and the run goes on{waive}; {cancel} ends it")
        }
        Halt::Obstacle { .. }
            if run.job.lacking().any(|step| step.standing.status == StepStatus::Blocked) =>
        {
            format!(
                "clear the obstacle, then {resume}; {} waives a step; {cancel} ends the run",
                verb("override --step N WHY")
            )
        }
        Halt::Obstacle { .. } | Halt::AgentUnavailable { .. } => {
            format!("clear the obstacle, then {resume}; or {cancel}")
        }
        Halt::Unproven if run.job.lacking().next().is_none() => format!(
            "{} accepts them as they are{then}; {resume} lets the agent try again; {cancel} ends the run",
            verb("override WHY")
        ),
        Halt::Unproven => format!(
            "{} accepts them as they are, or {} one of them{then}; {resume} lets the agent try again; {cancel} ends the run",
            verb("override WHY"),
            verb("override --step N WHY")
        ),
        Halt::TooManySteps { .. } => {
            format!(
                "{cancel}, and give the job in parts; or {} to go on with no step checked{then}",
                verb("override WHY")
            )
        }
        Halt::CannotTell => format!("repair that, then {resume}{waive}; {cancel} ends the run"),
        Halt::Paused { .. } | Halt::Interrupted => {
            format!("{resume} goes on from here; {cancel} ends the run")
        }
        _ => format!("{resume} goes on with a fresh budget{waive}; {cancel} ends the run"),
    };
    Some(match has_slash {
        true => format!("{step}. Each also works in a terminal, as `agnt VERB`."),
        false => format!("{step}."),
    })
}

pub fn no_claim(workflow: &Workflow, run: &Run, why: NoClaim) -> String {
    let cause = no_claim_cause(why);
    let next = match why {
        NoClaim::Interrupted => Some(
            "it goes on at the next change to a file, or on `agnt resume`; `agnt cancel` ends it."
                .to_owned(),
        ),
        NoClaim::Paused | NoClaim::StillHalted => next(run),
        _ => None,
    };
    let state = one_line(&run.current_state, 80);
    let next = next.map_or(String::new(), |next| format!("\nNext: {next}"));
    let halt = self::why(workflow, run)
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

fn persons_verb(verb: &str, has_slash: bool) -> String {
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
        "agnt: off in this session since its run was cancelled, so nothing is verified. {on} switches it on."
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
    Cloned { file: String },
    Changed { file: String, commands: std::collections::BTreeSet<String> },
}

impl Untrusted {
    pub fn cause(&self) -> String {
        match self {
            Self::Cloned { file } => {
                format!(
                    "git tracks {file}, so it may have come with a clone, and its checks are commands"
                )
            }
            Self::Changed { file, commands } => {
                format!(
                    "a commit from elsewhere added to what {file} runs: {}",
                    super::text::listed(commands)
                )
            }
        }
    }
}

pub fn untrusted(why: &Untrusted) -> String {
    format!(
        "{}. agnt starts no run and verifies nothing until you have read it and run `agnt trust` in a terminal, or typed `/agnt:trust`.",
        why.cause()
    )
}

pub fn invalid_workflow(diagnostic: &str) -> String {
    format!(
        "agnt: the workflow does not load, so changes are refused and work is NOT verified until it is mended.\n{diagnostic}"
    )
}

pub fn bystander(run: &Run) -> String {
    format!(
        "agnt: another session owns the run in this checkout (state `{}`), so this one is not gated or verified. `/agnt:resume` takes the run over; `agnt cancel` ends it.",
        one_line(&run.current_state, 80)
    )
}

pub fn orphaned(run: &Run) -> String {
    format!(
        "agnt: an earlier session left a run unfinished in state `{}` ({}). `/agnt:resume` carries it on; `/agnt:cancel` or `agnt cancel` ends it.",
        one_line(&run.current_state, 80),
        run.status.name()
    )
}

pub fn taken_over(workflow: &Workflow, run: &Run) -> String {
    format!(
        "agnt: the session that owned the run is gone, so this one has taken it over: {}\nIf this is other work, `/agnt:cancel` or `agnt cancel` ends the run.",
        pipeline(workflow, run)
    )
}

pub const STATE_FILE_RESTORED: &str = "agnt: .agnt/workflow-state.json was edited, damaged or deleted. It has been restored from the witness, and the report will say so.";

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
