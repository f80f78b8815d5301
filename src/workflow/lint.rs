//! Faults in a well-formed workflow: no way to end, or a gate that could never fail.

use super::diagnostic::{At, Problem};
use super::{Check, CheckKind, Expect, ItemSource, State, StateKind, Workflow, WriteScope};
use crate::shell;

pub fn workflow(workflow: &Workflow) -> Result<(), Vec<Problem>> {
    let top = At::Top;
    let at_states = top.key("states");
    let mut problems: Vec<Problem> = whole(workflow, &top).into_iter().collect();
    for state in workflow.states() {
        let at = at_states.key(&state.name);
        problems.extend(moves(workflow, state, &at));
        for check in &state.checks {
            problems.extend(futile(check, &at.key("checks").index(check.id.index)));
        }
    }
    match problems.is_empty() {
        true => Ok(()),
        false => Err(problems),
    }
}

fn whole(workflow: &Workflow, top: &At) -> Option<Problem> {
    let (initial, budget) = (&workflow[workflow.initial], workflow.budget);
    if initial.kind.is_end() {
        return Some(
            top.key("states")
                .key(&initial.name)
                .problem(format!("the run would begin in `{}`, where it ends", initial.name))
                .hint("name the first working state in `initial`"),
        );
    }
    let empty = [
        ("stops", budget.stops == 0),
        ("tool_calls", budget.tool_calls == 0),
        ("time", budget.time.is_some_and(|time| time.0.is_zero())),
        ("cost_usd", budget.cost_usd.is_some_and(|cost| !cost.is_finite() || cost <= 0.0)),
    ];
    let (key, _) = empty.into_iter().find(|entry| entry.1)?;
    Some(top.key("budget").key(key).problem(format!("`{key}` must be above zero")))
}

fn moves(workflow: &Workflow, state: &State, at: &At) -> Option<Problem> {
    let name = &state.name;
    if !workflow.reachable_from(state.id).iter().any(|id| workflow[*id].kind.is_end()) {
        return Some(
            at.problem(format!("state `{name}` can never reach an end"))
                .hint("lead it to a state with `\"type\": \"final\"`"),
        );
    }
    // An unused state with checks is a gate that its author believes in, and that never runs.
    if !state.checks.is_empty() && !workflow.reachable_from(workflow.initial).contains(&state.id) {
        return Some(at.problem(format!("no state leads to `{name}`, so its checks would never run")).hint(format!(
            "name it in another state's `on_complete`, or remove it; the run begins in `{}`, and `initial` sets that",
            workflow[workflow.initial].name
        )));
    }
    if !state.checks.is_empty() && state.on_fail.is_some_and(|to| workflow[to].kind == StateKind::Final) {
        return Some(
            at.key("on_fail")
                .problem("a failed gate cannot lead to acceptance")
                .hint("lead it to a state that mends the work, or to one with `\"type\": \"failure\"`"),
        );
    }
    let has_receipt = || workflow.checks().any(|check| matches!(check.kind, CheckKind::Receipt(_)));
    (matches!(state.write, WriteScope::Only { receipt: true, .. }) && !has_receipt()).then(|| {
        at.key("write")
            .problem("`@receipt` has no receipt to take its scope from")
            .hint("add `{\"receipt\": \".agnt/work/receipt.md\"}` to an earlier state's checks")
    })
}

fn futile(check: &Check, at: &At) -> Option<Problem> {
    if let Some(exec) = check.kind.exec() {
        let at = at.key(if matches!(check.kind, CheckKind::Tests(..)) { "tests" } else { "run" });
        // With `contains`, the output can fail the check whatever the exit code is.
        if let Some(why) = shell::no_op(&exec.command).filter(|_| exec.launch.contains.is_empty()) {
            return Some(
                at.problem(format!("this check could never fail: {why}"))
                    .hint("give a command that exits non-zero while the work is not done"),
            );
        }
    }
    match &check.kind {
        CheckKind::Absent(pattern) => {
            let why = match super::line_pattern(pattern) {
                Ok(regex) if regex.is_match(b"") && regex.is_match(b"x") => "it matches every line".to_owned(),
                Ok(_) => return None,
                Err(error) => error.to_string().lines().last()?.replace("error: ", ""),
            };
            Some(at.key("absent").problem(format!("this regular expression cannot be used: {why}")))
        }
        CheckKind::Http { url, .. } if !url.starts_with("http://") && !url.starts_with("https://") => {
            Some(at.key("http").problem("a URL starts with `http://` or `https://`"))
        }
        CheckKind::Each { source: ItemSource::Command(command), .. } if command.trim().is_empty() => {
            Some(at.key("each_from").problem("`each_from` needs a command that prints the items"))
        }
        CheckKind::DeclaredTests { options, fails_without_change: true, .. } if options.expect == Expect::Fail => {
            Some(at.key("expect").problem("tests that must fail cannot also pass with the change"))
        }
        CheckKind::DeclaredTests { runners, .. } => runners.iter().find_map(|runner| {
            let why = shell::no_op(runner)?;
            Some(at.key("declared_tests").problem(format!("`{runner}` is no test runner: {why}")))
        }),
        _ => None,
    }
}
