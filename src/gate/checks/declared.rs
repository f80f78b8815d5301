//! The `declared_tests` check: the agent names the command, and agnt runs it.

use std::time::Duration;

use anyhow::Result;

use crate::gate::steps::proof;
use crate::gate::suite::{self, History};
use crate::gate::trial::{Suite, Trial};
use crate::gate::{Context, Finding, Update};
use crate::parse::patterns::pattern;
use crate::parse::shell::{self, Dialect};
use crate::parse::suite::{Case, Outcome};
use crate::rules::run::Before;
use crate::rules::workflow::{Check, Exec, Launch, TestOptions};

pub fn check(
    context: &Context,
    check: &Check,
    runners: &[String],
    launch: &Launch,
    options: &TestOptions,
    fails_without_change: bool,
) -> Finding {
    let declared = context.memory.declared_test.clone();
    if let Some(why) = refusal(declared.as_deref(), runners) {
        let advice = format!(
            "Run `agnt claim done --test 'COMMAND'` with one plain command that starts with `{}`, \
             then end your turn.",
            runners.join("` or `")
        );
        return Finding { command: declared, ..Finding::failed(why).advise(advice) };
    }
    let exec = Exec { command: declared.unwrap_or_default(), launch: launch.clone() };
    let mut history = History::of(context, &exec);
    let mut finding = suite::run(context, check, &exec, options, &mut history)
        .unwrap_or_else(Finding::of_error)
        .less_waived(context.waived(check));
    let updates = std::mem::take(&mut finding.updates);
    let has_passed = finding.outcome.holds()
        && finding.tests_passed.is_some_and(|tests| tests > 0 || finding.is_passed());
    if fails_without_change
        && has_passed
        && let Some(latest) = &history.latest
    {
        let suite = Suite { exec: &exec, options, took: Duration::from_millis(latest.millis) };
        finding = depends_on_change(context, check, &suite, &latest.cases, finding)
            .unwrap_or_else(Finding::of_error);
    }
    finding.updating(updates).updating([Update::Suite(history.into())])
}

fn refusal(declared: Option<&str>, runners: &[String]) -> Option<String> {
    let Some(line) = declared else {
        return Some("no test command was declared".into());
    };
    if let Some(why) = shell::no_op(line) {
        return Some(format!("the declared command `{line}` is a no-op: {why}"));
    }
    match shell::analyse(line, Dialect::Bash) {
        Err(why) => Some(format!("the declared command cannot be read: {why}")),
        Ok(parsed) if !parsed.is_simple => Some(format!(
            "the declared command `{line}` is not one simple command: a pipe, chain, redirect or \
             variable could hide a failure"
        )),
        // By its very text, since `./fake/cargo test` and `env PATH=. cargo test` are other
        // programs.
        Ok(_) => {
            let starts_with = |runner: &&String| {
                let mut words = line.split_whitespace();
                runner.split_whitespace().all(|word| words.next() == Some(word))
            };
            let Some(runner) = runners.iter().filter(starts_with).max_by_key(|runner| runner.len())
            else {
                return Some(format!(
                    "the declared command `{line}` does not start with an allowed runner"
                ));
            };
            // What the workflow's own runner leaves out is its author's choice.
            let option = hiding_options(line).into_iter().nth(hiding_options(runner).len())?;
            Some(format!(
                "`{option}` in the declared command only hides tests; name the files or tests to \
                 run instead"
            ))
        }
    }
}

/// The options that name tests to leave out, as opposed to tests to run.
fn hiding_options(line: &str) -> Vec<String> {
    let commands =
        shell::analyse(line, Dialect::Bash).map(|parsed| parsed.commands).unwrap_or_default();
    let words: Vec<&String> = commands.iter().flat_map(|command| &command.words).collect();
    let hides = pattern!(
        r"^(?:--(?:deselect|ignore|ignore-glob|skip|exclude|exclude-pattern|exclude-task|invert|grep-invert",
        r"|test-skip-pattern|(?:test|module)(?:PathIgnorePatterns|-path-ignore-patterns))|-(?:test\.)?skip",
        r"|-DexcludedGroups)(?:=|$)|^-Dtest=.*!|\(\?!",
    );
    let negates =
        pattern!(r"^(?:-[a-z]*?[km]|-E|--filterset|--filter-expr)[ =]?(?:.*[ (])?not[ (]");
    let option = |(index, word): (usize, &&String)| {
        let next = words.get(index + 1).filter(|next| !next.starts_with('-'));
        let with_value = next.map_or((*word).clone(), |next| format!("{word} {next}"));
        hides
            .is_match(word)
            .then(|| (*word).clone())
            .or(negates.is_match(&with_value).then_some(with_value))
    };
    words.iter().enumerate().filter_map(option).collect()
}

fn depends_on_change(
    context: &Context,
    check: &Check,
    suite: &Suite,
    cases: &[Case],
    passed: Finding,
) -> Result<Finding> {
    let mut trial = Trial::since(context, check, context.span()?.1)?;
    if trial.has_changed_only_tests(suite.exec)? {
        let finding =
            Finding::failed("only tests changed, so there is no change for them to prove");
        return Ok(Finding { command: passed.command, ..finding });
    }
    let is_telling =
        |case: &&Case| case.outcome == Outcome::Pass && !proof::tests::is_hollow(case, &trial.work);
    let names: Vec<&str> = cases.iter().filter(is_telling).map(|case| case.name.as_str()).collect();

    let before = match cases.iter().any(|case| case.outcome == Outcome::Pass) {
        true => trial.tests(suite, &names)?,
        false => trial.commands(&[*suite])?,
    };

    if before.contains(&Before::Fails) {
        let summary = format!("{}, and they fail without the change", passed.summary);
        return Ok(Finding {
            summary,
            ..passed.noting(trial.log_path().map(|log| format!("the scratch runs are in {log}")))
        });
    }
    let finding = match before.iter().find(|before| **before != Before::Passes) {
        Some(Before::Untried(why)) => {
            Finding::undetermined(format!("the tests could not be tried without the change: {why}"))
                .advise(
                    "They may depend on a server, on this folder's path, or on a large folder that \
                     git ignores.",
                )
        }
        _ => Finding::failed(
            "the declared tests also pass with the non-test changes taken out, or assert nothing",
        )
        .advise("Add a test that fails on the old code, and declare a command that runs it."),
    };
    Ok(Finding { command: passed.command, log: trial.log_path(), ..finding })
}

#[cfg(test)]
mod refusals {
    #[test]
    fn a_declared_command_may_choose_tests_but_not_hide_them() {
        let runners = [
            "pytest",
            "python -m pytest",
            "cargo test",
            "npx jest",
            "go test",
            "tox -- -m 'not slow'",
        ];
        let refusal = |line| super::refusal(Some(line), &runners.map(String::from));
        for line in [
            "pytest --deselect tests/test_a.py::test_add",
            "pytest --ignore=tests/test_a.py",
            "pytest -qk 'not add'",
            "python -m pytest -k 'calc and not add'",
            "cargo test -- --skip add",
            "npx jest --testPathIgnorePatterns a",
            "go test -skip Add ./...",
            "tox -- -m 'not slow' --deselect a",
        ] {
            assert!(refusal(line).is_some_and(|why| why.contains("only hides tests")), "{line}");
        }
        for line in [
            "python -m pytest tests/test_a.py -k not_found",
            "cargo test -- --ignored",
            "tox -- -m 'not slow' a",
        ] {
            assert_eq!(refusal(line), None);
        }
    }
}
