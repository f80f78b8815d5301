//! What became of each old test, going by the names in today's results.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::{Fate, supports_tests};
use crate::parse::code::FileChange;
use crate::parse::code::names::has_word;
use crate::parse::code::outline::{Block, Outline};
use crate::parse::patterns::pattern;
use crate::parse::suite::{Case, Outcome, names};

/// Bodies are compared pair by pair. With more pairs than this, the tests were renamed wholesale.
const MOST_PAIRS: usize = 40_000;

/// The fate of each of the `old` tests that ran.
pub fn fates<'a>(old: &[&'a Case], now: &[Case], changes: &[FileChange]) -> Vec<(&'a Case, Fate)> {
    let outcomes: HashMap<&str, Outcome> =
        now.iter().map(|case| (&*case.name, case.outcome)).collect();
    let old_names: HashSet<&str> = old.iter().map(|case| &*case.name).collect();
    let ran = || old.iter().copied().filter(|case| case.outcome != Outcome::Skip);
    let running =
        || now.iter().filter(|case| case.outcome != Outcome::Skip).map(|case| &*case.name);
    let mut gone: Vec<&str> =
        ran().map(|case| &*case.name).filter(|name| !outcomes.contains_key(name)).collect();
    let mut fresh: Vec<&str> = running().filter(|name| !old_names.contains(name)).collect();
    for key in [names::short_name, names::without_parameters, names::own_name] {
        pair_by_key(&mut gone, &mut fresh, key);
    }
    pair_by_likeness(&mut gone, fresh, changes);
    let gone: HashSet<&str> = gone.into_iter().collect();
    let tables: HashSet<&str> = running().map(names::without_parameters).collect();
    let fate = |name: &str| match outcomes.get(name) {
        Some(Outcome::Skip) => Fate::Skipped,
        _ if !gone.contains(name) => Fate::Changed,
        _ if tables.contains(names::without_parameters(name)) => Fate::RowRemoved,
        _ => Fate::Removed,
    };
    ran().map(|case| (case, fate(&case.name))).collect()
}

/// Takes out pairs with the same key, one from each list.
fn pair_by_key<'a>(gone: &mut Vec<&'a str>, fresh: &mut Vec<&'a str>, key: fn(&str) -> &str) {
    let mut by_key = HashMap::<&str, VecDeque<&str>>::new();
    for name in fresh.iter() {
        by_key.entry(key(name)).or_default().push_back(name);
    }
    gone.retain(|name| by_key.get_mut(key(name)).and_then(VecDeque::pop_front).is_none());
    let left: HashSet<&str> = by_key.into_values().flatten().collect();
    fresh.retain(|name| left.contains(name));
}

fn pair_by_likeness(gone: &mut Vec<&str>, fresh: Vec<&str>, changes: &[FileChange]) {
    if gone.is_empty() || fresh.is_empty() {
        return;
    }
    if gone.len() * fresh.len() > MOST_PAIRS {
        gone.drain(..fresh.len().min(gone.len()));
        return;
    }
    let [before, after] = [0, 1].map(|side| outlines(changes, side));
    let mut fresh = Vec::from_iter(fresh.into_iter().map(|name| (name, body(&after, name))));
    gone.retain(|name| {
        let body = body(&before, name);
        let is_heir = |(other, other_body): &(&str, BTreeSet<&str>)| {
            let is_kept =
                !body.is_empty() && body.intersection(other_body).count() * 5 >= body.len() * 4;
            is_kept || strsim::normalized_levenshtein(title(name), title(other)) >= 0.6
        };
        fresh.iter().position(is_heir).map(|heir| fresh.remove(heir)).is_none()
    });
}

/// Without the word that every test's name begins with.
fn title(name: &str) -> &str {
    let own = names::own_name(name).rsplit('/').next().unwrap_or_default();
    ["test_", "test", "Test", "should "]
        .iter()
        .find_map(|start| own.strip_prefix(start))
        .unwrap_or(own)
}

/// The changed files that may hold tests, on one side of the change.
fn outlines(changes: &[FileChange], side: usize) -> Vec<(&str, Outline<'_>)> {
    let files = changes
        .iter()
        .filter(|change| supports_tests(&change.path) || change.path.ends_with(".rs"));
    files.map(|change| (&*change.path, Outline::of(&change.path, change.texts()[side]))).collect()
}

/// The words and numbers of the test with this name, without those of the name.
fn body<'a>(files: &[(&str, Outline<'a>)], name: &str) -> BTreeSet<&'a str> {
    let own = names::own_name(name);
    let is_named = |block: &&Block| block.head.is_some_and(|(_, head)| has_word(head, own));
    let found: Vec<&Block> = match files.iter().find(|(path, _)| name.ends_with(path)) {
        Some((_, whole_file)) => whole_file.blocks.iter().collect(),
        None => {
            files.iter().flat_map(|(_, file)| file.all_blocks()).filter(is_named).take(1).collect()
        }
    };
    let lines = found.into_iter().flat_map(Block::lines).flat_map(|line| line.split(own));
    let words = lines.flat_map(|line| pattern!(r"\w+").find_iter(line)).map(|word| word.as_str());
    // These are in every test, and would make any two short ones alike.
    let is_common = pattern!(
        r"^(?:def|fn|func|function|public|void|test|testing|it|t|T|self|this|do|end|async)$"
    );
    words.filter(|word| !is_common.is_match(word)).collect()
}
