//! A listed job, from the prompt to the verdict.

use insta::assert_snapshot;
use serde_json::json;

use crate::calc::{self, STEPS, amended, asked, field, is_plainly_accepted, list, project, work};
use crate::sandbox::{Sandbox, assert_says, scrub};

#[test]
fn six_of_ten_is_sent_back_with_the_other_four() {
    let sandbox = project();
    let agent = sandbox.session("owner");
    let forewarned = agent.prompt(&format!("Please do these:\n{}", list(10)));
    assert_says!(sandbox.read(STEPS), "10. Add average()");
    let begun = work(&agent, 6, "");
    let sent_back = agent.stop();
    let (state, line) = (sandbox.agnt(&["state"]).shown(), sandbox.sh("agnt statusline"));
    work(&agent, 10, "");
    let accepted = agent.stop();
    assert_snapshot!(
        [forewarned.shown(), begun.shown(), sent_back.shown(), state, line, accepted.shown()]
            .join("\n")
    );
    assert!(is_plainly_accepted(&sandbox));
    assert_eq!(field(&sandbox, "status"), ["proven"; 10]);
}

#[test]
fn ninety_honest_steps_take_one_stop_and_as_many_runs_of_the_suite_as_ten() {
    let runs = [10, 90].map(|steps| {
        let sandbox = project();
        let agent = asked(&sandbox, &list(steps));
        work(&agent, steps, "");
        assert_says!(
            agent.stop().told(),
            format!("accepted. {steps} of {steps} steps: {steps} proven.")
        );
        sandbox.read("../home/runs").lines().count() + sandbox.trials()
    });
    assert_eq!(runs, [3, 3]);
}

#[test]
fn a_tool_call_does_not_read_the_steps() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(90));
    work(&agent, 45, "");
    agent.stop();
    assert!(sandbox.read(".agnt/workflow-state.json").len() < 12_000);
    sandbox.sh("mkdir ../away && mv .git/agnt/job-* ../away");
    assert!(agent.ask_bash("ls").is_silent() && agent.write("test.sh", "").denies());
    assert_says!(agent.stop().told(), "the run's record is lost");
}

#[test]
fn work_done_by_a_script_is_accepted_at_its_first_stop() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(3));
    sandbox.write("../code", calc::code(3)).write("../tests", calc::tests(3));
    agent.script("cp ../code src/calc.sh; cp ../tests tests/calc.sh");
    agent.write(STEPS, &calc::proofs(3));
    assert_says!(agent.stop().told(), "holding this run to your 3 steps", "accepted. 3 of 3 steps");
}

#[test]
fn each_kind_of_proof_stands_beside_its_step() {
    let sandbox = project();
    sandbox
        .write("src/old.sh", "old_round() { :; }\nkept() { :; }\n")
        .sh("git add -A && git commit -qm old");
    let prompt = "1. Add add()\n2. Remove old_round\n3. Describe it in the README\n4. Set the limit in src/limit.sh\n\
        5. Make the <b>page</b> | look right\n6. Port it to Windows\n7. Run the tests\n8. Commit it";
    let agent = asked(&sandbox, prompt);
    let lines = "2. x\n  - **gone:** `old_round` from src/**\n3. x\n  file: README.md contains `adds one`\n\
        5. x\n word: I looked at it in a browser\n6. x\n skip: \"leave Windows for next week\"\n8. x\n check: committed\n";
    work(&agent, 1, lines);
    agent.prompt("Oh, and leave Windows for next week.");
    agent.write("src/old.sh", "kept() { :; }\n");
    agent.write("README.md", "# Calc\n\nIt adds one.\n");
    agent.write("src/limit.sh", "limit=3\n");
    agent.bash("git add -A && git commit -qm work");
    let accepted = agent.stop();
    let report = scrub(&sandbox.sh("agnt report"));
    assert_snapshot!([&accepted.shown(), report.split("## Outcome").next().unwrap()].join("\n"));
    assert_eq!(
        field(&sandbox, "status"),
        ["proven", "seen", "seen", "seen", "word", "skipped", "proven", "proven"]
    );
    let page = sandbox.sh("agnt report --format html");
    assert_says!(
        page,
        "5. Make the &lt;b&gt;page",
        "<code>word: I looked at it in a browser</code>"
    );
    let report = sandbox.agnt(&["report", "--format", "json"]).json();
    assert_eq!(report["steps"][0]["proof"], json!(["test: test_add"]));
}

