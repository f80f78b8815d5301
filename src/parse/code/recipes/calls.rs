//! Finds the package scripts, recipes and script files that a command line starts.
//!
//! Recipes are full of make's own syntax, which a shell parser would refuse, so this reading is
//! loose: it splits at operators and looks at the leading words.

use super::tasks::TaskRunner;
use crate::parse::code::paths::{file_name, join};
use crate::parse::patterns::pattern;

pub enum Call {
    /// A `package.json` script. `name` may end in `*`.
    Script {
        directory: String,
        name: String,
        in_workspaces: bool,
    },
    /// A make or just target, in the first of `files` that exists. `None` is the default target.
    Recipe {
        directory: String,
        files: Vec<String>,
        target: Option<String>,
    },
    /// `name` is empty for the runner's default.
    Task {
        directory: String,
        runner: TaskRunner,
        name: String,
    },
    File(String),
}

pub const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
pub const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];

pub fn calls(text: &str, directory: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    // Each line of a recipe starts afresh in the recipe's directory.
    for line in text.lines() {
        let mut directory = Some(directory.to_owned());
        for words in simple_commands(line) {
            match (words.as_slice(), &directory) {
                (["cd", target, ..], Some(current)) => directory = join(current, target),
                ([program, arguments @ ..], Some(current)) => {
                    calls.extend(program_calls(program, arguments, current).unwrap_or_default());
                }
                _ => {}
            }
        }
    }
    calls
}

/// The words of each command, without the assignments and wrappers before its program.
fn simple_commands(line: &str) -> Vec<Vec<&str>> {
    let token = pattern!(r#""[^"]*"|'[^']*'|[;&|()]|(?:\$\([^()]*\)|[^\s;&|()])+"#);
    let preamble = pattern!(
        r"^(?:\w+=.*|-.*|\d+[smh]?|env|cross-env|time|timeout|exec|nice|npx|bunx|corepack|c8|nyc",
        r"|uvx?|pipx|poetry|pipenv|bundle|xvfb-run|run|if|then|else|do|!|\{)?$",
    );
    let takes_value =
        |word: &str| matches!(word, "--group" | "--only-group" | "--extra" | "--with" | "--python");
    let mut commands = vec![Vec::new()];
    let line = line.trim_start();
    let line =
        pattern!(r"^dotenvx? .*? -- ").find(line).map_or(line, |wrapper| &line[wrapper.end()..]);
    let mut tokens = token.find_iter(line).map(|word| word.as_str().trim_matches(['"', '\'']));
    while let Some(word) = tokens.next() {
        match commands.last_mut() {
            _ if matches!(word, ";" | "&" | "|" | "(" | ")") => commands.push(Vec::new()),
            Some(words) if !words.is_empty() || !preamble.is_match(word) => words.push(word),
            _ if takes_value(word) => _ = tokens.next(),
            _ => {}
        }
    }
    commands
}

fn program_calls(program: &str, arguments: &[&str], directory: &str) -> Option<Vec<Call>> {
    let scripts = |directory: &str, names: &[&str], in_workspaces| {
        let script = |name: &&str| Call::Script {
            directory: directory.into(),
            name: pattern!(r"^/\^([\w:-]*).*")
                .replace(name.trim_start_matches("npm:"), "$1*")
                .into(),
            in_workspaces,
        };
        Some(names.iter().map(script).collect())
    };
    let file = |path: &str| Some(vec![Call::File(join(directory, path)?)]);
    let tasks = |runner, names: &[&str]| {
        let task =
            |name: &&str| Call::Task { directory: directory.into(), runner, name: (*name).into() };
        Some(if names.is_empty() { &[""] } else { names }.iter().map(task).collect())
    };
    let operands = Line::new(arguments, &[]).operands;
    match file_name(program) {
        manager @ ("npm" | "pnpm" | "yarn" | "bun") => {
            let line = Line::new(arguments, &["--prefix", "-C", "--dir", "--cwd"]);
            let directory = join(directory, line.directory)?;
            match (manager, line.operands.as_slice()) {
                // `bun test` is Bun's own runner, whatever the scripts say.
                ("bun", ["test", ..]) => None,
                ("bun", ["run", path, ..] | [path, ..]) if path.contains('.') => file(path),
                (_, ["exec" | "dlx", tool, ..] | [tool @ ("turbo" | "nx" | "lerna"), ..]) => {
                    let after = arguments.iter().position(|word| word == tool)? + 1;
                    program_calls(tool, &arguments[after..], &directory)
                }
                (_, ["workspace", _, .., name] | ["workspaces", .., name]) => {
                    scripts(&directory, &[name], true)
                }
                (_, ["t" | "tst", ..]) => scripts(&directory, &["test"], line.in_workspaces),
                // These are the manager's own verbs, whatever scripts there are. npm has hardly any others.
                (_, ["ci" | "install" | "i" | "add" | "audit" | "publish", ..])
                    if manager != "yarn" =>
                {
                    None
                }
                ("npm", [verb, ..])
                    if !matches!(
                        *verb,
                        "run" | "run-script" | "test" | "start" | "stop" | "restart"
                    ) =>
                {
                    None
                }
                (_, ["run" | "run-script", name, ..] | [name, ..]) => {
                    scripts(&directory, &[name], line.in_workspaces)
                }
                _ => None,
            }
        }
        "run-s" | "run-p" | "npm-run-all" | "npm-run-all2" | "concurrently" => {
            scripts(directory, &operands, false)
        }
        "turbo" | "lerna" => scripts(directory, &operands, true),
        "nx" => scripts(
            directory,
            &[operands, values(arguments, &["-t", "--target", "--targets"])].concat(),
            true,
        ),
        "tox" => tasks(TaskRunner::Tox, &values(arguments, &["-e"])),
        "nox" => {
            tasks(TaskRunner::Nox, &values(arguments, &["-s", "-e", "--session", "--sessions"]))
        }
        "rake" => tasks(TaskRunner::Rake, &operands),
        "task" => tasks(TaskRunner::Task, &operands),
        name @ ("composer" | "hatch" | "mise" | "pdm" | "poe") => {
            let runner = match name {
                "composer" => TaskRunner::Composer,
                "hatch" => TaskRunner::Hatch,
                "mise" => TaskRunner::Mise,
                "pdm" => TaskRunner::Pdm,
                _ => TaskRunner::Poe,
            };
            tasks(runner, &[operands.iter().find(|word| !matches!(**word, "run" | "run-script"))?])
        }
        "python" | "python3" if arguments.first() == Some(&"-m") => {
            program_calls(arguments.get(1)?, &arguments[2..], directory)
        }
        "make" | "gmake" | "$(MAKE)" | "${MAKE}" => recipes(arguments, directory, &MAKEFILES),
        "just" => recipes(arguments, directory, &JUSTFILES),
        "node" if arguments.first() == Some(&"--run") => {
            scripts(directory, arguments.get(1..2)?, false)
        }
        "sh" | "bash" | "dash" | "zsh" | "." | "source" | "node" | "tsx" | "ts-node" | "python"
        | "python3" | "ruby" | "perl" => {
            // With these, the operands are tests, a module or code, and not a script.
            let mut options = arguments.iter().take_while(|word| word.starts_with('-'));
            if options.any(|option| matches!(*option, "--test" | "-m" | "-c")) {
                return None;
            }
            file(arguments.iter().find(|word| !word.starts_with('-'))?)
        }
        _ => file(program).filter(|_| program.contains('/')),
    }
}

/// What follows any of `options`, split at commas.
fn values<'a>(arguments: &[&'a str], options: &[&str]) -> Vec<&'a str> {
    let attached = arguments.iter().filter_map(|word| word.split_once('='));
    let pairs = arguments.windows(2).map(|pair| (pair[0], pair[1])).chain(attached);
    pairs
        .filter(|(option, _)| options.contains(option))
        .flat_map(|(_, value)| value.split(','))
        .collect()
}

