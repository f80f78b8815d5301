//! Parting a program's arguments into options and operands, as `getopt_long` would.

use super::table::lists;
use super::value::Value;

#[derive(Default)]
pub struct Options<'a> {
    flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a Value>,
    /// How many operands stand before `--`, if it is there.
    pub separator: Option<usize>,
}

struct Flag<'a> {
    is_long: bool,
    /// Without its dashes.
    name: &'a str,
    value: Option<Attached<'a>>,
}

/// An option's value: an argument, and how many of its bytes belong to the option.
type Attached<'a> = (&'a Value, usize);

impl<'a> Options<'a> {
    /// `valued` lists the options that take a value. One written `-i=` takes it only if attached.
    pub fn parse(arguments: &'a [Value], valued: &str) -> Self {
        let mut options = Self::default();
        let mut rest = arguments;
        while let Some((argument, tail)) = rest.split_first() {
            rest = tail;
            if argument.text == "--" {
                options.separator = Some(options.operands.len());
                options.operands.extend(rest);
                break;
            } else if is_option(&argument.text) {
                rest = options.read(argument, rest, valued);
            } else {
                options.operands.push(argument);
            }
        }
        options
    }

    /// Reads only the options before the first operand, and returns what is left.
    pub fn leading(arguments: &'a [Value], valued: &str) -> (Self, &'a [Value]) {
        let mut options = Self::default();
        let mut rest = arguments;
        while let Some((argument, tail)) = rest.split_first() {
            if argument.text == "--" {
                return (options, tail);
            } else if !is_option(&argument.text) {
                break;
            }
            rest = options.read(argument, tail, valued);
        }
        (options, rest)
    }

    /// Whether one of `names` may be given, abbreviations included. For options that do harm.
    pub fn may_have(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| flag.abbreviates(names))
    }

    /// Whether one of `names` is certainly given. For options that prevent harm.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| {
            flag.is_in(names) && flag.value.is_none_or(|(value, at)| !is_denial(&value.text[at..]))
        })
    }

    pub fn has_only(&self, names: &str) -> bool {
        self.flags.iter().all(|flag| flag.is_in(names))
    }

    pub fn values(&self, names: &str) -> Vec<Value> {
        let named = self.flags.iter().filter(|flag| flag.abbreviates(names));
        named
            .filter_map(|flag| flag.value)
            .map(|(value, at)| if at == 0 { value.clone() } else { value.after(at) })
            .collect()
    }

    pub fn value(&self, names: &str) -> Option<Value> {
        self.values(names).pop()
    }

    pub fn operand_texts(&self) -> Vec<&'a str> {
        self.operands.iter().map(|value| value.text.as_str()).collect()
    }

    fn read(&mut self, argument: &'a Value, rest: &'a [Value], valued: &str) -> &'a [Value] {
        let text = argument.text.as_str();
        let next = rest.first().map(|value| (value, 0));
        let after_next = rest.get(1..).unwrap_or(rest);
        if let Some(long) = text.strip_prefix("--") {
            let (name, attached) = match long.split_once('=') {
                Some((name, _)) => (name, Some((argument, name.len() + 3))),
                None => (long, None),
            };
            let mut flag = Flag { is_long: true, name, value: attached };
            // What looks like an abbreviation may be another option's full name, so the next
            // argument counts both as its value and by itself.
            if attached.is_none() && flag.abbreviates(valued) {
                flag.value = next;
            }
            self.flags.push(flag);
            return if attached.is_none() && lists(valued, text) { after_next } else { rest };
        }
        // No real cluster is longer than the alphabet, and repeats add nothing.
        let first = self.flags.len();
        for (at, letter) in text.char_indices().skip(1) {
            let end = at + letter.len_utf8();
            let name = &text[at..end];
            if !letter.is_ascii() || self.flags[first..].iter().any(|flag| flag.name == name) {
                continue;
            }
            let attached = (end < text.len()).then_some((argument, end));
            let entry = valued.split_ascii_whitespace().find_map(|entry| {
                entry.strip_prefix('-')?.strip_prefix(name).filter(|mark| matches!(*mark, "" | "="))
            });
            let (value, rest) = match entry {
                Some("") if attached.is_none() => (next, after_next),
                Some(_) => (attached, rest),
                None => (None, rest),
            };
            self.flags.push(Flag { is_long: false, name, value });
            if entry.is_some() {
                return rest;
            }
        }
        rest
    }
}

impl Flag<'_> {
    fn is_in(&self, names: &str) -> bool {
        self.peers(names).any(|name| name == self.name)
    }

    fn abbreviates(&self, names: &str) -> bool {
        !self.name.is_empty() && self.peers(names).any(|name| name.starts_with(self.name))
    }

    /// The names of the same kind, long or short, without their dashes.
    fn peers<'n>(&self, names: &'n str) -> impl Iterator<Item = &'n str> {
        let is_long = self.is_long;
        names.split_ascii_whitespace().filter_map(move |name| match name.strip_prefix("--") {
            Some(long) => is_long.then_some(long),
            None if is_long => None,
            None => name.strip_prefix('-'),
        })
    }
}

pub fn is_option(text: &str) -> bool {
    text.len() > 1 && text.starts_with('-')
}

/// `--dry-run=none` and `--check=false` switch the option off.
fn is_denial(value: &str) -> bool {
    matches!(value, "false" | "none" | "no" | "0")
}
