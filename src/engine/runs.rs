//! The runs of a project, in this checkout and in the repository's other worktrees.

use anyhow::{Context, Result, bail};

use super::{Lost, Standing, open_warily};
use crate::report::text::listed;
use crate::store::{Held, Project};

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
            for id in
                project.past_runs().into_iter().filter(|id| current.as_ref().is_none_or(|held| held.run.id != *id))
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
}

/// The run that the witness has, which comes before its copy under `.agnt/runs/`.
pub fn current(project: &Project) -> Result<Option<Held>> {
    match open_warily(project)? {
        Standing::Active(held) | Standing::Idle(Some(held)) => Ok(Some(*held)),
        Standing::Idle(None) => Ok(None),
        Standing::Lost(loss) => Err(Lost(loss).into()),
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
    match latest_here(project)? {
        Some(held) => Ok(Located { project: project.clone(), held }),
        None => Listing::of(project.in_other_worktrees()).runs.pop().context("there has been no run yet"),
    }
}

/// By the beginning or the end of its id, or by the branch of its worktree. This checkout's runs come first.
pub fn find(project: &Project, wanted: &str) -> Result<Located> {
    let mut found = named(project, wanted);
    if found.is_empty() {
        found = project.in_other_worktrees().iter().flat_map(|other| named(other, wanted)).collect();
    }
    if found.len() > 1 {
        bail!("`{wanted}` could be {}", listed(found.iter().map(|(_, id)| id)));
    }
    let (project, id) = found.pop().with_context(|| format!("there is no run `{wanted}`; `agnt runs` shows them"))?;
    let held = current(&project).ok().flatten().filter(|held| held.run.id == id);
    Ok(Located { held: held.map_or_else(|| project.past_run(&id), Ok)?, project })
}

/// The project in which a verb reaches that run.
pub fn find_unfinished(project: &Project, wanted: &str) -> Result<Project> {
    let Located { project, held } = find(project, wanted)?;
    if held.run.status.is_ended() || current(&project)?.is_none_or(|now| now.run.id != held.run.id) {
        bail!("run {} has ended as {}", held.run.id, held.run.status.name());
    }
    Ok(project)
}

fn named(project: &Project, wanted: &str) -> Vec<(Project, String)> {
    let fits = |id: &String| !wanted.is_empty() && (id.starts_with(wanted) || id.ends_with(wanted));
    let mut ids: Vec<String> = project.past_runs().into_iter().filter(fits).collect();
    if let Ok(Some(Held { run, .. })) = current(project)
        && !ids.contains(&run.id)
        && (fits(&run.id) || run.worktree().is_some_and(|worktree| worktree.branch == wanted))
    {
        ids.push(run.id);
    }
    ids.into_iter().map(|id| (project.clone(), id)).collect()
}
