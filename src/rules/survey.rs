//! The checks that `init` finds in a project, and what it leaves out.

/// Beyond this, nobody reads the workflow any more.
pub const MOST_PACKAGES: usize = 16;

/// In the order in which the checks are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    #[default]
    Tests,
    Types,
    Lint,
    Format,
    /// By `AGENTS.md` or `CLAUDE.md`, and none of the others.
    Required,
    Build,
    App,
}

/// A line of the project's own that checks something, and is not in the gate.
#[derive(Debug)]
pub struct LeftOut {
    pub command: String,
    pub dir: String,
    pub source: Option<String>,
    pub why: Why,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Why {
    NotInstalled(String),
    ActsOutside,
    Rewrites,
    DrivesABrowser,
    OtherTests,
    OtherBuild,
    NeedsTheNetwork,
    OnlyInCi,
    TooMany,
    /// Why there is no copy to run it in.
    NoTrials(String),
    NotTried,
}

/// A check to write.
#[derive(Debug, Default)]
pub struct Found {
    pub role: Role,
    pub choice: Choice,
    /// To try if `choice` does not work.
    pub others: Vec<Choice>,
    /// Empty at the root.
    pub dir: String,
    /// Of its package, if the project has several.
    pub label: Option<String>,
    /// Globs of the files of all other packages.
    pub foreign: Vec<String>,
    pub known_failures: Vec<String>,
    pub runs_in_copy: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Choice {
    pub command: String,
    /// The CI file that has it.
    pub source: Option<String>,
    /// Whether it can be expected to print results that agnt reads.
    pub is_readable: bool,
    pub missing_program: Option<String>,
    pub has_no_tests: bool,
}

/// What came of trying a command.
#[derive(Debug)]
pub enum Showing {
    Green {
        passed: u64,
    },
    /// With no results that agnt reads.
    ExitedZero,
    /// In a copy.
    Works {
        summary: String,
    },
    Red {
        passed: u64,
        failed: u64,
        names: Vec<String>,
        can_be_excused: bool,
    },
    NoTests,
    Broken {
        why: String,
        output: String,
    },
}

/// A package that gets no check.
#[derive(Debug)]
pub struct Gap {
    pub label: String,
    pub cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    NoCommand,
    OnlyInBrowser,
    NoTests,
    TooMany,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tests => "tests",
            Self::Types => "types",
            Self::Lint => "lint",
            Self::Format => "format",
            Self::Required => "required",
            Self::Build => "build",
            Self::App => "app",
        }
    }
}

impl Found {
    pub fn in_folder(self, dir: &str) -> Self {
        Self { dir: dir.to_owned(), label: (!dir.is_empty()).then(|| dir.to_owned()), ..self }
    }

    pub fn is_a_trial(&self) -> bool {
        self.runs_in_copy || self.role == Role::App
    }

    /// With the first choice, if there is one.
    pub fn new(role: Role, all: Vec<Choice>) -> Option<Self> {
        let mut choices = all.into_iter();
        let choice = choices.next()?;
        let others = choices.filter(|other| other.missing_program.is_none()).collect();
        Some(Self { role, choice, others, ..Self::default() })
    }
}
