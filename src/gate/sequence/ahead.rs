//! Runs the commands that have no side effects ahead of their turn, side by side. The plan then
//! takes their findings in the written order, as if each had just run.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::record::{self, Timed};
use super::{Sequence, steps as turns};
use crate::gate::company::Company;
use crate::gate::evidence::Action;
use crate::gate::steps::reader::Early;
use crate::gate::{Context, Finding, Purpose, Watch, concerns, effects, steps};
use crate::parse::shell::Conduct;
use crate::rules::run::Outcome;
use crate::rules::workflow::{Check, CheckKind, Stage};

/// Code that does not compile or lint mostly fails within this, and then no reading is paid for.
const BEFORE_READING: Duration = Duration::from_secs(2);

/// What awaits its turn.
#[derive(Default)]
pub struct Ahead {
    /// Of the tree as it is now, by the check's key.
    pub findings: BTreeMap<String, Timed>,
    /// The passes of the agent's own `agnt check`, until it is known which of them stand.
    pub checked: BTreeMap<String, Timed>,
    pub reading: Option<Early>,
}

struct Member<'a> {
    check: &'a Check,
    conduct: Conduct,
    /// It is safe to run after another has failed.
    only_looks: bool,
    /// Set once it is over: to none, if it was left for the plan to decide on.
    found: OnceLock<Option<Timed>>,
}

struct Batch<'a> {
    context: &'a Context<'a>,
    members: Vec<Member<'a>>,
    company: Company,
    /// Something has failed, or has raised a concern that the reader must hear of.
    is_troubled: AtomicBool,
}

/// Lets the threads that wait for a member go on, also after a panic.
struct Ending<'a>(&'a OnceLock<Option<Timed>>);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.get_or_init(|| None);
    }
}

impl Member<'_> {
    fn is_open(&self) -> bool {
        self.found.get().is_none()
    }

    fn has_failed(&self) -> bool {
        let found = self.found.get().and_then(Option::as_ref);
        found.is_some_and(|timed| !timed.finding.outcome.holds() && !self.check.only_warns)
    }
}

impl<'a> Sequence<'a> {
    /// The commands that are still to run, up to the first that may have side effects.
    pub(super) fn run_ahead(&mut self) {
        let open = self.open_commands();
        let members = self.members(&open);
        keep_checked(&members, take(&mut self.ahead.checked));
        // The steps follow at once only if no command is left for later.
        let has_work = members.iter().any(Member::is_open);
        let steps = if has_work && members.len() == open.len() { self.steps_check() } else { None };
        let (company, is_troubled) = Default::default();
        let batch = Batch { context: &self.context, members, company, is_troubled };
        let reading = batch.run(steps, self.ahead.reading.is_none());
        let found = batch.members.into_iter().filter_map(|member| {
            Some((member.check.id.key(), member.found.into_inner().flatten()?))
        });
        self.ahead.findings = found.collect();
        self.ahead.reading = self.ahead.reading.take().or(reading);
    }

    fn open_commands(&self) -> Vec<&'a Check> {
        let situation = self.situation();
        let current = situation.current(&self.checks, &self.evidence);
        let unsettled = self.checks.iter().zip(current).filter(|(_, found)| found.is_none());
        let is_to_run = |check: &&Check| {
            check.kind.stage() == Stage::Command
                && situation.action(check) == Action::Run
                && concerns::answered(&self.context, check).is_none()
        };
        unsettled.map(|(check, _)| *check).filter(is_to_run).collect()
    }

    fn members(&self, open: &[&'a Check]) -> Vec<Member<'a>> {
        let read = |path: &str| self.context.document(path).ok();
        let mut members: Vec<Member> = Vec::new();
        for check in open {
            let Some(conduct) = effects::conduct(check, &read) else {
                log::debug!("`{}` may have side effects, so it runs in its turn", check.label());
                break;
            };
            log::debug!("`{}` runs among the others as: {conduct:?}", check.label());
            members.push(Member {
                check,
                conduct,
                only_looks: effects::only_looks(check, &read),
                found: OnceLock::new(),
            });
        }
        members
    }

    /// The one that is to prove the steps after these commands.
    fn steps_check(&self) -> Option<&'a Check> {
        let situation = self.situation();
        self.checks.iter().copied().find(|check| {
            check.kind.steps().is_some_and(|options| !options.only_lists)
                && situation.action(check) == Action::Run
        })
    }
}

