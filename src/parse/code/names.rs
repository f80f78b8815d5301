//! The names that a change brought into the code.

use std::collections::BTreeSet;

use super::FileChange;
use super::inline::test_items;
use super::paths::{Language, file_name, is_test_path, language};
use super::prose::{blank, without_comments};
use super::source::Source;
use crate::parse::patterns::pattern;

#[derive(Debug, Default)]
pub struct AddedNames {
    /// Words that a file of code has now and had not before, and the names of new files and their folders.
    pub used: BTreeSet<String>,
    /// Those among them that follow `def`, `fn`, `class` and the like.
    pub defined: BTreeSet<String>,
    /// The words that any changed file had before, its tests included.
    old: BTreeSet<String>,
}

impl AddedNames {
    pub fn of(changes: &[FileChange]) -> Self {
        let mut names = Self::default();
        for change in changes
            .iter()
            .filter(|change| language(&change.path).is_some() && !is_test_path(&change.path))
        {
            let [before, after] =
                [&change.before, &change.after].map(|text| code_of(&change.path, text.as_deref()));
            let (old_words, old_definitions) = (words(&before), definitions(&before));
            names.used.extend(words(&after).difference(&old_words).map(|word| (*word).to_owned()));
            names.defined.extend(
                definitions(&after).difference(&old_definitions).map(|word| (*word).to_owned()),
            );
            if change.before.is_none() {
                let stem = file_name(&change.path).split('.').next();
                names.used.extend(
                    stem.into_iter().chain(change.path.rsplit('/').nth(1)).map(str::to_owned),
                );
            }
        }
        names.used.extend(names.defined.iter().cloned());
        names.old = changes
            .iter()
            .flat_map(|change| &change.before)
            .flat_map(|text| words(text))
            .map(str::to_owned)
            .collect();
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

pub fn definitions(code: &str) -> BTreeSet<&str> {
    let definition = pattern!(
        r"(?m)(?:\b(?:def|class|fn|func|function|struct|enum|trait|type|macro_rules!)|^(?:export |pub )?(?:const|static))",
        r"[ \t]+(?:\([^()]*\)[ \t]*)?(\w+)|\bexports\.(\w+)[ \t]*=[^=]",
        // A method in JavaScript, which no keyword announces.
        r"|^[ \t]+(?:(?:async|static|public)[ \t]+)*(\w+)\([^()\n]*\)(?::[^{\n]+)?[ \t]*\{",
    );
    let names =
        definition.captures_iter(code).filter_map(|found| found.iter().skip(1).flatten().next());
    let is_keyword = |name: &&str| {
        matches!(*name, "if" | "for" | "while" | "switch" | "catch" | "function" | "func")
    };
    names.map(|name| name.as_str()).filter(|name| !is_keyword(name)).collect()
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
            assert_eq!(Vec::from_iter(definitions(code)), ["mul"], "{code}");
        }
    }
}
