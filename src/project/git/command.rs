//! Runs git. A subprocess honours the user's filters and configuration, as no library does.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use camino::Utf8Path;

/// Inherited from a git hook, these would point every command at some other repository.
pub const REDIRECTING: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
];

/// These would change what a path in the arguments means, or the shape of a diff. Some editors set
/// them.
const RESHAPING: [&str; 7] = [
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_CONFIG",
];

/// A person's taste in what git shows must not change what agnt reads. Settings that describe the
/// repository, such as its filters, line endings and remotes, stay theirs.
const PLAIN_OUTPUT: [&str; 17] = [
    // Each command's own key outranks `color.ui`.
    "color.ui=never",
    "color.grep=never",
    "color.diff=never",
    "color.branch=never",
    "core.quotePath=false",
    "i18n.logOutputEncoding=UTF-8",
    "i18n.commitEncoding=UTF-8",
    "log.showSignature=false",
    "grep.fullName=false",
    "status.showUntrackedFiles=normal",
    "submodule.recurse=false",
    "diff.ignoreSubmodules=none",
    "diff.suppressBlankEmpty=false",
    "diff.indentHeuristic=true",
    "diff.renameLimit=1000",
    // The other styles also find other conflicts.
    "merge.conflictStyle=merge",
    // A file above this counts as binary, and so has no lines.
    "core.bigFileThreshold=512m",
];

/// The first whose `rev-parse` takes `--end-of-options`.
const OLDEST_VERSION: (u32, u32) = (2, 30);

#[derive(Debug, Clone)]
pub struct Git {
    folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    settings: Vec<String>,
}

impl Git {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), variables: Vec::new(), settings: Vec::new() }
    }

    pub fn in_folder(&self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self.clone() }
    }

    pub fn with(&self, name: &'static str, value: impl Into<OsString>) -> Self {
        let mut git = self.clone();
        git.variables.push((name, value.into()));
        git
    }

    /// Each setting is `KEY=VALUE`.
    pub fn set(&self, settings: &[&str]) -> Self {
        let mut git = self.clone();
        git.settings.extend(settings.iter().map(|setting| (*setting).to_owned()));
        git
    }

    /// Git looks for hooks under a file, where there can be none and git-lfs can install none.
    /// `/dev/null` would not do: on Windows it is a relative path, which git-lfs makes in the work
    /// tree.
    pub fn without_hooks(&self, git_dir: &Utf8Path) -> Self {
        self.set(&[&format!("core.hooksPath={}", git_dir.join("HEAD"))])
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        for name in REDIRECTING.into_iter().chain(RESHAPING) {
            command.env_remove(name);
        }
        let settings = PLAIN_OUTPUT.into_iter().chain(self.settings.iter().map(String::as_str));
        command
            .current_dir(&self.folder)
            .args(settings.flat_map(|setting| ["-c", setting]))
            .args(arguments)
            .envs([
                ("GIT_OPTIONAL_LOCKS", "0"),
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GIT_NO_REPLACE_OBJECTS", "1"),
                ("LC_ALL", "C"),
            ])
            .envs(self.variables.iter().cloned());
        command
    }

    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.feed(arguments, &[])
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end().to_owned())
    }

    /// The entries of a listing that `arguments` ask for with `-z`.
    pub fn paths(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(entries(&self.bytes(arguments)?)
            .map(|path| String::from_utf8_lossy(path).into_owned())
            .collect())
    }

    /// For a question that git answers with failure or silence when there is nothing to tell.
    pub fn ask(&self, arguments: &[&str]) -> Option<String> {
        self.text(arguments).ok().filter(|answer| !answer.is_empty())
    }

    /// The files that are tracked or not ignored, as [`entries`]. No pathspec means all of them.
    pub fn unignored(&self, pathspecs: &[&str]) -> Result<Vec<u8>> {
        self.bytes(
            &[&["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"], pathspecs]
                .concat(),
        )
    }

    pub fn feed(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = self
            .command(arguments)
            .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("git could not be started; is it installed?")?;
        let output = std::thread::scope(|scope| {
            if let Some(mut stdin) = child.stdin.take() {
                // If git stops reading, its exit status says why.
                scope.spawn(move || stdin.write_all(input).ok());
            }
            child.wait_with_output()
        })?;
        if !output.status.success() {
            let verb = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('='));
            let said = String::from_utf8_lossy(&output.stderr);
            bail!("`git {}` failed: {}", verb.unwrap_or(&""), said.trim());
        }
        Ok(output.stdout)
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    /// None before the first commit. A git that is too old finds no commit either, so only then is
    /// its version asked.
    pub fn head(&self) -> Result<Option<String>> {
        let head = self.commit("HEAD");
        if head.is_none() {
            self.check_version()?;
        }
        Ok(head)
    }

    pub fn check_version(&self) -> Result<()> {
        let answer = self.text(&["version"])?;
        let (major, minor) = OLDEST_VERSION;
        ensure!(
            version(&answer).is_none_or(|version| version >= OLDEST_VERSION),
            "agnt needs git {major}.{minor} or later, and PATH has {answer}"
        );
        Ok(())
    }

    pub fn branch(&self) -> Option<String> {
        self.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }

    /// As [`Self::branch`], with `refs/heads/`.
    pub(super) fn branch_ref(&self) -> Option<String> {
        self.ask(&["symbolic-ref", "--quiet", "HEAD"])
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.ask(&["config", "--get", key])
    }

    pub fn push_remote(&self, branch: Option<&str>) -> Option<String> {
        let of_branch = |key: &str| self.config(&format!("branch.{}.{key}", branch?));
        let chosen = of_branch("pushRemote")
            .or_else(|| self.config("remote.pushDefault"))
            .or_else(|| of_branch("remote"));
        chosen.filter(|remote| remote != ".").or_else(|| {
            let remotes = self.ask(&["remote"])?;
            remotes
                .lines()
                .find(|remote| *remote == "origin")
                .or(remotes.lines().next())
                .map(str::to_owned)
        })
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.bytes(&["merge-base", "--is-ancestor", older, newer]).is_ok()
    }
}

/// From such as `git version 2.39.5 (Apple Git-154)`.
fn version(answer: &str) -> Option<(u32, u32)> {
    let mut numbers = answer.strip_prefix("git version ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// The entries of output that was asked for with `-z`.
pub fn entries(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|entry| !entry.is_empty())
}

/// One side of a change, from the fields of a raw diff. None if there is no such file.
pub fn content(mode: &str, id: &str) -> Option<String> {
    (mode != "000000").then(|| format!("{mode} {id}"))
}
