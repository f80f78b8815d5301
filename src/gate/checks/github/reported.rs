//! What GitHub has on record for one commit.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::gh::{Cause, Gh, Repository, Trouble};

#[derive(Default)]
pub struct Reported {
    pub check_runs: Vec<CheckRun>,
    pub statuses: Vec<CommitStatus>,
    pub workflow_runs: Vec<WorkflowRun>,
    pub actions: Actions,
}

#[derive(Default, PartialEq, Eq)]
pub enum Actions {
    #[default]
    Readable,
    Off,
    Forbidden,
}

#[derive(Deserialize)]
pub struct CheckRun {
    #[serde(default)]
    pub id: u64,
    pub name: String,
    #[serde(flatten)]
    pub progress: Progress,
    pub details_url: Option<String>,
    pub check_suite: Option<Suite>,
}

#[derive(Deserialize)]
pub struct WorkflowRun {
    pub id: u64,
    pub name: Option<String>,
    #[serde(flatten)]
    pub progress: Progress,
    pub workflow_id: Option<u64>,
    pub check_suite_id: Option<u64>,
    pub event: Option<String>,
    /// Of its workflow.
    pub path: Option<String>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct Progress {
    status: Option<String>,
    conclusion: Option<String>,
    pub html_url: Option<String>,
}

#[derive(Deserialize)]
pub struct Suite {
    pub id: u64,
}

#[derive(Deserialize)]
pub struct CommitStatus {
    pub context: String,
    pub state: String,
    pub target_url: Option<String>,
}

#[derive(Deserialize)]
struct Page<T> {
    #[serde(
        alias = "check_runs",
        alias = "workflow_runs",
        alias = "statuses",
        default = "Vec::new"
    )]
    items: Vec<T>,
}

impl Progress {
    /// Its conclusion, or `pending`.
    pub fn result(&self) -> String {
        match (&self.status, &self.conclusion) {
            (Some(status), Some(conclusion)) if status.eq_ignore_ascii_case("completed") => {
                conclusion.to_lowercase()
            }
            _ => "pending".into(),
        }
    }
}

impl Reported {
    pub fn is_running(&self) -> bool {
        let of_jobs = self.check_runs.iter().map(|run| &run.progress);
        of_jobs
            .chain(self.workflow_runs.iter().map(|run| &run.progress))
            .any(|run| run.result() == "pending")
            || self.statuses.iter().any(|status| status.state == "pending")
    }
}

pub fn read(gh: &Gh, repository: &Repository, commit: &str) -> Result<Reported, Trouble> {
    // First, so that a run which counts as finished has all its jobs in the next answer.
    let (workflow_runs, actions) =
        match items(gh, repository, &format!("actions/runs?head_sha={commit}&per_page=100")) {
            Ok(runs) => (runs, Actions::Readable),
            Err(Trouble { cause: Cause::NotFound, .. }) => (Vec::new(), Actions::Off),
            Err(Trouble { cause: Cause::Forbidden, .. }) => (Vec::new(), Actions::Forbidden),
            Err(trouble) => return Err(trouble),
        };
    let check_runs = items(gh, repository, &format!("commits/{commit}/check-runs?per_page=100"))?;
    let statuses = items(gh, repository, &format!("commits/{commit}/status?per_page=100"))?;
    Ok(Reported { check_runs, statuses, workflow_runs, actions })
}

fn items<T: DeserializeOwned>(
    gh: &Gh,
    repository: &Repository,
    path: &str,
) -> Result<Vec<T>, Trouble> {
    Ok(gh.api::<Page<T>>(repository, path)?.into_iter().flat_map(|page| page.items).collect())
}

/// The checks that the branch's protection and its rulesets require. Either may be off, or not in
/// the plan.
pub fn required(gh: &Gh, repository: &Repository, branch: &str) -> Result<Vec<String>, Trouble> {
    let ask = |path: String| match gh.api::<Value>(repository, &path) {
        Err(Trouble { cause: Cause::NotFound | Cause::Forbidden, .. }) => Ok(Vec::new()),
        answer => answer,
    };
    let branch = branch.replace('%', "%25").replace('#', "%23");
    let (branches, rules) =
        (ask(format!("branches/{branch}"))?, ask(format!("rules/branches/{branch}"))?);
    let protected = branches
        .iter()
        .flat_map(|branch| list(&branch["protection"]["required_status_checks"]["contexts"]));
    let ruled = rules
        .iter()
        .flat_map(list)
        .flat_map(|rule| list(&rule["parameters"]["required_status_checks"]));
    Ok(protected
        .chain(ruled.map(|check| &check["context"]))
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
