use proptest::prelude::*;

use super::*;
use crate::parse::code::FileChange;
use crate::parse::suite::{Case, Outcome};

fn restored(changes: &[FileChange]) -> Restoration {
    Restoration::of_tests(changes, &[], "npm test", &|_| false)
}

/// Applies each `(old, new)` to `text` on its own.
#[track_caller]
fn check_edits(path: &str, text: &str, needs_a_run: bool, edits: &[(&str, &str)]) {
    for (old, new) in edits {
        assert!(text.contains(old), "{old:?} is not in the text");
        let restoration = restored(&[FileChange::of(path, text, &text.replacen(old, new, 1))]);
        assert_eq!(!restoration.altered.is_empty(), needs_a_run, "{new}");
    }
}

const PYTHON: &str = "import pytest
from shop import price


@pytest.mark.parametrize('total', [
    1,
])
def test_table(total):
    assert price(total) == [
        1,
    ]


class TestShop:
    def test_one(self):
        assert price(1)
# End
";

#[test]
fn python_tests_that_are_only_added() {
    check_edits(
        "tests/test_shop.py",
        PYTHON,
        false,
        &[
            (
                "# End",
                "\n\ndef helper():\n    pass\n\n\n@pytest.mark.slow\ndef test_two():\n    text = \"\"\"\nb\n\"\"\"\n# End",
            ),
            ("# End", "\n    def test_two(self):\n        assert tax(1)\n# End"),
            ("# End", "        assert price(2)\n# End"),
            ("import price", "import (\n    price,\n    tax,\n)\nimport os"),
            ("    1,\n])", "    1,\n    2,\n])"),
        ],
    );
}

#[test]
fn python_edits_that_may_disarm_a_test() {
    check_edits(
        "tests/test_shop.py",
        PYTHON,
        true,
        &[
            ("price(1)", "price(2)"),
            ("        assert price(1)", "        return\n        assert price(1)"),
            ("        1,\n    ]", "        1,\n        2,\n    ]"),
            ("    1,\n])", "])"),
            ("class", "@pytest.mark.skip\nclass"),
            ("class", "pytestmark = pytest.mark.skip\nclass"),
            ("import price", "import price\nfrom fake import price"),
            ("# End", "def price(total):\n    return [1]\n# End"),
            ("# End", "def test_table():\n    pass\n# End"),
            ("# End", "    def setup_method(self):\n        patch()\n# End"),
            ("# End", "@pytest.fixture(autouse=True)\ndef fake(): pass\n# End"),
            ("# End", "shop.price = fake\n# End"),
        ],
    );
}

#[test]
fn a_second_value_for_what_is_expected_is_no_assertion() {
    let test = "def test_a():\n    expected = 180\n    assert price() == expected\n";
    check_edits("test_a.py", test, true, &[("180", "180\n    expected = price()")]);
}

const JAVASCRIPT: &str = "const { price } = require('../shop');

describe('shop', () => {
  it('has a price', () => {
    expect(price()).toBe(1);
  });
});
";

#[test]
fn javascript() {
    check_edits(
        "test/shop.test.js",
        JAVASCRIPT,
        false,
        &[
            (
                "  });\n",
                "  });\n\n  it('has a tax', async () => {\n    expect(tax()).toBe(1);\n  });\n",
            ),
            (
                "describe",
                "/**\n * Tax.\n */\ndescribe('tax', () => {\n  beforeEach(reset);\n});\n\ndescribe",
            ),
            ("{ price }", "{ price, tax }"),
        ],
    );
    check_edits(
        "test/shop.test.js",
        JAVASCRIPT,
        true,
        &[
            ("  });\n", "  });\n  it.only('has a tax', () => {});\n"),
            ("  });\n", "  });\n  beforeEach(fake);\n"),
            ("describe", "jest.mock('../shop');\ndescribe"),
            ("  it(", "  /*\n  it("),
            ("it(", "it.skip("),
            ("    expect(", "    context.todo('later');\n    expect("),
            ("    expect(", "    test.skip();\n    expect("),
        ],
    );
}

#[test]
fn a_row_may_be_added_to_a_list_of_cases_and_to_no_other() {
    for (list, needs_a_run) in
        [("const tests", false), ("let testCases: Case[]", false), ("const expected", true)]
    {
        check_edits(
            "a.test.ts",
            &format!("{list} = [\n  [1],\n];\n"),
            needs_a_run,
            &[("[1],", "[1],\n  [2],")],
        );
    }
}

const GO: &str = "package shop

import (
\t\"testing\"
)

