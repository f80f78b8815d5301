//! `agnt validate`.

use anyhow::{Result, bail};
use camino::Utf8PathBuf;

use super::{ExitCode, FAILURE, SUCCESS, output};
use crate::project::store::Source;
use crate::report::text::count;
use crate::rules::workflow;

/// Check the project's workflows, or one file
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agnt validate\n  agnt validate draft.json\n  agnt validate --schema \
        > workflow.schema.json"
)]
pub struct Arguments {
    /// A workflow file anywhere
    file: Option<Utf8PathBuf>,
    /// Only .agnt/workflows/NAME.json
    #[arg(long, value_name = "NAME", conflicts_with = "file")]
    workflow: Option<String>,
    /// Print the JSON Schema instead
    #[arg(long, exclusive = true)]
    schema: bool,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        if self.schema {
            output::emit(workflow::schema().as_bytes());
            return Ok(SUCCESS);
        }
        let sources = match (self.file, self.workflow) {
            (Some(file), _) => match Source::read(&file, file.as_str())? {
                Some(source) => vec![Ok(source)],
                None => bail!("there is no {file}"),
            },
            (None, Some(name)) => vec![Ok(super::project()?.workflow(Some(&name))?)],
            (None, None) => super::project()?.all_workflows(),
        };
        if sources.is_empty() {
            bail!("there is no workflow; `agnt init` writes one");
        }
        for source in &sources {
            match source {
                Ok(source) => output::say(&describe(source)),
                Err(diagnostic) => output::complain(&diagnostic.0),
            }
        }
        Ok(if sources.iter().all(Result::is_ok) { SUCCESS } else { FAILURE })
    }
}

fn describe(source: &Source) -> String {
    let workflow = &source.workflow;
    let path: Vec<&str> =
        workflow.main_path().into_iter().map(|id| workflow[id].name.as_str()).collect();
    let checks = workflow.checks().count();
    let mut text =
        format!("✓ {} is valid: {} ({})", source.file, path.join(" → "), count(checks, "check"));
    if checks == 0 {
        text += "\nwarning: with no checks, a run is accepted on the agent's word alone";
    }
    for warning in workflow.warnings() {
        text += &format!("\nwarning: {warning}");
    }
    text
}
