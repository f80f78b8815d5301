//! What today's pages amount to beside those of the starting code. A healthy app may have errors on
//! every page, so only a new one is a fault.

use std::collections::BTreeSet;

use super::{fault_key, tells_of_a_server, tells_of_a_write};
use crate::parse::patterns::pattern;
use crate::rules::run::{Fault, FaultKind, Lacks, Lead, Load, Page, Start, Tour};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Comparison<'a> {
    pub broken: Vec<Broken<'a>>,
    pub unchecked: Vec<Unchecked<'a>>,
    /// The pages that were shown, with no new fault.
    pub sound: Vec<&'a str>,
    /// Faults of those that may be old, or may come of the changed packages.
    pub unsure: Vec<&'a Fault>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Broken<'a> {
    pub page: &'a Page,
    /// Empty for a page that is not found.
    pub faults: Vec<&'a Fault>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Unchecked<'a> {
    pub path: &'a str,
    pub cause: Cause,
    /// The starting code showed it, so the person has to look.
    pub is_caveat: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Cause {
    TimedOut,
    BehindLogin,
    /// What it was kept from.
    Hindered(String),
    FailsAsBefore,
    OtherPackages,
    /// The starting code did not load, so this fault may be old.
    NoBaseline(String),
}

/// The pages that have to be loaded on the starting code to compare `today` with.
pub fn in_question(today: &Tour) -> Vec<&str> {
    ways_to(today, today.pages.iter().filter(|page| is_in_question(page)))
}

/// Their paths, and those of the pages whose links led to them, in the tour's order. A link may be
/// the fault, and a page on the way may begin a session.
pub fn ways_to<'a>(tour: &'a Tour, pages: impl Iterator<Item = &'a Page>) -> Vec<&'a str> {
    let referrer = |page: &&Page| match &page.address.lead {
        Lead::LinkFrom(path) => tour.page(path),
        Lead::Workflow | Lead::Guess => None,
    };
    // Two pages may link to each other.
    let ways =
        pages.flat_map(|page| std::iter::successors(Some(page), referrer).take(tour.pages.len()));
    let wanted: BTreeSet<&str> = ways.map(|page| page.address.path.as_str()).collect();
    tour.pages
        .iter()
        .map(|page| page.address.path.as_str())
        .filter(|path| wanted.contains(path))
        .collect()
}

fn is_in_question(page: &Page) -> bool {
    match page.load {
        Load::Shown => !page.faults.is_empty(),
        Load::NotFound | Load::Refused => {
            page.address.lead != Lead::Guess || page.address.path == "/"
        }
        Load::NoPage => false,
        Load::Failed | Load::BehindLogin | Load::TimedOut => true,
    }
}

/// Any page's will do: a page that is new has no past, and shares its layout with old ones.
pub fn known_faults(start: &Tour) -> BTreeSet<String> {
    let faults = start.pages.iter().flat_map(|page| page.faults.iter().chain(&page.fleeting));
    faults.filter(|fault| fault.kind != FaultKind::Blank).map(fault_key).collect()
}

/// `has_own_packages` is false if the starting code ran with packages that the run changed, and may
/// fail by that.
pub fn compare<'a>(today: &'a Tour, start: &Tour, has_own_packages: bool) -> Comparison<'a> {
    let mut comparison = Comparison::default();
    let known = known_faults(start);
    for page in &today.pages {
        let path = page.address.path.as_str();
        let before = start.page(path);
        let was_shown = before.is_some_and(|before| before.load == Load::Shown);
        let is_old = |fault: &Fault| {
            known.contains(&fault_key(fault)) || before.is_some_and(|it| has(it, fault))
        };
        let faults: Vec<&Fault> = page.faults.iter().filter(|fault| !is_old(fault)).collect();
        let cause = match page.load {
            Load::TimedOut => Cause::TimedOut,
            Load::BehindLogin => Cause::BehindLogin,
            Load::NotFound | Load::Refused
                if is_in_question(page) && is_newly_lost(page, start) =>
            {
                comparison.broken.push(Broken { page, faults: Vec::new() });
                continue;
            }
            Load::NotFound | Load::Refused if page.address.lead == Lead::Workflow => {
                Cause::FailsAsBefore
            }
            Load::NotFound | Load::Refused | Load::NoPage => continue,
            Load::Failed if faults.is_empty() => Cause::FailsAsBefore,
            Load::Shown
                if faults.is_empty()
                    && page.faults.iter().any(|it| it.kind == FaultKind::Blank) =>
            {
                Cause::FailsAsBefore
            }
            Load::Shown if faults.is_empty() => {
                if !has_own_packages {
                    comparison.unsure.extend(page.faults.first());
                }
                comparison.sound.push(path);
                continue;
            }
            Load::Failed | Load::Shown => match excuse(page, &faults, start) {
                Some(cause) => cause,
                None => {
                    comparison.broken.push(Broken { page, faults });
                    continue;
                }
            },
        };
        let cause = if cause == Cause::FailsAsBefore && !has_own_packages {
            Cause::OtherPackages
        } else {
            cause
        };
        let is_caveat = (was_shown && cause != Cause::FailsAsBefore)
            || matches!(cause, Cause::NoBaseline(_) | Cause::OtherPackages);
        comparison.unchecked.push(Unchecked { path, cause, is_caveat });
    }
    comparison
}

