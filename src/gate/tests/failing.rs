//! What today's run of the tests amounts to. A failure is tried on the starting code, to learn whether it is old.

use std::collections::BTreeSet;

use super::{Today, history};
use crate::code::paths::file_name;
use crate::code::pattern;
use crate::gate::concerns::Doubts;
use crate::gate::copies::Copies;
use crate::gate::test_run::TestRun;
use crate::gate::{Bench, Finding, Lack, loosened};
use crate::old_tests::{self, Fate, Ruling, Start};
use crate::report::concerns as wording;
use crate::report::text::{count, one_line};
use crate::request;
use crate::suite::{Case, Outcome, Tally, names};
use crate::system::process::Ending;
use crate::workflow::TestOptions;

/// The failing tests that are not known failures.
pub struct Failures {
    pub named: Vec<Case>,
    pub unnamed: u64,
}

pub fn new_failures(tally: &Tally, known: &[String]) -> Failures {
    let printed = tally.failing.iter().map(|name| Case { name: name.clone(), outcome: Outcome::Fail, message: None });
    let mut named: Vec<Case> = tally.cases.to_vec().into_iter().filter(|case| case.outcome == Outcome::Fail).collect();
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
        name.strip_suffix(ending)
            .is_some_and(|head| head.is_empty() || head.ends_with([':', '.', '/']) || head.ends_with("> "))
    };
    let canonical = |name: &str| pattern!(r"^\w+ \(([\w.]+)\)$").replace(name, "$1").replace(" › ", " > ");
    let name = canonical(name);
    known
        .iter()
        .map(|entry| canonical(entry))
        .any(|entry| ends_with(&name, &entry) || ends_with(names::without_parameters(&name), &entry))
}

/// Why the command failed, or cannot be trusted, apart from its failed tests.
fn trouble(tested: &TestRun, tally: &Tally) -> Option<String> {
    if tally.broken > 0 {
        return Some("some tests did not compile, load or finish".into());
    }
    let ending = &tested.ran.ending;
    let is_explained = tested.ran.has_succeeded() || (tally.failed > 0 && *ending != Ending::Signalled);
    let trouble = tally.troubles.first().cloned().or((!is_explained).then(|| format!("it {ending}")))?;
    Some(format!("{} passed, but {trouble}", count(tally.passed, "test")))
}

/// Without a look at the starting code.
pub fn has_passed(tested: &TestRun, options: &TestOptions) -> bool {
    tested.tally.as_ref().is_ok_and(|tally| {
        let failures = new_failures(tally, &options.known_failures);
        let is_clean = failures.named.is_empty() && failures.unnamed == 0 && trouble(tested, tally).is_none();
        is_clean && tally.passed > 0 && tested.ran.inconclusive().is_none() && tested.ran.lacks.is_empty()
    })
}

pub fn failed_test(name: &str, remark: &str) -> Lack {
    Lack::new(&format!("failed {name}"), format!("{name}{remark}"))
}

/// An override of this failure covers these errors, and no later one.
pub fn with_errors(finding: Finding, tested: &TestRun) -> Finding {
    let keys: Vec<String> = tested.grievances.clone().only_errors().keys().collect();
    let kind = pattern!("[0-9]+ tests? ").replace(&finding.summary, "").into_owned();
    finding.with(keys.iter().chain([&kind]).map(|key| Lack::unlisted(key)))
}

pub(super) fn verdict(
    bench: &mut Bench,
    today: &Today,
    mut copies: Option<&mut Copies>,
    doubts: &mut Doubts,
) -> Finding {
    let tally = today.tally;
    let Failures { named, unnamed } = new_failures(tally, &today.options.known_failures);
    let (mut lacks, to_run_first) = judge_each(bench, today, &named, copies.as_deref_mut(), doubts);
    history::of(bench, today.exec).to_run_first = to_run_first;
    if unnamed > 0 {
        lacks.push(Lack::unlisted(&format!("{unnamed} failed tests without names")));
    }
    let masked = if today.tested.ran.has_succeeded() { ", although it exited 0" } else { "" };
    let failed = (named.len() as u64 + unnamed).min(tally.failed.max(1));
    let failing = Finding::failed(format!("{} failed, {} passed{masked}", count(failed, "test"), tally.passed));
    let mut failing = failing.with(lacks).advise(wording::TEST_MAY_BE_WRONG);
    failing.missing_count += unnamed;
    if failing.missing.iter().any(|lack| !bench.is_waived(today.check, lack)) {
        return failing;
    }
    if let Some(finding) = otherwise_failed(bench, today, copies, doubts) {
        return finding;
    }
    if !failing.missing.is_empty() {
        return failing;
    }
    let as_before = if named.is_empty() { String::new() } else { format!(", {failed} failed as before") };
    let known = tally.failing.iter().filter(|name| is_known(name, &today.options.known_failures));
    Finding::passed(format!("{} passed{}{as_before}", count(tally.passed, "test"), left_out(tally)))
        .noting(known.map(|name| format!("known failure: {name}")))
}

