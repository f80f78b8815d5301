//! What a line's pushes would send. Its `git add` and `git commit` are rehearsed on a spare index.

mod jj;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::snapshot::update;
use super::{Checkout, Trees, write_tree};
use crate::parse::shell::{GitAction, GitStep, Push, Refspec};
use crate::project::git::{self, Git};
use crate::project::system::process::{Ending, Job};
use crate::project::system::{self, environment, signal};

const TAGS: &str = "refs/tags/";
const WAIT_FOR_REMOTE: Duration = Duration::from_secs(20);

pub struct Sent {
    /// As a snapshot would have it.
    pub tree: String,
    /// Its latest commit that exists before the line runs.
    pub tip: Option<String>,
    /// None for the commit that is checked out, or is about to be made.
    pub other_revision: Option<String>,
    /// The latest commit under it that its destination has. For a new branch or a tag, that any
    /// remote has.
    pub base: Option<String>,
    pub is_new: bool,
    pub commit: Option<Committing>,
}

/// How the line's own commit chooses its files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Committing {
    AllTracked,
    Chosen,
}

/// What a name stands for at some point of the line.
#[derive(Clone)]
struct Revision {
    /// A tree or a commit.
    files: String,
    /// The latest commit of it that exists already.
    tip: Option<String>,
    /// How the line commits on top of that.
    commit: Option<Committing>,
}

/// The repository, as the line has left it so far.
struct Rehearsal<'a> {
    trees: &'a Trees,
    branch: Option<String>,
    head: Revision,
    /// The tree of jj's working-copy commit, once the line has run jj.
    working_copy: Option<String>,
    /// The branches and tags that the line has made, by their full names.
    made: BTreeMap<String, Revision>,
    sent: Vec<Sent>,
}

impl Revision {
    fn of(commit: String) -> Self {
        Self { files: commit.clone(), tip: Some(commit), commit: None }
    }
}

impl Checkout {
    /// The repository's other worktrees from which the line pushes.
    pub fn others_pushing(&self, steps: &[GitStep], cwd: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
        let pushes = steps.iter().filter(|step| matches!(step.action, GitAction::Push(_)));
        let checkouts = pushes.filter_map(|step| Some(place_of(step, cwd)?.0));
        let repository = system::real(&self.common_dir());
        checkouts
            .filter(|other| {
                other.top != self.top && system::real(&other.common_dir()) == repository
            })
            .map(|other| other.top)
            .collect()
    }
}

impl Trees {
    /// `cwd` is where the line starts. What it does in other checkouts is left out.
    pub fn sent(&self, steps: &[GitStep], cwd: &Utf8Path) -> Result<Vec<Sent>> {
        let (spare, index) = self.spare_index()?;
        self.copy_persons_index(spare.path().join("index"));
        let head = match self.git.commit("HEAD") {
            Some(head) => Revision::of(head),
            None => Revision { files: self.empty_tree()?, tip: None, commit: None },
        };
        let mut rehearsal = Rehearsal {
            trees: self,
            branch: self.git.branch(),
            head,
            working_copy: None,
            made: BTreeMap::new(),
            sent: Vec::new(),
        };
        for step in steps {
            if let Some((checkout, folder)) = place_of(step, cwd)
                && checkout.top == self.checkout.top
            {
                rehearsal.act(&step.action, &index.in_folder(folder))?;
            }
        }
        Ok(rehearsal.sent)
    }

    /// `tree` with the files that `paths` match as they are now.
    fn with_only(&self, git: &Git, tree: &str, paths: &[String]) -> Result<String> {
        let paths = Vec::from_iter(paths.iter().map(String::as_str));
        let with_tree = format!("--with-tree={tree}");
        let listing = git
            .bytes(&[&["ls-files", "-z", "--full-name", &with_tree, "--"], &paths[..]].concat())?;
        let matched: BTreeSet<&[u8]> = git::entries(&listing).collect();
        update(
            &git.in_folder(&self.checkout.top),
            &["--add", "--remove"],
            matched.iter().copied(),
        )?;
        let mut changes = self.changes(tree, &write_tree(git)?)?;
        changes.retain(|change| matched.contains(change.git_path.as_slice()));
        self.edited(tree, &changes)
    }
}

