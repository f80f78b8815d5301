//! A folder of probes for one run of a test command, and the results that they leave in it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use camino::Utf8Path;

use crate::gate::trial::workspace::Workspace;
use crate::parse::suite::probes::{self, Addition, Selection, Settings, Variable};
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
        if settings.is_copy() {
            // It is left out of the settings, so that no probe takes it back.
            change(
                command,
                Variable::Prepend(
                    "PYTHONPATH",
                    probe.folder().join(probes::REDIRECT_FOLDER).into(),
                ),
            );
        }
        if uses_bun(command) {
            prepare_for_bun(command);
        }
        let mut variables =
            probes::variables(probe.folder().as_str(), selection, settings.is_copy());
        variables
            .push(Variable::Prepend("PATH", probe.folder().join(probes::LAUNCHERS_FOLDER).into()));
        settings.variables =
            variables.into_iter().filter_map(|variable| change(command, variable)).collect();
        probe.write(command, &settings).context("cannot write to the temporary folder")?;
        Ok(probe)
    }

    fn write(&self, command: &Command, settings: &Settings) -> Result<()> {
        let json = serde_json::to_vec(settings)?;
        fs::write(self.folder().join(probes::SETTINGS), &json)?;
        // Ruby's and PHP's probes can count on no library for JSON.
        let variables = settings
            .variables
            .iter()
            .map(|it| format!("{}\t{}\t{}\n", it.name, it.separator, it.added));
        fs::write(self.folder().join("variables"), String::from_iter(variables))?;
        fs::write(
            self.folder().join("files"),
            Vec::from_iter(settings.selection.files.iter().cloned()).join("\n"),
        )?;
        fs::write(self.folder().join("probe.ini"), probes::php_settings(self.folder().as_str()))?;
        for (name, text) in probes::FILES {
            fs::write(self.folder().join(name), text)?;
        }
        if settings.is_copy() {
            fs::write(self.folder().join("copy"), &settings.copy)?;
            let redirect = self.folder().join(probes::REDIRECT_FOLDER);
            fs::create_dir(&redirect)?;
            fs::write(redirect.join("sitecustomize.py"), probes::SITECUSTOMIZE)?;
            fs::write(redirect.join(probes::SETTINGS), &json)?;
        } else if is_told_to_stop_early(command) {
            fs::write(self.folder().join(probes::STOPS_EARLY), "")?;
        }
        self.link_launchers(command, settings)
    }

    fn link_launchers(&self, command: &Command, settings: &Settings) -> Result<()> {
        let folder = self.folder().join(probes::LAUNCHERS_FOLDER);
        fs::create_dir(&folder)?;
        let mut names = launch::PROGRAMS.to_vec();
        // Such a build may be configured where no launcher sees it begin, as when `make` does that again.
        if has_any_file(command, &launch::REMEMBERING_BUILDS) {
            names.retain(|name| names_program(command, name));
        }
        if settings.is_copy() {
            names.extend(launch::INSTALLERS);
        }
        // A script may look for `python` to decide whether to use `python3`.
        let path = process::variable(command, "PATH").unwrap_or_default();
        let folders: Vec<_> = std::env::split_paths(&path).collect();
        names.retain(|name| {
            folders.iter().any(|folder| super::launcher::program_in(folder, name).is_some())
        });
        let agnt = environment::own_program()?;
        for name in names {
            platform::link_program(agnt.as_std_path(), folder.join(name).as_std_path())?;
        }
        Ok(())
    }

    /// All that the probes write lies in it.
    pub fn folder(&self) -> &Utf8Path {
        self.scratch.path()
    }

    /// Whether a runner ran any differently. pytest and Go may take options from the environment and leave no mark.
    pub fn has_taken_hold(&self, tally: Option<&Tally>) -> bool {
        let may_be_unmarked = tally
            .is_some_and(|tally| tally.cases.to_vec().iter().any(|case| case.name.contains("::")));
        may_be_unmarked || self.folder().join(probes::ENGAGED).exists()
    }

    pub fn note_early_stop(&self, tally: &mut Tally) {
        if self.folder().join(probes::STOPS_EARLY).exists() {
            tally.stop_at_failure();
        }
    }

    /// A file that was cut short names no test, and no test is then taken to have passed.
    pub fn cases(&self, root: &Utf8Path) -> Cases {
        // Runners give paths with their links resolved.
        let root =
            root.canonicalize_utf8().ok().filter(|_| cfg!(unix)).unwrap_or_else(|| root.to_owned());
        let mut cases = Cases::default();
        for file in self.folder().read_dir_utf8().into_iter().flatten().flatten() {
            let bytes = fs::read(file.path()).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            cases.add("", probes::read(file.file_name(), &text, root.as_str()).unwrap_or_default());
        }
        cases
    }
}

/// Gives what it added.
fn change(command: &mut Command, variable: Variable) -> Option<Addition> {
    let is_prepended = matches!(variable, Variable::Prepend(..));
    let value_of = |name| process::variable(command, name).filter(|value| !value.is_empty());
    let is_set = |name| value_of(name).is_some();
    let (name, separator, added) = match variable {
        Variable::Remove(name) => {
            command.env_remove(name);
            return None;
        }
        Variable::Default(name, _) if is_set(name) => return None,
        Variable::Default(name, words) | Variable::Append(name, words) => (name, ' ', words),
        Variable::AppendFolder(name, folder) if !is_set(name) => {
            (name, FOLDER_SEPARATOR, format!("{FOLDER_SEPARATOR}{folder}"))
        }
        Variable::AppendFolder(name, folder) | Variable::Prepend(name, folder) => {
            (name, FOLDER_SEPARATOR, folder)
        }
    };
    let value = match value_of(name) {
        Some(earlier) if is_prepended => format!("{added}{separator}{earlier}"),
        Some(earlier) => format!("{earlier}{separator}{added}"),
        None => added.clone(),
    };
    command.env(name, value);
    Some(Addition { name: name.to_owned(), separator, added })
}

fn line_of(command: &Command) -> String {
    command.get_args().last().unwrap_or_default().to_string_lossy().into_owned()
}

fn names_program(command: &Command, name: &str) -> bool {
    line_of(command).split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
}

fn has_any_file(command: &Command, names: &[&str]) -> bool {
    let folder = command.get_current_dir().unwrap_or(Path::new("."));
    names.iter().any(|name| folder.join(name).is_file())
}

fn uses_bun(command: &Command) -> bool {
    names_program(command, "bun")
        || has_any_file(command, &["bun.lock", "bun.lockb", "bunfig.toml"])
}

/// Bun loads no probe. It hides its passes from what it takes for an agent, and writes snapshots outside CI.
fn prepare_for_bun(command: &mut Command) {
    if process::variable(command, "AGENT").is_some_and(|value| value == "1") {
        command.env_remove("AGENT");
    }
    change(command, Variable::Default("CI", "true".into()));
}

fn is_told_to_stop_early(command: &Command) -> bool {
    let of_gtest = process::variable(command, "GTEST_FAIL_FAST").is_some_and(|value| value != "0");
    let of_go = process::variable(command, "GOFLAGS").unwrap_or_default();
    of_gtest || probes::asks_to_stop_early(&of_go) || probes::asks_to_stop_early(&line_of(command))
}