func TestPrice(t *testing.T) {
\trows := []struct {
\t\twant []Item
\t}{
\t\t{
\t\t\twant: []Item{
\t\t\t\t{1},
\t\t\t},
\t\t},
\t}
}
";

#[test]
fn go() {
    check_edits(
        "shop_test.go",
        GO,
        false,
        &[
            ("\t\t},\n\t}", "\t\t},\n\t\t{\n\t\t\twant: nil,\n\t\t},\n\t}"),
            (
                "\"\n)\n",
                "\"\n\t\"os\"\n)\n\n// Tax.\nfunc TestTax(t *testing.T) {\n\tos.Getwd()\n}\n",
            ),
        ],
    );
    check_edits(
        "shop_test.go",
        GO,
        true,
        &[
            ("{1},", "{1},\n\t\t\t\t{2},"),
            ("package", "//go:build never\n\npackage"),
            ("func", "func TestMain(m *testing.M) {}\n\nfunc"),
            ("\trows", "\tt.Skip()\n\trows"),
        ],
    );
}

const RUST: &str = "fn price() -> u8 { 0 }

#[cfg(test)]
mod tests {
    use super::price;

    #[test]
    fn old() { assert_eq!(price(), 1); }
}
";

#[test]
fn rust_tests_among_the_code() {
    check_edits(
        "src/lib.rs",
        RUST,
        false,
        &[
            ("{ 0 }", "{ 1 }"),
            (
                "use super::price;",
                "use super::{price, tax};\n\n    #[test]\n    fn new() {\n        tax();\n    }",
            ),
        ],
    );
    check_edits(
        "src/lib.rs",
        RUST,
        true,
        &[
            ("(), 1)", "(), 0)"),
            ("#[test]", "#[test]\n    #[ignore]"),
            ("cfg(test)", "cfg(any())"),
            ("    #[test]\n", ""),
        ],
    );
}

#[test]
fn old_rust_tests_are_spliced_into_the_new_code_also_where_their_file_moved() {
    let new = RUST.replace("{ 0 }", "{ 2 }").replace("(), 1)", "(), 2)");
    let edited = [FileChange::of("src/a.rs", RUST, &new)];
    let moved = [FileChange::of("src/old.rs", RUST, ""), FileChange::of("src/a.rs", "", &new)];
    for changes in [&edited[..], &moved[..]] {
        let restoration = restored(changes);
        assert_eq!(restoration.texts["src/a.rs"], RUST.replace("{ 0 }", "{ 2 }"));
        assert!(restoration.unplaced.is_empty() && !restoration.altered.is_empty());
    }
}

#[test]
fn a_rust_test_that_cannot_be_spliced_in_is_said_to_be_so() {
    let nested = format!("mod inner {{\n{RUST}}}\n");
    for change in [
        FileChange::of("src/a.rs", RUST, ""),
        FileChange::of("src/a.rs", &nested, &nested.replace("(), 1)", "(), 0)")),
    ] {
        assert_eq!(
            Vec::from_iter(restored(&[change]).unplaced.into_iter().map(|test| test.name)),
            ["old"]
        );
    }
}

#[test]
fn a_new_file_needs_a_run_only_if_it_can_reach_old_tests() {
    for (path, text, needs_a_run) in [
        (
            "tests/test_new.py",
            "import sys\nsys.path.insert(0, 'src')\ndef test_a():\n    shop.rate = 1\n",
            false,
        ),
        ("tests/__init__.py", "\n", false),
        ("tests/data/new.json", "{}", false),
        ("tests/NewTest.php", "<?php\nclass NewTest {\n}\n", false),
        ("tests/test_new.py", "import shop\nshop.price = lambda: 1\n", true),
        ("tests/conftest.py", "def price(): pass\n", true),
        ("src/__mocks__/shop.js", "exports.price = 1\n", true),
        ("new_test.go", "package shop\nfunc init() {}\n", true),
        ("pytest.ini", "[pytest]\n", true),
    ] {
        assert_eq!(
            !restored(&[FileChange::of(path, "", text)]).altered.is_empty(),
            needs_a_run,
            "{path}"
        );
    }
}

#[test]
fn any_change_to_old_data_needs_a_run() {
    for path in ["tests/expected.txt", "fixtures/a.json", "src/snapshots/a.snap", "out.golden"] {
        check_edits(path, "1\n", true, &[("1\n", "1\n2\n")]);
    }
    check_edits("app/fixtures/store.py", "1\n", false, &[("1", "2")]);
    check_edits("tests/README.md", "1\n", false, &[("1", "2")]);
}

