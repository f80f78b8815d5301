//! The report files that a test command writes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::time::SystemTime;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use crate::parse::suite::junit::{BuildReports, build_reports, is_junit, read_junit};
use crate::parse::suite::{Cases, Tally};

const MOST_REPORT_BYTES: u64 = 256 << 20;
const MOST_REPORT_DEPTH: usize = 8;
/// How many folders deep a module may lie below the last one that had a build file.
const MOST_MODULE_DEPTH: usize = 3;

type Stamps = BTreeMap<Utf8PathBuf, SystemTime>;

/// Made before the command runs, so that a report from an earlier run is not taken for its own.
pub struct Reports {
    /// The check's `junit`, and what that may mean.
    named: Option<(String, [Utf8PathBuf; 2])>,
    modules: Vec<Utf8PathBuf>,
    stale: Stamps,
}

impl Reports {
    /// `folder` is where the command runs.
    pub fn watch(root: &Utf8Path, folder: &Utf8Path, junit: Option<&str>) -> Self {
        let named = junit.map(|path| (path.to_owned(), [root.join(path), folder.join(path)]));
        let modules =
            if named.is_some() { Vec::new() } else { build_modules(folder, MOST_MODULE_DEPTH - 1) };
        let mut reports = Self { named, modules, stale: Stamps::new() };
        let of_builds = build_reports().flat_map(|build| reports.files_of(build));
        reports.stale = of_builds.chain(reports.named_files()).collect();
        reports
    }

    /// The results of the run, given what it printed and what its probes wrote; or why they are not
    /// known.
    pub fn tally(&self, printed: Option<Tally>, probed: Cases) -> Result<Tally, String> {
        if let Some((path, _)) = &self.named {
            return self
                .named_tally(printed.unwrap_or_default())
                .map_err(|why| format!("its JUnit report {path} {why:#}"));
        }
        let mut tally = printed;
        for build in build_reports() {
            let files = self.current(self.files_of(build), tally.as_ref());
            tally = (build.merge)(tally, read(&files))
                .map_err(|why| format!("a JUnit report of its build {why:#}"))?;
        }
        let mut tally = tally.ok_or("its output is in no test format that agnt can read")?;
        tally.cases.refine(probed);
        Ok(tally)
    }

    fn named_tally(&self, printed: Tally) -> Result<Tally> {
        let mut files = self.current(self.named_files(), Some(&printed));
        if files.is_empty() {
            files.extend(self.named_files().into_keys().filter(|file| printed.may_vouch_for(file)));
        }
        let mut tally = match files.as_slice() {
            [file] => read_junit(&text_of(file)?).context("cannot be read")?,
            files => read(files)?.context("was not written by this run of the command")?,
        };
        // A report does not show that its runner stopped early, or had a further reason to fail.
        if tally.failed > 0 {
            tally.broken = tally.broken.max(printed.broken);
            tally.troubles.extend(printed.troubles);
        }
        Ok(tally)
    }

    /// A report left from an earlier run says nothing about this one, unless its build tool found
    /// that it still holds.
    fn current(&self, files: Stamps, printed: Option<&Tally>) -> Vec<Utf8PathBuf> {
        let mut current = Vec::new();
        for (path, time) in files {
            let still_holds = || printed.is_some_and(|it| it.vouches_for(&path, Utf8Path::is_file));
            if self.stale.get(&path) != Some(&time) || still_holds() {
                current.push(path);
            } else {
                log::debug!("{path} is not read: it is left from an earlier run");
            }
        }
        current
    }

    fn named_files(&self) -> Stamps {
        let places = self.named.iter().flat_map(|(_, places)| places);
        places.flat_map(|place| report_files(place, MOST_REPORT_DEPTH)).collect()
    }

    fn files_of(&self, build: &BuildReports) -> Stamps {
        let folders =
            self.modules.iter().flat_map(|module| build.folders.iter().map(|it| module.join(it)));
        folders.flat_map(|folder| report_files(&folder, build.depth)).collect()
    }
}

/// The folders that a build tool may build. A module needs no build file of its own.
fn build_modules(folder: &Utf8Path, depth: usize) -> Vec<Utf8PathBuf> {
    let mut build_files = build_reports().flat_map(|build| build.build_files);
    let has_build_file = build_files.any(|file| folder.join(file).is_file());
    let depth = if has_build_file { MOST_MODULE_DEPTH } else { depth };
    let is_module = has_build_file || folder.join("src/test").is_dir();
    let mut modules = Vec::from_iter(is_module.then(|| folder.to_owned()));
    if depth == 0 {
        return modules;
    }
    for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_other = name.starts_with('.') || matches!(name, "build" | "target" | "node_modules");
        let is_source = is_module && name == "src";
        if !is_other && !is_source && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            modules.extend(build_modules(entry.path(), depth - 1));
        }
    }
    modules
}

