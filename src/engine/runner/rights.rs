//! What an agent that nobody watches may do.

use crate::hosts::headless::Rights;
use crate::project::store::Held;
use crate::report::text::listed;
use crate::rules::run::Driver;
use crate::rules::workflow::{CommandPattern, State, ToolKind, ToolPattern, Workflow};

pub fn of(held: &Held, state: &State) -> Rights {
    let (driver, spent) = (held.run.driver.clone().unwrap_or_default(), &held.run.spent);
    let lists_web = |pattern: &ToolPattern| matches!(pattern, ToolPattern::Kind(ToolKind::Web));
    Rights {
        commands: (!driver.allow_all).then(|| {
            ["agnt claim", "agnt check", "agnt state", "agnt restore"]
                .map(str::to_owned)
                .into_iter()
                .chain(granted(state, &driver))
                .collect()
        }),
        web: driver.allow_all || state.tools.allow.iter().flatten().any(lists_web),
        model_turns: held
            .run
            .model_turns(&held.workflow)
            .map(|turns| turns.saturating_sub(spent.limited_turns()).max(1)),
        cost_usd: held.workflow.budget.cost_usd.map(|cost| cost - spent.cost_usd),
    }
}

/// The commands that a state's agent may run beyond reading and editing.
pub fn granted(state: &State, driver: &Driver) -> Vec<String> {
    let listed = state
        .commands
        .allow
        .iter()
        .flatten()
        .filter(|pattern| matches!(pattern, CommandPattern::Words(_)))
        .map(ToString::to_string);
    let by_flag = driver
        .allow
        .iter()
        .filter(|_| state.commands.allow.is_none() && !state.write.is_read_only())
        .cloned();
    let checks = state.check_beginnings();
    let mut seen = std::collections::BTreeSet::new();
    listed.chain(by_flag).chain(checks).filter(|command| seen.insert(command.clone())).collect()
}

/// Said before the start, since nobody will be there to grant more.
pub fn announcement(workflow: &Workflow, driver: &Driver) -> String {
    if driver.agent_cmd.is_some() {
        return "agnt: the agent command runs with your own rights. agnt denies it nothing, and judges the tree after each turn.".into();
    }
    let caveats: String = crate::hosts::headless::caveats(workflow, driver)
        .iter()
        .map(|line| format!("\n  {line}"))
        .collect();
    if driver.allow_all {
        return format!(
            "agnt: the agent may use any command and tool. Only what the workflow forbids will be denied.{caveats}"
        );
    }
    let mut lines =
        vec!["agnt: the agent may read, edit within each state's scope, and claim.".to_owned()];
    for state in workflow.states() {
        let granted = granted(state, driver);
        lines.extend(
            (!granted.is_empty())
                .then(|| format!("  In `{}` it may also run {}.", state.name, listed(granted))),
        );
    }
    lines.push(
        "  Other commands, the web and MCP tools will be denied; `--allow WORDS` or `--allow-all` grants more.".into(),
    );
    lines.join("\n") + &caveats
}
