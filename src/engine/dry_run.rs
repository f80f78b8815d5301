//! Gates that move nothing: `agnt check` and `agnt verify`.

use anyhow::{Context, Result, bail};

use super::start::vouch;
use super::{Opened, lost, open, trees};
use crate::gate::{self, Checked, Gate, Purpose, Task, Watch};
use crate::hosts::session;
use crate::project::git::{Baseline, Git, Trees};
use crate::project::store::{Project, Source, StandIn, handoff};
use crate::project::system::{self, environment};
use crate::rules::run::{Contract, Run, Verdict};
use crate::rules::workflow::{Check, CheckKind, ItemSource, State, Workflow, closest, encoding};

pub struct Verification {
    pub base: String,
    pub contract: Contract,
    pub verdict: Verdict,
    /// The checks that a checkout cannot answer, and why.
    pub unchecked: Vec<(String, &'static str)>,
}

pub struct Tried {
    pub workflow: Workflow,
    /// As the gate would leave its job.
    pub run: Run,
    pub state: String,
    pub verdict: Verdict,
}

/// Tries the current state's gate. Without a run, the work is what differs from `HEAD`.
pub fn try_gate(
    project: &Project,
    workflow: Option<&str>,
    state: Option<&str>,
    watch: &Watch,
) -> Result<Tried> {
    let (workflow, mut run, trees) = match open(project)? {
        Opened::Lost(loss) => bail!(lost(&loss)),
        Opened::Active(held) if workflow.is_none() => {
            let trees = trees(project, &held.run).map(Trees::detached).transpose()?;
            (held.workflow, held.run, trees)
        }
        _ => {
            let source = project.workflow(workflow)?;
            vouch(project, &source, false)?;
            let trees = project.trees().map(Trees::detached).transpose()?;
            let head = trees.as_ref().map_or(Ok(None), |trees| trees.git.head())?;
            let run = stand_in(
                project,
                StandIn::Check,
                source.contract(),
                &source.workflow,
                trees.as_ref(),
                head,
            )?;
            (source.workflow, run, trees)
        }
    };
    run.memory.declared_test =
        project.claim(&run).and_then(|claim| claim.test).or(run.memory.declared_test);
    let chosen = state.map_or(Ok(run.state(&workflow)), |name| find_state(&workflow, name))?;
    let gate = Gate {
        project,
        workflow: &workflow,
        trees: trees.as_ref(),
        purpose: Purpose::DryRun,
        watch,
    };
    let (mark, fault) = gate::mark(project, trees.as_ref());
    let checked = Checked::to_show(project, &run, &mark);
    let (verdict, learned) =
        gate.run_after(checked, &run, &Task::Checks(chosen.checks.iter().collect()), mark, fault);
    if !learned.job.concerns.is_empty() {
        project.note_shown(&learned.job.concerns)?;
    }
    let state = chosen.name.clone();
    Ok(Tried { workflow, run: Run { job: learned.job, ..run }, state, verdict })
}

pub fn find_state<'a>(workflow: &'a Workflow, name: &str) -> Result<&'a State> {
    let names = || workflow.states().iter().map(|state| state.name.as_str());
    workflow.find(name).with_context(|| match closest(name, names()) {
        Some(near) => format!("there is no state `{name}`; did you mean `{near}`?"),
        None => format!(
            "there is no state `{name}`; the states are {}",
            crate::report::text::listed(names())
        ),
    })
}

/// A run that is never stored, whose work is whatever differs from `base`.
pub fn stand_in(
    project: &Project,
    kind: StandIn,
    contract: Contract,
    workflow: &Workflow,
    trees: Option<&Trees>,
    base: Option<String>,
) -> Result<Run> {
    project.prepare_logs(kind);
    let mut run = Run::new(kind.id().to_owned(), contract, workflow, system::now());
    if let Some(trees) = trees {
        trees.begin()?;
        let tree =
            base.as_ref().map_or_else(|| trees.empty_tree(), |base| trees.with_submodules(base))?;
        run.memory.origin = Some(Baseline::of(trees, tree, base)?.into_origin());
    }
    Ok(run)
}