fn has(page: &Page, fault: &Fault) -> bool {
    page.faults.iter().chain(&page.fleeting).any(|own| fault_key(own) == fault_key(fault))
}

/// A page may be removed on purpose, but then nothing should lead to it.
fn is_newly_lost(page: &Page, start: &Tour) -> bool {
    let Some(before) = start.page(&page.address.path) else {
        return false;
    };
    match (&page.address.lead, before.load) {
        (_, Load::Shown) => true,
        (Lead::LinkFrom(referrer), Load::NotFound) if page.load == Load::NotFound => {
            start.page(referrer).is_some_and(|referrer| match referrer.load {
                Load::Shown => !referrer.links.contains(&page.address.path),
                load => load == Load::NotFound,
            })
        }
        _ => false,
    }
}

/// Why new faults say nothing of the change.
fn excuse(page: &Page, faults: &[&Fault], start: &Tour) -> Option<Cause> {
    let has_server_error = faults.iter().any(|fault| fault.kind == FaultKind::ServerError);
    let before = start.page(&page.address.path).filter(|before| match before.load {
        Load::TimedOut => false,
        Load::BehindLogin => has_server_error,
        _ => true,
    });
    let (Start::Served, Some(before)) = (&start.start, before) else {
        return Some(Cause::NoBaseline(faults[0].text.clone()));
    };
    if has_server_error && let Some(line) = hindrance_in(&page.log) {
        return Some(Cause::Hindered(line.to_owned()));
    }
    if has_server_error || faults.iter().any(|fault| fault.kind == FaultKind::MissingFile) {
        return None;
    }
    let error = &faults[0].text;
    // Any error may follow from data or a script that the starting code did not need. But no
    // missing data makes a name unknown.
    let may_be_by_data = !pattern!(r"\b(?:Reference|Syntax)Error").is_match(error);
    let Lacks { data, scripts } = &page.lacks;
    let data = data.iter().filter(|url| may_be_by_data && !before.lacks.data.contains(*url));
    let new_scripts = scripts
        .iter()
        .filter(|url| start.pages.iter().all(|old| !old.lacks.scripts.contains(*url)));
    let lack = data.chain(new_scripts).next().or_else(|| lacking_library(error, scripts))?;
    Some(Cause::Hindered(lack.clone()))
}

/// `Chart is not defined`, where `chart.js` was refused.
fn lacking_library<'a>(error: &str, scripts: &'a BTreeSet<String>) -> Option<&'a String> {
    let missing = pattern!(r"([\w$]+) is not defined").captures(error)?[1].to_lowercase();
    scripts.iter().find(|url| missing.len() <= 2 || url.to_lowercase().contains(&missing))
}

/// The line of an app's output that tells of a server or a folder that a trial is kept from.
pub fn hindrance_in(log: &str) -> Option<&str> {
    log.lines().map(str::trim).find(|line| tells_of_a_server(line) || tells_of_a_write(line))
}
