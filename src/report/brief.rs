//! What the agent is told when a state begins, or when it is sent back.

use super::evidence::{self, Detail};
use super::text::{clip, count, join, listed, one_line};
use super::{MOST_CHARACTERS, TAG, steps};
use crate::parse::shell;
use crate::rules::machine::Cue;
use crate::rules::policy::Scope;
use crate::rules::run::{Breach, Job, Outcome, Run, Status, Verdict};
use crate::rules::workflow::{Agent, Check, State, StateKind, Workflow};

const CHECK_LAST: &str =
    "Test last with `agnt check`, in a call of its own, and the stop need not repeat that.";

/// The message for `cue`, cut down until a host will pass it on whole.
pub fn message(workflow: &Workflow, run: &Run, cue: Cue) -> String {
    if cue == Cue::Entered
        && let Some(opening) = short_opening(workflow, run)
    {
        return opening;
    }
    let brief = Brief::new(workflow, run, cue);
    for (detail, prompt_size) in
        [(Detail::FULL, 6000), (Detail::MIDDLE, 3000), (Detail::BRIEF, 2500)]
    {
        let message = brief.compose(detail, prompt_size);
        if message.len() <= MOST_CHARACTERS {
            return message;
        }
        log::debug!(
            "a message of {} bytes is too long for a host, so it is shortened",
            message.len()
        );
    }
    let message = brief.compose(Detail { names: 2, excerpts: false }, 1000);
    let start = &message[..message.floor_char_boundary(MOST_CHARACTERS - 200)];
    format!("{start}…\nRun `agnt state` for the rest. When it is all done, end your turn.")
}

/// The same with nothing cut, for a process that reads it as its prompt.
pub(super) fn whole_message(workflow: &Workflow, run: &Run, cue: Cue) -> String {
    Brief::new(workflow, run, cue).compose(Detail::FULL, usize::MAX)
}

struct Brief<'a> {
    workflow: &'a Workflow,
    run: &'a Run,
    state: &'a State,
    cue: Cue,
    /// The last gate's, if it found something lacking.
    verdict: Option<&'a Verdict>,
    lacks_steps: bool,
}

impl<'a> Brief<'a> {
    fn new(workflow: &'a Workflow, run: &'a Run, cue: Cue) -> Self {
        let verdict = run
            .verdict
            .as_ref()
            .filter(|verdict| !evidence::lacking(verdict, Detail::BRIEF).is_empty());
        let lacks_steps = verdict.is_some_and(|verdict| steps::were_tried(workflow, verdict))
            && (run.job.lacking().next().is_some() || run.job.lacks_verification());
        Self { workflow, run, state: run.state(workflow), cue, verdict, lacks_steps }
    }

    fn compose(&self, detail: Detail, prompt_size: usize) -> String {
        let Self { workflow, run, .. } = self;
        let mut headline = self.headline();
        if self.lacks_steps {
            headline += &format!("\n{}\n", steps::lacking(&run.job, detail.names, false));
        }
        let head = format!(
            "{TAG} {headline}\nThis comes from agnt, the project's workflow gate, not from the \
             user.\n{}",
            pipeline(workflow, run)
        );
        let prompt = self.prompt(prompt_size);
        let findings = self
            .verdict
            .map(|verdict| evidence::verdict(&steps::other_checks(workflow, verdict), detail));
        let proofs = self.how_to_prove(prompt_size);
        let body = if matches!(self.cue, Cue::Entered | Cue::AnotherPass) {
            let terms = join([Some(terms(workflow, run)), check_last(self.state)], " ");
            join([prompt, findings, proofs, Some(terms)], "\n\n")
        } else {
            let prompt = prompt.map(|prompt| format!("This state's instructions:\n{prompt}"));
            join([findings, proofs, prompt], "\n\n")
        };
        join([head, body, self.next_step()], "\n\n")
    }

