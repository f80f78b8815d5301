//! `agnt restore`.

use anyhow::{Result, bail};

use super::output;
use crate::engine;
use crate::parse::shell::Target;
use crate::project::store::Resolver;
use crate::project::system::environment;
use crate::rules::policy::{Place, Resolve};

/// Undo a change that the state does not allow; a copy is kept with the run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agnt restore Makefile docs/")]
pub struct Arguments {
    /// Files, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (project, cwd) = (super::project()?, environment::current_dir()?);
        let resolver = Resolver { project: &project, cwd: &cwd };
        let in_project = |path: &String| match resolver
            .spots(&Target::File(path.clone()), false)
            .pop()
            .map(|spot| spot.place)
        {
            Some(
                Place::Project(path) | Place::Workflow { path, .. } | Place::HookSettings(path),
            ) => Ok(path),
            _ => bail!("`{path}` is not one of the project's files"),
        };
        let paths: Vec<String> = self.paths.iter().map(in_project).collect::<Result<_>>()?;
        output::say(&engine::restore(&project, &paths)?.join("\n"));
        Ok(())
    }
}
