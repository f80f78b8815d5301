//! What the files show about a step: `file:` and `gone:` lines, and a step with no line.

use super::{Held, LineResult, Work};
use crate::parse::code::names::code_of;
use crate::parse::code::paths::{file_name, is_test_path, language};
use crate::parse::code::prose::{is_documentation, without_comments};
use crate::parse::code::source::line_start;
use crate::parse::code::{FileChange, stubs};
use crate::rules::concern::ConcernKind;
use crate::rules::request::{Asks, Kind};
use crate::rules::run::Concern;
use crate::rules::run::StepStatus;
use crate::rules::workflow::Globs;

const MOST_NAMED: usize = 8;

/// One step, with what its proofs are checked against.
pub struct Subject<'a> {
    pub asks: &'a Asks<'a>,
    /// The project files that the step names. Empty for a proof of the reader's, which has read the
    /// step.
    pub files: &'a [String],
    pub task_files: &'a [&'a str],
    pub work: &'a Work,
}

/// The files that a step names, by their paths in `project`, which has every file of the start and
/// of now.
pub fn named_files(
    asks: &Asks,
    project: &[String],
    prefix: &str,
    task_files: &[&str],
) -> Vec<String> {
    let mut files = Vec::new();
    for name in asks.paths() {
        let name = in_project(&name, project, prefix).to_owned();
        let ending = format!("/{name}");
        let mut meant = project.iter().filter(|path| path.ends_with(&ending));
        match (project.binary_search(&name).is_ok(), meant.next(), meant.next()) {
            (true, ..) => files.push(name),
            (false, Some(path), None) => files.push(path.clone()),
            // Any other file that is not there may be one that the program makes.
            (false, None, _) if language(&name).is_some() && name.is_ascii() => files.push(name),
            _ => {}
        }
    }
    files.sort();
    files.dedup();
    files.retain(|path| !task_files.contains(&path.as_str()) && !path.starts_with(".agnt/"));
    files
}

/// From the top of a monorepo, people put the package's folder before a path.
pub fn in_project<'a>(path: &'a str, project: &[String], prefix: &str) -> &'a str {
    let is_there = project.binary_search_by(|file| file.as_str().cmp(path)).is_ok();
    if is_there { path } else { path.strip_prefix(prefix).unwrap_or(path) }
}

