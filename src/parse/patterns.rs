//! Regular expressions that are written in the source.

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
