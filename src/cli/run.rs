//! `agnt run`.

use std::io::IsTerminal;

use anyhow::{Context, Result, bail};
use camino::Utf8PathBuf;

use super::{ExitCode, output, task, verb};
use crate::engine;
use crate::machine::VerbKind;
use crate::report::notice;
use crate::report::text::listed;
use crate::run::{Driver, Halt};
use crate::runner::progress::{JsonLines, Lines, Progress};
use crate::runner::tasks::{self, Batch, Outcome};
use crate::runner::{self, Runner, worktree};
use crate::store::{Held, Project};
use crate::system::{environment, signal};
use crate::workflow::{Agent, Workflow};

const AFTER_HELP: &str = "\
Exit codes: 0 accepted, 10 rejected, 11 escalated, 12 blocked, 13 undetermined, 14 paused or cancelled.

Examples:
  agnt run 'Round invoice totals half to even'
  agnt run --agent codex --allow 'npm install' --task-file issue.md
  agnt run --tasks backlog.txt --jobs 4
  agnt run --resume";

/// Hand off a job: a fresh agent process for each state, and the gate after each
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, group = clap::ArgGroup::new("what").required(true))]
pub struct Arguments {
    /// What to do
    #[arg(group = "what")]
    task: Vec<String>,
    /// Read the task from a file, or from stdin with `-`
    #[arg(long, value_name = "FILE", group = "what")]
    task_file: Option<Utf8PathBuf>,
    /// Run one task for each line of a file, each in its own worktree
    #[arg(long, value_name = "FILE", group = "what")]
    tasks: Option<Utf8PathBuf>,
    /// Go on with this checkout's run after a halt, Ctrl-C or a crash
    #[arg(long, group = "what", conflicts_with_all = ["worktree", "workflow"])]
    resume: bool,
    /// Tasks of the list to run at once
    #[arg(long, value_name = "N", requires = "tasks", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// Work on a new branch, in a git worktree beside this checkout
    #[arg(long)]
    worktree: bool,
    /// Use .agnt/workflows/NAME.json
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// The agent for states that name none. Default: claude
    #[arg(long, ignore_case = true)]
    agent: Option<Agent>,
    /// Any other program, as a shell command: the prompt on stdin, the state's name in AGNT_STATE
    #[arg(long, value_name = "CMD", conflicts_with = "agent")]
    agent_cmd: Option<String>,
    /// The model for states that name none
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Allow ten times N model turns in all
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// Also let the agent run commands that start with these words, where a state has no `commands.allow`
    #[arg(long, value_name = "WORDS")]
    allow: Vec<String>,
    /// Let the agent use every command and tool that the workflow does not forbid
    #[arg(long)]
    allow_all: bool,
    /// Print JSON Lines on stdout
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        if environment::is_started_by_agnt() {
            bail!("a process that agnt started cannot begin or resume a run");
        }
        let project = super::project()?;
        verb::refuse_owning_agent(&project, "resume")?;
        let progress = self.progress();
        if self.resume {
            signal::catch();
            let runner = Runner::new(&project, &*progress)?;
            let held = runner.resume(|earlier| self.driver(earlier))?;
            output::complain(&rights(&held.workflow, &held.run.driver.clone().unwrap_or_default()));
            return self.drive(&project, &runner, &*progress, held, None);
        }
        let (source, driver) = (project.workflow(self.workflow.as_deref())?, self.driver(Driver::default()));
        engine::vouch(&project, &source, !environment::is_agents_shell())?;
        let tasks = match (&self.tasks, &self.task_file) {
            (Some(list), _) => {
                let lines = crate::gate::list_items(&task::read(list)?);
                lines.iter().map(|line| task::typed(&project, line)).collect::<Result<_>>()?
            }
            (None, Some(file)) => vec![task::in_file(&project, file)?],
            (None, None) => vec![task::typed(&project, &self.task.join(" "))?],
        };
        let task = tasks.first().filter(|task| !task.parts.is_empty()).context("the task is empty")?;
        tasks.iter().try_for_each(|task| engine::refuse_oversized(&source, task))?;
        signal::catch();
        output::complain(&rights(&source.workflow, &driver));
        if self.tasks.is_some() {
            let progress = |number| -> Box<dyn Progress> {
                if self.json { Box::new(JsonLines) } else { Box::new(Lines::plain(format!("#{number} "))) }
            };
            let outcomes = Batch { project: &project, source: &source, driver: &driver, progress: &progress }
                .run(&tasks, self.jobs.unwrap_or(1).into());
            match self.json {
                true => outcomes.iter().try_for_each(emit_outcome)?,
                false => output::say(&tasks::table(&outcomes)),
            }
            return Ok(outcomes.iter().map(|outcome| outcome.exit_code).find(|code| *code != 0).unwrap_or(0));
        }
        let (project, branch) = match self.worktree {
            true => {
                worktree::add(&project, task.last_said()).map(|worktree| (worktree.project, Some(worktree.branch)))?
            }
            false => (project, None),
        };
        let runner = Runner::new(&project, &*progress)?;
        let held = runner.begin(source, task.clone(), driver)?;
        if held.run.job.has_steps() {
            output::complain(&crate::report::steps::holding(&held.run.job));
        }
        self.drive(&project, &runner, &*progress, held, branch)
    }

    fn drive(
        &self,
        project: &Project,
        runner: &Runner,
        progress: &dyn Progress,
        mut held: Held,
        branch: Option<String>,
    ) -> Result<ExitCode> {
        loop {
            held = runner.drive(held).inspect_err(|_| progress.rest())?;
            progress.rest();
            let is_attended =
                std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !environment::is_agents_shell();
            let is_asking = is_attended && !self.json && matches!(held.run.halt, Some(Halt::Approval { .. }));
            let shown = is_asking.then(|| engine::mark(project, &held.run));
            let answer = shown.as_ref().and_then(|_| ask(project, &held));
            if answer == Some(VerbKind::Approve)
                && !shown.is_some_and(|shown| shown.is_same_work(&engine::mark(project, &held.run)))
            {
                output::complain("warning: the work changed while the question was open, so nothing was approved.");
                continue;
            }
            match answer.map(|kind| engine::verb(project, kind, Default::default(), None)) {
                Some(Ok((now, _))) => held = now,
                Some(Err(error)) => break output::complain(&format!("error: {error:#}")),
                None => break,
            }
        }
        match self.json {
            true => emit_outcome(&Outcome::of(project, &held, branch))?,
            false => {
                output::say(&notice::outcome(&held.workflow, &held.run));
                branch.inspect(|branch| {
                    output::say(&format!(
                        "The work is on branch {branch}. The paths and commands above hold in its worktree: cd {}",
                        crate::shell::quote(project.root.as_str())
                    ))
                });
            }
        }
        Ok(held.run.status.exit_code())
    }

    fn progress(&self) -> Box<dyn Progress> {
        match (self.json, std::io::stderr().is_terminal()) {
            (true, _) => Box::new(JsonLines),
            (false, true) => Box::new(Lines::live()),
            (false, false) => Box::new(Lines::plain(String::new())),
        }
    }

    /// On a resume, what is not given again stays as it was.
    fn driver(&self, earlier: Driver) -> Driver {
        let names_agent = self.agent.is_some() || self.agent_cmd.is_some();
        Driver {
            agent: if names_agent { self.agent } else { earlier.agent },
            agent_cmd: if names_agent { self.agent_cmd.clone() } else { earlier.agent_cmd },
            model: self.model.clone().or(earlier.model),
            steps: self.steps.or(earlier.steps),
            allow: [earlier.allow, self.allow.clone()].concat(),
            allow_all: self.allow_all || earlier.allow_all,
        }
    }
}

