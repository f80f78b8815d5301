//! Where merging a worktree's branch would not bring just the work that was verified.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use camino::Utf8Path;

use super::Context;
use crate::parse::code::paths::{file_name, language, parent};
use crate::parse::patterns::pattern;
use crate::project::git::Git;
use crate::project::git::{Trees, Unrecorded};
use crate::report::text::listed;
use crate::rules::policy::CACHES;
use crate::rules::run::{Memory, Verdict};

const MOST_LOOKED_AT: usize = 5000;

/// Empty outside a worktree that agnt made.
pub(super) fn caveats(context: &Context, verdict: &Verdict) -> Result<Vec<String>> {
    let (Some(_), Some(checkout)) = (context.run.worktree(), &context.project.checkout) else {
        return Ok(Vec::new());
    };
    let trees = context.trees()?;
    let top = &checkout.top;
    let from_setup = made_by_setup(trees, &context.memory)?;
    let committed =
        context.mark.commit.as_ref().map(|head| trees.files(head)).transpose()?.unwrap_or_default();
    let (in_commits, outside): (Vec<&String>, Vec<&String>) =
        from_setup.iter().partition(|path| committed.contains(path));
    let edited =
        outside.into_iter().filter(|path| context.work().any(|change| change.path == **path));
    let mut repositories: BTreeSet<String> = context
        .work()
        .filter_map(|change| inner_repository(top, &String::from_utf8_lossy(&change.git_path)))
        .collect();
    repositories.retain(|folder| {
        !submodules(top).contains(folder) || !is_on_its_remote(&Git::at(top.join(folder)))
    });
    let repositories = repositories.iter().map(|folder| trees.project_path(folder));
    let head = context.mark.commit.as_ref();
    let (_, lagging) = head
        .map(|head| moved_and_lagging_submodules(trees, &context.memory, head))
        .transpose()?
        .unwrap_or_default();
    // What this gate's commands have written is their output.
    let commands = verdict.evidence.iter().filter(|found| found.command.is_some());
    let began = commands.filter_map(|found| {
        Some(SystemTime::try_from(found.time).ok()? - Duration::from_millis(found.millis))
    });
    let ignored = ignored_sources(trees, top, context.run.started.try_into()?, began.min())?;
    let caveats = [
        (listed(ignored), "git ignores §, which the run wrote, so the branch lacks that"),
        (
            listed(repositories),
            "the work in § lies in a repository of its own, so only this worktree has it",
        ),
        (
            listed(lagging),
            "the checks saw the submodule § at another commit than the branch records",
        ),
        (listed(edited), "`setup` made §, so the run's change to that is not on the branch"),
        (listed(in_commits), "the agent committed §, which `setup` made"),
    ];
    Ok(caveats
        .into_iter()
        .filter(|(paths, _)| !paths.is_empty())
        .map(|(paths, text)| text.replace('§', &paths))
        .collect())
}

/// Of those that `head` does not record as they are. To commit one that only lags behind a merge
/// would undo that merge.
pub fn moved_and_lagging_submodules(
    trees: &Trees,
    memory: &Memory,
    head: &str,
) -> Result<(Vec<String>, Vec<String>)> {
    let mut moved = Vec::new();
    let mut lagging = Vec::new();
    for Unrecorded { path, is_made_here } in trees.unrecorded_submodules(head)? {
        let folder = trees.project_path(&path) + "/";
        let is_moved = is_made_here || memory.moved_links(false).any(|link| link.path == folder);
        if is_moved { moved.push(path) } else { lagging.push(path) }
    }
    Ok((moved, lagging))
}

/// The files that lay in the worktree, untracked, when its run began.
pub fn made_by_setup(trees: &Trees, memory: &Memory) -> Result<BTreeSet<String>> {
    let Some(start) = memory.anchors().map(|anchors| &anchors.start) else {
        return Ok(BTreeSet::new());
    };
    let changes = trees.changes(&start.ground, &start.tree)?.into_iter();
    Ok(changes.filter(|change| change.before.is_none()).map(|change| change.path).collect())
}

/// The submodule or other repository that `git_path` is, or lies in.
pub fn inner_repository(top: &Utf8Path, git_path: &str) -> Option<String> {
    let mut folders = Utf8Path::new(git_path.trim_end_matches('/'))
        .ancestors()
        .filter(|folder| !folder.as_str().is_empty());
    folders.find(|folder| top.join(folder).join(".git").exists()).map(ToString::to_string)
}

/// The paths that `.gitmodules` names.
fn submodules(top: &Utf8Path) -> Vec<String> {
    let listing = Git::at(top)
        .ask(&["config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$"])
        .unwrap_or_default();
    listing.split('\0').filter_map(|entry| Some(entry.split_once('\n')?.1.to_owned())).collect()
}

fn is_on_its_remote(git: &Git) -> bool {
    git.ask(&["status", "--porcelain"]).is_none()
        && git.ask(&["branch", "--remotes", "--contains", "HEAD"]).is_some()
}

/// A rule such as `lib/` or `dist/` also hides a new folder of that name among the sources.
fn ignored_sources(
    trees: &Trees,
    top: &Utf8Path,
    since: SystemTime,
    until: Option<SystemTime>,
) -> Result<Vec<String>> {
    let is_output = |path: &str| {
        let is_beside_manifest = [
            "package.json",
            "pyproject.toml",
            "setup.py",
            "Cargo.toml",
            "CMakeLists.txt",
            "mix.exs",
        ]
        .iter()
        .any(|manifest| top.join(parent(path)).join(manifest).exists());
        let name = file_name(path);
        pattern!(r"^(?:\..*|node_modules|target|_build|_version\.py|vendor|venv|coverage|htmlcov|.*\.egg-info)$")
            .is_match(name)
            || CACHES.contains(&name)
            || (name == "lib" && top.join(parent(path)).join("tsconfig.json").exists())
            || top.join(path).join("pyvenv.cfg").exists()
            || (pattern!(r"^(?:build|dist|out|deps|bin|obj)$").is_match(name)
                && (is_beside_manifest || parent(path).is_empty()))
    };
    let mut pending = trees.ignored()?;
    let mut found = Vec::new();
    for _ in 0..MOST_LOOKED_AT {
        let Some(path) = pending.pop() else {
            break;
        };
        let Some(entry) = top.join(&path).symlink_metadata().ok().filter(|_| !is_output(&path))
        else {
            continue;
        };
        if entry.is_dir() {
            let inside = top.join(&path).read_dir_utf8().into_iter().flatten().flatten();
            pending.extend(inside.map(|file| format!("{path}/{}", file.file_name())));
        } else if language(&path).is_some()
            && entry
                .modified()
                .is_ok_and(|time| time >= since && until.is_none_or(|until| time < until))
        {
            found.push(trees.project_path(&path));
        }
    }
    found.sort();
    Ok(found)
}
