//! agnt's hooks in each host's settings: putting them there, and taking them out.

mod entries;
pub mod own;
mod splice;
mod survey;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::Write;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

pub(super) use self::entries::Hook;
pub use self::entries::{TIMEOUT_SECONDS, parse_timeout};
pub use self::survey::Survey;
pub(super) use self::survey::{Layer, SettingsFile, system_folder};
use super::doctor::{Finding, Registration};
use super::{Agent, environment};
use crate::project::store::{Project, files};

const MOST_BYTES: u64 = 16 << 20;

/// How hooks are installed in a host, and what keeps it from running them.
pub(super) struct Installation {
    pub why_impossible: Option<&'static str>,
    pub events: Events,
    /// Each with its matcher and its time-out in seconds.
    pub further_events: &'static [(&'static str, Option<&'static str>, u64)],
    /// An event, and another name that it has.
    pub aliases: &'static [(&'static str, &'static str)],
    /// From the event, the command and the time-out.
    pub entry: fn(&str, &str, u64) -> Value,
    /// Of a time-out.
    pub units_per_second: u64,
    /// How long it waits for a hook that has no time-out.
    pub default_seconds: u64,
    /// To the model, with each block.
    pub quotes_stop_command: bool,
    /// It shows a hook's `statusMessage` while that runs.
    pub shows_status: bool,
    /// Of a hook's line, only the first command gets the event.
    pub pipes_to_first_command: bool,
    /// What a new file needs under that key.
    pub version: Option<u8>,
    /// In `.NAME/`, both of the project and of the user.
    pub file: &'static str,
    /// Takes the place of the project's `.NAME/`, at the top of the checkout.
    pub folder_in_checkout: Option<&'static str>,
    /// Takes the place of `~/.NAME/`.
    pub moved_folder: fn() -> Option<Utf8PathBuf>,
    /// What is left to the person: for a project's hooks, and for their own.
    pub next_step: [Option<&'static str>; 2],

    /// Reads its settings files. A later one outranks an earlier one.
    pub survey: fn(&mut Survey),
    /// JSON pointers, each with the value that switches hooks off.
    pub switches: &'static [(&'static str, bool)],
    /// Why it loads none of these hooks. A host that asks for trust at once has nothing to say.
    pub why_skipped: fn(&Registration) -> Option<Finding>,
    /// How a stop hook lets work through, other than by its time-out.
    pub stop_flaw: fn(&Hook) -> Option<String>,
    /// It looks for a project's settings in no folder above.
    pub reads_only_where_started: bool,
    pub plugin_brings_binary: bool,
    /// The client's arguments, from the plugin's name and the file that lists it.
    pub plugin_removal: for<'a> fn(&'a str, &SettingsFile) -> Vec<&'a str>,
    /// A JSON pointer to its command.
    pub status_line: Option<&'static str>,
}

/// A host's names for the events that every installation needs.
pub(super) struct Events {
    /// A host that has no such event gives that of the prompt.
    pub start: &'static str,
    pub prompt: &'static str,
    pub tool: &'static str,
    pub stop: &'static str,
}

pub(super) const USUAL: Installation = Installation {
    why_impossible: None,
    events: Events {
        start: "SessionStart",
        prompt: "UserPromptSubmit",
        tool: "PreToolUse",
        stop: "Stop",
    },
    further_events: &[],
    aliases: &[],
    entry: |_, command, timeout| json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }),
    units_per_second: 1,
    default_seconds: 60,
    quotes_stop_command: false,
    shows_status: false,
    pipes_to_first_command: false,
    version: None,
    file: "hooks.json",
    folder_in_checkout: None,
    moved_folder: || None,
    next_step: [None; 2],
    survey: |_| {},
    switches: &[],
    why_skipped: |_| None,
    stop_flaw: |_| None,
    reads_only_where_started: false,
    plugin_brings_binary: false,
    plugin_removal: |name, _| vec!["plugin", "uninstall", name],
    status_line: None,
};

/// The settings file in which a host looks for hooks.
pub struct Site {
    pub host: Agent,
    pub path: Utf8PathBuf,
    /// The project's folder; none for the user's own settings.
    within: Option<Utf8PathBuf>,
}

pub(super) fn of(host: Agent) -> &'static Installation {
    super::of(host).installation
}

pub fn why_impossible(host: Agent) -> Option<&'static str> {
    of(host).why_impossible
}

/// Those in which hooks can be installed.
pub fn agents() -> impl Iterator<Item = Agent> {
    super::all().map(|host| host.agent).filter(|host| why_impossible(*host).is_none())
}

pub fn has_hooks_anywhere(project: &Project) -> bool {
    agents()
        .map(|host| Survey::of(host, project))
        .any(|survey| survey.plugin().is_some() || !survey.hooks().is_empty())
}

/// Where the host keeps the user's own settings.
pub(super) fn user_folder(host: Agent) -> Result<Utf8PathBuf> {
    (of(host).moved_folder)()
        .or_else(|| Some(environment::home()?.join(own_folder(host))))
        .context("cannot tell the home folder; set HOME")
}

fn own_folder(host: Agent) -> String {
    format!(".{}", host.name())
}

/// The folder whose settings the host reads for this project.
fn project_folder(host: Agent, project: &Project) -> &Utf8Path {
    match &project.checkout {
        Some(checkout) if of(host).folder_in_checkout.is_some() => &checkout.top,
        _ => &project.root,
    }
}

/// Whether this machine or this project shows signs of the host.
pub fn is_present(host: Agent, project: &Project) -> bool {
    let programs = [host.name(), super::of(host).programs[0]];
    programs.iter().any(|name| environment::find_program(name).is_some())
        || project.root.join(own_folder(host)).is_dir()
        || user_folder(host).is_ok_and(|folder| folder.is_dir())
}

/// Empty if it cannot be read.
pub(super) fn text_or_nothing(path: &Utf8Path) -> String {
    files::read_text(path, MOST_BYTES).unwrap_or_default().unwrap_or_default()
}

/// A settings file as a value; none if there is no such file.
pub(super) fn read_settings(path: &Utf8Path) -> Result<Option<Value>> {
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
        let root = project_folder(host, project);
        let folder = of(host).folder_in_checkout.map_or(own_folder(host), Into::into);
        let within = project.checkout.as_ref().map_or(root, |checkout| &checkout.top);
        Self { host, path: root.join(folder).join(of(host).file), within: Some(within.to_owned()) }
    }

    pub fn of_user(host: Agent) -> Result<Self> {
        Ok(Self { host, path: user_folder(host)?.join(of(host).file), within: None })
    }

    /// The name of this registration. A run listens to one, so a second does no harm.
    fn via(&self) -> String {
        format!("{}{}", self.host.name(), if self.within.is_some() { "" } else { "-user" })
    }

    /// The trust that only the person can give.
    pub fn next_step(&self) -> Option<&'static str> {
        of(self.host).next_step[usize::from(self.within.is_none())]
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

    /// People link their own settings to a dotfiles folder, but a project's link may have come with
    /// a clone.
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

    /// A running host may read the file at any moment, and it may hold keys, so it is replaced
    /// whole and keeps its mode.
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
    let entries = entries::all(host, via);
    let mut fresh = json!({ "hooks": splice::lists(&entries) });
    let own = |settings: &Value| {
        let hooks = entries::found(settings).into_iter().filter(|hook| hook.via == via);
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
            if let Some(version) = of(host).version {
                fresh["version"] = version.into();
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
