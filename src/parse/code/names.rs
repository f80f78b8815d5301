//! The names that a change brought into the code.

use std::collections::BTreeSet;

use super::FileChange;
use super::inline::test_items;
use super::outline::{Kind, Outline};
use super::paths::{Language, file_name, is_test_path, language};
use super::prose::without_comments;
use super::source::{Source, blank};
use crate::parse::patterns::pattern;

#[derive(Debug, Default)]
pub struct AddedNames {
    /// Words that a file of code has now and had not before, and the names of new files and their
    /// folders.
    pub used: BTreeSet<String>,
    /// Those among them that follow `def`, `fn`, `class` and the like.
    pub defined: BTreeSet<String>,
    /// The words that any changed file had before, its tests included.
    old: BTreeSet<String>,
}

impl AddedNames {
    pub fn of(changes: &[FileChange]) -> Self {
        let mut names = Self::default();
        for change in changes {
            let path = &change.path;
            names.old.extend(words(change.texts()[0]).into_iter().map(str::to_owned));
            if language(path).is_none() || is_test_path(path) {
                continue;
            }
            let [before, after] = change.texts().map(|text| code_of(path, Some(text)));
            names
                .used
                .extend(words(&after).difference(&words(&before)).map(|word| (*word).to_owned()));
            names.defined.extend(&defined_in(path, &after) - &defined_in(path, &before));
            if change.before.is_none() {
                let stem = file_name(path).split('.').next();
                names
                    .used
                    .extend(stem.into_iter().chain(path.rsplit('/').nth(1)).map(str::to_owned));
            }
        }
        names.used.extend(names.defined.iter().cloned());
        names
    }

    /// As opposed to a definition that was only moved.
    pub fn is_only_defined_now(&self, name: &str) -> bool {
        self.defined.contains(name) && !self.old.contains(name)
    }
}

/// A file without its comments and its inline tests. Every offset stays what it was.
pub fn code_of(path: &str, text: Option<&str>) -> String {
    let text = text.unwrap_or_default();
    let mut code = without_comments(path, text);
    if language(path) == Some(Language::Rust) {
        for item in test_items(&Source::new(text, Language::Rust)) {
            code.replace_range(item.clone(), &blank(&text[item]));
        }
    }
    code
}

pub fn words(text: &str) -> BTreeSet<&str> {
    pattern!(r"[^\W\d]\w*").find_iter(text).map(|word| word.as_str()).collect()
}

pub fn has_any_word(text: &str, wanted: &BTreeSet<String>) -> bool {
    words(text).into_iter().any(|word| wanted.contains(word))
}

pub fn has_word(text: &str, word: &str) -> bool {
    let stands_alone =
        |(at, _)| !text[..at].ends_with(is_inner) && !text[at + word.len()..].starts_with(is_inner);
    !word.is_empty() && text.match_indices(word).any(stands_alone)
}

/// Each of them is one that [`has_word`] finds, so numbers are among them.
pub fn whole_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_inner(c)).filter(|word| !word.is_empty())
}

fn is_inner(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The names of a file's functions and types, and of the constants at its top.
pub fn defined_in(path: &str, code: &str) -> BTreeSet<String> {
    let outline = Outline::of(path, code);
    let names =
        outline.all_blocks().into_iter().filter_map(|block| match outline.definition(block)? {
            (Kind::Variable, _) => None,
            (Kind::Constant, _) if code[..block.span.start].ends_with([' ', '\t']) => None,
            (_, name) => Some(name),
        });
    names.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn javascript_defines_a_function_in_many_ways() {
        for code in [
            "export function mul(a, b) {}",
            "const mul = (a, b) => a * b;",
            "exports.mul = (a, b) => a * b;",
            "module.exports.mul = function (a, b) {};",
            "  mul(a, b) {\n    if(a) {\n      add(a, b);\n    }\n  }",
            "  static async mul(a: number): Promise<number> {}",
        ] {
            assert_eq!(Vec::from_iter(defined_in("a.ts", code)), ["mul"], "{code}");
        }
    }
}
