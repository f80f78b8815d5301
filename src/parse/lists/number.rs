//! The ways in which people number a step.

const STEP_WORDS: [&str; 8] =
    ["step", "schritt", "étape", "paso", "passo", "шаг", "步骤", "ステップ"];
const TASK_WORDS: [&str; 10] =
    ["task", "fix", "todo", "aufgabe", "tâche", "tarea", "tarefa", "задача", "任务", "タスク"];
const GROUP_WORDS: [&str; 10] =
    ["phase", "part", "stage", "milestone", "chunk", "wave", "fase", "этап", "阶段", "フェーズ"];
const OTHER_WORDS: [&str; 6] = ["change", "bug", "issue", "item", "feature", "commit"];
const CJK_DIGITS: &str = "一二三四五六七八九";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Numbering {
    Digits,
    Letters,
    Roman,
    /// The word before the number.
    Named(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Number {
    pub numbering: Numbering,
    /// Of `2.3`, this is 3, and the depth is 2.
    pub value: u32,
    pub depth: usize,
    /// Logs, initials and versions are also written this way.
    pub is_ambiguous: bool,
}

impl Number {
    pub fn is_step(self) -> bool {
        matches!(self.numbering, Numbering::Named(word) if STEP_WORDS.contains(&word))
            || self.is_task()
    }

    pub fn is_task(self) -> bool {
        matches!(self.numbering, Numbering::Named(word) if TASK_WORDS.contains(&word))
    }

    pub fn is_group(self) -> bool {
        matches!(self.numbering, Numbering::Named(word) if GROUP_WORDS.contains(&word))
    }

    pub fn follows(self, earlier: Self) -> bool {
        (self.numbering, self.depth, self.value)
            == (earlier.numbering, earlier.depth, earlier.value + 1)
    }
}

/// `Step 3:`, `Task #2.1 -`, `Fix A:` or `第三步`.
pub fn read_named(text: &str) -> Option<(Number, &str)> {
    if let Some(rest) = text.strip_prefix('第') {
        let (number, rest) = read_digits(rest).or_else(|| read_cjk(rest))?;
        let rest = rest.strip_prefix('步')?;
        let number = Number { numbering: Numbering::Named("步骤"), ..number };
        return Some((number, after_separator(rest).unwrap_or(rest)));
    }
    let (written, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic())?);
    let written = written.to_lowercase();
    let mut words = STEP_WORDS.iter().chain(&TASK_WORDS).chain(&GROUP_WORDS).chain(&OTHER_WORDS);
    let word = words.find(|word| **word == written)?;
    let rest = rest.trim_start().trim_start_matches('#');
    let (number, rest) = read_digits(rest).or_else(|| read_letter(rest))?;
    let rest = rest.strip_prefix(|c: char| c.is_ascii_lowercase()).unwrap_or(rest);
    let number = Number { numbering: Numbering::Named(word), is_ambiguous: false, ..number };
    if let Some(title) = after_separator(rest.trim_start()) {
        return Some((number, title));
    }
    // `Fix 3 bugs` and `Step 2 failed` are sentences.
    let is_title =
        rest.starts_with(char::is_whitespace) && !rest.trim_start().starts_with(char::is_lowercase);
    let is_label = rest.is_empty() || rest.starts_with("**") || (is_title && *word != "fix");
    is_label.then_some((number, rest))
}

/// `U3.`, which numbers only a heading. In a list such an id mostly marks a requirement.
pub fn read_id(text: &str) -> Option<(Number, &str)> {
    let (number, rest) = read_digits(text.strip_prefix(|c: char| c.is_ascii_uppercase())?)?;
    Some((Number { numbering: Numbering::Named("item"), ..number }, rest.strip_prefix(". ")?))
}

pub fn after_separator(text: &str) -> Option<&str> {
    let wide = text.strip_prefix(['：', '．', '、', '）', '，', '—']);
    let narrow = text.strip_prefix([':', '.', ')', '-', '–']);
    wide.or(narrow.filter(|rest| {
        rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || c == '*')
    }))
}

