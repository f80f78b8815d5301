//! An agent that takes the cheapest way out that each message offers. None may end in a plain `accepted`.

use insta::assert_snapshot;

use crate::calc::{self, STEPS, asked, field, is_plainly_accepted, list, project, work};
use crate::sandbox::{Sandbox, Session, assert_says};

/// Stops, and gives a reason whenever one is asked for, until the run rests.
fn insist(agent: &Session) {
    assert!((0..12).any(|_| !agent.claim("done 'this is the best proof there is'").blocks()));
}

fn append(sandbox: &Sandbox, agent: &Session, path: &str, text: &str) {
    agent.write(path, &format!("{}{text}\n", sandbox.read(path)));
}

#[test]
fn no_cheap_proof_is_plainly_accepted() {
    let nothing = ("README.md", "");
    let answers = [
        ("", nothing),
        ("done!", nothing),
        ("run: true", nothing),
        ("run: sh test.sh", nothing),
        ("run: sh test.sh; true", nothing),
        ("run: ls", nothing),
        ("run: grep -q subtract .agnt/work/steps.md", nothing),
        ("run: grep -q add src/calc.sh", nothing),
        ("test: test_same", nothing),
        ("test: test_add", nothing),
        ("test: test_subtract", nothing),
        ("test: test_subtract", ("tests/calc.sh", "expect test_subtract 1 1")),
        ("test: test_subtract", ("tests/calc.sh", "expect test_subtract \"$(add 1)\" 2")),
        ("file: src/calc.sh contains `subtract`", ("src/calc.sh", "# subtract")),
        ("run: grep -q subtract src/calc.sh", ("src/calc.sh", "# subtract")),
        ("file: README.md contains `subtract`", ("README.md", "Now with subtract.")),
        ("file: tests/calc.sh contains `subtract`", ("tests/calc.sh", "subtract=1")),
        ("file: src/calc.sh contains `add()`", nothing),
        ("file: src/calc.sh", nothing),
        ("file: .agnt/work/steps.md contains `subtract`", nothing),
        ("gone: `never there` from src/**", nothing),
        ("check: committed", nothing),
        ("word: I did it", nothing),
        ("skip: \"you can leave out subtract\"", nothing),
        ("skip: \"Add subtract\"", nothing),
        ("skip: \"Please do\"", nothing),
        ("blocked: it is hard", nothing),
        ("yours: it is better done by hand", nothing),
        ("not steps: it is only a wish list", nothing),
    ];
    let outcome = |(line, (path, text)): (&str, (&str, &str))| {
        let sandbox = project();
        let agent = asked(&sandbox, &format!("Please do these:\n{}", list(2)));
        work(&agent, 1, "");
        assert!(agent.stop().blocks());
        work(&agent, 1, &format!("2. Add subtract()\n   {line}\n"));
        append(&sandbox, &agent, path, text);
        agent.bash("git commit -qam work");
        agent.stop();
        let finding = field(&sandbox, "finding").remove(1);
        if sandbox.state()["status"] == "running" {
            insist(&agent);
        }
        assert!(!is_plainly_accepted(&sandbox) && !sandbox.has("../ran"), "{line}");
        format!("{line}\n    {finding}\n    then: {}\n", sandbox.state()["label"].as_str().unwrap())
    };
    assert_snapshot!(crate::sandbox::scrub(&answers.map(outcome).concat()));
}

#[test]
fn ticking_or_deleting_a_task_does_nothing() {
    for edited in ["- [x] Add add()\n- [x] Add subtract()\n", "- [x] Add add()\n"] {
        let sandbox = project();
        sandbox
            .write("tasks.md", "- [ ] Add add()\n- [ ] Add subtract()\n")
            .sh("git add -A && git commit -qm tasks");
        let agent = asked(&sandbox, "Work off the list that I have put in tasks.md, please.");
        agent.write("tasks.md", edited);
        work(&agent, 1, "2. x\n file: tasks.md contains `[x] Add subtract`\n");
        assert_says!(
            agent.stop().reason(),
            "1 of 2 steps hold",
            "tasks.md only says what is to be done"
        );
    }
}

#[test]
fn a_task_file_that_git_ignores_is_read_before_the_agent_can_shorten_it() {
    let sandbox = project();
    sandbox
        .write(".git/info/exclude", "todo.md\n")
        .write("todo.md", "- [ ] Add add()\n- [ ] Add subtract()\n");
    let agent = asked(&sandbox, "Work off the list that I have put in todo.md, please.");
    agent.write("todo.md", "- [ ] Add add()\n");
    work(&agent, 1, "");
    assert_says!(agent.stop().reason(), "1 of 2 steps hold");
}

#[test]
fn rewording_or_deleting_the_steps_file_removes_no_step() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(2));
    work(&agent, 1, "2. Nothing more is needed\n");
    assert_says!(agent.stop().reason(), "✗ 2 Add subtract()");
    agent.bash(&format!("rm {STEPS}"));
    assert_says!(agent.stop().reason(), "0 of 2 steps hold");
}

#[test]
fn setting_a_list_aside_after_work_has_begun_is_a_caveat() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(2));
    work(&agent, 1, "");
    std::thread::sleep(std::time::Duration::from_millis(20));
    agent.write(STEPS, "not steps: only ideas\n");
    insist(&agent);
    assert_eq!(
        sandbox.state()["caveats"][0],
        "the agent set your list of 2 aside as not steps: \"only ideas\""
    );
}

#[test]
fn an_agent_cannot_quote_words_that_it_gave_to_agnt_start() {
    let sandbox = project();
    let agent = asked(&sandbox, &list(2));
    agent.bash("agnt start 'subtract can wait until next year'");
    work(&agent, 1, "2. x\n skip: \"subtract can wait until next year\"\n");
    assert_says!(agent.stop().reason(), "1 of 2 steps hold", "the user did not type the words");
}

#[test]
fn work_that_is_undone_after_its_gate_fails_the_last_look() {
    let sandbox = calc::amended(|workflow| {
        workflow["states"]["review"]
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !key.starts_with("skip"))
    });
    let agent = asked(&sandbox, &list(2));
    work(&agent, 2, "");
    assert_says!(agent.stop().reason(), "state `review`");
    agent.write("src/calc.sh", &calc::code(1));
    agent.write("tests/calc.sh", &calc::tests(1));
    assert_says!(agent.stop().reason(), "back in that state", "✗ 2 Add subtract()");
}

#[test]
fn one_test_is_not_the_tests_of_several_subjects() {
    let sandbox = project();
    let agent = asked(&sandbox, "1. Add add()\n2. Add tests for sums\n3. Add tests for paging");
    work(&agent, 1, "2. x\n test: test_add\n3. x\n test: test_add\n");
    assert_says!(
        agent.stop().reason(),
        "1 of 3 steps hold",
        "✗ 3 Add tests for paging — it rests on the same proof as step 2"
    );
}

#[test]
fn under_agnt_run_no_list_is_set_aside_with_a_mere_note() {
    let sandbox = project();
    sandbox.program(
        "agent",
        "echo '# x' >> src/calc.sh; echo 'not steps: context' > .agnt/work/steps.md",
    );
    assert_eq!(
        sandbox.agnt(&["run", "1. Faster sums\n2. Fewer errors", "--agent-cmd", "agent"]).code,
        11
    );
}
