//! A run as it may be shown to others: with its events and its diff, and with every secret masked.

use anyhow::Result;

use super::diff;
use crate::project::store::{Held, Project};
use crate::project::system::secrets;
use crate::report::html::Pictures;
use crate::report::summary::Report;
use crate::rules::run::{Diff, Entry, Job, Run};
use crate::rules::workflow::Workflow;

pub struct Shared {
    pub workflow: Workflow,
    pub run: Run,
    pub events: Vec<Entry>,
    pub diff: Option<Diff>,
    project: Project,
}

impl Shared {
    /// Masking comes before any wording, which may cut a secret short or escape it.
    pub fn of(project: &Project, held: &Held) -> Result<Self> {
        let run @ Run { job, .. } = &held.run;
        project.recall_secrets_of(run);
        let job = Job {
            request: job.request.clone(),
            steps: job.steps.clone(),
            verification: job.verification.clone(),
            concerns: job.concerns.clone(),
            set_aside: job.set_aside.clone(),
            reading: job.reading.clone(),
            no_reading: job.no_reading.clone(),
            lead_in: job.lead_in,
            oversized: job.oversized,
            most_held: job.most_held,
            size: job.size,
            ..Job::default()
        };
        let workflow = Workflow::parse_pinned(&secrets::mask_workflow(&held.source));
        Ok(Self {
            workflow: workflow
                .map_err(|found| anyhow::Error::msg(found.render(&run.workflow.file)))?,
            run: Run { job: secrets::masked(&job)?, ..secrets::masked(run)? },
            events: secrets::masked(&project.events(run))?,
            diff: diff::of(project, run),
            project: project.clone(),
        })
    }

    pub fn pictures(&self) -> Pictures {
        let picture = |name: &str| Some((name.to_owned(), self.project.picture(&self.run, name)?));
        self.run.job.pictures().filter_map(picture).collect()
    }

    pub fn report(&self) -> Report<'_> {
        Report::new(&self.workflow, &self.run, &self.events, self.diff.as_ref())
    }
}
