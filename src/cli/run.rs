//! `agnt run`.

use std::io::{IsTerminal, stderr, stdin};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::{ExitCode, SUCCESS, output, task, verb};
use crate::engine::runner::batch::{self, Batch, Task};
use crate::engine::runner::outcome::Outcome;
use crate::engine::runner::own_log::OwnLog;
use crate::engine::runner::preflight::Preflight;
use crate::engine::runner::progress::Progress;
use crate::engine::runner::{self, Runner, rights, worktree};
use crate::engine::{self, Shared};
use crate::hosts::session;
use crate::project::store::{Held, Project, Source};
use crate::project::system::{environment, platform, process, secrets, signal};
use crate::report::text::{count, indent};
use crate::report::{exit_code, runs as wording};
use crate::rules::machine::VerbKind;
use crate::rules::run::{Driver, Halt};
use crate::rules::workflow::{Agent, Workflow};

const AFTER_HELP: &str = "\
Exit codes: 0 accepted, 10 rejected, 11 escalated, 12 blocked, 13 undetermined, 14 paused or cancelled,
15 accepted with a caveat that needs a look.

Examples:
  agnt run 'Round invoice totals half to even'
  agnt run --agent codex --allow 'npm install' --task-file issue.md
  nohup agnt run --worktree --task-file plan.md &
  agnt run --tasks TODO.md --jobs 4
  agnt run --resume";

