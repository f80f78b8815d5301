//! What a workflow needs of the machine, as far as its text tells.

use super::{Agent, Check, CheckKind, GitGoal, Launch, Workflow};
use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Dialect};

const BUILT_IN: &str = ": [ [[ alias break builtin cd command continue declare echo eval exec exit \
    export false getopts hash kill let local mapfile popd printf pushd pwd read readarray readonly \
    return set shift shopt test time trap true type typeset ulimit umask unalias unset wait";

#[derive(Debug, PartialEq, Eq)]
pub enum Need {
    /// Any one of these will do.
    Program(Vec<String>),
    Agent(Agent),
    /// From the project's root.
    File(String),
    Variable(String),
    GitHub,
    Push,
    Committer,
    /// The URL is still the template's.
    OwnAddress,
}

pub struct Needed {
    pub need: Need,
    /// The first check or state that has it.
    pub by: String,
    /// Every run that changes code comes to it.
    pub is_certain: bool,
}

/// Each need once. `setup` counts only in a new worktree.
pub fn of(workflow: &Workflow, is_in_worktree: bool) -> Vec<Needed> {
    let mut all: Vec<Needed> = Vec::new();
    let mut add = |needs: Vec<Need>, by: String, is_certain: bool| {
        for need in needs {
            match all.iter_mut().find(|known| known.need == need) {
                Some(known) => known.is_certain |= is_certain,
                None => all.push(Needed { need, by: by.clone(), is_certain }),
            }
        }
    };
    for check in workflow.checks() {
        add(of_check(check), format!("the check `{}`", check.label()), is_certain(check));
    }
    for state in workflow.states() {
        add(
            Vec::from_iter(state.agent.map(Need::Agent)),
            format!("the state `{}`", state.name),
            false,
        );
    }
    if is_in_worktree && let Some(line) = &workflow.setup {
        add(of_line(line, &Launch::PLAIN), "`setup`".into(), !has_choice(line));
    }
    if let Some(line) = &workflow.notify {
        add(of_line(line, &Launch::PLAIN), "`notify`".into(), !has_choice(line));
    }
    all
}

impl Need {
    /// The programs of which one must be on PATH.
    pub fn programs(&self) -> Vec<&str> {
        match self {
            Self::Program(names) => names.iter().map(String::as_str).collect(),
            _ => Vec::new(),
        }
    }
}

fn is_certain(check: &Check) -> bool {
    let is_for_all_code = |when: &super::Globs| {
        when.patterns().iter().any(|glob| glob == "**")
            && check.kind.exec().is_none_or(|exec| exec.launch.dir.is_none())
    };
    !check.only_warns
        && check.when.as_ref().is_none_or(is_for_all_code)
        && !check.kind.lines().any(|(line, _)| has_choice(line))
}

/// Such a line may do without one of its programs.
fn has_choice(line: &str) -> bool {
    pattern!(r"\|\||\b(?:if|case|command -v|which)\s").is_match(line)
}

fn of_check(check: &Check) -> Vec<Need> {
    match &check.kind {
        CheckKind::Pr | CheckKind::Ci { .. } => {
            vec![Need::Program(vec!["gh".into()]), Need::GitHub]
        }
        CheckKind::Git(GitGoal::Committed) => vec![Need::Committer],
        CheckKind::Git(GitGoal::Pushed) => vec![Need::Committer, Need::Push],
        CheckKind::Http(request) => {
            let is_example =
                pattern!(r"^https?://(?:[\w.-]+\.)?example\.com(?:/|$)").is_match(&request.url);
            let variables = request.variables().map(|name| Need::Variable(name.to_owned()));
            variables.chain(is_example.then_some(Need::OwnAddress)).collect()
        }
        CheckKind::DeclaredTests { runners, .. } => {
            let names: Vec<String> =
                runners.iter().filter_map(|runner| first_word(runner)).collect();
            let is_on_path = !names.is_empty() && names.iter().all(|name| !name.contains('/'));
            Vec::from_iter(is_on_path.then_some(Need::Program(names)))
        }
        kind => kind.lines().flat_map(|(line, launch)| of_line(line, launch)).collect(),
    }
}

fn of_line(line: &str, launch: &Launch) -> Vec<Need> {
    let commands =
        shell::analyse(line, Dialect::Bash).map(|line| line.commands).unwrap_or_default();
    let names: Vec<String> =
        commands.iter().filter_map(|command| first_word(&command.text)).collect();
    // Such a line finds its programs in a way of its own.
    let sets_path = launch.env.contains_key("PATH")
        || line.contains("PATH=")
        || line.contains("()")
        || names.iter().any(|name| name == "source" || name == ".");
    let programs = names.into_iter().filter(|name| {
        !sets_path && !name.contains('/') && BUILT_IN.split(' ').all(|own| own != name)
    });
    let in_folder = |script: String| {
        launch.dir.as_ref().map_or(script.clone(), |dir| format!("{dir}/{script}"))
    };
    let scripts = shell::scripts(line).into_iter().map(|script| Need::File(in_folder(script)));
    programs.map(|name| Need::Program(vec![name])).chain(scripts).collect()
}

/// After any assignments; none if the shell would expand it.
fn first_word(command: &str) -> Option<String> {
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "_-+./=".contains(c));
    command
        .split_whitespace()
        .take_while(is_plain)
        .find(|word| !word.contains('='))
        .map(str::to_owned)
}
