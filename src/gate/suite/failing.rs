//! What today's run of the tests amounts to. A failure is tried on the starting code, to learn
//! whether it is old.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Today;
use super::old_tests::{self, Fate, OnFinalCode, Severity, Start};
use super::test_run::TestRun;
use crate::gate::checks::loosened;
use crate::gate::concerns::Remarks;
use crate::gate::trial::{Trial, hindrance};
use crate::gate::{Context, Finding, Lack};
use crate::parse::code::paths::file_name;
use crate::parse::patterns::pattern;
use crate::parse::shell;
use crate::parse::suite::{Case, Outcome, Tally, names};
use crate::project::system::process::Ending;
use crate::report::concerns as wording;
use crate::report::text::{count, listed};
use crate::rules::concern::ConcernKind;
use crate::rules::run::{Concern, TrialRun};
use crate::rules::workflow::{Check, TestOptions};

/// The failing tests that are not known failures.
pub struct Failures {
    pub named: Vec<Case>,
    pub unnamed: u64,
}

pub fn new_failures(tally: &Tally, known: &[String]) -> Failures {
    let printed = tally.failing.iter().map(|name| Case {
        name: name.clone(),
        outcome: Outcome::Fail,
        message: None,
    });
    let mut named: Vec<Case> =
        tally.cases.to_vec().into_iter().filter(|case| case.outcome == Outcome::Fail).collect();
    if named.is_empty() {
        named = printed.collect();
    }
    let unnamed = tally.failed.saturating_sub(named.len().max(tally.failing.len()) as u64);
    if !tally.failing.is_empty()
        && tally.failing.iter().all(|name| is_known(name, known))
        && named.len() <= tally.failing.len()
    {
        named.clear();
    }
    named.retain(|case| !is_known(&case.name, known));
    Failures { named, unnamed }
}

/// An entry may be any ending of the name, or the name as the runner prints it.
fn is_known(name: &str, known: &[String]) -> bool {
    let ends_with = |name: &str, ending: &str| {
        name.strip_suffix(ending).is_some_and(|head| {
            head.is_empty() || head.ends_with([':', '.', '/']) || head.ends_with("> ")
        })
    };
    let canonical =
        |name: &str| pattern!(r"^\w+ \(([\w.]+)\)$").replace(name, "$1").replace(" › ", " > ");
    let name = canonical(name);
    known.iter().map(|entry| canonical(entry)).any(|entry| {
        ends_with(&name, &entry) || ends_with(names::without_parameters(&name), &entry)
    })
}

/// Why the command failed, or cannot be trusted, apart from its failed tests.
fn trouble(tested: &TestRun, tally: &Tally) -> Option<String> {
    if tally.broken > 0 {
        return Some("some tests did not compile, load or finish".into());
    }
    let ending = &tested.ran.ending;
    let is_explained =
        tested.ran.has_succeeded() || (tally.failed > 0 && *ending != Ending::Signalled);
    let trouble =
        tally.troubles.first().cloned().or((!is_explained).then(|| format!("it {ending}")))?;
    Some(format!("{} passed, but {trouble}", count(tally.passed, "test")))
}

/// Without a look at the starting code.
pub fn has_passed(tested: &TestRun, options: &TestOptions) -> bool {
    tested.tally.as_ref().is_ok_and(|tally| {
        let failures = new_failures(tally, &options.known_failures);
        let is_clean =
            failures.named.is_empty() && failures.unnamed == 0 && trouble(tested, tally).is_none();
        is_clean
            && tally.passed > 0
            && tested.ran.inconclusive().is_none()
            && tested.ran.lacks.is_empty()
    })
}

pub fn failed_test(name: &str) -> Lack {
    Lack::new(&format!("failed {name}"), name.to_owned())
}