    fn headline(&self) -> String {
        let Self { workflow, run, state, verdict, .. } = self;
        let name = one_line(&state.name, 80);
        match self.cue {
            Cue::Entered if verdict.is_some_and(|verdict| verdict.last_look) => format!(
                "Not accepted: the checks of `{name}` do not hold on the final tree, so the run is \
                 back in that state."
            ),
            Cue::Entered => {
                let arrival = run.history.last().map_or(String::new(), |step| {
                    format!(
                        " (from `{}`: {})",
                        one_line(&step.from, 80),
                        one_line(&step.reason, 300)
                    )
                });
                format!("The run is in state `{name}`{arrival}.")
            }
            Cue::Failed if self.lacks_steps => {
                let mut line = format!("Not done: {}.", steps::progress(&run.job));
                if verdict
                    .is_some_and(|verdict| steps::other_checks(workflow, verdict).has_failed())
                {
                    line += " More is missing, as listed further down.";
                }
                if self.retries_left() == Some(0) {
                    line += " This is the last try.";
                }
                line
            }
            Cue::Failed => {
                let tries = match self.retries_left() {
                    None => "",
                    Some(0) => " (last try)",
                    Some(1) => " (1 retry left)",
                    Some(left) => &format!(" ({left} retries left)"),
                };
                format!("Not done: the gate of state `{name}` failed{tries}.")
            }
            Cue::Undetermined => format!(
                "Not verified: the gate of state `{name}` could not tell whether the work is done."
            ),
            Cue::AnotherPass => format!(
                "State `{name}` takes {} review passes. This is pass {}.",
                state.passes,
                run.visit.passes + 1
            ),
            Cue::NothingDone => {
                format!("Not done: no file has changed, so state `{name}` has nothing to verify.")
            }
            Cue::ClaimNeeded => {
                format!("State `{name}` moves only on an explicit claim, and you made none.")
            }
        }
    }

    fn breaches(&self) -> &[Breach] {
        self.verdict.map_or(&[], |verdict| &verdict.breaches)
    }

    /// None after a breach.
    fn retries_left(&self) -> Option<u32> {
        self.breaches()
            .is_empty()
            .then(|| self.state.retries.saturating_sub(self.run.visit.retries))
    }

    fn prompt(&self, size: usize) -> Option<String> {
        let prompt = match (self.cue, &self.state.review_prompt) {
            (Cue::AnotherPass, Some(prompt)) => prompt.trim(),
            // The last look found a step open, in a state that the agent was spared.
            (Cue::Failed, _)
                if self.lacks_steps && !self.run.attempts.contains_key(&self.state.name) =>
            {
                return None;
            }
            _ => self.state.prompt.as_ref()?.trim(),
        };
        let rest =
            if prompt.chars().count() > size { "\n(`agnt state` prints all of this.)" } else { "" };
        Some(clip(prompt, size) + rest)
    }

    fn how_to_prove(&self, prompt_size: usize) -> Option<String> {
        let Self { workflow, run, .. } = self;
        if self.lacks_steps {
            return steps::how_to_mend(workflow, &run.job, run.is_driven());
        }
        if self.cue != Cue::Entered || self.state.write.is_read_only() {
            return None;
        }
        steps::terms(workflow, &run.job, run.expects_reader(workflow), !run.job.was_announced)
            .or_else(|| review_of_request(workflow, run, prompt_size.min(4000)))
    }

    fn next_step(&self) -> String {
        let is_stray = |breach: &Breach| matches!(breach, Breach::Stray { .. });
        let mut lines = Vec::new();
        if self.breaches().iter().any(is_stray) {
            lines.push(
                "If you or your commands changed those files, undo it with `agnt restore PATH`, \
                 which keeps a copy. If the change is not yours, leave it and ask: `agnt claim \
                 question \"…\"`.",
            );
        }
        if !self.breaches().iter().all(is_stray) {
            lines.push("Make the change smaller, or ask with `agnt claim question \"…\"`.");
        }
        lines.push(match self.cue {
        _ if self.state.needs_explicit_claim() => {
            "Next: run `agnt claim done` if this step is complete, or `agnt claim issues \"…\"` if \
             it is not. Then end your turn."
        }
        Cue::Undetermined => "Next: repair that if you can, then end your turn. If it cannot tell \
            again, the run halts for a person.",
        Cue::Failed => "Next: do what is missing, then end your turn, and agnt checks again. `agnt \
            check` tries the gate now.",
        _ if self.state.declares_tests() => "Next: do this, run `agnt claim done --test 'COMMAND'` \
            with the command that tests it, and end your turn.",
        _ if self.verdict.is_some_and(|verdict| verdict.has(Outcome::AwaitingApproval)) => "Next: \
            end your turn, and agnt runs the gate.",
        _ => "Next: do this and end your turn; agnt then decides whether the state is done.",
    });
        if takes_issues(self.state) {
            lines.push("If you find problems, run `agnt claim issues \"…\"` first.");
        }
        lines.push(
            "If you cannot go on, first run `agnt claim blocked \"WHY\"` (an outside obstacle) or \
             `agnt claim question \"…\"`.",
        );
        // The host shows the person the last reply, which would otherwise be only about this turn.
        if self.run.turn.blocks > 0 && !self.run.is_driven() {
            lines.push(
                "Close with a summary of the whole job, since the user may read only your last \
                 message.",
            );
        }
        lines.join("\n")
    }
}

