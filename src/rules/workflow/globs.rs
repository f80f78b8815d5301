//! Lists of path globs, compiled only if they have more than stars.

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
        let wild = &self.text.as_bytes()[prefix.len()..];
        if wild.is_empty() {
            return rest.is_empty() || rest.starts_with('/');
        }
        // Compiling costs a tenth of a tool call.
        if wild.iter().any(|byte| matches!(byte, b'?' | b'[' | b'{' | b'}')) {
            return self.compiled().is_some_and(|glob| glob.is_match(path));
        }
        // `folder/**` is what lies in the folder, and not the folder itself.
        let last_name = self.text.ends_with("/**").then_some(&b"*"[..]);
        fits_stars(names(&self.text).chain(last_name), &b"**"[..], names(path), |wanted, name| {
            fits_stars(wanted.iter(), &b'*', name.iter(), |wanted, byte| wanted == byte)
        })
    }

    fn compiled(&self) -> Option<&GlobMatcher> {
        let compile = || {
            let glob = GlobBuilder::new(&self.text).literal_separator(true).build();
            glob.ok().map(|glob| glob.compile_matcher())
        };
        self.matcher.get_or_init(compile).as_ref()
    }
}

fn names(path: &str) -> impl Iterator<Item = &[u8]> + Clone {
    path.as_bytes().split(|byte| *byte == b'/')
}

/// Whether `items` fit `pattern` one by one, where `star` stands for any number of them.
fn fits_stars<T: PartialEq + Copy>(
    mut pattern: impl Iterator<Item = T> + Clone,
    star: T,
    mut items: impl Iterator<Item = T> + Clone,
    fits: impl Fn(T, T) -> bool,
) -> bool {
    let mut after_star = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some(star) {
            after_star = Some((pattern.clone(), items.clone()));
            continue;
        }
        match (wanted, items.next()) {
            (None, None) => return true,
            (Some(wanted), Some(item)) if fits(wanted, item) => continue,
            _ => {}
        }
        // The latest star takes one more item.
        let Some((rest_of_pattern, rest_of_items)) = &mut after_star else {
            return false;
        };
        if rest_of_items.next().is_none() {
            return false;
        }
        pattern = rest_of_pattern.clone();
        items = rest_of_items.clone();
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
        fn stars_agree_with_globset(
            pattern in r"(([aé*]{1,3}|\*\*)/){0,2}[aé*]{0,2}\*[aé*]?(/([aé*]{1,3}|\*\*)){0,2}",
            path in r"([aé\n]{0,2}/){0,4}[aé]{0,3}",
        ) {
            let globs = globs(&[&pattern]);
            let expected = globs.0[0].compiled().unwrap().is_match(&path);
            prop_assert_eq!(globs.matches(&path), expected);
        }
    }
}
