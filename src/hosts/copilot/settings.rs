//! agnt's hooks in Copilot's settings, and the trust that it wants before it runs them.

use serde_json::Value;

use crate::hosts::doctor::{Finding, Registration};
use crate::hosts::install::{self, Installation, Layer, Survey, TIMEOUT_SECONDS};
use crate::project::system::environment::var;

pub static INSTALLATION: Installation = Installation {
    further_events: &[
        ("PostToolUse", Some("exit_plan_mode"), TIMEOUT_SECONDS),
        ("SessionEnd", None, 30),
    ],
    aliases: &[("PreToolUse", "preToolUse"), ("Stop", "agentStop")],
    file: "hooks/agnt.json",
    folder_in_checkout: Some(".github"),
    moved_folder: || var("COPILOT_HOME").map(Into::into),
    next_step: [
        Some(
            "Copilot skips them until you trust this folder: start `copilot` here and have it \
             remember the folder.",
        ),
        None,
    ],
    survey,
    switches: &[("/disableAllHooks", true)],
    default_seconds: 30,
    why_skipped,
    ..install::USUAL
};

fn survey(survey: &mut Survey) {
    survey.read(Layer::User, &["config.json", "settings.json"]);
    survey.read_folder(Layer::User, "hooks");
    survey.read(Layer::Borrowed, &[".claude/settings.json", ".claude/settings.local.json"]);
    survey.read_folder(Layer::Project, ".github/hooks");
    survey.read(
        Layer::Project,
        &[".github/copilot/settings.json", ".github/copilot/settings.local.json"],
    );
}

fn why_skipped(one: &Registration) -> Option<Finding> {
    let lists = one
        .survey
        .settings(Layer::User)
        .flat_map(|own| [&own["trustedFolders"], &own["trusted_folders"]]);
    let mut folders = lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    let is_trusted = one.file.layer == Layer::User
        || ["COPILOT_ALLOW_ALL", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS"]
            .iter()
            .any(|name| var(name).is_some_and(|on| on == "true"))
        || folders.any(|path| one.survey.folder().starts_with(path));
    (!is_trusted).then(|| one.untrusted(""))
}