/// Judges the checkout by the workflow of the base commit, which the branch cannot have weakened.
pub fn verify(
    project: &Project,
    base: Option<&str>,
    workflow: Option<&str>,
    watch: &Watch,
) -> Result<Verification> {
    let trees = project
        .trees()
        .context("`agnt verify` compares with a base commit, and this is no git repository")?
        .detached()?;
    let git = &trees.git;
    let prefix = project.prefix();
    git.check_version()?;
    let (name, base) = base_commit(git, base)?;
    let fork = git.ask(&["merge-base", &base, "HEAD"]).with_context(|| {
        format!("HEAD has no history in common with {name}; in CI, fetch it all (`fetch-depth: 0`)")
    })?;
    let read = |commit: &str, path: &str| {
        encoding::decode(
            &git.bytes(&["cat-file", "blob", &format!("{commit}:{prefix}{path}")]).ok()?,
        )
        .ok()
    };
    let file = Source::file_of(workflow)?;
    let text = read(&base, &file).with_context(|| {
        format!(
            "{name} has no {file}. The workflow is taken from the base, so that a branch cannot \
             weaken it; merge it there first"
        )
    })?;
    let source = Source::parse(&file, text)?;
    if session::is_agents_shell() {
        vouch(project, &source, false)?;
    }
    let mut run = stand_in(
        project,
        StandIn::Verify,
        source.contract(),
        &source.workflow,
        Some(&trees),
        Some(fork.clone()),
    )?;
    run.memory.scripts = gate::scripts(&source.workflow, &|path| read(&fork, path));
    let workflow = &source.workflow;
    let mut checks = Vec::new();
    let mut unchecked = Vec::new();
    for check in workflow.checks() {
        let is_on_path = workflow.main_path().iter().any(|id| workflow[*id].name == check.id.state);
        match needs_a_run(check)
            .or((!is_on_path).then_some("only a run that fails on the way meets it"))
        {
            Some(why) => unchecked.push((check.label(), why)),
            None => checks.push(check),
        }
    }
    for check in &checks {
        gate::note_lists_in(&trees, &fork, check, &mut run.memory)?;
    }
    let gate = Gate { project, workflow, trees: Some(&trees), purpose: Purpose::Verify, watch };
    let (mark, fault) = gate::mark(project, Some(&trees));
    let (verdict, _) = gate.run(&run, &Task::Checks(checks), mark, fault);
    Ok(Verification { base, contract: source.contract(), verdict, unchecked })
}

fn base_commit(git: &Git, given: Option<&str>) -> Result<(String, String)> {
    let candidates = match (given, environment::var("GITHUB_BASE_REF")) {
        (Some(name), _) => vec![name.to_owned(), format!("origin/{name}")],
        (None, Some(branch)) => vec![format!("origin/{branch}"), branch],
        (None, None) => ["origin/HEAD", "origin/main", "origin/master", "main", "master"]
            .map(str::to_owned)
            .into(),
    };
    let found = candidates.iter().find_map(|name| Some((name.clone(), git.commit(name)?)));
    found.with_context(|| {
        format!(
            "there is no commit `{}`; fetch it, or name the base with `--base REF`",
            candidates[0]
        )
    })
}

/// Why a checkout alone cannot answer the check, if it cannot.
pub fn needs_a_run(check: &Check) -> Option<&'static str> {
    if let Some(why) = check.kind.row().needs_run {
        return Some(why);
    }
    if check.is_settled_by_one_pass() {
        return Some("it holds at one moment of a run, and not at its end");
    }
    let is_handoff = |text: &str| text.contains(handoff::FOLDER);
    let reads_handoff =
        match &check.kind {
            CheckKind::File { path, .. }
            | CheckKind::Checklist(path)
            | CheckKind::Each {
                source: ItemSource::File(path) | ItemSource::Command(path), ..
            } if is_handoff(path) => true,
            kind => kind.exec().is_some_and(|exec| is_handoff(&exec.command)),
        };
    reads_handoff.then_some("hand-off files are not committed")
}
