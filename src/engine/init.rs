//! `agnt init`: a template, filled in with the project's own commands.

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};

use super::detect::{self, Commands, Surroundings};
use super::{Standing, open};
use crate::proof::command::runner_of;
use crate::report::text::listed;
use crate::shell;
use crate::store::{Project, Source, files};
use crate::system::environment;
use crate::system::git::{self, Git};
use crate::workflow::{self, closest};

macro_rules! templates {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../.agnt-templates/", $name, ".json")))),*]
    };
}

pub const TEMPLATES: &[(&str, &str)] =
    templates!("default" "guard" "feature" "development" "strict" "fix-loop" "seatbelt" "tdd" "migration" "pipeline");

const SCHEMA_FILE: &str = "workflow.schema.json";

#[derive(Default)]
pub struct Request {
    pub template: Option<String>,
    pub test: Option<String>,
    pub workflow: Option<String>,
    pub force: bool,
}

impl Surroundings for Project {
    fn read(&self, path: &str) -> Option<String> {
        let bytes = files::read(&self.root.join(path), 64 << 20).ok()??;
        Some(workflow::encoding::decode(&bytes).unwrap_or_default())
    }

    fn has_program(&self, name: &str) -> bool {
        environment::find_program(name).is_some()
    }

    fn has_python_tests(&self) -> bool {
        let files = [".", "tests", "test"]
            .into_iter()
            .flat_map(|folder| self.root.join(folder).read_dir_utf8().into_iter().flatten().flatten());
        files.into_iter().any(|file| {
            file.file_name().ends_with("_test.py")
                || (file.file_name().starts_with("test_") && file.file_name().ends_with(".py"))
        })
    }
}

/// Writes the workflow, and returns what to tell the person.
pub fn init(project: &Project, request: Request, by_person: bool) -> Result<String> {
    let name = request.template.as_deref().unwrap_or("default");
    let names = || TEMPLATES.iter().map(|template| template.0);
    let Some((_, template)) = TEMPLATES.iter().find(|template| template.0.eq_ignore_ascii_case(name)) else {
        let near = closest(name, names()).map_or(String::new(), |near| format!("did you mean `{near}`? "));
        bail!("there is no template `{name}`; {near}The templates are {}", listed(names()));
    };
    let file = Source::file_of(request.workflow.as_deref())?;
    let path = project.root.join(&file);
    let exists = path.symlink_metadata().is_ok();
    if exists && !request.force {
        if by_person {
            project.trust()?;
        }
        write_schema(project)?;
        bail!("{file} exists already, and is left as it is; `agnt init --force` replaces it");
    }
    let mut commands = detect::commands(project);
    if let Some(test) = request.test {
        if let Some(why) = shell::no_op(&test) {
            bail!("`{test}` could never fail, so it is no test command: {why}");
        }
        commands.test = Some(test);
    }
    if commands.test.is_none() && (template.contains("\"expect\"") || template.contains("{{runner}}")) {
        bail!("no test command was found, and the `{name}` template is built on one; give it with `--test CMD`");
    }
    let is_readable = commands.test.as_ref().is_some_and(|test| detect::is_readable(test, project));
    let schema = if request.workflow.is_some() { format!("../{SCHEMA_FILE}") } else { format!("./{SCHEMA_FILE}") };
    let source = Source::parse(&file, fill(template, &schema, &commands, is_readable)?)?;

    let is_running = matches!(open(project), Ok(Standing::Active(_)));
    project.folder(file.rsplit_once('/').map_or(".agnt", |(folder, _)| folder))?;
    let kept = exists
        .then(|| files::move_aside(&path, &project.folder(".agnt/runs")?.join("replaced-workflow.json")))
        .transpose()?;
    files::replace(&path, source.text.as_bytes())?;
    write_schema(project)?;
    // An agent may trust what it had agnt write just now, but not the other workflows of a clone.
    if by_person || (!exists && project.workflow_names().is_empty() && request.workflow.is_none()) {
        project.trust()?;
    }
    let mut lines = describe(&source, &commands, is_readable);
    lines.extend(commands.test.iter().filter(|test| is_readable && finds_no_tests(project, test)).map(|test| {
        format!(
            "warning: `{test}` has no test to run yet, so no change to the code is accepted until one is added.\n\
             \x20        To go by its exit code instead, change \"tests\" to \"run\" in {file}."
        )
    }));
    lines.extend(kept.map(|kept| format!("The old workflow is kept as {}.", project.relative(&kept))));
    lines.extend(is_running.then(|| "The run in progress keeps the workflow that it began with.".to_owned()));
    lines.extend(
        project
            .checkout
            .is_none()
            .then(|| "warning: this is no git repository, so agnt cannot compare trees. Run `git init`.".to_owned()),
    );
    lines.push(next_steps(&source, request.workflow.as_deref()));
    Ok(lines.join("\n"))
}

