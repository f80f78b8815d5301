//! The job's file. It is named by its digest, which the witness holds, so a tool call need not read
//! it, and an edit to it shows.

use std::fs;

use anyhow::Result;

use super::{Project, files};
use crate::project::system;
use crate::rules::run::{Job, Run};

fn file_name(digest: &str) -> String {
    format!("job-{digest}.json")
}

fn digest(bytes: &[u8]) -> String {
    system::digest(&[bytes])[..32].to_owned()
}

impl Project {
    /// False if the file is gone or was edited.
    pub(super) fn read_job(&self, run: &mut Run) -> bool {
        let Some(pinned) = &run.job_digest else {
            return true;
        };
        let bytes = fs::read(self.vault.join(file_name(pinned))).unwrap_or_default();
        match serde_json::from_slice(&bytes) {
            Ok(job) if digest(&bytes) == *pinned => run.job = job,
            _ => return false,
        }
        run.take_back_long_lists();
        true
    }

    /// Comes before the witness is replaced. The earlier file stays until
    /// [`Self::drop_other_jobs`].
    pub(super) fn write_job(&self, run: &mut Run) -> Result<()> {
        if run.job_digest.is_none() && run.job == Job::default() {
            return Ok(());
        }
        let bytes = serde_json::to_vec(&run.job)?;
        let digest = digest(&bytes);
        if run.job_digest.as_ref() == Some(&digest) {
            return Ok(());
        }
        files::write_synced_private(&self.in_vault(&file_name(&digest))?, &bytes)?;
        run.job_digest = Some(digest);
        match run.job.request_text() {
            Some(request) => self.write_request(run, &request),
            None => Ok(()),
        }
    }

    /// Only space is lost if this fails.
    pub(super) fn drop_other_jobs(&self, run: &Run) {
        let own = run.job_digest.as_deref().map(file_name);
        for file in files::entries(&self.vault) {
            if file.file_name().starts_with("job-") && own.as_deref() != Some(file.file_name()) {
                fs::remove_file(file.path()).ok();
            }
        }
    }
}
