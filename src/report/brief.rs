//! What the agent is told when a state begins, or when it is sent back.

use super::evidence::{self, Detail};
use super::text::{clip, count, listed, one_line};
use super::{MOST_CHARACTERS, TAG, steps};
use crate::rules::machine::Cue;
use crate::rules::policy::Scope;
use crate::rules::run::{Breach, Job, Outcome, Run, Status, Verdict};
use crate::rules::workflow::{Agent, Check, CheckKind, State, StateKind, Workflow};

/// The run's main path on one line, with the current state in brackets.
pub fn pipeline(workflow: &Workflow, run: &Run) -> String {
    let current = run.state(workflow);
    let mut path = workflow.main_path();
    let mut here = path.iter().position(|id| *id == current.id).unwrap_or(0);
    if !path.contains(&current.id) {
        let position = |name: &str| path.iter().position(|id| workflow[*id].name == name);
        here = run
            .history
            .iter()
            .rev()
            .find_map(|step| position(&step.from))
            .map_or(0, |index| index + 1);
        let rejoins =
            current.on_complete.and_then(|to| position(&workflow[to].name)).unwrap_or(path.len());
        path = [&path[..here], &[current.id], &path[rejoins..]].concat();
    }

    let step = |(index, id): (usize, &crate::rules::workflow::StateId)| {
        let state = &workflow[*id];
        let name = one_line(&state.name, 40);
        let left = run.history.iter().rfind(|step| step.from == state.name);
        let was_completed = left
            .is_some_and(|step| state.on_complete.is_some_and(|to| workflow[to].name == step.to));
        match () {
            () if index == here => format!("[{name}]"),
            () if index > here => name,
            () if run.unverified.contains(&state.name) => format!("{name} ?"),
            () if state.checks.iter().any(|check| run.waiver(&check.id).is_some()) => {
                format!("{name} !")
            }
            () if left.is_some_and(|step| step.was_skipped) => format!("{name} –"),
            () if was_completed
                && !state.checks.is_empty()
                && state.checks.iter().all(|check| {
                    run.latest(&check.id)
                        .is_none_or(|evidence| evidence.outcome == Outcome::Skipped)
                }) =>
            {
                format!("{name} –")
            }
            () if was_completed => format!("{name} ✓"),
            () if left.is_some() => format!("{name} ✗"),
            () => name,
        }
    };
    clip(&path.iter().enumerate().map(step).collect::<Vec<_>>().join(" → "), 600)
}

/// The message for `cue`, cut down until a host will pass it on whole.
pub fn message(workflow: &Workflow, run: &Run, cue: Cue) -> String {
    if let Some(opening) = short_opening(workflow, run).filter(|_| cue == Cue::Entered) {
        return opening;
    }
    let sizes =
        [(Detail::FULL, 6000), (Detail { names: 15, excerpts: true }, 3000), (Detail::BRIEF, 2500)];
    let mut attempts =
        sizes.into_iter().map(|(detail, prompt)| compose(workflow, run, cue, detail, prompt));
    let fitting = attempts.find(|message| message.len() <= MOST_CHARACTERS);
    fitting.unwrap_or_else(|| {
        let message = compose(workflow, run, cue, Detail { names: 2, excerpts: false }, 1000);
        let end = message.floor_char_boundary(MOST_CHARACTERS - 200);
        format!(
            "{}…\nRun `agnt state` for the rest. When it is all done, end your turn.",
            &message[..end]
        )
    })
}

