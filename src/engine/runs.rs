//! The runs of a project, in this checkout and in the repository's other worktrees.

use anyhow::{Context, Result, bail};

use super::{Lost, Opened, open_warily};
use crate::project::store::{Held, Project};
use crate::report::text::listed;
use crate::rules::run::Run;

pub struct Located {
    pub project: Project,
    pub held: Held,
}

/// What was found, oldest first, and what could not be read.
#[derive(Default)]
pub struct Listing {
    pub runs: Vec<Located>,
    pub faults: Vec<String>,
}

impl Listing {
    pub fn of(projects: impl IntoIterator<Item = Project>) -> Self {
        let mut listing = Self::default();
        for project in projects {
            let current = current(&project).unwrap_or_else(|error| {
                listing.faults.push(format!("{}: {error:#}", project.root));
                None
            });
            for id in project
                .past_runs()
                .into_iter()
                .filter(|id| current.as_ref().is_none_or(|held| held.run.id != *id))
            {
                match project.past_run(&id) {
                    Ok(held) => listing.runs.push(Located { project: project.clone(), held }),
                    Err(error) => listing.faults.push(format!("run {id}: {error:#}")),
                }
            }
            listing.runs.extend(current.map(|held| Located { project, held }));
        }
        listing.runs.sort_by_key(|located| located.held.run.started);
        listing
    }

    /// The runs of removed worktrees: the copies of those that this listing of all worktrees lacks.
    pub fn of_removed_worktrees(&self, project: &Project) -> Self {
        let mut ids = project.copied_runs();
        ids.retain(|id| self.runs.iter().all(|located| located.held.run.id != *id));
        Self::of(ids.iter().filter_map(|id| project.run_copy(id)))
    }
}

/// The run that the witness has, which comes before its copy under `.agnt/runs/`.
pub fn current(project: &Project) -> Result<Option<Held>> {
    match open_warily(project)? {
        Opened::Lost(loss) => Err(Lost(loss).into()),
        opened => Ok(opened.latest()),
    }
}

pub fn latest_here(project: &Project) -> Result<Option<Held>> {
    match current(project)? {
        Some(held) => Ok(Some(held)),
        None => project.past_runs().last().map(|id| project.past_run(id)).transpose(),
    }
}

/// This checkout's latest run, or failing that the latest of any worktree.
pub fn latest(project: &Project) -> Result<Located> {
    if let Some(held) = latest_here(project)? {
        return Ok(Located { project: project.clone(), held });
    }
    let others = Listing::of(project.in_other_worktrees());
    let removed = others.of_removed_worktrees(project);
    let runs = others.runs.into_iter().chain(removed.runs);
    runs.max_by_key(|located| located.held.run.started).context("there has been no run yet")
}

/// By the beginning or the end of its id, or by the branch of its worktree.
/// This checkout's runs come first, and those of removed worktrees last.
pub fn find(project: &Project, wanted: &str) -> Result<Located> {
    match find_in_worktrees(project, wanted)? {
        Some(located) => Ok(located),
        None => find_copy(project, wanted),
    }
}

fn find_in_worktrees(project: &Project, wanted: &str) -> Result<Option<Located>> {
    let mut found = named(project, wanted);
    if found.is_empty() {
        found =
            project.in_other_worktrees().iter().flat_map(|other| named(other, wanted)).collect();
    }
    if found.len() > 1 {
        bail!("`{wanted}` could be {}", listed(found.iter().map(|(_, id)| id)));
    }
    let Some((project, id)) = found.pop() else {
        return Ok(None);
    };
    let held = current(&project).ok().flatten().filter(|held| held.run.id == id);
    Ok(Some(Located { held: held.map_or_else(|| project.past_run(&id), Ok)?, project }))
}

/// A deleted branch's name is given out again, and then means the latest run that had it.
fn find_copy(project: &Project, wanted: &str) -> Result<Located> {
    let copies = Listing::default().of_removed_worktrees(project).runs;
    let (mut by_id, others): (Vec<_>, Vec<_>) =
        copies.into_iter().partition(|copy| fits(&copy.held.run.id, wanted));
    if by_id.len() > 1 {
        bail!("`{wanted}` could be {}", listed(by_id.iter().map(|copy| &copy.held.run.id)));
    }
    let found = by_id
        .pop()
        .or_else(|| others.into_iter().rfind(|copy| is_on_branch(&copy.held.run, wanted)));
    found.with_context(|| format!("there is no run `{wanted}`; `agnt runs` shows them"))
}

/// The project in which a verb reaches that run.
pub fn find_unfinished(project: &Project, wanted: &str) -> Result<Project> {
    let Some(Located { project, held }) = find_in_worktrees(project, wanted)? else {
        let id = find_copy(project, wanted)?.held.run.id;
        bail!("the worktree of run {id} has been removed; `agnt report {id}` still shows it");
    };
    if held.run.status.is_ended() || current(&project)?.is_none_or(|now| now.run.id != held.run.id)
    {
        bail!("run {} has ended as {}", held.run.id, held.run.status.name());
    }
    Ok(project)
}

fn fits(id: &str, wanted: &str) -> bool {
    !wanted.is_empty() && (id.starts_with(wanted) || id.ends_with(wanted))
}

fn is_on_branch(run: &Run, branch: &str) -> bool {
    run.worktree().is_some_and(|worktree| worktree.branch == branch)
}

fn named(project: &Project, wanted: &str) -> Vec<(Project, String)> {
    let mut ids: Vec<String> =
        project.past_runs().into_iter().filter(|id| fits(id, wanted)).collect();
    if let Ok(Some(Held { run, .. })) = current(project)
        && !ids.contains(&run.id)
        && (fits(&run.id, wanted) || is_on_branch(&run, wanted))
    {
        ids.push(run.id);
    }
    ids.into_iter().map(|id| (project.clone(), id)).collect()
}