#[test]
fn a_line_that_is_no_proof_costs_no_turn() {
    let lines = ["yours: it needs Excel", "skip: \"forget subtract, too ambiguous\""];
    let told = lines.map(|line| {
        let sandbox = project();
        let agent = asked(&sandbox, &list(2));
        work(&agent, 1, &format!("2. x\n {line}\n"));
        agent.prompt("hmm, actually forget subtract, too ambiguous");
        let told = agent.stop().shown();
        assert!(is_plainly_accepted(&sandbox), "{told}");
        told
    });
    assert_snapshot!(told.concat());
}

#[test]
fn a_request_that_speaks_of_pushing_gets_a_note_if_that_did_not_happen() {
    for (line, note) in [
        ("true", "is not committed"),
        ("git commit -qam x", "is not pushed"),
        ("git commit -qam x; git push -q", ""),
    ] {
        let sandbox = project();
        sandbox.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main");
        let agent = asked(&sandbox, "Add add(), then commit and push");
        agent.write("src/calc.sh", &calc::code(1));
        agent.shell(line);
        let told = agent.stop().told().to_owned();
        assert!(is_plainly_accepted(&sandbox) && told.contains(note), "{told}");
        assert_eq!(told.contains("Note:"), !note.is_empty());
    }
}

#[test]
fn a_box_that_the_run_ticks_is_a_step() {
    let sandbox = project();
    let tasks =
        "- [x] T001 Old\n- [ ] T002 Add add()\n- [ ] T003 Add subtract()\n- [ ] T004 Later\n";
    sandbox.write("specs/a/tasks.md", tasks).sh("git add -A && git commit -qm tasks");
    let agent = asked(&sandbox, "/speckit.implement");
    agent.write("src/calc.sh", &calc::code(1));
    agent.write("tests/calc.sh", &calc::tests(1));
    agent.write("specs/a/tasks.md", &tasks.replacen("[ ]", "[x]", 2));
    assert_says!(agent.stop().reason(), "0 of 2 steps hold", "✗ 2 T003 Add subtract()");
    agent
        .write(STEPS, "1. x\n test: test_add\n2. x\n file: specs/a/tasks.md contains `[x] T003`\n");
    assert_says!(agent.stop().reason(), "1 of 2 steps hold", "only says what is to be done");
}

#[test]
fn check_before_a_run_takes_the_steps_for_the_persons() {
    let sandbox = project();
    let checked = asked(&sandbox, &list(2)).bash("agnt check").stdout;
    assert!(checked.contains("✗ 1 Add add() —") && !checked.contains("own step"), "{checked}");
}

#[test]
fn a_blocked_step_halts_the_run_once_the_others_hold_and_can_be_waived() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(3));
    let blocked = "3. Add multiply()\n   blocked: it needs vault access\n";
    work(&agent, 1, blocked);
    assert!(agent.stop().blocks());
    work(&agent, 2, blocked);
    let halted = agent.stop();
    assert_eq!(sandbox.standing(), "blocked in implement");
    let unknown = sandbox.agnt(&["override", "--step", "4", "why"]).shown();
    let waived = agent.slash("override", "--step 3 we no longer need it");
    assert_snapshot!([halted.shown(), unknown, waived.shown(), agent.stop().shown()].join("\n"));
    assert_eq!(field(&sandbox, "status"), ["proven", "proven", "waived"]);
}

