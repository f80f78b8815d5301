//! Feeds serde from the syntax tree of commented JSON, so that every error keeps its place.

use std::fmt;
use std::ops::Range;

use jsonc_parser::CollectOptions;
use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use serde::de::value::{SeqDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, IntoDeserializer, Visitor};

use super::MAX_BYTES;
use super::diagnostic::{Diagnostics, Error, Problem, suggest};
use super::file::WorkflowFile;
use crate::parse::jsonc::JSON_WITH_COMMENTS;

/// Decodes `text`, hands the result to `build`, and places whatever either of them objects to.
pub fn read<T>(
    text: &str,
    build: impl FnOnce(WorkflowFile) -> Result<T, Vec<Problem>>,
) -> Result<T, Diagnostics> {
    let failed = |found| Diagnostics { source: text.to_owned(), found };
    let root = parse(text).map_err(|error| failed(vec![error]))?;
    let file =
        WorkflowFile::deserialize(Node(&root)).map_err(|error| failed(vec![error.at(&root)]))?;
    build(file).map_err(|problems| {
        let placed = problems.into_iter().map(|Problem { path, message, hint }| Error {
            span: Some(locate(&root, &path)),
            message,
            hint,
        });
        failed(placed.collect())
    })
}

fn parse(text: &str) -> Result<Value<'_>, Error> {
    if text.len() > MAX_BYTES {
        return Err(de::Error::custom("a workflow may be at most 1 MB"));
    }
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSON_WITH_COMMENTS);
    let parsed = parsed.map_err(|error| {
        let span = error.range().start..error.range().end;
        let is_curly = text.get(span.start..).is_some_and(|rest| rest.starts_with(['“', '”']));
        let hint = is_curly.then(|| "use straight quotes (\")".to_owned());
        Error { span: Some(span), message: error.kind().to_string().to_lowercase(), hint }
    })?;
    parsed.value.ok_or_else(|| {
        Error::hinted(
            "the workflow is empty".into(),
            "`agnt init --force` writes one from a template",
        )
    })
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

/// The deepest node on `path`. An object is shown by its key, since it may fill many lines.
fn locate(root: &Value, path: &[String]) -> Range<usize> {
    let mut node = root;
    let mut found = span(root);
    let has_states = root.as_object().is_some_and(|top| top.get("states").is_some());
    let path = match path {
        [states, _, in_only_state @ ..] if states == "states" && !has_states => in_only_state,
        path => path,
    };
    for step in path {
        (node, found) = match node {
            Value::Object(object) => match object.get(step) {
                Some(prop) if prop.value.as_object().is_some() => (&prop.value, span(&prop.name)),
                Some(prop) => (&prop.value, span(&prop.value)),
                None => break,
            },
            Value::Array(array) => {
                match step.parse().ok().and_then(|at: usize| array.elements.get(at)) {
                    Some(element) => (element, span(element)),
                    None => break,
                }
            }
            _ => break,
        };
    }
    found
}

impl Error {
    fn at(mut self, node: &impl Ranged) -> Self {
        self.span.get_or_insert_with(|| span(node));
        self
    }

    fn hinted(message: String, hint: impl Into<String>) -> Self {
        Self { message, hint: Some(hint.into()), span: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), hint: None, span: None }
    }

    fn unknown_field(key: &str, keys: &'static [&'static str]) -> Self {
        Self::hinted(format!("unknown key `{key}`"), suggest(key, keys))
    }

    fn unknown_variant(value: &str, values: &'static [&'static str]) -> Self {
        Self::hinted(format!("unknown value `{value}`"), suggest(value, values))
    }
}

#[derive(Clone, Copy)]
struct Node<'a>(&'a Value<'a>);

impl<'a> Node<'a> {
    fn expected(self, what: &str) -> Error {
        let message = format!("expected {what}");
        match self.0 {
            Value::NullKeyword(_) => Error::hinted(message, "leave the key out instead of `null`"),
            _ => de::Error::custom(message),
        }
        .at(self.0)
    }

    /// A number or a truth value is also taken in quotes.
    fn scalar<T: std::str::FromStr>(self, what: &str) -> Result<T, Error> {
        let parsed = match self.0 {
            Value::NumberLit(number) => number.value.trim_end_matches(".0").parse().ok(),
            Value::BooleanLit(truth) => truth.value.to_string().parse().ok(),
            Value::StringLit(text) => text.value.trim().to_lowercase().parse().ok(),
            _ => None,
        };
        parsed.ok_or_else(|| self.expected(what))
    }

    fn text(self) -> Result<&'a str, Error> {
        match self.0 {
            Value::StringLit(text) => Ok(&text.value),
            _ => Err(self.expected("text in quotes")),
        }
    }
}

impl<'de> IntoDeserializer<'de, Error> for Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Node<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let visited: Result<_, Error> = match self.0 {
            Value::NumberLit(_) => visitor.visit_u64(self.scalar("text in quotes")?),
            Value::BooleanLit(truth) => visitor.visit_bool(truth.value),
            _ => visitor.visit_str(self.text()?),
        };
        visited.map_err(|error| error.at(self.0))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.text()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.scalar("`true` or `false`")?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u32(self.scalar("a whole number, 0 or more")?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u64(self.scalar("a whole number, 0 or more")?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.scalar("a number")?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    /// A single value stands for a list of one.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let elements = match self.0 {
            Value::Array(array) => array.elements.as_slice(),
            Value::StringLit(_) | Value::NumberLit(_) | Value::Object(_) => {
                std::slice::from_ref(self.0)
            }
            _ => return Err(self.expected("a list")),
        };
        visitor.visit_seq(SeqDeserializer::new(elements.iter().map(Node)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Value::Object(object) = self.0 else {
            return Err(self.expected("an object: `{ … }`"));
        };
        let entries = Entries { props: &object.properties, next: 0 };
        visitor.visit_map(entries).map_err(|error| error.at(self.0))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let value = self.text()?.trim().to_lowercase();
        visitor.visit_enum(StrDeserializer::<Error>::new(&value)).map_err(|error| error.at(self.0))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 char str bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct identifier ignored_any
    }
}

struct Entries<'a> {
    props: &'a [ObjectProp<'a>],
    next: usize,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        let Some(prop) = self.props.get(self.next) else {
            return Ok(None);
        };
        let key = prop.name.as_str();
        if self.props[..self.next].iter().any(|earlier| earlier.name.as_str() == key) {
            let message = format!("the key `{key}` is repeated");
            return Err(Error::hinted(message, "merge the two, or remove one").at(&prop.name));
        }
        seed.deserialize(StrDeserializer::<Error>::new(key))
            .map(Some)
            .map_err(|error| error.at(&prop.name))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        self.next += 1;
        seed.deserialize(Node(&self.props[self.next - 1].value))
    }
}
