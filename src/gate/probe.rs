//! A folder of probes for one run of a test command, and the results that they leave in it.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use crate::suite::probes::{self, Selection, Settings, Variable};
use crate::suite::{Cases, Tally};
use crate::system::{environment, platform, process};
use crate::workspace::Workspace;

pub struct Probe {
    path: Utf8PathBuf,
    _folder: TempDir,
}

impl Probe {
    pub fn attach(command: &mut Command, copy: Option<&Workspace>, selection: &Selection) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("agnt-probe-").tempdir()?;
        let probe = Self { path: folder.path().to_owned().try_into()?, _folder: folder };
        probe.write(copy, selection).context("cannot write to the temporary folder")?;
        for variable in probes::variables(probe.path.as_str(), selection, copy.is_some()) {
            match variable {
                Variable::Append(name, words) => append(command, name, &words),
                Variable::Prepend(name, folder) => prepend_folder(command, name, Utf8Path::new(&folder))?,
                Variable::AppendFolder(name, folder) => append_folder(command, name, &folder)?,
                Variable::Default(name, _) if process::variable(command, name).is_some() => {}
                Variable::Default(name, value) | Variable::Set(name, value) => _ = command.env(name, value),
                Variable::Remove(name) => _ = command.env_remove(name),
            }
        }
        if copy.is_some() {
            prepend_folder(command, "PATH", &probe.path.join("installers"))?;
        }
        prepend_folder(command, "PATH", &probe.path.join("bin"))?;
        Ok(probe)
    }

    fn write(&self, copy: Option<&Workspace>, selection: &Selection) -> Result<()> {
        let settings = Settings {
            selection,
            checkout: copy.map_or("", |workspace| workspace.checkout.as_str()),
            copy: copy.map_or("", |workspace| workspace.copy.as_str()),
        };
        fs::write(self.path.join("settings.json"), serde_json::to_vec(&settings)?)?;
        for (name, words) in [("functions", &settings.selection.functions), ("paths", &settings.selection.paths)] {
            fs::write(self.path.join(name), Vec::from_iter(words.iter().cloned()).join(" "))?;
        }
        fs::write(self.path.join("files"), Vec::from_iter(selection.files.iter().cloned()).join("\n"))?;
        fs::write(self.path.join("probe.ini"), probes::php_settings(self.path.as_str()))?;
        fs::write(self.path.join("titles"), selection.title_pattern())?;
        for (name, text) in probes::FILES {
            fs::write(self.path.join(name), text)?;
        }
        if copy.is_some() {
            fs::write(self.path.join("copy"), settings.copy)?;
            self.write_launchers("installers", &probes::INSTALLERS, probes::INSTALLER)?;
        }
        self.write_launchers("bin", &probes::LAUNCHED, probes::LAUNCHER)
    }

    fn write_launchers(&self, folder: &str, names: &[&str], script: &str) -> Result<()> {
        fs::create_dir(self.path.join(folder))?;
        // A script may look for `python` to decide whether to use `python3`.
        for name in names.iter().filter(|name| environment::find_program(name).is_some()) {
            let launcher = self.path.join(folder).join(name);
            fs::write(&launcher, script)?;
            platform::make_private(launcher.as_std_path())?;
        }
        Ok(())
    }

    /// All that the probes write lies in it.
    pub fn folder(&self) -> &Utf8Path {
        &self.path
    }

    /// Whether a runner ran any differently. pytest and Go may take options from the environment and leave no mark.
    pub fn has_taken_hold(&self, tally: Option<&Tally>) -> bool {
        let may_be_unmarked =
            tally.is_some_and(|tally| tally.cases.to_vec().iter().any(|case| case.name.contains("::")));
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
        let root = root.canonicalize_utf8().ok().filter(|_| cfg!(unix)).unwrap_or_else(|| root.to_owned());
        let mut cases = Cases::default();
        for file in self.path.read_dir_utf8().into_iter().flatten().flatten() {
            let bytes = fs::read(file.path()).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            cases.add("", probes::read(file.file_name(), &text, root.as_str()).unwrap_or_default());
        }
        cases
    }
}

pub fn append(command: &mut Command, name: &str, words: &str) {
    let earlier = process::variable(command, name).unwrap_or_default();
    command.env(name, format!("{earlier} {words}").trim_start());
}

fn append_folder(command: &mut Command, name: &str, folder: &str) -> Result<()> {
    let earlier = process::variable(command, name).unwrap_or_default();
    command.env(name, std::env::join_paths(std::env::split_paths(&earlier).chain([folder.into()]))?);
    Ok(())
}

fn prepend_folder(command: &mut Command, name: &str, folder: &Utf8Path) -> Result<()> {
    let earlier = process::variable(command, name);
    let folders = [folder.into()].into_iter().chain(earlier.iter().flat_map(std::env::split_paths));
    command.env(name, std::env::join_paths(folders)?);
    Ok(())
}
