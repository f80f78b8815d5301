//! A new branch in a worktree of its own, for a run that must leave the checkout alone.

use std::sync::Mutex;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use crate::store::Project;
use crate::system::git::Git;

/// Git cannot add two worktrees to one repository at the same moment.
static ADDING: Mutex<()> = Mutex::new(());

pub struct Worktree {
    pub project: Project,
    pub branch: String,
}

/// It stands beside the checkout, where the checkout's own test runners and watchers do not look.
pub fn add(project: &Project, task: &str) -> Result<Worktree> {
    let checkout = project.checkout.as_ref().context("a worktree needs a git repository")?;
    let git = Git::at(&checkout.top);
    git.commit("HEAD").context("a worktree needs a commit to start from")?;
    let _adding = ADDING.lock();
    let (home, slug) = (Utf8PathBuf::from(format!("{}.agnt", checkout.top)), slug(task));
    let name = (1..).map(|number| if number == 1 { slug.clone() } else { format!("{slug}-{number}") });
    let mut free =
        name.filter(|name| !home.join(name).exists() && git.commit(&format!("refs/heads/agnt/{name}")).is_none());
    let name = free.next().unwrap_or_default();
    let (branch, top) = (format!("agnt/{name}"), home.join(&name));
    git.bytes(&["worktree", "add", "--quiet", "--no-track", "-b", &branch, top.as_str(), "HEAD"])?;
    let root = top.join(project.prefix());
    std::fs::create_dir_all(&root)?;
    Ok(Worktree { project: Project::at(&root), branch })
}

fn slug(task: &str) -> String {
    let words = task.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = words.take(5).collect::<Vec<_>>().join("-").to_lowercase().chars().take(40).collect();
    if slug.is_empty() { "task".into() } else { slug.trim_end_matches('-').to_owned() }
}
