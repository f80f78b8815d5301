//! Where a write lands, in the terms that the rules use.

use crate::parse::shell::Target;

/// Looks at the file system, so that the rules need not.
pub trait Resolve {
    /// Where `target` leads, with `..` and symlinks resolved. Removing a link does not follow it.
    fn spots(&self, target: &Target, follow_last_link: bool) -> Vec<Spot>;

    /// Whether a person is there to answer a question.
    fn is_attended(&self) -> bool;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spot {
    pub place: Place,
    pub reach: Reach,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    File,
    /// An existing folder and everything in it.
    Tree,
    /// Nothing is there yet; it may become a file or a folder.
    FileOrTree,
    /// An empty folder.
    Folder,
}

/// Paths are relative to the project's root, except in `Outside`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    Project(String),
    Handoff,
    Workflow {
        path: String,
        exists: bool,
    },
    /// The state file, the logs, the witness.
    Records(String),
    HookSettings(String),
    Scratch,
    /// Elsewhere on the machine, or in the git directory.
    Outside(String),
    Untold(String),
}

const HOOK_SETTINGS: [&str; 8] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".github/hooks",
    ".copilot/hooks",
];

/// Whether `path`, relative to a project or a home folder, is where a host keeps its hooks.
pub fn is_hook_settings(path: &str) -> bool {
    let path = path.trim_start_matches("../");
    HOOK_SETTINGS.iter().any(|settings| below(path, settings).is_some())
}

/// The rest of `path` under `folder`. Case is ignored, as the file systems of macOS and Windows do.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let (head, rest) = path.split_at_checked(folder.len())?;
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix('/')? };
    head.eq_ignore_ascii_case(folder).then_some(rest)
}

impl Spot {
    pub fn project_file(&self) -> Option<&String> {
        match (&self.place, self.reach) {
            (Place::Project(path), Reach::File | Reach::FileOrTree) => Some(path),
            _ => None,
        }
    }

    pub fn untold(text: &str) -> Self {
        Self { place: Place::Untold(text.to_owned()), reach: Reach::FileOrTree }
    }
}

impl Place {
    pub fn in_project(path: String, exists: bool) -> Self {
        match below(&path, ".agnt") {
            Some(inner) if below(inner, "work").is_some() => Self::Handoff,
            Some(inner)
                if below(inner, "runs").is_some()
                    || inner.to_lowercase().starts_with("workflow-state") =>
            {
                Self::Records(path)
            }
            Some(_) => Self::Workflow { path, exists },
            None if is_hook_settings(&path) => Self::HookSettings(path),
            None => Self::Project(path),
        }
    }

    pub fn is_always_writable(&self) -> bool {
        matches!(self, Self::Handoff | Self::Scratch)
    }
}

/// Whether removing `folder` would take a host's hook settings with it.
pub(super) fn holds_hook_settings(folder: &str) -> bool {
    HOOK_SETTINGS.iter().any(|settings| below(settings, folder).is_some()) && folder != ".github"
}
