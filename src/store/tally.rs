//! Counters on the tool-call path: one appended byte for each of the owner's calls.

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::Write;

use anyhow::{Context, Result};

use super::{Project, files};
use crate::policy::Trace;

const CALLS: &str = "calls";
const OTHERS: &str = "others";

/// The owner's calls, in order.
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
        files::replace(&self.in_vault(CALLS)?, b"")
    }

    pub fn call_count(&self) -> u64 {
        self.vault.join(CALLS).metadata().map_or(0, |file| file.len())
    }

    pub fn count_call(&self, trace: Trace) -> Result<()> {
        let path = self.vault.join(CALLS);
        let counted = match OpenOptions::new().append(true).open(&path) {
            Ok(mut file) if !path.is_symlink() => file.write_all(&[letter(trace)]),
            // The earlier calls are lost, and any of them may have been opaque.
            _ => files::append(&path, b"?").map(drop),
        };
        counted.with_context(|| format!("cannot write {path}"))
    }

    pub fn tally(&self) -> Tally {
        Tally(fs::read(self.vault.join(CALLS)).ok())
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
        fs::remove_file(self.vault.join(OTHERS)).ok();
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
        let intact = self.0.as_ref().filter(|calls| !calls.contains(&b'?'));
        let Some(calls) = intact.and_then(|calls| calls.get(before as usize..)) else {
            return Trace::Opaque;
        };
        let known = [Trace::Read, Trace::Write, Trace::Check];
        let trace = |call: &u8| known.into_iter().find(|trace| letter(*trace) == *call).unwrap_or(Trace::Opaque);
        calls.iter().map(trace).max().unwrap_or_default()
    }
}
