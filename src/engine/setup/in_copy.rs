//! Tries the checks that run in a copy, as a gate would on today's files.

use std::time::Duration;

use anyhow::{Context, Result};

use super::template;
use crate::engine::dry_run::stand_in;
use crate::gate::{self, Gate, Purpose, Task, Watch};
use crate::project::git::Baseline;
use crate::project::store::{Project, Source, StandIn};
use crate::rules::run::Outcome;
use crate::rules::survey::{Choice, Found, Showing};

const ONE_CHECK: &str = r#"{"states": {"try": {"checks": [{"run": "{{lint}}"}], "on_complete": "done"}, "done": {"type": "final"}}}"#;

pub fn try_out(
    project: &Project,
    check: &Found,
    choice: &Choice,
    setup: Option<String>,
    watch: &Watch,
) -> Result<(Showing, Duration)> {
    let only = Found {
        role: check.role,
        choice: choice.clone(),
        dir: check.dir.clone(),
        runs_in_copy: check.runs_in_copy,
        ..Found::default()
    };
    let source =
        Source::parse(".agnt/workflow.json", template::fill(ONE_CHECK, "", &[only], setup)?)?;
    let workflow = &source.workflow;
    let trees = project.trees().context("there is no git repository")?.detached()?;
    let mut run =
        stand_in(project, StandIn::Check, source.contract(), workflow, Some(&trees), None)?;
    let (mark, fault) = gate::mark(project, Some(&trees));
    // The work has not begun, so all that is there is the starting code.
    let tree = mark.tree.clone().with_context(|| fault.unwrap_or_default())?;
    run.memory.origin = Some(Baseline::of(&trees, tree, None)?.into_origin());
    let gate = Gate {
        project,
        workflow,
        trees: Some(&trees),
        purpose: Purpose::Verify,
        watch: &Watch { on_check: &|_| {}, ..*watch },
    };
    let (verdict, _) = gate.run(&run, &Task::Checks(workflow.checks().collect()), mark, None);
    let evidence =
        verdict.evidence.into_iter().next().with_context(|| verdict.fault.unwrap_or_default())?;
    let showing = match evidence.outcome {
        Outcome::Passed => Showing::Works { summary: evidence.summary },
        _ => Showing::Broken {
            why: evidence
                .summary
                .trim_start_matches("not checked: ")
                .replace(", and the starting code does not either", ""),
            output: evidence
                .excerpt
                .into_iter()
                .chain(evidence.caveats)
                .collect::<Vec<_>>()
                .join("\n"),
        },
    };
    Ok((showing, Duration::from_millis(evidence.millis)))
}
