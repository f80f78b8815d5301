//! One module for each kind of check, apart from `tests` and `steps`, which have folders of their
//! own.

mod absent;
mod app;
pub mod checklist;
mod declared;
pub mod each;
pub mod file;
pub mod git;
pub mod github;
mod http;
pub mod judge;
pub mod loosened;
mod receipt;
mod reviewers;
pub mod run;

use anyhow::{Result, anyhow};

use super::{Context, Finding, suite};
use crate::rules::workflow::{Check, CheckKind};

/// An error leaves the check undetermined.
pub fn run(context: &Context, check: &Check) -> Finding {
    let finding: Result<Finding> = match &check.kind {
        CheckKind::Run(exec) => run::check(context, check, exec),
        CheckKind::Tests(exec, options) => Ok(suite::check(context, check, exec, options)),
        CheckKind::App(exec, pages) => app::check(context, check, exec, pages),
        CheckKind::DeclaredTests { runners, launch, options, fails_without_change } => {
            Ok(declared::check(context, check, runners, launch, options, *fails_without_change))
        }
        CheckKind::File { path, contains } => Ok(file::check(context, path, contains)),
        CheckKind::Changed(globs) => file::changed(context, globs),
        CheckKind::Absent { pattern, paths } => absent::check(context, pattern, paths.as_ref()),
        CheckKind::Each { source, exec, min, jobs } => {
            Ok(each::check(context, check, source, exec, *min, *jobs))
        }
        CheckKind::Steps(_) => Err(anyhow!("steps are tried in turns, by the gate's sequence")),
        CheckKind::Checklist(path) => Ok(checklist::check(context, check, path)),
        CheckKind::Receipt(path) => Ok(receipt::check(context, check, path)),
        CheckKind::Verification => receipt::verify(context, check),
        CheckKind::Git(goal) => git::check(context, *goal),
        CheckKind::Pr => github::pull_request(context),
        CheckKind::Ci { jobs, wait } => github::ci(context, jobs, *wait),
        CheckKind::Http(request) => http::check(context, request),
        CheckKind::Approval(_) => Ok(approval(context, check)),
        CheckKind::Reviewers { lenses, timeout } => {
            reviewers::check(context, check, lenses, *timeout)
        }
        CheckKind::Judge { criteria, timeout } => judge::check(context, check, criteria, *timeout),
    };
    finding.unwrap_or_else(Finding::of_error)
}

fn approval(context: &Context, check: &Check) -> Finding {
    if let Some(approval) = context.run.approval(&check.id, &context.mark) {
        return Finding::passed(format!("approved by {}", approval.signature.by));
    }
    if context.run.approvals.iter().any(|approval| approval.check == check.id) {
        return Finding::awaiting(
            "the approval lapsed, because the tree or the hand-off files changed after it",
        );
    }
    Finding::awaiting("a person has to approve")
}
