//! Hands each line of one stream to the readers of all runners.

use super::coverage;
use super::runners::{Output, RUNNERS};
use super::tally::{Tally, Total};
use super::text::Printed;

pub struct Stream {
    total: Total,
    readers: Vec<Box<dyn Output>>,
}

impl Default for Stream {
    fn default() -> Self {
        let readers = RUNNERS.iter().map(|runner| (runner.reader)()).collect();
        Self { total: Total::default(), readers }
    }
}

impl Stream {
    pub fn line(&mut self, line: &str) {
        let text = line.trim_ascii_start();
        if text.is_empty() {
            return;
        }
        coverage::line(text, &mut self.total);
        // A probe says this of a runner whose own output would not show it.
        if let Some(rest) = text.strip_prefix("agnt: ")
            && let Some(runner) = rest.strip_suffix(" did not run to its end")
        {
            return self.total.add_unfinished(runner);
        }
        let printed = Printed { line, text, indent: line.len() - text.len() };
        if let Some(reader) = self.readers.iter_mut().find(|reader| reader.claims(printed)) {
            return reader.line(printed, &mut self.total);
        }
        for reader in &mut self.readers {
            reader.line(printed, &mut self.total);
        }
    }

    pub fn finish(mut self) -> Option<Tally> {
        for reader in &mut self.readers {
            reader.finish(&mut self.total);
        }
        self.total.into_tally()
    }
}
