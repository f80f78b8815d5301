//! Runs a command once, outside any run, to see whether it would do as a check.

use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;

use super::Watch;
use super::command::outside_a_run;
use super::suite::test_run::{Started, read_results};
use super::suite::{has_passed, may_be_the_probes_fault, new_failures};
use crate::parse::suite::probes::Selection;
use crate::rules::survey::Showing;
use crate::rules::workflow::{Exec, Launch, TestOptions};

pub fn try_out(
    root: &Utf8Path,
    command: &str,
    dir: &str,
    watch: &Watch,
) -> Result<(Showing, Duration)> {
    let dir = Some(dir.to_owned()).filter(|dir| !dir.is_empty());
    let launch = Launch { dir, ..Launch::PLAIN };
    let exec = Exec { command: command.into(), launch };
    let run = |selection| {
        let started = Started {
            command: outside_a_run(command, &exec.launch, root),
            root,
            copy: None,
            selection,
        };
        read_results(watch, started, &exec, &TestOptions::PLAIN, None)
    };
    let everything = Selection::default();
    let mut tested = run(Some(&everything))?;
    if may_be_the_probes_fault(&tested, &TestOptions::PLAIN) {
        let plain = run(None)?;
        if has_passed(&plain, &TestOptions::PLAIN) {
            tested = plain;
        }
    }
    let broken = |why: String| Showing::Broken { why, output: tested.ran.excerpt.clone() };
    let showing = match (&tested.tally, tested.ran.inconclusive()) {
        (_, Some(finding)) => broken(finding.summary),
        (Err(_), _) if tested.ran.has_succeeded() => Showing::ExitedZero,
        (Err(_), _) => broken(format!("it {}", tested.ran.ending)),
        (Ok(tally), _) if has_passed(&tested, &TestOptions::PLAIN) => {
            Showing::Green { passed: tally.passed }
        }
        (Ok(tally), _) if tally.broken > 0 => {
            broken("some tests did not compile, load or finish".into())
        }
        (Ok(tally), _) if tally.failed > 0 => {
            let names: Vec<String> =
                new_failures(tally, &[]).named.into_iter().map(|case| case.name).collect();
            let excused = TestOptions { known_failures: names.clone(), ..TestOptions::PLAIN };
            Showing::Red {
                passed: tally.passed,
                failed: tally.failed,
                can_be_excused: has_passed(&tested, &excused),
                names,
            }
        }
        (Ok(tally), _) if tally.passed == 0 && tally.troubles.is_empty() => Showing::NoTests,
        (Ok(tally), _) => {
            broken(tally.troubles.first().cloned().unwrap_or(format!("it {}", tested.ran.ending)))
        }
    };
    Ok((showing, tested.took))
}