/// Commands that keep their order may use each other's files, so if one of the batch has to run
/// again, they all do.
fn keep_checked(members: &[Member], mut checked: BTreeMap<String, Timed>) {
    let has_all = members.iter().all(|member| checked.contains_key(&member.check.id.key()));
    for (at, member) in members.iter().enumerate() {
        let is_in_line = members[..at].iter().any(|it| member.conduct.waits_for(it.conduct))
            || members[at + 1..].iter().any(|it| it.conduct.waits_for(member.conduct));
        if (has_all || !is_in_line)
            && let Some(timed) = checked.remove(&member.check.id.key())
        {
            member.found.get_or_init(|| Some(timed));
        }
    }
}

impl Batch<'_> {
    /// Whatever goes wrong for the steps here is met again, and reported, in their turn.
    fn run(&self, steps: Option<&Check>, may_read: bool) -> Option<Early> {
        let (running, all_over) = mpsc::channel::<()>();
        thread::scope(|scope| {
            for (at, _) in self.members.iter().enumerate().filter(|(_, it)| it.is_open()) {
                let running = running.clone();
                scope.spawn(move || (self.run_member(at), drop(running)));
            }
            drop(running);
            let steps = steps?;
            scope.spawn(|| {
                self.try_written_tests(steps)
                    .inspect_err(|why| log::debug!("no early trial: {why:#}"))
            });
            if !may_read || all_over.recv_timeout(BEFORE_READING) != Err(RecvTimeoutError::Timeout)
            {
                return None;
            }
            self.read_early(steps)
                .inspect_err(|why| log::debug!("no early reading: {why:#}"))
                .ok()?
        })
    }

    fn run_member(&self, at: usize) {
        let member @ Member { check, conduct, .. } = &self.members[at];
        let _ending = Ending(&member.found);
        let earlier = &self.members[..at];
        let Some(context) =
            self.context_after(earlier.iter().filter(|it| conduct.waits_for(it.conduct)))
        else {
            return;
        };
        if !member.only_looks && earlier.iter().any(Member::has_failed) {
            return;
        }
        let timed = {
            let seat = self.company.join();
            record::timed(&Context { seat: Some(&seat), ..context }, check)
        };
        let Finding { outcome, concerns, .. } = &timed.finding;
        if !check.only_warns && (!outcome.holds() || concerns.iter().any(|all| !all.is_empty())) {
            self.is_troubled.store(true, Ordering::Relaxed);
        }
        member.found.get_or_init(|| Some(timed));
    }

    /// Waits for these members, and knows what they found. None if the plan will end at one of them.
    fn context_after<'m>(
        &'m self,
        earlier: impl Iterator<Item = &'m Member<'m>>,
    ) -> Option<Context<'m>> {
        let mut context = self.context.clone();
        for Member { check, found, .. } in earlier {
            let finding = &found.wait().as_ref()?.finding;
            if finding.outcome == Outcome::Undetermined && !check.only_warns {
                return None;
            }
            record::remember(&mut context, check, finding.updates.clone());
        }
        (!(context.watch.should_stop)()).then_some(context)
    }

    /// The proofs will be among the tests that the run wrote, so their trials need not wait for the
    /// reader, the linters or the app.
    fn try_written_tests(&self, steps: &Check) -> Result<()> {
        let in_the_way = self.members.iter().filter(|member| {
            member.check.kind.suite().is_some() || member.conduct >= Conduct::Tests
        });
        let Some(context) = self.context_after(in_the_way) else {
            return Ok(());
        };
        if self.is_troubled.load(Ordering::Relaxed) {
            return Ok(());
        }
        let _seat = self.company.join();
        steps::try_written_tests(&context, steps, &self.checks())
    }

    /// The reader is told that the commands pass. It is called off once one does not.
    fn read_early(&self, steps: &Check) -> Result<Option<Early>> {
        let Context { project, run, purpose, watch, mark, .. } = self.context;
        let should_stop = || (watch.should_stop)() || self.is_troubled.load(Ordering::Relaxed);
        let checks = self.checks();
        let failed_last_time =
            |check: &&Check| run.latest(&check.id).is_some_and(|last| !last.outcome.holds());
        if *purpose != Purpose::Claim
            || should_stop()
            || checks.iter().any(failed_last_time)
            || project.kept_reading(run).is_some()
        {
            return Ok(None);
        }
        let watch = &Watch { should_stop: &should_stop, ..**watch };
        let mut context = Context { watch, ..self.context.clone() };
        // These may well not pass, in a gate that holds.
        let is_unsure =
            |check: &Check| check.only_warns || matches!(check.kind, CheckKind::App(..));
        let passing = checks.iter().filter(|check| !is_unsure(check));
        context
            .gathered
            .extend(passing.map(|it| Finding::passed("passed").into_evidence(it, mark, 0)));
        let early = turns::read_early(context, steps, &checks)?;
        Ok(if should_stop() { None } else { early })
    }

    fn checks(&self) -> Vec<&Check> {
        self.members.iter().map(|member| member.check).collect()
    }
}