fn finds_no_tests(project: &Project, command: &str) -> bool {
    let listing = Git::at(&project.root).bytes(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    listing.is_ok_and(|listing| {
        let files: Vec<String> =
            git::entries(&listing).map(|path| String::from_utf8_lossy(path).into_owned()).collect();
        detect::finds_no_tests(command, &files, project)
    })
}

pub fn write_schema(project: &Project) -> Result<()> {
    files::replace(&project.folder(".agnt")?.join(SCHEMA_FILE), workflow::schema().as_bytes())
}

fn describe(source: &Source, commands: &Commands, is_readable: bool) -> Vec<String> {
    let workflow = &source.workflow;
    let path: Vec<&str> = workflow.main_path().into_iter().map(|id| workflow[id].name.as_str()).collect();
    let mut lines = vec![format!("Wrote {} (template `{}`): {}", source.file, workflow.name, path.join(" → "))];
    lines.push(match &commands.test {
        Some(test) if is_readable => format!("  tests: {test}"),
        Some(test) => format!("  tests: {test} (by exit code only, since agnt may not be able to read its output)"),
        None => "warning: no test command was found, so NO TESTS WILL BE RUN before work is accepted.\n\
                 \x20        Give one: agnt init --force --test 'COMMAND'"
            .to_owned(),
    });
    lines.extend(
        commands
            .lint
            .iter()
            .filter(|lint| workflow.checks().any(|check| check.kind.exec().is_some_and(|exec| exec.command == **lint)))
            .map(|lint| format!("  lint:  {lint}")),
    );
    lines
}

fn next_steps(source: &Source, name: Option<&str>) -> String {
    let begin = match (name, source.workflow.start) {
        (Some(name), _) => {
            format!("Begin a run: `agnt start --workflow {name} TASK`, or `agnt run --workflow {name} TASK`.")
        }
        (None, workflow::StartMode::Manual) => {
            "Begin a run: `agnt run TASK`, or `/agnt:start TASK` in a session.".to_owned()
        }
        (None, _) => "Work as usual: a run begins at the agent's first change. `agnt state` shows it.".to_owned(),
    };
    format!(
        "\nNext:\n  1. Read {}, and commit it.\n  2. Register the hook, unless the plugin is installed: `agnt install`.\n  3. {begin}",
        source.file
    )
}

fn fill(template: &str, schema: &str, commands: &Commands, is_readable: bool) -> Result<String> {
    let body: Map<String, Value> = serde_json::from_str(template).context("a built-in template is not JSON")?;
    let whole = [("$schema".to_owned(), schema.into())].into_iter().chain(body).collect();
    let filled = substitute(Value::Object(whole), commands, is_readable).context("a built-in template is empty")?;
    Ok(lay_out(&filled, 0) + "\n")
}

/// None for a value that needs a command which the project lacks; its list then goes without it.
fn substitute(value: Value, commands: &Commands, is_readable: bool) -> Option<Value> {
    match value {
        Value::String(text) => match text.as_str() {
            "{{test}}" => commands.test.clone().map(Into::into),
            "{{lint}}" => commands.lint.clone().map(Into::into),
            "{{runner}}" => commands.test.as_deref().map(runner_of).map(Into::into),
            _ => Some(text.into()),
        },
        Value::Array(items) => {
            Some(items.into_iter().filter_map(|item| substitute(item, commands, is_readable)).collect())
        }
        Value::Object(keys) => {
            let falls_back = !is_readable && !keys.contains_key("expect");
            let entry = |(key, value): (String, Value)| {
                let key = if key == "tests" && value.is_string() && falls_back { "run".to_owned() } else { key };
                Some((key, substitute(value, commands, is_readable)?))
            };
            keys.into_iter().map(entry).collect::<Option<Map<_, _>>>().map(Value::Object)
        }
        other => Some(other),
    }
}

/// As a person would write it: whatever is short stays on one line.
fn lay_out(value: &Value, depth: usize) -> String {
    let (open, close, parts): (_, _, Vec<String>) = match value {
        Value::Array(items) => ("[", "]", items.iter().map(|item| lay_out(item, depth + 1)).collect()),
        Value::Object(keys) => (
            "{",
            "}",
            keys.iter()
                .map(|(key, item)| format!("{}: {}", Value::from(key.as_str()), lay_out(item, depth + 1)))
                .collect(),
        ),
        other => return other.to_string(),
    };
    let (line, space) = (parts.join(", "), if value.is_object() { " " } else { "" });
    if line.len() + depth * 2 < 90 && !line.contains('\n') {
        return format!("{open}{space}{line}{space}{close}");
    }
    let indent = "  ".repeat(depth);
    format!("{open}\n{indent}  {}\n{indent}{close}", parts.join(&format!(",\n{indent}  ")))
}
