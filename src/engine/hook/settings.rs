//! Claude Code applies edited settings at once, so an edit could switch the hooks off mid-run.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde_json::Value;

use super::{Call, PLUGIN};
use crate::engine::logging;
use crate::hosts::{Act, Reply};
use crate::project::store::files;
use crate::project::system::environment;
use crate::rules::run::{Record, Run, Status};

pub fn respond(call: &Call, run: &Run, changed: &str) -> Result<Reply> {
    let changed = Utf8PathBuf::from(changed);
    // A refused change stays in its file, and comes into force with the next change to any other.
    let folders = [
        changed.parent().map(ToOwned::to_owned),
        Some(call.project.root.join(".claude")),
        environment::claude_config(),
    ];
    let paths = folders
        .into_iter()
        .flatten()
        .flat_map(|folder| ["settings.json", "settings.local.json"].map(|name| folder.join(name)));
    let texts: Vec<(Utf8PathBuf, String)> = paths
        .filter_map(|path| Some((path.clone(), files::read_text(&path, 16 << 20).ok()??)))
        .collect();
    let via = run.owner.as_ref().map_or(PLUGIN, |owner| &owner.via);
    let is_unregistered = via.starts_with("claude")
        && !texts.iter().any(|(_, text)| text.contains(&format!("--via {via}")));
    let culprit = texts
        .iter()
        .find(|(_, text)| disarms(text))
        .map(|(path, _)| path)
        .or(is_unregistered.then_some(&changed));
    let Some(path) = culprit.filter(|_| run.status != Status::Paused) else {
        return Ok(Reply::default());
    };
    let path = call.project.relative(path);
    call.project.log(run, Record::SettingsRefused { path: path.clone() }).ok();
    let reason = format!(
        "agnt: {path} would switch off the hooks that guard this run, so the change is not applied to this session. \
         The file is still edited: undo that, or pause or cancel the run first."
    );
    Ok(Reply::act(Act::Block(reason.clone())).and_tell(reason))
}

/// Other changes, such as a permission that the user has just granted, are none of agnt's business.
fn disarms(text: &str) -> bool {
    let Ok(settings) = jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default())
    else {
        return false;
    };
    let steers_hook = |(name, value): (&String, &Value)| {
        let is_watched = (name.starts_with("AGNT_") && name != logging::VARIABLE)
            || ["PATH", "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "CLAUDE_CODE_SESSION_ATTENDED"]
                .contains(&name.as_str());
        is_watched
            && environment::var(name).unwrap_or_default()
                != value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    };
    let plugins = settings["enabledPlugins"].as_object();
    settings["disableAllHooks"] == true
        || settings["env"].as_object().is_some_and(|variables| variables.iter().any(steers_hook))
        || plugins.is_some_and(|plugins| {
            plugins.iter().any(|(name, is_on)| name.starts_with("agnt@") && *is_on == false)
        })
}
