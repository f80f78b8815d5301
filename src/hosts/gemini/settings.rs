//! agnt's hooks in Gemini's settings, and the trust that it wants before it runs them.

use camino::Utf8Path;

use crate::hosts::doctor::{Finding, Registration};
use crate::hosts::install::{self, Events, Installation, Layer, Survey, TIMEOUT_SECONDS};
use crate::project::system::environment::var;

pub static INSTALLATION: Installation = Installation {
    events: Events {
        start: "SessionStart",
        prompt: "BeforeAgent",
        tool: "BeforeTool",
        stop: "AfterAgent",
    },
    further_events: &[
        ("AfterTool", Some("exit_plan_mode"), TIMEOUT_SECONDS),
        ("SessionEnd", None, 30),
    ],
    units_per_second: 1000,
    file: "settings.json",
    moved_folder: || Some(Utf8Path::new(&var("GEMINI_CLI_HOME")?).join(".gemini")),
    next_step: [
        Some(
            "Gemini skips them until you trust this folder, and finds them only when it is started \
             here.",
        ),
        Some("Gemini runs them only in folders that you trust."),
    ],
    survey,
    switches: &[("/hooksConfig/enabled", false)],
    reads_only_where_started: true,
    why_skipped,
    ..install::USUAL
};

fn survey(survey: &mut Survey) {
    survey.read(Layer::User, &["settings.json"]);
    survey.read(Layer::Project, &[".gemini/settings.json"]);
    let usual = install::system_folder("GeminiCli", "gemini-cli").join("settings.json");
    survey
        .read_path(Layer::System, var("GEMINI_CLI_SYSTEM_SETTINGS_PATH").map_or(usual, Into::into));
    match var("GEMINI_CLI_TRUSTED_FOLDERS_PATH") {
        Some(path) => survey.read_path(Layer::Trust, path.into()),
        None => survey.read(Layer::Trust, &["trustedFolders.json"]),
    }
}

fn why_skipped(one: &Registration) -> Option<Finding> {
    if !trusts_folder(one.survey) {
        return Some(one.untrusted(""));
    }
    let lists = one
        .survey
        .files
        .iter()
        .filter_map(|file| file.settings["hooksConfig"]["disabled"].as_array());
    lists
        .flatten()
        .any(|name| {
            one.enforcing().any(|hook| *name == hook.command || *name == hook.handler["name"])
        })
        .then(|| one.skipped("are disabled", "take them out of `hooksConfig.disabled`."))
}

/// The longest rule that covers the folder decides.
fn trusts_folder(survey: &Survey) -> bool {
    let rules = survey.settings(Layer::Trust).filter_map(|list| list.as_object()).flatten();
    let covering = rules.filter(|(path, rule)| {
        let path = Utf8Path::new(path);
        let top = if *rule == "TRUST_PARENT" { path.parent() } else { Some(path) };
        top.is_some_and(|top| survey.folder().starts_with(top))
    });
    var("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|on| on == "true")
        || survey
            .settings(Layer::User)
            .any(|own| own["security"]["folderTrust"]["enabled"] == false)
        || covering
            .max_by_key(|(path, _)| path.len())
            .is_some_and(|(_, rule)| rule != "DO_NOT_TRUST")
}
