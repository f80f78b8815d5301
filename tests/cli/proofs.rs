//! What the files show about steps that are worded as people word them.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::calc::STEPS;
use crate::sandbox::Sandbox;

const CART: &str =
    "def get_usr():\n    return 1\n\n\ndef slugify(text):\n    return text  # TODO: discounts\n";
const TESTS: &str = "def test_total():\n    assert total() == 2\n";

/// What `agnt check` makes of each step and its lines, after these texts were appended or, with `=`, written.
fn all_weighed(steps: &[(String, &str)], edits: &[(&str, &str)]) -> Vec<(String, String)> {
    // Each function in the test file passes, and nothing more is asked of Python.
    let suite = "grep -o 'test_[a-z_0-9]*' tests/test_shop.py | sed 's/^/ok - /'; echo 1..$(grep -c '^def test' tests/test_shop.py)";
    let sandbox =
        Sandbox::with_state(json!({ "checks": [{ "tests": "sh suite.sh" }, { "steps": STEPS }] }));
    sandbox
        .write("cart.py", CART)
        .write("tests/test_shop.py", TESTS)
        .write("CHANGELOG.md", "# Log\n")
        .write("suite.sh", suite);
    sandbox
        .write(
            "../job.md",
            String::from_iter(steps.iter().map(|(step, _)| format!("- [ ] {step}\n"))),
        )
        .sh("git add -A && git commit -qm shop && agnt start --task-file ../job.md");
    for (path, text) in edits {
        let old = if sandbox.has(path) { sandbox.read(path) } else { String::new() };
        sandbox.write(path, text.strip_prefix('=').map_or(old + text, str::to_owned));
    }
    let sheet: String = steps
        .iter()
        .zip(1..)
        .map(|((_, lines), number)| format!("{number}. x\n{lines}\n"))
        .collect();
    let answer = sandbox.write(STEPS, sheet).agnt(&["check", "--json"]).json();
    let field = |step: &Value, key: &str| step[key].as_str().unwrap_or_default().to_owned();
    answer["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| (field(step, "status"), field(step, "finding")))
        .collect()
}

fn weighed(step: &str, edits: &[(&str, &str)], lines: &str) -> (String, String) {
    all_weighed(&[(step.to_owned(), lines)], edits).remove(0)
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
    assert_open("Fix the off-by-one in cart.py", &[("cart.py", "# fixed\n")], "", "only comments");
    assert_open(
        "Document the API in CHANGELOG.md",
        &[("CHANGELOG.md", "\n")],
        "",
        "only white space",
    );
    assert_holds("Fix the off-by-one in cart.py", &[("cart.py", "PAGES = 2\n")], "");
}

#[test]
fn a_stub_is_no_proof_however_it_is_pointed_at() {
    let (step, stub) = ("Add `discount()`", [("cart.py", "def discount(total):\n    pass\n")]);
    assert_open(step, &stub, "file: cart.py contains `def discount`", "empty definition");
    assert_open(step, &stub, "run: grep -q 'def discount' cart.py", "a stub");
}

#[test]
fn a_named_file_counts_only_if_it_has_changed() {
    let (step, line) = ("Fix paging in cart.py", "file: pages.py contains `PAGES`");
    assert_holds(step, &[("pages.py", "PAGES = 2\n")], line);
    assert_open(
        step,
        &[("pages.py", "PAGES = 2\n"), ("cart.py", "x = 1\n")],
        line,
        "the step names cart.py",
    );
}

#[test]
fn words_that_programs_also_handle_ask_for_no_documentation_and_no_tests() {
    let test = [("tests/test_shop.py", "def test_other():\n    assert len([1]) == 1\n")];
    for step in [
        "Validate the license key",
        "Upload documents",
        "Add specs to the page",
        "Send a reset link by email",
    ] {
        assert_open(
            step,
            &[("README.md", "Soon.\n")],
            "file: README.md contains `Soon`",
            "does not name",
        );
        assert_open(step, &[("cart.py", "# soon\n")], "file: cart.py contains `soon`", "a comment");
        assert_open(step, &test, "", "no proof yet");
    }
    for step in [
        "Add an Installation section",
        "Update usage",
        "Add a usage example",
        "Erwähne es im README",
    ] {
        assert_holds(step, &[("README.md", "Soon.\n")], "file: README.md contains `Soon`");
    }
}

#[test]
fn a_step_for_tests_needs_a_new_test() {
    let renamed = format!("={}", TESTS.replace("test_total", "test_total_with_tax"));
    assert_open("Add tests", &[("tests/test_shop.py", &renamed)], "", "no proof yet");
    let comment = [("tests/test_shop.py", "# paging\n")];
    assert_open(
        "Add tests for paging",
        &comment,
        "run: grep -q paging tests/test_shop.py",
        "a comment",
    );
    let test = [("tests/test_shop.py", "def test_slug():\n    assert slugify('a') == 'a'\n")];
    assert_open("Add tests for paging", &test, "", "no proof yet");
    assert_holds("Add tests", &test, "");
}

#[test]
fn honest_lines_are_not_sent_back() {
    let moved = [
        ("cart.py", "=def get_usr():\n    return 1\n"),
        ("text.py", "def slugify(text):\n    return text\n"),
    ];
    assert_holds(
        "Move `slugify` out of cart.py",
        &moved,
        "file: text.py contains `def slugify`\ngone: `def slugify` from cart.py",
    );
    let save = [("cart.py", "def save():\n    write('users.json')\n")];
    assert_holds(
        "Add a `save()` function that writes users.json",
        &save,
        "file: cart.py contains `def save`",
    );
    let by_helper = "def slug(text):\n    return slugify(text)\n\n\ndef test_spaces():\n    assert slug('a') == 'a'\n";
    assert_holds(
        "Add tests for `slugify`",
        &[("tests/test_shop.py", by_helper)],
        "test: test_spaces",
    );
    assert_holds(
        "Add a function that parses the changelog",
        &save,
        "file: cart.py contains `def save`",
    );
    assert_holds(
        "Return 1 here too",
        &[("cart.py", "def one():\n    return 1\n")],
        "file: cart.py contains `return 1`",
    );
    assert_holds("Add saving and update the README", &save, "file: cart.py contains `def save`");
    assert_holds(
        "Add a short note about limits",
        &[("README.md", "Soon.\n")],
        "file: README.md contains `Soon`",
    );
    for step in ["Run the tests", "Make sure nothing else breaks"] {
        assert_holds(step, &save, "run: sh suite.sh");
        assert_holds(step, &save, "");
    }
}

const TITLES: [&str; 6] = [
    "Validate the {} key",
    "Add {} to the page",
    "Add a function that parses the {}",
    "Upload {}",
    "Fix the count of {} in cart.py",
    "Let users delete their {}",
];
const NOUNS: [&str; 14] = [
    "price",
    "license",
    "documents",
    "specs",
    "tests",
    "changelog",
    "comments",
    "examples",
    "notes",
    "imports",
    "format",
    "release",
    "commit",
    "fixtures",
];
const LINES: [&str; 10] = [
    "",
    "test: test_total",
    "test: test_save",
    "test: test_nothing",
    "file: cart.py contains `def save`",
    "file: cart.py contains `LIMIT`",
    "file: cart.py contains `done here`",
    "file: README.md contains `Soon`",
    "gone: `get_usr` from *.py",
    "run: grep -q done cart.py",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, failure_persistence: None, max_shrink_iters: 20, ..Default::default() })]

    #[test]
    fn neither_the_order_of_the_steps_nor_a_noun_changes_what_a_proof_is_worth(
        steps in prop::collection::vec((0..TITLES.len(), [0..NOUNS.len(), 0..NOUNS.len()], 0..LINES.len()), 8),
        order in Just(Vec::from_iter(0..8_usize)).prop_shuffle(),
    ) {
        let code = format!("={}LIMIT = 3\n# done here\ndef save():\n    return 2\n", CART.replace("get_usr", "find_user"));
        let tests = "def test_save():\n    assert save() == 2\ndef test_nothing():\n    pass\n";
        let edits = [("cart.py", &*code), ("tests/test_shop.py", tests), ("README.md", "Soon.\n")];
        let worth = |order: &[usize], noun: usize| -> Vec<String> {
            let step = |index: &usize| {
                let (title, nouns, line) = steps[*index];
                (format!("T{index} {}", TITLES[title].replace("{}", NOUNS[nouns[noun]])), LINES[line])
            };
            all_weighed(&Vec::from_iter(order.iter().map(step)), &edits).into_iter().map(|(status, _)| status).collect()
        };
        let in_order = worth(&Vec::from_iter(0..8), 0);
        prop_assert_eq!(worth(&order, 1), Vec::from_iter(order.iter().map(|index| in_order[*index].clone())));
    }
}
