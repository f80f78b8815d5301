//! The report files that a test command writes.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use crate::store::files;
use crate::suite::{Tally, read_junit};

/// Made before the command runs, so that a report from an earlier run is not taken for its own.
pub struct Reports {
    /// The check's `junit`.
    named: Option<String>,
    places: Vec<Utf8PathBuf>,
    stale: BTreeMap<Utf8PathBuf, SystemTime>,
}

impl Reports {
    /// `folder` is where the command runs.
    pub fn watch(root: &Utf8Path, folder: &Utf8Path, junit: Option<&str>) -> Self {
        let places = junit.map_or_else(|| surefire_folders(folder), |path| vec![root.join(path), folder.join(path)]);
        Self { named: junit.map(str::to_owned), stale: junit_files(&places), places }
    }

    /// The results of the run, given what it printed and what its probes wrote; or why they are not known.
    pub fn tally(&self, printed: Option<Tally>, probed: crate::suite::Cases) -> Result<Tally, String> {
        let reported = read_fresh_junit(&self.places, &self.stale);
        if let Some(path) = &self.named {
            return reported.map_err(|error| format!("its JUnit report {path} {error:#}"));
        }
        let mut tally = printed.ok_or("its output is in no test format that agnt can read")?;
        tally.cases.add("", reported.unwrap_or_default().cases);
        tally.cases.add("", probed);
        Ok(tally)
    }
}

/// Maven prints no test that passed, and always writes them here.
fn surefire_folders(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    if !folder.join("pom.xml").is_file() {
        return Vec::new();
    }
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let modules = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<Utf8PathBuf> = modules.flat_map(|module| surefire_folders(module.path())).collect();
    folders.push(folder.join("target/surefire-reports"));
    folders
}

fn junit_files(places: &[Utf8PathBuf]) -> BTreeMap<Utf8PathBuf, SystemTime> {
    let inside = |place: &Utf8PathBuf| -> Vec<Utf8PathBuf> {
        match place.read_dir_utf8() {
            Ok(files) => {
                files.flatten().map(|file| file.into_path()).filter(|path| path.extension() == Some("xml")).collect()
            }
            Err(_) => vec![place.clone()],
        }
    };
    let stamped = |path: Utf8PathBuf| Some((path.clone(), path.metadata().ok()?.modified().ok()?));
    places.iter().flat_map(inside).filter_map(stamped).collect()
}

/// A report left from an earlier run says nothing about this one.
fn read_fresh_junit(places: &[Utf8PathBuf], stale: &BTreeMap<Utf8PathBuf, SystemTime>) -> Result<Tally> {
    let mut total: Option<Tally> = None;
    for (path, _) in junit_files(places).into_iter().filter(|(path, time)| stale.get(path) != Some(time)) {
        let xml = files::read_text(&path, 256 << 20).context("cannot be read")?.unwrap_or_default();
        total.get_or_insert_default().add(read_junit(&xml).map_err(anyhow::Error::msg).context("cannot be read")?);
    }
    total.context("was not written by this run of the command")
}
