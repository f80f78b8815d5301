//! `agnt explain`.

use anyhow::Result;
use serde_json::json;

use super::output;
use crate::engine::{self, Opened};
use crate::parse::shell::Dialect;
use crate::project::store::Resolver;
use crate::project::system::{self, environment};
use crate::report::text::{columns, listed};
use crate::report::{brief, refusal};
use crate::rules::policy::{self, Action, CommandRuling, Decision, Scope, Seat, ToolCall};
use crate::rules::run::Run;

/// Show what agnt would decide about a shell line or a write, and by which rule
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt explain 'grep -rl old src | xargs sed -i s/old/new/'\n  agnt \
        explain --write docs/guide.md --state implement"
)]
pub struct Arguments {
    /// A shell line, in quotes
    #[arg(required_unless_present = "write")]
    command: Option<String>,
    /// Judge a write to this path instead
    #[arg(long, value_name = "PATH", conflicts_with = "command")]
    write: Option<String>,
    /// Default: the current state, or without a run the first
    #[arg(long, value_name = "NAME")]
    state: Option<String>,
    #[command(flatten)]
    workflow: super::WorkflowFlag,
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let project = super::project()?;
        let (workflow, run) = match engine::open(&project)? {
            Opened::Active(held) if self.workflow.name().is_none() => (held.workflow, held.run),
            _ => {
                let source = project.workflow(self.workflow.name())?;
                let mut run =
                    Run::new(String::new(), source.contract(), &source.workflow, system::now());
                crate::gate::prepare(&project, &source.workflow, &mut run.memory);
                (source.workflow, run)
            }
        };
        let state = self
            .state
            .map_or(Ok(run.state(&workflow)), |name| engine::find_state(&workflow, &name))?;
        let (name, action) = match self.command {
            Some(line) => ("Bash", Action::Shell { line, dialect: Dialect::Bash }),
            None => ("Write", Action::Edit(Vec::from_iter(self.write))),
        };
        let call = ToolCall { name: name.into(), action };
        let scope = Scope::new(&workflow, state, &run);
        let ruling = policy::decide(
            Seat::Owner(&scope),
            &call,
            &Resolver { project: &project, cwd: &environment::current_dir()? },
        );
        let (decision, reason) = match &ruling.decision {
            Decision::Pass => ("pass", None),
            Decision::Ask(objection) => ("ask", Some(refusal::message(objection, Some(&scope)))),
            Decision::Deny(objection) => ("deny", Some(refusal::message(objection, Some(&scope)))),
        };
        if self.json {
            let commands: Vec<_> = ruling.commands.iter().map(as_json).collect();
            return output::emit_json(&json!({
                "state": state.name, "decision": decision, "reason": reason, "commands": commands,
                "writes": ruling.written, "waits_for_checks": ruling.waiting.is_some(),
            }));
        }
        let rows: Vec<_> = ruling.commands.iter().map(row).collect();
        let mut lines = vec![format!("{decision} in state `{}`", state.name), columns(&rows)];
        if !ruling.written.is_empty() {
            lines.push(format!(
                "It writes {}. {}",
                listed(&ruling.written),
                brief::writable(&scope)
            ));
        }
        if let Some(waiting) = &ruling.waiting {
            lines.push(format!("The checks must hold first: {}", refusal::cause(waiting)));
        }
        lines.extend(reason.map(|reason| format!("\nThe agent would be told:\n{reason}")));
        lines.retain(|line| !line.is_empty());
        output::say(&lines.join("\n"));
        Ok(())
    }
}

fn as_json(command: &CommandRuling) -> serde_json::Value {
    json!({
        "text": command.text, "class": refusal::class(command.class),
        "passes": command.ground.is_ok(), "rule": rule(command),
    })
}

fn row(command: &CommandRuling) -> [String; 4] {
    let sign = if command.ground.is_ok() { "  ✓" } else { "  ✗" };
    [sign.into(), refusal::class(command.class).into(), command.text.clone(), rule(command)]
}

fn rule(command: &CommandRuling) -> String {
    match &command.ground {
        Ok(ground) => refusal::ground(ground),
        Err(Decision::Ask(objection) | Decision::Deny(objection)) => refusal::cause(objection),
        Err(Decision::Pass) => String::new(),
    }
}
