//! `agnt install` and `agnt uninstall`.

use anyhow::{Context, Result, bail};

use super::{ExitCode, FAILURE, SUCCESS, output, verb};
use crate::engine::remove;
use crate::hosts::install::{self, Site};
use crate::hosts::session;
use crate::project::store::Project;
use crate::project::system::environment;
use crate::report::setup;
use crate::rules::workflow::Agent;

#[derive(clap::Args)]
pub struct Arguments {
    /// Default: every agent that is found
    #[arg(value_name = "HOST", ignore_case = true)]
    hosts: Vec<Agent>,
    /// In your own settings, for every project
    #[arg(long)]
    user: bool,
}

impl Arguments {
    pub fn install(self) -> Result<ExitCode> {
        let project = project("install")?;
        let hosts = self.chosen(|host| install::is_present(host, &project));
        if hosts.is_empty() {
            let names: Vec<_> = install::agents().map(Agent::name).collect();
            bail!("no agent was found; name one: `agnt install {}`", names.join("|"));
        }
        let code = self.each(&project, &hosts, |site, file| {
            let done = if site.install()? {
                "added agnt's hooks to"
            } else {
                "agnt's hooks are already in"
            };
            output::say(&format!("✓ {}: {done} {file}", site.host.name()));
            if let Some(step) = site.next_step() {
                output::say(&format!("  {step}"));
            }
            Ok(())
        });
        if environment::find_program("agnt").is_none() {
            output::warn(
                "`agnt` is not on PATH, where the hooks look for it, so nothing is enforced yet",
            );
        }
        if install::agents().any(|host| hosts.contains(&host)) && code == SUCCESS {
            output::say(match self.user || !project.all_workflows().is_empty() {
                true => "Start a new session; `agnt doctor` then tells whether the hooks fire.",
                false => "Next: `agnt init` writes a workflow. Until then the hooks do nothing.",
            });
        }
        Ok(code)
    }

    pub fn uninstall(self) -> Result<ExitCode> {
        let mut has_removed = false;
        let code = self.each(&project("uninstall")?, &self.chosen(|_| true), |site, file| {
            if site.uninstall()? {
                has_removed = true;
                output::say(&format!("✓ {}: removed agnt's hooks from {file}", site.host.name()));
            }
            Ok(())
        });
        if !has_removed && code == SUCCESS {
            output::say(match self.user {
                true => "Your own settings hold no hooks that `agnt install --user` wrote.",
                false => {
                    "This project holds no hooks that `agnt install` wrote; `--user` looks in your \
                     own settings."
                }
            });
        }
        Ok(code)
    }

    fn chosen(&self, by_default: impl Fn(Agent) -> bool) -> Vec<Agent> {
        match self.hosts.is_empty() {
            true => install::agents().filter(|host| by_default(*host)).collect(),
            false => self.hosts.clone(),
        }
    }

    /// One host's broken file does not keep the others from their turn.
    fn each(
        &self,
        project: &Project,
        hosts: &[Agent],
        mut act: impl FnMut(&Site, &str) -> Result<()>,
    ) -> ExitCode {
        let mut code = SUCCESS;
        for &host in hosts {
            if let Some(why) = install::why_impossible(host) {
                output::say(why);
                continue;
            }
            let site =
                if self.user { Site::of_user(host) } else { Ok(Site::of_project(host, project)) };
            let done = site.and_then(|site| {
                let file = project.relative(&site.path);
                act(&site, &file).with_context(|| format!("{file} is left as it is"))
            });
            if let Err(error) = done {
                output::error(&error);
                code = FAILURE;
            }
        }
        code
    }
}

pub fn remove_everything() -> Result<ExitCode> {
    if session::is_agents_shell() {
        bail!(
            "`uninstall --all` is for a person, and this is an agent's shell. Use a terminal of \
             your own"
        );
    }
    let results = remove::everything(&project("uninstall")?)?;
    for result in &results {
        match result {
            Ok(done) => output::say(&format!("✓ {done}")),
            Err(error) => output::error(error),
        }
    }
    output::say(&setup::after_removal(&environment::own_program()?));
    Ok(if results.iter().all(Result::is_ok) { SUCCESS } else { FAILURE })
}

fn project(verb: &str) -> Result<Project> {
    let project = super::project_or_checkout()?;
    // That message names a slash command, and these verbs have none.
    if verb::refuse_owning_agent(&project, verb).is_err()
        && (project.load().is_ok() || session::is_agents_shell())
    {
        bail!(
            "`{verb}` is for a person while a run is active, and this is the agent's shell. Use a \
             terminal of your own"
        );
    }
    Ok(project)
}
