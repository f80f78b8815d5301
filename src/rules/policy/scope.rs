//! What the owner of a run may change in its present state.

use super::{Decision, Place, Reach, Rule, Spot, names_kind};
use crate::rules::run::{Run, StrayKind};
use crate::rules::workflow::{Globs, State, ToolKind, Workflow, WriteScope};

/// What tools drop beside the code. It is left out of the tree, and clearing it is routine.
pub const CACHES: [&str; 6] =
    ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".coverage", ".DS_Store"];

pub struct Scope<'a> {
    pub state: &'a State,
    /// The state's `write`, with `@receipt` filled in; none means anywhere.
    pub write: Option<Globs>,
    /// Under `agnt run` nobody answers permission prompts, so only these further commands run.
    pub granted: Option<&'a [String]>,
    /// Files outside `write` that may be written, since git has left a conflict in them.
    pub conflicts: Vec<String>,
    protect: &'a Globs,
    scripts: &'a [String],
}

impl<'a> Scope<'a> {
    pub fn new(workflow: &'a Workflow, state: &'a State, run: &'a Run) -> Self {
        let write = match &state.write {
            WriteScope::Anywhere => None,
            WriteScope::Only { globs, receipt } => {
                let mut globs = globs.clone();
                for pattern in run.memory.receipt_scope.iter().flatten().filter(|_| *receipt) {
                    // The receipt check has refused bad globs, and leaving one out only narrows the
                    // scope.
                    globs.push(pattern).ok();
                }
                Some(globs)
            }
        };

        let driver = run
            .driver
            .as_ref()
            .filter(|driver| run.is_driven() && !driver.allow_all && driver.agent_cmd.is_none());
        Self {
            state,
            write,
            granted: driver.map(|driver| driver.allow.as_slice()),
            conflicts: Vec::new(),
            protect: &workflow.protect,
            scripts: &run.memory.scripts,
        }
    }

    pub fn of(workflow: &'a Workflow, run: &'a Run) -> Self {
        Self::new(workflow, run.state(workflow), run)
    }

    /// Why `path` may not differ, if it may not.
    pub fn forbids(&self, path: &str) -> Option<StrayKind> {
        match Place::in_project(path.to_owned(), true) {
            Place::Handoff => None,
            Place::Project(_) if !self.protects(path) => {
                let is_outside = self.write.as_ref().is_some_and(|globs| !globs.matches(path));
                is_outside.then_some(StrayKind::OutsideScope)
            }
            _ => Some(StrayKind::Protected),
        }
    }

    pub(super) fn has_limits(&self) -> bool {
        let commands = &self.state.commands;
        self.write.is_some()
            || self.granted.is_some()
            || commands.allow.is_some()
            || !(commands.deny.is_empty()
                && commands.ask.is_empty()
                && commands.after_checks.is_empty())
            || !self.protect.is_empty()
    }

    /// A path that ends in a slash is a submodule that was moved.
    pub fn protects(&self, path: &str) -> bool {
        self.scripts.iter().any(|script| script == path)
            || self.protect.matches(path)
            || path.strip_suffix('/').is_some_and(|folder| self.protects_something_in(folder))
    }

    fn protects_something_in(&self, folder: &str) -> bool {
        let is_inside =
            |script: &String| script.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        self.scripts.iter().any(is_inside) || self.protect.names_something_in(folder)
    }

    /// `by` is the tool or command that writes; `removes` says that it takes away what is there.
    pub(super) fn write(&self, spot: &Spot, removes: bool, by: &str) -> Decision {
        let (path, globs) = match (&spot.place, &self.write) {
            (Place::Project(path), _) if spot.reach != Reach::Folder && self.protects(path) => {
                return Decision::deny(path, Rule::Protected);
            }
            (Place::Project(path), _)
                if removes && spot.reach == Reach::Tree && self.protects_something_in(path) =>
            {
                return Decision::deny(path, Rule::Protected);
            }
            // A state that forbids the edit tools does not mean "use the shell instead".
            (Place::Project(_) | Place::Untold(_), _)
                if names_kind(&self.state.tools.deny, ToolKind::Edit) =>
            {
                return Decision::deny(by, Rule::ToolDenied(ToolKind::Edit.name().to_owned()));
            }
            (Place::Project(path), _) if path.split('/').any(|name| CACHES.contains(&name)) => {
                return Decision::Pass;
            }
            (Place::Project(path), Some(globs)) => (path, globs),
            (Place::Outside(path), Some(_)) => return Decision::deny(path, Rule::OutsideScope),
            (Place::Untold(text), Some(_)) => {
                return Decision::deny(by, Rule::UntoldTarget(text.clone()));
            }
            (Place::Outside(_) | Place::Untold(_), None) if self.granted.is_some() => {
                return Decision::deny(by, Rule::NotGranted);
            }
            _ => return Decision::Pass,
        };
        let is_inside = match spot.reach {
            Reach::File => globs.matches(path),
            Reach::Tree => globs.covers(path),
            Reach::FileOrTree => globs.matches(path) || globs.covers(path),
            Reach::Folder => globs.reaches_into(path),
        };
        match is_inside || self.conflicts.contains(path) {
            true => Decision::Pass,
            false => Decision::deny(if path.is_empty() { "." } else { path }, Rule::OutsideScope),
        }
    }
}
