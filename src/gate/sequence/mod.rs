//! Carries out the plan of a gate, until the tree stays still under it. Only this module changes
//! the context, by recording what each check returns.

mod ahead;
mod by_products;
mod record;
mod steps;
mod strays;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use self::ahead::Ahead;
pub use self::record::Timed;
use super::evidence::{self, Action, Situation};
use super::trial::Cache;
use super::{
    Checked, Context, Finding, Purpose, Task, breaches, concerns, effects, ignored, size,
    unmergeable,
};
use crate::project::git;
use crate::report::text::listed;
use crate::rules::run::{Evidence, Outcome, Verdict};
use crate::rules::workflow::{Check, Stage};

pub struct Sequence<'a> {
    pub context: Context<'a>,
    checks: Vec<&'a Check>,
    /// This gate's latest result for each check.
    evidence: Vec<Option<Evidence>>,
    ahead: Ahead,
    has_run_commands: bool,
}

impl<'a> Sequence<'a> {
    pub fn new(mut context: Context<'a>, task: &Task<'a>) -> Self {
        let checks = match task {
            Task::State => context.run.state(context.workflow).checks.iter().collect(),
            Task::BreachesOnly => Vec::new(),
            Task::LastLook => context.run.due(context.workflow),
            Task::Checks(checks) => checks.clone(),
        };
        context.is_last_look = matches!(task, Task::LastLook);
        Self {
            context,
            evidence: vec![None; checks.len()],
            checks,
            ahead: Ahead::default(),
            has_run_commands: false,
        }
    }

    pub fn take_up_checked(&mut self, checked: Checked) {
        self.ahead.checked = checked.findings;
        let (runs, tours) = checked.trials;
        self.context.trials = Cache::new(runs, tours);
    }

    /// Runs only the commands that have no side effects, if the gate would get as far as those.
    pub fn find_ahead(&mut self) -> Result<BTreeMap<String, Timed>> {
        self.catch_up()?;
        if !self.find_suspects()?.strays.is_empty() {
            return Ok(BTreeMap::new());
        }
        self.follow_plan(Stage::Cheap)?;
        if self.next(Stage::Command).is_some() {
            self.run_ahead();
        }
        Ok(std::mem::take(&mut self.ahead.findings))
    }

    pub fn run(&mut self) -> Result<Verdict> {
        self.catch_up()?;
        // First, since this gate may not get as far as raising the concerns that the claim answers.
        self.context.job.concerns = concerns::with_claimed_reasons(&self.context);
        let Context { project, workflow, purpose, is_last_look, .. } = self.context;
        super::steps::pin_listed(project, workflow, &mut self.context.job);

        // The last look follows a gate that found no stray.
        let suspects = if is_last_look { Default::default() } else { self.find_suspects()? };
        if !suspects.strays.is_empty() {
            // The commands have to run, to show whether those files are their own.
            self.ahead.checked.clear();
        }
        let may_run = suspects.may_be_by_products || purpose == Purpose::Verify;
        self.follow_plan(if may_run { Stage::Steps } else { Stage::Cheap })?;
        if self.checks.iter().all(|check| check.kind.steps().is_none()) {
            self.ask_reader_about_concerns()?;
        }
        let breaches = self.breaches(suspects)?;
        if breaches.is_empty() {
            self.follow_plan(Stage::Approval)?;
        }

        let evidence = self.current().into_iter().zip(&self.checks).map(|(evidence, check)| {
            evidence.unwrap_or_else(|| self.untried(check, Outcome::NotRun, "not tried yet"))
        });
        let verdict = Verdict {
            evidence: evidence.collect(),
            mark: self.context.mark.clone(),
            breaches,
            ..Verdict::default()
        };
        if verdict.proves([]) {
            self.context.job.size = size::of_change(&self.context)?;
            let mut caveats = unmergeable::caveats(&self.context, &verdict)?;
            caveats.extend(ignored::caveat(&self.context, &verdict, &caveats)?);
            self.context.memory.unmergeable = caveats;
        }
        Ok(verdict)
    }

