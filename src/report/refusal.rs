//! Why a tool call is refused, and what is allowed instead.

use super::brief::{runnable, writable};
use super::evidence::{self, Detail};
use super::text::{clip, join, listed, one_line};
use super::{MOST_CHARACTERS, TAG, steps};
use crate::parse::shell::Class;
use crate::rules::policy::{Ground, Objection, Rule, Scope};
use crate::rules::request;
use crate::rules::run::{Job, Verdict};
use crate::rules::workflow::Workflow;

const NOTHING_RAN: &str = "No part of the line has run.";

/// `scope` is the owner's; other sessions have none.
pub fn message(objection: &Objection, scope: Option<&Scope>) -> String {
    let place = scope
        .map_or(String::new(), |scope| format!(" in state `{}`", one_line(&scope.state.name, 80)));
    let verb = match objection.rule {
        Rule::CommandAsks(_) | Rule::WorkflowEdit | Rule::Restore => "Consent needed",
        _ => "Refused",
    };
    let (cause, instead) = wording(objection, scope);
    format!("{TAG} {verb}{place}: {cause}\n{instead}").trim_end().to_owned()
}

pub fn cause(objection: &Objection) -> String {
    wording(objection, None).0
}

/// For each rule, the cause and what to do instead.
fn wording(objection: &Objection, scope: Option<&Scope>) -> (String, String) {
    const MOVE_ON: &str = "If this state's work is done, end your turn and agnt moves the run on.";
    const END_TURN: &str = "End your turn, and agnt runs the gate. `agnt claim` still works.";
    let part = format!("`{}`", one_line(&objection.part, 200));
    let of_scope = |describe: fn(&Scope) -> String| scope.map(describe).unwrap_or_default();
    let or_move_on = |describe| format!("{} {MOVE_ON}", of_scope(describe));
    let (cause, instead): (String, &str) = match &objection.rule {
        Rule::ToolDenied(pattern) => (
            format!("{part} falls under `{pattern}` in `tools.deny`."),
            &format!(
                "Use another tool; reading and .agnt/work/ stay open unless they are listed too. \
                 {MOVE_ON}"
            ),
        ),
        Rule::ToolNotAllowed => {
            let allowed = of_scope(|scope| listed(scope.state.tools.allow.iter().flatten()));
            (
                format!("the tool {part} is not in `tools.allow`."),
                &format!(
                    "Allowed: {}. {MOVE_ON}",
                    if allowed.is_empty() { "only writing to .agnt/work/" } else { &allowed }
                ),
            )
        }
        Rule::CommandDenied(pattern) => (
            format!("{part} falls under `{pattern}` in `commands.deny`."),
            &format!(
                "Carry on without it, and do not try another way to the same effect. {MOVE_ON}"
            ),
        ),
        Rule::CommandAsks(pattern) => {
            (format!("{part} falls under `{pattern}` in `commands.ask`."), "")
        }
        Rule::CommandWaits(pattern) => {
            (format!("{part} falls under `{pattern}` in `commands.after_checks`."), "")
        }
        Rule::WaitsBehind(change) => (
            format!(
                "{part} waits for the checks, and `{}` may change the files after they have run.",
                one_line(change, 200)
            ),
            "Run the line in two calls, with the command that waits in the second.",
        ),
        Rule::RemovesEverything => {
            (part + " is for a person only.", "Ask the user to run it in a terminal.")
        }
        Rule::CommandNotAllowed => (part + " is not in `commands.allow`.", &or_move_on(runnable)),
        Rule::NotGranted => (
            format!("`agnt run` was not given the right to use {part} unattended."),
            &(of_scope(runnable)
                + " If you cannot do without it: `agnt claim blocked \"needs --allow …\"`."),
        ),
        Rule::ReadOnly(Class::Opaque) => (
            part + " runs code that may write, and this state is read-only.",
            &or_move_on(runnable),
        ),
        Rule::ReadOnly(_) => {
            (part + " writes, and this state is read-only.", &or_move_on(runnable))
        }
        Rule::OutsideScope => (part + " may not change here.", &or_move_on(writable)),
        Rule::UntoldTarget(_) => (
            format!("which files {part} writes cannot be told from the call."),
            &if scope.is_some_and(|scope| scope.state.write.is_read_only()) {
                or_move_on(writable)
            } else {
                format!(
                    "Name each file in the command, or use the edit tool. {}",
                    of_scope(writable)
                )
            },
        ),
        Rule::Protected => (
            part + " is protected for the whole run, because the checks depend on it.",
            "Change the code instead. If the task needs it, say so: `agnt claim question \"…\"`.",
        ),
        Rule::AgntFiles => (
            part + " would change agnt's own files.",
            "Only agnt writes those. `agnt state` shows the run, and the run's owner may write to \
             .agnt/work/.",
        ),
        Rule::CleansRecords => (
            part + " would also delete agnt's logs, reports and hand-off files.",
            "Add `-e .agnt` to `-x`, or name the folders to clean.",
        ),
        Rule::HookSettings => (
            part + " controls the hooks that guard this run.",
            "Leave it until the run has ended, or ask the user to change it.",
        ),
        Rule::PersonsVerb(verb) => (
            format!("`{verb}` is for a person only."),
            &format!(
                "Ask the user, who can type `/agnt:{verb}` or run `{}` in a terminal.",
                terminal_form(verb)
            ),
        ),
        Rule::OwnersVerb => (
            part + " is for the session that owns the run.",
            "Carry on without it. The user can hand this session the run with `/agnt:resume`.",
        ),
        Rule::Worktree => (
            part + " would move the work to another worktree, where the gate does not look.",
            "Work in this checkout, and start subagents without worktree isolation.",
        ),
        Rule::WorkflowEdit => (
            format!(
                "the agent wants to change {part}, which decides when its own work counts as done."
            ),
            "",
        ),
        Rule::Restore => (
            part + " undoes a change that this state does not allow. A copy is kept.",
            "Refuse if the change is yours and not the agent's.",
        ),
        Rule::Unreadable(why) => (
            format!("this command line cannot be judged: {why}."),
            "Split it into shorter, simpler commands, or write the file with the edit tool.",
        ),
        Rule::InvalidWorkflow => (
            part + " has to wait, because the project's workflow does not load.",
            "Reading, and mending the workflow, are allowed. Tell the user, or mend this:",
        ),
        Rule::ReviewersRead => (
            part + " could change something, and a reviewer only reads.",
            "Read what you need, then give your answer.",
        ),
        Rule::VisitCalls(limit) => {
            (format!("this state's limit of {limit} tool calls is used up."), END_TURN)
        }
        Rule::BudgetTime(limit) => {
            (format!("the run's time budget of {limit} is used up."), END_TURN)
        }
        Rule::BudgetCalls(limit) => {
            (format!("the run's budget of {limit} tool calls is used up."), END_TURN)
        }
    };
    (cause, instead.to_owned())
}

