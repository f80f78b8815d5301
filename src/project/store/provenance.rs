//! Whose a workflow's commands are, by the history of its file.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::Utf8Path;

use crate::project::git::Git;
use crate::project::system;
use crate::rules::workflow::{Workflow, encoding};

/// A commit that changed the file.
struct Revision {
    commit: String,
    author: String,
    /// The file's blob in each parent.
    before: Vec<String>,
    after: String,
}

/// How a commit got into this repository.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrival {
    /// `git commit` made it here.
    Committed,
    OtherAuthor,
    /// It has the person's name, which anyone can put on a commit.
    Fetched,
    /// It has the person's name and never left this machine, as after a rebase.
    Local,
}

/// Those of `commands`, which are in the workflow at `path`, that came in someone else's commit.
pub fn foreign(path: &Utf8Path, commands: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    // A commit may have put a link or a submodule in the file's place.
    let path = system::real(path).with_context(|| format!("cannot find {path}"))?;
    let (folder, name) = path.parent().zip(path.file_name()).context("a file has a folder")?;
    let git = Git::at(folder);
    let pathspec = format!(":(icase,literal){name}");
    let revisions = revisions(&git, &pathspec)?;
    let blobs: BTreeSet<&String> =
        revisions.iter().flat_map(|one| one.before.iter().chain([&one.after])).collect();
    let versions: BTreeMap<&String, BTreeSet<String>> =
        blobs.into_iter().map(|blob| (blob, commands_in(&git, blob))).collect();
    let history = History::read(&git);
    let is_edited = !git
        .text(&["status", "--porcelain", "--ignored", "--untracked-files", "--", &pathspec])?
        .is_empty();
    let is_foreign = |command: &&String| {
        let brought = revisions.iter().filter(|revision| {
            versions[&revision.after].contains(*command)
                && !revision.before.iter().any(|blob| versions[blob].contains(*command))
        });
        !is_own(&brought.map(|revision| history.arrival(revision)).collect::<Vec<_>>(), is_edited)
    };
    Ok(commands.iter().filter(is_foreign).cloned().collect())
}

/// The text that `HEAD` has for `file`, if the last commit to change it was made elsewhere. A push
/// does not make it so.
pub fn as_fetched(git: &Git, file: &str) -> Option<String> {
    let commit = git.ask(&["rev-list", "-1", "HEAD", "--", &format!(":(literal){file}")])?;
    let steps = git.reflog("--all");
    let is_made_here = steps.iter().any(|step| step.commit == commit && makes_commit(&step.why));
    // A cloud service may have removed the remote.
    let clones = steps.iter().filter(|step| step.why.starts_with("clone"));
    let mut fetched: Vec<String> = clones.map(|step| step.commit.clone()).collect();
    fetched.extend(git.commit("FETCH_HEAD"));
    if is_made_here || !git.unfetched(&[&commit], &fetched, true).ok()?.is_empty() {
        return None;
    }
    encoding::decode(&git.bytes(&["cat-file", "blob", &format!("{commit}:{file}")]).ok()?).ok()
}

/// By the words of a step in the reflog.
fn makes_commit(why: &str) -> bool {
    ["commit", "cherry-pick", "revert", "am:"].iter().any(|verb| why.starts_with(verb))
        || ["(pick)", "(continue)", "(reword)", "(squash)", "(fixup)", "Merge made by"]
            .iter()
            .any(|words| why.contains(words))
}

/// `arrivals` are those of the commits that added a command.
fn is_own(arrivals: &[Arrival], is_edited: bool) -> bool {
    if arrivals.is_empty() {
        // Otherwise git made it up at the checkout, as the `ident` attribute has it do.
        return is_edited;
    }
    // Committing a squash of someone's branch does not make their command one's own.
    if arrivals.contains(&Arrival::OtherAuthor) {
        return false;
    }
    arrivals.contains(&Arrival::Committed) || !arrivals.contains(&Arrival::Fetched)
}

/// None for what is absent or no workflow.
pub fn commands_in(git: &Git, blob: &str) -> BTreeSet<String> {
    let Ok(bytes) = git.bytes(&["cat-file", "blob", blob]) else {
        return BTreeSet::new();
    };
    let workflow =
        encoding::decode(&bytes).ok().and_then(|text| Workflow::parse_pinned(&text).ok());
    workflow.map(|workflow| workflow.commands()).unwrap_or_default()
}

/// On every branch, since a file can be taken from one that is not checked out.
fn revisions(git: &Git, pathspec: &str) -> Result<Vec<Revision>> {
    let options = "-c log.follow=false log --ignore-missing --all --reflog FETCH_HEAD \
        --full-history --root -c --raw --no-abbrev --no-renames --no-color --no-show-signature \
        --format=%x00%H%x20%ae --";
    let listing = git.text(&[options.split_whitespace().collect(), vec![pathspec]].concat())?;
    let mut revisions = Vec::new();
    for entry in listing.split('\0') {
        let Some((commit, author)) = entry.lines().next().and_then(|line| line.split_once(' '))
        else {
            continue;
        };
        // The modes and then the blobs, each with the parents' first, then a status and the path.
        for change in entry.lines().filter(|line| line.starts_with(':')) {
            let parents = change.bytes().take_while(|byte| *byte == b':').count();
            let mut before: Vec<String> =
                change.split(' ').skip(parents + 1).take(parents + 1).map(Into::into).collect();
            let after = before.pop().context("git listed a change without a file")?;
            revisions.push(Revision {
                commit: commit.to_owned(),
                author: author.to_owned(),
                before,
                after,
            });
        }
    }
    Ok(revisions)
}

struct History<'a> {
    git: &'a Git,
    address: Option<String>,
    committed: Vec<String>,
    /// Where a clone, a fetch or a pull has left a branch.
    fetched: Vec<String>,
}

impl<'a> History<'a> {
    fn read(git: &'a Git) -> Self {
        let steps = git.reflog("--all");
        let by = |verbs: &[&str]| -> Vec<String> {
            let steps =
                steps.iter().filter(|step| verbs.iter().any(|verb| step.why.starts_with(verb)));
            steps.map(|step| step.commit.clone()).collect()
        };
        let mut fetched = by(&["clone", "fetch", "pull"]);
        fetched.extend(git.commit("FETCH_HEAD"));
        Self { git, address: git.committer(), committed: by(&["commit"]), fetched }
    }

    fn arrival(&self, revision: &Revision) -> Arrival {
        if self.committed.contains(&revision.commit) {
            return Arrival::Committed;
        }
        if !self
            .address
            .as_ref()
            .is_some_and(|address| address.eq_ignore_ascii_case(&revision.author))
        {
            return Arrival::OtherAuthor;
        }

        match self.git.unfetched(&[&revision.commit], &self.fetched, true) {
            Ok(local) if local.contains(&revision.commit) => Arrival::Local,
            _ => Arrival::Fetched,
        }
    }
}
