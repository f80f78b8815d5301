//! What stays of a run in `.agnt/runs/ID/`: its events, and a copy of its last state.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail};

use super::{Held, Project, files};
use crate::run::{Diff, Entry, FORMAT, Job, Record, Run};
use crate::system;
use crate::workflow::Workflow;

const EVENTS: &str = "events.jsonl";
const DIFF: &str = "diff.json";
const TO_MASK: &str = "to-mask.json";
const RUNS_WITH_LOGS: usize = 20;

impl Project {
    /// Appends one event outside a commit: no lock, no sync, no new `rev`.
    pub fn log(&self, run: &Run, record: Record) -> Result<()> {
        self.append_events(run, &[Entry { time: system::now(), rev: None, record }])
    }

    pub(super) fn append_events(&self, run: &Run, events: &[Entry]) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        let path = files::make_folder(&self.root, &run.folder())?.join(EVENTS);
        let mut lines = if ends_mid_line(&path) { b"\n".to_vec() } else { Vec::new() };
        for event in events {
            serde_json::to_writer(&mut lines, event)?;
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
        files::replace(&folder.join("workflow.json"), held.source.as_bytes())?;
        files::replace(&folder.join("run.json"), &serde_json::to_vec_pretty(&held.run)?)?;
        let job = Job { suites: Default::default(), trials: Default::default(), ..held.run.job.clone() };
        files::replace(&folder.join("job.json"), &serde_json::to_vec_pretty(&job)?)?;
        let path = folder.join("report.md");
        if path.symlink_metadata().is_ok() {
            files::move_aside(&path, &folder.join("report-earlier.md"))?;
        }
        files::replace(&path, report.as_bytes())
    }

    /// All that a report could quote from.
    pub fn recorded_text(&self, run: &Run) -> String {
        let events = fs::read(self.root.join(run.folder()).join(EVENTS)).unwrap_or_default();
        run.request().unwrap_or_default() + &String::from_utf8_lossy(&events)
    }

    /// For a report that is asked for in another shell. The records beside this file hold them anyway.
    pub fn keep_secrets(&self, run: &Run, secrets: &[String]) -> Result<()> {
        if secrets.is_empty() {
            return Ok(());
        }
        let all: BTreeSet<String> = self.kept_secrets(run).into_iter().chain(secrets.to_vec()).collect();
        files::replace(&self.folder(&run.folder())?.join(TO_MASK), &serde_json::to_vec(&all)?)
    }

    pub fn kept_secrets(&self, run: &Run) -> Vec<String> {
        let bytes = files::read(&self.root.join(run.folder()).join(TO_MASK), 1 << 20).ok().flatten();
        serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default()
    }

    pub fn keep_diff(&self, run: &Run, diff: &Diff) -> Result<()> {
        files::replace(&self.folder(&run.folder())?.join(DIFF), &serde_json::to_vec(diff)?)
    }

    /// None without git, for a run that has never halted, and for one of the first release.
    pub fn kept_diff(&self, run: &Run) -> Option<Diff> {
        serde_json::from_slice(&files::read(&self.root.join(run.folder()).join(DIFF), 256 << 20).ok()??).ok()
    }

    /// The ids of the runs that have halted or ended, oldest first.
    pub fn past_runs(&self) -> Vec<String> {
        let folders = self.root.join(".agnt/runs").read_dir_utf8().into_iter().flatten().flatten();
        let mut runs: Vec<_> = folders
            .filter_map(|folder| {
                Some((folder.path().join("run.json").metadata().ok()?.modified().ok()?, folder.file_name().to_owned()))
            })
            .collect();
        runs.sort();
        runs.into_iter().map(|(_, id)| id).collect()
    }

    /// Deletes the checks' and agents' output of all but the latest runs. Only space is lost if this fails.
    pub fn drop_old_logs(&self) {
        for id in self.past_runs().iter().rev().skip(RUNS_WITH_LOGS) {
            let folder = self.root.join(".agnt/runs").join(id);
            let files = folder.read_dir_utf8().into_iter().flatten().flatten().filter(|_| !folder.is_symlink());
            files
                .filter(|file| file.path().extension() == Some("log"))
                .for_each(|file| drop(fs::remove_file(file.path())));
        }
    }

    pub fn past_run(&self, id: &str) -> Result<Held> {
        let folder = self.root.join(".agnt/runs").join(id);
        let read = |name| fs::read_to_string(folder.join(name)).with_context(|| format!("cannot read {folder}/{name}"));
        let stored = read("run.json")?;
        let run: serde_json::Value = serde_json::from_str(&stored).context("its run.json is damaged")?;
        if let Some(version) = run["version"].as_u64().filter(|version| *version > FORMAT.into()) {
            bail!("run {id} is stored in format {version}, and this agnt reads up to {FORMAT}; upgrade agnt");
        }
        let source = read("workflow.json")?;
        let mut run: Run = serde_json::from_str(&stored).context("its run.json is damaged")?;
        if run.job_digest.is_some() {
            run.job = serde_json::from_str(&read("job.json")?).context("its job.json is damaged")?;
        }
        Ok(Held {
            run,
            workflow: Workflow::parse_pinned(&source).ok().context("its workflow.json is damaged")?,
            source,
            was_restored: false,
        })
    }
}

fn ends_mid_line(path: &camino::Utf8Path) -> bool {
    let last = || {
        let (mut file, mut byte) = (fs::File::open(path).ok()?, [0]);
        file.seek(SeekFrom::End(-1)).ok()?;
        file.read_exact(&mut byte).ok().map(|()| byte[0])
    };
    last().is_some_and(|byte| byte != b'\n')
}
