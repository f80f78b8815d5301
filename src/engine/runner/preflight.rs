//! Looks for what a run will need before it starts, since nobody will be there when it is missed.

use crate::gate;
use crate::hosts::{self, headless};
use crate::project::git::Git;
use crate::project::store::Project;
use crate::project::system::environment;
use crate::report::text::one_line;
use crate::rules::run::{Driver, Status};
use crate::rules::workflow::needs::{self, Need, Needed};
use crate::rules::workflow::{Agent, Workflow};

#[derive(Default)]
pub struct Preflight {
    /// Without these the run could not be accepted.
    pub lacks: Vec<String>,
    /// It may get by without these.
    pub warnings: Vec<String>,
    lacks_agent: bool,
}

impl Preflight {
    pub fn of(
        project: &Project,
        workflow: &Workflow,
        driver: &Driver,
        is_in_worktree: bool,
    ) -> Self {
        let mut preflight = Self::default();
        if driver.agent_cmd.is_none() {
            preflight.lacks =
                lacking_agents(workflow, driver.agent.unwrap_or(hosts::DEFAULT_AGENT));
            preflight.lacks_agent = !preflight.lacks.is_empty();
        }
        for Needed { need, by, is_certain } in &needs::of(workflow, is_in_worktree) {
            let list = if *is_certain { &mut preflight.lacks } else { &mut preflight.warnings };
            list.extend(
                lacking(project, need).map(|what| format!("For {}: {what}", one_line(by, 200))),
            );
        }
        preflight
    }

    /// The status in which the run would have halted.
    pub fn status(&self) -> Status {
        if self.lacks_agent { Status::Blocked } else { Status::Undetermined }
    }
}

fn lacking_agents(workflow: &Workflow, usual: Agent) -> Vec<String> {
    let first = workflow[workflow.initial].agent.unwrap_or(usual);
    let mut seen = Vec::new();
    let mut lacks = Vec::new();
    for state in workflow.states().iter().filter(|state| !state.kind.is_end()) {
        let agent = state.agent.unwrap_or(usual);
        if seen.contains(&agent) {
            continue;
        }
        seen.push(agent);
        let mut what = lacking_program(hosts::of(agent).programs);
        // The first agent says so itself, before any work is done.
        if what.is_none() && agent != first {
            what = headless::lacking_login(agent)
                .map(|cure| format!("{} is not logged in. Run `{cure}`.", agent.name()));
        }
        lacks.extend(
            what.map(|what| format!("For the state `{}`: {what}", one_line(&state.name, 80))),
        );
    }
    lacks
}

fn lacking_program(names: &[&str]) -> Option<String> {
    let is_missing = names.iter().all(|name| environment::find_program(name).is_none());
    is_missing.then(|| format!("`{}` is not installed, or not on PATH.", names.join("` or `")))
}

fn lacking(project: &Project, need: &Need) -> Option<String> {
    match need {
        Need::Program(_) => lacking_program(&need.programs()),
        // The run may make a file, and the flags have their say in which agents are needed.
        Need::File(_) | Need::Agent(_) => None,
        Need::Variable(name) => {
            environment::var(name).is_none().then(|| format!("`{name}` is not set."))
        }
        Need::GitHub => {
            environment::find_program("gh").and_then(|_| gate::lacking_for_github(&project.root))
        }
        Need::Push => gate::lacking_for_push(&project.root),
        Need::Committer => Git::at(&project.root)
            .ask(&["var", "GIT_COMMITTER_IDENT"])
            .is_none()
            .then(|| "git does not know who commits. Set `user.name` and `user.email`.".into()),
        Need::OwnAddress => {
            Some("its URL is the template's. Put your service's in the workflow.".into())
        }
    }
}
