//! Where this process's own output goes.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

/// The files that stdout and stderr end up in, also through `tee`.
pub struct OutputFiles(Vec<Metadata>);

impl OutputFiles {
    pub fn find() -> io::Result<Self> {
        let mut files = Vec::new();
        for stream in [io::stdout().as_fd(), io::stderr().as_fd()] {
            files.push(File::from(stream.try_clone_to_owned()?).metadata()?);
        }
        if files.iter().any(|file| file.file_type().is_fifo()) {
            let paths =
                if cfg!(target_os = "linux") { behind_pipes() } else { named_by_tee(own_group()) };
            files.extend(paths.iter().flat_map(fs::metadata));
        }
        files.retain(Metadata::is_file);
        Ok(Self(files))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, path: &Path) -> bool {
        let Ok(file) = path.symlink_metadata() else {
            return false;
        };
        self.0.iter().any(|own| own.dev() == file.dev() && own.ino() == file.ino())
    }
}

/// A pipeline's other programs start together with this one, and may not have opened their files
/// yet.
fn let_pipeline_start() {
    std::thread::sleep(Duration::from_millis(100));
}

/// Linux shows what each reader of a pipe writes to, whichever program it is.
fn behind_pipes() -> Vec<PathBuf> {
    let targets = |process: &Path, last: u32| -> Vec<PathBuf> {
        let is_written = |fd: &PathBuf| {
            fd.symlink_metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
        };
        let descriptors = (1..=last).map(|fd| process.join(format!("fd/{fd}")));
        descriptors.filter(is_written).filter_map(|fd| fd.read_link().ok()).collect()
    };
    let mut found = targets(Path::new("/proc/self"), 2);
    let mut next = 0;
    while let Some(target) = found.get(next).cloned() {
        next += 1;
        if !target.to_string_lossy().starts_with("pipe:") {
            continue;
        }
        let processes =
            fs::read_dir("/proc").into_iter().flatten().flatten().map(|process| process.path());
        for reader in processes
            .filter(|process| process.join("fd/0").read_link().is_ok_and(|input| input == target))
        {
            let_pipeline_start();
            let new: Vec<PathBuf> =
                targets(&reader, 9).into_iter().filter(|path| !found.contains(path)).collect();
            found.extend(new);
        }
    }
    found
}

fn own_group() -> u32 {
    // SAFETY: a plain system call, which cannot fail.
    unsafe { libc::getpgrp() }.cast_unsigned()
}

/// The files given to each `tee` in a process group, which is where a shell puts a pipeline.
fn named_by_tee(group: u32) -> Vec<PathBuf> {
    let_pipeline_start();
    let listing = Command::new("/bin/ps")
        .args(["-A", "-ww", "-o", "pgid=", "-o", "args="])
        .stdin(Stdio::null())
        .output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let mut paths = Vec::new();
    for line in String::from_utf8_lossy(&listing).lines() {
        let mut words = line.split_whitespace();
        if words.next() != Some(&group.to_string())
            || !words.next().is_some_and(|name| Path::new(name).ends_with("tee"))
        {
            continue;
        }
        let names: Vec<&str> = words.skip_while(|word| word.starts_with('-')).collect();
        // `ps` does not quote, so this is one name with spaces in it, or else several.
        let whole = PathBuf::from(names.join(" "));
        match whole.exists() {
            true => paths.push(whole),
            false => paths.extend(names.into_iter().map(PathBuf::from)),
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;

    use super::*;

    #[test]
    fn ps_tells_the_files_of_a_pipelines_tee() {
        let folder = tempfile::tempdir().unwrap();
        for names in [&["my run.jsonl"][..], &["one", "two"]] {
            let files: Vec<PathBuf> = names.iter().map(|name| folder.path().join(name)).collect();
            files.iter().for_each(|file| fs::write(file, "").unwrap());
            let mut tee = Command::new("tee")
                .arg("-a")
                .args(&files)
                .stdin(Stdio::piped())
                .process_group(0)
                .spawn()
                .unwrap();
            assert_eq!(named_by_tee(tee.id()), files);
            assert!(!named_by_tee(own_group()).contains(&files[0]));
            tee.wait().unwrap();
        }
    }
}
