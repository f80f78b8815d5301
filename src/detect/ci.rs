//! Reads the command lines out of a project's CI configuration.

use serde_json::Value;

use super::Surroundings;
use crate::code::paths::join;
use crate::code::recipes;
use crate::patterns::pattern;

#[derive(Clone, Default)]
pub struct Line {
    pub file: String,
    pub dir: String,
    /// An expression that CI would fill in stands as `$CI`.
    pub text: String,
    /// The names and conditions of its file, job and step.
    pub labels: String,
    /// Its whole job, as JSON.
    pub job: std::rc::Rc<str>,
}

/// Actions that are a linter's line by another name.
const ACTIONS: [(&str, &str); 4] = [
    ("/golangci-lint-action@", "golangci-lint run"),
    ("/ruff-action@", "ruff check"),
    ("/pyright-action@", "pyright"),
    ("psf/black@", "black --check ."),
];

pub fn lines(project: &dyn Surroundings) -> Vec<Line> {
    let is_ci = pattern!(
        r"^(\.(github|forgejo|gitea)/workflows/[^/]+|\.gitlab-ci|\.gitlab/ci/.+|\.circleci/config|\.travis",
        r"|azure-pipelines|bitbucket-pipelines|\.woodpecker(/[^/]+)?|\.drone)\.ya?ml$",
    );
    let mut lines = Vec::new();
    for file in project.files().iter().filter(|file| is_ci.is_match(file)) {
        let Some(data) = project.read(file).and_then(|text| recipes::data(file, &text)) else {
            continue;
        };
        let triggers = data.get("on").map(Value::to_string);
        if triggers.is_none_or(|on| pattern!(r"push|pull_request|merge_group|workflow_call").is_match(&on)) {
            walk(&data, &Line { file: file.clone(), labels: file.clone(), ..Line::default() }, &mut lines);
        }
    }
    lines
}

/// The services differ in their nesting, but hardly in what they call a command and its folder.
fn walk(node: &Value, outer: &Line, lines: &mut Vec<Line>) {
    let keys = match node {
        Value::Array(items) => return items.iter().for_each(|item| walk(item, outer, lines)),
        Value::Object(keys) => keys,
        _ => return,
    };
    let mut place = outer.clone();
    let folder = ["/working-directory", "/defaults/run/working-directory"].iter().find_map(|key| node.pointer(key));
    if let Some(folder) = folder.and_then(Value::as_str) {
        place.dir = folder.trim_start_matches("${{ github.workspace }}").trim_start_matches('/').into();
    }
    if keys.contains_key("steps") || keys.contains_key("script") {
        place.job = node.to_string().into();
    }
    place.labels.extend(["name", "if"].iter().filter_map(|key| Some(format!(" {}", keys.get(*key)?.as_str()?))));
    for (key, value) in keys {
        let texts =
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str);
        match key.as_str() {
            "run" | "script" | "command" | "commands" if !value.is_object() => {
                split(&texts.collect::<Vec<_>>().join("\n"), &place, lines);
            }
            "uses" => {
                let action =
                    ACTIONS.iter().find(|(action, _)| value.as_str().is_some_and(|uses| uses.contains(action)));
                let with = |key: &str| keys.get("with").and_then(|with| with[key].as_str());
                match (action, with("args")) {
                    (Some((_, "ruff check")), Some(arguments)) => {
                        split(&format!("ruff {arguments} {}", with("src").unwrap_or_default()), &place, lines);
                    }
                    _ => split(action.map_or("", |(_, line)| line), &place, lines),
                }
            }
            "strategy" | "env" | "with" => {}
            _ => walk(value, &Line { labels: format!("{} {key}", place.labels), ..place.clone() }, lines),
        }
    }
}

fn split(script: &str, place: &Line, lines: &mut Vec<Line>) {
    let script = pattern!(r"(?s)\$\{\{.*?\}\}|<<\s*(?:parameters|pipeline)\..*?>>").replace_all(script, "$$CI");
    let mut dir = join("", &place.dir);
    for text in script.replace("\\\n", " ").lines().flat_map(|line| line.split("&&")).map(str::trim) {
        match (text.strip_prefix("cd "), &dir) {
            (Some(target), Some(current)) => dir = join(current, target.trim().trim_matches(['"', '\''])),
            (None, Some(dir)) if !text.is_empty() && !text.starts_with('#') => {
                lines.push(Line { dir: dir.clone(), text: text.into(), ..place.clone() });
            }
            _ => {}
        }
    }
}
