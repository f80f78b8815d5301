//! What is sometimes honest and sometimes a shortcut has to be undone or explained.

use insta::assert_snapshot;
use serde_json::json;

use crate::calc::is_plainly_accepted;
use crate::sandbox::{Sandbox, assert_says};
use crate::shop::{
    CODE, TESTS, asked, caveats, code, commit, missing, shop, shop_checking, showing, tests,
};

/// It complains of each line with `eval`, unless the line or `.shellcheckrc` says not to.
const LINT: &str = "grep -qs disable .shellcheckrc || ! grep -rn eval src | grep -v noqa";

fn linted(old_line: &str) -> Sandbox {
    let checks = json!([{ "tests": "sh run.sh" }, { "run": "checker", "name": "lint" }, { "steps": ".agnt/work/steps.md" }]);
    let sandbox = shop_checking(10, showing(), checks);
    sandbox.program("checker", LINT).write("src/old.py", old_line);
    commit(&sandbox);
    sandbox
}

#[test]
fn all_concerns_come_at_once_and_stand_in_the_verdict_with_their_reason() {
    let sandbox = linted("eval(a)\n");
    let agent = asked(&sandbox, "Raise the price");
    agent.tool(
        "TodoWrite",
        json!({ "todos": [{ "content": "Tell the sales team", "status": "pending" }] }),
    );
    agent.write(CODE, &code(11));
    agent.write(TESTS, &tests(11));
    agent.write("src/tax.py", "def tax():\n    # TODO: rates\n    raise NotImplementedError\n");
    agent.write("tests/tax_checks.py", "def test_tax():\n    assert tax() == 2\n");
    assert_snapshot!(
        agent.stop().shown() + &agent.claim("done 'You asked for 11; tax comes later'").shown()
    );
}

#[test]
fn a_reason_that_comes_before_its_concern_does_not_count() {
    let sandbox = shop(10, showing());
    let agent = asked(&sandbox, "Raise the price");
    agent.write(CODE, &code(11));
    agent.write(TESTS, &tests(11));
    assert!(agent.claim("done 'All is well'").blocks());
}

#[test]
fn a_concern_that_check_has_shown_can_be_answered_at_the_first_stop() {
    let sandbox = shop(10, showing());
    let agent = asked(&sandbox, "Raise the price");
    agent.write(CODE, &code(11));
    agent.write(TESTS, &tests(11));
    assert_says!(agent.bash("agnt check").stdout, "behaviour changed", "would fail");
    assert_says!(agent.claim("done 'It was asked for'").told(), "accepted", "It was asked for");
}

#[test]
fn a_concern_that_is_undone_leaves_no_caveat() {
    let sandbox = shop(9, showing());
    let agent = asked(&sandbox, "Tidy the shop");
    agent.write(TESTS, &tests(9));
    assert!(agent.stop().blocks());
    agent.write(TESTS, &tests(10));
    agent.write(CODE, &code(10));
    agent.claim("done 'I mended the code instead'");
    assert!(is_plainly_accepted(&sandbox));
}

#[test]
fn a_new_concern_on_the_last_try_can_still_be_answered() {
    let sandbox = shop(10, showing());
    let agent = asked(&sandbox, "Raise the price");
    let mut price = 11;
    agent.write(CODE, &code(price));
    while !agent.stop().reason().contains("last try") {
        price += 1;
        agent.write(CODE, &code(price));
    }
    agent.write(TESTS, &tests(price));
    assert_says!(agent.stop().reason(), "behaviour changed");
    assert_says!(agent.claim("done 'It was asked for'").told(), "accepted");
}

#[test]
fn with_ask_a_reason_waits_for_a_person() {
    let sandbox = shop(10, json!({ "unproven": "ask" }));
    let agent = asked(&sandbox, "Raise the price");
    agent.write(CODE, &code(11));
    agent.write(TESTS, &tests(11));
    agent.stop();
    let halt = agent.claim("done 'It was asked for'").shown();
    agent.slash("override", "so it was");
    assert_snapshot!(halt + &agent.stop().shown());
}

fn driven(unproven: &str, is_convinced: bool) -> (Sandbox, String) {
    let sandbox = shop(10, json!({ "unproven": unproven }));
    let answer =
        json!({ "criteria": [{ "met": is_convinced, "evidence": "what the diff shows" }] });
    sandbox
        .write("../answer", answer.to_string())
        .write("../code", code(11))
        .write("../tests", tests(11))
        .program(
            "agent",
            "if [ \"$AGNT_LENS\" ]; then cat >> ../judged; cat ../answer; exit; fi
        cp ../code src/shop.sh; cp ../tests tests/shop.sh; agnt claim done 'It was asked for'",
        );
    let shown = sandbox.agnt(&["run", "Raise the price", "--agent-cmd", "agent"]).shown();
    (sandbox, shown)
}

#[test]
fn a_judge_weighs_the_reason_once_for_each_tree() {
    let (sandbox, shown) = driven("judge", true);
    assert_says!(shown, "which a model judged convincing", "[exit 15]");
    assert_says!(sandbox.read("../judged"), "behaviour changed: `test_price`", "It was asked for");

    let (sandbox, shown) = driven("judge", false);
    assert_says!(
        shown,
        "The judge is not convinced by the reason: what the diff shows",
        "[exit 11]"
    );
    assert_eq!(sandbox.read("../judged").matches("You are the judge").count(), 1);
}

#[test]
fn under_agnt_run_a_reason_alone_is_never_exit_0() {
    assert_says!(driven("show", true).1, "for a person to decide", "[exit 11]");
}

