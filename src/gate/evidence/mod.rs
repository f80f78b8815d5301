//! What a gate does next. Evidence belongs to the tree that it was gathered on and is never moved
//! to another: when the tree changes, the plan simply finds none for it.

mod outputs;
#[cfg(test)]
mod tests;

pub use self::outputs::{MOST_PASSES, is_output};

use crate::rules::changes::Change;
use crate::rules::run::{Evidence, Mark, Memory, Origin, Outcome, Run};
use crate::rules::workflow::{Check, CheckKind, Stage, Workflow};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Claim,
    /// `agnt check`: no waiting, and no model that could be asked until it agrees.
    DryRun,
    /// A command of the agent's waits for the checks.
    Command,
    /// `agnt verify`: every check is tried, since nobody is there to fix the first.
    Verify,
}

impl Purpose {
    pub fn asks_models(self) -> bool {
        matches!(self, Self::Claim | Self::Command)
    }
}

pub struct Situation<'a> {
    pub workflow: &'a Workflow,
    pub run: &'a Run,
    pub memory: &'a Memory,
    pub mark: &'a Mark,
    /// Since the run's start; none without git.
    pub changes: Option<&'a [Change]>,
    /// The files that the agent has changed where git does not look.
    pub ignored_edits: &'a [String],
    pub purpose: Purpose,
    pub is_last_look: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    Run,
    Reuse(Box<Evidence>),
    Skip(Outcome, String),
}

/// The next of `checks` to settle, by its index, and how; none when the gate is done.
/// `gathered` has this gate's latest result for each. `only_looks` says that a command is safe
/// after a failure.
pub fn plan(
    checks: &[&Check],
    gathered: &[Option<Evidence>],
    last_stage: Stage,
    situation: &Situation,
    only_looks: &dyn Fn(&Check) -> bool,
) -> Option<(usize, Action)> {
    let current = situation.current(checks, gathered);
    let all_hold = current.iter().flatten().all(|evidence| evidence.outcome.holds());
    let has_only_concerns = current
        .iter()
        .flatten()
        .all(|evidence| evidence.outcome.holds() || evidence.has_only_concerns);
    // The agent is shown all that fails at once. After a time-out or a missing program, more would
    // only be slow.
    let has_only_failed_commands = current.iter().zip(checks).all(|(evidence, check)| {
        evidence.is_none_or(|evidence| {
            let has_failed =
                evidence.outcome == Outcome::Failed && check.kind.stage() == Stage::Command;
            has_failed || evidence.outcome.holds() || evidence.has_only_concerns
        })
    });
    // Those after a command that is held back may count on it.
    let mut open_commands = checks
        .iter()
        .zip(&current)
        .filter(|(check, found)| found.is_none() && check.kind.stage() == Stage::Command);
    let next_command = open_commands.next().map(|(check, _)| *check);
    let is_safe =
        |check: &Check| !matches!(situation.action(check), Action::Run) || only_looks(check);
    let may_run_commands =
        has_only_concerns || has_only_failed_commands && next_command.is_some_and(is_safe);
    let may_try = |check: &Check| match check.kind.stage() {
        stage if stage > last_stage => false,
        _ if situation.purpose == Purpose::Verify => true,
        Stage::Cheap | Stage::Steps => true,
        Stage::Command => may_run_commands,
        Stage::Network | Stage::Model | Stage::Approval => all_hold,
    };
    let open = checks
        .iter()
        .enumerate()
        .filter(|(index, check)| current[*index].is_none() && may_try(check));
    let (index, check) = open.min_by_key(|(_, check)| check.kind.stage())?;
    Some((index, situation.action(check)))
}

