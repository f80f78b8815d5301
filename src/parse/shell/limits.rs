//! The limits that keep any line from crashing or stalling the hook.

use std::fmt;

pub const MAX_BYTES: usize = 1 << 20;
/// Groups, loops, substitutions and inner shells, counted together. The recursion that this allows
/// fits a 1 MiB stack, as Windows gives the main thread, even in a debug build.
pub const MAX_DEPTH: usize = 48;
/// Words and operators. A heredoc or a quoted string is one word, however long it is.
const MAX_TOKENS: usize = 50_000;
/// Roughly in bytes handled. Loops and variables can make a short line expand without end.
const MAX_WORK: usize = 16 * MAX_BYTES;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unreadable {
    TooLong,
    TooDeep,
    Syntax(String),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLong => {
                write!(f, "it is longer than {} MiB or {MAX_TOKENS} words", MAX_BYTES >> 20)
            }
            Self::TooDeep => write!(f, "it nests more than {MAX_DEPTH} levels deep"),
            Self::Syntax(problem) => write!(f, "it does not parse: {problem}"),
        }
    }
}

/// What one line has used so far, inner shells included.
#[derive(Default)]
pub struct Budget {
    depth: usize,
    tokens: usize,
    work: usize,
}

impl Budget {
    pub fn descend(&mut self) -> Result<(), Unreadable> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    pub fn count_token(&mut self) -> Result<(), Unreadable> {
        self.tokens += 1;
        if self.tokens > MAX_TOKENS {
            return Err(Unreadable::TooLong);
        }
        Ok(())
    }

    pub fn spend(&mut self, work: usize) -> Result<(), Unreadable> {
        self.work += work;
        if self.work > MAX_WORK {
            return Err(Unreadable::TooLong);
        }
        Ok(())
    }

    /// Runs `attempt` and comes back to the present depth, also if it gave up half-way down.
    pub fn keeping_depth<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth;
        let result = attempt(self);
        self.depth = depth;
        result
    }
}