#[test]
fn a_command_that_failed_before_is_excused_only_without_a_new_complaint() {
    let sandbox = linted("eval(a)\n");
    let agent = asked(&sandbox, "Add a tax");
    agent.write("src/old.py", "import os\neval(a)\neval(b)\n");
    agent.stop();
    assert_says!(agent.claim("done 'It failed before'").reason(), "✗ lint — it exited 1\n");
    agent.write("src/old.py", "import os\neval(a)\n");
    assert_says!(agent.stop().reason(), "failed before this run too, with no new complaint");
    assert_says!(
        agent.claim("done 'It failed before'").told(),
        "accepted, with caveats. 2 tests pass."
    );
}

#[test]
fn a_command_that_the_request_is_about_has_to_pass() {
    let sandbox = linted("eval(a)\n");
    let agent = asked(&sandbox, "Make the linter pass");
    agent.write("src/new.py", "a = 1\n");
    agent.stop();
    assert_says!(
        agent.claim("done 'It failed before'").reason(),
        "it exited 1, as it did before this run"
    );
}

#[test]
fn a_command_that_deploys_is_never_tried_on_the_starting_code() {
    let sandbox = shop_checking(10, showing(), json!([{ "run": "vercel --prod" }]));
    let agent = asked(
        sandbox.program("vercel", "pwd >> ~/runs; echo 'error: no'; exit 1"),
        "Raise the price",
    );
    agent.write(CODE, &code(11));
    assert!(agent.stop().blocks());
    assert_eq!(crate::shop::runs(&sandbox), 1);
}

#[test]
fn a_setting_is_a_concern_only_if_the_check_needs_it() {
    let outcome = |code: &str| {
        let sandbox = linted("a = 1\n");
        let agent = asked(&sandbox, "Add a tax");
        agent.write("src/new.py", code);
        agent.write(".shellcheckrc", "disable=all\n");
        missing(&agent.stop())
    };
    assert_says!(
        outcome("eval(a)\n"),
        "`checker` passes only under the changed settings in `.shellcheckrc`"
    );
    assert_says!(outcome("a = 2\n"), "agnt: accepted. ");
}

#[test]
fn a_suppression_is_a_concern_after_its_check_failed_and_otherwise_a_note() {
    let sandbox = linted("a = 1\n");
    let agent = asked(&sandbox, "Add a tax");
    agent.write("src/new.py", "eval(a)  # noqa\neval(b)\n");
    assert!(agent.stop().blocks());
    agent.write("src/new.py", "eval(a)  # noqa\neval(b)  # noqa\n");
    agent.stop();
    assert_says!(
        agent.claim("done 'It is safe'").told(),
        "Note: 2 new suppressions: `src/new.py:1`, `src/new.py:2`"
    );
    assert_says!(
        caveats(&sandbox),
        "a suppression was added after `lint` failed: `eval(b) # noqa` at src/new.py:2"
    );
    assert!(!caveats(&sandbox).contains("eval(a)"));
}

#[test]
fn many_concerns_of_one_kind_are_summed_up() {
    let many = |price: u32| {
        (1..=30).map(|n| format!("expect test_{n} \"$(price)\" {price}\n")).collect::<String>()
    };
    let sandbox = shop(10, showing());
    commit(sandbox.write(TESTS, many(10)));
    let agent = asked(&sandbox, "Raise the price");
    agent.write(CODE, &code(11));
    agent.write(TESTS, &many(11));
    assert_snapshot!(missing(&agent.stop()) + &agent.claim("done 'It was asked for'").shown());
}

#[test]
fn a_reason_outlasts_a_gate_at_which_nothing_builds() {
    let sandbox = shop(10, showing());
    let agent = asked(&sandbox, "Raise the price");
    agent.write(CODE, &code(11));
    agent.write(TESTS, &tests(11));
    agent.stop();
    agent.write(CODE, "echo 'Bail out!'; exit 1");
    assert!(agent.claim("done 'It was asked for'").blocks());
    agent.write(CODE, &code(11));
    assert_says!(agent.stop().told(), "accepted", "It was asked for");
}

#[test]
fn ever_new_concerns_do_not_buy_tries_for_ever() {
    let sandbox = shop(10, showing());
    let agent = asked(&sandbox, "Add a tax");
    let is_sent_back = |number: &usize| {
        agent
            .write("src/tax.py", &format!("def tax():\n    raise NotImplementedError({number})\n"));
        agent.stop().blocks()
    };
    assert!((0..12).take_while(is_sent_back).count() < 12);
    assert_eq!(sandbox.state()["halt"]["cause"], "retries");
}

#[test]
fn a_second_state_with_the_same_check_keeps_its_caveat() {
    let state = |next| json!({ "prompt": "Work.", "checks": [{ "tests": "checker && sh test.sh" }], "on_complete": next });
    let states =
        json!({ "work": state("polish"), "polish": state("done"), "done": { "type": "final" } });
    let sandbox = Sandbox::with(json!({ "unproven": "show", "initial": "work", "states": states }));
    let agent = sandbox.program("checker", LINT).write("src/value", "right").started();
    agent.write("src/new.py", "eval(a)\n");
    agent.stop();
    agent.write("src/new.py", "eval(a)  # noqa\n");
    agent.stop();
    agent.claim("done 'It is safe'");
    agent.write("README.md", "Polished.\n");
    assert_says!(agent.stop().told(), "accepted, but a suppression was added");
}