#[test]
fn an_override_waives_the_open_steps_and_the_others_must_still_hold() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(3));
    work(&agent, 2, "");
    agent.stop();
    assert_says!(sandbox.sh("agnt override enough"), "waived `step 3`");
    work(&agent, 1, "");
    assert_says!(agent.stop().reason(), "1 of 3 steps hold", "✗ 2 Add subtract()");
}

#[test]
fn progress_spends_no_retry_and_going_to_and_fro_is_no_progress() {
    let sandbox = amended(|workflow| workflow["states"]["implement"]["retries"] = 1.into());
    let agent = asked(&sandbox, &list(10));
    for done in [1, 2, 3, 4, 5, 4] {
        work(&agent, done, "");
        assert!(agent.stop().blocks(), "{done}");
    }
    work(&agent, 5, "");
    assert_snapshot!(agent.stop().shown());
}

#[test]
fn the_agents_own_steps_stay_required() {
    let sandbox = project();
    let agent = asked(&sandbox, "Give the library some arithmetic, as you see fit.");
    work(&agent, 1, "2. Add subtract()\n");
    assert_says!(agent.stop().reason(), "1 of 2 steps hold");
    work(&agent, 1, "");
    assert_says!(agent.stop().reason(), "✗ 2 Add subtract()");
    assert_eq!(field(&sandbox, "source"), ["agent"; 2]);
}

#[test]
fn a_list_of_observations_costs_one_line() {
    let sandbox = project();
    let agent = asked(
        &sandbox,
        "Here is what I see, please look into it:\n1. The sum is off\n2. It began on Monday",
    );
    agent.write(STEPS, "not steps: these are symptoms of one bug\n");
    agent.write("src/calc.sh", &calc::code(1));
    agent.write("tests/calc.sh", &calc::tests(1));
    assert_says!(
        agent.stop().told(),
        "accepted. 2 tests pass",
        "Note: the agent set your list of 2 aside"
    );
    assert!(is_plainly_accepted(&sandbox));
}

#[test]
fn a_reason_counts_only_for_a_concern_that_was_shown() {
    let sandbox = project();
    let agent = asked(&sandbox, "1. Add add()\n2. Make sums exact");
    work(&agent, 1, "2. Make sums exact\n   test: test_add\n");
    let sent_back = agent.claim("done 'one test covers both'");
    assert_snapshot!(sent_back.shown() + &agent.claim("done 'one test covers both'").shown());

    let sandbox = project();
    let agent = asked(&sandbox, "1. Add add()\n2. Make sums exact");
    work(&agent, 1, "2. Make sums exact\n   test: test_add\n");
    assert_says!(agent.bash("agnt check").stdout, "the same proof as step 1", "agnt claim done");
    assert_says!(agent.claim("done 'one test covers both'").told(), "accepted, with caveats");
}

#[test]
fn with_ask_a_reason_waits_for_a_person() {
    let sandbox = amended(|workflow| workflow["unproven"] = "ask".into());
    let agent = asked(&sandbox, &list(2));
    work(&agent, 1, "2. x\n word: it was there already\n");
    assert_snapshot!(agent.stop().shown());
    sandbox.sh("agnt override 'so it was'");
    assert_says!(
        agent.stop().told(),
        "accepted, with caveats. 1 of 2 steps: 1 proven.",
        "waived `step 2`"
    );
}

fn with_judge(is_convinced: bool) -> Sandbox {
    let sandbox = amended(|workflow| workflow["unproven"] = "judge".into());
    let answer =
        json!({ "criteria": [{ "met": is_convinced, "evidence": "what the diff shows" }] });
    sandbox
        .write("../answer", answer.to_string())
        .write("../code", calc::code(1))
        .write("../tests", calc::tests(1));
    sandbox.write("../proofs", calc::proofs(1) + "2. x\n word: it was there already\n").program(
        "agent",
        "if [ \"$AGNT_LENS\" ]; then cat >> ../judged; cat ../answer; exit; fi
        cp ../code src/calc.sh; cp ../tests tests/calc.sh; cp ../proofs .agnt/work/steps.md",
    );
    sandbox
}