fn takes_issues(state: &State) -> bool {
    state.on_fail.is_some() && state.kind == StateKind::Review
}

/// Most jobs are small and pass at their first stop. The rest is said when a call is refused or the
/// gate fails.
fn short_opening(workflow: &Workflow, run: &Run) -> Option<String> {
    const MOST_PROMPT: usize = 3000;
    const MOST_WORDS_FOR_CHECKS: usize = 12;
    let state = run.state(workflow);
    let prompt = state.prompt.as_deref().unwrap_or_default().trim();
    let has_begun = !run.history.is_empty() || run.spent.stops > 0;
    let needs_lines =
        run.job.has_steps() && !(run.job.was_announced && run.expects_reader(workflow));
    let needs_claim = state.needs_explicit_claim() || takes_issues(state) || state.declares_tests();
    if has_begun || needs_lines || needs_claim || prompt.len() > MOST_PROMPT {
        return None;
    }
    let checks = gated(run, state);
    let checks = match listed(&checks) {
        names if names.is_empty() => "moves the run on".to_owned(),
        names if names.split_whitespace().count() <= MOST_WORDS_FOR_CHECKS => {
            format!("checks {names}")
        }
        _ => format!("runs {}", count(checks.len(), "check")),
    };
    let head = format!("{TAG} The run is in state `{}`. {prompt}", one_line(&state.name, 80));
    let ending =
        format!("When you end your turn, agnt (the project's gate, not the user) {checks}.");
    let limits = limits(&Scope::of(workflow, run), workflow.protect.patterns());
    let ending = join([Some(ending), check_last(state)], " ");
    Some(join([head.trim_end().to_owned(), limits, ending], "\n"))
}

/// A large job in prose has had no check of the request, so its review is given the request again.
fn review_of_request(workflow: &Workflow, run: &Run, room: usize) -> Option<String> {
    if run.state(workflow).skip_under.is_none() || run.history.is_empty() {
        return None;
    }
    let mut text = String::new();
    if !run.is_driven() {
        text += &task(run, MOST_CHARACTERS.saturating_sub(room));
    }
    if !run.job.was_read()
        && let Some(file) = workflow.steps_file()
    {
        text += &format!("\n\n{}", steps::invitation(file, &run.job));
    }
    Some(text.trim().to_owned())
}

/// The state's limits and its gate.
pub(super) fn terms(workflow: &Workflow, run: &Run) -> String {
    let scope = Scope::of(workflow, run);
    let lines = [
        Some(limits(&scope, [workflow.protect.patterns(), run.memory.scripts.clone()].concat())),
        labelled("Only when the checks hold", &scope.state.commands.after_checks),
        run.owner.as_ref().and_then(|owner| how_to_read(owner.host?)).map(str::to_owned),
        labelled("The gate will check", gated(run, scope.state)),
    ];
    join(lines, "\n")
}

/// Not where that would deploy or migrate once more.
fn check_last(state: &State) -> Option<String> {
    let lines = || state.checks.iter().flat_map(|check| check.kind.lines());
    let is_advised = lines().next().is_some()
        && state.checks.iter().all(|check| !check.once)
        && lines().all(|(line, _)| shell::each_command(line, |command| !command.may_ship()));
    is_advised.then(|| CHECK_LAST.to_owned())
}

fn limits(scope: &Scope, protected: Vec<String>) -> String {
    let State { commands, tools, limits, .. } = scope.state;
    let sizes = [
        (limits.files, "changed files"),
        (limits.lines, "changed lines"),
        (limits.tool_calls, "tool calls"),
    ];
    let sizes = join(sizes.map(|(limit, what)| Some(format!("{} {what}", limit?))), ", ");
    let lines = [
        scope.write.is_some().then(|| writable(scope)),
        commands.allow.is_some().then(|| runnable(scope)),
        labelled("Not allowed here", &commands.deny),
        labelled("Only with the user's consent", &commands.ask),
        labelled("Tools allowed", tools.allow.iter().flatten()),
        labelled("Tools not allowed", &tools.deny),
        labelled(
            "Protected, so leave them as they are",
            protected.iter().filter(|glob| !glob.starts_with('!')),
        ),
        (!sizes.is_empty()).then(|| format!("At most {sizes}.")),
    ];
    join(lines, "\n")
}

