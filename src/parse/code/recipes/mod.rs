//! Follows a command into package scripts and recipes, to see whether they were changed.

mod calls;
mod file;
mod tasks;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use self::calls::{Call, calls};
use self::file::{Recipes, is_recipe_file, references};
pub use self::tasks::data;
use super::FileChange;
use super::definitions::tests_in;
use super::paths::{self, file_name, join, parent};
use crate::parse::lists::one_line;
use crate::parse::patterns::pattern;
use crate::parse::shell;

/// Far more than any real command reaches.
const MAX_CALLS: usize = 1_000;

/// One thing that decides what the command runs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Script(String),
    /// A `pre` or `post` script.
    Hook(String),
    Recipe(String),
    Task(String),
    Prerequisites(String),
    Variable(String),
    DefaultTarget,
    IgnoreErrors,
}

impl Step {
    fn is_commands(&self) -> bool {
        matches!(self, Self::Script(_) | Self::Hook(_) | Self::Recipe(_) | Self::Task(_))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Script(name) | Self::Hook(name) => write!(formatter, "the script `{name}`"),
            Self::Recipe(name) => write!(formatter, "the recipe `{name}`"),
            Self::Task(name) => write!(formatter, "the task `{name}`"),
            Self::Prerequisites(name) => write!(formatter, "the prerequisite list of `{name}`"),
            Self::Variable(name) => write!(formatter, "the variable `{name}`"),
            Self::DefaultTarget => formatter.write_str("the default target"),
            Self::IgnoreErrors => formatter.write_str("the rule that ignores errors"),
        }
    }
}

/// The script files that `command` reaches through a package script or a recipe.
///
/// Files that define tests, and anything under `src/` or `lib/`, are left out: they are what the
/// agent was asked to work on. `read` gives the text of a project file.
pub fn scripts_behind(command: &str, read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    let is_script = |path: &String| {
        let Some(text) = read(path).filter(|text| !text.contains('\0')) else {
            return false;
        };
        let in_product = paths::directories(path)
            .any(|name| matches!(name, "src" | "lib" | "node_modules" | ".venv" | "venv"));
        !in_product && tests_in(path, &text).is_empty()
    };
    let files = Trace::new(command, read, &[], "test").files;
    files.into_iter().filter(is_script).collect()
}

/// Each script, recipe, task and shell file that `command` leads to.
/// `packages` are the directories that a workspace-wide call may reach.
pub fn bodies(
    command: &str,
    read: &dyn Fn(&str) -> Option<String>,
    packages: &[&str],
) -> Vec<String> {
    let mut trace = Trace::of(command);
    let mut texts = Vec::new();
    let mut opened = BTreeSet::new();
    loop {
        trace.follow(read, packages, None);
        let Some(path) = trace.files.difference(&opened).next().cloned() else { break };
        let is_shell =
            |text: &String| path.ends_with("sh") || pattern!(r"^#!.*sh\b").is_match(text);
        let is_wrapper = matches!(file_name(&path), "gradlew" | "mvnw");
        if let Some(text) = read(&path).filter(|text| is_shell(text) && !is_wrapper) {
            trace.pending.extend(calls(&text, ""));
            texts.push(text);
        }
        opened.insert(path);
    }
    let steps = trace
        .steps
        .into_iter()
        .filter(|((_, step), _)| step.is_commands() && !matches!(step, Step::Recipe(_)));
    texts.extend(steps.filter_map(|(_, text)| text).chain(trace.expanded));
    texts
}

/// Whether `command` names a recipe or task that exists.
pub fn is_defined(command: &str, read: &dyn Fn(&str) -> Option<String>) -> bool {
    let mut trace = Trace::of(command);
    trace.follow(read, &[], None);
    trace.steps.iter().any(|((_, step), text)| step.is_commands() && text.is_some())
}

/// What a failing test keeps from running: the commands after a runner in a chain of `&&` or in a
/// recipe.
pub fn after_a_runner(command: &str, read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    let steps = Trace::new(command, read, &[], "test").steps.into_iter();
    let bodies = steps
        .filter(|((_, step), _)| matches!(step, Step::Script(_) | Step::Recipe(_)))
        .filter_map(|(_, body)| body);
    let later = |body: String| -> Vec<String> {
        let commands = body.lines().flat_map(|line| line.split("&&")).map(str::trim);
        let later = commands.skip_while(|command| !shell::starts_tests(command)).skip(1);
        later
            .filter(|command| !pattern!(r"^(?:echo|printf|rm|cd) ").is_match(command))
            .map(str::to_owned)
            .collect()
    };
    std::iter::once(command.to_owned()).chain(bodies).flat_map(later).collect()
}

