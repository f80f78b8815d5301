//! A long list is worked a few steps at a time, so that no process has to hold all of the work.

use std::collections::BTreeMap;

use crate::rules::run::Job;

/// A list of up to this many steps goes to one process.
const SHORT_LIST: usize = 10;
const PORTION: usize = 5;
const TRIES_IN_A_ROW: u32 = 2;

/// How often each step has been given out.
#[derive(Default)]
pub struct Portions(BTreeMap<usize, u32>);

impl Portions {
    /// The first open steps. One that has had its tries gives way, so that it cannot hold up the
    /// rest.
    pub fn next(&mut self, job: &Job) -> Option<Vec<usize>> {
        let mut open: Vec<usize> = job.lacking().map(|step| step.number).collect();
        if job.required().count() <= SHORT_LIST || open.len() <= PORTION {
            return None;
        }
        open.sort_by_key(|number| self.0.get(number).map_or(0, |tries| tries / TRIES_IN_A_ROW));
        open.truncate(PORTION);
        open.sort_unstable();
        for number in &open {
            *self.0.entry(*number).or_default() += 1;
        }
        Some(open)
    }
}
