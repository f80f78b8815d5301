//! An argument after expansion, and how much is known of it.

/// Stands for text that is only known when the line runs. No line may hold this character.
pub const HOLE: char = '\0';

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Value {
    /// Without quotes. What could not be expanded is left as it was written.
    pub text: String,
    pub kind: Kind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Literal,
    Glob,
    /// Begins with `~`, `$HOME` or `$PWD`, so that a later `cd` does not move it.
    Anchored {
        path: String,
        is_glob: bool,
    },
    Scratch,
    /// The pipe behind `<(…)` or `>(…)`.
    Pipe,
    /// The `name=value` of `export` or `local`, with the value alone.
    Assignment(Box<Value>),
    /// A file that `find` met under this folder.
    Within(String),
    /// `shape` is the text with a [`HOLE`] for each unknown part.
    Unknown {
        shape: String,
        source: Source,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// An expansion in quotes: one argument.
    Quoted,
    /// Any number of arguments.
    Split,
    /// The `{}` of `find` or `xargs`.
    Placeholder,
}

impl Value {
    pub fn new(text: impl Into<String>, kind: Kind) -> Self {
        let text = text.into();
        Self { text, kind }
    }

    pub fn literal(text: impl Into<String>) -> Self {
        Self::new(text, Kind::Literal)
    }

    pub fn unknown(text: impl Into<String>, source: Source) -> Self {
        let shape = HOLE.into();
        Self::new(text, Kind::Unknown { shape, source })
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown { .. })
    }

    /// Whether this may become more than one argument.
    pub fn may_be_many(&self) -> bool {
        match self.kind {
            Kind::Glob | Kind::Within(_) => true,
            Kind::Anchored { is_glob, .. } => is_glob,
            Kind::Unknown { source, .. } => source != Source::Quoted,
            Kind::Literal | Kind::Scratch | Kind::Pipe | Kind::Assignment(_) => false,
        }
    }

    /// The text, with holes where it is not known.
    pub fn shape(&self) -> &str {
        match &self.kind {
            Kind::Unknown { shape, .. } => shape,
            Kind::Within(_) | Kind::Scratch | Kind::Pipe | Kind::Assignment(_) => "\0",
            Kind::Literal | Kind::Glob | Kind::Anchored { .. } => &self.text,
        }
    }

    /// What follows the first `length` bytes, as the value in `--output=FILE`.
    pub fn after(&self, length: usize) -> Self {
        let text = self.text.get(length..).unwrap_or("");
        match self.kind {
            Kind::Literal => Self::literal(text),
            _ => Self::unknown(text, Source::Quoted),
        }
    }

    /// A path made from this one, as `gzip` makes `NAME.gz`.
    pub fn renamed(&self, rename: impl Fn(&str) -> String) -> Self {
        let kind = match &self.kind {
            Kind::Anchored { path, is_glob: false } => {
                Kind::Anchored { path: rename(path), is_glob: false }
            }
            Kind::Literal | Kind::Scratch | Kind::Within(_) => self.kind.clone(),
            _ => return Self::unknown(rename(&self.text), Source::Quoted),
        };
        Self::new(rename(&self.text), kind)
    }
}

/// The last component of a path.
pub fn base_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit('/').next().unwrap_or(path)
}
