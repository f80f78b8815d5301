//! Mocha: `N passing`, the counts after it, and then the numbered failures.

use super::*;

pub const RUNNER: Runner = Runner::read_by::<Mocha>();

const MAX_TITLE_BYTES: usize = 1_000;

#[derive(Default)]
struct Mocha {
    /// The last line was one of the closing counts.
    counting: bool,
    /// How many failures are listed after the counts, and how many of them have been read.
    failures: u64,
    listed: u64,
    /// A failure's title takes a line per suite, and ends with a colon.
    title: Option<String>,
}

impl Output for Mocha {
    fn line(&mut self, Printed { indent, text, .. }: Printed, total: &mut Total) {
        let counting = take(&mut self.counting);
        if let Some(title) = self.title.take() {
            self.extend_title(title + " ", text, total);
        } else if text.starts_with("Exception during run: ") {
            total.add_broken();
        } else if text.starts_with("Error: No test files found") {
            total.seen();
        } else if indent != 2 {
            // Everything else of Mocha's own stands two columns in.
        } else if let Some((count, label)) = counted(text) {
            match label {
                "pending" if counting => total.seen().count(Skip, count),
                "failing" if counting => {
                    total.seen().count(Fail, count);
                    self.failures = count;
                }
                _ if before_duration(label) == Some("passing") => {
                    total.seen().count(Pass, count);
                    *self = Self::default();
                }
                _ => return,
            }
            self.counting = true;
        } else if self.listed < self.failures
            && let Some((position, rest)) = number(text)
            && position == self.listed + 1
            && let Some(title) = rest.strip_prefix(") ")
        {
            self.listed = position;
            self.extend_title(String::new(), title, total);
        }
    }
}

impl Mocha {
    fn extend_title(&mut self, mut title: String, part: &str, total: &mut Total) {
        title.push_str(part);
        if title.ends_with(':') || title.len() > MAX_TITLE_BYTES {
            if title.contains("\" hook") {
                total.trouble("a hook failed, so Mocha left out the tests after it");
            }
            total.seen().name(title.strip_suffix(':').unwrap_or(&title));
        } else {
            self.title = Some(title);
        }
    }
}
