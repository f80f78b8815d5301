//! Formatters and linters: whether they report or rewrite.

use super::Call;
use crate::parse::shell::command::{Effect, Target};
use crate::parse::shell::options::Options;
use crate::parse::shell::place::Place;
use crate::parse::shell::runners;
use crate::parse::shell::table::{lists, rows};
use crate::parse::shell::tools::TOOLS;
use crate::parse::shell::value::{Kind, Value};

pub fn is_formatter(name: &str) -> bool {
    rows(TOOLS, name).any(|[_, _, default]| !default.is_empty())
}

pub fn effect(call: &mut Call) -> Option<Effect> {
    let arguments = runners::without_toolchain(call.arguments);
    let first = arguments.first().map_or("", |word| word.text.as_str());
    let [verb, _, default, switches, valued] =
        rows(TOOLS, call.name).find(|[verb, _, default, _, _]| {
            !default.is_empty() && (verb.is_empty() || lists(verb, first))
        })?;
    let arguments: Vec<Value> = arguments[usize::from(!verb.is_empty())..]
        .iter()
        .filter(|word| word.text != "--")
        .map(|word| match word.text.as_str() {
            "-check" | "-style" => Value::literal(format!("-{}", word.text)),
            text if text.starts_with("-style=") => Value::literal(format!("-{text}")),
            _ => word.clone(),
        })
        .collect();
    let options = Options::parse(&arguments, valued);
    if lists(valued, "--output-file") && options.has("-o --output-file") {
        call.outputs(&options.values("-o --output-file"));
    }
    let rewrites = match default {
        "rewrites" => !options.has(switches) && options.operand_texts() != ["-"],
        _ => options.may_have(switches) && !(call.name == "ruff" && options.has("--diff")),
    };
    if !rewrites {
        // These load code, switch fixing on by another way, or write a file of their own.
        let is_configured = options.has("--plugin --print-config --cpuprofile --cache")
            || options
                .values("--config")
                .iter()
                .any(|config| config.text.contains("fix") || config.text.ends_with("js"));
        return Some(super::reads_if(default != "runs" && !is_configured));
    }
    // Their operands are packages, or patterns that the tool matches itself.
    let is_vague = |path: &&Value| {
        call.place.enter(path) == Place::start()
            || (path.kind == Kind::Literal
                && (path.text.contains(['*', '{']) || path.text.contains("...")))
    };
    if options.operands.is_empty()
        || options.operands.iter().any(is_vague)
        || matches!(call.name, "cargo" | "go")
    {
        return Some(Effect::WritesProject);
    }
    call.changes(options.operands.iter().copied(), Target::Tree);
    Some(Effect::WritesFiles)
}
