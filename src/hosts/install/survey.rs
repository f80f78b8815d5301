//! All that a host's files say about whether agnt's hooks will run. No client is started.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::entries::{self, Hook};
use super::{MOST_BYTES, Site, project_folder, read_settings, user_folder};
use crate::project::store::{Project, files};
use crate::project::system::environment;
use crate::rules::workflow::Agent;

pub struct Survey {
    pub host: Agent,
    /// Where the host reads this project's settings.
    pub folder: Utf8PathBuf,
    /// The checkout that a worktree was made from, which shares its trust on Codex.
    pub main_checkout: Option<Utf8PathBuf>,
    /// Those that exist. A later one outranks an earlier one.
    pub files: Vec<SettingsFile>,
    /// Whether a variable, and no file, has the host trust every folder.
    pub is_trusted_by_variable: bool,
}

pub struct SettingsFile {
    pub path: Utf8PathBuf,
    pub layer: Layer,
    /// Null if it cannot be read.
    pub settings: Value,
    pub error: Option<String>,
    /// Whether a parser that knows no comments reads it too.
    pub is_plain: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    User,
    Project,
    /// Claude Code's settings for the project, whose hooks this host runs too.
    Borrowed,
    System,
    /// Gemini's list of trusted folders.
    Trust,
}

impl Survey {
    pub fn of(host: Agent, project: &Project) -> Self {
        let variables: &[&str] = match host {
            Agent::Gemini => &["GEMINI_CLI_TRUST_WORKSPACE"],
            Agent::Copilot => &["COPILOT_ALLOW_ALL", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS"],
            _ => &[],
        };
        let mut files: Vec<SettingsFile> = Vec::new();
        for (layer, path) in candidates(host, project) {
            // A project in the home folder has the user's settings for its own.
            if files.iter().all(|file| file.path != path) {
                files.extend(SettingsFile::read(path, layer));
            }
        }
        Self {
            host,
            folder: project_folder(host, project).to_owned(),
            main_checkout: project.checkout.as_ref().and_then(|checkout| {
                Some(checkout.common_dir().canonicalize_utf8().ok()?.parent()?.to_owned())
            }),
            files,
            is_trusted_by_variable: variables
                .iter()
                .any(|name| environment::var(name).is_some_and(|on| on == "true")),
        }
    }

    pub fn hooks(&self) -> Vec<(&SettingsFile, Hook)> {
        let hooks = self
            .files
            .iter()
            .map(|file| entries::found(&file.settings).into_iter().map(move |hook| (file, hook)));
        hooks.flatten().collect()
    }

    /// The value in force at a JSON pointer, and the file that sets it.
    pub fn setting(&self, pointer: &str) -> Option<(&SettingsFile, &Value)> {
        self.files.iter().rev().find_map(|file| Some((file, file.settings.pointer(pointer)?)))
    }

    /// The name under which agnt's plugin is enabled, and the file that says so.
    pub fn plugin(&self) -> Option<(&SettingsFile, &str)> {
        let (file, name, value) = self.plugin_entry()?;
        (*value != false && value["enabled"] != false).then_some((file, name))
    }

    /// Its scope as Claude Code calls it, and its name, whether or not it is enabled.
    pub fn installed_plugin(&self) -> Option<(&'static str, &str)> {
        let (file, name, _) = self.plugin_entry()?;
        let scope = match file.layer {
            Layer::Project if file.path.ends_with("settings.local.json") => "local",
            Layer::Project => "project",
            _ => "user",
        };
        Some((scope, name))
    }

    fn plugin_entry(&self) -> Option<(&SettingsFile, &str, &Value)> {
        let mut plugins =
            self.files.iter().rev().filter(|file| file.layer != Layer::Borrowed).flat_map(|file| {
                let listed = ["enabledPlugins", "plugins"]
                    .into_iter()
                    .filter_map(|key| file.settings[key].as_object());
                listed.flatten().map(move |(name, value)| (file, name.as_str(), value))
            });
        plugins.find(|(_, name, _)| name.starts_with("agnt@"))
    }

    /// The setting that keeps this host from running hooks, and its file.
    pub fn switched_off(&self) -> Option<(&SettingsFile, String)> {
        let switches: &[(&str, bool)] = match self.host {
            Agent::Claude => &[("/disableAllHooks", true), ("/allowManagedHooksOnly", true)],
            Agent::Copilot => &[("/disableAllHooks", true)],
            Agent::Codex => &[("/features/hooks", false), ("/features/codex_hooks", false)],
            Agent::Gemini => &[("/hooksConfig/enabled", false)],
            Agent::Cursor | Agent::Opencode => &[],
        };
        switches.iter().find_map(|(pointer, off)| {
            let (file, value) = self.setting(pointer)?;
            (value == off).then(|| (file, format!("`{}` is {off}", pointer[1..].replace('/', "."))))
        })
    }
}

impl SettingsFile {
    fn read(path: Utf8PathBuf, layer: Layer) -> Option<Self> {
        let text = files::read_text(&path, MOST_BYTES);
        let is_plain =
            matches!(&text, Ok(Some(text)) if serde_json::from_str::<Value>(text).is_ok());
        let (settings, error) = match read_settings(&path).transpose()? {
            Ok(settings) => (settings, None),
            Err(error) => (Value::Null, Some(format!("{error:#}"))),
        };
        Some(Self { path, layer, settings, error, is_plain })
    }
}

fn candidates(host: Agent, project: &Project) -> Vec<(Layer, Utf8PathBuf)> {
    let (user, root) = (user_folder(host), project_folder(host, project));
    let users: &[&str] = match host {
        Agent::Claude | Agent::Gemini => &["settings.json"],
        Agent::Codex => &["config.toml", "hooks.json"],
        Agent::Copilot => &["config.json", "settings.json"],
        Agent::Cursor | Agent::Opencode => &["hooks.json"],
    };
    let mut paths: Vec<_> = user
        .iter()
        .flat_map(|user| users.iter().map(|name| (Layer::User, user.join(name))))
        .collect();
    let own = Site::of_project(host, project).path;
    let claudes =
        [".claude/settings.json", ".claude/settings.local.json"].map(|name| root.join(name));
    match host {
        Agent::Claude => {
            paths.extend(claudes.map(|path| (Layer::Project, path)));
            paths.push((
                Layer::System,
                system_folder("ClaudeCode", "claude-code").join("managed-settings.json"),
            ));
        }
        Agent::Codex => {
            paths.extend([root.join(".codex/config.toml"), own].map(|path| (Layer::Project, path)))
        }
        Agent::Gemini => {
            let named = |variable| environment::var(variable).map(Utf8PathBuf::from);
            let system = system_folder("GeminiCli", "gemini-cli").join("settings.json");
            paths.extend([
                (Layer::Project, own),
                (Layer::System, named("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or(system)),
            ]);
            let trust = named("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
                .or(user.map(|user| user.join("trustedFolders.json")));
            paths.extend(trust.map(|path| (Layer::Trust, path)));
        }
        Agent::Copilot => {
            paths.extend(
                user.iter()
                    .flat_map(|user| json_files(&user.join("hooks")))
                    .map(|path| (Layer::User, path)),
            );
            paths.extend(claudes.map(|path| (Layer::Borrowed, path)));
            let settings = ["settings.json", "settings.local.json"]
                .map(|name| root.join(".github/copilot").join(name));
            let projects = json_files(&root.join(".github/hooks")).into_iter().chain(settings);
            paths.extend(projects.map(|path| (Layer::Project, path)));
        }
        Agent::Cursor | Agent::Opencode => paths.push((Layer::Project, own)),
    }
    paths
}

fn system_folder(on_macos: &str, elsewhere: &str) -> Utf8PathBuf {
    match cfg!(target_os = "macos") {
        true => Utf8Path::new("/Library/Application Support").join(on_macos),
        false => Utf8Path::new("/etc").join(elsewhere),
    }
}

fn json_files(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let paths =
        folder.read_dir_utf8().into_iter().flatten().flatten().map(camino::Utf8DirEntry::into_path);
    let mut paths: Vec<_> = paths.filter(|path| path.extension() == Some("json")).collect();
    paths.sort();
    paths
}
