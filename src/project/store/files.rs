//! agnt's own writes. None follows a symlink, so none can be led out of the project.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};

use anyhow::{Context, Result, bail};
use camino::{Utf8DirEntry, Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;

use crate::project::system::platform;
use crate::rules::workflow::encoding;

/// No file of agnt's own is read beyond this size.
pub(super) const MOST_STORED: u64 = 256 << 20;

const GITIGNORE: &str = "# Only workflows and this file are meant to be committed.\n\
    /workflow-state.json*\n/workflow.schema.json\n/work/\n/runs/\n";

/// Makes each folder of `relative` under `base`. A symlink in the way is replaced, which loses
/// nothing.
pub fn make_folder(base: &Utf8Path, relative: &str) -> Result<Utf8PathBuf> {
    let mut folder = base.to_owned();
    for name in relative.split('/') {
        folder.push(name);
        match folder.symlink_metadata() {
            Ok(found) if found.is_dir() => continue,
            Ok(found) if found.is_symlink() && name == ".agnt" => {
                bail!(
                    "{folder} is a symlink, and agnt writes only inside the project; make it a \
                     real folder"
                )
            }
            Ok(found) if found.is_symlink() => fs::remove_file(&folder)?,
            Ok(_) => bail!("{folder} is a file, but agnt needs a folder there; move the file away"),
            Err(_) => {}
        }
        match fs::create_dir(&folder) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                return Err(error).with_context(|| format!("cannot make {folder}"));
            }
            _ => {}
        }
    }
    Ok(folder)
}

/// As [`make_folder`], and each folder is its owner's alone, also if it was there before.
pub fn make_private_folder(base: &Utf8Path, relative: &str) -> Result<Utf8PathBuf> {
    let mut folder = base.to_owned();
    for name in relative.split('/') {
        folder = make_folder(&folder, name)?;
        // Only its owner can change that, and another user who may write there has been let in on
        // purpose.
        platform::make_private(folder.as_std_path()).ok();
    }
    Ok(folder)
}

/// The run works without this file, so a failure is no error.
pub(super) fn keep_from_git(root: &Utf8Path) {
    if let Ok(mut file) = File::create_new(root.join(".agnt/.gitignore")) {
        file.write_all(GITIGNORE.as_bytes()).ok();
    }
}

/// Writes a file anew and syncs it, whatever stood at `path`.
pub(super) fn write_synced(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    write_synced_as(File::options(), path, bytes)
}

pub(super) fn write_synced_private(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    write_synced_as(platform::private_file(), path, bytes)
}

fn write_synced_as(mut options: OpenOptions, path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    fs::remove_file(path).ok();
    let written = options.write(true).create_new(true).open(path).and_then(|mut file| {
        file.write_all(bytes)?;
        file.sync_all()
    });
    written
        .inspect_err(|_| drop(fs::remove_file(path)))
        .with_context(|| format!("cannot write {path}"))
}

/// Readers see the old content or the new, never a part.
pub fn replace(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    replace_as(File::options(), path, bytes)
}

pub fn replace_private(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    replace_as(platform::private_file(), path, bytes)
}

fn replace_as(options: OpenOptions, path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    let (spare, mut file) =
        create_unique(options, format!("{path}.{}.tmp", std::process::id()).as_ref())?;
    let written = file.write_all(bytes).and_then(|()| fs::rename(&spare, path));
    written
        .inspect_err(|_| drop(fs::remove_file(&spare)))
        .with_context(|| format!("cannot write {path}"))
}

/// One write to the end of a file, so that lines from parallel hooks do not mix.
pub fn append(path: &Utf8Path, bytes: &[u8]) -> io::Result<File> {
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    let mut file = OpenOptions::new().append(true).create(true).open(path)?;
    file.write_all(bytes)?;
    Ok(file)
}

/// `path`, or `NAME-2.EXT` and so on if that is taken.
pub(super) fn create_unique(
    mut options: OpenOptions,
    path: &Utf8Path,
) -> Result<(Utf8PathBuf, File)> {
    options.read(true).write(true).create_new(true);
    for candidate in numbered(path) {
        match options.open(&candidate) {
            Ok(file) => return Ok((candidate, file)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error).with_context(|| format!("cannot write {candidate}")),
        }
    }
    bail!("cannot find a free name beside {path}")
}

/// Moves `from` to `to`, or to a numbered name beside it, so that nothing is overwritten.
pub fn move_aside(from: &Utf8Path, to: &Utf8Path) -> Result<Utf8PathBuf> {
    let free = free_name(to)?;
    fs::rename(from, &free).with_context(|| format!("cannot move {from} to {free}"))?;
    Ok(free)
}

pub fn free_name(path: &Utf8Path) -> Result<Utf8PathBuf> {
    let free = numbered(path).find(|candidate| candidate.symlink_metadata().is_err());
    free.with_context(|| format!("cannot find a free name beside {path}"))
}

fn numbered(path: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    let ending = path.extension().map_or(String::new(), |ending| format!(".{ending}"));
    let stem = path.file_stem().unwrap_or_default();
    let others =
        (2..100_000).map(move |number| path.with_file_name(format!("{stem}-{number}{ending}")));
    std::iter::once(path.to_owned()).chain(others)
}

/// A regular file's bytes, if it exists. A pipe or a device could block or never end.
pub fn read(path: &Utf8Path, most: u64) -> Result<Option<Vec<u8>>> {
    let size = match fs::metadata(path) {
        Ok(found) if !found.is_file() => bail!("it is not a file"),
        Ok(found) if found.len() > most => bail!("it is larger than {} MB", most >> 20),
        Ok(found) => found.len(),
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            return Ok(None);
        }
        Err(error) => return Err(error.into()),
    };
    let mut bytes = Vec::with_capacity(size as usize + 1);
    File::open(path)?.take(most).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// The text of a file that a person or an agent wrote, however it was saved.
pub fn read_text(path: &Utf8Path, most: u64) -> Result<Option<String>> {
    read(path, most)?.map(|bytes| encoding::decode(&bytes).map_err(anyhow::Error::msg)).transpose()
}

/// None if the file is missing or damaged.
pub fn read_json<T: DeserializeOwned>(path: &Utf8Path, most: u64) -> Option<T> {
    serde_json::from_slice(&read(path, most).ok()??).ok()
}

/// Those that can be read.
pub fn entries(folder: &Utf8Path) -> impl Iterator<Item = Utf8DirEntry> + use<> {
    folder.read_dir_utf8().into_iter().flatten().flatten()
}

/// Says whether it was there. Of two processes that try at once, only one is told so.
pub(super) fn remove(path: &Utf8Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).with_context(|| format!("cannot remove {path}")),
    }
}
