//! The steps file: agnt lists the steps, and the agent puts its proofs under them, in whatever
//! Markdown it likes.

use std::collections::BTreeMap;

use crate::parse::lists::{Item, markdown};
use crate::parse::patterns::pattern;
use crate::parse::suite::strip_colour;
use crate::rules::pages::script::Script;
use crate::rules::run::{Step, VerificationItem};

const HEADING: &str = "# Steps\n\n<!-- Where agnt asks for it, put a line under a step:\n";
pub const LEGEND: &str = "  test: NAME — a test for this step alone, which passes now and fails without the step
  run: COMMAND — a shell line that exits 0 now, and did not before. It may run the program, in a copy with no network
  page: /PATH, click \"LABEL\", type \"TEXT\" in \"LABEL\", shows \"TEXT\" — the same in a browser, if the workflow has an `app` check
  file: PATH contains `TEXT`, or gone: `TEXT` from GLOB — for a step that no test could show, such as a refactor
  check: committed (or pushed, pr, ci)
These prove nothing, and the user is told so: `word: WHY` (done or already so, but it cannot be shown), \
`skip: \"THE USER'S WORDS\"` (they took it back), `yours: WHAT` (only a person can do it), `blocked: WHY`.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    Test(String),
    Run(String),
    Page(Script),
    /// With no text, the file has only to have changed. A path with `*` means every match.
    File {
        path: String,
        text: Option<String>,
    },
    /// With no text, the files themselves are gone.
    Gone {
        text: Option<String>,
        glob: String,
    },
    Check(String),
    Word(String),
    Skip(String),
    Yours(String),
    Blocked(String),
    /// How to write it instead.
    Unreadable(&'static str),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProofLine {
    /// Without its markup.
    pub written: String,
    pub proof: Proof,
}

#[derive(Default)]
pub struct Sheet {
    /// By step number.
    pub lines: BTreeMap<usize, Vec<ProofLine>>,
    /// Those under the plan's verification items, by the item's number.
    pub verification: BTreeMap<usize, Vec<ProofLine>>,
    /// The verification items as the file lists them.
    pub items: Vec<VerificationItem>,
    /// The first line under a step that is no proof, which may have been meant as one.
    pub remarks: BTreeMap<usize, String>,
    /// The steps that follow the pinned ones without a gap.
    pub own_steps: Vec<Item>,
    /// Each reason for setting a list aside, with the step that it stands under.
    pub not_steps: Vec<(Option<usize>, String)>,
    /// It begins as agnt wrote it.
    pub is_agnts: bool,
    /// The highest number that has a line of its own.
    last_listed: usize,
}

pub fn head() -> String {
    format!("{HEADING}{LEGEND}\n-->\n\n")
}

/// `text` with the steps and the items that it does not list yet added at its end.
pub fn with_steps(text: Option<&str>, steps: &[Step], items: &[VerificationItem]) -> String {
    let mut text = text.map_or(head(), |text| format!("{}\n", text.trim_end()));
    let sheet = read(&text, steps);
    for step in steps.iter().skip(sheet.last_listed) {
        text += &format!("{}. {}\n", step.number, step.text);
    }
    let last_item = sheet.items.iter().map(|item| item.number).max().unwrap_or(0);
    if items.len() > last_item {
        text += "\n## Verification\n\n";
    }
    for item in items.iter().skip(last_item) {
        text += &format!("V{}. {}\n", item.number, item.text);
    }
    text
}

/// Whether agnt wrote `text` for steps other than these.
pub fn is_for_other_steps(text: &str, steps: &[Step]) -> bool {
    let mut ends = steps.first().into_iter().chain(steps.last());
    text.starts_with(HEADING) && (steps.is_empty() || ends.any(|step| !text.contains(&step.text)))
}

pub fn read(text: &str, steps: &[Step]) -> Sheet {
    let mut sheet = Sheet { is_agnts: text.starts_with(HEADING), ..Sheet::default() };
    let mut current = None;
    let mut item = None;
    let mut margin = None;
    let text = strip_colour(text);
    let text = pattern!(r"(?ms)^\s*<!--.*?-->").replace_all(&text, "");
    // Models put a whole file in a fence as often as they quote code in one, so only the fences go.
    for raw in text.lines().filter(|line| !markdown::is_fence(line)) {
        let indent = raw.replace('\t', "    ").chars().take_while(|c| c.is_whitespace()).count();
        let mut line = without_markup(raw);
        if let Some(found) = pattern!(r"^[*_]*V(\d{1,3})\b[*_]*(?:[.):]|\s|$)").captures(line) {
            item = found[1].parse().ok();
            let text = line[found.get_match().end()..].trim().to_owned();
            sheet.items.extend(item.map(|number| VerificationItem {
                number,
                text,
                ..VerificationItem::default()
            }));
            // The title is the plan's, and "Run: `npm start`" in it is no line of the agent's.
            continue;
        }
        if let Some((number, rest)) = numbered(line) {
            line = rest;
            if indent <= *margin.get_or_insert(indent) + 1 {
                item = None;
                current = sheet.open_step(number, rest, steps);
                line = beside_title(rest, steps.get(number.wrapping_sub(1)));
            }
        }
        match item {
            Some(number) => {
                sheet.verification.entry(number).or_default().extend(ProofLine::read(line))
            }
            None if line == "Verification" => {}
            None => sheet.take(current, line),
        }
    }
    sheet
}

