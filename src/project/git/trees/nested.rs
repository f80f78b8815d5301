//! Repositories inside the checkout. The files of a submodule, and of a repository that began
//! here, are in a snapshot like any others.

use std::sync::Mutex;

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::start::SUBMODULE;
use super::{Checkout, LINK, Trees, link_entry};
use crate::project::git::{Git, ignore};
use crate::project::system;
use crate::rules::changes::Change;
use crate::rules::changes::history::{self, Step};

/// The record of the repositories that the run's snapshots have read as folders.
pub(super) const OPENED: &str = "opened";

/// One that is checked out.
pub(super) struct Submodule {
    /// From the top of the checkout.
    pub path: String,
    pub head: String,
    pub trees: Trees,
}

pub struct Unrecorded {
    /// From the top of the checkout.
    pub path: String,
    /// The submodule is new, or its commit was made in it.
    pub is_made_here: bool,
}

impl Trees {
    pub(super) fn submodules(&self) -> Result<Vec<Submodule>> {
        if !self.checkout.top.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        // Git fails if it lists none, or is in the middle of a conflict. Then each is one entry.
        let listing = self.git.paths(&[
            "config",
            "-z",
            "--file=.gitmodules",
            "--get-regexp",
            r"^submodule\..*\.path$",
        ]);
        let mut found: Vec<Submodule> = Vec::new();
        for entry in listing.unwrap_or_default() {
            let path = entry.split_once('\n').map_or("", |(_, path)| path.trim_end_matches('/'));
            if found.iter().any(|other| Utf8Path::new(path).starts_with(&other.path)) {
                continue;
            }
            let Some(trees) = self.nested(path) else { continue };
            let Some(head) = trees.git.commit("HEAD") else { continue };
            self.borrow(&trees.checkout.common_dir().join("objects"))?;
            found.push(Submodule { path: path.to_owned(), head, trees });
        }
        Ok(found)
    }

    /// It writes into the same store.
    pub(super) fn nested(&self, path: &str) -> Option<Trees> {
        let is_plain = path.split('/').all(|name| !["", ".", ".."].contains(&name));
        let top = self.checkout.top.join(path);
        if !is_plain || top.is_symlink() {
            return None;
        }
        let checkout = Checkout::at(&top)?;
        let folder = format!("nested/{}", system::short_digest(path));
        Some(Trees {
            git: Git::at(&checkout.top),
            checkout,
            prefix: String::new(),
            home: self.home.join(&folder),
            lasting_home: self.lasting_home.as_ref().map(|home| home.join(&folder)),
            objects: self.objects.clone(),
            stamps: self.stamps.clone(),
            _scratch: None,
            known: Mutex::default(),
        })
    }

    /// For one that is a single entry: its commit or, with changes, their tree's id.
    pub(super) fn read_repository(&self, path: &[u8]) -> Result<String> {
        let trees = self.nested(str::from_utf8(path)?).context("it is no repository")?;
        trees.commit_or(trees.snapshot()?)
    }

    /// Notes those of the `untracked` repositories that began here, and gives them. Only one that
    /// was there at the start adds its ignore rules to the run's.
    pub(super) fn adopt_repositories<'a>(
        &self,
        untracked: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<String>> {
        let mut adopted = Vec::new();
        for path in untracked {
            let Some(trees) = self.nested(path).filter(Trees::began_in_place) else { continue };
            if self.submodules()?.iter().any(|submodule| submodule.path == path) {
                continue;
            }
            if self.known().is_at_start {
                let rules = ignore::rules(&trees.git, &trees.checkout)?;
                self.also_ignore(&ignore::within(&format!("{path}/"), &rules))?;
            }
            if !self.opened_repositories().iter().any(|known| known == path) {
                self.keep(OPENED, &format!("{}{path}\0", self.pinned(OPENED)))?;
            }
            adopted.push(path.to_owned());
        }
        Ok(adopted)
    }

    pub(super) fn opened_repositories(&self) -> Vec<String> {
        self.pinned(OPENED).split_terminator('\0').map(str::to_owned).collect()
    }

    /// Git walks a repository like any folder once the index of `git` has an entry inside it. This
    /// one names no file, so a snapshot drops it as deleted.
    pub(super) fn open_repositories(&self, git: &Git, paths: &[String]) -> Result<()> {
        let id = self.empty_tree()?;
        let entry = |path| link_entry(&id, format!("{path}/.agnt-no-such-file").as_bytes());
        let entries: Vec<u8> = paths.iter().flat_map(entry).collect();
        git.feed(&["update-index", "-z", "--index-info"], &entries).map(drop)
    }

    /// Whether `git init` made it. A clone or a worktree holds other people's work.
    fn began_in_place(&self) -> bool {
        match self.git.reflog("HEAD").last() {
            Some(first) => first.why.starts_with("commit (initial)"),
            None => self.git.commit("HEAD").is_none(),
        }
    }