impl Subject<'_> {
    /// `is_in_tree` says whether git sees the file now.
    pub fn file(&self, path: &str, text: Option<&str>, is_in_tree: bool) -> LineResult {
        if self.only_says_what_to_do(path) {
            return LineResult::Idle(format!(
                "{path} only says what is to be done; point at the work itself"
            ));
        }
        if !is_in_tree {
            return LineResult::Fails(format!("there is no {path}, or git ignores it"));
        }
        if !self.work.has_changed(path) {
            return LineResult::Idle(format!("{path} has not changed"));
        }
        let (change, text) = match (self.work.change(path), text) {
            (Some(change), Some(text)) => (change, text),
            (None, Some(_)) => {
                return LineResult::Idle(format!(
                    "{path} is binary or too large to read; write only file: {path}"
                ));
            }
            (Some(_), None) if !self.names(path) => {
                return LineResult::Idle(format!(
                    "say what shows it: file: {path} contains `TEXT`"
                ));
            }
            (_, None) => return self.changed(&[path.to_owned()]),
        };
        let [before, after] = change.texts();
        let places = places_of(after, text);
        if places.is_empty() {
            return LineResult::Fails(format!("{path} does not contain `{text}`"));
        }
        if places.len() <= places_of(before, text).len() {
            return LineResult::Idle(format!("{path} contained `{text}` before this run too"));
        }
        let stubs = stubs::in_file(path, after);
        let stub = places
            .iter()
            .all(|place| stubs.iter().any(|stub| stub.start == line_start(after, place.start)));
        let concern = (self.concern_about_place(path, after, text)).or_else(|| {
            stub.then(|| {
                Concern::new(ConcernKind::Stub, format!("`{text}` is only an empty definition"))
            })
        });
        let grounds = match is_documentation(path) {
            true => vec![format!("{path}:{text}")],
            false => places
                .iter()
                .map(|place| format!("{path}:{}", line_at(after, place.start).trim()))
                .collect(),
        };
        LineResult::Holds(Held {
            concern,
            ..Held::new(StepStatus::Seen, format!("this run added it to {path}"), grounds)
        })
    }

    /// For a glob, all of whose `matches` have to hold the text. Those in `lacking` do not.
    pub fn every_file(
        &self,
        glob: &str,
        text: &str,
        matches: &[String],
        lacking: &[String],
    ) -> LineResult {
        if !lacking.is_empty() {
            let all = matches.len();
            let have = all - lacking.len();
            return LineResult::Fails(format!(
                "{have} of {all} files have `{text}`; the others are {}",
                named(lacking)
            ));
        }
        let gained = matches.iter().filter_map(|path| match self.file(path, Some(text), true) {
            LineResult::Holds(held) => Some(held),
            _ => None,
        });
        match gained.min_by_key(|held| held.concern.is_some()) {
            Some(held) => LineResult::Holds(Held {
                finding: format!("all {} files have it", matches.len()),
                ..held
            }),
            None => LineResult::Idle(format!("no file in {glob} has gained `{text}`")),
        }
    }

    /// `left` has the files that match and still hold the text, or with no text, still exist.
    pub fn gone(&self, text: Option<&str>, globs: &Globs, left: &[String]) -> LineResult {
        let glob = globs.patterns().join(", ");
        let had_it = |change: &&FileChange| {
            globs.matches(&change.path)
                && !self.only_says_what_to_do(&change.path)
                && change.before.as_ref().is_some_and(|old| old.contains(text.unwrap_or_default()))
        };
        let earlier: Vec<&FileChange> = self.work.changes.iter().filter(had_it).collect();
        if !left.is_empty() {
            let done = earlier.iter().filter(|change| !left.contains(&change.path)).count();
            let progress = if done == 0 {
                String::new()
            } else {
                format!(" ({done} of {} files are done)", done + left.len())
            };
            let what =
                text.map_or("still there:".to_owned(), |text| format!("`{text}` is still in"));
            return LineResult::Fails(format!("{what} {}{progress}", named(left)));
        }
        let was_unread = text.is_none() && self.work.unread.iter().any(|path| globs.matches(path));
        if earlier.is_empty() && !was_unread {
            return LineResult::Idle(format!("it was not in {glob} before this run either"));
        }
        let mut concerns = Vec::new();
        let mut grounds = Vec::new();
        for change in earlier {
            let Some(text) = text else {
                concerns.push(self.concern_about_other_file(&change.path));
                grounds.push(change.path.clone());
                continue;
            };
            let before = change.texts()[0];
            concerns.push(self.concern_about_place(&change.path, before, text));
            // Two names that the person asked to have removed may have stood on one line.
            let name = if self.asks.step.text.contains(text) { text } else { "" };
            let lines = places_of(before, text)
                .into_iter()
                .map(|place| line_at(before, place.start).trim());
            grounds.extend(lines.map(|line| format!("{}:{line}:{name}", change.path)));
        }
        let concern = concerns.into_iter().min_by_key(Option::is_some).flatten();
        LineResult::Holds(Held {
            concern,
            ..Held::new(StepStatus::Seen, format!("it was in {glob}, and is gone"), grounds)
        })
    }

    /// A step with no line, whose files have all changed and are named by no other step.
    pub fn without_line(&self, named_by_others: &[&String]) -> Option<LineResult> {
        let is_its_own =
            |path: &String| self.work.has_changed(path) && !named_by_others.contains(&path);
        (!self.files.is_empty() && self.files.iter().all(is_its_own))
            .then(|| self.changed(self.files))
    }

    fn changed(&self, paths: &[String]) -> LineResult {
        let concerns = paths.iter().map(|path| {
            self.work.change(path).and_then(|change| self.concern_about_change(change))
        });
        // A line in the README beside a comment in the code is no change to the code.
        let of_code = concerns
            .zip(paths)
            .min_by_key(|(concern, path)| (is_documentation(path), concern.is_some()));
        let held =
            Held::new(StepStatus::Seen, format!("{} changed", paths.join(", ")), paths.to_vec());
        LineResult::Holds(Held { concern: of_code.and_then(|(concern, _)| concern), ..held })
    }

    fn concern_about_change(&self, change: &FileChange) -> Option<Concern> {
        let path = &change.path;
        let [old, new] = change.texts();
        change.after.as_ref()?;
        if change.before.is_some() && old.split_whitespace().eq(new.split_whitespace()) {
            return Some(Concern::new(
                ConcernKind::OnlyComment,
                format!("only white space changed in {path}"),
            ));
        }
        if is_documentation(path) || self.asks.kind == Kind::Documentation {
            return None;
        }
        let [before, after] = [old, new].map(|text| without_comments(path, text));
        if before.split_whitespace().eq(after.split_whitespace()) {
            return Some(Concern::new(
                ConcernKind::OnlyComment,
                format!("only comments or layout changed in {path}"),
            ));
        }
        let is_new = |line: &str| !before.contains(line.trim());
        let gains_stub =
            stubs::in_file(path, new).iter().any(|stub| is_new(line_at(&after, stub.start)));
        (gains_stub && !stubs::working_code(path, new).lines().any(is_new)).then(|| {
            Concern::new(ConcernKind::Stub, format!("{path} gained only an empty definition"))
        })
    }

    fn only_says_what_to_do(&self, path: &str) -> bool {
        path.starts_with(".agnt/") || self.task_files.contains(&path)
    }

    fn names(&self, path: &str) -> bool {
        // People call README.md the README.
        let stem = file_name(path).split('.').next().unwrap_or_default();
        let is_in_capitals = stem.len() > 3 && stem.bytes().all(|byte| byte.is_ascii_uppercase());
        self.files.iter().any(|named| named == path || named == file_name(path))
            || (is_in_capitals && self.asks.step.text.contains(stem))
    }

    /// A plan often names a file that the work turns out not to need, so only one that has changed
    /// counts.
    fn concern_about_other_file(&self, path: &str) -> Option<Concern> {
        let changed = self.files.iter().find(|named| self.work.has_changed(named))?;
        (!self.names(path)).then(|| {
            Concern::new(
                ConcernKind::OtherFile,
                format!("the step names {changed}, and its proof is in {path}"),
            )
        })
    }

    fn concern_about_place(&self, path: &str, file: &str, text: &str) -> Option<Concern> {
        if let Some(concern) = self.concern_about_other_file(path) {
            return Some(concern);
        }
        if self.asks.kind == Kind::Documentation {
            return None;
        }
        if is_documentation(path) {
            return (!self.names(path)).then(|| {
                Concern::new(
                    ConcernKind::OnlyProse,
                    format!("its proof is in {path}, which the step does not name"),
                )
            });
        }
        let is_in = |view: String| {
            !places_of(&view, text).is_empty()
                || places_of(file, text).iter().any(|place| has_code(&view[place.clone()]))
        };
        if !is_in(without_comments(path, file)) {
            return Some(Concern::new(
                ConcernKind::OnlyComment,
                format!("its proof is a comment in {path}"),
            ));
        }
        let is_in_tests = is_test_path(path) || !is_in(code_of(path, Some(file)));
        (is_in_tests && !self.names(path)).then(|| {
            Concern::new(
                ConcernKind::TestText,
                "its proof is the text of a test; name the test with `test:` instead",
            )
        })
    }
}

fn named(paths: &[String]) -> String {
    match paths.split_at_checked(MOST_NAMED).filter(|(_, rest)| !rest.is_empty()) {
        Some((first, rest)) => format!("{} and {} more", first.join(", "), rest.len()),
        None => paths.join(", "),
    }
}

/// Whether a piece of a view is mostly what the file has there, and not a blanked comment.
fn has_code(piece: &str) -> bool {
    piece.split_whitespace().map(str::len).sum::<usize>() * 2 > piece.len()
}

/// Where `text` stands in `file`, however the white space in it is laid out.
fn places_of(file: &str, text: &str) -> Vec<std::ops::Range<usize>> {
    let words: Vec<String> = text.split_whitespace().map(regex::escape).collect();
    match regex::Regex::new(&words.join(r"\s+")) {
        Ok(wanted) if !words.is_empty() => {
            wanted.find_iter(file).take(100).map(|found| found.range()).collect()
        }
        _ => Vec::new(),
    }
}

fn line_at(text: &str, offset: usize) -> &str {
    text[line_start(text, offset)..].lines().next().unwrap_or_default()
}
