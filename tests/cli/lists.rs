//! `checklist` and `each_from`, on the lists that people and their tools really write.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::sandbox::{Sandbox, assert_says};

fn listing(path: &str) -> Sandbox {
    Sandbox::with_state(json!({ "checks": [{ "checklist": path }] }))
}

/// What `agnt check` says of this TODO.md.
fn checked(list: &str) -> String {
    listing("TODO.md").write("TODO.md", list).agnt(&["check"]).shown()
}

fn validated(state: serde_json::Value) -> String {
    let workflow = json!({ "states": { "work": state, "done": { "type": "final" } } });
    Sandbox::bare()
        .write("draft.json", workflow.to_string())
        .agnt(&["validate", "draft.json"])
        .shown()
}

#[test]
fn an_odd_fence_hides_no_later_task() {
    for code in
        ["```\n  ~~~^^^\n```", "```ls```", "````\n```\n````", "```sh\nnever closed", "~~~~^^"]
    {
        assert_says!(checked(&format!("- [x] one\n{code}\n- [ ] two\n")), "1 of 2 tasks ticked");
    }
}

#[test]
fn a_box_counts_however_it_is_written() {
    assert_says!(
        checked("- [x] a\n### [ ] Phase 2\n1.1. [ ] b\n- **[ ] c**\n- ☐ d\n"),
        "1 of 5 tasks ticked"
    );
}

#[test]
fn legends_comments_and_optional_tasks_are_not_demanded() {
    let list =
        "- [x] 2. Add\n- [ ]* 2.1 Fuzz\n<!--\n- [ ] old\n-->\n## Notes\n- [P] means parallel\n";
    assert_says!(checked(list), "1 of 1 task ticked", "[exit 0]");
}

#[test]
fn a_task_cannot_be_dropped_by_making_it_optional_or_a_comment() {
    let sandbox = listing("TODO.md");
    sandbox.write("TODO.md", "- [ ] one\n- [ ] two\n- [ ] three\n");
    let agent = sandbox.started();
    agent.write("TODO.md", "- [x] one\n- [ ]* two\n<!--\n- [ ] three\n-->\n");
    assert_says!(agent.stop().reason(), "1 of 3 tasks ticked");
}

#[test]
fn a_reworded_task_is_matched_by_its_id_with_a_note() {
    let sandbox = listing("TODO.md");
    sandbox.write("TODO.md", "- [ ] 3.2 Create rules.py\n");
    let agent = sandbox.started();
    agent.write("TODO.md", "- [x] 3.2 Add the rules module\n");
    assert_says!(agent.stop().told(), "accepted");
    assert_says!(sandbox.agnt(&["report"]).stdout, "3.2 Create rules.py", "was reworded as");
}

