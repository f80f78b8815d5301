//! What the files show about a step: `file:` and `gone:` lines, and a step with no line.

use super::{Doubt, Held, Weight, Work};
use crate::code::FileChange;
use crate::code::names::code_of;
use crate::code::paths::{file_name, is_test_path, language};
use crate::code::prose::{is_documentation, without_comments};
use crate::patterns::pattern;
use crate::request::Asks;
use crate::run::StepStatus;
use crate::workflow::Globs;

/// One step, with what its proofs are weighed against.
pub struct Subject<'a> {
    pub asks: &'a Asks<'a>,
    pub others: &'a [Asks<'a>],
    /// The project files that the step names.
    pub files: &'a [String],
    pub task_files: &'a [&'a str],
    pub work: &'a Work,
}

/// The files that a step names, by their paths in `project`, which has every file of the start and of now.
pub fn named_files(asks: &Asks, project: &[String], prefix: &str, task_files: &[&str]) -> Vec<String> {
    let is_to_be_made =
        pattern!(r"^[\w./-]*\w\.(?:py|rs|go|md|json|toml|ya?ml|html|css|sql|sh)$|^[\w.-]+/[\w./-]*\w\.[a-z]{1,4}$");
    let mut files = Vec::new();
    for name in asks.paths() {
        let name = in_project(&name, project, prefix).to_owned();
        let ending = format!("/{name}");
        let mut meant = project.iter().filter(|path| path.ends_with(&ending));
        match (project.binary_search(&name).is_ok(), meant.next(), meant.next()) {
            (true, ..) => files.push(name),
            (false, Some(path), None) => files.push(path.clone()),
            // "Have `save()` write users.json" names a file that the program makes.
            (false, None, _)
                if is_to_be_made.is_match(&name) && (language(&name).is_some() || asks.named_code().is_empty()) =>
            {
                files.push(name)
            }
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
    path.strip_prefix(prefix).filter(|_| !is_there).unwrap_or(path)
}

impl Subject<'_> {
    /// `is_in_tree` says whether git sees the file now.
    pub fn file(&self, path: &str, text: Option<&str>, is_in_tree: bool) -> Weight {
        if let Some(why) = self.refusal(path) {
            return Weight::Idle(why);
        }
        if !is_in_tree {
            return Weight::Fails(format!("there is no {path}, or git ignores it"));
        }
        if !self.work.has_changed(path) {
            return Weight::Idle(format!("{path} has not changed"));
        }
        let (change, text) = match (self.work.change(path), text) {
            (Some(change), Some(text)) => (change, text),
            (None, Some(_)) => {
                return Weight::Fails(format!("{path} is binary or too large to read; write only file: {path}"));
            }
            (Some(_), None) if self.files.is_empty() => {
                return Weight::Fails(format!("say what shows it: file: {path} contains `TEXT`"));
            }
            (_, None) => {
                return match (self.changed(&[path.to_owned()]), self.doubt_side_file(path)) {
                    (Weight::Holds(held), Some(doubt)) => Weight::Holds(Held { doubt: Some(doubt), ..held }),
                    (weight, _) => weight,
                };
            }
        };
        let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
        let places = places_of(after, text);
        if places.is_empty() {
            return Weight::Fails(format!("{path} does not contain `{text}`"));
        }
        if !places_of(before, text).is_empty() {
            return Weight::Idle(format!("{path} contained `{text}` before this run too"));
        }
        let lines: Vec<&str> = places.iter().map(|place| line_at(after, place.start)).collect();
        let code = without_comments(path, after);
        let stub = places.iter().all(|place| is_stub(&code[after[..place.start].rfind('\n').map_or(0, |at| at + 1)..]));
        let begins_with_todo = pattern!(r"\A[^\n]*[:{]\s*((?:#|//)\s*(?:TODO|FIXME)\b.*)");
        let is_to_do = places.iter().all(|place| {
            begins_with_todo
                .captures(&after[place.start..])
                .is_some_and(|found| after.matches(&found[1]).count() > before.matches(&found[1]).count())
        });
        let doubt = (self.doubt_place(path, after, text))
            .or_else(|| is_to_do.then(|| Doubt::new("stub", format!("`{text}` begins with a TODO"))))
            .or_else(|| stub.then(|| Doubt::new("stub", format!("`{text}` is only an empty definition"))))
            .or_else(|| self.work.doubt_subject(self.asks, self.others, &lines.join("\n")));
        let grounds = match is_documentation(path) {
            true => vec![format!("{path}:{text}")],
            false => lines.iter().map(|line| format!("{path}:{}", line.trim())).collect(),
        };
        Weight::Holds(Held {
            doubt,
            ..Held::new(StepStatus::Seen, format!("{path} has it now, and had not before"), grounds)
        })
    }

    /// `left` has the files that match and still hold the text, or with no text, still exist.
    pub fn gone(&self, text: Option<&str>, globs: &Globs, left: &[String]) -> Weight {
        let glob = globs.patterns().join(", ");
        if let Some(path) = left.first() {
            return Weight::Fails(
                text.map_or(format!("{path} is still there"), |text| format!("`{text}` is still in {path}")),
            );
        }
        let had_it =
            |change: &&FileChange| change.before.as_ref().is_some_and(|old| old.contains(text.unwrap_or_default()));
        let earlier = self.work.changes.iter().filter(|change| globs.matches(&change.path)).filter(had_it);
        let (allowed, refused): (Vec<_>, Vec<_>) = earlier.partition(|change| self.refusal(&change.path).is_none());
        let was_unread = text.is_none() && self.work.unread.iter().any(|path| globs.matches(path));
        if allowed.is_empty() && !was_unread {
            return match refused.first().and_then(|change| self.refusal(&change.path)) {
                Some(why) => Weight::Idle(why),
                None => Weight::Idle(format!("it was not in {glob} before this run either")),
            };
        }
        let (mut doubts, mut grounds) = (Vec::new(), Vec::new());
        for change in allowed {
            let before = change.before.as_deref().unwrap_or_default();
            let Some(text) = text else {
                grounds.push(change.path.clone());
                continue;
            };
            doubts.push(self.doubt_place(&change.path, before, text));
            let lines = places_of(before, text).into_iter().map(|place| line_at(before, place.start).trim());
            grounds.extend(lines.map(|line| format!("{}:{line}:{}", change.path, self.names_text(text))));
        }
        let doubt = doubts.into_iter().min_by_key(Option::is_some).flatten();
        let doubt = doubt.or_else(|| self.work.doubt_subject(self.asks, self.others, text.unwrap_or(&glob)));
        Weight::Holds(Held { doubt, ..Held::new(StepStatus::Seen, format!("it was in {glob}, and is gone"), grounds) })
    }

    /// Two names that the person asked to have removed may have stood on one line.
    fn names_text<'t>(&self, text: &'t str) -> &'t str {
        if self.asks.step.text.contains(text) { text } else { "" }
    }

    /// A step with no line, whose files have all changed and are named by no other step.
    pub fn without_line(&self, named_by_others: &[&String]) -> Option<Weight> {
        let is_its_own = |path: &String| self.work.has_changed(path) && !named_by_others.contains(&path);
        if self.files.is_empty() || !self.files.iter().all(is_its_own) {
            return None;
        }
        let changed_lines: String =
            self.files.iter().filter_map(|path| self.work.change(path)).map(changed_lines).collect();
        let subjects = self.asks.subjects();
        let is_in_files = |subject: &String| {
            let texts = self
                .files
                .iter()
                .filter_map(|path| self.work.change(path))
                .flat_map(|change| [&change.before, &change.after]);
            texts.flatten().any(|text| text.to_lowercase().contains(&subject.to_lowercase()))
        };
        if !subjects.is_empty() && !subjects.iter().any(is_in_files) {
            return None;
        }
        Some(match self.changed(self.files) {
            Weight::Holds(held) if held.doubt.is_none() => {
                Weight::Holds(Held { doubt: self.work.doubt_subject(self.asks, &[], &changed_lines), ..held })
            }
            other => other,
        })
    }

    fn changed(&self, paths: &[String]) -> Weight {
        let doubts = paths.iter().map(|path| self.work.change(path).and_then(|change| self.doubt_change(change)));
        // A line in the README beside a comment in the code is no change to the code.
        let of_code = doubts.zip(paths).min_by_key(|(doubt, path)| (is_documentation(path), doubt.is_some()));
        let held = Held::new(StepStatus::Seen, format!("{} changed", paths.join(", ")), paths.to_vec());
        Weight::Holds(Held { doubt: of_code.and_then(|(doubt, _)| doubt), ..held })
    }

    fn doubt_change(&self, change: &FileChange) -> Option<Doubt> {
        let path = &change.path;
        let [old, new] =
            [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default().split_whitespace());
        if change.before.is_some() && change.after.is_some() && old.eq(new) && !self.asks.speaks_of_layout() {
            return Some(Doubt::new("comment", format!("only white space changed in {path}")));
        }
        if is_documentation(path) || self.asks.is_for_prose() || change.after.is_none() {
            return None;
        }
        let [before, after] =
            [&change.before, &change.after].map(|text| without_comments(path, text.as_deref().unwrap_or_default()));
        if before.split_whitespace().eq(after.split_whitespace()) {
            return Some(Doubt::new("comment", format!("only comments or layout changed in {path}")));
        }
        let is_import =
            |line: &&str| line.trim().is_empty() || pattern!(r"^(?:import|from \S+ import|use) ").is_match(line);
        let is_unused_import =
            before.lines().filter(|line| !is_import(line)).eq(after.lines().filter(|line| !is_import(line)))
                && before.lines().all(|line| after.contains(line))
                && !path.ends_with("__init__.py");
        if is_unused_import && !self.asks.speaks_of_imports() && self.asks.named_code().is_empty() {
            return Some(Doubt::new("comment", format!("{path} gained only an import")));
        }
        let new_lines =
            after.split_inclusive('\n').filter(|line| !line.trim().is_empty() && !before.contains(line.trim()));
        let new_lines: String = new_lines.collect();
        let is_only_stub = is_stub(&new_lines) && new_lines.lines().count() <= 3;
        is_only_stub.then(|| Doubt::new("stub", format!("{path} gained only an empty definition")))
    }

    fn refusal(&self, path: &str) -> Option<String> {
        if path.starts_with(".agnt/") || self.task_files.contains(&path) {
            return Some(format!("{path} only says what is to be done; point at the work itself"));
        }
        let is_named = |named: &String| named == path || (!named.contains('/') && named == file_name(path));
        (!self.files.is_empty() && !self.files.iter().any(is_named))
            .then(|| format!("the step names {}, and this is about {path}", self.files.join(", ")))
    }

    /// A plan names a test file or the changelog beside the code that it is about.
    fn doubt_side_file(&self, path: &str) -> Option<Doubt> {
        let is_side_file = |path: &str| is_documentation(path) || is_test_path(path);
        let is_asked = if is_documentation(path) { self.asks.is_for_prose() } else { self.asks.begins_with_tests() };
        let code = Vec::from_iter(self.files.iter().filter(|named| !is_side_file(named)));
        let has_changed = |named: &&String| {
            self.work.has_changed(named)
                && self.work.change(named).is_none_or(|change| self.doubt_change(change).is_none())
        };
        let first = code.first().filter(|_| is_side_file(path) && !is_asked && !code.iter().any(has_changed))?;
        Some(Doubt::new("side_file", format!("its proof is in {path}, and the code of {first} has not changed")))
    }

    fn doubt_place(&self, path: &str, file: &str, text: &str) -> Option<Doubt> {
        let is_named = self.files.iter().any(|named| named == path);
        if let Some(doubt) = self.doubt_side_file(path) {
            return Some(doubt);
        }
        if is_documentation(path) {
            let fact = format!("its proof is in {path}, and the step asks for no documentation");
            return (!self.asks.is_for_prose() && !is_named).then(|| Doubt::new("prose", fact));
        }
        if self.asks.is_only_for_a_document() && !is_named {
            return Some(Doubt::new("prose", format!("its proof is in {path}, and the step asks for documentation")));
        }
        let is_in = |view: String| {
            !places_of(&view, text).is_empty()
                || places_of(file, text).iter().any(|place| has_code(&view[place.clone()]))
        };
        if !is_in(without_comments(path, file)) {
            return (!self.asks.is_for_prose())
                .then(|| Doubt::new("comment", format!("its proof is a comment in {path}")));
        }
        let is_in_tests = is_test_path(path) || !is_in(code_of(path, Some(file)));
        (is_in_tests
            && (self.asks.is_for_tests() || !(is_named || self.asks.speaks_of_tests() || self.asks.is_for_prose())))
        .then(|| Doubt::new("test_text", "its proof is the text of a test; name the test with `test:` instead"))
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
        Ok(wanted) if !words.is_empty() => wanted.find_iter(file).take(100).map(|found| found.range()).collect(),
        _ => Vec::new(),
    }
}

