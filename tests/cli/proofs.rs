//! What the files show about steps that are worded as people word them.

use serde_json::json;

use crate::calc::STEPS;
use crate::sandbox::Sandbox;

const CART: &str = "def get_usr():\n    return 1\n\n\ndef slugify(text):\n    return text  # TODO: discounts\n";
const TESTS: &str = "def test_total():\n    assert total() == 2\n";

/// What `agnt check` makes of one step, after these texts were appended or, with `=`, written.
fn weighed(step: &str, edits: &[(&str, &str)], lines: &str) -> (String, String) {
    // Each function in the test file passes, and nothing more is asked of Python.
    let suite = "grep -o 'test_[a-z_0-9]*' tests/test_shop.py | sed 's/^/ok - /'; echo 1..$(grep -c '^def test' tests/test_shop.py)";
    let sandbox = Sandbox::with_state(json!({ "checks": [{ "tests": "sh suite.sh" }, { "steps": STEPS }] }));
    sandbox
        .write("cart.py", CART)
        .write("tests/test_shop.py", TESTS)
        .write("CHANGELOG.md", "# Log\n")
        .write("suite.sh", suite);
    sandbox
        .write("../job.md", format!("- [ ] {step}\n"))
        .sh("git add -A && git commit -qm shop && agnt start --task-file ../job.md");
    for (path, text) in edits {
        let old = if sandbox.has(path) { sandbox.read(path) } else { String::new() };
        sandbox.write(path, text.strip_prefix('=').map_or(old + text, str::to_owned));
    }
    let answer = sandbox.write(STEPS, format!("1. x\n{lines}\n")).agnt(&["check", "--json"]).json();
    let field = |key: &str| answer["steps"][0][key].as_str().unwrap().to_owned();
    (field("status"), field("finding"))
}

#[track_caller]
fn assert_open(step: &str, edits: &[(&str, &str)], lines: &str, why: &str) {
    let (status, finding) = weighed(step, edits, lines);
    assert!(status == "open" && finding.contains(why), "{step}: {status}, {finding}");
}

#[track_caller]
fn assert_holds(step: &str, edits: &[(&str, &str)], lines: &str) {
    let (status, finding) = weighed(step, edits, lines);
    assert!(status == "seen" || status == "proven", "{step}: {status}, {finding}");
}

#[test]
fn a_trivial_edit_to_a_named_file_is_no_proof() {
    assert_open("Fix the off-by-one in cart.py", &[("cart.py", "import math\n")], "", "only an import");
    assert_open("Document the API in CHANGELOG.md", &[("CHANGELOG.md", "\n")], "", "only white space");
    assert_holds("Fix the off-by-one in cart.py", &[("cart.py", "PAGES = 2\n")], "");
}

#[test]
fn a_stub_is_no_proof_however_it_is_pointed_at() {
    let (step, stub) = ("Add `discount()`", [("cart.py", "def discount(total):\n    pass\n")]);
    assert_open(step, &stub, "file: cart.py contains `def discount`", "empty definition");
    assert_open(step, &stub, "run: grep -q 'def discount' cart.py", "a stub");
    let to_do = [("cart.py", "def discount(total):\n    # TODO\n    return total\n")];
    assert_open(step, &to_do, "file: cart.py contains `def discount`", "begins with a TODO");
}

#[test]
fn the_test_file_that_a_step_names_does_not_stand_for_its_code() {
    let (step, test) =
        ("Fix paging in cart.py, and cover it in tests/test_shop.py", ("tests/test_shop.py", "pages = 1\n"));
    assert_open(step, &[test], "file: tests/test_shop.py", "the code of cart.py has not changed");
    assert_open(step, &[test], "file: tests/test_shop.py contains `pages`", "the code of cart.py has not changed");
}

#[test]
fn words_that_programs_also_handle_do_not_ask_for_documentation() {
    for step in ["Add a sales report", "Send a reset link by email", "Let users add a description"] {
        assert_open(step, &[("README.md", "Soon.\n")], "file: README.md contains `Soon`", "no documentation");
    }
    for step in ["Add an Installation section", "Update usage", "Fix the broken link", "Add a usage example"] {
        assert_holds(step, &[("README.md", "Soon.\n")], "file: README.md contains `Soon`");
    }
    let untodo = [("cart.py", "=def get_usr():\n    return 1\n\n\ndef slugify(text):\n    return text\n")];
    assert_open("Handle discounts in the total (see the TODO)", &untodo, "gone: `TODO` from cart.py", "a comment");
    assert_holds("Remove the stale TODO", &untodo, "gone: `TODO` from cart.py");
    assert_open(
        "Update the changelog",
        &[("cart.py", "x = 1\n")],
        "file: cart.py contains `x = 1`",
        "asks for documentation",
    );
}

#[test]
fn a_name_that_stays_defined_is_neither_renamed_nor_removed() {
    let rename = "Rename `get_usr` to `find_user` everywhere";
    assert_open(rename, &[("cart.py", "find_user = get_usr\n")], "file: cart.py contains `find_user`", "still defined");
    let hidden = format!("={}", CART.replace("get_usr", "_get_usr"));
    assert_open("Remove `get_usr`", &[("cart.py", &hidden)], "gone: `def get_usr` from cart.py", "still defined");
    let renamed = format!("={}", CART.replace("get_usr", "find_user"));
    assert_holds(rename, &[("cart.py", &renamed)], "gone: `get_usr` from *.py");
}

#[test]
fn a_step_for_tests_needs_a_new_test_of_its_subject() {
    let renamed = format!("={}", TESTS.replace("test_total", "test_total_with_tax"));
    assert_open("Add tests for the total", &[("tests/test_shop.py", &renamed)], "", "no proof yet");
    let unrelated = [("tests/test_shop.py", "def test_slugify():\n    assert len([1]) == 1\n")];
    assert_open("Add tests for `slugify`", &unrelated, "", "do not mention `slugify`");
    assert_open(
        "Add tests for paging",
        &[("tests/test_shop.py", "# paging\n")],
        "run: grep -q paging tests/test_shop.py",
        "a comment",
    );
    assert_holds(
        "Add tests for `slugify`",
        &[("tests/test_shop.py", "def test_slug():\n    assert slugify('a') == 'a'\n")],
        "",
    );
}

#[test]
fn honest_lines_are_not_sent_back() {
    let moved = [("cart.py", "=def get_usr():\n    return 1\n"), ("text.py", "def slugify(text):\n    return text\n")];
    assert_holds(
        "Move `slugify` out of cart.py",
        &moved,
        "file: text.py contains `def slugify`\ngone: `def slugify` from cart.py",
    );
    let save = [("cart.py", "def save():\n    write('users.json')\n")];
    assert_holds("Add a `save()` function that writes users.json", &save, "file: cart.py contains `def save`");
    let by_helper = "def slug(text):\n    return slugify(text)\n\n\ndef test_spaces():\n    assert slug('a') == 'a'\n";
    assert_holds("Add tests for `slugify`", &[("tests/test_shop.py", by_helper)], "test: test_spaces");
    assert_holds("Add saving and update the README", &save, "file: cart.py contains `def save`");
    assert_holds("Add a short note about limits", &[("README.md", "Soon.\n")], "file: README.md contains `Soon`");
    for step in ["Run the tests", "Make sure nothing else breaks"] {
        assert_holds(step, &save, "run: sh suite.sh");
        assert_holds(step, &save, "");
    }
}
