use std::collections::BTreeSet;

use super::history::{Commit, Step, layers, withdrawn};
use super::*;

fn change(before: &str, after: &str) -> Change {
    Change {
        path: "file".into(),
        git_path: b"file".into(),
        before: Some(before.into()),
        after: Some(after.into()),
    }
}

fn step(reference: &str, commit: &str, why: &str) -> Step {
    Step { reference: reference.into(), commit: commit.into(), why: why.into() }
}

#[test]
fn what_is_known_of_a_file_holds_only_for_that_content() {
    let mut memory = Memory::default();
    note_edit(&mut memory, change("start", "theirs"), (false, true), Excuse::BetweenTurns, 0);
    assert_eq!(
        attribute(&change("start", "theirs"), &memory),
        Author::Person(Excuse::BetweenTurns)
    );
    assert_eq!(attribute(&change("start", "mine"), &memory), Author::Agent);
}

#[test]
fn work_that_a_person_stashes_and_pops_stays_the_agents() {
    let mut memory = Memory::default();
    note_edit(&mut memory, change("mine", "start"), (true, false), Excuse::WhilePaused, 0);
    note_edit(&mut memory, change("start", "mine"), (false, true), Excuse::WhilePaused, 0);
    assert_eq!(attribute(&change("start", "mine"), &memory), Author::Agent);
    assert!(lines_added([[&b"a\nmine"[..], b"a"], [b"a", b"a\nmine"]]).is_empty());
}

#[test]
fn edits_explain_a_text_only_if_nothing_else_differs() {
    let edits = [[&b"a\nb\nc"[..], b"one\nb\nc"], [b"a\nb\nc", b"a\nb\nc\ntwo"]];
    let is_explained = |after: &str| are_explained([b"a\nb\nc", after.as_bytes()], &edits);
    assert!(is_explained("one\nb\nc\ntwo"));
    for other in ["one\nc\nb\ntwo", "one\nb\ntwo", "one\nb\nc\ntwo\ntwo", "one\nb\nc\nthree"] {
        assert!(!is_explained(other), "{other}");
    }
}

#[test]
fn other_peoples_commits_are_found_under_and_over_the_runs() {
    let graph =
        ["up start", "own start", "merge own up", "next merge", "last next", "elsewhere start"];
    let commits = graph.map(|line| {
        let mut ids = line.split(' ').map(str::to_owned);
        Commit { id: ids.next().unwrap(), parents: ids.collect(), ..Commit::default() }
    });
    let found = layers(&commits, &BTreeSet::from(["own".into(), "merge".into()]), &["last".into()]);
    assert_eq!(found.bases, ["start", "up"]);
    assert_eq!(found.on_top, [("merge".to_owned(), "last".to_owned())]);
}

#[test]
fn only_some_entries_of_a_reflog_make_a_commit() {
    for why in [
        "commit (amend): x",
        "pull --rebase (pick): x",
        "merge main: Merge made by the 'ort' strategy.",
        "tool: x",
    ] {
        assert!(step("HEAD", "a", why).made_commit(), "{why}");
    }
    for why in [
        "pull: Fast-forward",
        "rebase (start): checkout main",
        "reset: moving to x",
        "checkout: moving",
        "",
    ] {
        assert!(!step("HEAD", "a", why).made_commit(), "{why}");
    }
}

#[test]
fn only_a_forced_update_withdraws_commits() {
    let main = "refs/remotes/origin/main";
    let other = "refs/remotes/origin/other";
    let steps = [
        step(main, "d", "fetch: fast-forward"),
        step(main, "c", "fetch: forced-update"),
        step(main, "b", "fetch: fast-forward"),
        step(other, "y", "pull: forced-update"),
    ];
    assert_eq!(withdrawn(&steps, &|_| Some("cloned")), ["b", "cloned"]);
}