pub fn read_number(text: &str) -> Option<(Number, &str)> {
    if let Some(found) = read_symbol(text) {
        return Some(found);
    }
    let inner = text.strip_prefix(['(', '（', '[', '#']).unwrap_or(text);
    let (number, rest) =
        read_digits(inner).or_else(|| read_cjk(inner)).or_else(|| read_letter(inner))?;
    let is_letter = number.numbering != Numbering::Digits;
    let ambiguous = Number { is_ambiguous: true, ..number };
    if let Some(title) = rest.strip_prefix(['．', '、', '）', '。']) {
        return Some((number, title));
    }
    let closers = [
        "**.", "**)", ".)", ".-", "\\.", ".", ")", ":", "：", "]", "/", "-", " -", " –", " —",
        " .", " )",
    ];
    let Some(closer) = closers.into_iter().find(|closer| rest.starts_with(closer)) else {
        let is_marked = number.depth > 1 || text.starts_with('#');
        return (is_marked && rest.starts_with([' ', '\t', '\u{a0}', '*']))
            .then_some((ambiguous, rest));
    };
    let title = &rest[closer.len()..];
    let is_usual = matches!(closer, "." | ")" | "**." | "**)" | ".)" | "\\.");
    if title.starts_with(|c: char| c.is_whitespace() || c == '*') {
        let is_letter_list = is_usual || closer == "]";
        return (!is_letter || is_letter_list)
            .then_some((if is_usual { number } else { ambiguous }, title));
    }
    // `1.Add x` is an item. `1.txt`, `2-factor` and `e.g.` are words.
    let is_sentence = title.contains(' ') || !title.starts_with(|c: char| c.is_ascii_lowercase());
    let starts_word = title.starts_with(|c: char| c.is_alphabetic() || c == '`' || c == '[');
    let is_tight = matches!(closer, ")" | "：") || (!is_letter && matches!(closer, "." | ":"));
    (is_tight && starts_word && is_sentence).then_some((ambiguous, title))
}

fn plain(value: u32) -> Number {
    Number { numbering: Numbering::Digits, value, depth: 1, is_ambiguous: false }
}

/// `①` or `1️⃣`.
fn read_symbol(text: &str) -> Option<(Number, &str)> {
    let mut characters = text.chars();
    let first = characters.next()?;
    if ('①'..='⑳').contains(&first) {
        return Some((plain(first as u32 - '①' as u32 + 1), characters.as_str()));
    }
    let rest = characters.as_str().trim_start_matches('\u{fe0f}').strip_prefix('\u{20e3}')?;
    Some((plain(first.to_digit(10)?), rest))
}

fn digit(character: char) -> Option<u32> {
    match character {
        '０'..='９' => Some(character as u32 - '０' as u32),
        _ => character.to_digit(10),
    }
}

fn read_digits(text: &str) -> Option<(Number, &str)> {
    let mut rest = text;
    let mut depth = 1;
    loop {
        let (digits, after) =
            rest.split_at(rest.find(|c| digit(c).is_none()).unwrap_or(rest.len()));
        if !(1..=6).contains(&digits.chars().count()) || depth > 4 {
            return None;
        }
        match after.strip_prefix('.') {
            Some(next) if next.starts_with(|c| digit(c).is_some()) => {
                (rest, depth) = (next, depth + 1)
            }
            _ => {
                let value =
                    digits.chars().filter_map(digit).fold(0, |value, digit| value * 10 + digit);
                return Some((Number { depth, ..plain(value) }, after));
            }
        }
    }
}

fn read_cjk(text: &str) -> Option<(Number, &str)> {
    let rest = text.trim_start_matches(|c| c == '十' || CJK_DIGITS.contains(c));
    let numeral = &text[..text.len() - rest.len()];
    if !(1..=3).contains(&numeral.chars().count()) {
        return None;
    }
    let value = numeral.chars().fold(0, |value: u32, character| {
        match CJK_DIGITS.chars().position(|c| c == character) {
            Some(index) => value + index as u32 + 1,
            None => value.max(1) * 10,
        }
    });
    Some((plain(value), rest))
}

/// One letter, or a small Roman numeral. A lone `i`, `v` or `x` is a letter until `line` sees its
/// neighbours.
fn read_letter(text: &str) -> Option<(Number, &str)> {
    const ROMAN: [&str; 12] =
        ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"];
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let (numbering, value) = match &text[..text.len() - rest.len()] {
        letter if letter.len() == 1 => (Numbering::Letters, u32::from(letter.as_bytes()[0] & 0x1f)),
        word => (
            Numbering::Roman,
            ROMAN.iter().position(|numeral| numeral.eq_ignore_ascii_case(word))? as u32 + 1,
        ),
    };
    Some((Number { numbering, value, depth: 1, is_ambiguous: true }, rest))
}

/// The other reading of `i`, `v` and `x`.
pub fn as_roman(number: Number) -> Option<Number> {
    let value = match (number.numbering, number.value) {
        (Numbering::Letters, 9) => 1,
        (Numbering::Letters, 22) => 5,
        (Numbering::Letters, 24) => 10,
        _ => return None,
    };
    Some(Number { numbering: Numbering::Roman, value, ..number })
}
