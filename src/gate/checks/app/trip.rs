//! The pages that an `app` check sets out to load.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use crate::gate::trial::Trial;
use crate::parse::code::paths::is_test_path;
use crate::parse::code::prose::is_documentation;
use crate::rules::pages::choice::{self, Search};
use crate::rules::pages::{Trip, routes};
use crate::rules::run::{Address, Lead};
use crate::rules::workflow::{Check, Exec};

const MOST_CHANGED_PAGES: usize = 12;
const MOST_READ_FOR_ROUTES: usize = 60;
const MOST_SEARCHES: usize = 16;
/// A name that more files have says nothing about any one page.
const MOST_USERS: usize = 12;
/// Of a changed file. Each file on the way to a page has half of it.
const WEIGHT: u32 = 8;

pub fn plan(check: &Check, trial: &Trial, app: &Exec, named: &[String]) -> Result<Trip> {
    let folder = app
        .launch
        .dir
        .as_ref()
        .map_or(String::new(), |dir| format!("{}/", dir.trim_end_matches('/')));
    let (trees, _, now) = trial.context.span()?;
    let touched = touched_files(trial, &folder)?;
    let mut certain: IndexSet<String> = ["/".to_owned()].into();
    // What was broken at the last gate must not pass because the search took another way.
    certain
        .extend(trial.context.job.broken_pages.get(&check.id.key()).into_iter().flatten().cloned());
    let of_files = touched.keys().filter_map(|path| routes::of_file(&path[folder.len()..]));
    certain.extend(new_routes(trial, &folder).into_iter().chain(of_files).take(MOST_CHANGED_PAGES));
    certain.retain(|path| !named.contains(path));
    let mut pages: Vec<Address> =
        certain.into_iter().map(|path| Address { path, lead: Lead::Guess }).collect();
    pages.extend(named.iter().map(|path| Address { path: path.clone(), lead: Lead::Workflow }));

    let files = trees.files(now)?;
    let own = || files.iter().filter_map(|path| Some((path, path.strip_prefix(&folder)?)));
    let mut guesses: IndexSet<String> =
        own().filter_map(|(_, file)| routes::of_file(file)).collect();
    for (path, _) in own().filter(|(_, file)| routes::may_declare(file)).take(MOST_READ_FOR_ROUTES)
    {
        guesses.extend(routes::declared_in(&trial.context.document(path).unwrap_or_default()));
    }
    let mut words = BTreeMap::new();
    for (path, weight) in &touched {
        for word in
            choice::words(path[folder.len()..].rsplit_once('.').map_or("", |(stem, _)| stem))
        {
            words.entry(word).or_insert(*weight);
        }
    }
    Ok(Trip {
        pages,
        search: Some(Search { guesses: guesses.into_iter().collect(), words }),
        ..Trip::default()
    })
}

fn new_routes(trial: &Trial, folder: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for change in trial
        .work
        .changes
        .iter()
        .filter(|it| it.path.starts_with(folder) && routes::is_source(&it.path))
    {
        let [before, after] = change.texts();
        let old: BTreeSet<String> = routes::declared_in(before).collect();
        paths.extend(routes::declared_in(after).filter(|path| !old.contains(path)));
    }
    paths
}

/// The changed files, then those that name one, and so on. Each has its weight, and the heaviest
/// come first.
fn touched_files(trial: &Trial, folder: &str) -> Result<IndexMap<String, u32>> {
    let (trees, _, now) = trial.context.span()?;
    let is_of_app = |path: &String| path.starts_with(folder) && !is_test_path(path);
    let changed = trial.changes.iter().map(|change| change.path.clone()).filter(is_of_app);
    let mut touched: IndexMap<String, u32> = changed.map(|path| (path, WEIGHT)).collect();
    for index in 0..MOST_SEARCHES {
        let Some((path, weight)) = touched.get_index(index).filter(|(_, weight)| **weight > 1)
        else {
            break;
        };
        if routes::of_file(&path[folder.len()..]).is_some() {
            continue;
        }
        let weight = weight / 2;
        let mut users = trees.files_with(now, name_in_imports(path))?;
        users.retain(|user| is_of_app(user) && !is_documentation(user));
        for user in users.iter().filter(|_| users.len() <= MOST_USERS) {
            touched.entry(user.clone()).or_insert(weight);
        }
    }
    Ok(touched)
}

/// `cart` for `cart.tsx` and for `cart/index.tsx`.
fn name_in_imports(path: &str) -> &str {
    let mut names =
        path.rsplit('/').filter_map(|name| name.split('.').find(|part| !part.is_empty()));
    names.find(|name| !matches!(*name, "index" | "__init__")).unwrap_or(path)
}
