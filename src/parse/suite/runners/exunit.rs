//! ExUnit: the numbered failures, and the counts after `Finished in`.

use super::*;

pub const RUNNER: Runner = Runner {
    prepare: |_| vec![Change::Write("probe.exs", include_str!("../probes/probe.exs").into())],
    programs: &["elixir"],
    launch,
    ..Runner::read_by::<Exunit>()
};

#[derive(Default)]
struct Exunit {
    run: Tally,
    /// The module and title of the failure whose file is on the next line.
    heading: Option<(String, String)>,
    has_finished: bool,
}

impl Output for Exunit {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        if let Some((module, title)) = self.heading.take() {
            if let Some(found) = pattern!(r"^(.+\.exs?):\d+$").captures(text) {
                self.run.name(&title);
                self.run.cases.open_failure(&format!("{} > {module} > {title}", &found[1]));
            }
        } else if indent <= 2
            && text.ends_with(')')
            && let Some(heading) = numbered(text)
        {
            self.run.cases.close_failure();
            let parts = pattern!(r"^(?:test )?(.+?)(?: \(\d+\))? \(([\w.]+)\)$").captures(heading);
            self.heading = parts.map(|found| (found[2].to_owned(), found[1].to_owned()));
        } else if indent > 0 {
            self.run.cases.extend_failure(text);
        } else if take(&mut self.has_finished) {
            self.summary(text, total);
        } else if text.starts_with("Finished in ") && text.ends_with(" sync)") {
            self.run.cases.close_failure();
            self.has_finished = true;
        } else if text.starts_with("== Compilation error in file ") {
            total.add_broken();
        } else if text.starts_with("--max-failures reached") {
            total.stopped_early("ExUnit");
        } else if text == "There are no tests to run" {
            total.seen();
        }
    }
}

impl Exunit {
    /// Reads `1 doctest, 3 tests, 1 failure, 1 skipped`.
    fn summary(&mut self, text: &str, total: &mut Total) {
        if !text.starts_with("Result: ") && !text.contains(" failure") {
            return;
        }
        let mut run = take(self).run;
        run.skipped = count_of(text, "skipped");
        run.deselected = count_of(text, "excluded");
        run.broken = count_of(text, "invalid");
        // Elixir 1.20 has `Result: 2/3 passed, 1 skipped` or `Result: 2 passed`.
        if let Some(result) = text.strip_prefix("Result: ") {
            let Some((passed, rest)) = number(result) else {
                return;
            };
            let ran = rest.strip_prefix('/').and_then(number).map_or(passed, |(ran, _)| ran);
            return total.add_run(Tally { passed, failed: ran.saturating_sub(passed), ..run });
        }
        // Since Elixir 1.19, excluded tests stand in brackets and are no part of the total.
        let (counts, excluded) = text.split_once(" (").unwrap_or((text, ""));
        run.failed = count_of(counts, "failure");
        let mut all = 0;
        for (count, label) in counts.split(',').filter_map(counted) {
            if !matches!(label, "failure" | "failures" | "skipped" | "excluded" | "invalid") {
                raise(&mut all, count);
            }
        }
        let ran = all.saturating_sub(run.deselected).saturating_sub(run.broken);
        raise(&mut run.deselected, count_of(excluded, "excluded"));
        total.add_run(run.out_of(ran));
    }
}

fn launch(launch: &mut Launch, around: &Surroundings) {
    if launch.argument(0).rsplit('/').next() != Some("mix") || launch.argument(1) != "test" {
        launch.role = Role::Other;
        return;
    }
    if around.is_copy() {
        launch.remove_with_value("--max-failures");
    }
    // Formatters on the command line replace the configured ones, whose report the check may be
    // reading.
    if has_own_formatters(around.process) {
        return;
    }
    if !launch.has_option(&["--formatter"]) {
        launch.arguments.extend(["--formatter".into(), "ExUnit.CLIFormatter".into()]);
    }
    launch.arguments.extend(["--formatter".into(), "AgntProbe".into()]);
    launch.arguments.splice(0..0, ["-r".into(), format!("{}/probe.exs", around.probe_folder)]);
}

fn has_own_formatters(process: &dyn Process) -> bool {
    let apps = process.list("apps").into_iter().chain([".".into()]);
    let mut files = apps.map(|app| app + "/test/test_helper.exs").chain(process.list("config"));
    files.any(|file| process.read(&file).is_some_and(|text| text.contains("formatters")))
}
