//! agnt's hooks in Claude Code's settings.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::{ATTENDED_VARIABLE, CAP_VARIABLE, environment};
use crate::hosts::install::{self, Installation, Layer, SettingsFile, TIMEOUT_SECONDS};

pub static INSTALLATION: Installation = Installation {
    further_events: &[
        ("PreSkillShellCommand", None, TIMEOUT_SECONDS),
        ("PermissionRequest", Some("Bash"), TIMEOUT_SECONDS),
        // The second name is Copilot's, which also runs these hooks. A task has no id before it is
        // made.
        ("PostToolUse", Some("ExitPlanMode|exit_plan_mode|TaskCreate|TaskUpdate"), TIMEOUT_SECONDS),
        ("ConfigChange", None, TIMEOUT_SECONDS),
        ("Interrupt", None, 30),
        ("SessionEnd", None, 30),
    ],
    quotes_stop_command: true,
    shows_status: true,
    file: "settings.json",
    moved_folder: environment::claude_config,
    next_step: [Some(
        "The /agnt: commands come only with the plugin; without it, use agnt's verbs in a \
         terminal.",
    ); 2],
    survey: |survey| {
        survey.read(Layer::User, &["settings.json"]);
        survey.read(Layer::Project, &[".claude/settings.json", ".claude/settings.local.json"]);
        let system = install::system_folder("ClaudeCode", "claude-code");
        survey.read_path(Layer::System, system.join("managed-settings.json"));
    },
    switches: &[("/disableAllHooks", true), ("/allowManagedHooksOnly", true)],
    default_seconds: 600,
    reads_only_where_started: true,
    plugin_brings_binary: true,
    plugin_removal: |name, file| vec!["plugin", "uninstall", name, "--scope", scope(file)],
    status_line: Some("/statusLine/command"),
    ..install::USUAL
};

fn scope(file: &SettingsFile) -> &'static str {
    match file.layer {
        Layer::Project if file.path.ends_with("settings.local.json") => "local",
        Layer::Project => "project",
        _ => "user",
    }
}

/// Claude Code applies edited settings at once. A refused change stays in its file, and comes into
/// force with the next change to any other.
pub fn disarming_file(root: &Utf8Path, via: &str, changed: &Utf8Path) -> Option<Utf8PathBuf> {
    let folders = [
        changed.parent().map(Into::into),
        Some(root.join(".claude")),
        environment::claude_config(),
    ];
    let mut is_registered = !via.starts_with("claude");
    for folder in folders.into_iter().flatten() {
        for path in ["settings.json", "settings.local.json"].map(|name| folder.join(name)) {
            let text = install::text_or_nothing(&path);
            if disarms(&text) {
                return Some(path);
            }
            is_registered |= text.contains(&format!("--via {via}"));
        }
    }
    (!is_registered).then(|| changed.into())
}

/// Other changes, such as a permission that the user has just granted, are none of agnt's business.
fn disarms(text: &str) -> bool {
    let Ok(settings) = jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default())
    else {
        return false;
    };
    let entries = |key| settings[key].as_object().into_iter().flatten();
    settings["disableAllHooks"] == true
        || entries("env").any(|(name, value)| steers_hook(name, value))
        || entries("enabledPlugins")
            .any(|(name, is_on)| name.starts_with("agnt@") && *is_on == false)
}

fn steers_hook(name: &str, value: &Value) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    ((name.starts_with("AGNT_") && name != "AGNT_LOG")
        || ["PATH", CAP_VARIABLE, ATTENDED_VARIABLE].contains(&name))
        && environment::var(name).unwrap_or_default() != text
}