fn emit_outcome(outcome: &Outcome) -> Result<()> {
    let mut line = serde_json::to_value(outcome)?;
    line["event"] = "finished".into();
    output::emit(format!("{line}\n").as_bytes());
    Ok(())
}

/// Said before the start, since nobody will be there to grant more.
fn rights(workflow: &Workflow, driver: &Driver) -> String {
    if driver.agent_cmd.is_some() {
        return "agnt: the agent command runs with your own rights. agnt denies it nothing, and judges the tree after each turn.".into();
    }
    let caveats: String = crate::agent::caveats(workflow, driver).iter().map(|line| format!("\n  {line}")).collect();
    if driver.allow_all {
        return format!(
            "agnt: the agent may use any command and tool. Only what the workflow forbids will be denied.{caveats}"
        );
    }
    let mut lines = vec!["agnt: the agent may read, edit within each state's scope, and claim.".to_owned()];
    for state in workflow.states() {
        let granted = runner::granted(state, driver);
        lines.extend(
            (!granted.is_empty()).then(|| format!("  In `{}` it may also run {}.", state.name, listed(granted))),
        );
    }
    lines.push(
        "  Other commands, the web and MCP tools will be denied; `--allow WORDS` or `--allow-all` grants more.".into(),
    );
    lines.join("\n") + &caveats
}

/// None leaves the run waiting.
fn ask(project: &Project, held: &Held) -> Option<VerbKind> {
    output::complain(&format!(
        "\nagnt asks for your approval of {}\n\nType yes to approve, reject to end the run, or nothing to decide later.",
        engine::approval_subject(project, held)
    ));
    crate::system::platform::discard_typed_input();
    // A read would not return on Ctrl-C, now that the signal is caught.
    let reading = std::thread::spawn(|| std::io::stdin().lines().next()?.ok());
    crate::system::process::pause(std::time::Duration::from_secs(365 * 24 * 3600), &|| {
        reading.is_finished() || signal::was_asked_to_end()
    });
    match reading.is_finished().then(|| reading.join().ok())???.trim().to_lowercase().as_str() {
        "y" | "yes" => Some(VerbKind::Approve),
        "reject" => Some(VerbKind::Reject),
        _ => None,
    }
}