/// For a command in `after_checks` whose checks do not hold.
pub fn checks_first(
    waiting: &Objection,
    workflow: &Workflow,
    job: &Job,
    verdict: &Verdict,
) -> String {
    let mut open = Vec::new();
    if steps::were_tried(workflow, verdict) {
        open.extend(
            request::lacking_before_shipping(job)
                .map(|step| format!("✗ step {}", steps::line(step))),
        );
        open.extend(super::verification::lacking(job).iter().map(|line| format!("✗ {line}")));
    }
    let how = if open.is_empty() { None } else { steps::how_to_mend(workflow, job, false) };
    let checks = evidence::lacking(&steps::other_checks(workflow, verdict), Detail::MIDDLE);
    format!(
        "{}, and they do not hold. {NOTHING_RAN}\n{}\n{}Do what is missing, then run it again. If \
         the user wants it as it is, they can lift this with `agnt off`.",
        not_run(waiting),
        clip(&join([checks, open.join("\n")], "\n"), MOST_CHARACTERS - 2000),
        how.map_or(String::new(), |how| how + "\n"),
    )
}

pub fn commit_first(waiting: &Objection, paths: &[String]) -> String {
    format!(
        "{}. Those look at the files, and a push sends commits, which lack your changes to {}.\n\
         Add and commit them, or stash them, then run it again. {NOTHING_RAN}",
        not_run(waiting),
        listed(paths)
    )
}

pub fn fails_as_sent(
    waiting: &Objection,
    check: &str,
    paths: &[String],
    log: Option<&str>,
) -> String {
    format!(
        "{}. `{}` passes on your files, and fails on what the push would send, which differs in \
         {}.\n{}Commit what the check needs, then run it again. {NOTHING_RAN}",
        not_run(waiting),
        one_line(check, 200),
        listed(paths),
        log.map_or(String::new(), |log| format!("Full output: {log}\n")),
    )
}

pub fn check_out_first(waiting: &Objection, revision: &str) -> String {
    format!(
        "{}, and they could not be shown to hold on `{}`, which is not checked out.\n\
         Check it out and push from there. {NOTHING_RAN}",
        not_run(waiting),
        one_line(revision, 200),
    )
}

fn not_run(waiting: &Objection) -> String {
    format!("{TAG} Not run: `{}` waits for the project's checks", one_line(&waiting.part, 200))
}

pub fn in_worktree(refusal: &str, root: &str) -> String {
    format!(
        "{refusal}\nThis is about the worktree {}, and the paths start there.",
        one_line(root, 300)
    )
}

pub fn terminal_form(verb: &str) -> String {
    match verb {
        "reset" => "agnt state reset".into(),
        verb => format!("agnt {verb}"),
    }
}

pub fn ground(ground: &Ground) -> String {
    match ground {
        Ground::Reads => "reads always pass".into(),
        Ground::AlwaysPossible => "this is possible in every state".into(),
        Ground::InsideScope => "it writes only where `write` allows".into(),
        Ground::OwnCheck => "it is one of the state's own checks".into(),
        Ground::Allowed(pattern) => format!("it falls under `{pattern}` in `commands.allow`"),
        Ground::NoRule => "no rule limits it; the gate will compare the tree".into(),
    }
}

pub fn class(class: Class) -> &'static str {
    match class {
        Class::Reads => "read",
        Class::Writes => "write",
        Class::Opaque => "opaque",
    }
}
