//! Runs one check, records what it returns, and settles its concerns.

use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Sequence;
use crate::gate::{Context, Finding, Lack, Update, checks, concerns};
use crate::project::store::Running;
use crate::rules::run::{Concern, Evidence, Outcome, Pass};
use crate::rules::workflow::{Check, Stage};

/// A finding, and how long it took.
#[derive(Clone, Serialize, Deserialize)]
pub struct Timed {
    pub finding: Finding,
    millis: u64,
}

pub(super) fn timed(context: &Context, check: &Check) -> Timed {
    let _running = announce(context, check);
    let began = Instant::now();
    let finding = checks::run(context, check);
    Timed { finding, millis: began.elapsed().as_millis() as u64 }
}

fn announce(context: &Context, check: &Check) -> Option<Running> {
    let is_slow = match check.kind.stage() {
        Stage::Cheap => false,
        Stage::Steps => !context.job.steps.is_empty(),
        _ => true,
    };
    if is_slow { context.announce(&check.label()) } else { None }
}

pub(super) fn remember(context: &mut Context, check: &Check, updates: Vec<Update>) {
    let Context { memory, job, mark, .. } = context;
    for update in updates {
        match update {
            Update::Seen(entries) => *memory.seen_by(&check.id) = entries,
            Update::ReceiptScope(scope) => memory.receipt_scope = Some(scope),
            Update::Verification(planned) => memory.verification = Some(planned),
            Update::BrokenPages(paths) => {
                job.broken_pages.entry(check.id.key()).or_default().extend(paths);
            }
            Update::Failure { command } => {
                if let Some(tree) = &mark.tree {
                    job.first_failures.entry(command).or_insert(tree.clone());
                }
            }
            Update::Suite(history) => history.store(job, memory),
        }
    }
}

impl Sequence<'_> {
    pub(super) fn try_check(&mut self, check: &Check) -> Evidence {
        let ahead = self.ahead.findings.remove(&check.id.key());
        let millis_ahead = ahead.as_ref().map_or(0, |timed| timed.millis);
        let began = Instant::now();
        let finding = self.find(check, ahead).unwrap_or_else(Finding::of_error);
        let failures = self.context.job.failures_of(&check.id);
        let mut finding = finding.less_waived(&failures.waived);
        failures.latest = finding.keys();
        if check.only_warns {
            self.context.job.concerns = concerns::raise(&self.context, Some(&check.id), Vec::new());
            finding = finding.into_warning(&check.label());
        }
        let millis = millis_ahead + began.elapsed().as_millis() as u64;
        finding.into_evidence(check, &self.context.mark, millis)
    }

    fn find(&mut self, check: &Check, ahead: Option<Timed>) -> Result<Finding> {
        if let Some(finding) = concerns::answered(&self.context, check) {
            return self.apply_reasons(check, finding);
        }
        if let Some(options) = check.kind.steps() {
            let _running = announce(&self.context, check);
            return self.check_steps(check, options);
        }
        let found = ahead.unwrap_or_else(|| timed(&self.context, check));
        let mut finding = concerns::with_todos(&self.context, found.finding);
        remember(&mut self.context, check, std::mem::take(&mut finding.updates));
        match finding.concerns.take() {
            Some(raised) => self.settle(check, finding, raised),
            None => Ok(finding),
        }
    }

    /// `finding` is what the check amounts to apart from its concerns.
    fn settle(&mut self, check: &Check, finding: Finding, raised: Vec<Concern>) -> Result<Finding> {
        let context = &mut self.context;
        let mut finding = finding.less_waived(context.waived(check));
        let (waived, raised): (Vec<Concern>, Vec<Concern>) = raised
            .into_iter()
            .partition(|concern| context.is_waived(check, &Lack::unlisted(&concern.id)));
        if finding.is_passed() && !waived.is_empty() {
            finding.outcome = Outcome::Waived;
        }
        context.job.concerns = concerns::raise(context, Some(&check.id), raised);
        // Only a command that failed has an excerpt, and its cause may be mended outside the tree.
        let is_green = finding.is_passed() && finding.excerpt.is_none();
        context.job.failures_of(&check.id).beside_concerns = is_green.then(|| Pass {
            tree: context.mark.tree.clone(),
            summary: finding.summary.clone(),
            caveats: finding.caveats.clone(),
        });
        self.apply_reasons(check, finding)
    }

    fn apply_reasons(&mut self, check: &Check, finding: Finding) -> Result<Finding> {
        let context = &mut self.context;
        let others_hold =
            context.gathered.iter().all(|found| found.outcome.holds() || found.check == check.id);
        if finding.outcome.holds()
            && others_hold
            && context.purpose.asks_models()
            && concerns::of(context, check).all(Concern::is_answered)
        {
            context.job.concerns = concerns::ask_judge(context, check, Some(&check.id))?;
        }
        Ok(concerns::add_to(finding, context, check))
    }

    /// Settles this gate's checks again, where a new reading has changed its mind on their
    /// concerns.
    pub(super) fn follow_reading(&mut self) {
        let job = &mut self.context.job;
        let mut owners = Vec::new();
        for concern in &mut job.concerns {
            let asked_for = job.reading.as_ref().and_then(|it| it.asked_for.get(&concern.id));
            if concern.asked_for.is_some() != asked_for.is_some() {
                owners.extend(concern.check.clone());
            }
            concern.asked_for = asked_for.cloned();
        }
        for check in self.context.workflow.checks().filter(|check| owners.contains(&check.id)) {
            if self.context.evidence(check).is_none() {
                continue;
            }
            let new = self.try_check(check);
            let all = self.evidence.iter_mut().flatten().chain(&mut self.context.gathered);
            for old in all.filter(|old| old.check == check.id) {
                old.clone_from(&new);
            }
        }
    }
}
