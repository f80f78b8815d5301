//! Brings what an earlier release stored up to date. Whatever loads such a thing for a gate or a
//! report calls this. A tool call only reads the run, and does without.
//!
//! A field that was only added needs nothing here, just a default.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;

use anyhow::Result;
use camino::Utf8Path;
use jiff::Timestamp;

use super::{Project, RUNS, Session, files, provenance, trust};
use crate::project::git::{Baseline, Checkout, Git, Trees};
use crate::project::system::{self, secrets};
use crate::rules::run::{Anchors, Origin, Part, PartKind, Run};

/// Releases up to ce250d0 listed the secrets that a run had met in its folder.
const SECRETS_LIST: &str = "to-mask.json";

/// The first release had no job and no anchors. The next commit stores both.
pub fn run(project: &Project, run: &mut Run) {
    request(run);
    if let Some(origin) = &mut run.memory.origin
        && origin.anchors.ground.is_empty()
        && let Some(trees) = project.trees()
    {
        match anchors(&trees, origin) {
            Ok(anchors) => origin.anchors = anchors,
            Err(error) => log::debug!("run {} cannot be upgraded yet: {error:#}", run.id),
        }
    }
}

pub fn request(run: &mut Run) {
    if run.job.request.is_empty() {
        run.job.request.extend(run.task.iter().map(|task| Part::new(PartKind::Prompt, task)));
    }
}

/// That release moved the baselines themselves, so they stand on the commit that it had reached.
fn anchors(trees: &Trees, origin: &Origin) -> Result<Anchors> {
    // Or a git that cannot be started would pass for one that has lost the commit.
    trees.git.check_version()?;
    let commit = origin.base_commit.as_ref().and_then(|commit| trees.git.commit(commit));
    let mut baseline = Baseline::of(trees, origin.start_tree.clone(), commit)?;
    if baseline.commit != origin.base_commit {
        // It kept its trees from `git gc`, and not that commit.
        baseline.ground.clone_from(&origin.start_tree);
    }
    let mut anchors = baseline.into_origin().anchors;
    anchors.visit.tree.clone_from(&origin.visit_tree);
    Ok(anchors)
}

/// The first release's baseline has no ground.
pub fn session(project: &Project, session: &mut Session) {
    if let Some(baseline) = &mut session.baseline
        && baseline.ground.is_empty()
        && let Some(trees) = project.trees()
        && let Ok(grounded) = Baseline::of(&trees, baseline.tree.clone(), baseline.commit.clone())
    {
        baseline.ground = grounded.ground;
    }
}

/// The first release pinned the start in the vault itself, and kept its trees under `refs/agnt/`.
pub fn snapshots(vault: &Utf8Path, checkout: &Checkout, trees: &Trees) -> Result<()> {
    let rules = vault.join("ignore");
    if !rules.exists() {
        return Ok(());
    }
    log::debug!("moving the first release's snapshots into {vault}/trees");
    // First, since a snapshot without these would go by the ignore rules that the agent has left.
    let home = files::make_folder(vault, "trees")?;
    let started = rules.metadata()?.modified()?;
    // They had no names.
    let branches = fs::read_to_string(vault.join("branches")).unwrap_or_default();
    let branches: String = branches.lines().map(|commit| format!("{commit} \n")).collect();
    // That release copied every file, however large.
    let pinned = [
        ("ignore", fs::read(&rules)?),
        ("branches", branches.into()),
        ("largest", u64::MAX.to_string().into()),
    ];
    for (name, content) in pinned {
        // What is there already is a later run's, or another hook has just put it there.
        if let Ok(mut file) = File::create_new(home.join(name)) {
            file.write_all(&content)?;
            file.set_modified(started)?;
        }
    }

    let refs = match checkout.git_dir == checkout.common_dir() {
        true => "refs/agnt/main".to_owned(),
        false => {
            format!("refs/agnt/{}", &system::digest(&[checkout.git_dir.as_str().as_bytes()])[..12])
        }
    };
    let ground = trees.git.head()?.map_or_else(|| trees.empty_tree(), Ok)?;
    for name in trees.git.text(&["for-each-ref", "--format=%(refname)", &refs])?.lines() {
        trees.pin(name, &ground)?;
        trees.git.bytes(&["update-ref", "-d", name])?;
    }
    for entry in files::entries(vault) {
        if entry.file_name().starts_with("index") || entry.file_name() == "branches" {
            fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())).ok();
        }
    }
    // Last, so that an upgrade that failed is tried again.
    Ok(fs::remove_file(rules)?)
}

/// Releases up to ce250d0 kept only the time of trust, so it covers the commands that were checked
/// out then in the main worktree. Another may be younger than the trust.
pub fn trusted_commands(checkout: &Checkout, record: &str) -> Option<BTreeSet<String>> {
    let given: Timestamp = record.trim().parse().ok()?;
    let git = Git::at(&checkout.top);
    let time = given.strftime("%Y-%m-%d %H:%M:%S +0000");
    let then = git.commit(&format!("main-worktree/HEAD@{{{time}}}"))?;
    let workflows = git.paths(&[&["grep", "-lz", "", &then, "--"], &trust::WORKFLOWS[..]].concat());
    Some(workflows.ok()?.iter().flat_map(|blob| provenance::commands_in(&git, blob)).collect())
}

/// For a run that [`Project::mask_earlier_runs`] has not reached yet.
pub fn recall_listed_secrets(folder: &Utf8Path) {
    let list: Vec<String> =
        files::read_json(&folder.join(SECRETS_LIST), 1 << 20).unwrap_or_default();
    secrets::remember_these(list.iter().map(String::as_str));
}

impl Project {
    /// Once for each project: releases up to ce250d0 stored their runs unmasked.
    pub(super) fn mask_earlier_runs(&self) -> Result<()> {
        let done = self.in_vault(&format!("masked-{}", system::short_digest(self.prefix())))?;
        if done.exists() {
            return Ok(());
        }
        for folder in self.root.join(RUNS).read_dir_utf8()?.flatten() {
            recall_listed_secrets(folder.path());
            let request = files::read_text(&folder.path().join("request.md"), files::MOST_STORED);
            secrets::remember(&request.ok().flatten().unwrap_or_default());
            self.mask_stored(folder.path())?;
            if !folder.path().is_symlink() {
                fs::remove_file(folder.path().join(SECRETS_LIST)).ok();
            }
        }
        files::replace_private(&done, b"")
    }
}