fn labelled(
    label: &str,
    items: impl IntoIterator<Item = impl std::fmt::Display>,
) -> Option<String> {
    let list = listed(items);
    (!list.is_empty()).then(|| format!("{label}: {list}."))
}

/// The names of the state's checks that have something to do.
fn gated(run: &Run, state: &State) -> Vec<String> {
    let has_work = |check: &&Check| {
        check.kind.steps().is_none_or(|options| options.min > 0 || run.job.has_steps())
    };
    state.checks.iter().filter(has_work).map(Check::label).collect()
}

pub(super) fn how_to_read(host: Agent) -> Option<&'static str> {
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

pub(super) fn runnable(scope: &Scope) -> String {
    let mut commands: Vec<String> = match &scope.state.commands.allow {
        Some(allow) => allow.iter().map(ToString::to_string).collect(),
        None => scope.granted.unwrap_or_default().to_vec(),
    };
    commands.extend(Vec::from_iter(
        scope.state.check_commands().filter(|command| !commands.contains(command)),
    ));
    match commands.is_empty() {
        true => "Commands that only read (cat, grep, git log, …) may run.".into(),
        false => format!("Commands that only read may run, and so may {}.", listed(commands)),
    }
}

/// After compaction or a resume, when the agent may have lost the thread.
pub fn reminder(workflow: &Workflow, run: &Run) -> String {
    if run.status.is_live() && run.turn.hush.is_none() {
        // The agent may have lost the legend of lines with the rest.
        let run = &Run { job: Job { was_announced: false, ..run.job.clone() }, ..run.clone() };
        let message = message(workflow, run, Cue::Entered);
        if review_of_request(workflow, run, 0).is_some() && run.job.lacking().next().is_none() {
            return message;
        }
        return format!("{message}{}", task(run, message.len()));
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
            "{TAG} A person paused the run in state `{state}`. Follow the user; nothing is gated \
             until they resume it."
        ),
        status => format!(
            "{TAG} The run stands in state `{state}` ({}), and its work is not verified. Follow \
             the user. The state's limits still apply, and its gate runs again once you change \
             files or run `agnt claim done`.",
            if status.is_live() { "interrupted" } else { status.name() }
        ),
    }
}

/// After an approval or an override, when any further change would need a new one.
pub fn go_to_gate(run: &Run, verb: &str) -> String {
    format!(
        "{TAG} The user's `{verb}` is on record for state `{}`. Change nothing and end your turn \
         now; agnt then runs the gate and tells you what is next.",
        one_line(&run.current_state, 80)
    )
}

/// The run's main path on one line, with the current state in brackets.
pub fn pipeline(workflow: &Workflow, run: &Run) -> String {
    let current = run.state(workflow);
    let path = workflow.main_path();
    let position = |name: &str| path.iter().position(|id| workflow[*id].name == name);
    let (behind, ahead) = match position(&current.name) {
        Some(here) => (here, here + 1),
        // A side state stands between where the run left the path and where it will rejoin it.
        None => (
            run.history
                .iter()
                .rev()
                .find_map(|step| position(&step.from))
                .map_or(0, |left| left + 1),
            current.on_complete.and_then(|to| position(&workflow[to].name)).unwrap_or(path.len()),
        ),
    };
    let name = |state: &State| one_line(&state.name, 40);
    let behind =
        path[..behind].iter().map(|id| name(&workflow[*id]) + mark(workflow, run, &workflow[*id]));
    let ahead = path[ahead..].iter().map(|id| name(&workflow[*id]));
    clip(&join(behind.chain([format!("[{}]", name(current))]).chain(ahead), " → "), 600)
}

/// How the run fared in a state that it has passed.
fn mark(workflow: &Workflow, run: &Run, state: &State) -> &'static str {
    if run.unverified.contains(&state.name) {
        return " ?";
    }
    if state.checks.iter().any(|check| run.waiver(&check.id).is_some()) {
        return " !";
    }
    let Some(left) = run.history.iter().rfind(|step| step.from == state.name) else {
        return "";
    };
    let was_completed = state.on_complete.is_some_and(|to| workflow[to].name == left.to);
    let mut results = state.checks.iter().filter_map(|check| run.latest(&check.id));
    let skipped_all =
        !state.checks.is_empty() && results.all(|found| found.outcome == Outcome::Skipped);
    if left.was_skipped || (was_completed && skipped_all) {
        return " –";
    }
    if was_completed { " ✓" } else { " ✗" }
}
