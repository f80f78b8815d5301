//! What the files of GitHub Actions lead one to expect of CI.

use anyhow::Result;

use crate::gate::Context;
use crate::parse::patterns::pattern;
use crate::rules::changes::lines_added;

const FOLDER: &str = ".github/workflows";

#[derive(Default)]
pub struct Workflows {
    /// A push or a pull request may start one.
    pub follow_pushes: bool,
    pub follow_deployments: bool,
    /// A job may have `continue-on-error`, here or in another repository's workflow.
    pub may_tolerate: bool,
    /// The run's own work added that.
    pub are_newly_tolerant: bool,
}

impl Workflows {
    pub fn read(context: &Context) -> Result<Self> {
        let folders = context.project.checkout.iter().map(|checkout| checkout.top.join(FOLDER));
        let files = folders.flat_map(|folder| folder.read_dir()).flatten().flatten();
        let texts: Vec<String> =
            files.flat_map(|file| std::fs::read_to_string(file.path())).collect();
        let text = texts.join("\n");
        Ok(Self {
            follow_pushes: pattern!(r"\b(?:push|pull_request)\b").is_match(&text),
            follow_deployments: pattern!(r"(?m)^[^#\n]*\bdeployment_status\b").is_match(&text),
            may_tolerate: pattern!(r"continue-on-error|uses:.*\.ya?ml@").is_match(&text),
            are_newly_tolerant: has_added_tolerance(context)?,
        })
    }
}

fn has_added_tolerance(context: &Context) -> Result<bool> {
    let changed = context.work().filter(|change| change.git_path.starts_with(FOLDER.as_bytes()));
    let texts = context.trees()?.texts(changed.map(|change| [&change.before, &change.after]))?;
    Ok(texts.iter().flatten().any(|[before, after]| {
        let added = lines_added([[&before[..], &after[..]]]);
        added.keys().any(|line| {
            let line = String::from_utf8_lossy(line);
            pattern!(r"^[^#]*continue-on-error").is_match(&line)
                && !pattern!(r"continue-on-error:\s*false\b").is_match(&line)
        })
    }))
}
