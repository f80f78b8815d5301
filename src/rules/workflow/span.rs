//! A length of time as people write it: `90s`, `5m`, `1h 30m`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};

/// A length of time: `90s`, `5m`, `1h 30m`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, schemars::JsonSchema)]
pub struct Span(#[schemars(with = "String")] pub Duration);

/// Keeps every deadline inside what the clocks can add up.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

impl Span {
    pub const fn minutes(minutes: u64) -> Self {
        Self(Duration::from_secs(minutes * 60))
    }

    pub const fn millis(millis: u64) -> Self {
        Self(Duration::from_millis(millis))
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text == "0" {
            return Ok(Self(Duration::ZERO));
        }
        if text.parse::<f64>().is_ok() {
            return Err(format!("`{text}` has no unit; write \"{text}s\" or \"{text}m\""));
        }
        let parsed = text.to_lowercase().parse::<jiff::Span>().ok();
        let parsed = parsed
            .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
        match parsed.and_then(|signed| Duration::try_from(signed).ok()) {
            Some(duration) if duration <= LONGEST => Ok(Self(duration)),
            Some(_) => Err(format!("`{text}` is longer than a year")),
            None => Err(format!(
                "`{text}` is not a length of time such as \"90s\", \"5m\" or \"1h 30m\""
            )),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs();
        match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
            (0, 0, 0) => write!(out, "{}ms", self.0.as_millis()),
            (0, 0, seconds) => write!(out, "{seconds}s"),
            (0, minutes, 0) => write!(out, "{minutes}m"),
            (0, minutes, seconds) => write!(out, "{minutes}m {seconds}s"),
            (hours, 0, _) => write!(out, "{hours}h"),
            (hours, minutes, _) => write!(out, "{hours}h {minutes}m"),
        }
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SpanVisitor)
    }
}

struct SpanVisitor;

impl de::Visitor<'_> for SpanVisitor {
    type Value = Span;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a length of time such as \"90s\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Span, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Span, E> {
        self.visit_str(&number.to_string())
    }
}
