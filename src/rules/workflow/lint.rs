//! Faults in a well-formed workflow: no way to end, or a gate that could never fail.

use super::diagnostic::{At, Problem};
use super::{
    Check, CheckKind, Globs, HttpRequest, ItemSource, State, StateKind, Workflow, WriteScope,
};
use crate::parse::shell;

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
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

impl Workflow {
    /// The checklists that no agent may tick. A person still can, so the workflow loads.
    pub fn warnings(&self) -> Vec<String> {
        self.checks().filter_map(|check| unwritable_checklist(self, check)).collect()
    }
}

fn unwritable_checklist(workflow: &Workflow, check: &Check) -> Option<String> {
    let CheckKind::Checklist(path) = &check.kind else {
        return None;
    };
    if path.starts_with(".agnt/work/") {
        return None;
    }
    let state = workflow.find(&check.id.state)?;
    let mut leading_here = workflow
        .states()
        .iter()
        .filter(|other| workflow.reachable_from(other.id).contains(&state.id));
    let why = if path.starts_with(".agnt/") {
        "an agent may write only `work/` in `.agnt/`".to_owned()
    } else if workflow.protect.matches(path) {
        "`protect` covers it".to_owned()
    } else if !leading_here.any(|other| may_write(other, path)) {
        format!("it is outside the `write` of `{}` and of every state before it", state.name)
    } else {
        return None;
    };
    Some(format!("only a person can tick {path}: {why}"))
}

fn may_write(state: &State, path: &str) -> bool {
    let WriteScope::Only { globs, receipt: false } = &state.write else {
        return true;
    };
    let folder_of_glob = path
        .split_once('*')
        .map(|(before, _)| before.rsplit_once('/').map_or("", |(folder, _)| folder));
    globs.matches(path) || folder_of_glob.is_some_and(|folder| globs.names_something_in(folder))
}

fn whole(workflow: &Workflow, top: &At) -> Option<Problem> {
    let initial = &workflow[workflow.initial];
    let budget = workflow.budget;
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
        return Some(at.problem(format!("no state leads to `{name}`, so its checks would never \
            run")).hint(format!(
            "name it in another state's `on_complete`, or remove it; the run begins in `{}`, and \
             `initial` sets that",
            workflow[workflow.initial].name
        )));
    }
    if !state.checks.is_empty()
        && state.on_fail.is_some_and(|to| workflow[to].kind == StateKind::Final)
    {
        return Some(at.key("on_fail").problem("a failed gate cannot lead to acceptance").hint(
            "lead it to a state that mends the work, or to one with `\"type\": \"failure\"`",
        ));
    }
    let has_receipt = || workflow.checks().any(|check| matches!(check.kind, CheckKind::Receipt(_)));
    (matches!(state.write, WriteScope::Only { receipt: true, .. }) && !has_receipt()).then(|| {
        at.key("write")
            .problem("`@receipt` has no receipt to take its scope from")
            .hint("add `{\"receipt\": \".agnt/work/receipt.md\"}` to an earlier state's checks")
    })
}

fn futile(check: &Check, at: &At) -> Option<Problem> {
    let row = check.kind.row();
    // With `contains`, the output can fail the check whatever the exit code is.
    if let Some(exec) = row.exec
        && exec.launch.contains.is_empty()
        && let Some(why) = shell::no_op(&exec.command)
    {
        let at = at.key(if row.options.contains(&"run") { "run" } else { row.key });
        return Some(match check.kind {
            CheckKind::App(..) => at
                .problem(format!("this would serve no page: {why}"))
                .hint("give a command that serves on `$PORT` until it is stopped"),
            _ => at
                .problem(format!("this check could never fail: {why}"))
                .hint("give a command that exits non-zero while the work is not done"),
        });
    }
    match &check.kind {
        CheckKind::Absent { pattern, .. } => {
            let why = match regex::bytes::Regex::new(pattern) {
                Ok(regex) if regex.is_match(b"") && regex.is_match(b"x") => {
                    "it matches every line".to_owned()
                }
                Ok(_) => return None,
                Err(error) => error.to_string().lines().last()?.replace("error: ", ""),
            };
            Some(at.key("absent").problem(format!("this regular expression cannot be used: {why}")))
        }
        CheckKind::Checklist(path) if path.ends_with('/') || path == "." => Some(
            at.key("checklist")
                .problem(format!("`{path}` is a folder, so this check could never pass"))
                .hint("name a file, or give a glob such as `specs/*/tasks.md`"),
        ),
        CheckKind::Checklist(path) if path.contains('*') => {
            Globs::one(path).err().map(|why| at.key("checklist").problem(why))
        }
        CheckKind::Http(HttpRequest { url, .. })
            if !url.starts_with("http://") && !url.starts_with("https://") =>
        {
            Some(at.key("http").problem("a URL starts with `http://` or `https://`"))
        }
        CheckKind::Each { source: ItemSource::Command(command), .. }
            if command.trim().is_empty() =>
        {
            Some(at.key("each_from").problem("`each_from` needs a command that prints the items"))
        }
        CheckKind::DeclaredTests { options, fails_without_change: true, .. }
            if options.must_fail() =>
        {
            Some(at.key("expect").problem("tests that must fail cannot also pass with the change"))
        }
        CheckKind::DeclaredTests { runners, .. } => runners.iter().find_map(|runner| {
            let why = shell::no_op(runner)?;
            Some(at.key("declared_tests").problem(format!("`{runner}` is no test runner: {why}")))
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn warnings(list: &str, earlier_write: &str) -> Vec<String> {
        let workflow = json!({ "protect": ["LOCKED.md"], "states": {
            "plan": { "prompt": "Plan.", "write": [earlier_write], "on_complete": "work" },
            "work": { "prompt": "Work.", "write": ["src/**"], "checks": [{ "checklist": list }], "on_complete": "done" },
            "done": { "type": "final" },
        }});
        Workflow::parse(&workflow.to_string()).unwrap().warnings()
    }

    #[test]
    fn a_checklist_that_no_state_may_write_is_warned_of() {
        let expected = "only a person can tick TODO.md: it is outside the `write` of `work` and of every state before it";
        assert_eq!(warnings("TODO.md", "docs/**"), [expected]);
    }

    #[test]
    fn a_protected_checklist_is_warned_of() {
        assert_eq!(
            warnings("LOCKED.md", "**"),
            ["only a person can tick LOCKED.md: `protect` covers it"]
        );
    }

    #[test]
    fn a_checklist_that_some_state_may_write_is_not_warned_of() {
        let cases = [
            ("TODO.md", "*.md"),
            ("src/TODO.md", "a"),
            (".agnt/work/a.md", "a"),
            ("specs/*/a.md", "specs/1/**"),
        ];
        for (list, write) in cases {
            assert_eq!(warnings(list, write), [""; 0], "{list}");
        }
    }
}
