//! What a run has changed, for its report and for a worktree's commit.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::trees;
use crate::gate::unmergeable;
use crate::parse::code::paths::is_lock_file;
use crate::project::git::{Trees, is_copied};
use crate::project::store::Project;
use crate::project::system::secrets;
use crate::report::secrets::is_in_file as is_for_secrets;
use crate::report::text::clip;
use crate::rules::changes::{self, Author, Change};
use crate::rules::run::{ChangedFile, Diff, FileChange, OtherAuthor, Run, Status, ToCommit};

const MOST_FILES_SHOWN: usize = 200;
const MOST_LINES_OF_A_FILE: u64 = 2000;
const MOST_LINES: u64 = 10_000;
const LONGEST_LINE: usize = 400;

/// Keeps the diff of a run that has just halted or ended. A cancel reads no tree, and leaves the
/// last one.
pub fn keep(project: &Project, trees: Option<&Trees>, run: &Run) -> Result<()> {
    let tree = match run.status {
        Status::Accepted => run.history.last().and_then(|step| step.tree.as_ref()),
        _ => run.turn.hush.as_ref().and_then(|mark| mark.tree.as_ref()),
    };
    match (trees, &run.memory.origin, tree) {
        (Some(trees), Some(_), Some(tree)) => {
            project.keep_diff(run, &up_to(project, trees, run, tree)?)
        }
        _ => Ok(()),
    }
}

/// As it was kept, or as it is now for a run that is going on.
pub fn of(project: &Project, run: &Run) -> Option<Diff> {
    if !run.status.is_live() {
        return project.kept_diff(run);
    }
    let trees = trees(project, run)?.detached().ok()?;
    up_to(project, &trees, run, &trees.snapshot().ok()?).ok()
}

fn up_to(project: &Project, trees: &Trees, run: &Run, tree: &str) -> Result<Diff> {
    let start = run.memory.origin.as_ref().map_or(tree, |origin| &origin.start_tree);
    let counts: HashMap<String, (u64, u64)> = trees
        .line_counts(start, tree)?
        .into_iter()
        .map(|(path, added, removed)| (path, (added, removed)))
        .collect();
    let changes = trees.changes(start, tree)?;
    let (mut files, work): (Vec<ChangedFile>, Vec<&Change>) =
        changes.iter().filter_map(|change| Some((file(change, run, &counts)?, change))).unzip();
    let shown = shown(&files, &work);
    let mut hunks =
        if shown.is_empty() { HashMap::new() } else { trees.hunks(start, tree, &shown)? };
    project.recall_secrets_of(run);
    for (file, change) in files.iter_mut().zip(&work) {
        file.hunks = hunks.remove(&*String::from_utf8_lossy(&change.git_path)).map(|text| {
            secrets::mask(&text).lines().map(|line| clip(line, LONGEST_LINE) + "\n").collect()
        });
    }
    let branch = project.checkout.as_ref().and_then(|checkout| checkout.branch());
    let is_to_commit = run.status == Status::Accepted && run.worktree().is_some();
    let to_commit =
        if is_to_commit { to_commit(project, trees, run, tree, &work)? } else { Vec::new() };
    let contents = work
        .iter()
        .filter_map(|change| Some((change.path.clone(), change.after.clone()?)))
        .collect();
    Ok(Diff { rev: run.rev, branch, commit: None, files, contents, to_commit })
}

/// The files whose hunks the report has room for.
fn shown<'a>(files: &[ChangedFile], work: &[&'a Change]) -> Vec<&'a str> {
    let mut room = MOST_LINES;
    let mut shown = Vec::new();
    for (ChangedFile { path, added, removed, .. }, change) in files.iter().zip(work) {
        let lines = added + removed;
        if lines <= MOST_LINES_OF_A_FILE.min(room) && !is_lock_file(path) && !is_for_secrets(path) {
            room -= lines;
            shown.extend(str::from_utf8(&change.git_path));
        }
    }
    shown.truncate(MOST_FILES_SHOWN);
    shown
}

/// What `HEAD` lacks of the accepted tree: the work, and the undoing of what the agent committed on
/// its way.
fn to_commit(
    project: &Project,
    trees: &Trees,
    run: &Run,
    tree: &str,
    work: &[&Change],
) -> Result<Vec<ToCommit>> {
    let top = &project.checkout.as_ref().context("there is no git repository")?.top;
    let origin = run.memory.origin.as_ref().context("the run has no start")?;
    let head = trees.git.commit("HEAD").context("there is no commit")?;
    let from_setup = unmergeable::made_by_setup(trees, &run.memory)?;
    let in_commits = origin
        .base_commit
        .as_ref()
        .map(|base| trees.changes(base, &head))
        .transpose()?
        .unwrap_or_default();
    let work = work.iter().copied().filter(|change| !from_setup.contains(&change.path));
    let wanted: HashSet<&Vec<u8>> =
        work.chain(&in_commits).map(|change| &change.git_path).collect();
    let mut changes = trees.changes(&trees.with_submodules(&head)?, tree)?;
    changes.retain(|change| {
        wanted.contains(&change.git_path)
            && unmergeable::inner_repository(top, &String::from_utf8_lossy(&change.git_path))
                .is_none()
    });
    let files = changes.into_iter().map(|change| ToCommit {
        content: change.after.filter(|content| is_copied(content)),
        git_path: change.git_path,
    });
    let (links, _) = unmergeable::moved_and_lagging_submodules(trees, &run.memory, &head)?;
    Ok(files
        .chain(links.into_iter().map(|path| ToCommit { git_path: path.into(), content: None }))
        .collect())
}

/// None for what is no part of the work: what came from upstream, and a file that only a check
/// makes.
fn file(change: &Change, run: &Run, counts: &HashMap<String, (u64, u64)>) -> Option<ChangedFile> {
    let by = match changes::attribute(change, &run.memory) {
        Author::Upstream => return None,
        Author::Check if change.before.is_none() => return None,
        Author::Check => Some(OtherAuthor::Check),
        Author::Person(_) => Some(OtherAuthor::Person),
        Author::Agent => None,
    };
    let (added, removed) = counts.get(&change.path).copied().unwrap_or_default();
    let kind = match (&change.before, &change.after) {
        (None, _) => FileChange::Added,
        (_, None) => FileChange::Removed,
        _ => FileChange::Changed,
    };
    Some(ChangedFile { path: change.path.clone(), change: kind, added, removed, by, hunks: None })
}
