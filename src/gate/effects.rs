//! What a check's command may do beside giving a result.

use super::command::from_root;
use super::context::document;
use crate::parse::code::recipes;
use crate::parse::shell::{self, Command, Conduct, Dialect, Effect, Target, Topic};
use crate::project::git::Git;
use crate::project::store::Project;
use crate::rules::workflow::{Check, CheckKind, Exec, Launch, Stage, State};

/// Confinement would stop a deploy of old code, but a person may have lifted it.
pub fn may_run_in_a_copy(check: &Check, exec: &Exec) -> bool {
    !check.once && stays_local(&exec.command)
}

/// Whether a command asks about the hand-off files, git or a service. A trial has today's, so it
/// cannot show how those were at the start.
pub fn looks_beyond_the_code(line: &str) -> bool {
    line.contains("AGNT_")
        || line.contains(".agnt/")
        || !has_none(line, Command::asks_git_or_a_service)
}

pub fn stays_local(line: &str) -> bool {
    has_none(line, Command::acts_outside)
}

/// Whether it is safe to run after an earlier check has failed. A workflow may count on the order
/// of its checks to keep broken code from being shipped, so whatever is not known to be harmless
/// has to wait.
pub fn only_looks(check: &Check, read: &dyn Fn(&str) -> Option<String>) -> bool {
    if check.once {
        return false;
    }
    let Some(exec) = check.kind.exec() else {
        return !check.runs_in_copy && !matches!(check.kind, CheckKind::Verification);
    };
    if check.runs_in_copy || matches!(check.kind, CheckKind::App(..)) {
        return stays_local(&exec.command);
    }
    if shell::only_reads(&exec.command, Dialect::Bash) {
        return true;
    }
    let is_harmless = |command: &Command| !command.acts_outside() && !changes_files(command);
    has_none(&exec.command, |command| command.mentions(Topic::Shipping))
        && known_texts(&exec.command, &exec.launch, read)
            .is_some_and(|texts| texts.iter().all(|text| shell::each_command(text, is_harmless)))
}

/// How it gets on with other checks. None if it may have side effects, and so runs only in its turn.
pub fn conduct(check: &Check, read: &dyn Fn(&str) -> Option<String>) -> Option<Conduct> {
    let (CheckKind::Run(exec) | CheckKind::Tests(exec, _) | CheckKind::App(exec, _)) = &check.kind
    else {
        return None;
    };
    if !only_looks(check, read) {
        // What else a test script runs may generate code, but the agent runs it all the time.
        let mut texts = behind(&exec.command, &exec.launch, read);
        texts.push(exec.command.clone());
        let is_local = texts.iter().all(|text| has_none(text, Command::may_ship));
        let is_suite = matches!(check.kind, CheckKind::Tests(..)) && !check.once;
        return (is_suite && is_local).then_some(Conduct::Alone);
    }
    if check.runs_in_copy || matches!(check.kind, CheckKind::App(..)) {
        return Some(Conduct::InCopy);
    }
    let texts = known_texts(&exec.command, &exec.launch, read)?;
    let of_command = |command: Command| {
        let is_followed = || !behind(&command.words.join(" "), &exec.launch, read).is_empty();
        command.conduct().or_else(|| (!is_followed()).then_some(Conduct::Tests))
    };
    let commands = texts.iter().flat_map(|text| shell::commands_in(text));
    Some(commands.filter_map(of_command).max().unwrap_or(Conduct::Tests))
}

/// Whether trying the state's gate once more can do no harm.
pub fn is_free_to_try(state: &State, project: &Project) -> bool {
    let read = |path: &str| document(project, path).ok();
    let mut commands = state.checks.iter().filter(|check| check.kind.stage() == Stage::Command);
    commands.all(|check| conduct(check, &read).is_some())
}

/// Whether a command names `$AGNT_BASE` or `$AGNT_TREE`, or runs a program of which that cannot be
/// told.
pub fn may_read_trees(line: &str, launch: &Launch, read: &dyn Fn(&str) -> Option<String>) -> bool {
    let names_one = |text: &str| text.contains("AGNT_BASE") || text.contains("AGNT_TREE");
    if names_one(line) || launch.env.iter().any(|(name, value)| names_one(name) || names_one(value))
    {
        return true;
    }
    !shell::only_reads(line, Dialect::Bash)
        && known_texts(line, launch, read)
            .is_none_or(|texts| texts.iter().any(|text| names_one(text)))
}

/// The line and the scripts behind it, unless one of them runs a program that is not known.
fn known_texts(
    line: &str,
    launch: &Launch,
    read: &dyn Fn(&str) -> Option<String>,
) -> Option<Vec<String>> {
    let is_known = |command: &Command| {
        matches!(command.effect, Effect::Reads | Effect::WritesFiles)
            || command.only_checks()
            || !behind(&command.words.join(" "), launch, read).is_empty()
    };
    let mut texts = behind(line, launch, read);
    texts.push(line.to_owned());
    texts.iter().all(|text| shell::each_command(text, is_known)).then_some(texts)
}

fn behind(line: &str, launch: &Launch, read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    recipes::bodies(&from_root(line, launch), read, &[])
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

fn has_none(text: &str, is_unwanted: impl Fn(&Command) -> bool) -> bool {
    shell::each_command(text, |command| !is_unwanted(command))
}

/// As `cp` and `git commit` do. A redirect only keeps a log.
fn changes_files(command: &Command) -> bool {
    match &command.effect {
        Effect::WritesFiles => command.writes.iter().any(|target| *target != Target::Scratch),
        effect => *effect == Effect::WritesRepository,
    }
}
