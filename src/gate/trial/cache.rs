//! Which results of trials are kept with the run. An error never is, since its cause may pass.

use super::Tests;
use crate::rules::run::TrialRun;

/// Enough for a command or two for each step.
const MOST_KEPT: usize = 400;
/// A gate needs four runs of a whole suite for a check at most, and those of the start are kept besides.
const MOST_LARGE_KEPT: usize = 12;
const LARGE: usize = 200;

/// `runs` has the most recently used last.
pub fn find(runs: &mut Vec<TrialRun>, key: &str, tests: Tests) -> Option<TrialRun> {
    let has_them = |run: &TrialRun| match (&run.tests_asked, tests) {
        (None, _) => true,
        (Some(asked), Some(tests)) => tests.iter().all(|name| asked.contains(*name)),
        (Some(_), None) => false,
    };
    let run = runs.remove(runs.iter().position(|run| run.key == key && has_them(run))?);
    runs.push(run.clone());
    Some(run)
}

pub fn keep(runs: &mut Vec<TrialRun>, run: &TrialRun) {
    if run.untried.is_some() {
        return;
    }
    runs.push(run.clone());
    runs.drain(..runs.len().saturating_sub(MOST_KEPT));
    let is_large = |run: &TrialRun| run.cases.len() + run.complaints.kinds() > LARGE;
    if runs.iter().filter(|run| is_large(run)).count() > MOST_LARGE_KEPT
        && let Some(oldest) = runs.iter().position(is_large)
    {
        runs.remove(oldest);
    }
}