/// Without the quote marks, arrows, hashes, bullets and boxes at its start.
fn without_markup(mut line: &str) -> &str {
    loop {
        line =
            &line[pattern!(r"^(?:\s|-?>|#+\s|→\s)*").find(line).map_or(0, |found| found.end())..];
        match markdown::bullet(line).or(markdown::after_box(line).map(|(_, rest)| rest)) {
            Some(rest) => line = rest,
            None => return line.trim_end(),
        }
    }
}

fn numbered(line: &str) -> Option<(usize, &str)> {
    let found =
        pattern!(r"^[*_]*(?:(?i-u:step)\s+(\d{1,4})\b[*_]*\s*[.):—–-]?|\(?(\d{1,4})[*_]*[.):](?:\s|[*_]|$))[*_]*\s*")
            .captures(line)?;
    let number = found.get(1).or(found.get(2))?.as_str().parse().ok()?;
    Some((number, without_markup(&line[found.get_match().end()..])))
}

/// A proof on the step's own line. The title itself may read like one: "test: cover the parser".
fn beside_title<'a>(line: &'a str, step: Option<&Step>) -> &'a str {
    let title = step.map_or("", |step| without_markup(&step.text));
    let rest = line.split_once(title).map_or(line, |(_, rest)| rest);
    let key = pattern!(
        r"(?:^|[—–→|(:-]\s*)([*_`]*(?:test|run|page|file|gone|check|word|skip|yours|blocked)[*_`]*:.*)"
    );
    match key.captures(rest).and_then(|found| found.get(1)) {
        Some(proof) if step.is_none() && proof.start() == 0 => "",
        Some(proof) if rest[..proof.start()].ends_with('(') => {
            proof.as_str().strip_suffix(')').unwrap_or(proof.as_str())
        }
        Some(proof) => proof.as_str(),
        None => "",
    }
}

impl Sheet {
    pub fn has_tried_items(&self) -> bool {
        self.verification.values().any(|lines| !lines.is_empty())
    }

    /// None for a number that is neither pinned nor the next.
    fn open_step(&mut self, number: usize, title: &str, steps: &[Step]) -> Option<usize> {
        let title = title.trim_matches(['*', ' ']);
        if number == steps.len() + self.own_steps.len() + 1 && !title.is_empty() {
            let title = title.strip_suffix(beside_title(title, None)).unwrap_or(title);
            let text = title.trim_end_matches([' ', '—', '–', '-', ':', '|', '→', '*']).to_owned();
            self.own_steps.push(Item::titled(text));
        }
        let is_known = (1..=steps.len() + self.own_steps.len()).contains(&number);
        if !is_known {
            return None;
        }
        self.last_listed = self.last_listed.max(number);
        Some(number)
    }

    fn take(&mut self, current: Option<usize>, line: &str) {
        let Some((key, value)) = key_and_value(line) else {
            if let Some(number) = current
                && !line.is_empty()
            {
                self.remarks.entry(number).or_insert_with(|| line.to_owned());
            }
            return;
        };
        if key == "not steps" {
            self.not_steps.extend((!value.is_empty()).then(|| (current, value.to_owned())));
            return;
        }
        let (key, range) = key.split_once(' ').unwrap_or((&key, ""));
        let line = ProofLine::new(key, value);
        let numbers = if range.is_empty() { Vec::from_iter(current) } else { numbers_in(range) };
        for number in numbers {
            self.lines.entry(number).or_default().push(line.clone());
        }
    }
}

impl Proof {
    /// Whether it speaks of every file that a glob matches.
    pub fn is_sweep(&self) -> bool {
        matches!(self, Self::Gone { .. })
            || matches!(self, Self::File { path, text: Some(_) } if path.contains('*'))
    }
}

impl ProofLine {
    /// One that stands alone.
    pub fn read(text: &str) -> Option<Self> {
        let (key, value) = key_and_value(text.trim())?;
        Some(Self::new(&key, value))
    }

    fn new(key: &str, value: &str) -> Self {
        Self { written: format!("{key}: {value}"), proof: proof(key, value) }
    }
}

