//! Fills a template in with a project's checks.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use crate::parse::shell::runner_of;
use crate::rules::survey::{Found, Role};

pub fn fill(
    template: &str,
    schema: &str,
    checks: &[Found],
    setup: Option<String>,
) -> Result<String> {
    let mut body: Map<String, Value> =
        serde_json::from_str(template).context("a built-in template is not JSON")?;
    if let Some(setup) = setup {
        body.shift_insert(body.len() - 1, "setup".into(), setup.into());
    }
    let whole = [("$schema".to_owned(), schema.into())].into_iter().chain(body).collect();
    Ok(lay_out(&substitute(Value::Object(whole), checks), 0) + "\n")
}

fn substitute(value: Value, checks: &[Found]) -> Value {
    match value {
        Value::Array(items) => items.into_iter().flat_map(|item| expand(item, checks)).collect(),
        Value::Object(keys) => {
            keys.into_iter().map(|(key, value)| (key, substitute(value, checks))).collect()
        }
        other => other,
    }
}

/// An item of a list that has a placeholder stands for one item for each such command, and so
/// perhaps for none.
fn expand(item: Value, checks: &[Found]) -> Vec<Value> {
    let of_role = |role: Role| checks.iter().filter(move |check| check.role == role);
    let others = || checks.iter().filter(|check| check.role != Role::Tests);
    let commands = |checks: &mut dyn Iterator<Item = &Found>, spell: fn(&str) -> String| {
        let commands: indexmap::IndexSet<String> =
            checks.map(|check| spell(&check.choice.command)).collect();
        commands.into_iter().map(Value::from).collect()
    };
    match &item {
        Value::String(text) if text == "{{test}}" => {
            commands(&mut of_role(Role::Tests), str::to_owned)
        }
        Value::String(text) if text == "{{lint}}" => {
            commands(&mut others().filter(|check| !check.is_a_trial()), str::to_owned)
        }
        Value::String(text) if text == "{{runner}}" => {
            commands(&mut of_role(Role::Tests), runner_of)
        }
        Value::Object(keys) if item["tests"] == "{{test}}" => {
            of_role(Role::Tests).map(|found| check(keys, found, checks)).collect()
        }
        Value::Object(keys) if item["run"] == "{{lint}}" => {
            others().map(|found| check(keys, found, checks)).collect()
        }
        Value::Object(keys) if keys.contains_key("declared_tests") => {
            let folders: BTreeSet<&str> =
                of_role(Role::Tests).map(|found| found.dir.as_str()).collect();
            let only = folders.first().filter(|dir| folders.len() == 1 && !dir.is_empty());
            let keys =
                keys.clone().into_iter().chain(only.map(|dir| ("dir".into(), (*dir).into())));
            vec![substitute(keys.collect::<Map<_, _>>().into(), checks)]
        }
        _ => vec![substitute(item, checks)],
    }
}

/// None where the command says more, or tells two checks apart.
fn name(found: &Found, all: &[Found]) -> Option<String> {
    let first = all.iter().find(|other| other.role == found.role && other.label == found.label)?;
    match (found.role, &found.label) {
        _ if !std::ptr::eq(first, found) => None,
        // It may be any script whose name says that it checks something.
        (Role::Lint, _) if found.runs_in_copy => None,
        (Role::Required, _) | (Role::Tests, None) => None,
        (role, Some(label)) => Some(format!("{} ({label})", role.name())),
        (role, None) => Some(role.name().into()),
    }
}

fn check(model: &Map<String, Value>, found: &Found, all: &[Found]) -> Value {
    let reads_results =
        found.role == Role::Tests && (found.choice.is_readable || model.contains_key("expect"));
    let kind = if reads_results || found.role == Role::App { found.role.name() } else { "run" };
    let mut check = Map::new();
    check.insert(kind.into(), found.choice.command.clone().into());
    check.extend(name(found, all).map(|name| ("name".into(), name.into())));
    let is_own = |key: &String| {
        key == "tests" || key == "run" || (key == "name" && found.role != Role::Tests)
    };
    check.extend(model.clone().into_iter().filter(|(key, _)| !is_own(key)));
    if found.runs_in_copy {
        check.insert("copy".into(), true.into());
    }
    if !found.dir.is_empty() {
        check.insert("dir".into(), found.dir.clone().into());
    }
    // Only the package that got the new test has to be red. Any package may be broken by a change
    // to another.
    if model.contains_key("expect")
        && !found.foreign.is_empty()
        && let Value::Array(when) = check.entry("when").or_insert(json!(["**"]))
    {
        when.extend(found.foreign.iter().map(|glob| format!("!{glob}").into()));
    }
    if reads_results && !found.known_failures.is_empty() {
        check.insert("known_failures".into(), found.known_failures.clone().into());
    }
    check.into()
}

/// As a person would write it: whatever is short stays on one line.
fn lay_out(value: &Value, depth: usize) -> String {
    let (open, close, parts): (_, _, Vec<String>) = match value {
        Value::Array(items) => {
            ("[", "]", items.iter().map(|item| lay_out(item, depth + 1)).collect())
        }
        Value::Object(keys) => (
            "{",
            "}",
            keys.iter()
                .map(|(key, item)| {
                    format!("{}: {}", Value::from(key.as_str()), lay_out(item, depth + 1))
                })
                .collect(),
        ),
        other => return other.to_string(),
    };
    let line = parts.join(", ");
    let space = if value.is_object() { " " } else { "" };
    if line.len() + depth * 2 < 90 && !line.contains('\n') {
        return format!("{open}{space}{line}{space}{close}");
    }
    let indent = "  ".repeat(depth);
    format!("{open}\n{indent}  {}\n{indent}{close}", parts.join(&format!(",\n{indent}  ")))
}
