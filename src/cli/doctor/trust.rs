//! The trust that a host wants before it runs a hook, read from where the host records it.

use camino::Utf8Path;
use serde_json::{Value, json};

use crate::hosts::install::entries::Hook;
use crate::hosts::install::{Layer, SettingsFile, Survey};
use crate::project::system;
use crate::rules::workflow::Agent;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Review {
    Approved,
    Changed,
    Missing,
    Disabled,
}

/// Whether the host loads hooks of this layer here. Claude Code and Cursor ask at once, and are never silent about it.
pub fn trusts_folder(survey: &Survey, layer: Layer) -> bool {
    let is_above = |path: &str| survey.folder.starts_with(path);
    match survey.host {
        _ if survey.is_trusted_by_variable => true,
        Agent::Gemini => gemini_trusts(survey),
        _ if matches!(layer, Layer::User | Layer::System) => true,
        Agent::Codex => {
            let projects =
                users(survey).filter_map(|settings| settings["projects"].as_object()).flatten();
            let is_this =
                |path: &str| is_above(path) || survey.main_checkout.as_deref() == Some(path.into());
            let nearest =
                projects.filter(|(path, _)| is_this(path)).max_by_key(|(path, _)| path.len());
            nearest.is_some_and(|(_, project)| project["trust_level"] == "trusted")
        }
        Agent::Copilot => {
            let lists = users(survey)
                .flat_map(|settings| [&settings["trustedFolders"], &settings["trusted_folders"]]);
            lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str).any(is_above)
        }
        Agent::Claude | Agent::Cursor | Agent::Opencode => true,
    }
}

/// A project cannot vouch for itself.
fn users(survey: &Survey) -> impl Iterator<Item = &Value> {
    survey.files.iter().filter(|file| file.layer == Layer::User).map(|file| &file.settings)
}

/// The longest rule that covers the folder decides.
fn gemini_trusts(survey: &Survey) -> bool {
    let lists = survey.files.iter().filter(|file| file.layer == Layer::Trust);
    let covers = |(path, rule): &(&String, &Value)| match Utf8Path::new(path) {
        path if *rule == "TRUST_PARENT" => {
            path.parent().is_some_and(|parent| survey.folder.starts_with(parent))
        }
        path => survey.folder.starts_with(path),
    };
    let rule = lists
        .filter_map(|file| file.settings.as_object())
        .flatten()
        .filter(covers)
        .max_by_key(|(path, _)| path.len());
    users(survey).any(|settings| settings["security"]["folderTrust"]["enabled"] == false)
        || rule.is_some_and(|(_, rule)| rule != "DO_NOT_TRUST")
}

/// Codex approves each hook by its place and a hash of its settings.
pub fn codex_review(survey: &Survey, file: &SettingsFile, hook: &Hook) -> Review {
    let event = snake_case(&hook.event);
    let mut identity = json!({ "event_name": event, "hooks": [{
        "async": false, "command": hook.command, "timeout": hook.seconds(Agent::Codex), "type": "command",
    }]});
    if let Some(matcher) = &hook.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    let hash = format!("sha256:{}", system::digest(&[identity.to_string().as_bytes()]));
    review(survey, &format!("{}:{event}:{}:{}", file.path, hook.place.0, hook.place.1), Some(&hash))
}

/// The plugin's copy may be of another version, so its hash is not known.
pub fn codex_plugin_review(survey: &Survey, plugin: &str, event: &str) -> Review {
    // The second is the file's name in the plugin that `packaging/build` writes.
    ["hooks.json", "path.json"]
        .map(|file| {
            review(survey, &format!("{plugin}:hooks/{file}:{}:0:0", snake_case(event)), None)
        })
        .into_iter()
        .find(|review| *review != Review::Missing)
        .unwrap_or(Review::Missing)
}

fn review(survey: &Survey, key: &str, hash: Option<&str>) -> Review {
    let state = users(survey)
        .find_map(|settings| settings["hooks"]["state"].get(key))
        .unwrap_or(&Value::Null);
    match state["trusted_hash"].as_str() {
        _ if state["enabled"] == false => Review::Disabled,
        None => Review::Missing,
        Some(trusted) if hash.is_some_and(|hash| hash != trusted) => Review::Changed,
        Some(_) => Review::Approved,
    }
}

fn snake_case(name: &str) -> String {
    let spelt =
        |c: char| c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]);
    name.chars().flat_map(spelt).skip(1).collect()
}
