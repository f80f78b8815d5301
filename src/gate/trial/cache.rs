//! The results of trials that are kept with the run. An error never is, since its cause may pass.

use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Tests;
use crate::rules::run::{Tour, TrialRun};

/// Enough for a command or two for each step.
const MOST_KEPT: usize = 400;
/// A gate needs four runs of a whole suite for a check at most, and those of the start are kept
/// besides.
const MOST_LARGE_KEPT: usize = 12;
const LARGE: usize = 200;
const MOST_TOURS: usize = 8;

/// A gate's checks share it. Each list has the most recently used last.
#[derive(Clone)]
pub struct Cache {
    runs: Arc<Mutex<Vec<TrialRun>>>,
    tours: Arc<Mutex<Vec<Tour>>>,
}

fn lock<T>(list: &Mutex<T>) -> MutexGuard<'_, T> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    pub fn new(runs: Vec<TrialRun>, tours: Vec<Tour>) -> Self {
        Self { runs: Arc::new(runs.into()), tours: Arc::new(tours.into()) }
    }

    pub fn into_lists(self) -> (Vec<TrialRun>, Vec<Tour>) {
        (take(&mut lock(&self.runs)), take(&mut lock(&self.tours)))
    }

    pub(super) fn find(&self, key: &str, tests: Tests) -> Option<TrialRun> {
        let has_them = |run: &TrialRun| match (&run.tests_asked, tests) {
            (None, _) => true,
            (Some(asked), Some(tests)) => tests.iter().all(|name| asked.contains(*name)),
            (Some(_), None) => false,
        };
        let mut runs = lock(&self.runs);
        let index = runs.iter().position(|run| run.key == key && has_them(run))?;
        runs[index..].rotate_left(1);
        runs.last().cloned()
    }

    pub(super) fn keep(&self, run: &TrialRun) {
        if run.untried.is_some() {
            return;
        }
        let mut runs = lock(&self.runs);
        push_within(&mut runs, run.clone(), MOST_KEPT);
        let is_large = |run: &TrialRun| run.cases.len() + run.complaints.kinds() > LARGE;
        if runs.iter().filter(|run| is_large(run)).count() > MOST_LARGE_KEPT
            && let Some(oldest) = runs.iter().position(is_large)
        {
            runs.remove(oldest);
        }
    }

    pub(super) fn forget(&self, keys: &[String]) {
        lock(&self.runs).retain(|run| !keys.contains(&run.key));
    }

    pub(super) fn find_tour(&self, key: &str) -> Option<Tour> {
        lock(&self.tours).iter().find(|tour| tour.key == key).cloned()
    }

    pub(super) fn keep_tour(&self, tour: &Tour) {
        let mut tours = lock(&self.tours);
        tours.retain(|kept| kept.key != tour.key);
        push_within(&mut tours, tour.clone(), MOST_TOURS);
    }
}

fn push_within<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}
