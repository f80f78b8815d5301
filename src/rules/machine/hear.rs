//! The person says more while the run goes on.

use super::{Machine, Next};
use crate::rules::request;
use crate::rules::run::{Job, Record};

impl Machine<'_> {
    pub(super) fn hear(&mut self, job: Job) -> Next {
        let first = self.run.job.steps.len() + 1;
        let last = job.steps.len();
        if first <= last {
            self.records.push(Record::StepsAdded { first, last });
            (self.run.visit.retries, self.run.stall) = (0, None);
        }
        self.run.job = job;
        self.run.task = request::opening(&self.run);
        Next::Rest
    }
}
