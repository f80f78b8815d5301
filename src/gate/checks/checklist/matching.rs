//! Finds each task that was once seen among the tasks of today.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::parse::lists::tasks::Task;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Match {
    pub index: usize,
    /// Only its id is the same.
    pub is_reworded: bool,
}

/// From the surest to the loosest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Same,
    /// A note was added at the end.
    Extended,
    Renumbered,
    SameId,
}

/// For each of `seen`, the task that stands for it. No task stands for two.
pub fn find(seen: &[String], tasks: &[Task]) -> Vec<Option<Match>> {
    let mut matches = vec![None; seen.len()];
    let mut is_taken = vec![false; tasks.len()];
    for likeness in [Likeness::Same, Likeness::Extended, Likeness::Renumbered, Likeness::SameId] {
        let unmatched = (0..seen.len()).filter(|at| matches[*at].is_none());
        let mut wanted: Vec<(String, usize)> =
            unmatched.filter_map(|at| Some((key(&seen[at], likeness)?, at))).collect();
        if wanted.is_empty() {
            continue;
        }
        // `Add a` must not take the task that extends `Add a b`.
        wanted.sort_by_key(|(key, _)| Reverse(key.len()));
        let untaken = tasks.iter().enumerate().filter(|(index, _)| !is_taken[*index]);
        let mut free: BTreeSet<(String, bool, usize)> = untaken
            .filter_map(|(index, task)| {
                Some((key(&task.text, likeness)?, !task.is_required, index))
            })
            .collect();
        for (key, at) in wanted {
            if let Some(index) = take(&mut free, key, likeness) {
                is_taken[index] = true;
                matches[at] = Some(Match { index, is_reworded: likeness == Likeness::SameId });
            }
        }
    }
    matches
}

fn take(
    free: &mut BTreeSet<(String, bool, usize)>,
    key: String,
    likeness: Likeness,
) -> Option<usize> {
    let least = (key, false, 0);
    let first = free.range(&least..).next()?.clone();
    let fits = match likeness {
        Likeness::Extended | Likeness::Renumbered => first.0.starts_with(&least.0),
        Likeness::Same | Likeness::SameId => first.0 == least.0,
    };
    (fits && free.remove(&first)).then_some(first.2)
}

/// Letter case and emphasis are left out. Each word ends in a space, so `step 1` is no start of
/// `step 10`.
fn key(text: &str, likeness: Likeness) -> Option<String> {
    let text = text.to_lowercase().replace(['*', '~', '`'], "");
    let part = match likeness {
        Likeness::Same | Likeness::Extended => &text,
        Likeness::Renumbered => {
            split_id(&text).map(|(_, title)| title).filter(|title| !title.is_empty())?
        }
        Likeness::SameId => split_id(&text)?.0,
    };
    let mut key = String::new();
    for piece in part.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        for token in
            [word, piece[word.len()..].trim()].into_iter().filter(|token| !token.is_empty())
        {
            key.push_str(token);
            key.push(' ');
        }
    }
    Some(key)
}

/// The id that a task starts with, such as `3.2`, `t002`, `us-7` or `task 4`, and the rest.
fn split_id(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches(['[', '(', ' ']);
    let label = ["task ", "step ", "phase "]
        .iter()
        .find(|label| text.starts_with(**label))
        .map_or(0, |label| label.len());
    let (written, title) =
        text.split_at(text[label..].find(' ').map_or(text.len(), |space| label + space));
    let id = written.trim_end_matches(['.', ':', ')', ']']);
    let name = id.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let has_number = id.ends_with(|c: char| c.is_ascii_digit());
    // `3 files to move` starts with a count.
    let is_count = written.chars().all(|c| c.is_ascii_digit());
    let is_name =
        label > 0 || name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '#'));
    let is_short = name.len() <= 2 || name.ends_with(['-', ' ']) || written.ends_with(':');
    (has_number && !is_count && is_name && is_short).then_some((id, title.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::lists::tasks;

    fn found(seen: &[&str], now: &str) -> Vec<Option<(usize, bool)>> {
        let seen: Vec<String> = seen.iter().map(|text| (*text).to_owned()).collect();
        let matches = find(&seen, &tasks::read(now));
        matches
            .into_iter()
            .map(|found| found.map(|found| (found.index, found.is_reworded)))
            .collect()
    }

    #[test]
    fn a_note_keeps_a_task_but_a_longer_number_does_not() {
        assert_eq!(
            found(&["Step 1", "Step 2"], "- [x] step 10\n- [x] **Step 2** (in a.rs)"),
            [None, Some((1, false))]
        );
    }

    #[test]
    fn a_short_task_does_not_take_the_place_of_a_longer_one() {
        let now = "- [x] Add a b (done)\n- [x] Add a, too";
        assert_eq!(found(&["Add a", "Add a b"], now), [Some((1, false)), Some((0, false))]);
    }

    #[test]
    fn a_reworded_task_is_known_by_its_id() {
        for id in ["3.2", "3.", "T002", "[T002]", "US-7:", "Task 1.1:", "**Step 4:**"] {
            assert_eq!(
                found(&[&format!("{id} Create a")], &format!("- [x] {id} Wrote b")),
                [Some((0, true))],
                "{id}"
            );
        }
    }

    #[test]
    fn a_count_or_a_word_with_a_digit_is_no_id() {
        for word in ["3", "python3"] {
            assert_eq!(
                found(&[&format!("{word} files")], &format!("- [x] {word} tests")),
                [None],
                "{word}"
            );
        }
    }

    #[test]
    fn renumbering_does_not_hide_a_deleted_task() {
        assert_eq!(found(&["1. Hard", "2. Easy"], "- [x] 1. Easy"), [None, Some((0, false))]);
    }
}
