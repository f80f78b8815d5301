//! Keeps agents from agnt's own files, the host's hook settings and a person's verbs.

use super::place::holds_hook_settings;
use super::{Decision, Place, Reach, Rule, Seat, Spot};
use crate::parse::shell::{Class, Command};

const PERSONS_VERBS_IN_A_RUN: [&str; 8] =
    ["answer", "reset", "pause", "resume", "cancel", "approve", "reject", "override"];
const VERBS_BARRED_IN_A_RUN: [&str; 5] = ["init", "install", "uninstall", "run", "hook"];

impl Seat<'_> {
    fn is_in_run(self) -> bool {
        !matches!(self, Self::Idle | Self::InvalidWorkflow)
    }
}

fn is_for_a_person(seat: Seat, verb: &str) -> bool {
    matches!(verb, "trust" | "off" | "on")
        || (seat.is_in_run() && PERSONS_VERBS_IN_A_RUN.contains(&verb))
}

pub fn write(seat: Seat, spot: &Spot, removes: bool) -> Decision {
    let removes_tree = removes && spot.reach == Reach::Tree;
    match (&spot.place, seat) {
        (Place::Scratch, _) => Decision::Pass,
        (Place::Records(path), _) => Decision::deny(path, Rule::AgntFiles),
        (Place::Handoff, Seat::Bystander | Seat::Reviewer) => {
            Decision::deny(".agnt/work/", Rule::AgntFiles)
        }
        (Place::Handoff, _) | (Place::Workflow { .. }, Seat::InvalidWorkflow) => Decision::Pass,
        (Place::Workflow { .. }, _) if spot.reach == Reach::Folder => Decision::Pass,
        (Place::Workflow { path, exists: true }, Seat::Idle) => {
            Decision::ask(path, Rule::WorkflowEdit)
        }
        (Place::Workflow { .. }, Seat::Idle) => Decision::Pass,
        (Place::Workflow { path, .. }, _) => Decision::deny(path, Rule::AgntFiles),
        (Place::HookSettings(path), _) if seat.is_in_run() => {
            Decision::deny(path, Rule::HookSettings)
        }
        (
            Place::Project(path)
            | Place::Outside(path)
            | Place::Untold(path)
            | Place::HookSettings(path),
            _,
        ) => match seat {
            Seat::InvalidWorkflow => Decision::deny(path, Rule::InvalidWorkflow),
            Seat::Reviewer => Decision::deny(path, Rule::ReviewersRead),
            Seat::Idle => Decision::Pass,
            _ if removes_tree && path.is_empty() => Decision::deny(".", Rule::AgntFiles),
            _ if removes_tree && holds_hook_settings(path) => {
                Decision::deny(path, Rule::HookSettings)
            }
            _ => Decision::Pass,
        },
    }
}

/// The verb of an `agnt` command; `state reset` counts as `reset`.
pub fn agnt_verb(command: &Command) -> Option<&str> {
    let (program, arguments) = command.words.split_first()?;
    if !matches!(program.as_str(), "agnt" | "agnt.exe")
        || arguments.iter().any(|word| word == "--help")
    {
        return None;
    }
    let mut verbs = arguments.iter().filter(|word| !word.starts_with('-'));
    match verbs.next()?.as_str() {
        "state" if verbs.any(|word| word == "reset") => Some("reset"),
        verb => Some(verb),
    }
}

pub fn command(seat: Seat, command: &Command, is_attended: bool) -> Decision {
    let deny = |rule| Decision::deny(&command.text, rule);
    let has = |word: &str| command.words.iter().any(|known| known == word);
    match (agnt_verb(command), seat) {
        (Some(verb), _) if is_for_a_person(seat, verb) => deny(Rule::PersonsVerb(verb.to_owned())),
        (Some(verb), _) if VERBS_BARRED_IN_A_RUN.contains(&verb) && seat.is_in_run() => {
            deny(Rule::AgntFiles)
        }
        // It would pass for the repository's own hook, which is trusted.
        (Some("hook"), _) if command.words.iter().any(|word| word.starts_with("--via")) => {
            deny(Rule::AgntFiles)
        }
        (Some("claim" | "restore" | "start"), Seat::Reviewer)
        | (Some("claim" | "restore"), Seat::Bystander) => deny(Rule::OwnersVerb),
        (Some("uninstall"), _) if has("--all") => deny(Rule::RemovesEverything),
        (Some("restore"), _) if is_attended => Decision::ask(&command.text, Rule::Restore),
        (Some("init"), Seat::Idle) if has("--force") => {
            Decision::ask(".agnt/workflow.json", Rule::WorkflowEdit)
        }
        (None, _) if !seat.is_in_run() || command.class() == Class::Reads => Decision::Pass,
        (None, _)
            if command.starts_with("git update-ref") && command.text.contains("refs/agnt") =>
        {
            deny(Rule::AgntFiles)
        }
        (None, _) if cleans_records(command) => deny(Rule::CleansRecords),
        (None, _) if switches_plugin_off(command) => deny(Rule::HookSettings),
        _ => Decision::Pass,
    }
}

/// `git clean` of ignored files, over the whole project, with nothing said about `.agnt`.
fn cleans_records(command: &Command) -> bool {
    let (Some(arguments), true) = (command.words.get(2..), command.starts_with("git clean")) else {
        return false;
    };
    let mut flags = String::new();
    let mut spares_records = false;
    let mut is_excluded = false;
    for word in arguments {
        if is_excluded || word.starts_with('-') {
            spares_records |= word.contains(".agnt");
        } else if word != "." && !word.starts_with(".agnt") {
            return false;
        }
        if word.starts_with('-') && !word.starts_with("--") {
            flags += word;
        }
        is_excluded = word == "-e" || word == "--exclude";
    }
    flags.contains('X') || (flags.contains('x') && !spares_records)
}

fn switches_plugin_off(command: &Command) -> bool {
    let has = |words: &[&str]| command.words.iter().any(|word| words.contains(&word.as_str()));
    command.words.first().is_some_and(|word| ["claude", "codex", "copilot"].contains(&&**word))
        && has(&["plugin"])
        && has(&["disable", "uninstall", "remove"])
        && command.words.iter().any(|word| word.starts_with("agnt") || word == "--all")
}

/// A skill call or a scheduled prompt that spells a person's verb.
pub fn prompt(seat: Seat, text: &str) -> Decision {
    let verb = text.trim_start().trim_start_matches('/').strip_prefix("agnt:");
    match verb.and_then(|rest| rest.split_whitespace().next()) {
        Some(verb) if is_for_a_person(seat, verb) => {
            Decision::deny(format!("/agnt:{verb}"), Rule::PersonsVerb(verb.to_owned()))
        }
        _ => Decision::Pass,
    }
}
