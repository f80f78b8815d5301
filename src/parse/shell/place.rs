//! Where a command runs, and so where its paths lead.

use super::command::{Target, excerpt};
use super::table::lists;
use super::value::{Kind, Value};

/// Writing to these changes no file.
const SINKS: &str = "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2";
/// No file system takes a longer path, and a chain of `cd`s must not grow without end.
const MAX_PATH: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    /// Absolute, under `~`, or relative to the directory in which the line starts.
    Known(String),
    Scratch,
    Unknown,
}

impl Place {
    pub fn start() -> Self {
        Self::Known(".".into())
    }

    /// The bytes that each path resolved from here will carry.
    pub fn length(&self) -> usize {
        match self {
            Self::Known(path) => path.len(),
            Self::Scratch | Self::Unknown => 0,
        }
    }

    /// Where `path` leads from here.
    pub fn enter(&self, path: &Value) -> Self {
        match &path.kind {
            Kind::Literal => self.join(&path.text),
            Kind::Anchored { path, is_glob: false } if path.len() <= MAX_PATH => {
                Self::Known(tidy(path))
            }
            Kind::Scratch if !climbs(&path.text) => Self::Scratch,
            _ => Self::Unknown,
        }
    }

    /// The target that `path` names, in the given form if it is one known path.
    pub fn target(&self, path: &Value, form: impl FnOnce(String) -> Target) -> Target {
        let is_pattern = matches!(self, Self::Known(here) if here.contains(['*', '?', '[']));
        let place = match &path.kind {
            Kind::Glob if !is_pattern => self.join(&path.text),
            Kind::Anchored { path, .. } if path.len() <= MAX_PATH => Self::Known(tidy(path)),
            Kind::Within(folder) => self.join(folder),
            _ => self.enter(path),
        };
        match place {
            Self::Known(found) => match path.kind {
                Kind::Glob | Kind::Anchored { is_glob: true, .. } => Target::Glob(found),
                Kind::Within(_) => Target::Tree(found),
                _ => form(found),
            },
            Self::Scratch => Target::Scratch,
            Self::Unknown if path.text.is_empty() => Target::Unknown("the paths it is fed".into()),
            Self::Unknown => Target::Unknown(excerpt([path.text.as_str()])),
        }
    }

    /// The file that output sent to `path` lands in, if it lands in one.
    pub fn output(&self, path: &Value) -> Option<Target> {
        match path.kind {
            Kind::Pipe => None,
            Kind::Literal if lists(SINKS, &path.text) => None,
            // These reopen whatever a descriptor or a socket stands for.
            Kind::Literal if is_indirect(&path.text) => Some(Target::Unknown(path.text.clone())),
            _ => Some(self.target(path, Target::File)),
        }
    }

    fn join(&self, path: &str) -> Self {
        match self {
            _ if path.is_empty() || path.len() > MAX_PATH => Self::Unknown,
            _ if is_absolute(path) => Self::Known(tidy(path)),
            Self::Known(base) if base.len() <= MAX_PATH => {
                Self::Known(tidy(&format!("{base}/{path}")))
            }
            Self::Scratch if !climbs(path) => Self::Scratch,
            _ => Self::Unknown,
        }
    }
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/')
        || matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

pub fn is_socket(path: &str) -> bool {
    path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/")
}

fn is_indirect(path: &str) -> bool {
    is_socket(path)
        || path == "/dev/stdin"
        || path.starts_with("/dev/fd/")
        || path.starts_with("/proc/")
}

fn climbs(path: &str) -> bool {
    path.split('/').any(|step| step == "..")
}

/// Drops `.` and doubled or trailing slashes.
fn tidy(path: &str) -> String {
    let steps: Vec<&str> = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
    let joined = steps.join("/");
    match joined.as_str() {
        _ if path.starts_with('/') => format!("/{joined}"),
        "" => ".".into(),
        "~" if path.starts_with('~') => "~/".into(),
        // A folder that is really called `~` must not pass for the home directory.
        _ if joined.starts_with('~') && !path.starts_with('~') => format!("./{joined}"),
        _ => joined,
    }
}
