//! A project's workflow files.

use anyhow::{Result, bail};

use super::{Project, files};
use crate::project::git::Git;
use crate::project::system;
use crate::rules::run::Contract;
use crate::rules::workflow::{self, Workflow, closest};

pub const DEFAULT_FILE: &str = ".agnt/workflow.json";

pub struct Source {
    pub file: String,
    pub text: String,
    pub workflow: Workflow,
}

/// A workflow that is there and does not load, as its full diagnostic.
#[derive(Debug, Clone)]
pub struct Unusable(pub String);

impl std::fmt::Display for Unusable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Unusable {}

impl Source {
    pub fn parse(file: &str, text: String) -> Result<Self, Unusable> {
        let workflow = Workflow::parse(&text).map_err(|found| Unusable(found.render(file)))?;
        Ok(Self { file: file.to_owned(), text, workflow })
    }

    /// None if there is no such file. `shown` is its name in messages.
    pub fn read(path: &camino::Utf8Path, shown: &str) -> Result<Option<Self>, Unusable> {
        let unreadable = |why: String| Unusable(format!("error: cannot read {shown}: {why}"));
        match files::read_text(path, workflow::MAX_BYTES as u64)
            .map_err(|error| unreadable(format!("{error:#}")))?
        {
            Some(text) => Self::parse(shown, text).map(Some),
            None if path.is_symlink() => Err(unreadable("it is a link that leads nowhere".into())),
            None => Ok(None),
        }
    }

    pub fn contract(&self) -> Contract {
        Contract {
            name: self.workflow.name.clone(),
            version: self.workflow.version,
            hash: system::digest(&[self.text.as_bytes()]),
            file: self.file.clone(),
        }
    }

    /// Where the workflow of that name stands, from the project's root.
    pub fn file_of(name: Option<&str>) -> Result<String> {
        match name.map(|name| name.trim_end_matches(".json")) {
            None => Ok(DEFAULT_FILE.to_owned()),
            Some(name)
                if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) =>
            {
                bail!(
                    "`{name}` is not a workflow's name; give the NAME of .agnt/workflows/NAME.json"
                )
            }
            Some(name) => Ok(format!(".agnt/workflows/{name}.json")),
        }
    }
}

impl Project {
    pub fn default_workflow(&self) -> Result<Option<Source>, Unusable> {
        Source::read(&self.root.join(DEFAULT_FILE), DEFAULT_FILE)
    }

    pub fn workflow(&self, name: Option<&str>) -> Result<Source> {
        let file = Source::file_of(name)?;
        if let Some(source) = Source::read(&self.root.join(&file), &file)? {
            return Ok(source);
        }
        let names = self.workflow_names();
        match name.and_then(|name| closest(name, names.iter().map(String::as_str))) {
            Some(near) => bail!("there is no {file}; did you mean `{near}`?"),
            None if names.is_empty() => bail!("there is no {file}; `agnt init` writes a workflow"),
            None => bail!("there is no {file}; `--workflow` takes one of: {}", names.join(", ")),
        }
    }

    pub fn all_workflows(&self) -> Vec<Result<Source, Unusable>> {
        let named =
            self.workflow_names().into_iter().map(|name| format!(".agnt/workflows/{name}.json"));
        let files = [DEFAULT_FILE.to_owned()].into_iter().chain(named);
        files.filter_map(|file| Source::read(&self.root.join(&file), &file).transpose()).collect()
    }

    /// The workflows in `.agnt/workflows/`.
    pub fn workflow_names(&self) -> Vec<String> {
        let mut names: Vec<String> = files::entries(&self.root.join(".agnt/workflows"))
            .filter_map(|file| Some(file.file_name().strip_suffix(".json")?.to_owned()))
            .collect();
        names.sort();
        names
    }

    /// Whether a folder further down has a workflow. Git is asked only where agnt has been set up.
    pub fn has_package_with_workflow(&self) -> bool {
        self.has_any_trust()
            && Git::at(&self.root)
                .unignored(&["*/.agnt/workflow.json"])
                .is_ok_and(|listing| !listing.is_empty())
    }
}
