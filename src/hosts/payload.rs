//! A JSON object read leniently: a field of an unexpected type is only that field's loss.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserializer};
use serde_json::value::RawValue;

use crate::parse::shell::{self, Dialect};
use crate::rules::policy::Action;

/// Values stay unparsed until asked for, since most of a payload is file content that nobody needs.
#[derive(Default)]
pub struct Payload<'a>(BTreeMap<Text, &'a RawValue>);

/// Read as bytes, a string may hold half a surrogate pair, which JavaScript hosts can send.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Text(String);

impl<'a> Payload<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|raw| raw.get() != "null")
    }

    pub fn get<T: de::Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.get(key)?.get()).ok()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get::<Text>(key).map(|text| text.0)
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|text| text == value)
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key) == Some(true)
    }

    pub fn object(&self, key: &str) -> Self {
        Self(self.get(key).unwrap_or_default())
    }

    pub fn objects(&self, key: &str) -> Vec<Self> {
        let list: Vec<&RawValue> = self.get(key).unwrap_or_default();
        list.into_iter().filter_map(|raw| Self::parse(raw.get())).collect()
    }

    /// The entries of a transcript that hold this text. Searching first spares parsing the rest.
    pub fn lines_with(transcript: &'a str, text: &str) -> impl DoubleEndedIterator<Item = Self> {
        transcript.lines().filter(move |line| line.contains(text)).filter_map(Self::parse)
    }

    pub fn is_subagents(&self) -> bool {
        self.has("agent_id")
    }

    /// A write to the file that the first of these keys names.
    pub fn edit(&self, keys: &[&str]) -> Action {
        Action::Edit(keys.iter().find_map(|key| self.text(key)).into_iter().collect())
    }

    /// The `command`, run in `folder` if the call names one.
    pub fn shell(&self, dialect: Dialect, folder: Option<String>) -> Action {
        match (self.text("command"), folder.filter(|folder| !folder.is_empty())) {
            (Some(line), Some(folder)) if dialect == Dialect::Bash => {
                Action::Shell { line: format!("cd {}\n{line}", shell::quote(&folder)), dialect }
            }
            (Some(line), _) => Action::Shell { line, dialect },
            (None, _) => Action::Unknown,
        }
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl<'de> de::Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_bytes(Lossy).map(Self)
    }
}

struct Lossy;

impl de::Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