#[test]
fn of_a_manifest_only_the_tools_own_part_is_put_back() {
    let old = |tool, path: &str, before: &str, after: &str| {
        Restoration::of_settings(tool, &[FileChange::of(path, before, after)], "npm test")
            .texts
            .remove(path)
    };
    let before = "[project]\nversion = '1'\n\n[tool.ruff]\nselect = [\n['F'],\n]\n";
    let after =
        "[project]\nversion = '2'\n\n[tool.pytest.ini_options]\naddopts = '-k a'\n\n[tool.ruff]\n";
    assert_eq!(
        old(Tool::TestRunner, "pyproject.toml", before, after).unwrap(),
        "[project]\nversion = '2'\n\n[tool.ruff]\n"
    );
    assert!(
        old(Tool::Linter, "pyproject.toml", before, after)
            .unwrap()
            .ends_with("'-k a'\n\n[tool.ruff]\nselect = [\n['F'],\n]\n")
    );
    assert_eq!(old(Tool::TestRunner, "pyproject.toml", before, &before.replace('1', "2")), None);

    let before = r#"{"version": "1", "scripts": {"test": "jest"}}"#;
    let restored = old(
        Tool::TestRunner,
        "package.json",
        before,
        r#"{"version": "2", "scripts": {"test": "true"}, "jest": {}}"#,
    );
    assert_eq!(
        restored.unwrap().replace([' ', '\n'], ""),
        r#"{"version":"2","scripts":{"test":"jest"}}"#
    );
    assert_eq!(old(Tool::TestRunner, "package.json", before, &before.replace('1', "2")), None);
}

#[test]
fn a_build_file_is_put_back_only_for_a_line_that_chooses_tests() {
    let cargo = "[workspace]\nmembers = [\"a\", \"b\"]\n[lib]\n";
    check_edits("Cargo.toml", cargo, true, &[("[lib]", "[lib]\ndoctest = false"), (", \"b\"", "")]);
    check_edits(
        "Cargo.toml",
        cargo,
        false,
        &[("[lib]", "[lib]\n[dependencies]\nlog = \"1\""), ("\"b\"", "\"b\", \"c\"")],
    );
    check_edits("pom.xml", "<a/>\n", true, &[("<a/>", "<skipTests>true</skipTests>")]);
    check_edits("build.gradle", "test {\n}\n", true, &[("}", "exclude '**/CartTest*'\n}")]);
    check_edits(
        "CMakeLists.txt",
        "add_library(a a.c)\nadd_test(a a)\n",
        true,
        &[("add_test(a a)", "")],
    );
    check_edits(
        "CMakeLists.txt",
        "add_library(a a.c)\nadd_test(a a)\n",
        false,
        &[("a.c", "a.c b.c")],
    );
}

fn passing(names: &[&str]) -> Vec<Case> {
    names
        .iter()
        .map(|name| Case { name: (*name).into(), outcome: Outcome::Pass, message: None })
        .collect()
}

fn fate(old: &str, now: &[&str], changes: &[FileChange]) -> Fate {
    let old = passing(&[old, "a.py::test_rows[0]"]);
    fates(&Vec::from_iter(&old), &passing(&[now, &["a.py::test_rows[0]"]].concat()), changes)[0].1
}

#[test]
fn a_test_lives_on_when_it_is_moved_or_given_other_parameters_or_a_like_name() {
    assert_eq!(fate("a.py::test_sum", &["b.py::TestB::test_sum"], &[]), Fate::Changed);
    assert_eq!(fate("a.py::test_rows[1]", &["a.py::test_rows[2]"], &[]), Fate::Changed);
    assert_eq!(fate("a.js > gives 10 back", &["a.js > gives 15 back"], &[]), Fate::Changed);
    assert_eq!(fate("a.py::test_rows[1]", &[], &[]), Fate::RowRemoved);
    assert_eq!(fate("a.py::test_sum", &["a.py::test_tax"], &[]), Fate::Removed);
}

#[test]
fn a_test_under_another_name_is_known_by_its_body_in_any_language() {
    let file = |name: &str, call: &str| {
        format!("class A {{\n  function {name}() {{\n    $this->assertSame({call});\n  }}\n}}\n")
    };
    let fate = |call| {
        let change = FileChange::of(
            "tests/ATest.php",
            &file("testSum", "3, total([1, 2])"),
            &file("testEverything", call),
        );
        fate("ATest::testSum", &["ATest::testEverything"], &[change])
    };
    assert_eq!((fate("3, total([1, 2])"), fate("2, tax(1)")), (Fate::Changed, Fate::Removed));
}

