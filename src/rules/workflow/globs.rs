//! Lists of path globs, compiled only when a plain comparison cannot decide.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};

/// A path matches when it fits some pattern, and no pattern that starts with `!`.
/// A pattern without wildcards also covers everything under the folder of that name.
#[derive(Debug, Clone, Default)]
pub struct Globs(Vec<Pattern>);

#[derive(Debug, Clone)]
struct Pattern {
    text: String,
    excludes: bool,
    matcher: OnceLock<Option<GlobMatcher>>,
}

const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

impl Globs {
    pub fn one(text: &str) -> Result<Self, String> {
        let mut globs = Self::default();
        globs.push(text)?;
        Ok(globs)
    }

    pub fn push(&mut self, written: &str) -> Result<(), String> {
        let trimmed = written.trim();
        let (excludes, text) = match trimmed.strip_prefix('!') {
            Some(rest) => (true, rest),
            None => (false, trimmed),
        };
        let text = match text.trim_start_matches("./") {
            "." => "**".to_owned(),
            "" if !text.is_empty() => "**".to_owned(),
            folder if folder.ends_with('/') => format!("{folder}**"),
            other => other.to_owned(),
        };
        if text.is_empty() {
            return Err("a glob cannot be empty".into());
        }
        if text.starts_with(['/', '~']) {
            return Err(format!("`{written}` must be relative to the folder that holds `.agnt/`"));
        }
        if text.contains('\\') {
            return Err(format!("`{written}` has a backslash; write `/` between folders"));
        }
        if text.contains(['[', '{', '}']) {
            GlobBuilder::new(&text)
                .build()
                .map_err(|error| format!("`{written}` is not a glob: {}", error.kind()))?;
        }
        self.0.push(Pattern { text, excludes, matcher: OnceLock::new() });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn only_excludes(&self) -> bool {
        !self.is_empty() && self.including().next().is_none()
    }

    pub fn patterns(&self) -> Vec<String> {
        let written = |pattern: &Pattern| {
            format!("{}{}", if pattern.excludes { "!" } else { "" }, pattern.text)
        };
        self.0.iter().map(written).collect()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.including().any(|pattern| pattern.fits(path)) && !self.excludes(path)
    }

    /// Whether everything that could lie under `folder` matches.
    pub fn covers(&self, folder: &str) -> bool {
        ["\u{1}", "\u{1}/\u{1}"]
            .iter()
            .all(|below| self.matches(&format!("{}{below}", with_slash(folder))))
    }

    /// Whether something under `folder` could match.
    pub fn reaches_into(&self, folder: &str) -> bool {
        let folder = with_slash(folder);
        self.including().any(|pattern| {
            let prefix = pattern.prefix();
            let goes_deeper =
                pattern.text[prefix.len()..].contains('/') || pattern.text.ends_with("**");
            prefix.starts_with(&folder) || (folder.starts_with(prefix) && goes_deeper)
        }) || self.covers(folder.trim_end_matches('/'))
    }

    /// Whether some pattern spells out a place under `folder`.
    pub fn names_something_in(&self, folder: &str) -> bool {
        let folder = with_slash(folder);
        self.including().any(|pattern| pattern.prefix().starts_with(&folder))
    }

    /// The patterns that none of `paths` fits.
    pub fn unmatched(&self, paths: &[&str]) -> Vec<&str> {
        self.including()
            .filter(|pattern| !paths.iter().any(|path| pattern.fits(path) && !self.excludes(path)))
            .map(|pattern| pattern.text.as_str())
            .collect()
    }

    fn including(&self) -> impl Iterator<Item = &Pattern> {
        self.0.iter().filter(|pattern| !pattern.excludes)
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| pattern.excludes && pattern.fits(path))
    }
}

impl std::fmt::Display for Globs {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.patterns().join(", "))
    }
}

fn with_slash(folder: &str) -> String {
    match folder {
        "" => String::new(),
        _ => format!("{folder}/"),
    }
}

impl Pattern {
    fn prefix(&self) -> &str {
        &self.text[..self.text.find(SPECIAL).unwrap_or(self.text.len())]
    }

    fn fits(&self, path: &str) -> bool {
        let prefix = self.prefix();
        let Some(rest) = path.strip_prefix(prefix) else {
            return false;
        };
        // In a monorepo, `**` must not reach the project's neighbours.
        if rest.starts_with("../") {
            return false;
        }
        let wild = &self.text[prefix.len()..];
        let Some(last) = wild.rfind(SPECIAL) else {
            return rest.is_empty() || rest.starts_with('/');
        };
        let (core, suffix) = wild.split_at(last + 1);
        let whole_folders = prefix.is_empty() || prefix.ends_with('/');
        match core {
            "**" if whole_folders && suffix.is_empty() => true,
            "**" if whole_folders && suffix.starts_with('/') => {
                rest == &suffix[1..] || rest.ends_with(suffix)
            }
            "**/*" if whole_folders => rest.ends_with(suffix),
            "*" => rest.strip_suffix(suffix).is_some_and(|middle| !middle.contains('/')),
            _ => self.could_fit(path) && self.compiled().is_some_and(|glob| glob.is_match(path)),
        }
    }

    /// Compiling costs more than the rest of a tool call, and most misses lack a literal part.
    fn could_fit(&self, path: &str) -> bool {
        self.text.contains(['[', '{'])
            || self.text.split(['*', '?', '/']).all(|part| path.contains(part))
    }

    fn compiled(&self) -> Option<&GlobMatcher> {
        let compile = || {
            let glob = GlobBuilder::new(&self.text).literal_separator(true).build();
            glob.ok().map(|glob| glob.compile_matcher())
        };
        self.matcher.get_or_init(compile).as_ref()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn globs(patterns: &[&str]) -> Globs {
        let mut globs = Globs::default();
        patterns.iter().for_each(|text| globs.push(text).unwrap());
        globs
    }

    #[test]
    fn a_plain_name_is_a_file_or_a_folder() {
        for written in ["src", "src/", "./src"] {
            assert!(globs(&[written]).matches("src/a/b.rs"));
            assert!(!globs(&[written]).matches("src2/b.rs"));
        }
    }

    #[test]
    fn exclusions_win_and_wildcards_stay_in_the_project() {
        let code = globs(&["**", "!**/*.md"]);
        assert!(code.matches("src/a.rs"));
        assert!(!code.matches("README.md"));
        assert!(!code.matches("../other/a.rs"));
        assert!(globs(&["../common/**"]).matches("../common/a.rs"));
    }

    #[test]
    fn folders_are_covered_or_only_reached() {
        let python = globs(&["src/**/*.py", "docs/**"]);
        assert!(python.covers("docs/api") && !python.covers("src") && !python.covers(""));
        assert!(python.reaches_into("src/new") && !python.reaches_into("build"));
    }

    proptest! {
        #[test]
        fn shortcuts_agree_with_globset(
            pattern in r"(a/|b|)(\*\*|\*|\*\*/\*|\*\*/b/\*\*|\?)(/a|\.b|/b\.b|)",
            path in r"([ab]{1,2}/){0,3}[ab]{1,2}(\.b|)",
        ) {
            let globs = globs(&[&pattern]);
            let expected = globs.0[0].compiled().unwrap().is_match(&path);
            prop_assert_eq!(globs.matches(&path), expected);
        }
    }
}
