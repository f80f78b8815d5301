//! The only doors to processes, the network, the clock and the environment.

pub mod confinement;
pub mod environment;
pub mod fault;
pub mod http;
pub mod memory;
#[cfg(unix)]
mod output;
pub mod process;
pub mod scratch;
pub mod secrets;
mod shell_line;
pub mod signal;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub mod platform;

use std::sync::atomic::{AtomicUsize, Ordering};

use sha2::{Digest, Sha256};

pub fn now() -> jiff::Timestamp {
    let now = jiff::Timestamp::now();
    // Milliseconds are enough, and keep the stored times readable.
    jiff::Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

/// SHA-256 of the parts joined, in hexadecimal.
pub fn digest(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    parts.iter().for_each(|part| hasher.update(part));
    let nibbles = hasher.finalize().into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
}

/// For the name of a file, or where only chance could make two alike.
pub fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    digest(&[bytes.as_ref()])[..16].to_owned()
}

/// `work` for each item, `jobs` at a time. The results are in the order of the items.
pub fn parallel<I: Sync, T: Send>(
    items: &[I],
    jobs: usize,
    work: impl Fn(usize, &I) -> T + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || -> Vec<(usize, T)> {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(index, items.get(index)?)))).collect()
    };
    let mut results: Vec<(usize, T)> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..jobs.clamp(1, items.len().max(1))).map(|_| scope.spawn(worker)).collect();
        let results = threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        results.flatten().collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// `path` with every link resolved, in the form that git and the hosts use.
pub fn real(path: &camino::Utf8Path) -> Option<camino::Utf8PathBuf> {
    platform::canonical(path.as_std_path()).ok()?.try_into().ok()
}