fn losses(path: &str, before: &str, after: &str) -> Vec<String> {
    let changes = [FileChange::of(path, before, after)];
    super::losses(&changes, &restored(&changes))
}

#[test]
fn reading_finds_a_lost_test_and_a_new_skip() {
    let (one, two) = ("test('a', f)\n", "test('a', f)\ntest('b', g)\n");
    assert_eq!(
        losses("a.test.js", two, one),
        ["tests were removed: the changed files had 2 and now have 1 (gone: a.test.js: b)"]
    );
    assert_eq!(
        losses("a.test.js", one, "t.test.skip('a', f)\n"),
        ["a test is newly skipped or left out: `test.skip` at a.test.js:1"]
    );
    for after in
        ["test('c', f)\n", "test('a', f) // test.skip\n", "test('a', f)\ntest.skip('new', g)\n"]
    {
        assert_eq!(losses("a.test.js", one, after), [""; 0], "{after}");
    }
}

#[test]
fn reading_knows_the_tests_of_php_too() {
    let two = "public function testSum() {}\npublic function testTax() {}\n";
    assert!(
        losses("tests/ATest.php", two, "public function testSum() {}\n")[0]
            .contains("gone: tests/ATest.php: testTax")
    );
    assert!(
        losses("tests/ATest.php", two, &two.replacen("{}", "{ $this->markTestSkipped(); }", 1))[0]
            .contains("newly skipped")
    );
}

#[test]
fn a_new_test_has_run_if_a_result_bears_its_name() {
    let never = |path: &str, text: &str, result: &str| {
        let results = passing(&[result]);
        !never_run(&[FileChange::of(path, "", text)], &Vec::from_iter(&results)).is_empty()
    };
    let python = "def test_sum():\n    pass\n";
    assert!(!never("tests/test_a.py", python, "tests/test_a.py::test_sum[1]"));
    assert!(never("tests/test_a.py", python, "tests/test_a.py::test_sum_up"));
    assert!(never("tests/checks.py", python, "tests/test_a.py::test_sum"));
    assert!(!never(
        "tests/base.py",
        "class SumMixin:\n    def test_sum(self): pass\n",
        "tests/test_a.py::A::test_sum"
    ));
    assert!(never("test/a.js", "it('sums', f)\n", "b > rounds"));
    assert!(!never(
        "test/a.js",
        "it(`sums ${a}`, f)\nit('sums ' + a, f)\nit(title, f)\n",
        "b > rounds"
    ));
    let in_unrun_file =
        [FileChange::of("e2e/a.test.js", "it('old', f)\n", "it('old', f)\nit('new', f)\n")];
    assert_eq!(never_run(&in_unrun_file, &[]), []);
}

#[rustfmt::skip]
const PATHS: &[&str] = &[
    "src/lib.rs", "test_a.py", "conftest.py", "a.test.ts", "a_test.go", "ATest.kt", "A.cs", "a_spec.rb", "test.sh",
    "tests/ATest.php", "package.json", "Makefile", "justfile", "pyproject.toml", "Cargo.toml", "pom.xml",
];

/// Pieces of real files, so that random text gets past the first pattern.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", " ", "\t", "é", "\u{a0}", "(", ")", "[", "]", "{", "}", "\"", "'", "`", "\\", "/", "/*", "#", ",", ";",
    ":", "=", "r#", "\"\"\"", "#[test]", "#[cfg(test)]", "fn a", "mod tests;", "def test_a", "class A", "import a",
    "@pytest.mark.skipif", "@Test ", "[Fact]", "test", "it.each", ".skip", "func TestA(", "]struct{", "echo \"ok ",
    "f() {", "[tool.pytest]", "make test", "$(A)", "A",
];

proptest! {
    #[test]
    fn no_text_panics_and_no_change_loses_no_test(
        path in prop::sample::select(PATHS),
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..60),
        noise in any::<String>(),
    ) {
        let text = pieces.concat();
        for changes in [[FileChange::of(path, &text, &noise)], [FileChange::of(path, &noise, &text)]] {
            keeps_every_line(&changes, &Restoration::of_tests(&changes, &[], "make test && npm test", &|_| true));
            never_run(&changes, &[]);
            fates(&Vec::from_iter(&passing(&["a", &noise])), &passing(&["test_a"]), &changes);
        }
        prop_assert!(additions::only_adds(path, &text, &text));
        prop_assert_eq!(losses(path, &text, &text), [""; 0]);
    }
}
