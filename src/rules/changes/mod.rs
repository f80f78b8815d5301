//! Whose change is this? Every check, the strays and the report get the one answer of
//! [`attribute`].
//!
//! What came by commit is taken out first: `history` finds it, and the run's baselines move with
//! it. All else that is known of a file is in the run's memory, tied to the content that it is
//! known of.

pub mod history;
pub mod ignored;
#[cfg(test)]
mod tests;
mod witnessed;

use std::collections::HashMap;

pub use self::witnessed::{Trace, Witnessed};
use super::run::{Edit, Excuse, Memory};

/// More of one file by one person is rare, and then the oldest lines count as the agent's.
const MOST_EDITS: usize = 16;

/// One file that differs between two trees. Content is git's mode and object id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Relative to the project's root.
    pub path: String,
    /// Git's own name for it, which need not be UTF-8.
    pub git_path: Vec<u8>,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Agent,
    Upstream,
    /// With how that is known.
    Person(Excuse),
    Check,
}

pub fn attribute(change: &Change, memory: &Memory) -> Author {
    match memory.excused.get(&change.path).filter(|excused| excused.content == change.after) {
        Some(excused) => match excused.why {
            Excuse::ByProduct => Author::Check,
            Excuse::Upstream => Author::Upstream,
            why => Author::Person(why),
        },
        None if memory.outputs.contains(&change.path) => Author::Check,
        None => Author::Agent,
    }
}

impl Author {
    /// Whether the change belongs to the job. A person who steps in while the agent rests is
    /// helping with it; one who works alongside is at something else.
    pub fn does_the_job(self) -> bool {
        matches!(
            self,
            Self::Agent
                | Self::Person(Excuse::BetweenTurns | Excuse::WhilePaused | Excuse::Overridden)
        )
    }

    /// Whether the agent may have written in the file before this author did.
    pub fn may_follow_agent(self) -> bool {
        self.does_the_job() || self == Self::Person(Excuse::OtherSession)
    }
}

/// Records a change that was made while the agent rested. The flags say whether each side of it
/// differs from the run's baselines.
pub fn note_edit(
    memory: &mut Memory,
    change: Change,
    (differed, differs): (bool, bool),
    why: Excuse,
    visit: usize,
) {
    let earlier = Change { after: change.before.clone(), ..change.clone() };
    let follows_agent = differed && attribute(&earlier, memory) == Author::Agent;
    let edits = memory.edits.entry(change.path.clone()).or_default();
    // A stash that is popped, or a switch of branch and back, brings the agent's own work again.
    let brings_back = edits.iter().any(|edit| edit.follows_agent && edit.before == change.after);
    edits.push(Edit { before: change.before, after: change.after.clone(), follows_agent });
    edits.drain(..edits.len().saturating_sub(MOST_EDITS));
    if differs && !brings_back {
        memory.excuse(&change.path, change.after, why, visit);
    }
}

/// Whether all that differs between two texts was done by `edits`, in whichever order git has put
/// them together.
pub fn are_explained([before, after]: [&[u8]; 2], edits: &[[&[u8]; 2]]) -> bool {
    let added = lines_added([[before, after]]);
    let removed = lines_added([[after, before]]);
    let is_within = |lines: &HashMap<&[u8], i64>, theirs: HashMap<&[u8], i64>| {
        lines.iter().all(|(line, count)| theirs.get(line).is_some_and(|most| count <= most))
    };
    let kept =
        |text| lines(text).filter(|line| !added.contains_key(line) && !removed.contains_key(line));
    before != after
        && is_within(&added, lines_added(edits.iter().copied()))
        && is_within(&removed, lines_added(edits.iter().map(|[before, after]| [*after, *before])))
        && kept(before).eq(kept(after))
}

/// Whether `theirs` makes most of the change that `ours` makes. Each is a text before and after.
pub fn is_repeated(ours: [&[u8]; 2], theirs: [&[u8]; 2]) -> bool {
    let mut all = 0;
    let mut shared = 0;
    for (ours, theirs) in [(ours, theirs), ([ours[1], ours[0]], [theirs[1], theirs[0]])] {
        let theirs = lines_added([theirs]);
        for line in lines_added([ours])
            .into_keys()
            .filter(|line| line.iter().any(u8::is_ascii_alphanumeric))
        {
            (all, shared) = (all + 1, shared + usize::from(theirs.contains_key(line)));
        }
    }
    shared * 2 > all
}

/// Whether a file still holds a conflict as git has marked it.
pub fn has_conflict_marks(text: &[u8]) -> bool {
    [b"<<<<<<< ", b">>>>>>> "].iter().all(|mark| lines(text).any(|line| line.starts_with(*mark)))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n')
}

/// How often each line was added by a series of edits, each given as its text before and after.
/// A line that was taken out and put back was not added.
pub fn lines_added<'a>(edits: impl IntoIterator<Item = [&'a [u8]; 2]>) -> HashMap<&'a [u8], i64> {
    let mut balance = HashMap::new();
    let mut most = HashMap::new();
    for [before, after] in edits {
        for (text, step) in [(before, -1), (after, 1)] {
            lines(text).for_each(|line| *balance.entry(line).or_insert(0) += step);
        }
        for (line, count) in balance.iter().filter(|(_, count)| **count > 0) {
            let most = most.entry(*line).or_insert(0);
            *most = (*count).max(*most);
        }
    }
    most
}
