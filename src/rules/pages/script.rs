//! What a `page:` line says to do.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::parse::patterns::pattern;

const MOST_ACTIONS: usize = 30;
const FORM: &str = "write page: /PATH, click \"LABEL\", type \"TEXT\" in \"LABEL\", shows \"TEXT\" \
    (also select \"OPTION\" in \"LABEL\", press \"Enter\", reload, open /PATH, hides \"TEXT\")";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    /// The first opens a page.
    pub actions: Vec<Action>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Open(String),
    Reload,
    Click(String),
    Fill { text: String, field: String },
    Press(Key),
    Shows(String),
    Hides(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Key {
    Enter,
    Escape,
    Tab,
    Backspace,
    ArrowLeft,
    ArrowUp,
    ArrowRight,
    ArrowDown,
}

impl Script {
    /// The error says how to write it instead.
    pub fn parse(line: &str) -> Result<Self, &'static str> {
        let address = pattern!(
            r"^`?(?:open |go to |visit )?`?(?:https?://(?:localhost|127\.0\.0\.1)(?::\d+)?|\$AGNT_URL)?"
        );
        let rest = &line[address.find(line).map_or(0, |found| found.end())..];
        let (path, mut rest) = path(rest).ok_or(FORM)?;
        let mut actions = vec![Action::Open(path)];
        loop {
            let link = pattern!(r"(?i)^(?:[\s,;.`→]|->|\b(?:and|then|it)\b)*").find(rest);
            rest = &rest[link.map_or(0, |found| found.end())..];
            if rest.is_empty() {
                break;
            }
            let (action, after) = action(rest).ok_or(FORM)?;
            actions.push(action);
            rest = after;
            if actions.len() > MOST_ACTIONS {
                return Err("a `page:` line has at most 30 parts");
            }
        }
        if actions.len() > 1 && !actions.last().is_some_and(Action::is_expectation) {
            return Err(
                "end it with shows \"TEXT\" or hides \"TEXT\", to say what its actions lead to",
            );
        }
        Ok(Self { actions })
    }

    pub fn acts(&self) -> bool {
        self.actions.iter().any(Action::is_input)
    }

    /// Where the expectations at its end begin.
    pub fn ending(&self) -> usize {
        self.actions.iter().rposition(|action| !action.is_expectation()).map_or(0, |last| last + 1)
    }
}

impl Action {
    pub fn is_input(&self) -> bool {
        matches!(self, Self::Click(_) | Self::Fill { .. } | Self::Press(_))
    }

    fn is_expectation(&self) -> bool {
        matches!(self, Self::Shows(_) | Self::Hides(_))
    }
}

impl fmt::Display for Action {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Open(path) => write!(out, "opening {path}"),
            Self::Reload => write!(out, "reloading"),
            Self::Click(label) => write!(out, "clicking \"{label}\""),
            Self::Fill { field, .. } => write!(out, "filling in \"{field}\""),
            Self::Press(key) => write!(out, "pressing {key:?}"),
            Self::Shows(text) => write!(out, "the page does not show \"{text}\""),
            Self::Hides(text) => write!(out, "the page still shows \"{text}\""),
        }
    }
}

/// It always stays on the app's own address.
fn path(text: &str) -> Option<(String, &str)> {
    let found = pattern!(r#"^["`]?(/[^\s,;"`]*)["`]?"#).captures(text)?;
    Some((found[1].to_owned(), &text[found.get_match().end()..]))
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let found =
        pattern!(r#"^\s*(?:"((?:[^"\\]|\\.)*)"|“([^”]*)”|'([^']*)'|`([^`]*)`)"#).captures(text)?;
    let inside = found.iter().skip(1).flatten().next()?.as_str();
    Some((inside.replace("\\\"", "\""), &text[found.get_match().end()..]))
}

fn label(text: &str) -> Option<(String, &str)> {
    quoted(text).filter(|(label, _)| !label.trim().is_empty())
}

fn action(text: &str) -> Option<(Action, &str)> {
    let verbs = pattern!(
        r"(?i)^(?:(does not show|no longer shows|hides?)|(shows?|sees?)|(click|check|tick)(?: on)?|(type|select|choose)",
        r"|(press)|(reload)|(open|go to|visit))\b:?\s*",
    );
    let verb = verbs.captures(text)?;
    let rest = &text[verb.get_match().end()..];
    match (1..verb.len()).find(|group| verb.get(*group).is_some())? {
        1 => label(rest).map(|(text, rest)| (Action::Hides(text), rest)),
        2 => label(rest).map(|(text, rest)| (Action::Shows(text), rest)),
        3 => label(rest).map(|(label, rest)| (Action::Click(label), rest)),
        4 => fill(rest),
        5 => key(rest),
        6 => Some((Action::Reload, rest)),
        _ => path(rest).map(|(path, rest)| (Action::Open(path), rest)),
    }
}

fn fill(text: &str) -> Option<(Action, &str)> {
    let (text, rest) = quoted(text)?;
    let (field, rest) = label(&rest[pattern!(r"^\s*(?:into|in|from)\b").find(rest)?.end()..])?;
    Some((Action::Fill { text, field }, rest))
}

fn key(text: &str) -> Option<(Action, &str)> {
    let Some(found) = pattern!(
        r#"(?i)^["“'`]?(enter|escape|esc|tab|backspace|arrow(?:left|up|right|down))\b["”'`]?"#
    )
    .captures(text) else {
        // People press buttons too.
        return label(text).map(|(label, rest)| (Action::Click(label), rest));
    };
    let key = match found[1].to_lowercase().as_str() {
        "enter" => Key::Enter,
        "tab" => Key::Tab,
        "backspace" => Key::Backspace,
        "arrowleft" => Key::ArrowLeft,
        "arrowup" => Key::ArrowUp,
        "arrowright" => Key::ArrowRight,
        "arrowdown" => Key::ArrowDown,
        _ => Key::Escape,
    };
    Some((Action::Press(key), &text[found.get_match().end()..]))
}
