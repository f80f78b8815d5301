//! What a check's command may do beside giving a result.

use super::command::from_root;
use crate::parse::code::paths::file_name;
use crate::parse::code::recipes;
use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Command, Dialect, Effect, Group, Target};
use crate::project::git::Git;
use crate::rules::workflow::{Check, CheckKind, Exec, Launch};

/// Confinement would stop a deploy of old code, but a person may have lifted it.
pub fn may_run_in_a_copy(check: &Check, exec: &Exec) -> bool {
    !check.once && stays_local(&exec.command)
}

/// Whether a command asks about the hand-off files, git or a service. A trial has today's, so it cannot show
/// how those were at the start.
pub fn looks_beyond_the_code(line: &str) -> bool {
    let asks_elsewhere = |command: &Command| {
        let program = command.words.first().map_or("", |word| file_name(word));
        matches!(program, "git" | "gh" | "curl" | "wget" | "docker" | "kubectl" | "psql")
    };
    pattern!(r"AGNT_|\.agnt/").is_match(line) || !has_none(line, asks_elsewhere)
}

pub fn stays_local(line: &str) -> bool {
    has_none(line, acts_outside)
}

/// Whether it is safe to run after an earlier check has failed. A workflow may count on the order of its
/// checks to keep broken code from being shipped, so whatever is not known to be harmless has to wait.
pub fn only_looks(check: &Check, read: &dyn Fn(&str) -> Option<String>) -> bool {
    if check.runs_in_copy || matches!(check.kind, CheckKind::App(..)) {
        return !check.once && check.kind.exec().is_some_and(|exec| stays_local(&exec.command));
    }
    let Some(exec) = check.kind.exec().filter(|_| !check.once) else {
        return !check.once && !matches!(check.kind, CheckKind::Verification);
    };
    if has_none(&exec.command, |command| command.class() != shell::Class::Reads) {
        return true;
    }
    let behind = |line: &str| recipes::bodies(&from_root(line, &exec.launch), read, &[]);
    let may_act = |command: &Command| {
        acts_outside(command)
            || changes_files(command)
            || !is_known(command) && behind(&command.words.join(" ")).is_empty()
    };
    let names_an_action =
        pattern!(r"(?i)deploy|publish|upload|migrat|(?:^|[^-\w]|_)(?:release|ship|seed)(?:\b|_)");
    let mut texts = behind(&exec.command).into_iter().chain([exec.command.clone()]);
    !names_an_action.is_match(&exec.command) && texts.all(|text| has_none(&text, may_act))
}

/// Whether a command names `$AGNT_BASE` or `$AGNT_TREE`, or runs a program of which that cannot be told.
pub fn may_read_trees(line: &str, launch: &Launch, read: &dyn Fn(&str) -> Option<String>) -> bool {
    let names_one = |text: &str| text.contains("AGNT_BASE") || text.contains("AGNT_TREE");
    if names_one(line) || launch.env.iter().any(|(name, value)| names_one(name) || names_one(value))
    {
        return true;
    }
    if has_none(line, |command| command.class() != shell::Class::Reads) {
        return false;
    }
    let behind = |line: &str| recipes::bodies(&from_root(line, launch), read, &[]);
    let is_unknown =
        |command: &Command| !is_known(command) && behind(&command.words.join(" ")).is_empty();
    behind(line)
        .iter()
        .map(String::as_str)
        .chain([line])
        .any(|text| names_one(text) || !has_none(text, is_unknown))
}

/// For a run's start. Searching every file would take too long in a large repository.
pub fn tests_ignore_trees(git: &Git) -> bool {
    let places = [":(icase)*test*", ":(icase)*spec*", "*.config.*", "*build.*", "*.toml"];
    let search = [
        &["grep", "-qI", "--untracked", "-F", "-e", "AGNT_BASE", "-e", "AGNT_TREE", "--"],
        &places[..],
    ]
    .concat();
    // It exits 1 when nothing matches.
    git.command(&search).output().is_ok_and(|found| found.status.code() == Some(1))
}

fn is_known(command: &Command) -> bool {
    matches!(command.effect, Effect::Reads | Effect::WritesFiles)
        || recipes::only_checks(&command.words.join(" "))
}

fn has_none(text: &str, is_unwanted: impl Fn(&Command) -> bool) -> bool {
    shell::analyse(text, Dialect::Bash).is_ok_and(|line| !line.commands.iter().any(is_unwanted))
}

fn acts_outside(command: &Command) -> bool {
    command.effect == Effect::WritesRemote
        || command.groups.iter().any(|group| *group != Group::Delete)
}

/// As `cp` and `git commit` do. A redirect only keeps a log.
fn changes_files(command: &Command) -> bool {
    match &command.effect {
        Effect::WritesFiles => command.writes.iter().any(|target| *target != Target::Scratch),
        effect => *effect == Effect::WritesRepository,
    }
}
