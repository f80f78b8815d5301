//! A tool call, in no host's dialect.

use crate::parse::shell::Dialect;
use crate::rules::workflow::ToolKind;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolCall {
    pub name: String,
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Read,
    Search,
    List,
    Web,
    Delegate,
    /// The paths as the host gave them; none if they could not be read.
    Edit(Vec<String>),
    Shell {
        line: String,
        dialect: Dialect,
    },
    Mcp,
    /// Has the host run this text as a prompt or a slash command, now or later.
    Prompt(String),
    ChangeWorktree,
    /// Ends a command that runs in the background.
    EndProcess,
    /// Asking the user, to-do lists, loading tools and the like.
    Plumbing,
    Unknown,
}

const READING_VERBS: [&str; 10] =
    ["get", "list", "read", "search", "find", "fetch", "view", "describe", "lookup", "resolve"];

impl ToolCall {
    pub fn kind(&self) -> Option<ToolKind> {
        Some(match self.action {
            Action::Read => ToolKind::Read,
            Action::Search => ToolKind::Search,
            Action::List => ToolKind::List,
            Action::Web => ToolKind::Web,
            Action::Delegate | Action::Prompt(_) => ToolKind::Delegate,
            Action::Edit(_) => ToolKind::Edit,
            Action::Shell { .. } => ToolKind::Shell,
            Action::Mcp => ToolKind::Mcp,
            Action::ChangeWorktree | Action::EndProcess | Action::Plumbing | Action::Unknown => {
                return None;
            }
        })
    }

    pub(super) fn is_named_as_reader(&self) -> bool {
        let tool = self.name.rsplit("__").next().unwrap_or_default().to_lowercase();
        READING_VERBS.iter().any(|verb| tool.starts_with(verb))
            && !["replace", "write", "edit"].iter().any(|verb| tool.contains(verb))
    }
}