/// Most jobs are small and pass at their first stop. The rest is said when a call is refused or the gate fails.
fn short_opening(workflow: &Workflow, run: &Run) -> Option<String> {
    const MOST_PROMPT: usize = 3000;
    const MOST_WORDS_FOR_CHECKS: usize = 12;
    let state = run.state(workflow);
    let prompt = state.prompt.as_deref().unwrap_or_default().trim();
    let has_begun = !run.history.is_empty() || run.spent.stops > 0;
    let needs_lines =
        run.job.has_steps() && !(run.job.was_announced && run.expects_reader(workflow));
    if has_begun || needs_lines || needs_claim(state) || prompt.len() > MOST_PROMPT {
        return None;
    }
    let checks = gated(run, state);
    let checks = match listed(&checks) {
        names if names.is_empty() => "moves the run on".to_owned(),
        names if names.split_whitespace().count() <= MOST_WORDS_FOR_CHECKS => {
            format!("checks {names}")
        }
        _ => format!("runs {}; `agnt check` tries them", count(checks.len() as u64, "check")),
    };
    let head = format!("{TAG} The run is in state `{}`. {prompt}", one_line(&state.name, 80));
    let ending =
        format!("When you end your turn, agnt (the project's gate, not the user) {checks}.");
    let limits = limits(&Scope::of(workflow, run), workflow.protect.patterns());
    Some(
        [head.trim_end().to_owned()]
            .into_iter()
            .chain(limits)
            .chain([ending])
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn needs_claim(state: &State) -> bool {
    state.needs_explicit_claim()
        || (state.on_fail.is_some() && state.kind == StateKind::Review)
        || state.checks.iter().any(|check| matches!(check.kind, CheckKind::DeclaredTests { .. }))
}

/// A large job in prose has had no check of the request, so its review is given the request again.
fn review_of_request(workflow: &Workflow, run: &Run, room: usize) -> Option<String> {
    if run.state(workflow).skip_under.is_none() || run.history.is_empty() {
        return None;
    }
    let invitation = workflow
        .steps_file()
        .filter(|_| !run.job.was_read())
        .map(|file| steps::invitation(file, &run.job));
    let request = (!run.is_driven())
        .then(|| task(run, MOST_CHARACTERS.saturating_sub(room)).trim_start().to_owned());
    Some(request.into_iter().chain(invitation).collect::<Vec<_>>().join("\n\n").trim().to_owned())
}

/// The same with nothing cut, for a process that reads it as its prompt.
pub fn whole_message(workflow: &Workflow, run: &Run, cue: Cue) -> String {
    compose(workflow, run, cue, Detail::FULL, usize::MAX)
}

fn compose(workflow: &Workflow, run: &Run, cue: Cue, detail: Detail, prompt_size: usize) -> String {
    let state = run.state(workflow);
    let name = one_line(&state.name, 80);
    let verdict = run
        .verdict
        .as_ref()
        .filter(|verdict| !evidence::lacking(verdict, Detail::BRIEF).is_empty());
    let lacks_steps = verdict.is_some_and(|verdict| steps::were_weighed(workflow, verdict))
        && (run.job.lacking().next().is_some() || run.job.lacks_verification());
    let headline = match (cue, verdict) {
        (Cue::Failed, _) if lacks_steps => {
            let last =
                if tries(state, run) == " (last try)" { " This is the last try." } else { "" };
            let others =
                verdict.is_some_and(|verdict| steps::other_checks(workflow, verdict).has_failed());
            let others = if others { " More is missing, as listed further down." } else { "" };
            format!("Not done: {}.{others}{last}", steps::progress(&run.job))
        }
        (Cue::Entered, Some(verdict)) if verdict.last_look => {
            format!(
                "Not accepted: the checks of `{name}` do not hold on the final tree, so the run is back in that state."
            )
        }
        (Cue::Entered, _) => format!("The run is in state `{name}`{}.", arrival(run)),
        (Cue::Failed, _) => {
            format!("Not done: the gate of state `{name}` failed{}.", tries(state, run))
        }
        (Cue::Undetermined, _) => {
            format!(
                "Not verified: the gate of state `{name}` could not tell whether the work is done."
            )
        }
        (Cue::AnotherPass, _) => {
            format!(
                "State `{name}` takes {} review passes. This is pass {}.",
                state.passes,
                run.visit.passes + 1
            )
        }
        (Cue::NothingDone, _) => {
            format!("Not done: no file has changed, so state `{name}` has nothing to verify.")
        }
        (Cue::ClaimNeeded, _) => {
            format!("State `{name}` moves only on an explicit claim, and you made none.")
        }
    };
    let prompt = match (cue, &state.review_prompt) {
        (Cue::AnotherPass, Some(prompt)) => Some(prompt),
        // The last look found a step open, in a state that the agent was spared.
        (Cue::Failed, _) if lacks_steps && !run.attempts.contains_key(&state.name) => None,
        _ => state.prompt.as_ref(),
    };
    let prompt = prompt.map(|prompt| match prompt.trim().chars().count() > prompt_size {
        true => format!("{}\n(`agnt state` prints all of this.)", clip(prompt.trim(), prompt_size)),
        false => prompt.trim().to_owned(),
    });
    let findings =
        verdict.map(|verdict| evidence::verdict(&steps::other_checks(workflow, verdict), detail));
    let (headline, proofs) = match (lacks_steps, cue) {
        (true, _) => (
            format!("{headline}\n{}\n", steps::lacking(&run.job, detail.names, false)),
            steps::how_to_mend(workflow, &run.job, run.is_driven()),
        ),
        (false, Cue::Entered) if !state.write.is_read_only() => (
            headline,
            steps::terms(workflow, &run.job, run.expects_reader(workflow), !run.job.was_announced)
                .or_else(|| review_of_request(workflow, run, prompt_size.min(4000))),
        ),
        (false, _) => (headline, None),
    };
    let body = match cue {
        Cue::Entered | Cue::AnotherPass => [prompt, findings, proofs, Some(terms(workflow, run))],
        _ => [
            findings,
            proofs,
            prompt.map(|prompt| format!("This state's instructions:\n{prompt}")),
            None,
        ],
    };
    let head = format!(
        "{TAG} {headline}\nThis comes from agnt, the project's workflow gate, not from the user.\n{}",
        pipeline(workflow, run)
    );
    // The host shows the person the last reply, which would otherwise be only about this turn.
    let closing = match run.turn.blocks > 0 && !run.is_driven() {
        true => {
            "\nClose with a summary of the whole job, since the user may read only your last message."
        }
        false => "",
    };
    let parts = [Some(head)]
        .into_iter()
        .chain(body)
        .chain([Some(next_step(state, cue, verdict) + closing)]);
    parts.flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn arrival(run: &Run) -> String {
    run.history.last().map_or(String::new(), |step| {
        format!(" (from `{}`: {})", one_line(&step.from, 80), one_line(&step.reason, 300))
    })
}

fn tries(state: &State, run: &Run) -> String {
    let has_breach = run.verdict.as_ref().is_some_and(|verdict| !verdict.breaches.is_empty());
    match state.retries.saturating_sub(run.visit.retries) {
        _ if has_breach => String::new(),
        0 => " (last try)".into(),
        1 => " (1 retry left)".into(),
        left => format!(" ({left} retries left)"),
    }
}

/// The state's limits and its gate.
pub fn terms(workflow: &Workflow, run: &Run) -> String {
    let scope = Scope::of(workflow, run);
    let mut lines =
        limits(&scope, [workflow.protect.patterns(), run.memory.scripts.clone()].concat());
    let waiting = listed(&scope.state.commands.after_checks);
    lines.extend((!waiting.is_empty()).then(|| format!("Only when the checks hold: {waiting}.")));
    lines.extend(run.owner.as_ref().and_then(|owner| how_to_read(owner.host?)).map(str::to_owned));
    let checks = listed(gated(run, scope.state));
    lines.extend((!checks.is_empty()).then(|| format!("The gate will check: {checks}.")));
    lines.join("\n")
}

fn limits(scope: &Scope, protected: Vec<String>) -> Vec<String> {
    let state = scope.state;
    let mut lines = Vec::new();
    lines.extend(scope.write.as_ref().map(|_| writable(scope)));
    lines.extend(state.commands.allow.as_ref().map(|_| runnable(scope)));
    let lists = [
        ("Not allowed here", listed(&state.commands.deny)),
        ("Only with the user's consent", listed(&state.commands.ask)),
        ("Tools allowed", listed(state.tools.allow.iter().flatten())),
        ("Tools not allowed", listed(&state.tools.deny)),
        (
            "Protected, so leave them as they are",
            listed(protected.iter().filter(|glob| !glob.starts_with('!'))),
        ),
    ];
    lines.extend(
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(label, list)| format!("{label}: {list}.")),
    );
    let limits = [
        (state.limits.files, "changed files"),
        (state.limits.lines, "changed lines"),
        (state.limits.tool_calls, "tool calls"),
    ];
    let limits: Vec<String> =
        limits.into_iter().filter_map(|(limit, what)| Some(format!("{} {what}", limit?))).collect();
    lines.extend((!limits.is_empty()).then(|| format!("At most {}.", limits.join(", "))));
    lines
}

/// The names of the state's checks that have something to do.
fn gated(run: &Run, state: &State) -> Vec<String> {
    let has_work = |check: &&Check| {
        check.kind.steps().is_none_or(|options| options.min > 0 || run.job.has_steps())
    };
    state.checks.iter().filter(has_work).map(Check::label).collect()
}

pub fn how_to_read(host: Agent) -> Option<&'static str> {
    (host == Agent::Gemini)
        .then_some("Read files in .agnt/ with `cat`; `read_file` refuses what git ignores.")
}

pub fn writable(scope: &Scope) -> String {
    match scope.write.as_ref().map(|globs| globs.patterns()) {
        None => "Any project file that is not protected may change.".into(),
        Some(globs) if globs.is_empty() => {
            "The project is read-only here; notes go in .agnt/work/.".into()
        }
        Some(globs) => format!("Files may change only in {} (and .agnt/work/).", listed(globs)),
    }
}

pub fn runnable(scope: &Scope) -> String {
    let mut commands: Vec<String> = match &scope.state.commands.allow {
        Some(allow) => allow.iter().map(ToString::to_string).collect(),
        None => scope.granted.unwrap_or_default().to_vec(),
    };
    let checks = scope.state.check_commands();
    commands.extend(checks.filter(|command| !commands.contains(command)).collect::<Vec<_>>());
    match commands.is_empty() {
        true => "Commands that only read (cat, grep, git log, …) may run.".into(),
        false => format!("Commands that only read may run, and so may {}.", listed(commands)),
    }
}

fn next_step(state: &State, cue: Cue, verdict: Option<&Verdict>) -> String {
    let has = |wanted: fn(&Breach) -> bool| {
        verdict.is_some_and(|verdict| verdict.breaches.iter().any(wanted))
    };
    let declares =
        state.checks.iter().any(|check| matches!(check.kind, CheckKind::DeclaredTests { .. }));
    let mut lines = Vec::new();
    if has(|breach| matches!(breach, Breach::Stray { .. })) {
        lines.push(
            "If you or your commands changed those files, undo it with `agnt restore PATH`, which keeps a copy. \
             If the change is not yours, leave it and ask: `agnt claim question \"…\"`.",
        );
    }
    if has(|breach| !matches!(breach, Breach::Stray { .. })) {
        lines.push("Make the change smaller, or ask with `agnt claim question \"…\"`.");
    }
    lines.push(match cue {
        _ if state.needs_explicit_claim() => {
            "Next: run `agnt claim done` if this step is complete, or `agnt claim issues \"…\"` if it is not. Then end your turn."
        }
        Cue::Undetermined => "Next: repair that if you can, then end your turn. If it cannot tell again, the run halts for a person.",
        Cue::Failed => "Next: do what is missing, then end your turn, and agnt checks again. `agnt check` tries the gate now.",
        _ if declares => "Next: do this, run `agnt claim done --test 'COMMAND'` with the command that tests it, and end your turn.",
        _ if verdict.is_some_and(|verdict| verdict.has(Outcome::AwaitingApproval)) => "Next: end your turn, and agnt runs the gate.",
        _ => "Next: do this and end your turn; agnt then decides whether the state is done.",
    });
    if state.on_fail.is_some() && state.kind == StateKind::Review {
        lines.push("If you find problems, run `agnt claim issues \"…\"` first.");
    }
    lines.push("If you cannot go on, first run `agnt claim blocked \"WHY\"` (an outside obstacle) or `agnt claim question \"…\"`.");
    lines.join("\n")
}

/// After compaction or a resume, when the agent may have lost the thread.
pub fn reminder(workflow: &Workflow, run: &Run) -> String {
    if run.status.is_live() && run.turn.hush.is_none() {
        // The agent may have lost the legend of lines with the rest.
        let run = &Run { job: Job { was_announced: false, ..run.job.clone() }, ..run.clone() };
        let message = message(workflow, run, Cue::Entered);
        let has_request =
            review_of_request(workflow, run, 0).is_some() && run.job.lacking().next().is_none();
        return if has_request {
            message
        } else {
            format!("{message}{}", task(run, message.len()))
        };
    }
    let prompt = clip(run.state(workflow).prompt.as_deref().unwrap_or_default().trim(), 4000);
    let proofs = steps::terms(workflow, &run.job, run.expects_reader(workflow), true)
        .map_or(String::new(), |proofs| format!("\n{proofs}"));
    let rest = format!(
        "For when the user wants it carried on:\n{prompt}{proofs}\n{}",
        terms(workflow, run)
    );
    format!("{}{}\n\n{rest}", resting(run), task(run, rest.len() + 400))
}

/// The request, in the room that `used` bytes leave.
fn task(run: &Run, used: usize) -> String {
    let Some(request) = run.request() else {
        return String::new();
    };
    let room = request.floor_char_boundary(MOST_CHARACTERS.saturating_sub(used).max(500));
    match room < request.len() && !run.job.request.is_empty() {
        true => format!(
            "\n\nThe run's task is too long to show. Read all of it in {}. It begins: {}…",
            run.request_file(),
            &request[..room]
        ),
        false => format!("\n\nThe run's task: {request}"),
    }
}

pub fn resting(run: &Run) -> String {
    let state = one_line(&run.current_state, 80);
    match run.status {
        Status::Paused => format!(
            "{TAG} A person paused the run in state `{state}`. Follow the user; nothing is gated until they resume it."
        ),
        status => format!(
            "{TAG} The run stands in state `{state}` ({}), and its work is not verified. Follow the user. \
             The state's limits still apply, and its gate runs again once you change files or run `agnt claim done`.",
            if status.is_live() { "interrupted" } else { status.name() }
        ),
    }
}

/// After an approval or an override, when any further change would need a new one.
pub fn go_to_gate(run: &Run, verb: &str) -> String {
    format!(
        "{TAG} The user's `{verb}` is on record for state `{}`. Change nothing and end your turn now; agnt then runs the gate and tells you what is next.",
        one_line(&run.current_state, 80)
    )
}
