use proptest::prelude::*;

use super::proofs::{self, Proof};
use super::*;

const LIST: &str = "Please do these:\n1. Add mul\n2. Add div\nLeave Windows for next week.";

fn prompt(text: &str) -> Part {
    Part::new(PartKind::Prompt, text)
}

fn read_file(name: &str) -> Option<(String, String)> {
    Some((name.to_owned(), "- [ ] Add pow\n".to_owned()))
}

/// Each part in a turn of its own.
fn talk_of(said: &[Part]) -> Talk {
    let mut talk = Talk::default();
    for part in said {
        talk.end_turn();
        talk.add(part.clone(), &read_file, jiff::Timestamp::UNIX_EPOCH);
    }
    talk
}

fn job_of(said: &[Part]) -> Job {
    let mut job = Job::default();
    take_up(&mut job, talk_of(said), None);
    job
}

fn count(prompts: &[&str]) -> usize {
    job_of(&prompts.iter().map(|text| prompt(text)).collect::<Vec<_>>()).steps.len()
}

fn step(text: &str) -> Step {
    let mut job = job_of(&[prompt(LIST)]);
    Step { text: text.to_owned(), ..job.steps.remove(0) }
}

#[test]
fn a_short_prompt_rests_on_the_list_before_it() {
    assert_eq!(count(&[LIST, "yes, go ahead"]), 2);
    assert_eq!(
        count(&[
            LIST,
            "Would the second of those need a new dependency, do you think?",
            "ok",
            "do it"
        ]),
        2
    );
}

#[test]
fn an_older_list_was_talk() {
    let (other, dismissal) =
        ("Now for something else: rename the module to arithmetic.", "Forget about those for now.");
    assert_eq!(
        [
            count(&[LIST, other]),
            count(&[LIST, other, "fix the typo"]),
            count(&[LIST, dismissal, "yes"])
        ],
        [0; 3]
    );
    assert_eq!([count(&[LIST, other, "yes, go ahead"]), count(&[LIST, other, "yes"])], [2, 0]);
    for kept in [
        "Yes, go ahead with both, and use integers only.",
        "Never mind the lint warnings",
        "Drop it.",
    ] {
        assert_eq!(count(&[LIST, kept]), 2, "{kept}");
    }
    for dismissal in ["Forget the list above. Fix the title.", "I changed my mind", "Never mind."] {
        assert_eq!(count(&[LIST, dismissal]), 0, "{dismissal}");
    }
    assert_eq!(count(&[LIST, "Use sh, not bash", "Drop that last comma too"]), 2);
    let others = [1, 2, 3, 4].map(|number| format!("{other} {number}"));
    assert_eq!(count(&[LIST, &others[0], &others[1], &others[2], &others[3], "yes, go ahead"]), 0);
}

#[test]
fn a_remark_while_the_agent_reads_keeps_the_list_and_is_a_follow_up() {
    let mut talk =
        talk_of(&[prompt("An older question, which is about something else"), prompt(LIST)]);
    talk.add(
        prompt("By the way, keep to POSIX sh, no bashisms please."),
        &read_file,
        jiff::Timestamp::UNIX_EPOCH,
    );
    let mut job = Job::default();
    take_up(&mut job, talk, None);
    assert_eq!((job.steps.len(), follow_ups(&job), job.lead_in), (2, 1, 1));
    assert_eq!(follow_ups(&job_of(&[prompt(LIST), prompt("Ready?"), prompt("yes, go ahead")])), 0);
}

#[test]
fn an_approved_plan_comes_before_the_list_that_led_to_it() {
    let plan = Part::new(PartKind::Plan, "## Changes\n### 1. A\n### 2. B\n### 3. C\n");
    assert_eq!(
        job_of(&[
            prompt(LIST),
            plan,
            prompt("Carry on with it, and keep the functions short, please.")
        ])
        .steps
        .len(),
        3
    );
}

