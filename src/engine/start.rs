//! Beginning a run: pinning the workflow, the tree and the ignore rules.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::ending::close;
use super::{Opened, commit, lists, lost, talk};
use crate::gate::{self, Watch};
use crate::hosts::session;
use crate::project::git::{self, Baseline, Trees};
use crate::project::store::{Found, Held, Lock, Loss, Project, STATE_FILE, Source, files, handoff};
use crate::project::system;
use crate::report::notice;
use crate::report::text::one_line;
use crate::rules::policy::{Place, Trace};
use crate::rules::request::{self, Talk};
use crate::rules::run::{Classic, Driver, FORMAT, Mark, Memory, Owner, Record, Run};

#[derive(Default)]
pub struct Start {
    pub talk: Talk,
    /// None leaves the run to the next session that acts.
    pub owner: Option<(String, Owner)>,
    /// The tree before commands that have already run.
    pub baseline: Option<Baseline>,
    /// A plan that the user approved before the run began.
    pub plan: Option<String>,
    pub driver: Option<Driver>,
}

pub enum Started {
    Now(Held),
    /// This other run is active, so none began.
    Already(Held),
}

pub fn start(project: &Project, source: Source, start: Start) -> Result<Started> {
    let lock = project.lock()?;
    match project.load_locked(&lock)? {
        Found::Run(held) if !held.run.status.is_ended() => return Ok(Started::Already(*held)),
        // A crash may have come between its last commit and its report.
        Found::Run(held) if !project.root.join(held.run.folder()).join("run.json").exists() => {
            close(project, &held)?
        }
        Found::Lost(loss) => bail!(lost(&loss)),
        Found::Classic(_) => {
            bail!(
                "there is an older state file; `agnt state` takes it up, and `agnt state reset` \
                 drops it"
            )
        }
        Found::Nothing if project.has_vanished_run() => bail!(lost(&Loss::Vanished)),
        Found::Run(_) | Found::Nothing => {}
    }
    let held = begin(project, &lock, source, start, None)?;
    drop(lock);
    lists::read(project, held, &Watch::UNWATCHED).map(Started::Now)
}

pub(super) fn adopt_classic(project: &Project) -> Result<Opened> {
    let source = match project.default_workflow() {
        Ok(Some(source)) if project.trusts(&source) => source,
        // Whoever asks finds the workflow missing, invalid or untrusted, and says so.
        _ => return Ok(Opened::Idle(None)),
    };
    let lock = project.lock()?;
    Ok(match project.load_locked(&lock)? {
        Found::Classic(_) if project.has_vanished_run() => Opened::Lost(Loss::Vanished),
        Found::Classic(classic) => match source.workflow.find(&classic.current_state) {
            Some(state) if !state.kind.is_end() => Opened::Active(Box::new(begin(
                project,
                &lock,
                source,
                Start::default(),
                Some(classic),
            )?)),
            _ => Opened::Lost(Loss::ClassicState(classic.current_state)),
        },
        _ => {
            drop(lock);
            return super::open(project);
        }
    })
}

fn begin(
    project: &Project,
    lock: &Lock,
    source: Source,
    start: Start,
    classic: Option<Classic>,
) -> Result<Held> {
    let now = system::now();
    let salt = system::digest(&[
        project.root.as_str().as_bytes(),
        now.to_string().as_bytes(),
        &std::process::id().to_le_bytes(),
    ]);
    let id = format!("{}-{}", now.strftime("%Y%m%d-%H%M%S"), &salt[..4]);
    let mut run = Run::new(id, source.contract(), &source.workflow, now);
    project.folder(&run.folder())?;
    let since = start.talk.since;
    run.job = talk::job_of(&source.workflow, start.talk);
    let steps_begun = talk::steps_begun(project, &source.workflow, &run.job, since);
    project.archive_handoff(&run, "left-from-before")?;
    project.folder(handoff::FOLDER)?;
    project.begin_tally()?;
    project.drop_baselines(lock)?;
    project.exclude_records();
    let has_run_commands =
        start.baseline.is_some() || (start.owner.is_none() && session::is_agents_shell());
    if has_run_commands {
        project.count_call(Trace::Opaque)?;
    }
    if let Some(trees) = project.trees() {
        let baseline = start
            .baseline
            .map_or_else(|| fresh_baseline(project, &trees), Ok)
            .context("cannot record the starting tree")?;
        run.memory.origin = Some(baseline.into_origin());
    }
    gate::prepare(project, &source.workflow, &mut run.memory);
    if let Some(plan) = &start.plan {
        project.hand_off("plan.md", plan)?;
    }
    talk::list_steps(project, &source.workflow, &run.job, steps_begun.as_deref())?;
    run.task = request::opening(&run);
    (run.session, run.owner) = start.owner.unzip();
    run.driver = start.driver;
    run.job.was_announced = steps_begun.is_some() && run.job.has_steps() && !run.is_driven();
    if run.owner.is_some() {
        run.job.no_reading = gate::foresee_reader(project, &source.workflow, &run);
    }
    // With no prompt anywhere the task is the only instruction, so the agent must come first.
    let has_prompts =
        source.workflow.states().iter().any(|state| state.prompt.is_some() && !state.kind.is_end());
    run.visit.gate_first = has_prompts && run.state(&source.workflow).is_gated_at_once();
    if let Some(classic) = classic {
        let copy = project.root.join(run.folder()).join("classic-state.json");
        files::replace(&copy, &std::fs::read(project.root.join(STATE_FILE))?)?;
        project.mask_stored(&copy)?;
        classic.carry_into(&mut run, &source.workflow);
    }
    run.visit.has_unread_lists = run.state(&source.workflow).has_lists();
    if run.owner.is_none() && !has_run_commands {
        let tree = run.memory.origin.as_ref().map(|origin| origin.start_tree.clone());
        run.turn.parked = Some(Mark { tree, ..Default::default() });
    }
    let started = Record::Started {
        version: FORMAT,
        workflow: run.workflow.clone(),
        state: run.current_state.clone(),
        task: run.task.clone(),
    };
    let mut held =
        Held { run, workflow: source.workflow, source: source.text, was_restored: false };
    commit(project, lock, &mut held, vec![started])?;
    Ok(held)
}

