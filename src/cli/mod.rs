//! The command line: the hook's fast path, then one file per verb.

mod check;
mod claim;
mod demo;
mod doctor;
mod explain;
mod graph;
mod hook;
mod init;
mod install;
mod manual;
mod output;
mod report;
mod restore;
mod run;
mod runs;
mod start;
mod state;
mod statusline;
mod task;
mod validate;
mod verb;
mod verify;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::project::store::{self, Project, Unusable};
use crate::project::system::environment;
use crate::rules::machine::VerbKind;

type ExitCode = u8;
const SUCCESS: ExitCode = 0;
const FAILURE: ExitCode = 1;

const EXAMPLES: &str = "\
Examples:
  agnt demo                      Watch a lazy agent being held to ten steps
  agnt init                      Write a workflow for this project
  agnt state                     See where the run is, and what it still needs
  agnt run 'Add a --json flag'   Hand off a job, with a fresh agent for each state
  agnt runs                      See how the jobs came out, and which need you
  agnt report --format html -o report.html";

/// Holds a coding agent to a workflow that only evidence can end.
#[derive(Parser)]
#[command(name = "agnt", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Watch a scripted, lazy agent being held to ten steps
    Demo,
    Init(init::Arguments),
    /// Register agnt's hooks with Claude Code, Codex, Gemini CLI, Copilot CLI or Cursor (untested)
    #[command(
        after_help = "Examples:\n  agnt install\n  agnt install codex gemini\n  agnt install \
            copilot --user"
    )]
    Install(install::Arguments),
    /// Remove the hooks that `agnt install` registered, or with --all everything
    #[command(after_help = "Examples:\n  agnt uninstall\n  agnt uninstall copilot --user\n  agnt \
        uninstall --all")]
    Uninstall {
        #[command(flatten)]
        arguments: install::Arguments,
        /// Also the plugin, your own hooks, this project's .agnt/ and all that agnt stored (a
        /// person only)
        #[arg(long, conflicts_with_all = ["hosts", "user"])]
        all: bool,
    },
    Doctor(doctor::Arguments),
    Validate(validate::Arguments),
    Start(start::Arguments),
    Run(run::Arguments),
    Runs(runs::Arguments),
    Answer(runs::Answer),
    State(state::Arguments),
    Check(check::Arguments),
    Explain(explain::Arguments),
    Report(report::Arguments),
    Graph(graph::Arguments),
    Verify(verify::Arguments),
    Claim(claim::Arguments),
    Restore(restore::Arguments),
    /// Approve the work as it stands (a person only)
    Approve(verb::Arguments),
    /// End the run as rejected (a person only)
    Reject(verb::Arguments),
    /// Waive what the last gate listed as missing, or one step, on the record (a person only)
    #[command(
        after_help = "Examples:\n  agnt override 'the payment sandbox is down'\n  agnt override \
            --step 7 'we no longer need it'"
    )]
    Override(verb::Waiver),
    /// Halt the run and lift its limits (a person only)
    Pause(verb::Arguments),
    /// Go on with a halted run, with a fresh budget (a person only)
    Resume(verb::Arguments),
    /// End the run unverified (a person only)
    Cancel(verb::Arguments),
    /// Switch agnt off in this checkout, for a time or until `agnt on` (a person only)
    #[command(after_help = "Examples:\n  agnt off\n  agnt off 30m")]
    Off {
        /// Such as 30m, 1h 30m or 1d
        #[arg(value_name = "DURATION")]
        length: Vec<String>,
    },
    /// Switch agnt on again, also in a session whose run was cancelled (a person only)
    On,
    /// Let this repository's workflows run their commands (a person only)
    Trust {
        /// Also let trials run without the operating system's confinement
        #[arg(long)]
        unconfined: bool,
    },
    /// Print one line for Claude Code's status line
    Statusline,
    Completions(manual::Arguments),
    /// Print the man page
    Man,
    Hook(hook::Arguments),
}

#[derive(clap::Args, Default)]
struct WorkflowFlag {
    /// Use .agnt/workflows/NAME.json
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
}

