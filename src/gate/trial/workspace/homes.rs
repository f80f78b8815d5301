//! Where copies are kept between gates, and when they go.

use std::fs::{self, File};
use std::io;

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::entries;
use crate::project::system::scratch::{self, Scratch};
use crate::project::system::{self, environment, platform};

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// Of all copies together.
const MOST_BYTES: u64 = 2_000_000_000;
const MOST_FOR_A_CHECKOUT: usize = 6;
const NAME_LENGTH: usize = 16;
const LOCK: &str = "lock";
const RECORD: &str = "copy.json";
/// Holds the project's files. What lies beside it was only built from them.
const TREE: &str = "tree";

/// The folder of one copy, held for as long as this lives.
pub struct Home {
    pub path: Utf8PathBuf,
    tenancy: Tenancy,
}

enum Tenancy {
    /// The copy stays at its path for the next gate, with what was built in it.
    Kept { checkout: Utf8PathBuf, _lock: File },
    /// The cache cannot be written, as in a sandbox, or every copy is in use.
    Passing { _folder: Scratch },
}

#[derive(Serialize, Deserialize)]
struct Record {
    checkout: Utf8PathBuf,
    /// None while it is in use, and after a kill.
    bytes: Option<u64>,
}

impl Home {
    /// Checks run side by side, so a checkout has several copies. Each is `preferred` for one use,
    /// whose caches it then has.
    pub fn take(checkout: &Utf8Path, preferred: usize) -> Result<Self> {
        for number in preferred..MOST_FOR_A_CHECKOUT {
            match Self::kept(checkout, number) {
                Ok(home) => return Ok(home),
                Err(why) => log::debug!("copy {number} cannot be used: {why:#}"),
            }
        }
        let folder = Scratch::new()?;
        File::create(folder.path().join(LOCK))?;
        Ok(Self { path: folder.path().to_owned(), tenancy: Tenancy::Passing { _folder: folder } })
    }

    fn kept(checkout: &Utf8Path, number: usize) -> Result<Self> {
        let copies = copies_folder().context("there is no home folder")?;
        ensure!(!copies.starts_with(checkout), "the cache is inside the checkout");
        let name = system::digest(&[checkout.as_str().as_bytes(), &vec![0; number]]);
        let path = copies.join(&name[..NAME_LENGTH]);
        fs::create_dir_all(&path)?;
        // Ignored files may be secrets.
        platform::make_private(copies.as_std_path())?;
        let lock = File::create(path.join(LOCK))?;
        fs2::FileExt::try_lock_exclusive(&lock)?;
        write_record(&path, checkout, None)?;
        let path = system::real(&path).context("the copy's folder is gone")?;
        Ok(Self { path, tenancy: Tenancy::Kept { checkout: checkout.to_owned(), _lock: lock } })
    }

    pub fn tree(&self) -> Utf8PathBuf {
        self.path.join(TREE)
    }

    pub fn exists(&self) -> bool {
        self.path.join(LOCK).exists()
    }

    /// Says that nothing of the person's own is left in it. If that is not said, its files go at
    /// the next gate.
    pub fn leave(&self) -> Result<()> {
        let Tenancy::Kept { checkout, .. } = &self.tenancy else {
            return Ok(());
        };
        write_record(&self.path, checkout, Some(size(&self.path)))
    }
}

fn copies_folder() -> Option<Utf8PathBuf> {
    Some(environment::cache_folder()?.join("agnt/copies"))
}

fn write_record(home: &Utf8Path, checkout: &Utf8Path, bytes: Option<u64>) -> Result<()> {
    Ok(fs::write(
        home.join(RECORD),
        serde_json::to_vec(&Record { checkout: checkout.to_owned(), bytes })?,
    )?)
}

fn read_record(home: &Utf8Path) -> Result<(Record, SystemTime)> {
    let file = home.join(RECORD);
    Ok((serde_json::from_slice(&fs::read(&file)?)?, file.metadata()?.modified()?))
}

fn size(folder: &Utf8Path) -> u64 {
    let sizes = entries(folder).map(|entry| match entry.metadata() {
        Ok(found) if found.is_dir() => size(entry.path()),
        found => found.map_or(0, |found| found.len()),
    });
    sizes.sum()
}

/// Removes what killed gates left, and the copies that are unused or over the cap. A copy that is
/// in use stays, and one that cannot be removed is tried again at the next gate.
pub fn clear_up() {
    scratch::clear_abandoned();
    let homes = copies_folder().into_iter().flat_map(|copies| entries(&copies));
    let is_ours =
        |name: &str| name.len() == NAME_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut kept = Vec::new();
    for home in homes.filter(|entry| is_ours(entry.file_name())).map(|entry| entry.into_path()) {
        match read_record(&home) {
            Ok((record, used))
                if record.checkout.exists() && !used.elapsed().is_ok_and(|age| age > KEPT_FOR) =>
            {
                let bytes =
                    record.bytes.map_or_else(|| clear_after_kill(&home, &record.checkout), Ok);
                kept.extend(bytes.map(|bytes| (used, bytes, home)));
            }
            _ => _ = remove(&home),
        }
    }
    kept.sort();
    let mut total = 0;
    for (_, bytes, home) in kept.into_iter().rev() {
        if total + bytes > MOST_BYTES {
            _ = remove(&home);
        } else {
            total += bytes;
        }
    }
}

fn lock(home: &Utf8Path) -> io::Result<File> {
    let lock = File::open(home.join(LOCK))?;
    fs2::FileExt::try_lock_exclusive(&lock)?;
    Ok(lock)
}

fn remove(home: &Utf8Path) -> io::Result<()> {
    let _lock = lock(home)?;
    // The lock goes last, since a folder without one is not taken for a copy.
    for entry in home.read_dir()?.flatten().filter(|entry| entry.path().is_dir()) {
        scratch::remove_folder(&entry.path())?;
    }
    scratch::remove_folder(home.as_std_path())
}

/// What was built is spared, or a first build that outlasts the hook would never be finished.
fn clear_after_kill(home: &Utf8Path, checkout: &Utf8Path) -> Result<u64> {
    let _lock = lock(home)?;
    scratch::remove_folder(home.join(TREE).as_std_path())?;
    let bytes = size(home);
    write_record(home, checkout, Some(bytes))?;
    Ok(bytes)
}
