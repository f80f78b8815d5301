//! What stays of a run in `.agnt/runs/ID/`: its events, its logs and a copy of its last state, all
//! masked.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::state::newer_format;
use super::{Held, Project, RUNS, files, upgrade};
use crate::parse::patterns::pattern;
use crate::project::system;
use crate::project::system::secrets::{self, Masking};
use crate::rules::run::{Diff, Entry, FORMAT, Job, Record, Run};
use crate::rules::workflow::Workflow;

const EVENTS: &str = "events.jsonl";
const DIFF: &str = "diff.json";
const RUNS_WITH_LOGS: usize = 20;

impl Project {
    /// Appends one event outside a commit: no lock, no sync, no new `rev`.
    pub fn log(&self, run: &Run, record: Record) -> Result<()> {
        self.append_events(run, &[Entry { time: system::now(), rev: None, record }])
    }

    /// A new file for a program's output, and its path from the root.
    pub fn create_log(&self, run: &Run, name: &str) -> Result<(String, Masking<File>)> {
        self.recall_secrets_of(run);
        let (path, file) =
            files::create_unique(File::options(), &self.folder(&run.folder())?.join(name))?;
        Ok((self.relative(&path), Masking::new(file)))
    }

    /// Gives its name in the run's folder.
    pub fn keep_picture(&self, run: &Run, picture: &[u8]) -> Result<String> {
        let name = format!("page-{}.jpg", &system::digest(&[picture])[..16]);
        files::replace(&self.folder(&run.folder())?.join(&name), picture)?;
        Ok(name)
    }

    /// None once it has gone with the run's logs.
    pub fn picture(&self, run: &Run, name: &str) -> Option<Vec<u8>> {
        let path = self.root.join(run.folder()).join(name);
        let is_kept = pattern!(r"^page-[0-9a-f]+\.jpg$").is_match(name) && !path.is_symlink();
        is_kept.then(|| files::read(&path, 16 << 20).ok()?).flatten()
    }

    pub fn append_events(&self, run: &Run, events: &[Entry]) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        let path = files::make_folder(&self.root, &run.folder())?.join(EVENTS);
        let mut lines = if ends_mid_line(&path) { b"\n".to_vec() } else { Vec::new() };
        self.recall_secrets_of(run);
        for event in events {
            serde_json::to_writer(&mut lines, &secrets::masked_record(event)?)?;
            lines.push(b'\n');
        }
        files::append(&path, &lines).map(drop).with_context(|| format!("cannot write {path}"))
    }

    pub(super) fn log_unless_logged(&self, run: &Run, events: &[Entry]) -> Result<()> {
        let logged = self.events(run).iter().filter(|event| event.rev == Some(run.rev)).count();
        self.append_events(run, events.get(logged..).unwrap_or_default())
    }

    /// A line that a crash or a full disk cut short is left out.
    pub fn events(&self, run: &Run) -> Vec<Entry> {
        let bytes = files::read(&self.root.join(run.folder()).join(EVENTS), 1 << 30).ok().flatten();
        let lines = bytes.as_deref().unwrap_or_default().split(|byte| *byte == b'\n');
        lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    /// Writes what a later `agnt report RUN` needs, and the report. An earlier report is kept.
    pub fn archive(&self, held: &Held, report: &str) -> Result<()> {
        let folder = self.folder(&held.run.folder())?;
        files::replace(
            &folder.join("workflow.json"),
            secrets::mask_workflow(&held.source).as_bytes(),
        )?;
        write_masked(&folder.join("run.json"), &held.run)?;
        let job = Job {
            suites: Default::default(),
            copy_runs: Vec::new(),
            tours: Vec::new(),
            ..held.run.job.clone()
        };
        write_masked(&folder.join("job.json"), &job)?;
        let path = folder.join("report.md");
        if path.symlink_metadata().is_ok() {
            files::move_aside(&path, &folder.join("report-earlier.md"))?;
        }
        files::replace(&path, report.as_bytes())
    }

    pub fn keep_diff(&self, run: &Run, diff: &Diff) -> Result<()> {
        files::replace(&self.folder(&run.folder())?.join(DIFF), &serde_json::to_vec(diff)?)
    }

    /// None without git, and for a run that has never halted.
    pub fn kept_diff(&self, run: &Run) -> Option<Diff> {
        files::read_json(&self.root.join(run.folder()).join(DIFF), files::MOST_STORED)
    }

    /// The ids of the runs that have halted or ended, oldest first.
    pub fn past_runs(&self) -> Vec<String> {
        let mut runs: Vec<_> = files::entries(&self.root.join(RUNS))
            .filter_map(|folder| {
                Some((
                    folder.path().join("run.json").metadata().ok()?.modified().ok()?,
                    folder.file_name().to_owned(),
                ))
            })
            .collect();
        runs.sort();
        runs.into_iter().map(|(_, id)| id).collect()
    }

    /// Deletes the checks' and agents' output of all but the latest runs. Only space is lost if
    /// this fails.
    pub fn drop_old_logs(&self) {
        self.drop_orphaned_originals();
        for id in self.past_runs().iter().rev().skip(RUNS_WITH_LOGS) {
            let folder = self.root.join(RUNS).join(id);
            for file in files::entries(&folder) {
                if matches!(file.path().extension(), Some("log" | "jpg")) && !folder.is_symlink() {
                    fs::remove_file(file.path()).ok();
                }
            }
        }
    }

    pub fn past_run(&self, id: &str) -> Result<Held> {
        let folder = self.root.join(RUNS).join(id);
        let read = |name| {
            fs::read_to_string(folder.join(name))
                .with_context(|| format!("cannot read {folder}/{name}"))
        };
        let stored = read("run.json")?;
        if let Some(version) = newer_format(stored.as_bytes()) {
            bail!(
                "run {id} is stored in format {version}, and this agnt reads up to {FORMAT}; \
                 upgrade agnt"
            );
        }
        let source = read("workflow.json")?;
        let mut run: Run =
            serde_json::from_slice(stored.as_bytes()).context("its run.json is damaged")?;
        if run.job_digest.is_some() {
            run.job = serde_json::from_slice(read("job.json")?.as_bytes())
                .context("its job.json is damaged")?;
        }
        upgrade::request(&mut run);
        let workflow =
            Workflow::parse_pinned(&source).ok().context("its workflow.json is damaged")?;
        Ok(Held { run, workflow, source, was_restored: false })
    }
}

fn write_masked(path: &Utf8Path, record: &(impl Serialize + DeserializeOwned)) -> Result<()> {
    files::replace(path, &serde_json::to_vec_pretty(&secrets::masked_record(record)?)?)
}

fn ends_mid_line(path: &Utf8Path) -> bool {
    let last = || {
        let mut file = File::open(path).ok()?;
        let mut byte = [0];
        file.seek(SeekFrom::End(-1)).ok()?;
        file.read_exact(&mut byte).ok().map(|()| byte[0])
    };
    last().is_some_and(|byte| byte != b'\n')
}
