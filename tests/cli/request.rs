//! What the person said, and the steps in it, on their way into a run.

use std::time::{Duration, Instant};

use insta::assert_snapshot;
use serde_json::json;

use crate::calc::{self, STEPS, asked, field, list, project, work};
use crate::sandbox::{assert_says, scrub};

#[test]
fn a_go_ahead_means_the_list_before_it() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(10));
    for talk in
        ["Would any of these change the behaviour of what is there already?", "yes, go ahead"]
    {
        agent.stop();
        agent.prompt(talk);
    }
    assert_says!(work(&agent, 1, "").told(), "your 10 steps");
    assert_says!(
        sandbox.state()["task"].as_str().unwrap(),
        "10. Add average()\n\nWould any",
        "\n\nyes, go ahead"
    );
}

#[test]
fn the_request_of_a_finished_run_is_not_that_of_the_next() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(2));
    work(&agent, 2, "");
    agent.stop();
    agent.prompt("Tidy up.");
    agent.write("README.md", "Tidy.");
    assert_eq!(
        (&sandbox.state()["task"], &sandbox.state()["steps"]),
        (&json!("Tidy up."), &json!([]))
    );
}

#[test]
fn after_compaction_the_request_is_whole_or_its_file_is_named() {
    for (details, is_whole) in [(60, true), (600, false)] {
        let sandbox = project();
        let prompt = list(10).replace("()\n", &format!("()\n   {}\n", "very ".repeat(details)))
            + "\nThe last line.";
        let agent = asked(&sandbox, &prompt);
        work(&agent, 1, "");
        let reminder = agent.send("SessionStart", json!({ "source": "compact" }));
        assert_eq!(reminder.reason().contains("The last line."), is_whole);
        assert_eq!(reminder.reason().contains("/request.md"), !is_whole);
        assert!(reminder.reason().len() < 8_100);
        assert_eq!(sandbox.of_run("request.md").trim(), prompt);
        assert_eq!(sandbox.state()["task"], prompt);
    }
}

#[test]
fn a_later_list_adds_steps_that_start_from_the_tree_at_that_prompt() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(2));
    work(&agent, 3, "");
    agent.write(STEPS, &calc::proofs(2));
    let added = agent.prompt("Also:\n1. Make multiply() exact\n2. Add divide()");
    assert_says!(added.told(), "your 4 steps");
    assert_says!(
        sandbox.read(STEPS),
        "test: test_subtract\n3. Make multiply() exact\n4. Add divide()"
    );
    work(&agent, 4, "");
    assert_says!(
        agent.stop().reason(),
        "3 of 4 steps hold",
        "✗ 3 Make multiply() exact — its test also passes"
    );
}

#[test]
fn an_answer_adds_no_steps() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(2));
    work(&agent, 1, "");
    agent.claim("question 'which rounding, and which type?'");
    agent.prompt("1. Use half to even\n2. Use integers");
    assert_eq!(field(&sandbox, "text").len(), 2);
    assert_says!(sandbox.state()["task"], "Use integers");
}

#[test]
fn a_named_file_is_found_by_its_name_alone_unless_it_holds_instructions() {
    let sandbox = project();
    let tasks = "\u{feff}- [x] Old\r\n- [ ] Add add()\r\n- [ ] Add subtract()\r\n";
    sandbox.write("specs/001/tasks.md", tasks).write("CLAUDE.md", "- [ ] Lint\n- [ ] Test\n");
    let agent = asked(&sandbox, "Following CLAUDE.md, please implement all of tasks.md for me.");
    work(&agent, 1, "");
    assert_eq!(field(&sandbox, "text"), ["Add add()", "Add subtract()"]);
}

#[test]
fn start_takes_a_task_file() {
    let sandbox = project();
    sandbox.write("job.txt", list(3)).write("empty.txt", " \n");
    let refusals =
        ["empty.txt", "lost.txt"].map(|file| sandbox.agnt(&["start", "--task-file", file]).shown());
    assert_snapshot!(
        refusals.join("\n") + "\n" + &sandbox.agnt(&["start", "--task-file", "job.txt"]).shown()
    );
    assert_says!(
        sandbox.session("one").prompt("go").reason(),
        "the 3 steps in .agnt/work/steps.md"
    );
}

#[test]
fn a_list_past_the_limit_is_refused_at_once() {
    let sandbox = project();
    sandbox.write("../long.md", list(20_000));
    let began = Instant::now();
    let by_verb =
        sandbox.agnt(&["run", "--task-file", "../long.md", "--agent-cmd", "touch ../ran"]).shown();
    assert!(
        began.elapsed() < Duration::from_secs(20)
            && !sandbox.has("../ran")
            && sandbox.standing() == "idle"
    );
    let agent = sandbox.session("owner");
    let at_prompt = agent.prompt(&list(501));
    work(&agent, 1, "");
    assert_snapshot!(scrub(&[by_verb, at_prompt.shown(), agent.stop().shown()].join("\n")));
    sandbox.sh("agnt override 'go on anyway'");
    assert!((0..3).any(|_| agent.stop().told().contains("The list was too long")));
}

#[test]
fn a_workflow_without_a_steps_check_goes_on_as_it_did() {
    let sandbox = crate::session::tested();
    let agent = sandbox.session("one");
    assert!(agent.prompt(&list(600)).is_silent());
    agent.write("src/value", "right");
    assert_says!(agent.stop().told(), "accepted. 1 check passed");
}

#[test]
fn colours_from_a_terminal_hide_no_step() {
    let sandbox = project();
    sandbox
        .write("job.md", "- [ ] Add add()\n\x1b[31m- [ ] Add subtract()\x1b[0m\n")
        .sh("agnt start --task-file job.md");
    assert_eq!(field(&sandbox, "text"), ["Add add()", "Add subtract()"]);
}

