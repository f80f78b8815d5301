//! Tells what a program reads from what only people do: documentation, comments and docstrings.

use super::paths::{Language, directories, file_name, language, syntax};
use super::source::{Source, blank};
use crate::parse::patterns::pattern;

pub fn is_documentation(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_prose = pattern!(
        r"\.(?:md|mdx|markdown|rst|adoc|txt|org|log)$|^(?:readme|changelog|changes|news|notes?|todo|done)$"
    );
    let is_read_by_tools = pattern!(r"^(?:requirements.*|constraints.*|cmakelists|robots)\.txt$");
    let is_in_docs = directories(path).any(|folder| matches!(folder, "doc" | "docs"))
        && language(path).is_none();
    is_in_docs || (is_prose.is_match(&name) && !is_read_by_tools.is_match(&name))
}

/// `text` with its comments and docstrings blanked out. Every offset stays what it was.
pub fn without_comments(path: &str, text: &str) -> String {
    // A component holds markup beside its script.
    let is_markup = path.ends_with(".vue") || path.ends_with(".svelte");
    match syntax(path) {
        Some(Language::Python) if path.contains(".py") => {
            without_docstrings(&Source::new(text, Language::Python))
        }
        Some(language) if !is_markup => Source::new(text, language).bare,
        _ => {
            let comment =
                pattern!(r"(?m)^[ \t]*(?:#|//|;|%% ).*|(?:^|[ \t])(?:--|#|//) .*|(?s:<!--.*?-->)");
            comment.replace_all(text, |found: &regex::Captures| blank(&found[0])).into_owned()
        }
    }
}

/// A string that is a statement of its own.
fn without_docstrings(source: &Source) -> String {
    let mut bare = source.bare.clone();
    let strings = pattern!(r#"(?m)^[ \t]*[rRuU]?(?:"""\s*"""|'''\s*'''|" *"|' *')[ \t]*$"#)
        .find_iter(&source.code);
    for string in strings.filter(|string| source.enclosing(string.start()).is_none()) {
        bare.replace_range(string.range(), &blank(&source.bare[string.range()]));
    }
    bare
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_docstrings_go_and_strings_stay() {
        for (path, text) in [
            (
                "a.py",
                "def f():\n    \"\"\"é gone\n    gone\"\"\"\n    'gone'\n    return g(\n        'kept'\n    )  # gone\n",
            ),
            ("a.c", "/* gone */ puts(\"kept\"); // gone\n"),
            ("a.yml", "key: 'kept' # gone\n"),
            ("a.sql", "select 'kept'; -- gone\n"),
            ("a.html", "<p>kept</p><!-- gone\ngone -->"),
            ("Dockerfile", "# gone\nRUN kept\n"),
        ] {
            let bare = without_comments(path, text);
            assert!(
                bare.contains("kept") && !bare.contains("gone") && bare.len() == text.len(),
                "{path}: {bare}"
            );
        }
    }

    #[test]
    fn a_text_file_that_tools_read_is_no_documentation() {
        assert!(
            ["README", "notes.txt", "docs/api.html", "a/b.md"].into_iter().all(is_documentation)
        );
        assert!(
            !["requirements-dev.txt", "docs/conf.py", "src/value"]
                .into_iter()
                .any(is_documentation)
        );
    }
}
