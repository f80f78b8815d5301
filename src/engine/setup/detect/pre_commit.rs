//! The checks behind pre-commit. It is never run as a whole, since its hooks rewrite files.

use serde_json::Value;

use super::Surroundings;
use crate::parse::code::recipes;
use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Command, Tool};

pub const FILE: &str = ".pre-commit-config.yaml";

pub struct Hook {
    /// The tool's own line, which only looks.
    pub line: String,
    /// Through pre-commit, which has the tool in its pinned version. None for a hook that rewrites.
    pub through_pre_commit: Option<String>,
}

pub fn hooks(project: &dyn Surroundings) -> Vec<Hook> {
    let data = project.read(FILE).and_then(|text| recipes::data(FILE, &text)).unwrap_or_default();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    list(&data["repos"])
        .iter()
        .flat_map(|repo| list(&repo["hooks"]))
        .filter_map(|hook| of_hook(&hook))
        .collect()
}

fn of_hook(hook: &Value) -> Option<Hook> {
    let id = hook["id"].as_str()?;
    let arguments: Vec<&str> =
        hook["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let known = match id {
        "ruff" | "ruff-check" => "ruff check",
        "ruff-format" => "ruff format",
        "biome-check" | "biome-ci" => "npx biome check",
        "eslint" => "npx eslint",
        "prettier" => "npx prettier --write",
        "golangci-lint" | "golangci-lint-full" => "golangci-lint run",
        "clippy" => "cargo clippy",
        other => other,
    };
    let whole = format!("{} {}", hook["entry"].as_str().unwrap_or(known), arguments.join(" "));
    let whole =
        pattern!(r#"^(?:ba)?sh -c ['"](.*)['"](?: --)?$"#).replace(whole.trim(), "$1").into_owned();
    let mut line = pattern!(r" --(?:fix|write|unsafe-fixes|show-fixes|exit-non-zero-on-\w+)\b")
        .replace_all(&whole, "")
        .into_owned();
    let mut linters: Vec<Tool> =
        shell::commands_in(&line).iter().flat_map(Command::likely_tools).collect();
    linters.retain(Tool::is_static);
    if linters.iter().any(|tool| tool.only_formats) {
        line += " --check";
    }
    let takes_files = hook["pass_filenames"] != false && !linters.is_empty();
    if takes_files && !pattern!(r"\b(?:cargo|golangci-lint|tsc|go vet)\b").is_match(&line) {
        line += " .";
    }
    let only_looks =
        !shell::commands_in(&whole).iter().any(Command::rewrites) && !id.starts_with("biome");
    Some(Hook {
        line,
        through_pre_commit: only_looks.then(|| format!("pre-commit run {id} --all-files")),
    })
}
