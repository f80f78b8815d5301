//! When an argument that cannot be told may be more than a file name.
//!
//! `sed -n 1p "$f"` is an everyday read, yet it would write if `$f` were `-i`. Such a value is
//! taken for data, unless the line itself handles text that could make it an option or a piece of
//! a program, as in `sed s/a/b/ f $(echo -i)`.

use crate::parse::shell::command::{Command, Effect};
use crate::parse::shell::programs::Exposure;

#[derive(Default)]
pub struct Suspicion {
    has_option: bool,
    has_code: bool,
    /// Commands, by index, whose verdict rests on an unknown value being data.
    exposed: Vec<(usize, Exposure)>,
}

impl Suspicion {
    /// Notes text that may come back through a variable, a substitution or `xargs`.
    pub fn plant(&mut self, text: &str) {
        let is_option = |token: &str| {
            let name = token.strip_prefix("--").or(token.strip_prefix('-'));
            name.is_some_and(|name| {
                name.starts_with(|c: char| c.is_ascii_alphabetic() || "%$\\".contains(c))
            })
        };
        let mut tokens = text.split([' ', '\t', '\n', ',', '{', '=', ':', '\'', '"']);
        self.has_option = self.has_option || text == "-" || tokens.any(is_option);
        self.has_code =
            self.has_code || text.trim().contains([' ', '\n', ';', '|', '>', '(', '&', '`']);
    }

    pub fn expose(&mut self, index: usize, exposure: Exposure) {
        if exposure != Exposure::None {
            self.exposed.push((index, exposure));
        }
    }

    pub fn forget_from(&mut self, index: usize) {
        while self.exposed.pop_if(|(exposed, _)| *exposed >= index).is_some() {}
    }

    /// Done last, since in a loop or a function the text may be planted after its use.
    pub fn settle(&self, commands: &mut [Command]) {
        for &(index, exposure) in &self.exposed {
            if (self.has_option || (self.has_code && exposure == Exposure::Code))
                && let Some(command) = commands.get_mut(index)
                && command.effect == Effect::Reads
            {
                command.effect = Effect::Opaque;
            }
        }
    }
}

/// Bash runs the substitution in `a[$(cmd)]` whenever such text is used as a number or a name.
pub fn hides_command(text: &str) -> bool {
    text.split_once('[')
        .is_some_and(|(_, subscript)| subscript.contains("$(") || subscript.contains('`'))
}
