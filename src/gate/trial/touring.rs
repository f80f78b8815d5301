//! A trial of an app: it is started in the copy, with a browser beside it.

use std::fs;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use camino::Utf8Path;

use super::tour;
use super::workspace::Use;
use super::{Trial, Variant};
use crate::gate::Context;
use crate::gate::suite::test_run::suite_key;
use crate::parse::shell;
use crate::parse::suite::probes::Selection;
use crate::project::store::files;
use crate::project::system::{self, environment, scratch, secrets};
use crate::rules::pages::{Errand, Trip};
use crate::rules::run::{Start, Tour, Tried};
use crate::rules::workflow::{Exec, Launch, Span, TestOptions};

/// For a tour to end its processes and write what it has found.
const TIME_TO_END: Duration = Duration::from_secs(10);
const VARIABLES: [(&str, &str); 5] = [
    // Without it, Vite and Create React App end as soon as their input does.
    ("CI", "true"),
    ("BROWSER", "none"),
    ("PYTHONUNBUFFERED", "1"),
    ("NEXT_TELEMETRY_DISABLED", "1"),
    ("NG_CLI_ANALYTICS", "false"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Starting,
    Todays,
}

impl Trial<'_> {
    pub fn has_changed_nothing(&self) -> bool {
        self.start == self.now
    }

    fn variant_of(&self, code: Code) -> Variant {
        match code {
            Code::Starting => self.starting_code(),
            Code::Todays => self.today(),
        }
    }

    fn tour_key(&self, app: &Exec, code: Code, lines: &[Errand]) -> String {
        system::digest(&[
            format!("{}{}{lines:?}", self.variant_of(code).identity, suite_key(app)).as_bytes()
        ])
    }

    /// The latest tour of that code with these lines, if it is kept.
    pub fn kept_tour(&self, app: &Exec, code: Code, lines: &[Errand]) -> Option<Tour> {
        self.context.trials.find_tour(&self.tour_key(app, code, lines))
    }

    pub fn tour(&mut self, app: &Exec, code: Code, trip: Trip) -> Tour {
        let key = self.tour_key(app, code, &trip.lines);
        let has_lines = !trip.lines.is_empty();
        let tour = match self.make_tour(app, &self.variant_of(code), trip) {
            Ok(tour) => Tour { key, ..tour },
            Err(error) => {
                return Tour {
                    start: Start::Untried { why: format!("{error:#}") },
                    ..Tour::default()
                };
            }
        };
        // The `app` check's own result is evidence, with rules of its own. A failure may be mended
        // in an ignored file.
        let holds = tour.start == Start::Served
            && tour.attempts.iter().all(|it| matches!(it.result, Tried::Held { .. }));
        if (code == Code::Starting || (has_lines && holds)) && tour.is_conclusive() {
            self.context.trials.keep_tour(&tour);
        }
        tour
    }

    fn make_tour(&mut self, app: &Exec, variant: &Variant, trip: Trip) -> Result<Tour> {
        let needs_browser =
            !trip.pages.is_empty() || trip.lines.iter().any(|line| matches!(line, Errand::Page(_)));
        let browser =
            needs_browser.then(tour::find_browser).transpose().map_err(anyhow::Error::msg)?;
        // An app writes its data in the copy, and each tour has to find them as the person left
        // them.
        self.runner.use_for(Use::App);
        let workspace = self.runner.laid_out(variant)?;
        let folder = workspace.empty_folder("tour")?;
        let order = tour::Order {
            command: workspace.turned(&app.command),
            browser,
            root: workspace.root.clone(),
            limit: app.launch.timeout.0,
            is_confined: workspace.is_confined,
            trip,
        };
        fs::write(folder.join(tour::ORDER), serde_json::to_vec(&order)?)?;
        let exec = helper(app, &folder)?;
        let app_folder = workspace.root.join(app.launch.dir.as_deref().unwrap_or_default());
        let lent = workspace.lend_bundles(&app_folder);
        let tested = self.runner.run(variant, &exec, &TestOptions::PLAIN, &Selection::default());
        drop(lent);
        self.runner.start_afresh();
        let tour = tested.and_then(|tested| match tested.ran.inconclusive() {
            Some(finding) => bail!(finding.summary),
            None if !tested.ran.has_succeeded() => {
                bail!("agnt's own part of the trial {}", tested.ran.ending)
            }
            None => read_tour(self.context, &folder),
        });
        // Pages may show the person's data.
        scratch::remove_folder(folder.as_std_path())?;
        tour
    }
}

fn helper(app: &Exec, folder: &Utf8Path) -> Result<Exec> {
    let program = shell::quote(environment::own_program()?.as_str());
    let command = format!("{program} {} {}", tour::VERB, shell::quote(folder.as_str()));
    let mut env: std::collections::BTreeMap<String, String> =
        VARIABLES.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    env.extend(app.launch.env.clone());
    let timeout = Span(app.launch.timeout.0 + TIME_TO_END);
    Ok(Exec { command, launch: Launch { timeout, env, ..app.launch.clone() } })
}

fn read_tour(context: &Context, folder: &Utf8Path) -> Result<Tour> {
    let bytes =
        files::read(&folder.join(tour::RESULT), 64 << 20)?.context("the trial left no result")?;
    let mut tour: Tour = serde_json::from_slice(&bytes)?;
    for (index, attempt) in tour.attempts.iter_mut().enumerate() {
        attempt.view.picture = keep_picture(context, &tour::picture_file(folder, index))?;
    }
    Ok(tour)
}

/// A picture cannot be masked, so none is kept of a page that shows a secret.
fn keep_picture(context: &Context, file: &Utf8Path) -> Result<Option<String>> {
    let Some(picture) = files::read(file, 16 << 20)? else {
        return Ok(None);
    };
    let words = files::read_text(&file.with_extension("txt"), 16 << 20)?.unwrap_or_default();
    if secrets::mask(&words) != words {
        return Ok(None);
    }
    context.project.keep_picture(context.run, &picture).map(Some)
}
