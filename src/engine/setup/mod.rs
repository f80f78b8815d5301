//! `agnt init`: a template, filled in with the project's own commands.

mod backup;
mod detect;
mod in_copy;
mod template;
mod trying;

use anyhow::{Result, bail};
use camino::Utf8Path;

use self::detect::{Surroundings, Survey};
use super::{Opened, open};
use crate::gate::Watch;
use crate::hosts::install as hooks;
use crate::parse::shell;
use crate::project::git::{self, Git};
use crate::project::store::{Project, Source, files};
use crate::project::system::{confinement, environment};
use crate::report::setup;
use crate::report::text::listed;
use crate::rules::survey::{Found, LeftOut, Role, Why};
use crate::rules::workflow::{self, closest};

macro_rules! templates {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../../.agnt-templates/", $name, ".json")))),*]
    };
}

pub const TEMPLATES: &[(&str, &str)] = templates!("default" "guard" "feature" "development" "strict" "fix-loop" "seatbelt" "tdd" "migration" "pipeline" "deploy");

const SCHEMA_FILE: &str = "workflow.schema.json";

#[derive(Default)]
pub struct Request {
    pub template: Option<String>,
    pub test: Option<String>,
    pub workflow: Option<String>,
    pub force: bool,
}

/// Whom `init` works for, and whether it runs what it has chosen.
pub struct Caller<'a> {
    pub is_person: bool,
    pub is_in_session: bool,
    pub trying: Option<Trying<'a>>,
}

pub struct Trying<'a> {
    pub watch: &'a Watch<'a>,
    pub on_result: &'a dyn Fn(&str),
    /// Asked whether tests that are red already may stay so.
    pub excuses: &'a dyn Fn(&str) -> bool,
}

struct Folder<'a> {
    root: &'a Utf8Path,
    files: Vec<String>,
}

impl<'a> Folder<'a> {
    /// Without git, only the top and the folders of tests are looked at.
    fn of(project: &'a Project) -> Self {
        let root = &project.root;
        let files = match Git::at(root).unignored(&[]) {
            Ok(listing) => git::entries(&listing)
                .map(|path| String::from_utf8_lossy(path).into_owned())
                .collect(),
            Err(_) => {
                let entries = ["", "src", "test", "tests"]
                    .iter()
                    .flat_map(|folder| root.join(folder).read_dir_utf8());
                entries.flatten().flatten().map(|entry| project.relative(entry.path())).collect()
            }
        };
        Self { root, files }
    }
}

impl Surroundings for Folder<'_> {
    fn files(&self) -> &[String] {
        &self.files
    }

    fn read(&self, path: &str) -> Option<String> {
        let bytes = files::read(&self.root.join(path), 64 << 20).ok()??;
        Some(workflow::encoding::decode(&bytes).unwrap_or_default())
    }

    fn has_program(&self, name: &str) -> bool {
        if name.starts_with("./") {
            self.root.join(name).is_file()
        } else {
            environment::find_program(name).is_some()
        }
    }
}