    /// Those of the index's `links` that `git add` has made in this run, of a repository that began
    /// here. That changes none of its files.
    pub(super) fn newly_linked<'a>(&self, mut links: Vec<&'a str>) -> Result<Vec<&'a str>> {
        if links.is_empty() {
            return Ok(links);
        }
        let submodules = self.submodules()?;
        links.retain(|path| {
            submodules.iter().all(|submodule| submodule.path != *path)
                && self.nested(path).is_some_and(|trees| trees.began_in_place())
        });
        if let Some(first) = self.find("first-index").filter(|_| !links.is_empty()) {
            let at_start =
                self.store()?.with("GIT_INDEX_FILE", first).paths(&["ls-files", "-z"])?;
            links.retain(|path| at_start.iter().all(|known| known != path));
        }
        Ok(links)
    }

    fn commit_or(&self, tree: String) -> Result<String> {
        Ok(match self.git.commit("HEAD") {
            Some(head) if self.changes(&self.with_submodules(&head)?, &tree)?.is_empty() => head,
            _ => tree,
        })
    }

    /// Those that are at another commit than `head` records.
    pub fn unrecorded_submodules(&self, head: &str) -> Result<Vec<Unrecorded>> {
        let mut found = Vec::new();
        for Submodule { path, head: own_head, trees } in self.submodules()? {
            let first = self.submodule_at_start(&path);
            let recorded = self.link_at(head, &path)?.flatten();
            if recorded.as_ref() == Some(&own_head) {
                continue;
            }
            let known: Vec<&str> =
                [&first, &recorded].into_iter().flatten().map(String::as_str).collect();
            let is_made_here =
                recorded.is_none() || trees.under_own_commits(&own_head, &known)? != own_head;
            found.push(Unrecorded { path, is_made_here });
        }
        Ok(found)
    }

    fn submodule_at_start(&self, path: &str) -> Option<String> {
        let name = format!("{SUBMODULE}{path}");
        self.tips_at_start().into_iter().find(|tip| tip.name == name).map(|tip| tip.commit)
    }

    /// A commit's tree as a snapshot would have it, with the files of the commits that it records.
    pub fn with_submodules(&self, commit: &str) -> Result<String> {
        let mut folders = Vec::new();
        for Submodule { path, head, trees } in self.submodules()? {
            if let Some(Some(recorded)) = self.link_at(commit, &path)? {
                folders.push((
                    path,
                    trees.with_submodules(&trees.git.commit(&recorded).unwrap_or(head))?,
                ));
            }
        }
        self.rebuilt(commit, Vec::new(), &folders)
    }

    /// As [`Self::with_submodules`], with each at the newest commit under its `HEAD` that was not
    /// made in it.
    ///
    /// Also gives, as folders, the submodules that were moved, or that `head` records as moved. A
    /// pull moves the recorded commit and only `git submodule update` the files, so anywhere
    /// between the first and the recorded is no move.
    pub fn with_followed_submodules(
        &self,
        ground: &str,
        head: Option<&str>,
    ) -> Result<(String, Vec<Change>)> {
        let mut folders = Vec::new();
        let mut moved = Vec::new();
        for submodule in self.submodules()? {
            let path = &submodule.path;
            let trees = &submodule.trees;
            let recorded = match self.link_at(ground, path)? {
                Some(None) => continue,
                recorded => recorded.flatten(),
            };
            let first = self.submodule_at_start(path);
            let known: Vec<&str> =
                [&first, &recorded].into_iter().flatten().map(String::as_str).collect();
            let followed = trees.under_own_commits(&submodule.head, &known)?;
            folders.push((path.clone(), trees.with_followed_submodules(&followed, None)?.0));
            let (Some(recorded), Some(head)) = (&recorded, head) else { continue };
            let is_on_the_way = known.contains(&followed.as_str())
                || trees.git.is_ancestor(known[0], &followed)
                    && trees.git.is_ancestor(&followed, recorded);
            let committed =
                self.link_at(head, path)?.flatten().filter(|committed| committed != recorded);
            let committed = committed
                .map(|committed| trees.under_own_commits(&committed, &known))
                .transpose()?;
            let to = committed
                .filter(|committed| committed != recorded)
                .or((!is_on_the_way).then_some(followed));
            let side = |commit: &str| Some(format!("{LINK} {commit}"));
            let git_path = path.clone().into_bytes();
            let path = self.project_path(path) + "/";
            moved.extend(to.map(|to| Change {
                path,
                git_path,
                before: side(recorded),
                after: side(&to),
            }));
        }
        Ok((self.rebuilt(ground, Vec::new(), &folders)?, moved))
    }

    fn under_own_commits(&self, head: &str, known: &[&str]) -> Result<String> {
        if known.contains(&head) {
            return Ok(head.to_owned());
        }
        let made = self
            .git
            .reflog("HEAD")
            .into_iter()
            .filter(Step::made_commit)
            .map(|step| step.commit)
            .collect();
        let layers = history::layers(&self.git.commits(&[head], known)?, &made, &[head.to_owned()]);
        Ok(self.git.independent(layers.bases)?.into_iter().next().unwrap_or(head.to_owned()))
    }

    /// None if `tree` has nothing at `path`, and inside it, the commit that it records there, if it
    /// is one.
    fn link_at(&self, tree: &str, path: &str) -> Result<Option<Option<String>>> {
        let entry = self.store()?.text(&["--literal-pathspecs", "ls-tree", tree, "--", path])?;
        let id = entry.strip_prefix(LINK).and_then(|rest| rest.split(['\t', ' ']).nth(2));
        Ok((!entry.is_empty()).then(|| id.map(str::to_owned)))
    }

    /// A snapshot as git itself would have it, with one entry for each submodule.
    pub(super) fn collapsed(&self, tree: &str) -> Result<String> {
        let mut links = Vec::new();
        for Submodule { path, trees, .. } in self.submodules()? {
            if self.link_at(tree, &path)? == Some(None) {
                let folder = self.store()?.text(&["rev-parse", &format!("{tree}:{path}")])?;
                links.extend(link_entry(&trees.commit_or(folder)?, path.as_bytes()));
            }
        }
        self.rebuilt(tree, links, &[])
    }
}
