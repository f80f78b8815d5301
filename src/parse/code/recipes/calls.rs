//! Finds the package scripts, recipes and script files that a command line starts.

use crate::parse::code::paths::{file_name, join};
use crate::parse::patterns::pattern;
use crate::parse::shell;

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
        runner: String,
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
        for command in shell::commands_in(line) {
            let Some(current) = &directory else { break };
            if let ("cd", Some(target)) = (command.name(), command.words.get(1)) {
                directory = join(current, target);
                continue;
            }
            let mut layers = command.layers().into_iter();
            let found = layers.find_map(|words| program_calls(words[0], &words[1..], current));
            calls.extend(found.into_iter().flatten());
        }
    }
    calls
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
    let tasks = |names: &[&str]| {
        let task = |name: &&str| Call::Task {
            directory: directory.into(),
            runner: file_name(program).into(),
            name: (*name).into(),
        };
        Some(if names.is_empty() { &[""] } else { names }.iter().map(task).collect())
    };
    let operands = Arguments::new(arguments, &[]).operands;
    match file_name(program) {
        manager @ ("npm" | "pnpm" | "yarn" | "bun") => {
            let line = Arguments::new(arguments, &["--prefix", "-C", "--dir", "--cwd"]);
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
                // These are the manager's own verbs, whatever scripts there are. npm has hardly any
                // others.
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
        "tox" => tasks(&values(arguments, &["-e"])),
        "nox" => tasks(&values(arguments, &["-s", "-e", "--session", "--sessions"])),
        "rake" | "task" => tasks(&operands),
        "composer" | "hatch" | "mise" | "pdm" | "poe" => {
            tasks(&[operands.iter().find(|word| !matches!(**word, "run" | "run-script"))?])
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
        _ if program.contains('/') => file(program),
        _ => None,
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
    let line = Arguments::new(arguments, &["-C", "--directory"]);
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
struct Arguments<'a> {
    operands: Vec<&'a str>,
    directory: &'a str,
    file: Option<&'a str>,
    in_workspaces: bool,
}

impl<'a> Arguments<'a> {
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
