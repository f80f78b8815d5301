//! All that a host's files say about whether agnt's hooks will run. No client is started.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::{Agent, Hook, Project, entries, of, project_folder, read_settings, user_folder};

pub struct Survey {
    pub host: Agent,
    pub project: Project,
    /// Those that exist. A later one outranks an earlier one.
    pub files: Vec<SettingsFile>,
}

pub struct SettingsFile {
    pub path: Utf8PathBuf,
    pub layer: Layer,
    /// Null if it cannot be read.
    pub settings: Value,
    pub error: Option<String>,
    pub hooks: Vec<Hook>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    User,
    Project,
    /// Another host's settings for the project, whose hooks this one runs too.
    Borrowed,
    System,
    /// The user's list of trusted folders.
    Trust,
}

impl Survey {
    pub fn of(host: Agent, project: &Project) -> Self {
        let mut survey = Self { host, project: project.clone(), files: Vec::new() };
        (of(host).survey)(&mut survey);
        survey
    }

    /// Where the host reads this project's settings.
    pub fn folder(&self) -> &Utf8Path {
        project_folder(self.host, &self.project)
    }

    /// The names are in the user's folder or the project's, as the layer has it.
    pub fn read(&mut self, layer: Layer, names: &[&str]) {
        for name in names {
            if let Some(path) = self.path(layer, name) {
                self.read_path(layer, path);
            }
        }
    }

    /// Its JSON files.
    pub fn read_folder(&mut self, layer: Layer, name: &str) {
        let entries = self.path(layer, name).and_then(|folder| folder.read_dir_utf8().ok());
        let mut paths: Vec<_> =
            entries.into_iter().flatten().flatten().map(|entry| entry.into_path()).collect();
        paths.retain(|path| path.extension() == Some("json"));
        paths.sort();
        paths.into_iter().for_each(|path| self.read_path(layer, path));
    }

    pub fn read_path(&mut self, layer: Layer, path: Utf8PathBuf) {
        // A project in the home folder has the user's settings for its own.
        if self.files.iter().any(|file| file.path == path) {
            return;
        }
        let (settings, error) = match read_settings(&path) {
            Ok(None) => return,
            Ok(Some(settings)) => (settings, None),
            Err(error) => (Value::Null, Some(format!("{error:#}"))),
        };
        self.files.push(SettingsFile {
            hooks: entries::found(&settings),
            path,
            layer,
            settings,
            error,
        });
    }

    fn path(&self, layer: Layer, name: &str) -> Option<Utf8PathBuf> {
        let mut path = match layer {
            Layer::User | Layer::Trust => user_folder(self.host).ok()?,
            _ => self.folder().to_owned(),
        };
        path.extend(name.split('/'));
        Some(path)
    }

    pub fn settings(&self, layer: Layer) -> impl Iterator<Item = &Value> {
        self.files.iter().filter(move |file| file.layer == layer).map(|file| &file.settings)
    }

    pub fn hooks(&self) -> Vec<&Hook> {
        self.files.iter().flat_map(|file| &file.hooks).collect()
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

    /// The client's commands that remove the plugin, whether or not it is enabled.
    pub fn plugin_removal(&self) -> Vec<Vec<&str>> {
        let Some((file, name, _)) = self.plugin_entry() else {
            return Vec::new();
        };
        let mut commands = vec![(of(self.host).plugin_removal)(name, file)];
        // Any other marketplace is the person's own, and has more in it.
        if name == "agnt@agnt" {
            commands.push(vec!["plugin", "marketplace", "remove", "agnt"]);
        }
        commands
    }

    /// The file whose status line runs agnt.
    pub fn status_line_file(&self) -> Option<&Utf8Path> {
        let (file, line) = self.setting(of(self.host).status_line?)?;
        line.as_str()?.contains("agnt statusline").then_some(&file.path)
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
        of(self.host).switches.iter().find_map(|(pointer, off)| {
            let (file, value) = self.setting(pointer)?;
            (value == off).then(|| (file, format!("`{}` is {off}", pointer[1..].replace('/', "."))))
        })
    }
}

pub fn system_folder(on_macos: &str, elsewhere: &str) -> Utf8PathBuf {
    match cfg!(target_os = "macos") {
        true => Utf8Path::new("/Library/Application Support").join(on_macos),
        false => Utf8Path::new("/etc").join(elsewhere),
    }
}