/// Reads `3-9` and `3, 5`.
fn numbers_in(ranges: &str) -> Vec<usize> {
    let range = |found: regex::Captures| {
        let first: usize = found[1].parse().unwrap_or(0);
        first..=found.get(2).and_then(|last| last.as_str().parse().ok()).unwrap_or(first)
    };
    pattern!(r"(\d{1,3})(?:\s*[-–]\s*(\d{1,3}))?").captures_iter(ranges).flat_map(range).collect()
}

fn key_and_value(line: &str) -> Option<(String, &str)> {
    let keyed = pattern!(
        r"^(?:[*_]*(?i-u:proof|evidence)[*_]*:[*_]*\s*)?([*_`]*)",
        r"((?i-u:tests?|run|page|files?|gone|check|word|yours|blocked|not steps|skip(?:ped)?)(?: \d[\d ,–-]*)?)([*_`]*)\s*:(?:\*\*|__|[*_`]\s)?\s*",
    );
    let found = keyed.captures(line)?;
    let mut value = &line[found.get_match().end()..];
    // The markup that was opened before the key may close only at the end of the line.
    if !found[1].is_empty()
        && found[3].is_empty()
        && !found[0].trim_end().ends_with(['*', '_', '`'])
    {
        value = value.strip_suffix(&found[1]).unwrap_or(value);
    }
    let key = found[2]
        .to_ascii_lowercase()
        .replace("tests", "test")
        .replace("files", "file")
        .replace("skipped", "skip");
    Some((key, value.trim()))
}

fn proof(key: &str, value: &str) -> Proof {
    let bare = unquoted(value).to_owned();
    match key {
        _ if bare.is_empty() => Proof::Unreadable("put something after the colon"),
        "test" => Proof::Test(value.to_owned()),
        "run" => Proof::Run(leading_code(value).unwrap_or(value).to_owned()),
        "page" => Script::parse(value).map_or_else(Proof::Unreadable, Proof::Page),
        "file" => match pattern!(r"^(.+?)\s+(?:now )?(?:contains|has|includes):?\s+(.+)$")
            .captures(value)
        {
            Some(found) => {
                Proof::File { path: path(&found[1]), text: Some(quoted_text(&found[2])) }
            }
            None if bare.contains(' ') && bare == value => {
                Proof::Unreadable("write file: PATH contains `TEXT`")
            }
            None => Proof::File { path: path(value), text: None },
        },
        "gone" => match pattern!(r"^(.+)\s+(?:from|in)\s+(`[^`]+`|\S+(?:, \S+)*)$").captures(value)
        {
            Some(found) => {
                Proof::Gone { text: Some(quoted_text(&found[1])), glob: path(&found[2]) }
            }
            None if bare.contains(' ') => Proof::Unreadable("write gone: `TEXT` from GLOB"),
            None => Proof::Gone { text: None, glob: path(value) },
        },
        "check" => {
            Proof::Check(leading_code(value).unwrap_or(&bare).trim_end_matches('.').to_owned())
        }
        "word" => Proof::Word(bare),
        "skip" => Proof::Skip(
            pattern!(r#"["“](.+)["”]"#).captures(value).map_or(bare, |found| found[1].to_owned()),
        ),
        "yours" => Proof::Yours(bare),
        _ => Proof::Blocked(bare),
    }
}

/// What a `test:` line may mean, the likeliest first: one name, or several, or one and a remark.
pub fn test_names(value: &str) -> [Vec<&str>; 4] {
    let before_remark =
        pattern!(r"\s+(?:\(|[—–-]\s|in\s+\S+\.\w+$)").split(value).next().unwrap_or(value);
    [
        vec![unquoted(value)],
        value.split('`').skip(1).step_by(2).collect(),
        pattern!(r"\s*[,;]\s*(?:and )?|\s+and\s+").split(value).map(unquoted).collect(),
        vec![unquoted(before_remark)],
    ]
}

fn path(text: &str) -> String {
    unquoted(text).replace('\\', "/").trim_start_matches("./").to_owned()
}

fn quoted_text(text: &str) -> String {
    let whole = unquoted(text);
    if whole.len() < text.len() { whole } else { leading_code(text).unwrap_or(text) }.to_owned()
}

/// What stands in backticks before a remark.
fn leading_code(text: &str) -> Option<&str> {
    Some(text.strip_prefix('`')?.split_once('`')?.0).filter(|code| !code.is_empty())
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let pairs = [("**", "**"), ("``", "``"), ("`", "`"), ("\"", "\""), ("'", "'"), ("“", "”")];
    let inside = pairs.into_iter().find_map(|(open, close)| {
        let inside = text.strip_prefix(open)?.trim_end_matches('.').strip_suffix(close)?;
        (!inside.contains(close)).then_some((open, inside))
    });
    match inside {
        Some(("**", inside)) => unquoted(inside),
        Some(("``", inside)) => inside.trim(),
        Some((_, inside)) => inside,
        None => text,
    }
}
