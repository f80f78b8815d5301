//! The few kinds of step that are told by their words. The patterns are strict, and all else is a
//! change to the code.

use crate::parse::code::paths::is_test_path;
use crate::parse::patterns::pattern;
use crate::rules::run::{Step, StepSource};

/// Each comes after the one before.
pub const SHIPPING_CHECKS: [&str; 4] = ["committed", "pushed", "pr", "ci"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Code,
    /// New tests prove it, though they pass on the starting code.
    Tests,
    /// "Add tests": any new tests will do.
    AnyTests,
    /// Documentation or a comment may show it.
    Documentation,
    RunsChecks,
    /// It asks for nothing but what [`shipping`] finds.
    Ships,
}

pub struct Asks<'a> {
    pub step: &'a Step,
    pub kind: Kind,
}

impl Kind {
    /// For the report, so that a wrong guess can be seen.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Code => None,
            Self::Tests | Self::AnyTests => Some("asking for tests"),
            Self::Documentation => Some("asking for documentation"),
            Self::RunsChecks => Some("asking to run the checks"),
            Self::Ships => Some("asking to commit or ship"),
        }
    }

    pub fn is_for_tests(self) -> bool {
        matches!(self, Self::Tests | Self::AnyTests)
    }
}

impl<'a> Asks<'a> {
    pub fn of(step: &'a Step) -> Self {
        Self { step, kind: kind_of(&step.text) }
    }

    fn whole(&self) -> String {
        format!("{}\n{}", self.step.text, self.step.detail)
    }

    /// The words that may be paths, in its title and its detail.
    pub fn paths(&self) -> Vec<String> {
        paths_in(&self.whole())
    }

    /// The commands in backticks in its title.
    pub fn commands(&self) -> impl Iterator<Item = &'a str> {
        self.step.text.split('`').skip(1).step_by(2)
    }

    /// The functions that its title writes as `name(…)`. "fix(parser):" and "file(s)" are none.
    pub fn functions(&self) -> Vec<&'a str> {
        let calls =
            pattern!(r"([A-Za-z_][A-Za-z0-9_]+)\(([^()]*)\)([:!]?)").captures_iter(&self.step.text);
        calls
            .filter(|call| &call[2] != "s" && call[3].is_empty())
            .filter_map(|call| Some(call.get(1)?.as_str()))
            .collect()
    }

    /// Looser than [`shipping`], since it only spares the agent's own `check:` line a concern.
    pub fn may_ship(&self) -> bool {
        let words = pattern!(
            r"(?i-u)(?:^|, |\b(?:and|then|git) )(?:commit|push)\b|\b(?:committed|pushed)\b"
        );
        words.is_match(&self.step.text)
            || pattern!(r"\b(?:PR|CI|pull request)\b").is_match(&self.step.text)
    }

    /// Whether the person gave this very command under the step.
    pub fn gives_command(&self, command: &str) -> bool {
        let whole = self.whole();
        let stands_alone = |(start, _): (usize, &str)| {
            let before = pattern!(r"(?:^|[`>:$\n]|\b[Rr]un)[ \t]*$").is_match(&whole[..start]);
            before && pattern!(r"^\.?[ \t]*(?:$|[`<\n])").is_match(&whole[start + command.len()..])
        };
        // The agent wrote or chose the others.
        !matches!(self.step.source, StepSource::Agent | StepSource::Ticked | StepSource::Reader)
            && whole.match_indices(command).any(stands_alone)
    }
}

fn paths_in(text: &str) -> Vec<String> {
    let is_path = pattern!(
        r"[^.]\.[A-Za-z]\w{0,8}$|^\.\w|\w/\w|^(?:Makefile|Dockerfile|LICENSE|[Jj]ustfile)$"
    );
    let words = text.split(|c: char| c.is_whitespace() || "`'\"()<>,;*|@".contains(c));
    let paths = words.filter(|word| !word.contains("://")).filter_map(|word| {
        let path = word
            .trim_start_matches("./")
            .split(['#', ':'])
            .next()?
            .trim_end_matches(['.', '!', '?']);
        is_path.is_match(path).then(|| path.to_owned())
    });
    paths.collect()
}

fn kind_of(text: &str) -> Kind {
    let id = pattern!(r"^(?:[a-z]+-?\d+[\d.]*:?\s+|\[\w+\]\s+)*");
    let title = id.replace(&text.to_lowercase(), "").trim_end_matches(['.', '!', ' ']).to_owned();
    let runs_checks = pattern!(
        r"^(?:(?:re-?)?run|make sure(?: that)?)?(?: ?(?:the|all|full|and|tests?|suite|checks|lint\w*|still|pass(?:es)?|nothing(?: else)? breaks|`[^`]+`),?)+$"
    );
    let any_tests =
        pattern!(r"^(?:(?:add|write|update) (?:\w+ )?)?tests$|^cover (?:it|them|this) with tests$");
    let tests = pattern!(
        r"^(?:(?:add|write|update) (?:an? )?)?(?:unit |contract |integration |regression )?",
        r"tests?(?::| (?:for|of|that|covering)\b| \()"
    );
    let documentation = pattern!(
        r"^(?:document|describe|explain|mention)\b|\b(?:in|to) the (?:readme|changelog|docs)$",
        r"|^(?:(?:update|write|add|fix) (?:an? |the )?)?(?:docs|documentation|readme|changelog|docstrings?|typos?)",
        r"(?:$|:| (?:for|about|with|on|in|entry)\b| \()",
        r"|^(?:add|write|update) (?:an? |the )?(?:\w+ )?(?:note|section|usage|example)(?:$| about\b)",
    );
    let paths = paths_in(text);
    if clauses(&title).all(|clause| goal(clause).is_some()) && !title.is_empty() {
        Kind::Ships
    } else if runs_checks.is_match(&title)
        && pattern!(r"^(?:re-?)?run |(?:pass|passes|breaks)$").is_match(&title)
    {
        Kind::RunsChecks
    } else if any_tests.is_match(&title) {
        Kind::AnyTests
    } else if tests.is_match(&title)
        || (paths.len() == 1 && is_test_path(&paths[0]) && title.split(' ').count() <= 2)
    {
        Kind::Tests
    } else if documentation.is_match(&title) {
        Kind::Documentation
    } else {
        Kind::Code
    }
}

/// Those of [`SHIPPING_CHECKS`] that a whole clause of `text` asks for.
pub fn shipping(text: &str) -> Vec<&'static str> {
    let mut goals: Vec<&str> = clauses(&text.to_lowercase()).filter_map(goal).collect();
    goals.dedup();
    goals
}

fn clauses(text: &str) -> impl Iterator<Item = &str> {
    let pieces = pattern!(r"[,;&+\n]|[.!](?:\s|$)|\b(?:and|then|please)\b").split(text);
    pieces.map(str::trim).filter(|clause| !clause.is_empty())
}

fn goal(clause: &str) -> Option<&'static str> {
    let goals = pattern!(
        r"^(?:git )?(?:(commit)|(push))(?: (?:it|this|that|them|everything|(?:the|your|all) (?:changes?|work|branch|fix)))?",
        r"(?: to (?:origin|main|master|github|the remote))?$",
        r"|^(?:open|create|raise) an? (?:draft )?(pr|pull request)(?: (?:for|against) \w+)?$",
        r"|^(?:wait (?:for|until)|get) (ci)(?: is| to be| to go)?(?: green)?$",
    );
    let group = goals.captures(clause)?.iter().skip(1).position(|group| group.is_some())?;
    Some(SHIPPING_CHECKS[group])
}
