//! `agnt explain`.

use anyhow::{Result, bail};
use serde_json::json;

use super::output;
use crate::engine::{self, Standing};
use crate::parse::shell::Dialect;
use crate::project::store::Resolver;
use crate::project::system::{self, environment};
use crate::report::refusal;
use crate::report::text::columns;
use crate::rules::policy::{self, Action, Decision, Judged, Scope, Seat, ToolCall};
use crate::rules::run::Run;

/// Show what agnt would decide about a shell line or a write, and by which rule
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt explain 'grep -rl old src | xargs sed -i s/old/new/'\n  agnt explain --write docs/guide.md --state implement"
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
    /// Use .agnt/workflows/NAME.json
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let project = super::project()?;
        let (workflow, run) = match engine::open(&project)? {
            Standing::Active(held) if self.workflow.is_none() => (held.workflow, held.run),
            _ => {
                let source = project.workflow(self.workflow.as_deref())?;
                let mut run =
                    Run::new(String::new(), source.contract(), &source.workflow, system::now());
                crate::gate::prepare(&project, &source.workflow, &mut run.memory);
                (source.workflow, run)
            }
        };
        let state = self
            .state
            .map_or(Ok(run.state(&workflow)), |name| engine::find_state(&workflow, &name))?;
        let call = match (self.command, self.write) {
            (Some(line), _) => ToolCall {
                name: "Bash".into(),
                action: Action::Shell { line, dialect: Dialect::Bash },
            },
            (None, Some(path)) => {
                ToolCall { name: "Write".into(), action: Action::Edit(vec![path]) }
            }
            (None, None) => bail!("give a command, or `--write PATH`"),
        };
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
            let command = |judged: &Judged| json!({ "text": judged.text, "class": refusal::class(judged.class), "passes": judged.ground.is_ok(), "rule": rule(judged) });
            let commands: Vec<_> = ruling.commands.iter().map(command).collect();
            return output::emit_json(
                &json!({ "state": state.name, "decision": decision, "reason": reason, "commands": commands, "writes": ruling.written, "waits_for_checks": ruling.waiting.is_some() }),
            );
        }
        let row = |judged: &Judged| {
            let sign = if judged.ground.is_ok() { "  ✓" } else { "  ✗" };
            [
                sign.to_owned(),
                refusal::class(judged.class).to_owned(),
                judged.text.clone(),
                rule(judged),
            ]
        };
        let mut lines = vec![
            format!("{decision} in state `{}`", state.name),
            columns(&ruling.commands.iter().map(row).collect::<Vec<_>>()),
        ];
        lines.extend((!ruling.written.is_empty()).then(|| {
            format!(
                "It writes {}. {}",
                crate::report::text::listed(&ruling.written),
                crate::report::brief::writable(&scope)
            )
        }));
        lines.extend(
            ruling
                .waiting
                .iter()
                .map(|waiting| format!("The checks must hold first: {}", refusal::cause(waiting))),
        );
        lines.extend(reason.map(|reason| format!("\nThe agent would be told:\n{reason}")));
        lines.retain(|line| !line.is_empty());
        output::say(&lines.join("\n"));
        Ok(())
    }
}

fn rule(judged: &Judged) -> String {
    match &judged.ground {
        Ok(ground) => refusal::ground(ground),
        Err(Decision::Ask(objection) | Decision::Deny(objection)) => refusal::cause(objection),
        Err(Decision::Pass) => String::new(),
    }
}