fn recipes(arguments: &[&str], directory: &str, names: &[&str]) -> Option<Vec<Call>> {
    let line = Line::new(arguments, &["-C", "--directory"]);
    let directory = join(directory, line.directory)?;
    let names = line.file.as_ref().map_or(names, std::slice::from_ref);
    let files: Vec<_> = names.iter().filter_map(|n| join(&directory, n)).collect();
    let mut targets: Vec<_> = line.operands.iter().map(|t| Some((*t).into())).collect();
    if targets.is_empty() {
        targets.push(None);
    }
    let calls = targets.into_iter().map(|target| Call::Recipe {
        directory: directory.clone(),
        files: files.clone(),
        target,
    });
    Some(calls.collect())
}

#[derive(Default)]
struct Line<'a> {
    operands: Vec<&'a str>,
    directory: &'a str,
    file: Option<&'a str>,
    in_workspaces: bool,
}

impl<'a> Line<'a> {
    fn new(arguments: &[&'a str], directory_options: &[&str]) -> Self {
        let mut line = Self::default();
        let mut words = arguments.iter().copied().take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            let (option, attached) = word.split_once('=').unzip();
            let mut value = || attached.or_else(|| words.next());
            match option.unwrap_or(word) {
                option if directory_options.contains(&option) => {
                    line.directory = value().unwrap_or_default();
                }
                "-f" | "--file" | "--justfile" => line.file = value(),
                "-r" | "--recursive" | "--workspaces" | "-ws" => line.in_workspaces = true,
                "-w" | "--workspace" | "-F" | "--filter" => line.in_workspaces = value().is_some(),
                _ if word.starts_with("/^") => line.operands.push(word),
                // Other options, assignments, redirections and the number after `-j`.
                _ if attached.is_some() || word.starts_with(|c: char| !c.is_alphabetic()) => {}
                _ => line.operands.push(word),
            }
        }
        line
    }
}
