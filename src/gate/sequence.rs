//! Carries out the plan of a gate, until the tree stays still under it.

use std::collections::BTreeMap;
use std::time::{Instant, SystemTime};

use anyhow::{Result, ensure};

use super::evidence::{self, Action, Situation};
use super::finding::MOST_NAMES;
use super::{
    Bench, Finding, Purpose, Task, breaches, concerns, effects, follow_upstream, ignored, size,
    steps, unmergeable,
};
use crate::project::git::baselines;
use crate::project::system;
use crate::report::text::{clip, listed};
use crate::rules::policy::strays::Stray;
use crate::rules::run::{Basis, Breach, Evidence, Excuse, Outcome, Verdict};
use crate::rules::workflow::{Check, Stage};

struct Round<'a> {
    checks: Vec<&'a Check>,
    evidence: Vec<Option<Evidence>>,
    has_run_commands: bool,
}

impl Round<'_> {
    /// A reading settles concerns, and so changes the results of the checks that raised them.
    fn replace(&mut self, results: &[Evidence]) {
        for old in self.evidence.iter_mut().flatten() {
            if let Some(new) = results.iter().find(|new| new.check == old.check) {
                old.clone_from(new);
            }
        }
    }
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
        let mut round =
            Round { evidence: vec![None; checks.len()], checks, has_run_commands: false };
        self.is_last_look = matches!(task, Task::LastLook);
        self.catch_up()?;
        concerns::take_reasons(self);
        steps::pin_listed(self.gate.project, workflow, &mut self.job);
        // The last look follows a gate that found no stray.
        let (suspects, may_clear) =
            if self.is_last_look { (Vec::new(), true) } else { breaches::suspects(self)? };
        let may_run = may_clear || self.gate.purpose == Purpose::Verify;
        let written_at: Vec<_> = suspects.iter().map(|stray| self.written_at(stray)).collect();
        self.follow_plan(&mut round, if may_run { Stage::Steps } else { Stage::Cheap })?;
        if round.checks.iter().all(|check| check.kind.steps().is_none()) {
            self.gathered = round.evidence.iter().flatten().cloned().collect();
            steps::weigh_concerns(self)?;
            round.replace(&self.gathered);
        }
        if round.has_run_commands && may_clear {
            self.excuse_rewritten(&suspects, &written_at);
        }
        let breaches = match self.is_last_look && !round.has_run_commands {
            true => Vec::new(),
            false => self.breaches(&suspects, round.has_run_commands)?,
        };
        if breaches.is_empty() {
            self.follow_plan(&mut round, Stage::Approval)?;
        }
        let current = self.situation().current(&round.checks, &round.evidence);
        let evidence = current.into_iter().zip(&round.checks).map(|(evidence, check)| {
            evidence.cloned().unwrap_or_else(|| {
                self.evidence(check, Finding::new(Outcome::NotRun, "not tried yet"), 0)
            })
        });
        let verdict = Verdict {
            evidence: evidence.collect(),
            mark: self.mark.clone(),
            breaches,
            ..Verdict::default()
        };
        if verdict.proves([]) {
            self.job.size = size::of_change(self)?;
            self.memory.unmergeable = unmergeable::caveats(self, &verdict)?;
            let unrecorded = ignored::caveat(self, &verdict, &self.memory.unmergeable)?;
            self.memory.unmergeable.extend(unrecorded);
        }
        Ok(verdict)
    }

    /// Moves the baselines past what came from upstream, and finds what differs from them.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        // A run that is never stored is compared with the commit that it was given.
        if let Some(trees) = self.gate.trees.filter(|_| self.run.rev > 0) {
            follow_upstream(trees, &mut self.memory, &self.mark, self.run.history.len())?;
            self.memory.uncopied =
                trees.uncopied().into_iter().take(baselines::MOST_LISTED).collect();
        }
        self.compare()
    }

    pub(super) fn compare(&mut self) -> Result<()> {
        self.changes = match self.span() {
            Ok((trees, start, now)) => {
                let mut changes = trees.changes(start, now)?;
                changes.extend(baselines::moved_links(&self.memory, false));
                changes.sort_by(|one, other| one.git_path.cmp(&other.git_path));
                Some(changes)
            }
            Err(_) => None,
        };
        self.ignored_edits = ignored::edits(self);
        Ok(())
    }

    fn situation(&self) -> Situation<'_> {
        Situation {
            workflow: self.gate.workflow,
            run: self.run,
            memory: &self.memory,
            mark: &self.mark,
            changes: self.changes.as_deref(),
            ignored_edits: &self.ignored_edits,
            purpose: self.gate.purpose,
            is_last_look: self.is_last_look,
        }
    }

    /// The commands are one pass, since one may clear away what another made. The tree is read after it.
    fn follow_plan(&mut self, round: &mut Round, last_stage: Stage) -> Result<()> {
        let (mut pass, mut may_have_written, mut past) = (1, false, BTreeMap::new());
        while !(self.gate.watch.should_stop)() {
            let only_looks =
                |check: &Check| effects::only_looks(check, &|path| self.document(path).ok());
            let next = evidence::plan(
                &round.checks,
                &round.evidence,
                last_stage,
                &self.situation(),
                &only_looks,
            );
            let is_command = next
                .as_ref()
                .is_some_and(|(index, _)| round.checks[*index].kind.stage() == Stage::Command);
            if may_have_written && !is_command {
                let changed = self.absorb_by_products(&mut past)?;
                ensure!(
                    changed.is_empty() || pass < evidence::MOST_PASSES,
                    "{} kept changing while the checks ran, so their results are about no one tree. \
                     If a check writes that, have git ignore it",
                    listed(&changed)
                );
                // The tree may come back to what it was, and a result of a pass that changed it must not.
                let current = self.situation().current(&round.checks, &round.evidence);
                round.evidence = current.into_iter().map(|evidence| evidence.cloned()).collect();
                (pass, may_have_written) = (pass + usize::from(!changed.is_empty()), false);
                continue;
            }
            let Some((index, action)) = next else {
                break;
            };
            let check = round.checks[index];
            round.evidence[index] = Some(match action {
                Action::Reuse(evidence) => *evidence,
                Action::Skip(outcome, why) => self.evidence(check, Finding::new(outcome, why), 0),
                Action::Run => {
                    let current = self.situation().current(&round.checks, &round.evidence);
                    self.gathered = current.into_iter().flatten().cloned().collect();
                    let evidence = self.try_check(check);
                    round.replace(&self.gathered);
                    may_have_written |= is_command
                        || (check.kind.stage() == Stage::Steps && !self.job.steps.is_empty());
                    round.has_run_commands |= may_have_written;
                    evidence
                }
            });
        }
        Ok(())
    }

    fn written_at(&self, stray: &Stray) -> Option<SystemTime> {
        self.gate.project.root.join(&stray.change.path).symlink_metadata().ok()?.modified().ok()
    }

    /// A stray that the commands wrote again, to the same effect, is their by-product.
    fn excuse_rewritten(&mut self, suspects: &[Stray], written_at: &[Option<SystemTime>]) {
        for (stray, time) in suspects.iter().zip(written_at) {
            let change =
                self.changes.iter().flatten().find(|change| change.path == stray.change.path);
            let content = change.map_or(stray.change.after.clone(), |change| change.after.clone());
            if self.written_at(stray) != *time {
                self.memory.excuse(
                    &stray.change.path,
                    content,
                    Excuse::ByProduct,
                    self.run.history.len(),
                );
            }
        }
    }

    fn breaches(&self, suspects: &[Stray], has_run_commands: bool) -> Result<Vec<Breach>> {
        let strays = match has_run_commands {
            true => breaches::unexcused(self)?,
            false => suspects.to_vec(),
        };
        let stray = |stray: Stray| Breach::Stray {
            path: stray.change.path,
            kind: stray.kind,
            content: stray.change.after,
        };
        Ok(strays.into_iter().map(stray).chain(breaches::overruns(self)?).collect())
    }

    pub(super) fn try_check(&mut self, check: &Check) -> Evidence {
        let is_slow = match check.kind.stage() {
            Stage::Cheap => false,
            Stage::Steps => !self.job.steps.is_empty(),
            _ => true,
        };
        if is_slow {
            (self.gate.watch.on_check)(&check.label());
        }
        let began = Instant::now();
        let finding = self
            .dispatch(check)
            .unwrap_or_else(|error| Finding::undetermined(format!("{error:#}")));
        let failures = self.job.failures_of(&check.id);
        let mut finding = finding.less_waived(&failures.waived);
        failures.latest = finding.keys();
        if check.only_warns {
            concerns::raise(self, Some(&check.id), Vec::new());
            finding = finding.into_warning(&check.label());
        }
        self.evidence(check, finding, began.elapsed().as_millis() as u64)
    }

    fn evidence(&self, check: &Check, finding: Finding, millis: u64) -> Evidence {
        Evidence {
            check: check.id.clone(),
            name: check.label(),
            missing: finding.lines().take(MOST_NAMES).map(|line| clip(line, 400)).collect(),
            basis: finding.basis.unwrap_or(Basis::of(check)),
            outcome: finding.outcome,
            summary: finding.summary,
            missing_count: finding.missing_count,
            advice: finding.advice,
            notes: finding.notes,
            caveats: finding.caveats,
            has_only_concerns: finding.has_only_concerns,
            excerpt: finding
                .excerpt
                .filter(|_| !finding.outcome.holds() || finding.outcome == Outcome::Warned),
            command: finding.command,
            log: finding.log,
            tests_passed: finding.tests_passed,
            halt: finding.halt,
            mark: self.mark.clone(),
            time: system::now(),
            millis,
        }
    }
}
