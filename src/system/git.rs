//! Runs git. A subprocess honours the user's filters and configuration, as no library does.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

/// Inherited from a git hook, these would point every command at some other repository.
const REDIRECTING: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY"];

#[derive(Debug, Clone)]
pub struct Git {
    folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    settings: &'static [&'static str],
}

impl Git {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), variables: Vec::new(), settings: &[] }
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
    pub fn set(&self, settings: &'static [&'static str]) -> Self {
        Self { settings, ..self.clone() }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        for name in REDIRECTING {
            command.env_remove(name);
        }
        command
            .current_dir(&self.folder)
            .args(self.settings.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments)
            .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_TERMINAL_PROMPT", "0"), ("GIT_NO_REPLACE_OBJECTS", "1")])
            .env("LC_ALL", "C")
            .envs(self.variables.iter().cloned());
        command
    }

    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.feed(arguments, &[])
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end().to_owned())
    }

    /// For a question that git answers with failure or silence when there is nothing to tell.
    pub fn ask(&self, arguments: &[&str]) -> Option<String> {
        self.text(arguments).ok().filter(|answer| !answer.is_empty())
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
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    pub fn branch(&self) -> Option<String> {
        self.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.ask(&["config", "--get", key])
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.bytes(&["merge-base", "--is-ancestor", older, newer]).is_ok()
    }
}

/// The entries of output that was asked for with `-z`.
pub fn entries(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|entry| !entry.is_empty())
}

/// One side of a change, from the fields of a raw diff. None if there is no such file.
pub fn content(mode: &str, id: &str) -> Option<String> {
    (mode != "000000").then(|| format!("{mode} {id}"))
}