/// The tree before a command that may begin a run. None without git, or if a run has begun
/// meanwhile.
pub fn baseline(project: &Project) -> Result<Option<Baseline>> {
    let lock = project.lock()?;
    match project.load_locked(&lock)? {
        Found::Run(held) if !held.run.status.is_ended() => Ok(None),
        _ => project.trees().map(|trees| fresh_baseline(project, &trees)).transpose(),
    }
}

/// Turns that begin no run leave snapshots too. A session may be about to record one that it has
/// just taken.
fn fresh_baseline(project: &Project, trees: &Trees) -> Result<Baseline> {
    let is_in_use = || project.sessions().iter().any(|session| session.baseline.is_some());
    if !trees.has_begun_within(Duration::from_secs(60)) && !is_in_use() {
        trees.clear();
    }
    Baseline::take(trees)
}

/// Whether a project file differs from `baseline` other than by a pull or a switch of branch.
pub fn has_changed_since(project: &Project, baseline: &Baseline) -> Result<bool> {
    let Some(trees) = project.trees() else {
        return Ok(false);
    };
    let now = trees.snapshot()?;
    if now == baseline.tree {
        return Ok(false);
    }
    let mut memory = Memory { origin: Some(baseline.clone().into_origin()), ..Memory::default() };
    let mut mark =
        Mark { tree: Some(now.clone()), commit: trees.git.commit("HEAD"), ..Mark::default() };
    git::follow_upstream(&trees, &mut memory, &mut mark, 0)?;
    let now = mark.tree.unwrap_or(now);
    let start = memory.origin.map_or(baseline.tree.clone(), |origin| origin.start_tree);
    let is_project_file = |path: String| {
        !path.starts_with("../") && matches!(Place::in_project(path, true), Place::Project(_))
    };
    Ok(trees.changes(&start, &now)?.into_iter().any(|change| is_project_file(change.path)))
}

impl Start {
    /// For a start that was asked for by name. A person's asking trusts the repository's workflows.
    pub fn on_request(
        self,
        project: &Project,
        workflow: Option<&str>,
        by_person: bool,
    ) -> Result<Held> {
        let source = project.workflow(workflow)?;
        vouch(project, &source, by_person)?;
        refuse_oversized(&source, &self.talk)?;
        let advice =
            "`agnt state` shows it, `agnt resume` goes on with it and `agnt cancel` ends it";
        self.unless_active(project, source, advice)
    }

    /// `advice` says what to do about a run that is in the way.
    pub(super) fn unless_active(
        self,
        project: &Project,
        source: Source,
        advice: &str,
    ) -> Result<Held> {
        // This adopts a classic state file.
        super::open(project)?;
        match start(project, source, self)? {
            Started::Now(held) => Ok(held),
            Started::Already(Held { run, .. }) => bail!(
                "a run is already {} in state `{}`; {advice}",
                run.status.name(),
                one_line(&run.current_state, 80)
            ),
        }
    }
}

/// Where someone is there to shorten the list, that beats a run that can only halt.
pub fn refuse_oversized(source: &Source, talk: &Talk) -> Result<()> {
    match talk.oversized() {
        Some(steps) if source.workflow.steps_file().is_some() => {
            bail!("{}; give it in parts", crate::report::steps::oversized(steps))
        }
        _ => Ok(()),
    }
}

pub fn vouch(project: &Project, source: &Source, by_person: bool) -> Result<()> {
    if by_person {
        return project.trust();
    }
    match project.distrust(source) {
        Some(why) => bail!(notice::untrusted(&why)),
        None => Ok(()),
    }
}
