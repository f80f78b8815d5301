//! Finds the package scripts, recipes and script files that a command line starts.
//!
//! Recipes are full of make's own syntax, which a shell parser would refuse, so this reading is
//! loose: it splits at operators and looks at the leading words.

use crate::code::paths::{file_name, join};
use crate::code::pattern;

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
        r"|uv|poetry|run|if|then|else|do|!|\{)?$",
    );
    let mut commands = vec![Vec::new()];
    for word in token.find_iter(line).map(|word| word.as_str()) {
        let word = word.trim_matches(['"', '\'']);
        match commands.last_mut() {
            _ if matches!(word, ";" | "&" | "|" | "(" | ")") => commands.push(Vec::new()),
            Some(words) if !words.is_empty() || !preamble.is_match(word) => words.push(word),
            _ => {}
        }
    }
    commands
}

fn program_calls(program: &str, arguments: &[&str], directory: &str) -> Option<Vec<Call>> {
    let scripts = |directory: &str, names: &[&str], in_workspaces| {
        let script = |name: &&str| Call::Script {
            directory: directory.into(),
            name: name.trim_start_matches("npm:").into(),
            in_workspaces,
        };
        Some(names.iter().map(script).collect())
    };
    let file = |path: &str| Some(vec![Call::File(join(directory, path)?)]);
    match file_name(program) {
        manager @ ("npm" | "pnpm" | "yarn" | "bun") => {
            let line = Line::new(arguments, &["--prefix", "-C", "--dir", "--cwd"]);
            let directory = join(directory, line.directory)?;
            match (manager, line.operands.as_slice()) {
                // `bun test` is Bun's own runner, whatever the scripts say.
                ("bun", ["test", ..]) => None,
                ("bun", ["run", path, ..] | [path, ..]) if path.contains('.') => file(path),
                (_, ["workspace", _, .., name] | ["workspaces", .., name]) => scripts(&directory, &[name], true),
                (_, ["t" | "tst", ..]) => scripts(&directory, &["test"], line.in_workspaces),
                (_, ["run" | "run-script", name, ..] | [name, ..]) => scripts(&directory, &[name], line.in_workspaces),
                _ => None,
            }
        }
        "run-s" | "run-p" | "npm-run-all" | "concurrently" => {
            scripts(directory, &Line::new(arguments, &[]).operands, false)
        }
        "turbo" | "lerna" => scripts(directory, &Line::new(arguments, &[]).operands, true),
        "make" | "gmake" | "$(MAKE)" | "${MAKE}" => recipes(arguments, directory, &MAKEFILES),
        "just" => recipes(arguments, directory, &JUSTFILES),
        "node" if arguments.first() == Some(&"--run") => scripts(directory, arguments.get(1..2)?, false),
        "sh" | "bash" | "dash" | "zsh" | "." | "source" | "node" | "tsx" | "ts-node" | "python" | "python3"
        | "ruby" | "perl" => {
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

fn recipes(arguments: &[&str], directory: &str, names: &[&str]) -> Option<Vec<Call>> {
    let line = Line::new(arguments, &["-C", "--directory"]);
    let directory = join(directory, line.directory)?;
    let names = line.file.as_ref().map_or(names, std::slice::from_ref);
    let files: Vec<_> = names.iter().filter_map(|n| join(&directory, n)).collect();
    let mut targets: Vec<_> = line.operands.iter().map(|t| Some((*t).into())).collect();
    if targets.is_empty() {
        targets.push(None);
    }
    let calls =
        targets.into_iter().map(|target| Call::Recipe { directory: directory.clone(), files: files.clone(), target });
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
                // Other options, assignments, redirections and the number after `-j`.
                _ if attached.is_some() || word.starts_with(|c: char| !c.is_alphabetic()) => {}
                _ => line.operands.push(word),
            }
        }
        line
    }
}
