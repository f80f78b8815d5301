//! Bounded reads of a host's transcript, which can run to gigabytes. A line at the cut is left
//! broken.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;

const MOST_BYTES: u64 = 8 << 20;

pub fn beginning(path: &Utf8Path) -> Result<String> {
    read(path, |_| 0).with_context(|| format!("cannot read {path}"))
}

pub fn ending(path: &Utf8Path) -> Result<String> {
    read(path, |size| size.saturating_sub(MOST_BYTES))
        .with_context(|| format!("cannot read {path}"))
}

/// Empty if the host has not written it yet.
fn read(path: &Utf8Path, offset_for_size: fn(u64) -> u64) -> Result<String> {
    if !path.try_exists()? {
        return Ok(String::new());
    }
    let metadata = path.metadata()?;
    // A pipe could block for ever.
    if !metadata.is_file() {
        bail!("it is not a file");
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset_for_size(metadata.len())))?;
    let mut bytes = Vec::new();
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
