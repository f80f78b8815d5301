//! Counters on the tool-call path: one appended byte for each of the owner's calls.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};

use super::{Project, files};
use crate::rules::policy::Trace;

const CALLS: &str = "calls";
const OTHERS: &str = "others";

/// It begins the file, so that one that a power cut has emptied is not taken for a record of no
/// calls.
const OPENING: u8 = b'#';
/// Stands for calls that are lost, any of which may have been opaque.
const LOST: u8 = b'?';

/// The owner's calls, in order. None if the record is gone.
pub struct Tally(Option<Vec<u8>>);

fn letter(trace: Trace) -> u8 {
    match trace {
        Trace::Read => b'r',
        Trace::Write => b'w',
        Trace::Check => b'c',
        Trace::Opaque => b'o',
    }
}

impl Project {
    pub fn begin_tally(&self) -> Result<()> {
        self.forget_others();
        files::replace(&self.in_vault(CALLS)?, &[OPENING])
    }

    pub fn call_count(&self) -> u64 {
        self.tally().calls()
    }

    pub fn count_call(&self, trace: Trace) -> Result<()> {
        self.count_call_in_visit(trace, self.call_count())
    }

    /// A call that could leave a stray has to outlast a power cut, as the stray may. One such call
    /// on the disk is enough for the visit, which began after `calls_before`.
    pub fn count_call_in_visit(&self, trace: Trace, calls_before: u64) -> Result<()> {
        let path = self.vault.join(CALLS);
        let is_kept = path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        let entry = if is_kept { letter(trace) } else { LOST };
        let must_last = trace > Trace::Write && trace > self.tally().trace_since(calls_before);
        let counted = files::append(&path, &[entry])
            .and_then(|file| if must_last { file.sync_data() } else { Ok(()) });
        counted.with_context(|| format!("cannot write {path}"))
    }

    pub fn tally(&self) -> Tally {
        let bytes = fs::read(self.vault.join(CALLS)).unwrap_or_default();
        Tally(match bytes.as_slice() {
            [] => None,
            [OPENING, calls @ ..] => Some(calls.to_vec()),
            _ => Some(bytes),
        })
    }

    /// Notes files that a session other than the owner is about to write.
    pub fn note_others(&self, paths: &[String]) -> Result<()> {
        let entries: String = paths.iter().flat_map(|path| [path, "\0"]).collect();
        Ok(files::append(&self.in_vault(OTHERS)?, entries.as_bytes()).map(drop)?)
    }

    pub fn written_by_others(&self) -> BTreeSet<String> {
        let entries = fs::read_to_string(self.vault.join(OTHERS)).unwrap_or_default();
        entries.split_terminator('\0').map(str::to_owned).collect()
    }

    pub fn forget_others(&self) {
        self.drop_record(OTHERS).ok();
    }
}

impl Tally {
    pub fn calls(&self) -> u64 {
        self.0.as_ref().map_or(0, |calls| calls.len() as u64)
    }

    pub fn effects(&self) -> u64 {
        self.0.iter().flatten().filter(|call| **call != letter(Trace::Read)).count() as u64
    }

    /// The most that any call after the first `before` could have done. In doubt, anything.
    pub fn trace_since(&self, before: u64) -> Trace {
        let intact = self.0.as_ref().filter(|calls| !calls.contains(&LOST));
        let Some(calls) = intact.and_then(|calls| calls.get(before as usize..)) else {
            return Trace::Opaque;
        };
        let known = [Trace::Read, Trace::Write, Trace::Check];
        let trace = |call: &u8| {
            known.into_iter().find(|trace| letter(*trace) == *call).unwrap_or(Trace::Opaque)
        };
        calls.iter().map(trace).max().unwrap_or_default()
    }
}