#[test]
fn a_named_file_gives_steps_unless_it_holds_instructions() {
    for named in
        ["Do @specs/a/tasks.md.", "work through `my tasks.md`", "Do the todos in README.md"]
    {
        assert_eq!(count(&[named]), 1, "{named}");
    }
    for named in [
        "Follow CLAUDE.md",
        "See .github/copilot-instructions.md",
        "Fix the typo in README.md",
        "Don't touch `tasks.md`",
    ] {
        assert_eq!(count(&[named]), 0, "{named}");
    }
}

#[test]
fn a_list_that_is_given_again_adds_only_what_is_new() {
    let mut job = job_of(&[prompt(LIST)]);
    take_up(&mut job, talk_of(&[prompt("1. Add div\n2. Add pow")]), None);
    assert_eq!(
        Vec::from_iter(job.steps.iter().map(|step| &step.text)),
        ["Add mul", "Add div", "Add pow"]
    );
}

#[test]
fn old_talk_is_dropped_with_a_word() {
    let talk = talk_of(&Vec::from_iter((0..50).map(|number| prompt(&number.to_string())))).parts;
    assert_eq!((talk.len(), &talk[0].kind, &*talk[1].text), (22, &PartKind::Gap, "29"));
}

#[test]
fn a_quote_is_the_persons_words_apart_from_the_steps() {
    let job = job_of(&[prompt(LIST), prompt("Skip 除法 too"), prompt("yes, go ahead")]);
    assert_eq!(
        [prompt_with(&job, "leave Windows for next week"), prompt_with(&job, "除法")],
        [Some(0), Some(1)]
    );
    for invented in ["leave div for next week", "Add div", "2. Add div", "", "e", "eek", "go ahead"]
    {
        assert_eq!(prompt_with(&job, invented), None, "{invented}");
    }
}

#[track_caller]
fn assert_kind(kind: Kind, texts: &[&str]) {
    for text in texts {
        assert_eq!(Asks::of(&step(text)).kind, kind, "{text}");
    }
}

#[test]
fn a_step_is_of_a_kind_only_when_it_asks_for_nothing_else() {
    assert_kind(Kind::AnyTests, &["Tests", "Add tests", "Cover it with tests."]);
    assert_kind(
        Kind::Tests,
        &[
            "Write unit tests for the parser",
            "T004 [P] Contract test for POST /users",
            "`test_m.py`",
        ],
    );
    assert_kind(
        Kind::RunsChecks,
        &["Run the tests", "Make sure that lint and all tests still pass.", "Run `cargo test`"],
    );
    assert_kind(
        Kind::Documentation,
        &["Document both", "Say so in the README", "Update docs (`a.md`)", "Fix the typo"],
    );
    assert_kind(
        Kind::Ships,
        &["Commit it", "commit and push to origin", "Open a PR, then wait for CI"],
    );
    assert_kind(
        Kind::Code,
        &["Add mul, with tests", "Fix the tests", "Add a test mode", "Add specs to the page"],
    );
    assert_kind(
        Kind::Code,
        &[
            "Run the migration",
            "Add mul and run the tests",
            "Make `test_old` pass",
            "Push the limit up",
        ],
    );
    assert_kind(
        Kind::Code,
        &[
            "Validate the license key",
            "Upload documents",
            "Add a function that parses the changelog",
        ],
    );
}

#[test]
fn only_a_whole_clause_asks_to_ship() {
    assert_eq!(shipping("Add sub, document it, then commit and push."), ["committed", "pushed"]);
    for text in [
        "Add push notifications",
        "Fix it, but don't commit",
        "Commit the transaction after the insert",
    ] {
        assert_eq!(shipping(text), [""; 0], "{text}");
    }
}

#[test]
fn a_deploy_waits_for_the_steps_before_it() {
    let waits_for = |list: &str| -> Vec<usize> {
        lacking_before_shipping(&job_of(&[prompt(list)])).map(|step| step.number).collect()
    };
    assert_eq!(waits_for("1. Add pop()\n2. Deploy it\n3. Describe it"), [1]);
    assert_eq!(waits_for("1. Add push() to the stack\n2. Describe it"), [1, 2]);
}

fn proofs_of(text: &str) -> Vec<(usize, Proof)> {
    let lines = proofs::read(text, &job_of(&[prompt(LIST)]).steps).lines;
    lines
        .into_iter()
        .flat_map(|(number, lines)| lines.into_iter().map(move |line| (number, line.proof)))
        .collect()
}