/// An override of this failure covers these errors, and no later one.
pub fn with_errors(
    context: &Context,
    check: &Check,
    finding: Finding,
    tested: &TestRun,
) -> Finding {
    let kind = Lack::unlisted(&pattern!("[0-9]+ tests? ").replace(&finding.summary, ""));
    // On one tree, errors differ only by chance, as in the name of a temporary file.
    let is_as_waived = context.job.failures.get(&check.id.key()).is_some_and(|failures| {
        failures.waived.contains(&kind.key) && context.is_current(failures.waived_on.as_ref())
    });
    let errors =
        if is_as_waived { Default::default() } else { tested.complaints.clone().only_errors() };
    finding.with(errors.keys().map(|key| Lack::unlisted(&key)).chain([kind]))
}

pub(super) fn verdict(
    today: &Today,
    mut trial: Option<&mut Trial>,
    remarks: &mut Remarks,
) -> Finding {
    let Today { context, check, tally, .. } = *today;
    let Failures { named, unnamed } = new_failures(tally, &today.options.known_failures);
    let (waived, open): (Vec<&Case>, Vec<&Case>) =
        named.iter().partition(|case| context.is_waived(check, &failed_test(&case.name)));
    let old = failed_before(today, &open, trial.as_deref_mut());

    // A test that failed before is only a concern, unless the job is to mend it.
    let demands = LazyCell::new(|| context.demands());
    let takes_reasons = context.takes_reasons() && tally.passed > 0;
    let (excused, open): (Vec<&Case>, Vec<&Case>) = open.into_iter().partition(|case| {
        let start = if old.contains_key(&case.name) { Start::Fails } else { Start::Unknown };
        old_tests::rule(Fate::Unchanged, start, false, takes_reasons) == Severity::Concern
            && !demands.include_test(&case.name)
    });
    let facts = excused.iter().map(|case| (case.name.clone(), old_failure(&old[&case.name], case)));
    remarks.add_all(Severity::Concern, ConcernKind::FailedBefore, facts.collect());

    let failed = (named.len() as u64 + unnamed).min(tally.failed.max(1));
    let masked = if today.tested.ran.has_succeeded() { ", although it exited 0" } else { "" };
    let summary = format!("{} failed, {} passed{masked}", count(failed, "test"), tally.passed);
    let mut failing = Finding { missing_count: unnamed, ..Finding::failed(summary) }
        .with(open.iter().chain(&waived).map(|case| failed_test(&case.name)));
    if unnamed > 0 {
        failing.missing.push(Lack::unlisted(&format!("{unnamed} failed tests without names")));
    }
    let old_and_open: Vec<&String> =
        open.iter().map(|case| &case.name).filter(|name| old.contains_key(*name)).collect();
    if !old_and_open.is_empty() {
        let is_asked = takes_reasons && old_and_open.iter().all(|name| demands.include_test(name));
        failing = failing.advise(wording::failed_before(&old_and_open, named.len(), is_asked));
    }
    if failing.missing.iter().any(|lack| !context.is_waived(check, lack)) {
        return failing.advise(wording::TEST_MAY_BE_WRONG);
    }

    // Every failed test is now known, old or waived.
    let is_waived = !failing.missing.is_empty();
    if !is_waived && let Some(finding) = no_pass(tally) {
        return finding;
    }
    if let Some(finding) = troubled(today, trial, remarks) {
        return finding;
    }
    let later = commands_left_out(today);
    if named.is_empty() && later.last().is_some_and(|last| !shell::starts_tests(last)) {
        return Finding::failed(format!("a known failure keeps {} from running", listed(&later)))
            .advise("A person can give that a check of its own.");
    }
    let mut finding =
        if is_waived { failing } else { passed(today, (!named.is_empty()).then_some(failed)) };
    if !later.is_empty() {
        finding
            .caveats
            .insert(0, format!("a failing test may have kept {} from running", listed(&later)));
    }
    finding
}

