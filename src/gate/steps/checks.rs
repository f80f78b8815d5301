//! `check:` lines, which rest on a check of the world outside the tree.

use crate::gate::{Bench, Finding};
use crate::proof::{Doubt, Held, Weight};
use crate::request::Asks;
use crate::run::StepStatus;
use crate::workflow::{Check, CheckKind, DEFAULT_CI_WAIT, GitGoal};

pub fn weigh(bench: &mut Bench, steps_check: &Check, name: &str, asks: &Asks) -> Weight {
    let Some((check, kind)) = find(bench, steps_check, name) else {
        return Weight::Fails(format!(
            "`{name}` is no check that a step can rest on: give committed, pushed, pr, ci, or the name of an `http` or `approval` check"
        ));
    };
    let doubt = (!asks.is_for_check(kind))
        .then(|| Doubt::new("check", format!("it rests on `{name}`, which the step does not ask for")));
    let holds = |finding: String| {
        Weight::Holds(Held {
            doubt: doubt.clone(),
            ..Held::new(StepStatus::Proven, finding, vec![format!("check {kind} {name}")])
        })
    };
    // These are quick to try, and a step that is done should count.
    if !bench.is_last_look && !matches!(kind, "committed" | "approval") && doubt.is_none() {
        return Weight::AtLastLook;
    }
    if bench.run.settled.contains(&check.id) && kind == "approval" {
        return holds("a person approved".into());
    }
    let finding = bench.dispatch(&check).unwrap_or_else(|error| Finding::undetermined(format!("{error:#}")));
    match finding.is_passed() {
        true => holds(finding.summary),
        false if !bench.is_last_look && doubt.is_none() => Weight::AtLastLook,
        false => Weight::Fails(finding.in_one_line()),
    }
}

fn find(bench: &Bench, steps_check: &Check, name: &str) -> Option<(Check, &'static str)> {
    let workflow = bench.gate.workflow;
    let is_named = |check: &&Check| {
        matches!(check.kind, CheckKind::Http(_) | CheckKind::Approval(_)) && check.label().eq_ignore_ascii_case(name)
    };
    if let Some(check) = workflow.checks().find(is_named) {
        return Some((check.clone(), check.kind.key()));
    }
    let own_ci = workflow.checks().map(|check| &check.kind).find(|kind| matches!(kind, CheckKind::Ci { .. }));
    let (kind, key) = match name.to_ascii_lowercase().as_str() {
        "committed" | "commit" => (CheckKind::Git(GitGoal::Committed), "committed"),
        "pushed" | "push" => (CheckKind::Git(GitGoal::Pushed), "pushed"),
        "pr" => (CheckKind::Pr, "pr"),
        "ci" => (own_ci.cloned().unwrap_or(CheckKind::Ci { jobs: Vec::new(), wait: DEFAULT_CI_WAIT }), "ci"),
        _ => return None,
    };
    Some((Check { kind, ..steps_check.clone() }, key))
}
