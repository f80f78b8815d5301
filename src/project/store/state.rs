//! Loading and committing a run.
//!
//! A commit writes the next state file under another name, renames the witness into place (the
//! commit point), appends the events, and renames the state file. So a leftover next file that
//! equals the witness was a crash, and any other mismatch was an edit.

use std::fs;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::witness::{self, Witness};
use super::{Lock, Project, RUNS, STATE_FILE, files, upgrade};
use crate::project::system::{self, fault, platform, secrets};
use crate::rules::run::{Classic, Entry, FORMAT, Record, Run};
use crate::rules::workflow::{Workflow, encoding};

const NEXT_FILE: &str = ".agnt/workflow-state.json.next";

pub enum Found {
    Nothing,
    Run(Box<Held>),
    Classic(Classic),
    Lost(Loss),
}

pub struct Held {
    pub run: Run,
    pub workflow: Workflow,
    /// The pinned workflow's text.
    pub source: String,
    /// Whether this very load had to put the state file back.
    pub was_restored: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Loss {
    NoWitness,
    DamagedWitness,
    /// Both files are gone, but the marker of a run that never ended is there.
    Vanished,
    Newer(u32),
    /// A classic state file names a state that the workflow lacks, or one in which a run ends.
    ClassicState(String),
}

/// What has to be put right before the files agree.
enum Repair {
    FinishCommit(Vec<Entry>),
    /// To this text.
    RestoreStateFile(String),
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Project {
    pub fn load(&self) -> Result<Found> {
        self.load_by(Self::read)
    }

    /// For deciding a tool call, which must cost the same however long the job is.
    pub fn load_without_job(&self) -> Result<Found> {
        self.load_by(Self::read_without_job)
    }

    fn load_by(&self, read: impl Fn(&Self) -> Result<(Found, Option<Repair>)>) -> Result<Found> {
        let reading = self.lock_for_reading();
        let (found, repair) = read(self)?;
        // Without a lock, the first commit may have been under way.
        if repair.is_none() && (reading.is_some() || !matches!(found, Found::Lost(_))) {
            return Ok(found);
        }
        drop(reading);
        // Where nothing can be written, as in a sandbox, the witness still tells the truth.
        Ok(self.lock().and_then(|lock| self.load_locked(&lock)).unwrap_or(found))
    }

    pub fn load_locked(&self, _lock: &Lock) -> Result<Found> {
        let (mut found, repair) = self.read()?;
        if let (Found::Run(held), Some(repair)) = (&mut found, repair) {
            match repair {
                Repair::FinishCommit(events) => {
                    log::debug!("finishing commit {}, whose process died", held.run.rev);
                    self.log_unless_logged(&held.run, &events)?;
                    fs::rename(self.root.join(NEXT_FILE), self.root.join(STATE_FILE))?;
                }
                Repair::RestoreStateFile(text) => {
                    log::debug!("restoring the state file, since it differs from the witness");
                    self.restore_state_file(&held.run, &text)?;
                    held.was_restored = true;
                }
            }
        }
        Ok(found)
    }

    fn read(&self) -> Result<(Found, Option<Repair>)> {
        let (mut found, repair) = self.read_without_job()?;
        if let Found::Run(held) = &mut found {
            if !self.read_job(&mut held.run) {
                log::debug!("the job's file is gone, or is not the one that the witness pins");
                return Ok((Found::Lost(Loss::DamagedWitness), None));
            }
            upgrade::run(self, &mut held.run);
        }
        Ok((found, repair))
    }

    fn read_without_job(&self) -> Result<(Found, Option<Repair>)> {
        let witness_path = self.vault.join(witness::NAME);
        let witness = files::read(&witness_path, files::MOST_STORED)
            .with_context(|| format!("cannot read {witness_path}"))?;
        // Whatever is there and cannot be read is certainly not what agnt wrote.
        let read_own = |name| {
            files::read(&self.root.join(name), files::MOST_STORED).unwrap_or(Some(Vec::new()))
        };
        let state = read_own(STATE_FILE);
        let Some(bytes) = witness else {
            return Ok((unwitnessed(state.as_deref()), None));
        };
        let witness = serde_json::from_slice::<Witness>(&bytes).ok();
        let Some((held, witness)) = witness.as_ref().and_then(open).zip(witness) else {
            return Ok((
                Found::Lost(newer_format(&bytes).map_or(Loss::DamagedWitness, Loss::Newer)),
                None,
            ));
        };
        let agrees = |bytes: &Option<Vec<u8>>| {
            bytes.as_ref().is_some_and(|bytes| {
                bytes.strip_suffix(b"\n") == Some(witness.state_text().as_bytes())
            })
        };
        let repair = if agrees(&state) {
            None
        } else if agrees(&read_own(NEXT_FILE)) {
            Some(Repair::FinishCommit(
                serde_json::from_slice(witness.events.get().as_bytes()).unwrap_or_default(),
            ))
        } else {
            // Once a run has ended, its state file may be cleared away, or be another project's.
            match unwitnessed(state.as_deref()) {
                found @ (Found::Nothing | Found::Classic(_) | Found::Lost(Loss::Newer(_)))
                    if witness.ended =>
                {
                    return Ok((found, None));
                }
                _ if witness.ended && witness.project != self.prefix() => {
                    return Ok((Found::Nothing, None));
                }
                _ => Some(Repair::RestoreStateFile(witness.state_text().to_owned())),
            }
        };
        Ok((Found::Run(Box::new(held)), repair))
    }

    fn restore_state_file(&self, run: &Run, text: &str) -> Result<()> {
        let path = self.root.join(STATE_FILE);
        let folder = self.folder(&run.folder())?;
        let copy = match path.symlink_metadata() {
            Ok(_) => Some(files::move_aside(&path, &folder.join("edited-state.json"))?),
            Err(_) => None,
        };
        files::replace(&path, format!("{text}\n").as_bytes())?;
        if let Some(copy) = &copy {
            self.recall_secrets_of(run);
            self.mask_stored(copy)?;
        }
        self.log(run, Record::StateFileRestored { copy: copy.map(|copy| self.relative(&copy)) })
    }

    pub fn commit(
        &self,
        _lock: &Lock,
        run: &mut Run,
        source: &str,
        records: Vec<Record>,
    ) -> Result<()> {
        run.rev += 1;
        let time = system::now();
        let rev = Some(run.rev);
        let events: Vec<Entry> =
            records.into_iter().map(|record| Entry { time, rev, record }).collect();
        self.folder(&run.folder())?;
        self.begin_masking(run)?;
        // The run can go on without that, and the next commit tries again.
        self.mask_earlier_runs().ok();
        run.set_aside_long_lists();
        let texts = self.write_job(run).and_then(|()| plain_and_masked(run));
        run.take_back_long_lists();
        let (run_text, masked) = texts?;
        self.keep_secrets()?;
        let next = self.root.join(NEXT_FILE);
        let spare = self.in_vault("witness.next")?;

        let point = |step: &str| fault::point(&format!("{step}-{}", run.rev));
        point("commit-begun");
        files::write_synced(&next, format!("{masked}\n").as_bytes())?;
        point("next-written");
        let witness = witness::text(&self.prefix(), run, &run_text, &masked, source, &events)?;
        files::write_synced_private(&spare, witness.as_bytes())?;
        point("witness-written");
        fs::rename(&spare, self.vault.join(witness::NAME)).context("cannot replace the witness")?;
        platform::sync_folder(self.vault.as_std_path()).ok();
        point("witness-renamed");
        match run.status.is_ended() {
            true => self.mark_no_run(),
            false => self.mark_run(),
        }
        self.drop_other_jobs(run);
        self.append_events(run, &events)?;
        point("events-appended");
        fs::rename(&next, self.root.join(STATE_FILE)).context("cannot replace the state file")
    }

    /// Whether anything has been committed since `run`; cheap enough to ask many times a second.
    pub fn has_moved_past(&self, run: &Run) -> bool {
        witness::heading(&self.vault).is_none_or(|heading| heading.rev != run.rev)
    }

    /// Makes the project idle. Files that could not be read are kept, in the folder that is
    /// returned.
    pub fn clear(&self, _lock: &Lock, keeps_files: bool) -> Result<Option<String>> {
        fs::remove_file(self.root.join(NEXT_FILE)).ok();
        self.mark_no_run();
        let state = self.root.join(STATE_FILE);
        let witness = self.vault.join(witness::NAME);
        if !keeps_files {
            fs::remove_file(state).ok();
            return Ok(None);
        }
        if state.symlink_metadata().is_err() && matches!(self.read()?.0, Found::Nothing) {
            return Ok(None);
        }
        let mut kept = vec![state, witness];
        kept.retain(|path| path.symlink_metadata().is_ok());
        if kept.is_empty() {
            return Ok(None);
        }
        let folder = format!("{RUNS}/lost-{}", system::now().as_second());
        for path in &kept {
            let copy = self.folder(&folder)?.join(path.file_name().unwrap_or_default());
            // The git directory may be on another file system.
            if files::move_aside(path, &copy).is_err() {
                fs::copy(path, &copy).and_then(|_| fs::remove_file(path))?;
            }
        }
        self.recall_secrets();
        self.mask_stored(&self.root.join(&folder))?;
        Ok(Some(folder))
    }
}

/// For the witness, and for the state file.
fn plain_and_masked(run: &Run) -> Result<(String, String)> {
    Ok((
        serde_json::to_string_pretty(run)?,
        serde_json::to_string_pretty(&secrets::masked_record(run)?)?,
    ))
}

fn open(witness: &Witness) -> Option<Held> {
    if witness.version > FORMAT || !witness.is_sealed() {
        return None;
    }
    let run: Run = serde_json::from_slice(witness.run.get().as_bytes()).ok()?;
    let workflow = Workflow::parse_pinned(&witness.workflow).ok()?;
    workflow.find(&run.current_state)?;
    Some(Held { run, workflow, source: witness.workflow.clone(), was_restored: false })
}

pub(super) fn newer_format(bytes: &[u8]) -> Option<u32> {
    let Versioned { version } = serde_json::from_slice(bytes).ok()?;
    (version > FORMAT).then_some(version)
}

fn unwitnessed(state: Option<&[u8]>) -> Found {
    let Some(bytes) = state else {
        return Found::Nothing;
    };
    let text = encoding::decode(bytes).unwrap_or_default();
    match serde_json::from_str(&text) {
        Ok(classic) => Found::Classic(classic),
        Err(_) => Found::Lost(newer_format(bytes).map_or(Loss::NoWitness, Loss::Newer)),
    }
}
