//! The programs and scripts that a workflow runs, as far as its text tells.

use crate::shell::{self, Dialect};
use crate::workflow::{Agent, Check, CheckKind, Launch, Workflow};

const BUILT_IN: [&str; 24] = [
    ":", "[", "[[", "cd", "command", "echo", "eval", "exec", "exit", "export", "false", "popd", "printf", "pushd",
    "pwd", "read", "set", "shopt", "test", "time", "trap", "true", "ulimit", "wait",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Need {
    /// Any one of these will do.
    Program(Vec<String>),
    /// From the project's root.
    File(String),
}

/// Each need once, with the first check or state that has it.
pub fn needs(workflow: &Workflow) -> Vec<(Need, String)> {
    let of_checks = workflow
        .checks()
        .flat_map(|check| of_check(check).into_iter().map(|need| (need, format!("the check `{}`", check.label()))));
    let of_states = workflow.states().iter().filter_map(|state| {
        let names = match state.agent? {
            Agent::Cursor => vec!["cursor-agent".to_owned(), "agent".to_owned()],
            agent => vec![agent.name().to_owned()],
        };
        Some((Need::Program(names), format!("the state `{}`", state.name)))
    });
    of_checks.chain(of_states).fold(Vec::new(), |mut needs, next| {
        if needs.iter().all(|(need, _)| *need != next.0) {
            needs.push(next);
        }
        needs
    })
}

fn of_check(check: &Check) -> Vec<Need> {
    match &check.kind {
        CheckKind::Pr | CheckKind::Ci { .. } => vec![Need::Program(vec!["gh".into()])],
        CheckKind::DeclaredTests { runners, .. } => {
            let names: Vec<String> = runners.iter().filter_map(|runner| first_word(runner)).collect();
            let is_on_path = !names.is_empty() && names.iter().all(|name| !name.contains('/'));
            Vec::from_iter(is_on_path.then_some(Need::Program(names)))
        }
        kind => kind.lines().flat_map(|(line, launch)| of_line(line, launch)).collect(),
    }
}

fn of_line(line: &str, launch: &Launch) -> Vec<Need> {
    let commands = shell::analyse(line, Dialect::Bash).map(|line| line.commands).unwrap_or_default();
    let names: Vec<String> = commands.iter().filter_map(|command| first_word(&command.text)).collect();
    // Such a line finds its programs in a way of its own.
    let sets_path = launch.env.contains_key("PATH")
        || line.contains("PATH=")
        || line.contains("()")
        || names.iter().any(|name| name == "source" || name == ".");
    let programs = names.into_iter().filter(|name| !sets_path && !name.contains('/') && !BUILT_IN.contains(&&**name));
    let in_folder = |script: String| launch.dir.as_ref().map_or(script.clone(), |dir| format!("{dir}/{script}"));
    let scripts = shell::scripts(line).into_iter().map(|script| Need::File(in_folder(script)));
    programs.map(|name| Need::Program(vec![name])).chain(scripts).collect()
}

/// After any assignments; none if the shell would expand it.
fn first_word(command: &str) -> Option<String> {
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "_-+./=".contains(c));
    command.split_whitespace().take_while(is_plain).find(|word| !word.contains('=')).map(str::to_owned)
}
