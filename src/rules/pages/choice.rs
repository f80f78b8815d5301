//! Which page to load next. A dev server may take seconds for each, so those near the change come
//! first.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::routes;
use crate::parse::patterns::pattern;
use crate::rules::run::{Address, Lead, Load, Page};

/// No further page is begun after so many, or so long.
const NEAR_THE_CHANGE: (usize, Duration) = (20, Duration::from_secs(45));
const ELSEWHERE: (usize, Duration) = (12, Duration::from_secs(12));
/// A list of articles must not crowd out the other pages.
const MOST_SIBLINGS: usize = 2;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Search {
    /// The routes in the source.
    pub guesses: Vec<String>,
    /// Those in the paths of the changed files and of the files that use them, each with its
    /// weight.
    pub words: BTreeMap<String, u32>,
}

pub fn words(path: &str) -> impl Iterator<Item = String> {
    let says_nothing = pattern!(
        r"^(?:src|app|lib|index|page|route|router|component|feature|template|view|static|public|layout|main|util|model|base|api)$"
    );
    let words = pattern!(r"[A-Z]?[a-z]{2,}").find_iter(path);
    let singular = words.map(|word| word.as_str().to_lowercase().trim_end_matches('s').to_owned());
    singular.filter(|word| word.len() > 2 && !says_nothing.is_match(word))
}

impl Search {
    /// `spent` is the time since the search began.
    pub fn next(&self, loaded: &[Page], spent: Duration) -> Option<Address> {
        let found = loaded.iter().filter(|page| page.load != Load::NotFound).count();
        let has_room = |(pages, time): (usize, Duration)| found < pages && spent < time;
        let shapes: Vec<String> =
            loaded.iter().map(|page| routes::shape(&page.address.path)).collect();
        let guesses =
            self.guesses.iter().map(|path| Address { path: path.clone(), lead: Lead::Guess });
        let mut best: Option<(u32, Address)> = None;
        for address in
            links(loaded).chain(guesses).filter(|address| routes::is_harmless(&address.path))
        {
            let shape = routes::shape(&address.path);
            let (parent, name) = shape.rsplit_once('/').unwrap_or_default();
            let is_sibling = |other: &&String| {
                other.rsplit_once('/').is_some_and(|(others, _)| others == parent)
            };
            let is_crowded =
                parent.len() > 2 && shapes.iter().filter(is_sibling).count() >= MOST_SIBLINGS;
            let own = self.weight(name);
            if shapes.contains(&shape) || (is_crowded && own == 0) {
                continue;
            }
            let weight = own * 2 + self.weight(parent);
            let is_better = best.as_ref().is_none_or(|(best, _)| weight > *best);
            if is_better && has_room(if weight > 0 { NEAR_THE_CHANGE } else { ELSEWHERE }) {
                best = Some((weight, address));
            }
        }
        best.map(|(_, address)| address)
    }

    fn weight(&self, path: &str) -> u32 {
        words(path).filter_map(|word| self.words.get(&word)).sum()
    }
}

fn links(loaded: &[Page]) -> impl Iterator<Item = Address> {
    loaded.iter().flat_map(|page| {
        page.links.iter().map(|link| Address {
            path: link.clone(),
            lead: Lead::LinkFrom(page.address.path.clone()),
        })
    })
}

/// A guess that was not found is a fault once something turns out to link to it.
pub fn credit_links(loaded: &mut [Page]) {
    let links: Vec<Address> = links(loaded).collect();
    for page in loaded
        .iter_mut()
        .filter(|page| page.address.lead == Lead::Guess && page.address.path != "/")
    {
        if let Some(link) = links.iter().find(|link| {
            link.path == page.address.path && link.lead != Lead::LinkFrom(link.path.clone())
        }) {
            page.address = link.clone();
        }
    }
}
