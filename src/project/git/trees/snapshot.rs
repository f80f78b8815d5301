//! Reads the work tree into a tree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::nested::OPENED;
use super::store::copy_index;
use super::{LINK, Trees, is_copied, link_entry, raw_diff, write_tree};
use crate::parse::code::paths::supports_tests;
use crate::project::git::{self, Git};
use crate::project::store::files;
use crate::project::system::{self, platform};
use crate::rules::run::Uncopied;

/// The largest file that is copied: the first of these that keeps the first snapshot within its
/// budget.
const SIZE_LIMITS: [u64; 4] = [8 << 20, 4 << 20, 2 << 20, 1 << 20];
const BUDGET: u64 = 64 << 20;

/// A path at which the checkout differs from the index.
struct Difference {
    path: Vec<u8>,
    is_known: bool,
    is_unmerged: bool,
    found: Found,
}

enum Found {
    Nothing,
    File { size: u64 },
    Unreadable,
    Repository,
}

impl Trees {
    /// The id of a tree that holds every file that is tracked or not ignored, as it is now.
    pub fn snapshot(&self) -> Result<String> {
        let rules = match self.find("ignore") {
            Some(rules) => rules,
            None => self.begin().map(|()| self.home.join("ignore"))?,
        };
        let (folder, git) = self.spare_index()?;
        let index = folder.path().join("index");
        let hidden = self.hidden()?;
        let mut name = self.index_name(&rules);
        // A file that leaves a sparse checkout must go back to what the user's index has.
        if !hidden.is_empty()
            || self.find(&name).is_none_or(|kept| copy_index(kept.as_std_path(), &index).is_err())
        {
            self.start_from_persons_index(&git, &index)?;
        }
        let mut differences = self.differences(&git, &rules, &hidden)?;
        let mut tried = BTreeSet::new();
        loop {
            let found = differences.iter().filter_map(Difference::new_repository);
            let adopted =
                self.adopt_repositories(found.filter(|path| tried.insert(path.to_string())))?;
            if adopted.is_empty() {
                break;
            }
            self.open_repositories(&git, &adopted)?;
            differences = self.differences(&git, &rules, &hidden)?;
            name = self.index_name(&rules);
        }
        self.known().is_at_start = false;
        let largest = self.largest(&differences)?;
        if differences.iter().any(|difference| difference.is_known && difference.size() > largest) {
            // It may only have been touched, which git can tell without keeping a copy.
            git.bytes(&["update-index", "-q", "--unmerged", "--ignore-missing", "--refresh"]).ok();
            differences = self.differences(&git, &rules, &hidden)?;
        }

        let submodules = self.submodules()?;
        let mut gone = Vec::new();
        let mut files = Vec::new();
        let mut uncopied = Vec::new();
        let mut links = Vec::new();
        for Difference { path, is_known, is_unmerged, found } in &differences {
            let path = path.as_slice();
            let is_submodule = submodules.iter().any(|submodule| submodule.path.as_bytes() == path);
            gone.extend(is_unmerged.then_some(path));
            match found {
                Found::Nothing => gone.push(path),
                Found::File { size } if *size <= largest => files.push(path),
                Found::File { .. } => uncopied.push((path, Uncopied::TooLarge, true)),
                Found::Unreadable => uncopied.push((path, Uncopied::Unreadable, *is_known)),
                Found::Repository if is_submodule => {}
                Found::Repository => match self.read_repository(path) {
                    Ok(id) => links.extend(link_entry(&id, path)),
                    Err(_) => uncopied.push((path, Uncopied::Unreadable, false)),
                },
            }
        }
        let tree = self.write_index(&git, &index, &gone, &files)?;
        if hidden.is_empty() {
            self.keep_index(&index, &name);
        }

        let standing_in = uncopied.iter().filter(|(_, _, is_in_tree)| *is_in_tree);
        links.extend(
            standing_in.flat_map(|(path, ..)| link_entry(&self.stamp(path)[..tree.len()], path)),
        );

        self.known().uncopied =
            uncopied.iter().map(|(path, why, _)| (self.path_of(path), *why)).collect();
        let mut folders = Vec::new();
        for submodule in submodules {
            folders.push((submodule.path.clone(), submodule.trees.snapshot()?));
            let inside =
                |(path, why)| (self.project_path(&format!("{}/{path}", submodule.path)), why);
            self.known().uncopied.extend(submodule.trees.uncopied().into_iter().map(inside));
        }
        self.rebuilt(&tree, links, &folders)
    }