fn old_failure(before: &Case, now: &Case) -> String {
    let result = OnFinalCode::Fails(now.message.as_deref());
    let fact = wording::old_test(&now.name, Fate::Unchanged, Start::Fails, result);
    match &before.message {
        Some(message) if fails_differently(before, now) => {
            format!("{fact}, but differently ({})", wording::quoted(message))
        }
        _ => fact,
    }
}

fn passed(today: &Today, failed_as_before: Option<u64>) -> Finding {
    let tally = today.tally;
    let as_before =
        failed_as_before.map_or(String::new(), |tests| format!(", {tests} failed as before"));
    let summary = format!("{} passed{}{as_before}", count(tally.passed, "test"), left_out(tally));
    let known = tally.failing.iter().filter(|name| is_known(name, &today.options.known_failures));
    let mut finding =
        Finding::passed(summary).noting(known.clone().map(|name| format!("known failure: {name}")));
    // A person listed them, so they do not block; but "fix that test" must not end as if it were
    // fixed.
    let demands = LazyCell::new(|| today.context.demands());
    let asked_for: Vec<&String> = known.filter(|name| demands.include_test(name)).collect();
    if !asked_for.is_empty() {
        let tests = listed(&asked_for);
        finding
            .caveats
            .push(format!("the request may be about {tests}, which `known_failures` let fail"));
    }
    finding
}

fn commands_left_out(today: &Today) -> Vec<String> {
    if today.tally.failed == 0 || today.tested.ran.has_succeeded() {
        return Vec::new();
    }
    today.later_commands()
}

/// Those that fail on the starting code too, with their result there. The agent chose a declared
/// test itself.
fn failed_before(
    today: &Today,
    failures: &[&Case],
    trial: Option<&mut Trial>,
) -> BTreeMap<String, Case> {
    let Some(trial) = trial.filter(|trial| !today.is_declared() && trial.has_packages_of_start())
    else {
        return BTreeMap::new();
    };
    let names = failures.iter().map(|case| &*case.name);
    let may_be_old: BTreeSet<&str> = names.filter(|name| !trial.work.has_added(name)).collect();
    if may_be_old.is_empty() {
        return BTreeMap::new();
    }
    let now: BTreeMap<&str, &Case> = failures.iter().map(|case| (&*case.name, *case)).collect();
    let failed = |run: TrialRun| -> BTreeMap<String, Case> {
        if hindrance::sets_apart(&run, &today.tested.complaints) {
            return BTreeMap::new();
        }
        let failed = run
            .cases
            .iter()
            .filter(|case| case.outcome == Outcome::Fail && may_be_old.contains(&*case.name));
        // A test that fails in the checkout with the same words was not hindered.
        let is_as_now =
            |case: &Case| now.get(&*case.name).is_some_and(|now| !fails_differently(case, now));
        let failed =
            failed.filter(|case| hindrance::in_message(&run, case).is_none() || is_as_now(case));
        failed.map(|case| (case.name.clone(), case.clone())).collect()
    };
    let differs = |old: &BTreeMap<String, Case>, case: &Case| {
        old.get(&case.name).is_some_and(|old| fails_differently(old, case))
    };
    let old = failed(trial.at_start(&today.suite(), Some(&may_be_old)));
    if !failures.iter().any(|case| differs(&old, case)) {
        return old;
    }
    // That failure may have been the copy's, or that of an environment which has since been mended.
    trial.forget();
    let mut old = failed(trial.at_start(&today.suite(), Some(&may_be_old)));
    let control = failed(trial.as_it_is(&today.suite(), Some(&may_be_old)));
    for case in failures {
        let is_the_copys = control
            .get(&case.name)
            .is_some_and(|in_copy| old.contains_key(&case.name) && !differs(&old, in_copy));
        if differs(&old, case) && is_the_copys {
            old.remove(&case.name);
        }
    }
    old
}

