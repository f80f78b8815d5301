//! agnt's hooks in each host's settings: putting them there, and taking them out.

pub mod entries;
mod splice;
mod survey;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::Write;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Map, Value, json};

pub use self::survey::{Layer, SettingsFile, Survey};
use crate::project::store::{Project, files};
use crate::project::system::environment;
use crate::rules::workflow::Agent;

/// The hosts whose hooks can hold a stop.
pub const HOSTS: [Agent; 5] =
    [Agent::Claude, Agent::Codex, Agent::Gemini, Agent::Copilot, Agent::Cursor];

const MOST_BYTES: u64 = 16 << 20;

/// The settings file in which a host looks for hooks.
pub struct Site {
    pub host: Agent,
    pub path: Utf8PathBuf,
    /// The project's folder; none for the user's own settings.
    within: Option<Utf8PathBuf>,
}

/// Where the host keeps the user's own settings.
pub fn user_folder(host: Agent) -> Option<Utf8PathBuf> {
    let named = |variable| environment::var(variable).map(Utf8PathBuf::from);
    let moved = match host {
        Agent::Claude => environment::claude_config(),
        Agent::Codex => named("CODEX_HOME"),
        Agent::Gemini => named("GEMINI_CLI_HOME").map(|home| home.join(".gemini")),
        Agent::Copilot => named("COPILOT_HOME"),
        Agent::Cursor | Agent::Opencode => None,
    };
    moved.or_else(|| Some(environment::home()?.join(format!(".{}", host.name()))))
}

/// The folder whose settings the host reads for this project.
pub fn project_folder(host: Agent, project: &Project) -> &Utf8Path {
    match (host, &project.checkout) {
        (Agent::Copilot, Some(checkout)) => &checkout.top,
        _ => &project.root,
    }
}

/// Whether this machine or this project shows signs of the host.
pub fn is_present(host: Agent, project: &Project) -> bool {
    let programs = [host.name().to_owned(), format!("{}-agent", host.name())];
    programs.iter().any(|name| environment::find_program(name).is_some())
        || project.root.join(format!(".{}", host.name())).is_dir()
        || user_folder(host).is_some_and(|folder| folder.is_dir())
}

fn file_name(host: Agent) -> &'static str {
    match host {
        Agent::Claude | Agent::Gemini => "settings.json",
        Agent::Copilot => "hooks/agnt.json",
        _ => "hooks.json",
    }
}

/// A settings file as a value; none if there is no such file.
pub fn read_settings(path: &Utf8Path) -> Result<Option<Value>> {
    match (read(path)?, path.extension()) {
        (None, _) => Ok(None),
        (Some(text), Some("toml")) => Ok(Some(toml::from_str(&text)?)),
        (Some(text), _) => splice::value(&text).map(Some),
    }
}

fn read(path: &Utf8Path) -> Result<Option<String>> {
    files::read(path, MOST_BYTES)?
        .map(|bytes| String::from_utf8(bytes).context("it is not UTF-8"))
        .transpose()
}

impl Site {
    pub fn of_project(host: Agent, project: &Project) -> Self {
        let (root, folder) = (
            project_folder(host, project),
            if host == Agent::Copilot { "github" } else { host.name() },
        );
        let within = project.checkout.as_ref().map_or(root, |checkout| &checkout.top);
        Self {
            host,
            path: root.join(format!(".{folder}")).join(file_name(host)),
            within: Some(within.to_owned()),
        }
    }

    pub fn of_user(host: Agent) -> Result<Self> {
        let folder = user_folder(host).context("cannot tell the home folder; set HOME")?;
        Ok(Self { host, path: folder.join(file_name(host)), within: None })
    }

    /// The name of this registration. A run listens to one, so a second does no harm.
    pub fn via(&self) -> String {
        format!("{}{}", self.host.name(), if self.within.is_some() { "" } else { "-user" })
    }

    /// Both of these say whether the file had to change.
    pub fn install(&self) -> Result<bool> {
        self.change(|text| installed(text, self.host, &self.via()).map(Some))
    }

    pub fn uninstall(&self) -> Result<bool> {
        self.change(|text| uninstalled(text, &self.via()))
    }

    fn change(&self, edit: impl Fn(&str) -> Result<Option<String>>) -> Result<bool> {
        let before = read(&self.path)?.unwrap_or_default();
        match edit(&before)? {
            Some(after) if after == before => return Ok(false),
            Some(after) => self.write(&after)?,
            None if self.path.is_symlink() => self.write("{}\n")?,
            None => {
                fs::remove_file(self.real_path()?)?;
                let is_in_project =
                    |folder: &&Utf8Path| self.within.as_ref().is_some_and(|top| folder != top);
                // This fails at the first folder that holds anything else.
                self.path
                    .ancestors()
                    .skip(1)
                    .take_while(is_in_project)
                    .try_for_each(fs::remove_dir)
                    .ok();
            }
        }
        Ok(true)
    }

    /// People link their own settings to a dotfiles folder, but a project's link may have come with a clone.
    fn real_path(&self) -> Result<Utf8PathBuf> {
        let existing = self
            .path
            .ancestors()
            .find(|path| path.symlink_metadata().is_ok())
            .unwrap_or(&self.path);
        let real = existing.canonicalize_utf8().context("it is a link that leads nowhere")?;
        if let Some(top) = &self.within
            && !real.starts_with(top.canonicalize_utf8()?)
        {
            bail!("it is linked to {real}, outside the project");
        }
        Ok(real.components().chain(self.path.strip_prefix(existing)?.components()).collect())
    }

    /// A running host may read the file at any moment, and it may hold keys, so it is replaced whole and keeps its mode.
    fn write(&self, text: &str) -> Result<()> {
        let path = self.real_path()?;
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let Ok(before) = path.metadata() else {
            return files::replace(&path, text.as_bytes());
        };
        if before.permissions().readonly() {
            bail!("it is read-only");
        }
        let mut spare = tempfile::NamedTempFile::new_in(folder)?;
        spare.write_all(text.as_bytes())?;
        spare.as_file().set_permissions(before.permissions())?;
        spare.persist(&path)?;
        Ok(())
    }
}

fn installed(text: &str, host: Agent, via: &str) -> Result<String> {
    let entries = entries::entries(host, via);
    let lists: Map<_, _> =
        entries.iter().map(|(event, entry)| (event.clone(), json!([entry]))).collect();
    let mut fresh = json!({ "hooks": lists });
    let own = |settings: &Value| {
        let hooks = entries::found(settings).into_iter().filter(|hook| hook.via() == via);
        let mut hooks: Vec<_> =
            hooks.map(|hook| (hook.event, hook.matcher, hook.handler)).collect();
        hooks.sort_by(|a, b| a.0.cmp(&b.0));
        hooks
    };
    // Codex ties its trust to a hook's place in the list, so sound hooks are not moved.
    if own(&splice::value(text)?) == own(&fresh) {
        return Ok(text.to_owned());
    }
    match uninstalled(text, via)?.filter(|rest| !is_blank(rest)) {
        Some(rest) => splice::add(&rest, &entries),
        None => {
            // Cursor asks for the key, and Codex drops a file that has it.
            if host == Agent::Cursor {
                fresh["version"] = 1.into();
            }
            Ok(format!("{fresh:#}\n"))
        }
    }
}

fn uninstalled(text: &str, via: &str) -> Result<Option<String>> {
    match is_blank(text) {
        true => Ok(Some(text.to_owned())),
        false => splice::remove(text, &|command| entries::via(command) == Some(via)),
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}
