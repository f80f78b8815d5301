//! `agnt tour`: starts an app and a browser, loads pages and tries lines.
//!
//! A trial reaches only the servers that it started, so all of this is one process in one trial.
//! The gate leaves an [`Order`] in a folder, and finds the [`Tour`] and its pictures there.

mod acting;
mod chrome;
mod crawl;
mod server;
mod tab;
mod traffic;

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use self::chrome::Chrome;
pub use self::chrome::find_browser;
use self::server::Server;
pub use self::server::telling_end;
use crate::rules::pages::{Errand, Trip};
use crate::rules::run::{Start, Tour};

pub const VERB: &str = "tour";
pub const ORDER: &str = "order.json";
pub const RESULT: &str = "tour.json";
const LONGEST_START: Duration = Duration::from_secs(90);
/// A dev server compiles a page when it is first asked for it.
const LONGEST_PAGE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub command: String,
    pub browser: Option<Utf8PathBuf>,
    /// Of the project, in the copy.
    pub root: Utf8PathBuf,
    pub limit: Duration,
    pub is_confined: bool,
    pub trip: Trip,
}

/// What every part of a tour works with.
struct Visit<'a> {
    order: &'a Order,
    server: Server,
    end: Instant,
}

impl Visit<'_> {
    fn page_deadline(&self) -> Instant {
        self.end.min(Instant::now() + LONGEST_PAGE.min(self.order.limit / 3))
    }
}

/// Of the line with that index. The page's text lies beside it, with the ending `txt`.
pub fn picture_file(folder: &Utf8Path, index: usize) -> Utf8PathBuf {
    folder.join(format!("{index}.jpg"))
}

/// The exit code, if this process was started for a tour.
pub fn run_as_helper() -> Option<u8> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != VERB {
        return None;
    }
    let folder = Utf8PathBuf::from(arguments.next()?.into_string().ok()?);
    let result = carry_out(&folder).inspect_err(|error| eprintln!("{error:#}"));
    Some(result.is_err().into())
}

fn carry_out(folder: &Utf8Path) -> Result<()> {
    let order: Order = serde_json::from_slice(&fs::read(folder.join(ORDER))?)?;
    let tour = make(&order, folder).unwrap_or_else(|error| Tour {
        start: Start::Untried { why: format!("{error:#}") },
        ..Tour::default()
    });
    fs::write(folder.join(RESULT), serde_json::to_vec(&tour)?).context("cannot write the result")
}

fn make(order: &Order, folder: &Utf8Path) -> Result<Tour> {
    let began = Instant::now();
    let mut server = Server::start(order)?;
    let mut chrome = order
        .browser
        .as_ref()
        .map(|browser| Chrome::start(browser, order.is_confined))
        .transpose()?;
    let start = server.wait_until_it_serves(LONGEST_START.min(order.limit / 2));
    let mut tour = Tour { start, ..Tour::default() };
    if tour.start != Start::Served {
        return Ok(tour);
    }
    let mut visit = Visit { order, server, end: began + order.limit };
    if let Some(chrome) = &mut chrome {
        tour.pages = crawl::load_pages(&mut visit, chrome)?;
    }
    for (index, line) in order.trip.lines.iter().enumerate() {
        tour.attempts.push(match line {
            Errand::Page(script) => {
                let chrome = chrome.as_mut().context("there is no browser")?;
                acting::play(&mut visit, chrome, script, &picture_file(folder, index))?
            }
            Errand::Command(line) => acting::run_command(&mut visit, line),
        });
    }
    Ok(tour)
}