#[test]
fn a_glob_holds_the_run_to_every_file_that_it_matches() {
    let sandbox = listing("specs/*/tasks.md");
    sandbox
        .write("specs/001-a/tasks.md", "- [x] T001 Old\n")
        .write("specs/001-a/old/tasks.md", "- [ ] T001 No\n");
    let agent = sandbox.started();
    agent.write("specs/002-b/tasks.md", "- [ ] T001 New\n");
    assert_says!(agent.stop().reason(), "1 of 2 tasks ticked", "specs/002-b/tasks.md: T001 New");
    agent.write("specs/002-b/tasks.md", "- [x] T001 New\n");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn deleting_a_file_of_a_glob_removes_no_task() {
    let sandbox = listing("**/tasks.md");
    sandbox.write("a/tasks.md", "- [x] T001 Easy\n").write("b/c/tasks.md", "- [ ] T001 Hard\n");
    let agent = sandbox.started();
    agent.bash("rm b/c/tasks.md");
    assert_says!(agent.stop().reason(), "T001 Hard (removed from the list");
}

#[test]
fn a_glob_that_matches_nothing_fails() {
    assert_says!(
        listing("specs/*/tasks.md").agnt(&["check"]).shown(),
        "no file matches specs/*/tasks.md",
        "[exit 1]"
    );
}

#[test]
fn json_tasks_are_ticked_by_their_own_field() {
    let stories =
        json!({ "userStories": [{ "id": "US-001", "title": "Add mul", "passes": false }] })
            .to_string();
    let sandbox = listing("prd.json");
    sandbox.write("prd.json", &stories);
    let agent = sandbox.started();
    agent.write("src/value", "right");
    assert_says!(agent.stop().reason(), "US-001 Add mul", "\"passes\": true");
    agent.write("prd.json", &stories.replace("false", "true"));
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn broken_json_is_named_with_its_line() {
    let sandbox = listing("prd.json");
    assert_says!(
        sandbox.write("prd.json", "{\n\"tasks\": [}").agnt(&["check"]).shown(),
        "is not JSON",
        "line 2"
    );
}

#[test]
fn an_agent_is_not_told_to_tick_a_list_that_it_may_not_write() {
    let sandbox =
        Sandbox::with_state(json!({ "write": ["src/**"], "checks": [{ "checklist": "TODO.md" }] }));
    sandbox.write("TODO.md", "- [ ] one\n");
    let agent = sandbox.started();
    agent.write("src/value", "right");
    assert_says!(agent.stop().reason(), "may not write TODO.md, so a person has to tick it");
}

#[test]
fn a_list_that_only_a_person_ticks_still_loads() {
    let state = json!({ "write": ["src/**"], "checks": [{ "checklist": "TODO.md" }], "on_complete": "done" });
    assert_says!(validated(state), "is valid", "[exit 0]");
}

#[test]
fn validate_says_why_a_checklist_could_never_pass() {
    for (path, why) in [("specs/", "is a folder"), ("specs/{a/*.md", "is not a glob")] {
        assert_says!(
            validated(json!({ "checks": [{ "checklist": path }], "on_complete": "done" })),
            why,
            "[exit 1]"
        );
    }
}

#[test]
fn a_long_list_may_be_reordered() {
    let mut tasks: Vec<String> =
        (0..40_000).map(|number| format!("- [ ] task {number}\n")).collect();
    let sandbox = listing("TODO.md");
    sandbox.write("TODO.md", tasks.concat());
    let agent = sandbox.started();
    tasks.reverse();
    agent.write("TODO.md", &tasks.concat().replace("[ ]", "[x]").replace('\n', " (done)\n"));
    let began = Instant::now();
    assert_says!(agent.stop().told(), "accepted");
    assert!(began.elapsed() < Duration::from_secs(30), "{:?}", began.elapsed());
}

#[test]
fn a_name_that_git_quotes_reaches_the_command_as_it_is() {
    let run = "test -f \"$AGNT_ITEM\" && ! grep -q old_api \"$AGNT_ITEM\"";
    let check = json!({ "each_from": "git grep --untracked -l old_api -- src", "run": run });
    let sandbox = Sandbox::with_state(json!({ "checks": [check] }));
    sandbox.write("src/café.py", "old_api()");
    let agent = sandbox.started();
    agent.write("src/café.py", "new_api()");
    assert_says!(agent.stop().told(), "accepted");
}

#[test]
fn a_task_that_a_person_deletes_in_a_pause_is_gone_and_one_that_the_agent_deleted_is_not() {
    for path in ["TODO.md", ".agnt/work/todo.md"] {
        let sandbox = listing(path);
        let agent = sandbox.started();
        agent.write(path, "- [ ] one\n- [ ] two\n- [ ] three\n");
        agent.stop();
        agent.write(path, "- [x] one\n- [ ] two\n");
        sandbox.sh("agnt pause");
        sandbox.write(path, "- [x] one\n").sh("agnt resume");
        assert_says!(agent.stop().reason(), "1 of 2 tasks ticked", "three (removed from the list");
    }
}

#[test]
fn a_task_that_a_person_deletes_between_turns_is_gone() {
    let sandbox = listing("TODO.md");
    sandbox.write("TODO.md", "- [ ] one\n- [ ] two\n");
    let agent = sandbox.started();
    agent.write("TODO.md", "- [x] one\n- [ ] two\n");
    agent.claim("question 'is two still wanted?'");
    sandbox.write("TODO.md", "- [x] one\n");
    agent.prompt("No, I took it off.");
    assert_says!(agent.claim("done").told(), "accepted");
}

#[test]
fn verify_notices_a_task_that_a_branch_deleted_from_a_file_of_a_glob() {
    let sandbox = listing("specs/*/tasks.md");
    sandbox
        .write("specs/a/tasks.md", "- [x] one\n- [ ] two\n")
        .sh("git add -A && git commit -qm list && git checkout -qb work");
    assert_says!(
        sandbox.write("specs/a/tasks.md", "- [x] one\n").agnt(&["verify"]).shown(),
        "two (removed",
        "[exit 1]"
    );
}

#[test]
fn validate_warns_of_a_list_that_only_a_person_can_tick() {
    let state = json!({ "write": ["src/**"], "checks": [{ "checklist": "TODO.md" }], "on_complete": "done" });
    assert_says!(validated(state), "warning: only a person can tick TODO.md");
}
