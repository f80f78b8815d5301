//! Where an agent differs from what `agnt run` says of all of them.

use crate::report::text::listed;
use crate::rules::run::Driver;
use crate::rules::workflow::{Agent, CheckKind, CommandPattern, State, Workflow};

/// Each a sentence, for the agents that this run will launch.
pub fn caveats(workflow: &Workflow, driver: &Driver) -> Vec<String> {
    let agent_of = |state: &State| state.agent.or(driver.agent).unwrap_or(Agent::Claude);
    let states = |agent| {
        workflow
            .states()
            .iter()
            .filter(move |state| !state.kind.is_end() && agent_of(state) == agent)
    };
    let uses = |agent| states(agent).next().is_some();
    let mut lines = Vec::new();
    if uses(Agent::Codex) {
        lines.push(match driver.allow_all {
            true => "Codex runs without its sandbox.".to_owned(),
            false => "Codex's sandbox also keeps its commands from the network, and from writing to the git directory or outside the project.".to_owned(),
        });
        lines.push(
            "To load agnt's hook, Codex runs with its review of hooks off, so its other enabled hooks run too.".into(),
        );
        let committing: Vec<&str> =
            states(Agent::Codex).filter(|state| commits(state)).map(|state| &*state.name).collect();
        if !driver.allow_all && !committing.is_empty() {
            let verb = if committing.len() == 1 { "has" } else { "have" };
            lines.push(format!(
                "warning: {} {verb} to commit or push, which that sandbox prevents. `--allow-all` lifts it; or give the state another `agent`.",
                listed(committing)
            ));
        }
    }
    if uses(Agent::Cursor) {
        lines.push(
            "Cursor's limits rest on the hooks of `agnt install cursor`, and are untested.".into(),
        );
    }
    let unpriced = [Agent::Codex, Agent::Gemini, Agent::Copilot, Agent::Cursor]
        .into_iter()
        .filter(|agent| uses(*agent));
    for agent in unpriced.filter(|_| workflow.budget.cost_usd.is_some()) {
        lines.push(format!(
            "warning: {} reports no cost, so `budget.cost_usd` does not limit it.",
            agent.name()
        ));
    }
    lines
}

fn commits(state: &State) -> bool {
    let is_commit = |pattern: &CommandPattern| matches!(pattern, CommandPattern::Words(words) if words == "git" || words.starts_with("git commit") || words.starts_with("git push"));
    state.commands.allow.iter().flatten().any(is_commit)
        || state.checks.iter().any(|check| {
            matches!(check.kind, CheckKind::Git(_) | CheckKind::Pr | CheckKind::Ci { .. })
        })
}
