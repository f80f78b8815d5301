//! The `app` check: the app starts, and its pages have no fault that those of the starting code do
//! not.

mod trip;

use std::time::Instant;

use anyhow::Result;
use indexmap::IndexSet;

use crate::gate::trial::tour::telling_end;
use crate::gate::trial::{Code, Trial};
use crate::gate::{Context, Finding, Lack, Update};
use crate::report::pages as wording;
use crate::report::text::one_line;
use crate::rules::pages::comparison::{self, Comparison, hindrance_in};
use crate::rules::pages::{Trip, fault_key};
use crate::rules::run::{Address, Lead, Load, Outcome, Start, Tour};
use crate::rules::workflow::{Check, Exec};

pub fn check(context: &Context, check: &Check, app: &Exec, named: &[String]) -> Result<Finding> {
    let began = Instant::now();
    let finding = tour(context, check, app, named)?;
    let is_sound = finding.is_passed() && finding.caveats.is_empty();
    let is_as_before = context.run.latest(&check.id).is_some_and(|last| {
        last.summary == finding.summary && last.missing.iter().eq(finding.lines())
    });
    if is_sound || is_as_before || !context.go_alone(began, began.elapsed() >= app.launch.timeout.0)
    {
        return Ok(finding);
    }
    tour(context, check, app, named)
}

fn tour(context: &Context, check: &Check, app: &Exec, named: &[String]) -> Result<Finding> {
    let Some(mut trial) = Trial::of_run(context, check)? else {
        return Ok(not_checked("there is no git repository", false));
    };
    let known = trial.kept_tour(app, Code::Starting, &[]);
    let trip = Trip {
        known_faults: known.as_ref().map(comparison::known_faults).unwrap_or_default(),
        ..trip::plan(check, &trial, app, named)?
    };
    let today = trial.tour(app, Code::Todays, trip);
    let finding = match &today.start {
        Start::Untried { why } => not_checked(why, false),
        Start::Served => {
            let start = starting_code(&mut trial, app, &today, comparison::in_question(&today));
            let comparison = comparison::compare(&today, &start, trial.has_packages_of_start());
            let broken =
                comparison::ways_to(&today, comparison.broken.iter().map(|broken| broken.page));
            let broken = broken.into_iter().map(str::to_owned).collect();
            of_pages(&today, &comparison).updating([Update::BrokenPages(broken)])
        }
        Start::TimedOut { why } => {
            let start = starting_code(&mut trial, app, &today, ["/"].into());
            not_checked(why, start.start == Start::Served)
        }
        Start::Crashed { how, log } => {
            let start = starting_code(&mut trial, app, &today, ["/"].into());
            of_crash(how, log, &start, trial.has_packages_of_start())
        }
    };
    Ok(Finding { command: Some(app.command.clone()), log: trial.log_path(), ..finding })
}

/// It is started only for pages that are in question, and that no earlier gate has loaded.
fn starting_code(trial: &mut Trial, app: &Exec, today: &Tour, wanted: Vec<&str>) -> Tour {
    if wanted.is_empty() || trial.has_changed_nothing() {
        return today.clone();
    }
    let mut paths: IndexSet<String> = wanted.iter().map(|path| (*path).to_owned()).collect();
    if let Some(known) = trial.kept_tour(app, Code::Starting, &[]) {
        if known.start != Start::Served || wanted.iter().all(|path| known.page(path).is_some()) {
            return known;
        }
        paths.extend(known.pages.into_iter().map(|page| page.address.path));
    }
    let pages = paths.into_iter().map(|path| Address { path, lead: Lead::Guess }).collect();
    trial.tour(app, Code::Starting, Trip { pages, ..Trip::default() })
}

fn not_checked(why: &str, is_caveat: bool) -> Finding {
    let finding = Finding::new(Outcome::Skipped, format!("not checked: {why}"));
    match is_caveat {
        true => Finding {
            caveats: vec![format!("the app was not checked: {why}; the starting code did load")],
            ..finding
        },
        false => finding.noting([format!("the app was not checked: {why}")]),
    }
}

fn of_crash(how: &str, log: &str, start: &Tour, has_own_packages: bool) -> Finding {
    let telling = telling_end(log);
    if start.start != Start::Served && !has_own_packages {
        let cause = wording::cause(how, &telling);
        let caveat = format!(
            "the app does not start, and with the run's packages nor does the starting code \
             ({cause})"
        );
        return Finding {
            caveats: vec![caveat],
            ..Finding::new(Outcome::Skipped, "not checked: it does not start")
        };
    }
    if start.start != Start::Served {
        let why = format!(
            "it does not start, and the starting code does not either ({})",
            wording::cause(how, &telling)
        );
        return not_checked(&why, false);
    }
    if let Some(line) = hindrance_in(&telling) {
        return not_checked(
            &format!("it needs something outside the copy to start ({})", one_line(line, 160)),
            true,
        );
    }
    let finding =
        Finding::failed(format!("the app no longer starts: {}", wording::cause(how, &telling)));
    Finding { excerpt: Some(telling), ..finding }
}

fn of_pages(today: &Tour, comparison: &Comparison) -> Finding {
    let (caveats, notes) = wording::unchecked(&comparison.unchecked);
    let finding = match (&comparison.broken[..], &comparison.sound[..]) {
        ([], []) if comparison.unchecked.is_empty() => not_checked(wording::NO_PAGE, false),
        ([], []) => {
            Finding::new(Outcome::Skipped, "not checked: none of its pages could be loaded")
        }
        ([], sound) => Finding::passed(wording::loaded(sound)),
        (broken, _) => {
            let faults = wording::by_fault(broken);
            let lacks = faults.iter().map(|(fault, line)| {
                Lack::new(&fault.map_or(line.clone(), fault_key), line.clone())
            });
            let of_server = broken
                .iter()
                .find(|broken| broken.page.load == Load::Failed || wording::blames_server(broken));
            let finding = Finding::failed(wording::broken(broken.len(), today))
                .with(lacks)
                .advise(wording::HOW_TO_MEND);
            Finding {
                excerpt: of_server
                    .map(|broken| broken.page.log.clone())
                    .filter(|log| !log.is_empty()),
                ..finding
            }
        }
    };
    Finding { caveats, ..finding }.noting(notes).noting(wording::unsure(&comparison.unsure))
}