fn line_at(text: &str, offset: usize) -> &str {
    text[text[..offset].rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default()
}

fn changed_lines(change: &FileChange) -> String {
    let [before, after] = [&change.before, &change.after].map(|text| match is_documentation(&change.path) {
        true => text.clone().unwrap_or_default(),
        false => without_comments(&change.path, text.as_deref().unwrap_or_default()),
    });
    let [old, new] = [&before, &after].map(|text| text.lines().collect::<std::collections::BTreeSet<_>>());
    old.symmetric_difference(&new).flat_map(|line| [*line, "\n"]).collect()
}

/// `code` without the first lines of its empty definitions.
pub fn without_stubs(code: &str) -> String {
    let mut start = 0;
    let is_kept = |line: &&str| {
        start += line.len();
        !is_stub(&code[start - line.len()..])
    };
    code.split_inclusive('\n').filter(is_kept).collect()
}

/// Whether `code` begins with a function that does nothing, or says that it is not implemented.
fn is_stub(code: &str) -> bool {
    let stub = pattern!(
        r"\A[^\n]*(?:\bdef\b[^\n]*?:\s*(?:pass|\.\.\.|raise NotImplementedError.*|return(?: None)?)[ \t]*(?:\n|\z)",
        r"|(?:\b(?:fn|func|function)\b[^\n{]*|=>\s*)\{\s*(?:\}|todo!|unimplemented!|(?:throw|panic)[^\n]*(?i-u:not impl|unimpl|todo)))",
    );
    stub.is_match(code)
}
