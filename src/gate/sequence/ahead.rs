//! Runs the commands that have no side effects ahead of their turn, side by side. The plan then
//! takes their findings in the written order, as if each had just run.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::record::{self, Timed};
use super::{Sequence, steps as turns};
use crate::gate::company::Company;
use crate::gate::evidence::Action;
use crate::gate::steps::reader::{self, Early};
use crate::gate::{Context, Finding, Purpose, Watch, concerns, effects, steps};
use crate::parse::shell::Conduct;
use crate::rules::run::Outcome;
use crate::rules::workflow::{Check, CheckKind, Stage};

/// What was found on the tree as it is now, and awaits its turn.
#[derive(Default)]
pub struct Ahead {
    /// By the check's key.
    pub findings: BTreeMap<String, Timed>,
    pub reading: Option<Early>,
}

struct Member<'a> {
    check: &'a Check,
    conduct: Conduct,
    /// It is safe to run after another has failed.
    only_looks: bool,
    /// None inside if it was not run.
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

impl<'a> Sequence<'a> {
    /// The commands that are still to run, up to the first that may have side effects.
    pub(super) fn run_ahead(&mut self) {
        let open = self.open_commands();
        let read = |path: &str| self.context.document(path).ok();
        let members = Vec::from_iter(open.iter().map_while(|check| {
            let known = self.ahead.findings.get(&check.id.key()).cloned();
            let found = known.map_or_else(OnceLock::new, |known| Some(known).into());
            let conduct = effects::conduct(check, &read);
            log::debug!("`{}` beside other checks: {conduct:?}", check.label());
            Some(Member {
                check,
                conduct: conduct?,
                only_looks: effects::only_looks(check, &read),
                found,
            })
        }));
        let to_run =
            Vec::from_iter((0..members.len()).filter(|at| members[*at].found.get().is_none()));
        if to_run.is_empty() {
            return;
        }
        // The steps follow at once only if no command is left for later.
        let steps = self.steps_check().filter(|_| members.len() == open.len());
        let context = &self.context;
        let batch =
            &Batch { context, members, company: Company::default(), is_troubled: false.into() };
        let reading = thread::scope(|scope| {
            for at in to_run {
                scope.spawn(move || batch.run(at));
            }
            let steps = steps?;
            scope.spawn(|| batch.try_written_tests(steps));
            batch.read_early(steps)
        });
        let found = batch
            .members
            .iter()
            .filter_map(|member| Some((member.check.id.key(), member.found.get()?.clone()?)));
        self.ahead = Ahead { findings: found.collect(), reading };
    }

    fn open_commands(&self) -> Vec<&'a Check> {
        let situation = self.situation();
        let is_open = |(check, found): &(&&Check, _)| {
            Option::is_none(found)
                && check.kind.stage() == Stage::Command
                && situation.action(check) == Action::Run
                && concerns::answered(&self.context, check).is_none()
        };
        let all = self.checks.iter().zip(situation.current(&self.checks, &self.evidence));
        all.filter(is_open).map(|(check, _)| *check).collect()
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

impl Batch<'_> {
    fn run(&self, at: usize) {
        let Member { check, conduct, only_looks, found } = &self.members[at];
        let _ending = Ending(found);
        let earlier = self.members[..at].iter().filter(|other| conduct.waits_for(other.conduct));
        let Some(context) = self.context_after(earlier) else {
            return;
        };
        let has_failed = |other: &Member| {
            other.found.get().into_iter().flatten().any(|timed| !timed.finding.outcome.holds())
        };
        // Whether it runs then is for the plan to say.
        if !only_looks && self.members[..at].iter().any(has_failed) {
            return;
        }
        let timed = {
            let seat = self.company.join();
            record::timed(&Context { seat: Some(&seat), ..context }, check)
        };
        let Finding { outcome, concerns, .. } = &timed.finding;
        let may_hold = outcome.holds() || check.only_warns;
        if !may_hold || concerns.iter().flatten().next().is_some() {
            self.is_troubled.store(true, Ordering::Relaxed);
        }
        found.get_or_init(|| Some(timed));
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
    fn try_written_tests(&self, steps: &Check) -> Option<()> {
        let in_the_way =
            self.members.iter().filter(|other| Conduct::Tests.waits_for(other.conduct));
        let suites = self.members.iter().filter(|member| member.check.kind.suite().is_some());
        let context = self.context_after(in_the_way.chain(suites.clone()))?;
        if self.is_troubled.load(Ordering::Relaxed) {
            return None;
        }
        let _seat = self.company.join();
        let suites = Vec::from_iter(suites.map(|member| member.check));
        // Whatever goes wrong here is met again, and reported, when the steps have their turn.
        steps::try_written_tests(&context, steps, &suites).ok()
    }

    /// The reader is told that the commands pass. It is called off once one does not.
    fn read_early(&self, steps: &Check) -> Option<Early> {
        let Context { project, run, memory, purpose, watch, .. } = self.context;
        let checks = Vec::from_iter(self.members.iter().map(|member| member.check));
        let has_failed = |member: &Member| match member.found.get() {
            Some(Some(known)) => !known.finding.outcome.holds(),
            _ => run.latest(&member.check.id).is_some_and(|last| !last.outcome.holds()),
        };
        // A reading is paid for, and is of no use if a command fails or changes the tree under it.
        if *purpose != Purpose::Claim
            || self.members.iter().any(has_failed)
            || !memory.by_products.is_empty()
            || project.kept_reading(run).is_some()
        {
            return None;
        }
        let should_stop = || (watch.should_stop)() || self.is_troubled.load(Ordering::Relaxed);
        let watch = &Watch { should_stop: &should_stop, ..**watch };
        let mut context = Context { watch, ..self.context.clone() };
        // An app often cannot be checked, which is no failure.
        let passing = checks.iter().filter(|check| !matches!(check.kind, CheckKind::App(..)));
        let mark = &self.context.mark;
        context
            .gathered
            .extend(passing.map(|it| Finding::passed("passed").into_evidence(it, mark, 0)));
        let options = steps.kind.steps()?;
        let (sheet, _) = turns::gather(&mut context, options).ok()?.ok()?;
        let early = reader::ask_early(&context, steps, run.reader(options)?, &sheet, &checks);
        early.filter(|_| !should_stop())
    }
}
