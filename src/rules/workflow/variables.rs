//! `$NAME` and `${NAME}` in a workflow's text.

use regex::Captures;

use crate::parse::patterns::{Pattern, pattern};

fn variable() -> &'static Pattern {
    pattern!(r"\$(?:\{([A-Za-z_][A-Za-z0-9_]*)\}|(AGNT_COMMIT|[A-Za-z_][A-Za-z0-9_]*))")
}

pub fn named_in(text: &str) -> impl Iterator<Item = &str> {
    variable().captures_iter(text).map(|found| found.extract::<1>().1[0])
}

/// A name that has no value stays as it is written.
pub fn fill(text: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let filled = variable().replace_all(text, |found: &Captures| {
        let (written, [name]) = found.extract();
        value_of(name).unwrap_or_else(|| written.to_owned())
    });
    filled.into_owned()
}
