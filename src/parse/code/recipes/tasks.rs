//! Reads the tasks of tox, nox, Hatch, PDM, Poe, mise, Task, Composer and Rake, without evaluating
//! anything.

use serde_json::Value;

use crate::parse::code::paths::join;
use crate::parse::patterns::pattern;

/// The file that defines a task, and the task's command lines. A task that it calls is written as a
/// call.
pub fn body(
    runner: &str,
    directory: &str,
    name: &str,
    read: &dyn Fn(&str) -> Option<String>,
) -> Option<(String, String)> {
    let open = |file: &str| join(directory, file).and_then(|path| Some((read(&path)?, path)));
    let in_text = |files: &[&str], find: fn(&str, &str) -> Option<String>| {
        files
            .iter()
            .filter_map(|file| open(file))
            .find_map(|(text, path)| Some((path, find(&text, name)?)))
    };
    let in_table = |files: &[&str], table: &str, call: &str, name: &str| {
        files.iter().filter_map(|file| open(file)).find_map(|(text, path)| {
            let data = data(&path, &text)?;
            let tasks = data.pointer(table)?;
            let lines = lines(tasks.get(name)?, call).join("\n");
            let lines = lines.lines().map(|line| with_call(line.trim(), name, tasks, call));
            Some((path, lines.collect::<Vec<_>>().join("\n")))
        })
    };
    let project = ["pyproject.toml"];
    match runner {
        "composer" => in_table(&["composer.json"], "/scripts", "composer ", name),
        "hatch" => {
            let (environment, script) = name.split_once(':').unwrap_or(("default", name));
            let table = format!("/envs/{environment}/scripts");
            let call = format!("hatch run {environment}:");
            in_table(&["hatch.toml"], &table, &call, script)
                .or_else(|| in_table(&project, &format!("/tool/hatch{table}"), &call, script))
        }
        "mise" => in_table(&MISE_FILES, "/tasks", "mise run ", name).or_else(|| {
            let mut folders =
                ["mise-tasks", ".mise-tasks", ".mise/tasks", "mise/tasks", ".config/mise/tasks"]
                    .iter();
            folders
                .find_map(|folder| open(&format!("{folder}/{name}")))
                .map(|(text, path)| (path, text))
        }),
        "nox" => in_text(&["noxfile.py"], nox_session),
        "pdm" => in_table(&project, "/tool/pdm/scripts", "pdm run ", name),
        "poe" => in_table(&project, "/tool/poe/tasks", "poe ", name),
        "rake" => in_text(&["Rakefile"], rake_task),
        "task" => in_table(&TASKFILES, "/tasks", "task ", name),
        "tox" => in_text(&["tox.ini", "setup.cfg"], tox_environment).or_else(|| {
            [(&["tox.toml"], ""), (&project, "/tool/tox")].into_iter().find_map(|(files, table)| {
                in_table(files, &format!("{table}/env"), "", name)
                    .filter(|(_, body)| !body.is_empty())
                    .or_else(|| in_table(files, table, "", "env_run_base"))
            })
        }),
        _ => None,
    }
}

const MISE_FILES: [&str; 3] = ["mise.toml", ".mise.toml", ".config/mise.toml"];
const TASKFILES: [&str; 4] = ["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "Taskfile.dist.yml"];

/// A settings file in any of the usual formats.
pub fn data(path: &str, text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    match path.rsplit('.').next()? {
        "json" => serde_json::from_str(text).ok(),
        "toml" => toml::from_str(text).ok(),
        _ => serde_saphyr::from_str(text).ok(),
    }
}

/// These tools write a task as a line, a list of lines, or a table with either under one of a few
/// keys.
fn lines(task: &Value, call: &str) -> Vec<String> {
    match task {
        Value::String(line) => vec![line.clone()],
        Value::Array(parts) => parts.iter().flat_map(|part| lines(part, call)).collect(),
        Value::Object(keys) => {
            let under = |key: &str| keys.get(key).map_or(Vec::new(), |part| lines(part, call));
            let called = ["depends", "deps", "task", "ref"]
                .into_iter()
                .filter(|_| !call.is_empty())
                .flat_map(under);
            let called = called.map(|name| format!("{call}{}", name.trim_start_matches(call)));
            let own = ["cmd", "cmds", "shell", "run", "sequence", "composite"]
                .into_iter()
                .flat_map(under);
            // tox lists the words of each command.
            let commands = keys.get("commands").and_then(Value::as_array).into_iter().flatten();
            called.chain(own).chain(commands.map(|words| lines(words, call).join(" "))).collect()
        }
        _ => Vec::new(),
    }
}

fn with_call(line: &str, own_name: &str, tasks: &Value, call: &str) -> String {
    let line = line.trim_start_matches(['@', '-', ' ']);
    match line.split_whitespace().next() {
        Some(first) if first != own_name && tasks.get(first).is_some() => format!("{call}{line}"),
        _ => line.to_owned(),
    }
}

fn tox_environment(text: &str, name: &str) -> Option<String> {
    let commands = |header: &str| {
        let section = text.lines().skip_while(|line| line.trim() != header).skip(1);
        let section = section.take_while(|line| !line.starts_with('['));
        let mut value = section.skip_while(|line| !pattern!(r"^commands\s*[=:]").is_match(line));
        let first = value.next()?.split_once(['=', ':'])?.1;
        let rest = value.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '#']));
        Some(std::iter::once(first).chain(rest).map(str::trim).collect::<Vec<_>>().join("\n"))
    };
    commands(&format!("[testenv:{name}]")).or_else(|| commands("[testenv]"))
}

/// With no name, nox runs every session.
fn nox_session(text: &str, name: &str) -> Option<String> {
    let name = name.split(['-', '(']).next().unwrap_or(name);
    let function = match name {
        "" => text,
        _ => text.split("\ndef ").find(|function| function.starts_with(&format!("{name}(")))?,
    };
    let runs = pattern!(r"\.run\(([^)]*)").captures_iter(function);
    let words = |arguments: &str| {
        let words =
            pattern!(r#"["']([^"']*)["']"#).captures_iter(arguments).map(|word| word[1].to_owned());
        words.collect::<Vec<_>>().join(" ")
    };
    Some(runs.map(|run| words(&run[1])).collect::<Vec<_>>().join("\n"))
}

/// A Rakefile is a program, so only the libraries' well-known test tasks are told.
fn rake_task(text: &str, name: &str) -> Option<String> {
    let is_about_tests =
        matches!(name, "" | "default") || name.starts_with("test") || name.starts_with("spec");
    let runner = [("RSpec::Core::RakeTask", "rspec"), ("TestTask", "minitest")];
    runner
        .into_iter()
        .find(|(sign, _)| is_about_tests && text.contains(sign))
        .map(|(_, runner)| runner.into())
}