/// An old failure can hide a new fault, and another message is the only sign of that.
fn fails_differently(before: &Case, now: &Case) -> bool {
    let gist = |case: &Case| {
        case.message.as_ref().map(|message| {
            pattern!(r"\S*[/\\]\S*|0x[[:xdigit:]]+|:[0-9]+").replace_all(message, "").into_owned()
        })
    };
    gist(before).zip(gist(now)).is_some_and(|(before, now)| before != now)
}

fn left_out(tally: &Tally) -> String {
    let parts = [(tally.skipped, "skipped"), (tally.deselected, "deselected")];
    parts
        .into_iter()
        .filter(|(tests, _)| *tests > 0)
        .map(|(tests, how)| format!(", {tests} {how}"))
        .collect()
}

fn no_pass(tally: &Tally) -> Option<Finding> {
    let left_out = left_out(tally);
    (tally.passed == 0 && tally.broken == 0).then(|| {
        match tally.failed == 0 && left_out.is_empty() {
        true => Finding::failed("no test passed, because it found none").advise(
            "Add a test for your change, where this command will find it. If this project is meant \
             to have none, say so with `agnt claim question`; a person can make this a `run` \
             check.",
        ),
        false => {
            Finding::failed(format!("no test passed{left_out}")).advise("At least one test must \
                really run and pass.")
        }
    }
    })
}

/// Each failed test is known, old or waived, which excuses only a complete run that has no other
/// fault.
fn troubled(today: &Today, trial: Option<&mut Trial>, remarks: &mut Remarks) -> Option<Finding> {
    let tally = today.tally;
    let mut summary = trouble(today.tested, tally)?;
    remarks.updates.push(loosened::failure(today.exec));
    if trial.is_some_and(|trial| is_old_trouble(today, trial)) {
        summary += ", as before this run";
        if today.context.takes_reasons()
            && !today.context.demands().include_check(Some("test"), &today.exec.command)
        {
            let fact = format!("{summary}, with no new complaint");
            remarks.concerns.push(Concern::about(
                ConcernKind::FailedBefore,
                &today.exec.command,
                fact,
            ));
            return None;
        }
    }
    let finding = with_errors(today.context, today.check, Finding::failed(summary), today.tested);
    Some(match tally.is_complete() {
        true => finding.advise(
            "A failure anywhere in the command fails it, also before a pipe such as `| tail`.",
        ),
        false if tally.may_be_cut_short() && tally.broken == 0 => finding.advise(
            "A failing test is excused only if all the others run. Fix it, or a person can have \
             the command go on after a failure.",
        ),
        false => finding,
    })
}

fn is_old_trouble(today: &Today, trial: &mut Trial) -> bool {
    let tally = today.tally;
    let errors = today.tested.complaints.clone().only_errors();
    let is_cut_short = tally.failed > 0 && !tally.troubles.is_empty();
    let blames_the_change =
        trial.changes.iter().any(|change| errors.mention(file_name(&change.path)));
    if tally.passed == 0
        || is_cut_short
        || blames_the_change
        || today.is_declared()
        || !errors.say_something()
        || !trial.has_packages_of_start()
    {
        return false;
    }
    let start = trial.at_start(&today.suite(), None);
    if start.has_succeeded || hindrance::sets_apart(&start, &today.tested.complaints) {
        return false;
    }
    tally.broken <= start.broken && errors.are_among(&start.complaints)
}

#[cfg(test)]
mod known {
    use super::is_known;

    #[test]
    fn a_known_failure_is_any_ending_or_the_printed_name() {
        for (name, entry) in [
            ("test_calc.Add.test_sum", "test_sum"),
            ("test_sum (test_calc.Add.test_sum)", "test_sum"),
            ("test_calc.Add.test_sum", "test_sum (test_calc.Add.test_sum)"),
            ("a.test.js > cart > sums", "cart › sums"),
            ("tests/test_a.py::test_sum[1-2]", "test_sum"),
        ] {
            assert!(is_known(name, &[entry.into()]), "{name}");
        }
        assert!(!is_known("tests/test_a.py::test_checksum", &["sum".into()]));
    }
}
