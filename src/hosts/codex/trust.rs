//! The trust that Codex wants before it runs a hook, read from where it records that.

use serde_json::{Value, json};

use crate::hosts::doctor::{Finding, Registration};
use crate::hosts::install::{self, Hook, Layer, Survey};
use crate::project::system;

/// The worst is the greatest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Review {
    Approved,
    Changed,
    Missing,
    Disabled,
}

pub fn why_skipped(one: &Registration) -> Option<Finding> {
    let Registration { survey, file, source, .. } = one;
    if one.plugin.is_none() {
        if file.settings.get("version").is_some() {
            let text = format!("{source} has a `version` key, so Codex drops the file");
            return Some(one.fault(text, "remove that key."));
        }
        if serde_json::from_str::<Value>(&install::text_or_nothing(&file.path)).is_err() {
            let text = format!(
                "{source} has a comment, a trailing comma or a byte order mark, so Codex drops the \
                 file"
            );
            return Some(one.fault(text, "make it plain JSON."));
        }
    }
    if file.layer == Layer::Project && !trusts_folder(survey) {
        return Some(one.untrusted(", then approve the hooks under /hooks"));
    }
    let worst = match one.plugin {
        Some(plugin) => {
            ["pre_tool_use", "stop"].into_iter().map(|event| of_plugin(survey, plugin, event)).max()
        }
        None => one.enforcing().map(|hook| of_hook(one, hook)).max(),
    };
    let why = match worst? {
        Review::Approved => return None,
        Review::Changed => "have changed since you approved them",
        Review::Missing => "are not approved",
        Review::Disabled => "are disabled",
    };
    Some(one.skipped(why, "start `codex` here, type /hooks, and approve and enable agnt's."))
}

/// A worktree shares the trust of the checkout that it was made from.
fn trusts_folder(survey: &Survey) -> bool {
    let checkout = survey.project.checkout.as_ref();
    let git = checkout.and_then(|checkout| checkout.common_dir().canonicalize_utf8().ok());
    let main = git.as_ref().and_then(|git| git.parent());
    let projects =
        survey.settings(Layer::User).filter_map(|own| own["projects"].as_object()).flatten();
    let nearest = projects
        .filter(|(path, _)| survey.folder().starts_with(path) || main == Some(path.as_ref()))
        .max_by_key(|(path, _)| path.len());
    nearest.is_some_and(|(_, project)| project["trust_level"] == "trusted")
}

/// Codex approves each hook by its place and a hash of its settings.
fn of_hook(one: &Registration, hook: &Hook) -> Review {
    let event = if hook.event == "Stop" { "stop" } else { "pre_tool_use" };
    // The hash is of the keys in alphabetical order.
    let mut handler = json!({ "async": false, "command": hook.command });
    if let Some(status) = hook.handler.get("statusMessage") {
        handler["statusMessage"] = status.clone();
    }
    handler["timeout"] = hook.seconds(&super::INSTALLATION).into();
    handler["type"] = "command".into();
    let mut identity = json!({ "event_name": event, "hooks": [handler] });
    if let Some(matcher) = &hook.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    let hash = format!("sha256:{}", system::digest(&[identity.to_string().as_bytes()]));
    let key = format!("{}:{event}:{}:{}", one.file.path, hook.place.0, hook.place.1);
    review(one.survey, &key, Some(&hash))
}

/// The plugin's copy may be of another version, so its hash is not known.
fn of_plugin(survey: &Survey, plugin: &str, event: &str) -> Review {
    let in_file = |name| review(survey, &format!("{plugin}:hooks/{name}:{event}:0:0"), None);
    match in_file("hooks.json") {
        // That is the file's name in the plugin that `packaging/build` writes.
        Review::Missing => in_file("path.json"),
        review => review,
    }
}

fn review(survey: &Survey, key: &str, hash: Option<&str>) -> Review {
    let state = survey
        .settings(Layer::User)
        .find_map(|settings| settings["hooks"]["state"].get(key))
        .unwrap_or(&Value::Null);
    match state["trusted_hash"].as_str() {
        _ if state["enabled"] == false => Review::Disabled,
        None => Review::Missing,
        Some(trusted) if hash.is_some_and(|hash| hash != trusted) => Review::Changed,
        Some(_) => Review::Approved,
    }
}
