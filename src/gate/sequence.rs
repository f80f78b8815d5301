//! The order of a gate, what it need not run again, and what its own commands write.

use std::time::{Instant, SystemTime};

use anyhow::Result;

use super::{Bench, Finding, Purpose, Task, breaches, follow_upstream};
use crate::policy::Scope;
use crate::policy::strays::Stray;
use crate::run::{Basis, Breach, Evidence, Excuse, Outcome, StrayKind, Verdict};
use crate::system;
use crate::workflow::{Check, CheckKind, Stage};

/// Where a gate stands between two checks.
struct Round<'a> {
    checks: Vec<&'a Check>,
    evidence: Vec<Option<Evidence>>,
    is_last_look: bool,
    has_run_commands: bool,
}

impl Bench<'_> {
    pub(super) fn judge(&mut self, task: &Task) -> Result<Verdict> {
        let workflow = self.gate.workflow;
        let checks = match task {
            Task::State => self.run.state(workflow).checks.iter().collect(),
            Task::BreachesOnly => Vec::new(),
            Task::LastLook => self.run.due(workflow),
            Task::Checks(checks) => checks.clone(),
        };
        let mut round = Round {
            evidence: vec![None; checks.len()],
            checks,
            is_last_look: matches!(task, Task::LastLook),
            has_run_commands: false,
        };
        self.catch_up()?;
        let (suspects, may_clear) = self.suspects(round.is_last_look)?;
        self.stage(&mut round, Stage::Cheap, true);
        self.commands(&mut round, &suspects, may_clear)?;
        let breaches = match round.is_last_look && !round.has_run_commands {
            true => Vec::new(),
            false => self.breaches(&suspects, round.has_run_commands)?,
        };
        for stage in [Stage::Network, Stage::Model, Stage::Approval] {
            self.stage(&mut round, stage, breaches.is_empty());
        }
        let not_run = |check| self.evidence(check, Finding::new(Outcome::NotRun, "not tried yet"), 0);
        let evidence = round.evidence.into_iter().zip(round.checks);
        Ok(Verdict {
            evidence: evidence.map(|(evidence, check)| evidence.unwrap_or_else(|| not_run(check))).collect(),
            mark: self.mark.clone(),
            breaches,
            ..Verdict::default()
        })
    }

    /// Moves the baselines past what came from upstream, and finds what differs from them.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        if let (Some(trees), Some(tree)) = (self.gate.trees, &self.mark.tree) {
            follow_upstream(trees, &mut self.memory, self.mark.commit.as_deref(), tree, self.run.history.len())?;
        }
        self.compare()
    }

    fn compare(&mut self) -> Result<()> {
        self.changes = match self.span() {
            Ok((trees, start, now)) => Some(trees.changes(start, now)?),
            Err(_) => None,
        };
        Ok(())
    }

    /// The strays, and whether running the commands could show them all to be by-products.
    /// The last look follows a gate that found none.
    fn suspects(&mut self, is_last_look: bool) -> Result<(Vec<Stray>, bool)> {
        match is_last_look {
            true => Ok((Vec::new(), true)),
            false => breaches::suspects(self),
        }
    }

    fn commands(&mut self, round: &mut Round, suspects: &[Stray], may_clear: bool) -> Result<()> {
        let may_run = may_clear || self.gate.purpose == Purpose::Verify;
        let written_at = |bench: &Self, stray: &Stray| -> Option<SystemTime> {
            bench.gate.project.root.join(&stray.change.path).symlink_metadata().ok()?.modified().ok()
        };
        let times: Vec<_> = suspects.iter().map(|stray| written_at(self, stray)).collect();
        self.stage(round, Stage::Command, may_run);
        if !round.has_run_commands {
            return Ok(());
        }
        let rewritten = suspects.iter().zip(times).filter(|(stray, time)| written_at(self, stray) != *time);
        let rewritten: Vec<Stray> = rewritten.map(|(stray, _)| stray.clone()).collect();
        for stray in rewritten.into_iter().filter(|_| may_clear) {
            self.memory.excuse(&stray.change.path, stray.change.after, Excuse::ByProduct, self.run.history.len());
        }
        // A file that was rewritten while the checks ran is not the file that they passed on.
        if self.absorb_by_products()? && round.evidence.iter().flatten().all(|evidence| evidence.outcome.holds()) {
            round.evidence.fill(None);
            self.stage(round, Stage::Cheap, true);
            self.stage(round, Stage::Command, true);
            anyhow::ensure!(
                !self.absorb_by_products()?,
                "files kept changing while the checks ran, so their results are about no one tree"
            );
        }
        for evidence in round.evidence.iter_mut().flatten() {
            evidence.mark.tree.clone_from(&self.mark.tree);
            evidence.mark.handoff.clone_from(&self.mark.handoff);
        }
        Ok(())
    }

    /// Moves the mark past what the commands wrote. True if that includes code, or a file that was
    /// there before, which no check was known to write.
    fn absorb_by_products(&mut self) -> Result<bool> {
        self.mark.handoff = self.gate.project.handoff_digest();
        let (Some(trees), Some(before)) = (self.gate.trees, &self.mark.tree) else {
            return Ok(false);
        };
        let after = trees.snapshot()?;
        let written = trees.changes(before, &after)?;
        let scope = Scope::of(self.gate.workflow, self.run);
        let own_work = self.changes.take().unwrap_or_default();
        let (mut is_surprise, by_others) = (false, self.gate.project.written_by_others());
        for change in &written {
            let is_known = self.memory.by_products.contains(&change.path);
            let is_foreign = by_others.contains(&change.path);
            let forbidden = scope.forbids(&change.path);
            let may_matter = change.before.is_some() || super::weakening::matters(&change.path);
            is_surprise |= forbidden != Some(StrayKind::Protected) && (is_foreign || (may_matter && !is_known));
            match forbidden {
                _ if is_foreign => {
                    self.memory.excuse(&change.path, change.after.clone(), Excuse::OtherSession, self.run.history.len())
                }
                Some(StrayKind::Protected) => {}
                // A formatter's touch does not make the agent's own edit any less its work.
                None if !is_known && own_work.iter().any(|own| own.path == change.path) => {}
                _ => self.memory.excuse(&change.path, change.after.clone(), Excuse::ByProduct, self.run.history.len()),
            }
        }
        self.changes = Some(own_work);
        self.mark.tree = Some(after);
        if !written.is_empty() {
            self.compare()?;
        }
        Ok(is_surprise)
    }

    fn breaches(&self, suspects: &[Stray], has_run_commands: bool) -> Result<Vec<Breach>> {
        let strays = match has_run_commands {
            true => breaches::unexcused(self)?,
            false => suspects.to_vec(),
        };
        let stray =
            |stray: Stray| Breach::Stray { path: stray.change.path, kind: stray.kind, content: stray.change.after };
        Ok(strays.into_iter().map(stray).chain(breaches::overruns(self)?).collect())
    }

    /// All cheap checks run, so that one message names everything; the rest stop at a failure.
    fn stage(&mut self, round: &mut Round, stage: Stage, may_run: bool) {
        for (index, check) in round.checks.iter().enumerate().filter(|entry| entry.1.kind.stage() == stage) {
            let all_hold = round.evidence.iter().flatten().all(|evidence| evidence.outcome.holds());
            let goes_on = stage == Stage::Cheap || self.gate.purpose == Purpose::Verify || all_hold;
            if !may_run || !goes_on || (self.gate.watch.should_stop)() {
                return;
            }
            round.evidence[index] = Some(match self.standing(check, round.is_last_look) {
                Some(evidence) => evidence,
                None => {
                    round.has_run_commands |= stage == Stage::Command;
                    self.gathered = round.evidence.iter().flatten().cloned().collect();
                    self.try_check(check)
                }
            });
        }
    }

    fn try_check(&mut self, check: &Check) -> Evidence {
        if check.kind.stage() != Stage::Cheap {
            (self.gate.watch.on_check)(&check.label());
        }
        let began = Instant::now();
        let finding = self.dispatch(check).unwrap_or_else(|error| Finding::undetermined(format!("{error:#}")));
        self.evidence(check, finding, began.elapsed().as_millis() as u64)
    }

    /// A result that needs no new try.
    fn standing(&self, check: &Check, is_last_look: bool) -> Option<Evidence> {
        let instead = |outcome, summary: String| Some(self.evidence(check, Finding::new(outcome, summary), 0));
        let latest = self.run.latest(&check.id);
        if let Some(waiver) = self.run.waiver(&check.id) {
            return latest.cloned().or_else(|| instead(Outcome::Waived, format!("waived by {}", waiver.signature.by)));
        }
        if self.run.settled.contains(&check.id) && (check.once || self.run.visit.from_last_look) {
            return latest.filter(|evidence| evidence.outcome == Outcome::Passed).cloned();
        }
        // Without git, or after a pull or a merge, nothing is known to be unchanged, so the check runs.
        if let (Some(when), Some(changes)) = (&check.when, &self.changes)
            && !changes.iter().any(|change| when.matches(&change.path))
            && !self.memory.excused.values().any(|excused| excused.why == Excuse::Upstream)
        {
            return instead(Outcome::Skipped, "nothing that it covers has changed".into());
        }
        if check.kind.stage() == Stage::Model && self.gate.purpose == Purpose::Trial {
            return instead(Outcome::NotRun, "a model is asked only when the work is claimed".into());
        }
        let is_current = |evidence: &&Evidence| self.mark.tree.is_some() && evidence.mark.is_same_work(&self.mark);
        let is_on_this_tree = |evidence: &&Evidence| self.mark.tree.is_some() && evidence.mark.tree == self.mark.tree;
        let has_passed = |evidence: &&Evidence| evidence.outcome == Outcome::Passed;
        match &check.kind {
            CheckKind::Tests(exec, options) => {
                let is_twin =
                    |other: &&Check| matches!(&other.kind, CheckKind::Tests(e, o) if e == exec && o == options);
                let twins = self.gate.workflow.checks().filter(is_twin).filter_map(|twin| self.run.latest(&twin.id));
                let earlier = twins.filter(has_passed).find(is_on_this_tree)?;
                Some(Evidence { check: check.id.clone(), name: check.label(), ..earlier.clone() })
            }
            CheckKind::DeclaredTests { .. } => latest
                .filter(is_current)
                .filter(has_passed)
                .filter(|evidence| evidence.command == self.memory.declared_test)
                .cloned(),
            // A failed judgement stands too, or claiming again would be a new throw of the dice.
            CheckKind::Reviewers { .. } | CheckKind::Judge { .. } => {
                let is_unmoved = |evidence: &&Evidence| match evidence.outcome {
                    Outcome::Passed => is_on_this_tree(evidence),
                    Outcome::Failed => is_current(evidence),
                    _ => false,
                };
                latest.filter(is_unmoved).cloned()
            }
            kind if is_last_look => {
                let is_unmoved = |evidence: &&Evidence| match kind.stage() {
                    Stage::Command => is_on_this_tree(evidence),
                    Stage::Network => is_current(evidence) && evidence.mark.commit == self.mark.commit,
                    _ => false,
                };
                // Without git, only what passed in this very stop is known to be current.
                let is_fresh =
                    |evidence: &&Evidence| evidence.check.state == self.run.current_state && evidence.mark == self.mark;
                latest.filter(has_passed).filter(|evidence| is_unmoved(evidence) || is_fresh(evidence)).cloned()
            }
            _ => None,
        }
    }

    fn evidence(&self, check: &Check, finding: Finding, millis: u64) -> Evidence {
        Evidence {
            check: check.id.clone(),
            name: check.label(),
            basis: Basis::of(check),
            outcome: finding.outcome,
            summary: finding.summary,
            missing: finding.missing,
            missing_count: finding.missing_count,
            advice: finding.advice,
            notes: finding.notes,
            excerpt: finding.excerpt.filter(|_| !finding.outcome.holds()),
            command: finding.command,
            log: finding.log,
            mark: self.mark.clone(),
            time: system::now(),
            millis,
        }
    }
}