#[test]
fn a_plan_that_claude_reports_beside_its_transcript_gives_the_steps() {
    let sandbox = project();
    let agent = asked(&sandbox, "Plan some arithmetic.");
    let plan =
        "## Context\n1. Old\n2. Small\n## Changes\n### 1. Add add()\n### 2. Add subtract()\n";
    let event = json!({ "tool_name": "ExitPlanMode", "tool_response": { "plan": plan }, "transcript_path": "none.jsonl" });
    assert_says!(agent.send("PostToolUse", event).reason(), "the 2 steps in");
    work(&agent, 1, "");
    assert_eq!(field(&sandbox, "source"), ["plan"; 2]);
}

#[test]
fn only_the_first_prompt_after_a_question_is_its_answer() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(2));
    work(&agent, 1, "");
    agent.claim("question 'which rounding?'");
    agent.prompt("Half to even.");
    agent.stop();
    assert_says!(agent.prompt("Also:\n1. Add divide()\n2. Add square()").told(), "your 4 steps");
}

#[test]
fn a_later_list_can_neither_borrow_proofs_nor_be_waived_unseen() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(3));
    work(&agent, 0, "");
    agent.stop();
    agent.prompt("Also:\n1. Round totals\n2. Reject negative input");
    assert_says!(sandbox.sh("agnt override enough"), "`step 3`. The override");
    agent.prompt("And:\n1. Keep sums exact\n2. Allow fractions");
    work(&agent, 1, "4. x\n test: test_add\n6. x\n test: test_add\n");
    assert_says!(
        agent.stop().reason(),
        "✗ 6 Keep sums exact — it rests on the same proof as step 4"
    );
}

#[test]
fn a_revised_list_replaces_the_steps_file() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(4));
    agent.stop();
    agent.prompt("No, only these:\n1. Add add()\n2. Add average()");
    agent.write("src/calc.sh", &calc::code(1));
    assert!(sandbox.read(STEPS).ends_with("\n1. Add add()\n2. Add average()\n"));
    assert_says!(agent.stop().reason(), "0 of 2 steps hold");
}

#[test]
fn a_list_that_was_set_aside_counts_when_it_is_given_again() {
    let sandbox = calc::always_reviewed();
    let symptoms = "1. The sum is off\n2. It began on Monday";
    let agent = asked(&sandbox, symptoms);
    agent.write(STEPS, "not steps: symptoms\n");
    agent.write("src/calc.sh", &calc::code(1));
    assert_says!(agent.stop().reason(), "state `review`");
    assert_says!(agent.prompt(&format!("Those are the job:\n{symptoms}")).told(), "your 2 steps");
}

#[test]
fn a_session_that_takes_a_run_over_brings_its_list_and_a_bystander_leaves_its_own_behind() {
    for resumes in [true, false] {
        let sandbox = project();
        sandbox.started();
        let other = sandbox.session("other");
        other.prompt(&list(3));
        other.write("notes.txt", "x");
        other.stop();
        if resumes {
            other.slash("resume", "");
        } else {
            sandbox.sh("agnt cancel");
            other.prompt("now fix the README title");
            other.write("README.md", "# Sums\n");
        }
        assert_eq!(field(&sandbox, "text").len(), if resumes { 3 } else { 0 });
    }
}

#[test]
fn a_list_that_is_typed_at_the_top_of_a_monorepo_reaches_the_packages_run() {
    let sandbox = project();
    sandbox.sh("mkdir pkg && git mv .agnt src tests test.sh pkg && git commit -qm package");
    let agent =
        asked(&sandbox, "1. Add add() to pkg/src/calc.sh\n2. Add subtract() to pkg/src/calc.sh");
    assert!(!sandbox.has(".agnt"));
    assert_says!(agent.write("pkg/src/calc.sh", &calc::code(2)).told(), "your 2 steps");
    let lines = "1. x\n file: pkg/src/calc.sh contains `add()`\n2. x\n file: src/calc.sh contains `subtract()`\n";
    agent.write(&format!("pkg/{STEPS}"), lines);
    assert_says!(agent.stop().told(), "accepted. 2 of 2 steps");
}

#[test]
fn no_prompt_is_kept_once_the_workflow_is_gone() {
    let sandbox = project();
    sandbox.sh("git rm -rq .agnt && rm -rf .agnt");
    assert!(sandbox.session("one").prompt("my key is hunter2").is_silent());
    assert_eq!(sandbox.try_sh("grep -r hunter2 .git").code, 1);
}

#[test]
fn steps_that_the_agent_proposed_outlast_the_go_ahead() {
    let sandbox = project();
    let agent = asked(&sandbox, "Give the library some arithmetic, as you see fit.");
    std::thread::sleep(Duration::from_millis(20));
    agent.write(STEPS, &list(2));
    agent.stop();
    agent.prompt("go ahead");
    agent.write("src/calc.sh", &calc::code(1));
    assert_says!(agent.stop().reason(), "0 of 2 steps hold");
}

#[test]
fn earlier_talk_stays_out_of_the_reports_that_get_published() {
    let sandbox = project();
    let agent = asked(&sandbox, "Is DB_PASSWORD=hunter2 the right format for this file?");
    agent.stop();
    agent.prompt(&list(3));
    work(&agent, 1, "");
    let published =
        sandbox.sh("agnt report; agnt report --format html; agnt state; agnt report --list");
    assert!(!published.contains("hunter2") && published.contains("/request.md"));
    assert_says!(sandbox.of_run("request.md"), "Is DB_PASSWORD=[masked] the right format");
}