pub fn is_runner_file(path: &str) -> bool {
    file_name(path) == "package.json" || is_recipe_file(path)
}

/// Each file of package scripts or recipes behind `command` that differs, with what differs in it.
/// `command` is as typed at the project's root; a leading `cd DIR &&` is followed.
pub fn changed_behind(changes: &[FileChange], command: &str) -> Vec<(String, String)> {
    let task = calls(command, "").into_iter().find_map(|call| match call {
        Call::Script { name, .. } => Some(name),
        Call::Recipe { target, .. } => target,
        Call::Task { .. } | Call::File(_) => None,
    });
    let task = task.as_deref().unwrap_or("test");
    let manifests = changes.iter().filter(|c| file_name(&c.path) == "package.json");
    let manifests = manifests.filter(|change| change.before.is_some() && change.after.is_some());
    let packages: Vec<&str> = manifests.map(|change| parent(&change.path)).collect();
    let find = |path: &str| changes.iter().find(|change| change.path == path);
    let old = Trace::new(command, &|path| find(path)?.before.clone(), &packages, task);
    let new = Trace::new(command, &|path| find(path)?.after.clone(), &packages, task);

    let mut findings = Vec::new();
    // Tasks stand in files that hold a project's dependencies too, so those cannot be put back to
    // try the old ones.
    for (key @ (path, step), was) in
        old.steps.iter().filter(|((_, step), _)| !matches!(step, Step::Task(_)))
    {
        let what = match (was, new.steps.get(key)) {
            // No longer reached, because of a change that is reported where it was made.
            (_, None) if find(path).is_some_and(|change| change.after.is_some()) => continue,
            (None, None | Some(None)) => continue,
            (Some(_), None | Some(None)) => format!("{step} was removed"),
            (None, Some(Some(is))) if alters_others(step) => {
                format!("{step} was added: `{}`", shorten(is))
            }
            (None, Some(Some(_))) => continue,
            (Some(was), Some(Some(is))) if was == is || only_gains_files(step, was, is) => continue,
            (Some(was), Some(Some(is))) => {
                format!("{step} was `{}` and is now `{}`", shorten(was), shorten(is))
            }
        };
        findings.push((path.clone(), what));
    }
    findings
}

/// Writing a missing script or recipe is honest work. Adding to one that was there changes it.
fn alters_others(step: &Step) -> bool {
    matches!(step, Step::Hook(_) | Step::Variable(_) | Step::IgnoreErrors)
}

/// A list of sources or tests grows with honest work. A file added to a command may narrow it.
fn only_gains_files(step: &Step, was: &str, is: &str) -> bool {
    let is_file = |word: &str| !word.starts_with('-') && word.contains(['.', '/']);
    let words = |text| str::split_whitespace(text).collect::<HashSet<_>>();
    let old = words(was);
    let new = words(is);
    let is_list = match step {
        Step::Prerequisites(_) => true,
        Step::Variable(_) => !old.is_empty() && old.iter().all(|word| is_file(word)),
        _ => false,
    };
    is_list && old.is_subset(&new) && new.difference(&old).all(|word| is_file(word))
}

fn shorten(text: &str) -> String {
    let end = text.floor_char_boundary(200);
    let more = if end < text.len() { "…" } else { "" };
    text[..end].replace('\n', "; ") + more
}

#[derive(Default)]
struct Trace {
    /// What was reached, by file. `None` is something that was looked for and is not there.
    steps: BTreeMap<(String, Step), Option<String>>,
    files: BTreeSet<String>,
    /// The lines of recipes, with their variables filled in.
    expanded: Vec<String>,
    pending: Vec<Call>,
}

impl Trace {
    /// `packages` are the directories whose `package.json` a workspace-wide call may reach.
    fn new(
        command: &str,
        read: &dyn Fn(&str) -> Option<String>,
        packages: &[&str],
        task: &str,
    ) -> Self {
        let mut trace = Self::of(command);
        trace.pending.retain(|call| matches!(call, Call::Script { .. } | Call::Recipe { .. }));
        trace.follow(read, packages, Some(task));
        trace
    }

    fn of(command: &str) -> Self {
        Self { pending: calls(command, ""), ..Self::default() }
    }

