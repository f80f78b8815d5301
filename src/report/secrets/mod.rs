//! Keeps keys and passwords out of what is stored in the work tree, shown or shared.

mod forms;
mod holders;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

pub use holders::{in_settings, is_in_file, is_in_settings, is_in_variable};

pub const MASK: &str = "[masked]";
/// Anything shorter would be found in too many other words.
const SHORTEST: usize = 6;
/// How much of a secret, left before a `…`, is looked for.
const CUT_LENGTHS: Range<usize> = 4..256;

/// Secrets that are masked wherever they stand. A sorted set, and no automaton, since it grows
/// while a log is masked, and a tool call has no time to build one.
pub struct Known {
    secrets: BTreeSet<String>,
    /// A bit for each two bytes that a secret may begin with, which spares most of a text the
    /// search.
    beginnings: Vec<u128>,
    /// Those that were found in some text.
    met: BTreeSet<String>,
}

impl Default for Known {
    fn default() -> Self {
        Self { secrets: BTreeSet::new(), beginnings: vec![0; 128], met: BTreeSet::new() }
    }
}

/// The row and the bit. Bytes beyond ASCII share theirs, so that the table fits in a page.
fn beginning(bytes: &[u8]) -> (usize, u128) {
    (usize::from(bytes[0] % 128), 1 << (bytes[1] % 128))
}

impl Known {
    pub fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST {
            let (row, bit) = beginning(secret.as_bytes());
            self.beginnings[row] |= bit;
            self.secrets.insert(secret.to_owned());
        }
    }

    /// Adds the secrets in `text` that are unmistakable wherever else they stand, as when an agent
    /// repeats a key. Returns the places of those and the rest.
    pub fn learn(&mut self, text: &str) -> Vec<Range<usize>> {
        let places = forms::find(text);
        // An excerpt may hold only some lines of a private key.
        let lines = places.iter().flat_map(|place| text[place.clone()].lines());
        for line in lines.map(str::trim).filter(|line| forms::is_random(line)) {
            self.add(line);
        }
        places
    }

    pub fn met(&self) -> &BTreeSet<String> {
        &self.met
    }

    pub fn mask(&mut self, text: &str) -> String {
        let mut places = self.learn(text);
        for (place, secret) in self.whole_in(text).into_iter().chain(self.cut_in(text)) {
            places.push(place);
            self.met.insert(secret);
        }
        places.sort_by_key(|place| place.start);
        let mut masked = String::new();
        let mut done = 0;
        for place in places {
            if place.start >= done {
                masked += &text[done..place.start];
                masked += MASK;
            }
            done = done.max(place.end);
        }
        masked + &text[done..]
    }

    fn whole_in(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let mut found = Vec::new();
        let mut start = 0;
        while start + SHORTEST <= text.len() && !self.secrets.is_empty() {
            let (row, bit) = beginning(&text.as_bytes()[start..]);
            if self.beginnings[row] & bit != 0
                && let Some(secret) = text.get(start..).and_then(|rest| self.longest_at_start(rest))
            {
                found.push((start..start + secret.len(), secret.clone()));
                start += secret.len();
            } else {
                start += 1;
            }
        }
        found
    }

    fn longest_at_start(&self, mut text: &str) -> Option<&String> {
        loop {
            let nearest = self.secrets.range::<str, _>((Unbounded, Included(text))).next_back()?;
            if text.starts_with(nearest.as_str()) {
                return Some(nearest);
            }
            // Any secret that the text begins with is one that `nearest` begins with too.
            let shared =
                nearest.bytes().zip(text.bytes()).take_while(|(one, other)| one == other).count();
            text = &text[..text.floor_char_boundary(shared)];
        }
    }

    /// Wording cuts long texts short, wherever that falls, and marks the place.
    fn cut_in(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let mut found = Vec::new();
        let mut previous = 0;
        for (cut, _) in text.match_indices('…') {
            let starts = cut.saturating_sub(CUT_LENGTHS.end).max(previous)
                ..(cut + 1).saturating_sub(CUT_LENGTHS.start);
            found.extend(starts.into_iter().find_map(|start| {
                let part = text.get(start..cut)?;
                let secret = self.secrets.range::<str, _>((Included(part), Unbounded)).next()?;
                secret.starts_with(part).then(|| (start..cut, secret.clone()))
            }));
            previous = cut;
        }
        found
    }
}