/// Hand off a job: a fresh agent process for each state, and the gate after each
#[derive(clap::Args, Default)]
#[command(after_help = AFTER_HELP, group = clap::ArgGroup::new("what").required(true))]
pub struct Arguments {
    /// What to do
    #[arg(group = "what")]
    task: Vec<String>,
    /// Read the task from a file, or from stdin with `-`
    #[arg(long, value_name = "FILE", group = "what")]
    task_file: Option<Utf8PathBuf>,
    /// Run each open task of a file, or each line, in a worktree of its own. Started again, it goes
    /// on
    #[arg(long, value_name = "FILE", group = "what")]
    tasks: Option<Utf8PathBuf>,
    /// Go on after a halt, Ctrl-C or a crash: with this checkout's run, or with one that
    /// `agnt runs` lists
    #[arg(long, value_name = "RUN", group = "what", conflicts_with_all = ["worktree", "workflow"])]
    resume: Option<Option<String>>,
    /// Also run the tasks of the list that were run before
    #[arg(long, requires = "tasks")]
    again: bool,
    /// Tasks of the list to run at once
    #[arg(long, value_name = "N", requires = "tasks", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// Work on a new branch, in a git worktree beside this checkout, and commit accepted work to it
    #[arg(long)]
    worktree: bool,
    #[command(flatten)]
    workflow: super::WorkflowFlag,
    /// The agent for states that name none; cursor is untested. Default: claude
    #[arg(long, ignore_case = true)]
    agent: Option<Agent>,
    /// Any other program, as a shell command: the prompt on stdin, the state's name in AGNT_STATE
    #[arg(long, value_name = "CMD", conflicts_with = "agent")]
    agent_cmd: Option<String>,
    /// The model for states that name none
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The size of the job in steps; each allows ten model turns. Default: the steps that you list
    #[arg(long, alias = "steps", value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    estimate: Option<u64>,
    /// Also let the agent run commands that start with these words, where a state has no
    /// `commands.allow`
    #[arg(long, value_name = "WORDS")]
    allow: Vec<String>,
    /// Let the agent use every command and tool that the workflow does not forbid
    #[arg(long)]
    allow_all: bool,
    /// Start without looking for the programs and logins that the workflow needs
    #[arg(long)]
    skip_preflight: bool,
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
        if let Some(wanted) = &self.resume {
            return self.go_on(&super::project_of(wanted.as_deref())?, None);
        }
        let source = project.workflow(self.workflow.name())?;
        engine::vouch(&project, &source, !session::is_agents_shell())?;
        let tasks = self.read_tasks(&project)?;
        let Some(first) = tasks.first() else {
            output::complain("agnt: that file has no open task.");
            return Ok(SUCCESS);
        };
        tasks.iter().try_for_each(|task| engine::refuse_oversized(&source, &task.talk))?;
        signal::catch_all_but_hangup();
        output::complain(&rights::announcement(&source.workflow, &self.driver(Driver::default())));
        if let Some(code) = self.refuse_unready(&project, &source.workflow, first)? {
            return Ok(code);
        }
        match &self.tasks {
            Some(list) => self.run_batch(&project, &source, list, &tasks),
            None => self.run_one(&project, source, first),
        }
    }

    fn read_tasks(&self, project: &Project) -> Result<Vec<Task>> {
        if let Some(list) = &self.tasks {
            return task::batch(project, list);
        }
        let talk = task::one(project, self.task_file.as_deref(), &self.task)?;
        ensure!(!talk.parts.is_empty(), "the task is empty");
        Ok(vec![Task { identity: String::new(), title: wording::title_of(talk.last_said()), talk }])
    }

    /// The exit code, if something is missing that the run cannot do without.
    fn refuse_unready(
        &self,
        project: &Project,
        workflow: &Workflow,
        task: &Task,
    ) -> Result<Option<ExitCode>> {
        let is_in_worktree = self.worktree || self.tasks.is_some();
        if is_in_worktree && worktree::has_uncommitted_changes(project) {
            output::warn("a worktree starts from HEAD, so it will lack your uncommitted changes.");
        }
        if self.skip_preflight {
            return Ok(None);
        }
        let preflight =
            Preflight::of(project, workflow, &self.driver(Driver::default()), is_in_worktree);
        preflight.warnings.iter().for_each(|warning| output::warn(warning));
        if preflight.lacks.is_empty() {
            return Ok(None);
        }
        let lacks = preflight.lacks.join("\n");
        let code = preflight.status().exit_code();
        output::complain(&format!(
            "error: no run began, since it could not have been accepted on this machine.\n{}\n\
             If the job itself brings what is missing, `--skip-preflight` starts anyway.",
            indent(&lacks, "  ✗ ")
        ));
        runner::notify_of_error(project, workflow, &task.title, &lacks);
        if self.json {
            let outcome =
                Outcome::without_run(task.talk.last_said(), "not started", Some(lacks), code);
            emit_outcome(&Outcome { status: Some(preflight.status()), ..outcome })?;
        }
        Ok(Some(code))
    }

    fn run_one(&self, project: &Project, source: Source, task: &Task) -> Result<ExitCode> {
        let progress = Progress::new(self.json);
        let added = self.worktree.then(|| worktree::add(project, &task.title, &|_, _| Ok(())));
        let (inner, worktree) = added.transpose()?.unzip();
        let inner = inner.as_ref().unwrap_or(project);
        // Its lock also tells others that the worktree is being set up.
        let runner = Runner::new(inner, &progress)?;
        if let Some(worktree) = &worktree {
            worktree::prepare(project, inner, worktree, &source.workflow, &progress).inspect_err(
                |error| {
                    runner::notify_of_error(
                        project,
                        &source.workflow,
                        &task.title,
                        &format!("{error:#}"),
                    );
                },
            )?;
        }
        let _log = OwnLog::hide(inner)?;
        let held = runner.begin(
            source,
            task.talk.clone(),
            self.driver(Driver { worktree, ..Driver::default() }),
        )?;
        if held.run.job.has_steps() {
            output::complain(&crate::report::steps::holding(&held.run.job));
        }
        self.drive(inner, &runner, &progress, held)
    }

    fn run_batch(
        &self,
        project: &Project,
        source: &Source,
        list: &Utf8Path,
        tasks: &[Task],
    ) -> Result<ExitCode> {
        output::complain(&format!("agnt: the list has {}.", count(tasks.len(), "open task")));
        let path = list.canonicalize_utf8().ok().filter(|path| list != "-" && path.is_file());
        let list = path.as_ref().map_or("-", |path| path.as_str());
        let batch = Batch {
            project,
            source,
            amend: &|earlier| self.driver(earlier),
            list,
            is_json: self.json,
        };
        let outcomes = batch.run(tasks, self.jobs.unwrap_or(1).into(), self.again)?;
        match self.json {
            true => outcomes.iter().try_for_each(emit_outcome)?,
            false => output::say(&batch::table(&outcomes)),
        }
        for top in project.worktrees_without_run() {
            output::warn(&wording::worktree_without_run(&top));
        }
        let codes: Vec<u8> = outcomes.iter().map(|outcome| outcome.exit_code).collect();
        Ok(exit_code::of_batch(&codes))
    }

    /// Resumes the project's run, after giving it a person's `answer`.
    pub fn go_on(&self, project: &Project, answer: Option<&str>) -> Result<ExitCode> {
        signal::catch_all_but_hangup();
        let progress = Progress::new(self.json);
        let runner = Runner::new(project, &progress)?;
        let _log = OwnLog::hide(project)?;
        if let Some(answer) = answer {
            engine::talk::answer(project, engine::active(project)?, answer)?;
        }
        let held = runner.resume(|earlier| self.driver(earlier))?;
        output::complain(&rights::announcement(
            &held.workflow,
            &held.run.driver.clone().unwrap_or_default(),
        ));
        self.drive(project, &runner, &progress, held)
    }

    fn drive(
        &self,
        project: &Project,
        runner: &Runner,
        progress: &Progress,
        mut held: Held,
    ) -> Result<ExitCode> {
        loop {
            let driven = runner.drive(held);
            progress.rest();
            held = driven?;
            if self.json || !matches!(held.run.halt, Some(Halt::Approval { .. })) || !is_attended()
            {
                break;
            }
            let shown = engine::mark(project, &held.run);
            let Some(kind) = ask(project, &held) else {
                break;
            };
            if kind == VerbKind::Approve && !shown.is_same_work(&engine::mark(project, &held.run)) {
                output::warn(
                    "the work changed while the question was open, so nothing was approved.",
                );
                continue;
            }
            match engine::verb(project, kind, Default::default(), None) {
                Ok((now, _)) => held = now,
                Err(error) => break output::error(&error),
            }
        }
        let outcome = Outcome::of(project, &held);
        match self.json {
            true => emit_outcome(&outcome)?,
            false => {
                let Shared { workflow, run, diff, .. } = Shared::of(project, &held)?;
                output::say(&wording::verdict(&workflow, &run, diff.as_ref(), &project.root));
            }
        }
        Ok(outcome.exit_code)
    }

    /// On a resume, what is not given again stays as it was.
    fn driver(&self, earlier: Driver) -> Driver {
        let names_agent = self.agent.is_some() || self.agent_cmd.is_some();
        Driver {
            agent: if names_agent { self.agent } else { earlier.agent },
            agent_cmd: if names_agent { self.agent_cmd.clone() } else { earlier.agent_cmd },
            model: self.model.clone().or(earlier.model),
            steps: self.estimate.or(earlier.steps),
            allow: [earlier.allow, self.allow.clone()].concat(),
            allow_all: self.allow_all || earlier.allow_all,
            worktree: earlier.worktree,
        }
    }
}

fn emit_outcome(outcome: &Outcome) -> Result<()> {
    let mut line = secrets::masked_json(outcome)?;
    line["event"] = "finished".into();
    output::emit(format!("{line}\n").as_bytes());
    Ok(())
}

fn is_attended() -> bool {
    stdin().is_terminal() && stderr().is_terminal() && !session::is_agents_shell()
}

/// None leaves the run waiting.
fn ask(project: &Project, held: &Held) -> Option<VerbKind> {
    output::complain(&format!(
        "\nagnt asks for your approval of {}\n\nType yes to approve, reject to end the run, or \
         nothing to decide later.",
        engine::approval_subject(project, held)
    ));
    platform::discard_typed_input();
    // A read would not return on Ctrl-C, now that the signal is caught.
    let reading = std::thread::spawn(|| stdin().lines().next()?.ok());
    process::pause(Duration::from_secs(365 * 24 * 3600), &|| {
        reading.is_finished() || signal::was_asked_to_end()
    });
    match reading.is_finished().then(|| reading.join().ok())???.trim().to_lowercase().as_str() {
        "y" | "yes" => Some(VerbKind::Approve),
        "reject" => Some(VerbKind::Reject),
        _ => None,
    }
}