impl WorkflowFlag {
    fn name(&self) -> Option<&str> {
        self.workflow.as_deref()
    }
}

pub fn main() -> ExitCode {
    if let Some(code) = crate::gate::stand_in() {
        return code;
    }
    // Before clap, which is slow for every tool call, and whose usage errors would read as "block".
    if let Some(options) = hook::options() {
        crate::engine::hook::run(&options);
        return SUCCESS;
    }
    if let Some(code) =
        crate::project::system::confinement::run_as_helper().or_else(crate::gate::run_tour)
    {
        return code;
    }
    dispatch(Cli::parse().verb).unwrap_or_else(|error| {
        match error.downcast_ref::<Unusable>() {
            Some(diagnostic) => output::complain(&diagnostic.0),
            None => output::error(&error),
        }
        match error.is::<crate::engine::Lost>() {
            true => crate::rules::run::Status::Undetermined.exit_code(),
            false => FAILURE,
        }
    })
}

fn dispatch(verb: Verb) -> Result<ExitCode> {
    match verb {
        Verb::Demo => demo::run(),
        Verb::Init(arguments) => arguments.run(),
        Verb::Install(arguments) => return arguments.install(),
        Verb::Uninstall { all: true, .. } => return install::remove_everything(),
        Verb::Uninstall { arguments, .. } => return arguments.uninstall(),
        Verb::Doctor(arguments) => return arguments.run(),
        Verb::Validate(arguments) => return arguments.run(),
        Verb::Start(arguments) => arguments.run(),
        Verb::Run(arguments) => return arguments.run(),
        Verb::Runs(arguments) => arguments.run(),
        Verb::Answer(arguments) => return arguments.run(),
        Verb::State(arguments) => arguments.run(),
        Verb::Check(arguments) => return arguments.run(),
        Verb::Explain(arguments) => arguments.run(),
        Verb::Report(arguments) => arguments.run(),
        Verb::Graph(arguments) => arguments.run(),
        Verb::Verify(arguments) => return arguments.run(),
        Verb::Claim(arguments) => arguments.run(),
        Verb::Restore(arguments) => arguments.run(),
        Verb::Approve(arguments) => arguments.run(VerbKind::Approve),
        Verb::Reject(arguments) => arguments.run(VerbKind::Reject),
        Verb::Override(arguments) => arguments.run(),
        Verb::Pause(arguments) => arguments.run(VerbKind::Pause),
        Verb::Resume(arguments) => arguments.run(VerbKind::Resume),
        Verb::Cancel(arguments) => arguments.run(VerbKind::Cancel),
        Verb::Off { length } => verb::off(sentence(length)),
        Verb::On => verb::on(),
        Verb::Trust { unconfined } => verb::trust(unconfined),
        Verb::Statusline => statusline::run(),
        Verb::Completions(arguments) => arguments.run(),
        Verb::Man => manual::man(),
        Verb::Hook(arguments) => arguments.run(),
    }?;
    Ok(SUCCESS)
}

fn find_project() -> Result<Option<Project>> {
    Ok(store::projects(&environment::current_dir()?).0)
}

fn project() -> Result<Project> {
    find_project()?.context(
        "there is no .agnt/workflow.json here or in a folder above; `agnt init` writes one",
    )
}

/// The project of the unfinished run that was named, or else this one.
fn project_of(run: Option<&str>) -> Result<Project> {
    let project = project()?;
    match run {
        Some(wanted) => crate::engine::runs::find_unfinished(&project, wanted),
        None => Ok(project),
    }
}

/// Hooks may come before the workflow; they then belong at the top of the checkout.
fn project_or_checkout() -> Result<Project> {
    let here = Project::at(&environment::current_dir()?);
    let top = here.checkout.as_ref().map(|checkout| Project::at(&checkout.top));
    Ok(find_project()?.or(top).unwrap_or(here))
}

/// Words that were left unquoted, as one text.
fn sentence(words: Vec<String>) -> Option<String> {
    Some(words.join(" ")).filter(|text| !text.trim().is_empty())
}