    /// Moves the baselines past what came from upstream, and finds what differs from them.
    pub fn catch_up(&mut self) -> Result<()> {
        let Context { trees, run, memory, mark, .. } = &mut self.context;
        // A run that is never stored is compared with the commit that it was given.
        if let Some(trees) = trees
            && run.rev > 0
        {
            git::follow_upstream(trees, memory, mark, run.history.len())?;
            memory.uncopied = trees.uncopied().into_iter().take(git::MOST_LISTED).collect();
        }
        self.find_changes()
    }

    fn find_changes(&mut self) -> Result<()> {
        let context = &mut self.context;
        if let Ok((trees, start, now)) = context.span() {
            let mut changes = trees.changes(start, now)?;
            changes.extend(context.memory.moved_links(false));
            changes.sort_by(|one, other| one.git_path.cmp(&other.git_path));
            context.changes = Some(changes);
        }
        context.ignored_edits = ignored::edits(context);
        Ok(())
    }

    /// The commands are one pass, since one may clear away what another made. The tree is read
    /// after it.
    fn follow_plan(&mut self, last_stage: Stage) -> Result<()> {
        let mut pass = 1;
        let mut may_have_written = false;
        let mut past = BTreeMap::new();
        while !(self.context.watch.should_stop)() {
            let next = self.next(last_stage);
            let stage = next.as_ref().map(|(index, _)| self.checks[*index].kind.stage());
            if may_have_written && stage != Some(Stage::Command) {
                let changed = self.absorb_by_products(&mut past)?;
                ensure!(
                    changed.is_empty() || pass < evidence::MOST_PASSES,
                    "{} kept changing while the checks ran, so their results are about no one \
                     tree. If a check writes that, have git ignore it",
                    listed(&changed)
                );
                if !changed.is_empty() {
                    log::debug!("the checks changed {}, so they run again", listed(&changed));
                    pass += 1;
                    self.ahead.findings.clear();
                }
                // The tree may come back to what it was, and a result of a pass that changed it
                // must not.
                self.evidence = self.current();
                may_have_written = false;
                continue;
            }
            let Some((index, action)) = next else {
                break;
            };
            let check = self.checks[index];
            let (how, evidence) = match action {
                Action::Reuse(evidence) => ("stands from an earlier gate", *evidence),
                Action::Skip(outcome, why) => ("is not run", self.untried(check, outcome, &why)),
                Action::Run => {
                    self.context.gathered = self.current().into_iter().flatten().collect();
                    if stage == Some(Stage::Command)
                        && !self.ahead.findings.contains_key(&check.id.key())
                    {
                        self.run_ahead();
                    }
                    let evidence = self.try_check(check);
                    may_have_written |= stage == Some(Stage::Command)
                        || (stage == Some(Stage::Steps) && !self.context.job.steps.is_empty());
                    self.has_run_commands |= may_have_written;
                    ("has run", evidence)
                }
            };
            let Evidence { name, outcome, summary, millis, .. } = &evidence;
            log::debug!("check `{name}` {how} ({millis} ms): {outcome:?}, {summary}");
            self.evidence[index] = Some(evidence);
        }
        Ok(())
    }

    fn next(&self, last_stage: Stage) -> Option<(usize, Action)> {
        let only_looks =
            |check: &Check| effects::only_looks(check, &|path| self.context.document(path).ok());
        evidence::plan(&self.checks, &self.evidence, last_stage, &self.situation(), &only_looks)
    }

    /// For each check, its result if that is about the work as it is now.
    fn current(&self) -> Vec<Option<Evidence>> {
        let current = self.situation().current(&self.checks, &self.evidence);
        current.into_iter().map(Option::<&Evidence>::cloned).collect()
    }

    fn situation(&self) -> Situation<'_> {
        let context = &self.context;
        Situation {
            workflow: context.workflow,
            run: context.run,
            memory: &context.memory,
            mark: &context.mark,
            changes: context.changes.as_deref(),
            ignored_edits: &context.ignored_edits,
            purpose: context.purpose,
            is_last_look: context.is_last_look,
        }
    }

    fn untried(&self, check: &Check, outcome: Outcome, why: &str) -> Evidence {
        Finding::new(outcome, why).into_evidence(check, &self.context.mark, 0)
    }
}