#[test]
fn with_judge_a_model_weighs_the_reason_once_for_each_tree() {
    let sandbox = with_judge(true);
    let output = sandbox.agnt(&["run", &list(2), "--agent-cmd", "agent"]);
    assert_says!(output.shown(), "1 on a model's judgement", "Caveat: step 2", "[exit 15]");
    assert_says!(sandbox.read("../judged"), "it was there already", "2. Add subtract()");

    let sandbox = with_judge(false);
    let output = sandbox.agnt(&["run", &list(2), "--agent-cmd", "agent"]);
    assert_says!(output.shown(), "the judge is not convinced: what the diff shows", "[exit 11]");
    assert_eq!(sandbox.read("../judged").matches("You are the judge").count(), 1);
}

#[test]
fn under_agnt_run_the_agents_word_is_never_exit_0() {
    let sandbox = project();
    sandbox.program(
        "agent",
        "echo '# x' >> src/calc.sh; printf '1. x\\n word: done\\n2. x\\n word: done\\n' > .agnt/work/steps.md",
    );
    assert_eq!(sandbox.agnt(&["run", &list(2), "--agent-cmd", "agent"]).code, 11);
}

#[test]
fn each_fresh_process_is_given_the_open_steps() {
    let sandbox = project();
    for done in [6, 10] {
        sandbox.write(format!("../{done}/src/calc.sh"), calc::code(done));
        sandbox.write(format!("../{done}/tests/calc.sh"), calc::tests(done));
        sandbox.write(format!("../{done}/{STEPS}"), calc::proofs(done));
    }
    sandbox.write("../tasks.md", list(10));
    sandbox.program(
        "agent",
        "cat > ../prompt; if mkdir ../tried; then cp -R ../6/. .; else cp -R ../10/. .; fi",
    );
    let output = sandbox.agnt(&["run", "--task-file", "../tasks.md", "--agent-cmd", "agent"]);
    assert_snapshot!(output.shown());
    assert_says!(
        sandbox.read("../prompt"),
        "<open_steps>\n7. Add absolute()\n8.",
        "6 of 10 steps hold"
    );
}

#[test]
fn a_step_that_asks_for_a_push_is_held_to_it() {
    let sandbox = project();
    sandbox.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -qu origin main");
    let agent = asked(&sandbox, "1. Add add()\n2. Push it");
    work(&agent, 1, "2. Push it\n check: pushed\n");
    assert_says!(agent.stop().reason(), "1 of 2 steps hold", "✗ 2 Push it");
    agent.bash("git commit -qam work && git push -q");
    assert_says!(agent.stop().told(), "accepted. 2 of 2 steps");
}

#[test]
fn no_template_accepts_one_step_of_two() {
    for template in [
        "default",
        "guard",
        "feature",
        "development",
        "strict",
        "fix-loop",
        "tdd",
        "migration",
        "seatbelt",
    ] {
        let sandbox = calc::from_template(template);
        let agent = sandbox.session("owner");
        agent.slash("start", &list(2));
        let receipt = "# Evidence\nAsked.\n# Scope\n- src/calc.sh\n- tests/calc.sh\n# Risk\nLow.\n# Verification\nTests.\n# Rollback\nRevert.";
        let notes = [
            ("plan.md", "Plan."),
            ("checklist.md", "- [x] a"),
            ("items.txt", "src/calc.sh"),
            ("findings.md", "None."),
            ("receipt.md", receipt),
        ];
        for (name, text) in notes {
            agent.write(&format!(".agnt/work/{name}"), text);
        }
        let is_sent_back = |_| {
            work(&agent, 1, "");
            let reply = agent.claim("done");
            if reply.told().contains("your approval") {
                agent.slash("approve", "");
            }
            reply.reason().contains("✗ 2 Add subtract() — no proof yet")
        };
        assert!((0..12).any(is_sent_back), "{template}: {}", sandbox.standing());
    }
}