#[test]
fn a_proof_is_read_in_any_markup() {
    for text in [
        "1. Add mul\n2. Add div\n   run: make div",
        "2. Add div\nrun: `make div`",
        "**2. Add div**\n  - **run:** `make div` (it passes)",
        "## Step 2: reworded\n* **Run**: make div",
        "- [x] 2) Add div\n\t- `run: make div`",
        "2. Add div — run: make div",
        "2. run: make div",
        "2. Add div\n   ● ☑ run: make div",
        "1. Add mul\n2. Add div\n   1. run: make div",
        "```markdown\n2. Add div\n   > Proof: run: make div\n```",
        "<!--\n1. Add mul\n   run: example\n-->\n2. Add div\n   **run: make div**",
    ] {
        assert_eq!(proofs_of(text), [(2, Proof::Run("make div".into()))], "{text}");
    }
}

#[test]
fn each_kind_of_line_has_its_parts() {
    let text = |text: &str| Some(text.to_owned());
    for (line, proof) in [
        (
            "file: `./a b.md` contains `x contains y`",
            Proof::File { path: "a b.md".into(), text: text("x contains y") },
        ),
        (
            "file: a.md contains half to even",
            Proof::File { path: "a.md".into(), text: text("half to even") },
        ),
        (
            "file: a.md contains ``use `mul` here``",
            Proof::File { path: "a.md".into(), text: text("use `mul` here") },
        ),
        (
            "gone: `from a import b` from src/**",
            Proof::Gone { text: text("from a import b"), glob: "src/**".into() },
        ),
        ("gone: old.py", Proof::Gone { text: None, glob: "old.py".into() }),
        ("skip: “not now” (their last prompt)", Proof::Skip("not now".into())),
        ("check: `pr`", Proof::Check("pr".into())),
        ("word:", Proof::Unreadable("put something after the colon")),
    ] {
        assert_eq!(proofs_of(&format!("1. Add mul\n   {line}")), [(1, proof)]);
    }
}

#[test]
fn a_skip_may_cover_a_range() {
    assert_eq!(
        proofs_of("skip 1-2: \"later\""),
        [1, 2].map(|number| (number, Proof::Skip("later".into())))
    );
}

#[test]
fn a_title_that_reads_like_a_proof_is_none() {
    let steps = [step("test: cover the parser")];
    assert_eq!(proofs::read(&proofs::with_steps(None, &steps, &[]), &steps).lines, [].into());
}

#[test]
fn the_agents_own_steps_follow_the_pinned_ones() {
    let steps = job_of(&[prompt(LIST)]).steps;
    let sheet =
        proofs::read("3. **Add pow** — test: test_pow\n4. Add mod\n2024. was a year\n", &steps);
    assert_eq!(
        Vec::from_iter(sheet.own_steps.iter().map(|item| &item.text)),
        ["Add pow", "Add mod"]
    );
    assert_eq!(sheet.lines[&3][0].proof, Proof::Test("test_pow".into()));
}

#[test]
fn later_steps_are_added_below_the_agents_lines() {
    let steps = job_of(&[prompt(LIST)]).steps;
    assert_eq!(
        proofs::with_steps(Some("1. Add mul\n   test: a"), &steps, &[]),
        "1. Add mul\n   test: a\n2. Add div\n"
    );
}

proptest! {
    #[test]
    fn no_steps_file_panics(pieces in prop::collection::vec(
        prop::sample::select(&["\n", " ", "1.", "3)", "0.", "test:", "file:", "gone:", "skip 9-1:", "`", "**", "é", "(", "Add mul", " from ", "—"][..]),
        0..40,
    )) {
        let text = pieces.concat();
        let job = job_of(&[prompt(LIST)]);
        let _ = (proofs::read(&text, &job.steps), proofs::test_names(&text), prompt_with(&job, &text));
        let step = step(&text);
        let asks = Asks::of(&step);
        let _ = (asks.paths(), asks.gives_command("é"));
    }
}