    /// The files of which the last snapshot has no copy.
    pub fn uncopied(&self) -> BTreeMap<String, Uncopied> {
        self.known().uncopied.clone()
    }

    fn differences(
        &self,
        git: &Git,
        rules: &Utf8Path,
        hidden: &BTreeSet<Vec<u8>>,
    ) -> Result<Vec<Difference>> {
        let rules = format!("--exclude-from={rules}");
        let (known, new) = std::thread::scope(|scope| {
            let new = scope.spawn(|| git.bytes(&["ls-files", "-z", "--others", &rules]));
            (git.bytes(&["diff-files", "-z", "--raw", "--ignore-submodules=none"]), new.join())
        });
        let known = known?;
        let new = new.ok().context("listing new files failed")??;
        let known =
            raw_diff(&known).filter(|raw| !hidden.contains(raw.path)).map(|raw| Difference {
                path: raw.path.to_vec(),
                is_known: true,
                is_unmerged: raw.is_unmerged,
                found: match &raw.after {
                    None if !raw.is_unmerged => Found::Nothing,
                    Some(content) if !is_copied(content) => Found::Repository,
                    _ => self.look_at(raw.path),
                },
            });
        let new = git::entries(&new).map(|path| {
            let (path, found) = path
                .strip_suffix(b"/")
                .map_or_else(|| (path, self.look_at(path)), |path| (path, Found::Repository));
            Difference { path: path.to_vec(), is_known: false, is_unmerged: false, found }
        });
        Ok(known.chain(new).collect())
    }

    fn on_disk(&self, path: &[u8]) -> std::path::PathBuf {
        self.checkout.top.as_std_path().join(platform::path_from_bytes(path))
    }

