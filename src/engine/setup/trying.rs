//! Runs the commands that were found, and mends the choice by what they show.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Trying;
use super::backup::{Backup, Undone};
use crate::gate;
use crate::project::git::{self, Git};
use crate::project::store::Project;
use crate::report::setup;
use crate::rules::survey::{Choice, Found, Role, Showing};

/// Far more than that is a broken setup, and no list of old failures.
const MOST_KNOWN_FAILURES: usize = 50;
const MOST_CHOICES: usize = 3;

/// Returns what is still to be said once the workflow is written.
pub fn try_all(
    project: &Project,
    checks: &mut Vec<Found>,
    prepare: Option<&str>,
    trying: &Trying,
    invocation: &str,
) -> Result<Vec<String>> {
    let before = unclean_paths(project);
    let mut remarks = Vec::new();
    let mut kept = Vec::new();
    let mut total = Duration::ZERO;
    for mut check in std::mem::take(checks) {
        let backup = (check.role != Role::Tests && !check.is_a_trial())
            .then(|| Backup::take(project))
            .transpose()
            .context(
                "the lint was not tried, since your files could not be backed up first; `--no-try` \
                 runs nothing",
            )?;
        let tried = try_choices(project, &mut check, prepare, trying);
        let undone = backup.map_or(Ok(Undone::default()), Backup::restore)?;
        let rewritten = undone.rewritten();
        if !rewritten.is_empty() {
            remarks.push(setup::lint_rewrites(&check, &rewritten));
        }
        remarks.extend(setup::put_back(&undone.restored, undone.replaced_in.as_deref()));
        if !rewritten.is_empty() {
            continue;
        }
        let Some((showing, took)) = tried? else {
            remarks.push(setup::not_tried(&check));
            kept.extend(Some(check).filter(|check| check.role != Role::App));
            continue;
        };
        match (check.role, &showing) {
            (Role::Tests, Showing::Red { names, can_be_excused, .. }) => {
                let is_offered = *can_be_excused && names.len() <= MOST_KNOWN_FAILURES;
                if is_offered && (trying.excuses)(&setup::offer(names)) {
                    check.known_failures = names.clone();
                }
                remarks.push(setup::already_red(&check, is_offered.then_some(invocation)));
            }
            (Role::Tests, Showing::Broken { .. }) => remarks.push(setup::tests_broken(&check)),
            (Role::App, Showing::Works { .. }) => remarks.push(setup::cost_of_app(took)),
            (Role::Tests, _)
            | (_, Showing::ExitedZero | Showing::Green { .. } | Showing::Works { .. }) => {}
            _ => {
                remarks.push(setup::does_not_pass(&check));
                continue;
            }
        }
        if !matches!(showing, Showing::Broken { .. }) {
            check.choice.is_readable = !matches!(showing, Showing::ExitedZero);
            check.choice.has_no_tests = matches!(showing, Showing::NoTests);
        }
        check.choice.missing_program = None;
        total += took;
        kept.push(check);
    }
    *checks = kept;
    remarks.extend(setup::slow(total));
    remarks.extend(setup::left_behind(
        &unclean_paths(project).difference(&before).cloned().collect::<Vec<_>>(),
    ));
    Ok(remarks)
}

/// Keeps the first choice that works, or else the first of all. None if the person has interrupted.
fn try_choices(
    project: &Project,
    check: &mut Found,
    prepare: Option<&str>,
    trying: &Trying,
) -> Result<Option<(Showing, Duration)>> {
    let choices: Vec<Choice> =
        [&check.choice].into_iter().chain(&check.others).take(MOST_CHOICES).cloned().collect();
    let mut first = None;
    for choice in choices {
        if (trying.watch.should_stop)() {
            return Ok(None);
        }
        (trying.watch.on_check)(&setup::trying(&choice.command, &check.dir));
        let (showing, took) = match check.is_a_trial() {
            true => super::in_copy::try_out(
                project,
                check,
                &choice,
                prepare.map(str::to_owned),
                trying.watch,
            )?,
            false => gate::try_out(&project.root, &choice.command, &check.dir, trying.watch)?,
        };
        (trying.on_result)(&setup::tried(&choice.command, &check.dir, &showing, took));
        if (trying.watch.should_stop)() {
            return Ok(None);
        }
        // Another spelling of a suite that hangs would hang too.
        if !matches!(showing, Showing::Broken { .. })
            || took >= crate::rules::workflow::DEFAULT_TIMEOUT.0
        {
            check.choice = choice;
            return Ok(Some((showing, took)));
        }
        first.get_or_insert((showing, took));
    }
    Ok(first)
}

fn unclean_paths(project: &Project) -> BTreeSet<String> {
    let arguments = [
        "ls-files",
        "-z",
        "--modified",
        "--others",
        "--directory",
        "--no-empty-directory",
        "--exclude-standard",
    ];
    let listing = Git::at(&project.root).bytes(&arguments).unwrap_or_default();
    let paths = git::entries(&listing).map(|path| String::from_utf8_lossy(path).into_owned());
    // A trial keeps its log there.
    paths.filter(|path| path != ".agnt/").collect()
}
