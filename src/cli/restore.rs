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
        let project = super::project()?;
        let resolver = Resolver { project: &project, cwd: &environment::current_dir()? };
        let mut paths = Vec::new();
        for given in self.paths {
            let spot = resolver.spots(&Target::File(given.clone()), false).pop();
            match spot.map(|spot| spot.place) {
                Some(
                    Place::Project(path) | Place::Workflow { path, .. } | Place::HookSettings(path),
                ) => paths.push(path),
                _ => bail!("`{given}` is not one of the project's files"),
            }
        }
        output::say(&engine::restore(&project, &paths)?.join("\n"));
        Ok(())
    }
}