/// Writes the workflow, and returns what to tell the person.
pub fn init(project: &Project, request: Request, caller: &Caller) -> Result<String> {
    let name = request.template.as_deref().unwrap_or("default");
    let names = || TEMPLATES.iter().map(|template| template.0);
    let Some((_, template)) =
        TEMPLATES.iter().find(|template| template.0.eq_ignore_ascii_case(name))
    else {
        let near =
            closest(name, names()).map_or(String::new(), |near| format!("did you mean `{near}`? "));
        bail!("there is no template `{name}`; {near}The templates are {}", listed(names()));
    };
    let file = Source::file_of(request.workflow.as_deref())?;
    let path = project.root.join(&file);
    let exists = path.symlink_metadata().is_ok();
    if exists && !request.force {
        if caller.is_person {
            project.trust()?;
        }
        write_schema(project)?;
        bail!("{file} exists already, and is left as it is; `agnt init --force` replaces it");
    }
    if let Some(test) = &request.test
        && let Some(why) = shell::no_op(test)
    {
        bail!("`{test}` could never fail, so it is no test command: {why}");
    }
    let folder = Folder::of(project);
    let Survey { mut checks, gaps, mut left_out } =
        detect::survey(&folder, request.test.as_deref());
    if !template.contains("{{lint}}") {
        checks.retain(|check| check.role == Role::Tests);
        left_out.clear();
    }
    left_out.extend(without_trials(project, &mut checks, caller));
    let has_tests = checks.iter().any(|check| check.role == Role::Tests);
    if !has_tests && (template.contains("\"expect\"") || template.contains("{{runner}}")) {
        bail!(
            "no test command was found, and the `{name}` template is built on one; give it with \
             `--test CMD`"
        );
    }
    let invocation = invocation(&request, caller);
    let folders: Vec<&str> = checks.iter().map(|check| check.dir.as_str()).collect();
    let setup = detect::setup::command(&folder, &folders);
    let remarks = match &caller.trying {
        Some(trying) => {
            trying::try_all(project, &mut checks, setup.as_deref(), trying, &invocation)?
        }
        None => {
            Vec::from_iter((has_tests || !left_out.is_empty()).then(|| setup::untried(&invocation)))
        }
    };
    let schema = format!("{}/{SCHEMA_FILE}", if request.workflow.is_some() { ".." } else { "." });
    let source = Source::parse(&file, template::fill(template, &schema, &checks, setup)?)?;

    let is_running = matches!(open(project), Ok(Opened::Active(_)));
    project.folder(file.rsplit_once('/').map_or(".agnt", |(folder, _)| folder))?;
    let kept = exists
        .then(|| {
            files::move_aside(&path, &project.folder(".agnt/runs")?.join("replaced-workflow.json"))
        })
        .transpose()?;
    files::replace(&path, source.text.as_bytes())?;
    write_schema(project)?;
    if caller.is_person {
        project.trust()?;
    } else if !exists && project.workflow_names().is_empty() && request.workflow.is_none() {
        // An agent may trust what it had agnt write just now, but not the other workflows of a
        // clone.
        project.trust_written(&source)?;
    }
    let mut lines = [
        setup::written(&file, &source.workflow, &checks),
        setup::gaps(&gaps, &file),
        setup::left_out(&left_out, &file),
        remarks,
    ]
    .concat();
    lines.extend(
        kept.map(|kept| format!("The old workflow is kept as {}.", project.relative(&kept))),
    );
    lines.extend(
        is_running.then(|| "The run in progress keeps the workflow that it began with.".to_owned()),
    );
    lines.extend(project.checkout.is_none().then(|| {
        "warning: this is no git repository, so agnt cannot compare trees. Run `git init`."
            .to_owned()
    }));
    let has_hook = caller.is_in_session || hooks::has_hooks_anywhere(project);
    lines.push(setup::next_steps(
        &file,
        source.workflow.start,
        request.workflow.as_deref(),
        has_hook,
    ));
    Ok(lines.join("\n"))
}

/// Takes out the checks that need a copy, where there can be none, and an app that will not be
/// tried.
fn without_trials(project: &Project, checks: &mut Vec<Found>, caller: &Caller) -> Vec<LeftOut> {
    if !checks.iter().any(Found::is_a_trial) {
        return Vec::new();
    }
    let is_unconfined = project.allows_unconfined();
    let no_trials = match &project.checkout {
        None => Some("this is no git repository".to_owned()),
        Some(_) if is_unconfined => None,
        Some(_) => confinement::why_unavailable()
            .map(|why| format!("trials cannot be confined here: {why}")),
    };
    let why = |check: &Found| match &no_trials {
        Some(why) if check.is_a_trial() => Some(Why::NoTrials(why.clone())),
        // An app, or a script of which only the name is known, could then change real data.
        None if is_unconfined && check.is_a_trial() && check.role != Role::Build => {
            Some(Why::NoTrials("trials are not confined here".into()))
        }
        None if check.role == Role::App && caller.trying.is_none() => Some(Why::NotTried),
        _ => None,
    };
    let left_out = checks.extract_if(.., |check| why(check).is_some()).filter_map(|check| {
        Some(LeftOut {
            why: why(&check)?,
            command: check.choice.command,
            dir: check.dir,
            source: check.choice.source,
        })
    });
    left_out.collect()
}

/// The call that would write this same workflow again.
fn invocation(request: &Request, caller: &Caller) -> String {
    let options =
        [("template", &request.template), ("workflow", &request.workflow), ("test", &request.test)];
    let options = options
        .into_iter()
        .filter_map(|(name, value)| Some(format!(" --{name} {}", shell::quote(value.as_ref()?))));
    std::iter::once(if caller.is_in_session { "/agnt:init" } else { "agnt init" }.to_owned())
        .chain(options)
        .collect()
}

pub fn write_schema(project: &Project) -> Result<()> {
    files::replace(&project.folder(".agnt")?.join(SCHEMA_FILE), workflow::schema().as_bytes())
}
