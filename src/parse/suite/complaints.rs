//! What a failing command complains of, in a form that is the same on another tree and in another
//! folder.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::strip_colour;
use crate::parse::patterns::pattern;

const MOST_KINDS: usize = 5_000;
const MOST_BYTES: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Complaints {
    /// How often each line occurred, with `#` for its numbers.
    lines: BTreeMap<String, usize>,
    is_cut: bool,
}

impl Complaints {
    /// `root` is the folder that the command's paths begin with.
    pub fn line(&mut self, line: &str, root: &str) {
        self.is_cut |= self.lines.len() >= MOST_KINDS;
        if self.is_cut {
            return;
        }
        let line = strip_colour(line).replace(root, "");
        let line = pattern!(r"0x[[:xdigit:]]+|[0-9]+")
            .replace_all(&line[..line.floor_char_boundary(MOST_BYTES)], "#");
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if !is_noise(&line) {
            *self.lines.entry(line).or_default() += 1;
        }
    }

    /// Tests print much besides, and more of it as tests are added.
    pub fn only_errors(mut self) -> Self {
        let error =
            pattern!(r"(?i-u)error|fail|panic|exception|cannot|undefined|warn|\.\w+[:(]#|^E ");
        self.lines.retain(|line, _| error.is_match(line));
        self
    }

    /// A silent failure cannot be told from another.
    pub fn say_something(&self) -> bool {
        !self.is_cut && !self.lines.is_empty()
    }

    pub fn kinds(&self) -> usize {
        self.lines.len()
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.keys().map(String::as_str)
    }

    pub fn mention(&self, text: &str) -> bool {
        self.lines.keys().any(|line| line.contains(text))
    }

    /// One for each occurrence of each line.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.lines.iter().flat_map(|(line, count)| {
            (0..*count.min(&MOST_KINDS)).map(move |nth| format!("{nth} {line}"))
        })
    }

    /// Whether it is known that all of these were among the `earlier` ones.
    pub fn are_among(&self, earlier: &Self) -> bool {
        let is_old = |(line, count): (&String, &usize)| {
            earlier.lines.get(line).is_some_and(|earlier| earlier >= count)
        };
        self.say_something() && self.lines.iter().all(is_old)
    }
}

/// Progress, passes, quoted source and totals change with the code, while the complaints stay the
/// same.
fn is_noise(line: &str) -> bool {
    let progress = pattern!(
        r"^(?:\W*$|(?:Compiling|Checking|Finished|Running|Download(?:ed|ing)|Updating|Locking|Adding|Blocking|Fresh) ",
        r"|(?:ok|PASS|--- PASS:|=== RUN|# Subtest:|[✓✔]) |[>|]? ?#? ?[|│]|# [-+] |warning: build failed)",
        r"|\bPASSED\b|\.\.\. ok$",
    );
    let total = pattern!(
        r"# (?:previous |source |fixable|hidden )?(?:error|warning|problem|issue|offen[cs]e|file|test|passed|failed|fix|with)",
        r"|# ?[mµ]?s\b",
    );
    progress.is_match(line) || (total.is_match(line) && !pattern!(r"\.\w+[:(]#").is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(output: &str, root: &str) -> Complaints {
        let mut complaints = Complaints::default();
        output.lines().for_each(|line| complaints.line(line, root));
        complaints
    }

    const UNUSED: &str =
        "F401 `os` imported but unused\n --> /copy/a.py:1:8\n  |\n1 | import os\n  |        ^^\n";

    #[test]
    fn a_complaint_is_the_same_on_another_line_and_in_another_folder() {
        let earlier = read(
            &format!("Compiling a v1\n{UNUSED}b.py:2: too long\nFound 2 errors in 1.2s"),
            "/copy",
        );
        let moved = UNUSED
            .replace("/copy/a.py:1", "/project/a.py:70")
            .replace("import os", "import os, re");
        assert!(read(&format!("{moved}Found 1 error in 80ms"), "/project").are_among(&earlier));
    }

    #[test]
    fn another_complaint_one_more_of_the_same_or_silence_is_not_known_to_be_old() {
        let earlier = read(UNUSED, "/copy");
        for output in [
            UNUSED.replace("`os`", "`re`"),
            UNUSED.replace("a.py", "b.py"),
            UNUSED.repeat(2),
            "3 errors".into(),
        ] {
            assert!(!read(&output, "/copy").are_among(&earlier), "{output}");
        }
    }
}
