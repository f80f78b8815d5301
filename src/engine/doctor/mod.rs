//! Why agnt might not be enforcing anything. It reads files and starts no agent.

mod binary;
mod project;

use crate::hosts::doctor::{self, Finding};
use crate::project::store::Project;

pub fn examine(project: &Project) -> anyhow::Result<Vec<Finding>> {
    let mut findings = vec![binary::examine(project)?];
    findings.extend(project::examine(project));
    findings.extend(doctor::findings(project));
    Ok(findings)
}