impl Situation<'_> {
    /// Those of this gate's results that still say something about the work as it is now.
    pub fn current<'e>(
        &self,
        checks: &[&Check],
        gathered: &'e [Option<Evidence>],
    ) -> Vec<Option<&'e Evidence>> {
        let still_stands = |check: &Check, evidence: &Evidence| match evidence.outcome {
            Outcome::Waived if self.run.whole_waiver(&check.id).is_some() => true,
            // Trying again could only be as slow, and no gate passes on this.
            Outcome::Undetermined if check.kind.stage() == Stage::Command => true,
            _ if self.is_settled(check) => true,
            _ if check.kind.stage() == Stage::Cheap => {
                self.is_same_tree(evidence) && self.is_same_handoff(evidence)
            }
            _ => self.is_same_tree(evidence),
        };
        let pairs = checks.iter().zip(gathered);
        pairs
            .map(|(check, evidence)| {
                evidence.as_ref().filter(|evidence| still_stands(check, evidence))
            })
            .collect()
    }

    pub fn action(&self, check: &Check) -> Action {
        let latest = self.run.latest(&check.id);
        if let Some(waiver) = self.run.whole_waiver(&check.id) {
            return match latest.filter(|evidence| evidence.outcome == Outcome::Waived) {
                Some(evidence) => Action::Reuse(Box::new(evidence.clone())),
                None => Action::Skip(Outcome::Waived, format!("waived by {}", waiver.signature.by)),
            };
        }
        if self.is_settled(check) {
            return reuse(
                check,
                latest.filter(|evidence| {
                    matches!(evidence.outcome, Outcome::Passed | Outcome::Waived)
                }),
            );
        }
        if let Some(waived) = latest.filter(|evidence| self.is_waived_as_it_is(check, evidence)) {
            return reuse(check, Some(waived));
        }
        if self.is_untouched(check) {
            return Action::Skip(Outcome::Skipped, "nothing that it covers has changed".into());
        }
        if check.kind.stage() == Stage::Model && self.purpose == Purpose::DryRun {
            return Action::Skip(
                Outcome::NotRun,
                "a model is asked only when the work is claimed".into(),
            );
        }
        if let CheckKind::Tests(exec, options) = &check.kind {
            let is_twin = |other: &&Check| matches!(&other.kind, CheckKind::Tests(e, o) if e == exec && o == options);
            let mut twins =
                self.workflow.checks().filter(is_twin).filter_map(|twin| self.run.latest(&twin.id));
            if let Some(passed) = twins.find(|evidence| self.has_passed_on_this_tree(evidence)) {
                return reuse(check, Some(passed));
            }
        }
        reuse(check, latest.filter(|evidence| self.may_reuse(check, evidence)))
    }

    /// What a person waived is not tried again until the work changes. Cheap checks just are.
    fn is_waived_as_it_is(&self, check: &Check, evidence: &Evidence) -> bool {
        let is_same_work = match self.mark.tree {
            Some(_) => self.is_same_tree(evidence) && self.is_same_handoff(evidence),
            None => evidence.mark.is_same_work(self.mark),
        };
        let is_same_commit =
            check.kind.stage() != Stage::Network || evidence.mark.commit == self.mark.commit;
        let is_slow = !matches!(check.kind.stage(), Stage::Cheap | Stage::Steps);
        evidence.outcome == Outcome::Waived && is_slow && is_same_work && is_same_commit
    }

    fn is_settled(&self, check: &Check) -> bool {
        self.run.settled.contains(&check.id) && (check.once || self.run.visit.from_last_look)
    }

    /// Without git, or after a pull or a merge, nothing is known to be unchanged.
    fn is_untouched(&self, check: &Check) -> bool {
        let (Some(when), Some(changes)) = (&check.when, self.changes) else {
            return false;
        };
        !changes
            .iter()
            .map(|change| &change.path)
            .chain(self.ignored_edits)
            .any(|path| when.matches(path))
            && !self.memory.origin.as_ref().is_some_and(Origin::has_moved)
    }

    fn may_reuse(&self, check: &Check, evidence: &Evidence) -> bool {
        let has_passed = self.has_passed_on_this_tree(evidence);
        let has_warned = evidence.outcome == Outcome::Warned
            && self.mark.tree.is_some()
            && self.is_same_tree(evidence);
        match (&check.kind, check.kind.stage()) {
            (CheckKind::DeclaredTests { .. }, _) => {
                has_passed
                    && self.is_same_handoff(evidence)
                    && evidence.command == self.memory.declared_test
            }
            // A failed judgement stands too, or claiming again would be a new throw of the dice.
            (_, Stage::Model) if evidence.outcome == Outcome::Failed => {
                self.mark.tree.is_some()
                    && self.is_same_tree(evidence)
                    && self.is_same_handoff(evidence)
            }
            (_, Stage::Model) => has_passed || has_warned,
            // It keeps what was slow to find out itself, and has more to look at in the last look.
            (_, Stage::Steps) => false,
            _ if !self.is_last_look => false,
            (_, Stage::Command) if has_passed || has_warned => true,
            (_, Stage::Network) if has_passed => {
                self.is_same_handoff(evidence) && evidence.mark.commit == self.mark.commit
            }
            // Without git, only what passed in this very stop is known to be current.
            _ => {
                evidence.outcome == Outcome::Passed
                    && evidence.check.state == self.run.current_state
                    && evidence.mark == *self.mark
            }
        }
    }

    fn has_passed_on_this_tree(&self, evidence: &Evidence) -> bool {
        // The tree does not show whether a later call edited an ignored file.
        let may_be_stale = !self.ignored_edits.is_empty() && evidence.mark.calls != self.mark.calls;
        evidence.outcome == Outcome::Passed
            && self.mark.tree.is_some()
            && self.is_same_tree(evidence)
            && !may_be_stale
    }

    fn is_same_tree(&self, evidence: &Evidence) -> bool {
        self.memory.are_alike(evidence.mark.tree.as_ref(), self.mark.tree.as_ref())
    }

    fn is_same_handoff(&self, evidence: &Evidence) -> bool {
        evidence.mark.handoff == self.mark.handoff
    }
}

fn reuse(check: &Check, earlier: Option<&Evidence>) -> Action {
    match earlier {
        Some(earlier) => Action::Reuse(Box::new(Evidence {
            check: check.id.clone(),
            name: check.label(),
            ..earlier.clone()
        })),
        None => Action::Run,
    }
}