/// `place` itself if it is a file, or else the XML files in it and in `depth` levels of folders.
fn report_files(place: &Utf8Path, depth: usize) -> Stamps {
    let Ok(entries) = place.read_dir_utf8() else {
        let time = place.metadata().and_then(|file| file.modified());
        return time.into_iter().map(|time| (place.to_owned(), time)).collect();
    };
    let mut files = Stamps::new();
    for entry in entries.flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder && depth > 0 {
            files.extend(report_files(entry.path(), depth - 1));
        } else if entry.path().extension() == Some("xml") && entry.path().is_file() {
            files.extend(report_files(entry.path(), 0));
        }
    }
    files
}

/// The sum of those `files` that are JUnit reports.
fn read(files: &[Utf8PathBuf]) -> Result<Option<Tally>> {
    let mut total: Option<Tally> = None;
    for file in files {
        let xml = text_of(file)?;
        if is_junit(&xml) {
            total.get_or_insert_default().add(read_junit(&xml).context("cannot be read")?);
        }
    }
    Ok(total)
}

/// What a test printed need not be UTF-8.
pub(super) fn text_of(file: &Utf8Path) -> Result<String> {
    anyhow::ensure!(file.is_file(), "is not a file");
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|file| file.take(MOST_REPORT_BYTES).read_to_end(&mut bytes))
        .context("cannot be read")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::parse::suite::Reader;

    const PASS: &str = "<testsuite><testcase classname='shop.CartTest' name='adds()'/></testsuite>";
    const FAIL: &str = "<testsuite><testcase classname='shop.TaxTest' name='rounds()'><failure/></testcase></testsuite>";

    /// The counts and names after a command that finds `old` files, writes `new` ones and prints
    /// `output`.
    fn run(
        junit: Option<&str>,
        old: &[(&str, &str)],
        new: &[(&str, &str)],
        output: &str,
    ) -> String {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        write(root, old);
        let reports = Reports::watch(root, root, junit);
        write(root, new);
        let mut reader = Reader::default();
        output.lines().for_each(|line| reader.line(line));
        match reports.tally(reader.finish(), Cases::default()) {
            Ok(tally) => {
                let names = Vec::from_iter(tally.cases.to_vec().into_iter().map(|case| case.name));
                format!("{} passed, {} failed: {}", tally.passed, tally.failed, names.join(" "))
            }
            Err(why) => why,
        }
    }

    fn write(root: &Utf8Path, files: &[(&str, &str)]) {
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
    }

    #[test]
    fn a_folder_is_read_with_its_subfolders_and_without_other_xml() {
        let new = [
            ("out/a/b/one.xml", PASS),
            ("out/two.xml", FAIL),
            ("out/failsafe-summary.xml", "<failsafe-summary/>"),
        ];
        assert_eq!(
            run(Some("out"), &[], &new, ""),
            "1 passed, 1 failed: shop.CartTest.adds shop.TaxTest.rounds"
        );
    }

    #[test]
    fn old_reports_count_only_for_a_gradle_task_that_is_up_to_date() {
        let old = [
            ("settings.gradle", ""),
            ("build/test-results/test/TEST-a.xml", PASS),
            ("build/test-results/slowTest/TEST-b.xml", FAIL),
            ("tax/build.gradle", ""),
            ("tax/build/test-results/test/TEST-b.xml", FAIL),
        ];
        for junit in [None, Some("build/test-results"), Some("build/test-results/test")] {
            assert_eq!(
                run(junit, &old, &[], "> Task :test UP-TO-DATE"),
                "1 passed, 0 failed: shop.CartTest.adds"
            );
        }
        assert!(
            run(Some("tax/build"), &old, &[], "> Task :test UP-TO-DATE")
                .contains("was not written")
        );
        let output = "> Task :compileTestJava UP-TO-DATE\nBUILD SUCCESSFUL in 1s";
        assert!(
            run(Some("build/test-results"), &old, &[], output)
                .ends_with("was not written by this run of the command")
        );
        assert!(run(None, &old, &[], output).contains("no test format"));
    }

    #[test]
    fn reports_that_a_gradle_build_has_moved_count_when_its_task_is_up_to_date() {
        let counted = run(Some("out"), &[("out/TEST-a.xml", PASS)], &[], "> Task :test UP-TO-DATE");
        assert_eq!(counted, "1 passed, 0 failed: shop.CartTest.adds");
    }

    #[test]
    fn a_gradle_task_without_reports_has_unknown_results() {
        assert!(run(None, &[], &[], "> Task :test UP-TO-DATE").contains("no test format"));
    }

    #[test]
    fn gradle_reports_replace_what_it_printed() {
        let new = [
            ("cart/build/test-results/test/TEST-a.xml", PASS),
            ("tax/build/test-results/test/TEST-b.xml", FAIL),
        ];
        let output = "TaxTest > rounds() FAILED\n    AssertionError at TaxTest.java:3\n1 test completed, 1 failed";
        assert_eq!(
            run(None, &[("cart/build.gradle", ""), ("tax/build.gradle", "")], &new, output),
            "1 passed, 1 failed: shop.CartTest.adds shop.TaxTest.rounds"
        );
    }

    #[test]
    fn quiet_maven_is_read_from_its_reports() {
        let new = [("target/surefire-reports/TEST-a.xml", PASS)];
        assert_eq!(
            run(None, &[("pom.xml", "")], &new, ""),
            "1 passed, 0 failed: shop.CartTest.adds"
        );
    }
}
