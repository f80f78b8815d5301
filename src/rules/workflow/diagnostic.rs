//! What is wrong with a workflow, where, and what to write instead.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A fault found in the decoded values, placed by the keys that lead to it.
pub struct Problem {
    pub path: Vec<String>,
    pub message: String,
    pub hint: Option<String>,
}

pub type Valid<T> = Result<T, Problem>;

/// The keys from the top of the file down to a value. Nothing is allocated unless it is at fault.
pub enum At<'a> {
    Top,
    Key(&'a At<'a>, &'a str),
    Index(&'a At<'a>, usize),
}

#[derive(Debug)]
pub struct Error {
    /// None until the decoder has placed it.
    pub span: Option<Range<usize>>,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Debug)]
pub struct Diagnostics {
    pub(super) source: String,
    pub(super) found: Vec<Error>,
}

impl At<'_> {
    pub fn key<'a>(&'a self, key: &'a str) -> At<'a> {
        At::Key(self, key)
    }

    pub fn index(&self, index: usize) -> At<'_> {
        At::Index(self, index)
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { path: self.path(), message: message.into(), hint: None }
    }

    fn path(&self) -> Vec<String> {
        let (parent, step) = match self {
            At::Top => return Vec::new(),
            At::Key(parent, key) => (parent, (*key).to_owned()),
            At::Index(parent, index) => (parent, index.to_string()),
        };
        let mut path = parent.path();
        path.push(step);
        path
    }
}

impl From<Problem> for Vec<Problem> {
    fn from(problem: Problem) -> Self {
        vec![problem]
    }
}

impl Problem {
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl Diagnostics {
    pub fn render(&self, path: &str) -> String {
        const MOST: usize = 10;
        let mut parts =
            Vec::from_iter(self.found.iter().take(MOST).map(|found| self.render_one(found, path)));
        if self.found.len() > MOST {
            parts.push(format!("and {} more", self.found.len() - MOST));
        }
        parts.join("\n\n")
    }

    fn render_one(&self, found: &Error, path: &str) -> String {
        let span = found.span.clone().unwrap_or_default();
        let start = self.source.floor_char_boundary(span.start);
        let end = self.source.ceil_char_boundary(span.end).max(start);
        let first_line = start..self.source[start..end].find('\n').map_or(end, |at| start + at);
        let snippet = Snippet::source(&self.source)
            .path(path)
            .annotation(AnnotationKind::Primary.span(first_line));
        let help = found.hint.as_ref().map(|hint| Level::HELP.message(hint));
        Renderer::plain()
            .render(&[Level::ERROR.primary_title(&found.message).element(snippet).elements(help)])
    }
}

/// The choice that `written` is most likely a slip for.
pub fn closest<'a>(written: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    choices
        .into_iter()
        .map(|choice| {
            let likeness = strsim::normalized_damerau_levenshtein(&written, &choice.to_lowercase());
            (likeness, choice)
        })
        .filter(|(likeness, _)| *likeness >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, choice)| choice)
}

/// "did you mean", or else the whole list.
pub fn suggest(written: &str, choices: &[&str]) -> String {
    match closest(written, choices.iter().copied()) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None => format!("the choices are `{}`", choices.join("`, `")),
    }
}
