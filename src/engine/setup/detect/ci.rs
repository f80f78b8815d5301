//! Reads the command lines out of a project's CI configuration.

use std::rc::Rc;

use serde_json::Value;

use super::Surroundings;
use crate::parse::code::paths::join;
use crate::parse::code::recipes;
use crate::parse::patterns::pattern;

#[derive(Clone, Default)]
pub struct CiLine {
    pub file: String,
    pub dir: String,
    /// An expression that CI would fill in stands as `$CI`.
    pub text: String,
    /// The names and conditions of its file, job and step.
    pub labels: String,
    /// Its whole job, as JSON.
    pub job: Rc<str>,
    pub matrix: Rc<Value>,
}

/// Actions that are a linter's line by another name.
const ACTIONS: [(&str, &str); 5] = [
    ("/golangci-lint-action@", "golangci-lint run"),
    ("/staticcheck-action@", "staticcheck ./..."),
    ("/ruff-action@", "ruff check"),
    ("/pyright-action@", "pyright"),
    ("psf/black@", "black --check ."),
];

pub fn lines(project: &dyn Surroundings) -> Vec<CiLine> {
    let is_ci = pattern!(
        r"^(\.(github|forgejo|gitea)/(workflows/[^/]+|actions/.+/action)|\.gitlab-ci|\.gitlab/ci/.+|\.circleci/config|\.travis",
        r"|azure-pipelines|bitbucket-pipelines|\.woodpecker(/[^/]+)?|\.drone)\.ya?ml$",
    );
    let mut lines = Vec::new();
    for file in project.files().iter().filter(|file| is_ci.is_match(file)) {
        let Some(data) = project.read(file).and_then(|text| recipes::data(file, &text)) else {
            continue;
        };
        let triggers = data.get("on").map(Value::to_string);
        if triggers
            .is_none_or(|on| pattern!(r"push|pull_request|merge_group|workflow_call").is_match(&on))
        {
            walk(
                &data,
                &CiLine { file: file.clone(), labels: file.clone(), ..CiLine::default() },
                &mut lines,
            );
        }
    }
    lines
}

/// The services differ in their nesting, but hardly in what they call a command and its folder.
fn walk(node: &Value, outer: &CiLine, lines: &mut Vec<CiLine>) {
    let keys = match node {
        Value::Array(items) => return items.iter().for_each(|item| walk(item, outer, lines)),
        Value::Object(keys) => keys,
        _ => return,
    };
    let mut place = outer.clone();
    let folder = ["/working-directory", "/defaults/run/working-directory"]
        .iter()
        .find_map(|key| node.pointer(key));
    if let Some(folder) = folder.and_then(Value::as_str) {
        place.dir =
            folder.trim_start_matches("${{ github.workspace }}").trim_start_matches('/').into();
    }
    if keys.contains_key("steps") || keys.contains_key("script") {
        place.job = node.to_string().into();
        place.matrix = node["strategy"]["matrix"].clone().into();
    }
    place.labels.extend(
        ["name", "if"].iter().filter_map(|key| Some(format!(" {}", keys.get(*key)?.as_str()?))),
    );
    for (key, value) in keys {
        let texts = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .filter_map(Value::as_str);
        match key.as_str() {
            "run" | "script" | "command" | "commands" if !value.is_object() => {
                let script = texts.collect::<Vec<_>>().join("\n");
                with_each_task(&script, &place.matrix)
                    .iter()
                    .for_each(|script| split(script, &place, lines));
            }
            "uses" => {
                let action = ACTIONS
                    .iter()
                    .find(|(action, _)| value.as_str().is_some_and(|uses| uses.contains(action)));
                let with = |key: &str| keys.get("with").and_then(|with| with[key].as_str());
                match (action, with("args")) {
                    (Some((_, "ruff check")), Some(arguments)) => {
                        split(
                            &format!("ruff {arguments} {}", with("src").unwrap_or_default()),
                            &place,
                            lines,
                        );
                    }
                    _ => split(action.map_or("", |(_, line)| line), &place, lines),
                }
            }
            "strategy" | "env" | "with" => {}
            _ => walk(
                value,
                &CiLine { labels: format!("{} {key}", place.labels), ..place.clone() },
                lines,
            ),
        }
    }
}

/// A matrix may say which script is run. Its other values are versions and systems, of which one
/// will do.
fn with_each_task(script: &str, matrix: &Value) -> Vec<String> {
    let call = pattern!(
        r"(?m)^(?:(?:npm|pnpm|yarn|bun|make|just|task)(?: run)? )?(\$\{\{ *matrix\.([\w-]+) *\}\})$"
    );
    let tasks = call.captures(script).and_then(|found| {
        let tasks = matrix[&found[2]].as_array()?.iter().filter_map(Value::as_str);
        Some(tasks.map(|task| script.replace(&found[1], task)).collect())
    });
    tasks.unwrap_or_else(|| vec![script.to_owned()])
}

fn split(script: &str, place: &CiLine, lines: &mut Vec<CiLine>) {
    let script = pattern!(r"(?s)\$\{\{.*?\}\}|<<\s*(?:parameters|pipeline)\..*?>>")
        .replace_all(script, "$$CI");
    let mut dir = join("", &place.dir);
    for text in script.replace("\\\n", " ").lines().flat_map(commands_of).map(str::trim) {
        match (text.strip_prefix("cd "), &dir) {
            (Some(target), Some(current)) => {
                dir = join(current, target.trim().trim_matches(['"', '\'']))
            }
            (None, Some(dir)) if !text.is_empty() && !text.starts_with('#') => {
                lines.push(CiLine { dir: dir.clone(), text: text.into(), ..place.clone() });
            }
            _ => {}
        }
    }
}

/// A chain inside quotes is one command, for another shell.
fn commands_of(line: &str) -> Vec<&str> {
    let commands: Vec<&str> = line.split("&&").collect();
    if commands.iter().all(|command| command.matches('"').count() % 2 == 0) {
        commands
    } else {
        vec![line]
    }
}
