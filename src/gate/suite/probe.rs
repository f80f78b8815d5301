//! A folder of probes for one run of a test command, and the results that they leave in it.

use std::fs;

use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::launcher::program_in;
use super::reports::text_of;
use crate::gate::trial::workspace::{Workspace, write_redirect};
use crate::parse::suite::probes::{
    self, Addition, Change, Process, Selection, Settings, Surroundings,
};
use crate::parse::suite::{Cases, Tally, launch};
use crate::project::system::scratch::Scratch;
use crate::project::system::{environment, platform, process};

const FOLDER_SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

pub struct Probe {
    scratch: Scratch,
}

impl Probe {
    pub fn attach(
        command: &mut Command,
        copy: Option<&Workspace>,
        selection: &Selection,
    ) -> Result<Self> {
        let probe = Self { scratch: Scratch::new()? };
        let mut settings = match copy {
            Some(workspace) => {
                Settings::new(selection, workspace.checkout.as_str(), workspace.copy.as_str())
            }
            None => Settings::new(selection, "", ""),
        };
        probe.prepare(command, &mut settings).context("cannot write to the temporary folder")?;
        Ok(probe)
    }

    fn prepare(&self, command: &mut Command, settings: &mut Settings) -> Result<()> {
        let around =
            Surroundings { settings, probe_folder: self.folder().as_str(), process: command };
        let is_copy = around.is_copy();
        let mut changes = probes::changes(&around);
        changes.push(Change::Prepend("PATH", self.link_launchers(&around)?.into()));
        let redirect = self.folder().join(probes::REDIRECT_FOLDER);
        if is_copy {
            // It is left out of the settings, so that no probe takes it back.
            self.apply(Change::Prepend("PYTHONPATH", redirect.to_string()), command)?;
        }
        for change in changes {
            settings.variables.extend(self.apply(change, command)?);
        }
        let json = serde_json::to_string(settings)?;
        self.write(probes::SETTINGS, &json)?;
        // Ruby's and PHP's probes can count on no library for JSON.
        let variables = settings
            .variables
            .iter()
            .map(|it| format!("{}\t{}\t{}\n", it.name, it.separator, it.added));
        self.write("variables", &String::from_iter(variables))?;
        self.write("files", &Vec::from_iter(settings.selection.files.clone()).join("\n"))?;
        if is_copy {
            self.write("copy", &settings.copy)?;
            write_redirect(&redirect, &json)?;
        }
        Ok(())
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.folder().join(name), text)?)
    }

    /// Gives what it added to a variable.
    fn apply(&self, change: Change, command: &mut Command) -> Result<Option<Addition>> {
        let is_prepended = matches!(change, Change::Prepend(..));
        let value_of = |name| process::variable(command, name).filter(|value| !value.is_empty());
        let (name, separator, added) = match change {
            Change::Write(name, text) => return self.write(name, &text).map(|()| None),
            Change::Set(name, value) => {
                command.env(name, value);
                return Ok(None);
            }
            Change::Remove(name) => {
                command.env_remove(name);
                return Ok(None);
            }
            Change::Default(name, _) if value_of(name).is_some() => return Ok(None),
            Change::Default(name, words) | Change::Append(name, words) => (name, ' ', words),
            Change::AppendFolder(name, folder) if value_of(name).is_none() => {
                (name, FOLDER_SEPARATOR, format!("{FOLDER_SEPARATOR}{folder}"))
            }
            Change::AppendFolder(name, folder) | Change::Prepend(name, folder) => {
                (name, FOLDER_SEPARATOR, folder)
            }
        };
        let value = match value_of(name) {
            Some(earlier) if is_prepended => format!("{added}{separator}{earlier}"),
            Some(earlier) => format!("{earlier}{separator}{added}"),
            None => added.clone(),
        };
        command.env(name, value);
        Ok(Some(Addition { name: name.to_owned(), separator, added }))
    }

    /// Gives their folder.
    fn link_launchers(&self, around: &Surroundings) -> Result<Utf8PathBuf> {
        let launchers = self.folder().join(probes::LAUNCHERS_FOLDER);
        fs::create_dir(&launchers)?;
        let path = around.process.variable("PATH").unwrap_or_default();
        let agnt = environment::own_program()?;
        for name in launch::programs().filter(|name| launch::needs_launcher(name, around)) {
            // A script may look for `python` to decide whether to use `python3`.
            if std::env::split_paths(&path).any(|folder| program_in(&folder, name).is_some()) {
                platform::link_program(agnt.as_std_path(), launchers.join(name).as_std_path())?;
            }
        }
        Ok(launchers)
    }

    /// All that the probes write lies in it.
    pub fn folder(&self) -> &Utf8Path {
        self.scratch.path()
    }

    /// Whether a runner ran any differently. pytest and Go may take options from the environment
    /// and leave no mark.
    pub fn has_taken_hold(&self, tally: Option<&Tally>) -> bool {
        let may_be_unmarked = tally
            .is_some_and(|tally| tally.cases.to_vec().iter().any(|case| case.name.contains("::")));
        may_be_unmarked || self.folder().join(probes::ENGAGED).exists()
    }

    pub fn note_early_stop(&self, tally: &mut Tally) {
        if self.folder().join(probes::STOPS_EARLY).exists() {
            log::debug!(
                "the runner was told to stop at a failure, so later tests may not have run"
            );
            tally.stop_at_failure();
        }
    }

    /// A file that was cut short names no test, and no test is then taken to have passed.
    pub fn cases(&self, root: &Utf8Path) -> Cases {
        // Runners give paths with their links resolved.
        let root = match root.canonicalize_utf8() {
            Ok(real) if cfg!(unix) => real,
            _ => root.to_owned(),
        };
        let mut cases = Cases::default();
        for file in self.folder().read_dir_utf8().into_iter().flatten().flatten() {
            let text = text_of(file.path()).unwrap_or_default();
            cases.add("", probes::read(file.file_name(), &text, root.as_str()).unwrap_or_default());
        }
        cases
    }
}

impl Process for Command {
    fn line(&self) -> String {
        self.get_args().last().unwrap_or_default().to_string_lossy().into()
    }

    fn variable(&self, name: &str) -> Option<String> {
        process::variable(self, name)
    }

    fn read(&self, path: &str) -> Option<String> {
        text_of(&path_from(self, path)).ok()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = path_from(self, folder).read_dir().into_iter().flatten().flatten();
        entries.map(|entry| format!("{folder}/{}", entry.file_name().display())).collect()
    }
}

fn path_from(command: &Command, path: &str) -> Utf8PathBuf {
    command.get_current_dir().and_then(Utf8Path::from_path).unwrap_or(".".into()).join(path)
}
