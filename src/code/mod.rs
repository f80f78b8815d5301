//! Reads source code: a file's language, what in it is code, and which tests it defines.

pub mod definitions;
pub mod imports;
pub mod inline;
pub mod names;
pub mod outline;
pub mod overlay;
pub mod paths;
pub mod prose;
pub mod recipes;
pub mod settings;
pub mod signs;
pub mod source;

/// A project-relative file that differs from the run's start. `None` means it does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl FileChange {
    /// Both sides, with nothing for a file that does not exist.
    pub fn texts(&self) -> [&str; 2] {
        [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default())
    }

    /// An empty text is a file that does not exist.
    #[cfg(test)]
    pub fn of(path: &str, before: &str, after: &str) -> Self {
        let [before, after] = [before, after].map(|text| (!text.is_empty()).then(|| text.to_owned()));
        Self { path: path.into(), before, after }
    }
}

/// A regular expression that is compiled when first used.
macro_rules! pattern {
    ($($piece:literal),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!($($piece),+)).expect("the pattern is a valid literal")
        });
        &*PATTERN
    }};
}
pub(crate) use pattern;
