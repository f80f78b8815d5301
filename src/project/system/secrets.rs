//! Masking, with the secrets that this process has come across.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::parse::suite::strip_colour;
use crate::report::secrets::{self, Known};
use crate::rules::workflow::Workflow;

/// How much a [`Masking`] holds back while it waits for the end of a line or of a private key.
const MOST_HELD: usize = 256 << 10;

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(|| {
    let mut known = Known::default();
    for (name, value) in std::env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && secrets::is_in_variable(name, value)
        {
            known.add(value);
        }
    }
    Mutex::new(known)
});

fn known() -> MutexGuard<'static, Known> {
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, the secrets in `text` are masked wherever they stand.
pub fn remember(text: &str) {
    known().learn(text);
}

pub fn remember_these<'a>(secrets: impl IntoIterator<Item = &'a str>) {
    let mut known = known();
    secrets.into_iter().for_each(|secret| known.add(secret));
}

/// The remembered secrets that this process has had to mask.
pub fn met() -> BTreeSet<String> {
    known().met().clone()
}

pub fn mask(text: &str) -> String {
    known().mask(text)
}

/// A workflow that masking would break stays as it is. Its author has put it in the work tree
/// anyway.
pub fn mask_workflow(source: &str) -> String {
    let masked = mask(source);
    if masked == source || Workflow::parse_pinned(&masked).is_ok() {
        masked
    } else {
        source.to_owned()
    }
}

/// `value` with each of its strings masked.
pub fn masked<T: Serialize + DeserializeOwned>(value: &T) -> Result<T> {
    read_back(&masked_record(value)?)
}

/// By way of bytes, since `from_value` or `from_str` would compile a second reader for every stored type.
fn read_back<T: DeserializeOwned>(value: &Value) -> Result<T> {
    Ok(serde_json::from_slice(&serde_json::to_vec(value)?)?)
}

/// The same as JSON, which can be read as a `T` again even if someone's password is the name of a
/// field or a status.
pub fn masked_record<T: Serialize + DeserializeOwned>(record: &T) -> Result<Value> {
    let plain = serde_json::to_value(record)?;
    let masked = mask_value(plain.clone(), Spare::Nothing);
    let is_whole = || {
        read_back::<T>(&masked)
            .is_ok_and(|read| serde_json::to_value(read).is_ok_and(|read| read == masked))
    };
    Ok(if masked == plain || is_whole() { masked } else { mask_value(plain, Spare::Names) })
}

/// For output, which nothing reads back.
pub fn masked_json(value: &impl Serialize) -> Result<Value> {
    Ok(mask_value(serde_json::to_value(value)?, Spare::Fields))
}

/// Which strings stay as they are, of those that look like `a_name`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spare {
    Nothing,
    Fields,
    Names,
}

pub fn mask_value(mut value: Value, spare: Spare) -> Value {
    // A later string may be the one that shows a word to be a secret.
    for_each_text(&mut value, spare, &|text| remember(text));
    for_each_text(&mut value, spare, &|text| *text = mask(text));
    value
}

fn for_each_text(value: &mut Value, spare: Spare, change: &dyn Fn(&mut String)) {
    let is_name = |text: &str| text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    match value {
        Value::String(text) if spare != Spare::Names || !is_name(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_text(item, spare, change)),
        Value::Object(entries) => {
            for (mut key, mut item) in std::mem::take(entries) {
                // A map may have a test's name or a line of output as its key.
                if spare == Spare::Nothing || !is_name(&key) {
                    change(&mut key);
                }
                for_each_text(&mut item, spare, change);
                entries.insert(key, item);
            }
        }
        _ => {}
    }
}

/// Output as a program wrote it, or None if it holds no secret.
pub fn mask_output(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bytes);
    // A colour may begin between a secret and the words that give it away.
    let plain = strip_colour(&text);
    let masked = mask(&plain);
    (masked != plain).then_some(masked)
}

/// Masks what is written through it, however that is divided into writes. Dropping it writes the
/// last of it.
pub struct Masking<W: Write> {
    inner: W,
    held: Vec<u8>,
}

impl<W: Write> Masking<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, held: Vec::new() }
    }

    fn release(&mut self, length: usize) -> io::Result<()> {
        let bytes: Vec<u8> = self.held.drain(..length).collect();
        self.inner
            .write_all(mask_output(&bytes).as_ref().map_or(&bytes, |masked| masked.as_bytes()))
    }
}

fn ends_in_private_key(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    text.rsplit_once("-----BEGIN")
        .is_some_and(|(_, rest)| rest.contains("PRIVATE KEY") && !rest.contains("-----END"))
}

impl<W: Write> Write for Masking<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let before = self.held.len();
        self.held.extend_from_slice(bytes);
        let line_end = bytes.iter().rposition(|byte| *byte == b'\n').map(|at| before + at + 1);
        if self.held.len() > MOST_HELD {
            let word_end =
                || self.held.iter().rposition(|byte| b" ,".contains(byte)).map(|at| at + 1);
            self.release(line_end.or_else(word_end).unwrap_or(self.held.len()))?;
        } else if let Some(end) = line_end
            && !ends_in_private_key(&self.held[..end])
        {
            self.release(end)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.release(self.held.len())?;
        self.inner.flush()
    }
}

impl<W: Write> Drop for Masking<W> {
    fn drop(&mut self) {
        // Whoever needs to hear of a failure flushes first.
        self.flush().ok();
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::Masking;

    #[test]
    fn output_is_masked_however_it_is_divided() {
        let output = "ok\ntoken=\x1b[31mq1w2e3r4t5y6\x1b[0m\n-----BEGIN PRIVATE KEY-----\nMIIEowIBAAKCAQEAmadeUp\nabcd\n\
            -----END PRIVATE KEY-----\nlast --password sesame";
        let expected = "ok\ntoken=[masked]\n-----BEGIN PRIVATE KEY-----\n[masked]\n-----END PRIVATE KEY-----\nlast --password [masked]";
        for size in 1..output.len() {
            let mut written = Vec::new();
            let mut masking = Masking::new(&mut written);
            output.as_bytes().chunks(size).for_each(|chunk| masking.write_all(chunk).unwrap());
            drop(masking);
            assert_eq!(String::from_utf8(written).unwrap(), expected, "{size}");
        }
    }
}
