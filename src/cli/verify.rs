//! `agnt verify`.

use anyhow::Result;
use serde_json::json;

use super::check::Answer;
use super::{ExitCode, output};
use crate::engine::{self, Verification};
use crate::gate::Watch;
use crate::project::store::Project;
use crate::project::system::{environment, signal};
use crate::report::evidence::{self, Detail};
use crate::report::text::{count, short};
use crate::rules::run::{Outcome, Verdict};

/// For CI: judge the checkout by the base commit's workflow. Exits 0 only if its checks hold
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agnt verify\n  agnt verify --base origin/release --json")]
pub struct Arguments {
    /// Default: the pull request's base in GitHub Actions, else the remote's default branch, else
    /// main
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    #[command(flatten)]
    workflow: super::WorkflowFlag,
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        signal::catch();
        // The branch may have deleted `.agnt/`, which must not spare it the base's workflow.
        let project = super::find_project()?.unwrap_or(Project::at(&environment::current_dir()?));
        let Verification { base, contract, verdict, unchecked } = engine::verify(
            &project,
            self.base.as_deref(),
            self.workflow.name(),
            &Watch::UNWATCHED,
        )?;
        let answer = match Answer::of(&verdict) {
            Answer::Passed if verdict.evidence.is_empty() => Answer::Undetermined,
            answer => answer,
        };
        if self.json {
            let unchecked: Vec<_> =
                unchecked.iter().map(|(name, why)| json!({ "name": name, "why": why })).collect();
            output::emit_json(&json!({
                "result": answer, "base": base, "contract": contract, "checks": verdict.evidence,
                "breaches": verdict.breaches, "fault": verdict.fault, "not_judged": unchecked,
            }))?;
            return Ok(answer.exit_code());
        }
        let mut lines = vec![format!(
            "Workflow `{}` version {}, from commit {}.",
            contract.name,
            contract.version,
            short(&base)
        )];
        lines.push(evidence::verdict(&verdict, Detail::FULL));
        let remarks = evidence::remarks(&verdict);
        lines.extend((!remarks.is_empty()).then(|| "Worth a look:".to_owned()));
        lines.extend(remarks.iter().map(|remark| format!("  - {remark}")));
        if environment::var("GITHUB_ACTIONS").is_some() {
            lines.extend(
                remarks
                    .iter()
                    .map(|remark| format!("::warning title=agnt::{}", remark.replace('%', "%25"))),
            );
        }
        lines.extend((!unchecked.is_empty()).then(|| "Not judged here:".to_owned()));
        lines.extend(unchecked.iter().map(|(name, why)| format!("  - {name} ({why})")));
        lines.push(format!("agnt: {}.", conclusion(answer, &verdict)));
        lines.retain(|line| !line.is_empty());
        output::say(&lines.join("\n"));
        Ok(answer.exit_code())
    }
}

fn conclusion(answer: Answer, verdict: &Verdict) -> String {
    let passed = verdict.with(Outcome::Passed).count();
    match answer {
        Answer::Passed if passed > 0 => {
            return format!("verified; {} passed", count(passed, "check"));
        }
        Answer::Passed if verdict.has(Outcome::Warned) => {
            "no check passed, but those that failed only warn"
        }
        Answer::Passed => "nothing to verify; no check covers what has changed",
        Answer::Failed => "NOT verified; the gate fails",
        Answer::Undetermined if verdict.evidence.is_empty() && verdict.fault.is_none() => {
            "NOT verified; no check can be judged from a checkout"
        }
        Answer::Undetermined => "NOT verified; the gate could not tell",
    }
    .into()
}
