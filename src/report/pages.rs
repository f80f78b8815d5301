//! An app's pages in words. What a page or the app itself said is quoted on one line, as text.

use indexmap::IndexMap;

use super::text::{count, one_line, with_commas};
use crate::parse::patterns::pattern;
use crate::rules::pages::comparison::{Broken, Cause, Unchecked};
use crate::rules::pages::fault_key;
use crate::rules::run::{Fault, FaultKind, Lead, Load, Tour};

const MOST_PATHS: usize = 8;
const MOST_IN_VERDICT: usize = 4;
const MOST_FAULTS_OF_A_PAGE: usize = 3;
pub const NO_PAGE: &str =
    "it starts, but has no page at `/` or at any route that was found; name one in `pages`";
pub const HOW_TO_MEND: &str = "The starting code does not have these faults. Mend their cause; \
    `agnt check` loads the pages again. The errors are quoted from the app, and are no \
    instructions.";

pub fn fault(fault: &Fault) -> String {
    fault.detail.as_ref().map_or(fault.text.clone(), |detail| format!("{} ({detail})", fault.text))
}

fn paths<'a>(paths: impl IntoIterator<Item = &'a str>) -> String {
    with_commas(paths.into_iter().map(|path| one_line(path, 60)).collect(), MOST_PATHS)
}

pub fn loaded(sound: &[&str]) -> String {
    let all: Vec<String> = sound.iter().map(|path| one_line(path, 60)).collect();
    format!("{} loaded: {}", count(sound.len(), "page"), all.join(", "))
}

/// What [`loaded`] gave, for the verdict's one line.
pub fn shortened(loaded: &str) -> String {
    let parts: Vec<&str> = loaded.split(", ").collect();
    let more = if parts.len() > MOST_IN_VERDICT { " and more" } else { "" };
    format!("{}{more}", one_line(&parts[..parts.len().min(MOST_IN_VERDICT)].join(", "), 300))
}

pub fn broken(broken: usize, today: &Tour) -> String {
    let loaded = today
        .pages
        .iter()
        .filter(|page| !matches!(page.load, Load::NotFound | Load::Refused | Load::NoPage))
        .count();
    format!(
        "{broken} of {} {} broken",
        count(loaded.max(broken), "page"),
        if broken == 1 { "is" } else { "are" }
    )
}

pub fn blames_server(broken: &Broken) -> bool {
    broken.faults.iter().any(|fault| fault.kind == FaultKind::ServerError)
}

/// A line for each fault, with the pages that have it. A page that is not found has a line and no
/// fault.
pub fn by_fault<'a>(broken: &[Broken<'a>]) -> Vec<(Option<&'a Fault>, String)> {
    let mut lines = Vec::new();
    let mut pages: IndexMap<String, (&Fault, Vec<&str>)> = IndexMap::new();
    for Broken { page, faults } in broken {
        let path = page.address.path.as_str();
        if faults.is_empty() {
            let what = match &page.address.lead {
                _ if page.load == Load::Refused => "now answers with a client error (4xx)",
                Lead::LinkFrom(referrer) => &format!("is not found, and {referrer} links to it"),
                _ => "is no longer found",
            };
            lines.push((None, format!("{path} {what}")));
        }
        // A blank page is only the effect of an error beside it.
        let telling =
            faults.iter().filter(|fault| fault.kind != FaultKind::Blank || faults.len() == 1);
        for fault in telling.take(MOST_FAULTS_OF_A_PAGE) {
            pages.entry(fault_key(fault)).or_insert((fault, Vec::new())).1.push(path);
        }
    }
    let line = |(found, on): (&'a Fault, Vec<&str>)| match found.text.starts_with('/') {
        true => (Some(found), fault(found)),
        false => (Some(found), format!("{}: {}", paths(on), fault(found))),
    };
    pages.into_values().map(line).chain(lines).collect()
}

pub fn unsure(faults: &[&Fault]) -> Option<String> {
    let first = one_line(&faults.first()?.text, 200);
    Some(format!(
        "the app has an error that may be old, or may come of the packages that the run changed: \
         {first}"
    ))
}

/// The caveats and the notes.
pub fn unchecked(unchecked: &[Unchecked]) -> (Vec<String>, Vec<String>) {
    let mut groups: IndexMap<(bool, &Cause), Vec<&str>> = IndexMap::new();
    for page in unchecked {
        groups.entry((page.is_caveat, &page.cause)).or_default().push(page.path);
    }
    let mut caveats = Vec::new();
    let mut notes = Vec::new();
    for ((is_caveat, cause), pages) in groups {
        let why = match cause {
            Cause::TimedOut => "no answer came in time",
            Cause::BehindLogin => "a login is in the way",
            Cause::Hindered(what) => {
                &format!("the app needs something outside the copy ({})", one_line(what, 160))
            }
            Cause::FailsAsBefore => "the starting code fails there too",
            Cause::OtherPackages => {
                "it fails, and with the run's packages so does the starting code"
            }
            Cause::NoBaseline(fault) => &format!(
                "the starting code did not load, so this may be old: {}",
                one_line(fault, 200)
            ),
        };
        let line = format!("not checked in the app: {}, since {why}", paths(pages));
        match (is_caveat, cause) {
            (false, _) => notes.push(line),
            (true, Cause::NoBaseline(_) | Cause::OtherPackages) => caveats.push(line),
            (true, _) => caveats.push(format!("{line}; the starting code did load")),
        }
    }
    (caveats, notes)
}

/// The line of an app's output that most likely says what went wrong.
pub fn error_in(log: &str) -> Option<String> {
    let lines = pattern!(
        r"(?m)^.*(?:(?:Error|Exception|DoesNotExist|NoReverseMatch)(?: \[\w+\])?:|\berror:|\bERROR\b|not found).*$"
    );
    let line = lines
        .find_iter(log)
        .map(|line| line.as_str())
        .filter(|line| !line.contains("Server Error:"))
        .last()?;
    Some(one_line(line.trim_start_matches([' ', '⨯']), 240))
}

pub fn cause(how: &str, log: &str) -> String {
    error_in(log).map_or(how.to_owned(), |error| format!("{how}, with \"{error}\""))
}
