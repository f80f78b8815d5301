//! Loads the pages that were asked for, and those that they link to.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::Visit;
use super::chrome::{Chrome, TimedOut};
use super::tab::{Look, Tab};
use crate::parse::patterns::pattern;
use crate::report::pages::error_in;
use crate::rules::pages::{choice, fault_key, routes};
use crate::rules::run::{Address, Fault, FaultKind, Lacks, Load, Page, Start};

const MOST_TIME_OUTS: usize = 2;
/// A watcher may restart the app when it writes a file.
const LONGEST_RESTART: Duration = Duration::from_secs(5);

pub fn load_pages(visit: &mut Visit, chrome: &mut Chrome) -> Result<Vec<Page>> {
    let trip = &visit.order.trip;
    if trip.pages.is_empty() {
        return Ok(Vec::new());
    }
    let mut crawl = Crawl {
        context: chrome.new_context()?,
        chrome,
        known: trip.known_faults.clone(),
        pages: Vec::new(),
    };
    let mut asked_for = trip.pages.iter().cloned();
    let mut search_began = None;
    while Instant::now() < visit.end || asked_for.len() > 0 {
        let found = || {
            trip.search
                .as_ref()?
                .next(&crawl.pages, search_began.get_or_insert_with(Instant::now).elapsed())
        };
        let Some(address) = asked_for.next().or_else(found) else {
            break;
        };
        if !crawl.load(visit, &address)? {
            break;
        }
    }
    choice::credit_links(&mut crawl.pages);
    Ok(crawl.pages)
}

struct Crawl<'a> {
    chrome: &'a mut Chrome,
    context: Value,
    known: BTreeSet<String>,
    pages: Vec<Page>,
}

impl Crawl<'_> {
    /// False if there is no use in going on.
    fn load(&mut self, visit: &mut Visit, address: &Address) -> Result<bool> {
        let mut page = self.load_once(visit, address)?;
        let mut is_up = true;
        // A dev server that is still preparing its packages gives errors that nobody will see
        // again.
        if page.faults.iter().any(|fault| !self.known.contains(&fault_key(fault))) {
            is_up = visit.server.wait_until_it_serves(LONGEST_RESTART) == Start::Served;
            if is_up {
                page = confirmed(page, self.load_once(visit, address)?);
            } else {
                page.log = visit.server.log();
            }
            self.known.extend(page.faults.iter().map(fault_key));
        }
        self.pages.push(page);
        let time_outs = self.pages.iter().filter(|page| page.load == Load::TimedOut).count();
        Ok(is_up && time_outs < MOST_TIME_OUTS)
    }

    fn load_once(&mut self, visit: &mut Visit, address: &Address) -> Result<Page> {
        let mut page = Page {
            address: address.clone(),
            load: Load::NoPage,
            links: BTreeSet::new(),
            faults: Vec::new(),
            fleeting: Vec::new(),
            lacks: Lacks::default(),
            log: String::new(),
        };
        visit.server.forget_log();
        let mut tab =
            Tab::open(self.chrome, &self.context, visit.server.url(), visit.page_deadline())?;
        let look = match tab.go_to(&address.path) {
            Ok(Some(look)) => look,
            Ok(None) => return Ok(page),
            Err(error) if error.is::<TimedOut>() => {
                println!(
                    "[agnt] {} ran out of time, waiting for {}",
                    address.path,
                    tab.traffic.awaited()
                );
                drop(tab);
                // Its process may be stuck, and would be used for the next page.
                self.chrome.close_context(&self.context)?;
                self.context = self.chrome.new_context()?;
                return Ok(Page { load: Load::TimedOut, ..page });
            }
            Err(error) => return Err(error),
        };
        page.load = load_of(&tab, &address.path, &look);
        if tab.traffic.has_left_the_app || matches!(page.load, Load::NotFound | Load::Refused) {
            return Ok(page);
        }
        page.lacks = tab.lacks(&look);
        if page.load == Load::BehindLogin {
            // The login page is a page too.
            page.links.extend(look.path.starts_with('/').then_some(look.path));
            return Ok(page);
        }
        page.faults = placeless(visit, tab.faults(&address.path, &look));
        if page.load == Load::Shown {
            page.links.extend(look.links);
        }
        if !page.faults.is_empty() {
            page.log = super::telling_end(&visit.server.log());
        }
        // An error page may say nothing, or be the page itself, drawn again by its scripts.
        if let (Some(fault), Some(error)) = (page.faults.first_mut(), error_in(&page.log))
            && fault.kind == FaultKind::ServerError
        {
            fault.detail = Some(error);
        }
        Ok(page)
    }
}

pub fn placeless(visit: &Visit, faults: Vec<Fault>) -> Vec<Fault> {
    let clean = |text: String| visit.server.without_places(&text);
    faults
        .into_iter()
        .map(|fault| Fault { text: clean(fault.text), detail: fault.detail.map(clean), ..fault })
        .collect()
}

pub fn load_of(tab: &Tab, path: &str, look: &Look) -> Load {
    let has_moved = routes::shape(&look.path) != routes::shape(path);
    let is_login =
        look.asks_for_password || pattern!(r"(?i)log[-_]?in|sign[-_]?in").is_match(&look.path);
    // A single-page app answers 200 for any path.
    let says_not_found = || {
        let words = pattern!(r"(?im)^\W*(?:(?:error )?404\b|(?:oops\W*)?(?:page )?not found\W*$)");
        look.has_scripts
            && path != "/"
            && look.text.len() < 600
            && (words.is_match(&look.text) || words.is_match(&look.title))
    };
    match tab.traffic.status {
        _ if tab.traffic.has_left_the_app => Load::BehindLogin,
        Some(500..) | None => Load::Failed,
        Some(401 | 403) => Load::BehindLogin,
        Some(404) => Load::NotFound,
        Some(400..) => Load::Refused,
        _ if has_moved && is_login => Load::BehindLogin,
        _ if says_not_found() => Load::NotFound,
        _ => Load::Shown,
    }
}

fn confirmed(first: Page, mut second: Page) -> Page {
    // A page that failed and now throws, or the other way round, is broken either way.
    let was_seen = |fault: &Fault| {
        first.load != second.load
            || first.faults.iter().any(|earlier| fault_key(earlier) == fault_key(fault))
    };
    (second.faults, second.fleeting) = second.faults.into_iter().partition(was_seen);
    second.fleeting.extend(first.faults);
    second.fleeting.retain(|fault| !second.faults.contains(fault));
    second
}