/// The failures that fail the check, and those of them that no person has waived.
fn judge_each(
    bench: &mut Bench,
    today: &Today,
    failures: &[Case],
    copies: Option<&mut Copies>,
    doubts: &mut Doubts,
) -> (Vec<Lack>, Vec<String>) {
    let is_waived = |bench: &Bench, name: &str| bench.is_waived(today.check, &failed_test(name, ""));
    let mut may_be_old: BTreeSet<&str> =
        failures.iter().map(|case| &*case.name).filter(|name| !is_waived(bench, name)).collect();
    let start = copies.filter(|_| !today.is_declared()).and_then(|copies| {
        may_be_old.retain(|name| !copies.trial.work.has_added(name));
        (!may_be_old.is_empty()).then(|| copies.at_start(bench, Some(&may_be_old)))
    });
    let (start, request) = (start.unwrap_or_default(), bench.run.request().unwrap_or_default());
    let (start, mut lacks, mut open, mut old) = (start.by_name(), Vec::new(), Vec::new(), Vec::new());
    for Case { name, message, .. } in failures {
        let failed_before =
            may_be_old.contains(&**name) && start.get(&**name).is_some_and(|case| case.outcome == Outcome::Fail);
        let at_start = if failed_before { Start::Fails } else { Start::Unknown };
        let remark = match old_tests::rule(Fate::Unchanged, at_start, false, bench.takes_reasons()) {
            Ruling::Concern if !request::wants_test_mended(&request, name) => {
                let fact = wording::old_test(name, Fate::Unchanged, at_start, false, message.as_deref());
                old.push((name.clone(), fact + &earlier_message(start[&**name], message.as_deref())));
                continue;
            }
            Ruling::Concern => " (it failed before this run too, and the request is about that)",
            _ if failed_before => " (it failed before this run too)",
            _ => "",
        };
        lacks.push(failed_test(name, remark));
        open.extend((!is_waived(bench, name)).then(|| name.clone()));
    }
    doubts.add_all(Ruling::Concern, "failed before", old);
    (lacks, open)
}

/// An old failure can hide a new fault, and another message is the only sign of that.
fn earlier_message(before: &Case, now: Option<&str>) -> String {
    let gist = |message: &str| pattern!(r"\S*[/\\]\S*|0x[[:xdigit:]]+|:[0-9]+").replace_all(message, "").into_owned();
    match (before.message.as_deref(), now) {
        (Some(before), Some(now)) if gist(before) != gist(now) => {
            format!(", but differently ({})", one_line(before, 100))
        }
        _ => String::new(),
    }
}

fn left_out(tally: &Tally) -> String {
    let parts = [(tally.skipped, "skipped"), (tally.deselected, "deselected")];
    parts.into_iter().filter(|(tests, _)| *tests > 0).map(|(tests, how)| format!(", {tests} {how}")).collect()
}

/// Each failed test is known, old or waived, which excuses only a complete run with a pass in it.
fn otherwise_failed(
    bench: &mut Bench,
    today: &Today,
    copies: Option<&mut Copies>,
    doubts: &mut Doubts,
) -> Option<Finding> {
    let (tally, left_out) = (today.tally, left_out(today.tally));
    if tally.passed == 0 && tally.broken == 0 && tally.troubles.is_empty() {
        return Some(match tally.failed == 0 && left_out.is_empty() {
            true => Finding::failed("no test passed, because it found none").advise(
                "Add a test for your change, where this command will find it. If this project is meant to have none, \
                 say so with `agnt claim question`; a person can make this a `run` check.",
            ),
            false => Finding::failed(format!("no test passed{left_out}"))
                .advise("At least one test must really run and pass."),
        });
    }
    let mut summary = trouble(today.tested, tally)?;
    loosened::note_failure(bench, today.check);
    if copies.is_some_and(|copies| is_old_trouble(bench, today, copies)) {
        summary += ", as before this run";
        let request = bench.run.request().unwrap_or_default();
        if bench.takes_reasons() && !request::wants_check_mended(&request, Some("test"), &today.exec.command) {
            let fact = format!("{summary}, with no new complaint");
            doubts.add(Ruling::Concern, format!("failed before {}", today.exec.command), fact);
            return None;
        }
    }
    let finding = with_errors(Finding::failed(summary), today.tested);
    Some(match tally.is_complete() {
        true => finding.advise("A failure anywhere in the command fails it, also before a pipe such as `| tail`."),
        false => finding,
    })
}

fn is_old_trouble(bench: &mut Bench, today: &Today, copies: &mut Copies) -> bool {
    let (tally, errors) = (today.tally, today.tested.grievances.clone().only_errors());
    let is_cut_short = tally.failed > 0 && !tally.troubles.is_empty();
    let blames_the_change = copies.trial.changes.iter().any(|change| errors.mention(file_name(&change.path)));
    if tally.passed == 0 || is_cut_short || blames_the_change || today.is_declared() || !errors.say_something() {
        return false;
    }
    let start = copies.at_start(bench, None);
    !start.has_succeeded && tally.broken <= start.broken && errors.are_among(&start.grievances)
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