impl Rehearsal<'_> {
    /// `git` has the spare index, and runs in the step's folder.
    fn act(&mut self, action: &GitAction, git: &Git) -> Result<()> {
        match action {
            GitAction::Stage(arguments) => {
                // What fails here fails in the line too, and stages nothing there either.
                git.bytes(&Vec::from_iter(arguments.iter().map(String::as_str))).ok();
            }
            GitAction::Commit { all: true } => {
                git.bytes(&["add", "--update"])?;
                self.commit(write_tree(git), Committing::AllTracked);
            }
            GitAction::Commit { all: false } => self.commit(write_tree(git), Committing::Chosen),
            GitAction::CommitOnly(paths) => {
                self.commit(self.trees.with_only(git, &self.head.files, paths), Committing::Chosen);
            }
            GitAction::Name { reference, revision } => {
                self.made.insert(reference.clone(), self.resolve(revision));
            }
            GitAction::Push(push) => self.push(push)?,
            GitAction::Jj(action) => self.act_as_jj(action, git)?,
            GitAction::Untold => {}
        }
        Ok(())
    }

    fn commit(&mut self, tree: Result<String>, how: Committing) {
        // With conflicts in the index, git makes no commit.
        if let Ok(tree) = tree {
            self.head.files = tree;
        }
        self.head.commit = Some(how);
    }

    /// A name that git does not know is taken for a branch that the line switches to.
    fn resolve(&self, name: &str) -> Revision {
        let full_names = [name.to_owned(), format!("{TAGS}{name}"), format!("refs/heads/{name}")];
        if let Some(made) = full_names.iter().find_map(|full| self.made.get(full)) {
            return made.clone();
        }
        if self.branch_named(name) == self.branch.as_deref() {
            return self.head.clone();
        }
        self.trees.git.commit(name).map_or_else(|| self.head.clone(), Revision::of)
    }

    /// None for a detached `HEAD`.
    fn branch_named<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        match name {
            "HEAD" | "@" => self.branch.as_deref(),
            _ => Some(name.strip_prefix("refs/heads/").unwrap_or(name)),
        }
    }

    fn push(&mut self, push: &Push) -> Result<()> {
        let git = &self.trees.git;
        let remote = push
            .remote
            .clone()
            .or_else(|| git.push_remote(self.branch.as_deref()))
            .unwrap_or_default();
        for refspec in &push.refspecs {
            for Refspec { source, destination } in self.expand(refspec, &remote)? {
                let branch = self.branch_named(destination.as_ref().unwrap_or(&source));
                // Git's settings may send a bare push to a branch of another name.
                let by_settings = if *push == Push::usual() { git.commit("@{push}") } else { None };
                let there = by_settings
                    .or_else(|| git.commit(&format!("refs/remotes/{remote}/{}", branch?)));
                let revision = self.resolve(&source);
                self.sent.push(self.sending(
                    &source,
                    revision,
                    there.as_deref(),
                    &self.head.files,
                )?);
            }
        }
        Ok(())
    }

    /// `there` is the commit at its destination, if that is known.
    fn sending(
        &self,
        name: &str,
        revision: Revision,
        there: Option<&str>,
        checked_out: &str,
    ) -> Result<Sent> {
        let git = &self.trees.git;
        let Revision { files, tip, commit } = revision;
        let base = match (&tip, there) {
            (Some(tip), Some(there)) => git.merge_bases(tip, &[there]).into_iter().next(),
            (Some(tip), None) => git.last_pushed(tip)?,
            (None, _) => None,
        };
        let tree = format!("{}^{{tree}}", self.trees.with_submodules(&files)?);
        Ok(Sent {
            tree: self.trees.store()?.text(&["rev-parse", &tree])?,
            other_revision: (files != checked_out).then(|| name.to_owned()),
            is_new: commit.is_some() || base != tip,
            tip,
            base,
            commit,
        })
    }

    /// One refspec for each ref that a glob sends.
    fn expand(&self, refspec: &Refspec, remote: &str) -> Result<Vec<Refspec>> {
        let Some((before, after)) = refspec.source.split_once('*') else {
            return Ok(vec![refspec.clone()]);
        };
        let listing = self.trees.git.text(&["for-each-ref", "--format=%(refname)"])?;
        let (mut tags, mut names): (BTreeSet<&str>, BTreeSet<&str>) = listing
            .lines()
            .filter(|name| name.starts_with(before) && name.ends_with(after))
            .partition(|name| name.starts_with(TAGS));
        self.keep_new_tags(&mut tags, remote)?;
        names.extend(tags.into_iter().chain(self.made.keys().map(String::as_str)));
        let refspecs = names.into_iter().filter_map(|name| {
            let middle = name.strip_prefix(before)?.strip_suffix(after)?;
            let destination = refspec.destination.as_ref().map(|glob| glob.replace('*', middle));
            Some(Refspec { source: name.to_owned(), destination })
        });
        Ok(refspecs.collect())
    }

    /// Leaves out the tags that bring no commit of their own, and those that the remote has.
    fn keep_new_tags(&self, tags: &mut BTreeSet<&str>, remote: &str) -> Result<()> {
        if tags.is_empty() {
            return Ok(());
        }
        let git = &self.trees.git;
        let listing =
            git.text(&["for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", TAGS])?;
        let mut commits: BTreeMap<&str, &str> = listing
            .lines()
            .filter_map(|line| Some((line.split(' ').next()?, line.split_whitespace().last()?)))
            .filter(|(tag, _)| tags.contains(tag))
            .collect();
        let sent: Vec<&str> = self.sent.iter().filter_map(|sent| sent.tip.as_deref()).collect();
        let unpushed = git.unfetched(&Vec::from_iter(commits.values().copied()), &sent, true)?;
        commits.retain(|_, commit| unpushed.contains(*commit));
        if commits.values().any(|commit| Some(*commit) != self.head.tip.as_deref()) {
            // Git keeps no record of which tags were pushed. With no answer, an old tag must not
            // hold the push up.
            match tags_at(git, remote) {
                Some(there) => commits.retain(|tag, _| !there.contains(*tag)),
                None => commits.retain(|_, commit| Some(*commit) == self.head.tip.as_deref()),
            }
        }
        let tips =
            git.independent(commits.values().map(|commit| (*commit).to_owned()).collect())?;
        tags.retain(|tag| {
            commits.get(tag).is_some_and(|commit| tips.iter().any(|tip| tip == commit))
        });
        Ok(())
    }
}

/// Only a remote that the repository has set up is asked, since nobody has allowed the line yet.
fn tags_at(git: &Git, remote: &str) -> Option<BTreeSet<String>> {
    let url = git.ask(&["remote", "get-url", "--push", "--", remote])?;
    let command = git.command(&["ls-remote", "--tags", "--", &url]);
    let deadline = Instant::now() + WAIT_FOR_REMOTE;
    let answer =
        Job { command, stdin: None, deadline, should_stop: &signal::was_asked_to_end }.capture();
    let tags = answer.stdout.lines().filter_map(|line| Some(line.split_once('\t')?.1.to_owned()));
    (answer.ending == Ending::Exited(0)).then(|| tags.collect())
}

/// The checkout and the folder in which a step runs.
fn place_of(step: &GitStep, cwd: &Utf8Path) -> Option<(Checkout, Utf8PathBuf)> {
    let folder = system::real(&environment::absolute(cwd, step.folder.as_deref().unwrap_or(".")))?;
    Some((folder.ancestors().find_map(Checkout::at)?, folder))
}
