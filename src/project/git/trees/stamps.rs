//! What stands in a snapshot for the content of a file that is not copied.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use camino::Utf8PathBuf;
use sha2::{Digest, Sha256};

use crate::project::system::{self, platform};

/// Reading more would hold up every snapshot for as long as something writes to the file.
const MOST_READ: u64 = 256 << 20;
/// File systems round times, by up to this much, so a second write may leave them as they were.
const TIME_GRAIN: Duration = Duration::from_secs(2);

/// Keeps each file's digest from run to run, so that it is read again only after a write.
#[derive(Clone)]
pub(super) struct Stamps {
    pub folder: Utf8PathBuf,
    pub may_write: bool,
}

impl Stamps {
    /// A digest of the whole file, or else of its size and times.
    pub fn of(&self, path: &Path) -> String {
        let Ok(found) = path.symlink_metadata() else {
            return system::digest(&[]);
        };
        let version =
            system::digest(&[
                format!("{} {:?}", found.len(), platform::write_times(&found)).as_bytes()
            ]);
        if !found.is_file() || found.len() > MOST_READ {
            return version;
        }
        let record = self.folder.join(system::short_digest(path.as_os_str().as_encoded_bytes()));
        let recorded = fs::read_to_string(&record).unwrap_or_default();
        if let Some(digest) =
            recorded.strip_prefix(&version).filter(|digest| digest.len() == version.len())
        {
            return digest.to_owned();
        }
        let may_record = self.may_write && is_at_rest(&found);
        let Ok(digest) = digest_of(path) else {
            return version;
        };
        if may_record {
            // Only time is lost if this fails.
            fs::create_dir_all(&self.folder)
                .and_then(|()| fs::write(record, version + &digest))
                .ok();
        }
        digest
    }
}

fn is_at_rest(file: &Metadata) -> bool {
    file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > TIME_GRAIN))
}

fn digest_of(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut buffer = vec![0; 1 << 20];
    let mut hasher = Sha256::new();
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(system::digest(&[&hasher.finalize()]))
}
