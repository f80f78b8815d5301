//! What an agent that nobody watches may do.

use indexmap::IndexSet;

use crate::hosts::headless::{Rights, caveats};
use crate::project::store::Held;
use crate::report::text::listed;
use crate::rules::run::Driver;
use crate::rules::workflow::{CommandPattern, State, ToolKind, ToolPattern, Workflow};

const AGENTS_VERBS: [&str; 4] = ["agnt claim", "agnt check", "agnt state", "agnt restore"];

pub(super) fn of(Held { run, workflow, .. }: &Held, state: &State) -> Rights {
    let driver = run.driver.clone().unwrap_or_default();
    let commands = [AGENTS_VERBS.map(str::to_owned).into(), granted(state, &driver)].concat();
    let mut tools = state.tools.allow.iter().flatten();
    let turns = run.model_turns(workflow);
    Rights {
        commands: (!driver.allow_all).then_some(commands),
        web: driver.allow_all || tools.any(|it| matches!(it, ToolPattern::Kind(ToolKind::Web))),
        model_turns: turns.map(|turns| turns.saturating_sub(run.spent.limited_turns()).max(1)),
        cost_usd: workflow.budget.cost_usd.map(|cost| cost - run.spent.cost_usd),
    }
}

/// The commands that a state's agent may run beyond reading and editing.
fn granted(state: &State, driver: &Driver) -> Vec<String> {
    let mut granted: IndexSet<String> = match &state.commands.allow {
        Some(allow) => {
            let words = allow.iter().filter(|it| matches!(it, CommandPattern::Words(_)));
            words.map(ToString::to_string).collect()
        }
        None if state.write.is_read_only() => IndexSet::new(),
        None => driver.allow.iter().cloned().collect(),
    };
    granted.extend(state.check_beginnings());
    granted.into_iter().collect()
}

/// Said before the start, since nobody will be there to grant more.
pub fn announcement(workflow: &Workflow, driver: &Driver) -> String {
    if driver.agent_cmd.is_some() {
        return "agnt: the agent command runs with your own rights. agnt denies it nothing, and \
            judges the tree after each turn."
            .into();
    }
    let caveats: String =
        caveats(workflow, driver).iter().map(|line| format!("\n  {line}")).collect();
    if driver.allow_all {
        return format!(
            "agnt: the agent may use any command and tool. Only what the workflow forbids will be \
             denied.{caveats}"
        );
    }
    let mut text =
        "agnt: the agent may read, edit within each state's scope, and claim.".to_owned();
    for state in workflow.states() {
        let granted = granted(state, driver);
        if !granted.is_empty() {
            text += &format!("\n  In `{}` it may also run {}.", state.name, listed(granted));
        }
    }
    text + "\n  Other commands, the web and MCP tools will be denied; `--allow WORDS` or \
        `--allow-all` grants more."
        + &caveats
}
