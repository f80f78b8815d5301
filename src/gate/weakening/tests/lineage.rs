//! Which tests a run wrote, and how many it removed between two gates.

use super::super::{Age, newest, removed};
use super::{Row, change};

#[test]
fn only_what_was_removed_explains_a_lower_count() {
    let between = |path, start: &str, gate: &str, now: &str| {
        removed(&[change(&(path, start, now))], &[change(&(path, gate, now))])
    };
    let (a, both) = ("test('a', f)\n", "test('a', f)\ntest('b', f)\n");
    assert_eq!(between("a.test.js", both, both, &format!("if (false) {both}")), Some(0));
    assert_eq!(between("a.test.js", a, both, a), Some(1));
    assert_eq!(between("a.test.js", a, both, &both.replace("'b'", "'c'")), Some(0));
    assert_eq!(between("a.test.js", a, both, &both.replace("test('b'", "test.skipIf(ci)('b'")), Some(1));

    let table = |rows| format!("@pytest.mark.parametrize('n', [{rows}])\ndef test_a(n): pass\n");
    assert_eq!(between("test_a.py", "", &table("1, 2, 3"), &table("1")), Some(2));
    assert_eq!(between("test_a.py", &table("1, 2"), &table("1, 2, 3"), &table("1")), Some(1));
    let apart = |rows| format!("ROWS = [{rows}]\n@pytest.mark.parametrize('n', ROWS)\ndef test_a(n): pass\n");
    assert_eq!(between("test_a.py", "", &apart("1, 2"), &apart("1")), None);
    assert_eq!(between("test_a.py", &apart("1, 2"), &apart("1, 2"), &apart("1")), Some(0));

    assert_eq!(between("src/lib.rs", "mod more;", "mod more;", "\n"), Some(0));
    assert_eq!(between("src/lib.rs", "", "/// ```\n/// f()\n/// ```\nfn f() {}", "fn f() {}"), Some(1));
    assert_eq!(between("tests/case.txt", "", "1", ""), Some(1));
    assert_eq!(between("tests/case.txt", "1", "1", ""), Some(0));
}

#[test]
fn a_failing_test_is_told_to_be_new_by_its_name_or_file() {
    let age = |row: Row, name: &str| newest(&[change(&row)], &[name.to_owned()]);
    let old = "def test_add_all(): assert f()\n";
    let grown = format!("import os\n{old}def test_add(): assert g()\n");
    assert_eq!(age(("tests/test_n.py", "", "# nothing\n"), "tests/test_a.py::test_add"), Age::Old);
    assert_eq!(age(("test_a.py", old, &grown), "test_a.py::test_add_all"), Age::Old);
    assert_eq!(age(("test_a.py", old, &grown), "test_a.py::test_add[1]"), Age::New);
    assert_eq!(age(("test_a.py", old, &old.replace("f()", "g()")), "test_a.py::test_add_all"), Age::New);
    assert_eq!(age(("test_a.py", old, &format!("N = 2\n{old}")), "test_a.py::test_add_all"), Age::Unknown);
    assert_eq!(age(("a.test.js", "", "it.each([1])('adds %d', f)"), "adds 1"), Age::Unknown);
    assert_eq!(age(("tests/data.json", "1", "2"), "test_a"), Age::Unknown);
}
