//! The body of a heredoc, which starts on the line after its operator.

use super::Part;
use super::lexer::Lexer;
use crate::parse::shell::limits::Unreadable;

pub struct Heredoc {
    /// The word that is waiting for the body.
    pub slot: usize,
    pub delimiter: String,
    pub is_quoted: bool,
    pub strips_tabs: bool,
}

impl Lexer<'_> {
    pub fn heredoc(
        &mut self,
        heredoc: &Heredoc,
        is_substitution: bool,
    ) -> Result<Vec<Part>, Unreadable> {
        let body = self.heredoc_body(heredoc, is_substitution);
        self.budget.spend(body.len())?;
        if heredoc.is_quoted { Ok(vec![Part::Quoted(body)]) } else { self.expansions_in(&body) }
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc, is_substitution: bool) -> String {
        let mut body = String::new();
        while self.peek().is_some() {
            let start = body.len();
            while heredoc.strips_tabs && self.eat("\t") {}
            let line_start = self.at;
            loop {
                let line = self.rest().split('\n').next().unwrap_or("");
                self.at += line.len();
                let backslashes = line.len() - line.trim_end_matches('\\').len();
                let continues = self.eat("\n") && !heredoc.is_quoted && backslashes % 2 == 1;
                body.push_str(&line[..line.len() - usize::from(continues)]);
                if !continues {
                    break;
                }
            }
            let tail = body[start..].strip_prefix(&heredoc.delimiter);
            // In a substitution, bash also takes `EOF)` as the end.
            let closes = is_substitution
                && tail.is_some_and(|tail| tail.contains(')'))
                && self.source[line_start..].starts_with(&heredoc.delimiter);
            if closes {
                self.at = line_start + heredoc.delimiter.len();
            }
            if closes || tail == Some("") {
                body.truncate(start);
                break;
            }
            body.push('\n');
        }
        body
    }
}