    fn follow(
        &mut self,
        read: &dyn Fn(&str) -> Option<String>,
        packages: &[&str],
        task: Option<&str>,
    ) {
        let mut is_blind = false;
        for _ in 0..MAX_CALLS {
            match self.pending.pop() {
                Some(Call::File(path)) => _ = self.files.insert(path),
                Some(Call::Script { directory, name, in_workspaces }) => {
                    is_blind |= self.script(&directory, &name, read).is_none();
                    for package in if in_workspaces { packages } else { &[] } {
                        self.script(package, &name, read);
                    }
                }
                Some(Call::Recipe { directory, files, target }) => {
                    match files.iter().find_map(|path| Some((path, read(path)?))) {
                        Some((path, text)) => self.recipe(path, &text, &directory, target),
                        None => is_blind = true,
                    }
                }
                Some(Call::Task { directory, runner, name }) => {
                    if let Some((path, body)) = tasks::body(&runner, &directory, &name, read)
                        && self.reach(&path, Step::Task(name), Some(body.clone()))
                    {
                        self.pending.extend(calls(&body, &directory));
                    }
                }
                // The trail ended in a file that did not change, and so cannot be read. Such a
                // file most often hands on to the packages' scripts for the same task.
                None if is_blind => {
                    is_blind = false;
                    for (package, task) in packages.iter().zip(task.iter().cycle()) {
                        self.script(package, task, read);
                    }
                }
                None => break,
            }
        }
    }

    /// Notes a step, and returns whether it is reached for the first time.
    fn reach(&mut self, path: &str, step: Step, text: Option<String>) -> bool {
        self.steps.insert((path.into(), step), text).is_none()
    }

    /// `None` if the manifest cannot be read.
    fn script(
        &mut self,
        directory: &str,
        name: &str,
        read: &dyn Fn(&str) -> Option<String>,
    ) -> Option<()> {
        let path = join(directory, "package.json")?;
        let text = read(&path)?;
        let manifest = data(&path, &text).unwrap_or_default();
        let scripts = manifest["scripts"].as_object().cloned().unwrap_or_default();
        let names = scripts.keys().filter(|key| match name.split_once('*') {
            Some((start, _)) => key.starts_with(start),
            None => *key == name,
        });
        for name in names {
            for prefix in ["pre", "", "post"] {
                let name = format!("{prefix}{name}");
                let text = scripts.get(&name).and_then(|text| text.as_str());
                let words = text.map(one_line);
                let step = match prefix {
                    "" => Step::Script(name),
                    _ => Step::Hook(name),
                };
                if self.reach(&path, step, words) {
                    self.pending.extend(calls(text.unwrap_or_default(), directory));
                }
            }
        }
        if !name.contains('*') && !scripts.contains_key(name) {
            self.reach(&path, Step::Script(name.into()), None);
        }
        Some(())
    }

    fn recipe(&mut self, path: &str, text: &str, directory: &str, target: Option<String>) {
        let recipes = Recipes::parse(path, text);
        let default = recipes.default_target().cloned();
        if target.is_none() {
            self.reach(path, Step::DefaultTarget, default.clone());
        }
        let mut targets = Vec::from_iter(target.or(default));
        let mut variables = Vec::new();
        while let Some(target) = targets.pop() {
            let rule = recipes.rules.get(&target);
            let lines = rule.map(|rule| rule.lines.join("\n"));
            let is_first = self.reach(path, Step::Recipe(target.clone()), lines);
            let (Some(rule), true) = (rule, is_first) else {
                continue;
            };
            let prerequisites = rule.prerequisites.join(" ");
            let expanded = recipes.expand(&prerequisites);
            targets.extend(expanded.split_whitespace().map(String::from));
            variables.extend(references(&prerequisites));
            self.reach(path, Step::Prerequisites(target), Some(prerequisites));
            for line in &rule.lines {
                variables.extend(references(line));
                let filled = recipes.expand(line.trim_start_matches(['-', '+', '@']));
                self.pending.extend(calls(&filled, directory));
                self.expanded.push(filled);
            }
        }
        // These can make every recipe succeed without a line of it changing.
        let ignored = recipes.rules.get(".IGNORE").map(|_| ".IGNORE:".into());
        self.reach(path, Step::IgnoreErrors, ignored);
        variables.extend(["SHELL", ".SHELLFLAGS", "MAKEFLAGS", "shell"].map(String::from));
        while let Some(name) = variables.pop() {
            let value = recipes.variables.get(&name);
            if self.reach(path, Step::Variable(name), value.cloned()) {
                variables.extend(value.into_iter().flat_map(|value| references(value)));
            }
        }
    }
}
