//! Reads test counts and each test's result from what a test runner prints.
//!
//! Each runner has a small state machine that sees every line, since one command
//! (`make test`) may start several runners. Output in no known format gives no tally at all:
//! unknown is not zero.

mod build_errors;
mod case;
mod complaints;
mod coverage;
mod excerpt;
pub mod junit;
pub mod launch;
pub mod names;
pub mod probes;
mod results;
mod runners;
mod stream;
mod tally;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;

pub use self::build_errors::BuildErrors;
pub use self::case::{Case, Cases, Outcome};
pub use self::complaints::Complaints;
pub use self::excerpt::telling;

use self::stream::Stream;
pub use self::tally::Tally;
pub use self::text::strip_colour;

/// Workspace packages beyond this many share one stream, which keeps memory bounded.
const MAX_PACKAGES: usize = 512;
const MAX_PREFIX_BYTES: usize = 160;

/// Reads merged stdout and stderr, one line at a time, in bounded memory.
#[derive(Default)]
pub struct Reader {
    plain: Stream,
    /// pnpm and turbo interleave the lines of packages, so each prefix is read apart.
    packages: BTreeMap<String, Stream>,
}

impl Reader {
    /// Takes one line without its line ending. It may hold colour codes.
    pub fn line(&mut self, line: &str) {
        let line = strip_colour(line);
        let line = line.trim_ascii_end();
        if line.is_empty() {
            return;
        }
        let Some((prefix, rest)) = split_prefix(line) else {
            return self.plain.line(line);
        };
        if let Some(stream) = self.packages.get_mut(prefix) {
            stream.line(rest);
        } else if !names_a_test_task(prefix) && !announces_a_task(line, prefix, rest) {
            self.plain.line(line);
        } else if self.packages.len() < MAX_PACKAGES {
            self.packages.entry(prefix.into()).or_default().line(rest);
        } else {
            self.plain.line(rest);
        }
    }

    /// The sum over all runners, or `None` if no known format was seen.
    pub fn finish(self) -> Option<Tally> {
        std::iter::once(self.plain)
            .chain(self.packages.into_values())
            .filter_map(Stream::finish)
            .reduce(|mut total, tally| {
                total.add(tally);
                total
            })
    }
}

/// Splits what may be `DIR SCRIPT: ` or `DIR SCRIPT$ ` (pnpm) or `PACKAGE:TASK: ` (turbo) off a
/// line.
fn split_prefix(line: &str) -> Option<(&str, &str)> {
    let bytes = line.as_bytes();
    let mut spaces = 0;
    for (index, &byte) in bytes.iter().enumerate().take(MAX_PREFIX_BYTES) {
        match byte {
            b':' | b'$' if matches!(bytes.get(index + 1), None | Some(b' ')) => {
                return Some((&line[..index], line.get(index + 2..).unwrap_or_default()));
            }
            b' ' if index > 0 && spaces == 0 => spaces += 1,
            b'@' | b'/' | b'\\' | b'.' | b'_' | b'-' | b':' => {}
            _ if byte.is_ascii_alphanumeric() => {}
            _ => break,
        }
    }
    None
}

fn names_a_test_task(prefix: &str) -> bool {
    prefix
        .split_once([' ', ':'])
        .is_some_and(|(_, task)| task == "test" || task.starts_with("test:"))
}

/// A task of any other name is known by its first line, so that `DEBUG:root: …` is no prefix.
fn announces_a_task(line: &str, prefix: &str, rest: &str) -> bool {
    let by_pnpm = line[prefix.len()..].starts_with('$') && prefix.contains(' ');
    let by_turbo = ["cache miss, ", "cache hit, ", "cache bypass, "]
        .iter()
        .any(|start| rest.starts_with(start));
    by_pnpm || by_turbo
}