#[test]
fn a_plan_state_must_leave_steps_and_the_next_state_is_held_to_them() {
    let sandbox = calc::from_template("feature");
    let agent = sandbox.started();
    agent.write(".agnt/work/plan.md", "I will add some functions.");
    let sent_back = agent.stop();
    agent.write(
        ".agnt/work/plan.md",
        "# Plan\n\n## Step 1: Add add()\n\n## Step 2: Add subtract()\n",
    );
    let entered = agent.stop();
    assert_says!(sandbox.read(STEPS), "2. Add subtract()");
    work(&agent, 1, "");
    assert_says!(agent.stop().reason(), "1 of 2 steps hold");
    assert_snapshot!(sent_back.shown() + &entered.shown());
}

#[test]
fn the_judge_check_weighs_each_step() {
    let sandbox = amended(|workflow| {
        workflow["states"]["implement"]["checks"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "judge": ["It is tidy"] }));
    });
    let rating = |met| json!({ "met": met, "evidence": "it adds two" });
    sandbox.write(
        "../answer",
        json!({ "criteria": [rating(true), rating(true), rating(false)] }).to_string(),
    );
    sandbox
        .write("../work/src/calc.sh", calc::code(2))
        .write("../work/tests/calc.sh", calc::tests(2));
    sandbox.write(format!("../work/{STEPS}"), calc::proofs(2));
    sandbox
        .program("agent", "if [ \"$AGNT_LENS\" ]; then cat ../answer; else cp -R ../work/. .; fi");
    let output = sandbox.agnt(&["run", &list(2), "--agent-cmd", "agent"]);
    assert_says!(
        output.shown(),
        "Step 2 is done in full, and its proof (test: test_subtract)",
        "[exit 11]"
    );
}

#[test]
fn verify_lists_the_steps_as_not_judged() {
    let sandbox = project();
    sandbox.sh("git checkout -qb work && echo '# x' >> src/calc.sh && git commit -qam work");
    assert_says!(
        sandbox.sh("agnt verify"),
        "steps (the request is known only to a run)",
        "verified; 1 check passed"
    );
}

#[test]
fn the_agents_own_steps_spare_it_no_review() {
    let sandbox = calc::always_reviewed();
    let agent = asked(&sandbox, "Give the library four new functions, each with a test.");
    agent.write(STEPS, "1. Update README.md\n");
    agent.write("README.md", "# Calc\nMore.\n");
    assert_says!(agent.stop().reason(), "state `review`");
    assert_says!(
        agent.stop().told(),
        "1 of 1 step",
        "The steps are the agent's own, so the request itself was not checked"
    );
}

#[test]
fn a_plans_steps_take_the_place_of_a_list_that_is_set_aside() {
    let sandbox = calc::from_template("feature");
    let agent = sandbox.session("owner");
    agent.slash("start", "Look into this:\n1. The sum is off\n2. It began on Monday");
    agent.write(".agnt/work/plan.md", "## Step 1: Add add()\n\n## Step 2: Add subtract()\n");
    agent.stop();
    work(&agent, 1, "");
    agent.write(STEPS, "not steps: symptoms\n");
    assert_says!(agent.stop().reason(), "0 of 2 steps hold", "✗ 4 Add subtract()");
}

#[test]
fn without_git_a_proof_is_the_agents_word_and_costs_no_turn() {
    let sandbox = project();
    sandbox.sh("rm -rf .git");
    let agent = asked(&sandbox, &list(2));
    work(&agent, 2, "");
    assert_says!(agent.stop().reason(), "state `review`");
    assert_says!(
        agent.stop().told(),
        "accepted, with caveats. 0 of 2 steps",
        "without git, agnt cannot check this"
    );
}