    fn look_at(&self, path: &[u8]) -> Found {
        let path = self.on_disk(path);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => Found::Nothing,
            Ok(found) if found.is_symlink() || found.is_file() && fs::File::open(&path).is_ok() => {
                Found::File { size: found.len() }
            }
            Err(error) if error.kind() != std::io::ErrorKind::PermissionDenied => Found::Nothing,
            _ => Found::Unreadable,
        }
    }

    pub(super) fn stamp(&self, path: &[u8]) -> String {
        self.stamps.of(&self.on_disk(path))
    }

    /// It stays the same all through a run, or a file would seem to change when it only stopped
    /// being copied.
    fn largest(&self, differences: &[Difference]) -> Result<u64> {
        if let Ok(largest) = self.pinned("largest").parse() {
            return Ok(largest);
        }
        let sizes = || differences.iter().map(Difference::size);
        let fits = |limit: &u64| sizes().filter(|size| size <= limit).sum::<u64>() <= BUDGET;
        let largest = SIZE_LIMITS.into_iter().find(fits).unwrap_or(SIZE_LIMITS[3]);
        self.keep("largest", &largest.to_string()).map(|()| largest)
    }

    fn write_index(
        &self,
        git: &Git,
        index: &Path,
        gone: &[&[u8]],
        files: &[&[u8]],
    ) -> Result<String> {
        let is_same = gone.is_empty() && files.is_empty();
        let written_at = || index.metadata().and_then(|index| index.modified()).ok();
        // A gate looks again after its commands, and mostly they have changed nothing.
        if let Some((_, tree)) =
            self.known().written.as_ref().filter(|(time, _)| is_same && Some(*time) == written_at())
        {
            return Ok(tree.clone());
        }
        update(git, &["--force-remove"], gone.iter().copied())?;
        update(git, &["--add", "--remove", "--replace"], files.iter().copied())?;
        let tree = write_tree(git)?;
        self.known().written = written_at().map(|time| (time, tree.clone()));
        Ok(tree)
    }

    /// agnt's index is good for as long as the user's tracks the same files, the rules and the
    /// opened repositories are the same, and no `git gc` has dropped an object that it names.
    fn index_name(&self, rules: &Utf8Path) -> String {
        let watched = [self.in_git_dir("index"), self.checkout.common_dir().join("objects/pack")];
        let stamps =
            watched.map(|path| size_and_time(path.as_std_path())).concat() + &self.pinned(OPENED);
        format!(
            "index.{}",
            &system::digest(&[stamps.as_bytes(), &fs::read(rules).unwrap_or_default()])[..16]
        )
    }

    /// Only a cache is lost if this fails.
    fn keep_index(&self, index: &Path, name: &str) {
        fs::rename(index, self.home.join(name)).ok();
        for file in files::entries(&self.home) {
            if file.file_name().starts_with("index.") && file.file_name() != name {
                fs::remove_file(file.path()).ok();
            }
        }
    }

    /// The user's index knows which files are unchanged, which spares hashing them all.
    fn start_from_persons_index(&self, git: &Git, index: &Path) -> Result<()> {
        if !self.copy_persons_index(index) {
            return Ok(());
        }
        let listing = git.bytes(&["ls-files", "-z", "-v", "--stage"])?;
        let paths = |wanted: fn(&[u8]) -> bool| {
            git::entries(&listing)
                .filter(move |entry| wanted(entry))
                .filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1))
        };
        let links = paths(|entry| entry[2..].starts_with(LINK.as_bytes()));
        let added = self.newly_linked(links.flat_map(str::from_utf8).collect())?;
        let is_flagged = |entry: &[u8]| entry[0].is_ascii_lowercase() || entry[0] == b'S';
        let is_bookkeeping = |entry: &[u8]| {
            let holds = |part: &[u8]| entry.windows(part.len()).any(|window| window == part);
            holds(b".agnt/")
                && [&b".agnt/work/"[..], b".agnt/runs/", b".agnt/workflow-state.json"]
                    .into_iter()
                    .any(holds)
        };
        update(git, &["--no-assume-unchanged"], paths(is_flagged))?;
        update(git, &["--no-skip-worktree"], paths(is_flagged))?;
        update(
            git,
            &["--force-remove"],
            paths(is_bookkeeping).chain(added.into_iter().map(str::as_bytes)),
        )
    }

    /// The files that a sparse checkout leaves out, which count as the user's index has them.
    /// A test that was there at the start is not among them: hidden, it is as good as deleted.
    pub(super) fn hidden(&self) -> Result<BTreeSet<Vec<u8>>> {
        let is_sparse = self.in_git_dir("info/sparse-checkout").exists()
            && self.git.ask(&["config", "--bool", "core.sparseCheckout"]).as_deref()
                == Some("true");
        if !is_sparse {
            return Ok(BTreeSet::new());
        }
        let listing = self.git.bytes(&["ls-files", "-z", "-t"])?;
        let skipped = git::entries(&listing).filter_map(|entry| entry.strip_prefix(b"S "));
        let mut hidden: BTreeSet<Vec<u8>> = skipped
            .filter(|path| self.on_disk(path).symlink_metadata().is_err())
            .map(<[u8]>::to_vec)
            .collect();
        if let Some(first) = self.find("first-index") {
            let listing =
                self.store()?.with("GIT_INDEX_FILE", first).bytes(&["ls-files", "-z", "-t"])?;
            let shown =
                git::entries(&listing).filter(|entry| entry[0] != b'S').map(|entry| &entry[2..]);
            for path in shown.filter(|path| supports_tests(&String::from_utf8_lossy(path))) {
                hidden.remove(path);
            }
        }
        Ok(hidden)
    }
}

impl Difference {
    fn new_repository(&self) -> Option<&str> {
        let is_one = !self.is_known && matches!(self.found, Found::Repository);
        str::from_utf8(&self.path).ok().filter(|_| is_one)
    }

    fn size(&self) -> u64 {
        if let Found::File { size } = self.found { size } else { 0 }
    }
}

pub(super) fn update<'a>(
    git: &Git,
    options: &[&str],
    paths: impl Iterator<Item = &'a [u8]>,
) -> Result<()> {
    let input: Vec<u8> = paths.flat_map(|path| [path, b"\0"].concat()).collect();
    if input.is_empty() {
        return Ok(());
    }
    git.feed(&[&["update-index", "-z"], options, &["--stdin"]].concat(), &input).map(drop)
}

fn size_and_time(path: &Path) -> String {
    format!("{:?}", path.symlink_metadata().ok().map(|found| (found.len(), found.modified().ok())))
}
